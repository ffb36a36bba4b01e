//! Products that take less time than a call to a library.

use std::array;

use orthant_core::call::Gemm;
use orthant_core::{Dtype, Operand, Real, with_scalar};

use super::simd::{self, Mat, Vector};

/// The longest side at which our kernel beats both faer's and MKL's.
const SIDE: usize = 16;

/// Whether [`products`] is the quickest way.
#[inline]
pub(super) fn is_tiny(Gemm { a, b, c, .. }: &Gemm) -> bool {
    let longest = c.rows.max(c.cols).max(a.cols);
    let by_columns = |x: &Operand| (x.row_stride == 1 || x.rows == 1) && !x.conj;
    // Other layouts go entry by entry.
    longest <= 4 || (longest <= SIDE && (by_columns(a) || (by_columns(b) && c.cols <= 4)))
}

/// Multiplies item after item.
///
/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
#[inline]
pub(super) unsafe fn products(gemm: &Gemm) {
    let Gemm { a, c, .. } = gemm;
    let is_square = c.rows == c.cols && c.rows == a.cols && a.row_stride == 1;
    // SAFETY: each arm names the type and the order that the operands have.
    unsafe {
        match (c.dtype, if is_square { c.rows } else { 0 }) {
            (Dtype::F64, 4) => squares::<f64, 4>(gemm),
            (Dtype::F64, 3) => squares::<f64, 3>(gemm),
            (Dtype::F64, 2) => squares::<f64, 2>(gemm),
            (Dtype::F32, 4) => squares::<f32, 4>(gemm),
            (Dtype::F32, 3) => squares::<f32, 3>(gemm),
            (Dtype::F32, 2) => squares::<f32, 2>(gemm),
            (dtype, _) => with_scalar!(dtype, T => any_shape::<T>(gemm), ()),
        }
    }
}

/// Straight-line code, which is done before a choice of instruction set could pay.
///
/// # Safety
/// As for [`products`]; the items are N×N and hold `R`, and `a` is column-major.
#[inline(never)]
unsafe fn squares<R: Real, const N: usize>(Gemm { alpha, a, b, beta, c }: &Gemm) {
    let (alpha, beta) = (R::from_f64(alpha.re), R::from_f64(beta.re));
    for item in 0..c.items {
        // SAFETY: the indices lie inside the items, and the columns of `a` and `c` are contiguous.
        unsafe {
            let (a, b, c) =
                (Mat::<R>::item(a, item), Mat::<R>::item(b, item), Mat::<R>::item(c, item));
            let a: [[R; N]; N] = array::from_fn(|k| *a.address(0, k).cast());
            for j in 0..N {
                let to = c.address(0, j).cast::<[R; N]>();
                let mut sums: [R; N] = array::from_fn(|i| a[0][i] * b.read(0, j));
                for (k, column) in a.iter().enumerate().skip(1) {
                    sums = array::from_fn(|i| sums[i] + column[i] * b.read(k, j));
                }
                *to = if beta.is_zero() {
                    array::from_fn(|i| alpha * sums[i])
                } else {
                    array::from_fn(|i| alpha * sums[i] + beta * (*to)[i])
                };
            }
        }
    }
}

/// # Safety
/// As for [`products`], and the operands hold `T`.
#[inline(never)]
unsafe fn any_shape<T: Vector>(Gemm { alpha, a, b, beta, c }: &Gemm) {
    let (alpha, beta) = (T::from_parts(alpha.re, alpha.im), T::from_parts(beta.re, beta.im));
    for item in 0..c.items {
        // SAFETY: the operands hold `T`, and the product writes only `c`.
        let (a, b, c) = unsafe { (Mat::item(a, item), Mat::item(b, item), Mat::item(c, item)) };
        simd::product(alpha, a, b, beta, c);
    }
}
