//! What calls ask of their inputs beyond [`Call::validate`]. The drivers see to it. An engine that
//! is given anything else may loop, crash or reach outside an array.

use orthant_core::call::{BandSolve, Reduce};
use orthant_core::{Call, Layout, Result};

use super::case::{Case, Copied};
use super::judge::sizes;
use crate::fusion::Tree;
use crate::gate::{Raw, transfer};

/// The rule that the inputs' values break, if any.
pub(crate) fn broken_by_values(case: &Case<'_>) -> Result<Option<&'static str>> {
    use Call::*;
    let inputs = &case.inputs;
    let scalars = || inputs.0.iter().map(Copied::read).filter(|x| x.dtype.is_scalar());
    let any = |test: fn(Raw<'_>) -> Tree<'_>| {
        scalars().try_fold(false, |found, x| Result::Ok(found || test(x).any()?))
    };
    let is_spectral = matches!(
        case.call,
        Eigh(_) | EighPart(_) | Svd(_) | Eig(_) | Schur(_) | Pstrf(_) | Geqp3(_)
    );
    let is_triangular = matches!(case.call, Sylvester(_) | SchurRoot(_));
    let factors = matches!(
        case.call,
        Getrf(_)
            | Potrf(_)
            | Hetrf(_)
            | Geqrf(_)
            | CholeskyUpdate(_)
            | BandLu(_)
            | TridiagonalLu(_)
            | BandCholesky(_)
    );
    if (is_spectral || is_triangular || factors) && any(|x| !x.lazy().is_finite())? {
        return Ok(Some("an input of a factorisation is not finite"));
    }
    if is_spectral && any(is_extreme)? {
        return Ok(Some("an input is not scaled"));
    }
    Ok(match &case.call {
        Sylvester(_) | SchurRoot(_) if is_unreduced(case)? => Some("an input is not in Schur form"),
        BandSolve(call) if !pivots_fit(call, inputs.find("pivots"))? => {
            Some("a pivot lies outside the band")
        }
        EighPart(call) => {
            let order = call.whole.a.rows;
            let wrong = call.count.items != 1 || inputs.get("count").lazy().ne(order).any()?;
            wrong.then_some("the count is not the order of one matrix")
        }
        _ => None,
    })
}

/// The limit is the square of the one that the spectral calls state, which leaves room for
/// an input that a driver has scaled and then reduced.
fn is_extreme(x: Raw<'_>) -> Tree<'_> {
    let limit = x.dtype.ordinary_limit();
    let largest = || sizes(x).per_item(Reduce::Max);
    largest().gt(limit) | (largest().lt(1.0 / limit) & largest().ne(0.0))
}

/// Whether a triangle has entries below it that are not those of separate real 2×2 blocks.
fn is_unreduced(case: &Case<'_>) -> Result<bool> {
    let unreduced = |t: Raw<'_>| {
        let (n, width) = (t.rows, usize::from(t.dtype.is_real()));
        let below = t.block(1..n, 0..n - 1).diagonal();
        let pairs = below.rows.saturating_sub(1);
        let stands = |start: usize| below.row_range(start..start + pairs).lazy().ne(0.0);
        let far = Tree::rows(n).gt(Tree::cols(n) + width) & t.lazy().ne(0.0);
        Result::Ok(far.any()? || (pairs > 0 && (stands(0) & stands(1)).any()?))
    };
    let mut triangles = case.inputs.0.iter().filter(|x| x.role.name != "c");
    triangles.try_fold(false, |found, t| Ok(found || unreduced(t.read())?))
}

fn pivots_fit(call: &BandSolve, pivots: Option<Raw<'_>>) -> Result<bool> {
    let (scheme, Some(pivots)) = (call.a.scheme, pivots) else { return Ok(true) };
    let pivots: Vec<usize> = transfer::read_all(pivots)?;
    let fits =
        |(j, &row): (usize, &usize)| row >= j && row - j <= scheme.lower && row < scheme.rows;
    Ok(scheme.layout == Layout::Band && pivots.iter().enumerate().all(fits))
}
