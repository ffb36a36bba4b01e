//! A product on which engines disagree, for docs/debugging.md. Its value is in range, but its sums
//! are so only if they are divided early enough.
//!
//! `ORTHANT_CHECK=shadow cargo run --example overflow -- --device native`

mod common;

use orthant::prelude::*;

fn main() -> std::process::ExitCode {
    common::run(false, |device, _| {
        let x = Matrix::from_fn(1000, 200, |i, j| 1e18 * (1 + (i + j) % 7) as f32).to(device)?;
        let y = x.reversed().try_clone()?;
        let moments = (x.t() * &y / 1000.0).eval()?;
        println!("the largest moment is {:e}", moments.max()?);
        Ok(())
    })
}
