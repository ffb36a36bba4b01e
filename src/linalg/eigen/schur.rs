//! The Schur decomposition.

use orthant_core::{Dtype, Result, Scalar, call};

use super::iteration::Iteration;
use super::scaled::{Scaled, shift};
use crate::gate::{Raw, Tensor};
use crate::kind::{Matrices, Two};
use crate::linalg::intake::require_square;
use crate::linalg::{Faults, strict};
use crate::{Array, Cpu, Device, Ref};

/// `z·t·zᴴ`, untyped.
pub(crate) struct Form {
    pub(crate) t: Tensor,
    pub(crate) z: Tensor,
    pub(crate) values: Tensor,
}

impl Form {
    /// Of the scaled matrix.
    pub(crate) fn new(faults: &mut Faults, scaled: &Scaled) -> Result<Self> {
        let a = scaled.a.read();
        let square = || Tensor::unfilled(a.cx, a.dtype, a.dims());
        let values = Tensor::unfilled(a.cx, a.dtype.complex(), [a.items, a.rows, 1])?;
        let mut form = Self { t: square()?, z: square()?, values };
        if !a.is_empty() {
            let mut status = Tensor::temp(a.cx, Dtype::Index, [a.items, 1, 1])?;
            let [t, z, values, info] =
                [&mut form.t, &mut form.z, &mut form.values, &mut status].map(Tensor::write);
            let call = call::Schur { a: *t, z: *z, values: *values, info: *info };
            Iteration { inputs: &[(a, t)], values, vectors: &[z], info }
                .run(faults, call.into())?;
        }
        Ok(form)
    }
}

fn decompose(faults: &mut Faults, a: Raw<'_>) -> Result<Form> {
    require_square(faults.op, a)?;
    let scaled = Scaled::new(faults, "a", a)?;
    let mut form = Form::new(faults, &scaled)?;
    for x in [&mut form.t, &mut form.values] {
        shift(x.write(), scaled.exponent.lazy())?;
        faults.require_finite(x.lazy())?;
    }
    Ok(form)
}

/// `A = Z·T·Zᴴ`, with a unitary `Z`.
///
/// The decomposition is not unique, and engines may order the eigenvalues differently.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0_f64, 2.0], [3.0, 2.0]];
/// let schur = a.schur()?;
/// assert_eq!(schur.t()[(1, 0)], 0.0);
/// assert!((schur.z() * schur.t() * schur.z().adjoint() - &a).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Schur<T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    t: Array<T, D, K>,
    z: Array<T, D, K>,
    values: Array<T::Complex, D, K::Column>,
}

impl<T: Scalar, K: Matrices> Clone for Schur<T, Cpu, K> {
    fn clone(&self) -> Self {
        Self { t: self.t.clone(), z: self.z.clone(), values: self.values.clone() }
    }
}

impl<T: Scalar, D: Device, K: Matrices> Schur<T, D, K> {
    /// `T`: upper triangular, with the eigenvalues on its diagonal.
    ///
    /// For a real type, each conjugate pair is a 2×2 block instead, with equal entries on its
    /// diagonal. For the triangular form, `cast` the matrix to a complex type first.
    pub fn t(&self) -> &Ref<T, D, K> {
        &self.t
    }

    /// `Z`: the Schur vectors, as columns.
    pub fn z(&self) -> &Ref<T, D, K> {
        &self.z
    }

    /// The eigenvalues, in the order of the diagonal of [`t`](Self::t). In a pair, the one with the
    /// positive imaginary part comes first.
    pub fn values(&self) -> &Ref<T::Complex, D, K::Column> {
        &self.values
    }

    /// [`t`](Self::t) and [`z`](Self::z).
    pub fn into_parts(self) -> (Array<T, D, K>, Array<T, D, K>) {
        (self.t, self.z)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The Schur decomposition of a square matrix.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`Overflow`](crate::Error::Overflow), [`NoConvergence`](crate::Error::NoConvergence), and
    /// [`Unsupported`](crate::Error::Unsupported) on a GPU without `host_fallback`.
    #[track_caller]
    #[doc(alias("gees", "hseqr"))]
    pub fn schur(&self) -> Result<Schur<T, D, K>> {
        let Form { t, z, values } =
            strict::<K, _>("schur", |faults| decompose(faults, self.raw()))?;
        Ok(Schur { t: Array::wrap(t), z: Array::wrap(z), values: Array::wrap(values) })
    }
}
