//! The MKL engine, and the default `Cpu`, beside CBLAS and LAPACKE.

use std::hint::black_box;
use std::mem::transmute_copy;

use orthant::prelude::*;
use orthant_mkl::Mkl;

use crate::compare::{Bench, Work};
use crate::ours::Routine;

pub const COLUMN_MAJOR: i32 = 102;
const NO_TRANSPOSE: i32 = 111;

type P = *mut f64;
type Gemm = unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, f64, P, i32, P, i32, f64, P, i32);
type Getrf = unsafe extern "C" fn(i32, i32, i32, P, i32, *mut i32) -> i32;
type Potrf = unsafe extern "C" fn(i32, u8, i32, P, i32) -> i32;
type Geqrf = unsafe extern "C" fn(i32, i32, i32, P, i32, P, P, i32) -> i32;
type Syevd = unsafe extern "C" fn(i32, u8, u8, i32, P, i32, P, P, i32, *mut i32, i32) -> i32;
type Gesdd =
    unsafe extern "C" fn(i32, u8, i32, i32, P, i32, P, P, i32, P, i32, P, i32, *mut i32) -> i32;

pub fn register(bench: &mut Bench) {
    let mkl = match Cpu::mkl() {
        Ok(mkl) => mkl,
        Err(reason) => return eprintln!("no `mkl` or `cpu` cases: {reason}"),
    };
    bench.case("cpu/gemm/4", "dgemm", || [tiny_gemm(), direct(Routine::Gemm, 4)]);
    for (routine, name) in Routine::ALL {
        let peer = ["dgemm", "dgetrf", "dpotrf", "dgeqrf", "dsyevd", "dgesdd"][routine as usize];
        for n in [1024, 2048] {
            bench.case(&format!("mkl/{name}/{n}"), peer, || {
                [routine.work(&mkl, n), direct(routine, n)]
            });
        }
        for n in [16, 64, 256, 1024, 2048] {
            bench.case(&format!("cpu/{name}/{n}"), peer, || {
                [routine.work(&Cpu::default(), n), direct(routine, n)]
            });
        }
    }
}

fn tiny_gemm() -> Work {
    let (a, mut c) = (Routine::Gemm.input(&Cpu::default(), 4), Matrix::zeros(4, 4));
    Box::new(move || black_box(&mut c).gemm(1.0, black_box(&a), black_box(&a), 0.0).unwrap())
}

/// A function of the loaded MKL.
///
/// # Safety
/// `F` is its type.
pub unsafe fn function<F>(name: &str) -> F {
    let symbol = Mkl::load().unwrap().symbol(name).expect(name);
    // SAFETY: the caller vouches for the type.
    unsafe { transmute_copy(&symbol) }
}

/// Copies the input and calls MKL, with every workspace made beforehand.
fn direct(routine: Routine, order: usize) -> Work {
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
