//! Starts one engine, or finds out why it does not start.

use orthant_locate::{Missing, System, find_cuda, find_driver, find_mkl};

use super::{Engine, Finding, Open, Status, self_test};
use crate::{Device, Error};

const NO_DRIVER: &str = "no-driver";

pub(super) fn try_out(system: &System, name: String, open: Open<'_>) -> Engine {
    match open(&name) {
        Ok(device) => {
            let findings = self_test::run(&device);
            let status = if findings.is_empty() { Status::Working } else { Status::Failing };
            // Only now has MKL loaded its kernels.
            let info = device.info();
            Engine {
                name,
                status,
                version: Some(info.version),
                libraries: info.libraries,
                findings,
            }
        }
        Err(error) => {
            let findings = obstacles(system, &name, error);
            Engine { name, status: Status::Absent, version: None, libraries: Vec::new(), findings }
        }
    }
}

/// An engine's error stops at the first thing that is missing; the searches tell them all.
fn obstacles(system: &System, name: &str, error: Error) -> Vec<Finding> {
    let (feature, built) = match name {
        "mkl" => ("mkl", cfg!(feature = "mkl")),
        _ => ("cuda", cfg!(feature = "cuda")),
    };
    if !built {
        let problem = format!("orthant was built without the feature `{feature}`");
        let cure = format!("run `cargo add orthant --features {feature}`");
        return vec![Finding::new("not-built", problem, cure)];
    }
    let searches = match name {
        "mkl" => vec![("no-mkl", find_mkl(system).err())],
        // A card that the driver lists fails for a reason of its own, which the error gives.
        "cuda" => {
            vec![(NO_DRIVER, find_driver(system).err()), ("no-cuda", find_cuda(system).err())]
        }
        _ => Vec::new(),
    };
    let found_first = searches.first().is_none_or(|(_, missing)| missing.is_none());
    let missing = searches.into_iter().filter_map(|(id, missing)| {
        let Missing { problem, cure, looked_in, .. } = missing?;
        Some(Finding { id, problem, cure, looked_in })
    });
    let reason = match error {
        Error::Unavailable { detail, .. } => detail.into_string(),
        other => other.to_string(),
    };
    found_first.then(|| failure_to_start(&reason)).into_iter().chain(missing).collect()
}

/// An engine gives its reason as the problem, a semicolon and the cure.
fn failure_to_start(reason: &str) -> Finding {
    let mut parts: Vec<_> =
        reason.trim_end_matches("; `orthant doctor` shows more").split("; ").collect();
    let cure = if parts.len() > 1 { parts.pop() } else { None };
    Finding::new("no-start", parts.join("; "), cure.unwrap_or("check the GPU with `nvidia-smi`"))
}

/// Loads CUDA's libraries where only the driver is missing, as on a cluster's login node or in an
/// image that is being built, so that they are checked before a GPU is at hand.
#[cfg(feature = "cuda")]
pub(super) fn load_toolkit_without_driver(cuda: &mut Engine) {
    if !matches!(cuda.findings[..], [Finding { id: NO_DRIVER, .. }]) {
        return;
    }
    match orthant_cuda::parts::Toolkit::load(u32::MAX) {
        Ok(toolkit) => {
            cuda.version = Some(toolkit.to_string());
            cuda.libraries = toolkit.files().into();
        }
        Err(reason) => cuda.findings.push(failure_to_start(&reason)),
    }
}
