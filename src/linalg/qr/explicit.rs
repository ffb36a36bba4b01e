//! A tall matrix on a GPU, whose thin `Q` comes from products far sooner than its reflections do.

use std::sync::OnceLock;

use orthant_core::{Error, Result};

use super::Factors;
use crate::gate::{Dest, Raw, Tensor};
use crate::linalg::cholesky_qr::CholeskyQr;
use crate::linalg::intake::Reading;
use crate::linalg::{Faults, gram};

/// What goes with a thin `Q` that is stored as it is.
pub(super) struct Explicit {
    pub(super) r: Tensor,
    /// The factors of that `Q`. They complete it as the reflections of `A` would.
    reflections: OnceLock<Box<Factors>>,
}

impl Explicit {
    /// Overwrites `a` with its `Q`, or leaves it as it is for reflections.
    pub(super) fn attempt(a: Dest<'_>) -> Result<Option<Self>> {
        if a.cx.is_host() || !gram::pays(a.read()) {
            return Ok(None);
        }
        let attempt = || {
            let Some(qr) = CholeskyQr::of(a.read())? else { return Ok(None) };
            qr.q().store(a)?;
            Ok(Some(Self { r: qr.r, reflections: OnceLock::new() }))
        };
        match attempt() {
            // Reflections need less memory.
            Err(Error::OutOfMemory { .. }) => Ok(None),
            outcome => outcome,
        }
    }

    /// Made on first use, since only the square `Q` needs them.
    pub(super) fn reflections(&self, q: Raw<'_>) -> Result<&Factors> {
        if let Some(factors) = self.reflections.get() {
            return Ok(factors);
        }
        let factors = Factors::new(&mut Faults::single("qr"), q, Reading::General)?;
        Ok(self.reflections.get_or_init(|| Box::new(factors)))
    }
}
