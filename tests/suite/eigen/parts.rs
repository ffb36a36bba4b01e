//! Parts of a Hermitian spectrum.

use orthant::Eigh;
use orthant::prelude::*;

use super::general::are_pairs;
use super::real;
use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::{NAN, triangle};
use crate::samples::{extremes, shifted, spectra};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(
        suite,
        places_and_bounds_pick_the_same_pairs,
        a_part_of_a_cluster_is_orthonormal,
        bounds_are_open_below_at_any_scale,
    );
}

fn check<T: Scalar>(judge: &Judge, a: &Mat, part: Eigh<T, AnyDevice>, want: &[f64]) -> Result<()> {
    let (values, v) = (get(part.values())?, get(part.vectors())?);
    judge
        .holds("the shape fits", (v.rows, v.cols, values.rows) == (a.rows, want.len(), want.len()));
    judge.small("the values", (&values - &Mat::column(want)).norm_max(), a.norm_1());
    judge.orthonormal("V", &v);
    are_pairs(judge, a, None, &values, &v);
    Ok(())
}

fn places_and_bounds_pick_the_same_pairs<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let cases = [(0, 0..0), (1, 0..1), (5, 2..2), (5, 1..4), (70, 0..3), (70, 66..70), (70, 0..70)];
    for (k, (n, places)) in cases.into_iter().enumerate() {
        let values: Vec<f64> = (0..n).map(|i| i as f64 - 2.0).collect();
        let (a, want) = (random::<T>(1).with_eigenvalues(&values), &values[places.clone()]);
        let (judge, uplo) = (Judge::new::<T>(n, &(n, &places)), [Uplo::Lower, Uplo::Upper][k % 2]);
        let (x, half) = (put::<T, _>(device, &a)?, put::<T, _>(device, &triangle(&a, uplo, NAN))?);
        let (half, [low, high]) = (
            half.hermitian(uplo),
            [places.start, places.end].map(|i| T::Real::from_f64(i as f64 - 2.5)),
        );
        check(&judge, &a, x.eigh_range(places.clone())?, want)?;
        check(&judge, &a, half.eigh_range(places.clone())?, want)?;
        check(&judge, &a, x.eigh_between(low, high)?, want)?;
        check(&judge, &a, half.eigh_between(low, high)?, want)?;
        let by_place = [x.eigvalsh_range(places.clone())?, half.eigvalsh_range(places)?];
        for alone in by_place
            .into_iter()
            .chain([x.eigvalsh_between(low, high)?, half.eigvalsh_between(low, high)?])
        {
            judge.small(
                "the values alone",
                (&get(&alone)? - &Mat::column(want)).norm_max(),
                n as f64,
            );
        }
    }
    Ok(())
}

fn a_part_of_a_cluster_is_orthonormal<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let n = 84;
    for (k, mut values) in spectra::<T>(n).into_iter().chain([vec![0.0; n]]).enumerate() {
        values.reverse();
        let (a, judge) = (random::<T>(2).with_eigenvalues(&values), Judge::new::<T>(n, &k));
        let x = put::<T, _>(device, &a)?;
        check(&judge, &a, x.eigh_range(3..=12)?, &values[3..=12])?;
        check(&judge, &a, x.eigh_range(n - 9..)?, &values[n - 9..])?;
        let far = T::Real::from_f64(f64::INFINITY);
        check(&judge, &a, x.eigh_between(-far, far)?, &values)?;
    }
    Ok(())
}

fn bounds_are_open_below_at_any_scale<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let a = real(5, |i, j| f64::from(i == j) * (5 - i) as f64);
    for shift in extremes::<T>().map(|(shift, _)| shift).into_iter().chain([0]) {
        let (x, want) = (
            put::<T, _>(device, &shifted(&a, shift))?,
            shifted(&Mat::column(&[2.0, 3.0, 4.0]), shift),
        );
        let [low, _, high] = want.reals()[..] else { unreachable!() };
        let [low, high, beyond, far] =
            [low, high, 2.0 * high, f64::INFINITY].map(T::Real::from_f64);
        Judge::new::<T>(5, &shift).near(
            "(2, 4]",
            &get(&*x.eigvalsh_between(low, high)?)?,
            &want.block(1..3, 0..1),
        );
        assert_eq!(x.eigh_between(beyond, far)?.vectors().shape(), (5, 0));
    }
    Ok(())
}
