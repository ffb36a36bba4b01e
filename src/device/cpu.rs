//! The host.

use std::sync::Arc;

use orthant_core::Result;
use orthant_host::{Host, Routines, Threads};
use orthant_native::Native;

use super::{Device, Wrapper};
use crate::check::{self, Checks};
use crate::gate::{Handle, Options, host};

/// Ordinary memory, worked on by MKL or by the embedded engine.
///
/// `Cpu::default()` is one handle for the whole process, which costs nothing to clone. It looks for
/// MKL on first need and, with both engines present, takes the faster for each routine and size
/// from a fixed table. Every other constructor makes a handle with counters of its own.
///
/// All `Cpu`s share memory, so their arrays mix freely. The destination's engine runs a call, or
/// else the left operand's.
#[derive(Clone, Debug)]
#[repr(transparent)]
pub struct Cpu(pub(super) Handle);

// SAFETY: see the `repr`.
unsafe impl Wrapper for Cpu {
    #[inline]
    fn handle_of(device: &Self) -> &Handle {
        &device.0
    }
}

impl Device for Cpu {}

impl Default for Cpu {
    #[inline]
    fn default() -> Self {
        Self(host::default().handle())
    }
}

impl Cpu {
    /// The embedded engine, which needs no library.
    pub fn native() -> Self {
        Self::with(&Native, Threads::Ambient, Options::default())
    }

    /// Intel MKL.
    ///
    /// # Errors
    /// [`Error::Unavailable`](crate::Error::Unavailable), with what is missing and how to install it.
    pub fn mkl() -> Result<Self> {
        Self::builder().mkl().build()
    }

    /// Sets options for a new handle.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let cpu = Cpu::builder().threads(1).build()?;
    /// assert_eq!(cpu.identity::<f64>(3)?.det()?, 1.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn builder() -> CpuBuilder {
        CpuBuilder { library: Library::Faster, threads: None, options: Options::default() }
    }

    fn with(routines: &'static dyn Routines, threads: Threads, options: Options) -> Self {
        Self(Handle::new(Arc::new(Host::sharing(routines, threads)), options))
    }
}

#[derive(Clone, Copy, Debug)]
enum Library {
    Faster,
    Native,
    Mkl,
}

/// The options of a [`Cpu`].
#[derive(Clone, Debug)]
#[must_use]
pub struct CpuBuilder {
    library: Library,
    threads: Option<usize>,
    pub(super) options: Options,
}

impl CpuBuilder {
    /// Uses the embedded engine alone.
    pub fn native(self) -> Self {
        Self { library: Library::Native, ..self }
    }

    /// Watches every call, as `ORTHANT_CHECK` and `ORTHANT_DUMP` do.
    pub fn checks(mut self, checks: Checks) -> Self {
        self.options.checks = checks;
        self
    }

    /// Uses MKL alone.
    pub fn mkl(self) -> Self {
        Self { library: Library::Mkl, ..self }
    }

    /// Uses this many threads. Otherwise the embedded engine uses the current rayon pool, and MKL
    /// the lesser of that pool's size and its own setting, or one thread when called from inside a
    /// rayon pool. Where MKL is used, Orthant's own kernels may run on its threads, of which
    /// each calling thread has its own.
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// Makes the device.
    ///
    /// # Errors
    /// [`Error::Unavailable`](crate::Error::Unavailable) if MKL is asked for and missing,
    /// [`Error::Io`](crate::Error::Io) if the trace cannot be written, and
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) for zero threads. Also those of
    /// [`Checks`].
    pub fn build(self) -> Result<Cpu> {
        let routines: &dyn Routines = match self.library {
            Library::Faster => &host::Faster,
            Library::Native => &Native,
            Library::Mkl => host::mkl()?,
        };
        let threads = self.threads.map_or(Ok(Threads::Ambient), Threads::fixed)?;
        let device = Cpu::with(routines, threads, self.options).0;
        device.with_trace_checked().and_then(check::ready).map(Cpu)
    }
}
