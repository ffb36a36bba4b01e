//! What `orthant doctor` says about a machine, apart from the engines' own reports.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::missing::Flaw;
use crate::places::{is_stub, loader_path, present};
use crate::wsl::DRIVER_FOLDER;
use crate::{System, Threading, Wsl, cuda, driver, mkl, mpi, wsl};

/// Something in the set-up that costs speed or may break other programs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// A fixed name for scripts, such as `shadowed-driver`.
    pub id: &'static str,
    /// What is wrong.
    pub problem: String,
    /// What to do.
    pub cure: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.problem, self.cure)
    }
}

/// A variable that is set and changes precision, threads or the choice of libraries.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// The variable.
    pub name: String,
    /// Its value.
    pub value: String,
    /// What it changes.
    pub effect: &'static str,
}

/// A name that ends in `_` stands for all that start with it.
const EFFECTS: &[(&str, &str)] = &[
    ("CUBLAS_EMULATE_", "precision: lets cuBLAS emulate floating-point products"),
    ("CUBLAS_EMULATION_", "precision: chooses when cuBLAS emulates floating-point products"),
    ("CUBLAS_WORKSPACE_CONFIG", "repeatability: fixes cuBLAS's workspace"),
    ("CUDA_LAUNCH_BLOCKING", "speed: makes each GPU call wait"),
    ("CUDA_VISIBLE_DEVICES", "devices: hides and renumbers GPUs"),
    ("KMP_AFFINITY", "threads: pins MKL's threads to cores"),
    ("KMP_BLOCKTIME", "threads: how long MKL's threads spin after a call"),
    ("MKL_CBWR", "repeatability: fixes MKL's code path"),
    ("MKL_DOMAIN_NUM_THREADS", "threads: limits parts of MKL"),
    ("MKL_DYNAMIC", "threads: whether MKL may use fewer than it is given"),
    ("MKL_ENABLE_INSTRUCTIONS", "speed: limits the instructions that MKL uses"),
    ("MKL_INTERFACE_LAYER", "integers: ILP64 makes MKL unavailable"),
    ("MKL_NUM_THREADS", "threads: limits MKL"),
    ("MKL_THREADING_LAYER", "threads: chooses the library that runs MKL's"),
    ("NVIDIA_TF32_OVERRIDE", "precision: switches TF32 for f32 products on the GPU"),
    ("OMP_NUM_THREADS", "threads: limits MKL, unless MKL_NUM_THREADS is set"),
    ("OMP_PROC_BIND", "threads: pins MKL's threads to cores"),
    ("ORTHANT_CACHE_DIR", "files: where compiled GPU kernels are kept"),
    ("ORTHANT_CHECK", "speed: checks every call"),
    ("ORTHANT_DUMP", "files: where calls that fail a check are saved"),
    (cuda::VARIABLE, "libraries: the only folder searched for CUDA"),
    (mkl::VARIABLE, "libraries: the only folder searched for MKL"),
    (mpi::MPI_VARIABLE, "libraries: the only folder searched for MPI"),
    (mpi::SCALAPACK_VARIABLE, "libraries: the only folder searched for ScaLAPACK"),
    ("ORTHANT_TRACE", "speed: writes every call to a trace"),
    ("RAYON_NUM_THREADS", "threads: limits the host engines"),
];

/// The variables that are set and matter, by name.
pub fn settings(system: &System) -> Vec<Setting> {
    let settings = system.variables().filter_map(|(name, value)| {
        let covers = |known: &str| name == known || known.ends_with('_') && name.starts_with(known);
        let &(_, effect) = EFFECTS.iter().find(|(known, _)| covers(known))?;
        Some(Setting { name: name.into(), value: value.to_string_lossy().into(), effect })
    });
    settings.collect()
}

/// The processor's name, where the system tells it.
pub fn processor(system: &System) -> Option<String> {
    let table = system.read("/proc/cpuinfo");
    let mut entries = table.lines().filter_map(|line| line.split_once(':'));
    let name = entries.find(|(key, _)| key.trim() == "model name").map(|(_, name)| name.trim());
    name.or_else(|| system.var("PROCESSOR_IDENTIFIER")?.to_str()).map(String::from)
}

/// What is amiss on the machine. Why an engine is absent is told by its search, not here.
pub fn findings(system: &System) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut add = |id, problem, cure| findings.push(Finding { id, problem, cure });
    match wsl(system) {
        Some(Wsl::One) => add("wsl1", "WSL1 cannot reach a GPU".into(), driver::cure(system)),
        Some(Wsl::Two { gpu: false }) => {
            add("wsl2-no-gpu", "WSL2 sees no GPU: /dev/dxg is absent".into(), driver::cure(system));
        }
        _ => {}
    }
    let passed_over = |flaw: Flaw| format!("an installation was passed over: {}", flaw.problem);
    let remove = || "reinstall or remove it".to_owned();

    let search = mkl::search(system);
    if let Some(set) = search.found {
        search.flaws.into_iter().for_each(|flaw| add("broken-mkl", passed_over(flaw), remove()));
        if set.threading == Threading::Sequential && system.var("MKL_THREADING_LAYER").is_none() {
            let problem = "MKL runs on one thread, as it has no whole OpenMP layer".into();
            add("sequential-mkl", problem, mkl::cure(system));
        }
        for path in set.absent_kernels {
            let problem = format!("MKL is slow on some CPUs without {}", path.display());
            add("absent-mkl-kernels", problem, mkl::cure(system));
        }
    }
    let search = cuda::search(system, u32::MAX);
    if let Some(set) = search.found {
        // A folder that holds part of the set that was taken is not broken for lacking the rest.
        let apart = |flaw: &Flaw| !flaw.problem.contains(&*set.cublas.to_string_lossy());
        for flaw in search.flaws.into_iter().filter(apart) {
            add("broken-cuda", passed_over(flaw), remove());
        }
    }
    findings.extend(driver_findings(system));
    findings
}

/// What stands before the real driver on the loader's path. We load past it, but others do not.
pub(crate) fn driver_findings(system: &System) -> Vec<Finding> {
    let name = driver::file_name(system);
    let windows_driver = system.path(DRIVER_FOLDER).join(name);
    let on_wsl2 = matches!(wsl(system), Some(Wsl::Two { .. })) && present(&windows_driver);
    let (mut findings, mut real_seen) = (Vec::new(), false);
    for folder in loader_path(system) {
        let path = folder.join(name);
        let names = [path.clone(), folder.join("libcuda.so")];
        if let Some(stub) = names.iter().find(|path| present(path) && is_stub(path)) {
            findings.extend((!real_seen).then(|| stub_finding(system, &folder, stub)));
        } else if present(&path) {
            // It counts wherever it stands, as a program's own search path may lead to it first.
            if on_wsl2 && path.canonicalize().ok() != windows_driver.canonicalize().ok() {
                findings.push(shadow_finding(&path));
            }
            real_seen = true;
        }
    }
    findings
}

fn stub_finding(system: &System, folder: &Path, stub: &Path) -> Finding {
    let (listed, own) = (system.folders("LD_LIBRARY_PATH"), |f: &Path| system.own_name(f));
    let cure = if !folder.ends_with("stubs") {
        format!("remove the link with `sudo rm {}`", own(stub).display())
    } else if listed.iter().any(|entry| entry == folder) {
        let kept: Vec<PathBuf> = listed.iter().filter(|f| *f != folder).map(|f| own(f)).collect();
        match std::env::join_paths(kept).unwrap_or_default() {
            path if path.is_empty() => "run `unset LD_LIBRARY_PATH`".into(),
            path => format!("run `export LD_LIBRARY_PATH={}`", path.display()),
        }
    } else {
        format!("take {} out of /etc/ld.so.conf.d and run `sudo ldconfig`", own(folder).display())
    };
    let problem = format!(
        "{} is a stub, which sees no GPU, and comes first on the loader's path",
        stub.display()
    );
    Finding { id: "stub-driver", problem, cure }
}

fn shadow_finding(path: &Path) -> Finding {
    Finding {
        id: "shadowed-driver",
        problem: format!(
            "the Linux driver {} can shadow Windows' in {DRIVER_FOLDER}",
            path.display()
        ),
        cure: "remove it with `sudo apt-get purge 'nvidia-driver-*' 'libnvidia-compute-*' \
               'cuda-drivers*'`; in WSL2 install `cuda-toolkit-X-Y`, never `cuda` or `cuda-drivers`"
            .into(),
    }
}
