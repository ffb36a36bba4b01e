//! `eig`, `expm`, and `eigh` of two matrices.

use serde_json::json;

use crate::{Shell, assert_close};

#[test]
fn eig_gives_sorted_complex_values_and_their_vectors() {
    let shell = Shell::new().with("turn.csv", "1,-2\n2,1\n");
    assert_close(&shell.json("eig a.csv")["result"], json!([[2, 0], [5, 0]]));
    let report = shell.json("eig turn.csv --vectors v.npy");
    assert_close(&report["result"], json!([[1, -2], [1, 2]]));
    assert_close(&report["residual"], json!(0));
    let r = 0.5_f64.sqrt();
    let vectors = json!([[[r, 0], [r, 0]], [[0, r], [0, -r]]]);
    assert_close(
        &shell.with("eye.csv", "1,0\n0,1\n").json("matmul v.npy eye.csv")["result"],
        vectors,
    );
}

#[test]
fn expm_of_a_jordan_block_is_known() {
    let (report, e) = (Shell::new().with("j.csv", "1,2\n0,1\n").json("expm j.csv"), 1_f64.exp());
    assert_close(&report["result"], json!([[e, 2.0 * e], [0, e]]));
    assert_close(&report["residual"], json!(0));
}

#[test]
fn eigh_of_a_singular_mass_ends_in_infinity() {
    let shell = Shell::new().with("k.csv", "2,-1\n-1,1\n").with("m.csv", "4,0\n0,0\n");
    let report = shell.json("eigh k.csv m.csv --vectors v.csv");
    assert_close(&report["result"][0], json!(0.25));
    assert_eq!((&report["result"][1], &report["finite"]), (&json!("inf"), &json!(1)));
    assert_close(&report["residual"], json!(0));
    assert_eq!(shell.run("eigh k.csv m.csv").stdout.lines().last(), Some("inf"));
    assert_close(&shell.json("eigh a.csv a.csv --triangle lower")["result"], json!([1, 1]));
}

#[test]
fn refused_input_names_its_cause() {
    let shell = Shell::new()
        .with("nan.csv", "nan,0\n0,1\n")
        .with("big.csv", "900,1\n1,900\n")
        .with("saddle.csv", "1,3\n3,1\n");
    for (line, words) in [
        ("eig b.csv", "must be square"),
        ("eig nan.csv", "NaN at (0, 0)"),
        ("expm nan.csv", "NaN at (0, 0)"),
        ("expm big.csv", "overflows"),
        ("eigh big.csv saddle.csv", "not positive definite"),
        ("eigh big.csv b.csv", "`b` is 2×1"),
    ] {
        let ended = shell.run(line);
        assert_eq!((ended.status, ended.stdout.as_str()), (Some(1), ""), "{line}");
        assert!(ended.stderr.contains(words), "{line}: {}", ended.stderr);
    }
}
