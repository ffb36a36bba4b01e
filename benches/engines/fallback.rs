//! Batches whose last item the shortcut declines, beside the same work with no shortcut to try.

use std::hint::black_box;
use std::sync::Arc;

use orthant::EngineInfo;
use orthant::engine::{Buffer, Call, Engine, Fill, Host, Memory, Native, Threads};
use orthant::prelude::*;
use orthant_cuda::Cuda;

use crate::compare::Bench;
use crate::shared::Work;

const ITEMS: usize = 20_000;

type Run = fn(&Batch<f64, AnyDevice>) -> Result<()>;

/// Each with the factor that spoils the last item.
const CASES: [(&str, f64, Run); 6] = [
    ("lu", 1e200, |a| black_box(a.lu()).map(drop)),
    ("inv", f64::NAN, |a| black_box(a.inv_each()).map(drop)),
    ("cholesky", 1e200, |a| black_box(a.cholesky()).map(drop)),
    ("qr", 1e200, |a| black_box(a.qr()).map(drop)),
    ("eigh", f64::NAN, |a| black_box(a.eigh_each()).map(drop)),
    ("svd", f64::NAN, |a| black_box(a.svd_each()).map(drop)),
];

/// An engine that offers its fused calls, or hides them.
struct Switched {
    engine: Arc<dyn Engine>,
    fused: bool,
}

// SAFETY: each method hands its arguments, and so its contract, to the engine.
unsafe impl Engine for Switched {
    fn describe(&self) -> EngineInfo {
        self.engine.describe()
    }

    fn memory(&self) -> Memory {
        self.engine.memory()
    }

    fn allocate(&self, bytes: usize, fill: Fill) -> Result<Buffer> {
        self.engine.allocate(bytes, fill)
    }

    unsafe fn free(&self, buffer: Buffer) {
        // SAFETY: the contract is the same.
        unsafe { self.engine.free(buffer) }
    }

    unsafe fn upload(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.engine.upload(from, to, bytes) }
    }

    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.engine.download(from, to, bytes) }
    }

    fn supports(&self, call: &Call<'_>) -> bool {
        (self.fused || !matches!(call, Call::Fused(_))) && self.engine.supports(call)
    }

    unsafe fn run(&self, call: &Call<'_>) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.engine.run(call) }
    }

    fn synchronize(&self) -> Result<()> {
        self.engine.synchronize()
    }
}

fn work(device: &AnyDevice, n: usize, factor: f64, run: Run) -> Result<Work> {
    let mut x = Batch::<f64>::zeros(ITEMS, n, n).to(device)?;
    x.fill_normal(1)?;
    let mut a = (&x + x.t() + &device.identity::<f64>(n)? * 60.0).eval()?;
    a.item_mut(ITEMS - 1).update(|item| item * factor)?;
    Ok(Box::new(move || run(&a).and_then(|()| a.device().synchronize()).unwrap()))
}

pub fn register(bench: &mut Bench) {
    // The host has a shortcut for the first three, and a GPU for all but the first.
    compare(bench, "native", Arc::new(Host::sharing(&Native, Threads::Ambient)), &CASES[..3]);
    if let Ok(cuda) = Cuda::open(0) {
        compare(bench, "cuda", cuda, &CASES[1..]);
    }
}

fn compare(bench: &mut Bench, label: &str, engine: Arc<dyn Engine>, cases: &[(&str, f64, Run)]) {
    let devices = [true, false].map(|fused| {
        AnyDevice::from_engine(Arc::new(Switched { engine: engine.clone(), fused }), false)
    });
    for (&(name, factor, run), n) in cases.iter().flat_map(|case| [(case, 4), (case, 16)]) {
        bench.case(&format!("{label}/fallback/{name}/{n}"), "no shortcut", || {
            devices.each_ref().map(|device| work(device, n, factor, run).unwrap())
        });
    }
}
