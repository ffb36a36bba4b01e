//! `orthant svd`.

use std::path::{Path, PathBuf};

use orthant::io::Format;
use orthant::prelude::*;

use super::spectrum::with_spectrum;
use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::plot::{Plot, Points};
use crate::report::{Attachment, Report};
use crate::{measure, values};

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
