//! Numerical rank and the pseudo-inverse.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Dtype, Result, Scalar, fail};

use super::svd::{self, Vectors};
use super::{Faults, strict};
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor};
use crate::kind::Matrices;
use crate::{Array, Device, Ref};

/// Keeps the default cutoff of a very long `f32` matrix from swallowing real singular values.
const LARGEST_DEFAULT: f64 = 1.0 / 128.0;

/// The fraction of the largest singular value up to which another counts as zero.
pub(crate) fn cutoff(op: &'static str, a: Raw<'_>, given: Option<f64>) -> Result<f64> {
    match given {
        None => Ok((a.rows.max(a.cols) as f64 * a.dtype.epsilon()).min(LARGEST_DEFAULT)),
        Some(cutoff) if (0.0..f64::INFINITY).contains(&cutoff) => Ok(cutoff),
        Some(cutoff) => Err(fail::invalid_argument(
            op,
            format!("`cutoff` is {cutoff}, but must be finite and not negative"),
        )),
    }
}

impl svd::Factors {
    /// True for the singular values that count.
    pub(crate) fn significant(&self, cutoff: f64) -> Tree<'_> {
        self.s.lazy().gt(self.s.lazy().largest().times(cutoff).broadcast())
    }

    pub(crate) fn rank(&self, cutoff: f64) -> Tree<'_> {
        self.significant(cutoff).cast(Dtype::Index).per_item(Reduce::Sum)
    }

    /// The reciprocals of the singular values that count, and zeros for the rest.
    pub(crate) fn reciprocals(&self, cutoff: f64) -> Result<Tensor> {
        self.significant(cutoff).select(self.s.lazy().unary(Unary::Recip), 0.0).temp()
    }

    /// The shift by which a result in `1 / s` is scaled back.
    pub(crate) fn inverse_shift(&self) -> Tree<'_> {
        match &self.exponents {
            Some(exponents) => -exponents.lazy().broadcast(),
            None => Tree::constant(0.0.into(), self.s.dtype),
        }
    }
}

fn rank(faults: &mut Faults, a: Raw<'_>, given: Option<f64>) -> Result<Tensor> {
    let cutoff = cutoff(faults.op, a, given)?;
    svd::Factors::new(faults, a, Vectors::None)?.rank(cutoff).eval()
}

fn pinv(faults: &mut Faults, a: Raw<'_>, given: Option<f64>) -> Result<Tensor> {
    let cutoff = cutoff(faults.op, a, given)?;
    let mut svd = svd::Factors::new(faults, a, Vectors::Thin)?;
    let reciprocals = svd.reciprocals(cutoff)?;
    let vh = svd.vh.write();
    vh.lazy().scale(reciprocals.lazy().broadcast_cols()).store(vh)?;
    let mut inverse = (svd.vh.read().adjoint().lazy() * svd.u.read().adjoint()).eval()?;
    let x = inverse.write();
    if svd.exponents.is_some() {
        x.lazy().ldexp(svd.inverse_shift()).store(x)?;
    }
    faults.require_finite(x.lazy())?;
    Ok(inverse)
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// How many singular values exceed a cutoff times the largest. The cutoff is `max(m, n)·ε`, as in
    /// NumPy, but never more than 1/128.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, 2.0], [2.0, 4.001]];
    /// assert_eq!((a.rank()?, a.rank_with_cutoff(1e-3)?), (2, 1));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    #[track_caller]
    #[doc(alias = "matrix_rank")]
    pub fn rank(&self) -> Result<K::PerItem<usize, D>> {
        strict::<K, _>("rank", |faults| K::per_item(rank(faults, self.raw(), None)?))
    }

    /// As [`rank`](Self::rank), with a cutoff of your own.
    ///
    /// # Errors
    /// Those of [`rank`](Self::rank), and [`InvalidArgument`](crate::Error::InvalidArgument) for a
    /// cutoff that is negative or not finite.
    #[track_caller]
    pub fn rank_with_cutoff(&self, cutoff: f64) -> Result<K::PerItem<usize, D>> {
        strict::<K, _>("rank", |faults| K::per_item(rank(faults, self.raw(), Some(cutoff))?))
    }

    /// The Moore-Penrose pseudo-inverse, for any shape and rank. Singular values below the cutoff of
    /// [`rank`](Self::rank) count as zero.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0_f64, 1.0], [1.0, 1.0]];
    /// assert!((a.pinv()? - &a / 4.0).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`svd`](Self::svd), and [`Overflow`](crate::Error::Overflow) if the result is out of
    /// range.
    #[track_caller]
    pub fn pinv(&self) -> Result<Array<T, D, K>> {
        strict::<K, _>("pinv", |faults| pinv(faults, self.raw(), None)).map(Array::wrap)
    }

    /// As [`pinv`](Self::pinv), with a cutoff of your own.
    ///
    /// # Errors
    /// Those of [`pinv`](Self::pinv), and [`InvalidArgument`](crate::Error::InvalidArgument) for a
    /// cutoff that is negative or not finite.
    #[track_caller]
    pub fn pinv_with_cutoff(&self, cutoff: f64) -> Result<Array<T, D, K>> {
        strict::<K, _>("pinv", |faults| pinv(faults, self.raw(), Some(cutoff))).map(Array::wrap)
    }
}
