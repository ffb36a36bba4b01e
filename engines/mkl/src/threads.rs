//! Tells MKL how many threads a call may use, without touching its setting for other callers.

use orthant_host::Threads;

use crate::ffi::Int;
use crate::table::Table;

/// A limit on MKL's threads for the calling thread, until it is dropped.
pub(crate) struct Limit<'a> {
    table: &'a Table,
    previous: Int,
}

impl<'a> Limit<'a> {
    pub fn new(table: &'a Table, threads: &Threads) -> Self {
        let narrow = |count: usize| Int::try_from(count).unwrap_or(Int::MAX);
        let count = match threads {
            // The pool's other workers may each be in MKL too, whose threads are not the pool's.
            // Asking whether they are would make the bits of a result depend on timing.
            Threads::Ambient if rayon::current_thread_index().is_some() => 1,
            // SAFETY: it takes no argument. It knows `MKL_NUM_THREADS` and the physical cores.
            Threads::Ambient => narrow(threads.count()).min(unsafe { (table.get_max_threads)() }),
            _ => narrow(threads.count()),
        };
        // SAFETY: any count is valid.
        Self { table, previous: unsafe { (table.set_num_threads_local)(count) } }
    }
}

impl Drop for Limit<'_> {
    fn drop(&mut self) {
        // SAFETY: any count is valid; zero returns to the setting of the process.
        unsafe { (self.table.set_num_threads_local)(self.previous) };
    }
}
