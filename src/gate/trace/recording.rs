//! Adding up what a device does, for a profile. Its size does not grow with the number of calls.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::ops::Range;
use std::panic::Location;
use std::sync::{Arc, Mutex};

use orthant_core::{Result, Used};

use super::energy::{Measured, POLL, Sampler};
use super::entry::{Entry, Kind};
use super::operation::{self, Operation, add_once};
use super::{OperationProfile, Profile, RoundTrip, Watcher, lock, now, synchronize};
use crate::gate::Context;
use crate::gate::site::Site;

/// The row of work that no operation asked for, such as that of `Matrix::identity`.
const OTHER: &str = "(other)";

/// How many downloads are remembered, for an upload to answer.
const MOST_DOWNLOADS: usize = 64;

#[derive(Default)]
pub(super) struct Recording(Mutex<Totals>);

#[derive(Default)]
struct Totals {
    rows: BTreeMap<&'static str, Row>,
    /// Bytes, beyond those in use when the recording began.
    held: isize,
    peak: usize,
    /// Where the latest downloads were asked for, and their bytes.
    downloads: VecDeque<(&'static Location<'static>, usize)>,
    /// Each with whether the same amount ever went back up.
    trips: Vec<(RoundTrip, bool)>,
    has_counter: bool,
}

#[derive(Default)]
struct Row {
    figures: OperationProfile,
    routines: Vec<&'static str>,
    /// When the device worked on it, if energy is measured. Close times are packed into one.
    busy: Vec<Range<f64>>,
}

impl Totals {
    fn row(&mut self, site: Option<Site>) -> &mut Row {
        self.rows.entry(site.map_or(OTHER, |site| site.operation)).or_default()
    }

    /// Pairs an upload with a download of its size, or else with the latest.
    fn answer(&mut self, upload: &'static Location<'static>, bytes: usize) {
        let same = self.downloads.iter().rposition(|&(_, down)| down == bytes);
        let place = same.or(self.downloads.len().checked_sub(1));
        let Some((download, down)) = place.and_then(|at| self.downloads.remove(at)) else { return };
        let at = |(trip, _): &(RoundTrip, bool)| (trip.download, trip.upload) == (download, upload);
        let place = self.trips.iter().position(at).unwrap_or_else(|| {
            self.trips.push((RoundTrip { download, upload, count: 0, bytes: 0 }, false));
            self.trips.len() - 1
        });
        let (trip, ever_same) = &mut self.trips[place];
        trip.count += 1;
        trip.bytes += down + bytes;
        *ever_same |= same.is_some();
    }
}

impl Recording {
    /// Counts all but the time, which comes later.
    pub(super) fn count(&self, entry: &Entry) {
        if entry.error.is_some() {
            return;
        }
        let mut totals = lock(&self.0);
        totals.peak = totals.peak.max(entry.usage.workspace.saturating_add_signed(totals.held));
        let Row { figures, routines, .. } = totals.row(entry.site);
        figures.calls += usize::from(entry.site.is_none());
        figures.flops += entry.flops;
        figures.bytes += entry.bytes;
        figures.set_up |= entry.usage.includes(Used::SetUp);
        let (transfers, at) = (&mut figures.transfers, entry.site.map(|site| site.location));
        match entry.kind {
            Kind::Call | Kind::Fallback => {
                entry.usage.routines().for_each(|name| add_once(routines, name));
            }
            Kind::ReadBack => transfers.read_backs += 1,
            Kind::Upload => {
                transfers.uploads += 1;
                transfers.upload_bytes += entry.bytes;
                at.inspect(|at| totals.answer(at, entry.bytes));
            }
            Kind::Download => {
                transfers.downloads += 1;
                transfers.download_bytes += entry.bytes;
                totals.downloads.extend(at.map(|at| (at, entry.bytes)));
                if totals.downloads.len() > MOST_DOWNLOADS {
                    totals.downloads.pop_front();
                }
            }
        }
    }

    pub(super) fn time(&self, entry: &Entry, time: Range<f64>) {
        let (mut totals, seconds) = (lock(&self.0), time.end - time.start);
        let has_counter = totals.has_counter;
        let Row { figures, busy, .. } = totals.row(entry.site);
        figures.seconds += seconds;
        match busy.last_mut() {
            Some(last) if time.end - last.start < POLL.as_secs_f64() => last.end += seconds,
            _ => busy.extend(has_counter.then_some(time)),
        }
    }

    /// Counts an operation that has held `peak` bytes at most.
    pub(super) fn end(&self, operation: &Operation, peak: usize) {
        let mut totals = lock(&self.0);
        let figures = &mut totals.row(Some(operation.site)).figures;
        figures.calls += 1;
        figures.peak_bytes = figures.peak_bytes.max(peak);
        operation.algorithms.iter().for_each(|name| add_once(&mut figures.algorithms, name));
    }

    fn summary(&self, engine: String, time: Range<f64>, power: Measured) -> Profile {
        let Totals { rows, peak, trips, .. } = mem::take(&mut *lock(&self.0));
        let joules = |times: &[Range<f64>]| power.as_ref().ok()?.joules(times);
        let finish = |(name, Row { mut figures, routines, busy })| {
            figures.algorithms.extend(routines);
            OperationProfile { name, joules: joules(&busy), ..figures }
        };
        let mut operations: Vec<_> = rows.into_iter().map(finish).collect();
        operations.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        // One small upload after a result has come down is no pattern.
        let trips = trips.into_iter().filter(|(trip, same)| *same || trip.count > 1);
        let mut round_trips: Vec<_> = trips.map(|(trip, _)| trip).collect();
        round_trips.sort_by_key(|trip| usize::MAX - trip.bytes);
        let (seconds, joules, no_joules) = (time.end - time.start, joules(&[time]), power.err());
        Profile { engine, seconds, peak_bytes: peak, joules, operations, round_trips, no_joules }
    }
}

#[cold]
pub(super) fn hold(cx: &Context, bytes: isize) {
    let recordings = cx.watch.recordings();
    for recording in &recordings {
        let mut totals = lock(&recording.0);
        totals.held += bytes;
        totals.peak = totals.peak.max(totals.held.max(0) as usize);
    }
    if !recordings.is_empty() {
        operation::touch(cx, bytes, 0);
    }
}

/// A recording that `cx` feeds until this is dropped.
struct Running<'a> {
    cx: &'a Context,
    recording: Arc<Recording>,
    _watcher: Watcher,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.cx.watch.recordings).retain(|other| !Arc::ptr_eq(other, &self.recording));
    }
}

pub(crate) fn profile<R>(cx: &Context, work: impl FnOnce() -> Result<R>) -> Result<(R, Profile)> {
    let finish = begin(cx)?;
    Ok((work()?, finish()?))
}

/// Starts a recording, and gives what ends it.
fn begin(cx: &Context) -> Result<impl FnOnce() -> Result<Profile>> {
    let engine = cx.watch.name.get_or_init(|| cx.name().into()).to_string();
    synchronize(cx)?;
    let sampler = Sampler::start(cx);
    let totals = Totals { has_counter: sampler.is_ok(), ..Totals::default() };
    let recording = Arc::new(Recording(Mutex::new(totals)));
    lock(&cx.watch.recordings).push(recording.clone());
    let (running, start) = (Running { cx, recording, _watcher: Watcher::new() }, now());
    Ok(move || {
        let running = running;
        synchronize(cx)?;
        let time = start..now();
        Ok(running.recording.summary(engine, time, sampler.and_then(Sampler::finish)))
    })
}
