//! Cholesky's factorisation.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use super::lu::check_solves;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        the_factor_rebuilds_the_matrix_and_solves,
        one_triangle_is_enough,
        any_scale_is_factored,
        rows_and_columns_of_any_size_keep_their_accuracy,
        the_first_bad_pivot_is_named,
        refactor_reuses_its_memory_and_recovers,
    );
    for_types!(suite, [f64, c32]: an_inverse_in_several_blocks_has_a_small_residual);
}

pub fn rebuilds(judge: &Judge, a: &Mat, l: &Mat) {
    judge.holds("L is lower", *l == triangle(l, Uplo::Lower, C::ZERO));
    let positive = (0..l.rows).all(|i| l[(i, i)].im == 0.0 && l[(i, i)].re > 0.0);
    judge.holds("the diagonal is positive", positive);
    judge.near("L·Lᴴ", &(l * &l.adjoint()), a);
}

/// One triangle of `a`, with NaN in all that must not be read.
pub fn half_of<T: Scalar>(a: &Mat, uplo: Uplo) -> Mat {
    let unread = if T::IS_COMPLEX { f64::NAN } else { 0.0 };
    triangle(a, uplo, NAN).map(|i, j, x| if i == j { C::new(x.re, unread) } else { x })
}

fn the_factor_rebuilds_the_matrix_and_solves<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, n) in ORDERS.into_iter().chain([200]).enumerate() {
        let (a, judge) = (random::<T>(1).positive_definite(n), Judge::new::<T>(n, &n));
        let cholesky = Placed::<T, D>::new(device, &a, Layout::nth(k))?.view().cholesky()?;
        rebuilds(&judge, &a, &get(cholesky.l()?)?);
        check_solves(&judge, device, &cholesky, &a, 0)?;
        let owned = put::<T, D>(device, &a)?;
        let address = owned.as_ptr();
        let l = owned.into_cholesky()?.into_parts()?;
        judge.holds("the memory is reused", l.as_ptr() == address);
        rebuilds(&judge, &a, &get(&l)?);
    }
    Ok(())
}

fn an_inverse_in_several_blocks_has_a_small_residual<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let (n, mut random) =
        (if device.info().name.starts_with("cuda") { 1100 } else { 200 }, random::<T>(7));
    // A few large eigenvalues leave blocks that are all ill-conditioned.
    let (few, probes) = (random.matrix(n, 20), random.matrix(n, 4));
    let a = &(&few * &few.adjoint()) + &Mat::identity(n).scaled(n as f64 * eps::<T>().powf(0.6));
    let inverse = get(&*put::<T, D>(device, &a)?.cholesky()?.inv()?)?;
    let (judge, images) = (Judge::new::<T>(4, &n), &inverse * &probes);
    judge.holds("the inverse is Hermitian", inverse == inverse.adjoint());
    judge.small("A·X", (&(&a * &images) - &probes).norm(), a.norm() * inverse.norm());
    Ok(())
}

fn one_triangle_is_enough<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for k in 0..42 {
        let (n, uplo) = ([1, 6, 67][k % 3], [Uplo::Lower, Uplo::Upper][k % 2]);
        let a = random::<T>(2).positive_definite(n);
        let stored = Placed::<T, D>::new(device, &half_of::<T>(&a, uplo), Layout::nth(k))?;
        let l = get(stored.view().hermitian(uplo).cholesky()?.l()?)?;
        rebuilds(&Judge::new::<T>(n, &(n, uplo, Layout::nth(k))), &a, &l);
    }
    Ok(())
}

fn any_scale_is_factored<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for ((shift, loss), n) in extremes::<T>().into_iter().flat_map(|e| [(e, 3), (e, 40)]) {
        let (a, shift) = (whole(&random::<T>(3).positive_definite(n)), shift / 2 * 2);
        let judge = Judge::new::<T>(n, &(n, shift));
        let cholesky = put::<T, D>(device, &shifted(&a, shift))?.cholesky()?;
        rebuilds(&judge, &a, &shifted(&get(cholesky.l()?)?, -shift / 2));
        check_solves(&judge.times(loss), device, &cholesky, &a, shift)?;
    }
    Ok(())
}

fn rows_and_columns_of_any_size_keep_their_accuracy<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let (mut random, reach) = (random::<T>(4), f64::from(top::<T>() / 2 - 8));
    let a = whole(&random.positive_definite(50));
    let d: Vec<i32> = (0..50).map(|_| (random.real() * reach) as i32).collect();
    let cholesky = put::<T, D>(device, &a.map(|i, j, x| ldexp(x, d[i] + d[j])))?.cholesky()?;
    let l = get(cholesky.l()?)?.map(|i, _, x| ldexp(x, -d[i]));
    rebuilds(&Judge::new::<T>(50, &"graded"), &a, &l);
    Ok(())
}

fn the_first_bad_pivot_is_named<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (n, index) in [(1, 0), (4, 3), (9, 0), (33, 32), (130, 64), (130, 129)] {
        let mut a = random::<T>(5).positive_definite(n);
        (a[(index, index)], a[(n - 1, n - 1)]) = (C::ZERO, -C::ONE);
        for shift in [0, top::<T>() - 16, 16 - top::<T>()] {
            let words = format!("the pivot at index {index} is not positive");
            let result = put::<T, D>(device, &shifted(&a, shift))?.cholesky();
            assert_fails(result, "NotPositiveDefinite", &words);
        }
    }
    assert_fails(device.zeros::<T>(3, 3)?.cholesky(), "NotPositiveDefinite", "index 0");
    Ok(())
}

fn refactor_reuses_its_memory_and_recovers<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let a = random::<T>(6).positive_definite(20);
    let (good, bad) = (put::<T, D>(device, &a)?, put(device, &a.scaled(-1.0))?);
    let mut cholesky = device.identity::<T>(20)?.cholesky()?;
    assert_fails(cholesky.refactor(&bad), "NotPositiveDefinite", "index 0");
    assert_fails(cholesky.solve(&good), "NotFactored", "call it again");
    assert_fails(cholesky.l(), "NotFactored", "l: ");
    cholesky.refactor(&good)?;
    let allocations = device.allocations();
    cholesky.refactor(&good)?;
    assert_eq!(device.allocations(), allocations);
    rebuilds(&Judge::new::<T>(20, &"refactor"), &a, &get(cholesky.l()?)?);
    Ok(())
}
