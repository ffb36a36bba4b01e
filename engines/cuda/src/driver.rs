//! Starting the driver, once for the process.

use std::ffi::{CStr, c_char, c_int};
use std::path::PathBuf;
use std::ptr::null;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use orthant_core::{Error, Result, fail};
use orthant_locate::{System, find_driver};

use crate::api::{Driver, Status};
use crate::library::Library;

const STUB_LIBRARY: c_int = 34;
const NO_DEVICE: c_int = 100;
const DRIVER_MISMATCH: c_int = 803;

static FORKED: AtomicBool = AtomicBool::new(false);

/// The driver, after `cuInit`.
pub(crate) struct Started {
    pub(crate) api: Driver,
    pub(crate) path: PathBuf,
    /// The newest CUDA that it runs, as major and minor.
    pub(crate) version: (u32, u32),
    pub(crate) devices: usize,
}

pub(crate) fn start() -> Result<&'static Started> {
    static STARTED: OnceLock<Result<Started, String>> = OnceLock::new();
    refuse_after_fork()?;
    STARTED.get_or_init(load).as_ref().map_err(unavailable)
}

pub(crate) fn unavailable(reason: impl Into<String>) -> Error {
    fail::unavailable("cuda", reason)
}

/// Comes before any lock is taken: in a forked child, the thread that holds it is gone.
#[inline]
pub(crate) fn refuse_after_fork() -> Result<()> {
    if FORKED.load(Ordering::Relaxed) {
        let detail = "CUDA does not survive `fork`; start a new program, or fork before any use";
        return Err(fail::device_lost("cuda", detail));
    }
    Ok(())
}

fn load() -> Result<Started, String> {
    if size_of::<usize>() != 8 {
        return Err("CUDA needs a 64-bit program".into());
    }
    let path = find_driver(&System::current()).map_err(|missing| missing.to_string())?;
    let library = Library::open(&path)?;
    let api = Driver::new(&library)?;
    let check = |status: Status| {
        let cure = match status.code {
            0 => return Ok(()),
            STUB_LIBRARY => "; take CUDA's `stubs` folder off the library path",
            NO_DEVICE => "; check `nvidia-smi` and `CUDA_VISIBLE_DEVICES`",
            DRIVER_MISMATCH => "; restart the machine if the driver was updated",
            _ => "",
        };
        let (path, cause) = (library.path.display(), api.explain(status.code));
        Err(format!("the driver {path} does not start: {cause}{cure}; `orthant doctor` shows more"))
    };
    let (mut version, mut devices) = (0, 0);
    watch_for_fork();
    // SAFETY: the pointers are to locals.
    unsafe {
        check(api.init(0))?;
        check(api.version(&mut version))?;
        check(api.device_count(&mut devices))?;
    }
    let version = (version as u32 / 1000, version as u32 % 1000 / 10);
    if version.0 < 12 {
        let (major, minor) = version;
        return Err(format!("the driver runs CUDA {major}.{minor} at most; update it for CUDA 12"));
    }
    Ok(Started { api, path: library.path, version, devices: devices as usize })
}

fn watch_for_fork() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            FORKED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, which a forked child may do.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

impl Driver {
    /// The driver's own words for a status.
    pub(crate) fn explain(&self, code: c_int) -> String {
        let (mut name, mut text): (*const c_char, *const c_char) = (null(), null());
        // SAFETY: on success each pointer is to a static string.
        unsafe {
            let known = self.error_name(code, &mut name).is_ok()
                && self.error_string(code, &mut text).is_ok();
            if !known || name.is_null() || text.is_null() {
                return format!("error {code}");
            }
            let [name, text] = [name, text].map(|words| CStr::from_ptr(words).to_string_lossy());
            format!("{text} ({name})")
        }
    }
}
