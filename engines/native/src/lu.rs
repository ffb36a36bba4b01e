//! LU with partial pivoting, by recursion on the columns.

use std::ptr;

use orthant_core::Result;
use orthant_host::simd::{Mat, divide, safe_reciprocal};

use crate::level1::{largest_row, scale};
use crate::scratch::Scratch;
use crate::split::{halve, pieces, worth};
use crate::triangular::Triangle;
use crate::{Field, gemm};

/// The width at which the recursion ends.
const LEAF: usize = 16;

/// Factors `a`, applies its row swaps to `perm`, and returns their number.
pub(crate) fn factor<T: Field>(a: Mat<'_, T>, perm: &mut [usize], threads: usize) -> Result<usize> {
    let k = a.rows().min(a.cols());
    let mut pivots = Scratch::new(k, 1)?;
    let (square, rest) = a.split_cols(k);
    panel(square, &mut pivots, threads);
    if rest.cols() > 0 {
        update(square, &pivots, rest, threads);
    }
    pivots.iter().enumerate().for_each(|(j, &p)| perm.swap(j, p));
    Ok(pivots.iter().enumerate().filter(|&(j, &p)| j != p).count())
}

/// Factors a matrix that is not wide. Step `j` swaps rows `j` and `pivots[j]`.
fn panel<T: Field>(a: Mat<'_, T>, pivots: &mut [usize], threads: usize) {
    if a.cols() <= LEAF {
        return leaf(a, pivots);
    }
    let h = halve(a.cols(), LEAF);
    let ((left, right), (first, second)) = (a.split_cols(h), pivots.split_at_mut(h));
    panel(left, first, threads);
    update(left, first, right, threads);
    panel(right.tail(h, 0), second, threads);
    let below = left.tail(h, 0);
    pieces(h, worth(threads, 64 * h * second.len()), &|_, j, len| {
        swap_rows(below.columns(j, len), second);
    });
    second.iter_mut().for_each(|p| *p += h);
}

/// Carries the steps that factored `left` over to `right`.
fn update<T: Field>(left: Mat<'_, T>, pivots: &[usize], right: Mat<'_, T>, threads: usize) {
    let (h, n) = (left.cols(), right.cols());
    let (top, below) = left.split_rows(h);
    let l = Triangle { a: top, upper: false, unit: true, inverse: true };
    pieces(n, worth(threads, h * n * (64 + h / 2)), &|_, j, len| {
        swap_rows(right.columns(j, len), pivots);
        l.apply_left(right.block(0, j, h, len), 1);
    });
    let (u, rest) = right.split_rows(h);
    gemm::subtract(below, u, rest, threads);
}

fn swap_rows<T: Field>(a: Mat<'_, T>, pivots: &[usize]) {
    assert!(a.is_columnar() && pivots.len() <= a.rows() && pivots.iter().all(|&p| p < a.rows()));
    for j in 0..a.cols() {
        let column = a.address(0, j);
        for (i, &p) in pivots.iter().enumerate() {
            // SAFETY: both rows were checked above.
            unsafe { ptr::swap(column.add(i), column.add(p)) };
        }
    }
}

/// Crout's order: each entry is written once, after a sum that stays in registers.
fn leaf<T: Field>(a: Mat<'_, T>, pivots: &mut [usize]) {
    let (m, n) = (a.rows(), a.cols());
    for (j, pivot_row) in pivots.iter_mut().enumerate() {
        let column = a.down(j, j);
        if j > 0 {
            gemm::small(-T::one(), a.block(j, 0, m - j, j), a.block(0, j, j, 1), T::one(), column);
        }
        let p = j + largest_row(column);
        *pivot_row = p;
        for k in 0..n {
            let (x, y) = (a.get(j, k), a.get(p, k));
            a.set(p, k, x);
            a.set(j, k, y);
        }
        let pivot = a.get(j, j);
        match safe_reciprocal(pivot) {
            Some(factor) => scale(a.down(j + 1, j), factor),
            None if pivot.is_zero() => {}
            None => (j + 1..m).for_each(|i| a.set(i, j, divide(a.get(i, j), pivot))),
        }
        for k in j + 1..n {
            a.set(j, k, (0..j).fold(a.get(j, k), |u, i| u - a.get(j, i) * a.get(i, k)));
        }
    }
}
