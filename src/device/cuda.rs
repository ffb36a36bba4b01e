//! Opening the CUDA engine.

use orthant_core::{Result, fail};
use orthant_cuda::Cuda;

use crate::gate::{Context, Handle, Options, host};

pub(super) fn count() -> Result<usize> {
    host::pass_on_hints();
    orthant_cuda::device_count()
}

pub(super) fn open(ordinal: usize, options: Options) -> Result<Handle> {
    host::pass_on_hints();
    Handle::new(Cuda::open(ordinal)?, options).with_trace_checked()
}

pub(super) fn new_stream(cx: &Context) -> Result<Handle> {
    Ok(Handle::new(engine(cx)?.new_stream()?, cx.options().clone()))
}

pub(super) fn engine(cx: &Context) -> Result<&Cuda> {
    cx.concrete().ok_or_else(|| fail::unsupported("new_stream", cx.name()))
}
