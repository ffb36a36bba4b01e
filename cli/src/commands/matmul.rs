//! `orthant matmul`.

use std::path::{Path, PathBuf};

use orthant::prelude::*;

use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::report::Report;
use crate::{measure, values};

/// The product A·B
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant matmul a.npy b.npy --device best --output c.npy")]
pub struct Matmul {
    /// A matrix
    a: PathBuf,
    /// A matrix or a vector
    b: PathBuf,
}

impl Task for Matmul {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.a, &self.b]
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let (a, b) = (job.matrix::<T>(0)?, job.matrix::<T>(1)?);
        let c = job.timed("multiplying", || a.matmul(&b))?;
        Ok(job
            .report(a.shape())
            .measure("residual", measure::product(&a, &b, &c)?, measure::PRODUCT)
            .result(values::solution(&c, job.files[1].shape().len() == 1)?))
    }
}
