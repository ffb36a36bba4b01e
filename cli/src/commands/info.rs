//! `orthant info`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use orthant::io::{self, Format};
use orthant::prelude::*;

use crate::args::Common;
use crate::failure::{Failure, Outcome};
use crate::job::{self, Job, Task};
use crate::json;
use crate::plot::{Magnitudes, Plot};
use crate::report::Report;
use crate::values::widen;

/// What a file holds: its format, shape, type, names, norm and structure
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant info samples/heater.csv")]
pub struct Info {
    /// Any file that the other commands read
    a: PathBuf,
    #[command(flatten)]
    plot: Plot,
}

impl Info {
    /// Describes the array, or each of an archive's in turn.
    pub fn run(&self, common: &Common) -> Outcome<()> {
        if common.output.is_some() {
            return Err(Failure::Usage("info has no result for --output; see `convert`".into()));
        }
        let is_archive = Format::from_path(&self.a) == Some(Format::Npz) && self.a.is_file();
        if is_archive && common.reading.array.is_none() {
            let names = io::array_names(&self.a)?;
            if names.len() > 1 {
                if self.plot.path().is_some() {
                    return Err(Failure::Usage(
                        "--plot draws one array; name it with --array".into(),
                    ));
                }
                return self.list(&names, common);
            }
        }
        job::run(self, common)
    }

    fn list(&self, names: &[String], common: &Common) -> Outcome<()> {
        let (mut arrays, mut lines) = (serde_json::Map::new(), Vec::new());
        for name in names {
            let file = io::Reader::open_with(&self.a, &common.reading.options().array(name))?;
            let dtype =
                crate::args::Dtype::new(file.is_complex(), file.is_single_precision()).name();
            arrays
                .insert(name.clone(), serde_json::json!({ "shape": file.shape(), "dtype": dtype }));
            lines.push(format!("{name:?} {:?} {dtype}", file.shape()));
        }
        let report = with_format(Report::default(), Format::Npz);
        report.fact("arrays", arrays, lines.join(", ")).deliver(common)
    }
}

/// Scripts get the usual extension, and people the name.
fn with_format(report: Report, format: Format) -> Report {
    let named = |extension: &&str| Format::from_path(format!("a.{extension}")) == Some(format);
    let extension = ["mtx", "npy", "npz", "csv", "tsv", "txt"].into_iter().find(named);
    report.fact("format", extension, format.to_string())
}

impl Task for Info {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.a]
    }

    fn plot(&self) -> Option<&Plot> {
        Some(&self.plot)
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let start = Instant::now();
        let a: Batch<T> = job.read(0)?;
        let (file, seconds) = (&job.files[0], start.elapsed().as_secs_f64());
        let report = Report::new(&job.device.info(), file.shape(), job.dtype(), seconds);
        let mut report = with_format(report, file.format());
        if let names @ [_, ..] = file.column_names() {
            report = report.fact("columns", names, format!("{names:?}"));
        }
        report = report.labels(file.row_labels());
        let entries = a.as_slice().expect("an array is packed");
        let norm = a.norm()?.to_f64();
        report = report
            .plain("nonzeros", entries.iter().filter(|x| !x.is_zero()).count())
            .plain("nonfinite", entries.iter().filter(|x| !x.is_finite()).count())
            .fact("norm", json::real(norm), format!("{norm:?}"));
        if let &[rows, cols] = file.shape()
            && rows == cols
        {
            let symmetry = symmetry(rows, &|i, j| widen(entries[i + j * rows]));
            report = report.fact("symmetry", symmetry, symmetry);
        }
        // The items of a batch stand side by side.
        let (rows, cols) = (a.nrows(), a.nitems() * a.ncols());
        let sizes = entries.iter().map(|&x| widen(x).norm());
        self.plot.add(report, ("Entries of", &self.a), || Ok(Magnitudes::new(rows, cols, sizes)))
    }
}

/// The exact symmetry of an n×n matrix, by its name in Matrix Market.
fn symmetry(n: usize, at: &dyn Fn(usize, usize) -> c64) -> &'static str {
    let holds =
        |mirror: fn(c64) -> c64| (0..n).all(|j| (j..n).all(|i| at(i, j) == mirror(at(j, i))));
    if holds(|x| x) {
        "symmetric"
    } else if holds(|x| x.conj()) {
        "hermitian"
    } else if holds(|x| -x) {
        "skew-symmetric"
    } else {
        "general"
    }
}
