//! The finite check and the shadow on the real engines. tests/faults has engines that are wrong.

use orthant::Checks;
use orthant::prelude::*;

use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    #[cfg(feature = "io")]
    for_engines!(suite, the_step_that_makes_nan_is_named_and_replayed);
    for_engines!(suite, what_is_discarded_or_declined_is_no_fault);
    let has_two = Cpu::mkl().is_ok() || Gpu::new(0).is_ok();
    suite.add(module_path!(), "open_choices_raise_no_alarm", has_two, open_choices_raise_no_alarm);
}

#[cfg(feature = "io")]
fn the_step_that_makes_nan_is_named_and_replayed(device: &AnyDevice) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let device = device.with_checks(Checks::new().finite(true).dump(folder.path()))?;
    let x = Matrix::from_fn(70, 40, |i, j| if (i, j) == (66, 33) { -4.0_f32 } else { 1.0 });
    let x = x.to(&device)?;
    assert_eq!(x.gt(0.0).select(x.sqrt(), 0.0).sum()?, 2799.0);
    let first = (x.sqrt() + 1.0).per_col().sum().eval().err();
    for error in [first, orthant::replay(folder.path(), &device)?.failure] {
        let Some(Error::MadeNonFinite { incident, .. }) = error else { panic!("{error:?}") };
        assert_eq!(incident.detail, "`sqrt` of -4.0 gives NaN at (66, 33)");
    }
    Ok(())
}

fn what_is_discarded_or_declined_is_no_fault(device: &AnyDevice) -> Result<()> {
    let device = device.with_checks(Checks::new().finite(true))?;
    let x = matrix![[1.0_f32, 4.0], [-1.0, 1.0], [9.0, -4.0]].to(&device)?;
    let kept = |bound| x.col(0).gt(bound).select(x.sqrt() * x.row(0), f32::NAN).eval();
    assert!(kept(9.0)?.get(2)?.is_nan());
    let Err(Error::MadeNonFinite { incident, .. }) = kept(0.0) else { panic!("it is kept") };
    assert_eq!(incident.detail, "`sqrt` of -4.0 gives NaN at (2, 1)");

    // The fused kernels take the first batch, and decline the second.
    for scale in [1.0, 1e30_f32] {
        let a =
            Batch::from_fn(40, 3, 3, |_, i, j| scale * (1.0 + f32::from(i == j))).to(&device)?;
        let _ = (a.inv()?, a.lu()?, a.cholesky()?, a.qr()?.q()?, a.eigh()?);
        assert!((a.svd()?.s().max()? / scale - 4.0).abs() < 1e-5);
    }
    Ok(())
}

/// Inputs for which sound engines give results that share no digit.
fn open_choices_raise_no_alarm(device: &AnyDevice) -> Result<()> {
    let device = device.with_checks(Checks::new().finite(true).shadow(true))?;
    let n = 70;
    let make = |f: &dyn Fn(usize, usize) -> f64| Matrix::from_fn(n, n, f).to(&device);
    let (ones, hilbert) = (make(&|_, _| 1.0)?, make(&|i, j| 1.0 / (i + j + 1) as f64)?);
    let jordan = make(&|i, j| f64::from(j == i + 1))?;
    let mut noise = device.zeros::<f64>(n, n)?;
    noise.fill_normal(1)?;
    let q = noise.qr()?.q()?;
    let defective = (&q * &jordan * q.t()).eval()?;
    for a in [&ones, &hilbert] {
        let _ = (
            a.lu()?,
            a.qr_pivoted()?,
            a.ldl()?,
            a.cholesky_pivoted()?,
            a.svd()?,
            a.eigh_range(3..9)?,
        );
        assert!(matches!(a.cholesky(), Err(Error::NotPositiveDefinite { .. })));
        assert_small::<f64>(
            "the sum of the values",
            (a.eigh()?.values().sum()? - a.trace()?).abs(),
            a.norm()?,
            n,
        );
    }
    assert!(defective.eigvals()?.norm_max()? < 1.0);
    // The condition of a random triangle grows as 2ⁿ.
    let image = noise.lower().matmul(&ones)?;
    assert!(noise.lower().solve(&image)?.norm()?.is_finite());
    // The last bit of a function decides these.
    let back = || noise.exp().ln() - &noise;
    assert!(back().abs().max()? < 1e-14 && back().gt(0.0).count()? < n * n);
    back().per_row().argmax().eval().map(drop)
}
