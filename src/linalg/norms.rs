//! The norms besides the Euclidean one, and the trace.

use orthant_core::call::Reduce;
use orthant_core::{Result, Scalar};

use super::{strict, svd};
use crate::fusion::Tree;
use crate::gate::operation;
use crate::kind::{Kind, Matrices};
use crate::{Device, Element, Ref};

#[track_caller]
pub(crate) fn measure<T: Element, D: Device, K: Kind>(
    op: &'static str,
    x: Tree<'_>,
) -> Result<K::PerItem<T, D>> {
    operation(op, |_| K::per_item(if K::RANK == 3 { x.eval() } else { x.temp() }?))
}

/// A vector counts as one column. The norm of an empty array is zero, and NaN propagates.
/// [`norm`](crate::expr::Reduce::norm) is the Euclidean or Frobenius norm. Unlike these, it gives one
/// number for a whole batch; for each item, use `per_item().norm()`.
impl<T: Scalar, D: Device, K: Kind> Ref<T, D, K> {
    /// The largest sum of magnitudes in a column.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0_f64, -2.0], [3.0, 4.0]];
    /// assert_eq!((a.norm_1()?, a.norm_inf()?, a.norm_max()?), (6.0, 7.0, 4.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    #[doc(alias("asum", "lange"))]
    pub fn norm_1(&self) -> Result<K::PerItem<T::Real, D>> {
        measure::<_, D, K>("norm_1", self.raw().lazy().norm_1())
    }

    /// The largest sum of magnitudes in a row.
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    pub fn norm_inf(&self) -> Result<K::PerItem<T::Real, D>> {
        let x = self.raw();
        measure::<_, D, K>(
            "norm_inf",
            if x.cols == 1 { x.lazy().abs().largest() } else { x.t().lazy().norm_1() },
        )
    }

    /// The largest magnitude.
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    #[doc(alias = "amax")]
    pub fn norm_max(&self) -> Result<K::PerItem<T::Real, D>> {
        measure::<_, D, K>("norm_max", self.raw().lazy().abs().largest())
    }
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The spectral norm: the largest singular value.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert!((matrix![[3.0_f64, 0.0], [0.0, -4.0]].norm_2()? - 4.0).abs() < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`svdvals`](Self::svdvals).
    #[track_caller]
    pub fn norm_2(&self) -> Result<K::PerItem<T::Real, D>> {
        strict::<K, _>("norm_2", |faults| {
            K::per_item(svd::values(faults, self.raw())?.lazy().largest().eval()?)
        })
    }

    /// The sum of the diagonal.
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    pub fn trace(&self) -> Result<K::PerItem<T, D>> {
        measure::<_, D, K>("trace", self.raw().diagonal().lazy().per_item(Reduce::Sum))
    }
}
