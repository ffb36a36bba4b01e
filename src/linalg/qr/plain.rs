//! The typed QR factorisation, with no pivoting.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::{Result, Scalar};

use super::{Factors, Form};
use crate::dense::Marks;
use crate::gate::{Raw, operation};
use crate::kind::{Matrices, Three, Two};
use crate::linalg::faults::{Each, each};
use crate::linalg::intake::Reading;
use crate::linalg::solver::{Factored, Prepared};
use crate::linalg::{Faults, Solve, strict};
use crate::{Array, Cpu, Device, Ref};

/// `A = Q·R`, for any shape and rank, where the diagonal of `R` is real and not negative.
///
/// [`Solve`] has its solves, inverse and determinant. For a tall `A` of full rank, `solve` gives the
/// least-squares solution and `solve_adjoint` the one of least norm.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[3.0_f64, 1.0], [4.0, 2.0], [0.0, 5.0]];
/// let (q, r) = a.qr()?.into_parts()?;
/// assert!((&q * &r - &a).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
pub struct Qr<T, D = Cpu, K = Two> {
    pub(super) factors: Factors,
    marks: Marks<T, D, K>,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The QR factorisation.
    ///
    /// On a GPU, a large, tall matrix that is not ill-conditioned gets its thin `Q` at once, from
    /// products. Its reflections are then made by the first use of the whole `Q`.
    ///
    /// # Errors
    /// [`Error::NonFinite`](crate::Error::NonFinite).
    #[track_caller]
    #[doc(alias = "geqrf")]
    pub fn qr(&self) -> Result<Qr<T, D, K>> {
        strict::<K, _>("qr", |faults| {
            Factors::copying(faults, self.raw(), Reading::General, Form::Quickest)
        })
        .map(Qr::wrap)
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// As [`qr`](Self::qr), with the status of each item.
    ///
    /// # Errors
    /// Only those of a failing or full device. The errors of [`qr`](Self::qr) are in the statuses.
    #[track_caller]
    pub fn qr_each(&self) -> Result<Each<Qr<T, D, Three>, D>> {
        each("qr", self, |faults| Factors::new(faults, self.raw(), Reading::General).map(Qr::wrap))
    }
}

impl<T: Scalar, D: Device, K: Matrices> Array<T, D, K> {
    /// As [`qr`](Ref::qr), in the array's own memory, which is lost on an error.
    ///
    /// # Errors
    /// As for [`Ref::qr`].
    #[track_caller]
    pub fn into_qr(self) -> Result<Qr<T, D, K>> {
        strict::<K, _>("qr", |faults| {
            Factors::overwriting(faults, self.into_tensor(), Form::Quickest)
        })
        .map(Qr::wrap)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Qr<T, D, K> {
    fn wrap(factors: Factors) -> Self {
        Self { factors, marks: PhantomData }
    }

    /// Factors another matrix of the same shape, in the same memory.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape), which keeps the old factors, and those of
    /// [`Ref::qr`], which lose them.
    #[track_caller]
    pub fn refactor(&mut self, a: &Ref<T, D, K>) -> Result<()> {
        self.factors.state.restart("qr", a.raw())?;
        strict::<K, _>("qr", |faults| {
            self.factors.factor(faults, Some(a.raw()), Reading::General, Form::Quickest)
        })
        .inspect_err(|_| self.factors.state.forget())
    }

    /// The thin `Q`: m×min(m, n), with orthonormal columns.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    #[doc(alias("orgqr", "ungqr"))]
    pub fn q(&self) -> Result<Array<T, D, K>> {
        operation("q", |op| self.factors.plain_q(op, self.factors.tau.rows)).map(Array::wrap)
    }

    /// The whole `Q`, m×m, which begins with the thin one.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let qr = matrix![[3.0_f64], [4.0]].qr()?;
    /// assert_eq!((qr.q()?.shape(), qr.q_full()?.shape()), ((2, 1), (2, 2)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    pub fn q_full(&self) -> Result<Array<T, D, K>> {
        operation("q_full", |op| self.factors.plain_q(op, self.factors.packed.rows))
            .map(Array::wrap)
    }

    /// `R`: min(m, n)×n, upper triangular.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    pub fn r(&self) -> Result<Array<T, D, K>> {
        operation("r", |op| self.factors.plain_r(op)).map(Array::wrap)
    }

    /// [`q`](Self::q) and [`r`](Self::r).
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn into_parts(self) -> Result<(Array<T, D, K>, Array<T, D, K>)> {
        let r = self.r()?;
        let is_formed = self.factors.explicit.is_some();
        Ok((if is_formed { Array::wrap(self.factors.packed) } else { self.q()? }, r))
    }
}

impl<T, D, K> Factored<T, D, K> for Qr<T, D, K> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.packed.read()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for Qr<T, D, K> {}

impl<T, D, K> Debug for Qr<T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.state.debug("Qr", f)
    }
}
