//! Starts or joins MPI, and sees to it that no rank leaves the others waiting.

use std::cell::OnceCell;
use std::ffi::c_int;
use std::panic;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, ThreadId};

use orthant_core::{Error, Result, fail};
use orthant_locate::{MpiSet, System, find_mpi, launched_ranks, loaded_libraries};

use super::Group;
use super::table::{Handle, Opaque, Table};
use crate::library::{Library, Scope};

const THREAD_FUNNELED: c_int = 1;
const THREAD_SERIALIZED: c_int = 2;
/// As for a panic in any Rust program.
const PANIC_STATUS: c_int = 101;

static JOB: OnceLock<(ThreadId, Result<(Group, MpiSet)>)> = OnceLock::new();
static ENDED: AtomicBool = AtomicBool::new(false);

thread_local!(static STARTED: OnceCell<Started> = const { OnceCell::new() });

/// Ends an MPI that we started, when the thread that started it ends or exits the process.
struct Started(&'static Table);

impl Drop for Started {
    fn drop(&mut self) {
        if ask(self.0.finalized) == 0 {
            // SAFETY: this thread started MPI, which is still running.
            unsafe { (self.0.finalize)() };
        }
    }
}

fn unavailable(reason: impl ToString) -> Error {
    fail::unavailable("mpi", reason.to_string())
}

fn ask(question: unsafe extern "C" fn(*mut c_int) -> c_int) -> c_int {
    let mut answer = 0;
    // SAFETY: each of these functions only writes one `int`.
    unsafe { question(&mut answer) };
    answer
}

/// All ranks of the job, and the library that joins them.
pub(crate) fn join() -> Result<&'static (Group, MpiSet)> {
    let (owner, job) = JOB.get_or_init(|| (thread::current().id(), start()));
    let job = job.as_ref().map_err(Error::clone)?;
    if *owner != thread::current().id() {
        return Err(unavailable("another thread made the first `Grid`; make them all there"));
    }
    require_running().map(|()| job)
}

pub(crate) fn require_running() -> Result<()> {
    if ENDED.load(Ordering::Relaxed) { Err(ended()) } else { Ok(()) }
}

fn ended() -> Error {
    unavailable("`MPI_Finalize` has been called, and MPI cannot start twice")
}

fn load(system: &System) -> Result<(&'static Table, MpiSet)> {
    let (loaded, process) = (loaded_libraries(), Library::process());
    let set = find_mpi(system, &loaded).map_err(unavailable)?;
    if process.address("MPI_Init").is_some() && !loaded.contains(&set.library) {
        return Err(unavailable(
            "this program holds an MPI that is linked statically or is of an unknown kind; link \
             Open MPI or MPICH as a shared library",
        ));
    }
    // Open MPI's plugins and MKL's BLACS call it without naming it.
    Library::open(&set.library, Scope::Global).map_err(unavailable)?;
    // A program that links Open MPI may hold the live copies of its constants.
    let table = Table::new(process, set.family).map_err(|name| {
        unavailable(format!("{} has no {name}; reinstall it", set.library.display()))
    })?;
    Ok((Box::leak(Box::new(table)), set))
}

fn start() -> Result<(Group, MpiSet)> {
    let system = System::current();
    let (mpi, set) = load(&system)?;
    if ask(mpi.finalized) != 0 {
        return Err(ended());
    }
    if ask(mpi.initialized) == 0 {
        // SAFETY: MPI has not been started, and takes null for the program's arguments.
        unsafe { (mpi.init_thread)(null_mut(), null_mut(), THREAD_FUNNELED, &mut 0) };
        STARTED.with(|started| _ = started.get_or_init(|| Started(mpi)));
    } else if ask(mpi.is_thread_main) == 0 && ask(mpi.query_thread) < THREAD_SERIALIZED {
        return Err(unavailable("another thread started MPI; make the `Grid` there"));
    }
    let world = Group::of(mpi, mpi.world);
    if let Some(ranks) = launched_ranks(&system).filter(|&ranks| ranks > 1 && world.size == 1) {
        return Err(unavailable(format!(
            "mismatched pair: the launcher started {ranks} ranks, but {} sees only this one; use \
             the `mpirun` of that MPI, or the `srun --mpi` that it was built for",
            set.library.display()
        )));
    }
    let all = world.split(0);
    let mut key = 0;
    // SAFETY: the callbacks have the standard's signatures.
    unsafe {
        (mpi.create_keyval)(not_copied, leave, &mut key, null_mut());
        (mpi.set_attr)(mpi.own, key, null_mut());
    }
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        if require_running().is_ok() {
            // SAFETY: MPI is running, and the call does not return.
            unsafe { (mpi.abort)(mpi.world, PANIC_STATUS) };
        }
    }));
    Ok((all, set))
}

/// # Safety
/// `copied` can be written.
unsafe extern "C" fn not_copied(
    _: Handle,
    _: c_int,
    _: Opaque,
    _: Opaque,
    _: Opaque,
    copied: *mut c_int,
) -> c_int {
    // SAFETY: the caller vouches for it.
    unsafe { *copied = 0 };
    0
}

/// `MPI_Finalize` calls this first, whoever calls it. Until all ranks have come here, it answers each
/// call of the others, which then fails.
extern "C" fn leave(_: Handle, _: c_int, _: Opaque, _: Opaque) -> c_int {
    if let Some((_, Ok((all, _)))) = JOB.get() {
        while all.require_same("exit", "has ended").is_err() {}
    }
    ENDED.store(true, Ordering::Relaxed);
    0
}
