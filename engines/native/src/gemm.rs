//! Products: our own kernels when small or thin, else faer's, on a block for each thread.

use std::mem::MaybeUninit;

use orthant_core::Operand;
use orthant_faer::{Product, Strided};
use orthant_host::simd::{self, Mat};

use crate::level1::scale;
use crate::scratch::{Scratch, view};
use crate::split::{halve, join, share, worth};
use crate::{Field, tiles};

/// Up to this many multiply-adds, faer's set-up costs more than its kernels gain.
const SMALL_WORK: usize = 40 * 40 * 40;

/// With at most this many columns in both operands, packing them gains nothing.
const UNPACKED: usize = 64;

/// Unless so many rows have to come from memory.
const UNPACKED_ROWS: usize = 4096;

/// A product with a side this short reads its operands too few times to gain by packing them.
const THIN: usize = 8;

/// The columns of `a` that a thin product reads at a time: as many streams as prefetchers follow.
const STREAMS: usize = 16;

/// A large product does this many multiply-adds while one entry arrives from memory.
const WORK_PER_ENTRY: usize = 16;

/// faer reads `b` where it lies. Rows that are a multiple of this many bytes apart share too few
/// cache sets for that, so we copy them first.
const CROWDED_STRIDE: usize = 1024;

/// The size of that copy.
const COPY_BYTES: usize = 352 << 10;

/// From this side on, faer's threads beat a block for each: they share the packed operand, and a
/// slow core does less. From `cargo bench --bench host -- gemm`.
const SHARED_FROM_SIDE: usize = 512;

/// The order up to which a triangle is cut out of a whole square.
const DIAGONAL_BLOCK: usize = 32;

/// The cost of an m×k by k×n product, in the multiply-adds of a large one.
#[inline]
pub(crate) fn work(m: usize, n: usize, k: usize) -> usize {
    let least = m.min(n).min(k).max(1);
    (m.saturating_mul(n).saturating_mul(k) / least).saturating_mul(least.max(WORK_PER_ENTRY))
}

/// `c = alpha·a·b + beta·c` by our own kernels, on the calling thread.
#[inline(never)]
pub(crate) fn small<T: Field>(alpha: T, a: Mat<'_, T>, b: Mat<'_, T>, beta: T, c: Mat<'_, T>) {
    simd::product(alpha, a, b, beta, c);
}

/// `c -= a·b`.
pub(crate) fn subtract<T: Field>(a: Mat<'_, T>, b: Mat<'_, T>, c: Mat<'_, T>, threads: usize) {
    gemm(-T::one(), a, b, T::one(), c, threads);
}

/// `c = a·b`.
pub(crate) fn assign<T: Field>(a: Mat<'_, T>, b: Mat<'_, T>, c: Mat<'_, T>, threads: usize) {
    gemm(T::one(), a, b, T::zero(), c, threads);
}

/// `c = alpha·a·b + beta·c`. If `beta` is zero, `c` is not read.
pub(crate) fn gemm<T: Field>(
    alpha: T,
    a: Mat<'_, T>,
    b: Mat<'_, T>,
    beta: T,
    c: Mat<'_, T>,
    threads: usize,
) {
    let (m, n) = (c.rows(), c.cols());
    if m == 0 || n == 0 {
        return;
    }
    if !c.is_columnar() || (m == 1 && n > 1 && (c.t().is_columnar() || a.t().is_columnar())) {
        return oriented(alpha, b.t(), a.t(), beta, c.t(), threads);
    }
    oriented(alpha, a, b, beta, c, threads);
}

/// As [`gemm`], for a product that is a whole call, and so has all the threads to itself.
pub(crate) fn whole<T: Field>(
    alpha: T,
    a: Mat<'_, T>,
    b: Mat<'_, T>,
    beta: T,
    c: Mat<'_, T>,
    threads: usize,
) {
    let (short, depth) = (c.rows().min(c.cols()), a.cols());
    if threads > 1 && c.is_columnar() && short.min(depth) >= SHARED_FROM_SIDE {
        return by_faer(alpha, a, b, beta, c, threads);
    }
    gemm(alpha, a, b, beta, c, threads);
}

fn oriented<T: Field>(
    alpha: T,
    a: Mat<'_, T>,
    b: Mat<'_, T>,
    beta: T,
    c: Mat<'_, T>,
    threads: usize,
) {
    let (m, n, k) = (c.rows(), c.cols(), a.cols());
    let threads = if threads > 1 { worth(threads, work(m, n, k)) } else { 1 };
    if threads == 1 {
        return alone(alpha, a, b, beta, c);
    }
    let (first, second) = (threads / 2, threads - threads / 2);
    if let Some(mut sum) = partial_sum::<T>(m, n, k, threads) {
        let cut = share(k, threads);
        let (sum, (a0, a1), (b0, b1)) = (sum.mat(), a.split_cols(cut), b.split_rows(cut));
        join(threads, &mut || oriented(alpha, a0, b0, beta, c, first), &mut || {
            oriented(alpha, a1, b1, T::zero(), sum, second);
        });
        return add(sum, c, false);
    }
    let [(a0, a1), (b0, b1), (c0, c1)] = if m >= n {
        [a.split_rows(share(m, threads)), (b, b), c.split_rows(share(m, threads))]
    } else {
        [(a, a), b.split_cols(share(n, threads)), c.split_cols(share(n, threads))]
    };
    join(threads, &mut || oriented(alpha, a0, b0, beta, c0, first), &mut || {
        oriented(alpha, a1, b1, beta, c1, second);
    });
}

/// Room for half of the sum, if the product is so deep that threads had better share its depth.
fn partial_sum<T: Field>(m: usize, n: usize, k: usize, threads: usize) -> Option<Scratch<T>> {
    // All threads' sums together stay far smaller than the inputs.
    (k / threads > 32 * m.max(n)).then(|| Scratch::new(m, n).ok()).flatten()
}

fn add<T: Field>(from: Mat<'_, T>, to: Mat<'_, T>, lower: bool) {
    for j in 0..to.cols() {
        for i in if lower { j } else { 0 }..to.rows() {
            to.set(i, j, to.get(i, j) + from.get(i, j));
        }
    }
}

fn alone<T: Field>(alpha: T, a: Mat<'_, T>, b: Mat<'_, T>, beta: T, c: Mat<'_, T>) {
    let (m, n, k) = (c.rows(), c.cols(), a.cols());
    let tiny = m.saturating_mul(n).saturating_mul(k) <= SMALL_WORK;
    if a.is_columnar() && c.is_columnar() {
        let short = n.max(k) <= UNPACKED && m <= UNPACKED_ROWS;
        if !tiny && n > THIN / 2 && short && tiles::stays_cached(a) {
            return tiles::product(alpha, a.into(), b.t().into(), beta, c);
        }
        if tiny || (k <= THIN && n <= 4 * THIN) {
            return small(alpha, a, b, beta, c);
        }
        if n <= THIN / 2 {
            for at in (0..k).step_by(STREAMS) {
                let (len, beta) = (STREAMS.min(k - at), if at == 0 { beta } else { T::one() });
                small(alpha, a.columns(at, len), b.block(at, 0, len, n), beta, c);
            }
            return;
        }
    } else if simd::has_kernel(a, b, c) && (n <= THIN / 2 || (m <= 2 * THIN && k >= 8 * THIN)) {
        return small(alpha, a, b, beta, c);
    }
    let crowded = (b.strides()[0].unsigned_abs() * size_of::<T>()).is_multiple_of(CROWDED_STRIDE);
    let depth = k.min(256);
    let width =
        n.div_ceil(n.div_ceil(COPY_BYTES / size_of::<T>() / 256)).next_multiple_of(8).min(n);
    let copy = (crowded && m >= 128 && k >= 32).then(|| Scratch::new(depth + 8, width).ok());
    let Some(mut copy) = copy.flatten() else { return by_faer(alpha, a, b, beta, c, 1) };
    for j in (0..n).step_by(width) {
        for at in (0..k).step_by(depth) {
            let (rows, cols) = (depth.min(k - at), width.min(n - j));
            let (part, beta) =
                (copy.mat().block(0, 0, rows, cols), if at == 0 { beta } else { T::one() });
            part.copy_from(b.block(at, j, rows, cols));
            by_faer(alpha, a.columns(at, rows), part, beta, c.columns(j, cols), 1);
        }
    }
}

fn by_faer<T: Field>(
    alpha: T,
    a: Mat<'_, T>,
    b: Mat<'_, T>,
    beta: T,
    c: Mat<'_, T>,
    threads: usize,
) {
    assert!(a.rows() == c.rows() && b.cols() == c.cols() && a.cols() == b.rows() && !c.is_conj());
    if !beta.is_zero() && !beta.is_one() {
        for j in 0..c.cols() {
            scale(c.down(0, j), beta);
        }
    }
    let [a, b, c] = [a, b, c].map(|x| {
        let (shape, [down, across]) = ([x.rows(), x.cols()], x.strides());
        // The stride of a side of length one is arbitrary, but faer picks its kernels by it.
        let strides = match shape {
            [1, 1] => [1, 1],
            [1, n] => [if across == 1 { n as isize } else { 1 }, across],
            [m, 1] => [down, if down == 1 { m as isize } else { 1 }],
            _ => [down, across],
        };
        Strided { ptr: x.address(0, 0), shape, strides, conj: x.is_conj() }
    });
    // SAFETY: the views are valid, and no caller lets `c` overlap an input.
    unsafe { T::product(&Product { alpha, a, b, c, add: !beta.is_zero(), threads }) }
}

/// The lower triangle of `c = alpha·a·b + beta·c`; the other is not touched.
///
/// faer's own triangular product is not used, because it writes above the diagonal at some sizes.
pub(crate) fn lower<T: Field>(
    alpha: T,
    a: Mat<'_, T>,
    b: Mat<'_, T>,
    beta: T,
    c: Mat<'_, T>,
    threads: usize,
) {
    let (n, k) = (c.rows(), a.cols());
    let threads = worth(threads, work(n, n, k) / 2);
    let half = threads.div_ceil(2);
    if let Some(mut sum) = (threads > 1).then(|| partial_sum::<T>(n, n, k, threads)).flatten() {
        let cut = share(k, threads);
        let (sum, (a0, a1), (b0, b1)) = (sum.mat(), a.split_cols(cut), b.split_rows(cut));
        join(threads, &mut || lower(alpha, a0, b0, beta, c, threads - half), &mut || {
            lower(alpha, a1, b1, T::zero(), sum, half);
        });
        return add(sum, c, true);
    }
    if n <= DIAGONAL_BLOCK {
        return diagonal_block(alpha, a, b, beta, c);
    }
    let h = halve(n, 16);
    let ((a0, a1), (b0, b1)) = (a.split_rows(h), b.split_cols(h));
    join(threads, &mut || gemm(alpha, a1, b0, beta, c.block(h, 0, n - h, h), half), &mut || {
        let quarter = half.div_ceil(2);
        join(
            threads,
            &mut || lower(alpha, a0, b0, beta, c.block(0, 0, h, h), quarter),
            &mut || {
                lower(alpha, a1, b1, beta, c.tail(h, h), quarter);
            },
        );
    });
}

#[inline(never)]
fn diagonal_block<T: Field>(alpha: T, a: Mat<'_, T>, b: Mat<'_, T>, beta: T, c: Mat<'_, T>) {
    let (n, mut room) = (c.rows(), [MaybeUninit::<T>::uninit(); DIAGONAL_BLOCK * DIAGONAL_BLOCK]);
    // SAFETY: the room is large enough, and the product writes each entry before it is read.
    let whole = unsafe { Mat::new(&Operand::matrix(room[..n * n].as_mut_ptr().cast::<T>(), n, n)) };
    alone(alpha, a, b, T::zero(), whole);
    for j in 0..n {
        let (new, old) = (whole.down(j, j), c.down(j, j));
        if beta.is_zero() {
            old.copy_from(new);
        } else {
            (0..n - j).for_each(|i| old.set(i, 0, new.get(i, 0) + beta * old.get(i, 0)));
        }
    }
}

/// The lower triangle of `c = alpha·a·aᴴ + beta·c`, with a diagonal that is exactly real.
pub(crate) fn herk<T: Field>(alpha: f64, a: Mat<'_, T>, beta: f64, c: Mat<'_, T>, threads: usize) {
    let make_real = || (0..c.rows()).for_each(|j| c.set(j, j, T::from_real(c.get(j, j).re())));
    if T::IS_COMPLEX && beta != 0.0 {
        make_real();
    }
    lower(T::from_f64(alpha), a, a.adjoint(), T::from_f64(beta), c, threads);
    if T::IS_COMPLEX {
        make_real();
    }
}

/// `xᴴ·y` for two columns.
pub(crate) fn dot<T: Field>(x: Mat<'_, T>, y: Mat<'_, T>) -> T {
    let mut sum = [T::zero()];
    small(T::one(), x.adjoint(), y, T::zero(), view(&mut sum, 1, 1));
    sum[0]
}

/// `y += factor·x` for two columns.
pub(crate) fn add_multiple<T: Field>(factor: T, x: Mat<'_, T>, y: Mat<'_, T>) {
    small(T::one(), x, view(&mut [factor], 1, 1), T::one(), y);
}
