//! The `orthant-cluster` command.

use std::path::Path;
use std::process::{Command, Output};

use orthant::io::{self, Reader};
use orthant::prelude::*;

use crate::judge::Judge;
use crate::launch::{Setup, text};
use crate::support::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_orthant-cluster");

fn run(setup: &Setup, folder: &Path, ranks: usize, call: &str) -> Output {
    let mut command = setup.mpirun(ranks, Path::new(PROGRAM));
    command.args(call.split(' ')).current_dir(folder).output().unwrap()
}

pub fn each_command_writes_its_result(setup: &Setup) {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(format!("{name}.npy"));
    let mut random = Random::new(1, false);
    let (a, tall, b) = (random.positive_definite(9), random.matrix(9, 4), random.matrix(9, 1));
    let b = b.scaled(2.0).map(|_, _, x| x + C::I);
    let cpu = Cpu::native();
    io::write(at("a"), &put::<f64, _>(&cpu, &a).unwrap()).unwrap();
    io::write(at("tall"), &put::<f32, _>(&cpu, &tall).unwrap()).unwrap();
    io::write(at("b"), &put_vector::<c32, _>(&cpu, &b).unwrap()).unwrap();
    let succeeds = |ranks, call| {
        let output = run(setup, folder.path(), ranks, call);
        assert!(output.status.success(), "{call}: {output:?}");
        (text(&output.stdout), text(&output.stderr))
    };
    let read = |name| get(&io::read(at(name)).map(|x: Matrix<c64>| x).unwrap()).unwrap();
    let judge = Judge::new::<f64>(9, &"the command");

    let (out, report) = succeeds(4, "solve a.npy b.npy --output x.npy --block 2");
    assert!(out.is_empty() && report.lines().count() == 4, "{out}{report}");
    assert!(
        ["a 2×2 grid with blocks of 2", "9×9 c64", "scaled_rcond "]
            .iter()
            .all(|w| report.contains(w))
    );
    assert_eq!(Reader::open(at("x")).unwrap().shape(), [9]);
    judge.solves("solve", &a, &read("x"), &b);
    let (_, report) =
        succeeds(2, "lstsq tall.npy b.npy -o x.npy --dtype complex128 --grid 2x1 --block 2");
    assert!(report.contains("\nresidual_norm "), "{report}");
    judge.fits(&tall, &read("x"), &b);
    succeeds(2, "matmul a.npy tall.npy -o x.npy");
    judge.near("matmul", &read("x"), &(&a * &tall));

    let (out, _) = succeeds(3, "eigh a.npy --vectors v.npy --block 2");
    let values: Vec<f64> = out.lines().map(|line| line.parse().unwrap()).collect();
    judge.near("eigh", &(&a * &read("v")), &read("v").map(|_, j, x| x * values[j]));
    succeeds(2, "svd tall.npy -o s.npy --u u.npy --vh vh.npy --dtype f64 --block 3");
    let s = read("s");
    judge.near("svd", &(&read("u").map(|_, j, x| x * s[(j, 0)]) * &read("vh")), &tall);
}

pub fn a_failure_is_told_once(setup: &Setup) {
    let folder = tempfile::tempdir().unwrap();
    io::write(folder.path().join("a.npy"), &matrix![[1.0, 2.0], [2.0, 4.0]]).unwrap();
    for (call, status, words) in [
        ("solve a.npy a.npy -o x.npy --block 1", 1, "error: solve: singular matrix"),
        ("svd a.npy --u u.npy --vh ./u.npy", 2, "./u.npy is named twice"),
        ("solve absent.npy a.npy -o x.csv", 2, "error: write: x.csv does not end in .npy"),
    ] {
        let output = run(setup, folder.path(), 2, call);
        let told = text(&output.stderr).matches(words).count();
        assert_eq!((output.status.code(), told), (Some(status), 1), "{output:?}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

pub fn without_mpi_the_cure_is_named() {
    let empty = tempfile::tempdir().unwrap();
    let mut command = Command::new(PROGRAM);
    let output =
        command.args(["eigh", "a.npy"]).env("ORTHANT_MPI_PATH", empty.path()).output().unwrap();
    let told = text(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{told}");
    assert!(
        told.starts_with("error: mpi: libmpi not found; looked in ") && told.contains("apt-get")
    );
}
