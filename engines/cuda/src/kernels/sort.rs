//! A stable merge sort of each column.

use orthant_core::call::Sort;
use orthant_core::{Dtype, Result};

use super::template::{Template, address, bytes, grid, scratch, spread, view};
use crate::launch::Queue;

/// Keys that one block sorts in shared memory: two for each of its threads.
const TILE: usize = 2048;

pub(super) fn template(dtype: Dtype) -> Template<'static> {
    Template {
        name: "sort",
        dtype,
        constants: &[("TILE", TILE)],
        files: &[include_str!("sort.cu")],
    }
}

/// # Safety
/// As for [`super::run`].
pub(super) unsafe fn run(queue: &dyn Queue, call: &Sort) -> Result<()> {
    let (template, dims) = (template(call.keys.dtype), call.keys.dims());
    let [items, rows, cols] = dims;
    let shape = |run: usize| [rows, cols, items * cols, run].map(|n| n as i64);
    let first_run = rows.min(TILE).next_power_of_two();
    let runs = rows.div_ceil(first_run);
    let merges = runs.next_power_of_two().trailing_zeros();

    // The merges go back and forth between two pairs of keys and orders, and end in the call's.
    let mut pairs = [[0, address(call.order.ptr)], [0, 0]];
    if merges > 0 {
        let array = || scratch(queue, Dtype::Index, dims).map(|x| address(x.ptr));
        pairs = [[array()?, pairs[0][1]], [array()?, array()?]];
        pairs.rotate_left(merges as usize % 2);
    }
    let tiles = grid((items * cols * runs).div_ceil(TILE / first_run), TILE / 2)?;
    let [keys, order] = pairs[0].map(i64::to_ne_bytes);
    let (from, first, flip) = (view(&call.keys), shape(first_run), -i64::from(call.descending));
    let arguments = [bytes(&from), &keys, &order, bytes(&first), &flip.to_ne_bytes()];
    // SAFETY: the arguments are those of `sort_runs`, and each array has an entry for each key.
    unsafe { template.launch(queue, "sort_runs", tiles, &arguments)? };
    for merge in 0..merges {
        let [[keys, order], [new_keys, new_order]] = pairs.map(|pair| pair.map(i64::to_ne_bytes));
        let shape = shape(first_run << merge);
        let arguments = [&keys, &order, &new_keys, &new_order, bytes(&shape)];
        // SAFETY: likewise for `merge_runs`.
        unsafe { template.launch(queue, "merge_runs", spread(call.keys.len())?, &arguments)? };
        pairs.swap(0, 1);
    }
    Ok(())
}
