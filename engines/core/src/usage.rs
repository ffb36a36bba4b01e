//! What an engine used for a call. It is noted where it happens, so no table can fall out of date.

use std::cell::Cell;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Something that a call can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Used {
    /// Intel MKL.
    Mkl,
    /// The embedded routines.
    Native,
    /// cuSOLVER.
    Cusolver,
    /// cuBLAS.
    Cublas,
    /// One of our own kernels.
    Kernel,
    /// Work that only a first call does: compiling a kernel, or starting a library.
    SetUp,
}

const NAMES: [(Used, &str); 5] = [
    (Used::Mkl, "MKL"),
    (Used::Native, "native"),
    (Used::Cusolver, "cuSOLVER"),
    (Used::Cublas, "cuBLAS"),
    (Used::Kernel, "own kernel"),
];

/// What some work has used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    set: u8,
    /// The most bytes of device memory that the engine held for itself.
    pub workspace: usize,
}

thread_local!(static NOTED: Cell<Usage> = const { Cell::new(Usage { set: 0, workspace: 0 }) });

impl Used {
    /// Notes that this thread's call uses it.
    #[inline]
    pub fn note(self) {
        Usage { set: 1 << self as u8, workspace: 0 }.note();
    }
}

impl Usage {
    /// The use of so much workspace.
    #[inline]
    pub fn of_workspace(workspace: usize) -> Self {
        Self { set: 0, workspace }
    }

    /// Runs `work`, and gives what it noted on this thread.
    #[inline]
    pub fn of<R>(work: impl FnOnce() -> R) -> (R, Self) {
        let outer = NOTED.take();
        let result = work();
        (result, NOTED.replace(outer))
    }

    /// Runs `share`, which hands `task` to other threads, and notes here what they used.
    pub fn across_threads(
        task: &(dyn Fn(usize) + Sync),
        share: impl FnOnce(&(dyn Fn(usize) + Sync)),
    ) {
        let all = AtomicU8::new(0);
        share(&|index| {
            let set = Self::of(|| task(index)).1.set;
            // Most tasks add nothing, and then leave the cache line shared.
            if set & !all.load(Relaxed) != 0 {
                all.fetch_or(set, Relaxed);
            }
        });
        Self { set: all.into_inner(), workspace: 0 }.note();
    }

    /// Adds this to what this thread's call uses.
    #[inline]
    pub fn note(self) {
        let Self { set, workspace } = NOTED.get();
        NOTED.set(Self { set: set | self.set, workspace: workspace.max(self.workspace) });
    }

    /// Whether `what` was used.
    pub fn includes(self, what: Used) -> bool {
        self.set >> what as u8 & 1 != 0
    }

    /// The names of what did the arithmetic. Where no library did, our own kernels have.
    pub fn routines(self) -> impl Iterator<Item = &'static str> {
        let none = !NAMES.iter().any(|&(what, _)| self.includes(what));
        let used = move |what| self.includes(what) || (none && what == Used::Kernel);
        NAMES.into_iter().filter_map(move |(what, name)| used(what).then_some(name))
    }
}
