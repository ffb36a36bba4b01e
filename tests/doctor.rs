//! The doctor's printed report, on made-up machines and on this one.
#![cfg(all(target_os = "linux", feature = "mkl", feature = "cuda"))]

#[allow(dead_code)]
#[path = "../engines/locate/tests/trees/tree.rs"]
mod tree;

use std::sync::Arc;

use orthant::EngineInfo;
use orthant::doctor::{Status, examine, examine_made_up};
use orthant::engine::{Call, Dtype, Host, Native, Routines, Threads, fail};
use orthant::prelude::*;
use orthant_locate::System;
use tree::{MULTIARCH, Tree, assert_says};

/// The report of a machine on which only the embedded engine starts, without the tree's root.
fn printed(tree: &Tree, system: &System) -> String {
    let reason = "it does not start; restart it; `orthant doctor` shows more";
    let open = |name: &str| match name {
        "native" => name.parse(),
        _ => Err(fail::unavailable("made up", reason)),
    };
    let root = tree.path("").display().to_string();
    examine_made_up(system, 0, &open).to_string().replace(root.trim_end_matches('/'), "")
}

/// The paragraph that starts with `title`.
fn section<'a>(report: &'a str, title: &str) -> &'a str {
    report.split("\n\n").find(|part| part.starts_with(title)).unwrap_or_default()
}

#[test]
fn wsl1_is_told_each_thing_that_is_missing_once() {
    let tree = Tree::wsl1();
    tree.write("/proc/cpuinfo", "processor\t: 0\nmodel name\t: Abacus 9\n");
    tree.library("/usr/lib/libm.so.6");
    let system =
        tree.system().with_var("WSL_DISTRO_NAME", "Ubuntu").with_var("OMP_NUM_THREADS", "3");
    let report = printed(&tree, &system);
    assert_says(&report, &["\nCPU: Abacus 9, "]);
    let want = "WSL: WSL1

native: working
  version    faer 0.24
  self-test  passed

mkl: absent
  problem    libmkl_rt not found
  looked in  /usr/lib
  cure       install it with `pip install --force-reinstall mkl` in an active virtual environment, \
or set ORTHANT_MKL_PATH to its folder

cuda: absent
  problem    WSL1 cannot reach a GPU
  cure       convert it with `wsl --set-version Ubuntu 2` in PowerShell
  problem    libcublas not found
  looked in  /usr/lib
  cure       install it with `pip install --force-reinstall nvidia-cublas nvidia-cusolver \
nvidia-cuda-nvrtc` in an active virtual environment, or set ORTHANT_CUDA_PATH to its folder

mpi: absent; only orthant-cluster needs it

Variables:
  OMP_NUM_THREADS=3 (threads: limits MKL, unless MKL_NUM_THREADS is set)";
    assert_eq!(report.splitn(3, '\n').last(), Some(want));
}

#[test]
fn wsl2_without_a_gpu_is_sent_to_windows_for_the_driver() {
    let tree = Tree::wsl2(false);
    let report = printed(&tree, &tree.system());
    assert_says(&report, &["WSL: WSL2 without a GPU"]);
    assert_says(
        &section(&report, "cuda: absent"),
        &["/dev/dxg", "driver in Windows", "`wsl --update`"],
    );
}

#[test]
fn wsl2_with_a_gpu_and_all_libraries_has_nothing_to_cure() {
    let tree = Tree::wsl2(true);
    tree.mkl(MULTIARCH, ".3");
    tree.cuda("/usr/local/cuda/lib64", 13);
    let report = examine_made_up(&tree.system(), 2, &|_| "native".parse()).to_string();
    let working = ["mkl: working", "cuda:0: working", "cuda:1: working"];
    assert_says(&report, &working);
    assert!(report.contains("WSL: WSL2 with a GPU") && !report.contains("problem"), "{report}");
}

#[test]
fn a_linux_driver_that_shadows_that_of_windows_is_a_warning() {
    let tree = Tree::wsl2(true);
    tree.library(&format!("{MULTIARCH}/libcuda.so.1"));
    let report = printed(&tree, &tree.system());
    let words = ["Linux driver /usr/lib/x86_64-linux-gnu/libcuda.so.1", "`sudo apt-get purge"];
    assert_says(&section(&report, "Warnings:"), &words);
}

#[test]
fn stubs_first_on_the_path_are_a_warning_and_no_driver() {
    let tree = Tree::new();
    tree.library("/cuda/stubs/libcuda.so.1");
    let report = printed(&tree, &tree.system().with_var("LD_LIBRARY_PATH", "/cuda/stubs:/a"));
    let words = ["/cuda/stubs/libcuda.so.1 is a stub", "`export LD_LIBRARY_PATH=/a`"];
    assert_says(&section(&report, "Warnings:"), &words);
    assert_says(&section(&report, "cuda: absent"), &["the NVIDIA driver, not found"]);
}

#[test]
fn mixed_versions_are_named() {
    let tree = Tree::new();
    tree.cuda("/opt/cuda/lib64", 13);
    tree.remove("/opt/cuda/lib64/libcusolver.so.12");
    tree.library("/opt/cuda/lib64/libcusolver.so.11");
    let report = printed(&tree, &tree.system());
    let words = ["mixed CUDA versions", "only /opt/cuda/lib64/libcusolver.so.11", "pip install"];
    assert_says(&section(&report, "cuda: absent"), &words);
}

#[test]
fn a_library_that_is_whole_but_does_not_start_gives_its_own_reason() {
    let tree = Tree::wsl2(true);
    tree.mkl(MULTIARCH, ".3");
    let report = printed(&tree, &tree.system());
    let reason = "  problem    it does not start\n  cure       restart it";
    assert_eq!(section(&report, "mkl"), format!("mkl: absent\n{reason}"));
    assert_says(&section(&report, "cuda"), &[reason, "libcublas not found"]);
}

#[test]
fn an_mpi_that_does_not_load_and_a_scalapack_for_another_are_named() {
    let tree = Tree::new();
    tree.library("/usr/lib/libmpi.so.40");
    tree.write("/usr/lib/libscalapack.so.2", tree::elf(&["libmpich.so.12"]));
    let report = printed(&tree, &tree.system());
    let words = ["library    /usr/lib/libmpi.so.40", "cannot be loaded", "was built for MPICH"];
    assert_says(&section(&report, "mpi: unfit"), &words);
}

/// Rounds the first entry of an f32 product as TF32 would, and has no SVD.
struct Sloppy;

// SAFETY: `Native` does the work, and only an entry of the result is changed.
unsafe impl Routines for Sloppy {
    fn describe(&self) -> EngineInfo {
        Native.describe()
    }

    unsafe fn run(&self, call: &Call<'_>, threads: &Threads) -> Result<()> {
        if matches!(call, Call::Svd(_)) {
            return Err(fail::unsupported("svd", "sloppy"));
        }
        // SAFETY: the contract is the same, and the product is not empty.
        unsafe {
            Native.run(call, threads)?;
            if let Call::Gemm(gemm) = call
                && gemm.c.dtype == Dtype::F32
            {
                *gemm.c.ptr.cast::<u32>() &= !0x1fff;
            }
        }
        Ok(())
    }
}

#[test]
fn the_self_test_names_lost_precision_and_errors() {
    let open =
        |_: &str| Ok(AnyDevice::from_engine(Arc::new(Host::new(&Sloppy, Threads::Ambient)), false));
    let report = examine_made_up(&Tree::new().system(), 0, &open).to_string();
    let failing = section(&report, "native: failing");
    assert_says(&failing, &["the f32 product has a relative error of 1.3e-6", "SVD fails: "]);
    assert_eq!(failing.matches("problem").count(), 2, "{failing}");
}

#[test]
fn each_engine_of_this_machine_works_or_says_why_not() {
    for engine in examine().engines {
        let starts = engine.name.parse::<AnyDevice>().is_ok();
        let want = if starts { Status::Working } else { Status::Absent };
        assert_eq!((engine.status, engine.findings.is_empty()), (want, starts), "{engine:?}");
        assert!(engine.libraries.iter().all(|file| file.exists()), "{engine:?}");
    }
}
