//! Each engine beside direct calls to its library, in `f64` and with all checks on.
//!
//! `cargo bench -- native`, `-- mkl`, `-- cuda` or `-- cpu` picks an engine; a longer filter such as
//! `mkl/lu` picks cases. A table of ratios ends the run.

mod compare;
mod cuda;
mod eigen;
mod factors;
mod mkl;
mod native;
mod ours;

fn main() {
    let mut bench = compare::Bench::new();
    native::register(&mut bench);
    mkl::register(&mut bench);
    eigen::register(&mut bench);
    factors::register(&mut bench);
    cuda::register(&mut bench);
    bench.finish();
}
