//! What the finite check stops, what it names, and what it lets pass.

use orthant::Checks;
use orthant::engine::call::Access;
use orthant::prelude::*;

use super::saboteur::{CALLS, Harm, Saboteur, run};
use super::{made, native};

fn finite() -> Checks {
    Checks::off().finite(true)
}

/// On the host, and on a device whose memory the checks cannot read.
fn on_both(test: impl Fn(&AnyDevice) -> Result<()>) -> Result<()> {
    test(&native(finite())?)?;
    test(&Saboteur::new("", "", Harm::Wrong).device(finite())?)
}

#[test]
fn it_names_the_operation_the_line_the_step_and_the_entry() -> Result<()> {
    on_both(|device| {
        let mut x = matrix![[f64::NAN, 9.0], [4.0, -1.0]].to(device)?;
        let (incident, line) = (made(x.update(|x| (x - 1.0).sqrt().exp() + 1.0)), line!());
        let at = incident.location.expect("a program has called it");
        assert_eq!((incident.op, at.file(), at.line()), ("update", file!(), line));
        assert_eq!((incident.step.as_deref(), incident.row, incident.col), (Some("sqrt"), 1, 1));
        assert_eq!(incident.detail, "`sqrt` of -2.0 gives NaN at (1, 1)");
        assert!(incident.value.is_nan());
        Ok(())
    })
}

#[test]
fn it_sees_products_reductions_casts_and_determinants_overflow() -> Result<()> {
    on_both(|device| {
        let a = matrix![[1.0, 0.0], [0.0, 1e200]].to(device)?;
        let product = made(a.matmul(&a));
        assert_eq!(product.detail, "finite inputs give inf at (1, 1) of `c`");
        let big = vector![1e308, 1e308].to(device)?;
        assert_eq!(made(big.sum()).step.as_deref(), Some("sum"));
        assert_eq!(made(big.cumsum()).row, 1);
        assert_eq!(made(big.cast::<f32>().eval()).step.as_deref(), Some("cast"));
        assert_eq!(made((&a * 1e100).eval()?.det()).op, "det");
        // A position is finite, but it would be that of the NaN.
        assert_eq!(made((&a - 2.0).ln().per_row().argmin().eval()).step.as_deref(), Some("ln"));
        let batch = Batch::from_fn(3, 1, 1, |k, _, _| [f64::NAN, 1.0, 1e200][k]).to(device)?;
        assert_eq!(made(batch.matmul(&batch)).item, 2);
        Ok(())
    })
}

#[test]
fn it_sees_a_product_with_an_implicit_q_overflow() -> Result<()> {
    on_both(|device| {
        let qr = matrix![[1.0_f64], [1.0]].to(device)?.qr()?;
        let mut b = vector![1.5e308_f64, 1.5e308].to(device)?;
        assert_eq!(made(qr.implicit_q().adjoint().matmul_in_place(&mut b)).op, "matmul_in_place");
        Ok(())
    })
}

#[test]
fn what_came_in_or_is_discarded_does_not_count() -> Result<()> {
    on_both(|device| {
        let x = matrix![[f64::NAN, f64::INFINITY], [0.0, -1.0]].to(device)?;
        (x.exp() + &x * &x).eval()?;
        let y = matrix![[1.0_f64, 4.0], [0.0, -1.0]].to(device)?;
        (&y + f64::INFINITY).eval()?;
        device.zeros(2, 2)?.gemm(f64::INFINITY, &y, &y, 0.0)?;
        assert_eq!(y.gt(0.0).select(y.sqrt(), 0.0).sum()?, 3.0);
        assert_eq!(y.ln().is_finite().count()?, 2);
        assert_eq!(((&y * -1e3).exp() + 1.0).recip().min()?, 0.0);
        x.exp().eval().map(drop)
    })
}

#[test]
fn a_value_from_an_earlier_call_counts_only_if_it_is_kept() -> Result<()> {
    const NAN: f64 = f64::NAN;
    on_both(|device| {
        // Rows 1 and 2 go wrong, and row 3 is NaN on purpose.
        let x = matrix![[1.0, 4.0], [-1.0, 1.0], [9.0, -4.0], [NAN, 1.0]].to(device)?;
        let (ones, all) = (vector![1.0, 1.0].to(device)?, device.arange(4)?);
        let square = (ones.as_col() * ones.as_row()).eval()?;
        let sums = || x.sqrt().per_row().sum();
        // This takes more steps than one pass has.
        let long = || (0..120).fold(x.sqrt().per_row().sum(), |x, _| x + 1.0);
        let branches: [(&str, &dyn Fn() -> _); _] = [
            ("sum", &sums),
            ("two sums", &|| {
                (x.sqrt().t().per_col().norm() * 2.0)
                    .broadcast_cols()
                    .mul_elem(x.abs())
                    .per_row()
                    .max()
            }),
            ("variance", &|| x.sqrt().per_row().var()),
            ("product", &|| x.sqrt() * &ones),
            ("transposed product", &|| (&square * x.sqrt().t()).per_col().sum()),
            ("sum with a product", &|| x.abs() * &ones + sums()),
            ("gather", &|| sums().take_rows(&all)),
            ("long", &long),
            ("position", &|| x.sqrt().per_row().argmax().cast::<f64>()),
        ];
        for (name, branch) in branches {
            println!("{name}");
            let keep = |rows: [bool; 4]| Vector::from_slice(&rows).to(device);
            let (sound, third) =
                (keep([true, false, false, true])?, keep([true, false, true, true])?);
            let got = sound.select(branch(), NAN).eval()?;
            assert!(got.get(0)?.is_finite() && got.get(1)?.is_nan());
            assert!(sound.select(branch(), f64::INFINITY).sum().is_ok_and(|sum| !sum.is_finite()));
            let (incident, line) = (made(third.select(branch(), NAN).eval()), line!());
            assert_eq!(incident.location.map(|at| at.line()), Some(line));
            let place = if name.starts_with('t') { (1, 2) } else { (2, 1) };
            assert_eq!(incident.detail, format!("`sqrt` of -4.0 gives NaN at {place:?}"));
        }
        Ok(())
    })
}

#[test]
fn each_way_to_discard_is_followed_through_the_calls() -> Result<()> {
    on_both(|device| {
        let mut x = matrix![[1.0, 4.0], [-1.0, 1.0], [f64::NAN, 1.0]].to(device)?;
        let rows = |rows: &[usize]| Vector::from_slice(rows).to(device);
        let sums = || x.sqrt().per_row().sum();
        assert!(sums().take_rows(&rows(&[2, 0])?).sum()?.is_nan());
        assert_eq!(made(sums().take_rows(&rows(&[2, 1])?).sum()).row, 1);
        assert_eq!(sums().fmax(f64::INFINITY).min()?, f64::INFINITY);
        assert!(sums().gt(0.0).select(sums(), f64::NAN).sum()?.is_nan());
        assert!(sums().is_finite().select(sums(), x.col(0)).sum()?.is_nan());

        // What a wrong position picks or counts is finite, and wrong too.
        let nearest = || x.sqrt().per_row().argmin();
        assert_eq!(made(x.row(0).take_rows(nearest()).eval()).row, 1);
        assert_eq!(made(x.col(1).gt(0.0).select(nearest(), 0).counts(2)).row, 1);
        assert_eq!(x.col(0).gt(0.0).select(nearest(), 1).counts(2)?.to_cpu()?, vector![1, 2]);

        // Only a triangle of this product is computed, and the rest is copied from it.
        let a = matrix![[1e200, 0.0], [1e200, 0.0], [f64::NAN, 1.0]].to(device)?;
        let only = |place| Matrix::from_fn(3, 3, |i, j| (i, j) == place).to(device);
        assert!(only((0, 2))?.select(&a * a.t(), f64::NAN).sum()?.is_nan());
        let product = made(only((0, 1))?.select(&a * a.t(), f64::NAN).sum());
        assert_eq!(product.detail, "finite inputs give inf at (1, 0) of `c`");
        assert_eq!(made((&a * a.t()).eval()).call, "herk");

        x.update(|x| x.gt(2.0).select(x.sqrt().per_row().sum().broadcast_cols(), x))?;
        assert_eq!(x.get(0, 1)?, 3.0);
        let update = x.update(|x| x.lt(0.0).select(x.ln().per_row().sum().broadcast_cols(), x));
        assert_eq!(made(update).detail, "`ln` of -1.0 gives NaN at (1, 0)");
        Ok(())
    })
}

#[test]
fn a_value_that_is_kept_is_saved_with_the_call_that_made_it() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let device = native(finite().dump(folder.path()))?;
    let x = matrix![[1.0, 4.0], [1e308, 1e308]].to(&device)?;
    x.col(0).lt(2.0).select(x.per_row().sum(), f64::NAN).eval()?;
    let incident = made(x.col(0).gt(2.0).select(x.per_row().sum(), f64::NAN).eval());
    assert_eq!(incident.detail, "the `sum` of finite values gives inf at (1, 0)");
    let again = orthant::replay(folder.path(), &device)?.failure;
    assert_eq!(made(again.map_or(Ok(()), Err)).detail, incident.detail);
    Ok(())
}

#[test]
fn a_fused_kernel_runs_under_it_and_is_caught() -> Result<()> {
    type Task = fn(&Batch<f64, AnyDevice>) -> Result<()>;
    let tasks: [(_, _, Task); _] = [
        ("fused_gesv", "x", |a| a.inv().map(drop)),
        ("fused_getrf", "packed", |a| a.lu().map(drop)),
        ("fused_getrf", "perm", |a| a.lu().map(drop)),
        ("fused_potrf", "l", |a| a.cholesky().map(drop)),
    ];
    let mut a = Batch::from_fn(40, 3, 3, |k, i, j| if i == j { 4.0 + k as f64 } else { 1.0 });
    for (call, output, task) in tasks {
        let folder = tempfile::tempdir().unwrap();
        let device =
            Saboteur::new(call, output, Harm::Skipped).device(finite().dump(folder.path()))?;
        let incident = made(task(&a.to(&device)?));
        assert_eq!(incident.call, call);
        assert!(incident.detail.starts_with(&format!("`{output}` holds")), "{incident}");
        let (again, sound) = (
            orthant::replay(folder.path(), &device)?,
            orthant::replay(folder.path(), &Cpu::native())?,
        );
        assert!(matches!(again.failure, Some(Error::MadeNonFinite { .. })), "{again}");
        assert!(sound.failure.is_none() && sound.difference.is_some(), "{sound}");
    }
    // A kernel that declines leaves the filling in its outputs, which is no fault.
    a.item_mut(7).assign(0.0)?;
    assert!(matches!(a.to(&native(finite())?)?.inv(), Err(Error::BatchItem { item: 7, .. })));
    Ok(())
}

#[test]
fn drivers_keep_their_probes_their_documented_infinities_and_their_errors() -> Result<()> {
    on_both(|device| {
        let singular = matrix![[1.0, 1.0], [1.0, 1.0]].to(device)?;
        assert_eq!((singular.slogdet()?.1, singular.rcond()?), (f64::NEG_INFINITY, 0.0));
        assert!(matches!(singular.inv(), Err(Error::Singular { .. })));
        let values = device.identity::<f64>(2)?.eigvals_generalized(&singular)?.to_cpu()?;
        assert_eq!(values[1].re, f64::INFINITY);
        let batch = Batch::from_fn(2, 1, 1, |k, _, _| [4.0_f64, -1.0][k]).to(device)?;
        assert!(batch.cholesky_each()?.value().l()?.to_cpu()?[(1, 0, 0)].is_nan());
        assert!(matches!((&singular * 1e3).eval()?.expm(), Err(Error::Overflow { .. })));
        Ok(())
    })
}

#[test]
fn a_write_that_is_skipped_or_gives_nan_is_caught_at_its_call() -> Result<()> {
    // The driver rejects such a result of `gtsv` itself, and takes its other method.
    for &(call, outputs, program) in CALLS.iter().filter(|(call, ..)| *call != "gtsv") {
        for &output in outputs {
            let scout = Saboteur::new(call, output, Harm::Refused);
            assert!(run(program, &scout.device(Checks::off())?).is_err());
            let is_overwritten = scout.seen.lock().unwrap()[0] == Access::Write;
            let harm = if is_overwritten { Harm::Skipped } else { Harm::Nan };
            println!("{call} {output} {harm:?}");
            let incident = made(run(program, &Saboteur::new(call, output, harm).device(finite())?));
            assert_eq!(incident.call, call, "{incident}");
            assert!(incident.detail.starts_with(&format!("`{output}` holds")), "{incident}");
        }
    }
    Ok(())
}

#[test]
fn the_filling_alone_turns_a_skipped_write_into_nan() -> Result<()> {
    for (fill, is_nan) in [(false, false), (true, true)] {
        let device = Saboteur::new("gemm", "c", Harm::Skipped).device(Checks::off().fill(fill))?;
        let (a, mut c) = (device.identity::<f64>(2)?, device.zeros(2, 2)?);
        c.gemm(1.0, &a, &a, 0.0)?;
        assert_eq!(c.get(0, 0)?.is_nan(), is_nan);
    }
    Ok(())
}
