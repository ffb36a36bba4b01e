//! A `.npy` file as memory.

use std::fs::File;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use orthant_core::{Result, Scalar};

use super::fault::{Fault, Parsed};
use super::{npy, shape};
use crate::gate::{Raw, host};
use crate::kind::Kind;
use crate::{Cpu, View};

/// A `.npy` file that is mapped into memory, so that only the parts that are used are read.
///
/// ```
/// # use orthant::prelude::*;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("a.npy");
/// orthant::io::write(&path, &matrix![[1.0, 2.0], [3.0, 4.0]])?;
/// // SAFETY: nothing else writes the file.
/// let file = unsafe { orthant::io::Mapped::open(&path) }?;
/// let a: MatrixView<f64> = file.view()?;
/// assert_eq!(a.row(1).sum()?, 7.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Mapped {
    path: PathBuf,
    header: npy::Header,
    map: Mmap,
}

impl Mapped {
    /// Maps the file at `path`.
    ///
    /// # Safety
    /// No process changes or shortens the file while this lives. Replacing it, as
    /// [`write`](super::write()) does, is harmless.
    ///
    /// # Errors
    /// [`Io`](crate::Error::Io), and [`Format`](crate::Error::Format) unless it is a whole `.npy` file.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || -> Parsed<Self> {
            // SAFETY: the caller vouches that the file stays as it is.
            let map = unsafe { Mmap::map(&File::open(path)?) }?;
            let header = npy::Header::read(&mut &map[..], map.len() as u64)?;
            Ok(Self { path: path.into(), header, map })
        };
        open().map_err(|fault| fault.locate(path, &[]))
    }

    /// The array, in the file's own order, with no copy.
    ///
    /// # Errors
    /// [`Format`](crate::Error::Format) if the shape does not fit, as for
    /// [`Reader::read`](super::Reader::read), or if the file does not store `T` as this machine does.
    pub fn view<T: Scalar, K: Kind>(&self) -> Result<View<'_, T, Cpu, K>> {
        let data = &self.map[self.header.data_start as usize..];
        let view = || {
            let (stored, wanted) = shape::dims(&self.header.shape, K::RANK)?;
            if !self.header.stores(T::DTYPE) || !data.as_ptr().cast::<T>().is_aligned() {
                return Err(Fault::new(format!(
                    "the entries are {}, and not aligned {} in this machine's byte order; `read` \
                     converts them",
                    self.header.descr,
                    T::DTYPE
                )));
            }
            let operand = self.header.operand(data.as_ptr(), T::DTYPE, stored);
            // SAFETY: the header was checked against the length of the map, which `self` keeps.
            let raw = unsafe { Raw::new(operand, host::default()) };
            Ok(View::wrap(if stored == wanted { raw } else { raw.t() }))
        };
        view().map_err(|fault: Fault| fault.locate(&self.path, &[]))
    }
}
