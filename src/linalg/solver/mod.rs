//! What every factorisation that solves systems can do, written once.

mod api;
pub(crate) mod condition;
mod determinant;
mod state;
pub(crate) mod triangle;

pub use api::Solve;
pub(crate) use api::{Factored, Prepared, Request, right_hand_side};
pub(crate) use determinant::Determinant;
use orthant_core::call::Reduce;
use orthant_core::{Result, fail};
pub(crate) use state::State;

use super::Faults;
use super::intake::{Intake, is_finite, report_non_finite};
use super::scaling::{careful_shifts, exponents};
use crate::fusion::{Tree, describe};
use crate::gate::{Dest, Raw, Tensor};

/// The factors of a matrix `S`: the user's matrix `A`, with its columns scaled as the state says.
///
/// No operand is empty. The factors may be one item that all items of the operands share.
pub trait Solver {
    fn state(&self) -> &State;

    /// `x = S⁻¹·b`, or `S⁻ᴴ·b`. The two may coincide.
    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()>;

    /// `x = S·x`, or `Sᴴ·x`, for a square `S`.
    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()>;

    /// The determinant of `S`.
    fn determinant_scaled(&self) -> Result<Determinant>;

    /// `x = S⁻¹`.
    fn invert_scaled(&self, x: Dest<'_>) -> Result<()> {
        Tree::identity(x.dtype, x.rows, x.cols).store(x)?;
        self.solve_scaled(false, x.read(), x)
    }

    /// Refuses a matrix that is not square, unless the factors can solve with it.
    fn require_solvable(&self, op: &'static str) -> Result<()> {
        self.state().require_square(op)
    }
}

/// `x = A⁻¹·b`, or `A⁻ᴴ·b`, with no checks. The two may coincide.
pub(crate) fn apply(solver: &dyn Solver, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
    if b.is_empty() || x.is_empty() {
        return Tree::from(0.0).cast(x.dtype).store(x);
    }
    let Some(scale) = &solver.state().scale else {
        return solver.solve_scaled(adjoint, b, x);
    };
    // A⁻¹ = C·S⁻¹ and A⁻ᴴ = S⁻ᴴ·C. The right-hand sides go to the scale of S, to stay in range.
    let columns = || scale.shifts.lazy().broadcast_cols();
    let before = || if adjoint { columns() } else { 0.0.into() };
    let after = if adjoint { 0.0.into() } else { columns() };
    let shifts = careful_shifts(exponents(b.lazy()) + before(), scale.target)?;
    let scaled = b.lazy().ldexp(shifts.lazy().broadcast_rows() + before()).temp()?;
    solver.solve_scaled(adjoint, scaled.read(), x)?;
    x.lazy().ldexp(after - shifts.lazy().broadcast_rows()).store(x)
}

/// The dimensions of the solution for the right-hand sides `b` of a matrix of dimensions `a`.
pub(crate) fn solution_dims(op: &'static str, a: [usize; 3], b: Raw<'_>) -> Result<[usize; 3]> {
    let detail = if b.rows != a[1] {
        format!("`b` has {} rows, but `a` is {}", b.rows, describe(a))
    } else if a[0] != 1 && b.items != a[0] {
        format!("`b` has {} items, but `a` has {}", b.items, a[0])
    } else {
        return Ok([b.items, a[2], b.cols]);
    };
    Err(fail::shape(op, detail))
}

fn validate(
    solver: &dyn Solver,
    faults: &mut Faults,
    adjoint: bool,
    b: Raw<'_>,
) -> Result<[usize; 3]> {
    let state = solver.state();
    state.cx().admit(faults.op, b.cx)?;
    solver.require_solvable(faults.op)?;
    let [items, rows, cols] = state.dims;
    let dims = solution_dims(faults.op, if adjoint { [items, cols, rows] } else { state.dims }, b)?;
    state.require_regular(faults, b.items)?;
    Ok(dims)
}

/// The solution, checked.
pub(crate) fn solve(
    solver: &dyn Solver,
    faults: &mut Faults,
    adjoint: bool,
    b: Raw<'_>,
) -> Result<Tensor> {
    let dims = validate(solver, faults, adjoint, b)?;
    let mut x = Tensor::unfilled(solver.state().cx(), b.dtype, dims)?;
    // NaN in `b` reaches the solution of a square system, so one look at that covers both.
    if b.rows != x.rows {
        Intake::check(faults, "b", b)?;
    }
    apply(solver, adjoint, b, x.write())?;
    if !is_finite(x.read())? {
        report_non_finite(faults, "b", b.lazy())?;
        faults.require_finite(x.lazy())?;
    }
    faults.poison(x.write())?;
    Ok(x)
}

/// Overwrites `b` with the solution, unless an item is refused.
fn solve_in_place(solver: &dyn Solver, faults: &mut Faults, b: Dest<'_>) -> Result<()> {
    solver.state().require_square(faults.op)?;
    validate(solver, faults, false, b.read())?;
    Intake::check(faults, "b", b.read())?;
    if !faults.is_empty() {
        return Ok(());
    }
    apply(solver, false, b.read(), b)?;
    if is_finite(b.read())? { Ok(()) } else { faults.require_finite(b.lazy()) }
}

/// `x = A⁻¹`, with no checks.
pub(crate) fn invert(solver: &dyn Solver, x: Dest<'_>) -> Result<()> {
    if x.is_empty() {
        return Ok(());
    }
    solver.invert_scaled(x)?;
    match &solver.state().scale {
        Some(scale) => x.lazy().ldexp(scale.shifts.lazy().broadcast_cols()).store(x),
        None => Ok(()),
    }
}

/// The inverse, checked.
fn inverse(solver: &dyn Solver, faults: &mut Faults) -> Result<Tensor> {
    let state = solver.state();
    state.require_square(faults.op)?;
    state.require_regular(faults, state.dims[0])?;
    let mut x = Tensor::unfilled(state.cx(), state.dtype, state.dims)?;
    invert(solver, x.write())?;
    faults.require_finite(x.lazy())?;
    faults.poison(x.write())?;
    Ok(x)
}

/// The determinant of `A`.
pub(crate) fn determinant(solver: &dyn Solver, faults: &mut Faults) -> Result<Determinant> {
    let state = solver.state();
    state.require_square(faults.op)?;
    state.require_factors(faults)?;
    let determinant = solver.determinant_scaled()?;
    match &state.scale {
        Some(scale) => {
            let shifts = scale.shifts.lazy().cast(orthant_core::Dtype::F64);
            determinant.shifted(-shifts.per_item(Reduce::Sum))
        }
        None => Ok(determinant),
    }
}
