//! The `orthant-cluster` command. It lives in the library to use the untyped matrices.

mod args;

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use args::{Args, Spectrum, Task, Type};
use clap::Parser;
use orthant_core::{Dtype, Error, Result, fail};

use crate::Grid;
use crate::block::Block;
use crate::linalg::{lstsq, products, solve, spectral};

/// Runs the command. All ranks get the same status, and rank 0 speaks for them.
pub fn main() -> ExitCode {
    let args = Args::parse();
    let Err(error) = run(&args) else { return ExitCode::SUCCESS };
    // Where MPI has not started, each process is on its own.
    if !crate::mpi::join().is_ok_and(|(all, _)| all.rank > 0) {
        report(&format!("error: {error}"));
    }
    ExitCode::from(if matches!(error, Error::InvalidArgument { .. }) { 2 } else { 1 })
}

/// One write, so that the lines of several ranks do not mix. If it fails, only the status is left.
fn report(lines: &str) {
    let _ = io::stderr().write_all(format!("{lines}\n").as_bytes());
}

fn run(args: &Args) -> Result<()> {
    let mut builder = Grid::builder();
    if let Some((rows, cols)) = args.grid {
        builder = builder.shape(rows, cols);
    }
    if let Some(block) = args.block {
        builder = builder.block(block);
    }
    let grid = builder.build()?;
    let (inputs, outputs) = args.task.files();
    // A wrong name should not show only after hours of work.
    let mut seen = HashSet::new();
    for path in &outputs {
        let is_new = seen.insert(std::path::absolute(path).unwrap_or_else(|_| path.to_path_buf()));
        let twice =
            || fail::invalid_argument("write", format!("{} is named twice", path.display()));
        // The ranks may have different working folders.
        grid.all.agree("write", is_new.then_some(()).ok_or_else(twice))?;
        grid.create(path)?;
    }
    let asked = args.dtype.map(|dtype| match dtype {
        Type::F32 => Dtype::F32,
        Type::F64 => Dtype::F64,
        Type::C32 => Dtype::C32,
        Type::C64 => Dtype::C64,
    });
    let sources = inputs.iter().map(|path| grid.open(path, asked)).collect::<Result<Vec<_>>>()?;
    let dtype =
        asked.unwrap_or_else(|| sources.iter().map(|file| file.dtype).fold(Dtype::F32, wider));
    let is_vector = sources.last().is_some_and(|file| file.is_vector);
    let matrices: Vec<_> =
        sources.into_iter().map(|file| Block::read(&grid, file, dtype)).collect::<Result<_>>()?;

    let (a, b, start) = (&matrices[0], &matrices[matrices.len() - 1], Instant::now());
    let mut lines =
        vec![("engine", format!("{}, {grid}", grid.info().version)), ("shape", a.to_string())];
    let mut done = |measure: Option<(&'static str, f64)>| {
        lines.push(("time", format!("{:.3} s", start.elapsed().as_secs_f64())));
        lines.extend(measure.map(|(name, value)| (name, format!("{value:.2e}"))));
    };
    match &args.task {
        Task::Solve(files) => {
            let solution = solve::solve(a, b)?;
            done(Some(("scaled_rcond", solution.rcond)));
            solution.x.write(&files.output, is_vector)?;
        }
        Task::Lstsq(files) => {
            let (x, residuals) = lstsq::lstsq(a, b)?;
            done(Some(("residual_norm", lstsq::total(&residuals))));
            x.write(&files.output, is_vector)?;
        }
        Task::Matmul(files) => {
            let product = products::matmul(a, b)?;
            done(None);
            product.write(&files.output, is_vector)?;
        }
        Task::Eigh { spectrum, vectors } => {
            let (values, v) = spectral::eigh(a, vectors.is_some())?;
            done(None);
            deliver(a, spectrum, &values, &[(&v, vectors)])?;
        }
        Task::Svd { spectrum, u: left, vh: right } => {
            let (u, values, vh) = spectral::svd(a, left.is_some() || right.is_some())?;
            done(None);
            deliver(a, spectrum, &values, &[(&u, left), (&vh, right)])?;
        }
    }
    if grid.rank() == 0 {
        let lines: Vec<_> = lines.iter().map(|(name, text)| format!("{name:<15}{text}")).collect();
        report(&lines.join("\n"));
    }
    Ok(())
}

/// The narrowest type that holds both.
fn wider(a: Dtype, b: Dtype) -> Dtype {
    let a = if b.is_complex() { a.complex() } else { a };
    if b.real() == Dtype::F64 { a.double() } else { a }
}

fn deliver(
    a: &Block,
    spectrum: &Spectrum,
    values: &[f64],
    vectors: &[(&Block, &Option<PathBuf>)],
) -> Result<()> {
    for (matrix, path) in vectors {
        path.iter().try_for_each(|path| matrix.write(path, false))?;
    }
    if let Some(path) = &spectrum.output {
        let mut column = Block::zeros("write", &a.grid, a.dtype.real(), (values.len(), 1))?;
        column.update(|at, _| values[at.row].into());
        return column.write(path, true);
    }
    let line = |&value: &f64| match a.dtype.real() {
        Dtype::F32 => format!("{:?}\n", value as f32),
        _ => format!("{value:?}\n"),
    };
    let text: String = values.iter().filter(|_| a.grid.rank() == 0).map(line).collect();
    let printed = match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(fail::io(Path::new("standard output"), &error))
        }
        _ => Ok(()),
    };
    a.grid.all.agree("write", printed)
}
