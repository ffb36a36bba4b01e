//! Compiling CUDA C++ with NVRTC.

use std::ffi::{CString, c_int};
use std::path::Path;
use std::ptr::{null, null_mut};

use orthant_locate::{System, find_nvrtc};

use crate::api::types::nvrtcProgram;
use crate::api::{Nvrtc, Status};
use crate::cache::DiskCache;
use crate::library::Library;

/// No contraction and no flushing, so that kernels round as the host does.
const OPTIONS: [&str; 3] = ["--std=c++17", "--fmad=false", "--ftz=false"];

/// NVRTC. It needs no GPU.
pub struct Compiler {
    api: Nvrtc,
    pub(crate) version: (u32, u32),
    /// Tells apart the patch releases, which report the same version.
    library_bytes: u64,
    architectures: Vec<c_int>,
}

impl Compiler {
    /// Loads NVRTC by itself.
    ///
    /// # Errors
    /// What is missing, and the cure.
    pub fn find() -> Result<Self, String> {
        let found = find_nvrtc(&System::current()).map_err(|missing| missing.to_string())?;
        Library::open(&found.nvrtc_builtins)?;
        Self::open(&found.nvrtc)
    }

    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        let api = Nvrtc::new(&Library::open(path)?)?;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        let mut architectures = Vec::new();
        // SAFETY: the pointers are to locals, and the list has the length that NVRTC asks for.
        unsafe {
            check(api.version(&mut major, &mut minor))?;
            check(api.architecture_count(&mut count))?;
            architectures.resize(count.max(0) as usize, 0);
            check(api.architectures(architectures.as_mut_ptr()))?;
        }
        let library_bytes = path.metadata().map_or(0, |file| file.len());
        Ok(Self { api, version: (major as u32, minor as u32), library_bytes, architectures })
    }

    /// An image that the driver loads on `architecture`, such as 90, from `cache` if it is there.
    /// For a card newer than NVRTC this is PTX, which the driver finishes.
    ///
    /// # Errors
    /// The compiler's log.
    pub fn image(
        &self,
        source: &str,
        architecture: c_int,
        cache: Option<&DiskCache>,
    ) -> Result<Vec<u8>, String> {
        let known = self.architectures.iter().copied().filter(|&known| known <= architecture).max();
        let Some(known) = known else {
            let major = self.version.0;
            return Err(format!("CUDA {major} is too new for sm_{architecture}; use an older one"));
        };
        let native = known == architecture;
        let target =
            format!("--gpu-architecture={}_{known}", if native { "sm" } else { "compute" });
        let key =
            format!("{:?} {} {target} {OPTIONS:?}\n{source}", self.version, self.library_bytes);
        if let Some(image) = cache.and_then(|cache| cache.read(&key)) {
            return Ok(image);
        }

        let source = CString::new(source).map_err(|error| error.to_string())?;
        let mut program = null_mut();
        // SAFETY: the strings end in zero, and the program lives from `create` to `destroy`.
        let image = unsafe {
            let name = c"orthant.cu".as_ptr();
            check(self.api.create(&mut program, source.as_ptr(), name, 0, null(), null()))?;
            let image = self.build(program, &target, native);
            check(self.api.destroy(&mut program)).and(image)?
        };
        if let Some(cache) = cache {
            cache.write(&key, &image);
        }
        Ok(image)
    }

    unsafe fn build(
        &self,
        program: nvrtcProgram,
        target: &str,
        native: bool,
    ) -> Result<Vec<u8>, String> {
        let api = &self.api;
        let options: Vec<_> = OPTIONS.iter().chain([&target]).map(|o| format!("{o}\0")).collect();
        let options: Vec<_> = options.iter().map(|option| option.as_ptr().cast()).collect();
        // SAFETY: the caller's program is alive, and each buffer has the size that NVRTC gave.
        unsafe {
            if let Err(why) = check(api.compile(program, options.len() as c_int, options.as_ptr()))
            {
                let log = fetch(&|n| api.log_size(program, n), &|to| api.log(program, to))?;
                let log = String::from_utf8_lossy(&log);
                return Err(format!("{why}\n{}", log.trim_end_matches(['\0', '\n'])));
            }
            if native {
                fetch(&|n| api.cubin_size(program, n), &|to| api.cubin(program, to))
            } else {
                fetch(&|n| api.ptx_size(program, n), &|to| api.ptx(program, to))
            }
        }
    }
}

fn fetch(
    size: &dyn Fn(&mut usize) -> Status,
    read: &dyn Fn(*mut u8) -> Status,
) -> Result<Vec<u8>, String> {
    let mut len = 0;
    check(size(&mut len))?;
    let mut bytes = vec![0; len.max(1)];
    check(read(bytes.as_mut_ptr()))?;
    Ok(bytes)
}

fn check(status: Status) -> Result<(), String> {
    let cause = match status.code {
        0 => return Ok(()),
        1 => "out of memory",
        5 => "invalid option",
        6 => "the source does not compile",
        7 => "libnvrtc-builtins is missing or of another version",
        _ => "failure",
    };
    Err(format!("{cause} (status {} of {})", status.code, status.symbol()))
}
