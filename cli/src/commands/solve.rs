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
        let (x, rcond) = job.timed("solving", || solve(&a, &b))?;
        let mut report = job
            .report(a.shape())
            .measure("residual", measure::solve(&a, &x, &b)?, measure::SOLVE)
            .measure("rcond", rcond, super::RCOND_1);
        if self.b.is_none() {
            let error = (&x - &ones).eval()?.norm_max()?.to_f64();
            report = report.measure("error", error, "max |x − 1|");
        }
        Ok(report.result(values::solution(&x, is_vector)?))
    }
}

/// The solution and `rcond`, from one factorisation unless the system is difficult.
///
/// The careful driver keeps its factors to itself, so asking it for both would factor twice. Far from
/// singularity one step of refinement does what its scaling does; all else goes to it, and so gets its
/// verdict and its message.
fn solve<T: Scalar>(
    a: &MatrixRef<T, AnyDevice>,
    b: &MatrixRef<T, AnyDevice>,
) -> Result<(Matrix<T, AnyDevice>, f64)> {
    let epsilon = T::Real::EPSILON.to_f64();
    let mut rcond = f64::NAN;
    let mut direct = || -> Result<_> {
        let lu = a.lu()?;
        rcond = lu.rcond()?.to_f64();
        if rcond < epsilon.powf(0.75) {
            return Ok(None);
        }
        let rough = lu.solve(b)?;
        let x = (&rough + &lu.solve(&(b - a * &rough).eval()?)?).eval()?;
        Ok((measure::solve(a, &x, b)? <= epsilon).then_some(x))
    };
    let x = direct().ok().flatten().map_or_else(|| a.solve(b), Ok)?;
    Ok((x, rcond))
}
