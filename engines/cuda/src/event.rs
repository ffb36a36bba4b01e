//! Marks in a stream, which the GPU stamps with the time at which it passes them.

use std::any::Any;
use std::ffi::c_int;
use std::ptr::null_mut;

use orthant_core::{Mark, Result, fail};

use crate::api::types::CUevent;
use crate::card::Card;
use crate::stream::Stream;

const NOT_READY: c_int = 600;

pub(crate) struct Event {
    card: &'static Card,
    raw: CUevent,
}

// SAFETY: any thread may use an event.
unsafe impl Send for Event {}

impl Event {
    /// A mark after the work that is queued so far.
    pub(crate) fn record(stream: &Stream) -> Result<Self> {
        let (card, mut raw) = (stream.card, null_mut());
        let _bound = card.bind()?;
        // SAFETY: the pointer is to a local.
        card.check(unsafe { card.driver.create_event(&mut raw, 0) })?;
        let event = Self { card, raw };
        // SAFETY: the event and the stream are alive, and of one context.
        card.check(unsafe { card.driver.record_event(raw, stream.raw) }).map(|()| event)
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
