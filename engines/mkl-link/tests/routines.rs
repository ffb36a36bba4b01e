//! The engine's tests of its routines, on the linked MKL.

#[path = "../../mkl/tests/engine/routines/mod.rs"]
mod routines;

use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    let linked = cfg!(any(feature = "openmp", feature = "sequential"));
    #[cfg(any(feature = "openmp", feature = "sequential"))]
    orthant_mkl_link::install().unwrap();
    let trials =
        routines::trials().into_iter().map(|trial: Trial| trial.with_ignored_flag(!linked));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
