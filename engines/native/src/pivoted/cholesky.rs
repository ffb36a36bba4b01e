//! Cholesky's factorisation with the largest diagonal entry as each pivot.

use orthant_core::Result;
use orthant_host::simd::Mat;

use super::{first_largest, interchange, swap_earlier_panels};
use crate::level1::scale;
use crate::scratch::Scratch;
use crate::{Field, gemm};

/// The columns of a panel, as for `ldl` but with half as much work in the search.
const PANEL: usize = 64;

/// Gives the rank.
pub(super) fn factor<T: Field>(
    a: Mat<'_, T>,
    cutoff: f64,
    perm: &mut [usize],
    threads: usize,
) -> Result<usize> {
    let n = a.rows();
    let mut diagonal = Scratch::<f64>::new(n, 1)?;
    let (mut pivots, mut ends, mut floor) = (Vec::new(), Vec::new(), None);
    for start in (0..n).step_by(PANEL) {
        let (rest, left) = (a.tail(start, start), &mut diagonal[start..]);
        left.iter_mut().enumerate().for_each(|(i, left)| *left = rest.get(i, i).widen().re);
        let floor = *floor.get_or_insert_with(|| (cutoff * left[first_largest(left)]).max(0.0));
        let width = PANEL.min(n - start);
        let taken = (0..width).map_while(|k| step(rest, left, k, floor));
        pivots.extend(taken.map(|pivot| start + pivot));
        ends.push(pivots.len());
        if pivots.len() < start + width || pivots.len() == n {
            break;
        }
        let l = rest.columns(0, width).tail(width, 0);
        gemm::herk(-1.0, l, 1.0, rest.tail(width, width), threads);
    }
    swap_earlier_panels(a, &ends, &pivots, threads);
    pivots.iter().enumerate().for_each(|(i, &p)| perm.swap(i, p));
    (pivots.len()..n).for_each(|j| a.down(j, j).clear());
    Ok(pivots.len())
}

/// Finishes column `k` of a panel and gives its pivot's row, unless no pivot exceeds `floor`.
fn step<T: Field>(a: Mat<'_, T>, diagonal: &mut [f64], k: usize, floor: f64) -> Option<usize> {
    let pivot = Some(k + first_largest(&diagonal[k..])).filter(|&p| diagonal[p] > floor)?;
    interchange(a, k, pivot);
    diagonal.swap(k, pivot);
    let (root, column) = (diagonal[k].sqrt(), a.down(k + 1, k));
    if k > 0 {
        gemm::subtract(a.columns(0, k).tail(k + 1, 0), a.block(k, 0, 1, k).adjoint(), column, 1);
    }
    scale(column, T::from_f64(1.0 / root));
    a.set(k, k, T::from_f64(root));
    for (i, left) in diagonal[k + 1..].iter_mut().enumerate() {
        *left -= column.get(i, 0).widen().norm_sqr();
    }
    Some(pivot)
}
