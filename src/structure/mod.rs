//! Matrices of which only a part is stored or read.

mod hermitian;
mod spectrum;
mod triangular;

pub use hermitian::Hermitian;
pub use triangular::Triangular;
