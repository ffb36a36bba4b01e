//! Finds MKL, CUDA and MPI, recognises WSL, and says what is wrong with a set-up and how to cure it.
//!
//! Nothing here loads a library. Every answer comes from a [`System`], so a made-up directory tree
//! serves as well as the real one.
//!
//! This crate is internal: its interface changes without notice. Depend on `orthant`.

mod binary;
pub mod build;
mod cuda;
mod diagnose;
mod driver;
mod launcher;
mod loaded;
mod missing;
mod mkl;
mod mpi;
mod places;
mod system;
mod wsl;

pub use cuda::{CudaSet, NvrtcSet, find_cuda, find_cuda_up_to, find_nvrtc};
pub use diagnose::{Finding, Setting, findings, processor, settings};
pub use driver::find_driver;
pub use launcher::{card_for_local_rank, launched_ranks};
pub use loaded::loaded_libraries;
pub use missing::Missing;
pub use mkl::{MklSet, Threading, find_mkl};
pub use mpi::{Family, MpiSet, ScalapackSet, find_mpi, find_scalapack};
pub use system::{Os, System, set_hints};
pub use wsl::{Wsl, wsl};
