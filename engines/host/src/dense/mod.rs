//! What stands before a library's routines: tiny matrices, and batches.

mod batch;
mod fold;
mod lanes;
pub mod simd;

use orthant_core::call::Gemm;
use orthant_core::{Call, Operand, Result, with_scalar};

use crate::{Routines, Threads};
use simd::{Mat, Vector};

/// The longest side of a single product that our kernel does faster than a library is called.
const TINY_PRODUCT: usize = 16;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
#[inline]
pub(crate) unsafe fn run(
    call: &Call<'_>,
    routines: &dyn Routines,
    threads: &Threads,
) -> Result<()> {
    // SAFETY: all have the contract of this function.
    unsafe {
        match call {
            Call::Gemm(gemm) if gemm.c.items == 1 && is_tiny(gemm) => {
                products(gemm);
                Ok(())
            }
            _ => batch::run(call, routines, threads),
        }
    }
}

/// Whether [`products`] is the quickest way.
#[inline]
fn is_tiny(Gemm { a, b, c, .. }: &Gemm) -> bool {
    let longest = c.rows.max(c.cols).max(a.cols);
    let by_columns = |x: &Operand| (x.row_stride == 1 || x.rows == 1) && !x.conj;
    // Other layouts go entry by entry.
    longest <= 4 || (longest <= TINY_PRODUCT && (by_columns(a) || (by_columns(b) && c.cols <= 4)))
}

/// Multiplies item after item with our own kernel.
///
/// # Safety
/// As for [`run`].
#[inline]
unsafe fn products(gemm: &Gemm) {
    #[inline(never)]
    unsafe fn typed<T: Vector>(Gemm { alpha, a, b, beta, c }: &Gemm) {
        let (alpha, beta) = (T::from_parts(alpha.re, alpha.im), T::from_parts(beta.re, beta.im));
        for item in 0..c.items {
            // SAFETY: the operands hold `T`, and the product writes only `c`.
            let (a, b, c) = unsafe { (Mat::item(a, item), Mat::item(b, item), Mat::item(c, item)) };
            simd::product(alpha, a, b, beta, c);
        }
    }
    // SAFETY: `T` is the type of the operands.
    with_scalar!(gemm.c.dtype, T => unsafe { typed::<T>(gemm) }, ());
}
