//! Orthant's engine on Intel MKL: CBLAS, column-major LAPACKE and VML, with 32-bit integers.
//!
//! To add a routine, give it an entry in `list.rs`. It becomes a method of the function table
//! for all four scalar types, and `orthant-mkl-link` checks its signature.
//!
//! This crate is internal: its interface changes without notice. Depend on `orthant`.

mod band;
mod blas;
mod eigen;
mod engine;
mod factor;
#[doc(hidden)]
pub mod ffi;
mod list;
mod load;
mod pivoted;
mod qr;
mod spectral;
mod status;
mod table;
mod threads;
mod vml;
mod workspace;

pub use engine::{Mkl, cpu_is_intel};
pub use threads::has_threads;
