//! The switches, from a builder and from the environment.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use orthant_core::{Result, fail};

/// How a device watches its calls. What is not set here follows the environment.
///
/// | Method | Variable |
/// |---|---|
/// | [`finite`](Self::finite), [`shadow`](Self::shadow), [`fill`](Self::fill) | `ORTHANT_CHECK=finite,shadow,fill`, or some of these |
/// | [`dump`](Self::dump) | `ORTHANT_DUMP=DIR` |
///
/// A check stops the program after the call has run, so the call's output holds what it made. The
/// checks' own copies count neither as transfers nor as allocations.
///
/// ```
/// # use orthant::prelude::*;
/// let cpu = Cpu::builder().checks(orthant::Checks::new().finite(true)).build()?;
/// let x = vector![4.0, -1.0].to(&cpu)?;
/// let Err(Error::MadeNonFinite { incident, .. }) = (x.sqrt() + 1.0).eval() else { panic!() };
/// assert_eq!((incident.step.as_deref(), incident.row), (Some("sqrt"), 1));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Making the device gives [`InvalidArgument`](crate::Error::InvalidArgument) for a misspelt
/// variable, and [`Unavailable`](crate::Error::Unavailable) for a shadow with no second engine, or
/// for dumps without the feature `io`. Where the constructor cannot fail, as `Cpu::default()` cannot,
/// each computation gives the error instead.
#[derive(Clone, Debug, Default)]
#[must_use]
#[non_exhaustive]
pub struct Checks {
    finite: Option<bool>,
    shadow: Option<bool>,
    fill: Option<bool>,
    dump: Option<Option<PathBuf>>,
}

impl Checks {
    /// Whatever the environment asks for.
    pub fn new() -> Self {
        Self::default()
    }

    /// Nothing, whatever the environment asks for.
    pub fn off() -> Self {
        Self { finite: Some(false), shadow: Some(false), fill: Some(false), dump: Some(None) }
    }

    /// Whether the first call that makes NaN or an infinity from finite inputs gives
    /// [`MadeNonFinite`](crate::Error::MadeNonFinite).
    pub fn finite(self, on: bool) -> Self {
        Self { finite: Some(on), ..self }
    }

    /// Whether each call also runs on a second engine, and gives
    /// [`Disagreement`](crate::Error::Disagreement) if rounding does not explain the difference.
    pub fn shadow(self, on: bool) -> Self {
        Self { shadow: Some(on), ..self }
    }

    /// Whether what a call must overwrite is first filled with NaN, even with both checks off.
    pub fn fill(self, on: bool) -> Self {
        Self { fill: Some(on), ..self }
    }

    /// Saves each call that fails a check, or that a vendor's routine fails, in a new folder within
    /// `folder`, for `replay`.
    pub fn dump(self, folder: impl Into<PathBuf>) -> Self {
        Self { dump: Some(Some(folder.into())), ..self }
    }

    pub(super) fn settle(&self) -> Result<Settings> {
        static CHECK: LazyLock<Result<Settings>> =
            LazyLock::new(|| parse(&env::var_os(VARIABLE).unwrap_or_default().to_string_lossy()));
        static DUMP: LazyLock<Option<PathBuf>> =
            LazyLock::new(|| env::var_os("ORTHANT_DUMP").filter(|x| !x.is_empty()).map(Into::into));
        let switch = |set: Option<bool>, pick: fn(Settings) -> bool| {
            set.map_or_else(|| CHECK.clone().map(pick), Ok)
        };
        let finite = switch(self.finite, |asked| asked.finite)?;
        let shadow = switch(self.shadow, |asked| asked.shadow)?;
        let fill = switch(self.fill, |asked| asked.fill)? || finite || shadow;
        let dump = self.dump.clone().unwrap_or_else(|| DUMP.clone());
        if dump.is_some() && !cfg!(feature = "io") {
            return Err(fail::unavailable("dump", "orthant was built without the feature `io`"));
        }
        Ok(Settings { finite, shadow, fill, dump })
    }
}

const VARIABLE: &str = "ORTHANT_CHECK";

#[derive(Clone, Default, PartialEq)]
pub(super) struct Settings {
    pub(super) finite: bool,
    pub(super) shadow: bool,
    pub(super) fill: bool,
    pub(super) dump: Option<PathBuf>,
}

impl Settings {
    /// Whether a call's inputs may be needed after it has run.
    pub(super) fn keeps_inputs(&self) -> bool {
        self.finite || self.shadow || self.dump.is_some()
    }
}

fn parse(text: &str) -> Result<Settings> {
    let mut asked = Settings::default();
    for word in text.split([',', ' ']).filter(|word| !word.is_empty()) {
        match word.to_ascii_lowercase().as_str() {
            "finite" => asked.finite = true,
            "shadow" => asked.shadow = true,
            "both" => (asked.finite, asked.shadow) = (true, true),
            "fill" => asked.fill = true,
            _ => {
                let choices = "`finite`, `shadow`, `both` or `fill`; a comma separates several";
                return Err(fail::invalid_argument(VARIABLE, format!("{word:?} is not {choices}")));
            }
        }
    }
    Ok(asked)
}
