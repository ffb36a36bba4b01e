//! Aggressive early deflation: finding the eigenvalues of a trailing window that have converged
//! although no entry below the diagonal shows it.

use orthant_core::{Result, c64};
use orthant_host::schur::joins;
use orthant_host::simd::Mat;

use super::blocks::{eigenvalues, swap};
use super::{hessenberg, multishift, negligible, size};
use crate::Field;
use crate::gemm::assign;
use crate::scratch::{Scratch, view};

/// Transforms the window `t`, which the entry `link` joins to the rest, and writes the transformation
/// to `u`. The end of `t` is then in Schur form and cut off.
///
/// Gives the new link and the eigenvalues that have not converged, or `None` if the window's own
/// iteration failed. If none has converged, `t` and `u` are of no use.
pub(super) fn deflate<T: Field>(
    t: Mat<'_, T>,
    u: Mat<'_, T>,
    link: T,
) -> Result<Option<(T, Vec<c64>)>> {
    u.set_identity();
    if !multishift::iterate(t, u, 1)? {
        return Ok(None);
    }
    let open = sift(t, u, link);
    let values = eigenvalues(t.block(0, 0, open, open));
    let link = if open == 0 || open == t.rows() { T::zero() } else { restore(t, u, link, open)? };
    Ok(Some((link, values)))
}

/// Moves the blocks that have not converged to the top, and gives their total order.
fn sift<T: Field>(t: Mat<'_, T>, u: Mat<'_, T>, link: T) -> usize {
    let (mut top, mut open) = (0, t.rows());
    let order_before = |end: usize, top: usize| 1 + usize::from(end > top + 1 && joins(t, end - 1));
    while top < open {
        let order = order_before(open, top);
        let mut k = open - order;
        let value = size(eigenvalues(t.block(k, k, order, order))[0]);
        let limit = T::DTYPE.epsilon() * if value == 0.0 { size(link) } else { value };
        if (k..open).all(|j| size(link) * size(u.get(0, j)) <= limit.max(negligible::<T>())) {
            open = k;
            continue;
        }
        while k > top {
            let above = order_before(k, top);
            k -= above;
            if !swap(t, u, k, [above, order]) {
                return open;
            }
        }
        top += order;
    }
    open
}

/// Takes the first `open` places, with the column that links them to the rest, back to Hessenberg
/// form. Gives what is left of that column.
fn restore<T: Field>(t: Mat<'_, T>, u: Mat<'_, T>, link: T, open: usize) -> Result<T> {
    let (n, mut squares) = (t.rows(), Scratch::new(open + 1, 2 * open + 2)?);
    let (bordered, q) = squares.mat().split_cols(open + 1);
    (0..open).for_each(|i| bordered.set(i + 1, 0, link * u.get(0, i).conj()));
    bordered.tail(1, 1).copy_from(t.block(0, 0, open, open));
    hessenberg::reduce(bordered, q, 1)?;
    t.block(0, 0, open, open).copy_from(bordered.tail(1, 1));

    let (q, right, mut room) =
        (q.tail(1, 1), t.block(0, open, open, n - open), Scratch::new(n, n)?);
    for (a, b, to) in [(q.adjoint(), right, right), (u.columns(0, open), q, u.columns(0, open))] {
        let product = view(&mut room, to.rows(), to.cols());
        assign(a, b, product, 1);
        to.copy_from(product);
    }
    Ok(bordered.get(1, 0))
}
