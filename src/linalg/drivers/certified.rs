//! Refining a solution in doubled precision, and bounding its errors.
//!
//! With the residual `r` of `y` and a computed solution `d` of `S·d = r`, the error of `y` is
//! `d + S⁻¹·(r − S·d)`. So the leading term is measured, and only the second, which is smaller by a
//! factor of about `κ·ε`, rests on an estimate of `‖S⁻¹‖`.

use orthant_core::call::{Reduce, Residual};
use orthant_core::{Dtype, Result, Scalar, c64};

use super::careful::{self, Report, Solved};
use super::{rcond_of, unscaled};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, maps};
use crate::kind::{One, Single, Two};
use crate::linalg::scaling::{exponents, unit_shifts};
use crate::linalg::solver::{self, condition};
use crate::linalg::{Faults, strict};
use crate::{Array, Cpu, Device, Ref};

/// Each step gains about `−log(κ·ε)` digits, so only a nearly singular matrix needs this many.
const MOST_STEPS: usize = 40;
/// A correction that is more than this much of the one before is rounding error.
const STALLED: f64 = 0.75;
/// Room for an estimate of `‖S⁻¹‖` that is too low. It is nearly always within a factor of three.
const ESTIMATE_MARGIN: f64 = 10.0;

/// The options of [`Ref::solve_with`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct SolveOptions {
    extra_precision: bool,
}

impl SolveOptions {
    /// The options that refine only as [`Ref::solve`] does.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to refine in doubled precision. That brings the error down to about ε, unless the
    /// matrix is nearly too ill-conditioned to be accepted.
    pub fn extra_precision(self, extra_precision: bool) -> Self {
        Self { extra_precision }
    }
}

/// The scaled system `S·y = rhs`, with the residual of `y` and the correction that it calls for.
struct Judge<'a> {
    system: &'a Solved<'a>,
    s: Raw<'a>,
    residual: Dest<'a>,
    correction: Dest<'a>,
}

impl Judge<'_> {
    /// The shifts that turn `y` into the caller's `x`.
    fn shifts(&self) -> Tree<'_> {
        self.system.scaling.cols.lazy().broadcast_cols()
            - self.system.shifts.lazy().broadcast_rows()
    }

    fn measure(&self) -> Result<()> {
        let Solved { factors, rhs, y, .. } = *self.system;
        // The bounds are for the `x` that the caller gets, of which some entries may underflow.
        y.lazy().ldexp(self.shifts()).ldexp(-self.shifts()).store(y)?;
        y.cx.run(Residual { a: *self.s, x: *y, b: Some(*rhs), r: None, out: *self.residual })?;
        solver::apply(factors, false, self.residual.read(), self.correction)
    }

    /// Corrects each column for as long as its corrections shrink.
    fn refine(&self) -> Result<()> {
        let (y, d) = (self.system.y, self.correction);
        let mut last = Tensor::temp(y.cx, y.dtype.real(), [1, y.cols, 1])?;
        let last = last.write();
        maps::fill(last, f64::INFINITY.into())?;
        for _ in 0..MOST_STEPS {
            let size = d.lazy().abs().per_col(Reduce::Max).temp()?;
            size.lazy().lt(last.lazy().times(STALLED)).select(&size, 0.0).store(last)?;
            let corrected = last.lazy().gt(0.0).broadcast_rows().select(y.lazy() + d, y).temp()?;
            if !corrected.lazy().ne(y).any()? {
                break;
            }
            maps::copy(corrected.read(), y)?;
            self.measure()?;
        }
        Ok(())
    }

    /// How far a residual may be out before it is rounded, as a part of `|S|·|y| + |rhs|`.
    fn blur(&self) -> f64 {
        let once = (self.s.cols + 2) as f64 * f64::EPSILON;
        if self.s.dtype.real() == Dtype::F32 { 2.0 * once } else { once * once }
    }

    /// `terms` is `|S|·|y| + |rhs|`.
    fn forward(&self, terms: &Tensor, bounds: Dest<'_>) -> Result<()> {
        let (Solved { factors, y, .. }, r, d) = (*self.system, self.residual, self.correction);
        let (epsilon, cols) = (y.dtype.epsilon(), self.system.scaling.cols.lazy().broadcast_cols());
        let mut left = Tensor::temp(y.cx, y.dtype, y.dims())?;
        y.cx.run(Residual { a: *self.s, x: *d, b: Some(*r), r: None, out: *left.write() })?;
        let unexplained =
            left.lazy().abs() + r.lazy().abs().times(epsilon) + terms.lazy().times(self.blur());
        // The infinity norm is the 1-norm of the adjoint.
        let inverse = |adjoint: bool, v: Dest<'_>| solver::apply(factors, !adjoint, v.read(), v);
        let no_shift = Tree::constant(c64::ZERO, y.dtype.real());
        let reach = condition::norm_1(factors.state(), no_shift, &inverse)?;
        let second = unexplained.per_col(Reduce::Max).times(reach.lazy().broadcast()).temp()?;
        let errors = d.lazy().abs() + second.lazy().times(ESTIMATE_MARGIN).broadcast_rows();

        let level = unit_shifts(exponents(y.lazy()) + cols.clone())?;
        let norm = |x: Tree<'_>| {
            x.ldexp(cols.clone() + level.lazy().broadcast_rows()).per_col(Reduce::Max).temp()
        };
        let (error, size) = (norm(errors)?, norm(y.lazy().abs())?);
        let relative = error.lazy().over_each(&size).times(1.0 + 8.0 * epsilon);
        error.lazy().eq(0.0).select(0.0, relative).store(bounds)
    }

    /// Oettli and Prager's `max |r| / (|S|·|y| + |rhs|)`, which no scaling changes.
    fn backward(&self, terms: &Tensor, [a, b]: [Raw<'_>; 2], bounds: Dest<'_>) -> Result<()> {
        let (real, epsilon) = (terms.dtype, terms.dtype.epsilon());
        let ratios = self.residual.lazy().abs().over_each(terms) + self.blur();
        let mut ratios = ratios.times(1.0 + (a.cols + 8) as f64 * epsilon).min(1.0);
        // Where underflow may have taken a row's terms, only the bound of one is sure.
        let faint = terms.lazy().lt(2_f64.powi(2 - real.max_exponent()) / epsilon.powi(2));
        if faint.clone().any()? {
            let [a, b, y] = [a, b, self.system.y.read()].map(|x| x.lazy().ne(0.0).cast(real));
            ratios = faint.select((a * y + b).min(1.0), ratios);
        }
        ratios.per_col(Reduce::Max).store(bounds)
    }
}

/// The solution, and the forward and backward bounds of its columns, and the reciprocal condition number.
fn solve(
    faults: &mut Faults,
    a: Raw<'_>,
    b: Raw<'_>,
    options: SolveOptions,
) -> Result<[Tensor; 4]> {
    let zeros = || Tensor::zeros(a.cx, a.dtype.real(), [1, b.cols, 2]);
    let review = |system: &Solved<'_>| {
        let s = system.scaling.matrix(a).temp()?;
        let like_b = || Tensor::temp(a.cx, b.dtype, b.dims());
        let (mut r, mut d) = (like_b()?, like_b()?);
        let judge = Judge { system, s: s.read(), residual: r.write(), correction: d.write() };
        judge.measure()?;
        if options.extra_precision {
            judge.refine()?;
        }
        let (sizes, y) = (s.lazy().abs(), system.y.lazy().abs());
        // A product would first store all of `|S|`.
        let sums = if b.cols == 1 {
            sizes.times(y.broadcast_rows()).per_row(Reduce::Sum)
        } else {
            sizes * y
        };
        let terms = (sums + system.rhs.lazy().abs()).temp()?;
        let mut bounds = zeros()?;
        judge.forward(&terms, bounds.write().col(0))?;
        judge.backward(&terms, [a, b], bounds.write().col(1))?;
        Ok(Report { bounds, rcond: unscaled::rcond(a, system)? })
    };
    let (x, report) = careful::solve_and(faults, a, Some(b), Some(&review))?;
    let Report { bounds, rcond } = match report {
        Some(report) => report,
        None => Report { bounds: zeros()?, rcond: rcond_of(faults, a)? },
    };
    Ok([x, Tensor::copy_of(bounds.read().col(0))?, Tensor::copy_of(bounds.read().col(1))?, rcond])
}

/// The result of [`Ref::solve_with`]: a solution `x`, with bounds on the errors of each column and
/// the condition of the matrix.
#[derive(Debug)]
pub struct Solution<T: Scalar, D: Device = Cpu, K: Single = One> {
    solution: Array<T, D, K>,
    forward: Array<T::Real, D, One>,
    backward: Array<T::Real, D, One>,
    largest: [T::Real; 2],
    rcond: T::Real,
}

impl<T: Scalar, K: Single> Clone for Solution<T, Cpu, K> {
    fn clone(&self) -> Self {
        Self {
            solution: self.solution.clone(),
            forward: self.forward.clone(),
            backward: self.backward.clone(),
            ..*self
        }
    }
}

impl<T: Scalar, D: Device, K: Single> Solution<T, D, K> {
    /// The `x` of `A·x = b`.
    pub fn solution(&self) -> &Ref<T, D, K> {
        &self.solution
    }

    /// [`solution`](Self::solution), with no copy.
    pub fn into_solution(self) -> Array<T, D, K> {
        self.solution
    }

    /// For each column, a bound on `max |x − exact| / max |x|`.
    ///
    /// The error is measured by a residual in doubled precision, so the bound is usually close. Only
    /// its term of second order rests on a condition estimate, which is taken tenfold.
    pub fn forward_errors(&self) -> &Ref<T::Real, D, One> {
        &self.forward
    }

    /// For each column, a bound on the least relative change in every entry of `A` and `b` that makes
    /// `x` exact. Zeros may not change, so it can be one if the exact solution has zeros too.
    pub fn backward_errors(&self) -> &Ref<T::Real, D, One> {
        &self.backward
    }

    /// The largest of the [`forward_errors`](Self::forward_errors).
    pub fn forward_error(&self) -> T::Real {
        self.largest[0]
    }

    /// The largest of the [`backward_errors`](Self::backward_errors).
    pub fn backward_error(&self) -> T::Real {
        self.largest[1]
    }

    /// The estimate of [`Ref::rcond`], from the factors of the solve. It is that of the matrix with
    /// no scaling, so it can be below ε for a system that is solved well.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[8.0_f64, 0.0], [0.0, 2.0]];
    /// assert_eq!(a.solve_with(&vector![8.0, 4.0], SolveOptions::new())?.rcond(), 0.25);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn rcond(&self) -> T::Real {
        self.rcond
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// As [`solve`](Self::solve), with bounds on the errors and the condition number, and on request
    /// with refinement in doubled precision.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1e7_f64 + 1.0, 1e7], [1e7, 1e7 - 1.0]];
    /// let solved = a.solve_with(&vector![1.0, 1.0], SolveOptions::new().extra_precision(true))?;
    /// assert!((solved.solution() - vector![1.0, -1.0]).norm()? < 1e-15);
    /// assert!(solved.forward_error() < 1e-13);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    #[track_caller]
    #[doc(alias("gesvx", "gesvxx", "gerfs", "gerfsx"))]
    pub fn solve_with<J: Single>(
        &self,
        b: &Ref<T, D, J>,
        options: SolveOptions,
    ) -> Result<Solution<T, D, J>> {
        strict::<Two, _>("solve", |faults| {
            let [x, forward, backward, rcond] = solve(faults, self.raw(), b.raw(), options)?;
            Ok(Solution {
                largest: [forward.lazy().largest().read()?, backward.lazy().largest().read()?],
                rcond: rcond.lazy().read()?,
                solution: Array::wrap(x),
                forward: Array::wrap(forward),
                backward: Array::wrap(backward),
            })
        })
    }
}
