//! The factorisations of compact matrices, kept for many solves.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::{Result, Scalar};

use super::api::Storage;
use super::form::TwoSidedBand;
use super::solvers::{cholesky, lu};
use super::stored::Owned;
use super::{Compact, HermitianBanded, HermitianPacked, TriangularBanded};
use crate::gate::{Raw, Tensor, operation};
use crate::kind::Two;
use crate::linalg::intake::Reading;
use crate::linalg::solver::{Factored, Prepared, Solver};
use crate::linalg::{Faults, strict};
use crate::{Cholesky, Cpu, Device, Solve};

/// The LU factors of a band. [`Solve`] has their solves, determinant and condition number.
///
/// ```
/// # use orthant::prelude::*;
/// let lu = Tridiagonal::from_dense(&matrix![[0.0, 1.0], [2.0, 0.0]])?.lu()?;
/// assert_eq!((lu.solve(&vector![3.0, 4.0])?, lu.det()?), (vector![2.0, 3.0], -2.0));
/// # Ok::<(), Error>(())
/// ```
pub struct BandedLu<T, D = Cpu> {
    factors: lu::Factors<'static>,
    marks: PhantomData<fn() -> (T, D)>,
}

/// `A = L·Lᴴ` for a band. [`Solve`] has its solves, determinant and condition number.
///
/// ```
/// # use orthant::prelude::*;
/// let a = HermitianBanded::from_bands(&matrix![[4.0, 5.0], [2.0, 0.0]], Uplo::Lower)?;
/// let cholesky = a.cholesky()?;
/// let l = cholesky.l()?;
/// assert_eq!((l.nrows(), l.ncols()), (2, 2));
/// assert_eq!(l.to_dense()?, matrix![[2.0, 0.0], [1.0, 2.0]]);
/// assert_eq!(cholesky.into_parts()?.to_dense()?, l.to_dense()?);
/// # Ok::<(), Error>(())
/// ```
pub struct BandedCholesky<T, D = Cpu> {
    factors: cholesky::Factors,
    marks: PhantomData<fn() -> (T, D)>,
}

impl<T: Scalar, D: Device, S: TwoSidedBand> Compact<T, D, S> {
    /// The LU factorisation with partial pivoting. It succeeds on a singular matrix.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless the matrix is square,
    /// [`NonFinite`](crate::Error::NonFinite), and [`Overflow`](crate::Error::Overflow) if the
    /// factors grow out of range.
    #[track_caller]
    #[doc(alias("gbtrf", "gttrf"))]
    pub fn lu(&self) -> Result<BandedLu<T, D>> {
        strict::<Two, _>("lu", |faults| lu::Factors::owning(faults, self.storage_of()))
            .map(|factors| BandedLu { factors, marks: PhantomData })
    }
}

impl<T: Scalar, D: Device> HermitianBanded<T, D> {
    /// The Cholesky factorisation, which needs a third of the memory of LU and a quarter of its work.
    ///
    /// # Errors
    /// [`NonFinite`](crate::Error::NonFinite) and
    /// [`NotPositiveDefinite`](crate::Error::NotPositiveDefinite).
    #[track_caller]
    #[doc(alias("pbtrf", "pbsv", "pttrf", "ptsv"))]
    pub fn cholesky(&self) -> Result<BandedCholesky<T, D>> {
        strict::<Two, _>("cholesky", |faults| cholesky::Factors::new(faults, self.storage_of()))
            .map(|factors| BandedCholesky { factors, marks: PhantomData })
    }
}

impl<T: Scalar, D: Device> HermitianPacked<T, D> {
    /// The Cholesky factorisation, in a full array.
    ///
    /// # Errors
    /// [`NonFinite`](crate::Error::NonFinite) and
    /// [`NotPositiveDefinite`](crate::Error::NotPositiveDefinite).
    #[track_caller]
    #[doc(alias("pptrf", "ppsv"))]
    pub fn cholesky(&self) -> Result<Cholesky<T, D>> {
        let full = operation("cholesky", |_| self.storage_of().unpacked())?;
        Cholesky::of(full.data.read(), Reading::Triangle(full.scheme.uplo()))
    }
}

impl<T: Scalar, D: Device> BandedCholesky<T, D> {
    /// A copy of `L`: a lower band with a real, positive diagonal.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn l(&self) -> Result<TriangularBanded<T, D>> {
        let Owned { data, scheme } = &self.factors.l;
        let data = operation("l", |_| Tensor::copy_of(data.read()))?;
        Ok(Compact::wrap(Owned { data, scheme: *scheme }))
    }

    /// [`l`](Self::l), with no copy.
    ///
    /// # Errors
    /// None at present. It returns a `Result` as [`Cholesky::into_parts`] does.
    pub fn into_parts(self) -> Result<TriangularBanded<T, D>> {
        Ok(Compact::wrap(self.factors.l))
    }
}

impl<T, D> Factored<T, D, Two> for BandedLu<T, D> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.sample()
    }
}

impl<T, D> Factored<T, D, Two> for BandedCholesky<T, D> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.l.data.read()
    }
}

impl<T: Scalar, D: Device> Solve<T, D, Two> for BandedLu<T, D> {}
impl<T: Scalar, D: Device> Solve<T, D, Two> for BandedCholesky<T, D> {}

impl<T, D> Debug for BandedLu<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.state().debug("BandedLu", f)
    }
}

impl<T, D> Debug for BandedCholesky<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.state().debug("BandedCholesky", f)
    }
}
