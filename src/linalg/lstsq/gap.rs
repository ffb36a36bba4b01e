//! Least squares where the singular values fall from well above the cutoff to rounding error.
//!
//! Pivoted QR finds such a gap, and one more QR gives the solution of least norm. That is less than
//! half the work of an SVD with its vectors.

use orthant_core::call::Reduce;
use orthant_core::{Result, c64};

use super::single::ESTIMATE_MARGIN;
use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, maps, trace};
use crate::linalg::intake::Reading;
use crate::linalg::pivoting::unpermute;
use crate::linalg::solver::{self, Solver, State, condition};
use crate::linalg::{Faults, qr, rank};

/// Below this order the SVD costs no more.
const LEAST_ORDER: usize = 48;
/// A diagonal entry of the plain `R` between these multiples of the rounding error foretells that
/// there is no gap.
const TELLING: [f64; 2] = [1e2, 1e6];

/// Writes the solution and gives the rank, if there is a gap at the cutoff. `plain` is of `A`, or
/// of `Aᴴ` if that is `wide`; it is not scaled, and `b` is ordinary.
pub(super) fn solve(
    faults: &mut Faults,
    plain: &qr::Factors,
    wide: bool,
    b: Raw<'_>,
    cutoff: f64,
    x: Dest<'_>,
) -> Result<Option<usize>> {
    let (r, n) = (plain.r(), plain.r().a.rows);
    let rounding = rank::cutoff(faults.op, r.a, None)?;
    if !x.cx.is_host() || x.is_empty() || n < LEAST_ORDER || TELLING[1] * rounding > 1.0 {
        return Ok(None);
    }
    let sizes = r.a.diagonal().lazy().abs();
    let shares = sizes.clone().over_each(sizes.largest().times(rounding).broadcast());
    if (shares.clone().gt(TELLING[0]) & shares.lt(TELLING[1])).any()? {
        return Ok(None);
    }
    trace::choose("pivoted QR");
    let square = if wide { r.adjoint() } else { r }.lazy().temp()?;
    let mut rhs = Tensor::temp_copy_of(b)?;
    if !wide {
        plain.apply_q(true, rhs.write())?;
    }
    let (c, y) = (rhs.write().row_range(0..n), x.row_range(0..n));
    let found = solve_square(faults, square.read(), c, [cutoff, cutoff.min(rounding)], y)?;
    if wide && found.is_some() {
        maps::fill(x.row_range(n..x.rows), c64::ZERO)?;
        plain.apply_q(false, x)?;
    }
    Ok(found)
}

/// `b` is destroyed. What is dropped of `a` is at most `negligible` times its largest singular value.
fn solve_square(
    faults: &mut Faults,
    a: Raw<'_>,
    b: Dest<'_>,
    [cutoff, negligible]: [f64; 2],
    x: Dest<'_>,
) -> Result<Option<usize>> {
    let (n, (first, perm)) = (a.rows, qr::Factors::pivoted(faults, a)?);
    let r = first.r().a;
    // No row is longer than the largest singular value.
    let bound = r.row(0).lazy().per_item(Reduce::Norm).read_f64()? * negligible;
    let kept = r.diagonal().lazy().abs().gt(bound).cast(perm.dtype);
    let rank: usize = kept.per_item(Reduce::Sum).read()?;
    let dropped = Triangle::upper(r.block(rank..n, rank..n)).lazy().per_item(Reduce::Norm);
    if rank == 0 || first.state().scale.is_some() || dropped.read_f64()? > bound {
        return Ok(None);
    }

    let rows = Triangle::upper(r.row_range(0..rank)).lazy().temp()?;
    let second = qr::Factors::new(faults, rows.read(), Reading::Adjoint)?;
    let (t, no_shift) = (second.r(), Tree::constant(c64::ZERO, a.dtype.real()));
    let inverse = |adjoint: bool, v: Dest<'_>| t.adjoint_if(adjoint).solve(v);
    let inverse_norm = condition::norm_1(&State::new(t.a), no_shift, &inverse)?;
    let rcond = condition::reciprocal(t.lazy().norm_1(), inverse_norm.lazy()).read_f64()?;
    if second.state().scale.is_some() || rcond <= cutoff * rank as f64 * ESTIMATE_MARGIN {
        return Ok(None);
    }
    first.apply_q(true, b)?;
    solver::apply(&second, true, b.read().row_range(0..rank), x)?;
    unpermute(&perm, x).map(|()| Some(rank))
}
