//! Joins two solved halves: deflation, the secular equation, and the products with the old vectors.

use orthant_core::Result;
use orthant_host::simd::Mat;

use super::iterate::{givens, rotate};
use super::secular::Secular;
use crate::gemm;
use crate::scratch::Scratch;

/// What is dropped, relative to the norm. It is LAPACK's bound.
const TOLERANCE: f64 = 4.0 * f64::EPSILON;

/// The problem between the halves, and the vectors that lead to it.
#[derive(Clone, Copy)]
pub(super) enum Bases<'a> {
    /// `diag(d) + rho·z·zᵀ`, where `z` has unit norm.
    Eigh { q: Mat<'a, f64>, rho: f64 },
    /// `diag(d)`, with `z` as the row at the cut, where `d` is zero.
    Svd { u: Mat<'a, f64>, v: Mat<'a, f64> },
}

/// The rows in which an old vector is not zero.
const TOP: u8 = 0;
const BOTH: u8 = 1;
const BOTTOM: u8 = 2;
/// An old vector that is a new one too.
const DEFLATED: u8 = 3;

/// Sets `order` to the indices of `keys` by ascending key.
pub(super) fn argsort(keys: &[f64], order: &mut [usize]) {
    order.iter_mut().enumerate().for_each(|(i, slot)| *slot = i);
    order.sort_unstable_by(|&i, &j| keys[i].total_cmp(&keys[j]).then(i.cmp(&j)));
}

/// Replaces `d` and the vectors by those of the whole. The halves meet at index `cut`.
pub(super) fn merge(
    d: &mut [f64],
    z: &mut [f64],
    bases: Bases<'_>,
    cut: usize,
    threads: usize,
) -> Result<()> {
    let n = d.len();
    let largest = |x: &[f64]| x.iter().fold(0.0, |most, x| x.abs().max(most));
    let (coupling, svd) = match bases {
        Bases::Eigh { rho, .. } => (rho, false),
        Bases::Svd { .. } => (largest(z), true),
    };
    if coupling == 0.0 {
        return Ok(());
    }
    let scale = largest(d).max(coupling);
    let rho = if svd { 1.0 } else { coupling / scale };
    d.iter_mut().for_each(|d| *d /= scale);
    let mut kinds = Scratch::new(n, 1)?;
    kinds[cut..].fill(BOTTOM);
    if svd {
        z.iter_mut().for_each(|z| *z /= scale);
        z[cut] = z[cut].abs().max(TOLERANCE).copysign(z[cut]);
        kinds[cut] = BOTH;
    }

    let mut indices = Scratch::new(n, 3)?;
    let (order, indices) = indices.split_at_mut(n);
    argsort(d, order);
    let k = deflate(d, z, rho, bases, cut, order, &mut kinds);
    let (kept, (rows, sources)) = (&order[..k], indices.split_at_mut(n));
    // The products skip the zero blocks if the old vectors are grouped by kind.
    let count = |kind| kinds.iter().filter(|&&other| other == kind).count();
    let groups = [0, count(TOP), k - count(BOTTOM)];
    let mut next = groups;
    for (row, &j) in rows.iter_mut().zip(kept) {
        *row = next[usize::from(kinds[j])];
        next[usize::from(kinds[j])] += 1;
        sources[*row] = j;
    }

    let secular = Secular::solve(kept.iter().map(|&j| (d[j], z[j])), rho, svd, threads)?;
    let (mut new, mut old) = (Scratch::new(k, k)?, Scratch::new(n + 1, k)?);
    let (new, old) = (new.mat(), old.mat());
    // The new vectors take the first columns, so deflated ones there move to where others left.
    let moves =
        || (0..k).filter(|&j| kinds[j] == DEFLATED).zip((k..n).filter(|&j| kinds[j] != DEFLATED));
    let update = |q: Mat<'_, f64>, split: usize, left: bool| -> Result<()> {
        secular.vectors(left, &rows[..k], new, threads)?;
        let (top, bottom) = q.split_rows(split);
        let upper = old.block(0, 0, split, groups[2]);
        let lower = old.block(split, groups[1], bottom.rows(), k - groups[1]);
        for (part, copy, first) in [(top, upper, 0), (bottom, lower, groups[1])] {
            (0..copy.cols())
                .for_each(|j| copy.down(0, j).copy_from(part.down(0, sources[first + j])));
        }
        moves().for_each(|(from, to)| q.down(0, to).copy_from(q.down(0, from)));
        gemm::assign(upper, new.split_rows(groups[2]).0, top.columns(0, k), threads);
        gemm::assign(lower, new.tail(groups[1], 0), bottom.columns(0, k), threads);
        Ok(())
    };
    match bases {
        Bases::Eigh { q, .. } => update(q, cut, false)?,
        Bases::Svd { u, v } => update(u, cut + 1, true).and_then(|()| update(v, cut + 1, false))?,
    }
    moves().for_each(|(from, to)| d[to] = d[from]);
    (0..k).for_each(|i| d[i] = secular.value(i));
    d.iter_mut().for_each(|d| *d *= scale);
    Ok(())
}

/// Marks the values that the coupling does not move. The others stay at the start of `order`,
/// ascending and apart, and their number is returned.
fn deflate(
    d: &mut [f64],
    z: &mut [f64],
    rho: f64,
    bases: Bases<'_>,
    cut: usize,
    order: &mut [usize],
    kinds: &mut [u8],
) -> usize {
    // The zero of an SVD always stays, and comes first.
    let fixed = usize::from(matches!(bases, Bases::Svd { .. }));
    if fixed == 1 {
        let place = order.iter().position(|&j| j == cut).unwrap_or(0);
        order[..=place].rotate_right(1);
    }
    let mut kept = fixed;
    for place in fixed..order.len() {
        let j = order[place];
        if rho * z[j].abs() <= TOLERANCE {
            kinds[j] = DEFLATED;
            continue;
        }
        if fixed == 1 {
            d[j] = d[j].max(TOLERANCE / 2.0);
        }
        if kept > fixed {
            // A rotation moves the weight of a close neighbour over to this value.
            let p = order[kept - 1];
            let (c, s, r) = givens(z[j], z[p]);
            let gap = d[j] - d[p];
            if (gap * c * s).abs() <= TOLERANCE {
                match bases {
                    Bases::Eigh { q, .. } => rotate(q, j, p, c, s),
                    Bases::Svd { u, v } => [u, v].into_iter().for_each(|q| rotate(q, j, p, c, s)),
                }
                (d[j], d[p], z[j]) = (d[p] + gap * c * c, d[p] + gap * s * s, r);
                kinds[j] = if kinds[j] == kinds[p] { kinds[j] } else { BOTH };
                kinds[p] = DEFLATED;
                kept -= 1;
            }
        }
        order[kept] = j;
        kept += 1;
    }
    kept
}
