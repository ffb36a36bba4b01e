//! The methods that factorisations and structured matrices share.

use std::ops::Deref;

use orthant_core::{Dtype, Result, Scalar};

use super::{Solver, condition};
use crate::expr::Product;
use crate::gate::{Context, Raw, Tensor, maps};
use crate::kind::{Kind, Matrices, Three, Times};
use crate::linalg::faults::{Each, each};
use crate::linalg::{Faults, strict};
use crate::{Array, Batch, Device, Ref};

/// Factors that exist already, or that were made for one operation.
pub enum Prepared<'a> {
    Stored(&'a dyn Solver),
    Made(Box<dyn Solver + 'a>),
}

impl<'a> Deref for Prepared<'a> {
    type Target = dyn Solver + 'a;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Stored(solver) => *solver,
            Self::Made(solver) => &**solver,
        }
    }
}

/// A solve, and where its solution is to go.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub(crate) adjoint: bool,
    pub(crate) b: Raw<'a>,
    pub(crate) allocate: fn(&Context, Dtype, [usize; 3]) -> Result<Tensor>,
}

/// Seals [`Solve`], and gives it the factors.
pub trait Factored<T, D, K> {
    #[doc(hidden)]
    fn prepare(&self, faults: &mut Faults) -> Result<Prepared<'_>>;
    /// Any array of the factors, for its device and number of items.
    #[doc(hidden)]
    fn sample(&self) -> Raw<'_>;
    /// The checked solution, if there is a quicker way to it than through `prepare`.
    #[doc(hidden)]
    fn solve_directly(&self, _: &mut Faults, _: Request<'_>) -> Result<Option<Tensor>> {
        Ok(None)
    }
}

/// Solves with a factorisation or a structured matrix `A`, or with each item of a batch of them.
///
/// This is the raw path: it refuses only a pivot that is exactly zero, and input or results that are
/// not finite. [`rcond`](Self::rcond) says how far to trust the result, and
/// [`Ref::solve`] is the careful driver.
///
/// ```
/// # use orthant::prelude::*;
/// let lu = matrix![[2.0, 1.0], [4.0, 3.0]].lu()?;
/// assert_eq!(lu.solve(&vector![3.0, 7.0])?, vector![1.0, 1.0]);
/// assert_eq!(lu.det()?, 2.0);
/// # Ok::<(), Error>(())
/// ```
///
/// This trait is sealed.
pub trait Solve<T: Scalar, D: Device, K: Matrices>: Factored<T, D, K> {
    /// The `x` of `A·x = b`, for a vector, a matrix or a batch `b`.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if `b` does not fit or the factors cannot solve with a matrix
    /// of this shape, [`NotFactored`](crate::Error::NotFactored) after a failed `refactor`,
    /// [`Singular`](crate::Error::Singular), [`NonFinite`](crate::Error::NonFinite) and
    /// [`Overflow`](crate::Error::Overflow). For a batch, [`BatchItem`](crate::Error::BatchItem) with
    /// the first item that fails.
    #[track_caller]
    #[doc(alias("getrs", "potrs", "trsm", "trsv"))]
    fn solve<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Array<T, D, Product<K, J>>>
    where
        K: Times<J>,
    {
        strict::<Product<K, J>, _>("solve", |faults| {
            let request = Request { adjoint: false, b: b.raw(), allocate: Tensor::unfilled };
            self.solve_directly(faults, request)?
                .map_or_else(|| solve::<K, J>(&*self.prepare(faults)?, faults, false, b.raw()), Ok)
        })
        .map(Array::wrap)
    }

    /// The `x` of `Aᴴ·x = b`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let lu = matrix![[2.0_f64, 1.0], [0.0, 1.0]].lu()?;
    /// assert_eq!(lu.solve_adjoint(&vector![2.0, 3.0])?, vector![1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    #[track_caller]
    fn solve_adjoint<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Array<T, D, Product<K, J>>>
    where
        K: Times<J>,
    {
        strict::<Product<K, J>, _>("solve_adjoint", |faults| {
            let request = Request { adjoint: true, b: b.raw(), allocate: Tensor::unfilled };
            self.solve_directly(faults, request)?
                .map_or_else(|| solve::<K, J>(&*self.prepare(faults)?, faults, true, b.raw()), Ok)
        })
        .map(Array::wrap)
    }

    /// Overwrites `b` with the `x` of `A·x = b`. Of the errors, only an overflow changes `b`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (lu, mut b) = (matrix![[2.0, 1.0], [4.0, 3.0]].lu()?, vector![3.0, 7.0]);
    /// lu.solve_in_place(&mut b)?;
    /// assert_eq!(b, vector![1.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve`](Self::solve); `A` must be square.
    #[track_caller]
    fn solve_in_place<J: Kind>(&self, b: &mut Ref<T, D, J>) -> Result<()>
    where
        K: Times<J, Output = J>,
    {
        strict::<J, _>("solve", |faults| {
            let request = Request { adjoint: false, b: b.raw(), allocate: Tensor::temp };
            if let Some(x) = self.solve_directly(faults, request)? {
                return maps::copy(x.read(), b.dest());
            }
            let solver = self.prepare(faults)?;
            same_items::<K, J>(faults.op, solver.state().dims[0], b.raw())?;
            super::solve_in_place(&*solver, faults, b.dest())
        })
    }

    /// As [`solve`](Self::solve) for a batch, with the status of each item.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) and [`NotFactored`](crate::Error::NotFactored), and
    /// [`Singular`](crate::Error::Singular) for a matrix that all items share. The errors of the
    /// items are in the statuses.
    #[track_caller]
    fn solve_each<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Each<Batch<T, D>, D>>
    where
        K: Times<J, Output = Three>,
    {
        let batch = if K::RANK == 3 { self.sample() } else { b.raw() };
        each("solve", Ref::<T, D, Three>::wrap(&batch), |faults| {
            solve::<K, J>(&*self.prepare(faults)?, faults, false, b.raw()).map(Array::wrap)
        })
    }

    /// The inverse. To apply it, [`solve`](Self::solve) is faster and more accurate.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve); `A` must be square.
    #[track_caller]
    #[doc(alias("getri", "potri", "trtri"))]
    fn inv(&self) -> Result<Array<T, D, K>> {
        strict::<K, _>("inv", |faults| super::inverse(&*self.prepare(faults)?, faults))
            .map(Array::wrap)
    }

    /// The determinant, which overflows or underflows only if its value does.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless `A` is square, and
    /// [`NotFactored`](crate::Error::NotFactored) after a failed `refactor`. A structured matrix,
    /// which is factored here, can also be [`NonFinite`](crate::Error::NonFinite).
    #[track_caller]
    fn det(&self) -> Result<K::PerItem<T, D>> {
        strict::<K, _>("det", |faults| {
            K::per_item(super::determinant(&*self.prepare(faults)?, faults)?.value(T::DTYPE)?)
        })
    }

    /// The determinant's sign or phase, and the natural logarithm of its magnitude. For a singular
    /// matrix these are 0 and −∞.
    ///
    /// # Errors
    /// As for [`det`](Self::det).
    #[track_caller]
    #[doc(alias = "logdet")]
    #[allow(clippy::type_complexity)]
    fn slogdet(&self) -> Result<(K::PerItem<T, D>, K::PerItem<T::Real, D>)> {
        strict::<K, _>("slogdet", |faults| {
            let (sign, log) =
                super::determinant(&*self.prepare(faults)?, faults)?.sign_and_log(T::DTYPE)?;
            Ok((K::per_item(sign)?, K::per_item(log)?))
        })
    }

    /// An estimate of `1 / (‖A‖₁·‖A⁻¹‖₁)`: near 1 for a well-conditioned matrix, 0 for a singular one.
    /// It costs a few solves, and is exact up to order 32.
    ///
    /// # Errors
    /// As for [`det`](Self::det).
    #[track_caller]
    #[doc(alias("gecon", "pocon", "trcon", "cond"))]
    fn rcond(&self) -> Result<K::PerItem<T::Real, D>> {
        strict::<K, _>("rcond", |faults| {
            K::per_item(condition::rcond(&*self.prepare(faults)?, faults)?)
        })
    }
}

/// Two batches must have the same number of items, even if one has a single item.
pub(crate) fn same_items<K: Kind, J: Kind>(
    op: &'static str,
    items: usize,
    b: Raw<'_>,
) -> Result<()> {
    if K::RANK == 3 && J::RANK == 3 && items != b.items {
        return Err(orthant_core::fail::shape(
            op,
            format!("`b` has {} items, but `a` has {items}", b.items),
        ));
    }
    Ok(())
}

/// `b`, repeated for each of the `items` of a batch `a` unless it is a batch itself.
pub(crate) fn right_hand_side<'a, K: Kind, J: Kind>(
    op: &'static str,
    items: usize,
    b: Raw<'a>,
) -> Result<Raw<'a>> {
    same_items::<K, J>(op, items, b)?;
    Ok(if K::RANK == 3 { b.shared(items) } else { b })
}

fn solve<K: Kind, J: Kind>(
    solver: &dyn Solver,
    faults: &mut Faults,
    adjoint: bool,
    b: Raw<'_>,
) -> Result<Tensor> {
    super::solve(
        solver,
        faults,
        adjoint,
        right_hand_side::<K, J>(faults.op, solver.state().dims[0], b)?,
    )
}
