//! The principal square root and logarithm.

use std::f64::consts::{LN_2, PI};

use orthant::prelude::*;

use super::exponential::series;
use super::{ORDERS, jordan, real, turned, with_fallback};
use crate::harness::Suite;
use crate::judge::*;
use crate::samples::{extremes, shifted, whole};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(
        suite,
        they_undo_the_square_and_the_exponential,
        defective_graded_and_extreme_matrices_keep_their_digits,
        singular_matrices_have_a_root_unless_they_are_defective,
        negative_eigenvalues_need_a_complex_type,
    );
    typed!(suite, [c32, c64]: an_eigenvalue_within_rounding_of_zero_has_no_logarithm, a_defective_negative_eigenvalue_gives_a_right_result_or_none);
}

pub fn sqrtm<T: Scalar>(device: &AnyDevice, a: &Mat) -> Result<Mat> {
    get(&*put::<T, _>(&with_fallback(device)?, a)?.sqrtm()?)
}

fn logm<T: Scalar>(device: &AnyDevice, a: &Mat) -> Result<Mat> {
    get(&*put::<T, _>(&with_fallback(device)?, a)?.logm()?)
}

/// The eigenvalues lie within about one of zero.
fn disc(mut random: Random, n: usize) -> Mat {
    random.matrix(n, n).scaled(0.8 / (n as f64).sqrt())
}

fn they_undo_the_square_and_the_exponential<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in ORDERS {
        let (x, judge) = (disc(random::<T>(1), n), Judge::new::<T>(n + 2, &n));
        let root = &x + &Mat::identity(n).scaled(1.5);
        judge.near("sqrtm", &sqrtm::<T>(device, &(&root * &root))?, &root);
        judge.near("logm", &logm::<T>(device, &series(&x.scaled(2.0)))?, &x.scaled(2.0));
    }
    let (angle, judge) = (3.0, Judge::new::<T>(16, &"a turn"));
    let generator = Mat::of(&[[0.0, -angle], [angle, 0.0]]);
    judge.near("logm", &logm::<T>(device, &series(&generator))?, &generator);
    judge.near("sqrtm", &sqrtm::<T>(device, &series(&generator))?, &series(&generator.scaled(0.5)));
    Ok(())
}

fn defective_graded_and_extreme_matrices_keep_their_digits<T: Scalar>(
    device: &AnyDevice,
) -> Result<()> {
    let (block, judge) = (jordan(6, 2.0), Judge::new::<T>(6, &"defective"));
    for x in [block.t(), turned(&mut random::<T>(2), &block), block] {
        judge.near("sqrtm", &sqrtm::<T>(device, &(&x * &x))?, &x);
        judge.near("logm", &logm::<T>(device, &series(&x))?, &x);
    }
    let graded = |f: &dyn Fn(i32) -> f64| real(3, |i, j| f64::from(i == j) * f(-30 * i as i32));
    assert_eq!(sqrtm::<T>(device, &graded(&|e| 4_f64.powi(e)))?, graded(&|e| 2_f64.powi(e)));
    judge.near(
        "graded",
        &logm::<T>(device, &graded(&|e| 2_f64.powi(e)))?,
        &graded(&|e| LN_2 * f64::from(e)),
    );
    let near_one = 1.0 - 2_f64.powi(-20);
    judge.number("near one", logm::<T>(device, &Mat::of(&[[near_one]]))?[(0, 0)], near_one.ln());

    let a = &whole(&disc(random::<T>(3), 5)) + &Mat::identity(5).scaled(16.0);
    let (root, log) = (sqrtm::<T>(device, &a)?, logm::<T>(device, &a)?);
    for shift in extremes::<T>().map(|(shift, _)| shift / 2 * 2) {
        let (judge, offset) =
            (Judge::new::<T>(5, &shift), Mat::identity(5).scaled(LN_2 * f64::from(shift)));
        judge.near("sqrtm", &shifted(&sqrtm::<T>(device, &shifted(&a, shift))?, -shift / 2), &root);
        judge.near("logm", &logm::<T>(device, &shifted(&a, shift))?, &(&log + &offset));
    }
    let skewed = |x: &Mat, step: i32| x.map(|i, j, x| x * 2_f64.powi(step * (i as i32 - j as i32)));
    judge.near("unbalanced", &skewed(&sqrtm::<T>(device, &skewed(&a, 20))?, -20), &root);
    Ok(())
}

fn singular_matrices_have_a_root_unless_they_are_defective<T: Scalar>(
    device: &AnyDevice,
) -> Result<()> {
    let values: Vec<f64> = (0..20).map(|i| f64::from(i % 3)).collect();
    for a in [Mat::zeros(3, 3), real(7, |_, _| 1.0), random::<T>(4).with_eigenvalues(&values)] {
        let root = sqrtm::<T>(device, &a)?;
        Judge::new::<T>(a.rows, &a.rows).near("the square", &(&root * &root), &a);
        assert_fails(logm::<T>(device, &a), "NoSolution", "logm: the matrix is singular");
    }
    for a in [jordan(2, 0.0), jordan(5, 0.0).t()] {
        assert_fails(sqrtm::<T>(device, &a), "NoSolution", "sqrtm: no square root");
    }
    Ok(())
}

/// Each part of the last eigenvalue is within rounding of zero, but its modulus is not.
fn an_eigenvalue_within_rounding_of_zero_has_no_logarithm<T: Scalar>(
    device: &AnyDevice,
) -> Result<()> {
    let mut a = Mat::of(&[[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0; 3]]);
    a[(2, 2)] = C::new(-7.0, 7.0) * eps::<T>() * a.norm();
    assert_fails(logm::<T>(device, &a), "NoSolution", "logm: the matrix is singular");
    Ok(())
}

fn negative_eigenvalues_need_a_complex_type<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let of = |values: [C; 4]| turned(&mut random::<T>(5), &Mat::diagonal(4, 4, &values));
    let values = [-4.0, 1.0, -4.0, 9.0].map(C::from);
    let (a, judge) = (of(values), Judge::new::<T>(4, &"negative"));
    if T::IS_COMPLEX {
        let (root, log) = (C::new(0.0, 2.0), C::new(2.0 * LN_2, PI));
        judge.near("sqrtm", &sqrtm::<T>(device, &a)?, &of([root, C::ONE, root, 3.0.into()]));
        judge.near("logm", &logm::<T>(device, &a)?, &of([log, C::ZERO, log, 9_f64.ln().into()]));
    } else {
        assert_fails(sqrtm::<T>(device, &a), "NoRealResult", "negative eigenvalue -4.000e0");
        assert_fails(logm::<T>(device, &a), "NoRealResult", "logm: no real result");
    }
    Ok(())
}

fn a_defective_negative_eigenvalue_gives_a_right_result_or_none<T: Scalar>(
    device: &AnyDevice,
) -> Result<()> {
    for seed in 0..12 {
        let a = turned(&mut random::<T>(seed), &jordan(2, -1.0));
        let root = sqrtm::<T>(device, &a).map(|root| &root * &root);
        let log = logm::<T>(device, &a).map(|log| series(&log));
        for back in [root, log] {
            match back {
                Ok(back) => assert!((&back - &a).norm() < 30.0 * eps::<T>().sqrt(), "seed {seed}"),
                refused => assert_fails(refused, "NoSolution", "defective eigenvalue"),
            }
        }
    }
    Ok(())
}
