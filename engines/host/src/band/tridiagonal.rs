//! Tridiagonal matrices, their factors, and other narrow triangles.
//!
//! Each step waits for the one before. So what passes between them stays in registers, and as little
//! work as possible lies on that chain.

use std::ops::Range;

use orthant_core::call::{TridiagonalLu, TridiagonalSolve};
use orthant_core::{Dtype, Real, Scalar};

use super::columns::{Columns, conj_if, over_real};
use crate::kernels::{Isa, vectorized};
use crate::simd::{Vector, abs1, divide};

/// `c − a·b`, in one rounding where that is quicker.
#[inline(always)]
fn less<T: Scalar>(isa: Isa, c: T, a: T, b: T) -> T {
    if T::DTYPE != Dtype::F64 {
        return c - a * b;
    }
    let [a, b, c] = [a, b, c].map(|x| x.re().to_f64());
    T::from_f64(isa.mul_add(-a, b, c))
}

/// Whether a subtraction from `from` has left no more than its rounding errors. Such a pivot is
/// formed again as the general routines form it, so that it is zero where theirs is. `black_box`
/// keeps that a branch, and so off the chain.
#[inline(always)]
fn has_cancelled<T: Scalar>(left: T, from: T) -> bool {
    abs1(left) <= abs1(from) * (T::Real::EPSILON * T::Real::from_f64(4.0))
}

/// One step of elimination with partial pivoting.
struct Step<T> {
    swapped: bool,
    /// The pivot's row, from the diagonal on.
    u: [T; 3],
    /// Zero under a pivot of zero.
    multiplier: T,
}

/// Shows `take` each step in turn.
///
/// # Safety
/// `a` is a packed tridiagonal matrix of order `n`, which is not zero.
#[inline(always)]
unsafe fn eliminate<T: Scalar>(
    isa: Isa,
    a: *const [T; 3],
    n: usize,
    mut take: impl FnMut(usize, Step<T>),
) {
    let zero = T::zero();
    // SAFETY: the column is one of `a`.
    let at = |row: usize, col: usize| if col < n { unsafe { (*a.add(col))[row] } } else { zero };
    let mut rest = [at(1, 0), at(0, 1), zero];
    for j in 0..n - 1 {
        let below = [at(2, j), at(1, j + 1), at(0, j + 2)];
        let swapped = abs1(below[0]) > abs1(rest[0]);
        let (u, other) = if swapped { (below, rest) } else { (rest, below) };
        let multiplier = if u[0].is_zero() { zero } else { divide(other[0], u[0]) };
        let second = if swapped { -multiplier * u[2] } else { other[2] };
        rest = [less(isa, other[1], multiplier, u[1]), second, zero];
        if has_cancelled(rest[0], other[1]) {
            std::hint::cold_path();
            rest[0] = other[1] - std::hint::black_box(multiplier) * u[1];
        }
        take(j, Step { swapped, u, multiplier });
    }
    take(n - 1, Step { swapped: false, u: [rest[0], zero, zero], multiplier: zero });
}

pub(super) unsafe fn lu<T: Scalar>(call: &TridiagonalLu) {
    let (a, n) = (call.a.entries.ptr.cast::<[T; 3]>(), call.a.scheme.cols);
    let (factors, pivots) = (call.factors.ptr.cast::<[T; 4]>(), call.pivots.ptr.cast::<usize>());
    vectorized(
        #[inline(always)]
        // SAFETY: the operands are packed, with a column or an entry for each step.
        |isa| unsafe {
            // What earlier rows of `U` hold in this column, and in the next.
            let (mut above, mut next, mut info) = ([T::zero(); 2], T::zero(), 0);
            eliminate(
                isa,
                a,
                n,
                #[inline(always)]
                |j, Step { swapped, u, multiplier }| {
                    factors.add(j).write([above[0], above[1], u[0], multiplier]);
                    pivots.add(j).write(j + usize::from(swapped));
                    (above, next) = ([next, u[1]], u[2]);
                    if u[0].is_zero() && info == 0 {
                        info = j + 1;
                    }
                },
            );
            call.info.ptr.cast::<usize>().write(info);
        },
    );
}

pub(super) unsafe fn solve<T: Scalar>(call: &TridiagonalSolve) {
    let (a, n) = (call.a.entries.ptr.cast::<[T; 3]>(), call.a.scheme.cols);
    let rows = call.u.ptr.cast::<[T; 2]>();
    for col in 0..call.x.cols {
        let [b, x] = [&call.b, &call.x].map(|x| x.address(0, 0, col).cast::<T>());
        vectorized(
            #[inline(always)]
            // SAFETY: each of the operands has `n` rows or columns.
            |isa| unsafe {
                let mut rest = *b;
                eliminate(
                    isa,
                    a,
                    n,
                    #[inline(always)]
                    |j, Step { swapped, u, multiplier }| {
                        let below = if j + 1 < n { *b.add(j + 1) } else { T::zero() };
                        let (own, other) = if swapped { (below, rest) } else { (rest, below) };
                        rest = less(isa, other, multiplier, own);
                        // Nothing waits for these divisions, as it would on the way back.
                        rows.add(j).write([divide(u[1], u[0]), divide(u[2], u[0])]);
                        x.add(j).write(divide(own, u[0]));
                    },
                );
                let mut later = [T::zero(); 2];
                for j in (0..n).rev() {
                    let u = *rows.add(j);
                    later =
                        [less(isa, less(isa, *x.add(j), u[1], later[1]), u[0], later[0]), later[0]];
                    x.add(j).write(later[0]);
                }
            },
        );
    }
}

/// Cholesky's factorisation of a packed lower band with one diagonal beside the main one. Gives `info`.
pub(super) unsafe fn cholesky<T: Scalar>(a: *mut [T; 2], n: usize) -> usize {
    vectorized(
        #[inline(always)]
        // SAFETY: the band has `n` columns.
        |isa| unsafe {
            let mut pivot = (*a)[0].re();
            for j in 0..n {
                if pivot.to_f64() <= 0.0 || pivot.to_f64().is_nan() {
                    return j + 1;
                }
                let (root, below) = (pivot.sqrt(), (*a.add(j))[1]);
                if j + 1 == n {
                    (*a.add(j))[0] = T::from_real(root);
                    break;
                }
                // The next pivot need not wait for the root.
                let (next, l) = ((*a.add(j + 1))[0], over_real(below, root));
                pivot = less(isa, next, over_real(below.conj(), pivot), below).re();
                if has_cancelled(pivot, next.re()) {
                    std::hint::cold_path();
                    pivot = (next - std::hint::black_box(l) * l.conj()).re();
                }
                a.add(j).write([T::from_real(root), l]);
            }
            0
        },
    )
}

/// The swaps and multipliers of an LU factorisation, applied to `x`.
pub(super) unsafe fn apply_steps<T: Vector>(l: Columns<T>, pivots: *const usize, x: *mut T) {
    let n = l.scheme.cols;
    vectorized(
        #[inline(always)]
        // SAFETY: each step has a pivot, a multiplier and two rows of `x`.
        |isa| unsafe {
            let mut rest = *x;
            for j in 0..n - 1 {
                let below = *x.add(j + 1);
                let (own, other) = if *pivots.add(j) == j { (rest, below) } else { (below, rest) };
                x.add(j).write(own);
                rest = less(isa, other, *l.at(j + 1, j), own);
            }
            x.add(n - 1).write(rest);
        },
    );
}

/// Substitution with a band of 1 to `W` diagonals on one side of the main one, which is stored.
pub(super) unsafe fn substitute<T: Vector, const W: usize>(
    a: Columns<T>,
    adjoint: bool,
    x: *mut T,
) {
    let (n, forwards) = (a.scheme.cols, (a.scheme.upper == 0) != adjoint);
    let width = if W <= 2 { W } else { a.scheme.lower + a.scheme.upper };
    let (first, step) = if forwards { (0, 1) } else { (n - 1, -1) };
    // The distances from a diagonal entry to the next, and to that of the last unknown.
    let diagonal_step = a.at(1, 1).addr().wrapping_sub(a.at(0, 0).addr()) / size_of::<T>();
    let (along, back) =
        (diagonal_step as isize, if adjoint { 1 } else { diagonal_step as isize - 1 });
    let (along, back) = (along * step, -back * step);
    let is_normal = |size| (T::Real::MIN_POSITIVE..=T::Real::MAX).contains(&size);
    vectorized(
        #[inline(always)]
        // SAFETY: row `j` of the way has an entry for each of the last `min(j, width)` unknowns.
        move |isa| unsafe {
            let (mut diagonal, mut x, mut known) =
                (a.at(first, first), x.add(first), [T::zero(); W]);
            for j in 0..n {
                let entry = |k: usize| {
                    let at = diagonal.wrapping_offset(k as isize * back);
                    if k <= j.min(width) { conj_if(adjoint, *at) } else { T::zero() }
                };
                let (pivot, beside) = (entry(0), entry(1));
                let mut rest = *x;
                for k in (1..W).rev() {
                    rest = less(isa, rest, entry(k + 1), known[k]);
                }
                // Dividing the row first takes the division off the chain, if that stays in range.
                let (own, ratio) = (divide(rest, pivot), divide(beside, pivot));
                let value = if !T::IS_COMPLEX && is_normal(abs1(ratio)) && abs1(own) <= T::Real::MAX
                {
                    less(isa, own, ratio, known[0])
                } else {
                    std::hint::cold_path();
                    divide(less(isa, rest, beside, known[0]), pivot)
                };
                x.write(value);
                known = std::array::from_fn(|k| if k == 0 { value } else { known[k - 1] });
                (diagonal, x) = (diagonal.wrapping_offset(along), x.wrapping_offset(step));
            }
        },
    );
}

/// Shows `take` each of these rows of `a·x`, or of `aᵀ·x`, which are neither the first nor the last.
/// `a` is packed.
#[inline(always)]
pub(super) unsafe fn multiply<T: Vector>(
    a: *const [T; 3],
    transposed: bool,
    x: *const T,
    rows: Range<usize>,
    take: impl Fn(usize, T),
) {
    // SAFETY: each of the rows has two neighbours.
    unsafe {
        let sum = |i: usize, row: [T; 3]| {
            take(i, row[0] * *x.add(i - 1) + row[1] * *x.add(i) + row[2] * *x.add(i + 1));
        };
        if transposed {
            rows.for_each(|i| sum(i, *a.add(i)));
        } else {
            rows.for_each(|i| sum(i, [(*a.add(i - 1))[2], (*a.add(i))[1], (*a.add(i + 1))[0]]));
        }
    }
}
