//! Which threads a host engine may use.

use std::sync::Arc;

use orthant_core::{Result, Usage, fail};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The threads that run a call.
#[derive(Clone, Debug)]
pub enum Threads {
    /// The rayon pool of the calling thread, which is the global one unless the user installs another.
    Ambient,
    /// The calling thread alone.
    One,
    /// A pool of our own.
    Pool(Arc<ThreadPool>),
}

impl Threads {
    /// Exactly `count` threads.
    pub fn fixed(count: usize) -> Result<Self> {
        match count {
            0 => Err(fail::invalid_argument("threads", "the count must be at least 1")),
            1 => Ok(Self::One),
            _ => ThreadPoolBuilder::new()
                .num_threads(count)
                .thread_name(|i| format!("orthant-{i}"))
                .build()
                .map(|pool| Self::Pool(pool.into()))
                .map_err(|e| {
                    fail::unavailable("cpu", format!("cannot start {count} threads: {e}"))
                }),
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        match self {
            Self::Ambient => rayon::current_num_threads(),
            Self::One => 1,
            Self::Pool(pool) => pool.current_num_threads(),
        }
    }

    /// Runs `work` so that rayon's functions inside it use these threads. With
    /// [`One`](Self::One), `work` itself must keep from splitting.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self {
            Self::Pool(pool) => pool.install(work),
            Self::Ambient | Self::One => work(),
        }
    }

    /// Calls `task` with each number below `tasks`, in any order.
    pub fn for_each(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        if tasks <= 1 || self.count() == 1 {
            (0..tasks).for_each(task);
        } else {
            Usage::across_threads(task, |task| {
                self.install(|| (0..tasks).into_par_iter().for_each(task));
            });
        }
    }
}
