//! K-means with the textbook's bug, for docs/debugging.md: a centre that loses all its points
//! becomes NaN, and then takes every point.
//!
//! `ORTHANT_CHECK=finite cargo run --example kmeans_nan -- --device cuda`

mod common;

use orthant::prelude::*;

fn main() -> std::process::ExitCode {
    common::run(false, |device, _| {
        let points = matrix![[0.0_f32, 0.0], [1.0, 0.0], [9.0, 1.0], [10.0, 1.0]].to(device)?;
        let mut centres = matrix![[-4.0, 0.0], [5.0, 0.5], [14.0, 1.0]].to(device)?;
        for round in 0..3 {
            let labels = points.squared_distances(&centres).per_row().argmin().eval()?;
            let (counts, mut sums) = (labels.counts(3)?, device.zeros(3, 2)?);
            sums.add_rows_at(&labels, &points)?;
            centres.assign(sums.div_elem(counts.cast::<f32>().broadcast_cols()))?;
            println!("round {round}: sizes {}", counts.to_cpu()?);
        }
        Ok(())
    })
}
