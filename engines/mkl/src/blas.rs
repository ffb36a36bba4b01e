//! Products and triangular solves.
//!
//! Each function here has the contract of [`Engine::run`](orthant_core::Engine::run), with `T` the
//! call's scalar type.

use std::ops::Range;

use orthant_core::call::{Gemm, Herk, Triangular, TriangularOp};
use orthant_core::{Diag, Operand, Region, Result, Scalar, Side, Trans, c64};

use crate::ffi::{Int, LIMIT, Layout::ColMajor, Number, flagged, int, matrix};
use crate::table::Table;

/// So few columns of this length or more meet a triangle one by one. At order 2048, `trsm` takes as
/// long for two as `trsv` does for four.
const FEW_COLUMNS: Int = 3;
const LONG_COLUMN: Int = 256;

/// Whether the rows, and whether the columns, must be cut for all sizes to fit MKL's integers.
/// A leading dimension stops mattering once one line is left.
fn oversized(a: &Operand) -> [bool; 2] {
    let (trans, ld) = a.blas().unwrap_or((Trans::No, 0));
    let (by_rows, far_apart) = (trans != Trans::No, ld > LIMIT);
    [
        a.rows > LIMIT || far_apart && by_rows && a.rows > 1,
        a.cols > LIMIT || far_apart && !by_rows && a.cols > 1,
    ]
}

/// Two products that do the work of one, if that is too large for MKL's integers.
fn halves(call: &Gemm) -> Option<[Gemm; 2]> {
    let Gemm { a, b, c, .. } = *call;
    let (m, n, k) = (c.rows, c.cols, a.cols);
    let ([a_rows, a_cols], [b_rows, b_cols]) = (oversized(&a), oversized(&b));
    let [c_rows, c_cols] = oversized(&c);
    let part = |rows: Range<_>, cols: Range<_>, inner: Range<_>| Gemm {
        beta: if inner.start == 0 { call.beta } else { c64::ONE },
        a: a.block(rows.clone(), inner.clone()),
        b: b.block(inner, cols.clone()),
        c: c.block(rows, cols),
        ..*call
    };
    if a_rows || c_rows {
        Some([part(0..m / 2, 0..n, 0..k), part(m / 2..m, 0..n, 0..k)])
    } else if b_cols || c_cols {
        Some([part(0..m, 0..n / 2, 0..k), part(0..m, n / 2..n, 0..k)])
    } else if a_cols || b_rows {
        Some([part(0..m, 0..n, 0..k / 2), part(0..m, 0..n, k / 2..k)])
    } else {
        None
    }
}

/// The matrix, the vector and the result, if `gemv` can do the product.
fn as_gemv(Gemm { a, b, c, .. }: &Gemm) -> Option<[Operand; 3]> {
    if c.cols == 1 && !b.conj {
        Some([*a, *b, *c])
    } else if c.rows == 1 && !a.conj && b.t().blas().is_some() {
        Some([b.t(), a.t(), c.t()])
    } else {
        None
    }
}

pub(crate) unsafe fn gemm<T: Number>(mkl: &Table, call: &Gemm) -> Result<()> {
    const OP: &str = "gemm";
    if let Some(halves) = halves(call) {
        // SAFETY: each half is a valid call on parts of the same operands.
        return halves.iter().try_for_each(|half| unsafe { gemm::<T>(mkl, half) });
    }
    let scalars = [call.alpha, call.beta].map(|x| T::from_parts(x.re, x.im));
    let (alpha, beta) = (scalars[0].constant(), scalars[1].constant());

    if let Some([a, x, y]) = as_gemv(call) {
        let (trans, lda) = match a.blas().unwrap_or((Trans::No, 0)) {
            // As a transposed column this is one dot product, not many updates of one entry.
            (Trans::No, 1) if a.rows == 1 => (Trans::Transpose, a.cols),
            as_it_lies => as_it_lies,
        };
        let (m, n) = if trans == Trans::No { (a.rows, a.cols) } else { (a.cols, a.rows) };
        let (m, n, lda) = (int(OP, m)?, int(OP, n)?, int(OP, lda)?);
        let step = |v: &Operand| int(OP, if v.rows == 1 { 1 } else { v.row_stride as usize });
        let (incx, incy) = (step(&x)?, step(&y)?);
        let [a, x, y] = [a, x, y].map(|operand| operand.ptr.cast::<T>());
        // SAFETY: the arguments describe the call's operands.
        return unsafe {
            mkl.gemv(ColMajor, trans.into(), m, n, alpha, a, lda, x, incx, beta, y, incy)
        };
    }
    let ((ta, a, lda), (tb, b, ldb)) = (flagged(OP, &call.a)?, flagged(OP, &call.b)?);
    let ((m, n, c, ldc), k) = (matrix::<T>(OP, &call.c)?, int(OP, call.a.cols)?);
    // SAFETY: the arguments describe the call's operands.
    unsafe { mkl.gemm(ColMajor, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) }
}

pub(crate) unsafe fn herk<T: Number>(mkl: &Table, call: &Herk) -> Result<()> {
    const OP: &str = "herk";
    let Herk { alpha, a, beta, c, uplo } = *call;
    if [oversized(&a), oversized(&c)] == [[false; 2]; 2] {
        let (alpha, beta) = (T::Real::from_f64(alpha), T::Real::from_f64(beta));
        let (k, (trans, a, lda)) = (int(OP, a.cols)?, flagged(OP, &a)?);
        let (n, _, c, ldc) = matrix::<T>(OP, &c)?;
        // SAFETY: the arguments describe the call's operands.
        unsafe { mkl.herk(ColMajor, uplo.into(), trans, n, k, alpha, a, lda, beta, c, ldc)? };
    } else {
        for col in 0..c.cols {
            let rows = Region::triangle(uplo, Diag::Stored).rows_in(col, c.rows);
            let b = a.block(col..col + 1, 0..a.cols).t().conjugate();
            let (a, c) = (a.block(rows.clone(), 0..a.cols), c.block(rows, col..col + 1));
            // SAFETY: this is the triangle's part of one column, and `gemm` cuts it to size.
            unsafe { gemm::<T>(mkl, &Gemm { alpha: alpha.into(), a, b, beta: beta.into(), c })? };
        }
    }
    if T::IS_COMPLEX {
        for entry in (0..c.rows).map(|i| c.address(0, i, i).cast::<T>()) {
            // SAFETY: the diagonal has just been written.
            unsafe { *entry = T::from_real((*entry).re()) };
        }
    }
    Ok(())
}

pub(crate) unsafe fn triangular<T: Number>(mkl: &Table, call: &Triangular) -> Result<()> {
    let solve = call.op == TriangularOp::Solve;
    let op = if solve { "trsm" } else { "trmm" };
    let routine = if solve { Table::trsm::<T> } else { Table::trmm::<T> };
    let ((trans, a, lda), (m, n, b, ldb)) = (flagged(op, &call.a)?, matrix(op, &call.b)?);
    let (side, uplo, diag) = (call.side.into(), call.stored_uplo().into(), call.diag.into());
    if call.side == Side::Left && (n == 1 || (n <= FEW_COLUMNS && m >= LONG_COLUMN)) {
        let routine = if solve { Table::trsv::<T> } else { Table::trmv::<T> };
        let mut columns = (0..call.b.cols).map(|col| call.b.address(0, 0, col).cast());
        // SAFETY: the arguments describe the triangle and one column.
        return columns.try_for_each(|x| unsafe {
            routine(mkl, ColMajor, uplo, trans, diag, m, a, lda, x, 1)
        });
    }
    let one = T::one();
    // SAFETY: the arguments describe the call's operands.
    unsafe { routine(mkl, ColMajor, side, uplo, trans, diag, m, n, one.constant(), a, lda, b, ldb) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(call: Gemm) -> Vec<Gemm> {
        halves(&call).map_or(vec![call], |halves| halves.into_iter().flat_map(pieces).collect())
    }

    #[test]
    fn a_long_dot_product_is_cut_into_pieces_that_follow_each_other_and_add_up() {
        let (len, beta) = (3 * LIMIT, c64::new(2.0, 0.0));
        let at = |rows, cols| Operand::matrix(std::ptr::null_mut::<f32>(), rows, cols);
        let (a, b, c) = (at(len, 1).t(), at(len, 1), at(1, 1));
        let mut done = 0;
        for piece in pieces(Gemm { alpha: c64::ONE, a, b, beta, c }) {
            assert!(piece.a.cols <= LIMIT && piece.a.cols == piece.b.rows);
            assert_eq!([piece.a.ptr.addr(), piece.b.ptr.addr()], [4 * done; 2]);
            assert_eq!(piece.beta, if done == 0 { beta } else { c64::ONE });
            done += piece.a.cols;
        }
        assert_eq!(done, len);
    }
}
