//! The reduction of a Hermitian matrix to a real tridiagonal one.

use orthant_core::Result;
use orthant_host::simd::Mat;

use super::hemv::hemv;
use super::{correct, panel_width};
use crate::Field;
use crate::gemm::{self, add_multiple, dot};
use crate::level1::scale;
use crate::reflector::reflect;
use crate::scratch::Scratch;
use crate::split::{each, worth};

/// `a = Q·T·Qᴴ`. `T` has `d` on its diagonal and `e` beside it, and `Q` is left in the rows of `a`
/// after the first, in the form of a QR factorisation.
pub(super) fn reduce<T: Field>(
    a: Mat<'_, T>,
    d: &mut [f64],
    e: &mut [f64],
    tau: Mat<'_, T>,
    threads: usize,
) -> Result<()> {
    let (n, width) = (a.rows(), panel_width(a.rows()));
    // Within a panel the matrix is `a − left·rightᴴ`.
    let mut work = Scratch::new(n, 4 * width + threads)?;
    let (left, work) = work.mat().split_cols(2 * width);
    let (right, partial) = work.split_cols(2 * width);
    for start in (0..n).step_by(width) {
        let end = n.min(start + width);
        for j in start..end {
            let (c, len) = (2 * (j - start), n - j - 1);
            let (l, r) = (left.block(j, 0, n - j, c), right.block(j, 0, n - j, c));
            gemm::small(-T::one(), l, r.block(0, 0, 1, c).adjoint(), T::one(), a.down(j, j));
            d[j] = a.get(j, j).widen().re;
            if len == 0 {
                return Ok(());
            }
            let (x, v, w) = (a.down(j + 1, j), left.down(j + 1, c), left.down(j + 1, c + 1));
            let t = reflect(x);
            tau.set(j, 0, t);
            e[j] = x.get(0, 0).widen().re;
            v.copy_from(x);
            v.set(0, 0, T::one());
            w.clear();
            if !t.is_zero() {
                multiply(a.tail(j + 1, j + 1), v, w, partial.tail(j + 1, 0));
                correct(l.tail(1, 0), r.tail(1, 0), v, w);
                scale(w, t);
                add_multiple(T::from_f64(-0.5) * t * dot(w, v), v, w);
            }
            right.down(j + 1, c).copy_from(w);
            right.down(j + 1, c + 1).copy_from(v);
        }
        let (l, r) = (left.tail(end, 0), right.tail(end, 0));
        gemm::lower(-T::one(), l, r.adjoint(), T::one(), a.tail(end, end), threads);
    }
    Ok(())
}

/// `y += A·x`, on up to one thread for each column of `partial`.
fn multiply<T: Field>(a: Mat<'_, T>, x: Mat<'_, T>, y: Mat<'_, T>, partial: Mat<'_, T>) {
    let n = a.rows();
    let threads = worth(partial.cols(), 8 * n * n);
    if threads == 1 {
        return hemv(a, x, y);
    }
    // Each thread gets the same area of the triangle.
    let edge = |t: usize| n - (n as f64 * (1.0 - t as f64 / threads as f64).sqrt()) as usize;
    each(0..threads, &|t| {
        let j = edge(t);
        partial.down(0, t).clear();
        hemv(a.block(j, j, n - j, edge(t + 1) - j), x.down(j, 0), partial.down(j, t));
    });
    (0..threads).for_each(|t| add_multiple(T::one(), partial.down(0, t), y));
}
