//! The checks on input and results. Each gives the same answer on all ranks.

use orthant_core::{Dtype, Result, fail};

use super::Block;

/// The sizes of the real and imaginary parts of a matrix's entries.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub(crate) largest: f64,
    /// The smallest that is not zero, or infinity.
    pub(crate) smallest: f64,
}

impl Range {
    /// Whether products of a few entries stay in the range of `dtype`.
    pub(crate) fn is_ordinary(self, dtype: Dtype) -> bool {
        let limit = dtype.ordinary_limit();
        self.largest <= limit && self.smallest >= 1.0 / limit
    }
}

/// The largest magnitude and the smallest but zero, from the floats' bits, in which NaN is largest.
macro_rules! extremes {
    ($block:expr, $bits:ty, $float:ty) => {{
        let (mut high, mut low) = (0, <$float>::INFINITY.to_bits() - 1);
        for &bits in $block.entries::<$bits>() {
            let size = bits & (<$bits>::MAX >> 1);
            (high, low) = (size.max(high), size.wrapping_sub(1).min(low));
        }
        [high, low + 1].map(|bits| f64::from(<$float>::from_bits(bits)))
    }};
}

impl Block {
    pub(crate) fn range(&self) -> Range {
        let [high, low] = match self.dtype.real() {
            Dtype::F32 => extremes!(self, u32, f32),
            _ => extremes!(self, u64, f64),
        };
        let mut bits = [high.abs().to_bits() as i64, -(low.to_bits() as i64)];
        self.grid.all.max(&mut bits);
        let [largest, smallest] = bits.map(|bits| f64::from_bits(bits.unsigned_abs()));
        Range { largest, smallest }
    }

    /// The first of the places that the ranks name, going down the columns.
    fn first(&self, place: Option<(usize, usize)>) -> (usize, usize) {
        let height = self.rows.len;
        let index = self.grid.all.least(place.map(|(row, col)| col * height + row)).unwrap_or(0);
        (index % height, index / height)
    }

    /// Refuses NaN and infinities, on which ScaLAPACK can loop, or its ranks part ways.
    pub(crate) fn require_finite(&self, op: &'static str, name: &'static str) -> Result<Range> {
        let range = self.range();
        if range.largest.is_finite() {
            return Ok(range);
        }
        let mut own = None;
        self.visit(|at, x| own = own.or((!x.is_finite()).then_some((at.row, at.col))));
        let (row, col) = self.first(own);
        Err(fail::non_finite(op, name, row, col, self.pick(1, &|_| (row, col))[0]))
    }

    /// The result, unless it has overflowed.
    pub(crate) fn finite(self, op: &'static str) -> Result<Self> {
        if self.range().largest.is_finite() { Ok(self) } else { Err(fail::overflow(op)) }
    }

    pub(crate) fn require_square(&self, op: &'static str) -> Result<()> {
        match self.shape() {
            (rows, cols) if rows == cols => Ok(()),
            (rows, cols) => {
                Err(fail::shape(op, format!("`a` is {rows}×{cols}, but must be square")))
            }
        }
    }

    /// Checks that `b` has `rows` rows, as this matrix needs.
    pub(crate) fn require_rows(&self, op: &'static str, b: &Self, rows: usize) -> Result<()> {
        if b.rows.len == rows {
            return Ok(());
        }
        let (m, n) = self.shape();
        Err(fail::shape(op, format!("`b` has {} rows, but `a` is {m}×{n}", b.rows.len)))
    }

    /// The lower triangle with a real diagonal, once the matrix has proved finite and Hermitian to
    /// the main crate's tolerance.
    pub(crate) fn hermitian_copy(&self, op: &'static str) -> Result<(Self, Range)> {
        self.require_square(op)?;
        let range = self.require_finite(op, "a")?;
        let mut copy = self.adjoint(op)?;
        let (mut worst, mut place) = (0.0, (0, 0));
        copy.update(|at, mirrored| {
            let x = self.at(at.local);
            // Halving first keeps the difference in range.
            let difference = if x == mirrored { 0.0 } else { (x * 0.5 - mirrored * 0.5).norm() };
            if difference > worst {
                (worst, place) = (difference, (at.row, at.col));
            }
            match at.row.cmp(&at.col) {
                std::cmp::Ordering::Less => 0.0.into(),
                std::cmp::Ordering::Equal => x.re.into(),
                std::cmp::Ordering::Greater => x,
            }
        });
        let mut overall = [worst];
        self.grid.all.largest(&mut overall);
        if overall[0] <= 0.5 * self.dtype.epsilon().sqrt() * range.largest {
            return Ok((copy, range));
        }
        let (row, col) = self.first((worst == overall[0]).then_some(place));
        Err(fail::not_hermitian(op, "a", row, col))
    }
}
