//! The marks that tell the structures of a [`Compact`](crate::Compact) or a
//! [`TriangleMut`](crate::TriangleMut) apart.
//!
//! You need them only to write one function for several structures. The traits are sealed.
//!
//! ```
//! # use orthant::prelude::*;
//! use orthant::{Compact, form::Form};
//!
//! fn stored<S: Form>(a: &Compact<f64, Cpu, S>) -> usize {
//!     a.storage().len()
//! }
//! assert_eq!(stored(&Tridiagonal::from_dense(&Matrix::identity(10))?), 30);
//! # Ok::<(), Error>(())
//! ```

mod sealed {
    pub trait Sealed {}
}

/// The structure of a [`Compact`](crate::Compact).
pub trait Form: sealed::Sealed + Send + Sync + 'static {
    #[doc(hidden)]
    const NAME: &'static str;
}

/// A band on both sides of the diagonal, which elimination solves.
pub trait TwoSidedBand: Form {}

/// A triangular matrix in its own array.
pub trait OneSided: Form {}

/// The form of a [`Diagonal`](crate::Diagonal).
#[derive(Clone, Copy, Debug)]
pub enum Diagonal {}

/// The form of a [`Tridiagonal`](crate::Tridiagonal).
#[derive(Clone, Copy, Debug)]
pub enum Tridiagonal {}

/// The form of a [`Banded`](crate::Banded).
#[derive(Clone, Copy, Debug)]
pub enum Banded {}

/// The form of a [`HermitianBanded`](crate::HermitianBanded).
#[derive(Clone, Copy, Debug)]
pub enum HermitianBanded {}

/// The form of a [`TriangularBanded`](crate::TriangularBanded).
#[derive(Clone, Copy, Debug)]
pub enum TriangularBanded {}

/// The form of a [`HermitianPacked`](crate::HermitianPacked).
#[derive(Clone, Copy, Debug)]
pub enum HermitianPacked {}

/// The form of a [`TriangularPacked`](crate::TriangularPacked).
#[derive(Clone, Copy, Debug)]
pub enum TriangularPacked {}

/// A [`TriangleMut`](crate::TriangleMut) with zeros on the other side.
#[derive(Clone, Copy, Debug)]
pub enum Triangular {}

/// A [`TriangleMut`](crate::TriangleMut) of a Hermitian or symmetric matrix.
#[derive(Clone, Copy, Debug)]
pub enum Mirrored {}

impl TwoSidedBand for Tridiagonal {}
impl TwoSidedBand for Banded {}
impl TwoSidedBand for HermitianBanded {}
impl OneSided for TriangularBanded {}
impl OneSided for TriangularPacked {}

impl sealed::Sealed for Diagonal {}
impl Form for Diagonal {
    const NAME: &'static str = "Diagonal";
}
impl sealed::Sealed for Tridiagonal {}
impl Form for Tridiagonal {
    const NAME: &'static str = "Tridiagonal";
}
impl sealed::Sealed for Banded {}
impl Form for Banded {
    const NAME: &'static str = "Banded";
}
impl sealed::Sealed for HermitianBanded {}
impl Form for HermitianBanded {
    const NAME: &'static str = "HermitianBanded";
}
impl sealed::Sealed for TriangularBanded {}
impl Form for TriangularBanded {
    const NAME: &'static str = "TriangularBanded";
}
impl sealed::Sealed for HermitianPacked {}
impl Form for HermitianPacked {
    const NAME: &'static str = "HermitianPacked";
}
impl sealed::Sealed for TriangularPacked {}
impl Form for TriangularPacked {
    const NAME: &'static str = "TriangularPacked";
}
