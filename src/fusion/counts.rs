//! How often each index occurs.

use orthant_core::call::{Reduce, Scatter};
use orthant_core::{Dtype, Result};

use super::Tree;
use crate::gate::{Dest, Tensor, maps};

/// Up to this many pairs, a GPU counts by comparing each index with each number. At about 10¹²
/// comparisons a second, more would take longer than the two launches that a scatter adds.
const MOST_COMPARED: usize = 1 << 23;

/// How often each number below `len` occurs.
pub(crate) fn counts(op: &'static str, indices: Tree<'_>, len: usize) -> Result<Tensor> {
    let mut counts = Tensor::unfilled(indices.device()?, Dtype::Index, [1, len, 1])?;
    count(op, indices, counts.write())?;
    Ok(counts)
}

/// As [`counts`], into an array of that length.
pub(crate) fn count(op: &'static str, indices: Tree<'_>, counts: Dest<'_>) -> Result<()> {
    indices.with_indices(op, counts.cx, counts.rows, |indices| {
        if !counts.cx.is_host() && indices.rows.saturating_mul(counts.rows) <= MOST_COMPARED {
            let equal = indices.lazy().broadcast_cols().eq(Tree::cols(counts.rows));
            return equal.cast(Dtype::Index).per_col(Reduce::Sum).assign(op, counts);
        }
        let one = Tree::constant(1.0.into(), Dtype::Index).on(counts.cx).temp()?;
        maps::fill(counts, 0.0.into())?;
        if indices.is_empty() {
            return Ok(());
        }
        let from = *one.read().broadcast(indices.dims());
        counts.cx.run(Scatter { from, indices: *indices, add: true, to: *counts })
    })
}
