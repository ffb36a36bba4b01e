//! Damaged and odd installations, made of links to the real one. Each is loaded by a child process,
//! since MKL's own answer to them is to exit. Nothing here calls libm, so that the child lacks it.

#[path = "../common/mod.rs"]
mod common;
#[cfg(target_os = "linux")]
mod linux;

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    return common::scene().map_or_else(|| common::run(linux::trials()), |s| linux::play(&s));
    #[cfg(not(target_os = "linux"))]
    common::run(Vec::new())
}
