//! A few calls whose results are known in closed form, judged on the host by plain loops.

use std::f64::consts::PI;

use super::Finding;
use crate::prelude::*;

/// Large enough to reach the engine's library, past our own kernels for tiny matrices.
const N: usize = 96;

/// Of the largest entry. The matrix has a condition number of 1.5e4.
const TOLERANCE: f64 = 1e-9;

/// Lost by TF32 and by half precision, and kept by `f32`.
const LOW_BIT: f32 = 1.0 / 8192.0;

type Check = fn(&Matrix<f64, AnyDevice>) -> Result<f64>;

const CHECKS: [(&str, Check); 8] = [
    ("the f64 product", |a| {
        let sums = a.matmul(&Matrix::from_fn(N, N, |_, _| 1.0).to(a.device())?)?;
        Ok(error(sums.to_cpu()?.into_vec(), &|k| row_sum(k % N)))
    }),
    ("the f32 product", |a| {
        let scale = Matrix::from_fn(N, N, |i, j| if i == j { 1.0 + LOW_BIT } else { 0.0 });
        let single = Matrix::from_fn(N, N, |i, j| entry(i, j) as f32).to(a.device())?;
        let product = single.matmul(&scale.to(a.device())?)?.to_cpu()?;
        // Each entry has 7 + 14 bits, so it is exact.
        let want = |k| entry(k % N, k / N) * f64::from(1.0 + LOW_BIT);
        Ok(error(product.iter().map(f64::from).collect(), &want))
    }),
    ("exp", |a| {
        let got = (-a).exp().eval()?.to_cpu()?;
        Ok(error(got.into_vec(), &|k| (-entry(k % N, k / N)).exp()))
    }),
    ("LU", |a| is_ones(a.lu()?.solve(&*row_sums(a)?)?)),
    ("Cholesky", |a| is_ones(a.cholesky()?.solve(&*row_sums(a)?)?)),
    ("QR", |a| is_ones(a.qr()?.solve(&*row_sums(a)?)?)),
    ("eigh", |a| Ok(error(a.eigh()?.values().to_cpu()?.into_vec(), &|k| eigenvalue(N - 1 - k)))),
    ("SVD", |a| Ok(error(a.svd()?.s().to_cpu()?.into_vec(), &eigenvalue))),
];

/// The checks that fail.
pub(super) fn run(device: &AnyDevice) -> Vec<Finding> {
    let a = Matrix::from_fn(N, N, entry).to(device);
    let failures = CHECKS.iter().filter_map(|(name, check)| {
        match a.as_ref().map_err(Clone::clone).and_then(check) {
            Ok(error) if error <= TOLERANCE => None,
            Ok(error) => Some(format!("{name} has a relative error of {error:.1e}")),
            Err(error) => Some(format!("{name} fails: {error}")),
        }
    });
    let cure = "unset the variables that change precision, and reinstall the engine's libraries; \
                if it stays, please report it with this text";
    failures.map(|problem| Finding::new("self-test", problem, cure)).collect()
}

/// The matrix min(i, j), counted from one, which is positive definite.
fn entry(i: usize, j: usize) -> f64 {
    (i.min(j) + 1) as f64
}

fn row_sum(i: usize) -> f64 {
    (0..N).map(|j| entry(i, j)).sum()
}

/// In descending order.
fn eigenvalue(k: usize) -> f64 {
    0.25 / ((2 * k + 1) as f64 * PI / (4 * N + 2) as f64).sin().powi(2)
}

fn row_sums(a: &Matrix<f64, AnyDevice>) -> Result<Vector<f64, AnyDevice>> {
    Vector::from_fn(N, row_sum).to(a.device())
}

fn is_ones(x: Vector<f64, AnyDevice>) -> Result<f64> {
    Ok(error(x.to_cpu()?.into_vec(), &|_| 1.0))
}

/// The largest error over the largest wanted entry; NaN if there is one.
fn error(got: Vec<f64>, want: &dyn Fn(usize) -> f64) -> f64 {
    let scale = (0..got.len()).map(|k| want(k).abs()).fold(0.0, f64::max);
    let errors = got.iter().enumerate().map(|(k, got)| (got - want(k)).abs());
    errors.max_by(f64::total_cmp).unwrap_or(f64::NAN) / scale
}
