//! Scaling the rows and columns of a square matrix by powers of two.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Dtype, Result};

use crate::fusion::Tree;
use crate::gate::{Raw, Tensor};
use crate::linalg::scaling::{exponents, is_present, unit_shifts};

/// Each sweep spreads a row's or column's scale one entry further through a sparse matrix.
const SWEEPS: usize = 24;

/// The shifts of the rows and columns. After them, each column's largest entry lies in [1, 2).
pub(super) struct Scaling {
    pub(super) rows: Tensor,
    pub(super) cols: Tensor,
}

impl Scaling {
    /// Scales by each row's largest entry, and then by each column's. The rows are measured after
    /// the column shifts `first`.
    pub(super) fn by_largest(a: Raw<'_>, first: Option<Tensor>) -> Result<Self> {
        let sizes = || exponents(a.lazy());
        let seen = first.map_or_else(sizes, |cols| sizes() + Tree::from(cols).broadcast_rows());
        let rows = unit_shifts(seen.t())?;
        let cols = unit_shifts(sizes() + rows.lazy().broadcast_cols())?;
        Ok(Self { rows, cols })
    }

    /// First brings the geometric means of rows and columns near one. Unlike the largest entries,
    /// those undo any scaling of a sparse matrix.
    pub(super) fn by_means(a: Raw<'_>) -> Result<Self> {
        let (sizes, real) = (exponents(a.lazy()), a.dtype.real());
        let present = is_present(sizes.clone());
        let centring = |sizes: Tree<'_>, present: Tree<'_>, others: &Tensor| {
            let count = present.clone().cast(real).per_col(Reduce::Sum).max(1.0);
            let shifted = present.select(sizes + others.lazy().broadcast_cols(), 0.0);
            (-shifted.per_col(Reduce::Sum).over_each(count)).temp()
        };
        let mut cols = Tensor::zeros(a.cx, real, [a.items, a.cols, 1])?;
        for _ in 0..SWEEPS {
            let rows = centring(sizes.clone().t(), present.clone().t(), &cols)?;
            cols = centring(sizes.clone(), present.clone(), &rows)?;
        }
        Self::by_largest(a, Some(cols.lazy().unary(Unary::Round).temp()?))
    }

    pub(super) fn matrix<'a>(&'a self, a: Raw<'a>) -> Tree<'a> {
        a.lazy().ldexp(self.rows.lazy().broadcast_cols() + self.cols.lazy().broadcast_rows())
    }

    /// The sum of all shifts of each item.
    pub(super) fn total(&self) -> Tree<'_> {
        (self.rows.lazy() + &self.cols).cast(Dtype::F64).per_item(Reduce::Sum)
    }
}
