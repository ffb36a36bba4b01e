//! Products of a structured matrix with a dense one.

use orthant_core::call::BandProduct;
use orthant_core::{Layout, Region, Rest, Result, Side, Trans, Uplo, c64, fail};

use super::combine::{multiple, weighted_sum};
use super::stored::Stored;
use crate::fusion::describe;
use crate::gate::{Context, Dest, Raw, Tensor, blas, maps};

/// Up to this many columns, passing over a full triangle for each costs less than a blocked product.
const FEW_FOR_FULL: usize = 2;
/// The same for a packed triangle, which a blocked routine must first unpack.
pub(super) const FEW_FOR_PACKED: usize = 16;

/// The order of the largest block on the diagonal that wide work takes whole.
pub(super) const LARGEST_LEAF: usize = 1024;

/// The order at which a recursion over a triangle takes a diagonal block whole. A GPU needs large
/// blocks to be busy.
pub(super) fn leaf_order(cx: &Context) -> usize {
    if cx.is_host() { 128 } else { 1024 }
}

/// The dimensions of `a·b`, or of `b·a` if `a` stands on the right.
pub(super) fn product_dims(
    op: &'static str,
    side: Side,
    a: Stored<'_>,
    b: Raw<'_>,
    batches: [bool; 2],
) -> Result<[usize; 3]> {
    a.valid(op)?.data.cx.admit(op, b.cx)?;
    let [left, right] =
        if side == Side::Left { [a.dims(), b.dims()] } else { [b.dims(), a.dims()] };
    if left[2] != right[1] || (batches == [true; 2] && left[0] != right[0]) {
        let (left, right) = (describe(left), describe(right));
        return Err(fail::shape(op, format!("the shapes {left} and {right} do not fit")));
    }
    Ok([if batches[0] { a.data.items } else { b.items }, left[1], right[2]])
}

/// `c = alpha·a·b + beta·c`, or with `b·a` if `a` stands on the right.
pub(super) fn multiply_on(
    side: Side,
    alpha: c64,
    a: Stored<'_>,
    b: Raw<'_>,
    beta: c64,
    c: Dest<'_>,
) -> Result<()> {
    match side {
        Side::Left => multiply(alpha, a, Trans::No, b, beta, c),
        Side::Right => multiply(alpha, a, Trans::Transpose, b.t(), beta, c.t()),
    }
}

/// `x = a·x`, or `aᴴ·x`, for a square `a`.
pub(super) fn multiply_in_place(a: Stored<'_>, adjoint: bool, x: Dest<'_>) -> Result<()> {
    if a.scheme.layout == Layout::Full && !a.scheme.is_mirrored() {
        return a.as_triangle().adjoint_if(adjoint).multiply(x);
    }
    let (trans, from) = (if adjoint { Trans::Adjoint } else { Trans::No }, x.read());
    multiply(c64::ONE, a, trans, Tensor::temp_copy_of(from)?.read(), c64::ZERO, x)
}

/// `c = alpha·a·b + beta·c`, with `a` as `trans` says. The shapes fit.
fn multiply(
    alpha: c64,
    a: Stored<'_>,
    trans: Trans,
    b: Raw<'_>,
    beta: c64,
    c: Dest<'_>,
) -> Result<()> {
    if alpha == c64::ZERO || b.is_empty() || c.is_empty() {
        return maps::scale(c, beta, Region::All);
    }
    match a.scheme.layout {
        Layout::Band if a.is_diagonal() => {
            let diagonal = if trans == Trans::Adjoint { a.diagonal().conj() } else { a.diagonal() };
            weighted_sum(alpha, diagonal.broadcast_cols().times(b), beta, c.lazy()).store(c)
        }
        Layout::Packed if c.cols * c.items > FEW_FOR_PACKED => {
            multiply(alpha, a.unpacked()?.read(), trans, b, beta, c)
        }
        Layout::Band | Layout::Packed => by_columns(alpha, a, trans, b, beta, c),
        Layout::Full => {
            let a = match trans {
                Trans::No => a,
                Trans::Transpose => a.t(),
                Trans::Adjoint => Stored { data: a.data.conjugate(), ..a }.t(),
            };
            let few = c.cx.is_host() && c.items == 1 && c.cols <= FEW_FOR_FULL;
            match a.scheme.is_mirrored() {
                false => triangular(alpha, a, b, beta, c),
                true if few && a.data.ld().is_some() => by_columns(alpha, a, Trans::No, b, beta, c),
                true if few && a.data.t().ld().is_some() => {
                    by_columns(alpha, a.t(), Trans::Transpose, b, beta, c)
                }
                true => mirrored(alpha, a, b, beta, c),
            }
        }
    }
}

fn by_columns(
    alpha: c64,
    a: Stored<'_>,
    trans: Trans,
    b: Raw<'_>,
    beta: c64,
    c: Dest<'_>,
) -> Result<()> {
    let packed = blas::copy_unless_column_major(b)?;
    let (a, b) = (a.band(), packed.as_ref().map_or(b, Tensor::read));
    blas::column_major(c, Region::All, beta != c64::ZERO, |c| {
        (0..c.items).try_for_each(|item| {
            c.cx.run(BandProduct { alpha, a, trans, x: b.item(item), beta, y: c.item(item) })
        })
    })
}

fn triangular(alpha: c64, a: Stored<'_>, b: Raw<'_>, beta: c64, c: Dest<'_>) -> Result<()> {
    if a.scheme.rows != a.scheme.cols {
        return blas::gemm(alpha, a.dense().temp()?.read(), b, beta, c);
    }
    if beta == c64::ZERO {
        multiple(alpha, b.lazy()).store(c)?;
        return a.as_triangle().multiply(c);
    }
    let mut product = Tensor::temp_copy_of(b.shared(c.items))?;
    a.as_triangle().multiply(product.write())?;
    weighted_sum(alpha, product.lazy(), beta, c.lazy()).store(c)
}

/// Uses each block beside the diagonal twice as it lies, and fills only the small blocks on it.
fn mirrored(alpha: c64, a: Stored<'_>, b: Raw<'_>, beta: c64, c: Dest<'_>) -> Result<()> {
    let (n, uplo, rest, leaf) = (a.scheme.rows, a.scheme.uplo(), a.scheme.rest, leaf_order(c.cx));
    // Filling a block costs little beside its product with many columns.
    if n <= leaf.max((c.cols / 2).min(LARGEST_LEAF)) {
        return blas::gemm(alpha, a.dense().temp()?.read(), b, beta, c);
    }
    let half = (n / 2).next_multiple_of(leaf / 2);
    for part in [0..half, half..n] {
        let block = Stored::triangle(a.data.block(part.clone(), part.clone()), uplo, rest);
        mirrored(alpha, block, b.row_range(part.clone()), beta, c.row_range(part))?;
    }
    let (rows, cols) = if uplo == Uplo::Lower { (half..n, 0..half) } else { (0..half, half..n) };
    let block = a.data.block(rows.clone(), cols.clone());
    let image = if rest == Rest::Hermitian { block.adjoint() } else { block.t() };
    blas::gemm(alpha, block, b.row_range(cols.clone()), c64::ONE, c.row_range(rows.clone()))?;
    blas::gemm(alpha, image, b.row_range(rows), c64::ONE, c.row_range(cols))
}
