//! The choice of kernel, and products and triangular solves on tiles.

use orthant_core::call::{Fused, Gemm, Getrf, Herk, Potrf, Triangular, TriangularOp};
use orthant_core::{Call, Diag, Region, Side, Uplo, c64};
use pulp::Simd;

use super::factor;
use super::group::groups;
use super::number::Number;
use super::tile::{IN, OUT, Room, Tile};
use crate::dense::simd::Vector;

/// Says whether it took all items, which only a fused call may not.
///
/// # Safety
/// The call is valid, its matrices hold `T`, and no side is longer than [`super::SIDE`]. The same goes for
/// every function below.
#[inline(always)]
pub(super) unsafe fn run<T: Vector, S: Simd>(s: S, call: &Call<'_>) -> bool {
    if let Call::Getrf(Getrf { a, .. })
    | Call::Potrf(Potrf { a, .. })
    | Call::Fused(Fused { a, .. }) = call
    {
        // SAFETY: the contracts are the same.
        return unsafe { factor::run::<T, S>(s, a, call) };
    }
    let mut room = Room::<T, S>::new();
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
                    _ => return false,
                };
                product::<T, S>(s, &gemm, region, &mut room);
            }
            Call::Triangular(ref call) => triangular::<T, S>(s, call, &mut room),
            _ => return false,
        }
    }
    true
}

/// A region other than all of `c` is a triangle of a Hermitian product.
#[inline(always)]
unsafe fn product<T: Vector, S: Simd>(s: S, call: &Gemm, region: Region, room: &mut Room<T, S>) {
    let (m, n, depth, add) = (call.c.rows, call.c.cols, call.a.cols, call.beta != c64::ZERO);
    let a = Tile::new(s, room, m);
    let b = a.after(depth, depth);
    let c = b.after(n, m);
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
            for k in 0..depth {
                group.fetch_next::<T>(&call.a, m, k);
            }
            for j in 0..n {
                group.fetch_next::<T>(&call.c, m, j);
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
unsafe fn triangular<T: Vector, S: Simd>(s: S, call: &Triangular, room: &mut Room<T, S>) {
    // Transposing puts the triangle on the left.
    let (mut matrix, mut rhs, mut uplo) = (call.a, call.b, call.uplo);
    if call.side == Side::Right {
        (matrix, rhs, uplo) = (matrix.t(), rhs.t(), uplo.flipped());
    }
    let (n, stored, solve) = (rhs.rows, call.diag == Diag::Stored, call.op == TriangularOp::Solve);
    let a = Tile::new(s, room, n);
    let b = a.after(n, n);
    for group in groups::<T, S>(&rhs) {
        // SAFETY: each entry that is read was copied in.
        unsafe {
            if group.first == 0 || matrix.item_stride != 0 {
                a.copy::<IN>(&matrix, Region::triangle(uplo, call.diag), group);
            }
            b.copy::<IN>(&rhs, Region::All, group);
            for step in 0..n {
                group.fetch_next::<T>(&matrix, n, step);
                let k = if solve == (uplo == Uplo::Lower) { step } else { n - 1 - step };
                for j in 0..rhs.cols {
                    let old = b.get(k, j);
                    let new = match (stored, solve) {
                        (false, _) => old,
                        (true, true) => old.over(a.get(k, k)),
                        (true, false) => old.times(a.get(k, k)),
                    };
                    b.set(k, j, new);
                    let factor = if solve { new.negated() } else { old };
                    for i in if uplo == Uplo::Lower { k + 1..n } else { 0..k } {
                        b.set(i, j, b.get(i, j).plus_product(a.get(i, k), factor));
                    }
                }
            }
            b.copy::<OUT>(&rhs, Region::All, group);
        }
    }
}
