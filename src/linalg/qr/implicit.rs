//! Multiplying by `Q` through its reflections.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::{Result, Scalar, fail};

use super::{Factors, Qr};
use crate::dense::Marks;
use crate::fusion::describe;
use crate::gate::{Dest, Tensor, maps};
use crate::kind::{Kind, Matrices, Times, Two};
use crate::linalg::solver::right_hand_side;
use crate::linalg::{Faults, strict};
use crate::{Cpu, Device, Ref, check};

/// How a matrix is seen.
#[derive(Clone, Copy, Default)]
pub(super) struct Turn {
    pub(super) adjoint: bool,
    /// Whether rows and columns are both in reverse order.
    pub(super) reversed: bool,
}

/// The square `Q` of `factors`, seen through `turn`.
#[derive(Clone, Copy)]
struct Reflections<'a> {
    factors: &'a Factors,
    turn: Turn,
}

impl Reflections<'_> {
    /// Overwrites `b` with `Q·b`, or on the right with `b·Q`, unless an item has no factors.
    fn apply(self, faults: &mut Faults, right: bool, b: Dest<'_>) -> Result<()> {
        let (state, order) = (&self.factors.state, self.factors.packed.rows);
        state.cx().admit(faults.op, b.cx)?;
        state.require_factors(faults)?;
        if order != if right { b.cols } else { b.rows } {
            let detail = format!("`b` is {}, but `q` is {order}×{order}", describe(b.dims()));
            return Err(fail::shape(faults.op, detail));
        }
        if !faults.is_empty() {
            return Ok(());
        }
        if !right {
            return self.on_the_left(self.turn.adjoint, b);
        }
        let mut turned = Tensor::temp_copy_of(b.read().adjoint())?;
        self.on_the_left(!self.turn.adjoint, turned.write())?;
        maps::copy(turned.read().adjoint(), b)
    }

    fn on_the_left(self, adjoint: bool, b: Dest<'_>) -> Result<()> {
        let b = if self.turn.reversed { b.rows_reversed() } else { b };
        // No driver tests this product, so an overflow is the finite check's to report.
        check::unguarded(|| self.factors.apply_plain_q(adjoint, b))
    }
}

/// The whole, square `Q` of a factorisation, which multiplies without being formed.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[3.0_f64], [4.0]];
/// let mut b = vector![3.0, 4.0];
/// a.qr()?.implicit_q().adjoint().matmul_in_place(&mut b)?;
/// assert!((b - vector![5.0, 0.0]).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
pub struct ImplicitQ<'a, T, D = Cpu, K = Two> {
    q: Reflections<'a>,
    marks: Marks<T, D, K>,
}

/// As in any product, NaN propagates.
impl<'a, T: Scalar, D: Device, K: Matrices> ImplicitQ<'a, T, D, K> {
    pub(super) fn new(factors: &'a Factors, turn: Turn) -> Self {
        Self { q: Reflections { factors, turn }, marks: PhantomData }
    }

    /// `Qᴴ`, which is its inverse.
    #[must_use]
    pub fn adjoint(self) -> Self {
        Self::new(self.q.factors, Turn { adjoint: !self.q.turn.adjoint, ..self.q.turn })
    }

    /// Overwrites `b` with `Q·b`.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), and [`NotFactored`](crate::Error::NotFactored) after a failed
    /// `refactor`. Neither changes `b`.
    #[track_caller]
    #[doc(alias("ormqr", "unmqr", "ormlq", "ormql", "ormrq", "qr_multiply"))]
    pub fn matmul_in_place<J: Kind>(&self, b: &mut Ref<T, D, J>) -> Result<()>
    where
        K: Times<J, Output = J>,
    {
        self.apply("matmul_in_place", false, b)
    }

    /// Overwrites `b` with `b·Q`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut b = matrix![[3.0_f64, 4.0]];
    /// matrix![[3.0_f64], [4.0]].qr()?.implicit_q().rmatmul_in_place(&mut b)?;
    /// assert!((&b - matrix![[5.0, 0.0]]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`matmul_in_place`](Self::matmul_in_place).
    #[track_caller]
    pub fn rmatmul_in_place<J: Matrices>(&self, b: &mut Ref<T, D, J>) -> Result<()>
    where
        K: Times<J, Output = J>,
    {
        self.apply("rmatmul_in_place", true, b)
    }

    #[track_caller]
    fn apply<J: Kind>(&self, name: &'static str, right: bool, b: &mut Ref<T, D, J>) -> Result<()> {
        strict::<J, _>(name, |faults| {
            right_hand_side::<K, J>(name, self.q.factors.packed.items, b.raw())?;
            self.q.apply(faults, right, b.dest())
        })
    }
}

impl<T: Scalar, D: Device, K: Matrices> Qr<T, D, K> {
    /// [`q_full`](Self::q_full), to multiply by without forming it.
    pub fn implicit_q(&self) -> ImplicitQ<'_, T, D, K> {
        ImplicitQ::new(&self.factors, Turn::default())
    }
}

impl<T, D, K> Clone for ImplicitQ<'_, T, D, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, D, K> Copy for ImplicitQ<'_, T, D, K> {}

impl<T, D, K> Debug for ImplicitQ<'_, T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.q.factors.state.debug("ImplicitQ", f)
    }
}
