//! The condition number of a matrix as it is, from the factors of the scaled one.

use orthant_core::{Result, c64};

use super::Scaling;
use super::careful::Solved;
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor};
use crate::linalg::scaling::exponents;
use crate::linalg::solver::{self, condition};

/// The reciprocal condition number of `A`, from the factors of `S = R·A·C`.
pub(super) fn rcond(a: Raw<'_>, Solved { factors, scaling, .. }: &Solved<'_>) -> Result<Tensor> {
    let Scaling { rows, cols } = scaling;
    // With this shift the norm of `A` is near one, so that its inverse overflows only if κ does.
    let plain = a.lazy().norm_1().temp()?;
    let overflows = !plain.lazy().read_f64()?.is_finite();
    let level = (-exponents(if overflows { a } else { plain.read() }.lazy()).largest()).temp()?;
    let rows = (rows.lazy() - level.lazy().broadcast()).temp()?;
    let inverse = |adjoint: bool, v: Dest<'_>| {
        let (before, after) = if adjoint { (cols, &rows) } else { (&rows, cols) };
        v.lazy().ldexp(before.lazy().broadcast_cols()).store(v)?;
        solver::apply(*factors, adjoint, v.read(), v)?;
        v.lazy().ldexp(after.lazy().broadcast_cols()).store(v)
    };
    let no_shift = Tree::constant(c64::ZERO, a.dtype.real());
    let inverse_norm = condition::norm_1(factors.state(), no_shift, &inverse)?;
    let norm =
        if overflows { a } else { plain.read() }.lazy().ldexp(level.lazy().broadcast()).norm_1();
    condition::reciprocal(norm, inverse_norm.lazy()).temp()
}
