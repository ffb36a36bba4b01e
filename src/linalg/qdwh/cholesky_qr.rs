//! QR from the Cholesky factor of the Gram matrix, done twice. It holds up to a condition number of
//! about `1 / sqrt(ε)`, and says when that is passed.

use orthant_core::call::{Potrf, Reduce, TriangularOp};
use orthant_core::{Dtype, Result, Side, Uplo};

use crate::fusion::Tree;
use crate::gate::blas::{self, Triangle};
use crate::gate::{Dest, Raw, Tensor, transfer};
use crate::linalg::solver::triangle::invert_lower;

/// A product with the inverted factor is several times as fast as a triangular solve, and its error
/// is the solve's times the factor's condition number, up to this one.
const MOST_CONDITION_FOR_INVERSE: f64 = 16.0;
/// The second pass is exact to rounding if the first leaves a Gram matrix this near the identity.
const MOST_DEPARTURE: f64 = 0.5;

/// The lower triangle of `weight·aᴴ·a`, with zeros above it.
pub(super) fn gram(a: Raw<'_>, weight: f64) -> Result<Tensor> {
    let mut gram = Tensor::temp(a.cx, a.dtype, [1, a.cols, a.cols])?;
    Tree::from(0.0).cast(a.dtype).store(gram.write())?;
    blas::herk(weight, a.adjoint(), 0.0, gram.write(), Uplo::Lower)?;
    Ok(gram)
}

/// The Cholesky factor of a [`gram`] matrix, if it has one.
pub(super) fn root(mut gram: Tensor) -> Result<Option<Tensor>> {
    let mut info = Tensor::temp(gram.cx(), Dtype::Index, [1; 3])?;
    let a = gram.write();
    a.cx.run(Potrf { a: *a, info: *info.write() })?;
    Ok((transfer::read_one::<usize>(info.read())? == 0).then_some(gram))
}

/// As [`root`] of the Gram matrix of `q`, if the columns of `q` are nearly orthonormal.
fn second_root(q: Raw<'_>) -> Result<Option<Tensor>> {
    let gram = gram(q, 1.0)?;
    let departure = (gram.lazy() - Tree::identity(q.dtype, q.cols, q.cols)).per_item(Reduce::Norm);
    if 2.0 * departure.read_f64()? <= MOST_DEPARTURE { root(gram) } else { Ok(None) }
}

/// `x = x·l⁻ᴴ`.
pub(super) fn divide(x: Dest<'_>, l: &Tensor) -> Result<()> {
    Triangle::lower(l.read()).adjoint().apply(TriangularOp::Solve, Side::Right, x)
}

/// Overwrites `x` with the `Q` of its QR factorisation, or spoils it and says so.
pub(super) fn orthonormalize(x: Dest<'_>) -> Result<bool> {
    let Some(first) = root(gram(x.read(), 1.0)?)? else { return Ok(false) };
    divide(x, &first)?;
    let Some(second) = second_root(x.read())? else { return Ok(false) };
    divide(x, &second).map(|()| true)
}

/// `a·l⁻ᴴ`, by a product where that is as accurate.
fn divided(a: Raw<'_>, l: &Tensor) -> Result<Tensor> {
    let mut inverse = Tensor::temp(a.cx, a.dtype, l.dims())?;
    invert_lower(Triangle::lower(l.read()), inverse.write())?;
    // The lengths of the columns of `a` do not matter to either way.
    let lengths = || l.lazy().per_row(Reduce::Norm);
    let norm = l.lazy().unscale(lengths().broadcast_cols()).norm_1();
    let condition = norm.times(inverse.lazy().scale(lengths().broadcast_rows()).norm_1());
    if condition.read_f64()? <= MOST_CONDITION_FOR_INVERSE {
        return (a.lazy() * inverse.read().adjoint()).temp();
    }
    let mut quotient = Tensor::temp_copy_of(a)?;
    divide(quotient.write(), l)?;
    Ok(quotient)
}

/// `Q` and `R` of a tall matrix, unless it is too ill-conditioned.
pub(super) fn factor(a: Raw<'_>) -> Result<Option<(Tensor, Tensor)>> {
    let Some(first) = root(gram(a, 1.0)?)? else { return Ok(None) };
    let rough = divided(a, &first)?;
    let Some(second) = second_root(rough.read())? else { return Ok(None) };
    let r = (second.read().adjoint().lazy() * first.read().adjoint()).temp()?;
    Ok(Some((divided(rough.read(), &second)?, r)))
}
