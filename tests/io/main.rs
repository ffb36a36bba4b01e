//! Reading and writing files.

/// A trial for each `fn fact(&Folder) -> Result<()>`.
macro_rules! trials {
    ($($test:ident),+ $(,)?) => {
        vec![$(crate::trial(module_path!(), stringify!($test), $test)),+]
    };
}

mod limits;
mod market;
mod numpy;
mod published;
mod round_trips;
mod tables;
mod writing;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use orthant::io::{ReadOptions, Reader};
use orthant::prelude::*;

fn main() -> ExitCode {
    let modules = [
        limits::trials,
        market::trials,
        numpy::trials,
        published::trials,
        round_trips::trials,
        tables::trials,
        writing::trials,
    ];
    let trials = modules.iter().flat_map(|trials| trials()).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(module: &str, name: &str, test: fn(&Folder) -> Result<()>) -> Trial {
    let name = format!("{}::{name}", module.trim_start_matches("io::"));
    Trial::test(name, move || Ok(test(&Folder(tempfile::tempdir()?))?))
}

/// A test's own folder.
struct Folder(tempfile::TempDir);

impl Folder {
    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn read(
        &self,
        name: &str,
        bytes: impl AsRef<[u8]>,
        options: &ReadOptions,
    ) -> Result<Matrix<f64>> {
        Reader::open_with(self.file(name, bytes), options)?.read()
    }
}

/// Asserts that a file is refused, at `line` and with `cause` in the message.
#[track_caller]
fn assert_refused<R: std::fmt::Debug>(result: Result<R>, line: Option<usize>, cause: &str) {
    match &result {
        Err(Error::Format { line: at, detail, .. }) if *at == line && detail.contains(cause) => {}
        _ => panic!("expected {cause:?} at line {line:?}, but got {result:?}"),
    }
}

/// A `.npy` file of version 1.
fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
    let width = (header.len() + 10).next_multiple_of(16) - 10;
    let header = format!("{header:width$}");
    [b"\x93NUMPY\x01\x00", &(width as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}
