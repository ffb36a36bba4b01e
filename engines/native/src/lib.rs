//! Orthant's embedded engine, on faer.
//!
//! This crate is internal: its interface changes without notice. Depend on `orthant`.

use orthant_core::{Call, EngineInfo, Result, fail};
use orthant_host::{Routines, Threads};

/// The routines that are compiled into every program.
pub struct Native;

// SAFETY: it runs no call.
unsafe impl Routines for Native {
    fn describe(&self) -> EngineInfo {
        EngineInfo::new("native".into(), "faer 0.24".into(), Vec::new())
    }

    unsafe fn run(&self, call: &Call<'_>, _: &Threads) -> Result<()> {
        Err(fail::unsupported(call.name(), "native"))
    }
}
