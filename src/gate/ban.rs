//! Scopes in which no array may cross the bus.

use std::cell::Cell;
use std::panic::Location;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use orthant_core::{Result, fail};

use super::{Context, site};

// A scope holds for every device on its own thread, and for its own device on every thread.
thread_local!(static ON_THREAD: Cell<usize> = const { Cell::new(0) });

/// How many scopes are open on a device handle.
#[derive(Default)]
pub(super) struct Bans(AtomicUsize);

/// Forbids transfers until it is dropped, on the thread that made it.
pub(crate) struct Ban<'a>(&'a Bans);

impl<'a> Ban<'a> {
    pub(crate) fn new(cx: &'a Context) -> Self {
        cx.bans.0.fetch_add(1, Relaxed);
        ON_THREAD.set(ON_THREAD.get() + 1);
        Self(&cx.bans)
    }
}

impl Drop for Ban<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
        ON_THREAD.set(ON_THREAD.get() - 1);
    }
}

/// Refuses an upload to `cx`, or a download from it, inside a scope.
#[track_caller]
pub(super) fn check(cx: &Context, upload: bool, bytes: usize) -> Result<()> {
    if (ON_THREAD.get() == 0 && cx.bans.0.load(Relaxed) == 0) || cx.options().is_private {
        return Ok(());
    }
    let (op, caller) = match site::current() {
        Some(site) => (site.operation, site.location),
        None => ("transfer", Location::caller()),
    };
    Err(fail::transfer_forbidden(op, upload, bytes, caller))
}
