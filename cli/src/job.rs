//! What every computing command goes through: its files, its type, its device and its clock.

use std::path::{Path, PathBuf};
use std::time::Instant;

use orthant::io::{Format, Reader};
use orthant::kind::Kind;
use orthant::prelude::*;
use orthant::{Array, io};

use crate::args::{Common, Dtype};
use crate::failure::{Failure, Outcome};
use crate::plot::Plot;
use crate::report::Report;
use crate::spinner::Spinner;

/// A command that computes a result from files.
pub trait Task {
    /// The files to read. Together they decide the scalar type.
    fn inputs(&self) -> Vec<&Path>;

    /// The files to write besides `--output`, which are checked before any work.
    fn outputs(&self) -> Vec<&Path> {
        Vec::new()
    }

    /// The flag `--plot`, if the command has it.
    fn plot(&self) -> Option<&Plot> {
        None
    }

    /// Computes in `T`, and fills in a report from [`Job::report`].
    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report>;
}

pub struct Job {
    pub device: AnyDevice,
    /// One for each of the task's inputs.
    pub files: Vec<Reader>,
    paths: Vec<PathBuf>,
    dtype: Dtype,
    seconds: f64,
    spinner: Spinner,
}

pub fn run(task: &impl Task, common: &Common) -> Outcome<()> {
    task.plot().and_then(Plot::path).into_iter().try_for_each(check_place)?;
    let mut job = Job::new(&task.inputs(), task.outputs(), common)?;
    let device = job.device.clone();
    let mut work = || match job.dtype {
        Dtype::F32 => task.run::<f32>(&mut job),
        Dtype::F64 => task.run::<f64>(&mut job),
        Dtype::C32 => task.run::<c32>(&mut job),
        Dtype::C64 => task.run::<c64>(&mut job),
    };
    let report = if common.profile {
        let (report, profile) = device.profile(|| Ok(work()))?;
        report?.profile(profile)
    } else {
        work()?
    };
    drop(job);
    report.deliver(common)
}

impl Job {
    pub fn new<'a>(
        inputs: &[&Path],
        mut outputs: Vec<&'a Path>,
        common: &'a Common,
    ) -> Outcome<Self> {
        outputs.extend(common.output.as_deref());
        outputs.iter().try_for_each(|path| check_output(path))?;
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into());
        if let [a, b] = outputs[..]
            && absolute(a) == absolute(b)
        {
            return Err(Failure::Usage(format!("{} is named for two outputs", a.display())));
        }
        if inputs.iter().filter(|&&path| path == Path::new("-")).count() > 1 {
            return Err(Failure::Usage("standard input can be read only once".into()));
        }
        let device = common.open_device()?;
        let spinner = Spinner::new();
        let files = inputs.iter().map(|path| open(path, common, &spinner));
        let files = files.collect::<Outcome<Vec<_>>>()?;
        let complex = files.iter().any(Reader::is_complex);
        let single = files.iter().all(Reader::is_single_precision);
        let dtype = common.dtype.unwrap_or(Dtype::new(complex, single));
        let paths = inputs.iter().map(PathBuf::from).collect();
        Ok(Self { device, files, paths, dtype, seconds: 0.0, spinner })
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// Input `n`, on the host.
    pub fn read<T: Scalar, K: Kind>(&mut self, n: usize) -> Outcome<Array<T, Cpu, K>> {
        self.spinner.show(format!("reading {}", self.paths[n].display()));
        Ok(self.files[n].read()?)
    }

    /// Input `n`, on the device.
    pub fn matrix<T: Scalar>(&mut self, n: usize) -> Outcome<Matrix<T, AnyDevice>> {
        let matrix: Matrix<T> = self.read(n)?;
        Ok(matrix.to(&self.device)?)
    }

    /// Input `n` as right-hand sides for `rows` equations, and whether it stands for a vector: it
    /// does if it is one column or one row, unless NumPy has said that it is a matrix.
    pub fn right_side<T: Scalar>(
        &mut self,
        n: usize,
        rows: usize,
    ) -> Outcome<(Matrix<T, AnyDevice>, bool)> {
        let b: Matrix<T> = self.read(n)?;
        let file = &self.files[n];
        let stated = matches!(file.format(), Format::Npy | Format::Npz) && file.shape().len() == 2;
        let b = if !stated && b.shape() == (1, rows) { b.t() } else { b.view() };
        Ok((b.to(&self.device)?, !stated && b.ncols() == 1))
    }

    /// Runs `work`, whose time is the one that is reported.
    pub fn timed<R>(&mut self, doing: &str, work: impl FnOnce() -> Result<R>) -> Result<R> {
        self.spinner.show(doing.into());
        self.device.synchronize()?;
        let start = Instant::now();
        let result = work()?;
        self.device.synchronize()?;
        self.seconds += start.elapsed().as_secs_f64();
        self.spinner.show("checking".into());
        Ok(result)
    }

    /// A report of the engine, the first input's shape, the type and the time so far.
    pub fn report(&self, (rows, cols): (usize, usize)) -> Report {
        Report::new(&self.device.info(), &[rows, cols], self.dtype, self.seconds)
            .labels(self.files[0].row_labels())
    }
}

/// Opens `path`, which may be `FILE.npz:NAME`.
fn open(path: &Path, common: &Common, spinner: &Spinner) -> Outcome<Reader> {
    let member = path.to_str().and_then(|text| text.rsplit_once(':'));
    let (path, name) = match member.filter(|(file, _)| Format::from_path(file) == Some(Format::Npz))
    {
        Some((file, name)) if !path.exists() => (Path::new(file), Some(name)),
        _ if path == Path::new("-") || Format::from_path(path) == Some(Format::Npz) => {
            (path, common.reading.array.as_deref())
        }
        _ => (path, None),
    };
    // A spinner would write over what is being typed.
    if path == Path::new("-") {
        spinner.pause();
    } else {
        spinner.show(format!("reading {}", path.display()));
    }
    let options = common.reading.options().progress(spinner.progress());
    Ok(Reader::open_with(path, &name.into_iter().fold(options, io::ReadOptions::array))?)
}

/// Refuses now what would otherwise fail after the work, or after another file was written.
fn check_output(path: &Path) -> Outcome<()> {
    let shown = path.display();
    if path.extension().is_some() && Format::from_path(path).is_none() {
        let known = ".mtx, .npy, .npz, .csv, .tsv and .txt";
        return Err(Failure::Usage(format!("{shown}: the extension is none of {known}")));
    }
    check_place(path)
}

fn check_place(path: &Path) -> Outcome<()> {
    let shown = path.display();
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    match folder {
        _ if path.is_dir() => Err(Failure::Refused(format!("{shown}: this is a folder"))),
        Some(folder) if !folder.is_dir() => {
            Err(Failure::Refused(format!("{shown}: there is no folder {}", folder.display())))
        }
        _ => Ok(()),
    }
}
