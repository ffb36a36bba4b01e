//! Scaling by powers of two, which is exact. A *shift* is the exponent of such a power. A list of
//! shifts has one for each row or column of the whole matrix, or is empty for none.

use orthant_core::{Dtype, Result, c64};

use super::{Block, Line};

pub(super) fn ldexp(x: c64, shift: i32) -> c64 {
    if shift.abs() > 1022 {
        return c64::new(libm::ldexp(x.re, shift), libm::ldexp(x.im, shift));
    }
    let factor = f64::from_bits(((1023 + shift) as u64) << 52);
    c64::new(x.re * factor, x.im * factor)
}

fn shift_at(shifts: &[i32], index: usize) -> i32 {
    if shifts.is_empty() { 0 } else { shifts[index] }
}

pub(crate) fn negated(shifts: &[i32]) -> Vec<i32> {
    shifts.iter().map(|shift| -shift).collect()
}

/// Whether a few such shifts together keep a number near one in the range of `dtype`.
pub(crate) fn is_moderate(shifts: &[i32], dtype: Dtype) -> bool {
    shifts.iter().all(|shift| shift.abs() <= dtype.ordinary_exponent())
}

impl Block {
    /// For each line, the most of `sign` times an entry's exponent, once the lines of the other kind
    /// have been shifted by `before`. A line of zeros has none. The entries are finite.
    fn exponents(&self, line: Line, before: &[i32], sign: i32) -> Vec<Option<i32>> {
        // There may be billions of empty lines.
        if self.is_empty() {
            return Vec::new();
        }
        let (axis, sharing) = self.lines(line);
        let mut exponents = vec![i64::MIN; axis.local_len()];
        self.visit(|at, x| {
            let size = x.re.abs().max(x.im.abs());
            if size != 0.0 {
                let exponent = libm::ilogb(size) + shift_at(before, line.of((at.col, at.row)));
                let most = &mut exponents[line.of(at.local)];
                *most = i64::from(sign * exponent).max(*most);
            }
        });
        sharing.max(&mut exponents);
        axis.replicate(&exponents).into_iter().map(|most| i32::try_from(most).ok()).collect()
    }

    /// The shift of each line that brings its largest entry to `2^target`, once the lines of the other
    /// kind have been shifted by `before`.
    pub(crate) fn shifts(&self, line: Line, before: &[i32], target: i32) -> Vec<i32> {
        let shift = |most: Option<i32>| most.map_or(0, |most| target - most);
        self.exponents(line, before, 1).into_iter().map(shift).collect()
    }

    /// Brings the largest entry of each column to `2^target`, or as near as keeps its smallest from
    /// underflowing, as the main crate does for elimination. Gives the shifts.
    pub(crate) fn lift(&mut self, target: i32) -> Vec<i32> {
        let reach = self.dtype.max_exponent() - 24;
        let [highs, depths] = [1, -1].map(|sign| self.exponents(Line::Col, &[], sign));
        let shift = |(high, depth): (Option<i32>, Option<i32>)| {
            let (Some(high), Some(depth)) = (high, depth) else { return 0 };
            let harmless = (depth - reach).min(0);
            (target - high).max(harmless).min(reach - high)
        };
        let shifts: Vec<_> = highs.into_iter().zip(depths).map(shift).collect();
        self.rescale(&[], &shifts);
        shifts
    }

    pub(crate) fn rescale(&mut self, rows: &[i32], cols: &[i32]) {
        if rows.iter().chain(cols).any(|&shift| shift != 0) {
            self.update(|at, x| ldexp(x, shift_at(rows, at.row) + shift_at(cols, at.col)));
        }
    }

    pub(crate) fn rescale_all(&mut self, shift: i32) {
        if shift != 0 {
            self.update(|_, x| ldexp(x, shift));
        }
    }

    /// A copy with its rows shifted by `rows` and then its columns brought to `2^target`, and the
    /// shifts of those columns.
    pub(crate) fn normalized(
        &self,
        op: &'static str,
        rows: &[i32],
        target: i32,
    ) -> Result<(Self, Vec<i32>)> {
        let (mut copy, cols) = (self.copy(op)?, self.shifts(Line::Col, rows, target));
        copy.rescale(rows, &cols);
        Ok((copy, cols))
    }
}
