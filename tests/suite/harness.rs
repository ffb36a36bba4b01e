//! Lists each test once for each engine.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use orthant::Checks;
use orthant::prelude::*;
use orthant_oracle::is_required;

pub type Test = fn(&AnyDevice) -> Result<()>;

const ENGINES: [&str; 3] = ["native", "mkl", "cuda"];

pub struct Suite {
    /// Each engine, and whether its tests are ignored.
    engines: Vec<(&'static str, bool)>,
    trials: Vec<Trial>,
}

/// The folder of real matrices and tables.
pub fn data_folder() -> Option<PathBuf> {
    env::var_os("ORTHANT_TEST_DATA").filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl Suite {
    #[allow(unexpected_cfgs, reason = "`engines/mkl-link` builds this suite too")]
    pub fn new() -> Self {
        #[cfg(linked_mkl)]
        orthant_mkl_link::install().expect("nothing has looked for MKL yet");
        let ignored = |engine: &str| !is_required(engine) && engine.parse::<AnyDevice>().is_err();
        Self { engines: ENGINES.map(|engine| (engine, ignored(engine))).into(), trials: Vec::new() }
    }

    /// Adds a test for each engine. Every run gets a handle, and so counters, of its own.
    pub fn add(&mut self, module: &str, name: &str, can_run: bool, test: Test) {
        ENGINES.iter().for_each(|engine| self.add_on(engine, module, name, can_run, test));
    }

    /// Adds a test for one engine.
    pub fn add_on(&mut self, only: &str, module: &str, name: &str, can_run: bool, test: Test) {
        let module = module.split_once("::").map_or(module, |(_, inner)| inner);
        for &(engine, ignored) in self.engines.iter().filter(|(engine, _)| *engine == only) {
            let run = move || {
                // A kernel that skips a write, or reads what it must overwrite, then gives NaN.
                let device = engine.parse::<AnyDevice>()?.with_checks(Checks::new().fill(true))?;
                test(&device)?;
                Ok(device.synchronize()?)
            };
            let trial = Trial::test(format!("{engine}::{module}::{name}"), run);
            self.trials.push(trial.with_ignored_flag(ignored || !can_run));
        }
    }

    pub fn run(self) -> ExitCode {
        libtest_mimic::run(&Arguments::from_args(), self.trials).exit_code()
    }
}

/// Adds each `fn fact<T: Scalar, D: Device>(&D) -> Result<()>` for the listed types.
macro_rules! for_types {
    ($suite:expr, $types:tt: $($test:ident),+ $(,)?) => { $(for_types!(@one $suite, $test, $types);)+ };
    (@one $suite:expr, $test:ident, [$($T:ident),+]) => {$(
        let name = concat!(stringify!($test), "::", stringify!($T));
        $suite.add(module_path!(), name, true, $test::<$T, AnyDevice>);
    )+};
}

/// Adds generic tests for all four scalar types.
macro_rules! for_scalars {
    ($suite:expr, $($test:ident),+ $(,)?) => { for_types!($suite, [f32, f64, c32, c64]: $($test),+) };
}

/// Adds each `fn fact(&AnyDevice) -> Result<()>`, which picks its own types.
macro_rules! for_engines {
    ($suite:expr, $($test:ident),+ $(,)?) => {
        $($suite.add(module_path!(), stringify!($test), true, $test);)+
    };
}

/// Adds such tests for one engine alone.
macro_rules! on_engine {
    ($suite:expr, $engine:literal, $($test:ident),+ $(,)?) => {
        $($suite.add_on($engine, module_path!(), stringify!($test), true, $test);)+
    };
}
