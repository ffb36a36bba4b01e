//! What eigenvectors and singular vectors go through before they are returned.

use orthant_core::{Result, c64, fail};

use super::phase;
use super::products::product;
use crate::block::Block;

/// An entry this near the largest counts as tied with it, as in the main crate.
const TIED_SQUARED: f64 = 0.998;

/// Turns each column so that its first entry within 0.1% of the largest is real and positive, and
/// gives the factor by which each was divided.
pub(super) fn fix_phases(v: &mut Block) -> Vec<c64> {
    let thresholds: Vec<_> =
        v.own_maxima(0).iter().map(|most| TIED_SQUARED * most * most).collect();
    // Counted from the end, so that the first is the largest.
    let (height, mut leads) = (v.rows.len, vec![1; thresholds.len()]);
    v.visit(|at, x| {
        if x.norm_sqr() >= thresholds[at.local.1] {
            leads[at.local.1] = leads[at.local.1].max((height - at.row) as i64);
        }
    });
    v.grid.col.max(&mut leads);
    let leads: Vec<_> = v.cols.replicate(&leads).iter().map(|&k| height - k as usize).collect();
    let phases: Vec<_> = v.pick(leads.len(), &|j| (leads[j], j)).into_iter().map(phase).collect();
    v.update(
        |at, x| if at.row == leads[at.col] { x.norm().into() } else { x * phases[at.col].conj() },
    );
    phases
}

/// Orthonormal columns, which are those of the matrix or, with `true`, of its adjoint.
pub(super) type Basis<'a> = (&'a Block, bool);

/// Tests on one vector that `right` is orthonormal and that `A·right = left·diag(values)`. The drivers
/// drop the status of their inner iterations, so only this shows that one has failed.
pub(super) fn verify(
    op: &'static str,
    times_a: &dyn Fn(&Block) -> Result<Block>,
    (right, left): (Basis<'_>, Basis<'_>),
    values: &[f64],
) -> Result<()> {
    let mut z = right.0.alike(op, (values.len(), 1))?;
    // No entry is small, so that each vector counts.
    z.update(|at, _| (1.0 + (at.row as f64 * 0.618_033_988_749_895).fract()).into());
    let order = right.0.rows.len.max(right.0.cols.len).max(left.0.rows.len.max(left.0.cols.len));
    let tolerance = (100.0 * order as f64 * z.dtype.epsilon()).min(0.01) * z.norm();
    let difference = |mut x: Block, y: &Block| {
        x.update(|at, x| x - y.at(at.local));
        x
    };
    let w = product(op, right.0, right.1, &z)?;
    let skew = difference(product(op, right.0, !right.1, &w)?, &z);
    z.update(|at, x| x * values[at.row]);
    let residual = difference(times_a(&w)?, &product(op, left.0, left.1, &z)?).norm();
    let size = values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    // The tolerance grows with the order until it hides a lost vector, whose entry here is at least
    // one. Rounding stays far below that in each single entry.
    let is_orthonormal = skew.norm() <= tolerance && skew.norm_max() <= 0.5;
    if is_orthonormal && residual <= tolerance * size {
        Ok(())
    } else {
        Err(fail::no_convergence(op))
    }
}
