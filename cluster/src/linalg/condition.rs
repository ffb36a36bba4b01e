//! Hager and Higham's estimate of a condition number, from a few solves.
//!
//! ScaLAPACK's `p?lacon` does the same, but release 2.2.1 starts from an unset value, and later ones
//! forget their estimate between steps. Here every rank judges the same bits.

use orthant_core::{Result, c64};

use super::phase;
use crate::block::Block;

const MOST_STEPS: usize = 5;

/// Overwrites a column with the solution for a matrix, or with `true` for its adjoint.
pub(super) type Solve<'a> = &'a dyn Fn(&mut Block, bool) -> Result<()>;

/// About `1 / (norm·‖A⁻¹‖₁)`, for a matrix of order `n` with the type and grid of `like`.
pub(super) fn rcond(
    op: &'static str,
    like: &Block,
    (n, norm): (usize, f64),
    solve: Solve<'_>,
) -> Result<f64> {
    if n == 0 {
        return Ok(1.0);
    }
    let mut column = like.alike(op, (n, 1))?;
    let mut apply = |entry: &dyn Fn(usize) -> c64, adjoint| -> Result<Vec<c64>> {
        column.update(|at, _| entry(at.row));
        solve(&mut column, adjoint)?;
        Ok(column.pick(n, &|row| (row, 0)))
    };
    let length = |x: &[c64]| x.iter().map(|entry| entry.norm()).sum::<f64>();

    let mut y = apply(&|_| (1.0 / n as f64).into(), false)?;
    let mut estimate = length(&y);
    for _ in 1..MOST_STEPS {
        if !estimate.is_finite() {
            return Ok(0.0);
        }
        let slopes = apply(&|row| phase(y[row]), true)?;
        let steepest = (0..n).max_by(|&i, &j| slopes[i].norm().total_cmp(&slopes[j].norm()));
        y = apply(&|row| f64::from(Some(row) == steepest).into(), false)?;
        if length(&y) <= estimate {
            break;
        }
        estimate = length(&y);
    }
    // This vector finds the matrices on which the ascent stalls.
    let wave = |row: usize| [1.0, -1.0][row % 2] * (1.0 + row as f64 / n as f64);
    let other = length(&apply(&|row| wave(row).into(), false)?) / (1.5 * n as f64);
    Ok(if (estimate + other).is_finite() { 1.0 / (norm * estimate.max(other)) } else { 0.0 })
}
