//! `.npy` files, of which each rank reads and writes only its own entries.

use std::fs::OpenOptions;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use orthant::io::parts::{Replacement, Source, header_bytes, replacement};
use orthant_core::{Dtype, Result, Scalar, fail, with_scalar};

use super::Block;
use crate::Grid;

impl Grid {
    /// Opens a file on all ranks. Its name may differ between them, but not its shape or type.
    pub(crate) fn open(&self, path: &Path, dtype: Option<Dtype>) -> Result<Source> {
        let wanted = dtype.map_or("any type".into(), |dtype| dtype.to_string());
        self.begin("read", format_args!("{wanted}"))?;
        let source = self.all.agree("read", Source::open(path, dtype))?;
        let ((rows, cols), stored) = (source.shape, source.dtype);
        let kind = if source.is_vector { "vector" } else { "matrix" };
        self.all.require_same("read", &format!("reads a {rows}×{cols} {kind} of {stored}"))?;
        Ok(source)
    }

    /// On rank 0, an empty file that can take the place of `path`.
    pub(crate) fn create(&self, path: &Path) -> Result<Option<Replacement>> {
        self.begin("write", format_args!("{}", path.display()))?;
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
            let detail = format!("{} does not end in .npy, the one format here", path.display());
            return Err(fail::invalid_argument("write", detail));
        }
        self.all.agree("write", (self.rank() == 0).then(|| replacement(path)).transpose())
    }
}

impl Block {
    pub(crate) fn read(grid: &Grid, mut source: Source, dtype: Dtype) -> Result<Self> {
        let mut block = Self::zeros("read", grid, dtype, source.shape)?;
        let outcome = with_scalar!(dtype, T => block.fill::<T>(&mut source), Ok(()));
        grid.all.agree("read", outcome).map(|()| block)
    }

    fn fill<T: Scalar>(&mut self, source: &mut Source) -> Result<()> {
        let (height, by_columns) = (self.rows.local_len(), source.by_columns);
        let (fast, slow) = if by_columns { (self.rows, self.cols) } else { (self.cols, self.rows) };
        let entries = self.entries_mut::<T>();
        if entries.is_empty() {
            return Ok(());
        }
        let mut read = |line: usize, to: &mut [T]| {
            let start = slow.global(line) * fast.len;
            fast.runs().try_for_each(|run| {
                source.read((start + fast.global(run.start)) as u64, &mut to[run])
            })
        };
        if by_columns {
            return entries.chunks_mut(height).enumerate().try_for_each(|(j, to)| read(j, to));
        }
        let mut row = vec![T::default(); fast.local_len()];
        for i in 0..height {
            read(i, &mut row)?;
            entries[i..].iter_mut().step_by(height).zip(&row).for_each(|(to, &x)| *to = x);
        }
        Ok(())
    }

    /// All ranks fill a temporary file, which takes the place of `path` once all have succeeded.
    pub(crate) fn write(&self, path: &Path, as_vector: bool) -> Result<()> {
        let (op, all, (rows, cols)) = ("write", self.grid.all, self.shape());
        self.begin(op)?;
        let new = self.grid.create(path)?;
        let name = new.as_ref().map_or(&[][..], |new| new.path().as_os_str().as_encoded_bytes());
        let temporary = path_of(all.share(0, name));
        let shape = if as_vector { &[rows][..] } else { &[rows, cols] };
        let header = header_bytes(self.dtype, shape, !as_vector);
        let written = self.write_own(&temporary, &header).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                io::Error::new(error.kind(), "this rank does not share the folder with rank 0")
            }
            _ => error,
        });
        let outcome = all.agree(op, written.map_err(|error| fail::io(path, &error)));
        // No rank may return before the temporary file has been renamed or removed.
        let finished = new.filter(|_| outcome.is_ok()).map_or(Ok(()), Replacement::finish);
        outcome.and(all.agree(op, finished.map_err(|error| fail::io(path, &error))))
    }

    fn write_own(&self, temporary: &Path, header: &[u8]) -> io::Result<()> {
        let mut file = OpenOptions::new().write(true).open(temporary)?;
        let size = self.dtype.size();
        // Past the end, so that no write meets a lock where locks are mandatory.
        #[cfg(target_os = "linux")]
        lock_byte(&file, header.len() + self.rows.len * self.cols.len * size + self.grid.rank());
        if self.grid.rank() == 0 {
            file.write_all(header)?;
        }
        let columns = self.entries::<u8>().chunks((self.rows.local_len() * size).max(1));
        for (j, column) in columns.enumerate() {
            for run in self.rows.runs() {
                let first = self.cols.global(j) * self.rows.len + self.rows.global(run.start);
                file.seek(SeekFrom::Start((header.len() + first * size) as u64))?;
                file.write_all(&column[run.start * size..run.end * size])?;
            }
        }
        // A network file system reports a full disk only now.
        file.sync_data()
    }
}

/// Locks one byte until `file` is closed, if the file system has locks. Unless a part of the file is
/// locked, Linux's NFS client widens writes to whole pages, over the entries of other machines.
#[cfg(target_os = "linux")]
fn lock_byte(file: &std::fs::File, offset: usize) {
    use std::os::fd::AsRawFd;

    // SAFETY: the struct holds only integers.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = libc::F_WRLCK as _;
    lock.l_whence = libc::SEEK_SET as _;
    lock.l_start = offset as _;
    lock.l_len = 1;
    // SAFETY: the descriptor is open, and `lock` outlives the call.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLK, &raw const lock) };
}

fn path_of(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(&bytes).into_owned().into()
}
