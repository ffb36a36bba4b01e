//! Opening the CUDA engine.

use std::sync::Arc;

use orthant_core::{Result, fail};
use orthant_cuda::Cuda;

use super::{Context, Handle, Options, host};

pub(crate) fn count() -> Result<usize> {
    host::pass_on_hints();
    orthant_cuda::device_count()
}

pub(crate) fn open(ordinal: usize, options: Options) -> Result<Handle> {
    host::pass_on_hints();
    handle(Cuda::open(ordinal)?, options).with_trace_checked()
}

pub(crate) fn new_stream(cx: &Context) -> Result<Handle> {
    Ok(handle(engine(cx)?.new_stream()?, cx.options().clone()))
}

fn handle(engine: Arc<Cuda>, options: Options) -> Handle {
    Handle::new(if options.split_products { engine.with_split_products() } else { engine }, options)
}

pub(crate) fn engine(cx: &Context) -> Result<&Cuda> {
    cx.concrete().ok_or_else(|| fail::unsupported("new_stream", cx.name()))
}
