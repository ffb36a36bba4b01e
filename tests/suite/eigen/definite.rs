//! `A·x = λ·B·x` for Hermitian matrices.

use orthant::prelude::*;

use super::{ORDERS, real};
use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::{NAN, triangle};
use crate::samples::{extremes, shifted, whole};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(
        suite,
        a_definite_b_makes_the_vectors_orthonormal,
        a_semidefinite_b_gives_finite_values_and_then_infinities,
        a_pair_with_no_definite_matrix_is_refused,
        the_two_scales_are_independent,
    );
}

fn are_modes(judge: &Judge, a: &Mat, b: &Mat, values: &Mat, v: &Mat) {
    let (av, bv, values) = (a * v, b * v, values.reals());
    let finite = values.iter().filter(|value| value.is_finite()).count();
    judge.holds("the values ascend", values.is_sorted());
    judge.phases(v);
    for (j, value) in values.into_iter().enumerate() {
        let [x, ax, bx] = [v, &av, &bv].map(|m| m.block(0..m.rows, j..j + 1));
        if j < finite {
            let scale = (a.norm() + value.abs() * b.norm()) * x.norm();
            judge.small("A·x − λ·B·x", (&ax - &bx.scaled(value)).norm(), scale);
        } else {
            judge.small("B·x", bx.norm(), b.norm());
            judge.small("the length", (x.norm() - 1.0).abs(), 1.0);
        }
    }
    let gram = (&v.adjoint() * &bv).block(0..finite, 0..finite);
    judge.near("Xᴴ·B·X", &gram, &Mat::identity(finite));
}

/// Gives the values.
pub fn check<T: Scalar>(judge: &Judge, device: &AnyDevice, a: &Mat, b: &Mat) -> Result<Vec<f64>> {
    let eigh = put::<T, _>(device, a)?.eigh_generalized(&*put(device, b)?)?;
    let values = get(eigh.values())?;
    are_modes(judge, a, b, &values, &get(eigh.vectors())?);

    let half = |x: &Mat, uplo| put::<T, _>(device, &triangle(x, uplo, NAN));
    let (upper, lower) = (half(a, Uplo::Upper)?, half(b, Uplo::Lower)?);
    let alone = upper.hermitian(Uplo::Upper).eigvalsh_generalized(&lower.hermitian(Uplo::Lower))?;
    let marked = |x: &Mat| x.map(|_, _, x| if x.re == f64::INFINITY { C::ZERO } else { x });
    judge.near("the values alone", &marked(&get(&alone)?), &marked(&values));
    Ok(values.reals())
}

pub fn values<T: Scalar>(device: &AnyDevice, a: &Mat, b: &Mat) -> Result<Vec<f64>> {
    Ok(get(&*put::<T, _>(device, a)?.eigvalsh_generalized(&*put(device, b)?)?)?.reals())
}

fn a_definite_b_makes_the_vectors_orthonormal<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in ORDERS.into_iter().chain([260]) {
        let (mut random, judge) = (random::<T>(1), Judge::new::<T>(n, &n));
        check::<T>(&judge, device, &random.hermitian(n), &random.positive_definite(n))?;
    }
    // A GPU splits only a larger matrix.
    if !device.is_host() && !T::IS_COMPLEX {
        let (mut random, judge) = (random::<T>(1), Judge::new::<T>(530, &"split"));
        check::<T>(&judge, device, &random.hermitian(530), &random.positive_definite(530))?;
    }
    let (b, judge) = (random::<T>(2).positive_definite(6), Judge::new::<T>(6, &"zero"));
    assert_eq!(check::<T>(&judge, device, &Mat::zeros(6, 6), &b)?, [0.0; 6]);
    Ok(())
}

fn a_semidefinite_b_gives_finite_values_and_then_infinities<T: Scalar>(
    device: &AnyDevice,
) -> Result<()> {
    // With one direction missing, rounding lets about half of the factorisations of `b` succeed.
    let cases = [(1, 0), (5, 0), (40, 1), (40, 20)].into_iter().chain((2..14).map(|n| (n, n - 1)));
    for (n, rank) in cases {
        let (mut random, judge) = (random::<T>(n as u64), Judge::new::<T>(n, &(n, rank)));
        let masses: Vec<f64> =
            (0..n).map(|i| f64::from(i < rank) * (1.0 + i as f64 / 8.0)).collect();
        let (a, b) = (random.positive_definite(n), random.with_eigenvalues(&masses));
        let values = check::<T>(&judge, device, &a, &b)?;
        assert_eq!(values.iter().filter(|value| value.is_finite()).count(), rank, "order {n}");
    }
    Ok(())
}

fn a_pair_with_no_definite_matrix_is_refused<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let diagonal = |d: [f64; 3]| put::<T, _>(device, &real(3, |i, j| f64::from(i == j) * d[i]));
    for (a, b) in [
        ([1.0; 3], [1.0, -1.0, 1.0]),
        ([1.0, 1.0, -1.0], [1.0, 0.0, 1.0]),
        ([0.0; 3], [1.0, 0.0, 0.0]),
    ] {
        let result = diagonal(a)?.eigh_generalized(&*diagonal(b)?);
        assert_fails(
            result,
            "NotPositiveDefinite",
            "eigh_generalized: not positive definite: the pivot at index 1 of `b` is not positive",
        );
    }
    Ok(())
}

fn the_two_scales_are_independent<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut random = random::<T>(3);
    let (a, b) = (whole(&random.hermitian(6)), whole(&random.positive_definite(6)));
    for shift in extremes::<T>().map(|(shift, _)| shift / 2 * 2) {
        let scaled = |x: &Mat, shift| put::<T, _>(device, &shifted(x, shift));
        let eigh = scaled(&a, shift + 3)?.eigh_generalized(&*scaled(&b, shift)?)?;
        let (values, v) =
            (shifted(&get(eigh.values())?, -3), shifted(&get(eigh.vectors())?, shift / 2));
        are_modes(&Judge::new::<T>(6, &shift), &a, &b, &values, &v);
    }
    Ok(())
}
