//! Structured matrices in arrays that hold nothing else.

use std::marker::PhantomData;

use orthant_core::{Layout, Result, Scalar};

use super::api::Storage;
use super::edit::StorageMut;
use super::form::{self, Form, OneSided};
use super::stored::{Owned, Stored, Target, bandwidths, positions};
use super::{RankUpdate, Structure, StructureMut, solvers};
use crate::dense::or_panic;
use crate::gate::{Raw, Tensor, operation};
use crate::kind::Two;
use crate::linalg::Faults;
use crate::linalg::solver::{Factored, Prepared, Request};
use crate::{Array, Cpu, Device, MatrixRef, Ref, Solve};

/// A diagonal, banded or packed matrix, which owns an array of just its own entries. Its aliases
/// have the constructors.
///
/// [`Structure`] has its products, [`StructureMut`] its sums, and [`Solve`] its solves, determinant
/// and condition number. For a band, all of these but `inv` and `to_dense` take time and memory in
/// proportion to its order. A band on both sides of the diagonal is solved by LU with partial
/// pivoting, so it may be indefinite; [`lu`](Self::lu) keeps the factors for more solves. For
/// eigenvalues, call [`to_dense`](Structure::to_dense) first.
///
/// On a GPU, one block of threads factors a band and one solves each right-hand side. That keeps the
/// data on the card, but a host core is faster for a single narrow system.
///
/// ```
/// # use orthant::prelude::*;
/// let side = vector![-1.0_f64, -1.0];
/// let a = Tridiagonal::from_diagonals(&side, &vector![2.0, 2.0, 2.0], &side)?;
/// let x = a.solve(&vector![1.0, 0.0, 1.0])?;
/// assert!((&x - 1.0).norm()? < 1e-15);
/// assert_eq!(format!("{a:.0}"), "[[ 2, -1,  .],\n [-1,  2, -1],\n [ ., -1,  2]]");
/// # Ok::<(), Error>(())
/// ```
pub struct Compact<T, D, S> {
    owned: Owned,
    marks: PhantomData<fn() -> (T, D)>,
    form: PhantomData<S>,
}

/// A square matrix that is zero off its diagonal.
pub type Diagonal<T, D = Cpu> = Compact<T, D, form::Diagonal>;
/// A square matrix with one diagonal on each side of the main one.
#[doc(alias("gtsv", "gttrs", "gtcon"))]
pub type Tridiagonal<T, D = Cpu> = Compact<T, D, form::Tridiagonal>;
/// A matrix of any shape that is zero outside a band.
#[doc(alias("gbsv", "gbtrs", "gbcon"))]
pub type Banded<T, D = Cpu> = Compact<T, D, form::Banded>;
/// A Hermitian or real symmetric band, of which one side is stored.
pub type HermitianBanded<T, D = Cpu> = Compact<T, D, form::HermitianBanded>;
/// A square band on one side of the diagonal.
#[doc(alias("tbsv", "tbtrs", "tbcon"))]
pub type TriangularBanded<T, D = Cpu> = Compact<T, D, form::TriangularBanded>;
/// A Hermitian or real symmetric matrix in half the memory. A temporary full copy serves its solves,
/// its products and updates with over 16 columns, and on a GPU all its updates.
#[doc(alias("spsv", "hpsv"))]
pub type HermitianPacked<T, D = Cpu> = Compact<T, D, form::HermitianPacked>;
/// A square triangular matrix in half the memory. Products and solves with many columns, and all
/// solves on a GPU, work on a temporary full copy.
#[doc(alias("tpsv", "tptrs", "tpcon"))]
pub type TriangularPacked<T, D = Cpu> = Compact<T, D, form::TriangularPacked>;

impl<T, D, S> Compact<T, D, S> {
    pub(super) fn wrap(owned: Owned) -> Self {
        Self { owned, marks: PhantomData, form: PhantomData }
    }
}

impl<T: Scalar, D: Device, S: Form> Compact<T, D, S> {
    /// The device that holds the entries.
    pub fn device(&self) -> &D {
        self.storage().device()
    }

    /// The stored entries, as LAPACK lays them out. A band has entry (`i`, `j`) in row
    /// `upper + i − j` of column `j`, and zeros in its corners. A packed triangle is one column.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Banded::from_dense(&matrix![[1.0, 2.0], [0.0, 3.0]], 0, 1)?;
    /// assert_eq!(*a.storage(), matrix![[0.0, 2.0], [1.0, 3.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn storage(&self) -> &MatrixRef<T, D> {
        Ref::wrap(self.owned.data.raw())
    }

    /// How many diagonals are stored below the main one, and how many above it.
    pub fn bandwidths(&self) -> (usize, usize) {
        let scheme = self.owned.scheme;
        match scheme.layout {
            Layout::Band => (scheme.lower, scheme.upper),
            _ => bandwidths(scheme).into(),
        }
    }

    fn holding<E>(&self, entries: Array<T, E, Two>) -> Compact<T, E, S> {
        Compact::wrap(Owned { data: entries.into_tensor(), scheme: self.owned.scheme })
    }

    /// A copy on `device`.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to<E: Device>(&self, device: &E) -> Result<Compact<T, E, S>> {
        Ok(self.holding(self.storage().to(device)?))
    }

    /// A copy on the default [`Cpu`].
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to_cpu(&self) -> Result<Compact<T, Cpu, S>> {
        Ok(self.holding(self.storage().to_cpu()?))
    }

    /// A copy on the same device.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn try_clone(&self) -> Result<Self> {
        Ok(self.holding(self.storage().try_clone()?))
    }

    /// A transposed copy.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Tridiagonal::from_diagonals(&vector![3.0], &vector![1.0, 4.0], &vector![2.0])?;
    /// assert_eq!(a.to_transpose()?.to_dense()?, matrix![[1.0, 3.0], [2.0, 4.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to_transpose(&self) -> Result<Self> {
        operation("to_transpose", |_| transposed(self.owned.read(), false)).map(Self::wrap)
    }

    /// A conjugated and transposed copy.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to_adjoint(&self) -> Result<Self> {
        operation("to_adjoint", |_| transposed(self.owned.read(), true)).map(Self::wrap)
    }
}

/// On a GPU, [`try_clone`](Compact::try_clone) stands in for this.
impl<T: Scalar, S: Form> Clone for Compact<T, Cpu, S> {
    fn clone(&self) -> Self {
        self.holding(or_panic(self.storage().try_clone()))
    }
}

impl<T: Scalar, D: Device, S: OneSided> Compact<T, D, S> {
    /// The same matrix with ones on its diagonal.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = TriangularPacked::from_dense(&matrix![[5.0_f64, 0.0], [2.0, 3.0]].lower())?;
    /// assert_eq!(a.into_unit()?.to_dense()?, matrix![[1.0, 0.0], [2.0, 1.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Only those of a failing or full device.
    #[track_caller]
    pub fn into_unit(mut self) -> Result<Self> {
        operation("into_unit", |_| set_unit_diagonal(self.owned.write())).map(|()| self)
    }
}

fn transposed(a: Stored<'_>, conjugated: bool) -> Result<Owned> {
    let mut copy = Owned::zeros(a.data.cx, a.data.dtype, 1, a.scheme.transposed())?;
    let (i, j) = positions(copy.scheme);
    let entries = a.entry(j, i);
    copy.write().store(if conjugated { entries.conj() } else { entries })?;
    Ok(copy)
}

fn set_unit_diagonal(a: Target<'_>) -> Result<()> {
    let (i, j) = positions(a.scheme);
    a.store(i.eq(j).select(1.0, a.data))
}

impl<T, D, S> Storage<T, D, Two> for Compact<T, D, S> {
    fn storage_of(&self) -> Stored<'_> {
        self.owned.read()
    }
}

impl<T, D, S> StorageMut for Compact<T, D, S> {
    fn target(&mut self) -> Target<'_> {
        self.owned.write()
    }
}

impl<T, D, S> Factored<T, D, Two> for Compact<T, D, S> {
    fn prepare(&self, faults: &mut Faults) -> Result<Prepared<'_>> {
        solvers::prepare(faults, self.owned.read(), false)
    }

    fn sample(&self) -> Raw<'_> {
        self.owned.data.read()
    }

    fn solve_directly(&self, faults: &mut Faults, request: Request<'_>) -> Result<Option<Tensor>> {
        solvers::direct::solve(faults, self.owned.read(), request)
    }
}

impl<T: Scalar, D: Device, S: Form> Structure<T, D, Two> for Compact<T, D, S> {}
impl<T: Scalar, D: Device, S: Form> StructureMut<T, D, Two> for Compact<T, D, S> {}
impl<T: Scalar, D: Device, S: Form> Solve<T, D, Two> for Compact<T, D, S> {}
impl<T: Scalar, D: Device> RankUpdate<T, D, Two> for HermitianPacked<T, D> {}
