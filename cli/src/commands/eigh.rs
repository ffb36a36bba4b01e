//! `orthant eigh`.

use std::path::{Path, PathBuf};

use orthant::prelude::*;

use super::spectrum::with_spectrum;
use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::plot::{Plot, Points};
use crate::report::{Attachment, Report};
use crate::{measure, values};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Triangle {
    Lower,
    Upper,
}

/// The eigenvalues of a symmetric or Hermitian matrix, ascending
#[derive(clap::Args)]
#[command(after_help = "Examples:
  orthant eigh samples/bridge.mtx --vectors modes.npy
  orthant eigh stiffness.mtx mass.mtx")]
pub struct Eigh {
    /// A symmetric or Hermitian matrix
    a: PathBuf,
    /// Solve A·x = λ·B·x. B is positive definite; or it is semidefinite and A is definite, and then
    /// the last values are inf
    b: Option<PathBuf>,
    /// Write the eigenvectors here, as columns, and report their residual
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// Read only this triangle of A and B, and take the other as its mirror image
    #[arg(long)]
    triangle: Option<Triangle>,
    #[command(flatten)]
    plot: Plot,
}

impl Task for Eigh {
    fn inputs(&self) -> Vec<&Path> {
        [&self.a].into_iter().chain(&self.b).map(PathBuf::as_path).collect()
    }

    fn outputs(&self) -> Vec<&Path> {
        self.vectors.as_deref().into_iter().collect()
    }

    fn plot(&self) -> Option<&Plot> {
        Some(&self.plot)
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let a = self.matrix::<T>(job, 0)?;
        if self.b.is_some() {
            let b = self.matrix(job, 1)?;
            return self.generalized(job, &a, &b);
        }
        let Some(path) = &self.vectors else {
            let values = job.timed("finding the eigenvalues", || a.eigvalsh())?.to_cpu()?;
            return Ok(with_spectrum(
                self.drawn(job.report(a.shape()), &values)?,
                values,
                a.nrows(),
            ));
        };
        let (values, v) = job.timed("finding the eigenvectors", || a.eigh())?.into_parts();
        let values = values.to_cpu()?;
        let residual = measure::factors(&a, &v, &values, &v.adjoint())?;
        let report = job
            .report(a.shape())
            .measure("residual", residual, "‖A − V·diag(λ)·Vᴴ‖ / ‖A‖")
            .attach(path, Attachment::Array(values::matrix(&v)?));
        Ok(with_spectrum(self.drawn(report, &values)?, values, a.nrows()))
    }
}

impl Eigh {
    fn drawn<R: Real>(&self, report: Report, values: &VectorRef<R>) -> Outcome<Report> {
        let picture = || Ok(Points::spectrum("eigenvalue", &values::reals(values)));
        self.plot.add(report, ("Eigenvalues of", &self.a), picture)
    }

    fn matrix<T: Scalar>(&self, job: &mut Job, input: usize) -> Outcome<Matrix<T, AnyDevice>> {
        let a = job.matrix::<T>(input)?;
        let Some(triangle) = self.triangle.filter(|_| a.nrows() == a.ncols()) else { return Ok(a) };
        let lower = if matches!(triangle, Triangle::Lower) { a.view() } else { a.adjoint() };
        Ok((lower.tril(0) + lower.adjoint().triu(1)).eval()?)
    }

    fn generalized<T: Scalar>(
        &self,
        job: &mut Job,
        a: &MatrixRef<T, AnyDevice>,
        b: &MatrixRef<T, AnyDevice>,
    ) -> Outcome<Report> {
        let (spectrum, v) = job.timed("finding the eigenvalues", || match self.vectors {
            Some(_) => a
                .eigh_generalized(b)
                .map(|eigh| eigh.into_parts())
                .map(|(values, v)| (values, Some(v))),
            None => a.eigvalsh_generalized(b).map(|values| (values, None)),
        })?;
        let spectrum = spectrum.to_cpu()?;
        let listed = values::listed(&*spectrum);
        let mut report = job.report(a.shape());
        if let Some((path, v)) = self.vectors.as_ref().zip(v) {
            let residual = measure::eigenpairs(a, Some(b), &listed, &v)?;
            report = report
                .measure(
                    "residual",
                    residual,
                    "‖A·x − λ·B·x‖ / ((‖A‖ + |λ|·‖B‖)·‖x‖), for the worst x",
                )
                .attach(path, Attachment::Array(values::matrix(&v)?));
        }
        let finite = listed.iter().filter(|value| value.is_finite()).count();
        Ok(self
            .drawn(report, &spectrum)?
            .plain("finite", finite)
            .result(values::downloaded(spectrum)))
    }
}
