//! The MPI that `orthant-cluster` would use. It is loaded, but not started.

use std::ffi::{CStr, c_int};
use std::path::PathBuf;

use libloading::Library;
use orthant_locate::{Family, Missing, MpiSet, System, find_mpi, find_scalapack};

use super::Finding;

/// The MPI of a [`Report`](super::Report).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mpi {
    /// What the library calls itself, such as `Open MPI v4.1.4`.
    pub version: Option<String>,
    /// Its file.
    pub library: Option<PathBuf>,
    /// Whether it was built to take GPU pointers. Some libraries tell only inside a job.
    pub cuda_aware: Option<bool>,
    /// The ScaLAPACK that goes with it.
    pub scalapack: Option<PathBuf>,
    /// Why `orthant-cluster` cannot use it.
    pub findings: Vec<Finding>,
}

/// `None` if no MPI is installed.
pub(super) fn examine(system: &System, loaded: &[PathBuf]) -> Option<Mpi> {
    let finding =
        |id, Missing { problem, cure, looked_in, .. }| Finding { id, problem, cure, looked_in };
    let (version, library, cuda_aware, scalapack, findings) = Default::default();
    let mut mpi = Mpi { version, library, cuda_aware, scalapack, findings };
    let set = match find_mpi(system, loaded) {
        Ok(set) => set,
        Err(missing) if !missing.broken => return None,
        Err(missing) => return Some(Mpi { findings: vec![finding("no-mpi", missing)], ..mpi }),
    };
    match ask(&set) {
        Ok((version, cuda_aware)) => (mpi.version, mpi.cuda_aware) = (Some(version), cuda_aware),
        Err(error) => {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            let problem = format!("{} cannot be loaded: {cause}", set.library.display());
            mpi.findings.push(Finding::new("no-mpi", problem, "reinstall it"));
        }
    }
    match find_scalapack(system, &set) {
        Ok(found) => mpi.scalapack = Some(found.library),
        Err(missing) => mpi.findings.push(finding("no-scalapack", missing)),
    }
    Some(Mpi { library: Some(set.library), ..mpi })
}

/// `MPIX_Query_cuda_support` would need a started MPI, which a login node may not allow.
fn ask(set: &MpiSet) -> Result<(String, Option<bool>), libloading::Error> {
    type Version = unsafe extern "C" fn(*mut u8, *mut c_int) -> c_int;
    let mut text = vec![0; 1 << 16];
    // SAFETY: loading MPI has no preconditions, and this function may be called before `MPI_Init`.
    // It writes at most 8 KiB. Open MPI's variable is a constant `bool`.
    let built_with_cuda = unsafe {
        let library = Box::leak(Box::new(Library::new(&set.library)?));
        library.get::<Version>("MPI_Get_library_version")?(text.as_mut_ptr(), &mut 0);
        library.get::<*const u8>("opal_built_with_cuda_support").ok().map(|flag| **flag != 0)
    };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
    let cuda_aware = match set.family {
        Family::OpenMpi => built_with_cuda,
        // MPICH links CUDA if it supports it; its descendants may load it later.
        Family::Mpich => (set.links_cuda || text.starts_with("MPICH")).then_some(set.links_cuda),
    };
    let name = text.split([',', '\n']).next().unwrap_or_default().replace("Version:", "");
    Ok((name.split_whitespace().collect::<Vec<_>>().join(" "), cuda_aware))
}
