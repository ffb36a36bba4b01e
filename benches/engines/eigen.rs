//! Eigenproblems and matrix functions beside the LAPACK drivers of MKL.
//!
//! LAPACK has no driver for the functions, so their peer is the decomposition that they start with.

use std::hint::black_box;
use std::ptr::null_mut;

use orthant::prelude::*;

use crate::compare::{Bench, Work};
use crate::mkl::{COLUMN_MAJOR, function};
use crate::ours::Routine;

type P = *mut f64;
type I = *mut i32;
type Geev = unsafe extern "C" fn(i32, u8, u8, i32, P, i32, P, P, P, i32, P, i32, P, i32) -> i32;
type Gees = unsafe extern "C" fn(i32, u8, u8, P, i32, P, i32, I, P, P, P, i32, P, i32, I) -> i32;
#[rustfmt::skip]
type Ggev = unsafe extern "C" fn(
    i32, u8, u8, i32, P, i32, P, i32, P, P, P, P, i32, P, i32, P, i32,
) -> i32;
type Sygvd = unsafe extern "C" fn(i32, i32, u8, u8, i32, P, i32, P, i32, P, P, i32, I, i32) -> i32;
#[rustfmt::skip]
type Syevr = unsafe extern "C" fn(
    i32, u8, u8, u8, i32, P, i32, f64, f64, i32, i32, f64, I, P, P, i32, I, P, i32, I, i32,
) -> i32;

/// A driver, with its flag for the vectors.
#[derive(Clone, Copy)]
enum Driver {
    Geev(u8),
    Gees,
    Ggev,
    Sygvd(u8),
    /// For the lowest of every so many values.
    Syevr(usize),
}

type Ours = fn(&Matrix<f64>, &Matrix<f64>) -> Result<()>;

fn done<R>(result: Result<R>) -> Result<()> {
    black_box(result).map(drop)
}

const CASES: [(&str, &str, Driver, Ours); 11] = [
    ("eig", "dgeev", Driver::Geev(b'V'), |a, _| done(a.eig())),
    ("eigvals", "dgeev", Driver::Geev(b'N'), |a, _| done(a.eigvals())),
    ("schur", "dgees", Driver::Gees, |a, _| done(a.schur())),
    ("eig_generalized", "dggev3", Driver::Ggev, |a, b| done(a.eig_generalized(b))),
    ("eigh_generalized", "dsygvd", Driver::Sygvd(b'V'), |a, b| done(a.eigh_generalized(b))),
    ("eigvalsh_generalized", "dsygvd", Driver::Sygvd(b'N'), |a, b| done(a.eigvalsh_generalized(b))),
    ("eigh_range/64th", "dsyevr", Driver::Syevr(64), |a, _| done(a.eigh_range(..a.nrows() / 64))),
    ("eigh_range/4th", "dsyevr", Driver::Syevr(4), |a, _| done(a.eigh_range(..a.nrows() / 4))),
    ("sqrtm", "dgees alone", Driver::Gees, |a, _| done(a.sqrtm())),
    ("logm", "dgees alone", Driver::Gees, |a, _| done(a.logm())),
    ("solve_lyapunov", "dgees alone", Driver::Gees, |a, q| done(a.solve_lyapunov(q))),
];

pub fn register(bench: &mut Bench) {
    let Ok(mkl) = Cpu::mkl() else { return };
    let sizes = [("mkl", &mkl, 512), ("mkl", &mkl, 2048), ("native", &Cpu::native(), 1024)];
    for (name, peer, driver, ours) in CASES {
        for (engine, device, n) in sizes {
            bench.case(&format!("{engine}/{name}/{n}"), peer, || {
                let [a, b] = driver.inputs(device, n);
                [Box::new(move || ours(&a, &b).unwrap()), driver.direct(n)]
            });
        }
    }
}

impl Driver {
    fn inputs(self, device: &Cpu, n: usize) -> [Matrix<f64>; 2] {
        let is_symmetric = matches!(self, Self::Sygvd(_) | Self::Syevr(_));
        let mut a = if is_symmetric { Routine::Eigh } else { Routine::Lu }.input(device, n);
        if let Self::Gees = self {
            // This moves the eigenvalues away from the negative axis.
            a.diag_mut().add_assign(2.0 * (n as f64).sqrt()).unwrap();
        }
        [a, Routine::Cholesky.input(device, n)]
    }

    /// Copies the inputs and calls MKL, with every workspace made beforehand.
    fn direct(self, order: usize) -> Work {
        let inputs = self.inputs(&Cpu::default(), order);
        let (mut copies, mut vectors) = (inputs.clone(), inputs[0].clone());
        let mut values = Vector::<f64>::zeros(3 * order);
        let mut work = Vector::<f64>::zeros(3 * order * order + 1024 * order);
        let mut integers = vec![0; 12 * order + 1];
        let (n, len, layout) = (order as i32, work.len() as i32, COLUMN_MAJOR);
        let used = if matches!(self, Self::Ggev | Self::Sygvd(_)) { 2 } else { 1 };
        // SAFETY: the types are those of MKL's headers, and the arrays are as large as its manual asks.
        Box::new(move || unsafe {
            let pointers @ [a, b] = copies.each_mut().map(|copy| copy.as_mut_ptr());
            for (to, from) in pointers.iter().zip(&inputs).take(used) {
                to.copy_from_nonoverlapping(from.as_ptr(), from.len());
            }
            let (v, work, w) = (vectors.as_mut_ptr(), work.as_mut_ptr(), values.as_mut_ptr());
            let (wi, beta, count) = (w.add(order), w.add(2 * order), integers.as_mut_ptr());
            let (support, ints) = (count.add(1), count.add(1 + 2 * order));
            #[rustfmt::skip]
            let info = match self {
                Self::Geev(job) => function::<Geev>("LAPACKE_dgeev_work")(
                    layout, b'N', job, n, a, n, w, wi, v, n, v, n, work, len,
                ),
                Self::Gees => function::<Gees>("LAPACKE_dgees_work")(
                    layout, b'V', b'N', null_mut(), n, a, n, count, w, wi, v, n, work, len, ints,
                ),
                Self::Ggev => function::<Ggev>("LAPACKE_dggev3_work")(
                    layout, b'N', b'V', n, a, n, b, n, w, wi, beta, v, n, v, n, work, len,
                ),
                Self::Sygvd(job) => function::<Sygvd>("LAPACKE_dsygvd_work")(
                    layout, 1, job, b'L', n, a, n, b, n, w, work, len, ints, 10 * n,
                ),
                Self::Syevr(share) => function::<Syevr>("LAPACKE_dsyevr_work")(
                    layout, b'V', b'I', b'L', n, a, n, 0.0, 0.0, 1, n / share as i32, 0.0, count,
                    w, v, n, support, work, len, ints, 10 * n,
                ),
            };
            assert_eq!(info, 0);
        })
    }
}
