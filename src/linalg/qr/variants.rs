//! LQ, QL and RQ, each as the QR factorisation of the matrix seen another way.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::{Result, Scalar, fail};

use super::Form;
use super::implicit::{ImplicitQ, Turn};
use crate::dense::Marks;
use crate::fusion::describe;
use crate::gate::{Dest, Raw, Tensor, operation};
use crate::kind::{Matrices, Two};
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::solver::{self, Determinant, Factored, Prepared, Solver, State, condition};
use crate::linalg::{Faults, Solve, strict};
use crate::{Array, Cpu, Device, Ref};

impl Turn {
    /// Doing this twice gives `a` back.
    fn of(self, a: Raw<'_>) -> Raw<'_> {
        let a = self.rows(self.rows(a).t()).t();
        if self.adjoint { a.adjoint() } else { a }
    }

    fn rows<M: Copy>(self, x: Raw<'_, M>) -> Raw<'_, M> {
        if self.reversed { x.rows_reversed() } else { x }
    }
}

/// The factors of `turn.of(A)`, which keep any scaling to themselves. `state` speaks of `A`.
struct Factors {
    name: &'static str,
    turn: Turn,
    qr: super::Factors,
    state: State,
}

impl Factors {
    fn new(faults: &mut Faults, a: Raw<'_>, turn: Turn) -> Result<Self> {
        let qr = super::Factors::around(Tensor::unfilled(a.cx, a.dtype, turn.of(a).dims())?)?;
        let mut factors = Self { name: faults.op, turn, qr, state: State::new(a) };
        factors.factor(faults, a)?;
        Ok(factors)
    }

    fn factor(&mut self, faults: &mut Faults, a: Raw<'_>) -> Result<()> {
        // This comes first so that an error has its position in `a` itself.
        let intake = Intake::check(faults, "a", a)?;
        self.qr.factor(faults, Some(self.turn.of(a)), Reading::General, Form::Quickest)?;
        let (steps, reversed) = (self.qr.tau.rows, self.turn.reversed);
        let seen = |&(item, code)| (item, if reversed { steps + 1 - code } else { code });
        self.state.zero_pivots = self.qr.state.zero_pivots.iter().map(seen).collect();
        self.state.finish(intake, faults);
        Ok(())
    }

    fn forget(&mut self) {
        self.state.forget();
        self.qr.state.forget();
    }

    fn turned_back(&self, factor: Tensor) -> Result<Tensor> {
        Tensor::copy_of(self.turn.of(factor.read()))
    }
}

impl Solver for Factors {
    fn state(&self) -> &State {
        &self.state
    }

    fn require_solvable(&self, op: &'static str) -> Result<()> {
        self.qr.require_solvable(op).map_err(|_| {
            let (shape, form) = (describe(self.state.dims), ["wide", "tall"]);
            let form = form[usize::from(self.turn.adjoint)];
            fail::shape(op, format!("`a` is {shape}, which is {form}; `lstsq` handles any shape"))
        })
    }

    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        solver::apply(&self.qr, adjoint != self.turn.adjoint, self.turn.rows(b), self.turn.rows(x))
    }

    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()> {
        condition::multiply(&self.qr, adjoint != self.turn.adjoint, self.turn.rows(x))
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        let determinant = solver::determinant(&self.qr, &mut Faults::single(self.name))?;
        if self.turn.adjoint { determinant.conjugated() } else { Ok(determinant) }
    }
}

/// `A = L·Q`, `A = Q·L` or `A = R·Q`, for any shape and rank.
///
/// With k = min(m, n), the factors are m×k and k×n. The triangle's diagonal is real and not negative.
/// For LQ it starts in the top left corner; for QL and RQ it ends in the bottom right one.
///
/// [`Solve`] needs full rank. With QL, `solve` gives the least-squares solution for a tall `A`; with
/// LQ and RQ, the solution of least norm for a wide one.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0_f64, 2.0, 3.0], [4.0, 5.0, 6.0]];
/// let (r, q) = a.rq()?.into_parts()?;
/// assert!((&r * &q - &a).norm()? < 1e-14 && r[(1, 0)] == 0.0);
/// # Ok::<(), Error>(())
/// ```
pub struct QrVariant<T, D = Cpu, K = Two> {
    factors: Factors,
    marks: Marks<T, D, K>,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// `A = L·Q`, where `L` is lower triangular and `Q` has orthonormal rows.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let lq = matrix![[3.0_f64, 4.0]].lq()?;
    /// assert!((lq.q()? - matrix![[0.6, 0.8]]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NonFinite`](crate::Error::NonFinite).
    #[track_caller]
    #[doc(alias = "gelqf")]
    pub fn lq(&self) -> Result<QrVariant<T, D, K>> {
        QrVariant::of("lq", self.raw(), Turn { adjoint: true, reversed: false })
    }

    /// `A = Q·L`, where `Q` has orthonormal columns and `L` is lower triangular.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let ql = matrix![[3.0_f64], [4.0]].ql()?;
    /// assert!((ql.q()? - matrix![[0.6], [0.8]]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NonFinite`](crate::Error::NonFinite).
    #[track_caller]
    #[doc(alias = "geqlf")]
    pub fn ql(&self) -> Result<QrVariant<T, D, K>> {
        QrVariant::of("ql", self.raw(), Turn { adjoint: false, reversed: true })
    }

    /// `A = R·Q`, where `R` is upper triangular and `Q` has orthonormal rows.
    ///
    /// # Errors
    /// [`NonFinite`](crate::Error::NonFinite).
    #[track_caller]
    #[doc(alias = "gerqf")]
    pub fn rq(&self) -> Result<QrVariant<T, D, K>> {
        QrVariant::of("rq", self.raw(), Turn { adjoint: true, reversed: true })
    }
}

impl<T: Scalar, D: Device, K: Matrices> QrVariant<T, D, K> {
    #[track_caller]
    fn of(name: &'static str, a: Raw<'_>, turn: Turn) -> Result<Self> {
        strict::<K, _>(name, |faults| Factors::new(faults, a, turn))
            .map(|factors| Self { factors, marks: PhantomData })
    }

    /// Factors another matrix of the same shape in the same way, and in the same memory.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), which keeps the old factors, and
    /// [`NonFinite`](crate::Error::NonFinite), which loses them.
    #[track_caller]
    pub fn refactor(&mut self, a: &Ref<T, D, K>) -> Result<()> {
        self.factors.state.restart(self.factors.name, a.raw())?;
        self.factors.forget();
        strict::<K, _>(self.factors.name, |faults| self.factors.factor(faults, a.raw()))
            .inspect_err(|_| self.factors.forget())
    }

    /// The thin `Q`.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    #[doc(alias("orglq", "orgql", "orgrq"))]
    pub fn q(&self) -> Result<Array<T, D, K>> {
        let qr = &self.factors.qr;
        operation("q", |op| self.factors.turned_back(qr.plain_q(op, qr.tau.rows)?)).map(Array::wrap)
    }

    /// The whole, square `Q`. For LQ it begins with the thin one; for QL and RQ it ends with it.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    pub fn q_full(&self) -> Result<Array<T, D, K>> {
        let qr = &self.factors.qr;
        operation("q_full", |op| self.factors.turned_back(qr.plain_q(op, qr.packed.rows)?))
            .map(Array::wrap)
    }

    /// [`q_full`](Self::q_full), to multiply by without forming it.
    pub fn implicit_q(&self) -> ImplicitQ<'_, T, D, K> {
        ImplicitQ::new(&self.factors.qr, self.factors.turn)
    }

    /// `L` or `R`.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    #[doc(alias("l", "r"))]
    pub fn triangle(&self) -> Result<Array<T, D, K>> {
        operation("triangle", |op| self.factors.turned_back(self.factors.qr.plain_r(op)?))
            .map(Array::wrap)
    }

    /// [`q`](Self::q) and [`triangle`](Self::triangle), in the order whose product is `A`.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn into_parts(self) -> Result<(Array<T, D, K>, Array<T, D, K>)> {
        let (q, triangle) = (self.q()?, self.triangle()?);
        Ok(if self.factors.turn.adjoint { (triangle, q) } else { (q, triangle) })
    }
}

impl<T, D, K> Factored<T, D, K> for QrVariant<T, D, K> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.qr.packed.read()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for QrVariant<T, D, K> {}

impl<T, D, K> Debug for QrVariant<T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.state.debug(&self.factors.name.to_uppercase(), f)
    }
}
