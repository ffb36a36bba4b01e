//! Eigenvalues and singular values: by divide and conquer, and if that fails by QR iteration on a
//! copy. `syevr` is not used, as it can lose orthogonality and still report success.
//!
//! Each function here has the contract of [`Engine::run`](orthant_core::Engine::run), with `T` the
//! call's scalar type.

use std::ptr::null_mut;
use std::slice;

use orthant_core::call::{Eigh, Svd};
use orthant_core::{Operand, Region, Result, Scalar};
use orthant_host::Threads;

use crate::ffi::{Char, Int, Number, flag, int, matrix, put_index};
use crate::table::Table;
use crate::workspace::{Scratch, copy, copy_on, length, touch, with_work};

/// `info`, or 1 if it claims success for values that are not finite.
///
/// # Safety
/// If `info` is zero, the packed `values` have been written.
unsafe fn verified<T: Scalar>(info: usize, values: &Operand) -> usize {
    // SAFETY: the caller vouches for the values.
    let values = || unsafe { slice::from_raw_parts(values.ptr.cast::<T::Real>(), values.rows) };
    if info != 0 { info } else { usize::from(!values().iter().all(|value| value.is_finite())) }
}

pub(crate) unsafe fn eigh<T: Number>(mkl: &Table, call: &Eigh, threads: &Threads) -> Result<()> {
    let n = matrix::<T>("heevd", &call.a)?.0 as usize;
    let least = match (call.vectors, T::IS_COMPLEX) {
        (false, false) => [2 * n + 1, 0, 1],
        (false, true) => [n + 1, n, 1],
        (true, false) => [2 * n * n + 6 * n + 1, 0, 5 * n + 3],
        (true, true) => [n * n + 2 * n, 2 * n * n + 5 * n + 1, 5 * n + 3],
    };
    int("heevd", least[0].max(least[1]))?;
    let scratch = Scratch::<T>::new(n * n)?;
    let saved = Operand::matrix(scratch.ptr(), n, n);
    // SAFETY: the copy has the shape of `a`, so either can stand in the call.
    unsafe {
        copy_on::<T>(threads, &call.a, Region::Lower, &saved);
        let mut info = verified::<T>(heevd::<T>(mkl, call, least)?, &call.values);
        if info != 0 {
            info = verified::<T>(heev::<T>(mkl, &saved, &call.values)?, &call.values);
            if call.vectors {
                copy::<T>(&saved, Region::All, &call.a);
            }
        }
        put_index(&call.info, info);
    }
    Ok(())
}

/// `least` has the manual's lengths of the scalar, real and integer workspaces.
unsafe fn heevd<T: Number>(mkl: &Table, call: &Eigh, least: [usize; 3]) -> Result<usize> {
    const OP: &str = "heevd";
    let ((n, _, a, lda), w) = (matrix::<T>(OP, &call.a)?, call.values.ptr.cast());
    let (job, uplo) = (flag(if call.vectors { b'V' } else { b'N' }), flag(b'L'));
    // SAFETY: the arguments describe the call's operands and the workspaces.
    let routine = |work, rwork, iwork, [lwork, lrwork, liwork]: [Int; 3]| unsafe {
        if T::IS_COMPLEX {
            mkl.heevd(job, uplo, n, a, lda, w, work, lwork, rwork, lrwork, iwork, liwork)
        } else {
            mkl.syevd(job, uplo, n, a, lda, w, work, lwork, iwork, liwork)
        }
    };
    let mut asked = (T::zero(), T::Real::default(), 0);
    routine(&raw mut asked.0, &raw mut asked.1, &raw mut asked.2, [-1; 3])?;
    let lengths = [
        length(OP, least[0], asked.0)?,
        length(OP, least[1], asked.1)?,
        length(OP, least[2], f64::from(asked.2))?,
    ];
    let [work, rwork, iwork] = lengths.map(|len| len as usize);
    let (work, rwork, iwork) = (Scratch::new(work)?, Scratch::new(rwork)?, Scratch::new(iwork)?);
    routine(work.ptr(), rwork.ptr(), iwork.ptr(), lengths)
}

/// Always with vectors: for the values alone, LAPACK would repeat the method that has failed.
unsafe fn heev<T: Number>(mkl: &Table, a: &Operand, values: &Operand) -> Result<usize> {
    let (len, rwork) = (3 * a.rows, Scratch::new(3 * a.rows)?);
    let ((n, _, a, lda), w) = (matrix::<T>("heev", a)?, values.ptr.cast());
    let (job, uplo) = (flag(b'V'), flag(b'L'));
    // SAFETY: the arguments describe the operands and the workspaces.
    with_work("heev", len, &|work, lwork| unsafe {
        if T::IS_COMPLEX {
            mkl.heev(job, uplo, n, a, lda, w, work, lwork, rwork.ptr())
        } else {
            mkl.syev(job, uplo, n, a, lda, w, work, lwork)
        }
    })
}

pub(crate) unsafe fn svd<T: Number>(mkl: &Table, call: &Svd, threads: &Threads) -> Result<()> {
    let (m, n, ..) = matrix::<T>("gesvd", &call.a)?;
    let (m, n) = (m as usize, n as usize);
    let square = if T::IS_COMPLEX { n * n } else { (n * n).saturating_mul(4) };
    let least = match call.vectors {
        Some((u, _)) => square.saturating_add(7 * n + u.cols),
        None => 3 * n + m.max(7 * n),
    };
    int("gesvd", least)?;
    // For the values alone LAPACK goes over to QR iteration by itself, and no copy is needed.
    let scratch = call.vectors.map(|_| Scratch::<T>::new(m * n)).transpose()?;
    let saved = scratch.as_ref().map(|scratch| Operand::matrix(scratch.ptr(), m, n));
    // SAFETY: the copy has the shape of `a`, so either can stand in the call.
    unsafe {
        saved.iter().for_each(|saved| copy_on::<T>(threads, &call.a, Region::All, saved));
        call.vectors.iter().flat_map(|(u, vh)| [u, vh]).for_each(|x| touch::<T>(threads, x));
        let mut info = verified::<T>(gesdd::<T>(mkl, call, least)?, &call.s);
        if let Some(a) = saved.filter(|_| info != 0) {
            info = verified::<T>(gesvd::<T>(mkl, &Svd { a, ..*call })?, &call.s);
        }
        put_index(&call.info, info);
    }
    Ok(())
}

/// The job flag, then the address and leading dimension of `u` and of `vh`.
fn vectors<T>(call: &Svd) -> Result<(Char, *mut T, Int, *mut T, Int)> {
    let Some((u, vh)) = &call.vectors else {
        return Ok((flag(b'N'), null_mut(), 1, null_mut(), 1));
    };
    let job = flag(if u.cols > call.a.cols { b'A' } else { b'S' });
    let ((.., u, ldu), (.., vh, ldvh)) = (matrix("gesvd", u)?, matrix("gesvd", vh)?);
    Ok((job, u, ldu, vh, ldvh))
}

unsafe fn gesdd<T: Number>(mkl: &Table, call: &Svd, least: usize) -> Result<usize> {
    let (rows, cols) = (call.a.rows, call.a.cols);
    // No query tells the length of this one.
    let rwork = match (T::IS_COMPLEX, call.vectors) {
        (false, _) => 0,
        (true, None) => 7 * cols,
        (true, Some(_)) => cols * (5 * cols + 7).max(2 * rows + 2 * cols + 1),
    };
    let (rwork, iwork) = (Scratch::new(rwork)?, Scratch::new(8 * cols)?);
    let (rwork, iwork, s) = (rwork.ptr(), iwork.ptr(), call.s.ptr.cast());
    let ((m, n, a, lda), (job, u, ldu, vh, ldvh)) =
        (matrix::<T>("gesvd", &call.a)?, vectors(call)?);
    // SAFETY: the arguments describe the call's operands and the workspaces.
    with_work("gesvd", least, &|work, lwork| unsafe {
        if T::IS_COMPLEX {
            mkl.gesdd_complex(job, m, n, a, lda, s, u, ldu, vh, ldvh, work, lwork, rwork, iwork)
        } else {
            mkl.gesdd_real(job, m, n, a, lda, s, u, ldu, vh, ldvh, work, lwork, iwork)
        }
    })
}

unsafe fn gesvd<T: Number>(mkl: &Table, call: &Svd) -> Result<usize> {
    let (rwork, s) = (Scratch::new(5 * call.a.cols)?, call.s.ptr.cast());
    let ((m, n, a, lda), (job, u, ldu, vh, ldvh)) =
        (matrix::<T>("gesvd", &call.a)?, vectors(call)?);
    // SAFETY: the arguments describe the call's operands and the workspaces.
    with_work("gesvd", call.a.rows + 4 * call.a.cols, &|work, lwork| unsafe {
        if T::IS_COMPLEX {
            mkl.gesvd_complex(job, job, m, n, a, lda, s, u, ldu, vh, ldvh, work, lwork, rwork.ptr())
        } else {
            mkl.gesvd_real(job, job, m, n, a, lda, s, u, ldu, vh, ldvh, work, lwork)
        }
    })
}
