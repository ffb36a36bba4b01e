//! Products, solves and factorisations: the loop over a batch.

pub mod simd;

use orthant_core::{Call, Result};

use crate::{Routines, Threads};

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(crate) unsafe fn run(
    call: &Call<'_>,
    routines: &dyn Routines,
    threads: &Threads,
) -> Result<()> {
    let mut items = 1;
    call.clone().operands(&mut |_, operand| items = operand.items);
    // SAFETY: an item of a valid call is a valid call.
    (0..items).try_for_each(|item| unsafe { routines.run(&call.item(item), threads) })
}
