//! LU with partial pivoting, in panels that are factored by recursion on their columns.

mod leaf;

use std::ops::Range;
use std::ptr;
use std::sync::{PoisonError, RwLock};

use bytemuck::{cast_slice, cast_slice_mut};
use orthant_core::Result;
use orthant_host::simd::{Mat, prefetch};

use crate::bands::Bands;
use crate::scratch::Scratch;
use crate::split::{halve, pieces, worth};
use crate::sweep::{Room, Steps, Sweep, WIDEST};
use crate::triangular::Triangle;
use crate::{Field, gemm, tiles};
use leaf::{LEAF, leaf};

/// From this many bytes in a column on, the rows of the next columns are fetched ahead.
const FAR_BYTES: usize = 2048;

/// Factors `a`, applies its row swaps to `perm`, and returns their number.
pub(crate) fn factor<T: Field>(a: Mat<'_, T>, perm: &mut [usize], threads: usize) -> Result<usize> {
    let (m, k) = (a.rows(), a.rows().min(a.cols()));
    let mut pivots = Scratch::new(k, 1)?;
    let (square, rest) = a.split_cols(k);
    if Sweep::suits(m, k) {
        let sweep = Sweep::new(k, WIDEST, worth(threads, m * k * k / 3));
        let bytes = Bands::<T>::room(m - sweep.width, sweep.width) * size_of::<T>();
        sweep.run(&Panels { a: square, pivots: RwLock::new(&mut pivots) }, bytes)?;
    } else {
        recurse(square, &mut pivots, threads);
    }
    if rest.cols() > 0 {
        update(square, &pivots, rest, threads);
    }
    pivots.iter().enumerate().for_each(|(j, &p)| perm.swap(j, p));
    Ok(pivots.iter().enumerate().filter(|&(j, &p)| j != p).count())
}

struct Panels<'a, T> {
    a: Mat<'a, T>,
    /// Step `j` swaps rows `j` and `pivots[j]`.
    pivots: RwLock<&'a mut [usize]>,
}

impl<T: Field> Steps for Panels<'_, T> {
    fn factor(&self, panel: Range<usize>, room: &mut Room) -> Result<bool> {
        let (j, width) = (panel.start, panel.len());
        let (a, pivots) = (self.a.tail(j, j).columns(0, width), &mut [0; WIDEST][..width]);
        recurse(a, pivots, 1);
        Bands::pack(cast_slice_mut(room), width, 0, a.tail(width, 0));
        pivots.iter_mut().for_each(|p| *p += j);
        self.pivots.write().unwrap_or_else(PoisonError::into_inner)[panel].copy_from_slice(pivots);
        Ok(true)
    }

    fn update(&self, panel: Range<usize>, room: &Room, cols: Range<usize>) -> Result<()> {
        let (j, width) = (panel.start, panel.len());
        // A copy, so that the next panel need not wait for the lock.
        let pivots = &mut [0; WIDEST][..width];
        pivots.copy_from_slice(&self.pivots.read().unwrap_or_else(PoisonError::into_inner)[panel]);
        let right = self.a.columns(cols.start, cols.len());
        swap_rows(right, j, pivots);
        let (u, rest) = right.tail(j, 0).split_rows(width);
        unit_lower(self.a.block(j, j, width, width)).apply_left(u, 1);
        let l = Bands::packed(cast_slice(room), rest.rows(), width);
        tiles::product(-T::one(), l, u.t().into(), T::one(), rest);
        Ok(())
    }

    /// All later swaps at once, while a column is in the cache.
    fn finish(&self, panel: Range<usize>) {
        let pivots = self.pivots.read().unwrap_or_else(PoisonError::into_inner);
        swap_rows(self.a.columns(panel.start, panel.len()), panel.end, &pivots[panel.end..]);
    }
}

fn unit_lower<T>(a: Mat<'_, T>) -> Triangle<'_, T> {
    Triangle { a, upper: false, unit: true, inverse: true }
}

/// Factors a matrix that is not wide. Step `j` swaps rows `j` and `pivots[j]`.
fn recurse<T: Field>(a: Mat<'_, T>, pivots: &mut [usize], threads: usize) {
    if a.cols() <= LEAF {
        return leaf(a, pivots);
    }
    let h = halve(a.cols(), LEAF);
    let ((left, right), (first, second)) = (a.split_cols(h), pivots.split_at_mut(h));
    recurse(left, first, threads);
    update(left, first, right, threads);
    recurse(right.tail(h, 0), second, threads);
    second.iter_mut().for_each(|p| *p += h);
    pieces(h, worth(threads, 64 * h * second.len()), &|_, j, len| {
        swap_rows(left.columns(j, len), h, second);
    });
}

/// Carries the steps that factored `left` over to `right`.
fn update<T: Field>(left: Mat<'_, T>, pivots: &[usize], right: Mat<'_, T>, threads: usize) {
    let (h, n) = (left.cols(), right.cols());
    let (top, below) = left.split_rows(h);
    pieces(n, worth(threads, h * n * (64 + h / 2)), &|_, j, len| {
        swap_rows(right.columns(j, len), 0, pivots);
        unit_lower(top).apply_left(right.block(0, j, h, len), 1);
    });
    let (u, rest) = right.split_rows(h);
    gemm::subtract(below, u, rest, threads);
}

/// Swaps each row from `first` on with the row that `pivots` gives for it.
fn swap_rows<T: Field>(a: Mat<'_, T>, first: usize, pivots: &[usize]) {
    assert!(a.is_columnar() && first + pivots.len() <= a.rows());
    assert!(pivots.iter().all(|&p| p < a.rows()));
    let (n, rows) = (a.cols(), || (first..).zip(pivots.iter().copied()));
    let far = a.rows() * size_of::<T>() > FAR_BYTES;
    // SAFETY: the rows were checked above, and the columns exist.
    unsafe {
        for j in (0..n / 4).map(|j| 4 * j) {
            let (columns, later) = ([0, 1, 2, 3].map(|q| a.address(0, j + q)), 4 * a.strides()[1]);
            for (i, p) in rows() {
                // All loads come first, since a store delays loads a multiple of 4 KiB away.
                let held = columns.map(|x| (*x.wrapping_add(i), *x.wrapping_add(p)));
                for (x, (upper, lower)) in columns.into_iter().zip(held) {
                    (*x.wrapping_add(i), *x.wrapping_add(p)) = (lower, upper);
                    if far {
                        prefetch(x.wrapping_offset(later).wrapping_add(p), 1);
                    }
                }
            }
        }
        for j in n / 4 * 4..n {
            rows().for_each(|(i, p)| ptr::swap(a.address(i, j), a.address(p, j)));
        }
    }
}
