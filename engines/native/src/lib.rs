//! Orthant's embedded engine: faer's matrix product, and our own factorisations on top of it.
//!
//! This crate is internal: its interface changes without notice. Depend on `orthant`.

mod bands;
mod blocks;
mod cholesky;
mod eigen;
mod gemm;
mod level1;
mod lu;
mod pivoted;
mod qr;
mod reflector;
mod rows;
mod run;
mod scratch;
mod spectral;
mod split;
mod sweep;
mod tiles;
mod triangular;

use std::panic::{AssertUnwindSafe, catch_unwind};

use orthant_core::{Call, EngineInfo, Result, fail};
use orthant_faer::Faer;
use orthant_host::simd::Vector;
use orthant_host::{Routines, Threads};

pub use blocks::{product_on, suits_team};

/// A scalar type with everything that the algorithms need.
trait Field: Vector + Faer {}
impl<T: Vector + Faer> Field for T {}

/// Calls with fewer flops stay on the calling thread: handing over to a sleeping pool and back
/// costs about as much as they do.
const THREADED_FLOPS: f64 = 1.6e7;

/// The routines that are compiled into every program.
pub struct Native;

// SAFETY: every access goes through views of the call's operands, and all threads are joined.
unsafe impl Routines for Native {
    fn describe(&self) -> EngineInfo {
        EngineInfo::new("native".into(), "faer 0.24".into(), Vec::new())
    }

    unsafe fn run(&self, call: &Call<'_>, threads: &Threads) -> Result<()> {
        orthant_core::Used::Native.note();
        if matches!(
            call,
            Call::BandProduct(_) | Call::BandSolve(_) | Call::BandLu(_) | Call::BandCholesky(_)
        ) {
            // SAFETY: the contracts are the same.
            return unsafe { orthant_host::band::run(call, threads) };
        }
        // SAFETY: the contracts are the same.
        let work = |count| unsafe { run::run(call, count) };
        without_panic(call.name(), || {
            let (large, sweeps) = (run::effort(call) >= THREADED_FLOPS, run::sweeps(call));
            match if large || sweeps { threads.count() } else { 1 } {
                1 => work(1),
                count if sweeps && let Some(team) = threads.team() => {
                    sweep::on_team(team, || work(count))
                }
                // The calling thread starts at once, and the others join it as they wake.
                count if sweeps => threads.install(|| work(count)),
                // The scope moves the work into the pool once, so that its many joins are cheap.
                count => threads.install(|| rayon::scope(|_| work(count))),
            }
        })
    }
}

fn without_panic(routine: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it panicked");
        Err(fail::vendor("native", routine, format!("{text}; this is a bug, please report it")))
    })
}

#[cfg(test)]
mod tests {
    use orthant_core::Error;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        let error = super::without_panic("gemm", || panic!("out of shape")).unwrap_err();
        assert!(matches!(error, Error::Vendor { .. }));
        assert!(error.to_string().contains("gemm on native failed: out of shape"));
    }
}
