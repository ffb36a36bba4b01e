//! `orthant eigh` and `orthant svd`.

use std::path::{Path, PathBuf};

use orthant::io::Format;
use orthant::prelude::*;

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

/// The singular values, descending
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant svd samples/heater.csv --vectors usv.npz")]
pub struct Svd {
    /// A matrix of any shape
    a: PathBuf,
    /// Write the thin factors u, s and vh to this .npz, and report their residual
    #[arg(long, value_name = "FILE", value_parser = archive)]
    vectors: Option<PathBuf>,
    #[command(flatten)]
    plot: Plot,
}

fn archive(path: &str) -> Result<PathBuf, &'static str> {
    match Format::from_path(path) {
        Some(Format::Npz) => Ok(path.into()),
        _ => Err("u, s and vh need an .npz file"),
    }
}

impl Task for Svd {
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
        let finish = |report, s: Vector<T::Real>| {
            let picture = || Ok(Points::spectrum("singular value", &values::reals(&s)));
            let report = self.plot.add(report, ("Singular values of", &self.a), picture)?;
            Ok(with_spectrum(report, s, a.nrows().max(a.ncols())))
        };
        let Some(path) = &self.vectors else {
            let s = job.timed("finding the singular values", || a.svdvals())?;
            return finish(job.report(a.shape()), s.to_cpu()?);
        };
        let (u, s, vh) = job.timed("finding the singular vectors", || a.svd())?.into_parts();
        let s = s.to_cpu()?;
        let factors = vec![
            ("u", values::matrix(&u)?),
            ("s", values::downloaded(s.clone())),
            ("vh", values::matrix(&vh)?),
        ];
        let report = job
            .report(a.shape())
            .measure("residual", measure::factors(&a, &u, &s, &vh)?, measure::FACTORS)
            .attach(path, Attachment::Archive(factors));
        finish(report, s)
    }
}

/// Adds the values, and the rank and condition that their magnitudes give, for a matrix whose longer
/// side is `longest`. The cutoff is that of [`MatrixRef::rank`].
fn with_spectrum<R: Real>(report: Report, spectrum: Vector<R>, longest: usize) -> Report {
    let sizes: Vec<_> = values::reals(&spectrum).into_iter().map(f64::abs).collect();
    let largest = sizes.iter().copied().fold(0.0, f64::max);
    let rcond = sizes.iter().map(|&size| measure::ratio(size, largest)).fold(1.0, f64::min);
    let cutoff = (longest as f64 * R::EPSILON.to_f64()).min(1.0 / 128.0) * largest;
    report
        .measure("rcond", rcond, "the smallest magnitude over the largest")
        .rank(sizes.iter().filter(|&&size| size > cutoff).count(), sizes.len())
        .result(values::downloaded(spectrum))
}
