//! When intel-mkl-src finds no MKL, it has ocipkg download the release of 2020, and no feature
//! turns that off. Patched in for ocipkg, this crate does.

/// Refuses to download.
pub fn link_package(name: &str) -> Result<(), String> {
    Err(format!("{name} is not downloaded"))
}
