//! LU with partial pivoting.

use std::ffi::c_int;

use orthant_core::{Result, c64, fail};

use super::require_pivots;
use crate::block::{Block, negated};
use crate::scalapack::Arg::{Array, Flag, Info, Size};

pub(crate) struct Factors {
    pub(crate) packed: Block,
    /// For each of this rank's rows, the row that it was swapped with, counted from one.
    swaps: Vec<c_int>,
    diagonal: Vec<c64>,
    /// The shifts of the columns, and the exponent at which they aimed.
    scale: (Vec<i32>, i32),
}

impl Factors {
    pub(crate) fn new(op: &'static str, mut a: Block) -> Result<Self> {
        if a.require_finite(op, "a")?.is_ordinary(a.dtype) {
            return Self::of_moderate(op, a);
        }
        // ScaLAPACK multiplies by the reciprocal of a pivot, which must not be subnormal.
        let target = a.dtype.max_exponent() * 3 / 8;
        let shifts = a.lift(target);
        Ok(Self { scale: (shifts, target), ..Self::of_moderate(op, a)? })
    }

    /// Factors a finite matrix that needs no scaling.
    pub(super) fn of_moderate(op: &'static str, mut a: Block) -> Result<Self> {
        let ((m, n), grid, dtype) = (a.shape(), a.grid.clone(), a.dtype);
        let mut swaps = vec![0; a.rows.local_len() + grid.block()];
        if !a.is_empty() {
            let args = [Size(m), Size(n), a.output(), Array(swaps.as_mut_ptr().cast()), Info];
            // SAFETY: `swaps` has the length that the manual asks for. `info` misses the zero pivot
            // of a matrix with one row, so the diagonal is read instead.
            unsafe { grid.call(op, dtype, "getrf", &args) }?;
        }
        let diagonal = a.diagonal();
        // Cancellation can leave a pivot so near to zero that its reciprocal overflows.
        let tiny = libm::ldexp(4.0, -dtype.max_exponent());
        let subnormal = diagonal.iter().position(|x| *x != c64::ZERO && x.norm() < tiny);
        if let Some(index) = subnormal.filter(|_| !a.range().largest.is_finite()) {
            return Err(fail::singular(op, index));
        }
        if !diagonal.iter().all(|pivot| pivot.is_finite()) {
            return Err(fail::overflow(op));
        }
        Ok(Self { packed: a, swaps, diagonal, scale: (Vec::new(), 0) })
    }

    pub(super) fn require_pivots(&self, op: &'static str) -> Result<()> {
        require_pivots(op, &self.diagonal)
    }

    /// Overwrites `b` with the solution for the scaled, square matrix.
    pub(super) fn substitute(&self, op: &'static str, b: &mut Block) -> Result<()> {
        let (a, (n, count)) = (&self.packed, b.shape());
        assert!(a.shape() == (n, n));
        if b.is_empty() {
            return Ok(());
        }
        // The routine uses the end of the list as workspace.
        let mut swaps = self.swaps.clone();
        let swaps = Array(swaps.as_mut_ptr().cast());
        let args = [Flag(b'N'), Size(n), Size(count), a.input(), swaps, b.output(), Info];
        // SAFETY: the shapes fit, and the swaps are those of these factors.
        unsafe { a.grid.call(op, a.dtype, "getrs", &args) }.map(drop)
    }

    pub(crate) fn solve(&self, b: &Block) -> Result<Block> {
        let (op, a, (shifts, target)) = ("solve", &self.packed, &self.scale);
        a.begin_with(op, b)?;
        a.require_square(op)?;
        a.require_rows(op, b, a.rows.len)?;
        b.require_finite(op, "b")?;
        self.require_pivots(op)?;
        let mut x = b.copy(op)?;
        let sides = x.lift(*target);
        self.substitute(op, &mut x)?;
        x.rescale(shifts, &negated(&sides));
        x.finite(op)
    }

    pub(crate) fn l(&self) -> Result<Block> {
        self.packed.begin("l")?;
        let mut l = self.packed.resized("l", (self.packed.rows.len, self.diagonal.len()))?;
        l.update(|at, x| if at.row > at.col { x } else { f64::from(at.row == at.col).into() });
        l.finite("l")
    }

    pub(crate) fn u(&self) -> Result<Block> {
        self.packed.begin("u")?;
        let mut u = self.packed.resized("u", (self.diagonal.len(), self.packed.cols.len))?;
        u.update(|at, x| if at.row <= at.col { x } else { c64::ZERO });
        u.rescale(&[], &negated(&self.scale.0));
        u.finite("u")
    }

    pub(crate) fn p(&self) -> Result<Vec<usize>> {
        self.packed.begin("p")?;
        let rows = self.packed.rows;
        let own: Vec<_> = self.swaps[..rows.local_len()].iter().map(|&row| row as u64).collect();
        let mut order: Vec<_> = (0..rows.len).collect();
        for (row, &other) in rows.replicate(&own).iter().take(self.diagonal.len()).enumerate() {
            order.swap(row, other as usize - 1);
        }
        Ok(order)
    }
}
