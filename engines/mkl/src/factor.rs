//! LU and Cholesky.
//!
//! Each function here has the contract of [`Engine::run`](orthant_core::Engine::run), with `T` the
//! call's scalar type.

use std::slice;

use orthant_core::call::{Getrf, Potrf};
use orthant_core::{Operand, Real, Region, Result, Scalar, fail};

use crate::ffi::{Int, Number, flag, matrix, put_index};
use crate::table::Table;
use crate::workspace::{Scratch, copy};

/// MKL's kernels for small matrices multiply by the pivot's reciprocal, which overflows if that is
/// subnormal. MKL 2026 was seen to use them up to order 16; this leaves room for other CPUs.
const SMALL: usize = 48;

/// Whether a subnormal pivot has left infinities or NaN below it, where nothing exceeds 1 by much.
unsafe fn spoilt<T: Number>(a: &Operand) -> bool {
    // SAFETY: the positions lie in the matrix.
    let at = |row, col| unsafe { *a.address(0, row, col).cast::<T>() };
    let tiny = |x: T| x.re().abs() + x.im().abs() < T::Real::MIN_POSITIVE;
    (0..a.rows.min(a.cols))
        .any(|j| tiny(at(j, j)) && (j + 1..a.rows).any(|row| !at(row, j).is_finite()))
}

/// Gives `info`. There is room for a pivot for each step.
unsafe fn eliminate<T: Number>(mkl: &Table, a: &Operand, pivots: *mut Int) -> Result<usize> {
    let (m, n, ptr, lda) = matrix::<T>("getrf", a)?;
    let scratch = (a.rows.max(a.cols) <= SMALL).then(|| Scratch::<T>::new(a.len())).transpose()?;
    let saved = scratch.as_ref().map(|scratch| Operand::matrix(scratch.ptr(), a.rows, a.cols));
    // SAFETY: the arguments describe the matrix, and the copy has its shape.
    unsafe {
        saved.iter().for_each(|saved| copy::<T>(a, Region::All, saved));
        let info = mkl.getrf(m, n, ptr, lda, pivots)?;
        if !spoilt::<T>(a) {
            return Ok(info);
        }
        let detail =
            "it overflowed on a subnormal pivot; scale the columns, or use the native engine";
        copy::<T>(&saved.ok_or_else(|| fail::vendor(&mkl.name, "getrf", detail))?, Region::All, a);
        mkl.getrf2(m, n, ptr, lda, pivots)
    }
}

pub(crate) unsafe fn getrf<T: Number>(mkl: &Table, call: &Getrf) -> Result<()> {
    let steps = call.a.rows.min(call.a.cols);
    let pivots = Scratch::<Int>::new(steps)?;
    // SAFETY: the matrix is the call's, and there is a pivot for each step.
    let info = unsafe { eliminate::<T>(mkl, &call.a, pivots.ptr())? };

    let perm = call.perm.ptr.cast::<usize>();
    // SAFETY: `perm` is packed with an entry for each row, and MKL has written the pivots.
    let (perm, pivots) = unsafe {
        (0..call.a.rows).for_each(|row| perm.add(row).write(row));
        (slice::from_raw_parts_mut(perm, call.a.rows), slice::from_raw_parts(pivots.ptr(), steps))
    };
    let mut swaps = 0;
    for (row, other) in pivots.iter().map(|&pivot| pivot as usize - 1).enumerate() {
        perm.swap(row, other);
        swaps += usize::from(row != other);
    }
    // SAFETY: both are outputs of the call.
    unsafe {
        put_index(&call.swaps, swaps);
        put_index(&call.info, info);
    }
    Ok(())
}

pub(crate) unsafe fn potrf<T: Number>(mkl: &Table, call: &Potrf) -> Result<()> {
    let (n, _, a, lda) = matrix::<T>("potrf", &call.a)?;
    // SAFETY: the arguments describe the call's operands.
    unsafe {
        let info = mkl.potrf(flag(b'L'), n, a, lda)?;
        // A pivot that has overflowed to NaN on the way can pass MKL's test.
        let passed = if info == 0 { call.a.rows } else { info - 1 };
        let is_nan = |&i: &usize| (*call.a.address(0, i, i).cast::<T>()).re().to_f64().is_nan();
        put_index(&call.info, (0..passed).find(is_nan).map_or(info, |i| i + 1));
    }
    Ok(())
}
