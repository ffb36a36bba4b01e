//! Triangular solves and products, by recursion on the general product.

use std::mem::MaybeUninit;

use orthant_core::Operand;
use orthant_host::simd::{Mat, divide, safe_reciprocal};

use crate::split::{halve, pieces, worth};
use crate::{Field, gemm, tiles};

/// The order at which the recursion ends; a tile's rows of `b` then fill a part of the L1 cache.
const LEAF: usize = 48;

/// The recursion cuts at multiples of this, and goes on to it if there are few rows.
const GRAIN: usize = 16;

/// Fewer rows than this gain nothing from registers.
const FEW: usize = 4;

/// The bytes of a column of a tile, with the widest registers.
const BAND_BYTES: usize = 64 * tiles::HEIGHT;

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
        let threads = worth(threads, m.saturating_mul(n).saturating_mul(n.max(64) / 2));
        if threads > 1 && (m >= 64 * threads || n <= LEAF) {
            pieces(m, threads, &|_, i, len| self.apply_right(b.block(i, 0, len, n), 1));
        } else if n <= if m < FEW { GRAIN } else { LEAF } {
            self.leaf(b);
        } else {
            self.recurse(b, threads);
        }
    }

    fn recurse(self, b: Mat<'_, T>, threads: usize) {
        let (n, one) = (b.cols(), T::one());
        let h = halve(n, GRAIN);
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

    /// The same work with an upper triangle: a lower one and the columns of `b` are reversed.
    fn upright<'b>(self, b: Mat<'b, T>) -> (Self, Mat<'b, T>) {
        if self.upper {
            return (self, b);
        }
        let a = self.a.cols_reversed().t().cols_reversed().t();
        (Self { a, upper: true, ..self }, b.cols_reversed())
    }

    fn leaf(self, b: Mat<'_, T>) {
        let (m, n, (upper, turned)) = (b.rows(), b.cols(), self.upright(b));
        if m < FEW {
            return upper.row_by_row(turned);
        }
        let diagonal = &mut [T::one(); LEAF][..n];
        for (j, factor) in diagonal.iter_mut().enumerate().take(if self.unit { 0 } else { n }) {
            let entry = upper.a.get(j, j);
            match if self.inverse { safe_reciprocal(entry) } else { Some(entry) } {
                Some(value) => *factor = value,
                None => return upper.row_by_row(turned),
            }
        }
        if tiles::stays_cached(b) {
            return tiles::triangle(upper.a, diagonal, self.inverse, turned);
        }
        #[repr(align(64))]
        struct Band([MaybeUninit<u8>; BAND_BYTES * LEAF]);
        let (mut room, height) = (Band([MaybeUninit::uninit(); _]), BAND_BYTES / size_of::<T>());
        // SAFETY: the room is large enough, and each entry is copied in before it is read.
        let band =
            unsafe { Mat::new(&Operand::matrix(room.0.as_mut_ptr().cast::<T>(), height, n)) };
        for top in (0..m).step_by(height) {
            let rows = b.block(top, 0, height.min(m - top), n);
            let band = band.block(0, 0, rows.rows(), n);
            band.copy_from(rows);
            tiles::triangle(upper.a, diagonal, self.inverse, self.upright(band).1);
            rows.copy_from(band);
        }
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
