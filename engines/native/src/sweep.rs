//! The order of a blocked factorisation: each panel is factored once and updates the columns after
//! it. One thread factors the next panel while the others still apply the last.
//!
//! Threads take tasks from one list, in which a task needs only earlier ones. So the work goes on
//! with however many threads the pool can spare, and no result depends on who did what.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{OnceLock, PoisonError, RwLock};

use orthant_core::{Error, Result};
use orthant_host::Team;

use crate::scratch::Scratch;

/// Memory that any scalar type can be cast from.
pub(crate) type Room = [u128];

/// The widest panel.
pub(crate) const WIDEST: usize = 96;

/// Up to this many columns, the matrix stays in the cache and packing gains nothing.
const UNPACKED: usize = 128;

/// The most panels in one task. Wider tasks read the packed panel less often.
const WIDEST_TASK: usize = 4;

thread_local!(static LENT: Cell<Option<Team>> = const { Cell::new(None) });

/// Runs `work`, whose first sweep then uses `team` in place of the pool.
pub(crate) fn on_team<R>(team: Team, work: impl FnOnce() -> R) -> R {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            LENT.set(None);
        }
    }
    LENT.set(Some(team));
    let _reset = Reset;
    work()
}

/// The steps of a factorisation. None of them may use the pool, whose threads may be waiting here.
pub(crate) trait Steps: Sync {
    /// Factors a panel that all earlier ones have updated, and leaves in `room` what its own
    /// updates read. Says whether to go on.
    fn factor(&self, panel: Range<usize>, room: &mut Room) -> Result<bool>;

    /// Applies a panel to later columns.
    fn update(&self, panel: Range<usize>, room: &Room, cols: Range<usize>) -> Result<()>;

    /// Visits each panel once more after the last has been factored.
    fn finish(&self, _panel: Range<usize>) {}
}

/// How the columns are cut into panels, and how many threads share them.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    cols: usize,
    pub(crate) width: usize,
    threads: usize,
}

/// Panels are named by their numbers.
enum Task {
    /// Applies the panel before, then factors.
    Factor(usize),
    Update(usize, Range<usize>),
    Finish(usize),
}

struct Shared<'a> {
    sweep: Sweep,
    steps: &'a dyn Steps,
    tasks: Vec<Task>,
    next: AtomicUsize,
    /// The panels take turns in these.
    rooms: [RwLock<Scratch<u128>>; 2],
    /// For each panel, how many have been applied to it.
    applied: Vec<AtomicUsize>,
    factored: AtomicUsize,
    stopped: AtomicBool,
    error: OnceLock<Error>,
}

impl Sweep {
    /// Whether a matrix that is not wide is factored in this way. A taller one has few panels to
    /// overlap, and their packed copies would be a large part of it.
    pub(crate) fn suits(rows: usize, cols: usize) -> bool {
        cols > UNPACKED && rows <= 4 * cols
    }

    /// Wider panels pass over the matrix less often, and narrower ones keep more threads busy.
    /// From `cargo bench --bench host`, on 1, 2 and 16 cores.
    pub(crate) fn new(cols: usize, widest: usize, threads: usize) -> Self {
        let width = match cols / threads {
            0..48 => 16,
            48..192 => 32,
            192..384 => 48,
            _ => WIDEST,
        };
        Self { cols, width: width.min(widest), threads }
    }

    fn columns(self, panels: Range<usize>) -> Range<usize> {
        panels.start * self.width..self.cols.min(panels.end * self.width)
    }

    fn panel(self, k: usize) -> Range<usize> {
        self.columns(k..k + 1)
    }

    /// Each panel gets a room of `bytes`.
    pub(crate) fn run(self, steps: &dyn Steps, bytes: usize) -> Result<()> {
        let (count, room) =
            (self.cols.div_ceil(self.width), || Scratch::new(bytes.div_ceil(16), 1));
        let threads = self.threads.min(count / 2);
        if threads <= 1 {
            let mut room = room()?;
            for k in 0..count {
                if !steps.factor(self.panel(k), &mut room)? {
                    return Ok(());
                }
                for first in (k + 1..count).step_by(WIDEST_TASK) {
                    steps.update(self.panel(k), &room, self.columns(first..first + WIDEST_TASK))?;
                }
            }
            (0..count).for_each(|k| steps.finish(self.panel(k)));
            return Ok(());
        }
        let shared = Shared {
            sweep: self,
            steps,
            tasks: tasks(count, threads),
            next: 0.into(),
            rooms: [RwLock::new(room()?), RwLock::new(room()?)],
            applied: (0..count).map(|_| 0.into()).collect(),
            factored: 0.into(),
            stopped: false.into(),
            error: OnceLock::new(),
        };
        match LENT.take() {
            Some(team) => team.run(&|member| {
                if member < threads {
                    shared.work()
                }
            }),
            None => rayon::in_place_scope(|scope| shared.spread(scope, threads - 1)),
        }
        shared.error.into_inner().map_or(Ok(()), Err)
    }
}

fn tasks(count: usize, threads: usize) -> Vec<Task> {
    let mut tasks = vec![Task::Factor(0)];
    for k in 1..count {
        tasks.push(Task::Factor(k));
        let mut first = k + 1;
        while first < count {
            // The tasks shrink, so that the threads end a step together.
            let len = ((count - first) / (2 * threads)).clamp(1, WIDEST_TASK);
            tasks.push(Task::Update(k - 1, first..first + len));
            first += len;
        }
    }
    tasks.extend((0..count).map(Task::Finish));
    tasks
}

impl Shared<'_> {
    /// Works with `helpers` more threads of the pool.
    fn spread<'a>(&'a self, scope: &rayon::Scope<'a>, helpers: usize) {
        // Waking a thread takes a while, so those that are awake share that work too.
        for team in [helpers.div_ceil(2), helpers / 2] {
            if team > 0 && self.next.load(Relaxed) < self.tasks.len() {
                scope.spawn(move |scope| self.spread(scope, team - 1));
            }
        }
        self.work();
    }

    /// Takes tasks until none is left.
    fn work(&self) {
        /// Frees the threads that wait for one that has panicked.
        struct Guard<'a>(&'a AtomicBool);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.fetch_or(std::thread::panicking(), Relaxed);
            }
        }
        let _guard = Guard(&self.stopped);
        while let Some(task) = self.tasks.get(self.next.fetch_add(1, Relaxed)) {
            if self.perform(task).is_none() {
                return self.stopped.store(true, Relaxed);
            }
        }
    }

    /// `None` if the work has stopped.
    fn perform(&self, task: &Task) -> Option<()> {
        match *task {
            Task::Factor(k) => {
                if k > 0 {
                    self.update(k - 1, k..k + 1)?;
                }
                // The room is free once its last panel has been applied everywhere.
                let needed = (k + 1).saturating_sub(self.rooms.len());
                self.applied[k..].iter().try_for_each(|count| self.wait(count, needed))?;
                let room = &self.rooms[k % self.rooms.len()];
                let mut room = room.write().unwrap_or_else(PoisonError::into_inner);
                self.checked(self.steps.factor(self.sweep.panel(k), &mut room))?.then_some(())?;
                drop(room);
                self.factored.store(k + 1, Release);
            }
            Task::Update(k, ref panels) => self.update(k, panels.clone())?,
            Task::Finish(k) => {
                self.wait(&self.factored, self.applied.len())?;
                self.steps.finish(self.sweep.panel(k));
            }
        }
        Some(())
    }

    fn update(&self, k: usize, panels: Range<usize>) -> Option<()> {
        let applied = &self.applied[panels.clone()];
        self.wait(&self.factored, k + 1)?;
        applied.iter().try_for_each(|count| self.wait(count, k))?;
        let room = self.rooms[k % self.rooms.len()].read().unwrap_or_else(PoisonError::into_inner);
        self.checked(self.steps.update(self.sweep.panel(k), &room, self.sweep.columns(panels)))?;
        drop(room);
        applied.iter().for_each(|count| count.store(k + 1, Release));
        Some(())
    }

    fn checked<R>(&self, result: Result<R>) -> Option<R> {
        result.map_err(|error| self.error.set(error)).ok()
    }

    /// Waits for a task that a running thread has taken. That is mostly over sooner than a
    /// sleeping thread would wake.
    fn wait(&self, count: &AtomicUsize, needed: usize) -> Option<()> {
        const SPINS: usize = 200;
        let mut spins = 0;
        while count.load(Acquire) < needed {
            if self.stopped.load(Relaxed) {
                return None;
            }
            spins += 1;
            if spins < SPINS { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use orthant_core::fail;
    use orthant_host::Threads;

    use super::*;

    /// Checks the order of the steps, and ends the sweep as told at one panel.
    struct Watched {
        applied: Vec<AtomicUsize>,
        last: usize,
        end: fn() -> Result<bool>,
    }

    impl Steps for Watched {
        fn factor(&self, panel: Range<usize>, room: &mut Room) -> Result<bool> {
            assert_eq!(self.applied[panel.start].load(Relaxed), panel.start);
            room[0] = panel.start as u128;
            if panel.start == self.last { (self.end)() } else { Ok(true) }
        }

        fn update(&self, panel: Range<usize>, room: &Room, cols: Range<usize>) -> Result<()> {
            assert_eq!(room[0], panel.start as u128);
            cols.for_each(|j| assert_eq!(self.applied[j].fetch_add(1, Relaxed), panel.start));
            Ok(())
        }
    }

    #[test]
    fn steps_keep_their_order_and_any_end_frees_all_threads() -> Result<()> {
        // A pool may have fewer threads to spare than the sweep would like.
        for pool in [Threads::fixed(2)?, Threads::fixed(5)?] {
            let sweep = |last, end| {
                let steps = Watched { applied: (0..40).map(|_| 0.into()).collect(), last, end };
                let run = || Sweep { cols: 40, width: 1, threads: 5 }.run(&steps, 16);
                let outcome = catch_unwind(AssertUnwindSafe(|| pool.install(run)));
                (outcome.ok().map(|result| result.is_ok()), steps.applied[39].load(Relaxed))
            };
            assert_eq!(sweep(39, || Ok(true)), (Some(true), 39));
            assert!(matches!(sweep(9, || Ok(false)), (Some(true), ..=9)));
            assert!(matches!(sweep(9, || Err(fail::overflow("lu"))), (Some(false), ..=9)));
            assert!(matches!(sweep(9, || panic!("out of shape")), (None, ..=9)));
        }
        Ok(())
    }
}
