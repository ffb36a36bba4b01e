//! What a `Gpu` answers in a build without the CUDA engine.

use orthant_core::{Result, fail};

use crate::gate::{Context, Handle, Options};

fn absent<T>() -> Result<T> {
    Err(fail::unavailable("cuda", "orthant was built without the feature `cuda`"))
}

pub(super) fn count() -> Result<usize> {
    absent()
}

pub(super) fn open(_: usize, _: Options) -> Result<Handle> {
    absent()
}

pub(super) fn new_stream(_: &Context) -> Result<Handle> {
    absent()
}
