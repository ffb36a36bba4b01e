//! The polar decomposition.

use orthant_core::call::Unary;
use orthant_core::{Result, Scalar, Uplo};

use super::spectrum::restore;
use super::svd::{self, Vectors};
use super::{Faults, strict};
use crate::gate::{Raw, Tensor, blas, maps};
use crate::kind::{Matrices, Two};
use crate::{Array, Cpu, Device, Ref};

/// `U` and `P`, with `P` on the left or on the right.
fn decompose(faults: &mut Faults, a: Raw<'_>, left: bool) -> Result<(Tensor, Tensor)> {
    let svd = svd::Factors::new(faults, a, Vectors::Thin)?;
    let u = (svd.u.lazy() * &svd.vh).eval()?;
    let vectors = if left { svd.u.read() } else { svd.vh.read().adjoint() };
    let root = vectors.lazy().scale(svd.s.lazy().unary(Unary::Sqrt).broadcast_rows()).temp()?;
    let mut p = Tensor::unfilled(a.cx, a.dtype, [a.items, root.rows, root.rows])?;
    blas::herk(1.0, root.read(), 0.0, p.write(), Uplo::Lower)?;
    maps::mirror(p.write(), Uplo::Lower)?;
    restore(faults, p.write(), svd.exponents.as_ref())?;
    Ok((u, p))
}

/// `A = U·P` or `A = P·U`: a rotation or reflection, and a stretch.
///
/// ```
/// # use orthant::prelude::*;
/// let polar = matrix![[0.0_f64, -3.0], [2.0, 0.0]].polar()?;
/// assert!((polar.u() - matrix![[0.0, -1.0], [1.0, 0.0]]).norm()? < 1e-14);
/// assert!((polar.p() - matrix![[2.0, 0.0], [0.0, 3.0]]).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Polar<T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    u: Array<T, D, K>,
    p: Array<T, D, K>,
}

impl<T: Scalar, K: Matrices> Clone for Polar<T, Cpu, K> {
    fn clone(&self) -> Self {
        Self { u: self.u.clone(), p: self.p.clone() }
    }
}

impl<T: Scalar, D: Device, K: Matrices> Polar<T, D, K> {
    fn wrap((u, p): (Tensor, Tensor)) -> Self {
        Self { u: Array::wrap(u), p: Array::wrap(p) }
    }

    /// The nearest matrix to `A` with orthonormal columns or, if it is wide, rows. Below full rank
    /// there are many, and engines may differ.
    pub fn u(&self) -> &Ref<T, D, K> {
        &self.u
    }

    /// The positive semidefinite factor, which is exactly Hermitian.
    pub fn p(&self) -> &Ref<T, D, K> {
        &self.p
    }

    /// [`u`](Self::u) and [`p`](Self::p).
    pub fn into_parts(self) -> (Array<T, D, K>, Array<T, D, K>) {
        (self.u, self.p)
    }
}

/// Each takes any shape and rank.
impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The polar decomposition `A = U·P`, where `P` is n×n.
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    #[track_caller]
    #[doc(alias = "procrustes")]
    pub fn polar(&self) -> Result<Polar<T, D, K>> {
        strict::<K, _>("polar", |faults| decompose(faults, self.raw(), false)).map(Polar::wrap)
    }

    /// The polar decomposition `A = P·U`, where `P` is m×m.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let polar = matrix![[0.0_f64, -3.0], [2.0, 0.0]].polar_left()?;
    /// assert!((polar.p() - matrix![[3.0, 0.0], [0.0, 2.0]]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    #[track_caller]
    pub fn polar_left(&self) -> Result<Polar<T, D, K>> {
        strict::<K, _>("polar_left", |faults| decompose(faults, self.raw(), true)).map(Polar::wrap)
    }
}
