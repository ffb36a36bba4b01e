//! A device that is chosen at run time.

use std::str::FromStr;

use orthant_core::{Error, Result, fail};

use super::{Cpu, Device, Gpu, Wrapper};
use crate::check::{self, Checks};
use crate::gate::{Handle, Options};

/// A [`Cpu`] or a [`Gpu`], chosen at run time.
///
/// It parses `cpu`, `native`, `mkl`, `cuda`, `cuda:N` and `best`. Operands in different memories
/// give [`Error::DeviceMismatch`].
///
/// ```
/// # use orthant::prelude::*;
/// let device: AnyDevice = "native".parse()?;
/// let x = vector![3.0_f64, 4.0].to(&device)?;
/// assert_eq!(x.norm()?, 5.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[repr(transparent)]
pub struct AnyDevice(Handle);

// SAFETY: see the `repr`.
unsafe impl Wrapper for AnyDevice {
    #[inline]
    fn handle_of(device: &Self) -> &Handle {
        &device.0
    }
}

impl Device for AnyDevice {}

impl AnyDevice {
    /// The first GPU if it works, otherwise the default [`Cpu`]. Why a GPU was passed over is
    /// logged through `tracing`.
    pub fn best() -> Self {
        Gpu::new(0).map(Self::from).unwrap_or_else(|reason| {
            tracing::info!(%reason, "passing over the GPU");
            Cpu::default().into()
        })
    }

    /// A new handle to the same engine and memory that watches every call, with counters of its own.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let device: AnyDevice = "native".parse()?;
    /// let x = vector![1.0_f64, 0.0].to(&device.with_checks(orthant::Checks::new().finite(true))?)?;
    /// assert!(matches!(x.ln().eval(), Err(Error::MadeNonFinite { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Checks`].
    pub fn with_checks(&self, checks: Checks) -> Result<Self> {
        check::ready(self.0.sibling(Options { checks, ..self.0.options().clone() })).map(Self)
    }

    /// Whether arrays on it lie in ordinary memory.
    pub fn is_host(&self) -> bool {
        self.0.is_host()
    }

    /// A device on an engine of your own. With `host_fallback`, the calls that it does not support
    /// run on the host.
    #[cfg(feature = "unstable-engine")]
    pub fn from_engine(
        engine: std::sync::Arc<impl orthant_core::Engine>,
        host_fallback: bool,
    ) -> Self {
        Self(Handle::new(engine, Options { host_fallback, ..Options::default() }))
    }
}

impl From<Cpu> for AnyDevice {
    fn from(cpu: Cpu) -> Self {
        Self(cpu.0)
    }
}

impl From<Gpu> for AnyDevice {
    fn from(gpu: Gpu) -> Self {
        Self(gpu.0)
    }
}

impl FromStr for AnyDevice {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let lower = name.trim().to_ascii_lowercase();
        match lower.as_str() {
            "cpu" => Cpu::builder().build().map(Self::from),
            "native" => Cpu::builder().native().build().map(Self::from),
            "mkl" => Cpu::mkl().map(Self::from),
            "cuda" => Gpu::new(0).map(Self::from),
            "best" => Ok(Self::best()),
            other => match other.strip_prefix("cuda:").map(str::parse) {
                Some(Ok(ordinal)) => Gpu::new(ordinal).map(Self::from),
                _ => {
                    let choices = "`cpu`, `native`, `mkl`, `cuda`, `cuda:N` or `best`";
                    Err(fail::invalid_argument("device", format!("{name:?} is not {choices}")))
                }
            },
        }
    }
}
