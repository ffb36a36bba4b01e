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
        assert_eq!(made(qr.implicit_q().adjoint().apply_left(&mut b)).op, "apply_left");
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

        // The row sums are a call of their own, before the one that selects.
        let sums = || y.sqrt().per_row().sum();
        assert_eq!(y.col(1).gt(0.0).select(sums(), 0.0).sum()?, 3.0);
        let kept = made(y.col(1).lt(0.0).select(sums(), 0.0).eval());
        assert_eq!(kept.detail, "`sqrt` of -1.0 gives NaN at (1, 1)");
        x.exp().eval().map(drop)
    })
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
    for &(call, outputs, program) in CALLS {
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
