//! Bad items: the plain forms name the first, and the `_each` forms report all and do the rest.

use orthant::Each;
use orthant::prelude::*;

use super::{get_items, put_items};
use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_types!(suite, [f32, c64]: bad_items_are_named_and_spare_the_rest);
    for_engines!(suite, items_of_any_scale_are_solved_side_by_side, batches_must_fit_each_other);
}

const ITEMS: usize = 11;
const SINGULAR: usize = 2;
const NOT_FINITE: usize = 5;
const NOT_HERMITIAN: usize = 10;

fn with_bad_items(random: &mut Random, n: usize) -> Vec<Mat> {
    let mut items: Vec<_> = (0..ITEMS).map(|_| random.positive_definite(n)).collect();
    items[SINGULAR] = items[SINGULAR].map(|i, j, x| if i == 1 || j == 1 { C::ZERO } else { x });
    items[NOT_FINITE][(2, 1)] = f64::INFINITY.into();
    items[NOT_HERMITIAN][(2, 0)] += 1.0;
    items
}

/// Judges the plain form's error and each status, and gives the results.
#[track_caller]
fn statuses<R, D: Device>(plain: Option<Error>, each: Each<R, D>, bad: &[usize]) -> Result<R> {
    let failures: Vec<_> = each.failures().map(|(item, error)| (item, error.clone())).collect();
    judge(plain, &failures, &each.succeeded()?.to_cpu()?.into_vec(), bad);
    assert!((0..ITEMS).all(|k| each.status(k).is_err() == bad.contains(&k)));
    Ok(each.into_value())
}

#[track_caller]
fn judge(plain: Option<Error>, failures: &[(usize, Error)], good: &[bool], bad: &[usize]) {
    assert!(failures.iter().map(|(item, _)| item).eq(bad), "{failures:?}");
    assert!((0..ITEMS).all(|k| good[k] != bad.contains(&k)));
    let Some(Error::BatchItem { item, error, .. }) = plain else { panic!("{plain:?}") };
    assert_eq!((item, *error), failures[0]);
    for failure in failures {
        let explained = matches!(
            failure,
            (
                SINGULAR,
                Error::Singular { index: 1, .. } | Error::NotPositiveDefinite { index: 1, .. }
            ) | (NOT_FINITE, Error::NonFinite { row: 2, col: 1, .. })
                | (NOT_HERMITIAN, Error::NotHermitian { row: 2, col: 0, .. })
        );
        assert!(explained, "{failure:?}");
    }
}

/// Asserts that bad items hold NaN, and that the others are what they are among good neighbours.
#[track_caller]
fn assert_spared<T: Scalar, D: Device>(
    got: &BatchRef<T, D>,
    clean: &BatchRef<T, D>,
    bad: &[usize],
) -> Result<()> {
    for (k, (got, clean)) in get_items(got)?.iter().zip(get_items(clean)?).enumerate() {
        if bad.contains(&k) {
            assert!(got.entries.iter().all(|x| x.is_nan()), "item {k} is {got:?}");
        } else if ![SINGULAR, NOT_HERMITIAN].contains(&k) {
            assert_near::<T>("a good item", got, &clean, got.rows);
        }
    }
    Ok(())
}

fn bad_items_are_named_and_spare_the_rest<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in [3, 17, 33] {
        let mut items = with_bad_items(&mut random::<T>(1), n);
        let a = put_items::<T, D>(device, &items)?;
        let all = [SINGULAR, NOT_FINITE, NOT_HERMITIAN];
        all.iter().for_each(|&k| items[k] = Mat::identity(n));
        let clean = put_items::<T, D>(device, &items)?;
        let b = put_vector::<T, D>(device, &random::<T>(2).matrix(n, 1))?;

        let bad = &all[..2];
        let x = statuses(a.solve(&b).err(), a.solve_each(&b)?, bad)?;
        assert_spared(&x, &clean.solve(&b)?, bad)?;
        assert_spared(&statuses(a.inv().err(), a.inv_each()?, bad)?, &clean.inv()?, bad)?;
        let fit = statuses(a.lstsq(&b).err(), a.lstsq_each(&b)?, bad)?;
        assert_spared(fit.solution(), &clean.solve(&b)?, bad)?;

        let cholesky = statuses(a.cholesky().err(), a.cholesky_each()?, &all)?;
        assert_spared(cholesky.l()?, clean.cholesky()?.l()?, &all)?;
        let x = statuses(cholesky.solve(&b).err(), cholesky.solve_each(&b)?, &all)?;
        assert_spared(&x, &clean.solve(&b)?, &all)?;
        let eigh = statuses(a.eigh().err(), a.eigh_each()?, &all[1..])?;
        assert_spared(eigh.values(), clean.eigh()?.values(), &all[1..])?;

        let bad = &[NOT_FINITE];
        let lu = statuses(a.lu().err(), a.lu_each()?, bad)?;
        let x = statuses(lu.solve(&b).err(), lu.solve_each(&b)?, &all[..2])?;
        assert_spared(&x, &clean.solve(&b)?, &all[..2])?;
        assert_spared(&statuses(a.qr().err(), a.qr_each()?, bad)?.r()?, &clean.qr()?.r()?, bad)?;
        assert_spared(statuses(a.svd().err(), a.svd_each()?, bad)?.s(), clean.svd()?.s(), bad)?;
        let det = get(&statuses(a.det().err(), a.det_each()?, bad)?)?.entries;
        assert!(det[SINGULAR] == C::ZERO && det[NOT_FINITE].is_nan());
    }
    Ok(())
}

fn items_of_any_scale_are_solved_side_by_side(device: &AnyDevice) -> Result<()> {
    let scales = [1e-300, 1.0, 1e300];
    let a0 = Mat::of(&[[2.0, 1.0], [1.0, 2.0]]);
    let a = put_items::<f64, _>(device, &scales.map(|scale| a0.scaled(scale)))?;
    let (fit, cholesky, eigh, svd) = (a.lstsq(&a)?, a.cholesky()?, a.eigh()?, a.svd()?);
    for x in [&a.solve(&a)?, fit.solution(), &cholesky.solve(&a)?, &a.lu()?.solve(&a)?] {
        get_items(x)?.iter().for_each(|x| assert_near::<f64>("x", x, &Mat::identity(2), 2));
    }
    for values in [eigh.values().view(), svd.s().reversed()] {
        for (got, scale) in get_items(&values)?.iter().zip(scales) {
            assert_near::<f64>("values", got, &Mat::column(&[scale, 3.0 * scale]), 2);
        }
    }
    Ok(())
}

fn batches_must_fit_each_other(device: &AnyDevice) -> Result<()> {
    let a = put_items::<f64, _>(device, &vec![Mat::identity(2); 3])?;
    for other in [a.items(..1), a.items(..2), a.items(..0)] {
        for refused in [
            (&a + other).eval().err(),
            (other * &a).eval().err(),
            a.solve(&other).err(),
            other.lu()?.solve(&a).err(),
            a.lstsq(&other).err(),
            a.try_clone()?.assign(other).err(),
        ] {
            assert!(matches!(refused, Some(Error::Shape { .. })), "{refused:?}");
        }
    }
    let none = a.items(..0);
    assert_eq!((none.inv()?.shape(), none.det()?.len()), ((0, 2, 2), 0));
    assert_eq!((none.svd()?.u().shape(), none.cholesky()?.l()?.shape()), ((0, 2, 2), (0, 2, 2)));
    assert_eq!(a.slice(..0, ..0).det()?.to_cpu()?, vector![1.0; 3]);
    Ok(())
}
