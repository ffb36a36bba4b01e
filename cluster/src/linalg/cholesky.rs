//! Cholesky's factorisation.

use orthant_core::{Result, fail};

use crate::block::{Block, negated};
use crate::scalapack::Arg::{Flag, Info, Size};

/// The lower factor.
pub(crate) fn factor(a: &Block) -> Result<Block> {
    let op = "cholesky";
    a.begin(op)?;
    let (mut l, range) = a.hermitian_copy(op)?;
    if l.is_empty() {
        return Ok(l);
    }
    let mut shifts = Vec::new();
    if !range.is_ordinary(a.dtype) {
        shifts.extend(l.diagonal().iter().map(|entry| -libm::frexp(entry.re).1 / 2));
    }
    l.rescale(&shifts, &shifts);
    let args = [Flag(b'L'), Size(a.rows.len), l.output(), Info];
    // SAFETY: the matrix is square.
    let info = unsafe { a.grid.call(op, a.dtype, "potrf", &args) }?;
    // An indefinite matrix can overflow, and the routine takes NaN for a positive pivot.
    let not_finite = l.diagonal().iter().position(|pivot| !pivot.is_finite());
    if let Some(index) = info.map(|info| info - 1).into_iter().chain(not_finite).min() {
        return Err(fail::not_positive_definite(op, index));
    }
    l.rescale(&negated(&shifts), &[]);
    Ok(l)
}

pub(crate) fn solve(l: &Block, b: &Block) -> Result<Block> {
    let op = "solve";
    l.begin_with(op, b)?;
    l.require_rows(op, b, l.rows.len)?;
    b.require_finite(op, "b")?;
    let mut x = b.copy(op)?;
    if !x.is_empty() {
        let args = [Flag(b'L'), Size(b.rows.len), Size(b.cols.len), l.input(), x.output(), Info];
        // SAFETY: the shapes fit.
        unsafe { l.grid.call(op, l.dtype, "potrs", &args) }?;
    }
    x.finite(op)
}
