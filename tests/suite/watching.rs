//! Profiles, traces and limits on each engine, and how it goes on after a failure.

use std::path::Path;
use std::{fs, thread};

use orthant::prelude::*;
use serde_json::Value;

use crate::harness::Suite;
use crate::judge::assert_fails;

pub fn register(suite: &mut Suite) {
    for_engines!(
        suite,
        a_profile_has_the_textbook_counts,
        a_profile_names_the_algorithm,
        a_trace_has_each_call_and_transfer,
        only_a_gpu_has_transfers_to_forbid,
        the_memory_is_back_after_each_failure,
        sixteen_threads_share_a_device_within_a_limit,
    );
    on_engine!(suite, "cuda", a_gpu_gives_joules_or_says_why_not);
}

/// A new handle to the same engine.
fn rebuilt(device: &AnyDevice, limit: usize, trace: Option<&Path>) -> Result<AnyDevice> {
    let cpu = match device.info().name.as_str() {
        "native" => Cpu::builder().native(),
        "mkl" => Cpu::builder().mkl(),
        _ => {
            let gpu = Gpu::builder(0).memory_limit(limit);
            return Ok(trace.into_iter().fold(gpu, |gpu, file| gpu.trace(file)).build()?.into());
        }
    };
    Ok(trace.into_iter().fold(cpu.memory_limit(limit), |cpu, file| cpu.trace(file)).build()?.into())
}

/// What runs a large product.
fn library(device: &AnyDevice) -> &'static str {
    match device.info().name.as_str() {
        "native" => "native",
        "mkl" => "MKL",
        _ => "cuBLAS",
    }
}

fn noise(device: &AnyDevice, rows: usize, cols: usize) -> Result<Matrix<f64, AnyDevice>> {
    let mut a = device.zeros(rows, cols)?;
    a.fill_normal((rows + cols) as u64).map(|()| a)
}

fn a_profile_has_the_textbook_counts(device: &AnyDevice) -> Result<()> {
    let (a, b, mut c) =
        (noise(device, 100, 60)?, noise(device, 60, 100)?, noise(device, 100, 100)?);
    let (mean, picks) = (device.zero_vector::<f64>(60)?, device.arange(5)?);
    let (_, profile) = device.profile(|| {
        (0..3).try_for_each(|_| a.matmul(&b).map(drop))?;
        c.gemm(1.0, &a, &b, 1.0)?;
        c.hermitian_mut(Uplo::Lower).rank_update(1.0, &a, 0.0)?;
        (&a - mean.broadcast_rows()).eval()?;
        a.take_rows(&picks).sum()
    })?;
    for (name, calls, flops, entries) in [
        ("matmul", 3, 3.6e6, 3 * 22_000),
        ("gemm", 1, 1.2e6, 32_000),
        ("rank_update", 1, 6e5, 6000 + 5050),
        ("eval", 1, 6e3, 12_060),
    ] {
        let row = profile.operations.iter().find(|row| row.name == name).expect(name);
        assert_eq!((row.calls, row.flops, row.bytes), (calls, flops, 8 * entries), "{name}");
        assert!(row.seconds > 0.0 && row.seconds < profile.seconds, "{profile}");
        let peak = [("matmul", 80_000), ("eval", 48_000)].into_iter().find(|pair| pair.0 == name);
        assert_eq!(row.peak_bytes, peak.map_or(0, |pair| pair.1), "{name}");
    }
    let gather = profile.operations.iter().find(|row| row.name == "sum").expect("sum");
    assert!(gather.bytes < 8 * 6000 / 4, "only five rows are read: {gather:?}");
    assert_eq!((profile.peak_bytes, profile.operations.len()), (80_000, 5));
    Ok(())
}

fn a_profile_names_the_algorithm(device: &AnyDevice) -> Result<()> {
    let of = |work: &dyn Fn() -> Result<()>| {
        device.profile(work).map(|(_, mut profile)| profile.operations.remove(0).algorithms)
    };
    let (a, tiny) = (noise(device, 130, 130)?, device.zero_batch::<f64>(100, 3, 3)?);
    assert_eq!(of(&|| a.matmul(&a).map(drop))?, [library(device)]);
    assert_eq!(of(&|| tiny.matmul(&tiny).map(drop))?, ["own kernel"]);
    assert_eq!(of(&|| a.solve(&a.col(0)).map(drop))?[0], "LU");
    let method = if device.is_host() { "engine's SVD" } else { "polar iteration" };
    assert!(of(&|| a.svd().map(drop))?.contains(&method));
    // The host shares these among its threads.
    let many = device.zero_batch::<f64>(40, 130, 130)?;
    assert!(of(&|| many.matmul(&many).map(drop))?.contains(&library(device)));
    Ok(())
}

fn a_trace_has_each_call_and_transfer(device: &AnyDevice) -> Result<()> {
    let folder = tempfile::tempdir().expect("a folder");
    let traced = rebuilt(device, usize::MAX, Some(&folder.path().join("run.json")))?;
    let a = Matrix::<f32>::identity(200).to(&traced)?;
    assert_eq!(a.matmul(&a)?.to_cpu()?, Matrix::identity(200));
    traced.synchronize()?;

    // Under a launcher, the name has the rank in it.
    let file = fs::read_dir(folder.path()).and_then(|mut files| files.next().expect("a trace"));
    let trace: Value = serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap();
    let of = |category: &str| -> Vec<&Value> {
        trace["traceEvents"].as_array().unwrap().iter().filter(|e| e["cat"] == category).collect()
    };
    let gemm = &of("call").into_iter().find(|event| event["name"] == "gemm").expect("gemm")["args"];
    assert_eq!([&gemm["engine"], &gemm["algorithm"]], [&device.info().name, library(device)]);
    assert_eq!([&gemm["flops"], &gemm["bytes"]], [16_000_000, 320_000]);
    assert!(gemm["device_us"].as_f64() > Some(0.0));
    let moved: Vec<_> = of("transfer").iter().map(|event| &event["name"]).collect();
    assert_eq!(moved, if device.is_host() { &[][..] } else { &["upload", "download"] });
    assert!(of("operation").iter().any(|event| event["name"] == "matmul"));

    let absent = folder.path().join("absent").join("run.json");
    assert_fails(rebuilt(device, usize::MAX, Some(&absent)), "Io", "the trace cannot be written");
    Ok(())
}

fn only_a_gpu_has_transfers_to_forbid(device: &AnyDevice) -> Result<()> {
    let a = device.identity::<f64>(4)?;
    assert_eq!(device.forbid_transfers(|| a.inv()?.norm())?, 2.0);
    match device.forbid_transfers(|| a.to_cpu()) {
        allowed if device.is_host() => assert_eq!(allowed?, Matrix::identity(4)),
        refused => {
            assert!(matches!(
                &refused,
                Err(Error::TransferForbidden { location, .. }) if location.file() == file!()
            ));
            assert_fails(refused, "TransferForbidden", "to_cpu: a download of 128 bytes");
        }
    }
    Ok(())
}

fn the_memory_is_back_after_each_failure(device: &AnyDevice) -> Result<()> {
    const ORDER: usize = 40;
    const BYTES: usize = 8 * ORDER * ORDER;
    let mut outcomes = Vec::new();
    // Each limit stops the driver at another of its allocations, until one lets it through.
    for spare in (0..12).map(|halves| halves * BYTES / 2) {
        let device = rebuilt(device, BYTES + spare, None)?;
        let a = device.identity::<f64>(ORDER)?;
        outcomes.push(match a.inv() {
            Err(Error::OutOfMemory { requested, free: Some(free), .. }) if requested > free => {
                false
            }
            inverse => {
                inverse?.to_cpu().map(|got| assert_eq!(got, Matrix::identity(ORDER))).is_ok()
            }
        });
        assert_fails(a.slice(1.., ..).inv(), "Shape", "39×40");
        let all = device.zero_vector::<f64>(spare / 8)?;
        let full = format!("out of memory: asked for {BYTES} bytes with 0 free");
        assert_fails(a.try_clone(), "OutOfMemory", &full);
        drop((all, a));
        assert_eq!(device.identity::<f64>(4)?.norm()?, 2.0);
    }
    assert!(outcomes.is_sorted() && !outcomes[0] && outcomes[11], "{outcomes:?}");

    // No machine has a pebibyte.
    let beyond = device.zero_vector::<f64>(1 << 47).err();
    assert!(matches!(beyond, Some(Error::OutOfMemory { requested, free, .. })
        if requested == 1 << 50 && (free.is_some() || !cfg!(target_os = "linux"))));
    assert_eq!(device.identity::<f64>(4)?.inv()?.norm()?, 2.0);
    Ok(())
}

fn sixteen_threads_share_a_device_within_a_limit(device: &AnyDevice) -> Result<()> {
    const LIMIT: usize = 4 << 20;
    const ROUNDS: usize = 10;
    let device = rebuilt(device, LIMIT, None)?;
    let a = (noise(&device, 40, 40)? + device.identity(40)? * 40.0).eval()?;
    let work = |thread: usize| {
        (0..ROUNDS).try_for_each(|round| {
            let want = Vector::from_fn(40, |i| (i + round + 100 * thread) as f64);
            let x = a.solve(&a.matmul(&want.to(&device)?)?)?.to_cpu()?;
            assert!((&x - &want).norm()? <= 1e-13 * want.norm()?);
            assert_fails(device.zeros::<f64>(1000, 1000), "OutOfMemory", "8000000 bytes");
            Ok(())
        })
    };
    let run = || {
        thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|thread| scope.spawn(move || work(thread))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })
    };
    run()?;
    let (_, profile) = device.profile(run)?;
    let solves = profile.operations.iter().find(|row| row.name == "solve").expect("solve");
    assert_eq!(solves.calls, 16 * ROUNDS);
    drop(a);
    device.zero_vector::<f64>(LIMIT / 8).map(drop)
}

fn a_gpu_gives_joules_or_says_why_not(gpu: &AnyDevice) -> Result<()> {
    let (a, mut c) = (noise(gpu, 1024, 1024)?, gpu.zeros(1024, 1024)?);
    c.gemm(1.0, &a, &a, 0.0)?;
    let (_, short) = gpu.profile(|| Ok(()))?;
    assert!(short.joules.is_none() && short.to_string().contains("energy not available ("));
    let (_, long) = gpu.profile(|| {
        let start = std::time::Instant::now();
        while start.elapsed().as_secs_f64() < 1.0 {
            c.gemm(1.0, &a, &a, 0.0)?;
        }
        Ok(())
    })?;
    match long.joules {
        Some(joules) => assert!((2.0..2000.0).contains(&(joules / long.seconds)), "{long}"),
        None => assert!(!long.to_string().contains("too short"), "{long}"),
    }
    Ok(())
}
