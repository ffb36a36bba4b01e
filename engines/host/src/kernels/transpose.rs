//! Transposes a box in small squares.

use super::simd::{CACHE_LINE, Isa, prefetch, vectorized};
use super::strided::offset;

/// The side of the squares that are transposed in registers.
pub(super) const SQUARE: usize = 4;

/// Copies from a box whose second axis is contiguous to one whose first is.
///
/// # Safety
/// As for [`copy`](super::strided::copy), and `len[1]` is a multiple of [`SQUARE`].
#[inline(never)]
pub(super) unsafe fn transpose<T: Copy>(
    len: [usize; 3],
    from: *const T,
    f: [isize; 3],
    to: *mut T,
    t: [isize; 3],
) {
    vectorized(
        #[inline(always)]
        move |isa| {
            // A band of rows fills a cache line of each column, so that no line is visited twice,
            // however few of them the cache can hold at this stride.
            let band = (CACHE_LINE / size_of::<T>()).clamp(SQUARE, 16);
            let is_tall = len[0] > 2 * band;
            for k in 0..len[2] {
                for top in (0..len[0]).step_by(band) {
                    let bottom = len[0].min(top + band);
                    for j in (0..len[1]).step_by(SQUARE) {
                        let mut i = top;
                        while i < bottom {
                            // The last square overlaps the one before it, instead of being ragged.
                            let at = [i.min(len[0] - SQUARE), j, k];
                            let from = from.wrapping_offset(offset(at, f));
                            let to = to.wrapping_offset(offset(at, t));
                            if is_tall {
                                for ahead in 2 * band..2 * band + SQUARE {
                                    prefetch(from.wrapping_offset(offset([ahead, 0, 0], f)), 1);
                                }
                            }
                            // SAFETY: the square lies in both boxes.
                            unsafe { square(from, f[0], to, t[1], isa) };
                            i += SQUARE;
                        }
                    }
                }
            }
        },
    );
}

/// Transposes the rows at `from`, `f` apart, into the columns at `to`, `t` apart.
///
/// # Safety
/// Both squares are valid, though perhaps not aligned.
#[inline(always)]
unsafe fn square<T: Copy>(from: *const T, f: isize, to: *mut T, t: isize, _isa: Isa) {
    let row = |i: isize| from.wrapping_offset(f.wrapping_mul(i));
    let col = |j: isize| to.wrapping_offset(t.wrapping_mul(j));
    // The compiler does not find these shuffles by itself.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the accesses cover the squares, and FMA is only ever chosen together with AVX.
    unsafe {
        use std::arch::x86_64::*;
        if size_of::<T>() == 4 {
            let load = |i| _mm_loadu_ps(row(i).cast());
            let (mut a, mut b, mut c, mut d) = (load(0), load(1), load(2), load(3));
            _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
            for (j, line) in [(0, a), (1, b), (2, c), (3, d)] {
                _mm_storeu_ps(col(j).cast(), line);
            }
            return;
        }
        if size_of::<T>() == 8 && _isa.fma {
            for j in [0, 2] {
                let half = |i| row(i).wrapping_offset(j).cast::<f64>();
                let even = _mm256_loadu2_m128d(half(2), half(0));
                let odd = _mm256_loadu2_m128d(half(3), half(1));
                _mm256_storeu_pd(col(j).cast(), _mm256_unpacklo_pd(even, odd));
                _mm256_storeu_pd(col(j + 1).cast(), _mm256_unpackhi_pd(even, odd));
            }
            return;
        }
    }
    // SAFETY: the accesses cover the squares.
    unsafe {
        let read = |i| row(i).cast::<[T; SQUARE]>().read_unaligned();
        let rows = [read(0), read(1), read(2), read(3)];
        for j in 0..SQUARE {
            let line = rows.map(|row| row[j]);
            col(j as isize).cast::<[T; SQUARE]>().write_unaligned(line);
        }
    }
}
