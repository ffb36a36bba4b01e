//! What the ranks run, and the helpers of their cases.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::ExitCode;

use orthant::prelude::*;
use orthant_cluster::{DistMatrix, Grid};

use crate::judge::{Judge, assert_fails};
use crate::support::*;
use crate::{files, lives, refusals, results};

pub fn data_folder() -> Option<PathBuf> {
    let folder = env::var_os("ORTHANT_TEST_DATA").filter(|path| !path.is_empty())?;
    std::path::absolute(folder).ok()
}

pub fn run(job: &str) -> ExitCode {
    let silent = |outcome: Result<()>| outcome.map(|()| String::new());
    let report = match job {
        "all" => silent(all()),
        "after_mkl" => silent(after_mkl()),
        "sweep" => silent(results::sweep()),
        "real_data" => silent(results::real_data()),
        _ => lives::job(job),
    };
    println!("passed {}", report.unwrap_or_else(|error| panic!("{error}")));
    ExitCode::SUCCESS
}

pub fn grid(rows: usize, block: usize) -> Result<Grid> {
    Grid::builder().shape(rows, Grid::new()?.size() / rows).block(block).build()
}

type Cases = fn(&Grid) -> Result<()>;

/// Each type runs on the squarest grid. The other shapes and blocks take the types in turn.
fn all() -> Result<()> {
    fn cases<T: Scalar>(grid: &Grid) -> Result<()> {
        results::all::<T>(grid)?;
        refusals::all::<T>(grid)?;
        files::all::<T>(grid)
    }
    let usual = Grid::new()?;
    assert_eq!(usual.shape(), [(1, 1), (1, 2), (1, 3), (2, 2)][usual.size() - 1]);
    let (rows, size) = (usual.shape().0, usual.size());
    let types: [Cases; 4] = [cases::<f64>, cases::<c32>, cases::<f32>, cases::<c64>];
    types.iter().try_for_each(|cases| cases(&grid(rows, 4)?))?;
    // With the usual block, all ranks but one own nothing.
    let others = [grid(size, 3)?, usual.clone(), grid(1, 1)?];
    others.iter().enumerate().try_for_each(|(k, grid)| types[(size + k) % 4](grid))?;
    results::large_copies(&usual)?;
    refusals::of_the_job(&grid(rows, 2)?)?;
    files::failures(&grid(rows, 2)?)?;
    // ScaLAPACK's BLAS must not get in the way of the main crate's.
    let (a, cpu) = (random::<c64>(1).positive_definite(80), Cpu::mkl().unwrap_or_default());
    let inverse = get(&put::<c64, _>(&cpu, &a)?.inv()?)?;
    Judge::new::<c64>(80, &"afterwards").inverts(&a, &inverse);
    Ok(())
}

/// MKL's complex dot products must not reach a ScaLAPACK that was built for another BLAS.
fn after_mkl() -> Result<()> {
    let a = put::<c64, _>(&Cpu::mkl()?, &random::<c64>(1).positive_definite(80))?;
    let before = a.eigvalsh()?;
    results::all::<c64>(&grid(1, 4)?)?;
    assert_eq!(a.eigvalsh()?, before);
    Ok(())
}

pub fn deal<T: Scalar>(grid: &Grid, a: &Mat) -> Result<DistMatrix<T>> {
    DistMatrix::from_fn(grid, a.rows, a.cols, |i, j| narrow(a[(i, j)]))
}

/// The matrices on the last rank, which judges for all.
pub fn collect<T: Scalar, const N: usize>(parts: [&DistMatrix<T>; N]) -> Result<Option<[Mat; N]>> {
    let mut wholes = Vec::new();
    for part in parts {
        wholes.extend(part.gather(part.grid().size() - 1)?.map(|a| get(&a)).transpose()?);
    }
    Ok(wholes.try_into().ok())
}

/// Asserts that all ranks have this text.
#[track_caller]
pub fn assert_shared(text: &str) {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let (own, size) = ((hasher.finish() >> 12) as f64, Grid::new().unwrap().size());
    let all = DistMatrix::from_fn(&grid(size, 1).unwrap(), size, 1, |_, _| own).unwrap();
    assert_eq!(all.norm_max().unwrap(), own, "another rank does not have: {text}");
}

/// Asserts that all ranks have the same error, of this variant and with these words.
#[track_caller]
pub fn refused<R>(result: Result<R>, variant: &str, words: &str) {
    let text = format!("{:?}", result.as_ref().err());
    assert_fails(result, variant, words);
    assert_shared(&text);
}
