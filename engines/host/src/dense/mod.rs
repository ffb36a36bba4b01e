//! What stands before a library's routines: tiny matrices, and batches.

mod batch;
mod fold;
mod lanes;
pub mod schur;
pub mod simd;
mod tiny;

use orthant_core::{Call, Result};

use crate::{Routines, Threads};
pub(crate) use lanes::fits as has_shortcut;
use tiny::{is_tiny, products};

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
#[inline]
pub(crate) unsafe fn run(
    call: &Call<'_>,
    routines: &dyn Routines,
    threads: &Threads,
) -> Result<()> {
    // SAFETY: all have the contract of this function.
    unsafe {
        match call {
            Call::Gemm(gemm) if gemm.c.items == 1 && is_tiny(gemm) => {
                products(gemm);
                Ok(())
            }
            Call::Gemm(gemm) if gemm.c.items == 1 && !lanes::fits(call) => {
                routines.run(call, threads)
            }
            Call::Fused(fused) if lanes::fits(call) => {
                batch::fused(fused, threads);
                Ok(())
            }
            Call::Sylvester(call) => schur::Solver { routines, threads }.sylvester(call),
            Call::SchurRoot(call) => schur::Solver { routines, threads }.root(call),
            _ => batch::run(call, routines, threads),
        }
    }
}
