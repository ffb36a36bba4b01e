//! Reports of what devices do: `tracing` spans, NVTX ranges, Chrome traces and profiles.
//!
//! Each hook first asks [`is_on`], and while nobody watches that is all that it costs.

mod chrome;
mod energy;
mod entry;
mod nvtx;
mod operation;
mod profile;
mod queue;
mod recording;
mod table;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use chrome::Chrome;
use entry::Entry;
pub(super) use entry::Kind;
pub(crate) use operation::choose;
pub(super) use operation::enter;
use orthant_core::{Call, Operand, Result, Usage};
pub use profile::{OperationProfile, Profile, RoundTrip};
use queue::{Queue, Report};
use recording::Recording;
pub(crate) use recording::profile;
use tracing::Level;
use tracing::field::Empty;
use tracing::level_filters::LevelFilter;

use super::{Context, Options};

/// How many [`Watcher`]s there are in the process.
static WATCHERS: AtomicUsize = AtomicUsize::new(0);

/// Keeps the hooks on while it lives.
struct Watcher(());

impl Watcher {
    fn new() -> Self {
        WATCHERS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        WATCHERS.fetch_sub(1, Relaxed);
    }
}

/// Whether anything in the process may be watched.
#[inline(always)]
fn is_on() -> bool {
    WATCHERS.load(Relaxed) != 0 || LevelFilter::current() == LevelFilter::TRACE
}

/// The seconds since the first look at this clock.
fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

/// A panic leaves at worst one event half counted, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Who watches one device handle.
pub(super) struct Watch {
    file: Option<Arc<Chrome>>,
    recordings: Mutex<Vec<Arc<Recording>>>,
    queue: Mutex<Queue>,
    name: OnceLock<Arc<str>>,
    _watcher: Option<Watcher>,
}

impl Watch {
    pub(super) fn new(options: &Options) -> Self {
        let file = options.trace.as_deref().map(Chrome::at).or_else(Chrome::of_environment);
        let file = file.filter(|_| !options.is_private);
        let _watcher = (file.is_some() || nvtx::is_attached()).then(Watcher::new);
        let (recordings, queue, name) = Default::default();
        Self { file, recordings, queue, name, _watcher }
    }

    /// Whether the trace, if there is one, can be written.
    pub(super) fn check(&self) -> Result<()> {
        self.file.as_deref().map_or(Ok(()), Chrome::check)
    }

    fn recordings(&self) -> Vec<Arc<Recording>> {
        lock(&self.recordings).clone()
    }
}

/// Runs a call on the engine of `cx`, or for `Kind::Fallback` on the host in its place.
#[inline(always)]
pub(super) fn call(
    cx: &Context,
    kind: Kind,
    call: &Call<'_>,
    run: impl Fn() -> Result<()>,
) -> Result<()> {
    if is_on() { observe(cx, &|shapes| Entry::of_call(kind, call, shapes), &run) } else { run() }
}

/// Runs a copy of `x` between `cx` and the host.
#[inline(always)]
pub(super) fn transfer(
    cx: &Context,
    kind: Kind,
    x: &Operand,
    run: impl Fn() -> Result<()>,
) -> Result<()> {
    if is_on() { observe(cx, &|shapes| Entry::of_transfer(kind, x, shapes), &run) } else { run() }
}

/// Notes that an array takes so many bytes of `cx`, or gives them up.
#[inline(always)]
pub(super) fn hold(cx: &Context, bytes: isize) {
    if WATCHERS.load(Relaxed) != 0 && !cx.options().is_private {
        recording::hold(cx, bytes);
    }
}

/// Waits for the device, and reports the work that has ended meanwhile.
pub(crate) fn synchronize(cx: &Context) -> Result<()> {
    let waited = cx.engine().synchronize();
    if is_on() {
        lock(&cx.watch.queue).collect();
    }
    waited
}

/// Takes note of a new handle.
pub(super) fn open(cx: &Arc<Context>) {
    if cx.watch.file.is_some() && !cx.is_host() {
        queue::finish_at_exit(Arc::downgrade(cx));
    }
}

/// Reports the last work of a handle that is dropped. It waits only if some of that is watched.
pub(super) fn close(cx: &Context) {
    lock(&cx.watch.queue).finish(cx.engine());
}

/// `describe` is told whether anybody reads the shapes.
#[cold]
#[inline(never)]
fn observe(
    cx: &Context,
    describe: &dyn Fn(bool) -> Entry,
    run: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let (file, recordings) = (cx.watch.file.clone(), cx.watch.recordings());
    let has_span = tracing::span_enabled!(target: "orthant", Level::TRACE);
    let is_timed = has_span || file.is_some() || !recordings.is_empty();
    if (!is_timed && !nvtx::is_attached()) || cx.options().is_private {
        return run();
    }
    let mut entry = describe(has_span || file.is_some() || nvtx::is_attached());
    // `clone` and the constructors of host arrays could only panic, so the next operation tells.
    if entry.site.is_some_and(|site| site.operation != "try_clone") {
        cx.watch.check()?;
    }
    let engine = cx.watch.name.get_or_init(|| cx.name().into()).clone();
    let span = tracing::trace_span!(
        target: "orthant",
        "call",
        call = entry.name,
        engine = &*engine,
        shapes = entry.shapes.as_str(),
        flops = entry.flops,
        bytes = entry.bytes,
        algorithm = Empty,
        device_us = Empty,
        error = Empty,
    );
    let _range = nvtx::Range::open(|| entry.label(&engine));

    // Threads take turns, so that only this call's work lies between its marks.
    let is_queued = is_timed && !cx.is_host() && entry.kind != Kind::Fallback;
    let mut queue = is_queued.then(|| lock(&cx.watch.queue));
    let mark = || if is_queued { cx.engine().mark() } else { Ok(None) };
    let (start, first) = (now(), mark()?);
    let (result, usage) = Usage::of(|| span.in_scope(run));
    let (last, end) = (mark(), now());

    usage.note();
    entry.usage = usage;
    entry.error = result.as_ref().err().map(ToString::to_string);
    if has_span || nvtx::is_attached() {
        let algorithm = entry.algorithm();
        span.record("algorithm", algorithm.as_str()).record("error", entry.error.as_deref());
        nvtx::mark(&algorithm);
    }
    operation::touch(cx, 0, usage.workspace);
    recordings.iter().for_each(|recording| recording.count(&entry));
    let report = Report { entry, engine, span, file, recordings };
    let (last, marked) = match last {
        Ok(last) => (last, Ok(())),
        Err(error) => (None, Err(error)),
    };
    match (&mut queue, first.zip(last)) {
        (Some(queue), Some(marks)) => queue.push(report, marks, start..end),
        _ => report.deliver(None, start..end),
    }
    result.and(marked)
}
