//! Products that are too small or too thin to pay for packing.

use bytemuck::Zeroable;
use pulp::{Arch, Simd, WithSimd};

use super::{Mat, Vector};

/// Long inner products are summed in pieces of this length, which bounds their rounding error and
/// keeps a piece of each column in the cache.
const PIECE: usize = 1024;

/// Whether [`product`] has a SIMD kernel for these layouts.
#[inline(always)]
pub fn has_kernel<T: Vector>(a: Mat<'_, T>, b: Mat<'_, T>, c: Mat<'_, T>) -> bool {
    (a.is_columnar() && c.is_columnar()) || (a.adjoint().is_columnar() && b.is_columnar())
}

/// `c = alpha·a·b + beta·c` on the calling thread. If `beta` is zero, `c` is not read.
#[inline(always)]
pub fn product<T: Vector>(alpha: T, a: Mat<'_, T>, b: Mat<'_, T>, beta: T, c: Mat<'_, T>) {
    assert!(a.rows() == c.rows() && b.cols() == c.cols() && a.cols() == b.rows());
    let p = Product { alpha, a, b, beta, c };
    let by_dots = a.adjoint().is_columnar() && b.is_columnar();
    if a.is_columnar() && c.is_columnar() && !(by_dots && a.rows() == 1) {
        Arch::new().dispatch(Sums(&p));
    } else if by_dots {
        Arch::new().dispatch(Dots(&p));
    } else {
        p.entry_by_entry();
    }
}

/// Its shapes agree.
struct Product<'a, T> {
    alpha: T,
    a: Mat<'a, T>,
    b: Mat<'a, T>,
    beta: T,
    c: Mat<'a, T>,
}

impl<T: Vector> Product<'_, T> {
    #[inline(always)]
    fn finish(&self, i: usize, j: usize, sum: T, beta: T) {
        let new = self.alpha * sum;
        self.c.set(i, j, if beta.is_zero() { new } else { new + beta * self.c.get(i, j) });
    }

    #[inline(never)]
    fn entry_by_entry(&self) {
        for j in 0..self.c.cols() {
            for i in 0..self.c.rows() {
                let sum = (0..self.a.cols()).map(|k| self.a.get(i, k) * self.b.get(k, j)).sum();
                self.finish(i, j, sum, self.beta);
            }
        }
    }
}

/// Each column of `c` as a sum of the columns of `a`. Both are columnar.
struct Sums<'a, T>(&'a Product<'a, T>);

impl<T: Vector> WithSimd for Sums<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let (m, lanes) = (self.0.c.rows(), T::lanes::<S>());
        let mut i = 0;
        while i < m {
            i += if m - i <= lanes {
                self.band::<S, 1>(s, i)
            } else if m - i <= 3 * lanes || (S::REGISTER_COUNT < 32 && self.0.c.cols() >= 4) {
                self.band::<S, 2>(s, i)
            } else {
                self.band::<S, 4>(s, i)
            };
        }
    }
}

impl<T: Vector> Sums<'_, T> {
    /// `M` registers of rows from `i` on, of which the last may be short. Returns their number.
    #[inline(always)]
    fn band<S: Simd, const M: usize>(&self, s: S, i: usize) -> usize {
        let (c, lanes) = (&self.0.c, T::lanes::<S>());
        let last = (c.rows() - i - (M - 1) * lanes).min(lanes);
        let mut j = 0;
        while j + 4 <= c.cols() && 4 * M < S::REGISTER_COUNT.max(16) {
            self.tile::<S, M, 4>(s, i, j, last);
            j += 4;
        }
        for j in j..c.cols() {
            self.tile::<S, M, 1>(s, i, j, last);
        }
        M * lanes
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const M: usize, const N: usize>(&self, s: S, i: usize, j: usize, last: usize) {
        let Product { alpha, a, b, beta, c } = *self.0;
        let (lanes, mask) = (T::lanes::<S>(), T::first(s, last));
        let mut sums = [[T::V::<S>::zeroed(); M]; N];
        // SAFETY: `band` keeps the tile inside `c`, and the mask ends its last register there.
        unsafe {
            for k in 0..a.cols() {
                let from = a.address(0, k).add(i);
                let mut x = [T::load_some(s, mask, from.add((M - 1) * lanes)); M];
                for r in 0..M - 1 {
                    x[r] = T::load(s, from.add(r * lanes));
                }
                for q in 0..N {
                    let factor = T::splat(s, b.read(k, j + q));
                    for r in 0..M {
                        sums[q][r] = T::fma(s, x[r], factor, sums[q][r]);
                    }
                }
            }
            for q in 0..N {
                for r in 0..M {
                    let to = c.address(0, j + q).add(i + r * lanes);
                    let whole = r + 1 < M || last == lanes;
                    let mut x = sums[q][r];
                    // A complex product with one would turn an infinity into NaN.
                    if !T::IS_COMPLEX || alpha != T::one() {
                        x = T::times(s, x, T::splat(s, alpha));
                    }
                    if !beta.is_zero() {
                        let old = if whole { T::load(s, to) } else { T::load_some(s, mask, to) };
                        x = T::fma(s, old, T::splat(s, beta), x);
                    }
                    if whole { T::store(s, to, x) } else { T::store_some(s, mask, to, x) }
                }
            }
        }
    }
}

/// Each entry of `c` as an inner product. `aᴴ` and `b` are columnar.
struct Dots<'a, T>(&'a Product<'a, T>);

impl<T: Vector> WithSimd for Dots<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let (m, n, depth) = (self.0.c.rows(), self.0.c.cols(), self.0.a.cols());
        let mut k = 0;
        while k < depth.max(1) {
            let len = PIECE.min(depth - k);
            let mut j = 0;
            while j < n {
                let most = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
                let width = if j + most <= n && m >= 4 { most } else { 1 };
                for i in (0..m / 4).map(|i| 4 * i) {
                    if width == 1 {
                        self.tile::<S, 4, 1>(s, i, j, k, len);
                    } else if S::REGISTER_COUNT >= 32 {
                        self.tile::<S, 4, 4>(s, i, j, k, len);
                    } else {
                        self.tile::<S, 4, 2>(s, i, j, k, len);
                    }
                }
                for i in m / 4 * 4..m {
                    for j in j..j + width {
                        self.tile::<S, 1, 1>(s, i, j, k, len);
                    }
                }
                j += width;
            }
            k += PIECE;
        }
    }
}

impl<T: Vector> Dots<'_, T> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const M: usize, const N: usize>(
        &self,
        s: S,
        i: usize,
        j: usize,
        start: usize,
        len: usize,
    ) {
        let Product { a, b, beta, .. } = *self.0;
        let lanes = T::lanes::<S>();
        let mut sums = [[T::V::<S>::zeroed(); M]; N];
        let mut x = [T::V::<S>::zeroed(); M];
        let (mut k, end) = (start, start + len);
        // SAFETY: the tile lies inside `c`, and the mask ends the last register with the piece.
        unsafe {
            while k + lanes <= end {
                for r in 0..M {
                    x[r] = T::load(s, a.address(i + r, 0).add(k));
                }
                for q in 0..N {
                    let y = T::load(s, b.address(0, j + q).add(k));
                    for r in 0..M {
                        sums[q][r] = T::conj_fma(s, x[r], y, sums[q][r]);
                    }
                }
                k += lanes;
            }
            if k < end {
                let mask = T::first(s, end - k);
                for q in 0..N {
                    let y = T::load_some(s, mask, b.address(0, j + q).add(k));
                    for r in 0..M {
                        let x = T::load_some(s, mask, a.address(i + r, 0).add(k));
                        sums[q][r] = T::conj_fma(s, x, y, sums[q][r]);
                    }
                }
            }
        }
        let mut totals = [[T::zero(); M]; N];
        for q in 0..N {
            for r in 0..M {
                totals[q][r] = T::total(s, sums[q][r]);
            }
        }
        let beta = if start == 0 { beta } else { T::one() };
        for q in 0..N {
            for r in 0..M {
                self.0.finish(i + r, j + q, totals[q][r], beta);
            }
        }
    }
}
