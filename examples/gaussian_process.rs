//! Regression by a Gaussian process with a squared-exponential kernel.
//!
//! `cargo run --release --example gaussian_process -- --device cuda`

mod common;

use std::f64::consts::TAU;

use orthant::prelude::*;

/// What [`gaussian_process`] predicts.
pub struct Posterior<T, D> {
    /// The expected value at each query.
    pub mean: Vector<T, D>,
    /// Its variance.
    pub variance: Vector<T, D>,
    /// The logarithm of the density of the observations.
    pub log_likelihood: f64,
}

/// Predicts at the rows of `queries` from the values `y` at the rows of `x`, whose noise has the
/// variance `noise`. The kernel is `exp(−d² / (2·length²))`.
pub fn gaussian_process<T: Real, D: Device>(
    x: &MatrixRef<T, D>,
    y: &VectorRef<T, D>,
    queries: &MatrixRef<T, D>,
    length: f64,
    noise: f64,
) -> Result<Posterior<T, D>> {
    let rate = T::from_f64(-0.5 / (length * length));
    let kernel = |other: &MatrixRef<T, D>| (x.squared_distances(other) * rate).exp().eval();
    let (mut gram, cross) = (kernel(x)?, kernel(queries)?);
    gram.diag_mut().add_assign(T::from_f64(noise))?;
    let factor = gram.into_cholesky()?;
    let weights = factor.solve(y)?;

    let mean = (cross.t() * &weights).eval()?;
    let explained = cross.mul_elem(factor.solve(&cross)?).per_col().sum();
    let variance = (-explained + T::one()).relu().eval()?;
    let (misfit, (_, log_det)) = (y.dot(&weights)?, factor.slogdet()?);
    let log_likelihood = -0.5 * ((misfit + log_det).to_f64() + y.len() as f64 * TAU.ln());
    Ok(Posterior { mean, variance, log_likelihood })
}

fn main() -> std::process::ExitCode {
    common::run(false, |device, _| {
        let (mut x, mut y) = (device.zeros::<f64>(1000, 1)?, device.zero_vector(1000)?);
        x.fill_uniform(1)?;
        y.fill_normal(2)?;
        y.update(|noise| (x.col(0) * TAU).sin() + noise * 0.1)?;
        let queries = matrix![[0.25], [0.5], [0.75], [2.0]];

        let posterior = gaussian_process(&x, &y, &queries.to(device)?, 0.2, 0.01)?;
        println!("sin(2πx) from noisy samples in [0, 1), at {}", queries.col(0));
        println!("mean {:.3}", posterior.mean.to_cpu()?);
        println!("deviation {:.3}", posterior.variance.sqrt().eval()?.to_cpu()?);
        println!("log likelihood {:.1}", posterior.log_likelihood);
        Ok(())
    })
}
