//! Triangular solves and products, by recursion on the general product.

use std::mem::MaybeUninit;

use bytemuck::Zeroable;
use orthant_host::simd::{Mat, divide, safe_reciprocal};
use pulp::{Arch, Simd, WithSimd};

use crate::split::{halve, pieces, worth};
use crate::{Field, gemm};

/// The order at which the recursion ends; a band of `b` this wide fills a quarter of the L1 cache.
const LEAF: usize = 32;

/// Registers of rows in a band: enough independent sums to hide a multiply-add's latency.
const BAND: usize = 4;

/// A triangular matrix, or its inverse.
#[derive(Clone, Copy)]
pub(crate) struct Triangle<'a, T> {
    pub(crate) a: Mat<'a, T>,
    pub(crate) upper: bool,
    pub(crate) unit: bool,
    pub(crate) inverse: bool,
}

impl<T: Field> Triangle<'_, T> {
    /// `b = self·b`.
    pub(crate) fn apply_left(self, b: Mat<'_, T>, threads: usize) {
        Self { a: self.a.t(), upper: !self.upper, ..self }.apply_right(b.t(), threads);
    }

    /// `b = b·self`.
    pub(crate) fn apply_right(self, b: Mat<'_, T>, threads: usize) {
        let (m, n) = (b.rows(), b.cols());
        assert!(self.a.rows() == n && self.a.cols() == n);
        let threads = worth(threads, m.saturating_mul(n).saturating_mul(n.max(2 * LEAF) / 2));
        // Few rows fill no band, so more of their work goes to the products.
        let leaf = if m < BAND { LEAF / 2 } else { LEAF };
        if threads > 1 && (m >= 2 * LEAF * threads || n <= LEAF) {
            pieces(m, threads, &|_, i, len| self.apply_right(b.block(i, 0, len, n), 1));
        } else if n <= leaf && self.upper {
            self.leaf(b);
        } else if n <= leaf {
            let a = self.a.cols_reversed().t().cols_reversed().t();
            Self { a, upper: true, ..self }.leaf(b.cols_reversed());
        } else {
            self.recurse(b, threads);
        }
    }

    fn recurse(self, b: Mat<'_, T>, threads: usize) {
        let (n, one) = (b.cols(), T::one());
        let h = halve(n, LEAF / 2);
        let first = (Self { a: self.a.block(0, 0, h, h), ..self }, b.columns(0, h));
        let second = (Self { a: self.a.tail(h, h), ..self }, b.tail(0, h));
        // The columns of `source` enter those of `target` through the block off the diagonal.
        let (source, target, between) = if self.upper {
            (first, second, self.a.block(0, h, h, n - h))
        } else {
            (second, first, self.a.block(h, 0, n - h, h))
        };
        let (before, sign, after) =
            if self.inverse { (source, -one, target) } else { (target, one, source) };
        before.0.apply_right(before.1, threads);
        gemm::gemm(sign, source.1, between, one, target.1, threads);
        after.0.apply_right(after.1, threads);
    }

    /// The triangle is upper.
    fn leaf(self, b: Mat<'_, T>) {
        if b.rows() < BAND {
            return self.row_by_row(b);
        }
        let mut diagonal = [T::one(); LEAF];
        for (j, factor) in
            diagonal.iter_mut().enumerate().take(if self.unit { 0 } else { b.cols() })
        {
            let entry = self.a.get(j, j);
            match if self.inverse { safe_reciprocal(entry) } else { Some(entry) } {
                Some(value) => *factor = value,
                None => return self.row_by_row(b),
            }
        }
        Arch::new().dispatch(Leaf { triangle: self, diagonal: &diagonal, b });
    }

    /// For few rows, and for pivots that have no reciprocal. The triangle is upper.
    fn row_by_row(self, b: Mat<'_, T>) {
        let (a, n) = (self.a, b.cols());
        let mut row = [T::zero(); LEAF];
        let row = &mut row[..n];
        for i in 0..b.rows() {
            row.iter_mut().enumerate().for_each(|(j, x)| *x = b.get(i, j));
            for step in 0..n {
                let j = if self.inverse { step } else { n - 1 - step };
                let x = row[j];
                row[j] = match (self.unit, self.inverse) {
                    (true, _) => x,
                    (false, true) => divide(x, a.get(j, j)),
                    (false, false) => x * a.get(j, j),
                };
                let x = if self.inverse { -row[j] } else { x };
                for (k, y) in (j + 1..).zip(&mut row[j + 1..]) {
                    // SAFETY: `a` is n×n.
                    *y += x * unsafe { a.read(j, k) };
                }
            }
            row.iter().enumerate().for_each(|(j, &x)| b.set(i, j, x));
        }
    }
}

/// An upper triangle of at most [`LEAF`] columns, applied to one band of rows after another.
struct Leaf<'a, T> {
    triangle: Triangle<'a, T>,
    diagonal: &'a [T; LEAF],
    b: Mat<'a, T>,
}

impl<T: Field> WithSimd for Leaf<'_, T> {
    type Output = ();

    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn with_simd<S: Simd>(self, s: S) {
        let Self { triangle: Triangle { a, inverse, .. }, diagonal, b } = self;
        let (n, height) = (b.cols(), BAND * T::lanes::<S>());
        let zero = [T::V::<S>::zeroed(); BAND];
        let mut band = [MaybeUninit::<[T::V<S>; BAND]>::uninit(); LEAF];
        let band = band.as_mut_ptr().cast::<[T::V<S>; BAND]>();
        let minus_one = T::splat(s, -T::one());
        for top in (0..b.rows()).step_by(height) {
            let rows = b.block(top, 0, height.min(b.rows() - top), n);
            // SAFETY: the first `n` columns of the band are written before they are read, and `a`
            // is n×n.
            unsafe {
                if rows.rows() < height {
                    (0..n).for_each(|j| band.add(j).write(zero));
                }
                exchange::<T, S, true>(rows, band);
                for step in 0..n {
                    let j = if inverse { step } else { n - 1 - step };
                    let (mut even, mut odd) = (zero, zero);
                    for k in 0..j {
                        let factor = T::splat(s, a.read(k, j));
                        for r in 0..BAND {
                            let sum = T::fma(s, (*band.add(k))[r], factor, even[r]);
                            (even[r], odd[r]) = (odd[r], sum);
                        }
                    }
                    let (x, factor) = (&mut *band.add(j), T::splat(s, diagonal[j]));
                    for r in 0..BAND {
                        let sum = T::fma(s, even[r], T::splat(s, T::one()), odd[r]);
                        x[r] = if inverse {
                            T::times(s, T::fma(s, sum, minus_one, x[r]), factor)
                        } else {
                            T::fma(s, x[r], factor, sum)
                        };
                    }
                }
                exchange::<T, S, false>(rows, band);
            }
        }
    }
}

/// Copies rows into the band, or back.
///
/// # Safety
/// The band has room for them, and what is read is initialised.
#[inline(always)]
unsafe fn exchange<T: Field, S: Simd, const IN: bool>(b: Mat<'_, T>, band: *mut [T::V<S>; BAND]) {
    let height = BAND * T::lanes::<S>();
    // SAFETY: the caller vouches for the band, and the indices lie inside `b`.
    unsafe {
        if b.is_columnar() && b.rows() == height {
            for j in 0..b.cols() {
                let (held, column) = (band.add(j), b.address(0, j).cast::<[T::V<S>; BAND]>());
                if IN { held.write(column.read_unaligned()) } else { column.write_unaligned(*held) }
            }
            return;
        }
        for i in 0..b.rows() {
            for j in 0..b.cols() {
                let (held, entry) = (band.cast::<T>().add(j * height + i), b.address(i, j));
                if IN { *held = *entry } else { *entry = *held }
            }
        }
    }
}
