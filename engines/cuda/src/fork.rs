//! A second, urgent stream, for the length of one call.

use orthant_core::Result;

use crate::event::Event;
use crate::job::Job;
use crate::stream::Stream;

/// The main stream waits for the urgent one when this is dropped, so the call stays in order.
pub(crate) struct Fork<'a> {
    main: &'a Job<'a>,
    urgent: Option<(Job<'a>, Event)>,
}

impl<'a> Fork<'a> {
    /// Unless a second stream is `wanted`, the main one does all the work.
    pub(crate) fn new(main: &'a Job<'a>, wanted: bool) -> Result<Self> {
        if !wanted {
            return Ok(Self { main, urgent: None });
        }
        let job = Job::new(main.stream.urgent()?)?;
        Ok(Self { main, urgent: Some((job, Event::untimed(main.card)?)) })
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
        let Some((_, event)) = &self.urgent else { return Ok(()) };
        event.record(first)?;
        event.hold_back(then)
    }
}

impl Drop for Fork<'_> {
    fn drop(&mut self) {
        if self.main_waits().is_err() {
            let _ = self.urgent().stream.wait();
        }
    }
}
