//! Eigenproblems of general matrices, and parts of a Hermitian spectrum.
//!
//! Each function here has the contract of [`Engine::run`](orthant_core::Engine::run), with `T` the
//! call's scalar type.

use std::ptr::null_mut;
use std::slice;

use orthant_core::call::{Eig, EighPart, Herk, Part, Schur};
use orthant_core::{Operand, Real, Region, Result, Scalar, Uplo};
use orthant_host::Threads;

use crate::ffi::{Char, Int, Number, flag, int, matrix, put_index};
use crate::table::Table;
use crate::workspace::{Scratch, copy, length, with_work};
use crate::{blas, spectral};

/// Bisection and inverse iteration beat the whole decomposition up to one value in so many:
/// without vectors, and with them. See `eigh_range` in the bench `routines`.
const WORTHWHILE_SHARE: [usize; 2] = [8, 2];

/// The loss of orthogonality, in units of `n·ε`, from which `syevr`'s vectors are discarded.
const ORTHOGONALITY: f64 = 4.0;

/// The eigenvalues of a call, and the two arrays in which LAPACK's real routines return them.
struct Values<T> {
    to: Operand,
    parts: Scratch<T>,
}

impl<T: Number> Values<T> {
    fn new(to: Operand) -> Result<Self> {
        let parts = Scratch::<T>::new(2 * to.rows)?;
        // SAFETY: both have these lengths. `ggev3` reads its values before it has written them.
        unsafe {
            parts.ptr().write_bytes(0, 2 * to.rows);
            to.ptr.cast::<T::Complex>().write_bytes(0, to.rows);
        }
        Ok(Self { to, parts })
    }

    /// The addresses of the real parts, the imaginary parts, and the complex values.
    fn pointers(&self) -> (*mut T, *mut T, *mut T) {
        (self.parts.ptr(), self.parts.ptr().wrapping_add(self.to.rows), self.to.ptr.cast())
    }

    unsafe fn finish(self) {
        let (re, im, _) = self.pointers();
        for i in (0..self.to.rows).filter(|_| !T::IS_COMPLEX) {
            // SAFETY: each of the three arrays has an entry for each row.
            unsafe {
                let value =
                    T::Complex::from_parts((*re.add(i)).widen().re, (*im.add(i)).widen().re);
                self.to.ptr.cast::<T::Complex>().add(i).write(value);
            }
        }
    }
}

/// The job flag and the address of packed vectors.
fn vectors<T>(wanted: Option<Operand>) -> (Char, *mut T) {
    wanted.map_or((flag(b'N'), null_mut()), |v| (flag(b'V'), v.ptr.cast()))
}

pub(crate) unsafe fn eig<T: Number>(mkl: &Table, call: &Eig) -> Result<()> {
    let (op, len) = (if call.pencil.is_some() { "ggev" } else { "geev" }, call.a.rows);
    let (n, _, a, _) = matrix::<T>(op, &call.a)?;
    let (values, rwork) = (Values::<T>::new(call.values)?, Scratch::new(8 * len)?);
    let ((re, im, w), rwork) = (values.pointers(), rwork.ptr());
    let ((jl, vl), (jr, vr)) = (vectors(call.left), vectors(call.right));
    let pencil = call.pencil.map(|(b, beta)| (b.ptr.cast::<T>(), beta.ptr.cast::<T>()));
    // SAFETY: the arguments describe the call's operands, which are packed, and the workspaces.
    unsafe {
        pencil.iter().for_each(|(_, beta)| beta.write_bytes(0, len));
        let info = with_work(op, 8 * len, &|work, lwork| match (pencil, T::IS_COMPLEX) {
            (None, false) => mkl.geev_real(jl, jr, n, a, n, re, im, vl, n, vr, n, work, lwork),
            (None, true) => mkl.geev_complex(jl, jr, n, a, n, w, vl, n, vr, n, work, lwork, rwork),
            (Some((b, beta)), false) => {
                mkl.ggev3_real(jl, jr, n, a, n, b, n, re, im, beta, vl, n, vr, n, work, lwork)
            }
            (Some((b, beta)), true) => {
                mkl.ggev3_complex(jl, jr, n, a, n, b, n, w, beta, vl, n, vr, n, work, lwork, rwork)
            }
        })?;
        values.finish();
        put_index(&call.info, info);
    }
    Ok(())
}

pub(crate) unsafe fn schur<T: Number>(mkl: &Table, call: &Schur) -> Result<()> {
    let (n, _, a, lda) = matrix::<T>("gees", &call.a)?;
    let (values, rwork) = (Values::<T>::new(call.values)?, Scratch::new(call.a.rows)?);
    let ((re, im, w), rwork, z) = (values.pointers(), rwork.ptr(), call.z.ptr.cast());
    let (job, sort, mut sorted) = (flag(b'V'), flag(b'N'), 0);
    let (sdim, bwork) = (&raw mut sorted, null_mut());
    // SAFETY: the arguments describe the call's operands and the workspaces. With no sorting,
    // neither the function nor `bwork` is used.
    unsafe {
        let info = with_work("gees", 3 * call.a.rows, &|work, lwork| {
            if T::IS_COMPLEX {
                mkl.gees_complex(
                    job, sort, None, n, a, lda, sdim, w, z, n, work, lwork, rwork, bwork,
                )
            } else {
                mkl.gees_real(job, sort, None, n, a, lda, sdim, re, im, z, n, work, lwork, bwork)
            }
        })?;
        values.finish();
        put_index(&call.info, info);
    }
    Ok(())
}

/// By `syevr`, which can lose orthogonality and still report success. It works on a copy, so that
/// the whole problem can be solved instead.
pub(crate) unsafe fn eigh_part<T: Number>(
    mkl: &Table,
    call: &EighPart,
    threads: &Threads,
) -> Result<()> {
    let (whole, n) = (&call.whole, call.whole.a.rows);
    let (most, worthwhile) = match call.part {
        Part::Places(start, end) => {
            (end - start, (end - start) * WORTHWHILE_SHARE[usize::from(whole.vectors)] <= n)
        }
        Part::Values(low, high) => (n, T::Real::from_f64(low) < T::Real::from_f64(high)),
    };
    // SAFETY: the scratch matrices have the shapes that they are given, and `syevr` has written
    // `count` columns of the second.
    unsafe {
        if worthwhile {
            let (a, z) = (Scratch::<T>::new(n * n)?, Scratch::<T>::new(n * most)?);
            copy::<T>(&whole.a, Region::Lower, &Operand::matrix(a.ptr(), n, n));
            if let Some(count) = heevr(mkl, call, a.ptr(), z.ptr())? {
                let z = Operand::matrix(z.ptr(), n, if whole.vectors { count } else { 0 });
                if is_orthonormal(mkl, z, a.ptr())? {
                    copy::<T>(&z, Region::All, &whole.a.block(0..n, 0..z.cols));
                    put_index(&call.count, count);
                    put_index(&whole.info, 0);
                    return Ok(());
                }
            }
        }
        spectral::eigh::<T>(mkl, whole, threads)
    }
}

/// The number of values, unless the routine has failed. `a` and `z` are packed.
unsafe fn heevr<T: Number>(
    mkl: &Table,
    call: &EighPart,
    a: *mut T,
    z: *mut T,
) -> Result<Option<usize>> {
    const OP: &str = "heevr";
    let (len, w) = (call.whole.a.rows, call.whole.values.ptr.cast::<T::Real>());
    let (range, [vl, vu], [il, iu]) = match call.part {
        Part::Places(start, end) => (b'I', [0.0; 2], [int(OP, start + 1)?, int(OP, end)?]),
        Part::Values(low, high) => (b'V', [low, high], [1; 2]),
    };
    let [vl, vu, tol] = [vl, vu, 0.0].map(T::Real::from_f64);
    let [job, range, uplo] = [if call.whole.vectors { b'V' } else { b'N' }, range, b'L'].map(flag);
    let (n, mut count, support) = (int(OP, len)?, 0, Scratch::new(2 * len)?);
    let (m, isuppz) = (&raw mut count, support.ptr());
    // SAFETY: the arguments describe the matrices, the call's values and the workspaces.
    let routine = |work, rwork, iwork, [lwork, lrwork, liwork]: [Int; 3]| unsafe {
        if T::IS_COMPLEX {
            mkl.heevr(
                job, range, uplo, n, a, n, vl, vu, il, iu, tol, m, w, z, n, isuppz, work, lwork,
                rwork, lrwork, iwork, liwork,
            )
        } else {
            mkl.syevr(
                job, range, uplo, n, a, n, vl, vu, il, iu, tol, m, w, z, n, isuppz, work, lwork,
                iwork, liwork,
            )
        }
    };
    let mut asked = (T::zero(), T::Real::default(), 0);
    routine(&raw mut asked.0, &raw mut asked.1, &raw mut asked.2, [-1; 3])?;
    let lengths = [
        length(OP, 26 * len, asked.0)?,
        length(OP, 24 * len, asked.1)?,
        length(OP, 10 * len, f64::from(asked.2))?,
    ];
    let [work, rwork, iwork] = lengths.map(|len| len as usize);
    let (work, rwork, iwork) = (Scratch::new(work)?, Scratch::new(rwork)?, Scratch::new(iwork)?);
    let info = routine(work.ptr(), rwork.ptr(), iwork.ptr(), lengths)?;
    let complete = range == flag(b'V') || count == iu - il + 1;
    Ok((info == 0 && complete).then_some(count as usize))
}

/// `room` holds an entry for each pair of columns.
unsafe fn is_orthonormal<T: Number>(mkl: &Table, z: Operand, room: *mut T) -> Result<bool> {
    let (k, limit) = (z.cols, ORTHOGONALITY * z.rows as f64 * T::DTYPE.epsilon());
    if k == 0 {
        return Ok(true);
    }
    let (a, c) = (z.t().conjugate(), Operand::matrix(room, k, k));
    // SAFETY: the caller vouches for both matrices, and the triangle is read after it is written.
    unsafe {
        blas::herk::<T>(mkl, &Herk { alpha: 1.0, a, beta: 0.0, c, uplo: Uplo::Upper })?;
        Ok((0..k).all(|j| {
            let column = slice::from_raw_parts(room.add(j * k), j + 1);
            let errors = column[..j].iter().copied().chain([column[j] - T::one()]);
            errors.map(|error| error.abs().to_f64()).all(|error| error <= limit)
        }))
    }
}
