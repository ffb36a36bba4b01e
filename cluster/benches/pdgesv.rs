//! Our LU and solves beside a direct call of `pdgesv`, on the ranks of this job:
//!
//! ```sh
//! cargo bench --bench pdgesv --no-run
//! mpirun -n 2 target/release/deps/pdgesv-… [ORDER [BLOCK [ROUNDS]]]
//! ```
//!
//! The times of jobs of different sizes give the gain from more ranks.

use std::env;
use std::ffi::{c_char, c_int};
use std::time::Instant;

use libloading::Library;
use orthant::Result;
use orthant_cluster::{DistMatrix, Grid};
use orthant_locate::loaded_libraries;

type Int = *const c_int;
#[rustfmt::skip]
type Pdgesv = unsafe extern "C" fn(
    Int, Int, *mut f64, Int, Int, Int, *mut c_int, *mut f64, Int, Int, Int, *mut c_int,
);
type Solver<'a> = &'a dyn Fn(DistMatrix<f64>, DistMatrix<f64>) -> Result<DistMatrix<f64>>;

/// # Safety
/// `F` is the signature of `name`, which a library that the grid has loaded holds.
unsafe fn function<F: Copy>(name: &str) -> F {
    let is_ours = |file: &&std::path::PathBuf| {
        ["scalapack", "blacs"].iter().any(|part| file.to_string_lossy().contains(part))
    };
    // SAFETY: the libraries are already loaded and stay so, and the caller vouches for the type.
    let find = |file| unsafe { Some(*Library::new(file).ok()?.get::<F>(name).ok()?) };
    loaded_libraries().iter().filter(is_ours).find_map(find).expect("ScaLAPACK has it")
}

fn direct(grid: &Grid) -> impl Fn(DistMatrix<f64>, DistMatrix<f64>) -> Result<DistMatrix<f64>> {
    type Get = unsafe extern "C" fn(c_int, c_int, *mut c_int);
    type Init = unsafe extern "C" fn(*mut c_int, *const c_char, c_int, c_int);
    let (mut context, (rows, cols), block) = (0, grid.shape(), grid.block());
    // SAFETY: the signatures are those of the manuals, and the shape is that of the job.
    let pdgesv = unsafe {
        function::<Get>("Cblacs_get")(-1, 0, &mut context);
        function::<Init>("Cblacs_gridinit")(&mut context, c"Row".as_ptr(), rows as _, cols as _);
        function::<Pdgesv>("pdgesv_")
    };
    move |mut a, mut b| {
        let (n, height) = (a.nrows(), a.local().nrows().max(1));
        let describe =
            |cols| [1, context as usize, n, cols, block, block, 0, 0, height].map(|k| k as c_int);
        let (of_a, of_b, mut swaps, mut info) =
            (describe(n), describe(1), vec![0; height + block], 0);
        let (n, pa, pb) = (n as c_int, a.local_mut().as_mut_ptr(), b.local_mut().as_mut_ptr());
        let (of_a, of_b, swaps) = (of_a.as_ptr(), of_b.as_ptr(), swaps.as_mut_ptr());
        // SAFETY: the descriptors are those of the matrices.
        unsafe { pdgesv(&n, &1, pa, &1, &1, of_a, swaps, pb, &1, &1, of_b, &mut info) };
        assert_eq!(info, 0);
        Ok(b)
    }
}

fn entry(i: usize, j: usize) -> f64 {
    let mixed = ((i as u64) << 32 | j as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 11) as f64 / 2_f64.powi(52) - 1.0
}

fn main() -> Result<()> {
    if env::var_os("OMP_NUM_THREADS").is_none() {
        // SAFETY: there is no other thread yet. The direct call must get as many threads as ours.
        unsafe { env::set_var("OMP_NUM_THREADS", "1") };
    }
    let mut numbers = env::args().filter_map(|word| word.parse::<usize>().ok());
    let grid = match Grid::new() {
        Ok(grid) => grid,
        Err(error) => {
            eprintln!("skipped: {error}");
            return Ok(());
        }
    };
    let n = numbers.next().unwrap_or(4000);
    let grid = Grid::builder().block(numbers.next().unwrap_or(grid.block())).build()?;
    let a = DistMatrix::from_fn(&grid, n, n, entry)?;
    let b = a.matmul(&DistMatrix::from_fn(&grid, n, 1, |_, _| 1.0)?)?;
    let solvers: [(&str, Solver<'_>); 4] = [
        ("pdgesv", &direct(&grid)),
        ("into_lu, solve", &|a, b| a.into_lu()?.solve(&b)),
        ("lu, solve", &|a, b| a.lu()?.solve(&b)),
        ("solve", &|a, b| a.solve(&b)),
    ];
    let mut best = [f64::INFINITY; 4];
    for _ in 0..numbers.next().unwrap_or(5) {
        for ((name, solver), best) in solvers.iter().zip(&mut best) {
            let (a, b) = (a.try_clone()?, b.try_clone()?);
            let start = Instant::now();
            // The norm also waits for the slowest rank.
            let norm = solver(a, b)?.norm_1()?;
            *best = best.min(start.elapsed().as_secs_f64());
            assert!((norm / n as f64 - 1.0).abs() < 1e-6, "{name} is wrong");
        }
    }
    if grid.rank() == 0 {
        println!("{}, {grid}, f64, order {n}", grid.info().version);
        for ((name, _), seconds) in solvers.iter().zip(best) {
            let (rate, ratio) = ((n as f64).powi(3) / 1.5e9 / seconds, best[0] / seconds);
            println!("{name:<16}{seconds:8.3} s{rate:8.1} GFLOP/s{ratio:7.2}× the speed of pdgesv");
        }
    }
    Ok(())
}
