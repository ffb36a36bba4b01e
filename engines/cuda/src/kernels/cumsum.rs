//! Running sums: the totals of chunks, their running sums in turn, and then each chunk's own.

use orthant_core::{Dtype, Operand, Result};

use super::template::{Template, bytes, is_row_major, scratch, spread, view};
use crate::launch::Queue;

/// Entries that a thread adds in a row, which bounds the rounding error of one level.
const ROUNDS: usize = 16;

pub(super) fn template(dtype: Dtype) -> Template<'static> {
    let files = &[include_str!("cumsum.cu")];
    Template { name: "cumsum", dtype, constants: &[("ROUNDS", ROUNDS)], files }
}

/// # Safety
/// As for [`super::run`], with the operands of a `CumSum`.
pub(super) unsafe fn run(queue: &dyn Queue, from: Operand, to: Operand) -> Result<()> {
    let [items, rows, cols] = from.dims();
    let across = is_row_major(&from) && is_row_major(&to) && cols >= 8;
    let width = if across { 1 } else { rows.div_ceil(4).min(32).next_power_of_two() };
    let count = rows.div_ceil(ROUNDS * width);
    let chunks = [items, rows, cols, count, width].map(|n| n as i64);
    let grid = spread(items * cols * count * width)?;
    let pass = |to: &Operand, before: &Operand, totals_only: i64| {
        let views = [&from, to, before].map(view);
        let [from_view, to, before] = views.each_ref().map(|view| bytes(view));
        let arguments = [from_view, to, before, bytes(&chunks), &totals_only.to_ne_bytes()];
        // SAFETY: the arguments are those of `cumsum`. It reads `before` only beyond the first chunk.
        unsafe { template(from.dtype).launch(queue, "cumsum", grid, &arguments) }
    };
    if count == 1 {
        return pass(&to, &to, 0);
    }
    let totals = scratch(queue, from.dtype, [items, count, cols])?;
    pass(&totals, &totals, 1)?;
    // SAFETY: the totals are written, and the kernel's threads read their entries before they write them.
    unsafe { run(queue, totals, totals)? };
    pass(&to, &totals, 0)
}
