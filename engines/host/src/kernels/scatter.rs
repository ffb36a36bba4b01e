//! Puts or adds rows at given indices. Threads take whole columns, so rows are added in order.

use orthant_core::call::Scatter;
use orthant_core::{Operand, c64};

use super::lane::{Lane, with_lane};
use super::strided::entry;
use super::tasks;
use crate::Threads;

/// The columns that share one reading of the indices. Their sums also overlap in time where an
/// index repeats.
const COLUMNS: usize = 4;

/// The same for a row-major source, which is then read in whole cache lines.
const ROW_MAJOR_COLUMNS: usize = 16;

/// The same if the target is row-major too.
const RUN_COLUMNS: usize = 256;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(call: &Scatter, threads: &Threads) {
    let from = &call.from;
    let is_row_major = |x: &Operand| x.col_stride.unsigned_abs() < x.row_stride.unsigned_abs();
    let width = match [from, &call.to].map(is_row_major) {
        [true, true] => RUN_COLUMNS,
        [true, false] => ROW_MAJOR_COLUMNS,
        [false, _] => COLUMNS,
    };
    let groups = from.cols.div_ceil(width);
    tasks::share(threads, from.items * groups, from.len().saturating_mul(2), &|range| {
        for task in range {
            let (item, left) = (task / groups, task % groups * width);
            let cols = left..from.cols.min(left + width);
            let group = Scatter {
                from: from.item(item).block(0..from.rows, cols.clone()),
                indices: call.indices.item(item),
                to: call.to.item(item).block(0..call.to.rows, cols),
                ..*call
            };
            // SAFETY: these columns belong to this task, and have the type `T`.
            with_lane!(from.dtype, T => unsafe { columns::<T>(&group) });
        }
    });
}

#[inline(never)]
unsafe fn columns<T: Lane>(call: &Scatter) {
    let value = |x: T| if call.from.conj { x.to::<c64>().conj().to() } else { x };
    // SAFETY: each count is that of the columns.
    unsafe {
        match (call.add, call.from.cols) {
            (true, COLUMNS) if !call.from.conj => {
                rows(call, COLUMNS, |to: *mut T, x| *to = x.plus(*to))
            }
            (true, cols) => rows(call, cols, |to: *mut T, x| *to = value(x).plus(*to)),
            (false, cols) => rows(call, cols, |to: *mut T, x| to.write(value(x))),
        }
    }
}

#[inline(always)]
unsafe fn rows<T: Lane>(call: &Scatter, cols: usize, put: impl Fn(*mut T, T)) {
    let Scatter { from, indices, to, .. } = *call;
    for i in 0..from.rows {
        // SAFETY: this is an entry of `indices`. A negative index becomes too large.
        let row = unsafe { entry::<usize>(&indices, 0, i, 0).read() };
        if row < to.rows {
            for col in 0..cols {
                // SAFETY: this is an entry of `from`.
                put(entry(&to, 0, row, col), unsafe { entry::<T>(&from, 0, i, col).read() });
            }
        }
    }
}
