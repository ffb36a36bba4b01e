//! The textbook algorithms on tiles. Where items would branch apart, they select.

use orthant_core::call::{Gemm, Getrf, Herk, Potrf, Triangular, TriangularOp};
use orthant_core::{Call, Diag, Operand, Region, Side, Uplo, c64};
use pulp::Simd;

use super::SIDE;
use super::number::Number;
use super::tile::{Group, Room, Tile};
use crate::dense::simd::Vector;

const IN: bool = false;
const OUT: bool = true;

/// # Safety
/// The call is valid, its matrices hold `T`, and no side is longer than [`SIDE`]. The same goes for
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
    let mut is_pivot = [zero.same(one); SIDE];
    for group in groups::<T, S>(&call.a) {
        // SAFETY: each entry that is read was copied in. Column `n` holds the rows' first places.
        unsafe {
            a.copy::<IN>(&call.a, Region::All, group);
            for i in 0..m {
                a.set(i, n, Number::real(s, i as f64));
            }
            let (mut swaps, mut info) = (zero, zero);
            for j in 0..m.min(n) {
                let (mut best, mut label) = (a.get(j, j).abs1(), a.get(j, n));
                for i in j + 1..m {
                    let size = a.get(i, j).abs1();
                    let better = size.above(best);
                    (best, label) = (size.or(better, best), a.get(i, n).or(better, label));
                }
                for (i, flag) in is_pivot.iter_mut().enumerate().take(m).skip(j) {
                    *flag = label.same(a.get(i, n));
                }
                swaps = swaps.or(is_pivot[j], swaps.plus_product(one, one));
                let singular = best.same(zero);
                info = Number::real(s, (j + 1) as f64).or(singular, zero).or(info.same(zero), info);

                for k in (0..j + 1).chain([n]) {
                    let (old, mut top) = (a.get(j, k), a.get(j, k));
                    for i in j + 1..m {
                        let (flag, x) = (*is_pivot.get_unchecked(i), a.get(i, k));
                        top = x.or(flag, top);
                        a.set(i, k, old.or(flag, x));
                    }
                    a.set(j, k, top);
                }
                let pivot = one.or(singular, a.get(j, j));
                for i in j + 1..m {
                    a.set(i, j, a.get(i, j).over(pivot));
                }
                for k in j + 1..n {
                    let (old, mut top) = (a.get(j, k), a.get(j, k));
                    for i in j + 1..m {
                        top = a.get(i, k).or(*is_pivot.get_unchecked(i), top);
                    }
                    a.set(j, k, top);
                    for i in j + 1..m {
                        let x = old.or(*is_pivot.get_unchecked(i), a.get(i, k));
                        a.set(i, k, x.plus_product(a.get(i, j), top.negated()));
                    }
                }
            }
            a.copy::<OUT>(&call.a, Region::All, group);
            for i in 0..m {
                group.report(&call.perm, i, a.get(i, n));
            }
            group.report(&call.swaps, 0, swaps);
            group.report(&call.info, 0, info);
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
                let positive = a.get(j, j).above(zero);
                info = zero.or(positive, Number::real(s, (j + 1) as f64)).or(info.same(zero), info);
                let root = a.get(j, j).or(positive, one).root();
                let factor = one.over_real(root).real_part();
                a.set(j, j, root);
                for i in j + 1..n {
                    a.set(i, j, a.get(i, j).times(factor));
                }
                for k in j + 1..n {
                    let factor = a.get(k, j).conj().negated();
                    for i in k..n {
                        a.set(i, k, a.get(i, k).plus_product(a.get(i, j), factor));
                    }
                }
            }
            a.copy::<OUT>(&call.a, Region::Lower, group);
            group.report(&call.info, 0, info);
        }
    }
}
