//! One shared library, opened by its full path and never closed.

use std::error::Error;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

/// A loaded library. CUDA's libraries start threads and register exit handlers, so unloading one
/// is never safe.
pub(crate) struct Library {
    handle: ManuallyDrop<libloading::Library>,
    pub(crate) path: PathBuf,
}

impl Library {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: the initialisers of NVIDIA's libraries ask nothing of their caller.
        match unsafe { libloading::Library::new(path) } {
            Ok(handle) => Ok(Self { handle: ManuallyDrop::new(handle), path: path.into() }),
            Err(error) => {
                let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
                Err(format!("{} cannot be loaded ({cause}); install it again", path.display()))
            }
        }
    }

    /// The address of a symbol in this library, or in one that it is bound to.
    pub(crate) fn address(&self, name: &str) -> Option<*const c_void> {
        // SAFETY: any symbol can be seen as an address.
        unsafe { self.handle.get::<*const c_void>(name) }.ok().map(|symbol| *symbol)
    }

    /// A function, or `None` with its name added to `absent`.
    ///
    /// # Safety
    /// `F` is the type of a pointer to that function.
    pub(crate) unsafe fn function<F: Copy>(
        &self,
        name: &'static str,
        absent: &mut Vec<&'static str>,
    ) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const c_void>()) };
        let address = self.address(name).filter(|address| !address.is_null());
        absent.extend(address.is_none().then_some(name));
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        address.map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    /// The message for a missing function.
    pub(crate) fn lacks(&self, name: &str) -> String {
        let path = self.path.display();
        format!("{path} has no `{name}`, so it is damaged or too old; install CUDA 12 or 13")
    }

    /// The file from which this library really gets a symbol. The loader binds a dependency to the
    /// first file of that name in the process, which need not be the one beside it.
    #[cfg(unix)]
    pub(crate) fn provider(&self, name: &str) -> Option<PathBuf> {
        use std::ffi::{CStr, OsStr};
        use std::os::unix::ffi::OsStrExt;

        let address = self.address(name)?;
        // SAFETY: `Dl_info` is all pointers, and the name that `dladdr` gives lasts as long as the
        // library.
        let file = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            let found = libc::dladdr(address, &mut info) != 0 && !info.dli_fname.is_null();
            found.then(|| CStr::from_ptr(info.dli_fname))?
        };
        Some(OsStr::from_bytes(file.to_bytes()).into())
    }

    /// Windows looks for a symbol in the library itself only.
    #[cfg(not(unix))]
    pub(crate) fn provider(&self, name: &str) -> Option<PathBuf> {
        self.address(name).map(|_| self.path.clone())
    }
}
