//! `orthant solve`.

use std::path::{Path, PathBuf};

use orthant::prelude::*;

use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::report::Report;
use crate::{measure, values};

/// Solve A·x = b
#[derive(clap::Args)]
#[command(after_help = "Examples:
  orthant solve samples/bridge.mtx samples/bridge_currents.csv
  orthant solve a.npy b.npy --device mkl --output x.npy")]
pub struct Solve {
    /// A square matrix
    a: PathBuf,
    /// One or more columns. Without it, b is A times ones, and the error in x is reported
    b: Option<PathBuf>,
}

impl Task for Solve {
    fn inputs(&self) -> Vec<&Path> {
        [&self.a].into_iter().chain(&self.b).map(PathBuf::as_path).collect()
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let a = job.matrix::<T>(0)?;
        let ones = Matrix::from_fn(a.ncols(), 1, |_, _| T::from_f64(1.0)).to(&job.device)?;
        let (b, is_vector) = match self.b {
            Some(_) => job.right_side(1, a.nrows())?,
            None => (a.matmul(&ones)?, true),
        };
        let (x, rcond) = job.timed("solving", || a.solve_and_rcond(&b))?;
        let mut report = job
            .report(a.shape())
            .measure("residual", measure::solve(&a, &x, &b)?, measure::SOLVE)
            .measure("rcond", rcond.to_f64(), super::RCOND_1);
        if self.b.is_none() {
            let error = (&x - &ones).eval()?.norm_max()?.to_f64();
            report = report.measure("error", error, "max |x − 1|");
        }
        Ok(report.result(values::solution(&x, is_vector)?))
    }
}
