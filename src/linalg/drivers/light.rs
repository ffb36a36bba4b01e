//! `solve` and `inv` of a batch.

use orthant_core::call::Task;
use orthant_core::{Result, fail};

use crate::gate::{Raw, Tensor};
use crate::linalg::intake::{Intake, Reading, require_square};
use crate::linalg::scaling::{exponents, unit_shifts};
use crate::linalg::solver::triangle::first_code;
use crate::linalg::solver::{self, solution_dims};
use crate::linalg::{Faults, fused, lu};

/// The solutions for `b`, which has as many items as `a`, or without it the inverses.
pub(super) fn solve(faults: &mut Faults, a: Raw<'_>, b: Option<Raw<'_>>) -> Result<Tensor> {
    let op = faults.op;
    require_square(op, a)?;
    b.iter().try_for_each(|b| a.cx.admit(op, b.cx))?;
    let dims = b.map_or(Ok(a.dims()), |b| solution_dims(op, a.dims(), b))?;
    let mut solution = Tensor::unfilled(a.cx, a.dtype, dims)?;
    if a.is_empty() {
        return Ok(solution);
    }
    let task = Task::Solve { b: b.map(|b| *b), x: *solution.write() };
    if !solution.is_empty() && fused::attempt(faults, a, task)?.is_some() {
        return Ok(solution);
    }
    let mut copy = Tensor::temp(a.cx, a.dtype, a.dims())?;
    let scaled = copy.write();
    Intake::new(faults, "a", a, Reading::General, Some(scaled))?;
    b.map(|b| Intake::check(faults, "b", b)).transpose()?;

    // Each row's largest entry goes into [1, 2), so a pivot is measured against its row.
    let rows = unit_shifts(exponents(scaled.t().lazy()))?;
    scaled.lazy().ldexp(rows.lazy().broadcast_cols()).store(scaled)?;
    let lu = lu::Factors::in_place(faults, copy)?;
    let negligible = lu.pivots().abs().le(a.rows as f64 * a.dtype.epsilon());
    faults.flag(first_code(negligible), |op, code| fail::singular(op, code - 1))?;

    let x = solution.write();
    if let Some(b) = b {
        let rhs = b.lazy().ldexp(rows.lazy().broadcast_cols()).temp()?;
        solver::apply(&lu, false, rhs.read(), x)?;
    } else {
        solver::invert(&lu, x)?;
        x.lazy().ldexp(rows.lazy().broadcast_rows()).store(x)?;
    }
    faults.require_finite(x.lazy())?;
    faults.poison(x)?;
    Ok(solution)
}
