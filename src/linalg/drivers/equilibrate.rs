//! Scaling the rows and columns of a square matrix by powers of two.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Dtype, Result, Uplo};

use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, blas};
use crate::linalg::intake::Reading;
use crate::linalg::scaling::{exponents, unit_shifts};
use crate::linalg::{Faults, cholesky, solver};

/// Shifts that differ by no more than this cost a solution at most two digits.
const EVEN: f64 = 6.0;
/// Makes a Laplacian definite: far above its rounding, and below the `1/n²` of a long chain.
const RIDGE: f64 = 1e-10;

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

    /// As [`by_largest`](Self::by_largest), in half the time, for entries that are all ordinary.
    pub(super) fn of_ordinary(a: Raw<'_>) -> Result<Self> {
        let (re, im) = (a.lazy().re().abs(), a.lazy().unary(Unary::Im).abs());
        let sizes = if a.dtype.is_real() { a.lazy().abs() } else { re.max(im) };
        let shifts = |largest: Tree<'_>| (-largest.unary(Unary::Exponent)).temp();
        let rows = shifts(sizes.clone().per_row(Reduce::Max))?;
        let cols = shifts(sizes.times(powers(&rows)?.broadcast_cols()).per_col(Reduce::Max))?;
        Ok(Self { rows, cols })
    }

    /// Scales by each column's largest entry before it turns to the rows.
    pub(super) fn by_columns(a: Raw<'_>) -> Result<Self> {
        Self::by_largest(a, Some(unit_shifts(exponents(a.lazy()))?))
    }

    /// First brings the geometric means of the rows and columns of one matrix to one, with column
    /// shifts up to `reach`. Unlike the largest entries, those undo any scaling of a sparse matrix.
    ///
    /// Along a chain of entries the shifts add up, and can drift out of reach unless `damped`.
    pub(super) fn by_means(a: Raw<'_>, reach: f64, damped: bool) -> Result<Self> {
        let shifts = centring_shifts(a, if damped { 1.0 / reach } else { RIDGE })?;
        let cols = shifts.lazy().unary(Unary::Round).min(reach).max(-reach);
        Self::by_largest(a, Some(cols.cast(a.dtype.real()).temp()?))
    }

    pub(super) fn matrix<'a>(&'a self, a: Raw<'a>) -> Tree<'a> {
        a.lazy().ldexp(self.rows.lazy().broadcast_cols() + self.cols.lazy().broadcast_rows())
    }

    /// As [`matrix`](Self::matrix), by products, for ordinary entries and even column shifts.
    pub(super) fn ordinary_matrix(&self, a: Raw<'_>) -> Result<Tensor> {
        let (rows, cols) = (powers(&self.rows)?, powers(&self.cols)?);
        a.lazy().scale(rows.broadcast_cols().times(cols.broadcast_rows())).temp()
    }

    /// The sum of all shifts of each item.
    pub(super) fn total(&self) -> Tree<'_> {
        (self.rows.lazy() + &self.cols).cast(Dtype::F64).per_item(Reduce::Sum)
    }
}

/// `2^shifts`, computed once.
fn powers<'a>(shifts: &Tensor) -> Result<Tree<'a>> {
    Tree::constant(1.0.into(), shifts.dtype).ldexp(shifts).temp().map(Tree::from)
}

/// Whether the shifts of one matrix differ enough to matter to its pivots and norms.
pub(super) fn is_uneven(shifts: Tree<'_>) -> Result<bool> {
    (shifts.clone() - shifts.per_item(Reduce::Min).broadcast()).gt(EVEN).any()
}

/// The column shifts of Curtis and Reid, which with the best row shifts minimise the squares of the
/// logarithms of all entries that are not zero.
fn centring_shifts(a: Raw<'_>, ridge: f64) -> Result<Tensor> {
    let present = || a.lazy().ne(0.0);
    let ones = || present().cast(Dtype::F64);
    let exponent = || a.lazy().unary(Unary::Exponent);
    let fraction = a.lazy().ldexp(-exponent()).abs().unary(Unary::Log2);
    let logs = present().select(exponent() + fraction, 0.0).cast(Dtype::F64).temp()?;
    let in_row = ones().per_row(Reduce::Sum).max(1.0).temp()?;
    let in_col = ones().per_col(Reduce::Sum).max(1.0).temp()?;
    let means = logs.lazy().per_row(Reduce::Sum).over_each(&in_row).broadcast_cols();
    let mut shifts = present().select(means - &logs, 0.0).per_col(Reduce::Sum).temp()?;
    drop(logs);
    if !(!present()).any()? {
        return shifts.lazy().over_each(&in_col).temp();
    }

    // With the rows eliminated, the normal equations are a graph's Laplacian. Sweeps over rows and
    // columns would need n² rounds to cross a banded matrix.
    let weights = ones().over_each(in_row.lazy().unary(Unary::Sqrt).broadcast_cols()).temp()?;
    let degrees = in_col.lazy().times(1.0 + ridge).broadcast_cols();
    let mut laplacian = Tree::identity(Dtype::F64, a.cols, a.cols).times(degrees).temp()?;
    blas::herk(-1.0, weights.read().t(), 1.0, laplacian.write(), Uplo::Lower)?;
    drop(weights);
    let (faults, lower) = (&mut Faults::single("equilibrate"), Reading::Triangle(Uplo::Lower));
    let x = shifts.write();
    solver::apply(&cholesky::Factors::new(faults, laplacian.read(), lower)?, false, x.read(), x)?;
    Ok(shifts)
}
