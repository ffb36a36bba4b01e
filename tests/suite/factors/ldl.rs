//! `ldl` and inertia.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use orthant::{Inertia, Ldl};

use super::{batch_of, order, permuted};
use crate::dense::check_solves;
use crate::harness::data_folder;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        the_factors_rebuild_the_matrix,
        the_factors_solve_and_count_the_signs,
        any_rank_and_grading_is_factored,
        any_scale_is_factored,
        each_item_of_a_batch_has_its_own_pivots,
    );
    for_engines!(suite, the_pivots_are_those_of_bunch_and_kaufman, refactor_recovers);
    let name = "a_saddle_point_matrix_has_its_known_inertia";
    let can_run = cfg!(feature = "io") && data_folder().is_some();
    suite.add(module_path!(), name, can_run, a_saddle_point_matrix_has_its_known_inertia);
}

fn rebuilds(judge: &Judge, a: &Mat, p: &[usize], l: &Mat, d: &Mat) {
    let unit = triangle(l, Uplo::Lower, C::ZERO).map(|i, j, x| if i == j { C::ONE } else { x });
    judge.holds("L is unit lower", *l == unit);
    let starts = |i: usize| i + 1 < d.rows && d[(i + 1, i)] != C::ZERO;
    let blocks = d.map(|i, j, x| if i.abs_diff(j) > 1 { C::ZERO } else { x }).adjoint();
    judge.holds("D is Hermitian and tridiagonal", *d == blocks);
    judge.holds("its blocks lie apart", (0..d.rows).all(|i| !(starts(i) && starts(i + 1))));
    judge.near("L·D·Lᴴ", &(&(l * d) * &l.adjoint()), &permuted(a, p));
}

/// The factors are those of `a·2^shift`.
fn check<T: Scalar, D: Device>(judge: &Judge, ldl: &Ldl<T, D>, a: &Mat, shift: i32) -> Result<()> {
    rebuilds(judge, a, &order(ldl.p()?)?, &get(&*ldl.l()?)?, &shifted(&get(&*ldl.d()?)?, -shift));
    Ok(())
}

/// With zeros on the diagonal, most pivots have order 2, and some of them cross a panel's edge.
fn hollow(a: &Mat) -> Mat {
    a.map(|i, j, x| if i == j && i > 0 { C::ZERO } else { x })
}

/// `n / 3` negative eigenvalues, none of them small.
fn indefinite(random: &mut Random, n: usize) -> Mat {
    let value = |i| (1.0 + i as f64 / n as f64) * if i % 3 == 2 { -1.0 } else { 1.0 };
    random.with_eigenvalues(&(0..n).map(value).collect::<Vec<_>>())
}

fn the_factors_rebuild_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, n) in ORDERS.into_iter().chain([48, 49, 200]).enumerate() {
        let (a, judge) = (random::<T>(1).hermitian(n), Judge::new::<T>(n, &n));
        let uplo = [Uplo::Lower, Uplo::Upper][k % 2];
        let half = Placed::<T, D>::new(device, &triangle(&a, uplo, NAN), Layout::nth(k))?;
        check(&judge, &half.view().hermitian(uplo).ldl()?, &a, 0)?;
        let (p, l, d) = put::<T, D>(device, &hollow(&a))?.into_ldl()?.into_parts()?;
        rebuilds(&judge, &hollow(&a), &order(&p)?, &get(&l)?, &get(&d)?);
    }
    Ok(())
}

fn the_factors_solve_and_count_the_signs<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in [0, 1, 2, 3, 9, 32, 33, 65, 129] {
        let a = indefinite(&mut random::<T>(2), n);
        let ldl = put::<T, D>(device, &a)?.ldl()?;
        check_solves(&Judge::new::<T>(n, &n), device, &ldl, &a, 0)?;
        assert_eq!(ldl.inertia()?, Inertia { positive: n - n / 3, negative: n / 3, zero: 0 });
    }
    Ok(())
}

fn any_rank_and_grading_is_factored<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in [5, 70] {
        let signed =
            |s: Vec<f64>| (0..n).map(|i| if i % 2 == 0 { s[i] } else { -s[i] }).collect::<Vec<_>>();
        let chosen = spectra::<T>(n).map(|s| random::<T>(3).with_eigenvalues(&signed(s)));
        let step = -top::<T>() / 4 / n as i32;
        let graded = random::<T>(4).hermitian(n).map(|i, j, x| ldexp(x, step * (i + j) as i32));
        for (k, a) in chosen.into_iter().chain([graded]).enumerate() {
            check(&Judge::new::<T>(n, &(n, k)), &put::<T, D>(device, &a)?.ldl()?, &a, 0)?;
        }
        for (rank, value) in [(0, C::ZERO), (1, -C::ONE)] {
            let a = Mat::from_fn(n, n, |_, _| value);
            let ldl = put::<T, D>(device, &a)?.ldl()?;
            check(&Judge::new::<T>(n, &value), &ldl, &a, 0)?;
            assert_eq!(ldl.inertia()?, Inertia { positive: 0, negative: rank, zero: n - rank });
            assert_eq!((ldl.det()?, ldl.rcond()?.to_f64()), (T::zero(), 0.0));
            assert_fails(ldl.solve(&device.zero_vector(n)?), "Singular", &format!("index {rank}"));
        }
    }
    Ok(())
}

fn any_scale_is_factored<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for ((shift, loss), n) in extremes::<T>().into_iter().zip([3, 40].into_iter().cycle()) {
        let a = whole(&indefinite(&mut random::<T>(5), n).scaled(4.0));
        let (ldl, judge) =
            (put::<T, D>(device, &shifted(&a, shift))?.ldl()?, Judge::new::<T>(n, &shift));
        check(&judge.times(loss), &ldl, &a, shift)?;
        check_solves(&judge, device, &ldl, &a, shift)?;
    }
    let [high, low] = [1, -1].map(|sign| ldexp(f64::from(sign).into(), sign * (top::<T>() - 30)));
    let ldl = put::<T, D>(device, &Mat::diagonal(2, 2, &[high, low]))?.ldl()?;
    assert_eq!((ldl.det()?, ldl.inertia()?.negative), (-T::one(), 1));
    Ok(())
}

fn each_item_of_a_batch_has_its_own_pivots<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in [4, 40] {
        let mut random = random::<T>(6);
        let mut items: Vec<_> = (0..5).map(|_| indefinite(&mut random, n)).collect();
        let (b, judge) = (random.matrix(n, 2), Judge::new::<T>(n, &n));
        let ldl = batch_of::<T, D>(device, &items)?.ldl()?;
        let x = ldl.solve(&*put(device, &b)?)?;
        assert_eq!(ldl.inertia()?.negative.to_cpu()?.into_vec(), [n / 3; 5]);
        for (k, a) in items.iter().enumerate() {
            judge.solves("an item", a, &get(&x.item(k))?, &b);
        }
        items[1][(2, 1)] = NAN;
        let each = batch_of::<T, D>(device, &items)?.ldl_each()?;
        assert_fails(each.status(1), "NonFinite", "at (2, 1)");
        assert_eq!(each.failures().len(), 1);
        assert!(!each.value().d()?.item(1).get(0, 0)?.is_finite());
    }
    Ok(())
}

fn the_pivots_are_those_of_bunch_and_kaufman(device: &AnyDevice) -> Result<()> {
    let a = matrix![[0.0, 1.0, 2.0], [1.0, 1.0, 0.0], [2.0, 0.0, 0.0]].to(device)?;
    let (p, l, d) = a.ldl()?.into_parts()?;
    assert_eq!(order(&p)?, [0, 2, 1]);
    assert_eq!(l.to_cpu()?, matrix![[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.5, 1.0]]);
    assert_eq!(d.to_cpu()?, matrix![[0.0, 2.0, 0.0], [2.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    assert_eq!(a.ldl()?.det()?, -4.0);
    assert_fails(a.cholesky(), "NotPositiveDefinite", "`ldl` handles indefinite matrices");
    Ok(())
}

fn refactor_recovers(device: &AnyDevice) -> Result<()> {
    let a = random::<f64>(7).hermitian(20);
    let mut ldl = device.zeros::<f64>(20, 20)?.ldl()?;
    assert_fails(ldl.refactor(&device.zeros(3, 3)?), "Shape", "the factors are of 20×20");
    assert_eq!(ldl.inertia()?.zero, 20);
    assert_fails(
        ldl.refactor(&*put(device, &triangle(&a, Uplo::Lower, C::ONE))?),
        "NotHermitian",
        "ldl",
    );
    assert_fails(ldl.inertia(), "NotFactored", "call it again");
    ldl.refactor(&*put(device, &a)?)?;
    check(&Judge::new::<f64>(20, &"refactor"), &ldl, &a, 0)
}

#[cfg(not(feature = "io"))]
fn a_saddle_point_matrix_has_its_known_inertia(_: &AnyDevice) -> Result<()> {
    panic!("this test needs the feature `io`")
}

/// The counts and the determinant are those of NumPy's `eigvalsh` and `slogdet`.
#[cfg(feature = "io")]
fn a_saddle_point_matrix_has_its_known_inertia(device: &AnyDevice) -> Result<()> {
    let folder = data_folder().expect("`ORTHANT_TEST_DATA` is set");
    let host: Matrix<f64> = orthant::io::read(folder.join("matrices/tumorAntiAngiogenesis_2.mtx"))?;
    let (a, ldl, judge) = (get(&host)?, host.to(device)?.ldl()?, Judge::new::<f64>(305, &"tumor"));
    check(&judge, &ldl, &a, 0)?;
    assert_eq!(ldl.inertia()?, Inertia { positive: 183, negative: 122, zero: 0 });
    let (sign, log) = ldl.slogdet()?;
    assert!(sign == 1.0 && (log - 511.072_586_226_883).abs() < 1e-8, "{sign} {log}");
    let b = random::<f64>(8).matrix(305, 2);
    judge.solves("solve", &a, &get(&*ldl.solve(&*put(device, &b)?)?)?, &b);
    assert_fails(host.to(device)?.cholesky_pivoted(), "NotPositiveDefinite", "`ldl`");
    Ok(())
}
