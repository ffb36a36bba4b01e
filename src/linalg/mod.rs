//! Factorisations and what is built on them, each written once for all engines, types and batches.

mod cholesky;
mod drivers;
mod eigh;
pub(crate) mod faults;
pub(crate) mod intake;
mod lstsq;
mod lu;
mod norms;
mod phase;
mod products;
mod qr;
mod rank;
pub(crate) mod scaling;
pub(crate) mod solver;
mod svd;

pub use cholesky::Cholesky;
pub use eigh::Eigh;
pub use faults::Each;
pub(crate) use faults::{Faults, strict};
pub use lstsq::{Lstsq, LstsqOptions};
pub use lu::Lu;
pub use qr::Qr;
pub use solver::Solve;
pub use svd::Svd;
