//! Puts or adds rows at indices, without floating-point atomics.

use orthant_core::call::{Scatter, Sort};
use orthant_core::{Dtype, Result};

use super::sort;
use super::template::{Template, address, bytes, grid, is_row_major, scratch, spread, view};
use crate::launch::Queue;

/// Threads in a block of `add_marked`.
const THREADS: usize = 512;
/// The most rows for which such a block keeps a mark in shared memory.
const MARKED_ROWS: usize = 1 << 16;
/// The most indices that all such blocks may read together. At the rate of a large card's cache,
/// that takes about as long as the launches of a sort.
const MARKED_READS: usize = 1 << 25;
/// Rows that a thread of `add_runs` sums in a row.
const CHUNK: usize = 32;

pub(super) fn template(dtype: Dtype) -> Template<'static> {
    let constants = &[("THREADS", THREADS), ("MARKED_ROWS", MARKED_ROWS), ("CHUNK", CHUNK)];
    Template { name: "scatter", dtype, constants, files: &[include_str!("scatter.cu")] }
}

/// The fields of `Shape` in scatter.cu.
fn shape(Scatter { from, to, .. }: &Scatter) -> [i64; 5] {
    [to.items, from.rows, to.cols, to.rows, is_row_major(from).into()].map(|n| n as i64)
}

/// # Safety
/// As for [`super::run`].
pub(super) unsafe fn run(queue: &dyn Queue, call: &Scatter) -> Result<()> {
    let (template, shape) = (template(call.to.dtype), shape(call));
    let views = [&call.from, &call.indices, &call.to].map(view);
    let [from, indices, to] = views.each_ref().map(|view| bytes(view));
    let ([items, targets, cols], rows) = (call.to.dims(), call.from.rows);
    if !call.add {
        let claims = address(scratch(queue, Dtype::Index, [items, targets, 1])?.ptr).to_ne_bytes();
        for clear in [1_i64, 0] {
            let arguments = [indices, &claims, bytes(&shape), &clear.to_ne_bytes()];
            // SAFETY: the arguments are those of `claim`, with a claim for each target.
            unsafe { template.launch(queue, "claim", spread(items * rows)?, &arguments)? };
        }
        let arguments = [from, indices, to, &claims, bytes(&shape)];
        // SAFETY: the arguments are those of `put`, which reads only claims that are written.
        return unsafe { template.launch(queue, "put", spread(call.from.len())?, &arguments) };
    }
    let width = cols.min(64).next_power_of_two();
    let blocks = items * targets * cols.div_ceil(width);
    if rows <= MARKED_ROWS && blocks.saturating_mul(rows.max(8 * THREADS)) <= MARKED_READS {
        let arguments = [from, indices, to, bytes(&shape), &(width as i64).to_ne_bytes()];
        // SAFETY: the arguments are those of `add_marked`, and its marks hold all rows.
        return unsafe { template.launch(queue, "add_marked", grid(blocks, THREADS)?, &arguments) };
    }
    let order = scratch(queue, Dtype::Index, call.indices.dims())?;
    // SAFETY: the sort writes the order that the sums then follow.
    unsafe {
        sort::run(queue, &Sort { keys: call.indices, descending: false, order })?;
        add_runs(queue, call, address(order.ptr))
    }
}

/// # Safety
/// As for [`run`]. Equal indices in range are neighbours in `order`, or as they lie if it is null.
unsafe fn add_runs(queue: &dyn Queue, call: &Scatter, order: i64) -> Result<()> {
    let [items, rows, cols] = call.from.dims();
    let chunks = rows.div_ceil(CHUNK);
    let rests = Scatter {
        from: scratch(queue, call.to.dtype, [items, chunks, cols])?,
        indices: scratch(queue, Dtype::Index, [items, chunks, 1])?,
        ..*call
    };
    let views = [&call.from, &call.indices, &call.to, &rests.from, &rests.indices].map(view);
    let [from, indices, to, rest, rest_indices] = views.each_ref().map(|view| bytes(view));
    let (shape, grid) = (shape(call), spread(items * chunks * cols)?);
    let arguments = [from, indices, &order.to_ne_bytes(), to, rest, rest_indices, bytes(&shape)];
    // SAFETY: the arguments are those of `add_runs`. The rests of one run are neighbours, and each
    // whose index is in range is written.
    unsafe {
        template(call.to.dtype).launch(queue, "add_runs", grid, &arguments)?;
        if chunks > 1 { add_runs(queue, &rests, 0) } else { Ok(()) }
    }
}
