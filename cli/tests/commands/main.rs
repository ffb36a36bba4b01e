//! The binary, as a user runs it.

mod checks;
mod eigen;
mod failures;
mod plots;
mod profile;
mod results;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

/// A folder in which commands run.
struct Shell(tempfile::TempDir);

struct Ended {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Shell {
    /// With `a.csv`, which is 2×2 with a determinant of 10, and `b.csv`, for which x is (1, 2).
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap()).with("a.csv", "4,1\n2,3\n").with("b.csv", "6\n8\n")
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_orthant"));
        command.args(line.split_whitespace()).current_dir(self.path(""));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn feed(&self, line: &str, input: &str) -> Ended {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ended { status: output.status.code(), stdout, stderr }
    }

    fn run(&self, line: &str) -> Ended {
        self.feed(line, "")
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        let ended = self.run(&format!("{line} --json"));
        assert_eq!((ended.status, ended.stderr.as_str()), (Some(0), ""), "{line}");
        serde_json::from_str(&ended.stdout).unwrap()
    }
}

/// Asserts that two numbers, or two lists of the same shape, agree to twelve places.
#[track_caller]
fn assert_close(found: &Value, expected: Value) {
    fn close(a: &Value, b: &Value) -> bool {
        match (a, b) {
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| close(a, b))
            }
            _ => a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-12),
        }
    }
    assert!(close(found, &expected), "{found} is not {expected}");
}
