//! Any bytes, as a file: they are refused, or give an array that can be written and read back.
//!
//! The first bytes pick the format, so the seeds decide which parser is tried:
//! `cargo +nightly fuzz run files CORPUS samples`.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use orthant::io::{self, ReadOptions, Reader};
use orthant::prelude::*;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fn round_trip<T: Scalar>(file: &mut Reader, copy: &Path) {
    let Ok(items): Result<Batch<T>> = file.read() else { return };
    if items.nitems() != 1 || items.is_empty() || items.len() > 256 {
        return;
    }
    let a = items.item(0);
    io::write(copy, &a).unwrap();
    let back: Matrix<T> = io::read(copy).unwrap();
    assert_eq!(format!("{:?}", back.into_vec()), format!("{:?}", a.iter().collect::<Vec<_>>()));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join("input");
    std::fs::write(&path, bytes).unwrap();
    let options = ReadOptions::new().max_bytes(1 << 22);
    let options = match bytes.len() % 8 {
        0 => options.decimal(','),
        1 => options.header(true).skip_footer(1),
        2 => options.ignore_column("0").skip_rows(1),
        _ => options,
    };
    let Ok(mut file) = Reader::open_with(&path, &options) else { return };
    let copy = FOLDER.path().join(["copy.mtx", "copy.npy", "copy.tsv"][bytes.len() % 3]);
    if file.is_complex() {
        round_trip::<c32>(&mut file, &copy);
    } else {
        round_trip::<f64>(&mut file, &copy);
    }
});
