//! The singular value decomposition.

use orthant_core::call::Task;
use orthant_core::{Dtype, Result, Scalar, call};

use super::faults::{Each, each};
use super::intake::{Intake, Reading};
use super::spectrum::{normalize, require_converged, restore};
use super::{Faults, fused, phase, qdwh, strict};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, trace};
use crate::kind::{Matrices, Three, Two};
use crate::{Array, Cpu, Device, Ref};

/// Which singular vectors are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vectors {
    None,
    Thin,
    Full,
}

/// `A = u·diag(s)·vh·2^exponents`, untyped. Without vectors, `u` and `vh` are empty.
pub(crate) struct Factors {
    pub(crate) u: Tensor,
    pub(crate) s: Tensor,
    pub(crate) vh: Tensor,
    /// For each item; `None` for zeros.
    pub(crate) exponents: Option<Tensor>,
}

impl Factors {
    /// The vectors have the engine's phases.
    pub(crate) fn new(faults: &mut Faults, from: Raw<'_>, wanted: Vectors) -> Result<Self> {
        let wide = from.rows < from.cols;
        let (cx, dtype) = (from.cx, from.dtype);
        let [items, m, n] = if wide { from.t().dims() } else { from.dims() };
        let mut copy = Tensor::temp(cx, dtype, [items, m, n])?;
        let a = copy.write();
        let reading = if wide { Reading::Adjoint } else { Reading::General };
        let intake = Intake::new(faults, "a", from, reading, Some(a))?;
        let Self { mut u, mut s, mut vh, mut exponents } = Self::unfilled(a.read(), wanted)?;
        if a.is_empty() {
            Tree::identity(dtype, m, u.cols).store(u.write())?;
        } else {
            exponents = normalize(&intake, a)?;
            let vectors = (wanted != Vectors::None).then(|| (u.write(), vh.write()));
            if !qdwh::svd(a.read(), s.write(), vectors)? {
                on_engine(faults, a, s.write(), vectors)?;
            }
        }
        drop(copy);
        if wide {
            (u, vh) = (Tensor::copy_of(vh.read().adjoint())?, Tensor::copy_of(u.read().adjoint())?);
        }
        Ok(Self { u, s, vh, exponents })
    }

    /// Memory for the factors of `a`, which is not wide.
    fn unfilled(a: Raw<'_>, wanted: Vectors) -> Result<Self> {
        let [items, m, n] = a.dims();
        let (left, right) = match wanted {
            Vectors::None => (0, 0),
            Vectors::Thin => (n, n),
            Vectors::Full => (m, n),
        };
        let u = Tensor::unfilled(a.cx, a.dtype, [items, m, left])?;
        let s = Tensor::unfilled(a.cx, a.dtype.real(), [items, n, 1])?;
        let vh = Tensor::unfilled(a.cx, a.dtype, [items, right, n])?;
        Ok(Self { u, s, vh, exponents: None })
    }

    /// [`plain`](Self::plain) by the shortcut for small items, if that works.
    fn fused(faults: &Faults, a: Raw<'_>, wanted: Vectors) -> Result<Option<Self>> {
        if !fused::may_apply(faults, a) || a.rows < a.cols {
            return Ok(None);
        }
        let mut svd = Self::unfilled(a, wanted)?;
        let vectors = (wanted != Vectors::None).then(|| (*svd.u.write(), *svd.vh.write()));
        Ok(fused::attempt(faults, a, Task::Svd { s: *svd.s.write(), vectors })?.map(|_| svd))
    }

    /// With the true values, and the documented phases.
    fn plain(faults: &mut Faults, a: Raw<'_>, wanted: Vectors) -> Result<Self> {
        if let Some(svd) = Self::fused(faults, a, wanted)? {
            return Ok(svd);
        }
        let mut svd = Self::new(faults, a, wanted)?;
        let (u, s, vh) = (svd.u.write(), svd.s.write(), svd.vh.write());
        restore(faults, s, svd.exponents.take().as_ref())?;
        if wanted != Vectors::None {
            let turns = phase::fix_columns(u)?;
            let (paired, k) = (vh.row_range(0..s.rows), s.rows);
            let back = turns.read().row_range(0..k).conjugate().lazy().broadcast_cols();
            paired.lazy().times(back).store(paired)?;
            phase::fix_columns(vh.row_range(k..vh.rows).t())?;
        }
        [u, s, vh].into_iter().try_for_each(|factor| faults.poison(factor))?;
        Ok(svd)
    }
}

/// The engine's own SVD, which destroys `a`.
pub(super) fn on_engine(
    faults: &mut Faults,
    a: Dest<'_>,
    s: Dest<'_>,
    vectors: Option<(Dest<'_>, Dest<'_>)>,
) -> Result<()> {
    let mut info = Tensor::temp(a.cx, Dtype::Index, [a.items, 1, 1])?;
    let vectors = vectors.map(|(u, vh)| (*u, *vh));
    trace::choose("engine's SVD");
    a.cx.run(call::Svd { a: *a, s: *s, vectors, info: *info.write() })?;
    require_converged(faults, &info, s.read())
}

pub(crate) fn values(faults: &mut Faults, a: Raw<'_>) -> Result<Tensor> {
    Ok(Factors::plain(faults, a, Vectors::None)?.s)
}

/// `A = U·diag(s)·Vᴴ`.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[3.0_f64, 0.0], [4.0, 5.0], [0.0, 0.0]];
/// let svd = a.svd()?;
/// assert!((svd.u() * svd.s().to_diag() * svd.vh() - &a).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Svd<T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    u: Array<T, D, K>,
    s: Array<T::Real, D, K::Column>,
    vh: Array<T, D, K>,
}

impl<T: Scalar, K: Matrices> Clone for Svd<T, Cpu, K> {
    fn clone(&self) -> Self {
        Self { u: self.u.clone(), s: self.s.clone(), vh: self.vh.clone() }
    }
}

impl<T: Scalar, D: Device, K: Matrices> Svd<T, D, K> {
    pub(super) fn wrap(Factors { u, s, vh, .. }: Factors) -> Self {
        Self { u: Array::wrap(u), s: Array::wrap(s), vh: Array::wrap(vh) }
    }

    /// The left singular vectors, as orthonormal columns. In each, the first entry whose magnitude
    /// is within 0.1% of the largest is real and positive.
    pub fn u(&self) -> &Ref<T, D, K> {
        &self.u
    }

    /// The singular values, descending.
    pub fn s(&self) -> &Ref<T::Real, D, K::Column> {
        &self.s
    }

    /// The adjoints of the right singular vectors, as orthonormal rows.
    pub fn vh(&self) -> &Ref<T, D, K> {
        &self.vh
    }

    /// [`u`](Self::u), [`s`](Self::s) and [`vh`](Self::vh).
    #[allow(clippy::type_complexity)]
    pub fn into_parts(self) -> (Array<T, D, K>, Array<T::Real, D, K::Column>, Array<T, D, K>) {
        (self.u, self.s, self.vh)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The thin singular value decomposition: with k = min(m, n), `U` is m×k and `Vᴴ` is k×n.
    ///
    /// # Errors
    /// [`NonFinite`](crate::Error::NonFinite), [`Overflow`](crate::Error::Overflow) if a singular
    /// value is out of range, and [`NoConvergence`](crate::Error::NoConvergence).
    #[track_caller]
    #[doc(alias("gesvd", "gesdd"))]
    pub fn svd(&self) -> Result<Svd<T, D, K>> {
        strict::<K, _>("svd", |faults| Factors::plain(faults, self.raw(), Vectors::Thin))
            .map(Svd::wrap)
    }

    /// The full singular value decomposition: `U` is m×m and `Vᴴ` is n×n.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let svd = matrix![[3.0_f64], [4.0]].svd_full()?;
    /// assert_eq!((svd.u().shape(), svd.s().len(), svd.vh().shape()), ((2, 2), 1, (1, 1)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    #[track_caller]
    pub fn svd_full(&self) -> Result<Svd<T, D, K>> {
        strict::<K, _>("svd", |faults| Factors::plain(faults, self.raw(), Vectors::Full))
            .map(Svd::wrap)
    }

    /// The singular values alone, descending.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[0.0_f64, -2.0], [3.0, 0.0]];
    /// assert!((a.svdvals()? - vector![3.0, 2.0]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    #[track_caller]
    pub fn svdvals(&self) -> Result<Array<T::Real, D, K::Column>> {
        strict::<K, _>("svdvals", |faults| values(faults, self.raw())).map(Array::wrap)
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// As [`svd`](Self::svd), with the status of each item.
    ///
    /// # Errors
    /// Only those of a failing or full device. The errors of [`svd`](Self::svd) are in the statuses.
    #[track_caller]
    pub fn svd_each(&self) -> Result<Each<Svd<T, D, Three>, D>> {
        each("svd", self, |faults| Factors::plain(faults, self.raw(), Vectors::Thin).map(Svd::wrap))
    }
}
