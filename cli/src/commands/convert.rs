//! `orthant convert`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use orthant::kind::{One, Three, Two};
use orthant::prelude::*;

use crate::args::Common;
use crate::failure::{Failure, Outcome};
use crate::job::{self, Job, Task};
use crate::report::Report;
use crate::values;

/// Write an array in another format, or with --dtype as another type
#[derive(clap::Args)]
#[command(after_help = "Examples:
  orthant convert a.mtx.gz a.npy --dtype f32
  orthant convert usv.npz:s -")]
pub struct Convert {
    /// The file to read
    #[arg(value_name = "IN")]
    from: PathBuf,
    /// The file to write, or - for standard output
    #[arg(value_name = "OUT")]
    to: PathBuf,
}

impl Convert {
    pub fn run(&self, common: &Common) -> Outcome<()> {
        if common.output.is_some() {
            return Err(Failure::Usage("convert writes to OUT, and takes no --output".into()));
        }
        job::run(self, common)
    }
}

impl Task for Convert {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.from]
    }

    fn outputs(&self) -> Vec<&Path> {
        vec![&self.to]
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let (start, shape) = (Instant::now(), job.files[0].shape().to_vec());
        let array = match shape.len() {
            0 | 1 => values::host(job.read::<T, One>(0)?, &shape),
            2 => values::host(job.read::<T, Two>(0)?, &shape),
            _ => values::host(job.read::<T, Three>(0)?, &shape),
        };
        let file = &job.files[0];
        Ok(Report::new(&job.device.info(), &shape, job.dtype(), start.elapsed().as_secs_f64())
            .named(file.row_labels(), file.column_names())
            .destination(&self.to)
            .result(array))
    }
}
