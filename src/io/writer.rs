//! Writing one array in any format.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use orthant_core::{Result, Scalar, fail, with_scalar};

use super::format::{extension, names_gzip};
use super::replace::{Fill, replace};
use super::{Format, WriteOptions, market, npy, npz, table};
use crate::gate::Raw;
use crate::kind::{Kind, Three};
use crate::{Cpu, Ref};

/// Writes an array in the format that the extension names, so that it reads back exactly.
///
/// A name with no extension, and `-` for standard output, get [`Format::Text`]. The array goes to a
/// temporary file beside `path`, which then takes its place with its permissions: if anything fails,
/// an existing file is left as it was. Links are followed; pipes and devices are written directly.
///
/// # Errors
/// [`Io`](crate::Error::Io), and [`InvalidArgument`](crate::Error::InvalidArgument) for an unknown
/// extension, or for a batch in any format but NumPy's.
pub fn write<T: Scalar, K: Kind>(path: impl AsRef<Path>, array: &Ref<T, Cpu, K>) -> Result<()> {
    write_with(path, array, &WriteOptions::new())
}

/// As [`write()`], with options.
///
/// ```
/// # use orthant::prelude::*;
/// use orthant::io::{WriteOptions, write_with};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("a.csv");
/// write_with(&path, &matrix![[1.0, 0.5]], &WriteOptions::new().column_names(["x", "y"]))?;
/// assert_eq!(std::fs::read_to_string(&path).unwrap(), "x,y\n1.0,0.5\n");
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Also [`Shape`](crate::Error::Shape) if the names or labels do not fit the array.
pub fn write_with<T: Scalar, K: Kind>(
    path: impl AsRef<Path>,
    array: &Ref<T, Cpu, K>,
    options: &WriteOptions,
) -> Result<()> {
    write_entries(path.as_ref(), Entries::of(array), options)
}

/// A host array of scalars, untyped.
#[derive(Clone, Copy)]
pub(super) struct Entries<'a> {
    pub(super) raw: Raw<'a>,
    pub(super) rank: usize,
}

impl<'a> Entries<'a> {
    pub(super) fn of<T: Scalar, K: Kind>(array: &'a Ref<T, Cpu, K>) -> Self {
        Self { raw: array.raw(), rank: K::RANK }
    }

    pub(super) fn typed<T: Scalar>(&self) -> &Ref<T, Cpu, Three> {
        assert_eq!(self.raw.dtype, T::DTYPE);
        Ref::wrap(&self.raw)
    }
}

fn write_entries(path: &Path, x: Entries<'_>, options: &WriteOptions) -> Result<()> {
    let refuse = |why: &str| fail::invalid_argument("write", format!("{}: {why}", path.display()));
    let unnamed = extension(path).is_none().then_some(Format::Text);
    let format =
        options.format.or(Format::from_path(path)).or(unnamed).ok_or_else(|| {
            refuse("the extension is none of .mtx, .npy, .npz, .csv, .tsv and .txt")
        })?;
    if x.rank == 3 && !matches!(format, Format::Npy | Format::Npz) {
        return Err(refuse(&format!("{format} cannot hold a batch; use .npy or .npz")));
    }
    let WriteOptions { column_names, row_labels, .. } = options;
    for (what, given, len) in [
        ("column names", column_names.len(), x.raw.cols),
        ("row labels", row_labels.len(), x.raw.rows),
    ] {
        if given != 0 && given != len {
            return Err(fail::shape("write", format!("there are {given} {what}, and not {len}")));
        }
    }
    save(path, &|to| {
        with_scalar!(x.raw.dtype, T => match format {
            Format::Npy => npy::write(to, x),
            Format::Npz => npz::write(to, &[("arr_0".into(), x)]),
            Format::MatrixMarket => market::write(to, &x.typed::<T>().item(0)),
            Format::Csv => table::write(to, &x.typed::<T>().item(0), b',', options),
            Format::Tsv => table::write(to, &x.typed::<T>().item(0), b'\t', options),
            Format::Text => table::write(to, &x.typed::<T>().item(0), b' ', options),
        }, unreachable!("entries are scalars"))
    })
}

/// Buffers what `fill` writes, compresses it if the name says so, and puts it at `path`.
pub(super) fn save(path: &Path, fill: Fill<'_>) -> Result<()> {
    let buffered = |to: &mut dyn Write| -> io::Result<()> {
        let mut to = BufWriter::with_capacity(1 << 16, to);
        fill(&mut to)?;
        to.flush()
    };
    let compressed = |to: &mut dyn Write| {
        let mut gzip = GzEncoder::new(to, Compression::fast());
        buffered(&mut gzip)?;
        gzip.try_finish()
    };
    replace(path, if names_gzip(path) { &compressed } else { &buffered })
        .map_err(|error| fail::io(path, &error))
}
