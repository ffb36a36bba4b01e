//! Matrices of which only a part is stored or read.
//!
//! Each is an array with a [`Scheme`](orthant_core::Scheme). The algorithms are written once, on that
//! untyped pair, and the public types only choose the scheme.

mod api;
mod combine;
mod compact;
mod construct;
mod edit;
mod factors;
pub mod form;
mod held;
mod hermitian;
mod norms;
mod print;
mod product;
mod solvers;
mod spectrum;
mod stored;
mod symmetric;
mod triangle_mut;
mod triangular;
mod update;

pub use api::Structure;
pub use compact::{
    Banded, Compact, Diagonal, HermitianBanded, HermitianPacked, TriangularBanded,
    TriangularPacked, Tridiagonal,
};
pub use edit::{RankUpdate, StructureMut};
pub use factors::{BandedCholesky, BandedLu};
pub use hermitian::Hermitian;
pub use symmetric::Symmetric;
pub use triangle_mut::TriangleMut;
pub use triangular::Triangular;
