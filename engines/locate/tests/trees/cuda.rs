use orthant_locate::{Os, find_cuda, find_cuda_up_to, find_nvrtc};

use crate::tree::{MULTIARCH, Tree, assert_says, dll, elf, found, with_setting};

#[test]
fn cuda_is_found_wherever_it_gets_installed() {
    for (setting, folder, major) in [
        ("", MULTIARCH, 12),
        ("", "/usr/local/cuda/lib64", 13),
        ("", "/usr/local/cuda-12.4/targets/x86_64-linux/lib", 12),
        ("", "/usr/local/lib/python3.12/dist-packages/nvidia/cu13/lib", 13),
        ("CUDA_HOME=/c", "/c/lib64", 12),
        ("CONDA_PREFIX=/c", "/c/lib", 13),
        ("VIRTUAL_ENV=/v", "/v/lib/python3.11/site-packages/nvidia/*/lib", 12),
        ("HOME=/u", "/u/.local/lib/python3.13/site-packages/nvidia/cu13/lib", 13),
        ("PYTHONPATH=/p", "/p/nvidia/*/lib", 12),
        ("LD_LIBRARY_PATH=/cublas:/cusolver:/cusparse:/nvjitlink:/cuda_nvrtc", "/*", 13),
        ("ORTHANT_CUDA_PATH=/x", "/x", 13),
        ("ORTHANT_CUDA_PATH=/x", "/x/nvidia/cu13/lib", 13),
        ("ORTHANT_CUDA_PATH=/x", "/x/nvidia/*/lib", 12),
        ("ORTHANT_CUDA_PATH=/x/nvidia", "/x/nvidia/*/lib", 12),
        ("ORTHANT_CUDA_PATH=/x", "/x/lib/python3.11/site-packages/nvidia/cu13/lib", 13),
    ] {
        let tree = Tree::new();
        tree.cuda(folder, major);
        let system = with_setting(&tree, setting);
        let set = find_cuda(&system).unwrap();
        let solver = format!("{}/libcusolver.so.{}", folder.replace('*', "cusolver"), major - 1);
        assert_eq!((set.major, &set.cusolver), (major, &tree.path(&solver)));
        assert_eq!(find_nvrtc(&system).unwrap().nvrtc_builtins, set.nvrtc_builtins);
        assert_eq!(found(&system), [""; 0]);
    }
}

#[test]
fn the_named_folder_is_the_only_one_searched() {
    let tree = Tree::new();
    tree.cuda("/usr/local/cuda/lib64", 13);
    let missing = find_cuda(&tree.system().with_var("ORTHANT_CUDA_PATH", "/x")).unwrap_err();
    let start =
        format!("libcublas not found; looked in {}; install it with", tree.path("/x").display());
    assert_says(&missing, &[&start, "nvidia-cublas ", "; `orthant doctor` shows more"]);
}

#[test]
fn the_newest_toolkit_that_the_driver_runs_is_taken() {
    let tree = Tree::new();
    tree.cuda("/usr/local/cuda-13.0/lib64", 13);
    let too_new = find_cuda_up_to(&tree.system(), 12).unwrap_err();
    assert_says(&too_new, &["the driver or GPU stops at 12", "nvidia-cublas-cu12"]);
    tree.cuda("/usr/local/cuda-12.9/lib64", 12);
    tree.cuda("/usr/local/cuda-12.10/lib64", 12);
    assert_eq!(find_cuda(&tree.system()).unwrap().major, 13);
    let older = find_cuda_up_to(&tree.system(), 12).unwrap();
    assert!(older.cublas.starts_with(tree.path("/usr/local/cuda-12.10")));
}

#[test]
fn cublas_12_is_not_paired_with_the_cusolver_of_13() {
    let tree = Tree::new();
    tree.cuda("/usr/lib", 12);
    tree.remove("/usr/lib/libcusolver.so.11");
    tree.write("/usr/lib/libcusolver.so.12", elf(&["libcublas.so.13"]));
    let missing = find_cuda(&tree.system()).unwrap_err();
    assert_says(&missing, &["mixed CUDA versions", "libcusolver.so.12", "libcublas.so.12"]);
}

#[test]
fn a_library_with_the_right_name_but_of_another_version_is_refused() {
    let tree = Tree::new();
    tree.cuda("/usr/lib", 13);
    tree.write("/usr/lib/libcusparse.so.12", elf(&["libc.so.6", "libnvJitLink.so.12"]));
    let missing = find_cuda(&tree.system()).unwrap_err();
    assert_says(&missing, &["mixed CUDA versions", "libcusparse.so.12 needs libnvJitLink.so.12"]);

    tree.cuda("/opt/cuda/lib64", 12);
    let set = find_cuda(&tree.system()).unwrap();
    assert!(set.in_load_order().iter().all(|path| path.starts_with(tree.path("/opt/cuda"))));
    assert_says(&found(&tree.system()).concat(), &["broken-cuda", "libcusparse"]);
}

#[test]
fn each_missing_sibling_is_named() {
    let names = "cublas.so.13 cublasLt.so.13 cusolver.so.12 cusparse.so.12 nvJitLink.so.13 \
                 nvrtc.so.13 nvrtc-builtins.so.13.4";
    for name in names.split(' ') {
        let tree = Tree::new();
        tree.cuda("/usr/lib", 13);
        tree.remove(&format!("/usr/lib/lib{name}"));
        let missing = find_cuda(&tree.system()).unwrap_err();
        assert_eq!(missing.library, format!("lib{}", name.split('.').next().unwrap()));
        assert_eq!(find_nvrtc(&tree.system()).is_err(), name.starts_with("nvrtc"));
    }
}

#[test]
fn nvrtc_gets_the_builtins_of_its_own_minor_version() {
    let tree = Tree::new();
    for name in ["nvrtc.so.12.4.127", "nvrtc-builtins.so.12.4", "nvrtc-builtins.so.12.8"] {
        tree.library(&format!("/usr/lib/lib{name}"));
    }
    tree.link("/usr/lib/libnvrtc.so.12", "/usr/lib/libnvrtc.so.12.4.127");
    let builtins = find_nvrtc(&tree.system()).unwrap().nvrtc_builtins;
    assert_eq!(builtins, tree.path("/usr/lib/libnvrtc-builtins.so.12.4"));
}

#[test]
fn stubs_and_cuda_11_are_not_taken() {
    let tree = Tree::new();
    tree.cuda("/c/stubs", 13);
    tree.library("/usr/lib/libcublas.so.11");
    let missing = find_cuda(&tree.system().with_var("LD_LIBRARY_PATH", "/c/stubs")).unwrap_err();
    assert_says(&missing, &["is of CUDA 11; 12 or 13 is needed"]);
}

#[test]
fn windows_has_its_own_names() {
    let tree = Tree::new();
    let names = "cublas64_13 cublasLt64_13 cusolver64_12 cusparse64_12 nvJitLink_130_0 \
                 nvrtc64_130_0 nvrtc-builtins64_130";
    names.split(' ').for_each(|name| tree.write(&format!("/c/bin/x64/{name}.dll"), dll()));
    let system = tree.system().with_platform(Os::Windows, "x86_64").with_var("CUDA_PATH", "/c");
    assert_eq!(find_cuda(&system).unwrap().nvrtc, tree.path("/c/bin/x64/nvrtc64_130_0.dll"));
}
