//! Principal component analysis, by the singular values of the centred data.
//!
//! `cargo run --release --example pca -- --device cuda [FILE]`, where each row of the file is a
//! sample.

mod common;

use orthant::prelude::*;

/// What [`pca`] finds.
pub struct Components<T, D> {
    /// One direction in each row, the most important first.
    pub directions: Matrix<T, D>,
    /// The sample variance along each direction.
    pub variances: Vector<T, D>,
    /// Each sample's coordinates along the directions.
    pub scores: Matrix<T, D>,
}

/// The `most` directions in which the rows of `x` vary most, or all if there are fewer.
pub fn pca<T: Real, D: Device>(x: &MatrixRef<T, D>, most: usize) -> Result<Components<T, D>> {
    let centred = (x - x.per_col().mean().broadcast_rows()).eval()?;
    let svd = centred.svd()?;
    let k = most.min(svd.s().len());
    let directions = svd.vh().slice(..k, ..).try_clone()?;
    let variances = (svd.s().slice(..k).square() / T::from_f64(x.nrows() as f64 - 1.0)).eval()?;
    let scores = (&centred * directions.t()).eval()?;
    Ok(Components { directions, variances, scores })
}

/// Samples in 20 dimensions that lie near a space of three.
fn samples(device: &AnyDevice) -> Result<Matrix<f64, AnyDevice>> {
    let normal = |rows, cols, seed| {
        let mut a = device.zeros::<f64>(rows, cols)?;
        a.fill_normal(seed).map(|()| a)
    };
    (normal(5000, 3, 1)? * normal(3, 20, 2)? + normal(5000, 20, 3)? * 0.1).eval()
}

fn main() -> std::process::ExitCode {
    common::run(true, |device, file| {
        let x = match file {
            Some(path) => orthant::io::read(path)?.to(device)?,
            None => samples(device)?,
        };
        let components = pca(&x, 5)?;
        println!("variances {:.3}", components.variances.to_cpu()?);
        println!("directions\n{:.3}", components.directions.to_cpu()?);
        println!("scores\n{:.3}", components.scores.to_cpu()?);
        Ok(())
    })
}
