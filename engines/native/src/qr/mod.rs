//! Householder QR in LAPACK's form, blocked on several levels.

mod packed;

use orthant_core::Result;
use orthant_host::simd::Mat;

use crate::Field;
use crate::level1::scale;
use crate::reflector::{Block, apply_one, reflect};
use crate::sweep::Sweep;

/// So few columns gain nothing from a block of reflections.
const FEW: usize = 8;

/// Nor does a matrix with so few entries.
const SMALL: usize = 80 * 80;

/// How many of `count` reflections form a block. The widths are whole tiles of faer's kernels.
fn width(count: usize) -> usize {
    match count {
        0..=48 => 8,
        49..=191 => 24,
        192..=1535 => 48,
        _ => 96,
    }
}

fn is_small<T: Field>(b: Mat<'_, T>) -> bool {
    b.cols() <= FEW || b.rows() * b.cols() <= SMALL
}

/// Workspace for updating `b`, which stays within a thirtieth of a large one.
fn block_for<T: Field>(width: usize, b: Mat<'_, T>) -> Result<Block<T>> {
    let most = (b.rows() * b.cols() / (60 * width)).max(128);
    Block::new(width, b.cols().div_ceil(b.cols().div_ceil(most)))
}

/// Leaves `R` and the reflections in `a`, and their factors in `tau`.
pub(crate) fn factor<T: Field>(a: Mat<'_, T>, tau: Mat<'_, T>, threads: usize) -> Result<()> {
    let (m, k) = (a.rows(), tau.rows());
    if k <= FEW || is_small(a) {
        for j in 0..k {
            tau.set(j, 0, reflect(a.down(j, j)));
            apply_one(a.down(j + 1, j), tau.get(j, 0).conj(), a.tail(j, j + 1));
        }
        return Ok(());
    }
    if Sweep::suits(m, k) {
        let (square, rest) = a.split_cols(k);
        packed::factor(square, tau, threads)?;
        return if rest.cols() > 0 { apply(square, tau, true, rest, threads) } else { Ok(()) };
    }
    let mut block = block_for(width(k), a)?;
    for j in (0..k).step_by(width(k)) {
        let len = width(k).min(k - j);
        let (v, tau) = (a.block(j, j, m - j, len), tau.block(j, 0, len, 1));
        factor(v, tau, threads)?;
        if j + len < a.cols() {
            block.load(v, tau, threads);
            block.apply(v, true, a.tail(j, j + len), threads);
        }
    }
    Ok(())
}

/// `b = Q·b`, or `b = Qᴴ·b`.
pub(crate) fn apply<T: Field>(
    v: Mat<'_, T>,
    tau: Mat<'_, T>,
    adjoint: bool,
    b: Mat<'_, T>,
    threads: usize,
) -> Result<()> {
    let (m, k) = (v.rows(), tau.rows());
    let in_order = |count| (0..count).map(move |i| if adjoint { i } else { count - 1 - i });
    if k <= 2 || is_small(b) {
        for j in in_order(k) {
            let tau = if adjoint { tau.get(j, 0).conj() } else { tau.get(j, 0) };
            apply_one(v.down(j + 1, j), tau, b.tail(j, 0));
        }
        return Ok(());
    }
    let width = width(2 * b.cols()).min(k);
    let mut block = block_for(width, b)?;
    for j in in_order(k.div_ceil(width)).map(|i| i * width) {
        let len = width.min(k - j);
        let v = v.block(j, j, m - j, len);
        block.load(v, tau.block(j, 0, len, 1), threads);
        block.apply(v, adjoint, b.tail(j, 0), threads);
    }
    Ok(())
}

/// Replaces the reflections in `a` by the first columns of `Q`.
pub(crate) fn form<T: Field>(a: Mat<'_, T>, tau: Mat<'_, T>, threads: usize) -> Result<()> {
    let (m, n, k) = (a.rows(), a.cols(), tau.rows());
    a.block(0, k, k, n - k).clear();
    a.tail(k, k).set_identity();
    if k <= FEW || is_small(a) {
        for j in (0..k).rev() {
            let (tail, tau) = (a.down(j + 1, j), tau.get(j, 0));
            apply_one(tail, tau, a.tail(j, j + 1));
            scale(tail, -tau);
            a.set(j, j, T::one() - tau);
            a.block(0, j, j, 1).clear();
        }
        return Ok(());
    }
    let mut block = block_for(width(k), a)?;
    for j in (0..k).step_by(width(k)).rev() {
        let len = width(k).min(k - j);
        let (v, tau) = (a.block(j, j, m - j, len), tau.block(j, 0, len, 1));
        if j + len < n {
            block.load(v, tau, threads);
            block.apply(v, false, a.tail(j, j + len), threads);
        }
        form(v, tau, threads)?;
        a.block(0, j, j, len).clear();
    }
    Ok(())
}
