//! Sharing streams with cudarc.

use std::sync::Arc;

use orthant_core::Result;
use orthant_cuda::Cuda;
use orthant_cuda::cudarc::driver::CudaStream;

use super::Gpu;
use crate::check;
use crate::gate::{Handle, Options, cuda, host};

/// These need the feature `cudarc`, which also exports that crate as `orthant::cudarc`.
impl Gpu {
    /// A device that queues its work on `stream`, and keeps that stream alive.
    ///
    /// # Errors
    /// Those of [`Gpu::new`], and [`Error::InvalidArgument`](crate::Error::InvalidArgument) for the
    /// per-thread stream or one that is not of its card's primary context.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        host::pass_on_hints();
        let handle = Handle::new(Cuda::on_cudarc(stream)?, Options::default());
        handle.with_trace_checked().and_then(check::ready).map(Self)
    }

    /// The stream on which this device queues its work, and through it the context.
    ///
    /// A kernel of your own that you launch on it runs in order with Orthant's, with no wait. Give
    /// it an array's [`as_mut_ptr`](crate::Ref::as_mut_ptr) and [`strides`](crate::Ref::strides).
    ///
    /// # Errors
    /// [`Error::Vendor`](crate::Error::Vendor) if the driver refuses.
    pub fn cudarc_stream(&self) -> Result<&Arc<CudaStream>> {
        cuda::engine(&self.0)?.cudarc_stream()
    }
}
