//! Cholesky's factorisation of a positive definite matrix.

mod pivoted;
mod update;

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::call::{Potrf, Task};
use orthant_core::{Dtype, Region, Result, Scalar, Uplo, fail};
pub use pivoted::PivotedCholesky;

use super::faults::{Each, each};
use super::intake::{Intake, Reading};
use super::scaling::{clamped, diagonal_shifts};
use super::solver::triangle::{adjoint_times_lower, invert_lower};
use super::solver::{Determinant, Factored, Prepared, Solver, State};
use super::{Faults, Solve, fused, strict};
use crate::dense::Marks;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, maps};
use crate::kind::{Matrices, Three, Two};
use crate::{Array, Cpu, Device, Ref};

/// `A = L·Lᴴ`, untyped. The square roots in `L` are always in range, so it keeps no scaling.
pub(crate) struct Factors {
    l: Tensor,
    reading: Reading,
    state: State,
}

impl Factors {
    pub(crate) fn new(faults: &mut Faults, a: Raw<'_>, reading: Reading) -> Result<Self> {
        let l = Tensor::unfilled(a.cx, a.dtype, a.dims())?;
        let mut factors = Self { state: State::new(a), reading, l };
        factors.factor(faults, Some(a))?;
        Ok(factors)
    }

    fn in_place(faults: &mut Faults, l: Tensor) -> Result<Self> {
        let mut factors = Self { state: State::new(l.read()), reading: Reading::Hermitian, l };
        factors.factor(faults, None)?;
        Ok(factors)
    }

    /// Factors `from`, or else what `l` holds.
    fn factor(&mut self, faults: &mut Faults, from: Option<Raw<'_>>) -> Result<()> {
        if from.map_or(Ok(false), |from| self.factor_fused(faults, from))? {
            return Ok(());
        }
        let a = self.l.write();
        let intake = Intake::new(faults, "a", from.unwrap_or(a.read()), self.reading, Some(a))?;
        if !a.is_empty() {
            let shifts = if intake.ordinary { None } else { balance(a)? };
            let mut info = Tensor::temp(a.cx, Dtype::Index, [a.items, 1, 1])?;
            a.cx.run(Potrf { a: *a, info: *info.write() })?;
            faults.flag(info.lazy(), |op, code| fail::not_positive_definite(op, code - 1))?;
            if let Some(shifts) = shifts {
                a.lazy().ldexp(-shifts.lazy().broadcast_cols()).store_region(a, Region::Lower)?;
            }
            faults.poison(a)?;
        }
        self.state.finish(intake, faults);
        Ok(())
    }

    /// Tries the shortcut for small items, and says whether it worked.
    fn factor_fused(&mut self, faults: &Faults, from: Raw<'_>) -> Result<bool> {
        if !fused::may_apply(faults, from) || from.rows != from.cols {
            return Ok(false);
        }
        let (a, mode) = self.reading.of(from);
        let mut largest = Tensor::temp(a.cx, Dtype::F64, [a.items, 1, 1])?;
        let task = Task::Cholesky { mode, l: *self.l.write(), largest: *largest.write() };
        let done = fused::attempt(faults, a, task)?.is_some();
        if done {
            self.state.finish(Intake::of_largest(largest), faults);
        }
        Ok(done)
    }

    fn lower(&self) -> Triangle<'_> {
        Triangle::lower(self.l.read())
    }
}

/// Brings an extreme diagonal near to one by scaling rows and columns alike, and gives the shifts.
fn balance(a: Dest<'_>) -> Result<Option<Tensor>> {
    let (diagonal, limit) = (a.diagonal().lazy().abs(), a.dtype.ordinary_limit());
    if !(diagonal.clone().gt(limit) | diagonal.clone().lt(1.0 / limit)).any()? {
        return Ok(None);
    }
    let shifts = diagonal_shifts(diagonal)?;
    let scaled = a.lazy().ldexp(shifts.lazy().broadcast_cols() + shifts.lazy().broadcast_rows());
    clamped(scaled).store_region(a, Region::Lower)?;
    Ok(Some(shifts))
}

impl Solver for Factors {
    fn state(&self) -> &State {
        &self.state
    }

    fn solve_scaled(&self, _: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        maps::copy(b, x)?;
        self.lower().solve(x)?;
        self.lower().adjoint().solve(x)
    }

    fn multiply_scaled(&self, _: bool, x: Dest<'_>) -> Result<()> {
        self.lower().adjoint().multiply(x)?;
        self.lower().multiply(x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        Determinant::of(self.l.read().diagonal().lazy())?.squared()
    }

    fn invert_scaled(&self, x: Dest<'_>) -> Result<()> {
        let mut inverse = Tensor::temp(x.cx, x.dtype, x.dims())?;
        invert_lower(self.lower(), inverse.write())?;
        adjoint_times_lower(inverse.read(), x)?;
        maps::mirror(x, Uplo::Lower)
    }
}

/// `A = L·Lᴴ`. [`Solve`] has its solves, inverse and determinant.
///
/// ```
/// # use orthant::prelude::*;
/// let cholesky = matrix![[4.0, 2.0], [2.0, 5.0]].cholesky()?;
/// assert_eq!(*cholesky.l()?, matrix![[2.0, 0.0], [1.0, 2.0]]);
/// assert_eq!(cholesky.det()?, 16.0);
/// # Ok::<(), Error>(())
/// ```
pub struct Cholesky<T, D = Cpu, K = Two> {
    factors: Factors,
    marks: Marks<T, D, K>,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The Cholesky factorisation of a Hermitian positive definite matrix.
    ///
    /// No entry may differ from the conjugate of its mirror image by more than `sqrt(ε)` times the
    /// largest entry. [`hermitian`](Self::hermitian) reads one triangle and skips that check.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`NotHermitian`](crate::Error::NotHermitian) and
    /// [`NotPositiveDefinite`](crate::Error::NotPositiveDefinite).
    #[track_caller]
    #[doc(alias("potrf", "llt"))]
    pub fn cholesky(&self) -> Result<Cholesky<T, D, K>> {
        Cholesky::of(self.raw(), Reading::Hermitian)
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// As [`cholesky`](Self::cholesky), with the status of each item.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless the items are square. The other errors of
    /// [`cholesky`](Self::cholesky) are in the statuses.
    #[track_caller]
    pub fn cholesky_each(&self) -> Result<Each<Cholesky<T, D, Three>, D>> {
        Cholesky::of_each(self, Reading::Hermitian)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Array<T, D, K> {
    /// As [`cholesky`](Ref::cholesky), in the array's own memory, which is lost on an error.
    ///
    /// # Errors
    /// As for [`Ref::cholesky`].
    #[track_caller]
    pub fn into_cholesky(self) -> Result<Cholesky<T, D, K>> {
        strict::<K, _>("cholesky", |faults| Factors::in_place(faults, self.into_tensor()))
            .map(Cholesky::wrap)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Cholesky<T, D, K> {
    fn wrap(factors: Factors) -> Self {
        Self { factors, marks: PhantomData }
    }

    #[track_caller]
    pub(crate) fn of(a: Raw<'_>, reading: Reading) -> Result<Self> {
        strict::<K, _>("cholesky", |faults| Factors::new(faults, a, reading)).map(Self::wrap)
    }

    #[track_caller]
    pub(crate) fn of_each(a: &Ref<T, D, K>, reading: Reading) -> Result<Each<Self, D>> {
        each("cholesky", a, |faults| Factors::new(faults, a.raw(), reading).map(Self::wrap))
    }

    /// Factors another matrix of the same shape, in the same memory. If the first was read by one
    /// triangle, so is this one.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape), which keeps the old factor, and those of
    /// [`Ref::cholesky`], which lose it.
    #[track_caller]
    pub fn refactor(&mut self, a: &Ref<T, D, K>) -> Result<()> {
        self.factors.state.restart("cholesky", a.raw())?;
        strict::<K, _>("cholesky", |faults| self.factors.factor(faults, Some(a.raw())))
            .inspect_err(|_| self.factors.state.forget())
    }

    /// `L`: lower triangular, with a real, positive diagonal and zeros above it.
    ///
    /// # Errors
    /// [`Error::NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    pub fn l(&self) -> Result<&Ref<T, D, K>> {
        self.factors.state.factored("l").map(|_| Ref::wrap(self.factors.l.raw()))
    }

    /// [`l`](Self::l), with no copy.
    ///
    /// # Errors
    /// [`Error::NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    pub fn into_parts(self) -> Result<Array<T, D, K>> {
        self.factors.state.factored("into_parts")?;
        Ok(Array::wrap(self.factors.l))
    }
}

impl<T, D, K> Factored<T, D, K> for Cholesky<T, D, K> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.l.read()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for Cholesky<T, D, K> {}

impl<T, D, K> Debug for Cholesky<T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.state.debug("Cholesky", f)
    }
}
