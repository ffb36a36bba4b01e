//! `doctor` and `bench`, on a machine that is told to find no vendor library.

use std::process::{Command, Output};

use serde_json::Value;

fn orthant(call: &str) -> Output {
    let empty = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_orthant"));
    command.env("ORTHANT_MKL_PATH", empty.path()).env("ORTHANT_CUDA_PATH", empty.path());
    command.args(call.split(' ')).output().unwrap()
}

fn printed(call: &str) -> String {
    let output = orthant(call);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn doctor_gives_the_same_cure_as_text_and_as_json() {
    let report: Value = serde_json::from_str(&printed("doctor --json")).unwrap();
    let [native, mkl, cuda] = [0, 1, 2].map(|i| &report["engines"][i]);
    assert_eq!(
        [native, mkl, cuda].map(|engine| &engine["status"]),
        ["working", "absent", "absent"]
    );
    assert_eq!(mkl["findings"][0]["id"], "no-mkl");
    let variables = report["variables"].as_array().unwrap();
    assert!(variables.iter().any(|set| set["name"] == "ORTHANT_MKL_PATH"));
    assert!(printed("doctor").contains(mkl["findings"][0]["cure"].as_str().unwrap()));
}

#[test]
fn bench_gives_the_rate_that_its_order_and_time_imply() {
    let report: Value = serde_json::from_str(&printed("bench --seconds 1 --json")).unwrap();
    let [native] = &report["engines"].as_array().unwrap()[..] else { panic!("{report}") };
    let gemm = &native["results"][0];
    let [rate, n, seconds] = ["rate", "n", "seconds"].map(|key| gemm[key].as_f64().unwrap());
    assert!((rate * 1e9 * seconds / (2.0 * n.powi(3)) - 1.0).abs() < 1e-9, "{gemm}");
    let text = printed("bench --seconds 1 --device cpu");
    assert!(text.contains("\nsvd f64       GFLOP/s") && text.contains("\ncpu: "), "{text}");
}

#[test]
fn an_absent_engine_and_a_flag_without_effect_are_refused() {
    let calls = ["bench --device mkl", "bench --seconds 0", "doctor --output report.txt"];
    assert_eq!(calls.map(|call| orthant(call).status.code()), [1, 2, 2].map(Some));
    for (call, cause) in [
        ("doctor --device cpu", "doctor takes no --device"),
        ("doctor --no-header", "doctor takes no flag for reading files"),
        ("bench --skip-rows 1", "bench takes no flag for reading files"),
        ("replay dumps --profile", "replay takes no --profile"),
        ("completions bash --json", "completions takes no --json"),
    ] {
        let output = orthant(call);
        assert_eq!(output.status.code(), Some(2), "{call}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
