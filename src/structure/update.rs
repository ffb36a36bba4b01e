//! Rank-k and rank-2k updates of one triangle.

use orthant_core::call::BandUpdate;
use orthant_core::{Diag, Layout, Region, Rest, Result, Uplo, c64, fail};

use super::combine::{multiple, require_real, weighted_sum};
use super::product::{FEW_FOR_PACKED, LARGEST_LEAF, leaf_order};
use super::stored::Target;
use crate::fusion::describe;
use crate::gate::{Dest, Raw, Tensor, blas, maps};

/// Up to this many columns a rank-2k update waits for memory, so its two terms share one pass.
const THIN: usize = 32;
/// Up to this many columns, the host's own pass over a full triangle is quicker than blocks of products.
const FEW_FOR_FULL: usize = 4;

/// `c = alpha·a·a' + beta·c`, or with `b`, `c = alpha·a·b' + alpha'·b·a' + beta·c`. The prime is the
/// adjoint if `c` is Hermitian, otherwise the transpose.
pub(super) fn rank_update(
    op: &'static str,
    alpha: c64,
    a: Raw<'_>,
    b: Option<Raw<'_>>,
    beta: c64,
    c: Target<'_>,
) -> Result<()> {
    let dims = c.read().valid(op)?.dims();
    for (name, x) in [("a", a), ("b", b.unwrap_or(a))] {
        c.data.cx.admit(op, x.cx)?;
        let wanted = [dims[0], dims[1], a.cols];
        if x.dims() != wanted {
            let (x, c, wanted) = (describe(x.dims()), describe(dims), describe(wanted));
            let detail = format!("`{name}` is {x}, but must be {wanted} for a matrix that is {c}");
            return Err(fail::shape(op, detail));
        }
    }
    require_real(op, "beta", beta, c.scheme)?;
    if b.is_none() {
        require_real(op, "alpha", alpha, c.scheme)?;
    }
    if c.scheme.layout == Layout::Full || (c.data.cx.is_host() && a.cols <= FEW_FOR_PACKED) {
        return update(alpha, a, b, beta, c);
    }
    let mut full = c.read().unpacked()?;
    update(alpha, a, b, beta, full.write())?;
    c.copy_from(full.read())
}

fn update(alpha: c64, a: Raw<'_>, b: Option<Raw<'_>>, beta: c64, target: Target<'_>) -> Result<()> {
    let Target { data: c, scheme } = target;
    let (uplo, hermitian) = (scheme.uplo(), scheme.rest == Rest::Hermitian);
    let full = scheme.layout == Layout::Full;
    let term = |alpha: c64, left: Raw<'_>, right: Raw<'_>| {
        triangle_of_product(alpha, left, primed(right, hermitian), beta, c, uplo)
    };
    // Whatever the imaginary part of the diagonal holds must not reach the real one.
    if full && beta != c64::ZERO {
        target.make_diagonal_real()?;
    }
    let (other, k) = (if hermitian { alpha.conj() } else { alpha }, a.cols);
    let is_few = (if b.is_some() { 2 * k } else { k }) <= FEW_FOR_FULL;
    match b {
        _ if alpha == c64::ZERO || a.is_empty() => {
            return maps::scale(c, beta, if full { target.region() } else { Region::All });
        }
        _ if !full || (is_few && c.cx.is_host() && c.items == 1 && c.ld().is_some()) => {
            return one_pass(alpha, a, b, beta, target);
        }
        None if hermitian || a.dtype.is_real() => {
            return blas::herk(alpha.re, a, beta.re, c, uplo);
        }
        None => term(alpha, a, a)?,
        Some(b) if k <= THIN => {
            let mut sides = Tensor::temp(c.cx, c.dtype, [a.items, a.rows, 4 * k])?;
            for (i, (factor, x)) in
                [alpha, other, c64::ONE, c64::ONE].into_iter().zip([a, b, b, a]).enumerate()
            {
                multiple(factor, x.lazy()).store(sides.write().col_range(i * k..(i + 1) * k))?;
            }
            let sides = sides.read();
            term(c64::ONE, sides.col_range(0..2 * k), sides.col_range(2 * k..4 * k))?;
        }
        Some(b) => wide_rank_2(alpha, [a, b], beta, c, uplo, hermitian)?,
    }
    target.make_diagonal_real()
}

fn primed(x: Raw<'_>, hermitian: bool) -> Raw<'_> {
    if hermitian { x.adjoint() } else { x.t() }
}

/// The host's own update. It reads the factors where they lie, since every thread would have to
/// fetch a fresh copy.
fn one_pass(alpha: c64, a: Raw<'_>, b: Option<Raw<'_>>, beta: c64, c: Target<'_>) -> Result<()> {
    let copy_a = blas::copy_unless_column_major(a)?;
    let copy_b = b.map(blas::copy_unless_column_major).transpose()?.flatten();
    let x = *copy_a.as_ref().map_or(a, Tensor::read);
    let y = b.map(|b| *copy_b.as_ref().map_or(b, Tensor::read));
    c.data.cx.run(BandUpdate { alpha, x, y, beta, a: c.read().band() })
}

/// One triangle of `c = alpha·a·b' + alpha'·b·a' + beta·c`. In a block on the diagonal each term is the
/// other's mirror image, so one whole product gives both, and the blocks can be large at no loss.
fn wide_rank_2(
    alpha: c64,
    [a, b]: [Raw<'_>; 2],
    beta: c64,
    c: Dest<'_>,
    uplo: Uplo,
    hermitian: bool,
) -> Result<()> {
    let (n, leaf) = (c.rows, a.cols.min(LARGEST_LEAF).max(leaf_order(c.cx)));
    if n <= leaf {
        let mut term = Tensor::temp(c.cx, c.dtype, c.dims())?;
        blas::gemm(alpha, a, primed(b, hermitian), c64::ZERO, term.write())?;
        let both = term.lazy() + primed(term.read(), hermitian);
        let region = Region::triangle(uplo, Diag::Stored);
        return weighted_sum(c64::ONE, both, beta, c.lazy()).store_region(c, region);
    }
    let half = (n / 2).next_multiple_of(leaf_order(c.cx) / 2);
    for part in [0..half, half..n] {
        let factors = [a, b].map(|x| x.row_range(part.clone()));
        wide_rank_2(alpha, factors, beta, c.block(part.clone(), part), uplo, hermitian)?;
    }
    let (rows, cols) = if uplo == Uplo::Lower { (half..n, 0..half) } else { (0..half, half..n) };
    let other = if hermitian { alpha.conj() } else { alpha };
    [(alpha, a, b, beta), (other, b, a, c64::ONE)].into_iter().try_for_each(
        |(alpha, x, y, beta)| {
            let (x, y) = (x.row_range(rows.clone()), primed(y.row_range(cols.clone()), hermitian));
            blas::gemm(alpha, x, y, beta, c.block(rows.clone(), cols.clone()))
        },
    )
}

/// One triangle of `c = alpha·a·b + beta·c`.
fn triangle_of_product(
    alpha: c64,
    a: Raw<'_>,
    b: Raw<'_>,
    beta: c64,
    c: Dest<'_>,
    uplo: Uplo,
) -> Result<()> {
    let (n, leaf) = (c.rows, leaf_order(c.cx));
    if n <= leaf {
        let mut whole = Tensor::temp(c.cx, c.dtype, c.dims())?;
        blas::gemm(alpha, a, b, c64::ZERO, whole.write())?;
        let sum = weighted_sum(c64::ONE, whole.lazy(), beta, c.lazy());
        return sum.store_region(c, Region::triangle(uplo, Diag::Stored));
    }
    let half = (n / 2).next_multiple_of(leaf / 2);
    for part in [0..half, half..n] {
        let (a, b) = (a.row_range(part.clone()), b.col_range(part.clone()));
        triangle_of_product(alpha, a, b, beta, c.block(part.clone(), part), uplo)?;
    }
    let (rows, cols) = if uplo == Uplo::Lower { (half..n, 0..half) } else { (0..half, half..n) };
    let (a, b) = (a.row_range(rows.clone()), b.col_range(cols.clone()));
    blas::gemm(alpha, a, b, beta, c.block(rows, cols))
}
