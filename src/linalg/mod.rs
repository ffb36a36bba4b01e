//! Factorisations and what is built on them, each written once for all engines, types and batches.

mod cholesky;
mod drivers;
pub(crate) mod eigen;
mod eigh;
pub(crate) mod faults;
mod functions;
pub(crate) mod intake;
pub(crate) mod ldl;
mod lstsq;
mod lu;
mod norms;
mod phase;
mod pivoting;
mod polar;
mod products;
mod qr;
mod randomized;
mod rank;
pub(crate) mod scaling;
pub(crate) mod solver;
mod subspaces;
mod svd;

pub use cholesky::{Cholesky, PivotedCholesky};
pub use drivers::{Solution, SolveOptions};
pub use eigen::{Eig, Schur};
pub use eigh::Eigh;
pub use faults::Each;
pub(crate) use faults::{Faults, strict};
pub use ldl::{Inertia, Ldl};
pub use lstsq::{GeneralizedLstsq, Lstsq, LstsqOptions};
pub use lu::Lu;
pub use polar::Polar;
pub use qr::{ImplicitQ, PivotedQr, Qr, QrVariant};
pub use randomized::RandomizedSvdOptions;
pub use solver::Solve;
pub use svd::Svd;
