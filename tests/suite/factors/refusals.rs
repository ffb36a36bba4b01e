//! What all these operations refuse, and what none of them moves to the host.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, nan_is_refused_with_its_position);
    for_engines!(
        suite,
        a_hermitian_matrix_must_be_square_and_hermitian,
        nothing_is_read_back_for_each_column
    );
}

/// The name and the outcome of each operation on a square `a`. `eye` has its order.
fn outcomes<T: Scalar, D: Device>(
    a: &MatrixRef<T, D>,
    eye: &MatrixRef<T, D>,
) -> Result<[(&'static str, Result<()>); 16]> {
    let (b, weights) = (eye.col(0), eye.diag().abs().eval()?);
    Ok([
        ("ldl", a.ldl().map(drop)),
        ("cholesky_pivoted", a.cholesky_pivoted().map(drop)),
        ("qr_pivoted", a.qr_pivoted().map(drop)),
        ("lq", a.lq().map(drop)),
        ("ql", a.ql().map(drop)),
        ("rq", a.rq().map(drop)),
        ("polar", a.polar().map(drop)),
        ("polar_left", a.polar_left().map(drop)),
        ("null_space", a.null_space().map(drop)),
        ("column_space", a.column_space().map(drop)),
        ("svd_randomized", a.svd_randomized(1, 0).map(drop)),
        ("lstsq_weighted", a.lstsq_weighted(&b, &weights).map(drop)),
        ("lstsq_ridge", a.lstsq_ridge(&b, T::Real::from_f64(1.0)).map(drop)),
        (
            "lstsq_constrained",
            a.lstsq_constrained(&b, &eye.slice(..1, ..), &b.slice(..1)).map(drop),
        ),
        ("lstsq_generalized", a.lstsq_generalized(&b, eye).map(drop)),
        ("solve", a.solve_with(&b, SolveOptions::new().extra_precision(true)).map(drop)),
    ])
}

fn nan_is_refused_with_its_position<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (n, row, col, value)) in
        [(1, 0, 0, f64::NAN), (40, 35, 2, f64::INFINITY)].into_iter().enumerate()
    {
        let mut a = Mat::identity(n);
        (a[(n - 1, n - 1)], a[(row, col)]) = (NAN, value.into());
        let placed = Placed::<T, D>::new(device, &a, Layout::nth(2 * k))?;
        for (name, outcome) in outcomes(&placed.view(), &device.identity(n)?)? {
            assert_fails(
                outcome,
                "NonFinite",
                &format!("{name}: `a` holds {value} at ({row}, {col})"),
            );
        }
    }
    Ok(())
}

fn a_hermitian_matrix_must_be_square_and_hermitian(device: &AnyDevice) -> Result<()> {
    let (wide, skew) = (device.zeros::<f64>(2, 3)?, matrix![[1.0, 2.0], [-2.0, 1.0]].to(device)?);
    for (a, variant, words) in [(wide, "Shape", "must be square"), (skew, "NotHermitian", "(1, 0)")]
    {
        assert_fails(a.ldl(), variant, words);
        assert_fails(a.cholesky_pivoted(), variant, words);
    }
    Ok(())
}

fn nothing_is_read_back_for_each_column(device: &AnyDevice) -> Result<()> {
    let read_backs = |n| -> Result<usize> {
        let (a, eye) =
            (put::<f64, _>(device, &random::<f64>(1).positive_definite(n))?, device.identity(n)?);
        let before = device.transfers();
        let mut cholesky = a.cholesky()?;
        cholesky.update(&eye.col(0))?;
        cholesky.downdate(&eye.col(0))?;
        a.ldl().and(a.cholesky_pivoted()).and(a.qr_pivoted())?;
        let read_backs = device.transfers().read_backs - before.read_backs;
        outcomes(&a, &eye)?.into_iter().try_for_each(|(_, outcome)| outcome)?;
        let after = device.transfers();
        assert_eq!((after.uploads, after.downloads), (before.uploads, before.downloads));
        Ok(read_backs)
    };
    assert_eq!(read_backs(8)?, read_backs(70)?);
    Ok(())
}
