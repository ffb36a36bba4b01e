//! Bad input gives every rank the error that one machine gives.

use std::thread;

use orthant::prelude::*;
use orthant_cluster::{DistMatrix, Grid};

use crate::jobs::*;
use crate::judge::assert_fails;
use crate::support::*;

#[track_caller]
fn as_on_one_machine<R, S>(many: Result<R>, one: Result<S>) {
    let want = one.err();
    assert!(want.is_some());
    // NaN is not equal to itself.
    assert_eq!(format!("{:?}", many.err()), format!("{want:?}"));
}

pub fn all<T: Scalar>(grid: &Grid) -> Result<()> {
    let both = |a: &Mat| Ok::<_, Error>((deal::<T>(grid, a)?, put::<T, _>(&Cpu::native(), a)?));
    let good = random::<T>(2).positive_definite(7);
    let with = |changes: &[(usize, usize, f64)]| {
        let mut a = good.clone();
        changes.iter().for_each(|&(i, j, x)| a[(i, j)] = x.into());
        both(&a)
    };
    let (g, g1) = both(&good)?;

    let (a, a1) = with(&[(1, 6, f64::INFINITY), (6, 5, f64::NAN)])?;
    as_on_one_machine(a.solve(&g), a1.solve(&g1));
    as_on_one_machine(g.solve(&a), g1.solve(&a1));
    as_on_one_machine(a.lstsq(&g), a1.lstsq(&g1));
    as_on_one_machine(g.lstsq(&a), g1.lstsq(&a1));
    as_on_one_machine(a.lu(), a1.lu());
    as_on_one_machine(a.qr(), a1.qr());
    as_on_one_machine(a.cholesky(), a1.cholesky());
    as_on_one_machine(a.eigh(), a1.eigh());
    as_on_one_machine(a.svd(), a1.svd());
    as_on_one_machine(g.lu()?.solve(&a), g1.lu()?.solve(&a1));
    as_on_one_machine(g.qr()?.solve(&a), g1.qr()?.solve(&a1));
    as_on_one_machine(g.cholesky()?.solve(&a), g1.cholesky()?.solve(&a1));
    let norms = [a.norm()?, a.norm_1()?, a.norm_inf()?, a.norm_max()?, a.matmul(&g)?.norm()?];
    assert!(norms.iter().all(|norm| norm.to_f64().is_nan()), "{norms:?}");

    let (a, a1) = with(&[(2, 5, 3.0), (6, 0, 2.0)])?;
    as_on_one_machine(a.cholesky(), a1.cholesky());
    as_on_one_machine(a.eigh(), a1.eigh());
    let (a, a1) = with(&[(5, 5, -1.0)])?;
    as_on_one_machine(a.cholesky(), a1.cholesky());
    let huge = T::Real::MAX.to_f64() / 2.0;
    let (a, _) = with(&[(0, 0, 1e-9), (5, 0, huge), (0, 5, huge)])?;
    refused(a.cholesky(), "NotPositiveDefinite", "index");

    let (a, a1) = both(&good.map(|_, j, x| x * f64::from(j != 5)))?;
    as_on_one_machine(a.solve(&g), a1.solve(&g1));
    as_on_one_machine(a.lu()?.solve(&g), a1.lu()?.solve(&g1));
    refused(a.qr()?.solve(&g), "Singular", "index 5");
    let (zero, _) = both(&Mat::zeros(1, 1))?;
    refused(zero.solve(&zero), "Singular", "index 0");
    let (a, _) = both(&good.map(|i, j, x| if j == 5 { good[(i, 1)] * 3.0 } else { x }))?;
    refused(a.lstsq(&g), "NoSolution", "full rank");
    // No pivot of this matrix is small.
    let steep = (1.0 / eps::<T>()).powf(0.2);
    let (a, _) =
        both(&Mat::from_fn(7, 7, |i, j| if i < j { -steep } else { f64::from(i == j) }.into()))?;
    let mixing = deal(grid, &Mat::from_fn(7, 7, |i, j| f64::from(i >= j).into()))?;
    let outcome = mixing.matmul(&a)?.solve(&g);
    assert!(matches!(outcome, Err(Error::IllConditioned { .. } | Error::Singular { .. })));
    assert_shared(&format!("{outcome:?}"));

    // The fifth pivot is a subnormal product of five entries. ScaLAPACK inverts it.
    let small = T::Real::MAX.to_f64().powf(-0.208);
    let entry = |i, j| match (i, j) {
        (4, 0) => small,
        (0..4, _) if j == i + 1 => small,
        _ => f64::from(i == j && i != 4),
    };
    let (a, _) = both(&Mat::from_fn(9, 9, |i, j| entry(i, j).into()))?;
    match a.lu() {
        Ok(lu) => assert_eq!(lu.l()?.norm_max()?.to_f64(), 1.0),
        outcome => refused(outcome, "Singular", "index 4"),
    }

    let (tall, tall1) = both(&random::<T>(3).matrix(9, 7))?;
    as_on_one_machine(tall.solve(&tall), tall1.solve(&tall1));
    as_on_one_machine(g.solve(&tall), g1.solve(&tall1));
    as_on_one_machine(g.lstsq(&tall), g1.lstsq(&tall1));
    as_on_one_machine(tall.eigh(), tall1.eigh());
    refused(g.matmul(&tall), "Shape", "`b` has 9 rows");

    let (large, large1) = both(&Mat::from_fn(7, 7, |_, _| huge.into()))?;
    as_on_one_machine(large.svdvals(), large1.svdvals());
    as_on_one_machine(large.eigh(), large1.eigh());
    let (small, small1) = both(&good.scaled(1e-5))?;
    as_on_one_machine(small.solve(&large), small1.solve(&large1));
    Ok(())
}

/// Wilkinson's matrix doubles its last column at each step of elimination.
fn growth_is_refused(grid: &Grid, n: usize) -> Result<()> {
    let entry = |i: usize, j: usize| if i == j || j == n - 1 { 1.0 } else { -f64::from(i > j) };
    // Smaller entries below the diagonal leave no tie for the pivot.
    let a = Mat::from_fn(n, n, |i, j| (entry(i, j) * if i > j { 0.99 } else { 1.0 }).into());
    let b = deal::<f32>(grid, &random::<f32>(1).matrix(n, 1))?;
    let outcome = deal::<f32>(grid, &a)?.solve(&b);
    assert!(
        matches!(outcome, Err(Error::NoSolution { .. } | Error::IllConditioned { .. })),
        "{outcome:?}"
    );
    Ok(())
}

pub fn of_the_job(grid: &Grid) -> Result<()> {
    let zeros = |rows, cols| DistMatrix::<f64>::zeros(grid, rows, cols);
    let (a, size) = (zeros(3, 3)?, grid.size());
    refused(Grid::builder().shape(size, 2).build(), "InvalidArgument", "but the job has");
    refused(Grid::builder().block(0).build(), "InvalidArgument", "from 1 to 4096");
    refused(a.gather(size), "OutOfRange", "gather");
    refused(DistMatrix::<f32>::scatter(grid, 0, None), "InvalidArgument", "gave no matrix");
    refused(a.matmul(&DistMatrix::zeros(&Grid::new()?, 3, 3)?), "DeviceMismatch", "blocks of 128");
    refused(zeros(1 << 31, 0), "TooLarge", "a dimension");
    refused(zeros(usize::MAX, usize::MAX), "TooLarge", "a dimension");
    refused(zeros(100_000, 100_000), "TooLarge", "the entries on one");
    refused(zeros(40_000_000, 32), "TooLarge", "a panel");
    refused(zeros(200_000_000, 0)?.eigh(), "Shape", "must be square");
    let (none, wide) = (zeros(0, 0)?, zeros(0, 2_000_000_000)?);
    for x in [none.solve(&wide)?, none.lu()?.solve(&wide)?, wide.qr()?.r()?] {
        assert_eq!(x.shape(), wide.shape());
    }
    assert_eq!(wide.lstsq(&none)?.solution().shape(), (2_000_000_000, 0));

    // These pages are never touched, so they cost no memory.
    if size == 1 {
        let large = DistMatrix::<f32>::zeros(grid, 27_000, 27_000)?;
        refused(large.eigh(), "TooLarge", "workspace");
        refused(large.svd(), "TooLarge", "vectors");
    }
    let elsewhere = thread::spawn(|| Grid::new().map(drop)).join().unwrap();
    assert_fails(elsewhere, "Unavailable", "another thread");

    let steps = Mat::from_fn(30, 30, |i, j| if i < j { -1.0 } else { f64::from(i == j) }.into());
    let steps = deal::<f32>(grid, &steps)?;
    refused(steps.solve(&steps), "IllConditioned", "6.2e-11");
    [90, 140]
        .into_iter()
        .try_for_each(|n| growth_is_refused(&Grid::builder().block(32).build()?, n))?;
    if size == 1 {
        return Ok(());
    }
    let is_last = grid.rank() == size - 1;
    let words = format!("3×3 f64 on {grid}, but rank {} calls `zeros` for 3×4 f64", size - 1);
    refused(zeros(3, 3 + usize::from(is_last)), "RankMismatch", &words);
    let b = zeros(3, 1)?;
    refused(a.solve(if is_last { &a } else { &b }), "RankMismatch", "the ranks disagree");
    refused(
        if is_last { a.lu().map(drop) } else { a.norm().map(drop) },
        "RankMismatch",
        "calls `lu`",
    );
    refused(Grid::builder().block(1 + grid.rank()).build(), "RankMismatch", "blocks of 2");
    Ok(())
}
