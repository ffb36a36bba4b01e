//! What a `Gpu` answers in a build without the CUDA engine.

use orthant_core::{Result, fail};

use super::{Context, Handle, Options};

fn absent<T>() -> Result<T> {
    Err(fail::unavailable("cuda", "orthant was built without the feature `cuda`"))
}

pub(crate) fn count() -> Result<usize> {
    absent()
}

pub(crate) fn open(_: usize, _: Options) -> Result<Handle> {
    absent()
}

pub(crate) fn new_stream(_: &Context) -> Result<Handle> {
    absent()
}
