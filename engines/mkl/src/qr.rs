//! QR, and the uses of its reflectors.
//!
//! Each function here has the contract of [`Engine::run`](orthant_core::Engine::run), with `T` the
//! call's scalar type.

use orthant_core::call::{ApplyQ, FormQ, Gemm, Geqrf, Herk, Triangular, TriangularOp};
use orthant_core::{Diag, Operand, Real, Region, Result, Side, Uplo, c64};
use orthant_host::Threads;

use crate::blas;
use crate::ffi::{Layout::ColMajor, Number, Transpose, flag, int, matrix};
use crate::table::Table;
use crate::workspace::{Scratch, copy_on, with_work};

/// Up to this many columns the reflectors are applied one by one, with no copy. Timed on 768×768
/// and 20,000×32 reflectors, that is where a copy and `ormqr` draw level.
const FEW_COLUMNS: usize = 4;

/// The fewest reflectors that are applied at a time. `ormqr` gets as many as there are columns, so
/// that their copy is no larger than those.
const PANEL: usize = 192;

/// From this many columns on, whole panels are applied by products, which beat `ormqr`'s narrower
/// ones. See `factor/q` in the bench `routines`.
const MANY_COLUMNS: usize = 4 * PANEL;
/// With more threads, the small steps between those products cost more than they gain.
const FEW_THREADS: usize = 4;

pub(crate) unsafe fn geqrf<T: Number>(mkl: &Table, call: &Geqrf) -> Result<()> {
    let ((m, n, a, lda), tau) = (matrix::<T>("geqrf", &call.a)?, call.tau.ptr.cast());
    // SAFETY: the arguments describe the call's operands and the workspace.
    let routine = |work, lwork| unsafe { mkl.geqrf(m, n, a, lda, tau, work, lwork) };
    with_work("geqrf", call.a.cols, &routine)?;
    if T::IS_COMPLEX && call.a.rows <= call.a.cols {
        // SAFETY: the contracts are the same.
        unsafe { reflect_last_row::<T>(call) };
    }
    Ok(())
}

/// From about 100 rows on, MKL leaves out the last reflector, of one entry, and so the last
/// diagonal entry of `R` stays complex.
pub(crate) unsafe fn reflect_last_row<T: Number>(Geqrf { a, tau }: &Geqrf) {
    let last = a.rows - 1;
    let entry = |col: usize| a.address(0, last, col).cast::<T>();
    // SAFETY: these are entries of the call's outputs.
    unsafe {
        let (alpha, tau) = (*entry(last), tau.address(0, last, 0).cast::<T>());
        if !(*tau).is_zero() || T::from_real(alpha.re()) == alpha {
            return;
        }
        let [re, im] = [alpha.re(), alpha.im()].map(Real::to_f64);
        let beta = -re.hypot(im).copysign(re);
        let turn = T::from_parts(re / beta, im / beta);
        (*tau, *entry(last)) = (T::one() - turn, T::from_f64(beta));
        (last + 1..a.cols).for_each(|col| *entry(col) *= turn.conj());
    }
}

pub(crate) unsafe fn form_q<T: Number>(mkl: &Table, call: &FormQ) -> Result<()> {
    let (m, n, a, lda) = matrix::<T>("orgqr", &call.a)?;
    let (k, _, tau, _) = matrix::<T>("orgqr", &call.tau)?;
    // SAFETY: the arguments describe the call's operands and the workspace.
    let routine = |work, lwork| unsafe { mkl.ungqr(m, n, k, a, lda, tau, work, lwork) };
    with_work("orgqr", call.a.cols, &routine).map(drop)
}

/// LAPACK's `ormqr` puts ones on the diagonal of the reflectors while it works, so it never sees
/// the caller's.
pub(crate) unsafe fn apply_q<T: Number>(
    mkl: &Table,
    call: &ApplyQ,
    threads: &Threads,
) -> Result<()> {
    let ApplyQ { reflectors, tau, adjoint, b } = *call;
    let (m, k) = (reflectors.rows, reflectors.cols);
    matrix::<T>("ormqr", &b)?;
    let by_products = b.cols >= MANY_COLUMNS && threads.count() <= FEW_THREADS;
    let width = match b.cols {
        ..=FEW_COLUMNS => 1,
        _ if by_products => PANEL,
        cols => cols.max(PANEL),
    };
    let scratch = (width > 1).then(|| Scratch::<T>::new(m * width.min(k))).transpose()?;
    let panels = k.div_ceil(width);
    for step in 0..panels {
        let start = width * if adjoint { step } else { panels - 1 - step };
        let end = k.min(start + width);
        let panel = ApplyQ {
            reflectors: reflectors.block(start..m, start..end),
            tau: tau.block(start..end, 0..1),
            adjoint,
            b: b.block(start..m, 0..b.cols),
        };
        // SAFETY: a panel is a valid call, and the scratch has room for the first and largest.
        unsafe {
            let Some(scratch) = &scratch else {
                apply_one::<T>(mkl, &panel)?;
                continue;
            };
            let own = Operand::matrix(scratch.ptr(), m - start, end - start);
            copy_on::<T>(threads, &panel.reflectors, Region::StrictLower, &own);
            let apply = if by_products { apply_block::<T> } else { apply_copy::<T> };
            apply(mkl, &ApplyQ { reflectors: own, ..panel })?;
        }
    }
    Ok(())
}

/// The reflectors are a copy, which may be written.
unsafe fn apply_copy<T: Number>(mkl: &Table, call: &ApplyQ) -> Result<()> {
    let own = call.reflectors;
    let ((m, n, b, ldb), (_, k, v, ldv)) = (matrix("ormqr", &call.b)?, matrix("ormqr", &own)?);
    let adjoint = if T::IS_COMPLEX { b'C' } else { b'T' };
    let (side, trans) = (flag(b'L'), flag(if call.adjoint { adjoint } else { b'N' }));
    let tau = call.tau.ptr.cast();
    // SAFETY: the arguments describe the call's operands, the copy and the workspace.
    unsafe {
        let routine =
            |work, len| mkl.unmqr::<T>(side, trans, m, n, k, v, ldv, tau, b, ldb, work, len);
        with_work("ormqr", call.b.cols, &routine).map(drop)
    }
}

/// `b -= V·T·Vᴴ·b`, or with `Tᴴ`. The inverse of `T` is `Vᴴ·V` above the diagonal, and `1/tau` on it.
/// The reflectors are a copy, with zeros on and above the diagonal, which may be written.
unsafe fn apply_block<T: Number>(mkl: &Table, call: &ApplyQ) -> Result<()> {
    let (b, v, k) = (call.b, call.reflectors, call.reflectors.cols);
    let rooms = [Scratch::<T>::new(k * k)?, Scratch::new(k * b.cols)?];
    let (t, w) =
        (Operand::matrix(rooms[0].ptr(), k, k), Operand::matrix(rooms[1].ptr(), k, b.cols));
    // SAFETY: each call is valid, on the call's operands and on scratch that it has written before.
    unsafe {
        let tau = |j| Some(*call.tau.address(0, j, 0).cast::<T>()).filter(|tau| !tau.is_zero());
        for j in 0..k {
            match tau(j) {
                Some(_) => v.address(0, j, j).cast::<T>().write(T::one()),
                None => v.address(0, 0, j).cast::<T>().write_bytes(0, v.rows),
            }
        }
        let vh = v.t().conjugate();
        blas::herk::<T>(mkl, &Herk { alpha: 1.0, a: vh, beta: 0.0, c: t, uplo: Uplo::Upper })?;
        (0..k).for_each(|j| *t.address(0, j, j).cast() = T::one() / tau(j).unwrap_or(T::one()));
        blas::gemm::<T>(mkl, &Gemm { alpha: c64::ONE, a: vh, b, beta: c64::ZERO, c: w })?;
        let (a, uplo) =
            if call.adjoint { (t.t().conjugate(), Uplo::Lower) } else { (t, Uplo::Upper) };
        let (op, side, diag) = (TriangularOp::Solve, Side::Left, Diag::Stored);
        blas::triangular::<T>(mkl, &Triangular { op, side, a, uplo, diag, b: w })?;
        blas::gemm::<T>(mkl, &Gemm { alpha: -c64::ONE, a: v, b: w, beta: c64::ONE, c: b })
    }
}

/// `b -= tau·v·(vᴴ·b)` for one reflector and at most [`FEW_COLUMNS`].
unsafe fn apply_one<T: Number>(mkl: &Table, call: &ApplyQ) -> Result<()> {
    let ((m, n, b, ldb), one) = (matrix::<T>("ormqr", &call.b)?, T::one());
    let v = call.reflectors.address(0, 1, 0).cast::<T>();
    let top = |col| call.b.address(0, 0, col).cast::<T>();
    let len = int("ormqr", call.b.rows - 1)?;
    // SAFETY: `v` and each column of `b` have `len` entries below their first, which in `v` counts
    // as one and is not read.
    unsafe {
        let tau = *call.tau.ptr.cast::<T>();
        let tau = if call.adjoint { tau.conj() } else { tau };
        let mut dots = [T::zero(); FEW_COLUMNS];
        (0..call.b.cols).for_each(|col| dots[col] = (*top(col)).conj());
        if m > 1 {
            let (one, trans, to) = (one.constant(), Transpose::Conjugate, dots.as_mut_ptr());
            mkl.gemv(ColMajor, trans, len, n, one, b.add(1), ldb, v, 1, one, to, 1)?;
        }
        for (col, dot) in dots[..call.b.cols].iter().enumerate() {
            let step = -tau * dot.conj();
            *top(col) += step;
            mkl.axpy(len, step.constant(), v, 1, top(col).add(1), 1)?;
        }
    }
    Ok(())
}
