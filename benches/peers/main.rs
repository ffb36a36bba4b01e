//! Orthant's side of `scripts/peers/compare.py`, which starts it as `peers DEVICE`.
//!
//! Each line of its input is a JSON object with a `work` and its sizes. It answers with a line that
//! holds the best time, and a number from the result that the peers must match.

#![allow(dead_code, clippy::duplicate_mod, reason = "each example brings its `main`")]

mod algebra;
mod files;
#[path = "../../examples/kalman.rs"]
mod kalman;
#[path = "../../examples/kmeans.rs"]
mod kmeans;
mod programs;

use std::time::{Duration, Instant};

use orthant::kind::One;
use orthant::prelude::*;
use serde_json::{Value, json};

/// After one run to warm up, a work runs for at least this long. The script does the same.
const LEAST_TIME: Duration = Duration::from_millis(100);
/// And at least this often, until it has taken `ENOUGH_TIME`.
const LEAST_RUNS: usize = 3;
const ENOUGH_TIME: Duration = Duration::from_millis(500);

/// The shortest time in seconds, and the number to match.
type Outcome = Result<(f64, f64)>;

struct Case {
    device: AnyDevice,
    sizes: Value,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(device) = std::env::args().nth(1).filter(|word| !word.starts_with('-')) else {
        println!("`scripts/peers/compare.py` runs this benchmark.");
        return Ok(());
    };
    let device: AnyDevice = device.parse()?;
    for line in std::io::stdin().lines() {
        let case = Case { device: device.clone(), sizes: serde_json::from_str(&line?)? };
        let work = case.sizes["work"].as_str().unwrap_or_default();
        let run = algebra::find(work).or(programs::find(work)).or(files::find(work));
        let run = run.ok_or(format!("no work {work}"))?;
        let engine = device.info().to_string();
        match run(&case) {
            Ok((seconds, check)) => {
                println!("{}", json!({ "engine": engine, "seconds": seconds, "check": check }));
            }
            Err(error) => println!("{}", json!({ "engine": engine, "error": error.to_string() })),
        }
    }
    Ok(())
}

impl Case {
    /// A size that is not given is one.
    fn size(&self, name: &str) -> usize {
        self.sizes[name].as_u64().unwrap_or(1) as usize
    }

    /// Numbers in [0, 1), by a formula that every peer can repeat.
    fn noise(&self, len: usize, seed: f64) -> Result<Expr<'static, f64, AnyDevice, One>> {
        let places = self.device.arange(len)?.cast::<f64>().eval()?;
        Ok(((places + seed).sin().abs() * 43758.5453).fract())
    }

    /// Times `run`, and gives its last result to `check`.
    fn time<R>(
        &self,
        mut run: impl FnMut() -> Result<R>,
        check: impl FnOnce(R) -> Result<f64>,
    ) -> Outcome {
        let mut result = run()?;
        self.device.synchronize()?;
        let (begun, mut runs, mut best) = (Instant::now(), 0, f64::INFINITY);
        while begun.elapsed() < if runs < LEAST_RUNS { ENOUGH_TIME } else { LEAST_TIME } {
            drop(result);
            let start = Instant::now();
            result = run()?;
            self.device.synchronize()?;
            (runs, best) = (runs + 1, best.min(start.elapsed().as_secs_f64()));
        }
        Ok((best, check(result)?))
    }
}
