//! LU and Cholesky on tiles. Where items would branch apart, they select.
//!
//! Each function has the safety contract of [`run`](super::kernels::run).

use orthant_core::Region;
use orthant_core::call::{Getrf, Potrf};
use pulp::Simd;

use super::MOST;
use super::number::Number;
use super::tile::{IN, OUT, Room, Tile, groups};
use crate::dense::simd::Vector;

#[inline(always)]
pub(super) unsafe fn lu<T: Vector, S: Simd>(s: S, call: &Getrf, room: &mut Room<T, S>) {
    let (m, n) = (call.a.rows, call.a.cols);
    let (a, zero, one) =
        (Tile::<T, S>::new(s, room, m), Number::real(s, 0.0), Number::real(s, 1.0));
    for group in groups::<T, S>(&call.a) {
        let mut order = [std::array::from_fn(|i| i as u8); MOST];
        // SAFETY: each entry that is read was copied in.
        unsafe {
            let (mut swaps, mut info) = (zero, zero);
            // A column is read only when its turn comes, so the swaps so far cost it nothing.
            for j in 0..n {
                a.read_in_order(&call.a, j, &order, group);
                let top = j.min(m);
                for i in (0..top / 4).map(|block| 4 * block) {
                    substitute::<T, S, 4>(a, i, j);
                }
                for i in top / 4 * 4..top {
                    substitute::<T, S, 1>(a, i, j);
                }
                if j >= m {
                    continue;
                }
                catch_up::<T, S, false>(a, j, m);
                let here = Number::real(s, j as f64);
                let (mut best, mut best_row, mut row) = (a.get(j, j).abs1(), here, here);
                for i in j + 1..m {
                    let size = a.get(i, j).abs1();
                    let better = size.above(best);
                    row = row.plus_product(one, one);
                    (best, best_row) = (size.or(better, best), row.or(better, best_row));
                }
                swaps = swaps.or(best_row.same(here), swaps.plus_product(one, one));
                let singular = best.same(zero);
                info = here.plus_product(one, one).or(singular, zero).or(info.same(zero), info);
                if j + 1 < m {
                    a.swap_rows(j, best_row, j + 1, &mut order);
                    let pivot = one.or(singular, a.get(j, j));
                    for i in j + 1..m {
                        a.set(i, j, a.get(i, j).over(pivot));
                    }
                }
            }
            a.copy::<OUT>(&call.a, Region::All, group);
            group.report_order(&call.perm, &order[..T::Part::lanes::<S>()]);
            group.report(&call.swaps, swaps);
            group.report(&call.info, info);
        }
    }
}

/// Subtracts the earlier columns' share from column `j`, on and below the diagonal. The upper factor
/// is stored, or is the adjoint of the lower one.
#[inline(always)]
unsafe fn catch_up<T: Vector, S: Simd, const ADJOINT: bool>(a: Tile<T, S>, j: usize, m: usize) {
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

#[inline(always)]
pub(super) unsafe fn cholesky<T: Vector, S: Simd>(s: S, call: &Potrf, room: &mut Room<T, S>) {
    let n = call.a.rows;
    let (a, zero, one) =
        (Tile::<T, S>::new(s, room, n), Number::real(s, 0.0), Number::real(s, 1.0));
    for group in groups::<T, S>(&call.a) {
        // SAFETY: only the lower triangle is read, which was copied in.
        unsafe {
            a.copy::<IN>(&call.a, Region::Lower, group);
            let mut info = zero;
            for j in 0..n {
                catch_up::<T, S, true>(a, j, n);
                let positive = a.get(j, j).above(zero);
                info = zero.or(positive, Number::real(s, (j + 1) as f64)).or(info.same(zero), info);
                let root = a.get(j, j).or(positive, one).root();
                let factor = one.over_real(root).real_part();
                a.set(j, j, root);
                for i in j + 1..n {
                    a.set(i, j, a.get(i, j).times(factor));
                }
            }
            a.copy::<OUT>(&call.a, Region::Lower, group);
            group.report(&call.info, info);
        }
    }
}
