//! A made-up machine, with libraries that have headers and no code.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use orthant_locate::{System, findings};
use tempfile::TempDir;

pub const MULTIARCH: &str = "/usr/lib/x86_64-linux-gnu";
pub const WSL_DRIVER: &str = "/usr/lib/wsl/lib/libcuda.so.1";

fn put(bytes: &mut [u8], at: usize, size: usize, value: usize) {
    bytes[at..at + size].copy_from_slice(&value.to_le_bytes()[..size]);
}

/// An x86-64 shared library that needs others.
pub fn elf(needs: &[&str]) -> Vec<u8> {
    let (dynamic, strings, len, base) = (176, 512, 1024, 0x1000);
    let mut bytes = vec![0; len];
    bytes[..6].copy_from_slice(b"\x7fELF\x02\x01");
    for (at, size, value) in [(16, 2, 3), (18, 2, 62), (32, 8, 64), (54, 2, 56), (56, 2, 2)] {
        put(&mut bytes, at, size, value);
    }
    for (at, kind, offset, size) in [(64, 1, 0, len), (120, 2, dynamic, strings - dynamic)] {
        for (field, value) in [(0, kind), (8, offset), (16, base + offset), (32, size)] {
            put(&mut bytes, at + field, 8, value);
        }
    }
    let needed = needs.iter().enumerate().map(|(i, _)| (1, 64 * i));
    for (i, (tag, value)) in needed.chain([(5, base + strings)]).enumerate() {
        put(&mut bytes, dynamic + 16 * i, 8, tag);
        put(&mut bytes, dynamic + 16 * i + 8, 8, value);
    }
    for (i, name) in needs.iter().enumerate() {
        bytes[strings + 64 * i..][..name.len()].copy_from_slice(name.as_bytes());
    }
    bytes
}

/// An x86-64 DLL with one section.
pub fn dll() -> Vec<u8> {
    let mut bytes = vec![0; 512];
    bytes[..2].copy_from_slice(b"MZ");
    bytes[64..66].copy_from_slice(b"PE");
    for (at, value) in [(60, 64), (68, 0x8664), (70, 1), (104, 256), (108, 256)] {
        put(&mut bytes, at, 2, value);
    }
    bytes
}

pub struct Tree(TempDir);

impl Tree {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn wsl1() -> Self {
        let tree = Self::new();
        tree.write("/proc/sys/kernel/osrelease", "4.4.0-19041-Microsoft\n");
        tree
    }

    pub fn wsl2(gpu: bool) -> Self {
        let tree = Self::new();
        tree.write("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n");
        if gpu {
            tree.write("/dev/dxg", "");
            tree.write("/etc/ld.so.conf.d/ld.wsl.conf", "# made by WSL\n/usr/lib/wsl/lib\n");
            tree.library(WSL_DRIVER);
        }
        tree
    }

    pub fn system(&self) -> System {
        System::at(self.0.path())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path.trim_start_matches('/'))
    }

    fn new_path(&self, path: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.new_path(path), contents).unwrap();
    }

    pub fn library(&self, path: &str) {
        self.write(path, elf(&[]));
    }

    pub fn link(&self, path: &str, to: &str) {
        symlink(self.path(to), self.new_path(path)).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    /// A whole MKL, whose files end in `.so` and then `version`.
    pub fn mkl(&self, folder: &str, version: &str) {
        let parts = "rt core intel_lp64 intel_thread gnu_thread sequential def avx2 avx512 vml_def";
        parts
            .split(' ')
            .for_each(|part| self.library(&format!("{folder}/libmkl_{part}.so{version}")));
        self.library(&format!("{folder}/libiomp5.so"));
    }

    /// A whole CUDA. A `*` in the folder stands for each library's wheel.
    pub fn cuda(&self, folder: &str, major: u32) {
        let [blas, lt, link] =
            ["cublas", "cublasLt", "nvJitLink"].map(|l| format!("lib{l}.so.{major}"));
        let sparse = "libcusparse.so.12";
        let files: [(_, &str, &[&str]); 7] = [
            ("cublas", &blas, &[&lt, "libm.so.6"]),
            ("cublas", &lt, &[]),
            ("cusolver", &format!("libcusolver.so.{}", major - 1), &[&link, sparse, &blas]),
            ("cusparse", sparse, &[&link]),
            ("nvjitlink", &link, &[]),
            ("cuda_nvrtc", &format!("libnvrtc.so.{major}"), &[]),
            ("cuda_nvrtc", &format!("libnvrtc-builtins.so.{major}.4"), &[]),
        ];
        for (wheel, name, needs) in files {
            self.write(&format!("{}/{name}", folder.replace('*', wheel)), elf(needs));
        }
    }
}

/// Each finding as its name, a colon and its text.
pub fn found(system: &System) -> Vec<String> {
    findings(system).iter().map(|finding| format!("{}: {finding}", finding.id)).collect()
}

#[track_caller]
pub fn assert_says(text: &impl ToString, words: &[&str]) {
    let text = text.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{text}");
}

/// A machine with the variable of a case such as `MKLROOT=/opt/mkl`, or with none for `""`.
pub fn with_setting(tree: &Tree, setting: &str) -> System {
    let (name, value) = setting.split_once('=').unwrap_or_default();
    tree.system().with_var(name, value)
}
