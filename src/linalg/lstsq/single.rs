//! Least squares for one matrix: the normal equations if it is tall and well-conditioned, QR where
//! the rank is full, pivoted QR where it has a clear gap, otherwise the SVD.

use orthant_core::call::Reduce;
use orthant_core::{Result, c64};

use super::refine::{self, Factored};
use super::{Fit, LstsqOptions, normal, residual_norms};
use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, maps, trace};
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::scaling::{ColumnScale, exponents, unit_shifts};
use crate::linalg::solver::{self, Solver, State, condition, solution_dims};
use crate::linalg::svd::{self, Vectors};
use crate::linalg::{Faults, qr, rank};

/// Room for a condition estimate that is too low.
pub(super) const ESTIMATE_MARGIN: f64 = 8.0;

pub(super) fn fit(
    faults: &mut Faults,
    a: Raw<'_>,
    b: Raw<'_>,
    options: LstsqOptions,
) -> Result<Fit> {
    a.cx.admit(faults.op, b.cx)?;
    let cutoff = rank::cutoff(faults.op, a, options.cutoff)?;
    let mut solution = Tensor::unfilled(a.cx, a.dtype, solution_dims(faults.op, a.dims(), b)?)?;
    let (x, wide) = (solution.write(), a.rows < a.cols);
    let scale_columns = !wide && options.cutoff.is_none();
    if let Some(normal) = normal::root(faults, [a, b], options)? {
        let is_full = (scale_columns && normal.root.condition_bound * cutoff < 0.5)
            || full_rank_condition(faults, normal.root.r(), None, cutoff, scale_columns)?.is_some();
        if is_full && let Some(residual_norms) = normal.solve([a, b], x, options)? {
            faults.require_finite(x.lazy())?;
            trace::choose("normal equations");
            return Ok(Fit { x: solution, residual_norms, rank: a.cols });
        }
    }
    let qr = qr::Factors::new(faults, a, if wide { Reading::Adjoint } else { Reading::General })?;
    let ordinary = Intake::check(faults, "b", b)?.ordinary && qr.state().scale.is_none();
    if a.is_empty() {
        maps::fill(x, c64::ZERO)?;
        return Ok(Fit { residual_norms: residual_norms(a, x.read(), b)?, x: solution, rank: 0 });
    }

    let State { scale, zero_pivots, .. } = qr.state();
    let full = if zero_pivots.is_empty() {
        full_rank_condition(faults, qr.r(), scale.as_ref(), cutoff, scale_columns)?
    } else {
        None
    };
    let (norms, rank) = match full {
        Some(condition) if !wide && !x.is_empty() => {
            let problem = Tall { qr: &qr, condition, refine: options.refine };
            (
                if ordinary { problem.solve(a, b, x) } else { problem.solve_extreme(a, b, x) }?,
                a.cols,
            )
        }
        Some(_) => {
            solver::apply(&qr, wide, b, x)?;
            (residual_norms(a, x.read(), b)?, a.rows.min(a.cols))
        }
        None if ordinary
            && let Some(rank) = super::gap::solve(faults, &qr, wide, b, cutoff, x)? =>
        {
            (residual_norms(a, x.read(), b)?, rank)
        }
        None => {
            drop(qr);
            least_norm(faults, a, b, cutoff, x)?
        }
    };
    faults.require_finite(x.lazy())?;
    Ok(Fit { x: solution, residual_norms: norms, rank })
}

/// An estimate of the condition number, if no singular value is cut off.
fn full_rank_condition(
    faults: &mut Faults,
    r: Triangle<'_>,
    scale: Option<&ColumnScale>,
    cutoff: f64,
    scale_columns: bool,
) -> Result<Option<f64>> {
    let r = r.lazy();
    let r = match scale {
        _ if scale_columns => r.clone().unscale(r.per_col(Reduce::Norm).broadcast_rows()),
        Some(ColumnScale { shifts, .. }) => r.ldexp(
            shifts.lazy().per_item(Reduce::Min).broadcast() - shifts.lazy().broadcast_rows(),
        ),
        None => r,
    };
    let r = r.temp()?;
    let inverse =
        |adjoint: bool, v: Dest<'_>| Triangle::upper(r.read()).adjoint_if(adjoint).solve(v);
    let no_shift = Tree::constant(c64::ZERO, r.dtype.real());
    let inverse_norm = condition::norm_1(&State::new(r.read()), no_shift, &inverse)?;
    let rcond = condition::reciprocal(r.lazy().norm_1(), inverse_norm.lazy()).read_f64()?;
    // The condition numbers in the 1-norm and the 2-norm are within a factor of n.
    if rcond > cutoff * r.rows as f64 * ESTIMATE_MARGIN {
        return Ok(Some(1.0 / rcond));
    }
    if rcond * r.rows as f64 <= cutoff {
        return Ok(None);
    }
    let rank: usize = svd::Factors::new(faults, r.read(), Vectors::None)?.rank(cutoff).read()?;
    Ok((rank == r.rows).then_some(1.0 / rcond))
}

/// A problem of full column rank.
struct Tall<'a> {
    qr: &'a qr::Factors,
    /// Of the matrix with its columns scaled.
    condition: f64,
    refine: bool,
}

impl Tall<'_> {
    /// Solves for the matrix `s` that was factored, and gives the norms of the residuals.
    fn solve(&self, s: Raw<'_>, b: Raw<'_>, x: Dest<'_>) -> Result<Tensor> {
        let n = s.cols;
        let mut rotated = Tensor::temp_copy_of(b)?;
        let residual = rotated.write();
        self.qr.apply_q(true, residual)?;
        maps::copy(residual.row_range(0..n).read(), x)?;
        self.qr.r().solve(x)?;
        let norms = residual.row_range(n..s.rows).lazy().per_col(Reduce::Norm).eval()?;
        if !self.refine || !refine::is_due(self.qr.r(), self.condition, s, norms.read(), x.read())?
        {
            return Ok(norms);
        }
        maps::fill(residual.row_range(0..n), c64::ZERO)?;
        self.qr.apply_q(false, residual)?;
        refine::augmented(Factored::Reflections(self.qr), s, b, x, residual)?;
        residual.lazy().per_col(Reduce::Norm).eval()
    }

    /// As [`solve`](Self::solve), on copies that are scaled so that no product leaves the range.
    fn solve_extreme(&self, a: Raw<'_>, b: Raw<'_>, x: Dest<'_>) -> Result<Tensor> {
        let columns = match &self.qr.state().scale {
            Some(scale) => scale.shifts.lazy(),
            None => Tree::rows(a.cols).times(0.0).cast(a.dtype.real()),
        };
        let s = a.lazy().ldexp(columns.clone().broadcast_rows()).temp()?;
        let shifts = unit_shifts(exponents(b.lazy()))?;
        let norms =
            self.solve(s.read(), b.lazy().ldexp(shifts.lazy().broadcast_rows()).temp()?.read(), x)?;
        x.lazy().ldexp(columns.broadcast_cols() - shifts.lazy().broadcast_rows()).store(x)?;
        norms.lazy().ldexp(-shifts.lazy()).eval()
    }
}

/// Solves by the SVD, and gives the norms of the residuals and the rank.
fn least_norm(
    faults: &mut Faults,
    a: Raw<'_>,
    b: Raw<'_>,
    cutoff: f64,
    x: Dest<'_>,
) -> Result<(Tensor, usize)> {
    trace::choose("least norm by SVD");
    let svd = svd::Factors::new(faults, a, Vectors::Thin)?;
    let shifts = unit_shifts(exponents(b.lazy()))?;
    let b = b.lazy().ldexp(shifts.lazy().broadcast_rows()).temp()?;
    let kept = svd.significant(cutoff).broadcast_cols();
    let parts = kept.select(svd.u.read().adjoint().lazy() * &b, 0.0).temp()?;
    let norms = residual_norms(svd.u.read(), parts.read(), b.read())?;
    let reciprocals = svd.reciprocals(cutoff)?;
    let scaled =
        svd.vh.read().adjoint().lazy() * parts.lazy().scale(reciprocals.lazy().broadcast_cols());
    scaled.ldexp(svd.inverse_shift() - shifts.lazy().broadcast_rows()).store(x)?;
    Ok((norms.lazy().ldexp(-shifts.lazy()).eval()?, svd.rank(cutoff).read()?))
}
