//! The textbook algorithms on tiles. Where items would branch apart, they select.

use orthant_core::call::{Gemm, Getrf, Herk, Potrf, Triangular, TriangularOp};
use orthant_core::{Call, Diag, Operand, Region, Side, Uplo, c64};
use pulp::Simd;

use super::MOST;
use super::number::Number;
use super::tile::{Group, Room, Tile};
use crate::dense::simd::Vector;

const IN: bool = false;
const OUT: bool = true;

/// # Safety
/// The call is valid, its matrices hold `T`, and no side is longer than [`super::SIDE`]. The same goes for
/// every function below.
#[inline(always)]
pub(super) unsafe fn run<T: Vector, S: Simd>(s: S, call: &Call<'_>) {
    let mut rooms = [const { Room::<T, S>::uninit() }; 3];
    // SAFETY: the contracts are the same.
    unsafe {
        match *call {
            Call::Gemm(_) | Call::Herk(_) => {
                let (gemm, region) = match *call {
                    Call::Herk(Herk { alpha, a, beta, c, uplo }) => {
                        let (alpha, b, beta) = (alpha.into(), a.t().conjugate(), beta.into());
                        (Gemm { alpha, a, b, beta, c }, Region::triangle(uplo, Diag::Stored))
                    }
                    Call::Gemm(gemm) => (gemm, Region::All),
                    _ => return,
                };
                product::<T, S>(s, &gemm, region, &mut rooms);
            }
            Call::Triangular(ref call) => triangular::<T, S>(s, call, &mut rooms),
            Call::Getrf(ref call) => lu::<T, S>(s, call, &mut rooms[0]),
            Call::Potrf(ref call) => cholesky::<T, S>(s, call, &mut rooms[0]),
            _ => {}
        }
    }
}

#[inline(always)]
fn groups<T: Vector, S: Simd>(x: &Operand) -> impl Iterator<Item = Group> {
    let (items, lanes) = (x.items, T::Part::lanes::<S>());
    (0..items.div_ceil(lanes)).map(move |i| Group { first: i * lanes, items })
}

/// A region other than all of `c` is a triangle of a Hermitian product.
#[inline(always)]
unsafe fn product<T: Vector, S: Simd>(
    s: S,
    call: &Gemm,
    region: Region,
    rooms: &mut [Room<T, S>; 3],
) {
    let (m, n, depth, add) = (call.c.rows, call.c.cols, call.a.cols, call.beta != c64::ZERO);
    let [a, b, c] = rooms;
    let (a, b, c) =
        (Tile::<T, S>::new(s, a, m), Tile::<T, S>::new(s, b, depth), Tile::<T, S>::new(s, c, m));
    let (alpha, beta) = (Number::constant(s, call.alpha), Number::constant(s, call.beta));
    let hermitian = region != Region::All;
    for group in groups::<T, S>(&call.c) {
        // SAFETY: each entry that is read was copied in.
        unsafe {
            a.copy::<IN>(&call.a, Region::All, group);
            if !hermitian {
                b.copy::<IN>(&call.b, Region::All, group);
            }
            if add {
                c.copy::<IN>(&call.c, region, group);
            }
            for j in 0..n {
                for i in region.rows_in(j, m) {
                    let mut sum = Number::real(s, 0.0);
                    for k in 0..depth {
                        let factor = if hermitian { a.get(j, k).conj() } else { b.get(k, j) };
                        sum = sum.plus_product(a.get(i, k), factor);
                    }
                    let real = hermitian && i == j;
                    sum = sum.times(alpha);
                    if add {
                        let old = c.get(i, j);
                        sum = sum.plus_product(if real { old.real_part() } else { old }, beta);
                    }
                    c.set(i, j, if real { sum.real_part() } else { sum });
                }
            }
            c.copy::<OUT>(&call.c, region, group);
        }
    }
}

#[inline(always)]
unsafe fn triangular<T: Vector, S: Simd>(s: S, call: &Triangular, rooms: &mut [Room<T, S>; 3]) {
    // Transposing and reversing make every case a lower triangle on the left.
    let (mut matrix, mut rhs, mut uplo) = (call.a, call.b, call.uplo);
    if call.side == Side::Right {
        (matrix, rhs, uplo) = (matrix.t(), rhs.t(), uplo.flipped());
    }
    if uplo == Uplo::Upper {
        (matrix, rhs) = (matrix.rows_reversed().t().rows_reversed().t(), rhs.rows_reversed());
    }
    let (n, stored, solve) = (rhs.rows, call.diag == Diag::Stored, call.op == TriangularOp::Solve);
    let (a, b) = (Tile::<T, S>::new(s, &mut rooms[0], n), Tile::<T, S>::new(s, &mut rooms[1], n));
    for group in groups::<T, S>(&rhs) {
        // SAFETY: each entry that is read was copied in.
        unsafe {
            if group.first == 0 || matrix.item_stride != 0 {
                a.copy::<IN>(&matrix, Region::triangle(Uplo::Lower, call.diag), group);
            }
            b.copy::<IN>(&rhs, Region::All, group);
            for step in 0..n {
                let k = if solve { step } else { n - 1 - step };
                for j in 0..rhs.cols {
                    let old = b.get(k, j);
                    let new = match (stored, solve) {
                        (false, _) => old,
                        (true, true) => old.over(a.get(k, k)),
                        (true, false) => old.times(a.get(k, k)),
                    };
                    b.set(k, j, new);
                    let factor = if solve { new.negated() } else { old };
                    for i in k + 1..n {
                        b.set(i, j, b.get(i, j).plus_product(a.get(i, k), factor));
                    }
                }
            }
            b.copy::<OUT>(&rhs, Region::All, group);
        }
    }
}

#[inline(always)]
unsafe fn lu<T: Vector, S: Simd>(s: S, call: &Getrf, room: &mut Room<T, S>) {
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
                for k in 0..j.min(m) {
                    let factor = a.get(k, j).negated();
                    for i in k + 1..j.min(m) {
                        a.set(i, j, a.get(i, j).plus_product(a.get(i, k), factor));
                    }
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
            catch_up_rows::<T, S, ADJOINT, 4>(a, i, j);
            i += 4;
        }
        match m - i {
            1 => catch_up_rows::<T, S, ADJOINT, 1>(a, i, j),
            2 => catch_up_rows::<T, S, ADJOINT, 2>(a, i, j),
            3 => catch_up_rows::<T, S, ADJOINT, 3>(a, i, j),
            _ => {}
        }
    }
}

#[inline(always)]
unsafe fn catch_up_rows<T: Vector, S: Simd, const ADJOINT: bool, const N: usize>(
    a: Tile<T, S>,
    i: usize,
    j: usize,
) {
    // SAFETY: the caller vouches that these entries were copied in.
    unsafe {
        let mut sums = [a.get(i, j); N];
        for (r, sum) in sums.iter_mut().enumerate() {
            *sum = a.get(i + r, j);
        }
        for k in 0..j {
            let factor = if ADJOINT { a.get(j, k).conj() } else { a.get(k, j) }.negated();
            for (r, sum) in sums.iter_mut().enumerate() {
                *sum = sum.plus_product(a.get(i + r, k), factor);
            }
        }
        for (r, &sum) in sums.iter().enumerate() {
            a.set(i + r, j, sum);
        }
    }
}

#[inline(always)]
unsafe fn cholesky<T: Vector, S: Simd>(s: S, call: &Potrf, room: &mut Room<T, S>) {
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
