//! Opens MKL's dispatcher and fixes its layers before it can choose them itself.

use std::error::Error;
use std::ffi::c_void;
use std::path::Path;

use libloading::Library;
use orthant_host::Runtime;
use orthant_locate::{MklSet, Threading};

use crate::ffi::{Int, Symbol};

/// `MKL_INTERFACE_LP64`, and the bit of `MKL_INTERFACE_ILP64`.
const LP64: Int = 0;
const ILP64: Int = 1;

/// Opens a library for the rest of the process: MKL's threads outlive any handle.
fn open(path: &Path, global: bool) -> Result<&'static Library, String> {
    #[cfg(unix)]
    let library = {
        use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL};
        let scope = if global { RTLD_GLOBAL } else { RTLD_LOCAL };
        // SAFETY: the initialisers of these libraries have no preconditions.
        unsafe { Library::open(Some(path), RTLD_LAZY | scope) }
    };
    #[cfg(windows)]
    let library = {
        use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
        let _ = global;
        // SAFETY: the initialisers of these libraries have no preconditions.
        unsafe { Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH) }
    };
    library.map(|library| &*Box::leak(Box::new(Library::from(library)))).map_err(|error| {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        format!("{} cannot be loaded: {cause}; {REINSTALL}", path.display())
    })
}

const REINSTALL: &str = "reinstall MKL, as with `pip install --force-reinstall mkl`";

/// The reason to give for a library that is named like MKL but is something else.
pub(crate) fn lacks(library: &Path, function: &str) -> String {
    format!("{} has no function {function}; {REINSTALL}", library.display())
}

pub(crate) fn symbol(library: &Library, name: &str) -> Option<Symbol> {
    // SAFETY: the address is only read here, not called.
    Symbol::new(*unsafe { library.get::<*mut c_void>(name) }.ok()?)
}

fn openmp(library: &Library) -> Option<Runtime> {
    // SAFETY: the fields have the signatures of these functions, and the library is never closed.
    unsafe {
        let (fork, place) = (library.get("GOMP_parallel"), library.get("omp_get_thread_num"));
        let size = library.get("omp_get_num_threads");
        Some(Runtime { fork: *fork.ok()?, place: *place.ok()?, size: *size.ok()? })
    }
}

/// The dispatcher, set to 32-bit integers and to a threading layer that is whole; and that layer's
/// runtime, if it is OpenMP.
pub(crate) fn dispatcher(set: &MklSet) -> Result<(&'static Library, Option<Runtime>), String> {
    if cfg!(target_os = "linux") {
        // The dispatcher reads this link, and ends the process if it cannot.
        if Path::new("/proc/self/exe").read_link().is_err() {
            return Err("MKL cannot start without /proc; run `mount -t proc proc /proc`".into());
        }
        // MKL calls libm without naming it, and a Rust program need not have it.
        open(Path::new("libm.so.6"), true)?;
    }
    let (layer, threads) = match &set.threading {
        Threading::Intel(path) => (0, Some(path)),
        Threading::Sequential => (1, None),
        Threading::Gnu(path) => (3, Some(path)),
        Threading::Tbb(path) => (4, Some(path)),
    };
    // A failure is an error here, but an exit inside MKL.
    let threads = threads.map(|path| open(path, true)).transpose()?;
    let library = open(&set.runtime, false)?;
    let choose = |name, code: Int| {
        // SAFETY: both setters take a code and return the code that is in force.
        unsafe { library.get::<unsafe extern "C" fn(Int) -> Int>(name).map(|set| set(code)) }
            .map_err(|_| lacks(&set.runtime, name))
    };
    if choose("MKL_Set_Interface_Layer", LP64)? & ILP64 != 0 {
        return Err("another part of this process has set MKL to 64-bit integers (ILP64), but we \
                    pass 32; switch that part to LP64, or use the native engine"
            .into());
    }
    // Another part of the process may have chosen first.
    let is_ours = choose("MKL_Set_Threading_Layer", layer)? == layer;
    Ok((library, threads.filter(|_| is_ours).and_then(openmp)))
}
