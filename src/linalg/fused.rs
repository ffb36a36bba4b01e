//! The shortcut for a batch of small matrices: one call and one read-back.
//!
//! It finds no errors. If anything is amiss the engine declines, and the caller composes the work.

use orthant_core::call::{Fused, Task};
use orthant_core::{Dtype, Result};

use super::Faults;
use crate::gate::{Raw, Tensor, trace, transfer};

/// The outputs of a task are ready.
pub(super) struct Done {
    /// Whether the `R` of some item has a zero on its diagonal.
    pub(super) zero_pivot: bool,
}

/// Whether [`attempt`] can succeed, for callers that would allocate for it.
pub(super) fn may_apply(faults: &Faults, a: Raw<'_>) -> bool {
    a.items > 1 && !a.is_empty() && faults.is_empty()
}

/// Does `task`, if the engine can and will. Otherwise its outputs may hold anything.
pub(super) fn attempt(faults: &Faults, a: Raw<'_>, task: Task) -> Result<Option<Done>> {
    if !may_apply(faults, a) {
        return Ok(None);
    }
    let mut status = Tensor::temp(a.cx, Dtype::Index, [1, 1, 1])?;
    if !a.cx.run_if_supported(Fused { a: *a, task, status: *status.write() })? {
        return Ok(None);
    }
    let flags: usize = transfer::read_one(status.read())?;
    trace::choose(if flags & Fused::DECLINED == 0 { "fused" } else { "fused, then step by step" });
    let zero_pivot = flags & Fused::ZERO_PIVOT != 0;
    Ok((flags & Fused::DECLINED == 0).then_some(Done { zero_pivot }))
}
