//! The steps of `p?gesvx`: equilibrate, factor, estimate the condition, solve and refine.
//!
//! That driver itself is not called. In release 2.2.1 its ranks can disagree on whether the columns
//! were scaled, and it refines one right-hand side at a time.

use orthant_core::{Error, Result, fail};

use super::condition::{UNIT_LOWER, UPPER, rcond};
use super::lu;
use super::products::product;
use crate::block::{Block, Line, is_moderate, largest, negated};

const OP: &str = "solve";
const MOST_REFINEMENTS: usize = 5;
/// LAPACK's limit on a residual, here in units of `√n·ε`.
const LIMIT: f64 = 30.0;

pub(crate) struct Solution {
    pub(crate) x: Block,
    /// Of the equilibrated matrix.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) rcond: f64,
}

fn unstable() -> Error {
    fail::no_solution(OP, "elimination is unstable for this matrix; `qr` and `lstsq` are not")
}

pub(crate) fn solve(a: &Block, b: &Block) -> Result<Solution> {
    a.begin_with(OP, b)?;
    a.require_square(OP)?;
    a.require_rows(OP, b, a.rows.len)?;
    a.require_finite(OP, "a")?;
    b.require_finite(OP, "b")?;

    let rows = a.shifts(Line::Row, &[], 0);
    let (scaled, cols) = a.normalized(OP, &rows, 0)?;
    let (norm_1, norm_inf) = (scaled.largest_sum(Line::Col), scaled.largest_sum(Line::Row));
    // The shifts are exact, so `a` itself serves for residuals unless they would leave the range.
    let in_range = is_moderate(&rows, a.dtype) && is_moderate(&cols, a.dtype);
    let kept = (!in_range).then(|| scaled.copy(OP)).transpose()?;
    let times = |y: &Block| -> Result<Block> {
        let Some(scaled) = &kept else {
            let mut x = y.copy(OP)?;
            x.rescale(&cols, &[]);
            let mut image = product(OP, a, false, &x)?;
            image.rescale(&rows, &[]);
            return Ok(image);
        };
        product(OP, scaled, false, y)
    };

    let lu = lu::Factors::of_moderate(OP, scaled).map_err(|error| {
        if matches!(error, Error::Overflow { .. }) { unstable() } else { error }
    })?;
    lu.require_pivots(OP)?;
    let rcond = rcond(OP, &lu.packed, &[UNIT_LOWER, UPPER], norm_1)?;
    if rcond < a.dtype.epsilon() {
        return Err(fail::ill_conditioned(OP, rcond));
    }

    let (b, sides) = b.normalized(OP, &rows, 0)?;
    let mut x = refined(&lu, &times, norm_inf, &b)?;
    x.rescale(&cols, &negated(&sides));
    Ok(Solution { x: x.finite(OP)?, rcond })
}

/// Solves, and refines all columns together: once, and again while that halves the backward error.
fn refined(
    lu: &lu::Factors,
    times: &dyn Fn(&Block) -> Result<Block>,
    norm: f64,
    b: &Block,
) -> Result<Block> {
    if b.is_empty() {
        return b.copy(OP);
    }
    let (epsilon, sides) = (b.dtype.epsilon(), b.column_maxima());
    let mut x = b.copy(OP)?;
    lu.substitute(OP, &mut x)?;
    let mut error = f64::INFINITY;
    for step in 0..=MOST_REFINEMENTS {
        let mut residual = times(&x)?;
        residual.update(|at, image| b.at(at.local) - image);
        let (residuals, sizes, before) = (residual.column_maxima(), x.column_maxima(), error);
        let relative =
            |j: usize| residuals[j] / (norm * sizes[j] + sides[j]).max(f64::MIN_POSITIVE);
        error = (0..sides.len()).map(relative).fold(0.0, largest);
        let gains = error <= before / 2.0 && error > if step == 0 { 0.0 } else { epsilon };
        if !gains || step == MOST_REFINEMENTS {
            break;
        }
        lu.substitute(OP, &mut residual)?;
        x.update(|at, x| x + residual.at(at.local));
    }
    if error <= LIMIT * (b.rows.len as f64).sqrt() * epsilon { Ok(x) } else { Err(unstable()) }
}
