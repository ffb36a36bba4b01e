//! The dense array behind a triangular, Hermitian or symmetric matrix.

use std::ops::Deref;
use std::sync::Arc;

use orthant_core::{Result, Scalar};

use super::stored::{Owned, Stored};
use crate::device::context;
use crate::gate::{Context, Tensor, operation, transfer};
use crate::kind::Matrices;
use crate::{Array, Device, Ref, View};

/// The caller's array, or the copy that a transfer has made.
pub(super) enum Held<'a, T, D, K> {
    Borrowed(View<'a, T, D, K>),
    Shared(Arc<Array<T, D, K>>),
}

impl<T: Scalar, D: Device, K: Matrices> Held<'static, T, D, K> {
    /// The own entries of `a` on `device`, with zeros for the rest.
    #[track_caller]
    pub(super) fn copy_of(op: &'static str, a: Stored<'_>, device: &D) -> Result<Self> {
        let copy = operation(op, |op| moved(a.valid(op)?, context(device)))?;
        Ok(Self::Shared(Arc::new(Array::wrap(copy))))
    }
}

fn moved(a: Stored<'_>, cx: &Context) -> Result<Tensor> {
    if a.data.cx.memory() == cx.memory() {
        return Ok(Owned::of(a.scheme, Stored { data: a.data.on(cx), ..a })?.data);
    }
    transfer::moved(Owned::of(a.scheme, a)?.data.read(), cx)
}

impl<T, D, K> Clone for Held<'_, T, D, K> {
    fn clone(&self) -> Self {
        match self {
            Self::Borrowed(view) => Self::Borrowed(*view),
            Self::Shared(array) => Self::Shared(Arc::clone(array)),
        }
    }
}

impl<T, D, K> Deref for Held<'_, T, D, K> {
    type Target = Ref<T, D, K>;

    fn deref(&self) -> &Ref<T, D, K> {
        match self {
            Self::Borrowed(view) => view,
            Self::Shared(array) => array,
        }
    }
}
