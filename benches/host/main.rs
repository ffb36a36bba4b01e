//! The host engines beside direct calls to MKL and to faer, in `f64` and with all checks on.
//!
//! `cargo bench --bench host` prints Markdown tables, in which a ratio is the peer's time over
//! Orthant's. Further arguments pick the cases whose names hold one of them, such as `lu/256` or
//! `batch`; `--cap SECONDS` sets the time for each case. Without cargo's `--bench`, the sizes are
//! tiny and the ratios mean nothing.

mod batches;
mod compare;
mod faer_calls;
mod mkl_calls;
#[path = "../shared/mod.rs"]
mod shared;
mod single;

use std::process::ExitCode;

fn main() -> ExitCode {
    let Some(plan) = compare::Plan::from_arguments() else {
        eprintln!("usage: host [--bench] [--cap SECONDS] [FILTER...]");
        return ExitCode::from(2);
    };
    // SAFETY: no other thread has started.
    unsafe { std::env::set_var("KMP_BLOCKTIME", compare::SPIN.as_millis().to_string()) };
    match orthant::Cpu::mkl() {
        Ok(mkl) => {
            single::squares(&plan, &mkl);
            single::tall(&plan, &mkl);
            batches::run(&plan);
        }
        Err(reason) => eprintln!("nothing to compare with: {reason}"),
    }
    ExitCode::SUCCESS
}
