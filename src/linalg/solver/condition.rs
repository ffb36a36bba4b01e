//! The condition number in the 1-norm, estimated from products with a few vectors.

use orthant_core::call::{Binary, Distribution, Reduce, Unary};
use orthant_core::{Result, c64};

use super::{Solver, State, apply};
use crate::fusion::Tree;
use crate::gate::{Dest, Tensor, maps};
use crate::linalg::Faults;

/// Up to this order, applying the matrix to the identity costs less than the estimate.
const MOST_EXACT: usize = 32;
/// Rounds of Hager's ascent. Nearly every matrix needs no more, and a fixed number needs no
/// read-back.
const ROUNDS: usize = 2;
/// A random vector shows less than this part of a matrix's norm, with about this probability.
const BAD_LUCK: f64 = 1e-5;
/// All of this many would have to.
const PROBES: usize = 2;

/// Overwrites its second argument with a matrix, or with that matrix's adjoint, times it.
pub(crate) type Operator<'a> = &'a dyn Fn(bool, Dest<'_>) -> Result<()>;

/// For each item, a lower bound on the 1-norm of `operator` times `2^shift` that is nearly always
/// within a factor of three. It is not finite if a product is not.
pub(crate) fn norm_1(state: &State, shift: Tree<'_>, operator: Operator<'_>) -> Result<Tensor> {
    let ([items, n, _], dtype, cx) = (state.dims, state.dtype, state.cx());
    let shift = shift.broadcast();
    let times = |adjoint: bool, probes: Tree<'_>, x: Dest<'_>| {
        probes.ldexp(shift.clone()).store(x)?;
        operator(adjoint, x)
    };
    if n <= MOST_EXACT {
        let mut whole = Tensor::temp(cx, dtype, state.dims)?;
        times(false, Tree::identity(dtype, n, n), whole.write())?;
        return whole.lazy().norm_1().temp();
    }

    // One ascent starts from equal entries, the other from Higham's alternating ones.
    let (row, size) = (Tree::rows(n), n as f64);
    let growing = (row.clone().cast(dtype).unscale(size - 1.0) + 1.0).unscale(1.5 * size);
    let alternating =
        row.clone().binary(Binary::Rem, 2.0).eq(0.0).select(growing.clone(), -growing);
    let mut probes = Tensor::temp(cx, dtype, [items, n, 2])?;
    let x = probes.write();
    times(false, Tree::cols(2).eq(0.0).select(1.0 / size, alternating), x)?;
    let mut norm = x.lazy().norm_1().temp()?;
    let best = norm.write();
    for _ in 0..ROUNDS {
        times(true, x.lazy().phase(), x)?;
        let steepest = x.lazy().abs().per_col(Reduce::ArgMax).broadcast_rows();
        times(false, row.clone().eq(steepest).cast(dtype), x)?;
        best.lazy().max(x.lazy().norm_1()).store(best)?;
    }
    Ok(norm)
}

/// `1 / (a·b)`, at most one, and zero if either is not finite.
pub(crate) fn reciprocal<'a>(a: Tree<'a>, b: Tree<'a>) -> Tree<'a> {
    let condition = a.times(b);
    let usable = condition.clone().is_finite() & condition.clone().gt(0.0);
    usable.select(Tree::from(1.0).over_each(condition).min(1.0), 0.0)
}

/// Whether one solve with random vectors shows that a single square matrix, whose 1-norm is `norm`,
/// has a reciprocal condition number above ε. That is a fifth of the work of an estimate.
pub(crate) fn is_far_from_singular(solver: &dyn Solver, norm: &Tensor) -> Result<bool> {
    let State { dims: [_, n, _], dtype, .. } = *solver.state();
    // Even the identity fails if the probes themselves are too long.
    if n <= MOST_EXACT || n as f64 * dtype.epsilon() > BAD_LUCK {
        return Ok(false);
    }
    let (cx, dims) = (solver.state().cx(), [1, n, PROBES]);
    let mut probes = Tensor::random(cx, dtype, dims, Distribution::Normal, Tensor::PROBE_SEED)?;
    let x = probes.write();
    apply(solver, false, x.read(), x)?;
    Ok(reciprocal(norm.lazy(), x.lazy().norm_1()).read_f64()? * BAD_LUCK >= dtype.epsilon())
}

/// The reciprocal condition number of each item of `A`; zero for a singular one.
pub(crate) fn rcond(solver: &dyn Solver, faults: &mut Faults) -> Result<Tensor> {
    let state = solver.state();
    state.require_square(faults.op)?;
    state.require_factors(faults)?;
    let mut rcond = Tensor::unfilled(state.cx(), state.dtype.real(), [state.dims[0], 1, 1])?;
    if state.dims.contains(&0) {
        maps::fill(rcond.write(), c64::ONE)?;
        return Ok(rcond);
    }
    // Each norm takes half of the matrix's scale, so that neither leaves the range.
    let half = state.factored(faults.op)?.exponent(state.dtype).times(0.5).unary(Unary::Floor);
    let forward = norm_1(state, -half.clone(), &|adjoint, x| multiply(solver, adjoint, x))?;
    let inverse = norm_1(state, half, &|adjoint, x| apply(solver, adjoint, x.read(), x))?;
    reciprocal(forward.lazy(), inverse.lazy()).store(rcond.write())?;
    faults.poison(rcond.write())?;
    Ok(rcond)
}

/// `x = A·x`, or `Aᴴ·x`, where `x` is about as large as `1 / sqrt(‖A‖)`.
pub(crate) fn multiply(solver: &dyn Solver, adjoint: bool, x: Dest<'_>) -> Result<()> {
    let Some(scale) = &solver.state().scale else {
        return solver.multiply_scaled(adjoint, x);
    };
    // A = S·C⁻¹, and S lies at the target, so that much of the shift waits until after the product.
    let shifts = || -scale.shifts.lazy().broadcast_cols() + scale.target;
    let (before, after) = if adjoint { (0.0.into(), shifts()) } else { (shifts(), 0.0.into()) };
    x.lazy().ldexp(before).store(x)?;
    solver.multiply_scaled(adjoint, x)?;
    x.lazy().ldexp(after - Tree::constant(scale.target.into(), x.dtype.real())).store(x)
}
