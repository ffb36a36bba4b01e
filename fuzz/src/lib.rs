//! What the targets ask of any file: it is refused in plain words, or gives an array that survives
//! being written.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use orthant::io::{Format, ReadOptions, Reader, WriteOptions, write_with};
use orthant::prelude::*;

/// Larger arrays are read, but writing them would slow the search.
const MOST_WRITTEN: usize = 64;

/// This process's own folder.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    FOLDER.path()
}

pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

pub fn options() -> ReadOptions {
    ReadOptions::new().max_bytes(1 << 20)
}

/// A refusal must be a fault of the format, with nothing in it that a terminal would obey.
pub fn accepted<R>(result: Result<R>) -> Option<R> {
    let check = |error: &Error| {
        let plain = !error.to_string().contains(char::is_control);
        assert!(plain && matches!(error, Error::Format { .. }), "{error:?}");
    };
    result.inspect_err(check).ok()
}

/// An array's shape and bits, with all NaNs alike.
#[derive(Debug, PartialEq)]
pub struct Contents(pub (usize, usize, usize), pub Vec<[Option<u64>; 2]>);

pub fn contents<T: Scalar>(a: &BatchRef<T>) -> Contents {
    let bits = |x: T::Real| (!x.to_f64().is_nan()).then(|| x.to_f64().to_bits());
    Contents(a.shape(), a.iter().map(|x| [bits(x.re()), bits(x.im())]).collect())
}

/// What the file holds, unless it is refused.
pub fn read(path: &Path, options: &ReadOptions) -> Option<Contents> {
    let mut file = accepted(Reader::open_with(path, options))?;
    accepted(file.read::<c64, _>()).map(|a: Batch<c64>| contents(&a))
}

/// Reads the file, and then again from a copy with the name `copy`.
pub fn round_trip(path: &Path, options: &ReadOptions, copy: &str) {
    let Some(mut file) = accepted(Reader::open_with(path, options)) else { return };
    let copy = folder().join(copy);
    if file.is_complex() {
        round_trip_as::<c32>(&mut file, &copy);
    } else {
        round_trip_as::<f64>(&mut file, &copy);
    }
}

fn round_trip_as<T: Scalar>(file: &mut Reader, copy: &Path) {
    let Some(a): Option<Batch<T>> = accepted(file.read()) else { return };
    let (names, labels) = (file.column_names(), file.row_labels());
    assert!(a.is_empty() || a.len() == file.shape().iter().product::<usize>());
    assert!([0, a.ncols()].contains(&names.len()) && [0, a.nrows()].contains(&labels.len()));
    if a.nitems() != 1 || a.is_empty() || a.len() > MOST_WRITTEN {
        return;
    }
    write_with(copy, &a.item(0), &WriteOptions::new().column_names(names).row_labels(labels))
        .unwrap();
    let mut options = options();
    // Names and labels can look like numbers, so the reader is told where they are.
    if !names.is_empty() {
        options = options.header(true);
    } else if !labels.is_empty() {
        options = options.ignore_column("0");
    }
    let read = |options: &ReadOptions| Reader::open_with(copy, options)?.read::<T, _>();
    // Odd names can hide the delimiter. That may give a refusal, but no other numbers.
    let delimiter = match Format::from_path(copy) {
        Some(Format::Csv) => ',',
        Some(Format::Tsv) => '\t',
        _ => ' ',
    };
    let back = read(&options).or_else(|_| read(&options.delimiter(delimiter)));
    let text = || String::from_utf8_lossy(&fs::read(copy).unwrap()).into_owned();
    assert_eq!(back.map(|b: Batch<T>| contents(&b)).ok(), Some(contents(&a)), "{:?}", text());
    // Replacing a file waits for the disk.
    fs::remove_file(copy).unwrap();
}
