//! A device that is chosen at run time.

use std::str::FromStr;

use orthant_core::{Error, Result, fail};

use super::{Cpu, Device, Gpu, Wrapper};
use crate::gate::Handle;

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
unsafe impl Wrapper for AnyDevice {}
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
        Self(Handle::new(engine, crate::gate::Options { host_fallback, ..Default::default() }))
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
            "native" => Ok(Cpu::native().into()),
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
