//! Parts of the spectrum, and the generalised problem, of a matrix that is given by one triangle.

use std::ops::RangeBounds;

use orthant_core::call::Part;
use orthant_core::{Real, Result, Scalar};

use crate::kind::Two;
use crate::linalg::eigen::definite::{self, Input};
use crate::linalg::eigen::part::{self, places};
use crate::linalg::intake::Reading;
use crate::{Device, Eigh, Hermitian, Vector};

impl<T: Scalar, D: Device> Hermitian<'_, T, D, Two> {
    fn input(&self) -> Input<'_> {
        (self.stored.raw(), Reading::Triangle(self.uplo))
    }

    /// See [`Ref::eigh_range`](crate::Ref::eigh_range).
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigh_range(&self, range: impl RangeBounds<usize>) -> Result<Eigh<T, D>> {
        let (a, reading) = self.input();
        part::pairs(a, reading, places(range, a.rows))
    }

    /// See [`Ref::eigvalsh_range`](crate::Ref::eigvalsh_range).
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigvalsh_range(&self, range: impl RangeBounds<usize>) -> Result<Vector<T::Real, D>> {
        let (a, reading) = self.input();
        part::values(a, reading, places(range, a.rows))
    }

    /// See [`Ref::eigh_between`](crate::Ref::eigh_between).
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigh_between(&self, low: T::Real, high: T::Real) -> Result<Eigh<T, D>> {
        let (a, reading) = self.input();
        part::pairs(a, reading, Part::Values(low.to_f64(), high.to_f64()))
    }

    /// See [`Ref::eigvalsh_between`](crate::Ref::eigvalsh_between).
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigvalsh_between(&self, low: T::Real, high: T::Real) -> Result<Vector<T::Real, D>> {
        let (a, reading) = self.input();
        part::values(a, reading, Part::Values(low.to_f64(), high.to_f64()))
    }

    /// See [`Ref::eigh_generalized`](crate::Ref::eigh_generalized).
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigh_generalized(&self, b: &Hermitian<'_, T, D>) -> Result<Eigh<T, D>> {
        definite::pairs(self.input(), b.input())
    }

    /// See [`Ref::eigvalsh_generalized`](crate::Ref::eigvalsh_generalized).
    ///
    /// # Errors
    /// The same, but for [`NotHermitian`](crate::Error::NotHermitian).
    #[track_caller]
    pub fn eigvalsh_generalized(&self, b: &Hermitian<'_, T, D>) -> Result<Vector<T::Real, D>> {
        definite::values(self.input(), b.input())
    }
}
