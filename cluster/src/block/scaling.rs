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
    shifts.iter().all(|shift| shift.abs() <= dtype.max_exponent() / 4)
}

impl Block {
    /// The shift of each line that brings its largest entry to `2^target`, once the lines of the other
    /// kind have been shifted by `before`. The entries are finite.
    pub(crate) fn shifts(&self, line: Line, before: &[i32], target: i32) -> Vec<i32> {
        let (axis, sharing) = self.lines(line);
        let mut exponents = vec![i64::MIN; axis.local_len()];
        self.visit(|at, x| {
            let size = x.re.abs().max(x.im.abs());
            if size != 0.0 {
                let exponent = libm::ilogb(size) + shift_at(before, line.of((at.col, at.row)));
                let most = &mut exponents[line.of(at.local)];
                *most = i64::from(exponent).max(*most);
            }
        });
        sharing.max(&mut exponents);
        let shift = |most| if most == i64::MIN { 0 } else { target - most as i32 };
        axis.replicate(&exponents).into_iter().map(shift).collect()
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
