//! Shares a range of work among threads.

use std::ops::Range;

use crate::Threads;

/// The work that is worth waking a thread for, in simple operations on one entry: some 40 µs.
pub(super) const GRAIN: usize = 1 << 17;

/// More tasks than threads let the quick threads make up for a slow one.
const TASKS_PER_THREAD: usize = 8;

/// Part `part` of `0..len` cut into `parts` nearly equal ranges.
pub(super) fn part(len: usize, parts: usize, part: usize) -> Range<usize> {
    let (each, extra) = (len / parts, len % parts);
    let start = |part: usize| part * each + part.min(extra);
    start(part)..start(part + 1)
}

/// Calls `task` with ranges that cover `0..len`, which is `work` operations in all. Where the
/// ranges are cut depends on the number of threads, so no result may depend on it.
#[inline]
pub fn share(threads: &Threads, len: usize, work: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
    // Small work does not even count the threads, as that would start rayon's pool.
    if len == 1 || work < 2 * GRAIN || threads.count() == 1 {
        return task(0..len);
    }
    let parts = len.min(work / GRAIN).min(threads.count() * TASKS_PER_THREAD);
    threads.for_each(parts, &|i| task(part(len, parts, i)));
}
