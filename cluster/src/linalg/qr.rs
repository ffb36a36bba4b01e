//! QR by reflections.

use orthant_core::{Result, c64};

use super::{condition, panels, phase, require_pivots};
use crate::block::{Block, Line, negated};
use crate::scalapack::Arg::{Array, Flag, Info, Number, Size, Work};

/// The factors of a matrix whose columns have been scaled.
pub(crate) struct Factors {
    pub(crate) packed: Block,
    /// The factors of this rank's reflections, in the matrix's type.
    tau: Vec<c64>,
    diagonal: Vec<c64>,
    pub(super) shifts: Vec<i32>,
}

impl Factors {
    /// Factors a finite matrix.
    pub(crate) fn new(op: &'static str, mut a: Block) -> Result<Self> {
        let ((m, n), grid, dtype) = (a.shape(), a.grid.clone(), a.dtype);
        let shifts = a.shifts(Line::Col, &[], 0);
        a.rescale(&[], &shifts);
        let width = if a.is_empty() { 0 } else { a.cols.local_len() };
        let mut tau = vec![c64::ZERO; width + grid.block()];
        if !a.is_empty() {
            let (work, tau) = (Work(dtype, panels(&a)), Array(tau.as_mut_ptr().cast()));
            // SAFETY: `tau` has room for each local column in any type.
            unsafe {
                grid.call(op, dtype, "geqrf", &[Size(m), Size(n), a.output(), tau, work, Info])
            }?;
        }
        Ok(Self { diagonal: a.diagonal(), packed: a, tau, shifts })
    }

    pub(crate) fn q(&self) -> Result<Block> {
        let (op, a, k) = ("q", &self.packed, self.diagonal.len());
        a.begin(op)?;
        let mut q = a.resized(op, (a.rows.len, k))?;
        if k > 0 {
            let mut tau = self.tau.clone();
            let (work, tau) = (Work(a.dtype, panels(a)), Array(tau.as_mut_ptr().cast()));
            let args = [Size(a.rows.len), Size(k), Size(k), q.output(), tau, work, Info];
            // SAFETY: `q` holds the reflections that `tau` belongs to.
            unsafe { a.grid.call(op, a.dtype, "orgqr", &args) }?;
        }
        let phases: Vec<_> = self.diagonal.iter().map(|&pivot| phase(pivot)).collect();
        q.update(|at, x| x * phases[at.col]);
        Ok(q)
    }

    pub(crate) fn r(&self) -> Result<Block> {
        self.packed.begin("r")?;
        let mut r = self.packed.resized("r", (self.diagonal.len(), self.packed.cols.len))?;
        let phases: Vec<_> = self.diagonal.iter().map(|&pivot| phase(pivot).conj()).collect();
        r.update(|at, x| match at.row.cmp(&at.col) {
            std::cmp::Ordering::Less => x * phases[at.row],
            std::cmp::Ordering::Equal => x.norm().into(),
            std::cmp::Ordering::Greater => c64::ZERO,
        });
        r.rescale(&[], &negated(&self.shifts));
        r.finite("r")
    }

    /// Multiplies `c` by the whole `Q`, or its adjoint.
    pub(super) fn reflect(&self, op: &'static str, c: &mut Block, adjoint: bool) -> Result<()> {
        let (a, (m, n), k) = (&self.packed, c.shape(), self.diagonal.len());
        assert!(m == a.rows.len);
        if c.is_empty() || k == 0 {
            return Ok(());
        }
        let trans = if !adjoint {
            b'N'
        } else if a.dtype.is_real() {
            b'T'
        } else {
            b'C'
        };
        let (mut tau, work) = (self.tau.clone(), Work(a.dtype, panels(c)));
        #[rustfmt::skip]
        let args = [
            Flag(b'L'), Flag(trans), Size(m), Size(n), Size(k),
            a.input(), Array(tau.as_mut_ptr().cast()), c.output(), work, Info,
        ];
        // SAFETY: the shapes fit. The routine puts back the entries of `a` that it changes, and no
        // view of them exists.
        unsafe { a.grid.call(op, a.dtype, "ormqr", &args) }.map(drop)
    }

    /// Overwrites the first rows of `c` with the solution for a square `R`, or its adjoint.
    pub(super) fn substitute(&self, op: &'static str, c: &mut Block, adjoint: bool) -> Result<()> {
        let (a, n, count) = (&self.packed, self.packed.cols.len, c.cols.len);
        assert!(n <= a.rows.len.min(c.rows.len));
        if n == 0 || count == 0 {
            return Ok(());
        }
        #[rustfmt::skip]
        let args = [
            Flag(b'L'), Flag(b'U'), Flag(if adjoint { b'C' } else { b'N' }), Flag(b'N'),
            Size(n), Size(count), Number(1.0), a.input(), c.output(),
        ];
        // SAFETY: both matrices have at least `n` rows.
        unsafe { a.grid.call(op, a.dtype, "trsm", &args) }.map(drop)
    }

    /// Of a square `R`.
    pub(super) fn rcond(&self, op: &'static str) -> Result<f64> {
        if self.diagonal.contains(&c64::ZERO) {
            return Ok(0.0);
        }
        condition::rcond(op, &self.packed, &[condition::UPPER], self.packed.upper_norm_1())
    }

    pub(crate) fn solve(&self, b: &Block) -> Result<Block> {
        let (op, a) = ("solve", &self.packed);
        a.begin_with(op, b)?;
        a.require_square(op)?;
        a.require_rows(op, b, a.rows.len)?;
        b.require_finite(op, "b")?;
        require_pivots(op, &self.diagonal)?;
        let (mut x, sides) = b.normalized(op, &[], 0)?;
        self.reflect(op, &mut x, true)?;
        self.substitute(op, &mut x, false)?;
        x.rescale(&self.shifts, &negated(&sides));
        x.finite(op)
    }
}
