//! A device that fails on request, and watches what is done with its memory.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use orthant::EngineInfo;
use orthant::engine::{Buffer, Call, Engine, Fill, Host, Mark, Memory, Native, Threads, fail};
use orthant::prelude::*;

/// The seconds that each event takes on the device's clock.
pub const TICK: f64 = 1e-3;

#[derive(Default)]
pub struct State {
    /// The start and length of each allocation.
    pub live: BTreeMap<usize, usize>,
    /// The allocations, transfers and calls so far.
    pub events: usize,
    /// Which of them fails.
    pub fail_at: Option<usize>,
    /// Whether that failure loses the device.
    pub fatal: bool,
    /// The error that it gave.
    pub injected: Option<Error>,
    /// The most bytes that can be live.
    pub capacity: Option<usize>,
    /// The name of a call that has no routine.
    pub missing: &'static str,
    /// How often the host has waited for the device.
    pub waits: usize,
    /// Its energy counter, and how often that was read.
    pub joules: Option<fn() -> f64>,
    pub readings: usize,
    /// The events that the device admits to have finished: those before the last wait.
    finished: Arc<AtomicUsize>,
}

struct Stamp {
    events: usize,
    finished: Arc<AtomicUsize>,
}

impl Mark for Stamp {
    fn seconds_since(&self, earlier: &dyn Mark) -> Result<Option<f64>> {
        let earlier: &Self = (earlier as &dyn Any).downcast_ref().expect("the mark is a fake's");
        let seconds = TICK * (self.events - earlier.events) as f64;
        Ok((self.events <= self.finished.load(Relaxed)).then_some(seconds))
    }
}

pub struct Fake {
    host: Host,
    state: Mutex<State>,
}

impl Fake {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { host: Host::new(&Native, Threads::One), state: Mutex::default() })
    }

    pub fn device(self: &Arc<Self>, host_fallback: bool) -> AnyDevice {
        AnyDevice::from_engine(self.clone(), host_fallback)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn event(&self, error: impl FnOnce() -> Error) -> Result<()> {
        let mut state = self.state();
        state.events += 1;
        if state.fail_at == Some(state.events - 1) {
            let error = if state.fatal { fail::device_lost("fake", "injected") } else { error() };
            return Err(state.injected.insert(error).clone());
        }
        state.injected.clone().filter(|_| state.fatal).map_or(Ok(()), Err)
    }

    fn wait(&self) {
        let mut state = self.state();
        state.waits += 1;
        state.finished.store(state.events, Relaxed);
    }

    fn assert_holds(&self, span: Range<usize>) {
        let end =
            self.state().live.range(..=span.start).next_back().map(|(start, len)| start + len);
        assert!(end.is_some_and(|end| span.end <= end), "an operand is not in the device's memory");
    }
}

// SAFETY: what does not fail goes unchanged to the host engine.
unsafe impl Engine for Fake {
    fn describe(&self) -> EngineInfo {
        EngineInfo::new("fake".into(), String::new(), Vec::new())
    }

    fn memory(&self) -> Memory {
        Memory::Device { ordinal: usize::MAX, stream: 0 }
    }

    fn allocate(&self, bytes: usize, fill: Fill) -> Result<Buffer> {
        self.event(|| fail::out_of_memory("fake", bytes, None))?;
        let mut state = self.state();
        let free = state.capacity.map(|capacity| capacity - state.live.values().sum::<usize>());
        if free.is_some_and(|free| bytes > free) {
            return Err(fail::out_of_memory("fake", bytes, free));
        }
        let buffer = self.host.allocate(bytes, fill)?;
        if fill == Fill::Any {
            // SAFETY: the buffer is new and that long. These bytes are NaN in every scalar type.
            unsafe { buffer.ptr.write_bytes(0xFF, bytes) };
        }
        state.live.insert(buffer.ptr.addr(), buffer.bytes);
        Ok(buffer)
    }

    unsafe fn free(&self, buffer: Buffer) {
        assert_eq!(self.state().live.remove(&buffer.ptr.addr()), Some(buffer.bytes));
        // SAFETY: the contracts are the same.
        unsafe { self.host.free(buffer) }
    }

    unsafe fn upload(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        self.event(|| fail::vendor("fake", "upload", "injected"))?;
        self.assert_holds(to.addr()..to.addr() + bytes);
        // SAFETY: the contracts are the same.
        unsafe { self.host.upload(from, to, bytes) }
    }

    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        self.event(|| fail::vendor("fake", "download", "injected"))?;
        self.wait();
        self.assert_holds(from.addr()..from.addr() + bytes);
        // SAFETY: the contracts are the same.
        unsafe { self.host.download(from, to, bytes) }
    }

    fn supports(&self, call: &Call<'_>) -> bool {
        call.name() != self.state().missing && self.host.supports(call)
    }

    unsafe fn run(&self, call: &Call<'_>) -> Result<()> {
        assert!(self.supports(call));
        self.event(|| fail::vendor("fake", call.name(), "injected"))?;
        call.clone().operands(&mut |_, operand| self.assert_holds(operand.span()));
        // SAFETY: the contracts are the same.
        unsafe { self.host.run(call) }
    }

    fn synchronize(&self) -> Result<()> {
        self.event(|| fail::vendor("fake", "synchronize", "injected")).map(|()| self.wait())
    }

    fn mark(&self) -> Result<Option<Box<dyn Mark>>> {
        let state = self.state();
        Ok(Some(Box::new(Stamp { events: state.events, finished: state.finished.clone() })))
    }

    fn joules(&self) -> Result<f64> {
        let mut state = self.state();
        state.readings += 1;
        state.joules.map_or_else(|| self.host.joules(), |counter| Ok(counter()))
    }
}
