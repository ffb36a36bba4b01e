//! What the factorisations with pivots share.

use orthant_core::call::{Binary, Reduce, Scatter};
use orthant_core::{Dtype, Result};

use super::scaling::ColumnScale;
use crate::fusion::Tree;
use crate::gate::{Dest, Tensor};

/// Puts row `i` of `x` in row `perm[i]`, which undoes `take_rows(perm)`.
pub(super) fn unpermute(perm: &Tensor, x: Dest<'_>) -> Result<()> {
    // The host moves contiguous rows whole.
    let by_rows = x.cx.is_host() && x.ld().is_none();
    let copy = Tensor::temp_copy_of(if by_rows { x.read().t() } else { x.read() })?;
    let (from, indices) = (if by_rows { copy.t() } else { *copy }, *perm.read().shared(x.items));
    x.cx.run(Scatter { from, indices, add: false, to: *x })
}

/// The determinant of each permutation, from the number of pairs that it reverses.
pub(super) fn sign(perm: &Tensor) -> Tree<'_> {
    let later = Tree::cols(perm.rows).gt(Tree::rows(perm.rows));
    let reversed = later & perm.lazy().broadcast_cols().gt(perm.lazy().broadcast_rows());
    let count = reversed.cast(Dtype::Index).per_item(Reduce::Sum);
    count.binary(Binary::Rem, 2.0).eq(0.0).select(1.0, -1.0)
}

/// Scales all columns of each item by the same `shift`, which changes neither symmetry nor pivots.
pub(super) fn scale_evenly(a: Dest<'_>, shift: Tree<'_>, target: f64) -> Result<ColumnScale> {
    let mut shifts = Tensor::temp(a.cx, a.dtype.real(), [a.items, a.cols, 1])?;
    shift.broadcast().store(shifts.write())?;
    a.lazy().ldexp(shifts.lazy().broadcast_rows()).store(a)?;
    Ok(ColumnScale { shifts, target })
}
