//! Shared libraries, which stay open for the rest of the process.

use std::ffi::c_void;
use std::path::Path;

/// Whose symbols a library sees, and who sees its own.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    /// All later libraries see them.
    Global,
    /// None do, and no later library can replace a symbol that it uses.
    Local,
    /// As `Local`, and it prefers its own dependencies to earlier libraries too.
    Isolated,
}

#[derive(Clone, Copy)]
pub(crate) struct Library(Option<&'static libloading::Library>);

impl Library {
    /// The program and its global libraries.
    pub(crate) fn process() -> Self {
        #[cfg(unix)]
        return Self(Some(Box::leak(Box::new(libloading::os::unix::Library::this().into()))));
        #[cfg(not(unix))]
        Self(None)
    }

    #[cfg(unix)]
    pub(crate) fn open(path: &Path, scope: Scope) -> Result<Self, String> {
        use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_NOW};
        const RTLD_DEEPBIND: i32 = 8;
        let flags = match scope {
            Scope::Global => RTLD_LAZY | RTLD_GLOBAL,
            Scope::Local => RTLD_NOW,
            Scope::Isolated => RTLD_NOW | RTLD_DEEPBIND,
        };
        // SAFETY: the initialisers of MPI, ScaLAPACK and their dependencies have no preconditions.
        let library = unsafe { Library::open(Some(path), flags) }.map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            format!("{} cannot be loaded: {cause}; reinstall it", path.display())
        })?;
        Ok(Self(Some(Box::leak(Box::new(library.into())))))
    }

    #[cfg(not(unix))]
    pub(crate) fn open(_: &Path, _: Scope) -> Result<Self, String> {
        Err("orthant-cluster runs on Linux only".into())
    }

    pub(crate) fn address(self, name: &str) -> Option<usize> {
        // SAFETY: the address is only read here.
        unsafe { self.0?.get::<*mut c_void>(name) }.ok().map(|found| found.expose_provenance())
    }

    /// # Safety
    /// `F` is a function pointer with the signature of `name`.
    pub(crate) unsafe fn function<F: Copy>(self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.0?.get::<F>(name) }.ok().map(|found| *found)
    }
}
