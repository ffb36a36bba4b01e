//! Dumps repeat their call, and damaged ones are refused before an engine sees them.

use std::fs;
use std::path::{Path, PathBuf};

use orthant::Checks;
use orthant::prelude::*;
use tempfile::TempDir;

use super::saboteur::{CALLS, Harm, Saboteur, run};
use super::{disputed, made, native};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/dump-v1");

fn crc(bytes: &[u8]) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    format!("{:08x}", crc.sum())
}

/// A copy of a dump, to be edited.
struct Draft(TempDir);

impl Draft {
    fn of(dump: impl AsRef<Path>) -> Self {
        let draft = Self(tempfile::tempdir().unwrap());
        for file in fs::read_dir(dump).unwrap().flatten() {
            fs::copy(file.path(), draft.0.path().join(file.file_name())).unwrap();
        }
        draft
    }

    /// Of the first such call in `CALLS`, after its first output was made wrong.
    fn of_call(name: &str) -> Result<Self> {
        let &(call, outputs, program) = CALLS.iter().find(|row| row.0 == name).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let checks = Checks::off().shadow(true).dump(folder.path());
        let device = Saboteur::new(call, outputs[0], Harm::Wrong).device(checks)?;
        Ok(Self::of(disputed(run(program, &device)).dump.unwrap()))
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path("call.txt")).unwrap()
    }

    fn change(self, file: &str, edit: impl FnOnce(&mut Vec<u8>)) -> Self {
        let mut bytes = fs::read(self.path(file)).unwrap();
        edit(&mut bytes);
        fs::write(self.path(file), bytes).unwrap();
        self
    }

    fn replace(self, old: &str, new: &str) -> Self {
        let text = self.text();
        assert!(text.contains(old), "{old} is not in {text}");
        self.change("call.txt", |bytes| *bytes = text.replace(old, new).into())
    }

    /// Sets an entry of eight bytes, counted in the file's order.
    fn set(self, file: &str, entry: usize, bits: u64) -> Self {
        self.change(file, |bytes| {
            bytes[128 + 8 * entry..][..8].copy_from_slice(&bits.to_le_bytes())
        })
    }

    /// Makes the checksums fit again.
    fn sealed(self) -> Self {
        let mut text = String::new();
        for line in self.text().lines() {
            text += &match line.split_once(": ") {
                Some(("end", _)) => format!("end: {}\n", crc(text.as_bytes())),
                Some((file, _)) if let Ok(bytes) = fs::read(self.path(file)) => {
                    format!("{file}: {}\n", crc(&bytes))
                }
                _ => format!("{line}\n"),
            };
        }
        self.change("call.txt", |bytes| *bytes = text.into())
    }

    #[track_caller]
    fn is_refused(&self, cause: &str) {
        let engine = crate::Fake::new();
        let error = orthant::replay(self.0.path(), &engine.device(false)).expect_err(cause);
        assert!(matches!(error, Error::Format { .. } | Error::Io { .. }), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(engine.state().events, 0);
    }
}

#[test]
fn the_fixture_is_what_this_version_writes_and_it_replays() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let device = native(Checks::off().finite(true).dump(folder.path()))?;
    let sums = matrix![[3.0_f32, 0.0, 1.0], [6.0, 0.0, 5.0]].to(&device)?;
    let counts = vector![3, 0, 2].to(&device)?;
    let means = sums.t().div_elem(counts.cast::<f32>().broadcast_cols());
    let fresh = Draft::of(made((means + 0.5).eval()).dump.unwrap());
    // A NaN's sign, and so the result's checksum, depends on the processor.
    let call = |draft: &Draft| {
        draft.text().split_once("call: ").unwrap().1.split("out.result").next().map(String::from)
    };
    assert_eq!(call(&fresh), call(&Draft::of(FIXTURE)));

    let replay = orthant::replay(FIXTURE, &crate::Fake::new().device(false))?;
    assert_eq!(replay.call, "map(input usize 3×2, input f32 3×2)");
    assert_eq!(replay.difference, None);
    assert_eq!(
        made(replay.failure.map_or(Ok(()), Err)).detail,
        "`div` of 0.0 and 0.0 gives NaN at (1, 0)"
    );
    let input: Matrix<f32> = orthant::io::read(Path::new(FIXTURE).join("input1.npy"))?;
    assert_eq!(input, sums.t().to_cpu()?);
    Ok(())
}

#[test]
fn conjugated_and_shared_operands_of_a_batch_come_back_as_they_were() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let device = Saboteur::new("gemm", "c", Harm::Wrong)
        .device(Checks::off().shadow(true).dump(folder.path()))?;
    let a = Batch::from_fn(2, 3, 2, |k, i, j| c64::new((k + i) as f64, (2 * j + i) as f64));
    let b = Matrix::from_fn(3, 4, |i, j| c64::new(i as f64, j as f64));
    let dump = disputed((a.to(&device)?.adjoint() * &b.to(&device)?).eval()).dump.unwrap();
    let text = Draft::of(&dump).text();
    assert!(
        text.contains("a: C64 2x2x3 2x2x3 by-rows conjugated\nb: C64 2x3x4 1x3x4 by-columns\n"),
        "{text}"
    );
    let saved: Batch<c64> = orthant::io::read(dump.join("a.npy"))?;
    assert_eq!(saved, a.adjoint().to_cpu()?);
    let difference = orthant::replay(&dump, &Cpu::native())?.difference.unwrap();
    assert!(
        difference.starts_with("`c` holds 5.000005-5.0i at (0, 0) of item 0, but 5.0-5.0i"),
        "{difference}"
    );
    Ok(())
}

#[test]
fn a_call_that_the_engine_fails_is_saved_too() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let device =
        Saboteur::new("getrf", "a", Harm::Refused).device(Checks::off().dump(folder.path()))?;
    let error = device.identity::<f64>(2)?.lu().expect_err("the engine fails");
    assert!(error.to_string().ends_with("getrf-1"), "{error}");
    assert!(matches!(orthant::replay(folder.path(), &device)?.failure, Some(Error::Vendor { .. })));
    assert!(orthant::replay(folder.path(), &Cpu::native())?.failure.is_none());
    Ok(())
}

#[test]
fn a_dump_that_cannot_be_saved_does_not_hide_the_error() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let fail = |device: &AnyDevice| Result::Ok(made(vector![0.0].to(device)?.ln().eval()));
    let device = native(Checks::off().finite(true).dump(folder.path()))?;
    let incidents = (0..17).map(|_| fail(&device)).collect::<Result<Vec<_>>>()?;
    assert!(incidents[15].dump.is_some() && incidents[16].detail.contains("at most 16 calls"));
    let error = orthant::replay(folder.path(), &device).expect_err("there are several");
    assert!(error.to_string().contains("name one of its dumps: \"map-1\", "), "{error}");
    let blocked =
        fail(&native(Checks::off().finite(true).dump(folder.path().join("map-1/call.txt")))?)?;
    assert!(blocked.dump.is_none() && blocked.detail.contains("not saved"), "{blocked}");
    Ok(())
}

#[test]
fn damage_is_named() {
    let dump = || Draft::of(FIXTURE);
    dump().replace("dump: 1", "dump: 2").is_refused("version is \"2\", but this orthant reads 1");
    dump().replace("0.5", "0.6").is_refused("call.txt: it is damaged");
    dump().change("call.txt", |text| text.truncate(300)).is_refused("cut short");
    dump().change("call.txt", Vec::clear).is_refused("does not start as a dump does");
    dump().set("input1.npy", 0, 7).is_refused("input1.npy: it is damaged");
    dump().change("out.result.npy", |bytes| bytes.truncate(130)).is_refused("the file holds 2");
    for (file, cause) in [("input0.npy", "input0.npy"), ("call.txt", "this is no dump")] {
        let draft = dump();
        fs::remove_file(draft.path(file)).unwrap();
        draft.is_refused(cause);
    }
}

#[test]
fn a_call_that_would_leave_its_arrays_is_refused_even_with_fitting_checksums() -> Result<()> {
    let map = Draft::of(FIXTURE);
    let [gemm, band, product] =
        [Draft::of_call("gemm")?, Draft::of_call("tbsv")?, Draft::of_call("gbmv")?];
    for (dump, old, new, cause) in [
        (&map, "Load 1", "Load 9", "a step has operands of the wrong type"),
        (&map, "Cast 0", "Cast 77", "a step has operands of the wrong type"),
        (&map, "Binary Div", "Binary Launch", "cannot be \"F32 Binary Launch"),
        (&map, "1x3x2 1x3x1", "1x3x2 1x3x2", "the call needs \"<i8\" of shape [3, 2]"),
        (&map, "1x3x2 1x3x1", "1x3x2 1x2x1", "`inputs.0` cannot be"),
        (&map, "steps: ", "steps: 99999999999", "expected `steps."),
        (&map, "input0.npy", "../input0.npy", "expected `input0.npy`"),
        (&map, "call: Map", "call: Other", "cannot be replayed"),
        (&map, "native", "\u{1b}[2J", "expected `engine`"),
        (&gemm, "1x5x5", "1x6x6", "the call needs"),
        (&gemm, "1x5x5", "1x99999999999x99999999999", "`a` cannot be"),
        (&gemm, "b: F64 1x5x5 1x5x5", "b: F64 1x4x5 1x4x5", "an operand has the wrong shape"),
        (&gemm, "c: F64 1x5x5 1x5x5", "c: F64 1x5x5 1x1x5", "an output is conjugated or broadcast"),
        (&product, "lower: 1", "lower: 18446744073709551615", "the scheme is too large"),
        (&product, "layout: Band", "layout: Packed", "neither a band nor a whole triangle"),
    ] {
        Draft::of(dump.0.path()).replace(old, new).sealed().is_refused(cause);
    }
    for pivot in [3, 1 << 40, u64::MAX] {
        Draft::of(band.0.path())
            .set("pivots.npy", 0, pivot)
            .sealed()
            .is_refused("a pivot lies outside");
    }
    let spoilt = |call, file, entry, value: f64| {
        Result::Ok(Draft::of_call(call)?.set(file, entry, value.to_bits()).sealed())
    };
    spoilt("geev", "a.npy", 0, f64::NAN)?.is_refused("is not finite");
    spoilt("gesvd", "a.npy", 0, 1e300)?.is_refused("is not scaled");
    spoilt("trsyl", "a.npy", 4, 1.0)?.is_refused("not in Schur form");
    Draft::of_call("heevr")?.set("count.npy", 0, 99).sealed().is_refused("the count");

    // The saved result is only judged, so it may hold anything.
    let wild = Draft::of_call("getrf")?.set("perm.result.npy", 1, u64::MAX).sealed();
    assert!(
        orthant::replay(wild.0.path(), &Cpu::native())?
            .difference
            .unwrap()
            .contains("no permutation")
    );
    Ok(())
}
