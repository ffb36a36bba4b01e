//! The Cholesky factorisation, in panels whose diagonal blocks are factored by recursion.

use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::{cast_slice, cast_slice_mut};
use orthant_core::{Real, Result, Scalar};
use orthant_host::simd::Mat;

use crate::bands::Bands;
use crate::rows::each;
use crate::scratch::view;
use crate::split::{halve, worth};
use crate::sweep::{Room, Steps, Sweep, WIDEST};
use crate::triangular::Triangle;
use crate::{Field, tiles};

/// The order at which the recursion ends, if the columns stay in the cache.
const BY_COLUMNS: usize = 128;

/// The columns that are then factored at a time.
const LEAF: usize = tiles::WIDEST;

/// Factors the lower triangle, or gives the index of the first pivot that is not positive.
pub(crate) fn factor<T: Field>(a: Mat<'_, T>, threads: usize) -> Result<Option<usize>> {
    let n = a.rows();
    if !Sweep::suits(n, n) {
        return Ok(recurse(a).err());
    }
    // Each column passes between the threads as often as in an LU, for half its work.
    let sweep = Sweep::new(n, WIDEST, worth(threads, n * n * n / 12));
    let steps = Panels { a, failure: OnceLock::new() };
    sweep.run(&steps, Bands::<T>::room(n - sweep.width, sweep.width) * size_of::<T>())?;
    Ok(steps.failure.into_inner())
}

struct Panels<'a, T> {
    a: Mat<'a, T>,
    failure: OnceLock<usize>,
}

impl<T: Field> Steps for Panels<'_, T> {
    fn factor(&self, panel: Range<usize>, room: &mut Room) -> Result<bool> {
        let (j, width) = (panel.start, panel.len());
        let (top, below) = self.a.tail(j, j).columns(0, width).split_rows(width);
        if let Err(index) = recurse(top) {
            self.failure.get_or_init(|| j + index);
            return Ok(false);
        }
        divide(below, top);
        Bands::pack(cast_slice_mut(room), width, 0, below);
        Ok(true)
    }

    fn update(&self, panel: Range<usize>, room: &Room, cols: Range<usize>) -> Result<()> {
        let c = self.a.tail(cols.start, cols.start).columns(0, cols.len());
        let l = Bands::packed(cast_slice(room), self.a.rows() - panel.end, panel.len());
        let l = l.rows_from(cols.start - panel.end, c.rows());
        tiles::subtract_lower(l, l.rows_from(0, c.cols()).conjugate(), c);
        Ok(())
    }
}

/// `b = b·l⁻ᴴ`.
fn divide<T: Field>(b: Mat<'_, T>, l: Mat<'_, T>) {
    Triangle { a: l.adjoint(), upper: true, unit: false, inverse: true }.apply_right(b, 1);
}

fn recurse<T: Field>(a: Mat<'_, T>) -> Result<(), usize> {
    let n = a.rows();
    if n <= LEAF || (n <= BY_COLUMNS && tiles::stays_cached(a)) {
        return by_columns(a);
    }
    let h = halve(n, LEAF);
    let (top, below, rest) = (a.block(0, 0, h, h), a.block(h, 0, n - h, h), a.tail(h, h));
    recurse(top)?;
    divide(below, top);
    tiles::subtract_lower(below.into(), Bands::from(below).conjugate(), rest);
    recurse(rest).map_err(|index| h + index)
}

/// Each group of columns gathers the share of all earlier ones, so each entry is written once.
fn by_columns<T: Field>(a: Mat<'_, T>) -> Result<(), usize> {
    let (n, mut sums) = (a.rows(), [[T::zero(); LEAF]; LEAF]);
    for j in (0..n).step_by(LEAF) {
        let (end, width) = (n.min(j + LEAF), LEAF.min(n - j));
        if j > 0 {
            let left = Bands::from(a.block(j, 0, width, j));
            let to = view(sums.as_flattened_mut(), LEAF, LEAF).block(0, 0, width, width);
            tiles::product(T::one(), left, left.conjugate(), T::zero(), to);
        }
        let reciprocals = leaf(a.block(j, j, width, width), &sums).map_err(|index| j + index)?;
        if end < n {
            let (top, below) = a.columns(0, end).split_rows(end);
            tiles::finish_solve(top.adjoint(), &reciprocals, below);
        }
    }
    Ok(())
}

/// Factors `a − sums` into `a`, and gives the reciprocals of the diagonal. It works on a copy of
/// constant order, so that the loops unroll.
#[allow(clippy::needless_range_loop)]
fn leaf<T: Field>(a: Mat<'_, T>, sums: &[[T; LEAF]; LEAF]) -> Result<[T; LEAF], usize> {
    let (n, mut l, mut reciprocals) = (a.rows(), [[T::zero(); LEAF]; LEAF], [T::zero(); LEAF]);
    each!(j in LEAF => if j < n {
        for i in j..LEAF {
            if i < n {
                l[j][i] = a.get(i, j) - sums[j][i];
            }
        }
        for k in 0..j {
            for i in j..LEAF {
                l[j][i] -= l[k][i] * l[k][j].conj();
            }
        }
        let pivot = l[j][j].re();
        if pivot.to_f64() <= 0.0 || pivot.to_f64().is_nan() {
            return Err(j);
        }
        let root = pivot.sqrt();
        reciprocals[j] = T::from_real(T::Real::from_f64(1.0) / root);
        a.set(j, j, T::from_real(root));
        for i in j + 1..LEAF {
            l[j][i] *= reciprocals[j];
            if i < n {
                a.set(i, j, l[j][i]);
            }
        }
    });
    Ok(reciprocals)
}
