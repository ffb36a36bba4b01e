//! Householder reflections `H = I − tau·v·vᴴ`, singly and in blocks.

use bytemuck::Zeroable;
use orthant_core::{Real, Result, c64};
use orthant_host::simd::{Mat, abs1};
use pulp::{Arch, Simd, WithSimd};

use crate::Field;
use crate::gemm::{self, assign, dot, subtract};
use crate::level1::{largest_row, scale};
use crate::scratch::{Scratch, view};
use crate::split::{pieces, worth};

/// The least sum of squares that underflow cannot have harmed.
pub(crate) fn safe_square<T: Field>() -> f64 {
    T::Real::MIN_POSITIVE.to_f64() / T::DTYPE.epsilon().powi(2)
}

/// Turns the column `x` into a real `beta` followed by the tail of `v`, such that `Hᴴ·x` is `beta`
/// above zeros. Returns `tau`. No remainder is too small to count.
pub(crate) fn reflect<T: Field>(x: Mat<'_, T>) -> T {
    let tail = x.down(1, 0);
    let (head, rest) = (x.get(0, 0).widen(), dot(tail, tail).widen().re);
    let (square, safe) = (head.norm_sqr() + rest, safe_square::<T>());
    if rest == 0.0 && head.im == 0.0 && (0..tail.rows()).all(|i| tail.get(i, 0).is_zero()) {
        return T::zero();
    }
    if (safe..1.0 / safe).contains(&square) {
        return finish(x, head, square, 1.0);
    }
    // Two powers of two bring the largest entry near one, even from the subnormal range.
    let largest = abs1(x.get(largest_row(x), 0)).to_f64();
    let step = (-0.5 * largest.log2()).round().exp2();
    scale(x, T::from_f64(step));
    scale(x, T::from_f64(step));
    finish(x, x.get(0, 0).widen(), dot(x, x).widen().re, 1.0 / step)
}

fn finish<T: Field>(x: Mat<'_, T>, head: c64, square: f64, back: f64) -> T {
    let beta = -square.sqrt().copysign(head.re);
    let factor = if T::IS_COMPLEX { (head - beta).inv() } else { (1.0 / (head.re - beta)).into() };
    scale(x.down(1, 0), T::from_parts(factor.re, factor.im));
    x.set(0, 0, T::from_f64(beta * back * back));
    T::from_parts((beta - head.re) / beta, -head.im / beta)
}

/// `b = H·b`, where `tail` is `v` without its leading one.
pub(crate) fn apply_one<T: Field>(tail: Mat<'_, T>, tau: T, b: Mat<'_, T>) {
    assert!(
        tail.is_columnar() && b.is_columnar() && tail.cols() == 1 && tail.rows() + 1 == b.rows()
    );
    if !tau.is_zero() {
        Arch::new().dispatch(Reflection { tail, tau, b });
    }
}

struct Reflection<'a, T> {
    tail: Mat<'a, T>,
    tau: T,
    b: Mat<'a, T>,
}

impl<T: Field> WithSimd for Reflection<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let n = self.b.cols();
        for j in 0..n / 4 {
            self.columns::<S, 4>(s, 4 * j);
        }
        for j in n / 4 * 4..n {
            self.columns::<S, 1>(s, j);
        }
    }
}

impl<T: Field> Reflection<'_, T> {
    /// Reads `N` columns twice, while they are still in the cache.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn columns<S: Simd, const N: usize>(&self, s: S, j: usize) {
        /// Registers that are summed before the sum is put aside, to bound its rounding error.
        const PIECE: usize = 256;
        let (v, len, lanes) = (self.tail.address(0, 0), self.tail.rows(), T::lanes::<S>());
        let (short, zero) = (len % lanes, T::V::<S>::zeroed());
        let mask = T::first(s, short);
        // A single row may have any row stride.
        let columns: [*mut T; N] =
            std::array::from_fn(|q| self.b.address(0, j + q).wrapping_add(1));
        // SAFETY: the columns are as long as the tail, after one entry more. The short register
        // comes first, so that the others have the same place for each reflection.
        unsafe {
            let (first, mut sums, mut factors) = (T::load_some(s, mask, v), [zero; N], [zero; N]);
            let mut totals = [T::zero(); N];
            for q in 0..N {
                sums[q] = T::conj_fma(s, first, T::load_some(s, mask, columns[q]), zero);
            }
            let mut i = short;
            loop {
                let end = len.min(i + PIECE * lanes);
                while i < end {
                    let x = T::load(s, v.add(i));
                    for q in 0..N {
                        sums[q] = T::conj_fma(s, x, T::load(s, columns[q].add(i)), sums[q]);
                    }
                    i += lanes;
                }
                for q in 0..N {
                    totals[q] += T::total(s, std::mem::replace(&mut sums[q], zero));
                }
                if i == len {
                    break;
                }
            }
            for q in 0..N {
                let top = columns[q].sub(1);
                let change = -self.tau * (totals[q] + *top);
                factors[q] = T::splat(s, change);
                let head = T::fma(s, first, factors[q], T::load_some(s, mask, columns[q]));
                T::store_some(s, mask, columns[q], head);
                *top += change;
            }
            for i in (0..len / lanes).map(|i| short + i * lanes) {
                let x = T::load(s, v.add(i));
                for q in 0..N {
                    let to = columns[q].add(i);
                    T::store(s, to, T::fma(s, x, factors[q], T::load(s, to)));
                }
            }
        }
    }
}

/// Copies the triangle atop the reflections `v`, with its ones and zeros.
pub(crate) fn unit_top<T: Field>(v: Mat<'_, T>, top: Mat<'_, T>) {
    let k = v.cols();
    top.set_identity();
    (0..k).for_each(|j| top.down(j + 1, j).copy_from(v.block(j + 1, j, k - j - 1, 1)));
}

/// The `T` for which the product of the reflections is `I − V·T·Vᴴ`, from `VᴴV`.
pub(crate) fn triangular_factor<T: Field>(gram: Mat<'_, T>, tau: Mat<'_, T>, t: Mat<'_, T>) {
    t.clear();
    for j in 0..t.cols() {
        let (tau, column) = (tau.get(j, 0), t.block(0, j, j, 1));
        gemm::small(-tau, t.block(0, 0, j, j), gram.block(0, j, j, 1), T::zero(), column);
        t.set(j, j, tau);
    }
}

/// A product of reflections as `I − V·T·Vᴴ`. Only the unit triangle atop `V` is copied.
pub(crate) struct Block<T> {
    /// The top of `V`, then `T`, then `VᴴV`.
    squares: Scratch<T>,
    /// Two products of `Vᴴ` with some columns.
    sums: Scratch<T>,
    columns: usize,
}

impl<T: Field> Block<T> {
    /// Room for up to `width` reflections, to be applied to up to `columns` columns at a time.
    pub(crate) fn new(width: usize, columns: usize) -> Result<Self> {
        let columns = columns.max(1);
        Ok(Self {
            squares: Scratch::new(width, 3 * width)?,
            sums: Scratch::new(width, 2 * columns)?,
            columns,
        })
    }

    /// Takes the reflections below the diagonal of `v`.
    pub(crate) fn load(&mut self, v: Mat<'_, T>, tau: Mat<'_, T>, threads: usize) {
        let k = v.cols();
        let squares = view(&mut self.squares, k, 3 * k);
        let [top, t, gram] = [0, 1, 2].map(|i| squares.columns(i * k, k));
        unit_top(v, top);
        let below = v.tail(k, 0);
        assign(top.adjoint(), top, gram, 1);
        gemm::gemm(T::one(), below.adjoint(), below, T::one(), gram, threads);
        triangular_factor(gram, tau, t);
    }

    /// Multiplies `b` by the product of the loaded reflections `v`, or by its adjoint.
    pub(crate) fn apply(&mut self, v: Mat<'_, T>, adjoint: bool, b: Mat<'_, T>, threads: usize) {
        let k = v.cols();
        let ((top, t), below) = (view(&mut self.squares, k, 2 * k).split_cols(k), v.tail(k, 0));
        let t = if adjoint { t.adjoint() } else { t };
        for start in (0..b.cols()).step_by(self.columns) {
            let len = self.columns.min(b.cols() - start);
            let (w, tw) = view(&mut self.sums, k, 2 * len).split_cols(len);
            let b = b.columns(start, len);
            let work = |j, len, threads| {
                let (w, tw) = (w.columns(j, len), tw.columns(j, len));
                let (b0, b1) = b.columns(j, len).split_rows(k);
                assign(top.adjoint(), b0, w, 1);
                gemm::gemm(T::one(), below.adjoint(), b1, T::one(), w, threads);
                assign(t, w, tw, 1);
                subtract(top, tw, b0, 1);
                subtract(below, tw, b1, threads);
            };
            let threads = worth(threads, 2 * b.rows() * len * k);
            if threads > 1 && len >= 48 * threads {
                pieces(len, threads, &|_, j, len| work(j, len, 1));
            } else {
                work(0, len, threads);
            }
        }
    }
}
