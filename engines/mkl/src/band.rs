//! Banded and packed matrices, and products with a Hermitian triangle.
//!
//! Each function here has the contract of [`Engine::run`](orthant_core::Engine::run), with `T` the
//! call's scalar type.

use orthant_core::call::{Band, BandCholesky, BandLu, BandProduct, BandSolve};
use orthant_core::{Diag, Layout, Real, Rest, Result, Scheme, Trans, c64};

use crate::ffi::{Int, LIMIT, Layout::ColMajor, Number, flag, int, matrix, put_index};
use crate::table::Table;
use crate::workspace::Scratch;

/// Whether even the place of each entry fits MKL's integers.
pub(crate) fn fits(a: &Band) -> bool {
    let span = a.entries.ld().map(|ld| ld.saturating_mul(a.entries.cols));
    span.is_some_and(|span| span.max(a.scheme.rows) <= LIMIT / 2)
}

/// Whether BLAS has a routine for the product.
pub(crate) fn has_product(call: &BandProduct) -> bool {
    let scheme = &call.a.scheme;
    let known = match scheme.rest {
        Rest::Hermitian | Rest::Symmetric if call.y.dtype.is_real() => true,
        Rest::Hermitian => call.trans != Trans::Transpose,
        Rest::Symmetric => false,
        _ if scheme.layout == Layout::Packed => (call.alpha, call.beta) == (c64::ONE, c64::ZERO),
        _ => scheme.layout == Layout::Band,
    };
    known && fits(&call.a)
}

pub(crate) unsafe fn product<T: Number>(mkl: &Table, call: &BandProduct) -> Result<()> {
    const OP: &str = "gbmv";
    let scheme = &call.a.scheme;
    let scalars = [call.alpha, call.beta].map(|x| T::from_parts(x.re, x.im));
    let (alpha, beta) = (scalars[0].constant(), scalars[1].constant());
    let (m, n) = (int(OP, scheme.rows)?, int(OP, scheme.cols)?);
    let (kl, ku) = (int(OP, scheme.lower)?, int(OP, scheme.upper)?);
    let (_, _, a, lda) = matrix::<T>(OP, &call.a.entries)?;
    let (uplo, trans) = (scheme.uplo().into(), call.trans.into());
    (0..call.y.cols).try_for_each(|col| {
        let (x, y) = (call.x.address(0, 0, col).cast::<T>(), call.y.address(0, 0, col).cast::<T>());
        // SAFETY: the arguments describe the matrix and one column of each other operand.
        unsafe {
            match (scheme.layout, scheme.is_mirrored()) {
                (Layout::Full, _) => mkl.hemv(ColMajor, uplo, n, alpha, a, lda, x, 1, beta, y, 1),
                (Layout::Packed, true) => mkl.hpmv(ColMajor, uplo, n, alpha, a, x, 1, beta, y, 1),
                (Layout::Packed, false) => {
                    y.copy_from_nonoverlapping(x, scheme.rows);
                    mkl.tpmv(ColMajor, uplo, trans, Diag::Stored.into(), n, a, y, 1)
                }
                (Layout::Band, true) => {
                    mkl.hbmv(ColMajor, uplo, n, kl + ku, alpha, a, lda, x, 1, beta, y, 1)
                }
                (Layout::Band, false) => {
                    mkl.gbmv(ColMajor, trans, m, n, kl, ku, alpha, a, lda, x, 1, beta, y, 1)
                }
            }
        }
    })
}

/// Whether BLAS has a routine for the solve.
pub(crate) fn has_solve(call: &BandSolve) -> bool {
    call.pivots.is_none() && call.a.scheme.layout != Layout::Full && fits(&call.a)
}

pub(crate) unsafe fn solve<T: Number>(mkl: &Table, call: &BandSolve) -> Result<()> {
    const OP: &str = "tbsv";
    let scheme = &call.a.scheme;
    let (n, k) = (int(OP, scheme.cols)?, int(OP, scheme.lower + scheme.upper)?);
    let (_, _, a, lda) = matrix::<T>(OP, &call.a.entries)?;
    let trans = if call.adjoint { Trans::Adjoint } else { Trans::No };
    let diag = if scheme.rest == Rest::UnitDiagonal { Diag::Unit } else { Diag::Stored };
    let (uplo, trans, diag) = (scheme.uplo().into(), trans.into(), diag.into());
    (0..call.b.cols).map(|col| call.b.address(0, 0, col).cast::<T>()).try_for_each(|x| {
        // SAFETY: the arguments describe the matrix and one column of `b`.
        unsafe {
            match scheme.layout {
                Layout::Packed => mkl.tpsv(ColMajor, uplo, trans, diag, n, a, x, 1),
                _ => mkl.tbsv(ColMajor, uplo, trans, diag, n, k, a, lda, x, 1),
            }
        }
    })
}

pub(crate) unsafe fn lu<T: Number>(mkl: &Table, call: &BandLu) -> Result<()> {
    let Scheme { cols, lower, upper, .. } = call.a.scheme;
    let (_, n, ab, ldab) = matrix::<T>("gbtrf", &call.a.entries)?;
    let (kl, ku) = (int("gbtrf", lower)?, int("gbtrf", upper - lower)?);
    let (narrow, pivots) = (Scratch::<Int>::new(cols)?, call.pivots.ptr.cast::<usize>());
    // SAFETY: the arguments describe the call's operands, and both lists have a pivot for each step.
    unsafe {
        put_index(&call.info, mkl.gbtrf(n, n, kl, ku, ab, ldab, narrow.ptr())?);
        (0..cols).for_each(|j| pivots.add(j).write(*narrow.ptr().add(j) as usize - 1));
    }
    Ok(())
}

pub(crate) unsafe fn cholesky<T: Number>(mkl: &Table, call: &BandCholesky) -> Result<()> {
    let entries = &call.a.entries;
    let (height, n, ab, ldab) = matrix::<T>("pbtrf", entries)?;
    // SAFETY: the arguments describe the call's operands.
    unsafe {
        let info = mkl.pbtrf(flag(b'L'), n, height - 1, ab, ldab)?;
        // A pivot that has overflowed to NaN on the way can pass MKL's test.
        let passed = if info == 0 { entries.cols } else { info - 1 };
        let is_nan = |&j: &usize| (*entries.address(0, 0, j).cast::<T>()).re().to_f64().is_nan();
        put_index(&call.info, (0..passed).find(is_nan).map_or(info, |j| j + 1));
    }
    Ok(())
}
