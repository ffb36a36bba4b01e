//! The default host engine: for each call, the faster of MKL and the native routines.

use std::sync::{Arc, LazyLock};

use orthant_core::call::{Gemm, Unary};
use orthant_core::{Call, Dtype, EngineInfo, Error, Operand, Result};
use orthant_host::{Host, Routines, Team, Threads, VectorFunction};
use orthant_native::Native;

use super::{Context, Handle};

/// The context of `Cpu::default()`.
#[inline]
pub(crate) fn default() -> &'static Context {
    static DEFAULT: LazyLock<Handle> =
        LazyLock::new(|| Handle::immortal(Arc::new(Host::sharing(&Faster, Threads::Ambient))));
    &DEFAULT
}

/// MKL, which is looked for and loaded on the first call.
pub(crate) fn mkl() -> Result<&'static dyn Routines> {
    #[cfg(feature = "mkl")]
    return Ok(loaded()?);
    #[cfg(not(feature = "mkl"))]
    Err(orthant_core::fail::unavailable("mkl", "orthant was built without the feature `mkl`"))
}

#[cfg(feature = "mkl")]
fn loaded() -> Result<&'static orthant_mkl::Mkl> {
    static FOUND: LazyLock<Result<&'static orthant_mkl::Mkl>> = LazyLock::new(|| {
        pass_on_hints();
        orthant_mkl::Mkl::load()
    });
    FOUND.clone()
}

/// Lets the search for libraries end in the folders where the build script saw them.
#[cfg(any(feature = "mkl", feature = "cuda"))]
pub(crate) fn pass_on_hints() {
    orthant_locate::set_hints(option_env!("ORTHANT_LIBRARY_HINTS").unwrap_or_default());
}

/// For one kind of machine, the order from which MKL takes each routine.
struct Crossovers {
    /// Also for the factorisations that were not measured: of complex, tall or wide matrices.
    products: f64,
    lu: f64,
    cholesky: f64,
    qr: f64,
    eigh: f64,
    svd: f64,
}

/// Measured on 16 cores of a Xeon by `cargo bench --bench host`.
const INTEL: Crossovers =
    Crossovers { products: 42.0, lu: 3072.0, cholesky: 384.0, qr: 224.0, eigh: 320.0, svd: 384.0 };

/// Up to this many threads, MKL gains less from sharing a small matrix.
const FEW_THREADS: usize = 4;

/// Measured likewise on one and on two cores.
const INTEL_ON_FEW_THREADS: Crossovers = Crossovers { cholesky: 768.0, qr: 768.0, ..INTEL };

/// A product for which our kernel on MKL's threads is faster than MKL, and those threads.
#[cfg_attr(not(feature = "mkl"), allow(unused_variables))]
fn for_team<'a>(call: &'a Call<'_>, threads: &Threads) -> Option<(&'a Gemm, Team)> {
    match call {
        #[cfg(feature = "mkl")]
        Call::Gemm(gemm) if orthant_native::suits_team(gemm) => {
            Some((gemm, loaded().ok()?.lead(threads)?))
        }
        _ => None,
    }
}

/// The table of the default engine. The routines that it does not name go to MKL.
pub(crate) fn suits_mkl(call: &Call<'_>, threads: &Threads) -> bool {
    type Entry = fn(&Crossovers) -> f64;
    let by_flops: (f64, Entry) = (call.flops() / 2.0, |table| table.products);
    let by_order = |a: &Operand, entry: Entry| {
        let (short, long) = (a.rows.min(a.cols), a.rows.max(a.cols));
        let measured = a.dtype.is_real() && long <= 4 * short;
        if measured { (a.len() as f64 * short as f64, entry) } else { by_flops }
    };
    // The work is the cube of the order for a square matrix.
    let (work, crossover) = match call {
        Call::Gemm(_) | Call::Herk(_) | Call::Triangular(_) | Call::ApplyQ(_) | Call::FormQ(_) => {
            by_flops
        }
        Call::Getrf(call) => by_order(&call.a, |table| table.lu),
        Call::Potrf(call) => by_order(&call.a, |table| table.cholesky),
        Call::Geqrf(call) => by_order(&call.a, |table| table.qr),
        Call::Eigh(call) => by_order(&call.a, |table| table.eigh),
        Call::Svd(call) => by_order(&call.a, |table| table.svd),
        _ => return true,
    };
    let reaches = |table| work >= crossover(table).powi(3);
    // On other makers' processors MKL keeps to AVX2, and loses or ties at each order from 64 on.
    // Measured on two cores of a Zen 3 and of a Zen 4.
    if !is_intel() {
        return false;
    }
    // Only larger work counts the threads, as that starts rayon's pool.
    reaches(&INTEL_ON_FEW_THREADS) || (reaches(&INTEL) && threads.count() > FEW_THREADS)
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
        let mkl = suits_mkl(call, threads).then(mkl).and_then(Result::ok);
        // SAFETY: the contract is the same. MKL refuses a size before it writes anything.
        unsafe {
            if let Some((gemm, team)) = mkl.and_then(|_| for_team(call, threads)) {
                return orthant_native::product_on(team, gemm);
            }
            match mkl.map(|mkl| mkl.run(call, threads)) {
                None | Some(Err(Error::TooLarge { .. })) => Native.run(call, threads),
                Some(outcome) => outcome,
            }
        }
    }

    fn vector_function(&self, function: Unary, dtype: Dtype) -> Option<VectorFunction> {
        mkl().ok()?.vector_function(function, dtype)
    }

    #[cfg(feature = "mkl")]
    fn team(&self, threads: &Threads) -> Option<Team> {
        // Elsewhere the embedded engine does nearly all large work, on rayon's threads.
        (is_intel() && orthant_mkl::has_threads()).then(mkl)?.ok()?.team(threads)
    }
}
