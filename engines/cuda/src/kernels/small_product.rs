//! The product of two small matrices. A bare launch takes half as long as a call to cuBLAS.

use orthant_core::call::Gemm;
use orthant_core::{Dtype, Result};

use super::template::{Template, bytes, spread, view};
use crate::launch::Queue;

/// Up to this size in each direction, the kernel ends before the next can be launched.
const LARGEST_SIDE: usize = 32;

pub(super) fn handles(Gemm { a, c, .. }: &Gemm) -> bool {
    c.items == 1 && c.rows.max(c.cols).max(a.cols) <= LARGEST_SIDE
}

pub(super) fn template(dtype: Dtype) -> Template<'static> {
    let files = &[include_str!("small_product.cu")];
    Template { name: "small product", dtype, constants: &[], files }
}

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(queue: &dyn Queue, Gemm { alpha, a, b, beta, c }: &Gemm) -> Result<()> {
    let mut words = [0; 22];
    words[..15].copy_from_slice([a, b, c].map(view).as_flattened());
    words[15..18].copy_from_slice(&[c.rows, c.cols, a.cols].map(|n| n as i64));
    words[18..].copy_from_slice(&[alpha.re, alpha.im, beta.re, beta.im].map(|x| x.to_bits() as _));
    // SAFETY: the words are the kernel's `Product`, and the rest is the caller's promise.
    unsafe { template(c.dtype).launch(queue, "small_product", spread(c.len())?, &[bytes(&words)]) }
}
