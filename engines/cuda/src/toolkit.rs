//! Loading cuBLAS, cuSOLVER and NVRTC as one set, once for the process.

use std::ffi::c_int;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::sync::OnceLock;

use orthant_core::Result;
use orthant_locate::{System, find_cuda_up_to};

use crate::api::{Blas, Solver};
use crate::compile::Compiler;
use crate::driver::{Started, unavailable};
use crate::library::Library;

/// The libraries of one CUDA release.
pub struct Toolkit {
    pub(crate) blas: Blas,
    pub(crate) solver: Solver,
    pub(crate) compiler: Compiler,
    /// Whether `getrf` is right beyond 2³¹ entries, as it is from CUDA 13.4 on.
    pub(crate) has_wide_getrf: bool,
    libraries: [Library; 2],
    versions: [Version; 2],
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Version([c_int; 3]);

impl Version {
    /// Asks one of the `GetProperty` functions for the major, minor and patch numbers.
    fn ask(property: impl Fn(c_int, &mut c_int) -> bool) -> Self {
        Self([0, 1, 2].map(|which| {
            let mut value = 0;
            if property(which, &mut value) { value } else { 0 }
        }))
    }
}

impl Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

impl Toolkit {
    /// The first card that is opened decides for the process.
    pub(crate) fn for_card(driver: &Started, architecture: c_int) -> Result<&'static Self> {
        static TOOLKIT: OnceLock<Result<Toolkit, String>> = OnceLock::new();
        let newest = newest_major(driver.version.0, architecture);
        let toolkit = TOOLKIT.get_or_init(|| Self::load(newest)).as_ref().map_err(unavailable)?;
        toolkit.check_fit(newest).map_err(unavailable).map(|()| toolkit)
    }

    /// Loads the best set whose major version is `newest` at most. This needs no GPU.
    ///
    /// # Errors
    /// What is missing or does not fit, and the cure.
    pub fn load(newest: u32) -> Result<Self, String> {
        let found = find_cuda_up_to(&System::current(), newest).map_err(|m| m.to_string())?;
        for path in found.in_load_order() {
            Library::open(path)?;
        }
        let libraries = [Library::open(&found.cublas)?, Library::open(&found.cusolver)?];
        check_halves(&libraries[0], &Library::open(&found.cublas_lt)?)?;
        let (blas, solver) = (Blas::new(&libraries[0])?, Solver::new(&libraries[1])?);
        let compiler = Compiler::open(&found.nvrtc)?;
        // SAFETY: each writes one integer, and needs no handle.
        let versions = unsafe {
            [
                Version::ask(|which, value| blas.property(which, value).is_ok()),
                Version::ask(|which, value| solver.property(which, value).is_ok()),
            ]
        };

        let mut files = vec![found.cublas, found.cusolver, found.nvrtc];
        let bound = ["cublasLtGetProperty", "cublasGetProperty", "cusparseGetProperty"];
        for library in &libraries {
            for file in bound.iter().filter_map(|name| library.provider(name)) {
                if !files.contains(&file) {
                    files.push(file);
                }
            }
        }
        // `hetrf` came with the release that mended `getrf`.
        let has_wide_getrf = libraries[1].address("cusolverDnXhetrf").is_some();
        let toolkit = Self { blas, solver, compiler, has_wide_getrf, libraries, versions, files };
        toolkit.check_fit(newest)?;
        Ok(toolkit)
    }

    /// Judges by what the loaded code says of itself, since file names can mislead.
    fn check_fit(&self, newest: u32) -> Result<(), String> {
        let major = self.major();
        // cuSOLVER's major version is one behind CUDA's.
        let solver = self.versions[1].0[0] as u32 + 1;
        if major < 12 || solver != major || self.compiler.version.0 != major {
            return Err(format!(
                "{self} do not belong together (loaded: {:?}); set `ORTHANT_CUDA_PATH` to one \
                 installation of CUDA 12 or 13",
                self.files
            ));
        }
        if newest < major {
            return Err(format!(
                "the libraries are of CUDA {major}, but the driver or GPU stops at {newest}; set \
                 `ORTHANT_CUDA_PATH` to the libraries of CUDA {newest}"
            ));
        }
        Ok(())
    }

    /// CUDA's major version.
    pub fn major(&self) -> u32 {
        self.versions[0].0[0] as u32
    }

    /// The files that are really in use.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The optional routines that this release lacks.
    pub fn absent(&self) -> &[&'static str] {
        &self.solver.absent
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<*const std::ffi::c_void> {
        self.libraries.iter().find_map(|library| library.address(name))
    }
}

/// CUDA 13 has no code for cards before Turing, such as the V100, though its first drivers run them.
fn newest_major(driver: u32, architecture: c_int) -> u32 {
    if architecture < 75 { driver.min(12) } else { driver }
}

/// cuBLAS works only with the cuBLASLt of its own release, `sibling`, but is bound to another if
/// the process loaded that first. It takes its version from there too, so the sibling is asked.
fn check_halves(blas: &Library, sibling: &Library) -> Result<(), String> {
    const NAME: &str = "cublasLtGetProperty";
    type Property = unsafe extern "system" fn(c_int, *mut c_int) -> c_int;
    // SAFETY: that is the signature in `cublasLt.h`, and the function writes one integer.
    let versions = [blas, sibling].map(|library| unsafe {
        let property = library.function::<Property>(NAME, &mut Vec::new())?;
        Some(Version::ask(|which, value| property(which, value) == 0))
    });
    match versions {
        [Some(bound), Some(own)] if bound != own => Err(format!(
            "{} needs cuBLASLt {own}, but the process has already loaded {bound} from {}; set \
             `ORTHANT_CUDA_PATH` to the installation that holds the latter",
            blas.path.display(),
            blas.provider(NAME).unwrap_or_default().display(),
        )),
        _ => Ok(()),
    }
}

impl Display for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([blas, solver], (major, minor)) = (self.versions, self.compiler.version);
        write!(f, "cuBLAS {blas}, cuSOLVER {solver}, NVRTC {major}.{minor}")
    }
}

#[cfg(test)]
mod tests {
    use super::newest_major;

    #[test]
    fn a_card_before_turing_gets_cuda_12_whatever_the_driver_runs() {
        assert_eq!([61, 70, 75, 90].map(|card| newest_major(13, card)), [12, 12, 13, 13]);
        assert_eq!(newest_major(12, 90), 12);
    }
}
