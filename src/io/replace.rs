//! Writing a file so that a failure leaves the old one as it was.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Linux follows no more links than this either.
const MOST_LINKS: usize = 40;

/// What writes a file's bytes.
pub(super) type Fill<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// Has `fill` write a temporary file that then takes the place of `path`. Pipes, devices and open
/// descriptors cannot be replaced, and are written directly.
pub(super) fn replace(path: &Path, fill: Fill<'_>) -> io::Result<()> {
    if path == Path::new("-") || path == Path::new("/dev/stdout") {
        let mut out = io::stdout().lock();
        return fill(&mut out).and_then(|()| out.flush());
    }
    let Some(mut new) = Replacement::of(path)? else {
        return fill(&mut OpenOptions::new().append(true).open(path)?);
    };
    fill(new.temporary.as_file_mut())?;
    new.finish()
}

/// A temporary file beside its target, which is removed unless it is finished.
pub struct Replacement {
    temporary: tempfile::NamedTempFile,
    target: PathBuf,
    replaces: bool,
}

impl Replacement {
    /// `None` for what cannot be replaced.
    pub(super) fn of(path: &Path) -> io::Result<Option<Self>> {
        let old = match fs::metadata(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            old => old.ok(),
        };
        let target = follow(path)?.filter(|_| old.as_ref().is_none_or(fs::Metadata::is_file));
        let Some(target) = target else { return Ok(None) };
        if old.is_some() {
            // A rename would also replace a file that its owner has made read-only.
            OpenOptions::new().write(true).open(&target)?;
        }
        let create = |name: &Path| File::create_new(name);
        let temporary =
            tempfile::Builder::new().prefix(".orthant-").make_in(folder(&target), create)?;
        if let Some(old) = &old {
            inherit(temporary.as_file(), old)?;
        }
        Ok(Some(Self { temporary, target, replaces: old.is_some() }))
    }

    /// Where the temporary file is.
    #[cfg(feature = "unstable-cluster")]
    pub fn path(&self) -> &Path {
        self.temporary.path()
    }

    /// Puts it in the target's place.
    ///
    /// # Errors
    /// Those of the system.
    pub fn finish(self) -> io::Result<()> {
        if self.replaces {
            self.temporary.as_file().sync_data()?;
        }
        self.temporary.persist(&self.target)?;
        Ok(())
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where the links at `path` lead, even if nothing is there yet. `None` for an open descriptor.
fn follow(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        let folder = folder(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => break,
        }
    }
    Ok(Some(path))
}

fn inherit(file: &File, old: &fs::Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only the superuser may give a file away; others can at most keep its group.
        let _ = fchown(file, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())
}
