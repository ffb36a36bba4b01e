//! Each call of the embedded engine, judged by LAPACK's scaled residuals in `c64` arithmetic.

mod factor;
mod products;
mod spectral;
mod support;
