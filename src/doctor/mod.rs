//! What this machine offers, what is wrong with it, and the cures. `orthant doctor` prints it.
//!
//! ```
//! use orthant::doctor::{Status, examine};
//!
//! let report = examine();
//! println!("{report}");
//! assert_eq!((&*report.engines[0].name, report.engines[0].status), ("native", Status::Working));
//! ```

mod engines;
mod mpi;
mod print;
mod self_test;

use std::env::consts;
use std::path::PathBuf;
use std::thread;

pub use mpi::Mpi;
use orthant_locate::System;

use crate::{AnyDevice, Gpu, Result};

/// The set-up of a machine. `Display` gives the text of `orthant doctor`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Orthant's version.
    pub version: &'static str,
    /// The architecture and the operating system, such as `x86_64 linux`.
    pub platform: String,
    /// The processor's name, where the system tells it.
    pub cpu: Option<String>,
    /// The processor's vector instructions that bear on speed, such as `avx2`.
    pub instructions: Vec<&'static str>,
    /// How many threads this process can run at once.
    pub threads: usize,
    /// Under WSL: `WSL1`, `WSL2 with a GPU` or `WSL2 without a GPU`.
    pub wsl: Option<String>,
    /// `native`, `mkl`, and then each GPU, or `cuda` if there is none.
    pub engines: Vec<Engine>,
    /// The MPI that `orthant-cluster` would use, if any is installed.
    pub mpi: Option<Mpi>,
    /// What stops no engine, but costs speed or may break other programs.
    pub warnings: Vec<Finding>,
    /// The variables that are set and change precision, threads or libraries.
    pub variables: Vec<Variable>,
}

/// One engine of a [`Report`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Engine {
    /// The name that [`AnyDevice`] parses.
    pub name: String,
    /// Whether it works.
    pub status: Status,
    /// The libraries and hardware behind it. CUDA's libraries tell theirs even without a driver.
    pub version: Option<String>,
    /// The files that were really loaded.
    pub libraries: Vec<PathBuf>,
    /// Why it is absent or failing.
    pub findings: Vec<Finding>,
}

/// Whether an [`Engine`] works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It passed the self-test.
    Working,
    /// It starts, but gave an error or a wrong answer in the self-test.
    Failing,
    /// It does not start.
    Absent,
}

/// A problem and its cure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// A fixed name for scripts, such as `no-mkl` or `shadowed-driver`.
    pub id: &'static str,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub cure: String,
    /// The folders that were searched in vain.
    pub looked_in: Vec<PathBuf>,
}

/// An environment variable that is set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: String,
    /// What it changes.
    pub effect: &'static str,
}

impl Finding {
    fn new(id: &'static str, problem: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { id, problem: problem.into(), cure: cure.into(), looked_in: Vec::new() }
    }
}

/// Starts every engine, and has each work out a product, an element-wise function and five
/// factorisations whose results are known.
///
/// This takes milliseconds on the host and seconds for each GPU. What it loads stays loaded.
pub fn examine() -> Report {
    // This also passes on the build script's hints, which `System::current` then holds.
    let (gpus, _) = (Gpu::count().unwrap_or(0), crate::Cpu::mkl());
    let system = System::current();
    #[cfg_attr(not(feature = "cuda"), expect(unused_mut))]
    let mut report = report(&system, &orthant_locate::loaded_libraries(), gpus, &str::parse);
    #[cfg(feature = "cuda")]
    if let Some(cuda) = report.engines.last_mut() {
        engines::load_toolkit_without_driver(cuda);
    }
    report
}

/// [`examine`] for a made-up machine with `gpus` cards, whose engines `open` starts by name.
#[cfg(feature = "unstable-engine")]
#[doc(hidden)]
pub fn examine_made_up(system: &System, gpus: usize, open: Open<'_>) -> Report {
    report(system, &[], gpus, open)
}

type Open<'a> = &'a dyn Fn(&str) -> Result<AnyDevice>;

fn report(system: &System, loaded: &[PathBuf], gpus: usize, open: Open<'_>) -> Report {
    let mut names = vec!["native".to_owned(), "mkl".to_owned()];
    names.extend((0..gpus).map(|ordinal| format!("cuda:{ordinal}")));
    names.extend((gpus == 0).then(|| "cuda".to_owned()));
    let engines: Vec<_> =
        names.into_iter().map(|name| engines::try_out(system, name, open)).collect();

    let told =
        |problem: &str| engines.iter().flat_map(|e| &e.findings).any(|f| f.problem == problem);
    let warnings = (orthant_locate::findings(system).into_iter())
        .filter(|found| !told(&found.problem))
        .map(|found| Finding::new(found.id, found.problem, found.cure))
        .collect();
    let variables = (orthant_locate::settings(system).into_iter())
        .map(|set| Variable { name: set.name, value: set.value, effect: set.effect })
        .collect();
    Report {
        version: env!("CARGO_PKG_VERSION"),
        platform: format!("{} {}", consts::ARCH, consts::OS),
        cpu: orthant_locate::processor(system),
        instructions: instructions(),
        threads: thread::available_parallelism().map_or(1, usize::from),
        wsl: orthant_locate::wsl(system).map(|wsl| wsl.to_string()),
        engines,
        mpi: mpi::examine(system, loaded),
        warnings,
        variables,
    }
}

fn instructions() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let known = [
        ("avx", is_x86_feature_detected!("avx")),
        ("fma", is_x86_feature_detected!("fma")),
        ("avx2", is_x86_feature_detected!("avx2")),
        ("avx512f", is_x86_feature_detected!("avx512f")),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let known = [("neon", cfg!(target_feature = "neon"))];
    known.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
}
