//! The product of a Hermitian matrix and a vector, in one pass over the lower triangle.

use bytemuck::Zeroable;
use orthant_host::simd::{Mat, Vector};
use pulp::{Arch, Simd, WithSimd};

/// Adds to `y` the share in `A·x` of the first columns of `A`'s lower triangle, which are `a`.
#[inline(never)]
pub(super) fn hemv<T: Vector>(a: Mat<'_, T>, x: Mat<'_, T>, y: Mat<'_, T>) {
    assert!(a.cols() <= a.rows() && a.is_columnar());
    assert!([x, y].iter().all(|v| v.rows() == a.rows() && v.cols() == 1 && v.is_columnar()));
    Arch::new().dispatch(Hemv { a, x, y });
}

struct Hemv<'a, T> {
    a: Mat<'a, T>,
    x: Mat<'a, T>,
    y: Mat<'a, T>,
}

impl<T: Vector> WithSimd for Hemv<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let n = self.a.cols();
        for j in 0..n % 4 {
            self.columns::<S, 1>(s, j);
        }
        for j in 0..n / 4 {
            self.columns::<S, 4>(s, n % 4 + 4 * j);
        }
    }
}

impl<T: Vector> Hemv<'_, T> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn columns<S: Simd, const N: usize>(&self, s: S, j: usize) {
        let (a, x, y) = (self.a, self.x.address(0, 0), self.y.address(0, 0));
        let (m, lanes) = (a.rows(), T::lanes::<S>());
        let mut sums = [T::V::<S>::zeroed(); N];
        let mut factors = sums;
        // SAFETY: columns `j..j + N` lie inside `a`, the vectors are as long as they are, and the
        // mask ends with them.
        unsafe {
            for q in 0..N {
                factors[q] = T::splat(s, *x.add(j + q));
            }
            // The short register comes first, so that the others have the same place in each pass.
            let mut i = j + N;
            let short = (m - i) % lanes;
            if short > 0 {
                let mask = T::first(s, short);
                let (xs, mut ys) =
                    (T::load_some(s, mask, x.add(i)), T::load_some(s, mask, y.add(i)));
                for q in 0..N {
                    let entries = T::load_some(s, mask, a.address(0, j + q).add(i));
                    ys = T::fma(s, entries, factors[q], ys);
                    sums[q] = T::conj_fma(s, entries, xs, sums[q]);
                }
                T::store_some(s, mask, y.add(i), ys);
                i += short;
            }
            while i < m {
                let (xs, mut ys) = (T::load(s, x.add(i)), T::load(s, y.add(i)));
                for q in 0..N {
                    let entries = T::load(s, a.address(0, j + q).add(i));
                    ys = T::fma(s, entries, factors[q], ys);
                    sums[q] = T::conj_fma(s, entries, xs, sums[q]);
                }
                T::store(s, y.add(i), ys);
                i += lanes;
            }
            for q in 0..N {
                let mut sum = T::total(s, sums[q]);
                for r in 0..N {
                    let entry = a.read(j + q.max(r), j + q.min(r));
                    let entry = if r == q { T::from_real(entry.re()) } else { entry };
                    sum += if r > q { entry.conj() } else { entry } * *x.add(j + r);
                }
                *y.add(j + q) += sum;
            }
        }
    }
}
