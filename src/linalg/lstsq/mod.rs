//! Linear least squares.

mod batched;
mod constrained;
mod gap;
mod normal;
mod pair;
mod refine;
mod ridge;
mod single;
mod staircase;
mod weighted;

pub use constrained::GeneralizedLstsq;
use orthant_core::call::Reduce;
use orthant_core::{Result, Scalar};

use super::faults::{Each, each};
use super::intake::Intake;
use super::solver::{right_hand_side, solution_dims};
use super::{Faults, strict};
use crate::gate::{Raw, Tensor};
use crate::kind::{Kind, One, Single, Three, Two};
use crate::{Array, Cpu, Device, Ref};

/// The options of [`Ref::lstsq_with`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct LstsqOptions {
    cutoff: Option<f64>,
    refine: bool,
}

impl Default for LstsqOptions {
    fn default() -> Self {
        Self { cutoff: None, refine: true }
    }
}

impl LstsqOptions {
    /// The options of [`Ref::lstsq`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Singular values up to `cutoff` times the largest count as zero, as in
    /// [`rank_with_cutoff`](Ref::rank_with_cutoff), however the columns are scaled.
    pub fn cutoff(self, cutoff: f64) -> Self {
        Self { cutoff: Some(cutoff), ..self }
    }

    /// Whether to refine a solution of full column rank in doubled precision.
    pub fn refine(self, refine: bool) -> Self {
        Self { refine, ..self }
    }
}

/// A solution with the norm of each column's residual, untyped.
struct Fit {
    x: Tensor,
    residual_norms: Tensor,
    rank: usize,
}

/// Checks both before they are changed, so that an error has its position in the caller's arrays.
fn validate(faults: &mut Faults, a: Raw<'_>, b: Raw<'_>) -> Result<()> {
    a.cx.admit(faults.op, b.cx)?;
    solution_dims(faults.op, a.dims(), b)?;
    Intake::check(faults, "a", a)?;
    Intake::check(faults, "b", b).map(drop)
}

fn residual_norms(a: Raw<'_>, x: Raw<'_>, b: Raw<'_>) -> Result<Tensor> {
    (b.lazy() - a.lazy() * x).per_col(Reduce::Norm).eval()
}

/// The result of [`Ref::lstsq`].
#[derive(Debug)]
pub struct Lstsq<T: Scalar, D: Device = Cpu, K: Kind = One> {
    solution: Array<T, D, K>,
    residual_norms: Array<T::Real, D, K::Column>,
    residual_norm: K::PerItem<T::Real, D>,
    rank: usize,
}

impl<T: Scalar, K: Kind> Clone for Lstsq<T, Cpu, K>
where
    K::PerItem<T::Real, Cpu>: Clone,
{
    fn clone(&self) -> Self {
        Self {
            solution: self.solution.clone(),
            residual_norms: self.residual_norms.clone(),
            residual_norm: self.residual_norm.clone(),
            rank: self.rank,
        }
    }
}

impl<T: Scalar, D: Device, K: Kind> Lstsq<T, D, K> {
    fn wrap(Fit { x, residual_norms, rank }: Fit) -> Result<Self> {
        let residual_norm = K::per_item(residual_norms.lazy().per_item(Reduce::Norm).eval()?)?;
        Ok(Self {
            solution: Array::wrap(x),
            residual_norms: Array::wrap(residual_norms),
            residual_norm,
            rank,
        })
    }

    /// The `x` of least norm among those that minimise `‖b − A·x‖`.
    pub fn solution(&self) -> &Ref<T, D, K> {
        &self.solution
    }

    /// [`solution`](Self::solution), with no copy.
    pub fn into_solution(self) -> Array<T, D, K> {
        self.solution
    }

    /// `‖b − A·x‖` for each column of `b`.
    pub fn residual_norms(&self) -> &Ref<T::Real, D, K::Column> {
        &self.residual_norms
    }
}

impl<T: Scalar, D: Device, K: Single> Lstsq<T, D, K> {
    /// The rank with which the problem was solved.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// `‖b − A·x‖`, over all columns of `b` together.
    pub fn residual_norm(&self) -> T::Real {
        K::number(&self.residual_norm)
    }
}

impl<T: Scalar, D: Device> Lstsq<T, D, Three> {
    /// `‖b − A·x‖` of each item, over all columns of `b` together.
    pub fn residual_norm(&self) -> &Ref<T::Real, D, One> {
        &self.residual_norm
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The least-squares solution of `A·x = b` that has the least norm, for any shape and rank.
    ///
    /// If `A` has full column rank once its columns are scaled, it is solved so, and the solution
    /// and residual are refined together in doubled precision; above a million entries, only when
    /// the error estimate calls for it. Otherwise the cutoff of [`rank`](Self::rank) applies. So
    /// `fit.rank()` can exceed `a.rank()`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0_f64, 0.0], [1.0, 1.0], [1.0, 2.0]];
    /// let fit = a.lstsq(&vector![1.0, 3.0, 5.0])?;
    /// assert!((fit.solution() - vector![1.0, 2.0]).norm()? < 1e-15);
    /// assert_eq!(fit.rank(), 2);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`Overflow`](crate::Error::Overflow) and [`NoConvergence`](crate::Error::NoConvergence).
    #[track_caller]
    #[doc(alias("gels", "gelsd"))]
    pub fn lstsq<J: Single>(&self, b: &Ref<T, D, J>) -> Result<Lstsq<T, D, J>> {
        self.lstsq_with(b, LstsqOptions::new())
    }

    /// As [`lstsq`](Self::lstsq), with options.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0_f64, 0.0], [0.0, 1e-9]];
    /// let fit = a.lstsq_with(&vector![1.0, 1.0], LstsqOptions::new().cutoff(1e-6))?;
    /// assert!(fit.rank() == 1 && (fit.solution() - vector![1.0, 0.0]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Also [`Error::InvalidArgument`](crate::Error::InvalidArgument) for a cutoff that is negative
    /// or not finite.
    #[track_caller]
    pub fn lstsq_with<J: Single>(
        &self,
        b: &Ref<T, D, J>,
        options: LstsqOptions,
    ) -> Result<Lstsq<T, D, J>> {
        strict::<Two, _>("lstsq", |faults| {
            Lstsq::wrap(single::fit(faults, self.raw(), b.raw(), options)?)
        })
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// The least-squares solution of each tall item, or the solution of least norm of each wide one,
    /// by QR with no refinement.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Batch::from_fn(2, 2, 1, |k, _, _| k as f64 + 1.0);
    /// let fits = a.lstsq(&vector![1.0, 3.0])?;
    /// assert!((fits.solution()[(1, 0, 0)] - 1.0).abs() < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::BatchItem`](crate::Error::BatchItem) with the first item that is not finite, or that
    /// is [`Singular`](crate::Error::Singular) because a pivot is negligible beside its column, or
    /// for a wide item its row. [`pinv`](Self::pinv) handles any rank.
    #[track_caller]
    pub fn lstsq<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Lstsq<T, D, Three>> {
        strict::<Three, _>("lstsq", |faults| self.fit_items(faults, b))
    }

    /// As [`lstsq`](Self::lstsq), with the status of each item.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if `b` does not fit. The other errors of [`lstsq`](Self::lstsq)
    /// are in the statuses.
    #[track_caller]
    pub fn lstsq_each<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Each<Lstsq<T, D, Three>, D>> {
        each("lstsq", self, |faults| self.fit_items(faults, b))
    }

    fn fit_items<J: Kind>(
        &self,
        faults: &mut Faults,
        b: &Ref<T, D, J>,
    ) -> Result<Lstsq<T, D, Three>> {
        let b = right_hand_side::<Three, J>(faults.op, self.nitems(), b.raw())?;
        Lstsq::wrap(batched::fit(faults, self.raw(), b)?)
    }
}
