//! A Hermitian matrix that is given by one triangle.

use orthant_core::{Rest, Result, Scalar, Uplo};

use super::api::Storage;
use super::held::Held;
use super::stored::Stored;
use super::{Structure, solvers};
use crate::gate::Raw;
use crate::kind::{Matrices, Three, Two};
use crate::linalg::Faults;
use crate::linalg::intake::Reading;
use crate::linalg::solver::{Factored, Prepared};
use crate::{Array, Cholesky, Cpu, Device, Each, Eigh, Ldl, PivotedCholesky, Ref, Solve};

/// The Hermitian or real symmetric matrix of which a view holds one triangle. The other triangle and
/// the imaginary part of the diagonal are never read.
///
/// [`Structure`] has its products, and [`Solve`] its solves, for which it may be indefinite.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[4.0, 2.0], [f64::NAN, 5.0]];
/// assert_eq!(a.hermitian(Uplo::Upper).cholesky()?.det()?, 16.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a view changes nothing by itself"]
pub struct Hermitian<'a, T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    pub(super) stored: Held<'a, T, D, K>,
    pub(super) uplo: Uplo,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The Hermitian matrix that one triangle stands for.
    pub fn hermitian(&self, uplo: Uplo) -> Hermitian<'_, T, D, K> {
        Hermitian { stored: Held::Borrowed(self.view()), uplo }
    }
}

impl<T: Scalar, D: Device, K: Matrices> Hermitian<'_, T, D, K> {
    /// A copy on `device`, which owns its entries.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless it is square, and [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to<E: Device>(&self, device: &E) -> Result<Hermitian<'static, T, E, K>> {
        Ok(Hermitian { stored: Held::copy_of("to", self.storage_of(), device)?, uplo: self.uplo })
    }

    /// As [`to`](Self::to), on the default [`Cpu`].
    ///
    /// # Errors
    /// As for [`to`](Self::to).
    #[track_caller]
    pub fn to_cpu(&self) -> Result<Hermitian<'static, T, Cpu, K>> {
        self.to(&Cpu::default())
    }

    /// See [`Ref::cholesky`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn cholesky(&self) -> Result<Cholesky<T, D, K>> {
        Cholesky::of(self.stored.raw(), Reading::Triangle(self.uplo))
    }

    /// See [`Ref::ldl`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn ldl(&self) -> Result<Ldl<T, D, K>> {
        Ldl::of(self.stored.raw(), Reading::Triangle(self.uplo))
    }

    /// See [`Ref::eigh`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigh(&self) -> Result<Eigh<T, D, K>> {
        Eigh::of(self.stored.raw(), Reading::Triangle(self.uplo))
    }

    /// See [`Ref::eigvalsh`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigvalsh(&self) -> Result<Array<T::Real, D, K::Column>> {
        Eigh::<T, D, K>::values_of(self.stored.raw(), Reading::Triangle(self.uplo))
    }
}

impl<T: Scalar, D: Device> Hermitian<'_, T, D, Two> {
    /// See [`Ref::cholesky_pivoted`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn cholesky_pivoted(&self) -> Result<PivotedCholesky<T, D>> {
        PivotedCholesky::of(self.stored.raw(), Reading::Triangle(self.uplo), None)
    }

    /// See [`Ref::cholesky_pivoted_with_cutoff`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn cholesky_pivoted_with_cutoff(&self, cutoff: f64) -> Result<PivotedCholesky<T, D>> {
        PivotedCholesky::of(self.stored.raw(), Reading::Triangle(self.uplo), Some(cutoff))
    }
}

impl<T: Scalar, D: Device> Hermitian<'_, T, D, Three> {
    /// See [`Ref::ldl_each`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn ldl_each(&self) -> Result<Each<Ldl<T, D, Three>, D>> {
        Ldl::of_each(&self.stored, Reading::Triangle(self.uplo))
    }

    /// See [`Ref::cholesky_each`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn cholesky_each(&self) -> Result<Each<Cholesky<T, D, Three>, D>> {
        Cholesky::of_each(&self.stored, Reading::Triangle(self.uplo))
    }

    /// See [`Ref::eigh_each`].
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigh_each(&self) -> Result<Each<Eigh<T, D, Three>, D>> {
        Eigh::of_each(&self.stored, Reading::Triangle(self.uplo))
    }
}

impl<T: Scalar, D: Device, K: Matrices> Storage<T, D, K> for Hermitian<'_, T, D, K> {
    fn storage_of(&self) -> Stored<'_> {
        Stored::triangle(self.stored.raw(), self.uplo, Rest::Hermitian)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Factored<T, D, K> for Hermitian<'_, T, D, K> {
    fn prepare(&self, faults: &mut Faults) -> Result<Prepared<'_>> {
        solvers::prepare(faults, self.storage_of(), K::RANK == 3)
    }

    fn sample(&self) -> Raw<'_> {
        self.stored.raw()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Structure<T, D, K> for Hermitian<'_, T, D, K> {}
impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for Hermitian<'_, T, D, K> {}
