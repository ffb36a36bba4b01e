//! The folders in which libraries of any vendor get installed.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Os, System, wsl};

/// The numbers in a name, so that `cuda-12.10` sorts after `cuda-12.9`.
fn numbers(path: &Path) -> Vec<u64> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// The entries of `folder` whose names start with `prefix`, the highest version first.
pub(crate) fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = (fs::read_dir(folder).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()))
        .map(|entry| entry.path())
        .collect();
    paths.sort_by_cached_key(|path| (Reverse(numbers(path)), path.clone()));
    paths
}

/// Each of `tails` below each of `roots`.
pub(crate) fn below(roots: &[PathBuf], tails: &[&str]) -> Vec<PathBuf> {
    roots.iter().flat_map(|root| tails.iter().map(|tail| root.join(tail))).collect()
}

/// The folders that exist, each once under its first name.
pub(crate) fn existing(mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    folders.retain(|f| f.is_dir() && seen.insert(f.canonicalize().unwrap_or_else(|_| f.clone())));
    folders
}

/// Whether the name is there, even as a link that leads nowhere.
pub(crate) fn present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether this is, or links to, one of the do-nothing libraries that CUDA ships for linkers.
pub(crate) fn is_stub(path: &Path) -> bool {
    let in_stubs = |path: &Path| path.parent().is_some_and(|folder| folder.ends_with("stubs"));
    in_stubs(path) || path.canonicalize().is_ok_and(|real| in_stubs(&real))
}

/// The part of the loader's path that the user sets.
pub(crate) fn user_path(system: &System) -> Vec<PathBuf> {
    system.folders(if system.os == Os::Windows { "PATH" } else { "LD_LIBRARY_PATH" })
}

/// The part of the loader's path that the machine sets.
pub(crate) fn machine_path(system: &System) -> Vec<PathBuf> {
    if system.os == Os::Windows {
        return below(&system.folders("SYSTEMROOT"), &["System32"]);
    }
    // Every distribution's ld.so.conf includes just this folder, which the loader reads by name.
    let mut files = children(&system.path("/etc/ld.so.conf.d"), "");
    files.retain(|file| file.extension().is_some_and(|extension| extension == "conf"));
    files.sort();
    files.push(system.path("/etc/ld.so.conf"));
    let mut folders = Vec::new();
    for text in files.iter().filter_map(|file| fs::read_to_string(file).ok()) {
        let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
        folders.extend(system.rooted(lines.map(PathBuf::from)));
    }
    let multiarch = format!("/usr/lib/{}-linux-gnu", system.arch);
    let standard = [&multiarch, "/usr/lib64", "/usr/lib", "/lib64", "/lib", "/usr/local/lib"];
    folders.extend(standard.map(|folder| system.path(folder)));
    folders
}

/// The loader's whole path, in its order.
pub(crate) fn loader_path(system: &System) -> Vec<PathBuf> {
    existing([user_path(system), machine_path(system)].concat())
}

/// The Python and conda environments that are switched on.
pub(crate) fn active_prefixes(system: &System) -> Vec<PathBuf> {
    [system.folders("VIRTUAL_ENV"), system.folders("CONDA_PREFIX")].concat()
}

/// Other places into which pip and conda install: those of the programs on `PATH`, the user's
/// own and the machine's.
pub(crate) fn other_prefixes(system: &System) -> Vec<PathBuf> {
    let mut programs = system.folders("PATH");
    if wsl(system).is_some() {
        // WSL appends Windows' own path, where each look-up takes a millisecond.
        programs.retain(|folder| !folder.starts_with(system.path("/mnt")));
    }
    let mut prefixes: Vec<_> = (programs.iter())
        .filter(|folder| folder.ends_with("bin") || folder.ends_with("Scripts"))
        .filter_map(|folder| folder.parent().map(PathBuf::from))
        .collect();
    prefixes.extend(system.folders("PYTHONUSERBASE"));
    let homes = [system.folders("HOME"), system.folders("USERPROFILE")].concat();
    prefixes.extend(below(&homes, &[".local", "miniforge3", "miniconda3", "anaconda3"]));
    if system.os == Os::Linux {
        prefixes.extend(["/opt/conda", "/usr/local"].map(|folder| system.path(folder)));
    }
    existing(prefixes)
}

/// Where pip and conda put shared libraries in these environments.
pub(crate) fn prefix_libraries(system: &System, prefixes: &[PathBuf]) -> Vec<PathBuf> {
    match system.os {
        Os::Linux => below(prefixes, &["lib"]),
        Os::Windows => below(prefixes, &["Library/bin", "bin"]),
    }
}

/// Where pip puts packages in these environments.
pub(crate) fn site_packages(system: &System, prefixes: &[PathBuf]) -> Vec<PathBuf> {
    if system.os == Os::Windows {
        return below(prefixes, &["Lib/site-packages"]);
    }
    let libraries = existing(below(prefixes, &["lib", "lib64"]));
    let pythons: Vec<_> = libraries.iter().flat_map(|lib| children(lib, "python3")).collect();
    below(&pythons, &["site-packages", "dist-packages"])
}
