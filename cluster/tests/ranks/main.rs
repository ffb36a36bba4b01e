//! Runs jobs of one to four ranks on this machine. Each job is this program again, under `mpirun`.
//!
//! A test is listed as `mpi::scalapack::fact`. Those of an absent pair are ignored. If
//! `ORTHANT_REQUIRE` names `mpi`, those of Open MPI fail instead; MKL's only if it also names `mkl`.

#[allow(dead_code)]
#[path = "../../../tests/suite/judge.rs"]
mod judge;
#[allow(dead_code)]
#[path = "../../../tests/suite/support.rs"]
mod support;

mod command;
mod files;
mod jobs;
mod launch;
mod lives;
mod refusals;
mod results;

use std::env;
use std::process::ExitCode;

use launch::Setup;
use libtest_mimic::{Arguments, Trial};
use orthant_locate::Family;

fn main() -> ExitCode {
    if let Ok(job) = env::var(launch::JOB) {
        return jobs::run(&job);
    }
    let mut trials = Vec::new();
    let mut add = |setup: &Setup, name: &str, can_run: bool, test: Box<dyn Fn(&Setup) + Send>| {
        let (name, ignored) = (format!("{}::{name}", setup.name), setup.is_ignored() || !can_run);
        let setup = setup.clone();
        let run = move || {
            test(&setup);
            Ok(())
        };
        trials.push(Trial::test(name, run).with_ignored_flag(ignored));
    };
    let job =
        |name: &'static str, ranks| Box::new(move |setup: &Setup| _ = setup.passes(ranks, name));
    macro_rules! tests {
        ($setup:expr, $can_run:expr, $module:ident: $($test:ident),+) => {
            $(add($setup, stringify!($test), $can_run, Box::new($module::$test));)+
        };
    }
    let [system, mkl] = [false, true].map(|mkl| Setup::find(Family::OpenMpi, mkl));
    let [mpich, mpich_mkl] = [false, true].map(|mkl| Setup::find(Family::Mpich, mkl));
    // MPICH's ranks never yield while they wait, so more than two would crawl on two cores.
    for (setup, counts) in
        [(&system, &[1, 2, 3, 4][..]), (&mkl, &[1, 4]), (&mpich, &[2]), (&mpich_mkl, &[2])]
    {
        for &ranks in counts {
            add(setup, &format!("results_and_refusals_on_{ranks}"), true, job("all", ranks));
        }
        add(setup, "mkl_may_be_used_first", mkl.is_found(), job("after_mkl", 2));
    }
    // These take most of a minute, so they run only with `--ignored`.
    add(&system, "many_shapes_on_4", false, job("sweep", 4));
    add(&mkl, "many_shapes_on_4", false, job("sweep", 4));
    let has_data = jobs::data_folder().is_some();
    add(&system, "real_matrices_on_2", has_data, job("real_data", 2));
    add(&mkl, "real_matrices_on_4", has_data, job("real_data", 4));
    for setup in [&system, &mpich] {
        tests!(setup, true, lives: a_panic_ends_the_job, a_rank_that_leaves_fails_the_others);
        tests!(setup, true, lives: a_started_mpi_is_joined, a_mismatched_scalapack_is_refused);
    }
    tests!(&system, mpich.is_found(), lives: the_launcher_of_another_mpi_is_refused);
    tests!(&system, true, lives: four_ranks_each_need_under_two_fifths_of_the_memory);
    tests!(&system, true, lives: the_doctor_names_the_libraries_in_use);
    tests!(&system, true, command: each_command_writes_its_result, a_failure_is_told_once);
    trials.push(Trial::test("without_mpi_the_cure_is_named", || {
        command::without_mpi_the_cure_is_named();
        Ok(())
    }));
    // Two jobs at once would only wait for each other.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials).exit_code()
}
