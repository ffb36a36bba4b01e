//! The peak memory of factoring in place, as the global allocator sees it.
//!
//! That is all of Orthant's memory and workspace, but not the buffers that MKL keeps for itself.

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use libtest_mimic::{Arguments, Trial};
use orthant::prelude::*;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every request goes unchanged to the system.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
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
    factor(definite(&cpu, ORDER * 3 / 4, 1.0)?)?;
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

fn main() -> ExitCode {
    let factors: [(&str, Factor); 3] = [
        ("into_lu", |a| a.into_lu().map(drop)),
        ("into_cholesky", |a| a.into_cholesky().map(drop)),
        ("into_qr", |a| a.into_qr().map(drop)),
    ];
    let required = std::env::var("ORTHANT_REQUIRE").unwrap_or_default();
    let engines = [("native", false), ("mkl", Cpu::mkl().is_err() && !required.contains("mkl"))];
    let trials = engines.into_iter().flat_map(|(engine, absent)| {
        factors.map(|(name, factor)| {
            let name = format!("{engine}::{name}_peaks_within_a_tenth_above_the_matrix");
            let run = move || Ok(peaks_within_a_tenth_above_the_matrix(engine, factor)?);
            Trial::test(name, run).with_ignored_flag(absent)
        })
    });
    // The counts are the whole process's.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}
