use orthant_locate::build::directives;
use orthant_locate::{System, find_cuda, find_mkl};

use crate::tree::{Tree, assert_says};

fn cargo(tree: &Tree) -> System {
    let triple = "x86_64-unknown-linux-gnu";
    let system = tree.system().with_var("HOST", triple).with_var("TARGET", triple);
    system.with_var("CARGO_FEATURE_MKL", "1").with_var("CARGO_FEATURE_CUDA", "1")
}

/// The hints and the warnings. Nothing else may be printed but what to watch.
fn outcome(system: &System) -> (String, Vec<String>) {
    let lines = directives(system);
    let after = |start| lines.iter().filter_map(move |l| l.strip_prefix(start).map(String::from));
    let hints: Vec<_> = after("cargo::rustc-env=ORTHANT_LIBRARY_HINTS=").collect();
    let warnings: Vec<_> = after("cargo::warning=").collect();
    let known = after("cargo::rerun-if-").count() + warnings.len();
    assert_eq!((hints.len(), lines.len()), (1, known + 1));
    (hints.concat(), warnings)
}

#[test]
fn with_nothing_to_cure_the_build_is_silent() {
    for tree in [Tree::new(), Tree::wsl1(), Tree::wsl2(false), Tree::wsl2(true)] {
        tree.mkl("/usr/lib", ".3");
        let system = cargo(&tree).with_var("OUT_DIR", "/mnt/data/target");
        assert_eq!(outcome(&system), (String::new(), Vec::new()));
    }
}

#[test]
fn libraries_seen_at_build_time_are_found_outside_that_shell() {
    let tree = Tree::new();
    tree.mkl("/v/lib", ".3");
    tree.cuda("/v/lib/python3.12/site-packages/nvidia/*/lib", 12);
    let building = cargo(&tree).with_var("VIRTUAL_ENV", "/v");
    let running = tree.system().with_hints(&outcome(&building).0);
    assert_eq!(find_mkl(&running).unwrap(), find_mkl(&building).unwrap());
    assert_eq!(find_cuda(&running).unwrap(), find_cuda(&building).unwrap());
}

#[test]
fn a_build_on_a_windows_drive_is_warned_of_only_in_wsl() {
    let warnings = |tree| outcome(&cargo(&tree).with_var("OUT_DIR", "/mnt/c/app/target")).1;
    assert_says(&warnings(Tree::wsl1()).concat(), &["/mnt/c is slow in WSL1", "CARGO_TARGET_DIR"]);
    assert_says(&warnings(Tree::wsl2(true)).concat(), &["/mnt/c is slow in WSL2"]);
    assert!(warnings(Tree::new()).is_empty());
}

#[test]
fn the_machine_counts_neither_when_cross_compiling_nor_on_docs_rs() {
    let tree = Tree::wsl2(true);
    tree.mkl("/m/lib", ".3");
    tree.library("/shadow/libcuda.so.1");
    let system = cargo(&tree).with_var("MKLROOT", "/m").with_var("LD_LIBRARY_PATH", "/shadow");
    let (hints, warnings) = outcome(&system);
    assert_eq!(hints, "/m/lib");
    assert_says(&warnings.concat(), &["can shadow", "apt-get purge"]);
    for (name, value) in [("TARGET", "aarch64-unknown-linux-gnu"), ("DOCS_RS", "1")] {
        assert_eq!(outcome(&system.clone().with_var(name, value)), (String::new(), Vec::new()));
    }
}
