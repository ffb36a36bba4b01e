//! Finds an MPI, and a ScaLAPACK that was built for it. Any other pair crashes on its first call.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::binary::inspect;
use crate::missing::{Flaw, Search};
use crate::places::{self, below, children, existing, present};
use crate::{Missing, System, Threading, find_mkl, mkl};

pub(crate) const MPI_VARIABLE: &str = "ORTHANT_MPI_PATH";
pub(crate) const SCALAPACK_VARIABLE: &str = "ORTHANT_SCALAPACK_PATH";

const SONAMES: [(&str, Family); 3] = [
    ("libmpi.so.40", Family::OpenMpi),
    ("libmpi.so.12", Family::Mpich),
    ("libmpich.so.12", Family::Mpich),
];

/// The two binary interfaces of MPI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Open MPI 3 and later.
    OpenMpi,
    /// MPICH, Intel MPI and MVAPICH.
    Mpich,
}

impl Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::OpenMpi { "Open MPI" } else { "MPICH" })
    }
}

/// An MPI library whose file has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MpiSet {
    /// The file.
    pub library: PathBuf,
    /// Its interface.
    pub family: Family,
    /// Whether it needs one of CUDA's libraries.
    pub links_cuda: bool,
    soname: &'static str,
}

/// A ScaLAPACK, with BLACS, whose files have been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScalapackSet {
    /// The file.
    pub library: PathBuf,
    /// For MKL's, which names none of the files that it needs, those in the order of loading.
    pub mkl_parts: Vec<PathBuf>,
}

/// The MPI among the `loaded` libraries, or else the first that suits the launcher, preferring one
/// that has a ScaLAPACK. `ORTHANT_MPI_PATH` confines the search to that folder and its `lib`.
///
/// # Errors
/// If there is none, or the job was started by the launcher of the other family.
pub fn find_mpi(system: &System, loaded: &[PathBuf]) -> Result<MpiSet, Missing> {
    let folders = existing(mpi_folders(system));
    let mut files: Vec<_> = loaded.iter().filter(|file| soname(file).is_some()).cloned().collect();
    let mut looked_in = Vec::new();
    if files.is_empty() {
        files = below(&folders, &SONAMES.map(|(name, _)| name));
        looked_in = system.chosen_folder(MPI_VARIABLE).map_or(folders, |folder| vec![folder]);
    }
    let mut candidates: Vec<_> =
        files.into_iter().filter(|file| present(file)).map(|file| check(system, file)).collect();
    candidates.sort_by_cached_key(
        |candidate| !matches!(candidate, Some(Ok(mpi)) if find_scalapack(system, mpi).is_ok()),
    );
    Search::first(looked_in, candidates.into_iter()).or_missing("libmpi", || {
        format!(
            "install it with `sudo apt-get install openmpi-bin` or set {MPI_VARIABLE} to its \
             folder, and start the job with the `mpirun` that belongs to it"
        )
    })
}

/// MKL's ScaLAPACK, or else the system's, for `mpi`. `ORTHANT_SCALAPACK_PATH` confines the search
/// to that folder and its `lib`.
///
/// # Errors
/// If there is none, or only ones that were built for another MPI.
pub fn find_scalapack(system: &System, mpi: &MpiSet) -> Result<ScalapackSet, Missing> {
    let chosen = system.chosen_folder(SCALAPACK_VARIABLE);
    let folders = existing(match &chosen {
        Some(folder) => within(folder),
        None => [Vec::from_iter(mpi.library.parent().map(PathBuf::from)), usual(system)].concat(),
    });
    let is_shared = |file: &PathBuf| name(file).contains(".so");
    let files = folders.iter().flat_map(|folder| children(folder, "libscalapack"));
    let mut candidates: Vec<_> =
        files.filter(is_shared).map(|file| Some(built_for(system, file, mpi))).collect();
    match &chosen {
        Some(folder) => {
            let there = system.clone().with_var(mkl::VARIABLE, system.own_name(folder));
            candidates.push(of_mkl(&there, mpi.family));
        }
        None => candidates.insert(0, of_mkl(system, mpi.family)),
    }
    let looked_in = chosen.map_or(folders, |folder| vec![folder]);
    Search::first(looked_in, candidates.into_iter()).or_missing("libscalapack", || {
        let package = if mpi.family == Family::OpenMpi { "openmpi" } else { "mpich" };
        format!(
            "install one for {} with `sudo apt-get install libscalapack-{package}-dev` or `pip \
             install mkl`, or set {SCALAPACK_VARIABLE} to its folder",
            mpi.family
        )
    })
}

fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

fn soname(file: &Path) -> Option<(&'static str, Family)> {
    let name = name(file) + ".";
    SONAMES.into_iter().find(|(soname, _)| name.starts_with(&format!("{soname}.")))
}

fn within(folder: &Path) -> Vec<PathBuf> {
    let folder = [folder.to_owned()];
    [folder.to_vec(), below(&folder, &["lib", "lib64", "lib/release"])].concat()
}

fn usual(system: &System) -> Vec<PathBuf> {
    [
        places::user_path(system),
        places::prefix_libraries(system, &places::active_prefixes(system)),
        places::machine_path(system),
    ]
    .concat()
}

fn mpi_folders(system: &System) -> Vec<PathBuf> {
    if let Some(folder) = system.chosen_folder(MPI_VARIABLE) {
        return within(&folder);
    }
    // A module or an environment may put only its launcher on a path.
    let programs = system.folders("PATH");
    let launcher = programs.iter().find(|folder| present(&folder.join("mpirun")));
    let beside = launcher.and_then(|folder| folder.parent()).map(within).unwrap_or_default();
    [places::user_path(system), beside, usual(system)].concat()
}

/// Slurm serves both families.
fn launcher(system: &System) -> Option<Family> {
    let marks = [("OMPI_COMM_WORLD_SIZE", Family::OpenMpi), ("MPI_LOCALNRANKS", Family::Mpich)];
    marks.into_iter().find_map(|(mark, family)| system.var(mark).map(|_| family))
}

fn check(system: &System, library: PathBuf) -> Option<Result<MpiSet, Flaw>> {
    let (soname, family) = soname(&library)?;
    Some(inspect(system, "libmpi", &library).and_then(|needs| {
        if let Some(other) = launcher(system).filter(|&other| other != family) {
            let problem = format!(
                "mismatched pair: {} is {family}, but the launcher of {other} started this job",
                library.display()
            );
            return Err(Flaw::new("libmpi", problem));
        }
        let links_cuda = needs.iter().any(|need| need.starts_with("libcuda"));
        Ok(MpiSet { library, family, links_cuda, soname })
    }))
}

fn built_for(system: &System, library: PathBuf, mpi: &MpiSet) -> Result<ScalapackSet, Flaw> {
    let needs = inspect(system, "libscalapack", &library)?;
    let its = match needs.iter().find_map(|need| soname(Path::new(need))) {
        Some((soname, _)) if soname == mpi.soname => {
            return Ok(ScalapackSet { library, mkl_parts: Vec::new() });
        }
        Some((soname, family)) => format!("{family} ({soname})"),
        None => "an unknown MPI".into(),
    };
    let problem = format!(
        "mismatched pair: {} was built for {its}, but the MPI in use is {} ({})",
        library.display(),
        mpi.family,
        mpi.library.display()
    );
    Err(Flaw::new("libscalapack", problem))
}

/// It takes the threading layer that the MKL engine takes, as a process can hold only one.
fn of_mkl(system: &System, family: Family) -> Option<Result<ScalapackSet, Flaw>> {
    let set = find_mkl(system).ok()?;
    let sibling = |part: &str| set.runtime.with_file_name(name(&set.runtime).replace("_rt", part));
    // The cluster libraries are numbered apart from the others.
    let newest = |stem: &str| children(set.runtime.parent()?, stem).into_iter().next();
    let library = newest("libmkl_scalapack_lp64.so")?;
    let blacs = if family == Family::OpenMpi { "openmpi" } else { "intelmpi" };
    let blacs = format!("libmkl_blacs_{blacs}_lp64.so");
    let blacs = newest(&blacs).unwrap_or_else(|| set.runtime.with_file_name(blacs));
    let (threads, layer) = match &set.threading {
        Threading::Intel(threads) => (Some(threads), "_intel_thread"),
        Threading::Gnu(threads) => (Some(threads), "_gnu_thread"),
        Threading::Tbb(threads) => (Some(threads), "_tbb_thread"),
        Threading::Sequential => (None, "_sequential"),
    };
    let whole = [&library, &blacs].map(|file| inspect(system, "libmkl_scalapack", file));
    let mut mkl_parts = Vec::from_iter(threads.cloned());
    mkl_parts.extend(["_core", layer, "_intel_lp64"].map(sibling));
    mkl_parts.push(blacs);
    let flaw = whole.into_iter().find_map(Result::err);
    Some(flaw.map_or(Ok(ScalapackSet { library, mkl_parts }), Err))
}
