//! Matrix products.

use orthant_core::Result;

use crate::block::Block;
use crate::scalapack::Arg::{Flag, Number, Size};

pub(crate) fn matmul(a: &Block, b: &Block) -> Result<Block> {
    let op = "matmul";
    a.begin_with(op, b)?;
    a.require_rows(op, b, a.cols.len)?;
    product(op, a, false, b)
}

/// `A·B` or `Aᴴ·B`, for matrices that fit each other.
pub(crate) fn product(op: &'static str, a: &Block, adjoint: bool, b: &Block) -> Result<Block> {
    let (m, k, trans) =
        if adjoint { (a.cols.len, a.rows.len, b'C') } else { (a.rows.len, a.cols.len, b'N') };
    assert!(k == b.rows.len && a.dtype == b.dtype && a.grid == b.grid);
    let (n, mut c) = (b.cols.len, a.alike(op, (m, b.cols.len))?);
    if !c.is_empty() && k > 0 {
        #[rustfmt::skip]
        let args = [
            Flag(trans), Flag(b'N'), Size(m), Size(n), Size(k),
            Number(1.0), a.input(), b.input(), Number(0.0), c.output(),
        ];
        // SAFETY: the shapes fit, and none is empty.
        unsafe { a.grid.call(op, a.dtype, "gemm", &args) }?;
    }
    Ok(c)
}

/// `A·B` for the Hermitian matrix of the lower triangle of `a`. Neither is empty.
pub(super) fn hermitian_product(op: &'static str, a: &Block, b: &Block) -> Result<Block> {
    let ((m, n), mut c) = (b.shape(), b.alike(op, b.shape())?);
    assert!(a.shape() == (m, m) && !b.is_empty());
    #[rustfmt::skip]
    let args = [
        Flag(b'L'), Flag(b'L'), Size(m), Size(n),
        Number(1.0), a.input(), b.input(), Number(0.0), c.output(),
    ];
    // SAFETY: the shapes fit, and none is empty.
    unsafe { a.grid.call(op, a.dtype, "symm", &args) }?;
    Ok(c)
}
