//! `L·D·Lᴴ` with Bunch and Kaufman's pivots.

use orthant_core::{Real, Result};
use orthant_host::simd::{Mat, abs1, divide, safe_reciprocal};

use super::{interchange, swap_earlier_panels, swap_rows};
use crate::level1::{largest_row, scale};
use crate::scratch::Scratch;
use crate::{Field, gemm};

/// The columns of a panel. A wider one speeds up the product and slows down the search.
const PANEL: usize = 48;

/// `(1 + √17) / 8`, which gives both sizes of pivot the same bound on growth.
const ALPHA: f64 = 0.640_388_203_202_207_6;

pub(super) fn factor<T: Field>(
    a: Mat<'_, T>,
    below: Mat<'_, T>,
    perm: &mut [usize],
    threads: usize,
) -> Result<()> {
    let n = a.rows();
    let mut products = Scratch::<T>::new(n, PANEL.min(n) + 1)?;
    let (mut pivots, mut ends, mut start) = (perm.to_vec(), Vec::new(), 0);
    below.clear();
    while start < n {
        let panel = Panel { a: a.tail(start, start), w: products.mat().tail(start, 0) };
        let mut k = 0;
        while k < PANEL.min(n - start) {
            let (order, pivot) = panel.choose(k);
            let last = k + order - 1;
            interchange(panel.a, last, pivot);
            swap_rows(panel.w.columns(0, last + 1), last, pivot);
            pivots[start + last] = start + pivot;
            if order == 1 {
                panel.eliminate_one(k);
            } else {
                below.set(start + k, 0, panel.eliminate_two(k));
            }
            k += order;
        }
        let (l, w) = (panel.a.columns(0, k).tail(k, 0), panel.w.columns(0, k).tail(k, 0));
        start += k;
        ends.push(start);
        if start < n {
            gemm::lower(-T::one(), l, w.adjoint(), T::one(), a.tail(start, start), threads);
        }
    }
    swap_earlier_panels(a, &ends, &pivots, threads);
    pivots.iter().enumerate().for_each(|(i, &p)| perm.swap(i, p));
    Ok(())
}

/// What is left of the matrix, and `L·D` for the columns that this panel has finished.
struct Panel<'a, T> {
    a: Mat<'a, T>,
    w: Mat<'a, T>,
}

impl<T: Field> Panel<'_, T> {
    /// Puts column `col`, as it is after `k` steps, in column `to` of `w`. Gives the size of its
    /// diagonal entry, and the row and size of the largest other one.
    fn update(&self, k: usize, col: usize, to: usize) -> (f64, usize, f64) {
        let (a, w, column) = (self.a, self.w, self.w.down(k, to));
        w.block(k, to, col - k, 1).copy_from(a.block(col, k, 1, col - k).adjoint());
        w.down(col, to).copy_from(a.down(col, col));
        if k > 0 {
            gemm::subtract(a.columns(0, k).tail(k, 0), w.block(col, 0, 1, k).adjoint(), column, 1);
        }
        let diagonal = w.get(col, to).re();
        w.set(col, to, T::zero());
        let row = k + largest_row(column);
        let largest = abs1(w.get(row, to)).to_f64();
        w.set(col, to, T::from_real(diagonal));
        (diagonal.to_f64().abs(), row, largest)
    }

    /// The order of the next pivot, and the row that becomes its last. Its columns are left in `w`.
    fn choose(&self, k: usize) -> (usize, usize) {
        let (diagonal, row, largest) = self.update(k, k, k);
        // With NaN, which comes only from an overflow, any pivot will do.
        let doubtful = diagonal < ALPHA * largest;
        if !doubtful {
            return (1, k);
        }
        let (other, _, across) = self.update(k, row, k + 1);
        if diagonal > 0.0 && diagonal >= ALPHA * largest * (largest / across) {
            (1, k)
        } else if other >= ALPHA * across {
            self.w.down(k, k).copy_from(self.w.down(k, k + 1));
            (1, row)
        } else {
            (2, row)
        }
    }

    fn eliminate_one(&self, k: usize) {
        let (pivot, l) = (self.w.get(k, k), self.a.down(k + 1, k));
        self.a.down(k, k).copy_from(self.w.down(k, k));
        match safe_reciprocal(pivot) {
            Some(factor) => scale(l, factor),
            None if pivot.is_zero() => {}
            None => (0..l.rows()).for_each(|i| l.set(i, 0, divide(l.get(i, 0), pivot))),
        }
    }

    /// Gives the entry below the pivot's diagonal, by whose size all is divided to stay in range.
    fn eliminate_two(&self, k: usize) -> T {
        let (a, w) = (self.a, self.w);
        let (first, below, second) = (w.get(k, k), w.get(k + 1, k), w.get(k + 1, k + 1));
        let size = T::from_real(below.abs());
        let [p, u, q] = [first, below, second].map(|x| divide(x, size));
        let determinant = size * (p * q - T::one());
        let reciprocal = safe_reciprocal(determinant);
        let over = |x: T| reciprocal.map_or_else(|| divide(x, determinant), |factor| x * factor);
        for i in k + 2..a.rows() {
            let (x, y) = (w.get(i, k), w.get(i, k + 1));
            a.set(i, k, over(x * q - y * u));
            a.set(i, k + 1, over(y * p - x * u.conj()));
        }
        a.set(k, k, first);
        a.set(k + 1, k, T::zero());
        a.set(k + 1, k + 1, second);
        below
    }
}
