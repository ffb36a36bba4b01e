//! The logic of `orthant`'s build script, which only looks: it never fails, downloads or links.

use std::path::{Path, PathBuf};

use crate::diagnose::driver_findings;
use crate::system::HINT_SEPARATOR;
use crate::{System, Wsl, find_cuda, find_mkl, wsl};

/// The variables whose libraries a binary remembers, so that it also runs outside the shell that
/// built it. Cargo rebuilds when one changes, so those that change often are not among them.
const REMEMBERED: [&str; 5] = ["MKLROOT", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"];

/// The lines that the build script prints for Cargo, whose variables `system` holds. They always
/// set `ORTHANT_LIBRARY_HINTS`, for [`set_hints`](crate::set_hints).
pub fn directives(system: &System) -> Vec<String> {
    let mut lines = vec!["cargo::rerun-if-changed=build.rs".to_owned()];
    lines.extend(REMEMBERED.map(|name| format!("cargo::rerun-if-env-changed={name}")));
    let on_docs_rs = system.var("DOCS_RS").is_some();
    // What this machine has says nothing about the one that a cross-compiled binary runs on.
    let runs_here = !on_docs_rs && system.var("HOST") == system.var("TARGET");

    let hints = if runs_here { hints(system) } else { String::new() };
    lines.push(format!("cargo::rustc-env=ORTHANT_LIBRARY_HINTS={hints}"));
    let mut warnings = Vec::from_iter(slow_folder(system).filter(|_| !on_docs_rs));
    if runs_here && has_feature(system, "CUDA") && wsl(system) == Some(Wsl::Two { gpu: true }) {
        warnings.extend(driver_findings(system).iter().map(ToString::to_string));
    }
    // A line break in a path would start a directive of its own.
    lines.extend(warnings.iter().map(|text| format!("cargo::warning={}", text.replace('\n', " "))));
    lines
}

fn has_feature(system: &System, feature: &str) -> bool {
    system.var(&format!("CARGO_FEATURE_{feature}")).is_some()
}

/// The folders that the remembered variables lead to.
fn hints(system: &System) -> String {
    let (told, bare) = (system.keeping(&REMEMBERED), system.keeping(&[]));
    let mut folders: Vec<PathBuf> = Vec::new();
    let mut remember = |find: &dyn Fn(&System) -> Option<PathBuf>| {
        folders.extend(find(&told).filter(|folder| find(&bare).as_ref() != Some(folder)));
    };
    if has_feature(system, "MKL") {
        remember(&|system| find_mkl(system).ok()?.runtime.parent().map(PathBuf::from));
    }
    if has_feature(system, "CUDA") {
        // CUDA 12's wheels spread over several folders, below the one that they share.
        remember(&|system| {
            let set = find_cuda(system).ok()?;
            let shared = |folder: &&Path| set.in_load_order().iter().all(|f| f.starts_with(folder));
            set.cublas.ancestors().find(shared).map(PathBuf::from)
        });
    }
    let names =
        folders.iter().filter_map(|f| system.own_name(f).into_os_string().into_string().ok());
    let names = names.filter(|name| !name.contains(HINT_SEPARATOR) && !name.contains('\n'));
    names.collect::<Vec<_>>().join(HINT_SEPARATOR)
}

/// The warning for a build on one of Windows' drives.
fn slow_folder(system: &System) -> Option<String> {
    let wsl = wsl(system)?;
    let out = system.var("OUT_DIR")?.to_string_lossy();
    let drive = out.strip_prefix("/mnt/")?.split('/').next()?;
    (drive.len() == 1 && drive.as_bytes()[0].is_ascii_alphabetic()).then(|| {
        format!(
            "building under /mnt/{drive} is slow in {}; move the project to your Linux home, or \
             run `export CARGO_TARGET_DIR=~/.cache/cargo-target`",
            if wsl == Wsl::One { "WSL1" } else { "WSL2" }
        )
    })
}
