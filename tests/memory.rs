//! Peaks, leaks and needless allocations, as the global allocator sees them.
//!
//! That is all of Orthant's memory and workspace, but not the buffers that MKL keeps for itself.

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use libtest_mimic::{Arguments, Trial};
use orthant::prelude::*;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static COUNT: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every request goes unchanged to the system.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.fetch_add(1, Relaxed);
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the contracts are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the system gave it.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const ORDER: usize = 2048;

type Factor = fn(Matrix<f64>) -> Result<()>;

fn definite(cpu: &Cpu, n: usize, scale: f64) -> Result<Matrix<f64>> {
    let mut a = cpu.zeros(n, n)?;
    a.assign(scale)?;
    a.diag_mut().assign(scale * n as f64)?;
    Ok(a)
}

fn peaks_within_a_tenth_above_the_matrix(engine: &str, factor: Factor) -> Result<()> {
    // Two threads, so that the warm-up surely reaches each: faer reserves a large buffer, mostly
    // untouched, at a thread's first product. Another order, or the device would keep the
    // warm-up's temporaries for the measured run.
    let builder = Cpu::builder().threads(2);
    let cpu = if engine == "mkl" { builder.mkl() } else { builder.native() }.build()?;
    let a = definite(&cpu, ORDER * 3 / 4, 1.0)?;
    // Whether a factorisation calls that product depends on its order.
    a.matmul(&a.slice(.., ..ORDER / 8))?;
    factor(a)?;
    for scale in [1.0, 1e200] {
        let before = LIVE.load(Relaxed);
        PEAK.store(before, Relaxed);
        factor(definite(&cpu, ORDER, scale)?)?;
        let ratio = (PEAK.load(Relaxed) - before) as f64 / (ORDER * ORDER * 8) as f64;
        println!("{ratio:.4}× at a scale of {scale:e}");
        assert!((1.0..1.1).contains(&ratio));
    }
    Ok(())
}

fn a_product_that_nobody_watches_allocates_nothing(device: &AnyDevice) -> Result<()> {
    let (a, mut c) = (device.identity::<f64>(256)?, device.zeros(256, 256)?);
    // Scopes that have ended leave nothing switched on.
    device.profile(|| device.forbid_transfers(|| c.gemm(1.0, &a, &a, 0.0)))?;
    let before = COUNT.load(Relaxed);
    (0..10).try_for_each(|_| c.gemm(1.0, &a, &a, 1.0))?;
    assert_eq!(COUNT.load(Relaxed) - before, 0);
    assert_eq!(c.trace()?, 11.0 * 256.0);
    Ok(())
}

fn a_million_calls_from_sixteen_threads_leave_the_memory_flat(device: &AnyDevice) -> Result<()> {
    // The second is beyond the kernels for tiny matrices, so that the engine's library runs.
    let (tiny, small) = (device.identity::<f32>(4)?, device.identity::<f32>(17)?);
    // Twenty calls in each round, most of them of the cheapest kind.
    let work = |rounds: usize| {
        let (mut many, mut few) = (device.zeros::<f32>(4, 4)?, device.zeros::<f32>(17, 17)?);
        for _ in 0..rounds {
            (0..18).try_for_each(|_| many.gemm(1.0, &tiny, &tiny, 1.0))?;
            few.gemm(1.0, &small, &small, 1.0)?;
            many = many.try_clone()?;
        }
        assert_eq!([many.sum()?, few.sum()?], [18 * 4 * rounds, 17 * rounds].map(|n| n as f32));
        Ok::<(), Error>(())
    };
    let on_sixteen = |rounds| {
        thread::scope(|scope| {
            let threads = [(); 16].map(|()| scope.spawn(move || work(rounds)));
            threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })
    };
    on_sixteen(10)?;
    let before = LIVE.load(Relaxed);
    on_sixteen(1_000_000 / 20 / 16)?;
    // One byte for each round would be more than this.
    let growth = LIVE.load(Relaxed).saturating_sub(before);
    assert!(growth < 32 << 10, "the memory has grown by {growth} bytes");
    Ok(())
}

/// On the host it has one thread, since waking others can allocate.
fn limited(engine: &str) -> Result<AnyDevice> {
    const LIMIT: usize = 2 << 20;
    let cpu = Cpu::builder().threads(1).memory_limit(LIMIT);
    Ok(match engine {
        "native" => cpu.native().build()?.into(),
        "mkl" => cpu.mkl().build()?.into(),
        _ => Gpu::builder(0).memory_limit(LIMIT).build()?.into(),
    })
}

fn main() -> ExitCode {
    let factors: [(&str, Factor); 3] = [
        ("into_lu", |a| a.into_lu().map(drop)),
        ("into_cholesky", |a| a.into_cholesky().map(drop)),
        ("into_qr", |a| a.into_qr().map(drop)),
    ];
    let engines =
        [("native", false), ("mkl", Cpu::mkl().is_err() && !orthant_oracle::is_required("mkl"))];
    let peaks = engines.into_iter().flat_map(|(engine, absent)| {
        factors.map(|(name, factor)| {
            let name = format!("{engine}::{name}_peaks_within_a_tenth_above_the_matrix");
            let run = move || Ok(peaks_within_a_tenth_above_the_matrix(engine, factor)?);
            Trial::test(name, run).with_ignored_flag(absent)
        })
    });
    let facts = [
        (
            "a_product_that_nobody_watches_allocates_nothing",
            a_product_that_nobody_watches_allocates_nothing as fn(&AnyDevice) -> Result<()>,
        ),
        (
            "a_million_calls_from_sixteen_threads_leave_the_memory_flat",
            a_million_calls_from_sixteen_threads_leave_the_memory_flat,
        ),
    ];
    let gpu = ("cuda", Gpu::new(0).is_err() && !orthant_oracle::is_required("cuda"));
    let trials = facts.into_iter().flat_map(|(name, fact)| {
        engines.into_iter().chain([gpu]).map(move |(engine, absent)| {
            let run = move || Ok(fact(&limited(engine)?)?);
            Trial::test(format!("{engine}::{name}"), run).with_ignored_flag(absent)
        })
    });
    // The counts are the whole process's. So the exact one is taken first, before there is a pool:
    // the threads of a dropped one still allocate as they end.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials.chain(peaks).collect()).exit_code()
}
