//! The memory, threads and kernels that Orthant's host engines share.
//!
//! This crate is internal: its interface changes without notice. Depend on `orthant`.

pub mod band;
mod dense;
mod engine;
mod kernels;
pub mod memory;
mod team;
mod threads;

pub use dense::{schur, simd};
pub use engine::{Host, Routines, VectorFunction};
pub use kernels::share;
pub use team::{Runtime, Team};
pub use threads::Threads;
