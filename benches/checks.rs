//! What the checks cost on each engine that is present: `cargo bench --bench checks`.
//!
//! The modes take turns, and each time is the least of its rounds. Arguments pick engines.

use std::time::Instant;

use orthant::Checks;
use orthant::engine::call::Gemm;
use orthant::engine::{Engine, Host, Native, Operand, Threads};
use orthant::prelude::*;

const ORDER: usize = 2048;

type Work<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

fn least_seconds<const N: usize>(rounds: usize, mut works: [Work<'_>; N]) -> Result<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (work, least) in works.iter_mut().zip(&mut least) {
            let start = Instant::now();
            work()?;
            *least = least.min(start.elapsed().as_secs_f64());
        }
    }
    Ok(least)
}

fn product<'a, T: Scalar>(device: &AnyDevice, checks: Checks, beta: f64) -> Result<Work<'a>> {
    let device = device.with_checks(checks)?;
    let (mut a, mut c) = (device.zeros::<T>(ORDER, ORDER)?, device.zeros::<T>(ORDER, ORDER)?);
    a.fill_normal(1)?;
    Ok(Box::new(move || {
        c.gemm(T::from_f64(1.0), &a, &a, T::from_f64(beta))?;
        device.synchronize()
    }))
}

fn finite_check<T: Scalar>(device: &AnyDevice, name: &str, beta: f64) -> Result<()> {
    let with = |checks| product::<T>(device, checks, beta);
    let rounds = if device.is_host() { 4 } else { 100 };
    let [off, on] =
        least_seconds(rounds, [with(Checks::off())?, with(Checks::off().finite(true))?])?;
    let (engine, percent) = (device.info().name, 100.0 * (on / off - 1.0));
    println!("{engine}, {name}, beta {beta}: {:.3} ms, finite {percent:+.1}%", 1e3 * off);
    Ok(())
}

/// The whole gate with the checks off, beside the engine alone.
fn switched_off() -> Result<()> {
    let cpu = Cpu::builder().native().threads(1).checks(Checks::off()).build()?;
    let (mut a, mut c) = (cpu.zeros::<f64>(256, 256)?, cpu.zeros::<f64>(256, 256)?);
    a.fill_normal(1)?;
    let input = Operand::matrix(a.as_slice().expect("it is packed").as_ptr().cast_mut(), 256, 256);
    // The same memory for both, since its place moves the time by more than the gate does.
    let out = Operand::matrix(c.as_mut_ptr(), 256, 256);
    let call = Gemm { alpha: c64::ONE, a: input, b: input, beta: c64::ZERO, c: out };
    let engine = Host::new(&Native, Threads::One);
    // SAFETY: the operands are packed matrices that outlive the calls, and the two sides take turns.
    let alone = Box::new(|| unsafe { engine.run(&call.into()) });
    let [alone, gated] = least_seconds(3000, [alone, Box::new(|| c.gemm(1.0, &a, &a, 0.0))])?;
    println!(
        "native, order 256: {:.1} µs, gate {:+.2}%",
        1e6 * alone,
        100.0 * (gated / alone - 1.0)
    );
    Ok(())
}

fn main() -> Result<()> {
    let picked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_picked = |name: &&str| picked.is_empty() || picked.iter().any(|word| word == name);
    switched_off()?;
    for device in ["native", "mkl", "cuda"].into_iter().filter(is_picked).flat_map(str::parse) {
        finite_check::<f64>(&device, "f64", 0.0)?;
        finite_check::<f64>(&device, "f64", 1.0)?;
        finite_check::<f32>(&device, "f32", 0.0)?;
    }
    Ok(())
}
