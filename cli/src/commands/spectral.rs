//! `orthant eigh` and `orthant svd`.

use std::path::{Path, PathBuf};

use orthant::io::Format;
use orthant::prelude::*;

use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::report::{Attachment, Report};
use crate::{measure, values};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Triangle {
    Lower,
    Upper,
}

/// The eigenvalues of a symmetric or Hermitian matrix, ascending
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant eigh samples/bridge.mtx --vectors modes.npy")]
pub struct Eigh {
    /// A symmetric or Hermitian matrix
    a: PathBuf,
    /// Write the eigenvectors here, as columns, and report their residual
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// Read only this triangle of A, and take the other as its mirror image
    #[arg(long)]
    triangle: Option<Triangle>,
}

impl Task for Eigh {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.a]
    }

    fn outputs(&self) -> Vec<&Path> {
        self.vectors.as_deref().into_iter().collect()
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let mut a = job.matrix::<T>(0)?;
        if let Some(triangle) = self.triangle.filter(|_| a.nrows() == a.ncols()) {
            let lower = if matches!(triangle, Triangle::Lower) { a.view() } else { a.adjoint() };
            a = (lower.tril(0) + lower.adjoint().triu(1)).eval()?;
        }
        let Some(path) = &self.vectors else {
            let values = job.timed("finding the eigenvalues", || a.eigvalsh())?;
            return with_spectrum(job.report(a.shape()), &values, a.nrows());
        };
        let (values, v) = job.timed("finding the eigenvectors", || a.eigh())?.into_parts();
        let residual = measure::factors(&a, &v, &values, &v.adjoint())?;
        let report = job
            .report(a.shape())
            .measure("residual", residual, "‖A − V·diag(λ)·Vᴴ‖ / ‖A‖")
            .attach(path, Attachment::Array(values::matrix(&v)?));
        with_spectrum(report, &values, a.nrows())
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

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let a = job.matrix::<T>(0)?;
        let longest = a.nrows().max(a.ncols());
        let Some(path) = &self.vectors else {
            let s = job.timed("finding the singular values", || a.svdvals())?;
            return with_spectrum(job.report(a.shape()), &s, longest);
        };
        let (u, s, vh) = job.timed("finding the singular vectors", || a.svd())?.into_parts();
        let factors = vec![
            ("u", values::matrix(&u)?),
            ("s", values::vector(&s)?),
            ("vh", values::matrix(&vh)?),
        ];
        let report = job
            .report(a.shape())
            .measure("residual", measure::factors(&a, &u, &s, &vh)?, measure::FACTORS)
            .attach(path, Attachment::Archive(factors));
        with_spectrum(report, &s, longest)
    }
}

/// Adds the values, and the rank and condition that their magnitudes give, for a matrix whose longer
/// side is `longest`. The cutoff is that of [`MatrixRef::rank`].
fn with_spectrum<R: Real>(
    report: Report,
    spectrum: &VectorRef<R, AnyDevice>,
    longest: usize,
) -> Outcome<Report> {
    let sizes: Vec<_> = values::reals(spectrum)?.into_iter().map(f64::abs).collect();
    let largest = sizes.iter().copied().fold(0.0, f64::max);
    let rcond = sizes.iter().map(|&size| measure::ratio(size, largest)).fold(1.0, f64::min);
    let cutoff = (longest as f64 * R::EPSILON.to_f64()).min(1.0 / 128.0) * largest;
    Ok(report
        .measure("rcond", rcond, "the smallest magnitude over the largest")
        .rank(sizes.iter().filter(|&&size| size > cutoff).count(), sizes.len())
        .result(values::vector(spectrum)?))
}
