//! Matrix views and the SIMD kernels for small products, which the embedded engine builds on too.

mod mat;
mod product;
pub(crate) mod square;
mod vector;

pub use crate::kernels::simd::prefetch;
pub use mat::Mat;
pub use product::{has_kernel, product};
pub use square::MOST_LANES;
pub use vector::{Vector, VectorReal, abs1, divide, safe_reciprocal};
