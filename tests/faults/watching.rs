//! Profiles and `forbid_transfers`, on a device whose clock and power are known.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::{Duration, Instant};

use orthant::prelude::*;
use orthant::{OperationProfile, Profile};

use crate::engine::{Fake, TICK};

#[track_caller]
fn row<'a>(profile: &'a Profile, name: &str) -> &'a OperationProfile {
    profile.operations.iter().find(|row| row.name == name).expect(name)
}

#[test]
fn times_come_from_the_device_with_no_wait_between_calls() -> Result<()> {
    let fake = Fake::new();
    let device = fake.device(false);
    let (a, mut c) = (device.identity::<f64>(8)?, device.zeros(8, 8)?);
    let (waits, profile) = device.profile(|| {
        let before = fake.state().waits;
        (0..5).try_for_each(|_| c.gemm(1.0, &a, &a, 0.0))?;
        Ok(fake.state().waits - before)
    })?;
    let gemm = row(&profile, "gemm");
    assert_eq!((waits, gemm.calls, profile.operations.len()), (0, 5, 1));
    assert!((gemm.seconds - 5.0 * TICK).abs() < 1e-12, "{profile}");
    Ok(())
}

#[test]
fn data_that_comes_back_is_pointed_out_with_its_lines() -> Result<()> {
    let device = Fake::new().device(false);
    let first = line!() + 4;
    let (_, profile) = device.profile(|| {
        let mut x = Matrix::<f32>::zeros(50, 10).to(&device)?;
        for _ in 0..3 {
            let here = x.to_cpu()?;
            x = (&here + 1.0).eval()?.to(&device)?;
        }
        x.sum()
    })?;
    let [trip] = profile.round_trips[..] else { panic!("{profile}") };
    assert_eq!((trip.download.line(), trip.upload.line()), (first, first + 1));
    assert_eq!((trip.upload.file(), trip.count, trip.bytes), (file!(), 3, 12_000));
    let (up, down) = (row(&profile, "to").transfers, row(&profile, "to_cpu").transfers);
    assert_eq!(
        [up.uploads, up.upload_bytes, down.downloads, down.download_bytes],
        [4, 8000, 3, 6000]
    );
    assert_eq!(row(&profile, "sum").transfers.read_backs, 1);
    let words = format!("back and forth 3 times, 12.0 kB in all: down at {}:{first},", file!());
    assert!(profile.to_string().contains(&words), "{profile}");

    let (_, profile) = device.profile(|| {
        Matrix::<f32>::identity(9).to(&device)?.inv()?.to_cpu()?;
        vector![1.0].to(&device)
    })?;
    assert!(profile.round_trips.is_empty(), "{profile}");
    Ok(())
}

#[test]
fn a_trip_through_the_host_is_named() -> Result<()> {
    let fake = Fake::new();
    fake.state().missing = "gemm";
    let device = fake.device(true);
    let a = device.identity::<f64>(4)?;
    let (_, profile) = device.profile(|| a.matmul(&a))?;
    let product = row(&profile, "matmul");
    assert_eq!((product.algorithms[0], product.flops), ("host fallback", 128.0));
    assert_eq!(profile.round_trips.len(), 1);
    let refused = device.forbid_transfers(|| a.matmul(&a));
    assert!(matches!(refused, Err(Error::TransferForbidden { op: "matmul", .. })));
    Ok(())
}

#[test]
fn energy_is_a_figure_or_not_available_but_never_zero() -> Result<()> {
    let fake = Fake::new();
    let device = fake.device(false);
    let (_, absent) = device.profile(|| device.identity::<f64>(2))?;
    assert!(absent.to_string().contains("energy not available (only a GPU has a counter)"));

    // This counter stands still.
    fake.state().joules = Some(|| 5.0);
    let (_, short) = device.profile(|| device.identity::<f64>(2))?;
    assert!(short.to_string().contains("energy not available (the span is too short"), "{short}");
    for profile in [absent, short] {
        assert_eq!((profile.joules, profile.operations[0].joules), (None, None));
    }

    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    fake.state().joules = Some(|| 200.0 * START.elapsed().as_secs_f64());
    let (_, long) = device.profile(|| {
        let before = fake.state().readings;
        while fake.state().readings < before + 20 {
            thread::sleep(Duration::from_millis(5));
        }
        device.identity::<f64>(2)
    })?;
    // The room is for a sampler that a busy machine has kept waiting.
    let watts = long.joules.expect("the counter has risen often") / long.seconds;
    assert!((100.0..400.0).contains(&watts), "{long}");
    assert!(row(&long, "identity").joules.is_none() && long.to_string().contains("not available"));
    Ok(())
}

#[test]
fn profiles_nest_and_take_in_other_threads_but_no_other_device() -> Result<()> {
    let (device, other) = (Fake::new().device(false), Fake::new().device(false));
    let (a, b) = (device.identity::<f64>(3)?, other.identity::<f64>(3)?);
    let ((_, inner), outer) = device.profile(|| {
        thread::scope(|scope| scope.spawn(|| a.matmul(&a)).join().unwrap())?;
        device.profile(|| a.matmul(&a).and(b.matmul(&b)))
    })?;
    assert_eq!((row(&inner, "matmul").calls, row(&outer, "matmul").calls), (1, 2));
    Ok(())
}

#[test]
fn a_device_that_is_lost_in_a_profile_says_so() -> Result<()> {
    let fake = Fake::new();
    let device = fake.device(false);
    let a = device.identity::<f64>(3)?;
    let outcome = device.profile(|| {
        let product = a.matmul(&a)?;
        let mut state = fake.state();
        (state.fail_at, state.fatal) = (Some(state.events), true);
        Ok(product)
    });
    assert!(matches!(outcome, Err(Error::DeviceLost { .. })));
    drop((a, device));
    assert!(fake.state().live.is_empty());
    Ok(())
}

#[test]
fn a_forbidden_transfer_copies_nothing_and_names_its_line() -> Result<()> {
    let (device, other) = (Fake::new().device(false), Fake::new().device(false));
    let (mut here, mut there) = (vector![1.0, 2.0], vector![3.0, 4.0].to(&device)?);
    let before = device.transfers();
    device.forbid_transfers(|| {
        let (error, line) = (there.copy_from(&here).unwrap_err(), line!());
        let at = format!("{}:{line}", file!());
        let words = format!("copy_from: an upload of 16 bytes at {at}, inside `forbid_transfers`");
        assert_eq!(error.to_string(), words);
        let on_thread = |work: &(dyn Fn() -> Option<Error> + Sync)| {
            thread::scope(|scope| scope.spawn(work).join().unwrap())
        };
        for error in [
            here.copy_from(&there).err(),
            here.to(&other).err(),
            Diagonal::new(&there)?.to_cpu().err(),
            on_thread(&|| there.to_cpu().err()),
            device.forbid_transfers(|| Ok(())).and_then(|()| there.to_cpu()).err(),
        ] {
            assert!(matches!(error, Some(Error::TransferForbidden { .. })), "{error:?}");
        }
        assert_eq!(on_thread(&|| here.to(&other).err()), None);
        assert_eq!((there.try_clone()?.norm()?, here.to_cpu()?), (5.0, vector![1.0, 2.0]));
        Ok(())
    })?;
    let after = device.transfers();
    assert_eq!((after.uploads, after.downloads), (before.uploads, before.downloads));
    let panics = || device.forbid_transfers::<()>(|| std::panic::resume_unwind(Box::new(())));
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    assert_eq!(there.to_cpu()?, vector![3.0, 4.0]);
    Ok(())
}
