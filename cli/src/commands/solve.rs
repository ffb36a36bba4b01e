//! `orthant solve`.

use std::path::{Path, PathBuf};

use orthant::prelude::*;

use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::report::Report;
use crate::{measure, values};

/// `solve_with` bounds the error of each column in doubled precision. For many columns that would
/// outweigh the solve in `seconds`, so `rcond` then gets a factorisation of its own, off the clock.
const FEW_COLUMNS: usize = 4;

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
        let (x, rcond) = if b.ncols() <= FEW_COLUMNS {
            let solved = job.timed("solving", || a.solve_with(&b, SolveOptions::new()))?;
            let rcond = solved.rcond();
            (solved.into_solution(), rcond)
        } else {
            (job.timed("solving", || a.solve(&b))?, a.rcond()?)
        };
        let mut report = job
            .report(a.shape())
            .measure("residual", measure::solve(&a, &x, &b)?, measure::SOLVE)
            .measure("rcond", rcond.to_f64(), super::RCOND_1);
        if self.b.is_none() {
            let error = (&x - &ones).eval()?.norm_max()?.to_f64();
            report = report.measure("forward_error", error, "max |x − 1|");
        }
        Ok(report.result(values::solution(&x, is_vector)?))
    }
}
