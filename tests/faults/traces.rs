//! What a program leaves in its trace, however it ends. Each test starts itself again as that program.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;
use std::process::{self, Command};
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use orthant::prelude::*;
use serde_json::{Value, json};
use tracing::span::{Attributes, Id, Record};

use crate::engine::{Fake, TICK};

/// Tells the program what to do, and that it is not the test.
const SCENE: &str = "ORTHANT_TEST_SCENE";

fn program(scene: &str, trace: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", thread::current().name().expect("the test's name")]);
    for inherited in
        ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID", "ORTHANT_CHECK"]
    {
        command.env_remove(inherited);
    }
    command.env(SCENE, scene).env("ORTHANT_TRACE", trace);
    command
}

#[track_caller]
fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn events<'a>(trace: &'a Value, category: &str, name: &str) -> Vec<&'a Value> {
    let all = trace["traceEvents"].as_array().unwrap().iter();
    all.filter(|event| event["cat"] == category && event["name"] == name).collect()
}

#[test]
fn the_trace_is_whole_after_an_error_a_panic_an_exit_or_a_kill() -> Result<()> {
    if let Ok(scene) = env::var(SCENE) {
        let a = matrix![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]].matmul(&Matrix::identity(3))?;
        let there = a.to(&Fake::new().device(false))?;
        let square = there.slice(.., ..2).matmul(&there)?;
        match scene.as_str() {
            "error" => a.inv().map(drop)?,
            "panic" => panic!("on purpose"),
            "exit" => process::exit(3),
            // No handler runs after this signal, and it leaves no core file.
            _ => _ = Command::new("sh").args(["-c", "kill -9 $PPID"]).status(),
        }
        drop(square);
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.json");
    for scene in ["error", "panic", "exit"].into_iter().chain(cfg!(unix).then_some("kill")) {
        assert!(!program(scene, &path).output().unwrap().status.success());
        let trace = read(&path);
        let (gemms, queued) = (events(&trace, "call", "gemm"), events(&trace, "queued", "gemm"));
        let host = &gemms[0]["args"];
        assert_eq!([&host["engine"], &host["operation"]], ["cpu", "matmul"]);
        assert_eq!(host["shapes"], "a: f64 2x3, b: f64 3x3, c: f64 2x3");
        assert_eq!([&host["flops"], &host["bytes"]], [36, 21 * 8]);
        assert!(host["at"].as_str().unwrap().starts_with(file!()), "{host}");
        assert_eq!(events(&trace, "queued", "upload")[0]["args"]["bytes"], 48);
        assert_eq!(queued[0]["args"]["engine"], "fake");
        if scene == "kill" {
            continue;
        }
        // Nothing has waited for the device, so its times were fetched as the program ended.
        let (upload, device) = (events(&trace, "transfer", "upload")[0], gemms[1]);
        assert_eq!([&device["dur"], &device["args"]["device_us"]], [1e6 * TICK; 2]);
        assert_eq!(device["args"]["id"], queued[0]["args"]["id"]);
        assert!(device["tid"] == upload["tid"] && device["tid"] != queued[0]["tid"]);
        assert!(device["ts"].as_f64() >= upload["ts"].as_f64().map(|ts| ts + 1e6 * TICK - 0.01));
        let refused = events(&trace, "operation", "inv");
        let errors: Vec<_> = refused.iter().filter_map(|op| op["args"]["error"].as_str()).collect();
        assert_eq!(errors.iter().any(|error| error.contains("2×3")), scene == "error");
    }
    Ok(())
}

/// Viewers drop a slice that starts inside another on its track and ends outside it.
#[test]
fn the_slices_of_threads_that_share_a_device_nest_on_each_track() -> Result<()> {
    if env::var(SCENE).is_ok() {
        let a = matrix![[4.0, 1.0], [2.0, 3.0]];
        let there = a.to(&Fake::new().device(false))?;
        let work = || (0..5).try_for_each(|_| a.inv().and(there.inv()?.to_cpu()).map(drop));
        return thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|t| t.join().unwrap())
        });
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.json");
    succeed(&mut program("", &path));
    let (trace, mut tracks) = (read(&path), BTreeMap::<_, Vec<_>>::new());
    for event in trace["traceEvents"].as_array().unwrap().iter().filter(|e| e["ph"] == "X") {
        let nanos = |key: &str| (1e3 * event[key].as_f64().unwrap()).round() as i64;
        let slice = (nanos("ts"), Reverse(nanos("ts") + nanos("dur")));
        tracks.entry(event["tid"].as_u64()).or_default().push(slice);
    }
    assert_eq!((tracks.len(), events(&trace, "operation", "inv").len()), (6, 40));
    for mut slices in tracks.into_values() {
        slices.sort();
        let mut open = Vec::new();
        for (start, Reverse(end)) in slices {
            open.retain(|&outer| outer > start);
            assert!(open.iter().all(|&outer| end <= outer), "{start}..{end} crosses {open:?}");
            open.push(end);
        }
    }
    Ok(())
}

#[test]
fn ranks_and_other_processes_get_files_of_their_own() -> Result<()> {
    if env::var(SCENE).is_ok() {
        return matrix![[2.0]].inv().map(drop);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.json");
    for (rank, variable) in ["SLURM_PROCID", "PMI_RANK", "OMPI_COMM_WORLD_RANK"].iter().enumerate()
    {
        succeed(program("", &path).env("SLURM_PROCID", "9").env(variable, rank.to_string()));
    }
    for rank in 0..3 {
        let trace = read(&folder.path().join(format!("run.rank{rank}.json")));
        assert_eq!(trace["otherData"]["rank"], rank);
        assert_eq!(events(&trace, "operation", "inv")[0]["pid"], rank);
    }

    // This is how a process that is still writing holds its trace.
    let held = fs::File::create(&path).unwrap();
    held.lock().unwrap();
    succeed(&mut program("", &path));
    let mut files = fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().path());
    let own = files.find(|file| file.to_string_lossy().contains("run.pid")).unwrap();
    assert_eq!(events(&read(&own), "operation", "inv").len(), 1);
    assert_eq!(held.metadata().unwrap().len(), 0);
    Ok(())
}

#[test]
fn a_trace_that_cannot_be_written_is_an_error_and_no_panic() {
    if let Ok(cause) = env::var(SCENE) {
        let a = Matrix::<f64>::identity(2).clone();
        println!("{a} {:?} {}", Vector::from_slice(&[1.0]), a.lower());
        for error in [a.inv().unwrap_err(), Cpu::builder().build().unwrap_err()] {
            let words =
                format!("{}: the trace cannot be written: ", env::var("ORTHANT_TRACE").unwrap());
            assert!(matches!(error, Error::Io { .. }) && error.to_string().starts_with(&words));
            assert!(error.to_string().contains(&cause), "{error}");
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    succeed(&mut program("os error", &folder.path().join("absent").join("run.json")));
    succeed(&mut program("not a regular file", folder.path()));
}

#[test]
#[cfg(unix)]
fn a_trace_that_runs_out_of_room_says_so_and_stays_whole() {
    if env::var(SCENE).is_ok() {
        let a = Matrix::<f64>::identity(3);
        let error = (0..1000).find_map(|_| a.matmul(&a).err()).expect("the file is full");
        return assert!(error.to_string().contains("the trace cannot be written"), "{error}");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.json");
    let (inner, mut limited) = (program("", &path), Command::new("sh"));
    limited.args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$@\"", "sh"]).arg(inner.get_program());
    for (name, value) in inner.get_envs() {
        limited.env(name, value.unwrap_or_default());
    }
    succeed(limited.args(inner.get_args()));
    assert!(events(&read(&path), "call", "gemm").len() > 2);
}

/// The fields of each span, as text.
#[derive(Default)]
struct Spans(Mutex<Vec<BTreeMap<&'static str, String>>>);

impl tracing::Subscriber for Spans {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut spans = self.0.lock().unwrap();
        spans.push(BTreeMap::new());
        let id = Id::from_u64(spans.len() as u64);
        drop(spans);
        self.record(&id, &Record::new(span.values()));
        id
    }
    fn record(&self, id: &Id, values: &Record<'_>) {
        let fields = &mut self.0.lock().unwrap()[id.into_u64() as usize - 1];
        values.record(&mut |field: &tracing::field::Field, value: &dyn Debug| {
            fields.insert(field.name(), format!("{value:?}").replace('"', ""));
        });
    }
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn a_subscriber_gets_a_span_for_each_call_and_transfer() -> Result<()> {
    if env::var(SCENE).is_err() {
        succeed(&mut program("", Path::new("")));
        return Ok(());
    }
    let (spans, a) = (Arc::new(Spans::default()), Matrix::<c32>::identity(20));
    tracing::subscriber::set_global_default(spans.clone()).unwrap();
    let there = a.to(&Fake::new().device(false))?;
    there.matmul(&there)?;
    there.device().synchronize()?;
    let mut spans = json!(*spans.0.lock().unwrap());
    for call in [1, 3] {
        let time = spans[call].as_object_mut().unwrap().remove("device_us").unwrap();
        assert!((time.as_str().unwrap().parse::<f64>().unwrap() - 1e6 * TICK).abs() < 1e-3);
    }
    let want = json!([
        {"operation": "to"},
        {"call": "upload", "engine": "fake", "shapes": "x: c32 20x20", "algorithm": "copy",
         "flops": "0.0", "bytes": "3200"},
        {"operation": "matmul"},
        {"call": "gemm", "engine": "fake", "shapes": "a: c32 20x20, b: c32 20x20, c: c32 20x20",
         "algorithm": "native", "flops": "64000.0", "bytes": "6400"},
    ]);
    assert_eq!(spans, want);
    Ok(())
}
