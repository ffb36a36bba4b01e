//! `orthant inv` and `orthant pinv`.

use std::path::{Path, PathBuf};

use orthant::prelude::*;

use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::report::Report;
use crate::{measure, values};

/// The inverse
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant inv samples/bridge.mtx --output resistances.csv")]
pub struct Inv {
    /// A square matrix
    a: PathBuf,
}

impl Task for Inv {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.a]
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let a = job.matrix::<T>(0)?;
        let x = job.timed("inverting", || a.inv())?;
        let condition = a.norm_1()?.to_f64() * x.norm_1()?.to_f64();
        Ok(job
            .report(a.shape())
            .measure("residual", measure::inverse(&a, &x)?, measure::INVERSE)
            .measure("rcond", condition.recip().min(1.0), super::RCOND_1)
            .result(values::matrix(&x)?))
    }
}

/// The Moore-Penrose pseudo-inverse
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant pinv a.csv --cutoff 1e-10 --output x.npy")]
pub struct Pinv {
    /// A matrix of any shape and rank
    a: PathBuf,
    /// Singular values up to this times the largest count as zero [default: max(m, n)·ε]
    #[arg(long, allow_negative_numbers = true)]
    cutoff: Option<f64>,
}

impl Task for Pinv {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.a]
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let a = job.matrix::<T>(0)?;
        let x = job.timed("inverting", || {
            self.cutoff.map_or_else(|| a.pinv(), |c| a.pinv_with_cutoff(c))
        })?;
        // A·X projects on the range, so its trace is the rank, unless rounding could blur that.
        let blur = measure::norm(&a)? * measure::norm(&x)? * T::Real::EPSILON.to_f64();
        let rank = if blur < 1e-3 {
            a.mul_elem(x.t()).sum()?.re().to_f64().round() as usize
        } else {
            self.cutoff.map_or_else(|| a.rank(), |c| a.rank_with_cutoff(c))?
        };
        Ok(job
            .report(a.shape())
            .measure("residual", measure::pseudo_inverse(&a, &x)?, measure::PSEUDO_INVERSE)
            .rank(rank, a.nrows().min(a.ncols()))
            .result(values::matrix(&x)?))
    }
}
