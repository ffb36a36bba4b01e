//! Tests that need NVIDIA's libraries or a GPU. Without them they are ignored, or fail if
//! `ORTHANT_REQUIRE` names `nvrtc` or `cuda`.
//!
//! `ORTHANT_TEST_CUDA12` and `ORTHANT_TEST_CUDA13` name installations whose loading is tested.

mod factors;
mod libraries;
mod mats;
mod products;
mod runtime;
mod stand_ins;

use std::env;
use std::process::{Command, ExitCode, Output};
use std::sync::Arc;

use libtest_mimic::{Arguments, Trial};
use orthant_core::Dtype;
use orthant_cuda::Cuda;
use orthant_cuda::parts::{self, Compiler};

/// Names the part that this program plays when a test starts it again.
const ROLE: &str = "ORTHANT_TEST_ROLE";

/// Pairs each function with its name.
macro_rules! named {
    ($type:ty; $($function:path),* $(,)?) => { [$((stringify!($function), $function as $type)),*] };
}

fn main() -> ExitCode {
    match env::var(ROLE).as_deref() {
        Ok("load") => libraries::load_and_report(),
        Ok("bad arguments") => runtime::send_bad_arguments(),
        Ok("fork") => runtime::use_after_fork(),
        Ok("stand-in") => stand_ins::lose_the_stand_in(),
        _ => return libtest_mimic::run(&Arguments::from_args(), trials()).exit_code(),
    }
    ExitCode::SUCCESS
}

fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for major in [12, 13] {
        let variable = format!("ORTHANT_TEST_CUDA{major}");
        let folder = env::var(&variable).map_err(|error| format!("{variable}: {error}"));
        let name = format!("libraries::each_routine_of_cuda_{major}_loads");
        trials.push(trial(name, &format!("cuda{major}"), &folder, move |folder| {
            libraries::each_routine_loads(major, folder);
        }));
    }
    trials.push(trial("libraries::an_empty_folder_is_an_error".into(), "", &Ok(()), |()| {
        libraries::an_empty_folder_is_an_error();
    }));

    let cc = stand_ins::compiler();
    trials.push(trial("stand_ins::only_a_working_nvml_gives_joules".into(), "cc", &cc, |()| {
        stand_ins::only_a_working_nvml_gives_joules();
    }));
    let toolkit = cc.and_then(|()| {
        let found = orthant_locate::find_cuda(&orthant_locate::System::current());
        found.map(|found| found.cublas.with_file_name("")).map_err(|missing| missing.to_string())
    });
    let name = "stand_ins::a_card_recovers_until_it_is_lost".into();
    trials.push(trial(name, "cublas", &toolkit, |toolkit| {
        stand_ins::a_card_recovers_until_it_is_lost(toolkit).unwrap();
    }));

    let compiler = Compiler::find().map(Arc::new);
    for (name, source) in parts::sources() {
        trials.push(trial(
            format!("nvrtc::{name}_compiles"),
            "nvrtc",
            &compiler,
            move |compiler| {
                let image = compiler.image(&source, 90, None).unwrap_or_else(|log| panic!("{log}"));
                assert!(!image.is_empty());
            },
        ));
    }
    for (name, test) in named!(fn(&Compiler);
        libraries::a_compile_error_gives_the_log,
        libraries::a_damaged_cache_is_compiled_again,
        libraries::a_card_newer_than_nvrtc_gets_an_image,
    ) {
        trials.push(trial(name.into(), "nvrtc", &compiler, move |compiler| test(compiler)));
    }

    let gpu = Cuda::open(0).map_err(|error| error.to_string());
    for (name, test) in named!(fn(&Cuda);
        runtime::transfers_of_each_size_come_back_unchanged,
        runtime::reused_memory_is_zeroed_on_request,
        runtime::the_card_works_after_running_out_of_memory,
        runtime::a_failed_compile_leaves_the_card_working,
        runtime::streams_are_told_apart,
        runtime::a_missing_card_is_an_error,
        runtime::threads_share_an_engine,
        runtime::a_bad_argument_is_named_and_nothing_is_printed,
        runtime::use_after_fork_is_an_error,
        products::the_last_of_70_000_items_is_multiplied,
    ) {
        trials.push(trial(format!("cuda::{name}"), "cuda", &gpu, move |gpu| test(gpu)));
    }
    for (name, test) in named!(fn(&Cuda, Dtype, usize);
        products::gemm_takes_each_layout,
        products::herk_writes_one_triangle,
        products::triangular_calls_read_one_triangle,
        factors::lu_rebuilds_its_input_past_a_zero_pivot,
        factors::cholesky_rebuilds_its_input_or_names_the_pivot,
        factors::qr_rebuilds_its_input_and_keeps_its_reflectors,
        factors::eigh_rebuilds_its_input,
        factors::svd_rebuilds_its_input,
    ) {
        for dtype in [Dtype::F32, Dtype::F64, Dtype::C32, Dtype::C64] {
            // One item, a loop over items, and the batched routines.
            for items in [1, 2, 5] {
                let name = format!("cuda::{name}::{dtype}x{items}");
                trials.push(trial(name, "cuda", &gpu, move |gpu| test(gpu, dtype, items)));
            }
        }
    }
    trials
}

fn trial<T: Clone + Send + 'static>(
    name: String,
    need: &str,
    found: &Result<T, String>,
    test: impl FnOnce(&T) + Send + 'static,
) -> Trial {
    let required = env::var("ORTHANT_REQUIRE").unwrap_or_default();
    let ignored = found.is_err() && !required.split(',').any(|name| name.trim() == need);
    let found = found.clone();
    Trial::test(name, move || Ok(found.map(|found| test(&found))?)).with_ignored_flag(ignored)
}

/// Runs this program again, since libraries load once for a process and printing is per process.
fn play(role: &str, cuda_path: Option<&str>) -> Output {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(ROLE, role).envs(cuda_path.map(|path| ("ORTHANT_CUDA_PATH", path)));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output
}
