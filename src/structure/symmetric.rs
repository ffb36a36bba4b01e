//! A symmetric matrix that is given by one triangle.

use orthant_core::{Rest, Result, Scalar, Uplo};

use super::api::Storage;
use super::held::Held;
use super::stored::Stored;
use super::{Structure, solvers};
use crate::gate::Raw;
use crate::kind::{Matrices, Two};
use crate::linalg::Faults;
use crate::linalg::solver::{Factored, Prepared};
use crate::{Cpu, Device, Ref, Solve};

/// The matrix that equals its transpose, and of which a view holds one triangle. The other is never
/// read. [`Structure`] has its products, and [`Solve`] its solves.
///
/// For real entries it is the same matrix as a [`Hermitian`](crate::Hermitian), which has the
/// factorisations too.
///
/// ```
/// # use orthant::prelude::*;
/// let (i, nan) = (c64::I, c64::new(f64::NAN, 0.0));
/// let a = matrix![[i, nan], [i, i]];
/// assert_eq!(a.symmetric(Uplo::Lower).to_dense()?, matrix![[i, i], [i, i]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a view changes nothing by itself"]
pub struct Symmetric<'a, T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    stored: Held<'a, T, D, K>,
    uplo: Uplo,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The symmetric matrix that one triangle stands for, with no conjugation.
    pub fn symmetric(&self, uplo: Uplo) -> Symmetric<'_, T, D, K> {
        Symmetric { stored: Held::Borrowed(self.view()), uplo }
    }
}

impl<T: Scalar, D: Device, K: Matrices> Symmetric<'_, T, D, K> {
    /// A copy on `device`, which owns its entries.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless it is square, and [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to<E: Device>(&self, device: &E) -> Result<Symmetric<'static, T, E, K>> {
        Ok(Symmetric { stored: Held::copy_of("to", self.storage_of(), device)?, uplo: self.uplo })
    }

    /// As [`to`](Self::to), on the default [`Cpu`].
    ///
    /// # Errors
    /// As for [`to`](Self::to).
    #[track_caller]
    pub fn to_cpu(&self) -> Result<Symmetric<'static, T, Cpu, K>> {
        self.to(&Cpu::default())
    }
}

impl<T: Scalar, D: Device, K: Matrices> Storage<T, D, K> for Symmetric<'_, T, D, K> {
    fn storage_of(&self) -> Stored<'_> {
        Stored::triangle(self.stored.raw(), self.uplo, Rest::Symmetric)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Factored<T, D, K> for Symmetric<'_, T, D, K> {
    fn prepare(&self, faults: &mut Faults) -> Result<Prepared<'_>> {
        solvers::prepare(faults, self.storage_of(), K::RANK == 3)
    }

    fn sample(&self) -> Raw<'_> {
        self.stored.raw()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Structure<T, D, K> for Symmetric<'_, T, D, K> {}
impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for Symmetric<'_, T, D, K> {}
