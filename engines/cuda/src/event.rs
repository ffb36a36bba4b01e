//! Marks in a stream, to wait for or to read the time at which the GPU has passed them.

use std::any::Any;
use std::ffi::{c_int, c_uint};
use std::ptr::null_mut;

use orthant_core::{Mark, Result, fail};

use crate::api::types::{CU_EVENT_DISABLE_TIMING, CUevent};
use crate::card::Card;
use crate::stream::Stream;

const NOT_READY: c_int = 600;

pub(crate) struct Event {
    card: &'static Card,
    raw: CUevent,
}

// SAFETY: any thread may use an event.
unsafe impl Send for Event {}

/// The card's context must be bound, except for [`timed`](Self::timed).
impl Event {
    /// A mark after the work that is queued so far.
    pub(crate) fn timed(stream: &Stream) -> Result<Self> {
        let _bound = stream.card.bind()?;
        let event = Self::new(stream.card, 0)?;
        event.record(stream).map(|()| event)
    }

    /// One that only orders work, which costs less. It marks nothing until it is recorded.
    pub(crate) fn untimed(card: &'static Card) -> Result<Self> {
        Self::new(card, CU_EVENT_DISABLE_TIMING)
    }

    fn new(card: &'static Card, flags: c_uint) -> Result<Self> {
        let mut raw = null_mut();
        // SAFETY: the pointer is to a local.
        card.check(unsafe { card.driver.create_event(&mut raw, flags) })?;
        Ok(Self { card, raw })
    }

    /// Moves the mark to after the work that is queued so far.
    pub(crate) fn record(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the event and the stream are alive, and of one context.
        self.card.check(unsafe { self.card.driver.record_event(self.raw, stream.raw) })
    }

    /// Later work on `stream` starts after the mark as it is now.
    pub(crate) fn hold_back(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the event and the stream are alive, and of one context.
        self.card.check(unsafe { self.card.driver.queue_wait(stream.raw, self.raw, 0) })
    }

    /// Returns once the GPU has passed the mark.
    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.card.check(unsafe { self.card.driver.wait_for_event(self.raw) })
    }
}

impl Mark for Event {
    fn seconds_since(&self, earlier: &dyn Mark) -> Result<Option<f64>> {
        let Some(earlier) = (earlier as &dyn Any).downcast_ref::<Self>() else {
            return Err(fail::invalid_argument("seconds_since", "the mark is another engine's"));
        };
        let (_bound, mut millis) = (self.card.bind()?, 0.0);
        // SAFETY: both events are alive, and the pointer is to a local.
        let status = unsafe { self.card.driver.elapsed(&mut millis, earlier.raw, self.raw) };
        if status.code == NOT_READY {
            return Ok(None);
        }
        self.card.check(status).map(|()| Some(f64::from(millis) / 1e3))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Ok(_bound) = self.card.bind() {
            // SAFETY: the event is alive. The driver keeps it until the GPU has passed it.
            let _ = unsafe { self.card.driver.destroy_event(self.raw) };
        }
    }
}
