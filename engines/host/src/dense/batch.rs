//! Sharing the items of a batch among threads, and the way to run each share.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use orthant_core::call::Fused;
use orthant_core::{Call, Result};

use super::simd::MOST_LANES;
use super::tiny::{is_tiny, products};
use super::{fold, lanes};
use crate::{Routines, Threads, kernels};

/// The cost of a task, in flops of a large product: some tens of microseconds.
const TASK_COST: f64 = 4e6;

/// What moving one entry costs, in the same unit.
const ENTRY_COST: f64 = 32.0;

/// From this cost on, one item keeps several threads busy.
const LARGE_ITEM: f64 = 2e8;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(
    call: &Call<'_>,
    routines: &dyn Routines,
    threads: &Threads,
) -> Result<()> {
    // SAFETY: the contracts are the same.
    if unsafe { lanes::run_single(call) } {
        return Ok(());
    }
    let (mut items, mut entries) = (1, 0.0);
    call.clone().operands(&mut |_, operand| {
        items = operand.items;
        entries += operand.len() as f64;
    });
    // SAFETY: some items of a valid call are a valid call, as is its folded form, and no two tasks
    // have an item in common.
    unsafe {
        if items == 1 {
            return routines.run(call, threads);
        }
        let item_cost = (call.flops() + ENTRY_COST * entries) / items as f64;
        let small = lanes::fits(call);
        if !small && let Some(folded) = fold::fold(call) {
            return routines.run(&folded, threads);
        }
        let per_task = (TASK_COST / item_cost).ceil() as usize;
        let per_task = if small { per_task.next_multiple_of(MOST_LANES) } else { per_task.max(1) };
        if items <= per_task || (item_cost >= LARGE_ITEM && items < 2 * threads.count()) {
            return run_share(call, items, routines, threads);
        }
        let first_error = Mutex::new((usize::MAX, Ok(())));
        threads.for_each(items.div_ceil(per_task), &|task| {
            let range = task * per_task..items.min((task + 1) * per_task);
            let mut share = call.clone();
            share.operands(&mut |_, operand| *operand = operand.item_range(range.clone()));
            if let Err(error) = run_share(&share, range.len(), routines, &Threads::One) {
                let mut first = first_error.lock().unwrap_or_else(PoisonError::into_inner);
                if task < first.0 {
                    *first = (task, Err(error));
                }
            }
        });
        first_error.into_inner().unwrap_or_else(PoisonError::into_inner).1
    }
}

/// # Safety
/// As for [`run`], and the call [fits](lanes::fits) the lanes.
pub(super) unsafe fn fused(call: &Fused, threads: &Threads) {
    /// About what an entry costs, in simple operations.
    const WORK_PER_ENTRY: usize = 4;
    let (items, declined) = (call.a.items, AtomicBool::new(false));
    let work = call.a.len().saturating_mul(WORK_PER_ENTRY);
    kernels::share(threads, items.div_ceil(MOST_LANES), work, &|groups| {
        let range = groups.start * MOST_LANES..items.min(groups.end * MOST_LANES);
        let mut share = Call::from(*call);
        share.operands(&mut |role, operand| {
            if role.name != "status" {
                *operand = operand.item_range(range.clone());
            }
        });
        // SAFETY: some items of a valid call are one too, and the lanes leave the status alone.
        if !declined.load(Relaxed) && !unsafe { lanes::run(&share) } {
            declined.store(true, Relaxed);
        }
    });
    let status = if declined.into_inner() { Fused::DECLINED } else { 0 };
    // SAFETY: the status is one index.
    unsafe { call.status.ptr.cast::<usize>().write(status) };
}

/// # Safety
/// As for [`run`].
unsafe fn run_share(
    call: &Call<'_>,
    items: usize,
    routines: &dyn Routines,
    threads: &Threads,
) -> Result<()> {
    // SAFETY: an item of a valid call is a valid call, as is its folded form.
    unsafe {
        match call {
            // Columns that fill registers need no transposing into lanes.
            Call::Gemm(gemm) if gemm.a.ld().is_some() && is_tiny(gemm) => match fold::fold(call) {
                Some(Call::Gemm(folded)) => products(&folded),
                _ => products(gemm),
            },
            _ if lanes::fits(call) => _ = lanes::run(call),
            _ => return (0..items).try_for_each(|item| routines.run(&call.item(item), threads)),
        }
    }
    Ok(())
}
