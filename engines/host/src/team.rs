//! A library's OpenMP threads, borrowed for our own work.
//!
//! They spin for 200 ms after each call. Work on a second pool would get half of each core, whereas
//! these start within a microsecond.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

/// `GOMP_parallel`, which the runtimes of GNU, LLVM and Intel all have.
type Fork = unsafe extern "C" fn(unsafe extern "C" fn(*mut c_void), *mut c_void, c_uint, c_uint);

/// `omp_get_thread_num` or `omp_get_num_threads`.
type Query = unsafe extern "C" fn() -> c_int;

/// The functions of an OpenMP runtime.
#[derive(Clone, Copy)]
pub struct Runtime {
    /// Runs a function on each thread of a team.
    pub fork: Fork,
    /// The calling thread's number in its team.
    pub place: Query,
    /// How many threads that team has.
    pub size: Query,
}

thread_local!(static AT_WORK: Cell<bool> = const { Cell::new(false) });

/// The calling thread and its OpenMP workers.
#[derive(Clone, Copy)]
pub struct Team {
    runtime: Runtime,
    count: c_uint,
}

struct Job<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    place: Query,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Team {
    /// `None` inside a team's work, where OpenMP would give one thread.
    ///
    /// # Safety
    /// The functions are those of one runtime, which stays loaded.
    pub unsafe fn new(runtime: Runtime, count: c_uint) -> Option<Self> {
        (!AT_WORK.get()).then_some(Self { runtime, count })
    }

    /// How many threads are asked for. The runtime may grant fewer.
    pub fn count(self) -> usize {
        self.count as usize
    }

    /// Calls `task` with each number below `tasks`. They are dealt out in turn, so that threads share
    /// no counter.
    pub fn deal(self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        self.run(&|member| {
            // SAFETY: it takes no argument.
            let size = unsafe { (self.runtime.size)() } as usize;
            (member..tasks).step_by(size).for_each(task);
        });
    }

    /// Runs `work` once on each thread, with that thread's number.
    pub fn run(self, work: &(dyn Fn(usize) + Sync)) {
        unsafe extern "C" fn member(job: *mut c_void) {
            // SAFETY: `run` passes its job, and waits for all threads.
            let job = unsafe { &*job.cast::<Job<'_>>() };
            // SAFETY: it takes no argument.
            let place = unsafe { (job.place)() } as usize;
            let before = AT_WORK.replace(true);
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| (job.work)(place))) {
                *job.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
            }
            AT_WORK.set(before);
        }
        let Runtime { fork, place, .. } = self.runtime;
        let job = Job { work, place, panic: Mutex::new(None) };
        // SAFETY: `new` has its caller's word for the function, and the job can be shared.
        unsafe { fork(member, (&raw const job).cast_mut().cast(), self.count, 0) };
        if let Some(panic) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

    use super::*;

    unsafe extern "C" fn fork(
        member: unsafe extern "C" fn(*mut c_void),
        job: *mut c_void,
        count: c_uint,
        _: c_uint,
    ) {
        let job = AtomicPtr::new(job);
        std::thread::scope(|scope| {
            // SAFETY: the job outlives the scope.
            (0..count).for_each(|_| _ = scope.spawn(|| unsafe { member(job.load(Relaxed)) }));
        });
    }

    extern "C" fn place() -> c_int {
        0
    }

    extern "C" fn size() -> c_int {
        3
    }

    fn team() -> Option<Team> {
        // SAFETY: the functions keep the contracts of a runtime's.
        unsafe { Team::new(Runtime { fork, place, size }, 3) }
    }

    #[test]
    fn each_member_works_once_and_gets_no_team_of_its_own() {
        let count = AtomicUsize::new(0);
        team().unwrap().run(&|_| _ = count.fetch_add(usize::from(team().is_none()), Relaxed));
        assert_eq!(count.into_inner(), 3);
    }

    #[test]
    #[should_panic(expected = "out of shape")]
    fn a_panic_reaches_the_caller() {
        team().unwrap().run(&|_| panic!("out of shape"));
    }
}
