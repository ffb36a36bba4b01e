use orthant_locate::{Wsl, find_driver, wsl};

use crate::tree::{MULTIARCH, Tree, WSL_DRIVER, assert_says, found};

#[test]
fn wsl1_is_told_to_convert() {
    let tree = Tree::wsl1();
    tree.library("/usr/lib/libcuda.so.1");
    let system = tree.system().with_var("WSL_DISTRO_NAME", "Ubuntu");
    assert_eq!(wsl(&system), Some(Wsl::One));
    assert_says(&find_driver(&system).unwrap_err(), &["WSL1", "`wsl --set-version Ubuntu 2`"]);
    assert_says(&found(&system).concat(), &["wsl1: "]);
}

#[test]
fn wsl2_without_a_gpu_is_told_to_install_the_driver_in_windows() {
    let tree = Tree::wsl2(false);
    tree.library("/usr/lib/libcuda.so.1");
    assert_eq!(wsl(&tree.system()), Some(Wsl::Two { gpu: false }));
    assert_says(&find_driver(&tree.system()).unwrap_err(), &["/dev/dxg", "`wsl --update`"]);
    assert_says(&found(&tree.system()).concat(), &["wsl2-no-gpu: "]);
}

#[test]
fn wsl2_with_a_gpu_has_nothing_to_cure() {
    let tree = Tree::wsl2(true);
    assert_eq!(wsl(&tree.system()), Some(Wsl::Two { gpu: true }));
    assert_eq!(find_driver(&tree.system()), Ok(tree.path(WSL_DRIVER)));
    assert_eq!(found(&tree.system()), [""; 0]);
}

#[test]
fn a_kernel_of_any_name_is_wsl2_only_with_its_marks() {
    let tree = Tree::new();
    tree.write("/proc/sys/kernel/osrelease", "6.8.0-custom\n");
    assert_eq!(wsl(&tree.system()), None);
    let two = Some(Wsl::Two { gpu: false });
    assert_eq!(wsl(&tree.system().with_var("WSL_INTEROP", "/run/WSL/8_interop")), two);
    tree.write("/run/WSL/8_interop", "");
    assert_eq!(wsl(&tree.system()), two);
}

#[test]
fn a_linux_driver_that_shadows_that_of_windows_is_passed_and_reported() {
    let tree = Tree::wsl2(true);
    tree.library(&format!("{MULTIARCH}/libcuda.so.1"));
    let system = tree.system().with_var("LD_LIBRARY_PATH", MULTIARCH);
    for system in [system, tree.system()] {
        assert_eq!(find_driver(&system), Ok(tree.path(WSL_DRIVER)));
        let [finding] = &found(&system)[..] else { panic!("{:?}", found(&system)) };
        assert_says(finding, &["shadowed-driver", MULTIARCH, "`sudo apt-get purge"]);
    }
}

#[test]
fn stubs_first_on_the_path_are_skipped_and_reported() {
    let tree = Tree::new();
    tree.library("/cuda/stubs/libcuda.so");
    tree.link("/cuda/stubs/libcuda.so.1", "/cuda/stubs/libcuda.so");
    let system = tree.system().with_var("LD_LIBRARY_PATH", "/cuda/stubs:/a:/b");
    assert_says(&find_driver(&system).unwrap_err(), &["libcuda, the NVIDIA driver, not found"]);
    tree.library("/usr/lib/libcuda.so.1");
    assert_eq!(find_driver(&system), Ok(tree.path("/usr/lib/libcuda.so.1")));
    assert_says(&found(&system).concat(), &["stub-driver", "`export LD_LIBRARY_PATH=/a:/b`"]);

    tree.link("/usr/lib64/libcuda.so.1", "/cuda/stubs/libcuda.so");
    assert_eq!(find_driver(&tree.system()), Ok(tree.path("/usr/lib/libcuda.so.1")));
    assert_says(&found(&tree.system()).concat(), &["`sudo rm /usr/lib64/libcuda.so.1`"]);
}

#[test]
fn the_named_folder_comes_first_but_need_not_hold_the_driver() {
    let tree = Tree::new();
    tree.library("/usr/lib/libcuda.so.1");
    let system = tree.system().with_var("ORTHANT_CUDA_PATH", "/x");
    assert_eq!(find_driver(&system), Ok(tree.path("/usr/lib/libcuda.so.1")));
    tree.library("/x/libcuda.so.1");
    assert_eq!(find_driver(&system), Ok(tree.path("/x/libcuda.so.1")));
}

#[test]
fn the_cure_for_no_driver_fits_the_machine() {
    let tree = Tree::new();
    tree.write("/etc/os-release", "ID_LIKE=debian\nID=ubuntu\n");
    assert_says(&find_driver(&tree.system()).unwrap_err(), &["`sudo ubuntu-drivers install`"]);
    tree.write("/.dockerenv", "");
    assert_says(&find_driver(&tree.system()).unwrap_err(), &["`docker run --gpus all`"]);
}
