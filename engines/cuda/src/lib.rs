//! Internal to Orthant: the engine on cuBLAS, cuSOLVER and NVRTC.
//!
//! Its interface changes without notice. Depend on `orthant`.

mod api;
mod band;
mod batched;
mod blocked;
mod cache;
mod card;
mod compile;
mod driver;
mod energy;
mod engine;
mod event;
mod fork;
mod job;
mod kernels;
mod launch;
mod library;
mod memory;
mod modules;
mod nvtx;
mod pinned;
mod pivoted;
mod status;
mod stream;
mod toolkit;
mod transfer;
mod vendor;

use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(feature = "cudarc")]
pub use cudarc;
pub use engine::{Cuda, device_count};
pub use nvtx::Nvtx;

/// The parts that can be tested without a GPU.
#[doc(hidden)]
pub mod parts {
    pub use crate::cache::DiskCache;
    pub use crate::compile::Compiler;
    pub use crate::energy::Meter;
    pub use crate::toolkit::Toolkit;

    /// The name and source of each kind of kernel.
    pub fn sources() -> Vec<(String, String)> {
        [
            crate::vendor::sources(),
            crate::kernels::sources(),
            crate::batched::sources(),
            crate::pivoted::sources(),
            crate::band::sources(),
            crate::blocked::sources(),
        ]
        .concat()
    }
}

/// Nothing here is left half changed by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
