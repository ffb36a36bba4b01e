//! `A·x = λ·B·x` for a semidefinite `A` and a singular or graded `B`, as `B·x = θ·(A + σ·B)·x`.
//!
//! There `θ = 1/(λ + σ)`, and only those near the largest are accurate. So `σ` starts at zero, and
//! moves on to the first value that is not yet known well, until `σ·B` outweighs `A` wherever it can.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Dtype, Result, fail};

use super::scaled::unbalance_columns;
use super::standard::{Factor, rounding};
use super::{order, reach};
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, maps};
use crate::linalg::scaling::{exponents, is_present};
use crate::linalg::{Faults, phase};

/// Any entry this large keeps a matrix with a diagonal near one indefinite.
const HUGE: f64 = 1024.0;

/// The least and the greatest of `exponents` where the diagonal of `b` is positive; or zeros.
fn span(exponents: Tree<'_>, b: Raw<'_>) -> Result<[f64; 2]> {
    let end = |reduce, rest: f64| {
        let counts = b.diagonal().lazy().re().gt(0.0) & is_present(exponents.clone());
        let kept = counts.select(exponents.clone(), rest);
        kept.per_item(reduce).read_f64().map(|x| if x.is_finite() { x } else { 0.0 })
    };
    Ok([end(Reduce::Min, f64::INFINITY)?, end(Reduce::Max, f64::NEG_INFINITY)?])
}

fn diagonal_sizes(x: Raw<'_>) -> Tree<'_> {
    exponents(x.diagonal().lazy().re())
}

/// Whether the diagonal of `b` is so uneven, alone and beside that of `a`, that reducing by its own
/// factor would cost the small values half their digits.
pub(super) fn is_graded(a: Raw<'_>, b: Raw<'_>) -> Result<bool> {
    let is_wide = |x| span(x, b).map(|[low, high]| high - low > 2.0 * reach(b.dtype));
    Ok(is_wide(diagonal_sizes(b))? && is_wide(diagonal_sizes(a) - diagonal_sizes(b))?)
}

/// `A + σ·B` and `2^level·B`, with their rows and columns scaled alike.
struct Pencil {
    sum: Factor,
    b: Tensor,
    shifts: Tensor,
    /// It is even, so that square roots scale exactly.
    level: f64,
    /// `σ / 2^level`: zero or one.
    weight: f64,
}

/// Eigenpairs in ascending order.
struct Run {
    values: Tensor,
    x: Tensor,
    /// `log₂(λ + σ)`, which is in range even where `λ` is not.
    logs: Tensor,
}

impl Pencil {
    fn new([a, b]: [Raw<'_>; 2], level: f64, weight: f64) -> Result<Self> {
        let level = 2.0 * (0.5 * level).floor();
        let sizes = diagonal_sizes(a).max(diagonal_sizes(b) + level);
        let sizes = if weight == 0.0 { diagonal_sizes(a) } else { sizes };
        let shifts = sizes.times(-0.5).unary(Unary::Ceil).temp()?;
        let scaled = |x: Raw<'_>, level: f64| {
            let both = shifts.lazy().broadcast_cols() + shifts.lazy().broadcast_rows();
            let (exact, held) = (x.lazy().ldexp(both + level), x.lazy().phase().scale(HUGE));
            exact.clone().abs().le(HUGE).select(exact, held).temp()
        };
        let (mut sum, b) = (scaled(a, 0.0)?, scaled(b, level)?);
        let to = sum.write();
        (to.lazy() + b.lazy().scale(weight)).store(to)?;
        Ok(Self { sum: Factor::new(sum)?, b, shifts, level, weight })
    }

    /// `None` if `B` proves to be indefinite.
    fn solve(mut self, faults: &mut Faults) -> Result<Option<Run>> {
        let diagonal = self.b.read().diagonal().lazy().abs().temp()?;
        let (theta, mut x) = self.sum.solve(faults, self.b.write(), true)?;
        // `θ = xᴴ·B·x` carries the rounding of the terms of that sum, and that of the largest `θ`.
        let terms = x.lazy().abs().times(diagonal.lazy().unary(Unary::Sqrt).broadcast_cols());
        let terms = if self.weight == 0.0 {
            terms.per_col(Reduce::Norm)
        } else {
            // A shifted factor enlarges the rounding of `B`, and the reduction spreads it to all values.
            terms.per_col(Reduce::Sum).largest().broadcast()
        };
        let scale = terms.unary(Unary::Square).max(theta.lazy().abs().largest().broadcast());
        let noise = scale.times(rounding(x.rows, x.dtype)).temp()?;
        let noise = noise.read().broadcast(theta.dims());
        if theta.lazy().lt(-noise.lazy()).any()? {
            return Ok(None);
        }
        let finite = || theta.lazy().gt(noise);
        let sums = finite().select(theta.lazy().unary(Unary::Recip), f64::INFINITY).temp()?;

        let v = x.write();
        let cols = unbalance_columns(v, self.shifts.lazy())?;
        phase::fix_columns(v)?;
        let lengths =
            finite().select(theta.lazy().unary(Unary::Sqrt), v.lazy().per_col(Reduce::Norm));
        let shifts = finite().select(-cols.lazy() + 0.5 * self.level, 0.0);
        let (lengths, shifts) = (lengths.temp()?, shifts.temp()?);
        let scaled = v.lazy().unscale(lengths.lazy().broadcast_rows());
        scaled.ldexp(shifts.lazy().broadcast_rows()).store(v)?;

        let order = order::ascending(sums.lazy())?;
        let sums = || sums.lazy().take_rows(&order);
        Ok(Some(Run {
            values: (sums() - self.weight).ldexp(self.level).eval()?,
            x: x.lazy().take_cols(&order).eval()?,
            logs: (sums().cast(Dtype::F64).unary(Unary::Log2) + self.level).temp()?,
        }))
    }
}

impl Run {
    /// Where the values that need another run begin, and the level for it, which is at most `last`.
    fn doubtful(&self, last: f64) -> Result<Option<(usize, f64)>> {
        let (logs, reach) = (self.logs.read(), reach(self.x.dtype));
        let at = |place: usize| logs.row(place).lazy().read_f64();
        let first = at(0)?;
        if first + reach >= last.min(at(logs.rows - 1)?) {
            return Ok(None);
        }
        // Vectors of different runs are orthogonal only across a gap, so the cut is at the widest.
        let before = logs.lazy().take_rows((Tree::rows(logs.rows) - 1.0).max(0.0));
        let gaps = logs.lazy().min(first + reach) - before.max(first + 0.5 * reach);
        let cut = gaps.per_item(Reduce::ArgMax).read()?;
        // What looks infinite is at least this large.
        let horizon = first + 3.0 * reach;
        Ok(Some((cut, at(cut)?.min(horizon).min(last))))
    }
}

/// The values and vectors for two lower triangles, unless `of_b`, the factor of `B`, serves better or
/// nothing is definite.
pub(super) fn decompose(
    faults: &mut Faults,
    pair @ [a, b]: [Raw<'_>; 2],
    of_b: &Factor,
    graded: bool,
) -> Result<Option<(Tensor, Tensor)>> {
    let [first, last] = span(diagonal_sizes(a) - diagonal_sizes(b), b)?;
    let mut pencil = Pencil::new(pair, first, 0.0)?;
    if graded && of_b.is_definite() && !pencil.sum.is_definite() {
        // A structure that is free to move has a singular `A`.
        pencil = Pencil::new(pair, first, 1.0)?;
    }
    if !pencil.sum.is_definite() || (!graded && pencil.sum.firmness <= of_b.firmness) {
        return Ok(None);
    }
    let (op, index) = (faults.op, of_b.index);
    let mut all = pencil.solve(faults)?.ok_or_else(|| fail::b_not_positive_definite(op, index))?;
    let mut next = all.doubtful(last)?;
    while let Some((cut, level)) = next {
        // Where rounding in `σ·B` outweighs `A`, no larger value can be told from infinity.
        let pencil = Pencil::new(pair, level, 1.0)?;
        let run = pencil.sum.is_definite().then(|| pencil.solve(faults)).transpose()?;
        let Some(run) = run.flatten() else { break };
        let arrays = [(&run.values, &mut all.values), (&run.logs, &mut all.logs)];
        let rows = arrays.map(|(from, to)| (from.read().t(), to.write().t()));
        for (from, to) in rows.into_iter().chain([(run.x.read(), all.x.write())]) {
            maps::copy(from.col_range(cut..a.cols), to.col_range(cut..a.cols))?;
        }
        // Rounding must not send the search back.
        let later = run.doubtful(last)?.filter(|_| level < last);
        next = later.map(|(place, higher)| (place.max(cut), higher.max(level + 1.0)));
    }
    faults.require_finite(all.logs.lazy().is_finite().select(&all.values, 0.0))?;
    faults.require_finite(all.x.lazy())?;
    Ok(Some((all.values, all.x)))
}
