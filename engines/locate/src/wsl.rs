//! Recognises the Windows Subsystem for Linux.

use std::fmt::{self, Display};

use crate::{Os, System};

/// The folder in which WSL2 shows Windows' GPU driver.
pub(crate) const DRIVER_FOLDER: &str = "/usr/lib/wsl/lib";

/// A version of the Windows Subsystem for Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wsl {
    /// WSL1, which reaches no GPU.
    One,
    /// WSL2.
    Two {
        /// Whether Windows passes a GPU of any make through, as `/dev/dxg`.
        gpu: bool,
    },
}

impl Display for Wsl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::One => "WSL1",
            Self::Two { gpu: true } => "WSL2 with a GPU",
            Self::Two { gpu: false } => "WSL2 without a GPU",
        })
    }
}

/// The WSL that the machine runs under, if any.
pub fn wsl(system: &System) -> Option<Wsl> {
    if system.os != Os::Linux {
        return None;
    }
    let release = system.read("/proc/sys/kernel/osrelease");
    let named = release.contains("microsoft-standard") || release.contains("WSL2");
    if !named && release.contains("Microsoft") {
        return Some(Wsl::One);
    }
    // A kernel that the user built may have any name.
    let marked = || system.var("WSL_INTEROP").is_some() || system.path("/run/WSL").exists();
    (named || marked()).then(|| Wsl::Two { gpu: system.path("/dev/dxg").exists() })
}
