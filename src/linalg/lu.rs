//! LU with partial pivoting.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::call::{Binary, Getrf, Task};
use orthant_core::{Dtype, Result, Scalar};

use super::faults::{Each, each, nonzero};
use super::intake::{Intake, Reading};
use super::scaling::ColumnScale;
use super::solver::triangle::invert_lower;
use super::solver::{Determinant, Factored, Prepared, Solver, State};
use super::{Faults, Solve, fused, strict};
use crate::dense::Marks;
use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, maps, operation, trace, transfer};
use crate::kind::{Matrices, Three, Two};
use crate::{Array, Cpu, Device, Ref};

/// `P·S = L·U`, untyped.
pub(crate) struct Factors {
    packed: Tensor,
    /// Row `i` of `P·S` is row `perm[i]` of `S`.
    perm: Tensor,
    swaps: Tensor,
    state: State,
}

impl Factors {
    pub(crate) fn new(faults: &mut Faults, a: Raw<'_>) -> Result<Self> {
        let mut factors = Self::around(Tensor::unfilled(a.cx, a.dtype, a.dims())?)?;
        factors.factor(faults, Some(a))?;
        Ok(factors)
    }

    pub(crate) fn in_place(faults: &mut Faults, a: Tensor) -> Result<Self> {
        let mut factors = Self::around(a)?;
        factors.factor(faults, None)?;
        Ok(factors)
    }

    fn around(packed: Tensor) -> Result<Self> {
        let perm = Tensor::temp(packed.cx(), Dtype::Index, [packed.items, packed.rows, 1])?;
        let swaps = Tensor::temp(packed.cx(), Dtype::Index, [packed.items, 1, 1])?;
        Ok(Self { state: State::new(packed.read()), packed, perm, swaps })
    }

    /// Factors `from`, or else what `packed` holds.
    fn factor(&mut self, faults: &mut Faults, from: Option<Raw<'_>>) -> Result<()> {
        if from.map_or(Ok(false), |from| self.factor_fused(faults, from))? {
            return Ok(());
        }
        let (a, perm, swaps) = (self.packed.write(), self.perm.write(), self.swaps.write());
        let intake = Intake::new(faults, "a", from.unwrap_or(a.read()), Reading::General, Some(a))?;
        if a.is_empty() {
            Tree::rows(a.rows).store(perm)?;
            maps::fill(swaps, 0.0.into())?;
        } else {
            self.state.scale = (!intake.ordinary).then(|| ColumnScale::lift(a)).transpose()?;
            let mut info = Tensor::temp(a.cx, Dtype::Index, swaps.dims())?;
            trace::choose("LU");
            a.cx.run(Getrf { a: *a, perm: *perm, swaps: *swaps, info: *info.write() })?;
            // An entry that grows out of range spreads down its column, and so to the diagonal.
            let watched = if a.cols > a.rows { a } else { a.diagonal() };
            let regular = a.cols <= a.rows && transfer::shows_regular_diagonal(a.read());
            if !regular && (info.lazy().broadcast().ne(0.0) | !watched.lazy().is_finite()).any()? {
                faults.require_finite(watched.lazy())?;
                self.state.zero_pivots = nonzero(info.lazy())?;
            }
            faults.poison(a)?;
        }
        self.state.finish(intake, faults);
        Ok(())
    }

    /// Tries the shortcut for small items, and says whether it worked.
    fn factor_fused(&mut self, faults: &Faults, a: Raw<'_>) -> Result<bool> {
        if !fused::may_apply(faults, a) || a.rows != a.cols {
            return Ok(false);
        }
        let mut largest = Tensor::temp(a.cx, Dtype::F64, [a.items, 1, 1])?;
        let (packed, perm, swaps) = (*self.packed.write(), *self.perm.write(), *self.swaps.write());
        let task = Task::Lu { packed, perm, swaps, largest: *largest.write() };
        let done = fused::attempt(faults, a, task)?.is_some();
        if done {
            self.state.finish(Intake::of_largest(largest), faults);
        }
        Ok(done)
    }

    fn l(&self) -> Triangle<'_> {
        Triangle::lower(self.packed.read().col_range(0..self.packed.rows.min(self.packed.cols)))
            .unit()
    }

    fn u(&self) -> Triangle<'_> {
        Triangle::upper(self.packed.read().row_range(0..self.packed.rows.min(self.packed.cols)))
    }

    /// `x = Pᵀ·x`.
    fn unpermute(&self, x: Dest<'_>) -> Result<()> {
        super::pivoting::unpermute(&self.perm, x)
    }

    /// The `U` of the matrix as it was given.
    pub(super) fn unscaled_u(&self) -> Tree<'_> {
        ColumnScale::undo(self.state.scale.as_ref(), self.u().lazy())
    }

    /// The diagonal of [`unscaled_u`](Self::unscaled_u).
    pub(super) fn pivots(&self) -> Tree<'_> {
        ColumnScale::undo(self.state.scale.as_ref(), self.packed.read().diagonal().t().lazy()).t()
    }

    fn plain_u(&self, op: &'static str) -> Result<Tensor> {
        self.state.factored(op)?;
        let u = self.unscaled_u().eval()?;
        self.state.require_in_range(op, u.read())?;
        Ok(u)
    }
}

impl Solver for Factors {
    fn state(&self) -> &State {
        &self.state
    }

    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        if adjoint {
            maps::copy(b, x)?;
            self.u().adjoint().solve(x)?;
            self.l().adjoint().solve(x)?;
            return self.unpermute(x);
        }
        b.lazy().take_rows(&self.perm).store(x)?;
        self.l().solve(x)?;
        self.u().solve(x)
    }

    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()> {
        if adjoint {
            x.lazy().take_rows(&self.perm).store(x)?;
            self.l().adjoint().multiply(x)?;
            return self.u().adjoint().multiply(x);
        }
        self.u().multiply(x)?;
        self.l().multiply(x)?;
        self.unpermute(x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        let sign = self.swaps.lazy().binary(Binary::Rem, 2.0).eq(0.0).select(1.0, -1.0);
        Determinant::of(self.packed.read().diagonal().lazy())?.turned(sign)
    }

    fn invert_scaled(&self, x: Dest<'_>) -> Result<()> {
        invert_lower(self.l(), x)?;
        self.u().solve(x)?;
        self.unpermute(x.t())
    }
}

/// `P·A = L·U`, for any shape and rank. [`Solve`] has its solves, inverse and determinant.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0, 2.0], [2.0, 2.0]];
/// let (p, l, u) = a.lu()?.into_parts()?;
/// assert_eq!(a.take_rows(&p).eval()?, (&l * &u).eval()?);
/// # Ok::<(), Error>(())
/// ```
pub struct Lu<T, D = Cpu, K = Two> {
    factors: Factors,
    marks: Marks<T, D, K>,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The LU factorisation with partial pivoting. It succeeds on a singular matrix.
    ///
    /// # Errors
    /// [`Error::NonFinite`](crate::Error::NonFinite), and [`Error::Overflow`](crate::Error::Overflow)
    /// if the factors grow out of range.
    #[track_caller]
    #[doc(alias = "getrf")]
    pub fn lu(&self) -> Result<Lu<T, D, K>> {
        strict::<K, _>("lu", |faults| Factors::new(faults, self.raw())).map(Lu::wrap)
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// As [`lu`](Self::lu), with the status of each item.
    ///
    /// # Errors
    /// Only those of a failing or full device. The errors of [`lu`](Self::lu) are in the statuses.
    #[track_caller]
    pub fn lu_each(&self) -> Result<Each<Lu<T, D, Three>, D>> {
        each("lu", self, |faults| Factors::new(faults, self.raw()).map(Lu::wrap))
    }
}

impl<T: Scalar, D: Device, K: Matrices> Array<T, D, K> {
    /// As [`lu`](Ref::lu), in the array's own memory, which is lost on an error.
    ///
    /// # Errors
    /// As for [`Ref::lu`].
    #[track_caller]
    pub fn into_lu(self) -> Result<Lu<T, D, K>> {
        strict::<K, _>("lu", |faults| Factors::in_place(faults, self.into_tensor())).map(Lu::wrap)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Lu<T, D, K> {
    fn wrap(factors: Factors) -> Self {
        Self { factors, marks: PhantomData }
    }

    /// Factors another matrix of the same shape, in the same memory.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut lu = Matrix::identity(2).into_lu()?;
    /// lu.refactor(&matrix![[2.0, 1.0], [4.0, 3.0]])?;
    /// assert_eq!(lu.det()?, 2.0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape), which keeps the old factors, and those of
    /// [`Ref::lu`], which lose them.
    #[track_caller]
    pub fn refactor(&mut self, a: &Ref<T, D, K>) -> Result<()> {
        self.factors.state.restart("lu", a.raw())?;
        strict::<K, _>("lu", |faults| self.factors.factor(faults, Some(a.raw())))
            .inspect_err(|_| self.factors.state.forget())
    }

    /// `L`: m×min(m, n), lower triangular, with ones on its diagonal.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    pub fn l(&self) -> Result<Array<T, D, K>> {
        operation("l", |op| {
            self.factors.state.factored(op).and_then(|_| self.factors.l().lazy().eval())
        })
        .map(Array::wrap)
    }

    /// `U`: min(m, n)×n, upper triangular.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    pub fn u(&self) -> Result<Array<T, D, K>> {
        operation("u", |op| self.factors.plain_u(op)).map(Array::wrap)
    }

    /// `P`, as indices: row `i` of `P·A` is row `p[i]` of `A`.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    pub fn p(&self) -> Result<&Ref<usize, D, K::Column>> {
        self.factors.state.factored("p").map(|_| Ref::wrap(self.factors.perm.raw()))
    }

    /// [`p`](Self::p), [`l`](Self::l) and [`u`](Self::u).
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn into_parts(
        self,
    ) -> Result<(Array<usize, D, K::Column>, Array<T, D, K>, Array<T, D, K>)> {
        let (l, u) = (self.l()?, self.u()?);
        Ok((Array::wrap(self.factors.perm), l, u))
    }
}

impl<T, D, K> Factored<T, D, K> for Lu<T, D, K> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.packed.read()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for Lu<T, D, K> {}

impl<T, D, K> Debug for Lu<T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.state.debug("Lu", f)
    }
}
