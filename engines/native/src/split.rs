//! Sharing work among threads. The pieces depend on the thread count alone, so results repeat.

use std::ops::Range;

/// The multiply-adds of a large product that pay for handing work to another thread.
const WORK_PER_THREAD: usize = 1 << 20;

/// Pieces start at multiples of this, so that they share no cache line and fill their registers.
const GRAIN: usize = 16;

/// How many of `threads` can be kept busy by `work` multiply-adds.
#[inline]
pub(crate) fn worth(threads: usize, work: usize) -> usize {
    threads.min(work / WORK_PER_THREAD).max(1)
}

/// Runs both, at the same time if there are several threads.
pub(crate) fn join(threads: usize, a: &mut (dyn FnMut() + Send), b: &mut (dyn FnMut() + Send)) {
    if threads > 1 {
        rayon::join(a, b);
    } else {
        a();
        b();
    }
}

/// The part of `len` that falls to the first `threads / 2` of the threads.
pub(crate) fn share(len: usize, threads: usize) -> usize {
    ((len * (threads / 2) / threads + GRAIN / 2) / GRAIN * GRAIN).min(len)
}

/// Calls `task` with each number in `tasks`, one to a thread.
pub(crate) fn each(tasks: Range<usize>, task: &(dyn Fn(usize) + Sync)) {
    if tasks.len() <= 1 {
        return tasks.for_each(task);
    }
    let middle = tasks.start + tasks.len() / 2;
    join(2, &mut || each(tasks.start..middle, task), &mut || each(middle..tasks.end, task));
}

/// Cuts `0..len` into a piece for each thread, and calls `task` with its number, start and length.
pub(crate) fn pieces(len: usize, threads: usize, task: &(dyn Fn(usize, usize, usize) + Sync)) {
    if threads <= 1 || len <= GRAIN {
        return task(0, 0, len);
    }
    let step = len.div_ceil(threads).next_multiple_of(GRAIN);
    each(0..len.div_ceil(step), &|i| task(i, i * step, step.min(len - i * step)));
}

/// Where a recursion cuts `len`: near the middle, at a multiple of `leaf`, which is below `len`.
pub(crate) fn halve(len: usize, leaf: usize) -> usize {
    (len / 2).next_multiple_of(leaf)
}
