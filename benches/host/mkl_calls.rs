//! Direct calls to CBLAS and LAPACKE, for one matrix.

use orthant::prelude::*;

use crate::shared::ours::Routine;
use crate::shared::{COLUMN_MAJOR, Work, function};

const NO_TRANSPOSE: i32 = 111;

type P = *mut f64;
type Gemm = unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, f64, P, i32, P, i32, f64, P, i32);
type Getrf = unsafe extern "C" fn(i32, i32, i32, P, i32, *mut i32) -> i32;
type Potrf = unsafe extern "C" fn(i32, u8, i32, P, i32) -> i32;
type Geqrf = unsafe extern "C" fn(i32, i32, i32, P, i32, P, P, i32) -> i32;
type Gels = unsafe extern "C" fn(i32, u8, i32, i32, i32, P, i32, P, i32, P, i32) -> i32;
type Syevd = unsafe extern "C" fn(i32, u8, u8, i32, P, i32, P, P, i32, *mut i32, i32) -> i32;
type Gesdd =
    unsafe extern "C" fn(i32, u8, i32, i32, P, i32, P, P, i32, P, i32, P, i32, *mut i32) -> i32;

/// Copies the input and calls MKL, with every workspace made beforehand.
pub fn direct(routine: Routine, order: usize) -> Work {
    let mut input = routine.input(&Cpu::default(), order);
    let (mut copy, mut u, mut vh) = (input.clone(), input.clone(), input.clone());
    let mut values = Vector::<f64>::zeros(order);
    let mut work = Vector::<f64>::zeros(5 * order * order + 512 * order);
    let mut integers = vec![0; 8 * order + 8];
    let (n, len, layout) = (order as i32, work.len() as i32, COLUMN_MAJOR);
    // SAFETY: the types are those of MKL's headers, and the arrays are as large as its manual asks.
    unsafe {
        if routine == Routine::Gemm {
            let (gemm, no): (Gemm, _) = (function("cblas_dgemm"), NO_TRANSPOSE);
            return Box::new(move || {
                let (a, c) = (input.as_mut_ptr(), copy.as_mut_ptr());
                gemm(layout, no, no, n, n, n, 1.0, a, n, a, n, 0.0, c, n);
            });
        }
        let getrf: Getrf = function("LAPACKE_dgetrf_work");
        let potrf: Potrf = function("LAPACKE_dpotrf_work");
        let geqrf: Geqrf = function("LAPACKE_dgeqrf_work");
        let syevd: Syevd = function("LAPACKE_dsyevd_work");
        let gesdd: Gesdd = function("LAPACKE_dgesdd_work");
        Box::new(move || {
            let (a, w, work, ints) =
                (copy.as_mut_ptr(), values.as_mut_ptr(), work.as_mut_ptr(), integers.as_mut_ptr());
            a.copy_from_nonoverlapping(input.as_ptr(), input.len());
            let info = match routine {
                Routine::Lu => getrf(layout, n, n, a, n, ints),
                Routine::Cholesky => potrf(layout, b'L', n, a, n),
                Routine::Qr => geqrf(layout, n, n, a, n, w, work, len),
                Routine::Eigh => syevd(layout, b'V', b'L', n, a, n, w, work, len, ints, 8 * n + 8),
                _ => gesdd(
                    layout,
                    b'S',
                    n,
                    n,
                    a,
                    n,
                    w,
                    u.as_mut_ptr(),
                    n,
                    vh.as_mut_ptr(),
                    n,
                    work,
                    len,
                    ints,
                ),
            };
            assert_eq!(info, 0);
        })
    }
}

/// Copies both inputs and calls `dgels`, with the workspace that it asks for.
pub fn least_squares(a: Matrix<f64>, b: Vector<f64>) -> Work {
    let (mut matrix, mut rhs) = (a.clone(), b.clone());
    let (m, n) = (a.nrows() as i32, a.ncols() as i32);
    // SAFETY: the type is that of MKL's header, and the arrays are as large as its manual asks.
    unsafe {
        let gels: Gels = function("LAPACKE_dgels_work");
        let solve = move |a, b, work, len| {
            assert_eq!(gels(COLUMN_MAJOR, b'N', m, n, 1, a, m, b, m, work, len), 0);
        };
        let mut len = 0.0;
        solve(matrix.as_mut_ptr(), rhs.as_mut_ptr(), &raw mut len, -1);
        let mut work = vec![0.0; len as usize];
        Box::new(move || {
            matrix.as_mut_ptr().copy_from_nonoverlapping(a.as_ptr(), a.len());
            rhs.as_mut_ptr().copy_from_nonoverlapping(b.as_ptr(), b.len());
            solve(matrix.as_mut_ptr(), rhs.as_mut_ptr(), work.as_mut_ptr(), len as i32);
        })
    }
}
