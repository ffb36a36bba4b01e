//! What is gathered over one public operation, on the thread that runs it.

use std::cell::RefCell;
use std::ptr;
use std::sync::Arc;

use orthant_core::Error;

use super::chrome::Chrome;
use super::{is_on, now, nvtx};
use crate::gate::site::{self, Site};
use crate::gate::{Context, Handle};

pub(super) struct Operation {
    pub(super) site: Site,
    pub(super) start: f64,
    /// What the drivers chose, in order.
    pub(super) algorithms: Vec<&'static str>,
    pub(super) error: Option<String>,
    devices: Vec<Share>,
    _range: nvtx::Range,
}

/// A watched device that the operation has used, with its memory since the operation began.
struct Share {
    cx: Handle,
    held: isize,
    peak: usize,
}

thread_local!(static CURRENT: RefCell<Option<Operation>> = const { RefCell::new(None) });

/// Arrays can be dropped while a thread ends, when its variables may be gone.
fn with_current(change: impl FnOnce(&mut Operation)) {
    let _ = CURRENT.try_with(|current| current.borrow_mut().as_mut().map(change));
}

/// Reports the operation when dropped, if that is watched and is the thread's outermost.
pub(crate) struct Entered(bool);

/// Follows [`site::enter`].
#[inline(always)]
pub(crate) fn enter() -> Entered {
    Entered(is_on() && begin())
}

impl Entered {
    #[inline]
    pub(crate) fn fail(&self, error: &Error) {
        if self.0 {
            with_current(|operation| operation.error = Some(error.to_string()));
        }
    }
}

impl Drop for Entered {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0 {
            end();
        }
    }
}

#[cold]
fn begin() -> bool {
    let Some(site) = site::current() else { return false };
    let start = |current: &RefCell<Option<Operation>>| {
        let is_outermost = current.borrow().is_none();
        if is_outermost {
            let _range = nvtx::Range::open(|| site.operation.into());
            let (algorithms, error, devices) = Default::default();
            let operation = Operation { site, start: now(), algorithms, error, devices, _range };
            current.replace(Some(operation));
        }
        is_outermost
    };
    CURRENT.try_with(start) == Ok(true)
}

#[cold]
fn end() {
    let Ok(Some(operation)) = CURRENT.try_with(RefCell::take) else { return };
    let mut files: Vec<Arc<Chrome>> = Vec::new();
    for Share { cx, peak, .. } in &operation.devices {
        cx.watch.recordings().iter().for_each(|recording| recording.end(&operation, *peak));
        let is_new = |file: &Arc<Chrome>| !files.iter().any(|known| Arc::ptr_eq(known, file));
        files.extend(cx.watch.file.clone().filter(is_new));
    }
    // One that refuses its arguments reaches no device.
    if operation.devices.is_empty() {
        files.extend(Chrome::of_environment());
    }
    let end = now();
    files.iter().for_each(|file| file.operation(&operation, end));
}

/// Notes that the operation uses `cx`: it takes `bytes` more, and for a moment `workspace` too.
pub(super) fn touch(cx: &Context, bytes: isize, workspace: usize) {
    with_current(|Operation { devices, .. }| {
        let known = devices.iter().position(|share| ptr::eq(&*share.cx, cx));
        let place = known.unwrap_or_else(|| {
            devices.push(Share { cx: cx.handle(), held: 0, peak: 0 });
            devices.len() - 1
        });
        let share = &mut devices[place];
        share.held += bytes;
        share.peak = share.peak.max(workspace.saturating_add_signed(share.held));
    });
}

/// Names the method that a driver has chosen, for traces and profiles.
#[inline]
pub(crate) fn choose(algorithm: &'static str) {
    tracing::debug!(target: "orthant", algorithm);
    if is_on() {
        nvtx::mark(algorithm);
        with_current(|operation| add_once(&mut operation.algorithms, algorithm));
    }
}

pub(super) fn add_once(names: &mut Vec<&'static str>, name: &'static str) {
    if !names.contains(&name) {
        names.push(name);
    }
}
