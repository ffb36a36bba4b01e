//! Pivoted Cholesky, and updates of a Cholesky factor.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use orthant::PivotedCholesky;

use super::{batch_of, of_rank, order, permuted};
use crate::dense::check_solves;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        the_pivoted_factor_has_the_rank_of_the_matrix,
        the_pivoted_factor_solves_at_any_scale,
        an_indefinite_matrix_is_refused,
        an_update_and_its_downdate_give_the_factors_of_their_sums,
        a_failed_downdate_keeps_the_factor,
        each_item_of_a_batch_is_updated,
    );
    for_types!(suite, [f64, c64]: one_stray_entry_in_a_large_remainder_is_found);
    for_engines!(suite, a_cutoff_gives_an_approximation_of_low_rank, an_update_works_at_any_scale);
}

fn rebuilds(judge: &Judge, l: &Mat, a: &Mat) {
    judge.holds("L is lower", *l == triangle(l, Uplo::Lower, C::ZERO));
    judge.holds(
        "its diagonal is positive",
        (0..l.cols).all(|j| l[(j, j)].re > 0.0 && l[(j, j)].im == 0.0),
    );
    judge.near("L·Lᴴ", &(l * &l.adjoint()), a);
}

fn check<T: Scalar, D: Device>(
    judge: &Judge,
    factors: &PivotedCholesky<T, D>,
    a: &Mat,
    shift: i32,
) -> Result<()> {
    let l = shifted(&get(&factors.l()?)?, -shift / 2);
    judge.holds(
        "the pivots descend",
        (1..l.cols).all(|j| l[(j, j)].re <= 1.001 * l[(j - 1, j - 1)].re),
    );
    rebuilds(judge, &l, &permuted(a, &order(factors.p()?)?));
    Ok(())
}

fn gram(b: &Mat) -> Mat {
    b * &b.adjoint()
}

fn the_pivoted_factor_has_the_rank_of_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let cases = [
        (0, 0),
        (1, 0),
        (1, 1),
        (9, 0),
        (9, 4),
        (33, 32),
        (65, 65),
        (100, 1),
        (100, 32),
        (100, 64),
        (150, 70),
    ];
    for (k, (n, rank)) in cases.into_iter().enumerate() {
        let mut random = random::<T>(1);
        let b = random.orthonormal(n, rank).map(|_, j, x| x * (1 + j % 2) as f64);
        let a = if rank == n { random.positive_definite(n) } else { gram(&whole(&b.scaled(8.0))) };
        let uplo = [Uplo::Lower, Uplo::Upper][k % 2];
        let half = Placed::<T, D>::new(device, &triangle(&a, uplo, NAN), Layout::nth(k))?;
        let factors = half.view().hermitian(uplo).cholesky_pivoted()?;
        assert_eq!(factors.rank()?, rank, "order {n}");
        check(&Judge::new::<T>(n, &(n, rank)), &factors, &a, 0)?;
        if rank < n {
            assert_fails(factors.inv(), "Singular", &format!("index {rank}"));
            assert_eq!((factors.det()?, factors.rcond()?.to_f64()), (T::zero(), 0.0));
        }
    }
    for (k, values) in spectra::<T>(40).iter().enumerate() {
        let a = random::<T>(2).with_eigenvalues(values);
        check(&Judge::new::<T>(40, &k), &put::<T, D>(device, &a)?.cholesky_pivoted()?, &a, 0)?;
    }
    Ok(())
}

fn the_pivoted_factor_solves_at_any_scale<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let shifts = extremes::<T>().map(|(shift, _)| shift / 2 * 2).into_iter().chain([0]);
    for (shift, n) in shifts.zip([3, 40].into_iter().cycle()) {
        let (a, judge) = (whole(&random::<T>(3).positive_definite(n)), Judge::new::<T>(n, &shift));
        let mut factors = put::<T, D>(device, &shifted(&a, shift))?.cholesky_pivoted()?;
        check(&judge, &factors, &a, shift)?;
        check_solves(&judge, device, &factors, &a, shift)?;
        let a = gram(&whole(&random::<T>(4).matrix(n, 1)));
        factors.refactor(&*put(device, &shifted(&a, shift))?)?;
        check(&judge, &factors, &a, shift)?;
    }
    Ok(())
}

fn one_stray_entry_in_a_large_remainder_is_found<T: Scalar, D: Device>(device: &D) -> Result<()> {
    // The two heavy rows are the pivots, and the tolerance is √ε times the first.
    let b =
        whole(&random::<T>(6).matrix(300, 2)).map(|i, j, x| if i == 9 * j { x + 1e3 } else { x });
    let sound = gram(&b);
    for (share, uplo) in
        [(0.0, Uplo::Upper), (0.8, Uplo::Lower), (1.2, Uplo::Lower), (1.2, Uplo::Upper)]
    {
        let stray = share * eps::<T>().sqrt() * sound.norm_max();
        let a = sound.map(|i, j, x| if (i.min(j), i.max(j)) == (40, 271) { x + stray } else { x });
        let factors =
            put::<T, D>(device, &triangle(&a, uplo, NAN))?.hermitian(uplo).cholesky_pivoted();
        if share < 1.0 {
            assert_eq!(factors?.rank()?, 2);
        } else {
            assert_fails(factors, "NotPositiveDefinite", "index 2");
        }
    }
    Ok(())
}

fn an_indefinite_matrix_is_refused<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let hidden = Mat::of(&[[0.0, 0.0, 1.0], [0.0, 4.0, 0.0], [1.0, 0.0, 0.0]]);
    let mut large = gram(&of_rank(&mut random::<T>(5), 70, 1, 1));
    let dent = large.norm_max() / 8.0;
    large[(69, 69)] -= dent;
    let cases = [
        (Mat::of(&[[-1.0]]), 0),
        (Mat::of(&[[0.0, 1.0], [1.0, 0.0]]), 0),
        (Mat::of(&[[1.0, 3.0], [3.0, 1.0]]), 1),
        (hidden, 1),
        (large, 1),
    ];
    for (a, index) in cases {
        let (a, words) = (put::<T, D>(device, &a)?, format!("index {index} "));
        let mut factors = device.identity::<T>(a.nrows())?.cholesky_pivoted()?;
        assert_fails(factors.refactor(&a), "NotPositiveDefinite", &words);
        assert_fails(factors.rank(), "NotFactored", "call it again");
    }
    Ok(())
}

fn a_cutoff_gives_an_approximation_of_low_rank(device: &AnyDevice) -> Result<()> {
    let a = put::<f64, _>(device, &Mat::diagonal(4, 4, &[1.0, 16.0, 4.0, 16.0].map(C::from)))?;
    let (p, l) = a.cholesky_pivoted_with_cutoff(0.25)?.into_parts()?;
    assert_eq!(order(&p)?, [1, 3, 2, 0]);
    assert_eq!(get(&l)?, Mat::diagonal(4, 2, &[4.0.into(); 2]));
    assert_eq!(a.cholesky_pivoted_with_cutoff(1.0)?.rank()?, 0);
    assert_fails(a.cholesky_pivoted_with_cutoff(f64::NAN), "InvalidArgument", "`cutoff` is NaN");
    Ok(())
}

fn an_update_and_its_downdate_give_the_factors_of_their_sums<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    for (k, (n, count)) in [(0, 1), (1, 1), (5, 0), (5, 7), (32, 1), (33, 2), (64, 1), (170, 3)]
        .into_iter()
        .enumerate()
    {
        let (a, b) = (random::<T>(6).positive_definite(n), random::<T>(7).matrix(n, count));
        let (mut factors, judge) =
            (put::<T, D>(device, &a)?.cholesky()?, Judge::new::<T>(n, &(n, count)));
        let placed = Placed::<T, D>::new(device, &b, Layout::nth(k))?;
        factors.update(&placed.view())?;
        rebuilds(&judge, &get(factors.l()?)?, &(&a + &gram(&b)));
        factors.downdate(&placed.view())?;
        factors.update(&device.zero_vector(n)?)?;
        rebuilds(&judge, &get(factors.l()?)?, &a);
    }
    Ok(())
}

fn a_failed_downdate_keeps_the_factor<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (n, index) in [(1, 0), (5, 3), (70, 32), (70, 66)] {
        let mut factors = put::<T, D>(device, &random::<T>(8).positive_definite(n))?.cholesky()?;
        // The first column fails later than the second, whose index is the one that counts.
        let mut b = random::<T>(9).matrix(n, 2).scaled(0.1);
        (b[(n - 1, 0)], b[(index, 1)]) = (50.0.into(), 50.0.into());
        let before = get(factors.l()?)?;
        assert_fails(
            factors.downdate(&*put(device, &b)?),
            "NotPositiveDefinite",
            &format!("index {index} "),
        );
        b[(index, 1)] = NAN;
        assert_fails(factors.update(&*put(device, &b)?), "NonFinite", &format!("at ({index}, 1)"));
        assert_fails(factors.update(&device.zero_vector(n + 1)?), "Shape", "update: `b` has");
        assert_eq!(get(factors.l()?)?, before);
    }
    let mut one = device.identity::<T>(1)?.cholesky()?;
    assert_fails(one.downdate(&device.identity(1)?), "NotPositiveDefinite", "index 0");
    Ok(())
}

fn an_update_works_at_any_scale(device: &AnyDevice) -> Result<()> {
    for scale in [2_f64.powi(500), 2_f64.powi(-530)] {
        let mut factors = matrix![[9.0 * scale * scale]].to(device)?.cholesky()?;
        factors.update(&*vector![4.0 * scale].to(device)?)?;
        factors.downdate(&*vector![3.0 * scale].to(device)?)?;
        Judge::new::<f64>(1, &scale).number("the factor", factors.l()?.get(0, 0)?, 4.0 * scale);
    }
    let (mut factors, huge) =
        (matrix![[1.0]].to(device)?.cholesky()?, vector![1.5e308].to(device)?);
    factors.update(&huge)?;
    assert_fails(factors.update(&huge), "Overflow", "update");
    assert_eq!(factors.l()?.get(0, 0)?, 1.5e308);
    Ok(())
}

fn each_item_of_a_batch_is_updated<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, judge) = (random::<T>(10), Judge::new::<T>(40, &"batch"));
    let items: Vec<_> = (0..5).map(|_| random.positive_definite(40)).collect();
    let (shared, mut own) = (random.matrix(40, 2), vec![random.matrix(40, 1).scaled(0.2); 5]);
    own[2] = own[2].scaled(0.5);
    let mut factors = batch_of::<T, D>(device, &items)?.cholesky()?;
    factors.update(&*put(device, &shared)?)?;
    factors.downdate(&*batch_of(device, &own)?)?;
    let mut failing = own.clone();
    failing[3][(7, 0)] = 50.0.into();
    assert_fails(factors.downdate(&*batch_of(device, &failing)?), "BatchItem", "item 3");
    for (k, a) in items.iter().enumerate() {
        rebuilds(&judge, &get(&factors.l()?.item(k))?, &(&(a + &gram(&shared)) - &gram(&own[k])));
    }
    Ok(())
}
