//! `solve`, `inv`, `det` and `rcond` of a plain matrix or batch, which choose and check the method.

mod careful;
mod certified;
mod equilibrate;
mod light;
mod unscaled;

pub use certified::{Solution, SolveOptions};
use equilibrate::{Scaling, is_uneven};
use orthant_core::{Error, Result, Scalar};

use super::faults::{Each, each};
use super::intake::{Intake, require_square};
use super::scaling::{exponents, unit_shifts};
use super::solver::{Determinant, Solver, condition, determinant, right_hand_side};
use super::{Faults, lu, qr, strict};
use crate::gate::{Raw, Tensor};
use crate::kind::{Kind, Matrices, Single, Three, Two};
use crate::{Array, Batch, Device, Matrix, Ref, Vector};

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The `x` of `A·x = b`, for a vector or a matrix `b`, with every check.
    ///
    /// It scales rows and columns, factors, estimates the condition and measures the residual. If
    /// that is too large it refines, and falls back to QR where elimination is unstable. Bad scaling
    /// alone is no error. [`lu`](Self::lu) is the raw path.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let b = vector![3.0, 7.0];
    /// assert_eq!(matrix![[2.0, 1.0], [4.0, 3.0]].solve(&b)?, vector![1.0, 1.0]);
    /// assert!(matches!(matrix![[1.0, 2.0], [2.0, 4.0]].solve(&b), Err(Error::Singular { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`Singular`](crate::Error::Singular), [`IllConditioned`](crate::Error::IllConditioned) if the
    /// reciprocal condition number of the scaled matrix is below ε, and
    /// [`Overflow`](crate::Error::Overflow).
    #[track_caller]
    #[doc(alias("gesv", "gesvx"))]
    pub fn solve<J: Single>(&self, b: &Ref<T, D, J>) -> Result<Array<T, D, J>> {
        strict::<Two, _>("solve", |faults| careful::solve(faults, self.raw(), Some(b.raw())))
            .map(Array::wrap)
    }

    /// The inverse, with the checks of [`solve`](Self::solve).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(matrix![[1.0, 2.0], [0.0, 4.0]].inv()?, matrix![[1.0, -0.5], [0.0, 0.25]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    #[track_caller]
    pub fn inv(&self) -> Result<Matrix<T, D>> {
        strict::<Two, _>("inv", |faults| careful::solve(faults, self.raw(), None)).map(Array::wrap)
    }
}

/// These are lighter than the drivers of a single matrix. They scale the rows, and refuse input or
/// results that are not finite and a pivot that is at most `n·ε` of its row's largest entry, but
/// neither estimate the condition nor refine.
impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// The `x` of `A·x = b` for each item. A vector or a matrix `b` is shared by all; a batch gives
    /// each its own. `b.reshape((count, n, 1)).eval()?` makes one from the columns of a matrix.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Batch::from_fn(1000, 2, 2, |k, i, j| if i == j { k as f64 + 1.0 } else { 0.0 });
    /// assert_eq!(a.solve(&vector![8.0, 4.0])?.item(3), matrix![[2.0], [1.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), and [`BatchItem`](crate::Error::BatchItem) with the first item
    /// that is [`NonFinite`](crate::Error::NonFinite) or [`Singular`](crate::Error::Singular), or
    /// whose result would [`Overflow`](crate::Error::Overflow).
    #[track_caller]
    pub fn solve<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Batch<T, D>> {
        strict::<Three, _>("solve", |faults| self.solve_items(faults, b))
    }

    /// As [`solve`](Self::solve), with the status of each item.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let solved = Batch::from_fn(3, 1, 1, |k, _, _| k as f64).solve_each(&vector![4.0])?;
    /// assert_eq!(solved.succeeded()?, vector![false, true, true]);
    /// assert_eq!(solved.value()[(2, 0, 0)], 2.0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape). The errors of the items are in the statuses.
    #[track_caller]
    pub fn solve_each<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Each<Batch<T, D>, D>> {
        each("solve", self, |faults| self.solve_items(faults, b))
    }

    fn solve_items<J: Kind>(&self, faults: &mut Faults, b: &Ref<T, D, J>) -> Result<Batch<T, D>> {
        let b = right_hand_side::<Three, J>(faults.op, self.nitems(), b.raw())?;
        light::solve(faults, self.raw(), Some(b)).map(Array::wrap)
    }

    /// The inverse of each item.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    #[track_caller]
    pub fn inv(&self) -> Result<Batch<T, D>> {
        strict::<Three, _>("inv", |faults| light::solve(faults, self.raw(), None)).map(Array::wrap)
    }

    /// As [`inv`](Self::inv), with the status of each item.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape). The errors of the items are in the statuses.
    #[track_caller]
    pub fn inv_each(&self) -> Result<Each<Batch<T, D>, D>> {
        each("inv", self, |faults| light::solve(faults, self.raw(), None).map(Array::wrap))
    }

    /// As [`det`](Self::det), with the status of each item.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape). The errors of the items are in the statuses.
    #[track_caller]
    pub fn det_each(&self) -> Result<Each<Vector<T, D>, D>> {
        each("det", self, |faults| {
            let mut values = determinant_of(faults, self.raw())?.value(T::DTYPE)?;
            faults.poison(values.write())?;
            Three::per_item(values)
        })
    }
}

/// These go through [`lu`](Self::lu), or through QR for a single matrix whose elimination is
/// unstable.
impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The determinant, which overflows or underflows only if its value does.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(matrix![[1.0, 4.0], [2.0, 3.0]].det()?, -5.0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless the matrix is square, and those of [`lu`](Self::lu).
    #[track_caller]
    pub fn det(&self) -> Result<K::PerItem<T, D>> {
        strict::<K, _>("det", |faults| {
            K::per_item(determinant_of(faults, self.raw())?.value(T::DTYPE)?)
        })
    }

    /// The determinant's sign or phase, and the natural logarithm of its magnitude. For a singular
    /// matrix these are 0 and −∞.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (sign, log) = matrix![[0.0, 1e300_f64], [1e300, 0.0]].slogdet()?;
    /// assert!(sign == -1.0 && (log - 600.0 * 10_f64.ln()).abs() < 1e-10);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`det`](Self::det).
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn slogdet(&self) -> Result<(K::PerItem<T, D>, K::PerItem<T::Real, D>)> {
        strict::<K, _>("slogdet", |faults| {
            let (sign, log) = determinant_of(faults, self.raw())?.sign_and_log(T::DTYPE)?;
            Ok((K::per_item(sign)?, K::per_item(log)?))
        })
    }

    /// An estimate of `1 / (‖A‖₁·‖A⁻¹‖₁)` for the matrix as it is, with no scaling. It is zero for a
    /// singular matrix.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert!((matrix![[1.0_f64, 0.0], [0.0, 4.0]].rcond()? - 0.25).abs() < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`det`](Self::det).
    #[track_caller]
    pub fn rcond(&self) -> Result<K::PerItem<T::Real, D>> {
        strict::<K, _>("rcond", |faults| K::per_item(rcond_of(faults, self.raw())?))
    }
}

fn rcond_of(faults: &mut Faults, a: Raw<'_>) -> Result<Tensor> {
    require_square(faults.op, a)?;
    condition::rcond(&*stable_factors(faults, &|| Tensor::temp_copy_of(a))?, faults)
}

/// An entry of `U` this many times the largest of its matrix makes the factors doubtful.
const LARGE_GROWTH: f64 = 4096.0;
/// Keeps the sum of a few shifts an integer that `f32` holds.
const LONGEST_SHIFT: f64 = 1e5;

fn has_grown(lu: &lu::Factors) -> Result<bool> {
    let u = lu.unscaled_u().abs();
    let exponent = lu.state().factored("lu")?.exponent(u.dtype()).broadcast();
    u.ldexp(-exponent).gt(LARGE_GROWTH).any()
}

/// LU of the matrix that `copy` makes, or QR for a single one whose elimination is unstable.
fn stable_factors(
    faults: &mut Faults,
    copy: &dyn Fn() -> Result<Tensor>,
) -> Result<Box<dyn Solver>> {
    let a = copy()?;
    let can_grow = a.items == 1 && a.rows as f64 > LARGE_GROWTH.log2();
    match lu::Factors::in_place(faults, a) {
        Ok(lu) if !can_grow || !has_grown(&lu)? => return Ok(Box::new(lu)),
        Ok(_) | Err(Error::Overflow { .. }) => {}
        Err(error) => return Err(error),
    }
    Ok(Box::new(qr::Factors::in_place(faults, copy()?)?))
}

/// What `inv` gives for an array of kind `K`, as a step of another operation.
pub(super) fn inverse<K: Matrices>(faults: &mut Faults, a: Raw<'_>) -> Result<Tensor> {
    if K::RANK == 3 { light::solve(faults, a, None) } else { careful::solve(faults, a, None) }
}

fn determinant_of(faults: &mut Faults, a: Raw<'_>) -> Result<Determinant> {
    require_square(faults.op, a)?;
    let ordinary = Intake::check(faults, "a", a)?.ordinary;
    let single = a.items == 1 && !a.is_empty() && faults.is_empty();
    // Rows of very different sizes mislead the pivoting, and make multipliers underflow.
    let scaling = if single && is_uneven(unit_shifts(exponents(a.t().lazy()))?.lazy())? {
        Scaling::by_means(a, LONGEST_SHIFT, false)?
    } else if ordinary {
        return determinant(&*stable_factors(faults, &|| Tensor::temp_copy_of(a))?, faults);
    } else {
        Scaling::by_largest(a, None)?
    };
    let factors = stable_factors(faults, &|| scaling.matrix(a).temp())?;
    determinant(&*factors, faults)?.shifted(-scaling.total())
}
