//! Steps on triangular factors that several factorisations share.

use std::ops::Range;

use orthant_core::call::Binary;
use orthant_core::{Dtype, Result, Uplo, c64};

use crate::fusion::Tree;
use crate::gate::blas::{self, Triangle};
use crate::gate::{Dest, Raw, transfer};
use crate::linalg::faults::nonzero;

/// A triangle is worked on in this many blocks of rows, each of which skips the zeros to its right.
const BLOCKS: usize = 16;
/// On the host and on a GPU, lower blocks lose more in their products than they save. Timed on
/// the inverse from Cholesky's factor, at orders 128 to 8192.
const LOWEST: [usize; 2] = [128, 512];

/// The blocks of rows of the square `x`.
fn blocks(x: Raw<'_>) -> impl DoubleEndedIterator<Item = Range<usize>> + use<> {
    let (n, lowest) = (x.rows, LOWEST[usize::from(!x.cx.is_host())]);
    let height = n.div_ceil(BLOCKS).next_multiple_of(lowest).max(1);
    (0..n).step_by(height).map(move |first| first..n.min(first + height))
}

/// `x = l⁻¹`, for a lower triangle. It is forward substitution, with nearly all work in products.
pub(crate) fn invert_lower(l: Triangle<'_>, x: Dest<'_>) -> Result<()> {
    let n = x.rows;
    Tree::identity(x.dtype, n, n).store(x)?;
    blocks(x.read()).try_for_each(|rows| {
        let (done, below) = (x.block(rows.clone(), 0..rows.end), rows.end..n);
        Triangle { a: l.a.block(rows.clone(), rows.clone()), ..l }.solve(done)?;
        let rest = x.block(below.clone(), 0..rows.end);
        blas::gemm(-c64::ONE, l.a.block(below, rows), done.read(), c64::ONE, rest)
    })
}

/// The lower triangle of `x = lᴴ·l`, where `l` has zeros above its diagonal.
pub(crate) fn adjoint_times_lower(l: Raw<'_>, x: Dest<'_>) -> Result<()> {
    // The last block reaches all of `x`, so it needs nothing there.
    blocks(l).rev().try_for_each(|rows| {
        let (end, beta) = (rows.end, f64::from(rows.end != l.rows));
        blas::herk(1.0, l.block(rows, 0..end).adjoint(), beta, x.block(0..end, 0..end), Uplo::Lower)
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

/// The items that have a zero on the diagonal, each with its [`first_code`].
pub(crate) fn zero_pivots(a: Raw<'_>) -> Result<Vec<(usize, usize)>> {
    if transfer::shows_regular_diagonal(a) {
        return Ok(Vec::new());
    }
    nonzero(first_code(a.diagonal().lazy().eq(0.0)))
}
