//! Steps on triangular factors that several factorisations share.

use orthant_core::call::Binary;
use orthant_core::{Dtype, Result};

use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw};

/// The inverse is found in this many blocks of columns, each of which skips the zeros above it.
const BLOCKS: usize = 8;
/// Narrower blocks lose more in the solves than they save.
const NARROWEST: usize = 64;

/// `x = l⁻¹`, for a lower triangle.
pub(crate) fn invert_lower(l: Triangle<'_>, x: Dest<'_>) -> Result<()> {
    let n = x.rows;
    Tree::identity(x.dtype, n, n).store(x)?;
    let width = n.div_ceil(BLOCKS).max(NARROWEST);
    (0..n).step_by(width).try_for_each(|j| {
        Triangle { a: l.a.block(j..n, j..n), ..l }.solve(x.block(j..n, j..n.min(j + width)))
    })
}

/// For each item, one more than the first row in which the column `mask` is true, or else zero.
pub(crate) fn first_code(mask: Tree<'_>) -> Tree<'_> {
    let n = mask.dims()[1];
    // The largest of n − row is the first; it is zero if there is none.
    let from_end =
        mask.select(Tree::constant((n as f64).into(), Dtype::Index) - Tree::rows(n), 0.0);
    (-from_end.largest() + (n + 1)).binary(Binary::Rem, n + 1)
}

/// The [`first_code`] of the zeros on the diagonal.
pub(crate) fn zero_pivot_codes(a: Raw<'_>) -> Tree<'_> {
    first_code(a.diagonal().lazy().eq(0.0))
}
