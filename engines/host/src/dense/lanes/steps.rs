//! The steps of LU and Cholesky on tiles. Where items would branch apart, they select.
//!
//! Each function has the safety contract of [`run`](super::kernels::run).

use pulp::Simd;

use super::SIDE;
use super::number::{Flags, Number};
use super::tile::Tile;
use crate::dense::simd::Vector;

/// An `ORDER` that is not known when the code is compiled.
pub(super) const ANY: usize = 0;

/// Brings the first `rows` rows of column `j` to those of an LU's upper factor.
#[inline(always)]
pub(super) unsafe fn substitute_forward<T: Vector, S: Simd>(a: Tile<T, S>, j: usize, rows: usize) {
    // SAFETY: the contracts are the same.
    unsafe {
        for i in (0..rows / 4).map(|block| 4 * block) {
            substitute::<T, S, 4>(a, i, j);
        }
        for i in rows / 4 * 4..rows {
            substitute::<T, S, 1>(a, i, j);
        }
    }
}

/// The rest of step `j` of an LU. It swaps rows in the matrix's columns and in those after them.
#[inline(always)]
pub(super) unsafe fn eliminate<T: Vector, S: Simd, const ORDER: usize>(
    a: Tile<T, S>,
    j: usize,
    cols: [usize; 2],
    swaps: &mut Number<T, S>,
    info: &mut Number<T, S>,
) {
    let (m, zero, one) = (a.rows, a.real(0.0), a.real(1.0));
    // SAFETY: the caller vouches for the columns.
    unsafe {
        catch_up::<T, S, false>(a, j, m);
        let here = a.real(f64::from(j as u8));
        let (mut best, mut best_row, mut row) = (a.get(j, j).abs1(), here, here);
        for i in j + 1..m {
            let size = a.get(i, j).abs1();
            let better = size.above(best);
            row = row.plus_product(one, one);
            (best, best_row) = (size.or(better, best), row.or(better, best_row));
        }
        *swaps = swaps.or(best_row.same(here), swaps.plus_product(one, one));
        let singular = best.same(zero);
        *info = here.plus_product(one, one).or(singular, zero).or(info.same(zero), *info);
        if j + 1 == m {
            return;
        }
        swap_rows::<T, S, ORDER>(a, j, best_row, cols);
        let pivot = one.or(singular, a.get(j, j));
        for i in j + 1..m {
            a.set(i, j, a.get(i, j).over(pivot));
        }
    }
}

/// Swaps row `j` of each item with the row that `others` gives for it.
#[inline(always)]
unsafe fn swap_rows<T: Vector, S: Simd, const ORDER: usize>(
    a: Tile<T, S>,
    j: usize,
    others: Number<T, S>,
    [n, more]: [usize; 2],
) {
    // The rows that some lane takes, listed without a branch, which could not be predicted.
    let (mut taken, mut count) = ([(0_u8, others.same(others)); SIDE], 0);
    let mut row = a.real(f64::from(j as u8));
    for i in j + 1..a.rows {
        row = row.plus_product(a.real(1.0), a.real(1.0));
        let lanes = others.same(row);
        taken[count % SIDE] = (i as u8, lanes);
        count += usize::from(ORDER != ANY || others.any(lanes));
    }
    // SAFETY: the caller vouches for the columns.
    unsafe {
        for k in (0..n / 4).map(|block| 4 * block) {
            swap_in::<T, S, 4>(a, j, k, &taken[..count]);
        }
        for k in n / 4 * 4..n + more {
            swap_in::<T, S, 1>(a, j, k, &taken[..count]);
        }
    }
}

/// The same in `N` columns from `k` on, whose row `j` stays in registers.
#[inline(always)]
unsafe fn swap_in<T: Vector, S: Simd, const N: usize>(
    a: Tile<T, S>,
    j: usize,
    k: usize,
    taken: &[(u8, Flags<T, S>)],
) {
    // SAFETY: the caller vouches for the columns.
    unsafe {
        let mut top = [a.get(j, k); N];
        for (q, top) in top.iter_mut().enumerate() {
            *top = a.get(j, k + q);
        }
        for &(i, lanes) in taken {
            for (q, top) in top.iter_mut().enumerate() {
                let other = a.get(i.into(), k + q);
                a.set_whole(i.into(), k + q, top.or(lanes, other));
                *top = other.or(lanes, *top);
            }
        }
        for (q, &top) in top.iter().enumerate() {
            a.set(j, k + q, top);
        }
    }
}

/// Subtracts the earlier columns' share from column `j`, on and below the diagonal. The upper factor
/// is stored, or is the adjoint of the lower one.
#[inline(always)]
pub(super) unsafe fn catch_up<T: Vector, S: Simd, const ADJOINT: bool>(
    a: Tile<T, S>,
    j: usize,
    m: usize,
) {
    if j == 0 {
        return;
    }
    let mut i = j;
    // SAFETY: the contracts are the same.
    unsafe {
        while i + 4 <= m {
            put(a, i, j, remainders::<T, S, ADJOINT, 4>(a, i, j, j));
            i += 4;
        }
        match m - i {
            1 => put(a, i, j, remainders::<T, S, ADJOINT, 1>(a, i, j, j)),
            2 => put(a, i, j, remainders::<T, S, ADJOINT, 2>(a, i, j, j)),
            3 => put(a, i, j, remainders::<T, S, ADJOINT, 3>(a, i, j, j)),
            _ => {}
        }
    }
}

/// Forward substitution in `N` rows, from `i` on, of column `j` of an LU's upper factor.
#[inline(always)]
unsafe fn substitute<T: Vector, S: Simd, const N: usize>(a: Tile<T, S>, i: usize, j: usize) {
    // SAFETY: the caller vouches that these entries were copied in.
    unsafe {
        let mut x = remainders::<T, S, false, N>(a, i, j, i);
        for k in 0..N {
            for r in k + 1..N {
                x[r] = x[r].plus_product(a.get(i + r, i + k), x[k].negated());
            }
        }
        put(a, i, j, x);
    }
}

/// `N` rows, from `i` on, of column `j`, less the share of the first `depth` columns.
#[inline(always)]
unsafe fn remainders<T: Vector, S: Simd, const ADJOINT: bool, const N: usize>(
    a: Tile<T, S>,
    i: usize,
    j: usize,
    depth: usize,
) -> [Number<T, S>; N] {
    // SAFETY: the caller vouches that these entries were copied in.
    unsafe {
        let mut sums = [a.get(i, j); N];
        for (r, sum) in sums.iter_mut().enumerate() {
            *sum = a.get(i + r, j);
        }
        for k in 0..depth {
            let factor = if ADJOINT { a.get(j, k).conj() } else { a.get(k, j) }.negated();
            for (r, sum) in sums.iter_mut().enumerate() {
                *sum = sum.plus_product(a.get(i + r, k), factor);
            }
        }
        sums
    }
}

#[inline(always)]
unsafe fn put<T: Vector, S: Simd, const N: usize>(
    a: Tile<T, S>,
    i: usize,
    j: usize,
    x: [Number<T, S>; N],
) {
    for (r, &x) in x.iter().enumerate() {
        // SAFETY: the caller vouches for these rows.
        unsafe { a.set(i + r, j, x) };
    }
}
