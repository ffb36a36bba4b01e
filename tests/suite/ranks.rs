//! The card of each rank. The variables must be set from the start, so each case is a process.

use std::env;
use std::process::Command;

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;

/// Holds the case's number in a process that runs one case.
const CASE: &str = "ORTHANT_TEST_RANK_CASE";

type Case = (&'static str, fn() -> Result<()>);

pub fn register(suite: &mut Suite) {
    on_engine!(suite, "cuda", each_rank_takes_its_card_and_shares_only_on_request);
    on_engine!(suite, "native", a_rank_that_is_unknown_is_refused);
}

/// Runs the test `name` again for each case, with that case's variables.
fn in_processes(name: &str, cases: &[Case]) -> Result<()> {
    if let Ok(case) = env::var(CASE) {
        return cases[case.parse::<usize>().unwrap()].1();
    }
    for (case, (settings, _)) in cases.iter().enumerate() {
        let mut command = Command::new(env::current_exe().unwrap());
        let of_a_launcher = |name: &str| {
            ["OMPI_", "MPI_", "PMI_", "SLURM_"].iter().any(|start| name.starts_with(start))
        };
        for (name, _) in env::vars_os().filter(|(name, _)| of_a_launcher(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command.envs(settings.split(' ').filter_map(|setting| setting.split_once('=')));
        let output = command.env(CASE, case.to_string()).args(["--exact", name]).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("ok. 1 passed"), "{settings}: {output:?}");
    }
    Ok(())
}

fn is_the_first_card(gpu: Gpu) -> Result<()> {
    let (a, b) = (vector![1.0, 2.0].to(&gpu)?, vector![3.0, 4.0].to(&Gpu::new(0)?)?);
    assert_eq!((&a + &b).eval()?.to_cpu()?, vector![4.0, 6.0]);
    Ok(())
}

fn shares_only_on_request() -> Result<()> {
    assert_fails(Gpu::for_local_rank(), "InvalidArgument", "ranks on this machine would share");
    is_the_first_card(Gpu::builder_for_local_rank().share_cards(true).build()?)
}

fn each_rank_takes_its_card_and_shares_only_on_request(_: &AnyDevice) -> Result<()> {
    let first = || is_the_first_card(Gpu::for_local_rank()?);
    in_processes(
        "cuda::ranks::each_rank_takes_its_card_and_shares_only_on_request",
        &[
            ("OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1 SLURM_LOCALID=99", first),
            ("SLURM_LOCALID=3 SLURM_GPUS_PER_TASK=1 CUDA_VISIBLE_DEVICES=0", first),
            ("MPI_LOCALRANKID=1 CUDA_VISIBLE_DEVICES=0", shares_only_on_request),
            ("PMI_LOCAL_RANK=0 PMI_LOCAL_SIZE=99", shares_only_on_request),
        ],
    )
}

fn a_rank_that_is_unknown_is_refused(_: &AnyDevice) -> Result<()> {
    let refused = || {
        assert_fails(Gpu::for_local_rank(), "InvalidArgument", "SLURM_LOCALID");
        let built = Gpu::builder_for_local_rank().host_fallback(true).build();
        assert_fails(built, "InvalidArgument", "SLURM_LOCALID");
        Ok(())
    };
    let cases: [Case; 2] = [("SLURM_LOCALID=first", refused), ("PMI_SIZE=2", refused)];
    in_processes("native::ranks::a_rank_that_is_unknown_is_refused", &cases)
}
