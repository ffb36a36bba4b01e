//! How jobs start and end, and what they need.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::{env, fs};

use orthant::prelude::*;
use orthant_cluster::{DistMatrix, Grid};
use orthant_locate::{Family, System, find_mpi};

use crate::judge::assert_fails;
use crate::launch::{Setup, passed, text};

/// Large enough that the libraries' own memory is a small part.
const LARGE: usize = 4000;

/// The part of each test below that the ranks run.
pub fn job(name: &str) -> Result<String> {
    match name {
        "refused" => return Ok(Grid::new().unwrap_err().to_string()),
        "join" => return join(),
        _ => {}
    }
    let grid = Grid::new()?;
    match name {
        "panic" => {
            let entry = |i, _| if i == 199 { panic!("the entry is unknown") } else { 1.0 };
            let a = DistMatrix::from_fn(&Grid::builder().shape(2, 1).build()?, 200, 1, entry)?;
            a.norm().map(|norm: f64| norm.to_string())
        }
        "leave" if grid.rank() == 1 => Ok(String::new()),
        "leave" => {
            DistMatrix::<f64>::zeros(&grid, 2, 2).unwrap_err();
            Ok(DistMatrix::<f64>::zeros(&grid, 3, 3).unwrap_err().to_string())
        }
        "create" => {
            let entry =
                |i: usize, j: usize| if i == j { 9.0 } else { 1.0 / (1 + i + 2 * j) as f64 };
            DistMatrix::from_fn(&grid, LARGE, LARGE, entry)?.write("a.npy").map(|()| String::new())
        }
        "memory" => {
            let a = DistMatrix::<f64>::read(&grid, "a.npy")?;
            let ones = DistMatrix::from_fn(&grid, LARGE, 1, |_, _| 1.0)?;
            let mut x = a.solve(&a.matmul(&ones)?)?;
            x.write("x.npy")?;
            x.local_mut().update(|x| x - 1.0)?;
            assert!(x.norm_max()? < 1e-13);
            let status = fs::read_to_string("/proc/self/status").unwrap();
            let peak =
                status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
            Ok(peak.unwrap().into())
        }
        "doctor" => {
            let mpi = orthant::doctor::examine().mpi.unwrap();
            assert_eq!(mpi.scalapack.as_ref(), grid.info().libraries.first());
            let [named, used] = [mpi.library.unwrap(), grid.info().libraries[1].clone()];
            assert_eq!(named.canonicalize().ok(), used.canonicalize().ok());
            assert!(mpi.cuda_aware.is_some() && mpi.findings.is_empty());
            Ok(mpi.version.unwrap())
        }
        _ => panic!("there is no job {name}"),
    }
}

/// Starts and ends MPI as a program of its own would. The second rank ends it early.
fn join() -> Result<String> {
    type Init = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
    let file = find_mpi(&System::current(), &[]).unwrap().library;
    // SAFETY: the signatures are the standard's, and MPI starts and ends once.
    unsafe {
        let mpi = Box::leak(Box::new(libloading::Library::new(&file).unwrap()));
        mpi.get::<Init>("MPI_Init").unwrap()(null_mut(), null_mut());
        let grid = Grid::builder().block(1).build()?;
        let a = DistMatrix::from_fn(&grid, 4, 4, |_, _| 1.0)?;
        assert_eq!((grid.size(), a.matmul(&a)?.norm()?), (2, 16.0));
        if grid.rank() == 0 {
            assert_fails(a.norm(), "RankMismatch", "rank 1 has ended");
        }
        mpi.get::<unsafe extern "C" fn() -> c_int>("MPI_Finalize").unwrap()();
        assert_fails(a.norm(), "Unavailable", "`MPI_Finalize` has been called");
        assert_fails(Grid::new(), "Unavailable", "`MPI_Finalize` has been called");
    }
    Ok(String::new())
}

pub fn a_started_mpi_is_joined(setup: &Setup) {
    setup.passes(2, "join");
}

pub fn a_panic_ends_the_job(setup: &Setup) {
    let output = setup.job(2, "panic", &|_, _| ());
    assert!(!output.status.success() && !text(&output.stdout).contains("passed"), "{output:?}");
    assert!(text(&output.stderr).contains("the entry is unknown"), "{output:?}");
}

pub fn a_rank_that_leaves_fails_the_others(setup: &Setup) {
    let told = setup.passes(2, "leave").concat();
    assert!(
        told.contains("calls `zeros` for 3×3 f64") && told.ends_with("rank 1 has ended"),
        "{told}"
    );
}

/// Only the last rank finds a ScaLAPACK that names the other MPI.
pub fn a_mismatched_scalapack_is_refused(setup: &Setup) {
    let (own, other) = match setup.family {
        Family::OpenMpi => (&b"libmpi.so.40\0"[..], &b"libmpi.so.12\0"[..]),
        Family::Mpich => (&b"libmpich.so.12\0"[..], &b"libmpi.so.40\0\0\0"[..]),
    };
    let mut bytes = fs::read(&setup.files().scalapack).unwrap();
    let names = [(own, other), (&b"libmpi.so.12\0"[..], &b"libmpi.so.40\0"[..])];
    let find =
        |(own, other): (&[u8], _)| Some((bytes.windows(own.len()).position(|w| w == own)?, other));
    let (at, other) = names.into_iter().find_map(find).unwrap();
    bytes[at..][..other.len()].copy_from_slice(other);
    let output = setup.job(1, "refused", &|command, folder| {
        fs::write(folder.join("libscalapack.so.2"), &bytes).unwrap();
        let setting = format!("ORTHANT_SCALAPACK_PATH={}", folder.display());
        command.args([":", "-n", "1", "env", &setting]).arg(env::current_exe().unwrap());
    });
    let told = passed(2, &output);
    assert_eq!(told[0], told[1]);
    assert!(told[0].starts_with("scalapack: on rank 1: mismatched pair: "), "{told:?}");
    assert!(told[0].contains(&format!("the MPI in use is {}", setup.family)), "{told:?}");
}

pub fn the_launcher_of_another_mpi_is_refused(setup: &Setup) {
    let mpich = Setup::find(Family::Mpich, false).files().mpi.clone();
    let output = setup.job(2, "refused", &|command, folder| {
        #[cfg(unix)]
        std::os::unix::fs::symlink(&mpich, folder.join(mpich.file_name().unwrap())).unwrap();
        command.env("ORTHANT_MPI_PATH", folder);
    });
    let told = passed(2, &output);
    assert!(
        told[0].contains("is MPICH, but the launcher of Open MPI started this job"),
        "{told:?}"
    );
}

pub fn four_ranks_each_need_under_two_fifths_of_the_memory(setup: &Setup) {
    let folder = tempfile::tempdir().unwrap();
    let run =
        |ranks, job| passed(ranks, &setup.job(ranks, job, &|run, _| _ = run.current_dir(&folder)));
    run(2, "create");
    let peak =
        |ranks| run(ranks, "memory").iter().map(|kib| kib.parse::<u64>().unwrap()).max().unwrap();
    let (one, four) = (peak(1), peak(4));
    println!("peaks: {one} KiB on one rank, {four} KiB on each of four");
    assert!(four * 5 < one * 2);
}

pub fn the_doctor_names_the_libraries_in_use(setup: &Setup) {
    let version = setup.passes(1, "doctor").concat();
    assert!(version.starts_with("Open MPI v"), "{version}");
}
