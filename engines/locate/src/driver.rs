//! Finds NVIDIA's driver, which is installed apart from the other CUDA libraries.

use std::path::PathBuf;

use crate::binary::inspect;
use crate::missing::Search;
use crate::places::{existing, is_stub, loader_path, present};
use crate::wsl::DRIVER_FOLDER;
use crate::{Missing, Os, System, Wsl, cuda, wsl};

/// Where Debian, NixOS and container runtimes put the driver, at times off the loader's path.
const FOLDERS: [&str; 4] = [
    "/usr/lib/x86_64-linux-gnu/nvidia/current",
    "/run/opengl-driver/lib",
    "/usr/local/nvidia/lib64",
    "/.singularity.d/libs",
];

pub(crate) fn file_name(system: &System) -> &'static str {
    if system.os == Os::Windows { "nvcuda.dll" } else { "libcuda.so.1" }
}

/// The driver's library. It is looked for in `ORTHANT_CUDA_PATH`, then in WSL2's folder, which so
/// wins over a Linux driver, then on the loader's path. Stubs are skipped.
///
/// # Errors
/// If there is none, or WSL gives no access to a GPU.
pub fn find_driver(system: &System) -> Result<PathBuf, Missing> {
    let wsl = wsl(system);
    let mut folders = Vec::from_iter(system.chosen_folder(cuda::VARIABLE));
    let reachable = !matches!(wsl, Some(Wsl::One | Wsl::Two { gpu: false }));
    if reachable {
        folders.extend(wsl.map(|_| system.path(DRIVER_FOLDER)));
        folders.extend(loader_path(system));
        folders.extend(FOLDERS.map(|folder| system.path(folder)));
    }
    let folders = existing(folders);
    let candidates = folders.iter().map(|folder| {
        let path = folder.join(file_name(system));
        let real = present(&path) && !is_stub(&path);
        real.then(|| inspect(system, "libcuda", &path).map(|_| path))
    });
    let search = Search::first(folders.clone(), candidates);
    search.or_missing("libcuda", || cure(system)).map_err(|mut missing| {
        if !missing.broken {
            missing.problem = match wsl {
                Some(Wsl::One) => "WSL1 cannot reach a GPU".into(),
                Some(Wsl::Two { gpu: false }) => "WSL2 sees no GPU: /dev/dxg is absent".into(),
                _ => "libcuda, the NVIDIA driver, not found".into(),
            };
        }
        missing
    })
}

pub(crate) fn cure(system: &System) -> String {
    let in_container =
        || ["/.dockerenv", "/run/.containerenv"].iter().any(|mark| system.path(mark).exists());
    let wsl = wsl(system);
    if wsl == Some(Wsl::One) {
        let name = system.var("WSL_DISTRO_NAME").map(|name| name.to_string_lossy());
        let name = name.unwrap_or("<distribution>".into());
        return format!("convert it with `wsl --set-version {name} 2` in PowerShell");
    }
    let release = system.read("/etc/os-release");
    let is = |id| release.lines().any(|line| line.replace('"', "").strip_prefix("ID=") == Some(id));
    let cure = if in_container() {
        "start the container with `docker run --gpus all`"
    } else if wsl.is_some() {
        "install NVIDIA's driver in Windows, never in Linux, then run `wsl --update` and \
         `wsl --shutdown` in PowerShell"
    } else if is("ubuntu") {
        "install it with `sudo ubuntu-drivers install`"
    } else if is("debian") {
        "install it with `sudo apt-get install nvidia-driver libcuda1`, from non-free"
    } else {
        "install it from https://www.nvidia.com/drivers"
    };
    cure.into()
}
