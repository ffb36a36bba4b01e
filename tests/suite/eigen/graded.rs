//! Pairs whose rows, columns or eigenvalues differ widely in size. Each value keeps its own digits.

use orthant::prelude::*;

use super::{definite, pencils, real, with_fallback};
use crate::harness::Suite;
use crate::judge::*;
use crate::samples::{ldexp, top};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(
        suite,
        [f32, c64]: small_entries_of_b_are_not_zeros,
        scaling_rows_and_columns_changes_no_value,
        values_of_every_size_keep_their_digits,
        small_masses_give_large_finite_values,
    );
    for_engines!(suite, a_batch_may_mix_graded_and_even_pencils);
}

fn diagonal(d: &[f64]) -> Mat {
    real(d.len(), |i, j| if i == j { d[i] } else { 0.0 })
}

/// Each wanted value is among the finite ones, which are as many.
#[track_caller]
fn has_values(judge: &Judge, got: &Mat, want: &[C]) {
    let finite = || got.entries.iter().filter(|x| x.is_finite());
    judge.holds(&format!("{:?} are {want:?}", got.entries), finite().count() == want.len());
    for value in want {
        let nearest = finite().map(|x| (x - value).norm()).fold(f64::INFINITY, f64::min);
        judge.small(&format!("the value {value:e}"), nearest, value.norm());
    }
}

/// `D·b·D` in steps beyond the precision of `T`, and the values that it has with `a`. Each coefficient
/// of `det(A − λ·B)` is then one product of two minors, and each value the ratio of two of those.
fn steep<T: Scalar>(a: &Mat, b: &Mat, rank: usize) -> (Mat, Vec<C>) {
    let (n, step) = (a.rows, eps::<T>().log2() as i32 - 2);
    let det = |x: Mat| {
        let (sign, log) = x.slogdet();
        sign * log.exp()
    };
    let term = |k: usize| det(b.block(0..k, 0..k)) * det(a.block(k..n, k..n));
    let values = (0..rank).map(|k| ldexp(term(k) / term(k + 1), -2 * step * k as i32));
    let b = b.map(|i, j, x| ldexp(x, step * (i + j) as i32) * f64::from(i.max(j) < rank));
    (b, values.collect())
}

/// Three rows and columns in an order in which the sizes neither rise nor fall.
fn shuffled(x: &Mat) -> Mat {
    x.map(|i, j, _| x[((2 * i + 1) % 3, (2 * j + 1) % 3)])
}

fn small_entries_of_b_are_not_zeros<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for small in [1e-15, ldexp(C::ONE, 16 - top::<T>()).re] {
        let (judge, b) = (Judge::new::<T>(2, &small), diagonal(&[1.0, small]));
        has_values(&judge, &pencils::check::<T>(&judge, device, &b, &b)?, &[C::ONE; 2]);
        let found = pencils::check::<T>(&judge, device, &Mat::identity(2), &b)?;
        has_values(&judge, &found, &[C::ONE, small.recip().into()]);
        let (eye, b) = (Mat::identity(3), diagonal(&[small, 0.0, 1.0]));
        let modes = Mat::column(&definite::values::<T>(device, &eye, &b)?);
        has_values(&judge, &modes, &[C::ONE, small.recip().into()]);
    }
    let twice = Mat::from_fn(2, 2, |i, j| ldexp(C::ONE, j as i32 - 70 * i as i32));
    assert_fails(pencils::values::<T>(device, &twice, &twice), "NoSolution", "for every λ");
    let b = diagonal(&[1.0, 1e-15, 0.0]);
    assert_fails(pencils::values::<T>(device, &b, &b), "NoSolution", "for every λ");
    Ok(())
}

fn scaling_rows_and_columns_changes_no_value<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (mut random, n, step) = (random::<T>(1), 9, top::<T>() / 24);
    let (a, b) = (random.positive_definite(n), random.positive_definite(n));
    let narrow =
        |x: &Mat| x.map(|i, j, x| x * f64::from(i.abs_diff(j) <= 1) + 2.0 * f64::from(i == j));
    let cases = [(narrow(&a), narrow(&b)), (narrow(&a), Mat::identity(n)), (a, b)];
    for (k, (a, b)) in cases.iter().enumerate() {
        let judge = Judge::new::<T>(n, &k);
        let want = pencils::values::<T>(device, a, b)?;
        // Only in a dense pair can balancing tell how far a similarity has gone.
        let scalings = [[step, 0], [0, step], [-step, -step], [step, -step]];
        for [by_row, by_col] in scalings.into_iter().take(if k == 2 { 4 } else { 3 }) {
            let scaled = |x: &Mat| {
                x.map(|i, j, x| ldexp(x, by_row * (i as i32 - 4) + by_col * (j as i32 - 4)))
            };
            let (a, b, device) = (scaled(a), scaled(b), with_fallback(device)?);
            let eig = put::<T, _>(&device, &a)?.eig_generalized(&*put(&device, &b)?)?;
            has_values(&judge.times(8.0), &get(eig.values())?, &want.entries);
            // In the scaled units a norm would see only the largest row.
            let (v, values) = (get(eig.vectors())?, get(eig.values())?);
            let v = v.map(|i, _, x| ldexp(x, by_col * (i as i32 - 4)));
            let v = v.map(|_, j, x| x / v.block(0..n, j..j + 1).norm_max());
            let (a, b) = &cases[k];
            let images = (b * &v).map(|_, j, x| x * values.entries[j]);
            judge.times(8.0).near("the vectors in the first units", &(a * &v), &images);
        }
    }
    Ok(())
}

fn values_of_every_size_keep_their_digits<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut random = random::<T>(2);
    let mut dominant = || &random.matrix(3, 3) + &Mat::identity(3).scaled(4.0);
    for rank in [3, 2] {
        let (a, judge) = (dominant(), Judge::new::<T>(3, &rank));
        let (b, want) = steep::<T>(&a, &dominant(), rank);
        let (a, b) = (shuffled(&a), shuffled(&b));
        has_values(&judge, &pencils::check::<T>(&judge, device, &a, &b)?, &want);
        let mut found = pencils::check::<T>(&judge, device, &b, &a)?;
        found.entries.sort_by(|x, y| y.norm().total_cmp(&x.norm()));
        for (k, &value) in found.entries.iter().enumerate() {
            let reciprocal = want.get(k).map_or(C::ZERO, |x| x.finv());
            judge.small("1/λ", (value - reciprocal).norm(), want[k.min(rank - 1)].norm().recip());
        }
    }
    Ok(())
}

fn small_masses_give_large_finite_values<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut random = random::<T>(3);
    for rank in [3, 2] {
        let (a, judge) = (random.positive_definite(3), Judge::new::<T>(3, &rank));
        let (b, want) = steep::<T>(&a, &random.positive_definite(3), rank);
        let values = definite::check::<T>(&judge, device, &shuffled(&a), &shuffled(&b))?;
        has_values(&judge, &Mat::column(&values), &want);
    }
    // Masses that fall evenly, in equal pairs, leave no wide gap at which to change the shift.
    let mass = |i: usize| if i < 22 { eps::<T>().powf((i / 2) as f64 / 7.0) } else { 0.0 };
    let (masses, judge) = ((0..24).map(mass).collect::<Vec<_>>(), Judge::new::<T>(24, &"even"));
    let values = definite::check::<T>(&judge, device, &Mat::identity(24), &diagonal(&masses))?;
    values.iter().zip(&masses[..22]).for_each(|(&x, m)| judge.number("a value", x, m.recip()));
    assert_eq!(values[22..], [f64::INFINITY; 2]);

    // A graded `B` of rank one, whose rounding each further shift enlarges.
    let root = [40.0, 2.0, 0.004, 256.0, 0.016, 0.016, 128.0, 6.0, 0.0, 0.008, 128.0];
    let root = root.map(|x: f64| (1024.0 * x).round());
    for _ in 0..8 {
        let (a, b) = (random.positive_definite(11), real(11, |i, j| root[i] * root[j]));
        assert_eq!(definite::values::<T>(device, &a, &b)?[1..], [f64::INFINITY; 10]);
    }

    // Two unit masses that are free to move, with a tiny one between their springs.
    let springs = Mat::of(&[[1.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 1.0]]);
    let judge = Judge::new::<T>(3, &"free");
    let values = definite::check::<T>(&judge, device, &springs, &diagonal(&[1.0, 1e-20, 1.0]))?;
    judge.near("the slow values", &Mat::column(&values[..2]), &Mat::column(&[0.0, 1.0]));
    judge.number("the fast value", values[2], 2e20);

    let (eye, b) = (Mat::identity(3), diagonal(&[1e-20, -1e6, 0.0]));
    assert_fails(definite::values::<T>(device, &eye, &b), "NotPositiveDefinite", "index 1");
    Ok(())
}

fn a_batch_may_mix_graded_and_even_pencils(device: &AnyDevice) -> Result<()> {
    let device = with_fallback(device)?;
    let batch = |last: [f64; 3]| {
        Batch::from_fn(3, 2, 2, |k, i, j| [[1.0, 0.0], [0.0, last[k]]][i][j]).to(&device)
    };
    let (a, small) = (batch([1.0, 1.0, 2.0])?, 2_f64.powi(-80));
    let eig = a.eig_generalized(&*batch([0.5, small, 0.0])?)?;
    assert_eq!(get(eig.values())?, Mat::of(&[[1.0; 3], [2.0, 1.0 / small, f64::INFINITY]]));
    assert_eq!(get(eig.vectors())?, Mat::from_fn(2, 6, |i, j| f64::from(i == j % 2).into()));
    assert_fails(a.eigvals_generalized(&*batch([small, 1.0, f64::NAN])?), "BatchItem", "item 2");
    assert_fails(a.eigvals_generalized(&*batch([1.0, 1e-320, 1.0])?), "BatchItem", "item 1");
    Ok(())
}
