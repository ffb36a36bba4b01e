//! Unitary transformations of two or three rows or columns.

use orthant_core::c64;
use orthant_host::simd::Mat;
use pulp::{Arch, Simd, WithSimd};

use super::{narrow, size};
use crate::Field;

/// Divides numbers by the largest of them, so that their squares stay in range. Gives the divisor.
#[inline(always)]
pub(super) fn shrink<const N: usize>(x: [c64; N]) -> ([c64; N], f64) {
    let scale = x.iter().fold(0.0, |most, x| x.re.abs().max(x.im.abs()).max(most));
    (if scale == 0.0 { x } else { x.map(|x| x / scale) }, scale)
}

/// The matrix `G` with the rows `(c, s)` and `(−conj(s), c)`, where `c` is real.
#[derive(Clone, Copy)]
pub(super) struct Rotation<T> {
    pub(super) c: T,
    pub(super) s: T,
}

impl<T: Field> Rotation<T> {
    /// The rotation that turns `(f, g)` into a multiple of `(1, 0)`.
    pub(super) fn new(f: c64, g: c64) -> Self {
        if g == c64::ZERO {
            return Self { c: T::one(), s: T::zero() };
        }
        let ([f, g], _) = shrink([f, g]);
        let length = (f.norm_sqr() + g.norm_sqr()).sqrt();
        if !T::IS_COMPLEX {
            let length = length.copysign(f.re);
            return Self { c: T::from_f64(f.re / length), s: T::from_f64(g.re / length) };
        }
        let ([unit], scale) = shrink([f]);
        let norm = unit.norm_sqr().sqrt();
        let phase = if scale == 0.0 { c64::ONE } else { unit / norm };
        Self { c: T::from_f64(norm * scale / length), s: narrow(phase * g.conj() / length) }
    }

    /// `(x, y) = G·(x, y)` for each pair of entries of two columns.
    #[inline(never)]
    pub(super) fn mix(self, x: Mat<'_, T>, y: Mat<'_, T>) {
        assert!(x.rows() == y.rows() && x.cols() == 1 && y.cols() == 1);
        let Self { c, s } = self;
        if x.is_columnar() && y.is_columnar() {
            let columns = [x, y].map(|column| column.address(0, 0));
            let factors = [[c, s], [-s.conj(), c]];
            return Arch::new().dispatch(Combine { columns, len: x.rows(), factors });
        }
        for i in 0..x.rows() {
            let (first, second) = (x.get(i, 0), y.get(i, 0));
            x.set(i, 0, c * first + s * second);
            y.set(i, 0, c * second - s.conj() * first);
        }
    }

    /// Multiplies rows `i` and `i + 1` by `G` from the left.
    pub(super) fn rows(self, a: Mat<'_, T>, i: usize) {
        self.mix(a.t().columns(i, 1), a.t().columns(i + 1, 1));
    }

    /// Multiplies columns `j` and `j + 1` by `Gᴴ` from the right.
    pub(super) fn cols(self, a: Mat<'_, T>, j: usize) {
        Self { s: self.s.conj(), ..self }.mix(a.columns(j, 1), a.columns(j + 1, 1));
    }
}

/// `H = I − tau·v·vᴴ` of order three, where `v` starts with a one.
#[derive(Clone, Copy)]
pub(super) struct Reflection<T> {
    tau: T,
    tail: [T; 2],
}

impl<T: Field> Reflection<T> {
    /// The reflection for which `Hᴴ·x` is the returned number above two zeros.
    pub(super) fn new(x: [c64; 3]) -> (Self, T) {
        if size(x[1]) + size(x[2]) == 0.0 {
            return (Self { tau: T::zero(), tail: [T::zero(); 2] }, narrow(x[0]));
        }
        let (x, scale) = shrink(x);
        let beta = -x.iter().map(c64::norm_sqr).sum::<f64>().sqrt().copysign(x[0].re);
        let pivot = x[0] - beta;
        let factor = if T::IS_COMPLEX { pivot.inv() } else { pivot.re.recip().into() };
        let tail = [narrow(x[1] * factor), narrow(x[2] * factor)];
        (Self { tau: narrow(-pivot / beta), tail }, T::from_f64(beta * scale))
    }

    /// Multiplies three rows by `Hᴴ` from the left.
    #[inline(never)]
    pub(super) fn rows(self, a: Mat<'_, T>) {
        assert!(a.rows() == 3 && a.is_columnar());
        let ([v1, v2], tau) = (self.tail, self.tau.conj());
        let (t1, t2) = (tau * v1, tau * v2);
        for j in 0..a.cols() {
            // SAFETY: the column is three contiguous entries, which only this thread uses.
            let x = unsafe { &mut *a.address(0, j).cast::<[T; 3]>() };
            let sum = x[0] + v1.conj() * x[1] + v2.conj() * x[2];
            *x = [x[0] - sum * tau, x[1] - sum * t1, x[2] - sum * t2];
        }
    }

    /// Multiplies columns `j..j + 3` by `H` from the right.
    #[inline(never)]
    pub(super) fn cols(self, a: Mat<'_, T>, j: usize) {
        assert!(j + 3 <= a.cols() && a.is_columnar());
        let columns = [0, 1, 2].map(|k| a.address(0, j + k));
        Arch::new().dispatch(Reflect { columns, len: a.rows(), by: self });
    }
}

/// Replaces each of two contiguous columns by a combination of both.
struct Combine<T> {
    columns: [*mut T; 2],
    len: usize,
    factors: [[T; 2]; 2],
}

impl<T: Field> WithSimd for Combine<T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let ([x, y], [[a, b], [c, d]], lanes) = (self.columns, self.factors, T::lanes::<S>());
        let [va, vb, vc, vd] = [T::splat(s, a), T::splat(s, b), T::splat(s, c), T::splat(s, d)];
        let whole = self.len / lanes;
        // SAFETY: both columns have `len` entries.
        unsafe {
            for i in (0..whole).map(|i| i * lanes) {
                let (first, second) = (T::load(s, x.add(i)), T::load(s, y.add(i)));
                T::store(s, x.add(i), T::fma(s, first, va, T::times(s, second, vb)));
                T::store(s, y.add(i), T::fma(s, first, vc, T::times(s, second, vd)));
            }
            for i in whole * lanes..self.len {
                let (first, second) = (*x.add(i), *y.add(i));
                (*x.add(i), *y.add(i)) = (first * a + second * b, first * c + second * d);
            }
        }
    }
}

/// Multiplies three contiguous columns by a reflection.
struct Reflect<T> {
    columns: [*mut T; 3],
    len: usize,
    by: Reflection<T>,
}

impl<T: Field> WithSimd for Reflect<T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let ([x, y, z], Reflection { tau, tail: [v1, v2] }) = (self.columns, self.by);
        let (t0, t1, t2) = (-tau, -tau * v1.conj(), -tau * v2.conj());
        let (w1, w2, lanes) = (T::splat(s, v1), T::splat(s, v2), T::lanes::<S>());
        let (u0, u1, u2) = (T::splat(s, t0), T::splat(s, t1), T::splat(s, t2));
        let whole = self.len / lanes;
        // SAFETY: all three columns have `len` entries.
        unsafe {
            for i in (0..whole).map(|i| i * lanes) {
                let (x, y, z) = (x.add(i), y.add(i), z.add(i));
                let (a, b, c) = (T::load(s, x), T::load(s, y), T::load(s, z));
                let sum = T::fma(s, c, w2, T::fma(s, b, w1, a));
                T::store(s, x, T::fma(s, sum, u0, a));
                T::store(s, y, T::fma(s, sum, u1, b));
                T::store(s, z, T::fma(s, sum, u2, c));
            }
            for i in whole * lanes..self.len {
                let sum = *x.add(i) + *y.add(i) * v1 + *z.add(i) * v2;
                *x.add(i) += sum * t0;
                *y.add(i) += sum * t1;
                *z.add(i) += sum * t2;
            }
        }
    }
}
