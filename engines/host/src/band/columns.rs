//! The addresses of a structured matrix's entries, and the two passes over a part of a column.

use std::ops::Range;

use bytemuck::Zeroable;
use orthant_core::call::Band;
use orthant_core::{Real, Scalar, Scheme};
use pulp::{Arch, Simd, WithSimd};

use crate::simd::Vector;

/// Shorter runs do not pay for the call that picks an instruction set.
pub(super) const SHORT: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Columns<T> {
    pub scheme: Scheme,
    origin: *mut T,
    step: isize,
    curve: isize,
}

impl<T> Columns<T> {
    #[inline(always)]
    pub fn new(a: &Band) -> Self {
        let [origin, step, curve] = a.scheme.addressing(a.entries.ld().unwrap_or(0));
        let origin = a.entries.ptr.cast::<T>().wrapping_offset(origin);
        Self { scheme: a.scheme, origin, step, curve }
    }

    /// Where row zero of column `j` would lie. Only the stored rows may be followed.
    #[inline(always)]
    pub fn column(&self, j: usize) -> *mut T {
        let bend = if self.curve == 0 { 0 } else { self.curve * (j * (j + 1) / 2) as isize };
        self.origin.wrapping_offset(self.step * j as isize + bend)
    }

    #[inline(always)]
    pub fn at(&self, i: usize, j: usize) -> *mut T {
        self.column(j).wrapping_add(i)
    }

    /// The stored rows of column `j` of a square, one-sided matrix, less the diagonal.
    #[inline(always)]
    pub fn beside_diagonal(&self, j: usize) -> Range<usize> {
        let rows = self.scheme.rows_in(j);
        if self.scheme.upper == 0 { j + 1..rows.end } else { rows.start..j }
    }
}

#[inline(always)]
pub(super) fn conj_if<T: Vector>(conj: bool, x: T) -> T {
    if conj { x.conj() } else { x }
}

#[inline(always)]
pub(super) fn over_real<T: Scalar>(x: T, by: T::Real) -> T {
    T::from_parts((x.re() / by).to_f64(), (x.im() / by).to_f64())
}

/// Some rows of a column, perhaps conjugated. Other columns meet it at the same rows.
#[derive(Clone, Copy)]
pub(super) struct Run<T> {
    column: *const T,
    start: usize,
    len: usize,
    conj: bool,
}

impl<T: Vector> Run<T> {
    #[inline(always)]
    pub fn new(column: *const T, rows: Range<usize>, conj: bool) -> Self {
        Self { column, start: rows.start, len: rows.len(), conj: T::IS_COMPLEX && conj }
    }

    /// `y += factor·self`.
    ///
    /// # Safety
    /// These rows of both columns are valid and apart.
    #[inline(always)]
    pub unsafe fn add_to(self, factor: T, y: *mut T) {
        if self.len >= SHORT {
            return dispatch(AddTo(self, factor, y));
        }
        for i in self.start..self.start + self.len {
            // SAFETY: the caller vouches for the rows.
            unsafe { *y.wrapping_add(i) += self.get(i) * factor };
        }
    }

    /// The sum of `self·x`.
    ///
    /// # Safety
    /// These rows of both columns are valid.
    #[inline(always)]
    pub unsafe fn dot(self, x: *const T) -> T {
        if self.len >= SHORT {
            return dispatch(Dot(self, x));
        }
        // SAFETY: the caller vouches for the rows.
        let term = |i: usize| unsafe { self.get(i) * *x.wrapping_add(i) };
        (self.start..self.start + self.len).map(term).reduce(|a, b| a + b).unwrap_or_default()
    }

    #[inline(always)]
    unsafe fn get(&self, i: usize) -> T {
        // SAFETY: the caller vouches for the row.
        conj_if(self.conj, unsafe { *self.column.wrapping_add(i) })
    }

    /// `sum` plus the register from row `i` on times `x`.
    #[inline(always)]
    unsafe fn fma<S: Simd>(&self, s: S, i: usize, x: T::V<S>, sum: T::V<S>) -> T::V<S> {
        // SAFETY: the caller vouches for the rows.
        let a = unsafe { T::load(s, self.column.wrapping_add(i)) };
        if T::IS_COMPLEX && self.conj { T::conj_fma(s, a, x, sum) } else { T::fma(s, a, x, sum) }
    }
}

#[inline(never)]
fn dispatch<W: WithSimd>(work: W) -> W::Output {
    Arch::new().dispatch(work)
}

struct AddTo<T>(Run<T>, T, *mut T);

impl<T: Vector> WithSimd for AddTo<T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let (Self(run, factor, y), lanes) = (self, T::lanes::<S>());
        let (factors, whole) = (T::splat(s, factor), run.len / lanes);
        // SAFETY: `add_to` has its caller's word for these rows.
        unsafe {
            for i in (0..whole).map(|i| run.start + i * lanes) {
                let to = y.wrapping_add(i);
                T::store(s, to, run.fma(s, i, factors, T::load(s, to)));
            }
            for i in run.start + whole * lanes..run.start + run.len {
                *y.wrapping_add(i) += run.get(i) * factor;
            }
        }
    }
}

struct Dot<T>(Run<T>, *const T);

impl<T: Vector> WithSimd for Dot<T> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) -> T {
        let (Self(run, x), lanes) = (self, T::lanes::<S>());
        let (mut sums, mut i, end) = ([T::V::<S>::zeroed(); 4], run.start, run.start + run.len);
        // SAFETY: `dot` has its caller's word for these rows.
        unsafe {
            while i + 4 * lanes <= end {
                for sum in &mut sums {
                    *sum = run.fma(s, i, T::load(s, x.wrapping_add(i)), *sum);
                    i += lanes;
                }
            }
            let one = T::splat(s, T::one());
            let mut sum = sums[0];
            for &other in &sums[1..] {
                sum = T::fma(s, other, one, sum);
            }
            while i + lanes <= end {
                sum = run.fma(s, i, T::load(s, x.wrapping_add(i)), sum);
                i += lanes;
            }
            let mut total = T::total(s, sum);
            for i in i..end {
                total += run.get(i) * *x.wrapping_add(i);
            }
            total
        }
    }
}
