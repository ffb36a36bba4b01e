//! An engine that notes its calls. Its memory passes for a device's, so that transfers count.

use std::sync::{Arc, Mutex, OnceLock};

use orthant::engine::{Buffer, Call, Engine, Fill, Host, Memory, Native, Threads};
use orthant::prelude::*;
use orthant::{Checks, EngineInfo};

static HOST: Host = Host::new(&Native, Threads::One);

#[derive(Default)]
pub struct Recorder(Mutex<Record>, OnceLock<f64>);

/// What ran.
#[derive(Debug, Default)]
pub struct Record {
    pub calls: Vec<&'static str>,
    /// The steps and reduction of each map, which are all that a GPU compiles.
    pub programs: Vec<String>,
    pub flops: f64,
    pub allocations: usize,
    pub downloads: usize,
}

impl Recorder {
    pub fn new() -> (Arc<Self>, AnyDevice) {
        let recorder = Arc::new(Self::default());
        // Below the gate, the checks' own calls cannot be told from those of the work.
        let device = AnyDevice::from_engine(recorder.clone(), false).with_checks(Checks::off());
        (recorder, device.unwrap())
    }

    /// From now on, multiplies the first eigenvalue of each `f64` matrix by `factor`.
    pub fn spoil_eigenvalues(&self, factor: f64) {
        self.1.set(factor).unwrap();
    }

    /// What `work` makes the engine do.
    pub fn of<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<Record> {
        *self.0.lock().unwrap() = Record::default();
        work()?;
        Ok(std::mem::take(&mut self.0.lock().unwrap()))
    }
}

// SAFETY: each method hands its arguments, and so its contract, to the host engine.
unsafe impl Engine for Recorder {
    fn describe(&self) -> EngineInfo {
        EngineInfo::new("recorder".into(), String::new(), Vec::new())
    }

    fn memory(&self) -> Memory {
        Memory::Device { ordinal: usize::MAX, stream: 0 }
    }

    fn allocate(&self, bytes: usize, fill: Fill) -> Result<Buffer> {
        self.0.lock().unwrap().allocations += 1;
        HOST.allocate(bytes, fill)
    }

    unsafe fn free(&self, buffer: Buffer) {
        // SAFETY: the contract is the same.
        unsafe { HOST.free(buffer) }
    }

    unsafe fn upload(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { HOST.upload(from, to, bytes) }
    }

    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        self.0.lock().unwrap().downloads += 1;
        // SAFETY: the contract is the same.
        unsafe { HOST.download(from, to, bytes) }
    }

    fn supports(&self, call: &Call<'_>) -> bool {
        HOST.supports(call)
    }

    unsafe fn run(&self, call: &Call<'_>) -> Result<()> {
        let mut record = self.0.lock().unwrap();
        record.calls.push(call.name());
        record.flops += call.flops();
        if let Call::Map(map) = call {
            record.programs.push(format!("{:?} {:?}", map.steps, map.reduce));
        }
        // SAFETY: the contract is the same.
        unsafe { HOST.run(call) }?;
        if let (Call::Eigh(eigh), Some(factor)) = (call, self.1.get()) {
            assert_eq!(eigh.values.dtype.size(), size_of::<f64>());
            // SAFETY: the call has just written this `f64`.
            unsafe { *eigh.values.ptr.cast::<f64>() *= factor };
        }
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}
