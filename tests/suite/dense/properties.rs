//! Seeded property tests, over shapes, ranks, layouts and scales.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{cholesky, eigh, lu, qr, svd};

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        every_matrix_is_rebuilt_by_its_factors,
        every_gram_matrix_is_rebuilt_by_its_factors,
        solve_is_backward_stable_or_refuses,
    );
}

/// Runs `property` on small matrices of integers, many of them sparse or short of rank, each with a
/// layout and an even shift.
fn for_all<T: Scalar>(property: &dyn Fn(&Judge, &Mat, Layout, i32) -> Result<()>) -> Result<()> {
    let config = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let reach = top::<T>() / 2 - 16;
    let cases = (0..20_usize, 0..20_usize, 0..24_usize, 1..6_usize, 0..1000_u64, -reach..reach);
    let outcome = TestRunner::new(config).run(&cases, |(m, n, rank, sparsity, seed, shift)| {
        let mut random = random::<T>(seed);
        let mut factor = |m, n| {
            whole(&random.matrix(m, n).scaled(0.25))
                .map(|_, _, x| x * f64::from(random.below(sparsity) == 0))
        };
        let a = &factor(m, rank) * &factor(rank, n);
        let shift = if seed % 2 == 0 { 2 * shift } else { 0 };
        Ok(property(&Judge::new::<T>(m.max(n), &a), &a, Layout::nth(seed as usize), shift)?)
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    Ok(())
}

fn every_matrix_is_rebuilt_by_its_factors<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for_all::<T>(&|judge, a, layout, shift| {
        let placed = Placed::<T, D>::new(device, &shifted(a, shift), layout)?;
        lu::check(judge, &placed.view().lu()?, a, shift)?;
        let (q, r) = placed.view().qr()?.into_parts()?;
        qr::rebuilds(judge, a, &get(&q)?, &shifted(&get(&r)?, -shift));
        svd::check(judge, &placed.view(), a, shift)?;
        let b = whole(&random::<T>(1).matrix(a.rows, 1));
        let fit = placed.view().lstsq(&*put(device, &shifted(&b, shift))?)?;
        judge.fits(a, &get(fit.solution())?, &b);
        Ok(())
    })
}

fn every_gram_matrix_is_rebuilt_by_its_factors<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for_all::<T>(&|judge, a, layout, shift| {
        let gram = a * &a.adjoint();
        let placed = Placed::<T, D>::new(device, &shifted(&gram, shift), layout)?;
        eigh::check(judge, &placed.view(), &gram, shift)?;
        let ridge = &gram + &Mat::identity(a.rows).scaled(1.0 + (gram.norm_1() / 256.0).round());
        let l = put::<T, D>(device, &shifted(&ridge, shift))?.into_cholesky()?.into_parts()?;
        cholesky::rebuilds(judge, &ridge, &shifted(&get(&l)?, -shift / 2));
        Ok(())
    })
}

fn solve_is_backward_stable_or_refuses<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for_all::<T>(&|judge, a, layout, shift| {
        let n = a.rows.min(a.cols);
        let (a, b) = (a.block(0..n, 0..n), whole(&random::<T>(2).matrix(n, 2)));
        let placed = Placed::<T, D>::new(device, &shifted(&a, shift), layout)?;
        let condition = a.norm_1() * a.inverse().norm_1();
        match placed.view().solve(&*put(device, &shifted(&b, shift))?) {
            Ok(x) => {
                judge.holds("a solved matrix is regular", condition < 1e15);
                judge.solves("solve", &a, &get(&x)?, &b);
            }
            Err(Error::Singular { .. } | Error::IllConditioned { .. }) => {
                judge.holds(
                    "a refused matrix is ill-conditioned",
                    condition.is_nan() || condition * eps::<T>() > 0.01,
                );
            }
            Err(error) => return Err(error),
        }
        Ok(())
    })
}
