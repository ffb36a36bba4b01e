//! Solves that check their result, and read the matrix a second time only if that leaves a doubt.
//!
//! A scan of a triangle takes longer than a substitution, and nearly always the solution shows all
//! that a scan would. An entry that is not finite, or a zero pivot, makes an unknown zero or not
//! finite; only beside an unknown of zero may BLAS skip it. And underflow does no harm in a row whose
//! terms are of ordinary size.

use orthant_core::call::TridiagonalSolve;
use orthant_core::{Layout, Rest, Result};
use orthant_host::band::NARROW;

use super::substitution::substitute;
use super::{admit, is_host_tridiagonal};
use crate::check;
use crate::gate::{Raw, Tensor, maps, transfer};
use crate::linalg::Faults;
use crate::linalg::intake::{extremes, is_finite};
use crate::linalg::solver::Request;
use crate::structure::stored::Stored;

/// With more right-hand sides a scan costs too little to matter, and a copy of them too much.
const MOST_COLUMNS: usize = 256;
/// With more, keeping the factors of a tridiagonal matrix is quicker than finding them for each.
const MOST_ELIMINATED: usize = 4;

/// The solution, or `None` if the general way must find it, or find the error.
pub(in crate::structure) fn solve(
    faults: &mut Faults,
    a: Stored<'_>,
    request: Request<'_>,
) -> Result<Option<Tensor>> {
    check::tentative(|| attempt(faults, a, request), |x| Ok(x.is_none()))
}

fn attempt(
    faults: &mut Faults,
    a: Stored<'_>,
    Request { adjoint, b, allocate }: Request<'_>,
) -> Result<Option<Tensor>> {
    let (scheme, cx) = (a.scheme, a.data.cx);
    let triangular = scheme.is_one_sided() && !scheme.is_mirrored() && b.cols <= MOST_COLUMNS;
    let tridiagonal =
        is_host_tridiagonal(a) && !adjoint && b.cols <= MOST_ELIMINATED && b.ld().is_some();
    let fits = a.dims() == [1, b.rows, b.rows] && !faults.is_batched() && !b.is_empty();
    if !((triangular || tridiagonal) && fits && cx.is_host() && b.cx.is_host()) {
        return Ok(None);
    }
    let mut x = allocate(cx, b.dtype, b.dims())?;
    if tridiagonal {
        let mut u = Tensor::temp(cx, b.dtype, [1, 2, b.rows])?;
        cx.run(TridiagonalSolve { a: a.band(), b: *b, u: *u.write(), x: *x.write() })?;
    } else {
        maps::copy(b, x.write())?;
        substitute(a, None, adjoint, x.write())?;
    }

    // A narrow band is scanned sooner than its solution is judged, and the host's own kernels skip
    // nothing.
    let is_narrow = scheme.layout == Layout::Band && scheme.lower + scheme.upper <= NARROW;
    if !is_narrow && is_beyond_doubt(a, b, x.read())? {
        return Ok(Some(x));
    }
    // With no scaling called for, the general way would do no better.
    let sound = admit(faults, a)?.1.ordinary
        && (is_narrow || scheme.rest == Rest::UnitDiagonal || !a.diagonal().eq(0.0).any()?)
        && is_finite(x.read())?;
    Ok(sound.then_some(x))
}

/// Whether no unknown is zero, and each row has terms of ordinary size. Those reach the row's entry
/// of `b`, and its diagonal entry times an unknown.
fn is_beyond_doubt(a: Stored<'_>, b: Raw<'_>, x: Raw<'_>) -> Result<bool> {
    let limit = x.dtype.ordinary_limit();
    if [x, b].into_iter().all(|x| transfer::shows_sizes_within(x, 1.0 / limit, limit)) {
        return Ok(true);
    }
    let is_ordinary =
        |x: Raw<'_>| extremes(x).map(|[most, least]| most <= limit && least >= 1.0 / limit);
    if !is_ordinary(x)? {
        return Ok(false);
    }
    if is_ordinary(b)? && !x.lazy().times(b).eq(0.0).any()? {
        return Ok(true);
    }
    let is_unit = a.scheme.rest == Rest::UnitDiagonal;
    Ok(!x.lazy().eq(0.0).any()? && (is_unit || is_ordinary(a.diagonal().temp()?.read())?))
}
