//! The default host engine: for each call, the faster of MKL and the native routines.

use std::sync::{Arc, LazyLock};

use orthant_core::call::Unary;
use orthant_core::{Call, Dtype, EngineInfo, Error, Result};
use orthant_host::{Host, Routines, Threads, VectorFunction};
use orthant_native::Native;

use super::{Context, Handle};

/// The context of `Cpu::default()`.
#[inline]
pub(crate) fn default() -> &'static Context {
    static DEFAULT: LazyLock<Handle> =
        LazyLock::new(|| Handle::immortal(Arc::new(Host::new(&Faster, Threads::Ambient))));
    &DEFAULT
}

/// MKL, which is looked for and loaded on the first call.
pub(crate) fn mkl() -> Result<&'static dyn Routines> {
    #[cfg(feature = "mkl")]
    {
        static FOUND: LazyLock<Result<&'static orthant_mkl::Mkl>> = LazyLock::new(|| {
            pass_on_hints();
            orthant_mkl::Mkl::load()
        });
        Ok(FOUND.clone()?)
    }
    #[cfg(not(feature = "mkl"))]
    Err(orthant_core::fail::unavailable("mkl", "orthant was built without the feature `mkl`"))
}

/// Lets the search for libraries end in the folders where the build script saw them.
#[cfg(any(feature = "mkl", feature = "cuda"))]
pub(crate) fn pass_on_hints() {
    orthant_locate::set_hints(option_env!("ORTHANT_LIBRARY_HINTS").unwrap_or_default());
}

/// Below this many operations, about those of an LU of order 64, MKL's overhead outweighs its
/// kernels. From `cargo bench`.
const LEAST_FLOPS_ON_INTEL: f64 = 1.5e5;

/// The table of the default engine. The native routines that it names are tuned, and win wherever
/// MKL does not use its best kernels.
fn suits_mkl(call: &Call<'_>) -> bool {
    use Call::{ApplyQ, Eigh, FormQ, Gemm, Geqrf, Getrf, Herk, Potrf, Svd, Triangular};
    match call {
        Gemm(_) | Herk(_) | Triangular(_) | Getrf(_) | Potrf(_) | Geqrf(_) | ApplyQ(_)
        | FormQ(_) | Eigh(_) | Svd(_) => is_intel() && call.flops() >= LEAST_FLOPS_ON_INTEL,
        _ => true,
    }
}

fn is_intel() -> bool {
    #[cfg(feature = "mkl")]
    return orthant_mkl::cpu_is_intel();
    #[cfg(not(feature = "mkl"))]
    false
}

/// Picks by a fixed table, never by a timing, so that results repeat.
pub(crate) struct Faster;

// SAFETY: every call goes unchanged to routines that keep the promises.
unsafe impl Routines for Faster {
    fn describe(&self) -> EngineInfo {
        let native = Native.describe();
        let Ok(mkl) = mkl().map(Routines::describe) else {
            return EngineInfo::new("cpu".into(), native.version, native.libraries);
        };
        EngineInfo::new("cpu".into(), format!("{}, {}", mkl.version, native.version), mkl.libraries)
    }

    unsafe fn run(&self, call: &Call<'_>, threads: &Threads) -> Result<()> {
        let mkl = suits_mkl(call).then(mkl).and_then(Result::ok);
        // SAFETY: the contract is the same. MKL refuses a size before it writes anything.
        unsafe {
            match mkl.map(|mkl| mkl.run(call, threads)) {
                None | Some(Err(Error::TooLarge { .. })) => Native.run(call, threads),
                Some(outcome) => outcome,
            }
        }
    }

    fn vector_function(&self, function: Unary, dtype: Dtype) -> Option<VectorFunction> {
        mkl().ok()?.vector_function(function, dtype)
    }
}
