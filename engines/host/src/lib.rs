//! The memory, threads and kernels that Orthant's host engines share.
//!
//! This crate is internal: its interface changes without notice. Depend on `orthant`.
