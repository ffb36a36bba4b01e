//! The gate's watch over each call: the filling, the finite check, the shadow and dumps.
//!
//! The checks work on handles of their own, so nothing that they do is checked or counted.

pub(crate) mod case;
pub(crate) mod contract;
pub(crate) mod engines;
pub(crate) mod finding;
mod finite;
pub(crate) mod judge;
mod origin;
mod poison;
mod program;
mod scope;
mod settings;
mod trail;

use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use case::{Arrays, Case, Kept};
use finding::{Failure, Finding, Kind};
use orthant_core::{Call, Error, Operand, Result};
pub(crate) use scope::{guarded, tentative, unguarded};
pub use settings::Checks;
use settings::Settings;

use crate::gate::{Context, Handle};

/// The checks of one device handle.
pub(crate) struct Checker {
    settings: Result<Settings>,
    /// Reaches the device's memory, unchecked.
    twin: OnceLock<Handle>,
    second: OnceLock<Result<Handle>>,
    /// How many calls have been saved.
    dumps: Arc<AtomicUsize>,
}

/// Refuses a device whose checks cannot work.
pub(crate) fn ready(device: Handle) -> Result<Handle> {
    device.checker().map(|checker| checker.settings(&device)).transpose()?;
    Ok(device)
}

impl Checker {
    pub(crate) fn new(checks: &Checks) -> Option<Box<Self>> {
        let (settings, twin, second) = (checks.settle(), OnceLock::new(), OnceLock::new());
        (settings != Ok(Settings::default()))
            .then(|| Box::new(Self { settings, twin, second, dumps: Arc::default() }))
    }

    /// Runs the `calls` of an expression that may discard values. What is not finite counts only if it
    /// reaches their `result`.
    pub(crate) fn discarding<R>(
        &self,
        cx: &Context,
        calls: impl FnOnce() -> Result<R>,
        result: impl FnOnce(&R) -> Operand,
    ) -> Result<R> {
        let (value, trail) = scope::discarding(calls);
        let value = value?;
        if let Some(trail) = trail {
            let watched = Watched { checker: self, settings: self.settings(cx)?, cx };
            trail.conclude(result(&value), |finding, case, got| {
                watched.report(finding, case, got)
            })?;
        }
        Ok(value)
    }

    /// Whether the shadow is on.
    pub(crate) fn has_shadow(&self) -> bool {
        self.settings.as_ref().is_ok_and(|settings| settings.shadow)
    }

    fn settings(&self, cx: &Context) -> Result<&Settings> {
        let settings = self.settings.as_ref().map_err(Clone::clone)?;
        if settings.shadow {
            self.second(cx, settings)?;
        }
        Ok(settings)
    }

    /// The finite check asks for a second opinion too, but starts no GPU and makes do without one.
    fn second(&self, cx: &Context, settings: &Settings) -> Result<&Handle> {
        let find = || match settings.shadow {
            true => engines::second(cx),
            false => Ok(engines::second_on_host(cx).unwrap_or_else(|_| engines::bench().handle())),
        };
        self.second.get_or_init(find).as_ref().map_err(Clone::clone)
    }

    /// Watches a valid call while `execute` runs it on `cx`.
    #[cold]
    pub(crate) fn run(
        &self,
        cx: &Context,
        call: &Call<'_>,
        execute: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let settings = match self.settings(cx) {
            // `clone` and the constructors copy and fill, and have no error to return.
            Err(_) if is_copy(call) => return execute(),
            settings => settings?,
        };
        let twin: &Context = match cx.is_host() {
            true => engines::bench(),
            false => self.twin.get_or_init(|| engines::twin(cx)),
        };
        let operands = case::operands(call);
        // The shadow needs every input on the host. The others seldom need any.
        let home = if settings.shadow { engines::bench() } else { twin };
        let kept = settings.keeps_inputs().then(|| Kept::new(twin, &operands, home)).transpose()?;
        // A call that is refused must leave its outputs as they were.
        if settings.fill && cx.engine().supports(call) {
            poison::fill(twin, &operands)?;
        }
        let outcome = execute();
        let Some(kept) = kept else { return outcome };
        let watched = Watched { checker: self, settings, cx };
        match outcome {
            Ok(()) => watched.examine(call, twin, &operands, kept),
            Err(error @ (Error::Vendor { .. } | Error::VendorArgument { .. }))
                if settings.dump.is_some() =>
            {
                let case = Case::new(call, twin, &operands, kept).map_err(|_| error.clone())?;
                Err(watched.failure(error, Kind::Engine, case, None).raise())
            }
            refused => refused,
        }
    }
}

fn is_copy(call: &Call<'_>) -> bool {
    matches!(call, Call::Map(map) if map.steps.len() == 1 && map.reduce.is_none())
}

struct Watched<'a> {
    checker: &'a Checker,
    settings: &'a Settings,
    cx: &'a Context,
}

impl Watched<'_> {
    /// Looks at a call that has run.
    fn examine(
        &self,
        call: &Call<'_>,
        twin: &Context,
        operands: &[case::Part],
        kept: Kept,
    ) -> Result<()> {
        let Self { checker, settings, cx } = *self;
        let spoilt = settings.finite && finite::is_spoilt(call, twin, operands)?;
        let is_followed = settings.finite && scope::is_discarding() && origin::applies(call);
        let is_on_trail = is_followed
            && (spoilt || scope::with_trail(|trail| trail.leads_a_position_to(operands)));
        if spoilt || is_on_trail || settings.shadow {
            let case = Case::new(call, twin, operands, kept)?;
            let (got, second) = (Arrays::outputs(twin, operands)?, checker.second(cx, settings)?);
            let is_final = !scope::is_guarded() && !is_followed;
            if (spoilt || settings.shadow)
                && let Some(finding) = verdict(&case, &got, second, spoilt, is_final)?
            {
                return self.report(finding, case, got);
            }
            if is_on_trail {
                return scope::with_trail(|trail| trail.follow(case, got, operands));
            }
        }
        if is_followed {
            scope::with_trail(|trail| trail.erase(operands));
        }
        Ok(())
    }

    fn report(&self, finding: Finding, case: Case<'_>, got: Arrays) -> Result<()> {
        let (kind, error) = (finding.kind, finding.into_error(&case.call, self.cx));
        scope::report(self.failure(error, kind, case, Some(got)))
    }

    fn failure(&self, error: Error, kind: Kind, case: Case<'_>, got: Option<Arrays>) -> Failure {
        let failure = Failure::new(error);
        match &self.settings.dump {
            Some(folder) => {
                failure.with_dump(folder, &self.checker.dumps, self.cx, kind, case, got)
            }
            None => failure,
        }
    }
}

/// What is wrong with the outputs `got`, which are `spoilt` if they are to be searched for NaN.
/// Unless the result `is_final`, it is no fault that every engine makes NaN there.
pub(crate) fn verdict(
    case: &Case<'_>,
    got: &Arrays,
    second: &Context,
    spoilt: bool,
    is_final: bool,
) -> Result<Option<Finding>> {
    if case.call.is_optional() {
        return if spoilt { finite::in_shortcut(case, got) } else { Ok(None) };
    }
    if let Some(want) = case.second_opinion(second)?
        && let Some(finding) = judge::judge(case, got, &want, second)?
    {
        let alone = if spoilt { finite::made_by_one(got, &want, second)? } else { None };
        return Ok(alone.or(Some(finding)));
    }
    if spoilt && is_final { finite::blame(case, got) } else { Ok(None) }
}
