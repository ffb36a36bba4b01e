//! What each command computes and reports.

use std::fs;

use serde_json::json;

use crate::{Shell, assert_close};

#[test]
fn the_result_goes_to_stdout_and_the_report_to_stderr() {
    let ended = Shell::new().feed("solve - b.csv --device native", "2;0\n0;0,5\n");
    assert_eq!((ended.status, ended.stdout.as_str()), (Some(0), "3.0\n16.0\n"));
    let keys: Vec<_> = ended.stderr.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(keys, ["engine", "shape", "dtype", "time", "residual", "rcond"]);
}

#[test]
fn solve_reports_in_json() {
    let shell = Shell::new().with("row.csv", "6,8\n");
    let report = shell.json("solve a.csv b.csv --device native");
    assert_eq!((&report["engine"], &report["shape"]), (&json!("native"), &json!([2, 2])));
    assert!(report["seconds"].as_f64().unwrap() > 0.0);
    assert_close(&report["result"], json!([1, 2]));
    assert_close(&report["residual"], json!(0));
    assert_close(&report["rcond"], json!(1.0 / 3.0));
    assert_close(&shell.json("solve a.csv row.csv")["result"], json!([1, 2]));
    assert_close(&shell.json("solve a.csv a.csv")["result"], json!([[1, 0], [0, 1]]));
    assert_close(&shell.json("solve a.csv")["forward_error"], json!(0));
    assert!(shell.json("solve a.csv b.csv --output x.npy").get("result").is_none());
    assert_close(&shell.json("convert x.npy -")["result"], json!([1, 2]));
}

#[test]
fn bad_scaling_alone_is_solved_and_shows_in_rcond() {
    let shell = Shell::new().with("a.csv", "1,1e30\n1,1\n").with("b.csv", "2e30\n3\n");
    let report = shell.json("solve a.csv b.csv");
    assert_close(&report["result"], json!([1, 2]));
    assert!(report["rcond"].as_f64().unwrap() < 1e-29);
}

#[test]
fn the_type_follows_the_files_unless_it_is_given() {
    let shell = Shell::new().with("z.csv", "6j\n8j\n").with("odd.csv", "nan,-inf\n");
    assert_close(&shell.json("solve a.csv z.csv")["result"], json!([[0, 1], [0, 2]]));
    assert_eq!(shell.json("convert a.csv a.npy --dtype f32")["dtype"], "f32");
    assert_eq!(shell.json("inv a.npy")["dtype"], "f32");
    assert_eq!(shell.json("solve a.npy b.csv")["dtype"], "f64");
    assert_eq!(shell.json("convert odd.csv -")["result"], json!([["NaN", "-inf"]]));
}

#[test]
fn a_table_gets_named_coefficients_with_the_intercept_first() {
    let shell = Shell::new().with("t.csv", "=u,Y,<b>\n0,1,0\n1,3,0\n0,4,1\n2,8,1\n");
    let line = "lstsq t.csv --target y --intercept";
    let report = shell.json(line);
    assert_eq!(
        (&report["names"], &report["rank"]),
        (&json!(["intercept", "=u", "<b>"]), &json!(3))
    );
    assert_close(&report["result"], json!([1, 2, 3]));
    assert!(!shell.run(&format!("{line} --json")).stdout.contains('<'));
    shell.json(&format!("{line} --output x.csv"));
    assert!(shell.text("x.csv").contains("\n'=u,"));
}

#[test]
fn lstsq_finds_the_rank_and_the_least_norm() {
    let report = Shell::new()
        .with("a.csv", "1,2\n2,4\n3,6\n")
        .with("b.csv", "1\n2\n4\n")
        .json("lstsq a.csv b.csv");
    assert_close(&report["result"], json!([17.0 / 70.0, 34.0 / 70.0]));
    assert_close(&report["residual_norm"], json!((5.0_f64 / 14.0).sqrt()));
    assert_close(&report["residual"], json!(0));
    assert_eq!(report["rank"], 1);
}

#[test]
fn a_nearly_exact_fit_has_a_backward_error_of_rounding() {
    let shell = Shell::new().with("t.csv", "0.1,0.3\n0.2,0.60000001\n0.7,2.1\n0.9,2.7\n");
    assert!(
        shell.json("lstsq t.csv --target -1 --intercept")["residual"].as_f64().unwrap() < 1e-15
    );
}

#[test]
fn a_cutoff_that_spoils_the_fit_shows_in_the_residual() {
    let shell = Shell::new().with("d.csv", "1,0\n0,0.1\n");
    for line in ["lstsq d.csv b.csv --cutoff 0.5", "pinv d.csv --cutoff 0.5"] {
        let report = shell.json(line);
        assert!(report["rank"] == 1 && report["residual"].as_f64().unwrap() > 0.01, "{report}");
    }
}

#[test]
fn spectra_come_in_order_with_their_vectors() {
    let shell = Shell::new().with("h.csv", "1,2j\n-2j,1\n").with("w.csv", "0,3,0\n4,0,0\n");
    let eigh = shell.json("eigh h.csv --vectors v.mtx");
    assert_close(&eigh["result"], json!([-1, 3]));
    assert_close(&eigh["residual"], json!(0));
    let half = 0.5_f64.sqrt();
    assert_close(
        &shell.json("convert v.mtx -")["result"],
        json!([[[half, 0], [half, 0]], [[0, half], [0, -half]]]),
    );
    let root = 1.25_f64.sqrt();
    assert_close(
        &shell.json("eigh a.csv --triangle upper")["result"],
        json!([3.5 - root, 3.5 + root]),
    );

    let svd = shell.json("svd w.csv --vectors usv.npz");
    assert_close(
        &json!([svd["result"], svd["rcond"], svd["rank"], svd["residual"]]),
        json!([[4, 3], 0.75, 2, 0]),
    );
    assert_close(&shell.json("convert usv.npz:u -")["result"], json!([[0, 1], [1, 0]]));
    assert_eq!(shell.json("info usv.npz")["arrays"]["vh"]["shape"], json!([2, 3]));
}

#[test]
fn inverses_and_products_are_lists_of_rows() {
    let shell = Shell::new();
    for (line, expected) in [
        ("inv a.csv", json!([[0.3, -0.1], [-0.2, 0.4]])),
        ("pinv b.csv", json!([[0.06, 0.08]])),
        ("matmul a.csv a.csv", json!([[18, 7], [14, 11]])),
        ("det a.csv", json!(10)),
    ] {
        let report = shell.json(line);
        assert_close(&json!([report["result"], report["residual"]]), json!([expected, 0]));
    }
}

#[test]
fn a_determinant_out_of_range_keeps_its_sign_and_logarithm() {
    let shell = Shell::new().with("big.csv", "0,1e200\n1e200,0\n").with("flat.csv", "1,2\n2,4\n");
    let report = shell.json("det big.csv");
    assert_eq!(report["result"], "-inf");
    assert_close(&json!([report["sign"], report["logabsdet"]]), json!([-1, 2.0 * 1e200_f64.ln()]));
    assert!(shell.run("det big.csv").stderr.contains("1.0000e400"));
    assert_close(&shell.json("det flat.csv")["result"], json!(0));
}

#[test]
fn info_describes_a_table() {
    let report = Shell::new().with("t.csv", "who;x;y\np;0;3\nq;-3;0\n").json("info t.csv");
    let facts =
        ["format", "shape", "columns", "labelled", "nonzeros", "symmetry"].map(|key| &report[key]);
    assert_eq!(json!(facts), json!(["csv", [2, 2], ["x", "y"], true, 2, "skew-symmetric"]));
}

#[test]
fn the_samples_give_the_known_answers() {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples");
    let names = ["bridge.mtx", "bridge_currents.csv", "heater.csv"];
    let copy = |shell: Shell, name| {
        shell.with(name, &fs::read_to_string(format!("{samples}/{name}")).unwrap())
    };
    let shell = names.into_iter().fold(Shell::new(), copy);
    let volts = [896.0, 622.0, 310.0, 150.0].map(|x| x / 137.0);
    assert_close(&shell.json("solve bridge.mtx bridge_currents.csv")["result"], json!(volts));
    let fit = shell.json("lstsq heater.csv --target temperature --intercept");
    assert!((fit["result"][1].as_f64().unwrap() - 0.8).abs() < 0.01);
}

#[test]
fn help_has_examples_and_shells_get_completions() {
    let shell = Shell::new();
    for command in
        ["", "solve", "lstsq", "eigh", "svd", "inv", "det", "pinv", "matmul", "convert", "info"]
    {
        assert!(
            shell
                .run(&format!("{command} --help"))
                .stdout
                .contains(&format!("\n  orthant {command}"))
        );
    }
    assert!(shell.run("completions bash").stdout.contains("--intercept"));
}

#[test]
fn solve_reports_the_same_rcond_for_few_columns_and_for_many() {
    let shell = Shell::new().with("d.csv", "8,0\n0,2\n").with("wide.csv", "8,0,8,0,8\n2,2,0,0,4\n");
    assert_close(&shell.json("solve d.csv b.csv")["rcond"], json!(0.25));
    let wide = shell.json("solve d.csv wide.csv");
    assert_close(&wide["rcond"], json!(0.25));
    assert_close(&wide["result"], json!([[1, 0, 1, 0, 1], [1, 1, 0, 0, 2]]));
}
