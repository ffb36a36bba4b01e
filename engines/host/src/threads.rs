//! Which threads a host engine may use.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use orthant_core::{Result, Usage, fail};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Routines, Team};

/// The threads that run a call.
#[derive(Clone)]
pub enum Threads {
    /// The rayon pool of the calling thread, which is the global one unless the user installs another.
    Ambient,
    /// The calling thread alone.
    One,
    /// A pool of our own.
    Pool(Arc<ThreadPool>),
    /// The library's [team](Routines::team) when it lends that, and otherwise these threads.
    Beside(&'static dyn Routines, Box<Self>),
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

    /// The threads that were asked for, whoever provides them.
    pub fn own(&self) -> &Self {
        if let Self::Beside(_, own) = self { own } else { self }
    }

    /// The threads of a library that can stand in for these now.
    pub fn team(&self) -> Option<Team> {
        if let Self::Beside(library, own) = self { library.team(own) } else { None }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        match self {
            Self::Ambient => rayon::current_num_threads(),
            Self::One => 1,
            Self::Pool(pool) => pool.current_num_threads(),
            Self::Beside(_, own) => own.count(),
        }
    }

    /// Runs `work` so that rayon's functions inside it use these threads. With
    /// [`One`](Self::One), `work` itself must keep from splitting.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self.own() {
            Self::Pool(pool) => pool.install(work),
            _ => work(),
        }
    }

    /// Calls `task` with each number below `tasks`, in any order.
    pub fn for_each(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        if tasks <= 1 || self.count() == 1 {
            return (0..tasks).for_each(task);
        }
        Usage::across_threads(task, |task| match self.team() {
            Some(team) => share_out(team, tasks, task),
            None => self.install(|| (0..tasks).into_par_iter().for_each(task)),
        });
    }
}

/// Each thread starts on a run of tasks of its own, so that repeated work finds its data in the same
/// cache. Then it helps with the others' runs.
fn share_out(team: Team, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    #[repr(align(128))]
    struct Next(AtomicUsize);
    let runs = team.count().min(tasks);
    let start = |run: usize| run * tasks / runs;
    let next: Vec<_> = (0..runs).map(|run| Next(start(run).into())).collect();
    team.run(&|member| {
        for run in (0..runs).map(|step| (member + step) % runs) {
            let (next, end) = (&next[run].0, start(run + 1));
            while next.load(Relaxed) < end {
                Some(next.fetch_add(1, Relaxed)).filter(|&i| i < end).into_iter().for_each(task);
            }
        }
    });
}
