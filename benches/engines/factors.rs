//! The pivoted factorisations and the drivers, beside MKL's LAPACK routine for the same work.
//!
//! The `embedded` cases run the native engine against the same peer.

use std::hint::black_box;

use orthant::prelude::*;
use orthant::{Ldl, PivotedCholesky, PivotedQr, QrVariant};

use crate::compare::{Bench, Work};
use crate::mkl::{COLUMN_MAJOR as LAYOUT, function};
use crate::ours::Routine;

const ORDER: usize = 2048;
const N: i32 = ORDER as i32;
/// The constraints, or the unknowns of the Gauss-Markov model.
const PART: usize = ORDER / 4;
/// The length of the workspace, which is enough for `dgesdd`.
const LWORK: i32 = 5 * N * N;

type P = *mut f64;
type I = *mut i32;
type Sytrf = unsafe extern "C" fn(i32, u8, i32, P, i32, I, P, i32) -> i32;
type Pstrf = unsafe extern "C" fn(i32, u8, i32, P, i32, I, I, f64, P) -> i32;
type Geqp3 = unsafe extern "C" fn(i32, i32, i32, P, i32, I, P, P, i32) -> i32;
type Gelqf = unsafe extern "C" fn(i32, i32, i32, P, i32, P, P, i32) -> i32;
type Ormqr = unsafe extern "C" fn(i32, u8, u8, i32, i32, i32, P, i32, P, P, i32, P, i32) -> i32;
type Gglse = unsafe extern "C" fn(i32, i32, i32, i32, P, i32, P, i32, P, P, P, P, i32) -> i32;
type Gelsd = unsafe extern "C" fn(i32, i32, i32, i32, P, i32, P, i32, P, f64, I, P, i32, I) -> i32;
#[rustfmt::skip]
type Gesvx = unsafe extern "C" fn(
    i32, u8, u8, i32, i32, P, i32, P, i32, I, *mut u8, P, P, P, i32, P, i32, P, P, P, P, I,
) -> i32;

/// Orthant's side, from a matrix and a vector.
type Ours = fn(Matrix<f64>, Vector<f64>) -> Work;

fn work<R>(mut run: impl FnMut() -> Result<R> + 'static) -> Work {
    Box::new(move || drop(black_box(run().unwrap())))
}

/// As in the direct calls, the factors go to memory that is there already.
fn again<F: 'static>(
    factors: Result<F>,
    refactor: fn(&mut F, &MatrixRef<f64>) -> Result<()>,
    a: Matrix<f64>,
) -> Work {
    let mut factors = factors.unwrap();
    work(move || refactor(&mut factors, &a))
}

pub fn register(bench: &mut Bench) {
    let Ok(mkl) = Cpu::mkl() else { return };
    let cases: [(&str, &str, Ours); 15] = [
        ("ldl", "dsytrf", |a, _| again(a.ldl(), Ldl::refactor, a)),
        ("cholesky_pivoted", "dpstrf", |a, _| {
            again(a.cholesky_pivoted(), PivotedCholesky::refactor, a)
        }),
        ("cholesky_pivoted_half_rank", "dpstrf", |a, _| {
            again(a.cholesky_pivoted(), PivotedCholesky::refactor, a)
        }),
        ("qr_pivoted", "dgeqp3", |a, _| again(a.qr_pivoted(), PivotedQr::refactor, a)),
        ("lq", "dgelqf", |a, _| again(a.lq(), QrVariant::refactor, a)),
        ("ql", "dgeqlf", |a, _| again(a.ql(), QrVariant::refactor, a)),
        ("rq", "dgerqf", |a, _| again(a.rq(), QrVariant::refactor, a)),
        ("apply_q", "dormqr", |mut a, _| {
            let qr = a.qr().unwrap();
            work(move || qr.implicit_q().apply_left(&mut a))
        }),
        ("solve", "dgesvx", |a, b| work(move || a.solve(&b))),
        ("solve_with", "dgesvx", |a, b| work(move || a.solve_with(&b, SolveOptions::new()))),
        ("solve_refined", "dgesvx", |a, b| {
            work(move || a.solve_with(&b, SolveOptions::new().refine(true)))
        }),
        ("lstsq", "dgelsd", |a, b| work(move || a.lstsq(&b))),
        ("lstsq_half_rank", "dgelsd", |a, b| work(move || a.lstsq(&b))),
        ("lstsq_constrained", "dgglse", |a, b| {
            work(move || a.lstsq_constrained(&b, &a.slice(..PART, ..), &b.slice(..PART)))
        }),
        ("lstsq_generalized", "dggglm", |a, b| {
            work(move || a.slice(.., ..PART).lstsq_generalized(&b, &a))
        }),
    ];
    for (name, peer, ours) in cases {
        for (engine, device) in [("mkl", mkl.clone()), ("embedded", Cpu::native())] {
            bench.case(&format!("{engine}/{name}/{ORDER}"), peer, || {
                let a = input(&device, name);
                let b = a.diag().try_clone().unwrap();
                [ours(a.clone(), b.clone()), direct(peer, a, b)]
            });
        }
    }
}

fn input(device: &Cpu, name: &str) -> Matrix<f64> {
    let like = match name {
        "ldl" => Routine::Eigh,
        "cholesky_pivoted" => Routine::Cholesky,
        _ => Routine::Qr,
    };
    let a = like.input(device, ORDER);
    let half = a.slice(.., ..ORDER / 2);
    if name.ends_with("half_rank") { (half * half.t()).eval().unwrap() } else { a }
}

/// Copies the input and calls MKL, with every workspace made beforehand.
fn direct(routine: &'static str, mut input: Matrix<f64>, rhs: Vector<f64>) -> Work {
    let (mut copy, mut second) = (input.clone(), input.clone());
    let (mut vectors, mut work) = (Matrix::<f64>::zeros(ORDER, 6), vec![0.0; LWORK as usize]);
    let (mut integers, symbol) = (vec![0; 128 * ORDER], format!("LAPACKE_{routine}_work"));
    if routine == "dormqr" {
        let (a, tau, work) = (input.as_mut_ptr(), vectors.as_mut_ptr(), work.as_mut_ptr());
        // SAFETY: as below.
        unsafe { function::<Gelqf>("LAPACKE_dgeqrf_work")(LAYOUT, N, N, a, N, tau, work, LWORK) };
    }
    // SAFETY: the types are those of MKL's headers, and the arrays are as large as its manual asks.
    Box::new(move || unsafe {
        let (a, other, work) = (copy.as_mut_ptr(), second.as_mut_ptr(), work.as_mut_ptr());
        let first = vectors.as_mut_ptr();
        let [tau, b, d, x, y, z] = [0, 1, 2, 3, 4, 5].map(|j| first.add(j * ORDER));
        integers[..ORDER].fill(0);
        let (ints, mut rank, p) = (integers.as_mut_ptr(), 0, PART as i32);
        let fill = |to: P, len| to.copy_from_nonoverlapping(input.as_ptr(), len);
        if routine != "dormqr" {
            fill(a, input.len());
        }
        [b, d].into_iter().for_each(|to| to.copy_from_nonoverlapping(rhs.as_ptr(), ORDER));
        let info = match routine {
            "dsytrf" => function::<Sytrf>(&symbol)(LAYOUT, b'L', N, a, N, ints, work, LWORK),
            // A rank below the order gives 1.
            "dpstrf" => {
                function::<Pstrf>(&symbol)(LAYOUT, b'L', N, a, N, ints, &mut rank, -1.0, work)
                    .min(0)
            }
            "dgeqp3" => function::<Geqp3>(&symbol)(LAYOUT, N, N, a, N, ints, tau, work, LWORK),
            "dormqr" => {
                let (ormqr, v) = (function::<Ormqr>(&symbol), input.as_mut_ptr());
                ormqr(LAYOUT, b'L', b'N', N, N, N, v, N, tau, a, N, work, LWORK)
            }
            "dgesvx" => {
                let (gesvx, mut equed, more) = (function::<Gesvx>(&symbol), 0, ints.add(ORDER));
                let (rcond, ferr, berr) = (tau, tau.add(1), tau.add(2));
                #[rustfmt::skip]
                let info = gesvx(
                    LAYOUT, b'E', b'N', N, 1, a, N, other, N, ints, &mut equed, y, z, b, N, x, N,
                    rcond, ferr, berr, work, more,
                );
                info
            }
            "dgelsd" => {
                let (gelsd, cutoff) = (function::<Gelsd>(&symbol), ORDER as f64 * f64::EPSILON);
                gelsd(LAYOUT, N, N, 1, a, N, b, N, x, cutoff, &mut rank, work, LWORK, ints)
            }
            "dgglse" => {
                fill(other, input.len());
                function::<Gglse>(&symbol)(LAYOUT, N, N, p, a, N, other, N, b, d, x, work, LWORK)
            }
            "dggglm" => {
                fill(other, ORDER * PART);
                function::<Gglse>(&symbol)(LAYOUT, N, p, N, other, N, a, N, b, x, y, work, LWORK)
            }
            _ => function::<Gelqf>(&symbol)(LAYOUT, N, N, a, N, tau, work, LWORK),
        };
        assert_eq!(info, 0);
    })
}
