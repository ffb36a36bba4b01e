//! Batches of small items, which an engine may do in one fused call, on hard input and in odd layouts.

use orthant::prelude::*;

use super::{get_items, put_items};
use crate::harness::Suite;
use crate::judge::{Judge, assert_fails};
use crate::samples::{growth, regular, shifted, spectra, top};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, hard_items_have_small_residuals);
    for_engines!(suite, views_give_what_their_copies_do, one_bad_item_is_found_wherever_it_is);
    for_engines!(suite, equal_rows_are_singular, factors_keep_their_scale_and_zero_pivots);
    on_engine!(suite, "cuda", a_sound_batch_is_read_back_once);
}

/// Each item's results, which are judged by code that is compiled once.
type Items = Vec<Mat>;

fn hard_items_have_small_residuals<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(1);
    // The last two scales are left to the composed path.
    let shifts = [0, top::<T>() / 4 - 8, top::<T>() * 5 / 9, -top::<T>() * 5 / 9];
    let cases =
        [3, 8, 13, 16, 32].map(|n| (n, 0)).into_iter().chain(shifts.map(|shift| (4, shift)));
    for (n, shift) in cases {
        let (judge, spectra) = (Judge::new::<T>(n, &(n, shift)), spectra::<T>(n));
        let put = |items: &[Mat]| {
            let batch = put_items::<T, D>(device, &all_shifted(items, shift))?;
            get_items(&batch).map(|rounded| (batch, all_shifted(&rounded, -shift)))
        };
        let back = |x: &BatchRef<T, D>, shift: i32| get_items(x).map(|x| all_shifted(&x, -shift));
        let [solvable, definite, hermitian, general] = hard(&mut random, &spectra, eps::<T>());

        let (a, a0) = put(&solvable)?;
        for cols in [1, 7] {
            let (b, b0) = put(&a0.iter().map(|_| random.matrix(n, cols)).collect::<Items>())?;
            let x = back(&a.solve(&b)?, 0)?;
            (0..a0.len()).for_each(|k| judge.solves("solve", &a0[k], &x[k], &b0[k]));
        }
        a0.iter().zip(back(&a.inv()?, -shift)?).for_each(|(a, x)| judge.inverts(a, &x));
        let (p, l, u) = a.lu()?.into_parts()?;
        let p: Vec<usize> = p.to_cpu()?.as_slice().expect("it is packed").to_vec();
        judge_lu(&judge, &a0, &p, &back(&l, 0)?, &back(&u, shift)?);

        let (a, a0) = put(&definite)?;
        judge_cholesky(&judge, &a0, &back(a.cholesky()?.l()?, 0)?, shift);

        let (a, a0) = put(&hermitian)?;
        let (values, v) = a.eigh()?.into_parts();
        judge_eigh(&judge, &a0, &all_shifted(&get_items(&values)?, -shift), &back(&v, 0)?);

        let (a, a0) = put(&general)?;
        let (q, r) = a.qr()?.into_parts()?;
        judge_qr(&judge, &a0, &back(&q, 0)?, &back(&r, shift)?);
        let (u, s, vh) = a.svd()?.into_parts();
        let s = all_shifted(&get_items(&s)?, -shift);
        judge_svd(&judge, &a0, &back(&u, 0)?, &s, &back(&vh, 0)?);
    }
    Ok(())
}

fn all_shifted(items: &[Mat], shift: i32) -> Items {
    items.iter().map(|a| shifted(a, shift)).collect()
}

/// Items that can be solved with, positive definite ones, Hermitian ones, and any.
fn hard(random: &mut Random, spectra: &[Vec<f64>], eps: f64) -> [Items; 4] {
    let n = spectra[0].len();
    let (mut solvable, mut definite) = (vec![regular(random, n)], Vec::new());
    let (mut hermitian, mut general) = (vec![Mat::zeros(n, n)], vec![Mat::zeros(n, n), growth(n)]);
    for values in spectra {
        let regular: Vec<_> = values.iter().map(|x| x + 512.0 * n as f64 * eps).collect();
        let signed: Vec<_> = values.iter().enumerate().map(|(i, x)| [*x, -x][i % 2]).collect();
        solvable.push(random.with_singular_values(n, n, &regular));
        definite.push(random.with_eigenvalues(&regular));
        hermitian.push(random.with_eigenvalues(&signed));
        general.push(random.with_singular_values(n, n, values));
    }
    let grade = |i: usize| 0.5_f64.powi((14 * i / n) as i32);
    solvable.push(regular(random, n).map(|i, _, x| x * grade(i).powi(2)));
    definite.push(random.positive_definite(n).map(|i, j, x| x * grade(i) * grade(j)));
    hermitian.push(random.hermitian(n).map(|i, j, x| x * grade(i) * grade(j)));
    general.push(random.matrix(n, n).map(|_, j, x| x * grade(j).powi(2)));
    let twice = random.matrix(n, n);
    general.push(twice.map(|i, j, _| twice[(i, j / 2)]));
    [solvable, definite, hermitian, general]
}

fn judge_lu(judge: &Judge, a: &[Mat], p: &[usize], l: &[Mat], u: &[Mat]) {
    for (((a, p), l), u) in a.iter().zip(p.chunks(p.len() / a.len())).zip(l).zip(u) {
        judge.near("L·U", &(l * u), &a.map(|i, j, _| a[(p[i], j)]));
    }
}

fn judge_cholesky(judge: &Judge, a: &[Mat], l: &[Mat], shift: i32) {
    for (a, l) in a.iter().zip(l) {
        judge.near("L·Lᴴ", &shifted(&(l * &l.adjoint()), -shift), a);
        judge.holds("L is lower with a real diagonal", is_triangle(&l.adjoint()));
    }
}

fn judge_qr(judge: &Judge, a: &[Mat], q: &[Mat], r: &[Mat]) {
    for ((a, q), r) in a.iter().zip(q).zip(r) {
        judge.near("Q·R", &(q * r), a);
        judge.orthonormal("Q", q);
        judge.holds("R is upper with a real diagonal", is_triangle(r));
    }
}

/// Whether it is upper triangular, with a diagonal that is real and not negative.
fn is_triangle(r: &Mat) -> bool {
    *r == r.map(|i, j, x| [x, x.re.abs().into(), C::ZERO][usize::from(i >= j) + usize::from(i > j)])
}

fn judge_eigh(judge: &Judge, a: &[Mat], values: &[Mat], v: &[Mat]) {
    for ((a, values), v) in a.iter().zip(values).zip(v) {
        judge.near("V·Λ·Vᴴ", &(&v.map(|_, j, x| x * values[(j, 0)]) * &v.adjoint()), a);
        judge.orthonormal("V", v);
        judge.phases(v);
        judge.holds("the values ascend", values.reals().is_sorted());
    }
}

fn judge_svd(judge: &Judge, a: &[Mat], u: &[Mat], s: &[Mat], vh: &[Mat]) {
    for (((a, u), s), vh) in a.iter().zip(u).zip(s).zip(vh) {
        judge.near("U·Σ·Vᴴ", &(&u.map(|_, j, x| x * s[(j, 0)]) * vh), a);
        judge.orthonormal("U", u);
        judge.orthonormal("V", vh);
        judge.phases(u);
        judge.holds("the values descend", s.reals().iter().rev().is_sorted());
    }
}

fn draw(items: usize, item: &mut dyn FnMut() -> Mat) -> Items {
    (0..items).map(|_| item()).collect()
}

/// The judge is the first engine that is always there, on one packed item at a time.
fn views_give_what_their_copies_do(device: &AnyDevice) -> Result<()> {
    let (mut random, n, native) = (random::<c64>(2), 5, AnyDevice::from(Cpu::native()));
    let judge = Judge::new::<c64>(n, &"views").times(100.0);
    let same = |what, got: &BatchRef<c64, AnyDevice>, want: &dyn Fn(usize) -> Result<Mat>| {
        let mut items = get_items(got)?.into_iter().enumerate();
        items.try_for_each(|(k, got)| want(k).map(|want| judge.near(what, &got, &want)))
    };
    let whole = put_items::<c64, _>(device, &draw(9, &mut || random.positive_definite(n + 2)))?;
    let a = whole.slice(1..=n, 1..=n).adjoint();
    let item = |k| a.item(k).to(&native);
    for cols in [2, 7] {
        let shared = put::<c64, _>(device, &random.matrix(cols, n))?;
        let b = shared.adjoint().to(&native)?;
        same("x", &a.solve(&shared.adjoint())?, &|k| get(&item(k)?.solve(&b)?))?;
    }
    same("the inverse", &a.inv()?, &|k| get(&item(k)?.inv()?))?;
    same("L", a.cholesky()?.l()?, &|k| get(item(k)?.cholesky()?.l()?))?;
    same("V", a.eigh()?.vectors(), &|k| get(item(k)?.eigh()?.vectors()))?;
    let (tall, wide) = (a.slice(.., ..4), a.slice(..4, ..));
    same("Q", &tall.qr()?.q_full()?, &|k| get(&item(k)?.slice(.., ..4).qr()?.q_full()?)).and_then(
        |()| same("R", &wide.qr()?.r()?, &|k| get(&item(k)?.slice(..4, ..).qr()?.r()?)),
    )?;
    same("U", tall.svd_full()?.u(), &|k| get(item(k)?.slice(.., ..4).svd_full()?.u()))?;
    same("Vᴴ", tall.svd()?.vh(), &|k| get(item(k)?.slice(.., ..4).svd()?.vh()))?;

    for uplo in [Uplo::Lower, Uplo::Upper] {
        let spoil = |i: usize, j: usize, x: C| match (i == j, (i < j) == (uplo == Uplo::Lower)) {
            (true, _) => C::new(x.re, f64::NAN),
            (false, unused) => [x, f64::NAN.into()][usize::from(unused)],
        };
        let half: Items = get_items(&a)?.iter().map(|a| a.map(spoil)).collect();
        let half = put_items::<c64, _>(device, &half)?;
        same("L", half.hermitian(uplo).cholesky()?.l()?, &|k| get(item(k)?.cholesky()?.l()?))?;
        same("V", half.hermitian(uplo).eigh()?.vectors(), &|k| get(item(k)?.eigh()?.vectors()))?;
    }
    Ok(())
}

fn one_bad_item_is_found_wherever_it_is(device: &AnyDevice) -> Result<()> {
    let (mut random, n, count) = (random::<f64>(3), 3, 70);
    let good = draw(count, &mut || random.positive_definite(n));
    let sound = put_items::<f64, _>(device, &good)?;
    for place in 0..n * n {
        let (item, row, col) = (place * (count - 1) / (n * n - 1), place % n, place / n);
        let with = |value: f64| {
            let mut items = good.clone();
            items[item][(row, col)] += value;
            put_items::<f64, _>(device, &items)
        };
        let cause = |error: Option<Error>| match error {
            Some(Error::BatchItem { item: named, error, .. }) if named == item => {
                Err::<(), _>(*error)
            }
            other => panic!("item {item} is bad, but the error is {other:?}"),
        };
        let a = with([f64::NAN, f64::INFINITY][place % 2])?;
        let solves = [a.solve(&sound.slice(.., ..1)).err(), sound.solve(&a).err(), a.inv().err()];
        let factors =
            [a.lu().err(), a.cholesky().err(), a.qr().err(), a.eigh().err(), a.svd().err()];
        for error in solves.into_iter().chain(factors) {
            assert_fails(cause(error), "NonFinite", &format!("({row}, {col})"));
        }
        assert_fails(cause(sound.solve(&a.slice(.., col..=col)).err()), "NonFinite", "`b`");
        if row == col {
            assert_fails(cause(with(-99.0)?.cholesky().err()), "NotPositiveDefinite", "");
        } else {
            assert_fails(cause(with(1e-6)?.cholesky().err()), "NotHermitian", "");
            assert_fails(cause(with(1e-6)?.eigh().err()), "NotHermitian", "");
            with(1e-9)?.cholesky()?;
        }
    }
    let (tiny, huge) = ((&sound * 1e-200).eval()?, (&sound * 1e200).eval()?);
    assert_fails(tiny.solve_each(&huge)?.status(0), "Overflow", "");
    assert_fails(tiny.solve_each(&huge.slice(.., ..1))?.status(0), "Overflow", "");
    Ok(())
}

fn equal_rows_are_singular(device: &AnyDevice) -> Result<()> {
    let (mut random, n) = (random::<f64>(4), 8);
    for _ in 0..20 {
        let (a, copied) = (random.matrix(n, n), 1 + random.below(n - 1));
        let twins = a.map(|i, j, x| if i == copied { a[(0, j)] } else { x });
        let a = put_items::<f64, _>(device, &[a, twins])?;
        assert_fails(a.solve_each(&a.slice(.., ..1))?.status(1), "Singular", "");
        assert_fails(a.inv_each()?.status(1), "Singular", "");
    }
    Ok(())
}

fn factors_keep_their_scale_and_zero_pivots(device: &AnyDevice) -> Result<()> {
    let diagonals = [[4e60, 1e60], [1e-60, 4e-60], [1.0, 0.0]];
    let items = diagonals.map(|d| Mat::diagonal(2, 2, &d.map(C::from)));
    let a = put_items::<f64, _>(device, &items)?;
    let (qr, cholesky) = (a.qr()?, a.items(..2).cholesky()?);
    assert_near::<f64>("rcond", &get(&cholesky.rcond()?)?, &Mat::column(&[0.25; 2]), 2);
    assert_near::<f64>("rcond", &get(&qr.rcond()?)?, &Mat::column(&[0.25, 0.25, 0.0]), 2);
    assert_near::<f64>("rcond", &get(&a.items(..2).lu()?.rcond()?)?, &Mat::column(&[0.25; 2]), 2);
    for solved in [qr.solve_each(&a)?, a.lu()?.solve_each(&a)?] {
        assert_eq!(solved.failures().len(), 1);
        assert_fails(solved.status(2), "Singular", "");
    }
    Ok(())
}

/// So the tests above do take the fused calls.
fn a_sound_batch_is_read_back_once(device: &AnyDevice) -> Result<()> {
    // A check that the environment asks for would switch them off.
    let device = &device.with_checks(orthant::Checks::off().fill(true))?;
    let mut random = random::<f64>(5);
    for n in [1, 2, 3, 4, 8, 13, 16, 21, 32] {
        let spectra = spectra::<f64>(n.max(2)).map(|values| values[..n].to_vec());
        let items = hard(&mut random, &spectra, eps::<f64>());
        let [a, definite, hermitian, general] = items.map(|a| put_items::<f64, _>(device, &a));
        let (a, before) = (a?, device.transfers().read_backs);
        a.solve(&a.slice(.., ..1))?;
        a.inv()?;
        a.qr()?.into_parts()?;
        definite?.cholesky()?;
        hermitian?.eigh()?;
        general?.svd()?;
        assert_eq!(device.transfers().read_backs - before, 6, "order {n}");
    }
    Ok(())
}
