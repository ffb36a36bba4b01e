//! `.npy` files, against the main crate's reader and writer.

use std::fs;
use std::io::ErrorKind;

use orthant::io;
use orthant::prelude::*;
use orthant_cluster::{DistMatrix, Grid};

use crate::jobs::*;
use crate::support::*;

/// Has rank 0 do something while the others wait.
fn on_first(grid: &Grid, work: &dyn Fn() -> Result<()>) -> Result<()> {
    DistMatrix::<f32>::zeros(grid, 0, 0)?;
    if grid.rank() == 0 {
        work()?;
    }
    DistMatrix::<f32>::zeros(grid, 0, 0).map(drop)
}

/// A 7×9 matrix of `10·row + col`, in NumPy's type `descr`.
fn by_hand(descr: &str, by_columns: bool) -> Vec<u8> {
    let order = if by_columns { "True" } else { "False" };
    let text = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': (7, 9)}}\n");
    let mut bytes = [b"\x93NUMPY\x01\x00", &[text.len() as u8, 0][..], text.as_bytes()].concat();
    for k in 0..63_i16 {
        let value = if by_columns { k % 7 * 10 + k / 7 } else { k / 9 * 10 + k % 9 };
        match descr {
            ">f8" => bytes.extend(f64::from(value).to_be_bytes()),
            "<f4" => bytes.extend(f32::from(value).to_le_bytes()),
            _ => bytes.extend(value.to_be_bytes()),
        }
    }
    bytes
}

pub fn all<T: Scalar>(grid: &Grid) -> Result<()> {
    for (m, n) in [(13, 10), (1, 5), (5, 1), (0, 3)] {
        let a = random::<T>(4).matrix(m, n);
        deal::<T>(grid, &a)?.write("a.npy")?;
        let whole: Matrix<T> = io::read("a.npy")?;
        assert_eq!(get(&whole)?, a);
        assert_eq!(DistMatrix::<T>::read(grid, "a.npy")?.local(), deal::<T>(grid, &a)?.local());
    }
    let want = deal::<T>(grid, &Mat::from_fn(7, 9, |i, j| ((10 * i + j) as f64).into()))?;
    for (descr, by_columns) in [(">f8", false), (">f8", true), ("<f4", false), (">i2", true)] {
        on_first(grid, &|| {
            fs::write("b.npy", by_hand(descr, by_columns)).unwrap();
            Ok(())
        })?;
        assert_eq!(DistMatrix::<T>::read(grid, "b.npy")?.local(), want.local(), "{descr}");
    }
    Ok(())
}

pub fn failures(grid: &Grid) -> Result<()> {
    let read = |name: &str| DistMatrix::<f32>::read(grid, name);
    on_first(grid, &|| {
        fs::write("short.npy", &by_hand(">f8", true)[..300]).unwrap();
        fs::write("text.npy", "1 2 3\n4 5 6\n").unwrap();
        fs::create_dir("folder.npy").unwrap();
        io::write("complex.npy", &vector![c32::ONE])?;
        io::write("batch.npy", &Batch::<f32>::zeros(2, 2, 2))?;
        io::write("wide.npy", &vector![1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 1e300])
    })?;
    refused(read("short.npy"), "Format", "but the file holds");
    refused(read("text.npy"), "Format", "does not start as a NumPy");
    refused(read("folder.npy"), "Format", "not a plain file");
    refused(read("complex.npy"), "Format", "read them as c32");
    refused(read("batch.npy"), "Format", "not a matrix");
    refused(read("wide.npy"), "Format", "1e300 is beyond the range of f32");
    let is_last = grid.rank() == grid.size() - 1;
    let absent = read(if is_last { "absent.npy" } else { "b.npy" });
    assert!(matches!(absent, Err(Error::Io { kind: ErrorKind::NotFound, .. })));
    refused(absent, "Io", "absent.npy: ");

    let (a, old) = (read("b.npy")?, fs::read("b.npy").unwrap());
    refused(a.write("a.csv"), "InvalidArgument", "does not end in .npy");
    refused(a.write("absent/a.npy"), "Io", "absent/a.npy");
    refused(a.write("folder.npy"), "Io", "not a plain file");
    if grid.size() > 1 {
        refused(
            read(if is_last { "wide.npy" } else { "b.npy" }),
            "RankMismatch",
            "7×1 vector of f64",
        );
        refused(a.write(if is_last { "c.npy" } else { "b.npy" }), "RankMismatch", "for c.npy");
        // The last rank fails after the others have written their parts.
        let limited = is_last.then(|| FileLimit::new(0));
        refused(a.write("b.npy"), "Io", "File too large");
        drop(limited);
    }
    assert_eq!(fs::read("b.npy").unwrap(), old);
    let mut names = fs::read_dir(".").unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!names.any(|name| name.to_string_lossy().starts_with(".orthant")));
    Ok(())
}

/// Makes this process's writes fail beyond a size, as on a full disk.
struct FileLimit([u64; 2]);

#[cfg(not(target_os = "linux"))]
impl FileLimit {
    fn new(_: u64) -> Self {
        unreachable!("jobs run on Linux only")
    }
}

#[cfg(target_os = "linux")]
mod linux {
    const FILE_SIZE: i32 = 1;
    const SIGXFSZ: i32 = 25;
    const IGNORE: usize = 1;

    unsafe extern "C" {
        safe fn getrlimit(resource: i32, limits: &mut [u64; 2]) -> i32;
        safe fn setrlimit(resource: i32, limits: &[u64; 2]) -> i32;
        fn signal(signal: i32, handler: usize) -> usize;
    }

    impl super::FileLimit {
        pub fn new(bytes: u64) -> Self {
            let mut old = [0; 2];
            // SAFETY: ignoring a signal installs no code.
            unsafe { signal(SIGXFSZ, IGNORE) };
            assert_eq!(getrlimit(FILE_SIZE, &mut old), 0);
            assert_eq!(setrlimit(FILE_SIZE, &[bytes, old[1]]), 0);
            Self(old)
        }
    }

    impl Drop for super::FileLimit {
        fn drop(&mut self) {
            setrlimit(FILE_SIZE, &self.0);
        }
    }
}
