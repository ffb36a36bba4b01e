//! Runs tests that need MKL, some of them in a process of their own.

use std::env;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use orthant_locate::{System, find_mkl};

const SCENE: &str = "ORTHANT_MKL_TEST_SCENE";

/// The scene that this process was started to play.
pub fn scene() -> Option<String> {
    env::var(SCENE).ok()
}

/// This program again, to play a scene.
pub fn child(scene: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(SCENE, scene);
    command
}

/// What the child wrote to stdout. It must end well, with nothing on stderr.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    assert!(output.status.success() && stderr.is_empty(), "{}\n{stdout}\n{stderr}", output.status);
    stdout.into()
}

/// A test that fails by panicking.
pub fn test(name: &str, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        body();
        Ok(())
    })
}

/// Without MKL the tests are ignored, unless `ORTHANT_REQUIRE` names it.
pub fn run(mut trials: Vec<Trial>) -> ExitCode {
    if let Err(missing) = find_mkl(&System::current()) {
        trials = trials.into_iter().map(|trial| trial.with_ignored_flag(true)).collect();
        let required = env::var("ORTHANT_REQUIRE").unwrap_or_default();
        if required.split(',').any(|engine| engine.trim() == "mkl") {
            trials.push(Trial::test("mkl_is_present_as_required", || Err(missing.into())));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
