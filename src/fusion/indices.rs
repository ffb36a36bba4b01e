//! The check on indices that a user gives.

use orthant_core::call::Reduce;
use orthant_core::{Result, fail};

use super::Tree;
use super::lower::lower;
use super::product::view;
use crate::gate::{Context, Raw};

impl Tree<'_> {
    /// Shows `body` these indices as an array on `cx`, once each is known to be below `len`.
    pub(crate) fn with_indices<R>(
        self,
        op: &'static str,
        cx: &Context,
        len: usize,
        body: impl FnOnce(Raw<'_>) -> Result<R>,
    ) -> Result<R> {
        let tree = self.bounded(op, len);
        tree.check()?;
        tree.cx.iter().try_for_each(|other| cx.admit(op, other))?;
        let calls = || {
            let mut value = lower(cx, &tree.nodes, None)?;
            Ok((value.compute(cx)?, value))
        };
        let (indices, _memory) = tree.as_a_whole(cx, calls, |(indices, _)| *indices)?;
        body(view(cx, indices))
    }
}

/// Refuses, with the worst of them, indices that are not below `len`.
pub(super) fn check_indices(op: &'static str, indices: Raw<'_>, len: usize) -> Result<()> {
    if indices.is_empty() {
        return Ok(());
    }
    // Engines take the upper half of `usize` for negative numbers.
    let unsigned: Tree<'_> = indices.lazy().lt(0.0).select(isize::MAX as usize, indices);
    match unsigned.total(Reduce::Max).read::<usize>()? {
        largest if largest < len => Ok(()),
        largest if largest < isize::MAX as usize => Err(fail::out_of_range(op, largest, len)),
        largest => {
            let wrapped: usize = indices.lazy().total(Reduce::Min).read()?;
            Err(fail::out_of_range(op, wrapped.max(largest), len))
        }
    }
}
