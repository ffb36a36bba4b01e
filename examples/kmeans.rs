//! Lloyd's k-means. Its loop neither moves an array nor waits for the device.
//!
//! `cargo run --release --example kmeans -- --device cuda [FILE]`, where each row of the file is a
//! point.

mod common;

use orthant::prelude::*;

/// What [`kmeans`] finds.
pub struct Clusters<T, D> {
    /// One centre in each row.
    pub centres: Matrix<T, D>,
    /// The nearest centre to each point.
    pub labels: Indices<D>,
    /// The sum of the squared distances to those centres.
    pub inertia: T,
}

/// Moves each centre in `start` to the mean of its points, `rounds` times. One with no points stays.
pub fn kmeans<T: Real, D: Device>(
    points: &MatrixRef<T, D>,
    start: &MatrixRef<T, D>,
    rounds: usize,
) -> Result<Clusters<T, D>> {
    let nearest =
        |centres: &MatrixRef<T, D>| points.squared_distances(centres).per_row().argmin().eval();
    let mut centres = start.try_clone()?;
    for _ in 0..rounds {
        let labels = nearest(&centres)?;
        let counts = labels.counts(start.nrows())?;
        let mut sums = points.device().zeros(start.nrows(), start.ncols())?;
        sums.add_rows_at(&labels, points)?;
        let means = sums.div_elem(counts.cast::<T>().broadcast_cols());
        centres.update(|old| counts.gt(0).broadcast_cols().select(means, old))?;
    }
    let labels = nearest(&centres)?;
    let inertia = (points - centres.take_rows(&labels)).square().sum()?;
    Ok(Clusters { centres, labels, inertia })
}

/// `count` points in `dims` dimensions, with unit noise around `groups` random centres.
pub fn blobs<T: Real, D: Device>(
    device: &D,
    count: usize,
    dims: usize,
    groups: usize,
) -> Result<Matrix<T, D>> {
    let (mut centres, mut points) = (device.zeros(groups, dims)?, device.zeros(count, dims)?);
    centres.fill_normal(1)?;
    points.fill_normal(2)?;
    let group = Vector::from_fn(count, |i| i % groups).to(device)?;
    points.add_assign(centres.take_rows(&group) * T::from_f64(3.0))?;
    Ok(points)
}

fn main() -> std::process::ExitCode {
    common::run(true, |device, file| {
        let points: Matrix<f32, _> = match file {
            Some(path) => orthant::io::read(path)?.to(device)?,
            None => blobs(device, 20_000, 16, 10)?,
        };
        let start = points.slice(..points.nrows().min(10), ..);
        let clusters = kmeans(&points, &start, 30)?;
        println!("inertia {:.1}", clusters.inertia);
        println!("sizes {}", clusters.labels.counts(start.nrows())?.to_cpu()?);
        println!("centres\n{:.2}", clusters.centres.to_cpu()?);
        Ok(())
    })
}
