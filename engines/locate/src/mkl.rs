//! Finds a whole MKL. Its dispatcher loads the other files late, and ends the process if it cannot.

use std::path::{Path, PathBuf};

use crate::binary::inspect;
use crate::missing::{Flaw, Search};
use crate::places::{self, below, children, existing, present};
use crate::{Missing, Os, System};

pub(crate) const VARIABLE: &str = "ORTHANT_MKL_PATH";

/// The numbers after `.so`, the newest first. MKL 2026 has 3; up to 2020 there is none.
const VERSIONS: [&str; 5] = [".4", ".3", ".2", ".1", ""];

/// What MKL cannot do without. It falls back to the `def` kernels if those for the CPU are absent.
const REQUIRED: [&str; 3] = ["core", "def", "vml_def"];

/// The kernels for particular CPUs, over all releases.
const KERNELS: [&str; 9] =
    ["avx10", "avx512", "avx512_mic", "avx2", "avx", "mc3", "mc2", "mc", "cmpt"];

/// How MKL runs its threads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Threading {
    /// On Intel's or LLVM's OpenMP, from this file.
    Intel(PathBuf),
    /// On GNU's OpenMP, from this file.
    Gnu(PathBuf),
    /// On oneTBB, from this file.
    Tbb(PathBuf),
    /// On the calling thread alone.
    Sequential,
}

/// An installation of MKL whose files have been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MklSet {
    /// The dispatcher, `libmkl_rt`. The other files lie beside it.
    pub runtime: PathBuf,
    /// The layer that `MKL_THREADING_LAYER` asks for, or else the best that is whole.
    pub threading: Threading,
    /// The files that are absent, without which MKL is slow on some CPUs.
    pub absent_kernels: Vec<PathBuf>,
}

/// The first whole MKL. `ORTHANT_MKL_PATH` confines the search to that folder and its `lib`.
///
/// # Errors
/// If there is none, or the environment asks MKL for 64-bit integers.
pub fn find_mkl(system: &System) -> Result<MklSet, Missing> {
    let set = search(system).or_missing("libmkl_rt", || cure(system))?;
    match system.var("MKL_INTERFACE_LAYER").map(|layer| layer.to_string_lossy()) {
        // Overruling it would corrupt the calls of whoever in this process asked for it.
        Some(layer) if layer.to_uppercase().contains("ILP64") => Err(Missing {
            library: "libmkl_rt".into(),
            problem: format!("MKL_INTERFACE_LAYER={layer} forces 64-bit integers, but we pass 32"),
            looked_in: Vec::new(),
            cure: "run `unset MKL_INTERFACE_LAYER`".into(),
            broken: true,
        }),
        _ => Ok(set),
    }
}

pub(crate) fn cure(system: &System) -> String {
    if system.arch != "x86_64" {
        return format!("MKL exists for x86_64 only, so use the native engine on {}", system.arch);
    }
    if system.var(VARIABLE).is_some() {
        return format!(
            "install it with `pip install --ignore-installed --prefix DIR mkl` and set {VARIABLE} \
             to DIR, or unset {VARIABLE}"
        );
    }
    let apt = system.path("/etc/debian_version").exists();
    format!(
        "install it with `pip install --force-reinstall mkl` in an active virtual environment{}, \
         or set {VARIABLE} to its folder",
        if apt { " or with `sudo apt-get install intel-mkl`" } else { "" }
    )
}

pub(crate) fn search(system: &System) -> Search<MklSet> {
    let folders = existing(folders(system));
    let looked_in = system.chosen_folder(VARIABLE).map_or_else(|| folders.clone(), |f| vec![f]);
    let candidates = folders.iter().flat_map(|folder| {
        VERSIONS.into_iter().map(move |version| {
            let install = Install { system, folder, version };
            install.is_there().then(|| install.check())
        })
    });
    Search::first(looked_in, candidates)
}

/// The folders below the roots of oneAPI components or of environments that hold libraries.
fn library_folders(system: &System, roots: &[PathBuf]) -> Vec<PathBuf> {
    match system.os {
        Os::Linux => below(roots, &["lib", "lib/intel64"]),
        Os::Windows => below(roots, &["bin", "redist/intel64", "Library/bin"]),
    }
}

fn folders(system: &System) -> Vec<PathBuf> {
    let anything_in =
        |roots: Vec<PathBuf>| [roots.clone(), library_folders(system, &roots)].concat();
    if let Some(folder) = system.chosen_folder(VARIABLE) {
        // Debian's pip puts a `local` after the prefix that it is given.
        let local = folder.join("local/lib");
        return [anything_in(vec![folder]), vec![local]].concat();
    }
    let one_api = [
        system.folders("ONEAPI_ROOT"),
        vec![system.path("/opt/intel/oneapi")],
        below(&system.folders("HOME"), &["intel/oneapi"]),
        below(&system.folders("PROGRAMFILES(X86)"), &["Intel/oneAPI"]),
    ];
    let mut roots = Vec::new();
    for mkl in below(&one_api.concat(), &["mkl"]) {
        roots.push(mkl.join("latest"));
        roots.extend(children(&mkl, "20"));
    }
    roots.push(system.path("/opt/intel/mkl"));
    [
        places::user_path(system),
        library_folders(system, &system.folders("MKLROOT")),
        places::prefix_libraries(system, &places::active_prefixes(system)),
        // Ahead of the machine's path, where Debian's release of 2020 lies.
        library_folders(system, &roots),
        places::machine_path(system),
        places::prefix_libraries(system, &places::other_prefixes(system)),
        anything_in(system.hints()),
    ]
    .concat()
}

/// The files of one version in one folder.
struct Install<'a> {
    system: &'a System,
    folder: &'a Path,
    version: &'a str,
}

impl Install<'_> {
    fn file(&self, part: &str) -> PathBuf {
        self.folder.join(match self.system.os {
            Os::Linux => format!("libmkl_{part}.so{}", self.version),
            Os::Windows => format!("mkl_{part}{}.dll", self.version),
        })
    }

    /// An unversioned link to a versioned file is for linkers, and no installation of its own.
    fn is_there(&self) -> bool {
        let runtime = self.file("rt");
        let versioned = |to: PathBuf| to.to_string_lossy().contains("libmkl_rt.so.");
        present(&runtime) && !(self.version.is_empty() && runtime.read_link().is_ok_and(versioned))
    }

    fn require(&self, part: &str) -> Result<PathBuf, Flaw> {
        let (path, library) = (self.file(part), format!("libmkl_{part}"));
        if !present(&path) {
            return Err(Flaw::new(&library, format!("{} not found", path.display())));
        }
        inspect(self.system, &library, &path).map(|_| path)
    }

    fn check(&self) -> Result<MklSet, Flaw> {
        let runtime = self.require("rt")?;
        let interface = (self.system.os == Os::Linux).then_some("intel_lp64");
        for part in REQUIRED.into_iter().chain(interface) {
            self.require(part)?;
        }
        let kernels = KERNELS.iter().flat_map(|cpu| [cpu.to_string(), format!("vml_{cpu}")]);
        for part in kernels.filter(|part| present(&self.file(part))) {
            self.require(&part)?;
        }
        let mut absent_kernels = vec![self.file("avx2"), self.file("avx512")];
        absent_kernels.retain(|path| !present(path));
        Ok(MklSet { runtime, threading: self.threading()?, absent_kernels })
    }

    fn threading(&self) -> Result<Threading, Flaw> {
        let windows = self.system.os == Os::Windows;
        let intel = || {
            let name = if windows { "libiomp5md.dll" } else { "libiomp5.so" };
            self.layer("intel_thread", name).map(Threading::Intel)
        };
        let gnu = || self.layer("gnu_thread", "libgomp.so.1").map(Threading::Gnu);
        let tbb = || {
            let name = if windows { "tbb12.dll" } else { "libtbb.so.12" };
            self.layer("tbb_thread", name).map(Threading::Tbb)
        };
        let sequential = || self.require("sequential").map(|_| Threading::Sequential);
        let asked = self.system.var("MKL_THREADING_LAYER").unwrap_or_default();
        let layer = match asked.to_string_lossy().to_uppercase().as_str() {
            "INTEL" => intel(),
            "GNU" => gnu(),
            "TBB" => tbb(),
            "SEQUENTIAL" => sequential(),
            _ => return intel().or_else(|flaw| gnu().or_else(|_| sequential()).map_err(|_| flaw)),
        };
        layer.map_err(|Flaw { library, problem }| {
            let problem = format!("{problem}, which MKL_THREADING_LAYER={} needs", asked.display());
            Flaw { library, problem }
        })
    }

    /// The library that runs the threads of a layer, if both are whole.
    fn layer(&self, part: &str, name: &str) -> Result<PathBuf, Flaw> {
        self.require(part)?;
        let mut folders = vec![self.folder.to_owned()];
        // oneAPI keeps them with its compiler and its TBB, a few levels up.
        for root in self.folder.ancestors().skip(1).take(4) {
            let tails = ["lib", "bin", "linux/compiler/lib/intel64_lin"];
            let components = [root.join("compiler/latest"), root.join("tbb/latest")];
            folders.extend(below(&components, &tails));
        }
        let library = name.split('.').next().unwrap_or_default();
        let first = |folders: &[PathBuf]| {
            let files = below(folders, &[name]).into_iter().filter(|path| present(path));
            let checked =
                files.map(|path| Some(inspect(self.system, library, &path).map(|_| path)));
            Search::first(Vec::new(), checked).or_missing(library, String::new)
        };
        first(&folders).or_else(|near| {
            first(&places::loader_path(self.system)).map_err(|_| Flaw::new(library, near.problem))
        })
    }
}
