//! `--plot`.

use crate::Shell;

fn drawn(shell: &Shell, line: &str) -> String {
    let ended = shell.run(&format!("{line} --plot p.svg"));
    assert_eq!(ended.status, Some(0), "{line}: {}", ended.stderr);
    let svg = shell.text("p.svg");
    assert!(svg.starts_with("<svg") && svg.trim_end().ends_with("</svg>"), "{line}");
    svg
}

#[test]
fn each_value_is_a_point() {
    let shell = Shell::new()
        .with("d.csv", "1,0,0\n0,1e-9,0\n0,0,0\n")
        .with("t.csv", "x,y\n0,1\n1,3\n2,4\n3,9\n");
    for (line, points, words) in [
        ("eig a.csv", 2, "imaginary part"),
        ("svd a.csv --vectors u.npz", 2, "Singular values of a.csv"),
        ("svd d.csv", 2, "not shown: 1 zero"),
        ("eigh d.csv", 2, "1e-9"),
        ("lstsq t.csv --target y --intercept", 4, "Residuals of y in t.csv"),
    ] {
        let svg = drawn(&shell, line);
        assert_eq!(svg.matches("<circle").count(), points, "{line}");
        assert!(svg.contains(words), "{line}: {svg}");
    }
}

#[test]
fn any_range_and_shape_is_drawn() {
    let empty = "%%MatrixMarket matrix coordinate real general\n0 0 0\n";
    let shell = Shell::new()
        .with("huge.csv", "1.7e308,0\n0,-1.7e308\n")
        .with("tiny.csv", "5e-324,0\n0,5e-324\n")
        .with("zero.csv", "0\n")
        .with("empty.mtx", empty);
    for (file, points) in [("huge.csv", 2), ("tiny.csv", 2), ("zero.csv", 1), ("empty.mtx", 0)] {
        assert_eq!(drawn(&shell, &format!("eigh {file}")).matches("<circle").count(), points);
        assert!(drawn(&shell, &format!("info {file}")).contains("magnitude"));
    }
    assert!(drawn(&shell.with("bad.csv", "1,inf\n2,3\n"), "info bad.csv").contains("not finite"));
}

#[test]
fn a_name_stays_text() {
    let shell = Shell::new().with("t.csv", "x,<b>&\u{1}\n0,1\n1,3\n2,4\n");
    let svg = drawn(&shell, "lstsq t.csv --target 1");
    assert!(
        svg.contains("&lt;b&gt;&amp;") && !svg.contains("<b>") && !svg.contains('\u{1}'),
        "{svg}"
    );
}

#[test]
fn a_path_that_will_not_do_is_refused_before_the_work() {
    let shell = Shell::new();
    assert_eq!(shell.run("svd a.csv --plot p.png").status, Some(2));
    let ended = shell.run("svd a.csv --plot none/p.svg -o s.csv");
    assert!(ended.stderr.contains("no folder") && !shell.path("s.csv").exists());
    assert_eq!(shell.run("svd a.csv -o s.svg").status, Some(2));
}
