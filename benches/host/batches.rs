//! Batches of small matrices, beside MKL's batch routines and a threaded loop over faer.
//!
//! Every side keeps its input, and copies it on all threads. The peers' results go to memory that
//! is there already, and so do Orthant's factors; its `solve` allocates.

use std::hint::black_box;
use std::rc::Rc;

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt;
use faer::linalg::lu::partial_pivoting as lu;
use faer::{MatMut, Par};
use orthant::prelude::*;
use rayon::prelude::*;

use crate::compare::{Plan, Table, verdict};
use crate::shared::{COLUMN_MAJOR, Work, function, show};

const TARGET: f64 = 2.0;

/// `MKL_LOWER`.
const LOWER: i32 = 122;

type P = *mut f64;
type I = *const i32;
type Dcopy = unsafe extern "C" fn(i32, *const f64, i32, P, i32);
type Getrf = unsafe extern "C" fn(I, I, P, I, I, *mut i32, I, I, *mut i32);
type Getrs = unsafe extern "C" fn(*const u8, I, I, P, I, I, I, I, P, I, I, I, *mut i32);
type Potrf = unsafe extern "C" fn(*const u8, I, P, I, I, I, *mut i32);
type Format = unsafe extern "C" fn() -> i32;
type Repack = unsafe extern "C" fn(i32, i32, i32, *const P, i32, P, i32, i32, i32);
type CompactPotrf = unsafe extern "C" fn(i32, i32, i32, P, i32, *mut i32, i32, i32);

#[derive(Clone, Copy, PartialEq)]
enum Job {
    Lu,
    Solve,
    Cholesky,
}

/// The input that all sides share.
struct Case {
    job: Job,
    n: usize,
    items: usize,
    a: Batch<f64>,
    b: Batch<f64>,
}

pub fn run(plan: &Plan) {
    let items = if plan.full { 100_000 } else { 40 };
    let mut table = Table::new(&[
        "Case",
        "MKL, strided",
        "MKL, compact",
        "faer",
        "Default `Cpu`",
        "Ratio",
        "Target",
    ]);
    for (job, name) in [(Job::Lu, "lu"), (Job::Solve, "solve"), (Job::Cholesky, "cholesky")] {
        for n in [4, 8, 16] {
            let name = format!("batch/{name}/{items}x{n}");
            if !plan.picks(&name) {
                continue;
            }
            let case = Rc::new(Case::new(job, n, items));
            let [ours, strided, faer] = [ours, strided, faer].map(|side| side(case.clone()));
            // The compact LU does not pivot, so it does other work.
            let (ours, peers) = if job == Job::Cholesky {
                let [ours, strided, compact, faer] =
                    plan.time([ours, strided, compact(case), faer]);
                (ours, [Some(strided), Some(compact), Some(faer)])
            } else {
                let [ours, strided, faer] = plan.time([ours, strided, faer]);
                (ours, [Some(strided), None, Some(faer)])
            };
            let ratio = peers.into_iter().flatten().fold(f64::INFINITY, f64::min) / ours;
            let mut cells = vec![name];
            cells.extend(peers.map(|time| time.map(show).unwrap_or_default()));
            cells.extend([show(ours), format!("{ratio:.2}"), verdict(ratio, TARGET)]);
            table.row(&cells);
        }
    }
}

impl Case {
    fn new(job: Job, n: usize, items: usize) -> Self {
        let (mut a, mut b) = (Batch::<f64>::zeros(items, n, n), Batch::<f64>::zeros(items, n, 1));
        a.fill_normal(1).and_then(|()| b.fill_normal(2)).unwrap();
        if job == Job::Cholesky {
            a = (&a + a.t() + &Matrix::<f64>::identity(n) * 40.0).eval().unwrap();
        }
        Self { job, n, items, a, b }
    }
}

fn ours(case: Rc<Case>) -> Work {
    match case.job {
        Job::Lu => {
            let mut lu = case.a.lu().unwrap();
            Box::new(move || lu.refactor(&case.a).unwrap())
        }
        Job::Solve => Box::new(move || drop(black_box(case.a.solve(&case.b).unwrap()))),
        Job::Cholesky => {
            let mut cholesky = case.a.cholesky().unwrap();
            Box::new(move || cholesky.refactor(&case.a).unwrap())
        }
    }
}

fn strided(case: Rc<Case>) -> Work {
    let (mut factors, mut x) = (case.a.clone(), case.b.clone());
    let (mut pivots, mut info) = (vec![0; case.items * case.n], vec![0; case.items]);
    let [n, size, items] = [case.n, case.n * case.n, case.items].map(|count| count as i32);
    // SAFETY: the types are those of MKL's headers, and the arrays are as large as its manual asks.
    Box::new(move || unsafe {
        let (a, x, pivots) = (factors.as_mut_ptr(), x.as_mut_ptr(), pivots.as_mut_ptr());
        let (copy, status) = (function::<Dcopy>("cblas_dcopy"), info.as_mut_ptr());
        copy(size * items, case.a.as_ptr(), 1, a, 1);
        if case.job == Job::Cholesky {
            function::<Potrf>("dpotrf_batch_strided")(&b'L', &n, a, &n, &size, &items, status);
        } else {
            let getrf: Getrf = function("dgetrf_batch_strided");
            getrf(&n, &n, a, &n, &size, pivots, &n, &items, status);
        }
        if case.job == Job::Solve {
            copy(n * items, case.b.as_ptr(), 1, x, 1);
            let getrs: Getrs = function("dgetrs_batch_strided");
            getrs(&b'N', &n, &1, a, &n, &size, pivots, &n, x, &n, &n, &items, status);
        }
        assert_eq!(info[0], 0);
    })
}

/// Cholesky in MKL's own form with an item in each lane; packing is the copy.
fn compact(case: Rc<Case>) -> Work {
    let mut factors = case.a.clone();
    // A last group of eight is filled up.
    let mut packed = Batch::<f64>::zeros(case.items + 8, case.n, case.n);
    let [from, to] = [case.a.as_ptr().cast_mut(), factors.as_mut_ptr()].map(|first| {
        (0..case.items).map(|item| first.wrapping_add(item * case.n * case.n)).collect::<Vec<_>>()
    });
    // SAFETY: as in `strided`; the closure owns the arrays that `from` and `to` point into.
    Box::new(move || unsafe {
        let (n, items, mut info) = (case.n as i32, case.items as i32, 0);
        let format = function::<Format>("mkl_get_format_compact")();
        let packed = packed.as_mut_ptr();
        let packed = packed.add(packed.align_offset(64));
        let repack = |name, matrices: &[P]| {
            let repack: Repack = function(name);
            repack(COLUMN_MAJOR, n, n, matrices.as_ptr(), n, packed, n, format, items);
        };
        repack("mkl_dgepack_compact", &from);
        let potrf: CompactPotrf = function("mkl_dpotrf_compact");
        potrf(COLUMN_MAJOR, LOWER, n, packed, n, &raw mut info, format, items);
        repack("mkl_dgeunpack_compact", &to);
        assert!(info == 0 && factors[(case.items - 1, 0, 0)] < case.a[(case.items - 1, 0, 0)]);
    })
}

/// Each item is copied just before it is factored. A solve keeps no factors.
fn faer(case: Rc<Case>) -> Work {
    let (job, n, par) = (case.job, case.n, Par::Seq);
    let len = if job == Job::Solve { n } else { n * n };
    let (mut results, mut orders) = (vec![0.0; case.items * len], vec![0_usize; case.items * n]);
    let needs = StackReq::any_of(&[
        lu::factor::lu_in_place_scratch::<usize, f64>(n, n, par, Default::default()),
        lu::solve::solve_in_place_scratch::<usize, f64>(n, 1, par),
        llt::factor::cholesky_in_place_scratch::<f64>(n, par, Default::default()),
    ]);
    Box::new(move || {
        let (a, b) = (case.a.as_slice().unwrap(), case.b.as_slice().unwrap());
        let outputs = results.par_chunks_mut(len).zip(orders.par_chunks_mut(n));
        outputs.zip(a.par_chunks(n * n).zip(b.par_chunks(n))).with_min_len(64).for_each_init(
            || (MemBuffer::new(needs), vec![0.0; n * n], vec![0; n]),
            |(memory, spare, back), ((result, order), (a, b))| {
                let copy = if job == Job::Solve { &mut spare[..] } else { &mut *result };
                copy.copy_from_slice(a);
                let mut a = MatMut::from_column_major_slice_mut(copy, n, n);
                let stack = MemStack::new(memory);
                if job == Job::Cholesky {
                    let (plain, usual) = (Default::default(), Default::default());
                    llt::factor::cholesky_in_place(a, plain, par, stack, usual).unwrap();
                    return;
                }
                let (_, order) = lu::factor::lu_in_place(
                    a.as_mut(),
                    order,
                    back,
                    par,
                    stack,
                    Default::default(),
                );
                if job == Job::Solve {
                    result.copy_from_slice(b);
                    let lu = faer::MatRef::from_column_major_slice(spare, n, n);
                    let x = MatMut::from_column_major_slice_mut(result, n, 1);
                    lu::solve::solve_in_place(lu, lu, order, x, par, stack);
                }
            },
        );
    })
}
