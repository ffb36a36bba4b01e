//! The engine on the MKL of this machine.

#[path = "../common/mod.rs"]
mod common;
mod guards;
mod routines;
mod spied;

use std::process::ExitCode;

/// Tests that need a process of their own, in which they must print nothing.
const SCENES: [(&str, fn()); 4] = [
    ("a_bad_argument_is_named_and_nothing_is_printed", guards::bad_arguments),
    ("qr_iteration_takes_over_when_divide_and_conquer_fails", spied::fallback),
    ("info_is_positive_when_no_method_converges", spied::no_convergence),
    ("mkl_gets_the_threads_of_the_call_and_one_inside_a_pool", spied::threads),
];

fn main() -> ExitCode {
    if let Some(scene) = common::scene() {
        SCENES.iter().find(|(name, _)| *name == scene).unwrap().1();
        return ExitCode::SUCCESS;
    }
    let scenes = SCENES.map(|(name, _)| {
        common::test(name, || assert_eq!(common::output(&mut common::child(name)), ""))
    });
    common::run(routines::trials().into_iter().chain(guards::trials()).chain(scenes).collect())
}
