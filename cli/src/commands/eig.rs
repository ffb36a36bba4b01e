//! `orthant eig` and `orthant expm`.

use std::path::{Path, PathBuf};

use orthant::prelude::*;

use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::plot::{Plot, Points};
use crate::report::{Attachment, Report};
use crate::{measure, values};

/// The eigenvalues of a square matrix, by real and then imaginary part
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant eig samples/bridge.mtx --vectors modes.npy")]
pub struct Eig {
    /// A square matrix
    a: PathBuf,
    /// Write the right eigenvectors here, as columns, and report their residual
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    #[command(flatten)]
    plot: Plot,
}

impl Task for Eig {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.a]
    }

    fn outputs(&self) -> Vec<&Path> {
        self.vectors.as_deref().into_iter().collect()
    }

    fn plot(&self) -> Option<&Plot> {
        Some(&self.plot)
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let a = job.matrix::<T>(0)?;
        let finish = |report, spectrum: Vector<T::Complex>| {
            let picture = || Ok(Points::complex_plane(&values::listed(&*spectrum)));
            let report = self.plot.add(report, ("Eigenvalues of", &self.a), picture)?;
            Ok(report.result(values::downloaded(spectrum)))
        };
        let Some(path) = &self.vectors else {
            let spectrum = job.timed("finding the eigenvalues", || a.eigvals())?;
            return finish(job.report(a.shape()), spectrum.to_cpu()?);
        };
        let (spectrum, v, _) = job.timed("finding the eigenvectors", || a.eig())?.into_parts();
        let spectrum = spectrum.to_cpu()?;
        let listed = values::listed(&*spectrum);
        let residual = measure::eigenpairs(&a.cast::<T::Complex>().eval()?, None, &listed, &v)?;
        let report = job
            .report(a.shape())
            .measure("residual", residual, "‖A·x − λ·x‖ / (‖A‖·‖x‖), for the worst x")
            .attach(path, Attachment::Array(values::matrix(&v)?));
        finish(report, spectrum)
    }
}

/// The matrix exponential
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant expm samples/bridge.mtx --output x.npy")]
pub struct Expm {
    /// A square matrix
    a: PathBuf,
}

impl Task for Expm {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.a]
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let a = job.matrix::<T>(0)?;
        let x = job.timed("exponentiating", || a.expm())?;
        Ok(job
            .report(a.shape())
            .measure("residual", measure::commutator(&a, &x)?, "‖A·X − X·A‖ / (‖A‖·‖X‖)")
            .result(values::matrix(&x)?))
    }
}
