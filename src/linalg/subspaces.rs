//! Orthonormal bases of the null space and the column space.

use orthant_core::{Result, Scalar};

use super::svd::{self, Vectors};
use super::{Faults, phase, rank, strict};
use crate::gate::{Raw, Tensor};
use crate::kind::Two;
use crate::{Array, Device, Matrix, Ref};

/// The singular vectors, and the rank.
fn split(
    faults: &mut Faults,
    a: Raw<'_>,
    given: Option<f64>,
    wanted: Vectors,
) -> Result<(svd::Factors, usize)> {
    let cutoff = rank::cutoff(faults.op, a, given)?;
    let svd = svd::Factors::new(faults, a, wanted)?;
    let rank = svd.rank(cutoff).read()?;
    Ok((svd, rank))
}

fn basis(vectors: Raw<'_>) -> Result<Tensor> {
    let mut basis = Tensor::copy_of(vectors)?;
    phase::fix_columns(basis.write())?;
    Ok(basis)
}

fn null_space(faults: &mut Faults, a: Raw<'_>, cutoff: Option<f64>) -> Result<Tensor> {
    let wanted = if a.rows < a.cols { Vectors::Full } else { Vectors::Thin };
    let (svd, rank) = split(faults, a, cutoff, wanted)?;
    basis(svd.vh.read().row_range(rank..a.cols).adjoint())
}

fn column_space(faults: &mut Faults, a: Raw<'_>, cutoff: Option<f64>) -> Result<Tensor> {
    let (svd, rank) = split(faults, a, cutoff, Vectors::Thin)?;
    basis(svd.u.read().col_range(0..rank))
}

/// These have the cutoff of [`rank`](Self::rank), and their columns have the phase of
/// [`Svd::u`](crate::Svd::u). A space of several dimensions has many bases, so engines may differ.
impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// Orthonormal columns that span the solutions of `A·x = 0`: n×(n − rank).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let basis = matrix![[4.0_f64, -3.0], [8.0, -6.0]].null_space()?;
    /// assert!((basis - matrix![[0.6], [0.8]]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`rank`](Self::rank).
    #[track_caller]
    #[doc(alias("nullspace", "kernel"))]
    pub fn null_space(&self) -> Result<Matrix<T, D>> {
        strict::<Two, _>("null_space", |faults| null_space(faults, self.raw(), None))
            .map(Array::wrap)
    }

    /// As [`null_space`](Self::null_space), with a cutoff of your own.
    ///
    /// # Errors
    /// As for [`rank_with_cutoff`](Self::rank_with_cutoff).
    #[track_caller]
    pub fn null_space_with_cutoff(&self, cutoff: f64) -> Result<Matrix<T, D>> {
        strict::<Two, _>("null_space", |faults| null_space(faults, self.raw(), Some(cutoff)))
            .map(Array::wrap)
    }

    /// Orthonormal columns that span those of `A`, which is its range: m×rank.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let basis = matrix![[3.0_f64, 6.0], [4.0, 8.0]].column_space()?;
    /// assert!((basis - matrix![[0.6], [0.8]]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`rank`](Self::rank).
    #[track_caller]
    #[doc(alias("orth", "range"))]
    pub fn column_space(&self) -> Result<Matrix<T, D>> {
        strict::<Two, _>("column_space", |faults| column_space(faults, self.raw(), None))
            .map(Array::wrap)
    }

    /// As [`column_space`](Self::column_space), with a cutoff of your own.
    ///
    /// # Errors
    /// As for [`rank_with_cutoff`](Self::rank_with_cutoff).
    #[track_caller]
    pub fn column_space_with_cutoff(&self, cutoff: f64) -> Result<Matrix<T, D>> {
        strict::<Two, _>("column_space", |faults| column_space(faults, self.raw(), Some(cutoff)))
            .map(Array::wrap)
    }
}
