//! `orthant lstsq`.

use std::path::{Path, PathBuf};

use orthant::prelude::*;

use crate::failure::{Failure, Outcome};
use crate::job::{Job, Task};
use crate::plot::{Plot, Points};
use crate::report::Report;
use crate::{measure, values};

/// Fit by least squares: the x of least norm that minimises ‖b − A·x‖
#[derive(clap::Args)]
#[command(after_help = "Examples:
  orthant lstsq a.mtx b.mtx
  orthant lstsq samples/heater.csv --target temperature --intercept")]
pub struct Lstsq {
    /// A matrix of any shape and rank, or with --target a table
    a: PathBuf,
    /// One or more columns
    #[arg(required_unless_present = "target")]
    b: Option<PathBuf>,
    /// Fit this column to the others: a name, or an index from 0, or -1 for the last
    #[arg(long, value_name = "COLUMN", conflicts_with = "b", allow_negative_numbers = true)]
    target: Option<String>,
    /// Also fit a constant, which comes first in x
    #[arg(long)]
    intercept: bool,
    /// Singular values up to this times the largest count as zero
    #[arg(long, allow_negative_numbers = true)]
    cutoff: Option<f64>,
    #[command(flatten)]
    plot: Plot,
}

impl Task for Lstsq {
    fn inputs(&self) -> Vec<&Path> {
        [&self.a].into_iter().chain(&self.b).map(PathBuf::as_path).collect()
    }

    fn plot(&self) -> Option<&Plot> {
        Some(&self.plot)
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let target = self.target.as_ref().map(|name| job.files[0].column(name)).transpose()?;
        let table: Matrix<T> = job.read(0)?;
        // The table's column for each of A, or `None` for the ones.
        let others = (0..table.ncols()).filter(|&col| Some(col) != target).map(Some);
        let sources: Vec<_> = self.intercept.then_some(None).into_iter().chain(others).collect();
        if target.is_some() && sources.is_empty() {
            return Err(Failure::Refused(format!(
                "{}: the target is the only column",
                self.a.display()
            )));
        }
        let mut a = job.device.zeros::<T>(table.nrows(), sources.len())?;
        self.fill(&mut a, &table, target)?;
        let (b, is_vector) = match target {
            Some(col) => (table.slice(.., col..=col).to(&job.device)?, true),
            None => job.right_side(1, a.nrows())?,
        };
        drop(table);

        let options = self.cutoff.into_iter().fold(LstsqOptions::new(), LstsqOptions::cutoff);
        let fit = job.timed("fitting", || a.lstsq_with(&b, options))?;
        let x = fit.solution();
        let name = target.and_then(|col| job.files[0].column_names().get(col));
        let what =
            name.map_or("Residuals of the fit to".into(), |x| format!("Residuals of {x} in"));
        let picture =
            || Ok(Points::residuals(a.nrows(), &values::listed(&*(&b - &a * x).eval()?.to_cpu()?)));
        Ok(self
            .plot
            .add(job.report(a.shape()), (&what, &self.a), picture)?
            .measure("residual", measure::lstsq(&a, x, &b)?, measure::LSTSQ)
            .measure("residual_norm", fit.residual_norm().to_f64(), "‖b − A·x‖")
            .rank(fit.rank(), a.nrows().min(a.ncols()))
            .named(&names(job.files[0].column_names(), &sources), &[])
            .result(values::solution(x, is_vector)?))
    }
}

impl Lstsq {
    /// The ones, the columns before the target, and those after it.
    fn fill<T: Scalar>(
        &self,
        a: &mut MatrixRef<T, AnyDevice>,
        table: &MatrixRef<T>,
        target: Option<usize>,
    ) -> Result<()> {
        let first = usize::from(self.intercept);
        let (before, after) = target.map_or((table.ncols(), table.ncols()), |col| (col, col + 1));
        a.slice_mut(.., ..first)
            .copy_from(&Matrix::from_fn(table.nrows(), first, |_, _| T::from_f64(1.0)))?;
        a.slice_mut(.., first..first + before).copy_from(&table.slice(.., ..before))?;
        a.slice_mut(.., first + before..).copy_from(&table.slice(.., after..))
    }
}

/// The name of each coefficient, if the table has a header.
fn names(header: &[String], sources: &[Option<usize>]) -> Vec<String> {
    if header.is_empty() {
        return Vec::new();
    }
    sources.iter().map(|source| source.map_or("intercept", |col| &header[col]).into()).collect()
}
