//! How many threads a call of MKL may use, and the loan of them to our own kernels.

use std::cell::Cell;

use orthant_host::{Runtime, Team, Threads};

use crate::ffi::Int;
use crate::table::Table;

thread_local!(static HAS_CALLED: Cell<bool> = const { Cell::new(false) });

/// Whether this thread has let MKL use several threads, and so may have workers that spin.
pub fn has_threads() -> bool {
    HAS_CALLED.get()
}

/// How many threads a call gets, and whether MKL would take as many by itself.
fn count(table: &Table, threads: &Threads) -> (Int, bool) {
    let narrow = |count: usize| Int::try_from(count).unwrap_or(Int::MAX);
    match threads.own() {
        // The pool's other workers may each be in MKL too, whose threads are not the pool's.
        // Asking whether they are would make the bits of a result depend on timing.
        Threads::Ambient if rayon::current_thread_index().is_some() => (1, false),
        Threads::Ambient => {
            // SAFETY: it takes no argument. It knows `MKL_NUM_THREADS` and the physical cores.
            let (ours, own) = (narrow(threads.count()), unsafe { (table.get_max_threads)() });
            (ours.min(own), own <= ours)
        }
        _ => (narrow(threads.count()), false),
    }
}

/// MKL's team, unless it has less than one thread for each two of `threads`, which share a core.
///
/// # Safety
/// The runtime is the one that MKL uses.
pub(crate) unsafe fn team(table: &Table, runtime: Runtime, threads: &Threads) -> Option<Team> {
    // OpenMP starts workers for each caller, so a program's other threads had better share rayon's.
    let leads = has_threads() || std::thread::current().name() == Some("main");
    let (count, _) =
        (leads && rayon::current_thread_index().is_none()).then(|| count(table, threads))?;
    let enough = count > 1 && 2 * count as usize >= threads.count();
    // SAFETY: the caller vouches for the runtime.
    enough.then(|| unsafe { Team::new(runtime, count.unsigned_abs()) })?
}

/// A limit on MKL's threads for the calling thread, until it is dropped. It leaves the setting of
/// other callers alone.
pub(crate) struct Limit<'a> {
    table: &'a Table,
    previous: Option<Int>,
}

impl<'a> Limit<'a> {
    pub fn new(table: &'a Table, threads: &Threads) -> Self {
        let (count, is_own) = count(table, threads);
        if count > 1 {
            HAS_CALLED.set(true);
        }
        // SAFETY: any count is valid.
        Self { table, previous: (!is_own).then(|| unsafe { (table.set_num_threads_local)(count) }) }
    }
}

impl Drop for Limit<'_> {
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            // SAFETY: any count is valid; zero returns to the setting of the process.
            unsafe { (self.table.set_num_threads_local)(previous) };
        }
    }
}
