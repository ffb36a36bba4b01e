//! Matrix views and the SIMD kernels for small products, which the embedded engine builds on too.

mod mat;
mod product;
mod vector;

pub use mat::Mat;
pub use product::{has_kernel, product};
pub use vector::{Vector, VectorReal, abs1, divide, safe_reciprocal};
