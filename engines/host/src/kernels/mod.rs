//! The calls that no vendor library has: element-wise programs and array steps.

mod cholesky_update;
mod cumsum;
mod lane;
mod map;
mod math;
mod random;
mod residual;
mod rotate;
mod scan;
mod scatter;
mod scratch;
pub(crate) mod simd;
mod sort;
pub(crate) mod strided;
mod tasks;
mod transpose;

use orthant_core::{Call, Result, fail};

use crate::{Routines, Threads};
pub(crate) use simd::{Isa, vectorized};
pub use tasks::share;

/// Whether the call is one of these kernels.
#[inline]
pub(crate) fn handles(call: &Call<'_>) -> bool {
    use Call::*;
    matches!(call, Map(_) | Scan(_) | Residual(_) | Scatter(_) | Sort(_) | CumSum(_) | Random(_))
        || matches!(call, CholeskyUpdate(_) | Rotate(_))
}

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(crate) unsafe fn run(
    call: &Call<'_>,
    routines: &dyn Routines,
    threads: &Threads,
) -> Result<()> {
    // SAFETY: each kernel has the contract of this function.
    unsafe {
        match call {
            Call::Map(call) => return map::run(call, routines, threads),
            Call::Scan(call) => scan::run(call, threads),
            Call::Residual(call) => residual::run(call, threads),
            Call::Rotate(call) => rotate::run(call, threads),
            Call::Scatter(call) => scatter::run(call, threads),
            Call::CholeskyUpdate(call) => cholesky_update::run(call, threads),
            Call::Sort(call) => return sort::run(call, threads),
            Call::CumSum(call) => cumsum::run(call, threads),
            Call::Random(call) => random::run(call, threads),
            _ => return Err(fail::unsupported(call.name(), routines.describe().name)),
        }
    }
    Ok(())
}
