//! One small program for each path through the drivers, from the upload to the download.

use orthant::prelude::*;

type M = Matrix<f64, AnyDevice>;
pub type Driver = fn(&AnyDevice) -> Result<Matrix<f64>>;

fn make(device: &AnyDevice, rows: usize, cols: usize, f: fn(usize, usize) -> f64) -> Result<M> {
    Matrix::from_fn(rows, cols, f).to(device)
}

/// Of full rank; positive definite if it is square.
fn plain(device: &AnyDevice, rows: usize, cols: usize) -> Result<M> {
    make(device, rows, cols, |i, j| 0.5_f64.powi(i.abs_diff(j) as i32))
}

fn huge(device: &AnyDevice, rows: usize, cols: usize) -> Result<M> {
    (&plain(device, rows, cols)? * 1e200).eval()
}

fn growing(device: &AnyDevice) -> Result<M> {
    make(device, 120, 120, |i, j| if i == j || j == 119 { 1.0 } else { -f64::from(i > j) })
}

/// Tridiagonal, with rows and columns of very different sizes.
fn uneven(device: &AnyDevice) -> Result<M> {
    make(device, 9, 9, |i, j| {
        [4.0, 1.0, 0.0][i.abs_diff(j).min(2)] * 1e15_f64.powi((i * i % 5 + j * j % 7) as i32)
    })
}

fn number(x: f64) -> Result<Matrix<f64>> {
    Ok(matrix![[x]])
}

/// The message's length stands for a refusal that the input deserves.
fn refusal<R>(result: Result<R>) -> Result<Matrix<f64>> {
    match result.err().expect("the input is refused") {
        error @ (Error::Vendor { .. }
        | Error::OutOfMemory { .. }
        | Error::DeviceLost { .. }
        | Error::Unsupported { .. }) => Err(error),
        error => number(error.to_string().len() as f64),
    }
}

pub const DRIVERS: &[(&str, Driver)] = &[
    ("strided transfers", |d| plain(d, 4, 3)?.reversed().to_cpu()?.t().to(d)?.to_cpu()),
    ("gemm", |d| {
        let (a, mut c) = (plain(d, 4, 4)?, d.identity(4)?);
        c.reversed_mut().gemm(2.0, &a.reversed(), &a.t(), 1.0)?;
        c.to_cpu()
    }),
    ("herk", |d| {
        let mut c = plain(d, 4, 4)?;
        c.hermitian_mut(Uplo::Upper).rank_update(2.0, &plain(d, 4, 3)?, 1.0)?;
        c.to_cpu()
    }),
    ("expression", |d| (plain(d, 4, 3)?.t() * plain(d, 4, 3)?.exp() + 1.0).eval()?.to_cpu()),
    ("norms", |d| number(plain(d, 4, 3)?.norm()? + plain(d, 4, 3)?.norm_1()?)),
    ("triangular", |d| plain(d, 4, 4)?.upper().solve(&plain(d, 4, 2)?)?.to_cpu()),
    ("lu", |d| plain(d, 4, 4)?.into_lu()?.solve_adjoint(&plain(d, 4, 2)?)?.to_cpu()),
    ("scaled lu", |d| huge(d, 4, 4)?.lu()?.inv()?.to_cpu()),
    ("lu's parts", |d| plain(d, 3, 4)?.lu()?.into_parts()?.2.to_cpu()),
    ("cholesky", |d| plain(d, 4, 4)?.into_cholesky()?.inv()?.to_cpu()),
    ("scaled cholesky", |d| huge(d, 4, 4)?.cholesky()?.l()?.to_cpu()),
    ("qr", |d| plain(d, 5, 3)?.into_qr()?.q_full()?.to_cpu()),
    ("scaled qr", |d| huge(d, 5, 3)?.qr()?.solve(&plain(d, 5, 2)?)?.to_cpu()),
    ("eigh", |d| huge(d, 4, 4)?.eigh()?.vectors().to_cpu()),
    ("eigvalsh", |d| plain(d, 4, 4)?.eigvalsh()?.as_col().to_cpu()),
    ("svd", |d| plain(d, 3, 5)?.svd_full()?.vh().to_cpu()),
    ("pinv", |d| huge(d, 5, 3)?.pinv()?.to_cpu()),
    ("rank", |d| number(plain(d, 5, 3)?.rank()? as f64)),
    ("solve", |d| plain(d, 33, 33)?.solve(&plain(d, 33, 2)?)?.to_cpu()),
    ("uneven solve", |d| uneven(d)?.solve(&plain(d, 9, 1)?)?.to_cpu()),
    ("growing solve", |d| growing(d)?.solve(&make(d, 120, 1, |i, _| (i as f64).sin())?)?.to_cpu()),
    ("inv", |d| plain(d, 4, 4)?.inv()?.to_cpu()),
    ("uneven inv", |d| uneven(d)?.inv()?.to_cpu()),
    ("det", |d| number(plain(d, 4, 4)?.det()?)),
    ("slogdet", |d| number(uneven(d)?.slogdet()?.1)),
    ("rcond", |d| number(plain(d, 4, 4)?.rcond()?)),
    ("lstsq", |d| plain(d, 6, 3)?.lstsq(&plain(d, 6, 4)?)?.solution().to_cpu()),
    ("wide lstsq", |d| plain(d, 3, 6)?.lstsq(&huge(d, 3, 1)?)?.solution().to_cpu()),
    ("deficient lstsq", |d| {
        make(d, 5, 3, |_, _| 1.0)?.lstsq(&plain(d, 5, 1)?)?.solution().to_cpu()
    }),
    ("batch", |d| {
        let a = Batch::from_fn(3, 2, 2, |k, i, j| (k * (i + 1)).pow(j as u32) as f64).to(d)?;
        a.inv_each()?.value().item(2).to_cpu()
    }),
    ("singular", |d| refusal(make(d, 3, 3, |i, _| i as f64)?.inv())),
    ("not finite", |d| refusal(make(d, 3, 3, |i, _| 1.0 / i as f64)?.svd())),
    ("not Hermitian", |d| refusal(make(d, 3, 3, |i, _| i as f64)?.eigh())),
    ("indefinite", |d| refusal(make(d, 3, 3, |_, _| 1.0)?.cholesky())),
];
