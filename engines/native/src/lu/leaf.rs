//! LU of a few columns, in Crout's order and with one pass for each.

use bytemuck::{Zeroable, cast};
use orthant_host::simd::{Mat, Vector, VectorReal, divide, safe_reciprocal};
use pulp::{Arch, Simd, WithSimd};

use crate::level1::{first_of_size, largest_row, scale};
use crate::rows::Rows;

/// The most columns: one tile's, and as many as a cache set holds lines of.
pub(super) const LEAF: usize = 8;

/// Step `j` swaps rows `j` and `pivots[j]`.
#[inline(never)]
pub(super) fn leaf<T: Vector>(a: Mat<'_, T>, pivots: &mut [usize]) {
    assert!(a.is_columnar() && a.cols() <= a.rows().min(LEAF) && pivots.len() == a.cols());
    Arch::new().dispatch(Leaf { a, pivots });
}

struct Leaf<'a, T> {
    a: Mat<'a, T>,
    pivots: &'a mut [usize],
}

impl<T: Vector> WithSimd for Leaf<'_, T> {
    type Output = ();

    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn with_simd<S: Simd>(self, s: S) {
        let Self { a, pivots } = self;
        let (m, n, lanes) = (a.rows(), a.cols(), T::lanes::<S>());
        // What the last column is still to be multiplied by.
        let mut factor = T::one();
        for j in 0..n {
            let mut pass = Pass::<T, S> { s, a, j, factor, largest: Zeroable::zeroed() };
            // The short register comes first, so that the others have the same place in each pass.
            let mut i = j + (m - j) % lanes;
            // SAFETY: the registers cover the rows from `j` on, and `leaf` has checked the shape.
            let p = unsafe {
                pass.rows::<1, true>(j, i - j);
                while i + 4 * lanes <= m {
                    pass.rows::<4, false>(i, lanes);
                    i += 4 * lanes;
                }
                while i < m {
                    pass.rows::<1, false>(i, lanes);
                    i += lanes;
                }
                j + if T::IS_COMPLEX {
                    largest_row(a.down(j, j))
                } else {
                    first_of_size::<T::Part, S>(s, a.address(j, j).cast(), m - j, pass.largest)
                }
            };
            pivots[j] = p;
            let pivot = a.get(p, j);
            let mut row = [T::zero(); LEAF];
            for k in 0..n {
                let column = a.address(0, k);
                // SAFETY: rows `j` and `p`, and those before them, lie in the column.
                unsafe {
                    row[k] = column.add(p).replace(*column.add(j));
                    let earlier = if k > j { j } else { 0 };
                    *column.add(j) = (0..earlier).fold(row[k], |u, i| u - row[i] * *column.add(i));
                }
            }
            factor = safe_reciprocal(pivot).unwrap_or_else(|| {
                if !pivot.is_zero() {
                    (j + 1..m).for_each(|i| a.set(i, j, divide(a.get(i, j), pivot)));
                }
                T::one()
            });
        }
        if n > 0 {
            scale(a.down(n, n - 1), factor);
        }
    }
}

/// Scales column `j − 1`, brings column `j` up to date, and finds its largest real entry.
struct Pass<'a, T: Vector, S: Simd> {
    s: S,
    a: Mat<'a, T>,
    j: usize,
    factor: T,
    largest: <T::Part as Vector>::V<S>,
}

impl<T: Vector, S: Simd> Pass<'_, T, S> {
    /// # Safety
    /// `M` registers from row `i` on lie in `a`, or if `SHORT`, `len` rows do.
    #[inline(always)]
    unsafe fn rows<const M: usize, const SHORT: bool>(&mut self, i: usize, len: usize) {
        let Self { s, a, j, factor, .. } = *self;
        let (rows, jump) =
            (Rows::<T, S, M, SHORT> { s, mask: T::first(s, len) }, T::lanes::<S>() as isize);
        let (at, u) = (|k: usize| a.address(0, k).wrapping_add(i), a.address(0, j));
        // SAFETY: the caller vouches for the rows, and the columns up to `j` exist.
        unsafe {
            let mut x = rows.load(at(j), jump);
            if let Some(last) = j.checked_sub(1) {
                for k in 0..last {
                    x = rows.fma(rows.load(at(k), jump), -*u.add(k), x);
                }
                let l = rows.times(rows.load(at(last), jump), factor);
                x = rows.fma(l, -*u.add(last), x);
                rows.store(at(last), l);
                rows.store(at(j), x);
            }
            if const { !T::IS_COMPLEX } {
                for x in x {
                    self.largest = T::Part::larger(s, T::Part::magnitude(s, cast(x)), self.largest);
                }
            }
        }
    }
}
