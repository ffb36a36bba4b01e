//! The factorisation of a Hermitian matrix that need not be definite.

mod factors;

use std::fmt::{self, Debug};
use std::marker::PhantomData;

pub(crate) use factors::Factors;
use factors::count;
use orthant_core::{Result, Scalar};

use super::faults::{Each, each};
use super::intake::Reading;
use super::solver::{Factored, Prepared, State};
use super::{Faults, Solve, strict};
use crate::dense::Marks;
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, operation};
use crate::kind::{Matrices, Three, Two};
use crate::{Array, Cpu, Device, Ref};

/// How many eigenvalues of a Hermitian matrix have each sign. For a batch, each is a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inertia<N = usize> {
    /// Those above zero.
    pub positive: N,
    /// Those below zero.
    pub negative: N,
    /// Those whose pivot is exactly zero. Rounding may give such an eigenvalue either sign.
    pub zero: N,
}

/// `P·A·Pᵀ = L·D·Lᴴ`, for any rank. [`Solve`] has its solves, inverse and determinant.
///
/// ```
/// # use orthant::prelude::*;
/// let ldl = matrix![[0.0, 2.0], [2.0, 0.0]].ldl()?;
/// assert_eq!(ldl.solve(&vector![2.0, 4.0])?, vector![2.0, 1.0]);
/// let inertia = ldl.inertia()?;
/// assert_eq!((inertia.positive, inertia.negative, inertia.zero), (1, 1, 0));
/// # Ok::<(), Error>(())
/// ```
pub struct Ldl<T, D = Cpu, K = Two> {
    factors: Factors,
    marks: Marks<T, D, K>,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The `L·D·Lᴴ` factorisation with Bunch and Kaufman's pivots, of a matrix that is Hermitian to
    /// the tolerance of [`cholesky`](Self::cholesky). It succeeds on a singular matrix.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`NotHermitian`](crate::Error::NotHermitian), and [`Overflow`](crate::Error::Overflow) if the
    /// factors grow out of range.
    #[track_caller]
    #[doc(alias("sytrf", "hetrf", "bunchkaufman", "ldlt"))]
    pub fn ldl(&self) -> Result<Ldl<T, D, K>> {
        Ldl::of(self.raw(), Reading::Hermitian)
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// As [`ldl`](Self::ldl), with the status of each item.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless the items are square. The other errors of
    /// [`ldl`](Self::ldl) are in the statuses.
    #[track_caller]
    pub fn ldl_each(&self) -> Result<Each<Ldl<T, D, Three>, D>> {
        Ldl::of_each(self, Reading::Hermitian)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Array<T, D, K> {
    /// As [`ldl`](Ref::ldl), in the array's own memory, which is lost on an error.
    ///
    /// # Errors
    /// As for [`Ref::ldl`].
    #[track_caller]
    pub fn into_ldl(self) -> Result<Ldl<T, D, K>> {
        strict::<K, _>("ldl", |faults| Factors::in_place(faults, self.into_tensor())).map(Ldl::wrap)
    }
}

fn plain(state: &State, op: &'static str, factor: Tree<'_>) -> Result<Tensor> {
    state.factored(op)?;
    let mut factor = factor.eval()?;
    state.require_in_range(op, factor.read())?;
    state.poison(factor.write())?;
    Ok(factor)
}

impl<T: Scalar, D: Device, K: Matrices> Ldl<T, D, K> {
    fn wrap(factors: Factors) -> Self {
        Self { factors, marks: PhantomData }
    }

    #[track_caller]
    pub(crate) fn of(a: Raw<'_>, reading: Reading) -> Result<Self> {
        strict::<K, _>("ldl", |faults| Factors::new(faults, a, reading)).map(Self::wrap)
    }

    #[track_caller]
    pub(crate) fn of_each(a: &Ref<T, D, K>, reading: Reading) -> Result<Each<Self, D>> {
        each("ldl", a, |faults| Factors::new(faults, a.raw(), reading).map(Self::wrap))
    }

    /// Factors another matrix of the same shape, in the same memory. If the first was read by one
    /// triangle, so is this one.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape), which keeps the old factors, and those of
    /// [`Ref::ldl`], which lose them.
    #[track_caller]
    pub fn refactor(&mut self, a: &Ref<T, D, K>) -> Result<()> {
        self.factors.state.restart("ldl", a.raw())?;
        strict::<K, _>("ldl", |faults| self.factors.factor(faults, Some(a.raw())))
            .inspect_err(|_| self.factors.state.forget())
    }

    /// The signs of the eigenvalues, which `A` shares with `D`.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    pub fn inertia(&self) -> Result<Inertia<K::PerItem<usize, D>>> {
        strict::<K, _>("inertia", |faults| {
            self.factors.state.require_factors(faults)?;
            let signs = self.factors.congruent().temp()?;
            Ok(Inertia {
                positive: K::per_item(count(signs.lazy().gt(0.0))?)?,
                negative: K::per_item(count(signs.lazy().lt(0.0))?)?,
                zero: K::per_item(count(signs.lazy().eq(0.0))?)?,
            })
        })
    }

    /// `L`: lower triangular, with ones on its diagonal.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    pub fn l(&self) -> Result<Array<T, D, K>> {
        operation("l", |op| plain(&self.factors.state, op, self.factors.l().lazy()))
            .map(Array::wrap)
    }

    /// `D`: Hermitian and block diagonal, with blocks of order 1 or 2.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    pub fn d(&self) -> Result<Array<T, D, K>> {
        operation("d", |op| plain(&self.factors.state, op, self.factors.d())).map(Array::wrap)
    }

    /// `P`, as indices: entry (`i`, `j`) of `P·A·Pᵀ` is entry (`p[i]`, `p[j]`) of `A`.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    pub fn p(&self) -> Result<&Ref<usize, D, K::Column>> {
        self.factors.state.factored("p").map(|_| Ref::wrap(self.factors.perm.raw()))
    }

    /// [`p`](Self::p), [`l`](Self::l) and [`d`](Self::d).
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor), and
    /// [`Overflow`](crate::Error::Overflow) if an entry of a factor is out of range.
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn into_parts(
        self,
    ) -> Result<(Array<usize, D, K::Column>, Array<T, D, K>, Array<T, D, K>)> {
        let (l, d) = (self.l()?, self.d()?);
        Ok((Array::wrap(self.factors.perm), l, d))
    }
}

impl<T, D, K> Factored<T, D, K> for Ldl<T, D, K> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.packed.read()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for Ldl<T, D, K> {}

impl<T, D, K> Debug for Ldl<T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.state.debug("Ldl", f)
    }
}
