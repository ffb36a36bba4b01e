//! The calls that no vendor library has: element-wise programs and array steps.

use orthant_core::{Call, Result, fail};

use crate::{Routines, Threads};

/// Whether the call is one of these kernels.
#[inline]
pub(crate) fn handles(call: &Call<'_>) -> bool {
    use Call::*;
    matches!(call, Map(_) | Scan(_) | Residual(_) | Scatter(_) | Sort(_) | CumSum(_) | Random(_))
}

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(crate) unsafe fn run(call: &Call<'_>, routines: &dyn Routines, _: &Threads) -> Result<()> {
    Err(fail::unsupported(call.name(), routines.describe().name))
}
