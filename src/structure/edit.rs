//! The methods that write a structured matrix.

use orthant_core::call::Binary;
use orthant_core::{Result, Scalar};

use super::stored::Target;
use super::update::rank_update;
use super::{Structure, combine};
use crate::gate::operation;
use crate::kind::{Kind, Matrices};
use crate::linalg::products::beside;
use crate::{Device, Ref};

/// Seals [`StructureMut`], and gives it the entries.
pub trait StorageMut {
    #[doc(hidden)]
    fn target(&mut self) -> Target<'_>;
}

/// Entry-by-entry work on a structured matrix, which reads and writes only its own entries.
///
/// The other operand may have any structure and layout that this one can hold: no wider a band, and
/// the same symmetry if this one has any.
///
/// ```
/// # use orthant::prelude::*;
/// let x = matrix![[1.0, f64::NAN], [2.0, 3.0]];
/// let mut y = matrix![[10.0, -1.0], [20.0, 30.0]];
/// y.lower_mut().add_scaled(2.0, &x.lower(), 3.0)?;
/// assert_eq!(y, matrix![[32.0, -1.0], [64.0, 96.0]]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Those of [`Structure`], and [`InvalidArgument`](crate::Error::InvalidArgument) for an operand that
/// does not fit the structure, or for a factor of a Hermitian matrix that is not real. Nothing is
/// written then.
///
/// This trait is sealed.
pub trait StructureMut<T: Scalar, D: Device, K: Matrices>: Structure<T, D, K> + StorageMut {
    /// Overwrites the entries with those of `x`, which may be on any device.
    ///
    /// # Errors
    /// Those of [`StructureMut`].
    #[track_caller]
    #[doc(alias = "lacpy")]
    fn copy_from<E: Device>(&mut self, x: &impl Structure<T, E, K>) -> Result<()> {
        operation("copy_from", |op| combine::copy(op, x.storage_of(), self.target()))
    }

    /// `self = alpha·x + beta·self`. A zero `alpha` or `beta` means that its operand is not read.
    ///
    /// # Errors
    /// Those of [`StructureMut`].
    #[track_caller]
    #[doc(alias("axpy", "axpby"))]
    fn add_scaled(&mut self, alpha: T, x: &impl Structure<T, D, K>, beta: T) -> Result<()> {
        operation("add_scaled", |op| {
            combine::add_scaled(op, alpha.widen(), x.storage_of(), beta.widen(), self.target())
        })
    }

    /// `self = factor·self`. Zero clears the entries without reading them.
    ///
    /// # Errors
    /// Those of [`StructureMut`].
    #[track_caller]
    #[doc(alias = "scal")]
    fn scale_assign(&mut self, factor: T) -> Result<()> {
        operation("scale_assign", |op| combine::scale(op, factor.widen(), self.target()))
    }

    /// Multiplies each of its own entries by that of `x`.
    ///
    /// # Errors
    /// Those of [`StructureMut`].
    #[track_caller]
    fn mul_elem_assign(&mut self, x: &impl Structure<T, D, K>) -> Result<()> {
        operation("mul_elem_assign", |op| {
            combine::entrywise(op, Binary::Mul, x.storage_of(), self.target())
        })
    }

    /// Divides each of its own entries by that of `x`. The zeros around them stay zeros.
    ///
    /// # Errors
    /// Those of [`StructureMut`].
    #[track_caller]
    fn div_elem_assign(&mut self, x: &impl Structure<T, D, K>) -> Result<()> {
        operation("div_elem_assign", |op| {
            combine::entrywise(op, Binary::Div, x.storage_of(), self.target())
        })
    }
}

/// Updates of a Hermitian or symmetric matrix by vectors or matrices, in its stored triangle.
///
/// Below, `'` is the adjoint for a Hermitian matrix and the transpose for a symmetric one. The
/// diagonal of a Hermitian one comes out exactly real. A zero `alpha` or `beta` means that its
/// operands are not read.
///
/// ```
/// # use orthant::prelude::*;
/// let mut c = Matrix::identity(2);
/// c.hermitian_mut(Uplo::Lower).rank_update(1.0, &vector![1.0, 2.0], 1.0)?;
/// assert_eq!(c, matrix![[2.0, 0.0], [2.0, 5.0]]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As for [`StructureMut`].
///
/// This trait is sealed.
pub trait RankUpdate<T: Scalar, D: Device, K: Matrices>: StructureMut<T, D, K> {
    /// `self = alpha·a·a' + beta·self`. For a Hermitian matrix both factors must be real.
    ///
    /// # Errors
    /// Those of [`StructureMut`].
    #[track_caller]
    #[doc(alias("syr", "her", "spr", "hpr", "syrk", "herk"))]
    fn rank_update<J: Kind>(&mut self, alpha: T, a: &Ref<T, D, J>, beta: T) -> Result<()> {
        let c = self.target();
        let a = beside(a, c.data.read());
        operation("rank_update", |op| rank_update(op, alpha.widen(), a, None, beta.widen(), c))
    }

    /// `self = alpha·a·b' + alpha'·b·a' + beta·self`. For a Hermitian matrix `beta` must be real.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, b, mut c) = (vector![1.0_f64, 2.0], vector![1.0, 0.0], Matrix::<f64>::identity(2));
    /// c.hermitian_mut(Uplo::Lower).rank_2_update(1.0, &a, &b, 1.0)?;
    /// assert_eq!(c, matrix![[3.0, 0.0], [2.0, 1.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`StructureMut`].
    #[track_caller]
    #[doc(alias("syr2", "her2", "spr2", "hpr2", "syr2k", "her2k"))]
    fn rank_2_update<J: Kind>(
        &mut self,
        alpha: T,
        a: &Ref<T, D, J>,
        b: &Ref<T, D, J>,
        beta: T,
    ) -> Result<()> {
        let c = self.target();
        let (a, b) = (beside(a, c.data.read()), Some(beside(b, c.data.read())));
        operation("rank_2_update", |op| rank_update(op, alpha.widen(), a, b, beta.widen(), c))
    }
}
