//! Orthant's side of `scripts/peers/compare.py`: `peers [--small] DEVICE [WORK...]`.
//!
//! For each work it prints a line of JSON with the sizes, the best time, and a number from the
//! result that the peer must match. To add one, write a function here and its twin in the script.

#![allow(dead_code, clippy::duplicate_mod, reason = "each example brings its `main`")]

#[path = "../examples/kalman.rs"]
mod kalman;
#[path = "../examples/kmeans.rs"]
mod kmeans;

use std::time::{Duration, Instant};

use orthant::kind::One;
use orthant::prelude::*;
use serde_json::{Value, json};

/// Takes the device, and whether to use a small size.
type Work = fn(&AnyDevice, bool) -> Result<Value>;

const WORKS: [(&str, Work); 10] = [
    ("elementwise", elementwise),
    ("kmeans", kmeans_loop),
    ("kalman", kalman_loop),
    ("svd", |device, small| svd(device, if small { [200, 200, 1] } else { [4096, 4096, 1] })),
    ("svd_repeated", |device, small| {
        svd(device, if small { [200, 200, 2] } else { [4096, 4096, 2] })
    }),
    ("svd_tall", |device, small| {
        svd(device, if small { [9000, 16, 1] } else { [1 << 20, 128, 1] })
    }),
    ("upload", |device, small| transfer(device, small, true)),
    ("download", |device, small| transfer(device, small, false)),
    ("small_product", small_product),
    ("batch_solve", batch_solve),
];

/// After one run to warm up, a work runs at least this often and this long. The script does the same.
const LEAST_RUNS: usize = 3;
const LEAST_TIME: Duration = Duration::from_millis(400);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (flags, words): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|a| a.starts_with('-'));
    // `cargo test` gives no arguments.
    let small = flags.iter().any(|flag| flag == "--small") || flags.len() + words.len() == 0;
    let device: AnyDevice = words.first().map_or("cpu", String::as_str).parse()?;
    let chosen: Vec<_> = words.iter().skip(1).map(String::as_str).collect();
    for name in if chosen.is_empty() { WORKS.map(|(name, _)| name).into() } else { chosen } {
        let (_, work) =
            WORKS.iter().find(|work| work.0 == name).ok_or(format!("no work {name}"))?;
        let mut line = work(&device, small)?;
        (line["work"], line["engine"]) = (name.into(), device.info().to_string().into());
        println!("{line}");
    }
    Ok(())
}

/// The shortest time in seconds, and the last result.
fn best<R>(device: &AnyDevice, mut run: impl FnMut() -> Result<R>) -> Result<(f64, R)> {
    let mut result = run()?;
    device.synchronize()?;
    let (begun, mut times) = (Instant::now(), Vec::new());
    while times.len() < LEAST_RUNS || begun.elapsed() < LEAST_TIME {
        drop(result);
        let start = Instant::now();
        result = run()?;
        device.synchronize()?;
        times.push(start.elapsed().as_secs_f64());
    }
    Ok((times.into_iter().fold(f64::INFINITY, f64::min), result))
}

/// Numbers in [0, 1), by a formula that every peer can repeat.
fn noise(device: &AnyDevice, len: usize, seed: f64) -> Result<Expr<'static, f64, AnyDevice, One>> {
    let places = device.arange(len)?.cast::<f64>().eval()?;
    Ok(((places + seed).sin().abs() * 43758.5453).fract())
}

fn elementwise(device: &AnyDevice, small: bool) -> Result<Value> {
    let len = 1
        << if small {
            16
        } else if device.is_host() {
            25
        } else {
            27
        };
    let input = |seed| noise(device, len, seed)?.eval();
    let (x, y, z) = (input(0.25)?, input(0.5)?, input(0.75)?);
    let (seconds, result) = best(device, || ((-x.mul_elem(&y)).exp() + 2.0 * &z - 1.0).eval())?;
    Ok(json!({ "sizes": { "length": len }, "seconds": seconds, "check": result.mean()? }))
}

fn kmeans_loop(device: &AnyDevice, small: bool) -> Result<Value> {
    let (count, dims, k, rounds) = if small { (2000, 16, 10, 3) } else { (14_641, 64, 292, 50) };
    let points = noise(device, count * dims, 0.0)?.cast::<f32>().reshape((count, dims)).eval()?;
    let (seconds, found) =
        best(device, || kmeans::kmeans(&points, &points.slice(..k, ..), rounds))?;
    let sizes = json!({ "count": count, "dims": dims, "k": k, "rounds": rounds });
    Ok(json!({ "sizes": sizes, "seconds": seconds, "check": found.inertia }))
}

fn kalman_loop(device: &AnyDevice, small: bool) -> Result<Value> {
    let (filters, steps) = if small { (100, 5) } else { (10_000, 50) };
    let z = noise(device, filters * 2 * steps, 0.0)?.reshape((filters, 2, steps)).eval()?;
    let model = kalman::tracking(device)?;
    let (seconds, x) = best(device, || {
        let [mut x, mut p] = kalman::ignorance(device, filters)?;
        kalman::kalman(&model, &z, &mut x, &mut p).map(|()| x)
    })?;
    let sizes = json!({ "filters": filters, "steps": steps });
    Ok(json!({ "sizes": sizes, "seconds": seconds, "check": x.norm()? }))
}

/// Each column comes `repeats` times.
fn svd(device: &AnyDevice, [rows, cols, repeats]: [usize; 3]) -> Result<Value> {
    let distinct =
        (noise(device, rows * cols / repeats, 0.0)? - 0.5).reshape((rows, cols / repeats));
    let a = distinct.kron(Matrix::from_fn(1, repeats, |_, _| 1.0).to(device)?).eval()?;
    let (seconds, svd) = best(device, || a.svd())?;
    let sizes = json!({ "rows": rows, "cols": cols, "repeats": repeats });
    Ok(json!({ "sizes": sizes, "seconds": seconds, "check": svd.s().sum()? }))
}

/// Between ordinary memory and the device, into a new array.
fn transfer(device: &AnyDevice, small: bool, up: bool) -> Result<Value> {
    let len = if small { 1 << 16 } else { 1 << 27 };
    let there = noise(device, len, 0.0)?.eval()?;
    let (seconds, check) = if up {
        let here = there.to_cpu()?;
        best(device, || here.to(device)).and_then(|(seconds, x)| Ok((seconds, x.mean()?)))
    } else {
        best(device, || there.to_cpu()).and_then(|(seconds, x)| Ok((seconds, x.mean()?)))
    }?;
    Ok(json!({ "sizes": { "length": len }, "seconds": seconds, "check": check }))
}

fn small_product(device: &AnyDevice, small: bool) -> Result<Value> {
    let (n, calls) = (16, if small { 10 } else { 1000 });
    let a = noise(device, n * n, 0.0)?.reshape((n, n)).eval()?;
    let (seconds, c) = best(device, || (1..calls).try_fold(a.matmul(&a)?, |_, _| a.matmul(&a)))?;
    Ok(json!({ "sizes": { "n": n, "calls": calls }, "seconds": seconds, "check": c.sum()? }))
}

fn batch_solve(device: &AnyDevice, small: bool) -> Result<Value> {
    let (count, n) = (if small { 100 } else { 100_000 }, 8);
    let eye = device.identity::<f64>(n)?;
    let a = (noise(device, count * n * n, 0.0)?.reshape((count, n, n)) + &eye * n as f64).eval()?;
    let b = noise(device, count * n, 0.5)?.reshape((count, n, 1)).eval()?;
    let (seconds, x) = best(device, || a.solve(&b))?;
    Ok(json!({ "sizes": { "count": count, "n": n }, "seconds": seconds, "check": x.sum()? }))
}
