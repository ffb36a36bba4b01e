//! The Gram matrix `AᴴA`, and its Cholesky factor, which is the `Rᴴ` of `A = Q·R`.

use orthant_core::call::{Potrf, Reduce};
use orthant_core::{Dtype, Result, Uplo, c64};

use super::solver::triangle::invert_lower;
use crate::gate::blas::{self, Triangle};
use crate::gate::{Raw, Tensor, maps, transfer};

/// A tall matrix is cut into about this many blocks of rows, which fill a GPU.
const BLOCKS: usize = 256;
/// The limits on the rows of a block. Short sums round less, but leave more to add up.
const HEIGHTS: [usize; 2] = [256, 2048];
/// The most that rounding may be expected to leave between `A·R⁻¹` and orthonormal columns.
const MOST_DEPARTURE: f64 = 1.0 / 128.0;

/// From this many entries on, QR and least squares gain by the Gram matrix, and lose under 30% if it
/// fails them. Timed against reflections on an H200, and on a host with MKL.
const LEAST_ENTRIES: usize = 1 << 21;
/// From this many columns on, half as many are enough.
const MANY_COLUMNS: usize = 128;
/// A squarer matrix is seldom conditioned well enough.
const LEAST_ASPECT: usize = 4;

/// Whether a [`Root`] is worth trying before reflections.
pub(super) fn pays(a: Raw<'_>) -> bool {
    let least = if a.cols < MANY_COLUMNS { LEAST_ENTRIES } else { LEAST_ENTRIES / 2 };
    a.items == 1 && a.rows / LEAST_ASPECT >= a.cols && a.len() >= least
}

/// The rows that one product sums.
fn block_height(a: Raw<'_>) -> usize {
    let height = (a.rows / BLOCKS).clamp(HEIGHTS[0], HEIGHTS[1]).max(8 * a.cols);
    if a.rows < 4 * height { a.rows } else { height.next_multiple_of(32) }
}

/// The lower triangle of `weight·aᴴ·a` for each item, with zeros above it.
fn of_each(a: Raw<'_>, weight: f64) -> Result<Tensor> {
    let mut gram = Tensor::temp(a.cx, a.dtype, [a.items, a.cols, a.cols])?;
    maps::fill(gram.write(), c64::ZERO)?;
    blas::herk(weight, a.adjoint(), 0.0, gram.write(), Uplo::Lower)?;
    Ok(gram)
}

/// The lower triangle of `weight·aᴴ·a`, with zeros above it. The sums of the blocks are added in
/// pairs, so the error does not grow with the rows.
pub(super) fn gram(a: Raw<'_>, weight: f64) -> Result<Tensor> {
    let (n, height) = (a.cols, block_height(a));
    if height == a.rows {
        return of_each(a, weight);
    }
    let parts = of_each(a.row_blocks(height), weight)?.reshape([1, n * n, a.rows / height]);
    let mut gram = parts.lazy().per_row(Reduce::Sum).temp()?.reshape([1, n, n]);
    let rest = a.row_range(a.rows - a.rows % height..a.rows);
    if !rest.is_empty() {
        blas::herk(weight, rest.adjoint(), 1.0, gram.write(), Uplo::Lower)?;
    }
    Ok(gram)
}

/// The Cholesky factor of a [`gram`] matrix, if it has one.
pub(super) fn root(mut gram: Tensor) -> Result<Option<Tensor>> {
    let mut info = Tensor::temp(gram.cx(), Dtype::Index, [1; 3])?;
    let a = gram.write();
    a.cx.run(Potrf { a: *a, info: *info.write() })?;
    Ok((transfer::read_one::<usize>(info.read())? == 0).then_some(gram))
}

/// The `L` of `AᴴA = L·Lᴴ`. Its measures are those of `A` with columns of length one, since the
/// lengths change no rounding error.
pub(super) struct Root {
    pub(super) l: Tensor,
    pub(super) inverse: Tensor,
    /// Of the columns of `A`.
    pub(super) lengths: Tensor,
    /// The condition number of `R` in the 1-norm.
    pub(super) condition: f64,
    /// A bound on that in the 2-norm.
    pub(super) condition_bound: f64,
    /// The Frobenius norm of `R⁻¹`.
    pub(super) reach: f64,
    /// A bound on `‖QᴴQ − I‖` for `Q = A·R⁻¹`, if every rounding went the same way.
    pub(super) worst_departure: f64,
}

impl Root {
    /// `None` unless the condition number is well below `1 / sqrt(ε)`. No entry of `a` is larger
    /// than an ordinary one.
    pub(super) fn of(a: Raw<'_>) -> Result<Option<Self>> {
        let Some(l) = root(gram(a, 1.0)?)? else { return Ok(None) };
        let lengths = l.lazy().per_row(Reduce::Norm).temp()?;
        // Most failures show in a pivot already. The squares of a very short column have underflowed.
        let least = lengths.lazy().times((a.dtype.epsilon() / MOST_DEPARTURE).sqrt());
        let short = lengths.lazy().lt(1.0 / a.dtype.ordinary_limit());
        if (l.read().diagonal().lazy().re().lt(least) | short).any()? {
            return Ok(None);
        }
        let mut inverse = Tensor::temp(a.cx, a.dtype, l.dims())?;
        invert_lower(Triangle::lower(l.read()), inverse.write())?;

        let forth = || l.lazy().unscale(lengths.lazy().broadcast_cols());
        let back = || inverse.lazy().scale(lengths.lazy().broadcast_rows());
        let measures = [
            forth().t().norm_1(),
            back().t().norm_1(),
            forth().norm_1(),
            back().norm_1(),
            back().per_item(Reduce::Norm),
        ];
        let mut report = Tensor::temp(a.cx, a.dtype.real(), [1, measures.len(), 1])?;
        for (i, measure) in measures.into_iter().enumerate() {
            measure.store(report.write().row_range(i..i + 1))?;
        }
        let mut values = [0.0; 5];
        transfer::read_back(report.lazy().cast(Dtype::F64).temp()?.read(), &mut values)?;
        let [r_1, inverse_1, r_inf, inverse_inf, reach] = values;

        let departure = reach * reach * a.dtype.epsilon();
        Ok((departure <= MOST_DEPARTURE).then(|| Self {
            l,
            inverse,
            lengths,
            condition: r_1 * inverse_1,
            condition_bound: (r_1 * inverse_1 * r_inf * inverse_inf).sqrt(),
            reach,
            worst_departure: departure * (a.cols * (block_height(a) + a.cols + 32)) as f64,
        }))
    }

    pub(super) fn r(&self) -> Triangle<'_> {
        Triangle::lower(self.l.read()).adjoint()
    }
}
