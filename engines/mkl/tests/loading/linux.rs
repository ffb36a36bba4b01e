use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::Trial;
use orthant_core::call::{Eigh, Unary};
use orthant_core::{Dtype, Error, Operand};
use orthant_host::{Routines, Threads};
use orthant_locate::{MklSet, System, Threading, find_mkl, loaded_libraries};
use orthant_mkl::Mkl;
use tempfile::TempDir;

use crate::common::{child, output, test};

fn real() -> Option<MklSet> {
    find_mkl(&System::current()).ok()
}

fn loaded(name: &str) -> Option<PathBuf> {
    loaded_libraries().into_iter().find(|path| path.to_string_lossy().contains(name))
}

/// Loads MKL, uses LAPACK and VML, and prints the outcome.
pub fn play(scene: &str) -> ExitCode {
    if scene == "ilp64" {
        // SAFETY: the library is MKL, and the signature that of its header.
        unsafe {
            let mkl =
                Box::leak(Box::new(libloading::Library::new(real().unwrap().runtime).unwrap()));
            mkl.get::<extern "C" fn(i32) -> i32>("MKL_Set_Interface_Layer").unwrap()(1);
        }
    }
    match Mkl::load() {
        Ok(mkl) => {
            work(mkl);
            println!("works: {:?}", mkl.describe());
        }
        Err(error @ Error::Unavailable { .. }) => {
            assert_eq!(Mkl::load().err().as_ref(), Some(&error));
            println!("{error}");
        }
        Err(other) => panic!("{other:?}"),
    }
    ExitCode::SUCCESS
}

fn work(mkl: &Mkl) {
    const N: usize = 200;
    let mut a: Vec<f64> = (0..N * N).map(|at| f64::from(at % N >= at / N)).collect();
    let (mut values, mut info, mut x) = ([0.0; N], 9_usize, 8.0_f64);
    let call = Eigh {
        a: Operand::matrix(a.as_mut_ptr(), N, N),
        values: Operand::matrix(values.as_mut_ptr(), N, 1),
        vectors: true,
        info: Operand::matrix(&raw mut info, 1, 1),
    };
    let cbrt = mkl.vector_function(Unary::Cbrt, Dtype::F64).unwrap();
    // SAFETY: the call is valid, and `x` is one number.
    unsafe {
        mkl.run(&call.into(), &Threads::Ambient).unwrap();
        cbrt(1, (&raw const x).cast(), (&raw mut x).cast());
    }
    assert!(info == 0 && (values[N - 1] - 200.0_f64).abs() < 1e-10 && x == 2.0);
}

/// A folder of links to the real MKL's files, where oneAPI would have it.
struct Install {
    root: TempDir,
    folder: PathBuf,
}

impl Install {
    fn without(parts: &[&str]) -> Self {
        let root = TempDir::new().unwrap();
        let folder = root.path().join("mkl/latest/lib");
        fs::create_dir_all(&folder).unwrap();
        for entry in fs::read_dir(real().unwrap().runtime.parent().unwrap()).unwrap().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let wanted = ["libmkl_", "libiomp5.so", "libtbb."].iter().any(|s| name.starts_with(s));
            if wanted && !parts.iter().any(|part| name.contains(part)) {
                symlink(entry.path(), folder.join(name)).unwrap();
            }
        }
        Self { root, folder }
    }

    fn file(&self, part: &str) -> PathBuf {
        let runtime = real().unwrap().runtime;
        self.folder.join(runtime.file_name().unwrap().to_string_lossy().replace("rt", part))
    }

    /// Replaces a link with the first bytes of its file.
    fn cut(self, part: &str, len: u64) -> Self {
        let (path, whole) = (self.file(part), File::open(self.file(part)).unwrap());
        fs::remove_file(&path).unwrap();
        io::copy(&mut whole.take(len), &mut File::create(path).unwrap()).unwrap();
        self
    }

    fn command(&self) -> Command {
        let mut command = child("plain");
        command.env("ORTHANT_MKL_PATH", &self.folder).env_remove("MKL_THREADING_LAYER");
        command.env_remove("LD_LIBRARY_PATH");
        command
    }

    #[track_caller]
    fn gives(&self, words: &[&str]) {
        expect(&mut self.command(), words);
    }
}

#[track_caller]
fn expect(command: &mut Command, words: &[&str]) {
    let said = output(command);
    assert!(said.lines().count() == 1 && words.iter().all(|word| said.contains(word)), "{said}");
}

/// Runs a command with an empty `/proc`, in a namespace of its own.
fn without_proc(inner: &Command) -> Command {
    let mut command = Command::new("unshare");
    command.args(["-rm", "sh", "-c", "mount -t tmpfs none /proc && exec \"$0\""]);
    command.arg(inner.get_program()).envs(inner.get_envs().filter_map(|(k, v)| Some((k, v?))));
    command
}

pub fn trials() -> Vec<Trial> {
    let intel_openmp = real().and_then(|set| match set.threading {
        Threading::Intel(path) => Some(path),
        _ => None,
    });
    let no_intel_openmp = intel_openmp.is_none();
    vec![
        test("lapack_works_in_a_program_without_libm", || Install::without(&[]).gives(&["works"]))
            .with_ignored_flag(loaded("/libm.so").is_some()),
        test("a_missing_sibling_is_named", || {
            for part in ["mkl_rt", "mkl_core", "mkl_intel_lp64", "mkl_def", "mkl_vml_def"] {
                Install::without(&[part]).gives(&["mkl: ", part, "not found", "pip install"]);
            }
            Install::without(&["_thread", "sequential"]).gives(&["mkl_intel_thread", "not found"]);
        }),
        test("an_empty_or_truncated_file_is_named", || {
            for part in ["rt", "core", "avx2", "vml_def"] {
                Install::without(&[]).cut(part, 0).gives(&[part, "is empty"]);
                Install::without(&[]).cut(part, 100_000).gives(&[part, "is truncated"]);
            }
        }),
        test("another_library_under_the_name_of_mkl_is_refused", || {
            let install = Install::without(&["mkl_rt"]);
            symlink(loaded("/libc.so").unwrap(), install.file("rt")).unwrap();
            install.gives(&["has no function MKL_Set_Interface_Layer"]);
        }),
        test("mkl_works_without_the_kernels_for_this_cpu", || {
            Install::without(&["_avx", "_mc", "_cmpt"]).gives(&["works", "mkl_def"]);
        }),
        test("mkl_works_without_intel_openmp", || {
            Install::without(&["iomp5"]).gives(&["works"]);
            Install::without(&["_thread"]).gives(&["works", ", sequential"]);
        }),
        test("intel_openmp_is_taken_from_the_compiler_folder_of_oneapi", || {
            let install = Install::without(&["iomp5"]);
            let folder = install.root.path().join("compiler/latest/lib");
            fs::create_dir_all(&folder).unwrap();
            symlink(intel_openmp.unwrap(), folder.join("libiomp5.so")).unwrap();
            install.gives(&["works", "mkl_intel_thread"]);
        })
        .with_ignored_flag(no_intel_openmp),
        test("a_threading_layer_that_is_asked_for_is_used_or_explained", || {
            for (layer, file) in [("sequential", "mkl_sequential"), ("GNU", "gnu"), ("TBB", "tbb")]
            {
                let (whole, lacking) = (Install::without(&[]), Install::without(&[file]));
                expect(whole.command().env("MKL_THREADING_LAYER", layer), &[file]);
                let words = [file, "not found", "MKL_THREADING_LAYER"];
                expect(lacking.command().env("MKL_THREADING_LAYER", layer), &words);
            }
        }),
        test("forced_64_bit_integers_are_refused", || {
            let mut forced = child("plain");
            expect(forced.env("MKL_INTERFACE_LAYER", "ILP64"), &["unset MKL_INTERFACE_LAYER"]);
            expect(&mut child("ilp64"), &["has set MKL to 64-bit integers"]);
        }),
        test("a_machine_without_proc_is_told_to_mount_it", || {
            expect(&mut without_proc(&child("plain")), &["`mount -t proc proc /proc`"]);
        })
        .with_ignored_flag(
            !without_proc(&Command::new("true")).output().is_ok_and(|end| end.status.success()),
        ),
        test("the_gnu_calling_convention_does_no_harm", || {
            expect(child("plain").env("MKL_INTERFACE_LAYER", "GNU,LP64"), &["works"]);
        }),
        test("a_relative_folder_is_taken_when_it_is_named", || {
            let install = Install::without(&[]);
            let mut command = install.command();
            command
                .current_dir(install.root.path())
                .env("ORTHANT_MKL_PATH", Path::new("mkl/latest"));
            expect(&mut command, &["works"]);
        }),
    ]
}
