//! Products, factorisations and solves. `scripts/peers/algebra.py` has their twins.

use orthant::prelude::*;

use crate::{Case, Outcome};

type Mat = Matrix<f64, AnyDevice>;
type Items = Batch<f64, AnyDevice>;

pub fn find(work: &str) -> Option<fn(&Case) -> Outcome> {
    Some(match work {
        "gemm" => gemm,
        "split_gemm" => split_gemm,
        "lu" => |case| on(case, general(case)?, |a| a.lu(), |lu| Ok(lu.slogdet()?.1)),
        "cholesky" => |case| on(case, definite(case)?, |a| a.cholesky(), |c| Ok(c.slogdet()?.1)),
        "qr_r" => |case| on(case, general(case)?, |a| a.qr()?.r(), |r| r.diag().sum()),
        "qr" => |case| on(case, general(case)?, |a| a.qr()?.into_parts(), |(_, r)| r.diag().sum()),
        "eigh" => |case| on(case, symmetric(case)?, |a| a.eigh(), |e| e.values().abs().sum()),
        "eigvalsh" => |case| on(case, symmetric(case)?, |a| a.eigvalsh(), |w| w.abs().sum()),
        "svd" => |case| on(case, general(case)?, |a| a.svd(), |svd| svd.s().sum()),
        "graded_svd" => |case| on(case, graded(case, 15)?, |a| a.svd(), |svd| svd.s().sum()),
        "cholesky_inv" => |case| on(case, definite(case)?.cholesky()?, |c| c.inv(), |x| x.norm()),
        "solve" => |case| system(case, |a, b| a.solve(b)),
        "raw_solve" => |case| system(case, |a, b| a.lu()?.solve(b)),
        "lstsq" => |case| system(case, |a, b| Ok(a.lstsq(b)?.into_solution())),
        "batch_solve" => batch_solve,
        "batch_cholesky" => {
            |case| on(case, items(case)?, |a| a.cholesky()?.into_parts(), |l| l.abs().sum())
        }
        "batch_inv" => |case| on(case, items(case)?, |a| a.inv(), |x| x.abs().sum()),
        "batch_qr" => {
            |case| on(case, items(case)?, |a| a.qr()?.into_parts(), |(_, r)| r.abs().sum())
        }
        "batch_eigh" => |case| on(case, items(case)?, |a| a.eigh(), |e| e.values().norm()),
        "batch_svd" => |case| on(case, general_items(case)?, |a| a.svd(), |svd| svd.s().sum()),
        _ => return None,
    })
}

fn on<A, R>(case: &Case, a: A, run: fn(&A) -> Result<R>, check: fn(R) -> Result<f64>) -> Outcome {
    case.time(|| run(&a), check)
}

fn centred(case: &Case, rows: usize, cols: usize, seed: f64) -> Result<Mat> {
    (case.noise(rows * cols, seed)? - 0.5).reshape((rows, cols)).eval()
}

/// `n` columns, each of which comes `repeats` times, and `n` rows unless there are `rows`. With
/// `digits`, a tall matrix has about that power of ten as its condition.
fn general(case: &Case) -> Result<Mat> {
    let [rows, n, repeats, digits] = ["rows", "n", "repeats", "digits"].map(|name| case.size(name));
    let ones = Matrix::from_fn(1, repeats, |_, _| 1.0).to(&case.device)?;
    let a = centred(case, rows.max(n), n / repeats, 0.0)?.kron(ones).eval()?;
    if digits == 1 { Ok(a) } else { a.matmul(&graded(case, digits)?) }
}

fn symmetric(case: &Case) -> Result<Mat> {
    let a = general(case)?;
    (&a + a.t()).eval()
}

fn definite(case: &Case) -> Result<Mat> {
    let n = case.size("n");
    (symmetric(case)? + case.device.identity::<f64>(n)? * n as f64).eval()
}

/// Singular values from 1 down to 10 to the minus `digits`, evenly on a logarithmic scale.
fn graded(case: &Case, digits: usize) -> Result<Mat> {
    let n = case.size("n");
    let (u, v) = (centred(case, n, n, 0.0)?.qr()?.q()?, centred(case, n, n, 0.5)?.qr()?.q()?);
    let step = -(digits as f64) * std::f64::consts::LN_10 / (n - 1) as f64;
    let values = (case.device.arange(n)?.cast::<f64>() * step).exp().eval()?;
    u.mul_elem(values.broadcast_rows()).eval()?.matmul(&v.t())
}

fn general_items(case: &Case) -> Result<Items> {
    let (count, n) = (case.size("count"), case.size("n"));
    (case.noise(count * n * n, 0.0)? - 0.5).reshape((count, n, n)).eval()
}

/// Positive definite ones.
fn items(case: &Case) -> Result<Items> {
    let (a, n) = (general_items(case)?, case.size("n"));
    (&a + a.t() + case.device.identity::<f64>(n)? * n as f64).eval()
}

/// One product for each of `calls`, with one wait at the end.
fn gemm(case: &Case) -> Outcome {
    let (a, calls) = (general(case)?, case.size("calls"));
    case.time(|| (1..calls).try_fold(a.matmul(&a)?, |_, _| a.matmul(&a)), |c| c.norm())
}

/// The rows of the left operand span 2⁴⁰. The number to check is the largest relative error of a
/// row.
fn split_gemm(case: &Case) -> Outcome {
    let (n, gpu) = (case.size("n"), AnyDevice::from(Gpu::builder(0).split_products(true).build()?));
    let scales = (case.noise(n, 0.25)? * 27.7).exp().eval()?;
    let a = general(case)?.mul_elem(scales.broadcast_cols()).cast::<f32>().eval()?.to(&gpu)?;
    let b = centred(case, n, n, 0.5)?.cast::<f32>().eval()?.to(&gpu)?;
    let exact = a.cast::<f64>().eval()?.matmul(&b.cast::<f64>().eval()?)?;
    let error = |c: Matrix<f32, _>| {
        (c.cast::<f64>() - &exact).per_row().norm().div_elem(exact.per_row().norm()).max()
    };
    case.time(|| a.matmul(&b), error)
}

type Column = Vector<f64, AnyDevice>;

fn system(case: &Case, solve: fn(&Mat, &Column) -> Result<Column>) -> Outcome {
    let a = general(case)?;
    let b = case.noise(a.nrows(), 0.5)?.eval()?;
    case.time(|| solve(&a, &b), |x| x.norm())
}

fn batch_solve(case: &Case) -> Outcome {
    let (a, count, n) = (items(case)?, case.size("count"), case.size("n"));
    let b = case.noise(count * n, 0.5)?.reshape((count, n, 1)).eval()?;
    case.time(|| a.solve(&b), |x| x.abs().sum())
}
