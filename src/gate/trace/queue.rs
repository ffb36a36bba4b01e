//! The reports that wait for a device to tell how long their work took.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, Weak};

use orthant_core::{Engine, Mark};
use tracing::Span;

use super::chrome::{Chrome, Track};
use super::entry::Entry;
use super::recording::Recording;
use super::{lock, now};
use crate::gate::Context;

/// An entry, and who is to hear its time.
pub(super) struct Report {
    pub(super) entry: Entry,
    pub(super) engine: Arc<str>,
    pub(super) span: Span,
    pub(super) file: Option<Arc<Chrome>>,
    pub(super) recordings: Vec<Arc<Recording>>,
}

impl Report {
    /// The work ran during `time`, on the queue with this number or else on this thread.
    pub(super) fn deliver(self, queue: Option<u64>, time: Range<f64>) {
        self.span.record("device_us", 1e6 * (time.end - time.start));
        self.recordings.iter().for_each(|recording| recording.time(&self.entry, time.clone()));
        if let Some(file) = &self.file {
            let track = queue.map_or(Track::Thread, |number| Track::Queue(number, &self.engine));
            file.work(track, &self.entry, &self.engine, time);
        }
    }
}

struct Pending {
    report: Report,
    marks: (Box<dyn Mark>, Box<dyn Mark>),
    queued_at: f64,
}

/// In the order of the device's own queue, which also bounds their number.
pub(super) struct Queue {
    number: u64,
    pending: VecDeque<Pending>,
    /// The end of the last work that was reported, and its time on the host's clock.
    last: Option<(Box<dyn Mark>, f64)>,
}

impl Default for Queue {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { number: NEXT.fetch_add(1, Relaxed), pending: VecDeque::new(), last: None }
    }
}

impl Queue {
    /// The host spent `time` on queuing the work, which lies between the marks.
    pub(super) fn push(
        &mut self,
        report: Report,
        marks: (Box<dyn Mark>, Box<dyn Mark>),
        time: Range<f64>,
    ) {
        // Written at once, since work that ends the device never gets a time.
        if let Some(file) = &report.file {
            file.queued(&report.entry, &report.engine, time.clone());
        }
        self.pending.push_back(Pending { report, marks, queued_at: time.start });
        self.collect();
    }

    /// Reports the work that the device has finished. It never waits.
    pub(super) fn collect(&mut self) {
        while let Some(next) = self.pending.pop_front() {
            let seconds = match next.marks.1.seconds_since(&*next.marks.0) {
                Ok(Some(seconds)) => seconds,
                Ok(None) => return self.pending.push_front(next),
                // The device is lost, as its next call will say.
                Err(_) => continue,
            };
            // The device's clock gives only differences. They are tied to the host's by this: work
            // starts after it is queued, and has ended by now.
            let (previous, gap) = self.last.as_ref().map_or((0.0, None), |(mark, at)| {
                (*at, next.marks.0.seconds_since(&**mark).ok().flatten())
            });
            let estimate = (previous + gap.unwrap_or(0.0)).min(now() - seconds);
            let start = estimate.max(next.queued_at).max(previous);
            self.last = Some((next.marks.1, start + seconds));
            next.report.deliver(Some(self.number), start..start + seconds);
        }
    }

    /// Reports all the work, and waits for it if it must.
    pub(super) fn finish(&mut self, engine: &dyn Engine) {
        if !self.pending.is_empty() && engine.synchronize().is_ok() {
            self.collect();
        }
    }
}

static TRACED: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());

/// Gets the times of the last calls into the trace if the handle is never dropped, as after `exit`.
pub(super) fn finish_at_exit(cx: Weak<Context>) {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    static REGISTERED: Once = Once::new();
    // The driver has started by now, so this handler runs before the driver's own.
    REGISTERED.call_once(|| _ = atexit(finish_all));
    let mut traced = lock(&TRACED);
    traced.retain(|cx| cx.strong_count() > 0);
    traced.push(cx);
}

/// Other threads may hold any lock, and in a forked child they never give it back.
extern "C" fn finish_all() {
    let Ok(traced) = TRACED.try_lock() else { return };
    for cx in traced.iter().filter_map(Weak::upgrade) {
        if let Ok(mut queue) = cx.watch.queue.try_lock() {
            // A subscriber's thread-local state is gone by now.
            let spans = queue.pending.iter_mut().map(|pending| &mut pending.report.span);
            spans.for_each(|span| mem::forget(mem::replace(span, Span::none())));
            queue.finish(cx.engine());
        }
        mem::forget(cx);
    }
}
