//! Running a saved call again.

use std::fmt::{self, Display};
use std::path::Path;

use orthant_core::{EngineInfo, Error, Result, fail};

use super::load::{Loaded, find, load};
use crate::check::case::{self, is_input};
use crate::check::finding::Kind;
use crate::check::{self, Checks, engines, judge::judge};
use crate::device::{Device, context};
use crate::fusion::describe;
use crate::gate::{Context, Options};

/// What [`replay`] has seen. `Display` gives the text of `orthant replay`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// The call, with the types and shapes of its inputs.
    pub call: String,
    /// The engine on which it was saved, with its version.
    pub saved_engine: String,
    /// The error that it gave there.
    pub saved_error: String,
    /// The engine that has run it now.
    pub engine: EngineInfo,
    /// The engine that the new result was held against, if a second one here runs the call.
    pub shadow: Option<String>,
    /// The error that it gives now, if it fails again. It is [`Unavailable`](Error::Unavailable) if
    /// a result that a second engine contradicted recurs, and there is none here to judge it.
    pub failure: Option<Error>,
    /// How the saved result differs from the new one, if rounding does not explain that.
    pub difference: Option<String>,
}

impl Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "call          {}", self.call)?;
        writeln!(f, "saved on      {}", self.saved_engine)?;
        writeln!(f, "saved error   {}", self.saved_error)?;
        writeln!(f, "replayed on   {}", self.engine)?;
        writeln!(
            f,
            "shadow        {}",
            self.shadow.as_deref().unwrap_or("none: no second engine runs this call")
        )?;
        if let Some(difference) = &self.difference {
            writeln!(f, "saved result  {difference}")?;
        }
        let outcome = match (&self.failure, &self.shadow) {
            (Some(_), _) => "it fails here too",
            (None, Some(_)) => "it passes here",
            (None, None) => "the saved fault does not recur, but nothing confirms the new result",
        };
        write!(f, "outcome       {outcome}")
    }
}

/// Runs the call in the folder `dump` on `device`, and holds the saved result against the new one.
/// It always adds a shadow if a second engine runs the call, and the finite check if the call
/// failed that. A folder with one dump in it stands for that dump.
///
/// ```
/// # use orthant::prelude::*;
/// # let folder = tempfile::tempdir().unwrap();
/// let checks = orthant::Checks::new().finite(true).dump(folder.path());
/// let x = vector![1.0, 0.0].to(&Cpu::builder().checks(checks).build()?)?;
/// assert!(x.ln().eval().is_err());
///
/// let replay = orthant::replay(folder.path(), &Cpu::native())?;
/// assert!(matches!(replay.failure, Some(Error::MadeNonFinite { .. })));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// [`Io`](Error::Io); [`Format`](Error::Format) with the file and the cause if the dump is damaged,
/// of another version, or describes a call that is not valid; [`Unsupported`](Error::Unsupported) if
/// the device has no routine for it. That the call fails again is no error.
pub fn replay<D: Device>(dump: impl AsRef<Path>, device: &D) -> Result<Replay> {
    replay_on(dump.as_ref(), context(device))
}

fn replay_on(path: &Path, cx: &Context) -> Result<Replay> {
    let mut program = Default::default();
    let Loaded { engine, kind, error, case, got: saved } = load(&find(path)?, &mut program)?;
    let twin = cx.sibling(Options { checks: Checks::off(), ..cx.options().clone() });
    let mut second = engines::second(cx).ok();
    let (failure, difference) = match case.run(&twin) {
        Ok(got) => {
            if let Some(other) = &second
                && case.second_opinion(other)?.is_none()
            {
                second = None;
            }
            let (spoilt, is_final) =
                (matches!(kind, Kind::Made | Kind::Spoilt), kind == Kind::Made);
            let finding =
                check::verdict(&case, &got, second.as_ref().unwrap_or(&twin), spoilt, is_final)?;
            let difference =
                saved.map(|saved| judge(&case, &saved, &got, &twin)).transpose()?.flatten();
            // An engine agrees with itself, so alone it is cleared only by a different result.
            let recurs = matches!(kind, Kind::Spoilt | Kind::Differs)
                && second.is_none()
                && difference.is_none();
            let reason = "the result that failed recurs, and no second engine runs this call";
            let failure = finding.map(|found| found.into_error(&case.call, cx));
            (
                failure.or_else(|| recurs.then(|| fail::unavailable("shadow", reason))),
                difference.map(|found| found.detail),
            )
        }
        Err(error @ (Error::Vendor { .. } | Error::VendorArgument { .. })) => (Some(error), None),
        Err(error) => return Err(error),
    };
    let inputs = case::operands(&case.call).into_iter().filter(|part| is_input(part.0));
    let inputs: Vec<_> = inputs
        .map(|(role, x)| format!("{} {} {}", role.name, x.dtype, describe(x.dims())))
        .collect();
    Ok(Replay {
        call: format!("{}({})", case.call.name(), inputs.join(", ")),
        saved_engine: engine,
        saved_error: error,
        engine: cx.engine().describe(),
        shadow: second.map(|second| second.name()),
        failure,
        difference,
    })
}
