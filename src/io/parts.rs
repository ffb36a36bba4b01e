//! Parts of a `.npy` file, for `orthant-cluster`. This changes without notice.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use orthant_core::{Dtype, Result, Scalar, fail};

use super::fault::{Fault, Parsed};
pub use super::npy::header_bytes;
pub use super::replace::Replacement;
use super::{npy, shape};

/// A matrix in a `.npy` file, of which only the header has been read. A vector is one column.
pub struct Source {
    path: PathBuf,
    file: File,
    header: npy::Header,
    /// The numbers of rows and columns.
    pub shape: (usize, usize),
    /// Whether the file holds one column after another.
    pub by_columns: bool,
    /// Whether the array has one dimension.
    pub is_vector: bool,
    /// The scalar type that suits the entries.
    pub dtype: Dtype,
}

impl Source {
    /// Opens a file whose entries will be read as `dtype`, if that is known.
    ///
    /// # Errors
    /// As for [`Reader::read`](super::Reader::read).
    pub fn open(path: &Path, dtype: Option<Dtype>) -> Result<Self> {
        let open = || -> Parsed<Self> {
            // Opening a named pipe would block.
            let metadata = fs::metadata(path)?;
            if !metadata.is_file() {
                return Err(Fault::new("it is not a plain file, so it cannot be read in parts"));
            }
            let mut file = File::open(path)?;
            let header = npy::Header::read(&mut file, metadata.len())?;
            dtype.map_or(Ok(()), |dtype| shape::require_field(header.dtype(), dtype))?;
            let ([_, rows, cols], _) = shape::dims(&header.shape, 2)?;
            Ok(Self {
                path: path.into(),
                file,
                shape: (rows, cols),
                by_columns: header.fortran || cols == 1,
                is_vector: header.shape.len() == 1,
                dtype: header.dtype(),
                header,
            })
        };
        open().map_err(|fault| fault.locate(path, &[]))
    }

    /// Fills `to` with the entries from number `first` on, in the file's order.
    ///
    /// # Errors
    /// As for [`Reader::read`](super::Reader::read).
    pub fn read<T: Scalar>(&mut self, first: u64, to: &mut [T]) -> Result<()> {
        let Self { file, header, .. } = self;
        let mut read = || -> Parsed<()> {
            file.seek(SeekFrom::Start(header.data_start + first * header.size as u64))?;
            npy::read_entries(header, file as &mut dyn Read, &mut Vec::new(), to)
        };
        read().map_err(|fault| fault.locate(&self.path, &[]))
    }
}

/// A temporary file that can take the place of `path`.
///
/// # Errors
/// [`Io`](crate::Error::Io), also for a pipe or a device, which cannot be written in parts.
pub fn replacement(path: &Path) -> Result<Replacement> {
    let unfit = || io::Error::other("it is not a plain file, so it cannot be written in parts");
    Replacement::of(path).and_then(|new| new.ok_or_else(unfit)).map_err(|e| fail::io(path, &e))
}
