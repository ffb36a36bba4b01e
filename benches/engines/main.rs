//! The GPU engine beside direct calls to cuBLAS and cuSOLVER, in `f64` and with all checks on;
//! and the cost of falling back from the shortcut for batches.
//!
//! A filter such as `cargo bench --bench engines -- cuda/lu` picks cases, and a table of ratios ends
//! the run. The host engines have the benches `host` and `routines`.

mod compare;
mod cuda;
mod fallback;
#[path = "../shared/mod.rs"]
mod shared;

fn main() {
    let mut bench = compare::Bench::new();
    cuda::register(&mut bench);
    fallback::register(&mut bench);
    bench.finish();
}
