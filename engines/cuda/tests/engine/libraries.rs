//! Loading and compiling, which need no GPU.

use std::fs;
use std::path::Path;

use orthant_cuda::parts::{Compiler, DiskCache, Toolkit};

use crate::play;

const KERNEL: &str = r#"extern "C" __global__ void one(int* x) { *x = 1; }"#;

pub fn load_and_report() {
    match Toolkit::load(u32::MAX) {
        Ok(toolkit) => {
            println!("CUDA {} lacks {:?}", toolkit.major(), toolkit.absent());
            toolkit.files().iter().for_each(|file| println!("{}", file.display()));
        }
        Err(reason) => println!("{reason}"),
    }
}

pub fn each_routine_loads(major: u32, folder: &str) {
    let report = String::from_utf8(play("load", Some(folder)).stdout).unwrap();
    let (summary, files) = report.split_once('\n').unwrap();
    assert_eq!(summary, format!("CUDA {major} lacks []"));
    assert!(files.lines().count() >= 3, "{files}");
    let real = |path| Path::new(path).canonicalize().unwrap();
    assert!(files.lines().all(|file| real(file).starts_with(real(folder))), "{files}");
}

pub fn an_empty_folder_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().to_str().unwrap();
    let report = String::from_utf8(play("load", Some(folder)).stdout).unwrap();
    assert!(report.contains("libcublas") && report.contains(folder), "{report}");
}

pub fn a_compile_error_gives_the_log(compiler: &Compiler) {
    let log = compiler.image("__device__ int f() { return undeclared; }", 90, None).unwrap_err();
    assert!(log.contains("undeclared"), "{log}");
    assert!(compiler.image(KERNEL, 90, None).is_ok());
}

pub fn a_damaged_cache_is_compiled_again(compiler: &Compiler) {
    let folder = tempfile::tempdir().unwrap();
    let cache = DiskCache::new(folder.path().into());
    let files = || fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let image = compiler.image(KERNEL, 90, Some(&cache)).unwrap();
    let file = files().next().unwrap();
    fs::write(&file, [7; 100]).unwrap();
    assert_eq!(compiler.image(KERNEL, 90, Some(&cache)).unwrap(), image);
    assert!(fs::read(file).unwrap().ends_with(&image));
    compiler.image(KERNEL, 80, Some(&cache)).unwrap();
    assert_eq!(files().count(), 2);
}

pub fn a_card_newer_than_nvrtc_gets_an_image(compiler: &Compiler) {
    assert!(!compiler.image(KERNEL, 990, None).unwrap().is_empty());
}
