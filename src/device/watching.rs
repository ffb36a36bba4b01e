//! The builders' options for traces and memory.

use std::path::PathBuf;

use super::{CpuBuilder, GpuBuilder};

impl CpuBuilder {
    /// Writes a Chrome trace of this handle's work to `file`, in place of the one that
    /// `ORTHANT_TRACE` names. Under an MPI launcher, `run.json` becomes `run.rank3.json`.
    ///
    /// ```no_run
    /// # use orthant::prelude::*;
    /// let cpu = Cpu::builder().trace("run.json").build()?;
    /// cpu.identity::<f64>(3)?.inv()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn trace(mut self, file: impl Into<PathBuf>) -> Self {
        self.options.trace = Some(file.into());
        self
    }

    /// Gives [`Error::OutOfMemory`](crate::Error::OutOfMemory) where this handle's arrays and
    /// temporaries would take more than `bytes`. A library's own workspace is not counted.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let cpu = Cpu::builder().memory_limit(1000).build()?;
    /// let error = cpu.zeros::<f64>(20, 20).unwrap_err();
    /// assert_eq!(error.to_string(), "cpu: out of memory: asked for 3200 bytes with 1000 free");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.options.memory_limit = Some(bytes);
        self
    }
}

impl GpuBuilder {
    /// As [`CpuBuilder::trace`]. The device's times come from events in its stream.
    pub fn trace(mut self, file: impl Into<PathBuf>) -> Self {
        self.options.trace = Some(file.into());
        self
    }

    /// As [`CpuBuilder::memory_limit`]. Each new stream gets the same limit for itself.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.options.memory_limit = Some(bytes);
        self
    }
}
