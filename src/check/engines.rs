//! The handles on which the checks do their own work.

use std::sync::{Arc, LazyLock};

use orthant_core::{Call, EngineInfo, Result, fail};
use orthant_host::{Host, Routines, Threads};
use orthant_native::Native;

use super::Checks;
use crate::gate::{Context, Handle, Options, cuda, host};

fn unwatched() -> Options {
    Options { checks: Checks::off(), is_private: true, ..Options::default() }
}

fn on_host(routines: &'static dyn Routines) -> Handle {
    Handle::new(Arc::new(Host::sharing(routines, Threads::Ambient)), unwatched())
}

/// Where copies are kept and residuals are worked out.
pub(crate) fn bench() -> &'static Context {
    static BENCH: LazyLock<Handle> = LazyLock::new(|| on_host(&Native));
    &BENCH
}

/// The engine of `cx`, unchecked.
pub(super) fn twin(cx: &Context) -> Handle {
    cx.sibling(unwatched())
}

/// An engine other than that of `cx`.
pub(crate) fn second(cx: &Context) -> Result<Handle> {
    second_on_host(cx).or_else(|no_mkl| {
        cuda::open(0, unwatched()).map_err(|no_gpu| {
            let reason = format!(
                "it needs a second engine, but only `native` is present\n{no_mkl}\n{no_gpu}"
            );
            fail::unavailable("shadow", reason)
        })
    })
}

pub(super) fn second_on_host(cx: &Context) -> Result<Handle> {
    Ok(on_host(match cx.name().as_str() {
        "native" => host::mkl()?,
        "mkl" => &Native,
        "cpu" => host::mkl().map(|_| &PassedOver)?,
        _ => &host::Faster,
    }))
}

/// For each call, the host engine that the default `Cpu` does not take. A product that may have run
/// on MKL's threads counts as MKL's, since that depends on the caller's threads.
struct PassedOver;

// SAFETY: every call goes unchanged to routines that keep the promises.
unsafe impl Routines for PassedOver {
    fn describe(&self) -> EngineInfo {
        EngineInfo::new("the other host engine".into(), String::new(), Vec::new())
    }

    unsafe fn run(&self, call: &Call<'_>, threads: &Threads) -> Result<()> {
        let routines = if host::suits_mkl(call, threads) { &Native } else { host::mkl()? };
        // SAFETY: the contract is the same.
        unsafe { routines.run(call, threads) }
    }
}
