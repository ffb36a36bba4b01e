//! Calls that must fail: their errors, their messages, and what they leave untouched.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        nan_and_infinity_are_refused_with_their_position,
        a_right_hand_side_must_be_finite,
        asymmetry_is_refused_beyond_a_generous_tolerance,
    );
    for_engines!(suite, shapes_that_do_not_fit_are_named_and_nothing_is_written);
}

/// The name and the outcome of each operation that must check all of `a`.
pub fn outcomes<T: Scalar, D: Device>(
    a: &MatrixRef<T, D>,
    b: &VectorRef<T, D>,
) -> Result<[(&'static str, Result<()>); 19]> {
    Ok([
        ("solve", a.solve(b).map(drop)),
        ("inv", a.inv().map(drop)),
        ("det", a.det().map(drop)),
        ("slogdet", a.slogdet().map(drop)),
        ("rcond", a.rcond().map(drop)),
        ("cholesky", a.cholesky().map(drop)),
        ("cholesky", a.try_clone()?.into_cholesky().map(drop)),
        ("eigh", a.eigh().map(drop)),
        ("eigvalsh", a.eigvalsh().map(drop)),
        ("lu", a.lu().map(drop)),
        ("lu", a.try_clone()?.into_lu().map(drop)),
        ("qr", a.qr().map(drop)),
        ("qr", a.try_clone()?.into_qr().map(drop)),
        ("svd", a.svd().map(drop)),
        ("svd", a.svd_full().map(drop)),
        ("svdvals", a.svdvals().map(drop)),
        ("lstsq", a.lstsq(b).map(drop)),
        ("pinv", a.pinv().map(drop)),
        ("rank", a.rank().map(drop)),
    ])
}

/// So many of the [`outcomes`], from the first, need a square matrix.
const SQUARE: usize = 9;

fn nan_and_infinity_are_refused_with_their_position<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let cases = [
        (1, 1, 0, 0),
        (4, 4, 1, 3),
        (9, 9, 8, 0),
        (70, 70, 65, 33),
        (5, 40, 3, 17),
        (40, 5, 39, 2),
        (33, 33, 32, 32),
    ];
    for (k, (m, n, row, col)) in cases.into_iter().enumerate() {
        let (value, text) =
            [(f64::NAN, "NaN"), (f64::INFINITY, "inf"), (-f64::INFINITY, "-inf")][k % 3];
        let mut a = Mat::diagonal(m, n, &vec![C::ONE; m]);
        (a[(m - 1, n - 1)], a[(row, col)]) = (NAN, value.into());
        let placed = Placed::<T, D>::new(device, &a, Layout::nth(k))?;
        let all = outcomes(&placed.view(), &device.zero_vector(m)?)?;
        for (op, result) in all.into_iter().skip(if m == n { 0 } else { SQUARE }) {
            assert_fails(result, "NonFinite", &format!("{op}: `a` holds {text} at ({row}, {col})"));
        }
    }
    let mut a = Mat::identity(5);
    a[(1, 3)] = if T::IS_COMPLEX { C::new(1.0, f64::INFINITY) } else { NAN };
    let a = put::<T, D>(device, &a)?;
    assert_fails(a.lu(), "NonFinite", "at (1, 3)");
    assert_fails(a.hermitian(Uplo::Upper).eigh(), "NonFinite", "at (1, 3)");
    assert_fails(a.upper().solve(&device.zero_vector(5)?), "NonFinite", "at (1, 3)");
    Ok(())
}

fn a_right_hand_side_must_be_finite<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (n, value) in [(3, f64::NAN), (40, f64::INFINITY)] {
        let mut bad = random::<T>(1).matrix(n, 2);
        bad[(2, 1)] = value.into();
        let a = put::<T, D>(device, &random::<T>(2).positive_definite(n))?;
        let mut b = put::<T, D>(device, &bad)?;
        let results = [
            a.solve(&b).map(drop),
            a.lstsq(&b).map(drop),
            a.lu()?.solve(&b).map(drop),
            a.lu()?.solve_adjoint(&b).map(drop),
            a.cholesky()?.solve(&b).map(drop),
            a.slice(.., ..2).qr()?.solve(&b).map(drop),
            a.upper().solve(&b).map(drop),
            a.lu()?.solve_in_place(&mut b),
        ];
        let words = format!("`b` holds {value} at (2, 1)");
        results.into_iter().for_each(|result| assert_fails(result, "NonFinite", &words));
        assert!(identical(&get(&b)?, &bad));
    }
    Ok(())
}

fn asymmetry_is_refused_beyond_a_generous_tolerance<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    for (n, shift) in [(3, 0), (70, 0), (9, top::<T>() - 8), (9, 30 - top::<T>())] {
        let a = random::<T>(3).positive_definite(n);
        let bent = |by: f64| {
            let mut bent = a.clone();
            bent[(1, n - 1)] += by * eps::<T>().sqrt() * a.norm_max();
            put::<T, D>(device, &shifted(&bent, shift))
        };
        bent(0.5)?.cholesky()?;
        bent(0.5)?.eigh()?;
        let (bad, words) =
            (bent(2.0)?, format!("the entry at ({}, 1) is not the conjugate", n - 1));
        assert_fails(bad.cholesky(), "NotHermitian", &words);
        assert_fails(bad.eigh(), "NotHermitian", &words);
        bad.hermitian(Uplo::Upper).cholesky()?;
        assert_fails(bad.into_cholesky(), "NotHermitian", &words);
    }
    if T::IS_COMPLEX {
        let a = put::<T, D>(device, &Mat::diagonal(2, 2, &[C::ONE, C::new(1.0, 0.5)]))?;
        assert_fails(a.cholesky(), "NotHermitian", "the entry at (1, 1)");
    }
    Ok(())
}

fn shapes_that_do_not_fit_are_named_and_nothing_is_written(device: &AnyDevice) -> Result<()> {
    let (a, wide) = (device.identity::<f64>(3)?, device.zeros::<f64>(3, 4)?);
    for (op, result) in outcomes(&wide, &a.col(0))?.into_iter().take(SQUARE) {
        assert_fails(result, "Shape", &format!("{op}: `a` is 3×4, but must be square"));
    }
    let mut c = device.identity::<f64>(4)?;
    assert_fails(a.solve(&c.col(0)), "Shape", "solve: `b` has 4 rows, but `a` is 3×3");
    assert_fails(wide.lstsq(&c), "Shape", "lstsq: `b` has 4 rows, but `a` is 3×4");
    assert_fails(wide.lu()?.det(), "Shape", "must be square");
    assert_fails(a.lu()?.solve_in_place(&mut c), "Shape", "`b` has 4 rows");
    assert_fails(a.lower().solve_in_place(&mut c), "Shape", "`b` has 4 rows");
    assert_fails(a.matmul(&c), "Shape", "4×4");
    assert_fails(a.col(0).dot(c.col(0)), "Shape", "4");
    assert_fails(c.gemm(1.0, &a, &wide, 0.0), "Shape", "`a` is 3×3, `b` is 3×4, the result is 4×4");
    assert_fails(c.col_mut(0).gemv(1.0, &a, &a.col(0), 0.0), "Shape", "gemv: ");
    assert_fails(
        c.hermitian_mut(Uplo::Lower).rank_update(1.0, &wide, 0.0),
        "Shape",
        "rank_update: ",
    );
    assert_eq!(get(&c)?, Mat::identity(4));
    Ok(())
}
