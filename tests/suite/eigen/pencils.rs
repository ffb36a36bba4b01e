//! `A·x = λ·B·x` for general matrices.

use orthant::prelude::*;

use super::general::{are_sorted, both_sides, same_set};
use super::{ORDERS, awkward, real, with_fallback};
use crate::harness::Suite;
use crate::judge::*;
use crate::samples::{extremes, regular, shifted, whole};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(
        suite,
        random_pencils_give_both_vectors,
        either_matrix_may_be_awkward,
        a_singular_b_gives_infinities_last,
        the_two_scales_are_independent,
    );
}

pub fn check<T: Scalar>(judge: &Judge, device: &AnyDevice, a: &Mat, b: &Mat) -> Result<Mat> {
    let device = with_fallback(device)?;
    let eig = put::<T, _>(&device, a)?.eig_generalized_with_left(&*put(&device, b)?)?;
    both_sides(judge, a, Some(b), &eig)
}

pub fn values<T: Scalar>(device: &AnyDevice, a: &Mat, b: &Mat) -> Result<Mat> {
    let device = with_fallback(device)?;
    get(&*put::<T, _>(&device, a)?.eigvals_generalized(&*put(&device, b)?)?)
}

fn random_pencils_give_both_vectors<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in ORDERS {
        let (mut random, judge) = (random::<T>(1), Judge::new::<T>(n, &n));
        let (a, b) = (random.matrix(n, n), regular(&mut random, n));
        check::<T>(&judge, device, &a, &random.matrix(n, n))?;
        let found = check::<T>(&judge, device, &a, &b)?;
        are_sorted(&judge, &found, a.norm(), T::IS_COMPLEX);
        same_set(&judge, &values::<T>(device, &a, &b)?, &found, a.norm());
    }
    Ok(())
}

fn either_matrix_may_be_awkward<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in [2, 4, 7, 36] {
        for (name, a) in awkward(random::<T>(2), n, eps::<T>()) {
            for (k, other) in [Mat::identity(n), regular(&mut random::<T>(3), n)].iter().enumerate()
            {
                check::<T>(&Judge::new::<T>(n, &(name, "as A", n, k)), device, &a, other)?;
                check::<T>(&Judge::new::<T>(n, &(name, "as B", n, k)), device, other, &a)?;
            }
        }
    }
    Ok(())
}

fn a_singular_b_gives_infinities_last<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (mut random, judge) = (random::<T>(4), Judge::new::<T>(9, &"singular"));
    let (q, z) = (random.orthonormal(9, 9), random.orthonormal(9, 9));
    let mixed = |d: &dyn Fn(usize) -> f64| &(&q * &real(9, |i, j| f64::from(i == j) * d(i))) * &z;
    let (a, b) = (mixed(&|i| 9.0 - i as f64), mixed(&|i| f64::from(i % 3 != 1)));
    for found in [check::<T>(&judge, device, &a, &b)?, values::<T>(device, &a, &b)?] {
        let want = Mat::column(&[1.0, 3.0, 4.0, 6.0, 7.0, 9.0]);
        judge.near("the finite values", &found.block(0..6, 0..1), &want);
        judge.holds("the rest are +∞", found.entries[6..] == [C::from(f64::INFINITY); 3]);
    }
    let gap = |i: usize, j: usize| f64::from(i == j && i > 0);
    assert_fails(values::<T>(device, &real(3, gap), &real(3, gap)), "NoSolution", "for every λ");
    assert_fails(
        values::<T>(device, &Mat::zeros(2, 2), &Mat::zeros(2, 2)),
        "NoSolution",
        "for every λ",
    );
    Ok(())
}

fn the_two_scales_are_independent<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut random = random::<T>(5);
    let (a, b) = (whole(&random.matrix(6, 6)), whole(&regular(&mut random, 6)));
    let want = check::<T>(&Judge::new::<T>(6, &"plain"), device, &a, &b)?;
    for (shift, _) in extremes::<T>() {
        let got = values::<T>(device, &shifted(&a, shift), &shifted(&b, shift + 3))?;
        Judge::new::<T>(6, &shift).near("the values", &shifted(&got, 3), &want);
    }
    let [(high, _), .., (low, _)] = extremes::<T>();
    assert_fails(
        values::<T>(device, &shifted(&a, high), &shifted(&b, low)),
        "Overflow",
        "eigvals_generalized",
    );
    Ok(())
}
