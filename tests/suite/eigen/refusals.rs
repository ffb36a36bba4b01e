//! Bad input, and what a GPU can do by itself.

use orthant::prelude::*;

use super::with_fallback;
use crate::harness::Suite;
use crate::judge::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(suite, [f32, c64]: bad_entries_and_shapes_are_named);
    for_engines!(suite, bad_ranges_and_batch_items_are_named);
    on_engine!(suite, "cuda", only_the_documented_operations_need_the_host);
}

type Operation<T> = fn(&MatrixRef<T, AnyDevice>, &MatrixRef<T, AnyDevice>) -> Result<()>;

/// The name, that of the second argument if there is one, and whether a GPU needs the host.
fn operations<T: Scalar>() -> [(&'static str, &'static str, bool, Operation<T>); 19] {
    [
        ("eig", "", false, |a, _| a.eig().map(drop)),
        ("eigvals", "", false, |a, _| a.eigvals().map(drop)),
        ("eig_with_left", "", true, |a, _| a.eig_with_left().map(drop)),
        ("schur", "", true, |a, _| a.schur().map(drop)),
        ("eigh_range", "", false, |a, _| a.eigh_range(..1).map(drop)),
        ("eigvalsh_range", "", false, |a, _| a.eigvalsh_range(..1).map(drop)),
        ("eigh_between", "", false, |a, _| {
            a.eigh_between(T::Real::default(), T::Real::MAX).map(drop)
        }),
        ("eigvalsh_between", "", false, |a, _| {
            a.eigvalsh_between(T::Real::default(), T::Real::MAX).map(drop)
        }),
        ("eigh_generalized", "b", false, |a, b| a.eigh_generalized(b).map(drop)),
        ("eigvalsh_generalized", "b", false, |a, b| a.eigvalsh_generalized(b).map(drop)),
        ("eig_generalized", "b", true, |a, b| a.eig_generalized(b).map(drop)),
        ("eigvals_generalized", "b", true, |a, b| a.eigvals_generalized(b).map(drop)),
        ("eig_generalized_with_left", "b", true, |a, b| a.eig_generalized_with_left(b).map(drop)),
        ("expm", "", false, |a, _| a.expm().map(drop)),
        ("matrix_power", "", false, |a, _| a.matrix_power(3).map(drop)),
        ("sqrtm", "", true, |a, _| a.sqrtm().map(drop)),
        ("logm", "", true, |a, _| a.logm().map(drop)),
        ("solve_sylvester", "c", true, |a, c| a.solve_sylvester(a, c).map(drop)),
        ("solve_lyapunov", "q", true, |a, q| a.solve_lyapunov(q).map(drop)),
    ]
}

const GOOD: [[f64; 2]; 2] = [[2.0, 1.0], [1.0, 3.0]];

fn bad_entries_and_shapes_are_named<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let of = |a: Mat| put::<T, _>(device, &a);
    let (good, wide) = (of(Mat::of(&GOOD))?, of(Mat::zeros(2, 3))?);
    let nan = of(Mat::of(&[[f64::NAN, 0.0], [0.0, 1.0]]))?;
    let infinite = of(Mat::of(&[[1.0, 0.0], [0.0, f64::INFINITY]]))?;
    for (name, second, _, run) in operations::<T>() {
        assert_fails(run(&nan, &good), "NonFinite", &format!("{name}: `a` holds NaN at (0, 0)"));
        assert_fails(run(&infinite, &good), "NonFinite", "`a` holds inf at (1, 1)");
        assert_fails(
            run(&wide, &good),
            "Shape",
            &format!("{name}: `a` is 2×3, but must be square"),
        );
        if !second.is_empty() {
            assert_fails(run(&good, &nan), "NonFinite", &format!("`{second}` holds NaN at (0, 0)"));
            assert_fails(
                run(&good, &wide),
                "Shape",
                &format!("`{second}` is 2×3, but must be 2×2"),
            );
        }
    }
    let skew = of(Mat::of(&[[1.0, 2.0], [0.0, 1.0]]))?;
    assert_fails(skew.eigh_range(..), "NotHermitian", "eigh_range");
    for (a, b, name) in [(&skew, &good, "a"), (&good, &skew, "b")] {
        let words = format!("_generalized: `{name}` is not Hermitian: the entry at (1, 0)");
        assert_fails(a.eigh_generalized(b), "NotHermitian", &words);
        assert_fails(a.eigvalsh_generalized(b), "NotHermitian", &words);
    }
    Ok(())
}

fn bad_ranges_and_batch_items_are_named(device: &AnyDevice) -> Result<()> {
    let (a, start) = (put::<f64, _>(device, &Mat::of(&GOOD))?, 2);
    assert_fails(a.eigh_range(1..=2), "OutOfRange", "index 2 is out of range for a length of 2");
    assert_fails(a.eigh_range(..=usize::MAX), "OutOfRange", "eigh_range");
    assert_fails(a.eigh_range(start..1), "InvalidArgument", "starts at 2, after its end at 1");
    assert_fails(a.eigh_between(2.0, 1.0), "InvalidArgument", "`low` is 2 and `high` is 1");
    assert_fails(a.eigvalsh_between(0.0, f64::NAN), "InvalidArgument", "`high` is NaN");

    let batch = Batch::from_fn(3, 2, 2, |k, i, j| if k == 1 { f64::NAN } else { GOOD[i][j] });
    let batch = batch.to(&with_fallback(device)?)?;
    let results = [batch.eig().map(drop), batch.schur().map(drop), batch.expm().map(drop)];
    for result in results.into_iter().chain([batch.eig_generalized(&batch).map(drop)]) {
        assert_fails(result, "BatchItem", "item 1 of the batch");
    }
    let none = Batch::<f64>::zeros(0, 2, 2).to(device)?;
    assert_eq!((none.eig()?.vectors().shape(), none.expm()?.shape()), ((0, 2, 2), (0, 2, 2)));
    Ok(())
}

fn only_the_documented_operations_need_the_host(device: &AnyDevice) -> Result<()> {
    for (name, _, needs_host, run) in operations::<f64>() {
        let allowed = with_fallback(device)?;
        let (alone, helped) = (put(device, &Mat::of(&GOOD))?, put(&allowed, &Mat::of(&GOOD))?);
        run(&helped, &helped)?;
        assert_eq!(allowed.transfers().downloads > 0, needs_host, "{name}");
        if needs_host {
            assert_fails(run(&alone, &alone), "Unsupported", &format!("{name}: cuda"));
        }
    }
    Ok(())
}
