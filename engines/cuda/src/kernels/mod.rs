//! Our own kernels for element-wise work, reductions, array steps and small products.

mod codegen;
mod cumsum;
mod map;
mod passes;
mod samples;
mod scatter;
mod small_product;
mod sort;
pub(crate) mod template;
mod walk;

use orthant_core::{Call, Result, fail};

use crate::launch::Queue;

pub(crate) use samples::sources;

/// Whether [`run`] takes the call.
pub(crate) fn handles(call: &Call<'_>) -> bool {
    use Call::*;
    matches!(call, Map(_) | Scan(_) | Residual(_) | Scatter(_) | Sort(_) | CumSum(_) | Random(_))
        || matches!(call, Gemm(call) if small_product::handles(call))
}

/// Queues the call.
///
/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(crate) unsafe fn run(queue: &dyn Queue, call: &Call<'_>) -> Result<()> {
    // SAFETY: each of these asks what the caller promises.
    unsafe {
        match call {
            Call::Map(call) => map::run(queue, call),
            Call::Gemm(call) => small_product::run(queue, call),
            Call::Scan(call) => passes::scan(queue, call),
            Call::Residual(call) => passes::residual(queue, call),
            Call::Random(call) => passes::random(queue, call),
            Call::Scatter(call) => scatter::run(queue, call),
            Call::Sort(call) => sort::run(queue, call),
            Call::CumSum(call) => cumsum::run(queue, call.from, call.to),
            _ => Err(fail::invalid_argument(call.name(), "no kernel takes this call")),
        }
    }
}
