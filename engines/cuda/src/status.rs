//! From vendor statuses to errors.

use std::ffi::c_int;

use orthant_core::{Error, Result, fail};

use crate::api::{ABSENT, Status, Vendor};
use crate::card::Card;

/// The driver's statuses after which, by its manual, the context does no more work: faults of a
/// kernel, uncorrectable hardware errors, and a context or driver that has been shut down.
const FATAL: [c_int; 18] =
    [4, 214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 806, 810, 911];

impl Status {
    pub(crate) fn is_out_of_memory(self) -> bool {
        matches!(
            (self.vendor(), self.code),
            (Vendor::Driver | Vendor::Solver, 2) | (Vendor::Blas, 3)
        )
    }

    pub(crate) fn is_invalid_value(self) -> bool {
        matches!((self.vendor(), self.code), (Vendor::Blas, 7) | (Vendor::Solver, 3))
    }

    fn meaning(self) -> &'static str {
        match (self.vendor(), self.code) {
            _ if self.is_out_of_memory() => "the GPU has no memory left for the library's own use",
            _ if self.is_invalid_value() => "an argument is invalid",
            (_, 1) => "the library could not start, often for lack of memory on the GPU",
            (Vendor::Blas, 8) | (Vendor::Solver, 4) => "the library does not support this GPU",
            (Vendor::Blas, 11) | (Vendor::Solver, 5) => "GPU memory could not be reached",
            (Vendor::Blas, 13) | (Vendor::Solver, 6) => "a kernel did not run",
            (Vendor::Blas, 14) | (Vendor::Solver, 7) => "internal error",
            (Vendor::Blas, 15) | (Vendor::Solver, 8 | 9) => "these arguments are not supported",
            (Vendor::Blas, 16) | (Vendor::Solver, 11) => "licence error",
            (Vendor::Solver, 31) => "the workspace is invalid",
            _ => "unknown failure",
        }
    }
}

impl Card {
    #[inline]
    pub(crate) fn check(&self, status: Status) -> Result<()> {
        if status.is_ok() { Ok(()) } else { Err(self.error(status)) }
    }

    #[cold]
    pub(crate) fn error(&self, status: Status) -> Error {
        let (code, symbol) = (status.code, status.symbol());
        if code == ABSENT {
            return fail::unsupported(symbol, &self.name);
        }
        let (cause, detail) = if status.vendor() == Vendor::Driver {
            (code, self.driver.explain(code))
        } else {
            // A library reports a dead context as a failure of its own, so ask the driver.
            // SAFETY: it takes no arguments.
            let cause = unsafe { self.driver.wait_for_context() }.code;
            (cause, format!("{} (status {code})", status.meaning()))
        };
        if FATAL.contains(&cause) {
            self.lost.get_or_init(|| format!("{}, seen in {symbol}", self.driver.explain(cause)));
        }
        match self.lost.get() {
            Some(detail) => fail::device_lost(&self.name, detail),
            None => fail::vendor(&self.name, symbol, detail),
        }
    }
}
