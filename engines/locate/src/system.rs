//! A machine, as far as the search needs to know it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{self, Component, Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

static HINTS: OnceLock<&'static str> = OnceLock::new();

/// Parts the folders in a list of hints. Unlike `:`, it is in no Windows path.
pub(crate) const HINT_SEPARATOR: &str = ";";

/// Gives [`System::current`] the folders in which the build script saw libraries, as the last
/// places to look. The first call counts.
pub fn set_hints(hints: &'static str) {
    HINTS.get_or_init(|| hints);
}

/// The conventions for naming and finding libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    /// `libname.so.N`, in ELF.
    Linux,
    /// `name.dll`, in PE.
    Windows,
}

/// A directory tree and a set of environment variables.
#[derive(Clone, Debug)]
pub struct System {
    /// `None` for the real tree.
    root: Option<PathBuf>,
    variables: BTreeMap<String, OsString>,
    hints: String,
    pub(crate) os: Os,
    /// As in [`std::env::consts::ARCH`].
    pub(crate) arch: &'static str,
}

impl System {
    /// The machine and environment of this process.
    pub fn current() -> Self {
        let os = if cfg!(windows) { Os::Windows } else { Os::Linux };
        let variables = env::vars_os().filter_map(|(name, value)| {
            let name = name.into_string().ok()?;
            Some((if os == Os::Windows { name.to_uppercase() } else { name }, value))
        });
        let hints = HINTS.get().copied().unwrap_or_default().into();
        Self { root: None, variables: variables.collect(), hints, os, arch: env::consts::ARCH }
    }

    /// An x86-64 Linux machine with no variables, whose `/` is the folder `root`. Paths in its
    /// variables and files are taken below `root`; paths in answers include it.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        let (variables, hints) = Default::default();
        Self { root: Some(root.into()), variables, hints, os: Os::Linux, arch: "x86_64" }
    }

    /// The same machine with a variable set. An empty value counts as unset.
    #[must_use]
    pub fn with_var(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// The same machine with another operating system and processor architecture.
    #[must_use]
    pub fn with_platform(self, os: Os, arch: &'static str) -> Self {
        Self { os, arch, ..self }
    }

    /// The same machine with other hints, in the form that [`set_hints`] takes.
    #[must_use]
    pub fn with_hints(self, hints: &str) -> Self {
        Self { hints: hints.into(), ..self }
    }

    /// The same machine with none but the named variables.
    pub(crate) fn keeping(&self, names: &[&str]) -> Self {
        let mut system = self.clone();
        system.variables.retain(|name, _| names.contains(&name.as_str()));
        system
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        let set = self.variables.iter().filter(|(_, value)| !value.is_empty());
        set.map(|(name, value)| (name.as_str(), value.as_os_str()))
    }

    pub(crate) fn var(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(name).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// Where this process finds what the machine calls `path`.
    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let Some(root) = &self.root else { return path.into() };
        let below = |part: &Component| !matches!(part, Component::RootDir | Component::Prefix(_));
        root.components().chain(path.components().filter(below)).collect()
    }

    /// The inverse of [`path`](Self::path).
    pub(crate) fn own_name(&self, path: &Path) -> PathBuf {
        let below = self.root.as_ref().and_then(|root| path.strip_prefix(root).ok());
        below.map_or_else(|| path.into(), |below| Path::new("/").join(below))
    }

    /// The text of a file; empty if it cannot be read.
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    /// The folder that one of our own variables names. Only here may a path be relative.
    pub(crate) fn chosen_folder(&self, name: &str) -> Option<PathBuf> {
        let folder = self.path(self.var(name)?);
        Some(path::absolute(&folder).unwrap_or(folder))
    }

    /// The folders that a variable lists. Empty and relative entries are left out, as they would
    /// load code from wherever the program happens to be started.
    pub(crate) fn folders(&self, name: &str) -> Vec<PathBuf> {
        let Some(list) = self.var(name) else { return Vec::new() };
        if self.os == Os::Windows && !cfg!(windows) {
            return self.rooted(list.to_string_lossy().split(';').map(PathBuf::from));
        }
        self.rooted(env::split_paths(list))
    }

    pub(crate) fn hints(&self) -> Vec<PathBuf> {
        self.rooted(self.hints.split(HINT_SEPARATOR).map(PathBuf::from))
    }

    pub(crate) fn rooted(&self, paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
        paths.filter(|path| path.has_root()).map(|path| self.path(path)).collect()
    }
}
