//! Entry-by-entry work on the stored entries of a structured matrix.

use orthant_core::call::Binary;
use orthant_core::{Rest, Result, Scheme, c64, fail};

use super::stored::{Owned, Stored, Target, reach};
use crate::fusion::{Tree, describe};
use crate::gate::{Tensor, transfer};

/// `alpha·x`. A real `alpha` keeps the parts of `x` apart.
pub(super) fn multiple(alpha: c64, x: Tree<'_>) -> Tree<'_> {
    match alpha {
        c64::ONE => x,
        c64 { im: 0.0, re } => x.scale(re),
        _ => Tree::constant(alpha, x.dtype()).times(x),
    }
}

/// `alpha·x + beta·y`, without a term whose factor is zero.
pub(super) fn weighted_sum<'a>(alpha: c64, x: Tree<'a>, beta: c64, y: Tree<'a>) -> Tree<'a> {
    match (alpha == c64::ZERO, beta == c64::ZERO) {
        (true, true) => Tree::constant(c64::ZERO, y.dtype()),
        (true, false) => multiple(beta, y),
        (false, true) => multiple(alpha, x),
        (false, false) => multiple(alpha, x) + multiple(beta, y),
    }
}

/// Refuses a factor that would take a Hermitian matrix out of its structure.
pub(super) fn require_real(op: &'static str, name: &str, factor: c64, of: Scheme) -> Result<()> {
    if of.rest != Rest::Hermitian || factor.im == 0.0 {
        return Ok(());
    }
    let detail = format!("`{name}` is {factor}, but only a real one keeps the matrix Hermitian");
    Err(fail::invalid_argument(op, detail))
}

fn in_words(scheme: Scheme) -> String {
    let ([lower, upper], rest) = (reach(scheme), scheme.rest);
    let symmetry = match rest {
        Rest::Hermitian => "Hermitian",
        Rest::Symmetric => "symmetric",
        Rest::Zeros | Rest::UnitDiagonal => "not symmetric",
    };
    format!("{symmetry}, with {lower} diagonals below the main one and {upper} above")
}

/// Refuses an `x` of which `to` could not hold every value.
fn require_fit(op: &'static str, x: Stored<'_>, to: Stored<'_>) -> Result<()> {
    if x.valid(op)?.dims() != to.valid(op)?.dims() {
        let (x, to) = (describe(x.dims()), describe(to.dims()));
        return Err(fail::shape(op, format!("`x` is {x}, but the matrix is {to}")));
    }
    let (real, given, room) = (x.data.dtype.is_real(), reach(x.scheme), reach(to.scheme));
    let symmetric = x.scheme.rest == Rest::Symmetric || given == [0, 0];
    let alike = match to.scheme.rest {
        Rest::Hermitian => x.scheme.rest == Rest::Hermitian || (real && symmetric),
        Rest::Symmetric => symmetric || (real && x.scheme.rest == Rest::Hermitian),
        Rest::Zeros | Rest::UnitDiagonal => true,
    };
    if alike && given[0] <= room[0] && given[1] <= room[1] {
        return Ok(());
    }
    let (x, to) = (in_words(x.scheme), in_words(to.scheme));
    Err(fail::invalid_argument(op, format!("`x` is {x}, which does not fit a matrix that is {to}")))
}

/// `to = x`, from any device.
pub(super) fn copy(op: &'static str, x: Stored<'_>, to: Target<'_>) -> Result<()> {
    require_fit(op, x, to.read())?;
    if x.data.cx.memory() == to.data.cx.memory() {
        return to.copy_from(x);
    }
    let mut arrived = Tensor::temp(to.data.cx, to.data.dtype, to.data.dims())?;
    transfer::copy(Owned::of(to.scheme, x)?.data.read(), arrived.write())?;
    to.store(arrived.lazy())
}

/// `to = alpha·x + beta·to`.
pub(super) fn add_scaled(
    op: &'static str,
    alpha: c64,
    x: Stored<'_>,
    beta: c64,
    to: Target<'_>,
) -> Result<()> {
    to.data.cx.admit(op, x.data.cx)?;
    require_fit(op, x, to.read())?;
    require_real(op, "alpha", alpha, to.scheme)?;
    require_real(op, "beta", beta, to.scheme)?;
    to.store(weighted_sum(alpha, x.laid_out(to.scheme), beta, to.data.lazy()))
}

/// `to = factor·to`.
pub(super) fn scale(op: &'static str, factor: c64, to: Target<'_>) -> Result<()> {
    require_real(op, "factor", factor, to.read().valid(op)?.scheme)?;
    to.store(weighted_sum(c64::ZERO, 0.0.into(), factor, to.data.lazy()))
}

/// `to = f(to, x)`, entry by entry.
pub(super) fn entrywise(op: &'static str, f: Binary, x: Stored<'_>, to: Target<'_>) -> Result<()> {
    to.data.cx.admit(op, x.data.cx)?;
    require_fit(op, x, to.read())?;
    to.store(to.read().laid_out(to.scheme).binary(f, x.laid_out(to.scheme)))
}
