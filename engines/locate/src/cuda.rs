//! Finds a set of CUDA libraries that belong together.

use std::path::{Path, PathBuf};

use crate::binary::inspect;
use crate::missing::{Flaw, Search};
use crate::places::{self, below, children, existing, is_stub, present};
use crate::{Missing, Os, System};

pub(crate) const VARIABLE: &str = "ORTHANT_CUDA_PATH";

/// The major versions that the engine runs on, the preferred first.
const MAJORS: [u32; 2] = [13, 12];

/// The folders below `nvidia` over which CUDA 12's wheels spread.
const WHEELS: [&str; 5] = ["cublas", "cusolver", "cusparse", "nvjitlink", "cuda_nvrtc"];

/// The libraries of one CUDA version.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct CudaSet {
    /// 12 or 13.
    pub major: u32,
    pub cublas_lt: PathBuf,
    pub cublas: PathBuf,
    pub cusolver: PathBuf,
    pub cusparse: PathBuf,
    pub nvjitlink: PathBuf,
    pub nvrtc: PathBuf,
    pub nvrtc_builtins: PathBuf,
}

impl CudaSet {
    /// All of them, each after those that it needs. Opened in this order, none makes the loader search.
    pub fn in_load_order(&self) -> [&Path; 7] {
        let Self { cublas_lt, cublas, cusolver, cusparse, nvjitlink, nvrtc, .. } = self;
        [&self.nvrtc_builtins, nvrtc, nvjitlink, cublas_lt, cublas, cusparse, cusolver]
    }
}

/// The run-time compiler.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NvrtcSet {
    /// 12 or 13.
    pub major: u32,
    /// The compiler.
    pub nvrtc: PathBuf,
    /// What the compiler opens by bare name on first use; so open it first.
    pub nvrtc_builtins: PathBuf,
}

/// The first whole set of CUDA 12 or 13. `ORTHANT_CUDA_PATH` confines the search to that folder and
/// to the layouts of pip and of the toolkit below it.
///
/// # Errors
/// If there is none. The error names the first flaw of the first set that was passed over.
pub fn find_cuda(system: &System) -> Result<CudaSet, Missing> {
    find_cuda_up_to(system, u32::MAX)
}

/// As [`find_cuda`], for a driver or GPU that runs no major version above `newest`.
///
/// # Errors
/// As for [`find_cuda`].
pub fn find_cuda_up_to(system: &System, newest: u32) -> Result<CudaSet, Missing> {
    search(system, newest).or_missing("libcublas", || cure(system, newest, &PACKAGES))
}

/// NVRTC alone, from the places that [`find_cuda`] searches.
///
/// # Errors
/// If there is none.
pub fn find_nvrtc(system: &System) -> Result<NvrtcSet, Missing> {
    let search = search_with(system, |place| place.has("nvrtc").then(|| place.nvrtc()));
    search.or_missing("libnvrtc", || cure(system, u32::MAX, &["cuda-nvrtc"]))
}

/// cuSOLVER's wheel brings cuSPARSE and nvJitLink.
const PACKAGES: [&str; 3] = ["cublas", "cusolver", "cuda-nvrtc"];

fn cure(system: &System, newest: u32, packages: &[&str]) -> String {
    let suffix = if newest < 13 { "-cu12" } else { "" };
    let names: Vec<_> = packages.iter().map(|name| format!("nvidia-{name}{suffix}")).collect();
    let names = names.join(" ");
    match system.chosen_folder(VARIABLE) {
        Some(folder) => format!(
            "install it with `pip install --upgrade --target {} {names}`, or correct or unset {VARIABLE}",
            folder.display()
        ),
        None => format!(
            "install it with `pip install --force-reinstall {names}` in an active virtual \
             environment, or set {VARIABLE} to its folder"
        ),
    }
}

pub(crate) fn search(system: &System, newest: u32) -> Search<CudaSet> {
    search_with(system, |place| {
        (place.has("cublas") || place.has("cublasLt")).then(|| {
            let set = place.set()?;
            if set.major <= newest {
                return Ok(set);
            }
            let (path, major) = (set.cublas.display(), set.major);
            let problem =
                format!("{path} is of CUDA {major}, but the driver or GPU stops at {newest}");
            Err(Flaw::new("libcublas", problem))
        })
    })
}

fn search_with<T>(system: &System, take: impl Fn(Place) -> Option<Result<T, Flaw>>) -> Search<T> {
    let installations = installations(system);
    let looked_in = match system.chosen_folder(VARIABLE) {
        Some(folder) => vec![folder],
        None => existing(installations.concat()),
    };
    let places = (installations.iter())
        .flat_map(|folders| MAJORS.map(|major| Place { system, folders, major }));
    let mut search = Search::first(looked_in.clone(), places.map(take));
    if search.found.is_none() {
        let old = if system.os == Os::Windows { "cublas64_11.dll" } else { "libcublas.so.11" };
        let old = looked_in.iter().map(|folder| folder.join(old)).find(|path| present(path));
        search.flaws.extend(old.map(|path| {
            Flaw::new("libcublas", format!("{} is of CUDA 11; 12 or 13 is needed", path.display()))
        }));
    }
    search
}

/// The groups of folders that may each hold a set, in the order of preference.
fn installations(system: &System) -> Vec<Vec<PathBuf>> {
    let alone = |folders| existing(folders).into_iter().map(|folder| vec![folder]).collect();
    let toolkits = |roots: &[PathBuf]| -> Vec<Vec<PathBuf>> {
        let target = format!("targets/{}-linux/lib", system.arch.replace("aarch64", "sbsa"));
        match system.os {
            Os::Linux => alone(below(roots, &["lib64", "lib", &target])),
            Os::Windows => alone(below(roots, &["bin/x64", "bin/x86_64", "bin", "Library/bin"])),
        }
    };
    let wheels = |homes: Vec<PathBuf>| -> Vec<Vec<PathBuf>> {
        let of_home = |nvidia: &PathBuf| {
            let spread = toolkits(&WHEELS.map(|wheel| nvidia.join(wheel))).concat();
            [toolkits(&[nvidia.join("cu13")]), vec![spread]].concat()
        };
        existing(homes).iter().flat_map(of_home).collect()
    };
    let environments = |prefixes: &[PathBuf]| {
        let packages = places::site_packages(system, prefixes);
        [wheels(below(&packages, &["nvidia"])), toolkits(prefixes)].concat()
    };
    let anything_in = |roots: Vec<PathBuf>| {
        let homes = [roots.clone(), below(&roots, &["nvidia"])].concat();
        [alone(roots.clone()), wheels(homes), environments(&roots)].concat()
    };
    if let Some(folder) = system.chosen_folder(VARIABLE) {
        return distinct(anything_in(vec![folder]));
    }

    let named = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"].map(|name| system.folders(name)).concat();
    let mut usual = vec![system.path("/usr/local/cuda"), system.path("/opt/cuda")];
    usual.extend(children(&system.path("/usr/local"), "cuda-"));
    for folder in below(&system.folders("PROGRAMFILES"), &["NVIDIA GPU Computing Toolkit/CUDA"]) {
        usual.extend(children(&folder, "v"));
    }
    distinct(
        [
            alone(places::user_path(system)),
            // Module systems and NVIDIA's HPC SDK put each library in a folder of its own.
            vec![existing(places::user_path(system))],
            toolkits(&named),
            environments(&places::active_prefixes(system)),
            wheels(below(&system.folders("PYTHONPATH"), &["nvidia"])),
            alone(places::machine_path(system)),
            toolkits(&usual),
            environments(&places::other_prefixes(system)),
            vec![places::loader_path(system)],
            anything_in(system.hints()),
        ]
        .concat(),
    )
}

fn distinct(installations: Vec<Vec<PathBuf>>) -> Vec<Vec<PathBuf>> {
    let mut seen = std::collections::HashSet::new();
    let real = |folders: &[PathBuf]| Vec::from_iter(folders.iter().map(|f| f.canonicalize().ok()));
    installations.into_iter().filter(|folders| seen.insert(real(folders))).collect()
}

/// One installation, searched for one major version.
struct Place<'a> {
    system: &'a System,
    folders: &'a [PathBuf],
    major: u32,
}

impl Place<'_> {
    fn file_name(&self, library: &str) -> String {
        let version = match library {
            "cusolver" => self.major - 1,
            "cusparse" => 12,
            _ => self.major,
        };
        match (self.system.os, library) {
            (Os::Linux, _) => format!("lib{library}.so.{version}"),
            (Os::Windows, "nvrtc") => format!("nvrtc64_{version}0_0.dll"),
            (Os::Windows, "nvJitLink") => format!("nvJitLink_{version}0_0.dll"),
            (Os::Windows, _) => format!("{library}64_{version}.dll"),
        }
    }

    fn files(&self, library: &str) -> impl Iterator<Item = PathBuf> {
        let name = self.file_name(library);
        let paths = self.folders.iter().map(move |folder| folder.join(&name));
        paths.filter(|path| present(path) && !is_stub(path))
    }

    fn has(&self, library: &str) -> bool {
        self.files(library).next().is_some()
    }

    /// The first file of the library that is whole and of this version.
    fn take(&self, library: &str) -> Result<PathBuf, Flaw> {
        let candidates = self.files(library).map(|path| Some(self.check(library, path)));
        let Search { found, flaws, .. } = Search::first(Vec::new(), candidates);
        found.ok_or_else(|| flaws.into_iter().next().unwrap_or_else(|| self.absent(library)))
    }

    /// Names do not tell: cuSPARSE is `.so.12` in CUDA 12 and 13, and cuSOLVER `.so.11` in 11 and 12.
    fn check(&self, library: &str, path: PathBuf) -> Result<PathBuf, Flaw> {
        let library = format!("lib{library}");
        let foreign = |need: &String| {
            ["cublas", "cublasLt", "cusparse", "nvJitLink"].iter().any(|other| {
                need.starts_with(&format!("lib{other}.so.")) && *need != self.file_name(other)
            })
        };
        let Some(need) = inspect(self.system, &library, &path)?.into_iter().find(foreign) else {
            return Ok(path);
        };
        let (path, major) = (path.display(), self.major);
        let problem = format!("mixed CUDA versions: {path} needs {need}, not CUDA {major}'s");
        Err(Flaw::new(&library, problem))
    }

    fn absent(&self, library: &str) -> Flaw {
        let anchor = ["cublas", "cublasLt", "nvrtc"].iter().find_map(|a| self.files(a).next());
        let (anchor, major) = (anchor.unwrap_or_default(), self.major);
        let others = MAJORS.iter().filter(|&&other| other != major);
        let other =
            others.filter_map(|&major| Place { major, ..*self }.files(library).next()).next();
        let mut problem =
            format!("lib{library} of CUDA {major} not found for {}", anchor.display());
        if let Some(other) = other {
            problem = format!("mixed CUDA versions: {problem}, only {}", other.display());
        }
        Flaw::new(&format!("lib{library}"), problem)
    }

    fn nvrtc(&self) -> Result<NvrtcSet, Flaw> {
        let (nvrtc, major) = (self.take("nvrtc")?, self.major);
        let prefix = match self.system.os {
            Os::Linux => format!("libnvrtc-builtins.so.{major}."),
            Os::Windows => format!("nvrtc-builtins64_{major}"),
        };
        // The toolkit's link leads to `libnvrtc.so.12.4.127`, which tells the minor version.
        let real = nvrtc.canonicalize().unwrap_or_default();
        let real = real.file_name().unwrap_or_default().to_string_lossy();
        let minor = real.strip_prefix(&format!("libnvrtc.so.{major}."));
        let minor = minor.and_then(|rest| rest.split('.').next());
        let builtins = match minor {
            Some(minor) => Some(nvrtc.with_file_name(prefix + minor)).filter(|path| present(path)),
            None => nvrtc.parent().and_then(|folder| children(folder, &prefix).into_iter().next()),
        };
        let builtins = builtins.ok_or_else(|| {
            let problem = format!("libnvrtc-builtins not found beside {}", nvrtc.display());
            Flaw::new("libnvrtc-builtins", problem)
        })?;
        Ok(NvrtcSet { major, nvrtc, nvrtc_builtins: self.check("nvrtc-builtins", builtins)? })
    }

    fn set(&self) -> Result<CudaSet, Flaw> {
        let cublas = self.take("cublas")?;
        // The two halves of cuBLAS must be of the very same release.
        let beside = Vec::from_iter(cublas.parent().map(PathBuf::from));
        let cublas_lt = Place { folders: &beside, ..*self }.take("cublasLt")?;
        let (cusolver, cusparse) = (self.take("cusolver")?, self.take("cusparse")?);
        let nvjitlink = self.take("nvJitLink")?;
        let NvrtcSet { major, nvrtc, nvrtc_builtins } = self.nvrtc()?;
        Ok(CudaSet {
            major,
            cublas_lt,
            cublas,
            cusolver,
            cusparse,
            nvjitlink,
            nvrtc,
            nvrtc_builtins,
        })
    }
}
