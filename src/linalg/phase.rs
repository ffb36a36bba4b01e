//! The one sign or phase that every engine gives an eigenvector or a singular vector.

use orthant_core::Result;
use orthant_core::call::{Reduce, Unary};

use crate::fusion::Tree;
use crate::gate::{Dest, Tensor};

/// An entry whose squared magnitude is this near the largest counts as tied with it. Without the
/// margin, rounding would choose among the equal entries of a symmetric problem.
const TIED: f64 = 0.998;

/// Turns each unit column of `v` so that its first entry within 0.1% of the largest is real and
/// positive, and gives the factor by which each was multiplied.
pub(crate) fn fix_columns(v: Dest<'_>) -> Result<Tensor> {
    if v.is_empty() {
        return Tensor::zeros(v.cx, v.dtype, [v.items, v.cols, 1]);
    }
    let size = || v.lazy().unary(Unary::Abs2);
    let threshold = size().per_col(Reduce::Max).times(TIED).broadcast_rows();
    let lead = size().ge(threshold).per_col(Reduce::ArgMax).temp()?;
    let turns =
        v.lazy().gather(lead.lazy().broadcast_cols(), Tree::rows(v.cols)).phase().conj().temp()?;
    let turned = v.lazy().times(turns.lazy().broadcast_rows());
    if v.dtype.is_real() {
        turned.store(v)?;
    } else {
        let leads = Tree::rows(v.rows).eq(lead.lazy().broadcast_rows());
        leads.select(turned.clone().re().cast(v.dtype), turned).store(v)?;
    }
    Ok(turns)
}
