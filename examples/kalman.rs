//! Ten thousand Kalman filters as one batch.
//!
//! `cargo run --release --example kalman -- --device cuda`

mod common;

use orthant::prelude::*;

/// `x' = F·x + noise` and `z = H·x + noise`, which all filters share.
pub struct Model<T, D> {
    /// How a state moves in one step.
    pub f: Matrix<T, D>,
    /// The covariance of that step's noise.
    pub q: Matrix<T, D>,
    /// What is observed of a state.
    pub h: Matrix<T, D>,
    /// The covariance of an observation's noise.
    pub r: Matrix<T, D>,
}

/// Takes each filter's state `x` and covariance `p` through the columns of its item of `z`.
pub fn kalman<T: Real, D: Device>(
    Model { f, q, h, r }: &Model<T, D>,
    z: &BatchRef<T, D>,
    x: &mut Batch<T, D>,
    p: &mut Batch<T, D>,
) -> Result<()> {
    for step in 0..z.ncols() {
        *x = (f * &*x).eval()?;
        p.update(|p| f * p * f.t() + q)?;
        let hp = (h * &*p).eval()?;
        let gain = (&hp * h.t() + r).eval()?.cholesky()?.solve(&hp)?;
        x.update(|x| x + gain.t() * (z.col(step) - h * x))?;
        p.sub_assign(gain.t() * &hp)?;
    }
    Ok(())
}

/// A point in the plane at a nearly constant velocity, of which the position is observed.
pub fn tracking<T: Real, D: Device>(device: &D) -> Result<Model<T, D>> {
    let f = Matrix::from_fn(4, 4, |i, j| if j == i || j == i + 2 { T::one() } else { T::zero() });
    let eye = device.identity::<T>(4)?;
    Ok(Model {
        f: f.to(device)?,
        q: (&eye * T::from_f64(1e-4)).eval()?,
        h: eye.slice(..2, ..).try_clone()?,
        r: (eye.slice(..2, ..2) * T::from_f64(0.25)).eval()?,
    })
}

/// A state of zero for each filter, with a wide covariance.
pub fn ignorance<T: Real, D: Device>(device: &D, filters: usize) -> Result<[Batch<T, D>; 2]> {
    let mut p = device.zero_batch(filters, 4, 4)?;
    p.diag_mut().assign(T::from_f64(10.0))?;
    Ok([device.zero_batch(filters, 4, 1)?, p])
}

fn main() -> std::process::ExitCode {
    common::run(false, |device, _| {
        let (filters, steps) = (10_000, 100);
        let mut velocity = device.zero_batch::<f64>(filters, 2, 1)?;
        let mut z = device.zero_batch(filters, 2, steps)?;
        velocity.fill_normal(1)?;
        z.fill_normal(2)?;
        let times = device.arange(steps)?;
        z.update(|noise| &velocity * times.cast::<f64>().as_row() + noise * 0.5)?;

        let [mut x, mut p] = ignorance(device, filters)?;
        kalman(&tracking(device)?, &z, &mut x, &mut p)?;
        let error = (x.slice(2.., ..) - &velocity).square().mean()?.sqrt();
        println!("{filters} filters, {steps} steps: the velocities are off by {error:.4}");
        println!("covariance\n{:.4}", p.item(0).to_cpu()?);
        Ok(())
    })
}
