//! Opening a file of any format, and reading its array.

use std::fmt::{self, Debug};
use std::path::{Path, PathBuf};

use orthant_core::{Dtype, Result, Scalar, fail};

use super::fault::{Fault, Parsed};
use super::shape::{describe, dims, require_field};
use super::source::{self, Source};
use super::text::Text;
use super::{Format, ReadOptions, market, npy, npz, table};
use crate::gate::{Tensor, host};
use crate::kind::Kind;
use crate::{Array, Cpu};

/// The [`Vector`](crate::Vector), [`Matrix`](crate::Matrix) or [`Batch`](crate::Batch) in a file.
///
/// # Errors
/// Those of [`Reader::open`] and [`Reader::read`].
pub fn read<T: Scalar, K: Kind>(path: impl AsRef<Path>) -> Result<Array<T, Cpu, K>> {
    Reader::open(path)?.read()
}

enum Body {
    Market(market::Header, Text),
    Npy(npy::Header, Box<dyn source::Seekable>),
    Npz(npz::Member),
    Table(table::Table),
}

/// An open file, which tells what it holds before its array is read.
///
/// ```
/// # use orthant::prelude::*;
/// use orthant::io::Reader;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("cars.csv");
/// std::fs::write(&path, "car;Mass;Price\nsmall;0,9;14\nlarge;2,1;52\n").unwrap();
/// let mut file = Reader::open(&path)?;
/// assert_eq!(file.shape(), [2, 2]);
/// assert_eq!(file.row_labels(), ["small", "large"]);
/// let cars: Matrix<f64> = file.read()?;
/// assert_eq!(cars.col(file.column("mass")?), vector![0.9, 2.1]);
/// # Ok::<(), Error>(())
/// ```
pub struct Reader {
    path: PathBuf,
    options: ReadOptions,
    body: Body,
}

impl Reader {
    /// Opens a file, or for `-` standard input.
    ///
    /// Its first bytes decide the format. Of a NumPy file only the header is read, and of a Matrix
    /// Market file only the header is parsed.
    ///
    /// # Errors
    /// [`Io`](crate::Error::Io), and [`Format`](crate::Error::Format) with the line and the cause if
    /// the file is damaged, ambiguous or over a limit.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &ReadOptions::new())
    }

    /// As [`open`](Self::open), with options.
    ///
    /// # Errors
    /// Also [`InvalidArgument`](crate::Error::InvalidArgument) for a delimiter or decimal mark that
    /// cannot be one.
    pub fn open_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { body: Body::open(path, options)?, path: path.into(), options: options.clone() })
    }

    /// The format that the file turned out to have.
    pub fn format(&self) -> Format {
        match &self.body {
            Body::Market(..) => Format::MatrixMarket,
            Body::Npy(..) => Format::Npy,
            Body::Npz(_) => Format::Npz,
            Body::Table(table) => table.format,
        }
    }

    /// The array's dimensions, as NumPy counts them. A table always has two.
    pub fn shape(&self) -> &[usize] {
        match &self.body {
            Body::Market(header, _) => header.shape(),
            Body::Npy(header, _) | Body::Npz(npz::Member { header, .. }) => &header.shape,
            Body::Table(table) => &table.shape,
        }
    }

    fn dtype(&self) -> Dtype {
        match &self.body {
            Body::Market(header, _) => header.dtype(),
            Body::Npy(header, _) | Body::Npz(npz::Member { header, .. }) => header.dtype(),
            Body::Table(table) => table.dtype(),
        }
    }

    /// Whether the entries are complex.
    pub fn is_complex(&self) -> bool {
        self.dtype().is_complex()
    }

    /// Whether the file stores floats of at most 32 bits, so that `f32` or `c32` loses nothing.
    pub fn is_single_precision(&self) -> bool {
        self.dtype().real() == Dtype::F32
    }

    /// The name of each column of numbers. There are none unless this is a table with a header.
    pub fn column_names(&self) -> &[String] {
        if let Body::Table(table) = &self.body { &table.names } else { &[] }
    }

    /// The label of each row. There are none unless this is a table with an index or text column.
    pub fn row_labels(&self) -> &[String] {
        if let Body::Table(table) = &self.body { &table.labels } else { &[] }
    }

    /// The index of the column with this name. Failing that, letter case is ignored, and failing that,
    /// `name` is taken as an index: from 0, or from −1 for the last.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::Error::InvalidArgument) if no column fits, or several do.
    pub fn column(&self, name: &str) -> Result<usize> {
        let cols = if let [_, .., cols] = self.shape() { *cols } else { 1 };
        table::find_column(self.column_names(), cols, name).map_err(|detail| {
            fail::invalid_argument("column", format!("{}: {detail}", self.path.display()))
        })
    }

    /// The array, with each entry rounded to the nearest `T`.
    ///
    /// One row or one column reads as a vector, a vector as a matrix of one column, and a matrix as a
    /// batch of one item.
    ///
    /// # Errors
    /// [`Io`](crate::Error::Io), and [`Format`](crate::Error::Format) if the file is damaged or over a
    /// limit, has too many dimensions, is complex while `T` is real, or holds a number beyond the
    /// range of `T`.
    pub fn read<T: Scalar, K: Kind>(&mut self) -> Result<Array<T, Cpu, K>> {
        self.tensor(T::DTYPE, K::RANK).map(Array::wrap).map_err(|fault| {
            let text = if let Body::Market(_, text) = &self.body { &text[..] } else { &[] };
            fault.locate(&self.path, text)
        })
    }

    fn tensor(&mut self, dtype: Dtype, rank: usize) -> Parsed<Tensor> {
        require_field(self.dtype(), dtype)?;
        let (stored, wanted) = dims(self.shape(), rank)?;
        let bytes = stored.iter().fold(dtype.size() as u128, |n, &d| n.saturating_mul(d as u128));
        let options = &self.options;
        options.admit(&format!("an array of {} {dtype}", describe(self.shape())), bytes)?;
        let mut tensor = Tensor::zeros(host::default(), dtype, stored)?;
        match &mut self.body {
            Body::Market(header, text) => market::read(header, text, &mut tensor, options),
            Body::Npy(header, file) => {
                npy::read(header, npy::Input::File(&**file), &mut tensor, options)
            }
            Body::Npz(member) => member.read(&mut tensor, options),
            Body::Table(table) => table.read(&mut tensor),
        }?;
        Ok(tensor.reshape(wanted))
    }
}

impl Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Reader");
        fields.field("path", &self.path).field("format", &self.format());
        fields.field("shape", &self.shape()).finish_non_exhaustive()
    }
}

impl Body {
    fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let unlocated = |fault: Fault| fault.locate(path, &[]);
        let source = source::open(path, options).map_err(unlocated)?;
        if options.array.is_some() && !matches!(source, Source::Npz(_)) {
            return Err(unlocated(Fault::new("only an .npz file holds named arrays")));
        }
        let text = match source {
            Source::Npy(mut bytes) => {
                return Ok(Self::Npy(npy::open(&mut bytes).map_err(unlocated)?, bytes));
            }
            Source::Npz(bytes) => {
                return npz::Member::open(bytes, options).map(Self::Npz).map_err(unlocated);
            }
            Source::Text(text) => text,
        };
        let located = |fault: Fault| fault.locate(path, &text);
        match Format::from_path(path) {
            Some(format @ (Format::Npy | Format::Npz)) => {
                Err(located(Fault::new(format!("it does not start as a {format} file does"))))
            }
            named if named == Some(Format::MatrixMarket) || market::has_banner(&text) => {
                Ok(Self::Market(market::Header::parse(&text).map_err(located)?, text))
            }
            _ => table::Table::parse(&text, options).map(Self::Table).map_err(located),
        }
    }
}
