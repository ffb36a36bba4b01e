//! `--profile` and `ORTHANT_TRACE`.

use serde_json::Value;

use crate::Shell;

#[test]
fn the_profile_joins_the_report_and_leaves_the_result_alone() {
    let shell = Shell::new();
    let ended = shell.run("solve a.csv b.csv --profile");
    assert_eq!(ended.stdout, shell.run("solve a.csv b.csv").stdout);
    for words in ["GFLOP/s", "\nsolve ", "energy not available"] {
        assert!(ended.stderr.contains(words), "{}", ended.stderr);
    }
    let profile = &shell.json("matmul a.csv a.csv --profile")["profile"];
    let rows = profile["operations"].as_array().unwrap();
    let product = rows.iter().find(|row| row["name"] == "matmul").unwrap();
    assert!(product["flops"].as_f64() >= Some(16.0) && product["joules"].is_null());
    assert_eq!(profile["round_trips"], serde_json::json!([]));
    assert_eq!(shell.run("doctor --profile").status, Some(2));
}

#[test]
fn a_spectrum_is_brought_to_the_host_once() {
    let shell = Shell::new().with("s.csv", "2,1\n1,2\n");
    for command in ["eig", "eigh", "eigh s.csv", "svd"] {
        let mut run = shell.command(&format!("{command} s.csv --plot a.svg"));
        assert!(run.env("ORTHANT_TRACE", "run.json").output().unwrap().status.success());
        let trace: Value = serde_json::from_str(&shell.text("run.json")).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        assert_eq!(events.iter().filter(|event| event["name"] == "to_cpu").count(), 1, "{command}");
    }
}

#[test]
fn a_refused_run_leaves_a_trace_and_a_trace_without_a_folder_is_refused() {
    let shell = Shell::new().with("flat.csv", "1,2\n2,4\n");
    let run = |trace| shell.command("inv flat.csv").env("ORTHANT_TRACE", trace).output().unwrap();
    assert_eq!(run("run.json").status.code(), Some(1));
    let trace: Value = serde_json::from_str(&shell.text("run.json")).unwrap();
    let last = trace["traceEvents"].as_array().unwrap().last().unwrap();
    assert!(last["args"]["error"].as_str().unwrap().contains("singular"), "{last}");

    let refused = run("absent/run.json");
    let message = String::from_utf8(refused.stderr).unwrap();
    assert_eq!(refused.status.code(), Some(1));
    assert!(message.contains("run.json: the trace cannot be written"), "{message}");
}
