//! A loop that is slowed by transfers, the profile that shows it, and the cure.
//!
//! `cargo run --release --example transfers -- --device cuda`

mod common;

use orthant::prelude::*;

type M = Matrix<f32, AnyDevice>;

fn through_the_host(w: &M, mut x: M, steps: usize) -> Result<M> {
    for _ in 0..steps {
        let y = w.matmul(&x)?.to_cpu()?;
        x = y.tanh().eval()?.to(w.device())?;
    }
    Ok(x)
}

fn on_the_device(w: &M, mut x: M, steps: usize) -> Result<M> {
    for _ in 0..steps {
        x.update(|x| (w * x).tanh())?;
    }
    Ok(x)
}

fn main() -> std::process::ExitCode {
    common::run(false, |device, _| {
        let (mut w, mut x) = (device.zeros(512, 512)?, device.zeros(512, 4096)?);
        w.fill_normal(1)?;
        x.fill_normal(2)?;
        for iterate in [through_the_host, on_the_device] {
            // The first step compiles kernels and starts libraries.
            let start = iterate(&w, x.try_clone()?, 1)?;
            println!("\n{}", device.profile(|| iterate(&w, start, 200))?.1);
        }
        device.forbid_transfers(|| on_the_device(&w, x, 1)).map(drop)
    })
}
