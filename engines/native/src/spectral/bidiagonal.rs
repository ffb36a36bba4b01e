//! The reduction of a matrix to a real upper bidiagonal one.
//!
//! Memory bounds the speed, so each step reads the trailing matrix once, not twice: while a group
//! of columns is in the cache it yields its part of the next row, and is multiplied by that part.

use orthant_core::Result;
use orthant_host::simd::{Mat, divide};

use super::{correct, panel_width};
use crate::Field;
use crate::gemm::{self, add_multiple, small};
use crate::level1::scale;
use crate::reflector::{reflect, safe_square};
use crate::scratch::Scratch;
use crate::split::{pieces, worth};

/// The bytes of a group of columns: what stays in the L1 cache.
const GROUP_BYTES: usize = 24 << 10;

/// `a = Q·B·Pᴴ`, where `B` has `d` on its diagonal and `e` above it. `Q` is left in `a` in the form
/// of a QR factorisation, and `P` likewise in the transpose of its columns after the first.
pub(super) fn reduce<T: Field>(
    a: Mat<'_, T>,
    d: &mut [f64],
    e: &mut [f64],
    left_tau: Mat<'_, T>,
    right_tau: Mat<'_, T>,
    threads: usize,
) -> Result<()> {
    let (m, n, one) = (a.rows(), a.cols(), T::one());
    let (width, threads) = (panel_width(n).min(n), threads.min(n));
    // Within a panel the matrix is `a − left·rightᴴ`.
    let (mut left, mut right) =
        (Scratch::new(m, 2 * width + threads)?, Scratch::new(n, 2 * width)?);
    let ((left, partial), right) = (left.mat().split_cols(2 * width), right.mat());
    for start in (0..n).step_by(width) {
        let end = n.min(start + width);
        for j in start..end {
            let c = 2 * (j - start);
            let (l, r) = (left.block(j, 0, m - j, c), right.block(j, 0, n - j, c));
            let column = a.down(j, j);
            small(-one, l, r.block(0, 0, 1, c).adjoint(), one, column);
            let tau = reflect(column);
            left_tau.set(j, 0, tau);
            d[j] = column.get(0, 0).widen().re;
            if j + 1 == n {
                return Ok(());
            }

            let (v, x) = (left.down(j, c), left.down(j + 1, c + 1));
            let (y, u) = (right.down(j + 1, c), right.down(j + 1, c + 1));
            let (rest, r) = (a.tail(j, j + 1), r.tail(1, 0));
            v.copy_from(column);
            v.set(0, 0, one);
            y.clear();
            correct(r, l, v, y);
            small(-one, r, l.block(0, 0, 1, c).adjoint(), T::zero(), u);
            Pass { a: rest, v, tau, y, row: u }.run(x, partial.tail(j + 1, 0));

            let head = u.get(0, 0);
            let tau = reflect(u);
            let beta = u.get(0, 0);
            right_tau.set(j, 0, tau);
            e[j] = beta.widen().re;
            u.set(0, 0, one);
            a.block(j, j + 1, 1, n - j - 1).t().copy_from(u);
            if tau.is_zero() {
                x.clear();
                continue;
            }
            let below = rest.tail(1, 0);
            if e[j] * e[j] > safe_square::<T>() {
                scale(x, divide(one, head - beta));
                add_multiple(one, below.down(0, 0), x);
            } else {
                // Products with so small a row may have underflowed.
                gemm::assign(below, u, x, threads);
            }
            correct(
                left.block(j + 1, 0, m - j - 1, c + 1),
                right.block(j + 1, 0, n - j - 1, c + 1),
                u,
                x,
            );
            scale(x, tau);
        }
        gemm::subtract(left.tail(end, 0), right.tail(end, 0).adjoint(), a.tail(end, end), threads);
    }
    Ok(())
}

/// One pass over `a`. It sets `y = tau·(y + aᴴ·v)`, then adds to `row` the adjoint of the first row
/// of `a − v·yᴴ`.
struct Pass<'a, T> {
    a: Mat<'a, T>,
    v: Mat<'a, T>,
    tau: T,
    y: Mat<'a, T>,
    row: Mat<'a, T>,
}

impl<T: Field> Pass<'_, T> {
    /// Also sets `x = a·row`, without the first row and column of `a`.
    fn run(&self, x: Mat<'_, T>, partial: Mat<'_, T>) {
        let (m, n) = (self.a.rows(), self.a.cols());
        let threads = worth(partial.cols(), 24 * m * n);
        x.clear();
        if threads == 1 {
            return self.columns(0, n, x);
        }
        partial.columns(0, threads).clear();
        pieces(n, threads, &|t, j, len| self.columns(j, j + len, partial.down(0, t)));
        (0..threads).for_each(|t| add_multiple(T::one(), partial.down(0, t), x));
    }

    fn columns(&self, start: usize, end: usize, x: Mat<'_, T>) {
        let Self { a, v, tau, y, row } = *self;
        let group = (GROUP_BYTES / size_of::<T>() / a.rows() / 4 * 4).max(4);
        for j in (start..end).step_by(group) {
            let len = group.min(end - j);
            small(tau, a.columns(j, len).adjoint(), v, tau, y.block(j, 0, len, 1));
            for k in j..j + len {
                row.set(k, 0, row.get(k, 0) + a.get(0, k).conj() - y.get(k, 0));
            }
            let (j, len) = if j == 0 { (1, len - 1) } else { (j, len) };
            small(T::one(), a.block(1, j, a.rows() - 1, len), row.block(j, 0, len, 1), T::one(), x);
        }
    }
}
