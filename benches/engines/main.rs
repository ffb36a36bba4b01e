//! Each engine beside direct calls to its library, in `f64` and with all checks on.
//!
//! `cargo bench --bench engines -- cuda` picks an engine; a longer filter such as `cuda/lu` picks
//! cases. A table of ratios ends the run. The host's main routines are in the bench `host`.

mod compare;
mod cuda;
mod eigen;
mod factors;
mod mkl;
mod ours;

fn main() {
    let mut bench = compare::Bench::new();
    eigen::register(&mut bench);
    factors::register(&mut bench);
    cuda::register(&mut bench);
    bench.finish();
}
