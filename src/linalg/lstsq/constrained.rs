//! Least squares with equality constraints, and its dual, the Gauss-Markov model.

use orthant_core::call::Reduce;
use orthant_core::{Result, Scalar, fail};

use super::pair::Pair;
use super::{Fit, Lstsq};
use crate::fusion::describe;
use crate::gate::{Raw, Tensor};
use crate::kind::{One, Single, Two};
use crate::linalg::intake::Intake;
use crate::linalg::scaling::{exponents, highest, leveling, unit_shifts};
use crate::linalg::solver::{self, solution_dims};
use crate::linalg::{Faults, strict};
use crate::{Array, Cpu, Device, Ref};

/// Refuses arguments that `fits` finds fault with, that lie apart, or that are not finite.
fn validate(
    faults: &mut Faults,
    arguments: &[(&'static str, Raw<'_>)],
    fits: &[(bool, &str)],
) -> Result<()> {
    arguments.iter().try_for_each(|(_, x)| arguments[0].1.cx.admit(faults.op, x.cx))?;
    if let Some((_, rule)) = fits.iter().find(|(holds, _)| !holds) {
        let shapes: Vec<_> = arguments
            .iter()
            .map(|(name, x)| format!("`{name}` is {}", describe(x.dims())))
            .collect();
        return Err(fail::shape(faults.op, format!("{}, but {rule}", shapes.join(", "))));
    }
    arguments.iter().try_for_each(|&(name, x)| Intake::check(faults, name, x).map(drop))
}

/// With `Cᴴ = Q·[R; 0]`, the constraints fix the first rows of `Qᴴ·x`, and the rest are fitted.
fn constrained(faults: &mut Faults, [a, b, c, d]: [Raw<'_>; 4]) -> Result<Fit> {
    let (dims, n, p) = (solution_dims(faults.op, a.dims(), b)?, a.cols, c.rows);
    let fits = [
        (c.cols == n, "`c` must have as many columns as `a`"),
        (d.rows == p && d.cols == b.cols, "`d` must have the rows of `c` and the columns of `b`"),
        (p <= n, "there cannot be more constraints than unknowns"),
        (n <= a.rows + p, "`a` and `c` together need a row for each unknown"),
    ];
    validate(faults, &[("a", a), ("b", b), ("c", c), ("d", d)], &fits)?;
    let pair = Pair::new(faults, c.adjoint().on(a.cx), a.adjoint())?;
    let (of_b, of_d) = (|| pair.whole.lazy().broadcast(), || pair.cols.lazy().broadcast_cols());
    let shifts =
        leveling(highest(exponents(b.lazy()) + of_b()).max(highest(exponents(d.lazy()) + of_d())))?;
    let by_col = || shifts.lazy().broadcast_rows();

    let mut solution = Tensor::unfilled(a.cx, a.dtype, dims)?;
    let x = solution.write();
    let ((fixed, free), (g1, g2)) = ((x.row_range(0..p), x.row_range(p..n)), pair.blocks());
    d.lazy().ldexp(of_d() + by_col()).store(fixed)?;
    pair.first.r().adjoint().solve(fixed)?;
    let rest = (b.lazy().ldexp(of_b() + by_col()) - g1.adjoint().lazy() * fixed).temp()?;
    solver::apply(&pair.second, false, rest.read(), free)?;
    let norms = (rest.lazy() - g2.adjoint().lazy() * free).per_col(Reduce::Norm);
    let residual_norms = norms.ldexp(-shifts.lazy() - of_b()).eval()?;
    pair.first.apply_q(false, x)?;
    x.lazy().ldexp(pair.rows.lazy().broadcast_cols() - by_col()).store(x)?;
    faults.require_finite(x.lazy())?;
    Ok(Fit { x: solution, residual_norms, rank: n })
}

/// With `A = Q·[R; 0]`, the last rows of `Qᴴ·b` can come only from the noise. Gives `x` and `y`.
fn generalized(faults: &mut Faults, [a, b, factor]: [Raw<'_>; 3]) -> Result<(Tensor, Tensor)> {
    let (dims, [_, m, n]) = (solution_dims(faults.op, a.dims(), b)?, a.dims());
    let fits = [
        (factor.rows == m, "`factor` must have as many rows as `a`"),
        (n <= m, "`a` cannot be wide"),
        (m <= n + factor.cols, "`a` and `factor` together need a column for each row"),
    ];
    validate(faults, &[("a", a), ("b", b), ("factor", factor)], &fits)?;
    let pair = Pair::new(faults, a, factor.on(a.cx))?;
    let by_row = || pair.rows.lazy().broadcast_cols();
    let shifts = unit_shifts(exponents(b.lazy()) + by_row())?;
    let by_col = || shifts.lazy().broadcast_rows();

    let mut rotated = b.lazy().ldexp(by_row() + by_col()).temp()?;
    pair.first.apply_q(true, rotated.write())?;
    let mut solution = Tensor::unfilled(a.cx, a.dtype, dims)?;
    let mut noise = Tensor::unfilled(a.cx, a.dtype, [1, factor.cols, b.cols])?;
    let (x, y) = (solution.write(), noise.write());
    solver::apply(&pair.second, true, rotated.read().row_range(n..m), y)?;
    (rotated.read().row_range(0..n).lazy() - pair.blocks().0.lazy() * y).store(x)?;
    pair.first.r().solve(x)?;
    x.lazy().ldexp(pair.cols.lazy().broadcast_cols() - by_col()).store(x)?;
    y.lazy().ldexp(pair.whole.lazy().broadcast() - by_col()).store(y)?;
    faults.require_finite(x.lazy())?;
    faults.require_finite(y.lazy())?;
    Ok((solution, noise))
}

/// The result of [`Ref::lstsq_generalized`].
#[derive(Debug)]
pub struct GeneralizedLstsq<T: Scalar, D: Device = Cpu, K: Single = One> {
    solution: Array<T, D, K>,
    noise: Array<T, D, K>,
}

impl<T: Scalar, D: Device, K: Single> GeneralizedLstsq<T, D, K> {
    /// `x`: the best linear unbiased estimate.
    pub fn solution(&self) -> &Ref<T, D, K> {
        &self.solution
    }

    /// `y`: the shortest noise that explains what `A·x` does not.
    pub fn noise(&self) -> &Ref<T, D, K> {
        &self.noise
    }

    /// [`solution`](Self::solution) and [`noise`](Self::noise).
    pub fn into_parts(self) -> (Array<T, D, K>, Array<T, D, K>) {
        (self.solution, self.noise)
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The `x` that minimises `‖b − A·x‖` among those with `C·x = d`.
    ///
    /// The rows of `C` must be independent, and so must the columns of `A` on top of `C`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// // The nearest point to (1, 3) whose entries add up to 2.
    /// let (a, b) = (Matrix::<f64>::identity(2), vector![1.0, 3.0]);
    /// let fit = a.lstsq_constrained(&b, &matrix![[1.0, 1.0]], &vector![2.0])?;
    /// assert!((fit.solution() - vector![0.0, 2.0]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Singular`](crate::Error::Singular) or, within rounding of that,
    /// [`IllConditioned`](crate::Error::IllConditioned) unless there is just one solution; bad
    /// scaling of the unknowns alone is no error. Also [`Shape`](crate::Error::Shape),
    /// [`NonFinite`](crate::Error::NonFinite) and [`Overflow`](crate::Error::Overflow).
    #[track_caller]
    #[doc(alias("gglse", "lse"))]
    pub fn lstsq_constrained<J: Single>(
        &self,
        b: &Ref<T, D, J>,
        c: &Self,
        d: &Ref<T, D, J>,
    ) -> Result<Lstsq<T, D, J>> {
        strict::<Two, _>("lstsq_constrained", |faults| {
            Lstsq::wrap(constrained(faults, [self.raw(), b.raw(), c.raw(), d.raw()])?)
        })
    }

    /// The `x` of `b = A·x + factor·y` with the shortest `y`: least squares for errors whose covariance
    /// is `factor·factorᴴ`, which may be singular.
    ///
    /// The columns of `A` must be independent, and so must the rows of `A` beside `factor`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// // Two readings of one number, with standard deviations of 1 and 2.
    /// let factor = matrix![[1.0_f64, 0.0], [0.0, 4.0]].cholesky()?;
    /// let fit = matrix![[1.0], [1.0]].lstsq_generalized(&vector![0.0, 5.0], factor.l()?)?;
    /// assert!((fit.solution() - vector![1.0]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`lstsq_constrained`](Self::lstsq_constrained).
    #[track_caller]
    #[doc(alias("ggglm", "gls", "gauss_markov"))]
    pub fn lstsq_generalized<J: Single>(
        &self,
        b: &Ref<T, D, J>,
        factor: &Self,
    ) -> Result<GeneralizedLstsq<T, D, J>> {
        let (x, y) = strict::<Two, _>("lstsq_generalized", |faults| {
            generalized(faults, [self.raw(), b.raw(), factor.raw()])
        })?;
        Ok(GeneralizedLstsq { solution: Array::wrap(x), noise: Array::wrap(y) })
    }
}
