//! Hager and Higham's estimate of a condition number, from a few solves.
//!
//! ScaLAPACK's `p?lacon` does the same, but release 2.2.1 starts from an unset value, and later ones
//! forget their estimate between steps. Here every rank judges the same bits.

use orthant_core::{Result, c64};

use super::phase;
use crate::block::Block;
use crate::scalapack::Arg::{Flag, Size};

const MOST_STEPS: usize = 5;

/// A triangle of packed factors: the flags for which one it is, and for its diagonal.
pub(super) type Triangle = (u8, u8);
pub(super) const UNIT_LOWER: Triangle = (b'L', b'U');
pub(super) const UPPER: Triangle = (b'U', b'N');

/// About `1 / (norm·‖A⁻¹‖₁)`, where `A` is the product of `triangles` of `packed`, which is square or
/// tall. A permutation of the rows would change neither norm.
pub(super) fn rcond(
    op: &'static str,
    packed: &Block,
    triangles: &[Triangle],
    norm: f64,
) -> Result<f64> {
    let n = packed.cols.len;
    assert!(n <= packed.rows.len);
    if n == 0 {
        return Ok(1.0);
    }
    let mut column = packed.alike(op, (n, 1))?;
    let mut apply = |entry: &dyn Fn(usize) -> c64, adjoint| -> Result<Vec<c64>> {
        column.update(|at, _| entry(at.row));
        for k in 0..triangles.len() {
            let (trans, k) = if adjoint { (b'C', triangles.len() - 1 - k) } else { (b'N', k) };
            let ((uplo, diag), a, x) = (triangles[k], packed.input(), column.output());
            let args = [Flag(uplo), Flag(trans), Flag(diag), Size(n), a, x, Size(1)];
            // SAFETY: both have at least `n` rows.
            unsafe { packed.grid.call(op, packed.dtype, "trsv", &args) }?;
        }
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
