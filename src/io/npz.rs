//! NumPy's `.npz`: a zip archive of `.npy` files.

use std::fmt::{self, Debug};
use std::io::{self, Read, Write};
use std::path::Path;

use orthant_core::{Result, Scalar, fail};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::fault::{Fault, Parsed, listed, quoted};
use super::source::{self, Seekable, Source};
use super::writer::{Entries, save};
use super::{ReadOptions, npy};
use crate::gate::Tensor;
use crate::kind::Kind;
use crate::{Cpu, Ref};

type Zip = ZipArchive<Box<dyn Seekable>>;

/// Deflate cannot expand by more than this, so a larger claim is false.
const DEFLATE_RATIO: u64 = 1032;

impl From<ZipError> for Fault {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            other => Self::new(format!("the archive cannot be read: {other}")),
        }
    }
}

/// The names of the arrays in an `.npz` file, for [`ReadOptions::array`].
///
/// # Errors
/// [`Io`](crate::Error::Io), and [`Format`](crate::Error::Format) if it is no such file.
pub fn array_names(path: impl AsRef<Path>) -> Result<Vec<String>> {
    fn of(path: &Path) -> Parsed<Vec<String>> {
        match source::open(path, &ReadOptions::new())? {
            Source::Npz(bytes) => names(&Zip::new(bytes)?),
            _ => Err(Fault::new("only an .npz file holds named arrays")),
        }
    }
    of(path.as_ref()).map_err(|fault| fault.locate(path.as_ref(), &[]))
}

fn names(zip: &Zip) -> Parsed<Vec<String>> {
    let mut names = Vec::new();
    for file in zip.file_names() {
        let file = file?;
        if file.starts_with("xl/") || file == "content.xml" {
            return Err(Fault::new("this is a spreadsheet; save it as CSV"));
        }
        names.extend(file.strip_suffix(".npy").map(String::from));
    }
    Ok(names)
}

/// One array of an open archive.
pub(super) struct Member {
    pub(super) header: npy::Header,
    zip: Zip,
    file: String,
}

impl Member {
    pub(super) fn open(mut bytes: Box<dyn Seekable>, options: &ReadOptions) -> Parsed<Self> {
        let most = bytes.seek(io::SeekFrom::End(0))?.saturating_mul(DEFLATE_RATIO);
        let mut zip = Zip::new(bytes)?;
        let names = names(&zip)?;
        let name = match (&options.array, names.as_slice()) {
            (_, []) => return Err(Fault::new("the archive holds no .npy array")),
            (None, [only]) => only,
            (Some(name), _) if names.contains(name) => name,
            (Some(name), _) => {
                let (name, names) = (quoted(name.as_bytes()), listed(&names));
                return Err(Fault::new(format!("no array is named {name}; there are {names}")));
            }
            (None, _) => {
                let names = listed(&names);
                return Err(Fault::new(format!("it holds {names}; choose one with `array`")));
            }
        };
        let file = format!("{name}.npy");
        let header = {
            let mut entry = zip.by_name(&file)?;
            let len = entry.size().min(most);
            npy::Header::read(&mut entry, len)?
        };
        Ok(Self { header, zip, file })
    }

    pub(super) fn read(&mut self, to: &mut Tensor, options: &ReadOptions) -> Parsed<()> {
        let mut entry = self.zip.by_name(&self.file)?;
        io::copy(&mut entry.by_ref().take(self.header.data_start), &mut io::sink())?;
        npy::read(&self.header, npy::Input::Stream(&mut entry), to, options)?;
        // The checksum is compared only when the end is reached.
        match entry.read(&mut [0])? {
            0 => Ok(()),
            _ => Err(Fault::new("there is more data than the array's header says")),
        }
    }
}

/// Arrays that are to be written to one `.npz` file, each under its name.
///
/// ```
/// # use orthant::prelude::*;
/// use orthant::io::{Archive, ReadOptions, Reader, array_names};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("svd.npz");
/// let svd = matrix![[3.0, 0.0], [0.0, 2.0]].svd()?;
/// Archive::new().with("u", svd.u()).with("s", svd.s()).write(&path)?;
///
/// assert_eq!(array_names(&path)?, ["u", "s"]);
/// let s: Vector<f64> = Reader::open_with(&path, &ReadOptions::new().array("s"))?.read()?;
/// assert_eq!(s, vector![3.0, 2.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Archive<'a> {
    arrays: Vec<(String, Entries<'a>)>,
}

impl<'a> Archive<'a> {
    /// An archive with no arrays.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an array. Nothing is copied.
    pub fn with<T: Scalar, K: Kind>(mut self, name: &str, array: &'a Ref<T, Cpu, K>) -> Self {
        self.arrays.push((name.into(), Entries::of(array)));
        self
    }

    /// Writes the arrays without compression, with the care of [`write`](super::write()).
    ///
    /// # Errors
    /// [`Io`](crate::Error::Io), and [`InvalidArgument`](crate::Error::InvalidArgument) if a name is
    /// used twice or holds a slash.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut seen = std::collections::HashSet::new();
        for (name, _) in &self.arrays {
            if name.contains(['/', '\\', '\0']) || !seen.insert(name) {
                let detail = format!("the name {name:?} is used twice or holds a slash");
                return Err(fail::invalid_argument("write", detail));
            }
        }
        save(path.as_ref(), &|to| write(to, &self.arrays))
    }
}

impl Debug for Archive<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.arrays.iter().map(|(name, x)| (name, x.raw.dims()))).finish()
    }
}

pub(super) fn write(to: &mut dyn Write, arrays: &[(String, Entries<'_>)]) -> io::Result<()> {
    let mut quiet = Quiet { to, failure: None };
    let mut zip = ZipWriter::new_stream(&mut quiet);
    for (name, x) in arrays {
        let large = x.raw.len().saturating_mul(x.raw.dtype.size()) >= i32::MAX as usize;
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(format!("{name}.npy"), stored.large_file(large))?;
        npy::write(&mut zip, *x)?;
    }
    zip.finish()?;
    quiet.failure.map_or(Ok(()), Err)
}

/// Keeps the first failure to itself, because a `ZipWriter` that is dropped after one prints it.
struct Quiet<'a> {
    to: &'a mut dyn Write,
    failure: Option<io::Error>,
}

impl Write for Quiet<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = self.to.write_all(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
