//! Statuses, messages, and what a failure leaves behind.

use crate::Shell;

#[track_caller]
fn assert_fails(shell: &Shell, line: &str, status: i32, cause: &str) {
    let ended = shell.run(line);
    assert_eq!(
        (ended.status, ended.stdout.as_str()),
        (Some(status), ""),
        "{line}: {}",
        ended.stderr
    );
    assert!(ended.stderr.contains(cause), "{line}: {}", ended.stderr);
}

#[test]
fn refused_input_gives_status_1_and_leaves_the_output() {
    let shell = Shell::new()
        .with("x.csv", "old")
        .with("bad.csv", "1,2\n3,oops\n")
        .with("flat.csv", "1,2\n2,4\n")
        .with("nan.csv", "1,nan\n2,4\n")
        .with("z.csv", "1j\n")
        .with("comma.csv", "1,250;2\n");
    for (line, cause) in [
        ("solve absent.csv", "absent.csv"),
        ("solve bad.csv", "bad.csv, line 2: \"oops\""),
        ("solve flat.csv", "singular"),
        ("solve b.csv", "2×1"),
        ("svd nan.csv", "NaN at (0, 1)"),
        ("eigh a.csv", "--triangle"),
        ("inv z.csv --dtype f64", "complex"),
        ("pinv comma.csv", "--decimal"),
        ("inv a.csv --max-bytes 9", "--max-bytes"),
        ("lstsq a.csv --target y", "no column \"y\""),
        ("matmul b.csv a.csv", "2×1"),
        ("svd a.csv --vectors absent/v.npz", "no folder"),
        ("inv a.csv --device cuda:99", "cuda"),
    ] {
        assert_fails(&shell, &format!("{line} --output x.csv"), 1, cause);
        assert_eq!(shell.text("x.csv"), "old");
    }
}

#[test]
fn a_wrong_call_gives_status_2() {
    let shell = Shell::new();
    for (line, cause) in [
        ("", "Usage"),
        ("solve", "<A>"),
        ("lstsq a.csv", "<B>"),
        ("lstsq a.csv b.csv --target 0", "--target"),
        ("solve a.csv --device abacus", "abacus"),
        ("solve a.csv --dtype f16", "f16"),
        ("solve a.csv --output x.xlsx", "extension"),
        ("solve - -", "once"),
        ("eig a.csv --vectors v.npy --output ./v.npy", "two outputs"),
        ("svd a.csv --vectors v.csv", ".npz"),
        ("pinv a.csv --cutoff -1", "--cutoff"),
        ("convert a.csv x.csv --output y.csv", "--output"),
        ("--output y.csv convert a.csv x.csv", "--output"),
    ] {
        assert_fails(&shell, line, 2, cause);
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let shell = Shell::new();
    for line in ["inv a.csv", "inv a.csv --json", "info a.csv", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = shell.command(line).stdout(writer).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), &*stderr), (Some(0), ""), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_fails_halfway_leaves_the_old_file_and_no_other() {
    let shell = Shell::new().with("long.csv", &"1.5\n".repeat(5000));
    for name in ["x.csv", "x.npy", "x.npz"] {
        std::fs::write(shell.path(name), "old").unwrap();
        let before = shell.path("").read_dir().unwrap().count();
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" convert long.csv {name}");
        let mut sh = std::process::Command::new("sh");
        sh.args(["-c", &script, env!("CARGO_BIN_EXE_orthant")]).current_dir(shell.path(""));
        let output = sh.output().unwrap();
        assert_eq!((output.status.code(), shell.text(name).as_str()), (Some(1), "old"));
        assert_eq!(String::from_utf8_lossy(&output.stderr).lines().count(), 1);
        assert_eq!(shell.path("").read_dir().unwrap().count(), before);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_redirected_descriptor_is_appended_to_and_not_replaced() {
    let shell = Shell::new().with("log", "first\n");
    for name in ["/dev/stdout", "/dev/fd/1"] {
        let log = std::fs::OpenOptions::new().append(true).open(shell.path("log")).unwrap();
        assert!(
            shell
                .command(&format!("convert b.csv {name}"))
                .stdout(log)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    assert_eq!(shell.text("log"), "first\n6.0\n8.0\n6.0\n8.0\n");
}
