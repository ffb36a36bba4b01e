//! `ORTHANT_CHECK`, `ORTHANT_DUMP` and `replay`.

use crate::{Ended, Shell};

fn run_with(shell: &Shell, variables: &[(&str, &str)], line: &str) -> Ended {
    let output = shell.command(line).envs(variables.iter().copied()).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|x| String::from_utf8(x).unwrap());
    Ended { status: output.status.code(), stdout, stderr }
}

#[test]
fn the_variables_stop_and_save_a_call_and_replay_repeats_it() {
    let shell = Shell::new().with("big.csv", "1,0\n0,1e200\n");
    let variables = [("ORTHANT_CHECK", "finite"), ("ORTHANT_DUMP", "dumps")];
    let stopped = run_with(&shell, &variables, "matmul big.csv big.csv");
    let cause = "finite inputs give inf at (1, 1) of `c`";
    assert_eq!(stopped.status, Some(1));
    assert!(stopped.stderr.contains(&format!("{cause}; saved in dumps")), "{}", stopped.stderr);

    let again = shell.run("replay dumps/gemm-1 --device native");
    assert_eq!(again.status, Some(1));
    assert!(again.stdout.contains("gemm(a f64 2×2, b f64 2×2)"), "{}", again.stdout);
    assert!(again.stderr.contains(&format!("gemm on native: {cause}")), "{}", again.stderr);
    let json: serde_json::Value =
        serde_json::from_str(&shell.run("replay dumps -d native --json").stdout).unwrap();
    assert!(json["engine"] == "native" && json["version"].is_string(), "{json}");
    assert!(json["failure"].as_str().unwrap().ends_with(cause));

    let damaged = shell.with("dumps/gemm-1/a.npy", "oops").run("replay dumps/gemm-1");
    assert_eq!((damaged.status, damaged.stdout.as_str()), (Some(1), ""));
    assert!(damaged.stderr.contains("a.npy: the file is cut short"), "{}", damaged.stderr);
}

#[test]
fn a_misspelt_check_is_refused_on_every_device() {
    for device in ["cpu", "native", "best"] {
        let ended = run_with(
            &Shell::new(),
            &[("ORTHANT_CHECK", "finite,shadwo")],
            &format!("inv a.csv -d {device}"),
        );
        assert_eq!((ended.status, ended.stdout.as_str()), (Some(2), ""));
        assert!(
            ended.stderr.contains("ORTHANT_CHECK: \"shadwo\" is not `finite`"),
            "{}",
            ended.stderr
        );
    }
}

#[test]
fn the_shadow_says_so_if_there_is_only_one_engine() {
    let variables =
        [("ORTHANT_CHECK", "shadow"), ("ORTHANT_MKL_PATH", "."), ("ORTHANT_CUDA_PATH", ".")];
    for device in ["cpu", "native", "best"] {
        let ended = run_with(&Shell::new(), &variables, &format!("inv a.csv -d {device}"));
        assert_eq!(ended.status, Some(1));
        assert!(ended.stderr.contains("shadow: it needs a second engine"), "{}", ended.stderr);
    }
}
