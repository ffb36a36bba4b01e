//! The one way to an engine, and the untyped arrays that pass through it.
//!
//! Here and in the layers above, the element type is a value and every array is a batch. So each
//! algorithm is compiled once, in this crate, and the generic API is a thin shell around it.

pub(crate) mod ban;
pub(crate) mod blas;
mod budget;
mod context;
mod counters;
#[cfg_attr(feature = "cuda", path = "cuda.rs")]
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
pub(crate) mod cuda;
mod digits;
mod fallback;
pub(crate) mod host;
pub(crate) mod maps;
mod raw;
pub(crate) mod site;
mod tensor;
pub(crate) mod trace;
pub(crate) mod transfer;

pub(crate) use context::{Context, Handle, Options};
pub use counters::Transfers;
pub(crate) use digits::shortest;
pub(crate) use raw::{Dest, Raw};
pub(crate) use tensor::{Tensor, checked_bytes};

use orthant_core::{Call, Result, fail};

/// Runs the body of the public operation `name`, which it is given for its errors.
#[inline]
#[track_caller]
pub(crate) fn operation<R>(
    name: &'static str,
    body: impl FnOnce(&'static str) -> Result<R>,
) -> Result<R> {
    let _span = tracing::debug_span!("orthant", operation = name).entered();
    let _site = site::enter(name);
    let watched = trace::enter();
    body(name).inspect_err(|error| watched.fail(error))
}

impl Context {
    /// Validates a call and hands it to the engine.
    ///
    /// Each operand comes from a live [`Raw`] in this memory, and each output from a [`Dest`].
    #[inline]
    pub(crate) fn run<'a>(&self, call: impl Into<Call<'a>>) -> Result<()> {
        self.dispatch(&call.into())
    }

    /// Runs an [optional](Call::is_optional) call if the engine has a routine, and says whether it has.
    pub(crate) fn run_if_supported<'a>(&self, call: impl Into<Call<'a>>) -> Result<bool> {
        let call = call.into();
        // The shadow has judges only for the calls that it stands for.
        if self.checker().is_some_and(|checker| checker.has_shadow())
            || !self.engine().supports(&call)
        {
            return Ok(false);
        }
        self.dispatch(&call).map(|()| true)
    }

    fn dispatch(&self, call: &Call<'_>) -> Result<()> {
        call.validate()?;
        match self.checker() {
            None => self.execute(call),
            Some(checker) => checker.run(self, call, &|| self.execute(call)),
        }
    }

    /// Hands a valid call to the engine, or to the host if that is allowed.
    #[inline]
    fn execute(&self, call: &Call<'_>) -> Result<()> {
        let engine = self.engine();
        if engine.supports(call) {
            // SAFETY: the call is valid, and `Raw` and `Dest` vouch for its operands.
            trace::call(self, trace::Kind::Call, call, || unsafe { engine.run(call) })
        } else if self.options().host_fallback && !matches!(call, Call::Map(_)) {
            fallback::run(self, call)
        } else {
            Err(fail::unsupported(call.name(), self.name()))
        }
    }
}
