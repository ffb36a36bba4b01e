//! QR with column pivoting.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::call::{Geqp3, Reduce};
use orthant_core::{Dtype, Result, Scalar};

use super::implicit::{ImplicitQ, Turn};
use crate::dense::Marks;
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, operation};
use crate::kind::{Matrices, Two};
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::pivoting::{scale_evenly, sign, unpermute};
use crate::linalg::solver::triangle::zero_pivots;
use crate::linalg::solver::{Determinant, Factored, Prepared, Solver, State};
use crate::linalg::{Faults, Solve, rank, strict};
use crate::{Array, Cpu, Device, Ref};

/// `S·P = Q·R`, untyped. All columns have the same scaling, so it commutes with `P`.
struct Factors {
    qr: super::Factors,
    perm: Tensor,
}

impl Factors {
    fn new(faults: &mut Faults, a: Raw<'_>) -> Result<Self> {
        let qr = super::Factors::around(Tensor::unfilled(a.cx, a.dtype, a.dims())?)?;
        let mut factors =
            Self { qr, perm: Tensor::temp(a.cx, Dtype::Index, [a.items, a.cols, 1])? };
        factors.factor(faults, a)?;
        Ok(factors)
    }

    fn factor(&mut self, faults: &mut Faults, from: Raw<'_>) -> Result<()> {
        let (a, perm, state) = (self.qr.packed.write(), self.perm.write(), &mut self.qr.state);
        let intake = Intake::new(faults, "a", from, Reading::General, Some(a))?;
        if a.is_empty() {
            Tree::rows(a.cols).store(perm)?;
        } else {
            if !intake.moderate(a.dtype)? {
                state.scale = Some(scale_evenly(a, -intake.exponent(a.dtype), 0.0)?);
            }
            a.cx.run(Geqp3 { a: *a, tau: *self.qr.tau.write(), perm: *perm })?;
            state.zero_pivots = zero_pivots(a.read())?;
        }
        state.finish(intake, faults);
        Ok(())
    }

    fn rank(&self, op: &'static str, given: Option<f64>) -> Result<Tensor> {
        self.qr.state.factored(op)?;
        let cutoff = rank::cutoff(op, self.qr.packed.read(), given)?;
        let sizes = self.qr.packed.read().diagonal().lazy().abs();
        let least = sizes.clone().largest().times(cutoff).broadcast();
        sizes.gt(least).cast(Dtype::Index).per_item(Reduce::Sum).eval()
    }
}

impl super::Factors {
    /// The factors of `a` with its columns pivoted, and the order of those.
    pub(crate) fn pivoted(faults: &mut Faults, a: Raw<'_>) -> Result<(Self, Tensor)> {
        Factors::new(faults, a).map(|Factors { qr, perm }| (qr, perm))
    }
}

impl Solver for Factors {
    fn state(&self) -> &State {
        &self.qr.state
    }

    fn require_solvable(&self, op: &'static str) -> Result<()> {
        self.qr.require_solvable(op)
    }

    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        if adjoint {
            return self.qr.solve_scaled(true, b.lazy().take_rows(&self.perm).temp()?.read(), x);
        }
        self.qr.solve_scaled(false, b, x)?;
        unpermute(&self.perm, x)
    }

    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()> {
        if adjoint {
            self.qr.multiply_scaled(true, x)?;
            return unpermute(&self.perm, x);
        }
        x.lazy().take_rows(&self.perm).store(x)?;
        self.qr.multiply_scaled(false, x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        self.qr.determinant_scaled()?.turned(sign(&self.perm))
    }
}

/// `A·P = Q·R`, where the diagonal of `R` is real, not negative, and descends, to rounding.
///
/// [`Solve`] works as for [`Qr`](crate::Qr), and needs full column rank.
///
/// ```
/// # use orthant::prelude::*;
/// let qr = matrix![[1.0, 2.0], [2.0, 4.0], [3.0, 6.0]].qr_pivoted()?;
/// assert_eq!((qr.rank()?, qr.p()?[0]), (1, 1));
/// # Ok::<(), Error>(())
/// ```
pub struct PivotedQr<T, D = Cpu, K = Two> {
    factors: Factors,
    marks: Marks<T, D, K>,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The QR factorisation in which each step takes the longest of the remaining columns, and the
    /// first among equals. It shows the rank for much less than the SVD costs.
    ///
    /// # Errors
    /// [`Error::NonFinite`](crate::Error::NonFinite).
    #[track_caller]
    #[doc(alias = "geqp3")]
    pub fn qr_pivoted(&self) -> Result<PivotedQr<T, D, K>> {
        strict::<K, _>("qr_pivoted", |faults| Factors::new(faults, self.raw()))
            .map(|factors| PivotedQr { factors, marks: PhantomData })
    }
}

impl<T: Scalar, D: Device, K: Matrices> PivotedQr<T, D, K> {
    /// Factors another matrix of the same shape, in the same memory.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape), which keeps the old factors, and those of
    /// [`Ref::qr_pivoted`], which lose them.
    #[track_caller]
    pub fn refactor(&mut self, a: &Ref<T, D, K>) -> Result<()> {
        self.factors.qr.state.restart("qr_pivoted", a.raw())?;
        strict::<K, _>("qr_pivoted", |faults| self.factors.factor(faults, a.raw()))
            .inspect_err(|_| self.factors.qr.state.forget())
    }

    /// How many diagonal entries of `R` exceed the largest times the cutoff of [`Ref::rank`]. That
    /// nearly always is the rank, but on a few matrices, such as Kahan's, it is more.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    pub fn rank(&self) -> Result<K::PerItem<usize, D>> {
        operation("rank", |op| K::per_item(self.factors.rank(op, None)?))
    }

    /// As [`rank`](Self::rank), with a cutoff of your own.
    ///
    /// # Errors
    /// Those of [`rank`](Self::rank), and [`InvalidArgument`](crate::Error::InvalidArgument) for a
    /// cutoff that is negative or not finite.
    #[track_caller]
    pub fn rank_with_cutoff(&self, cutoff: f64) -> Result<K::PerItem<usize, D>> {
        operation("rank", |op| K::per_item(self.factors.rank(op, Some(cutoff))?))
    }

    /// The thin `Q`: m×min(m, n), with orthonormal columns.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    pub fn q(&self) -> Result<Array<T, D, K>> {
        let qr = &self.factors.qr;
        operation("q", |op| qr.plain_q(op, qr.tau.rows)).map(Array::wrap)
    }

    /// The whole `Q`, m×m, which begins with the thin one.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    pub fn q_full(&self) -> Result<Array<T, D, K>> {
        let qr = &self.factors.qr;
        operation("q_full", |op| qr.plain_q(op, qr.packed.rows)).map(Array::wrap)
    }

    /// [`q_full`](Self::q_full), to multiply by without forming it.
    pub fn implicit_q(&self) -> ImplicitQ<'_, T, D, K> {
        ImplicitQ::new(&self.factors.qr, Turn::default())
    }

    /// `R`: min(m, n)×n, upper triangular.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    pub fn r(&self) -> Result<Array<T, D, K>> {
        operation("r", |op| self.factors.qr.plain_r(op)).map(Array::wrap)
    }

    /// `P`, as indices: column `j` of `A·P` is column `p[j]` of `A`.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    pub fn p(&self) -> Result<&Ref<usize, D, K::Column>> {
        self.factors.qr.state.factored("p").map(|_| Ref::wrap(self.factors.perm.raw()))
    }

    /// [`p`](Self::p), [`q`](Self::q) and [`r`](Self::r).
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn into_parts(
        self,
    ) -> Result<(Array<usize, D, K::Column>, Array<T, D, K>, Array<T, D, K>)> {
        let (q, r) = (self.q()?, self.r()?);
        Ok((Array::wrap(self.factors.perm), q, r))
    }
}

impl<T, D, K> Factored<T, D, K> for PivotedQr<T, D, K> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.qr.packed.read()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for PivotedQr<T, D, K> {}

impl<T, D, K> Debug for PivotedQr<T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.qr.state.debug("PivotedQr", f)
    }
}
