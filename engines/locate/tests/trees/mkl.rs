use orthant_locate::{Os, Threading, find_mkl, settings};

use crate::tree::{MULTIARCH, Tree, assert_says, dll, elf, found, with_setting};

#[test]
fn mkl_is_found_wherever_it_gets_installed() {
    for (setting, folder, version) in [
        ("", MULTIARCH, ""),
        ("", "/usr/local/lib", ".3"),
        ("", "/opt/intel/oneapi/mkl/latest/lib", ".2"),
        ("", "/opt/intel/oneapi/mkl/2021.1.1/lib/intel64", ".1"),
        ("", "/opt/conda/lib", ".2"),
        ("", "/from/conf", ".2"),
        ("MKLROOT=/m", "/m/lib/intel64", ".2"),
        ("LD_LIBRARY_PATH=/a:/b", "/b", ".3"),
        ("VIRTUAL_ENV=/v", "/v/lib", ".3"),
        ("CONDA_PREFIX=/c", "/c/lib", ".2"),
        ("PATH=/usr/bin:/v/bin", "/v/lib", ".3"),
        ("HOME=/home/u", "/home/u/.local/lib", ".3"),
        ("ORTHANT_MKL_PATH=/x", "/x", ".3"),
        ("ORTHANT_MKL_PATH=/x", "/x/lib", ".3"),
        ("ORTHANT_MKL_PATH=/x", "/x/local/lib", ".3"),
    ] {
        let tree = Tree::new();
        tree.write("/etc/ld.so.conf.d/mkl.conf", "  /from/conf # MKL\n");
        tree.mkl(folder, version);
        let system = with_setting(&tree, setting);
        let runtime = tree.path(&format!("{folder}/libmkl_rt.so{version}"));
        assert_eq!(find_mkl(&system).map(|set| set.runtime), Ok(runtime));
        assert_eq!(found(&system), [""; 0]);
    }
}

#[test]
fn the_named_folder_is_the_only_one_searched() {
    let tree = Tree::new();
    tree.mkl(MULTIARCH, "");
    let system = tree.system().with_var("ORTHANT_MKL_PATH", "/nowhere").with_hints(MULTIARCH);
    let missing = find_mkl(&system).unwrap_err();
    assert_eq!((&missing.looked_in, missing.broken), (&vec![tree.path("/nowhere")], false));
    assert_says(&missing, &["libmkl_rt not found; looked in /", "pip install", "`orthant doctor`"]);
}

#[test]
fn empty_and_relative_entries_of_a_path_are_not_searched() {
    let tree = Tree::new();
    tree.mkl("/", ".3");
    tree.mkl("/here/lib", ".3");
    let system = tree.system().with_var("LD_LIBRARY_PATH", ":.:here/lib:").with_hints("");
    assert!(
        find_mkl(&system.with_var("MKLROOT", "here").with_var("ORTHANT_MKL_PATH", "")).is_err()
    );
}

#[test]
fn hints_are_the_last_place_to_look() {
    let tree = Tree::new();
    tree.mkl("/hint", ".3");
    let system = tree.system().with_hints("/other;/hint");
    assert!(find_mkl(&system).unwrap().runtime.starts_with(tree.path("/hint")));
    tree.mkl(MULTIARCH, "");
    assert!(find_mkl(&system).unwrap().runtime.starts_with(tree.path(MULTIARCH)));
}

#[test]
fn a_damaged_sibling_is_named_with_its_fault() {
    let with = |at: usize, byte| {
        let mut bytes = elf(&[]);
        bytes[at] = byte;
        bytes
    };
    for (bytes, fault) in [
        (Vec::new(), "is empty"),
        (b"INPUT(libmkl_core.a)".to_vec(), "is not a shared library"),
        (with(16, 1), "is not a shared library"),
        (with(4, 1), "another architecture"),
        (with(18, 183), "another architecture"),
    ] {
        let tree = Tree::new();
        tree.mkl("/usr/lib", ".3");
        tree.write("/usr/lib/libmkl_avx2.so.3", bytes);
        let missing = find_mkl(&tree.system()).unwrap_err();
        assert!(missing.broken && missing.library == "libmkl_avx2");
        assert_says(&missing, &["libmkl_avx2.so.3", fault]);
    }
}

#[test]
fn a_file_cut_anywhere_is_truncated_and_no_damage_to_headers_panics() {
    let (tree, whole) = (Tree::new(), elf(&["libm.so.6"]));
    tree.mkl("/x", ".3");
    let system = tree.system().with_var("ORTHANT_MKL_PATH", "/x");
    for at in (1..240).chain([whole.len() - 1]) {
        tree.write("/x/libmkl_rt.so.3", &whole[..at]);
        assert_says(&find_mkl(&system).unwrap_err(), &["is truncated"]);
        tree.write("/x/libmkl_rt.so.3", [&whole[..at], &[255], &whole[at + 1..]].concat());
        assert!(find_mkl(&system).err().is_none_or(|missing| missing.broken));
    }
}

#[test]
fn siblings_of_another_version_or_behind_a_dead_link_do_not_count() {
    let tree = Tree::new();
    tree.mkl("/usr/lib", ".3");
    tree.remove("/usr/lib/libmkl_core.so.3");
    tree.library("/usr/lib/libmkl_core.so.2");
    assert_says(&find_mkl(&tree.system()).unwrap_err(), &["libmkl_core.so.3 not found"]);
    tree.link("/usr/lib/libmkl_core.so.3", "/gone");
    assert_says(&find_mkl(&tree.system()).unwrap_err(), &["libmkl_core.so.3 cannot be read"]);
}

#[test]
fn a_broken_installation_is_passed_over_and_reported_once() {
    let tree = Tree::new();
    tree.library("/v/lib/libmkl_rt.so.3");
    tree.link("/v/lib/libmkl_rt.so", "/v/lib/libmkl_rt.so.3");
    tree.mkl(MULTIARCH, "");
    let system = tree.system().with_var("VIRTUAL_ENV", "/v").with_var("LD_LIBRARY_PATH", "/v/lib");
    assert!(find_mkl(&system).unwrap().runtime.starts_with(tree.path(MULTIARCH)));
    let [finding] = &found(&system)[..] else { panic!("{:?}", found(&system)) };
    assert_says(finding, &["broken-mkl", "libmkl_core.so.3 not found"]);
}

#[test]
fn threading_falls_from_intel_to_gnu_to_one_thread_which_is_reported() {
    let tree = Tree::new();
    tree.mkl("/usr/lib", ".3");
    tree.library("/usr/lib64/libgomp.so.1");
    let threading = || find_mkl(&tree.system()).unwrap().threading;
    assert_eq!(threading(), Threading::Intel(tree.path("/usr/lib/libiomp5.so")));
    tree.write("/usr/lib/libiomp5.so", "");
    assert_eq!(threading(), Threading::Gnu(tree.path("/usr/lib64/libgomp.so.1")));
    tree.remove("/usr/lib64/libgomp.so.1");
    tree.remove("/usr/lib/libmkl_avx512.so.3");
    assert_eq!(threading(), Threading::Sequential);
    assert_says(&found(&tree.system()).concat(), &["sequential-mkl", "libmkl_avx512.so.3"]);
}

#[test]
fn windows_has_its_own_names_and_headers() {
    let tree = Tree::new();
    for part in ["rt", "core", "def", "vml_def", "intel_thread"] {
        tree.write(&format!("/v/Library/bin/mkl_{part}.2.dll"), dll());
    }
    tree.write("/v/Library/bin/libiomp5md.dll", dll());
    let system =
        tree.system().with_platform(Os::Windows, "x86_64").with_var("PATH", "/a;/v/Scripts");
    assert_eq!(find_mkl(&system).unwrap().runtime, tree.path("/v/Library/bin/mkl_rt.2.dll"));
    let on_arm = system.clone().with_platform(Os::Windows, "aarch64");
    assert_says(&find_mkl(&on_arm).unwrap_err(), &["another architecture", "x86_64 only"]);
    tree.write("/v/Library/bin/mkl_core.2.dll", &dll()[..300]);
    assert_says(&find_mkl(&system).unwrap_err(), &["mkl_core.2.dll is truncated"]);
}

#[test]
fn only_variables_that_matter_are_listed() {
    let names = ["CUBLAS_EMULATE_SINGLE_PRECISION", "HOME", "MKL_NUM_THREADS", "MKL_NUM_THREADS_X"];
    let system = names.iter().fold(Tree::new().system(), |system, name| system.with_var(name, "1"));
    let settings = settings(&system);
    let kinds = settings.iter().map(|s| (s.name.as_str(), s.effect.split(':').next().unwrap()));
    assert_eq!(kinds.collect::<Vec<_>>(), [(names[0], "precision"), (names[2], "threads")]);
}
