//! What the fused calls add to a factorisation: checks, scaling and substitution.
//!
//! Each function has the safety contract of [`run`](super::kernels::run). A test of a lane is
//! written so that NaN fails it.

use pulp::Simd;

use super::number::Number;
use super::tile::Tile;
use crate::dense::simd::Vector;

/// The largest size in a square tile, if all that are not zero are ordinary.
#[inline(always)]
pub(super) unsafe fn moderate<T: Vector, S: Simd>(a: Tile<T, S>) -> Option<Number<T, S>> {
    let (zero, least) = (a.real(0.0), a.real(1.0 / T::DTYPE.ordinary_limit()));
    let (mut largest, mut tiny) = (zero, zero);
    for j in 0..a.rows {
        // Each column starts anew, so that it need not wait for the last.
        let mut column = [zero; 2];
        for i in 0..a.rows {
            // SAFETY: the tile was copied in.
            let size = unsafe { a.get(i, j) }.size();
            column = [size.larger(column[0]), size.or(least.above(size), zero).larger(column[1])];
        }
        (largest, tiny) = (largest.larger(column[0]), tiny.larger(column[1]));
    }
    (!tiny.any(tiny.above(zero)) && largest.all_below(a.real(T::DTYPE.ordinary_limit())))
        .then_some(largest)
}

/// Whether each entry on the diagonal is finite and of a magnitude above `least`.
#[inline(always)]
pub(super) unsafe fn has_pivots<T: Vector, S: Simd>(a: Tile<T, S>, least: f64) -> bool {
    let (zero, mut bad) = (a.real(0.0), a.real(0.0));
    for j in 0..a.rows {
        // SAFETY: the tile was copied in.
        let pivot = unsafe { a.get(j, j) };
        let large = if T::IS_COMPLEX {
            pivot.times(pivot.conj()).above(a.real(least * least))
        } else {
            pivot.abs1().above(a.real(least))
        };
        bad = bad.plus_product(pivot, zero).or(large, a.real(1.0));
    }
    bad.abs1().all_below(a.real(0.5))
}

/// Multiplies each row of `cols` columns by the power of two that brings its largest size in the
/// first square into [1, 2). Where there is no such number, the row is no longer finite.
#[inline(always)]
pub(super) unsafe fn scale_rows<T: Vector, S: Simd>(a: Tile<T, S>, cols: usize) {
    // SAFETY: the columns were copied in.
    unsafe {
        for i in 0..a.rows {
            let mut largest = a.real(0.0);
            for j in 0..a.rows {
                largest = a.get(i, j).size().larger(largest);
            }
            let factor = a.real(1.0).over_real(largest.power_of_two());
            for j in 0..cols {
                a.set(i, j, a.get(i, j).times_real(factor));
            }
        }
    }
}

/// `x = u⁻¹·x` for `cols` columns. Says whether the result is finite.
#[inline(always)]
pub(super) unsafe fn substitute_back<T: Vector, S: Simd>(
    u: Tile<T, S>,
    x: Tile<T, S>,
    cols: usize,
) -> bool {
    let (n, zero) = (u.rows, u.real(0.0));
    let mut bad = zero;
    // SAFETY: both tiles were copied in.
    unsafe {
        for k in (0..n).rev() {
            // The pivot is moderate, and its reciprocal need not wait for the rows below.
            let factor = u.real(1.0).over(u.get(k, k));
            for j in 0..cols {
                let mut sum = x.get(k, j).negated();
                for i in (k + 1..n).rev() {
                    sum = sum.plus_product(u.get(k, i), x.get(i, j));
                }
                x.set(k, j, sum.negated().times(factor));
                bad = bad.plus_product(x.get(k, j), zero);
            }
        }
    }
    bad.abs1().all_below(u.real(0.5))
}

/// The largest entry on the diagonal, if all are positive and ordinary, and if with
/// `compare` the matrix is Hermitian. Leaves zeros above the diagonal.
#[inline(always)]
pub(super) unsafe fn hermitian<T: Vector, S: Simd>(
    a: Tile<T, S>,
    compare: bool,
) -> Option<Number<T, S>> {
    let (zero, one, least) = (a.real(0.0), a.real(1.0), a.real(1.0 / T::DTYPE.ordinary_limit()));
    let (mut largest, mut gap, mut bad) = (zero, zero, zero);
    // SAFETY: the lower triangle was copied in, and with `compare` the rest.
    unsafe {
        for j in 0..a.rows {
            let (mut widest, mut spoilt) = (zero, zero);
            for i in 0..if compare { j + usize::from(T::IS_COMPLEX) } else { 0 } {
                let difference = a.get(i, j).plus_product(a.get(j, i).conj(), one.negated());
                widest = difference.size().larger(widest);
                spoilt = spoilt.plus_product(difference, zero);
            }
            for i in 0..j {
                a.set(i, j, zero);
            }
            let diagonal = a.get(j, j).real_part();
            (largest, gap) = (diagonal.larger(largest), widest.larger(gap));
            bad = bad.plus_product(spoilt, one).or(diagonal.above(least), one);
        }
    }
    let tolerance = largest.times_real(a.real(T::DTYPE.epsilon().sqrt()));
    let sound =
        bad.abs1().all_below(a.real(0.5)) && largest.all_below(a.real(T::DTYPE.ordinary_limit()));
    (sound && !gap.any(gap.above(tolerance))).then_some(largest)
}
