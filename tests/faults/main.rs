//! Whatever fails on a device, the error comes back, nothing leaks, and the device goes on working.

mod checks;
mod drivers;
mod engine;
mod traces;
mod watching;

use drivers::{DRIVERS, Driver};
use engine::Fake;
use orthant::prelude::*;

fn on_the_host(driver: Driver) -> Result<Matrix<f64>> {
    driver(&Cpu::builder().native().threads(1).build()?.into())
}

/// Runs `check` on a new device for each event of each driver, which is set to fail there.
fn for_each_fault(
    fatal: bool,
    check: impl Fn(&str, Driver, &Fake, &AnyDevice, &Matrix<f64>),
) -> Result<()> {
    for &(name, driver) in DRIVERS {
        let (fake, want) = (Fake::new(), on_the_host(driver)?);
        driver(&fake.device(false))?;
        let events = fake.state().events;
        for event in 0..events {
            let (fake, case) = (Fake::new(), format!("{name}, event {event}"));
            fake.state().fail_at = Some(event);
            fake.state().fatal = fatal;
            check(&case, driver, &fake, &fake.device(false), &want);
            assert!(fake.state().live.is_empty(), "{case}: memory has leaked");
        }
    }
    Ok(())
}

#[test]
fn no_driver_reads_memory_that_it_has_not_written() -> Result<()> {
    for &(name, driver) in DRIVERS {
        let got = driver(&Fake::new().device(false))?;
        assert_eq!(got, on_the_host(driver)?, "{name}");
        assert!(got.iter().all(f64::is_finite), "{name}");
    }
    Ok(())
}

#[test]
fn each_failure_comes_back_and_the_device_goes_on() -> Result<()> {
    for_each_fault(false, |case, driver, fake, device, want| {
        let (result, injected) = (driver(device), fake.state().injected.clone());
        match (result, injected.expect("the event is reached")) {
            // Freeing its spare memory has let the device try again.
            (Ok(got), Error::OutOfMemory { .. }) => assert_eq!(got, *want, "{case}"),
            (result, injected) => assert_eq!(result.err(), Some(injected), "{case}"),
        }
        assert_eq!(driver(device).as_ref(), Ok(want), "{case}");
    })
}

#[test]
fn a_lost_device_stays_lost_and_leaks_nothing() -> Result<()> {
    for_each_fault(true, |case, driver, _, device, _| {
        for error in [driver(device).err(), driver(device).err(), device.synchronize().err()] {
            assert!(matches!(error, Some(Error::DeviceLost { .. })), "{case}: {error:?}");
        }
    })
}

/// The host's SVD takes another way, so this is no row of [`DRIVERS`].
#[test]
fn the_polar_iteration_passes_a_failure_on_or_takes_another_way() -> Result<()> {
    let mut a = Matrix::<f32>::zeros(128, 128);
    a.fill_normal(1)?;
    let want = a.svdvals()?;
    for event in 0.. {
        let fake = Fake::new();
        fake.state().fail_at = Some(event);
        let got = a.to(&fake.device(false)).and_then(|a| a.svdvals()?.to_cpu());
        assert!(fake.state().live.is_empty(), "event {event}: memory has leaked");
        let Some(injected) = fake.state().injected.clone() else { break };
        match (got, injected) {
            (Ok(got), Error::OutOfMemory { .. }) => {
                assert!((&got - &want).norm()? < 1e-5 * want.norm()?, "event {event}");
            }
            (got, injected) => assert_eq!(got.err(), Some(injected), "event {event}"),
        }
    }
    Ok(())
}

#[test]
fn a_refactor_that_the_device_fails_leaves_no_half_made_factors() -> Result<()> {
    for event in 0.. {
        let fake = Fake::new();
        let device = fake.device(false);
        let (old, new) = (device.identity(2)?, matrix![[4.0, 0.0], [0.0, 16.0]].to(&device)?);
        let (mut lu, mut cholesky, mut qr) = (old.lu()?, old.cholesky()?, old.qr()?);
        let now = fake.state().events;
        fake.state().fail_at = Some(now + event);
        let outcomes = [lu.refactor(&new), cholesky.refactor(&new), qr.refactor(&new)];
        fake.state().fail_at = None;
        for (outcome, det) in outcomes.into_iter().zip([lu.det(), cholesky.det(), qr.det()]) {
            match outcome {
                Ok(()) => assert_eq!(det, Ok(64.0)),
                Err(_) => assert!(matches!(det, Err(Error::NotFactored { .. })), "{det:?}"),
            }
        }
        if fake.state().injected.is_none() {
            break;
        }
    }
    Ok(())
}

#[test]
fn spare_memory_is_given_up_before_an_allocation_fails() -> Result<()> {
    let fake = Fake::new();
    fake.state().capacity = Some(100_000);
    let device = fake.device(false);
    device.identity::<f64>(50)?.det()?;
    assert!(!fake.state().live.is_empty());
    let all = device.zero_vector::<f64>(12_500)?;
    let error = all.try_clone().expect_err("the device is full");
    assert_eq!(error.to_string(), "fake: out of memory: asked for 100000 bytes with 0 free");
    Ok(())
}

#[test]
fn a_missing_routine_is_refused_unless_the_host_may_stand_in() -> Result<()> {
    for missing in
        ["gemm", "herk", "trsm", "getrf", "potrf", "geqrf", "ormqr", "orgqr", "heevd", "gesvd"]
    {
        let mut users = 0;
        for &(name, driver) in DRIVERS {
            let fake = Fake::new();
            let (whole, strict, lenient) =
                (fake.device(false), fake.device(false), fake.device(true));
            let want = driver(&whole)?;
            fake.state().missing = missing;
            let Err(error) = driver(&strict) else { continue };
            users += 1;
            let words = format!("{missing}: fake has no routine for this");
            assert!(
                matches!(error, Error::Unsupported { .. }) && error.to_string().starts_with(&words)
            );
            let got = driver(&lenient)?;
            assert!((&got - &want).norm()? <= 1e-12 * want.norm()?, "{name} without {missing}");
            let (with, without) = (lenient.transfers(), whole.transfers());
            assert!(with.uploads > without.uploads && with.downloads > without.downloads);
        }
        assert!(users > 0, "no driver calls {missing}");
    }
    Ok(())
}

#[test]
fn the_round_trip_through_the_host_is_counted_and_survives_faults() -> Result<()> {
    for event in 0.. {
        let fake = Fake::new();
        fake.state().missing = "gemm";
        let device = fake.device(true);
        let (a, mut c) = (device.identity::<f64>(3)?, device.zeros::<f64>(3, 3)?);
        let now = fake.state().events;
        fake.state().fail_at = Some(now + event);
        let result = c.gemm(2.0, &a, &a, 1.0);
        assert_eq!(result.clone().err(), fake.state().injected);
        if result.is_ok() {
            fake.state().fail_at = None;
            let t = device.transfers();
            assert_eq!([t.downloads, t.download_bytes, t.uploads, t.upload_bytes], [3, 216, 1, 72]);
            assert_eq!(c.trace()?, 6.0);
            break;
        }
        drop((a, c, device));
        assert!(fake.state().live.is_empty());
    }
    Ok(())
}
