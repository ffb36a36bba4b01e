//! A second, urgent stream, for the length of one call.

use std::ptr::null_mut;

use orthant_core::Result;

use crate::api::types::{CU_EVENT_DISABLE_TIMING, CUevent};
use crate::job::Job;
use crate::stream::Stream;

/// The main stream waits for the urgent one when this is dropped, so the call stays in order.
pub(crate) struct Fork<'a> {
    main: &'a Job<'a>,
    urgent: Option<(Job<'a>, CUevent)>,
}

impl<'a> Fork<'a> {
    /// Unless a second stream is `wanted`, the main one does all the work.
    pub(crate) fn new(main: &'a Job<'a>, wanted: bool) -> Result<Self> {
        if !wanted {
            return Ok(Self { main, urgent: None });
        }
        let (job, mut event) = (Job::new(main.stream.urgent()?)?, null_mut());
        // SAFETY: the pointer is to a local.
        let made = unsafe { main.card.driver.create_event(&mut event, CU_EVENT_DISABLE_TIMING) };
        main.card.check(made).map(|()| Self { main, urgent: Some((job, event)) })
    }

    pub(crate) fn urgent(&self) -> &Job<'a> {
        self.urgent.as_ref().map_or(self.main, |(job, _)| job)
    }

    /// Later urgent work starts after all main work so far.
    pub(crate) fn urgent_waits(&self) -> Result<()> {
        self.order(self.main.stream, self.urgent().stream)
    }

    /// Later main work starts after all urgent work so far.
    pub(crate) fn main_waits(&self) -> Result<()> {
        self.order(self.urgent().stream, self.main.stream)
    }

    fn order(&self, first: &Stream, then: &Stream) -> Result<()> {
        let (card, Some((_, event))) = (self.main.card, &self.urgent) else { return Ok(()) };
        // SAFETY: the event and the streams are alive, and of one context.
        unsafe {
            card.check(card.driver.record_event(*event, first.raw))?;
            card.check(card.driver.queue_wait(then.raw, *event, 0))
        }
    }
}

impl Drop for Fork<'_> {
    fn drop(&mut self) {
        let Some((urgent, event)) = &self.urgent else { return };
        if self.main_waits().is_err() {
            let _ = urgent.stream.wait();
        }
        // SAFETY: the driver keeps the event for the waits that are queued.
        let _ = unsafe { self.main.card.driver.destroy_event(*event) };
    }
}
