//! Weighted least squares and ridge regression, each as a plain problem on another matrix.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Real, Result, Scalar, c64, fail};

use super::{Fit, Lstsq, LstsqOptions, residual_norms, single};
use crate::fusion::{Tree, describe};
use crate::gate::{Raw, Tensor, maps};
use crate::kind::{One, Single, Two};
use crate::linalg::intake::Intake;
use crate::linalg::solver::solution_dims;
use crate::linalg::solver::triangle::first_code;
use crate::linalg::{Faults, strict};
use crate::{Device, Ref};

/// Checks both here, so that an error has its position in the caller's arrays.
fn validate(faults: &mut Faults, a: Raw<'_>, b: Raw<'_>) -> Result<()> {
    a.cx.admit(faults.op, b.cx)?;
    solution_dims(faults.op, a.dims(), b)?;
    Intake::check(faults, "a", a)?;
    Intake::check(faults, "b", b).map(drop)
}

fn weighted(faults: &mut Faults, a: Raw<'_>, b: Raw<'_>, weights: Raw<'_>) -> Result<Fit> {
    a.cx.admit(faults.op, weights.cx)?;
    if weights.rows != a.rows {
        let detail =
            format!("`weights` has {} entries, but `a` is {}", weights.rows, describe(a.dims()));
        return Err(fail::shape(faults.op, detail));
    }
    validate(faults, a, b)?;
    Intake::check(faults, "weights", weights)?;
    if weights.is_empty() {
        return single::fit(faults, a, b, LstsqOptions::new());
    }
    faults.flag(first_code(weights.lazy().lt(0.0)), |op, code| {
        fail::invalid_argument(op, format!("the weight at index {} is negative", code - 1))
    })?;

    // Reflections keep the light rows accurate only if the heavy ones come first.
    let order = Tensor::order_of(weights.on(a.cx), true)?;
    let roots = weights.lazy().take_rows(&order).unary(Unary::Sqrt).temp()?;
    // With roots below one, no product overflows.
    let shift = (roots.lazy().per_item(Reduce::Max).unary(Unary::Exponent) + 1.0).temp()?;
    let factors = roots.lazy().ldexp(-shift.lazy().broadcast()).temp()?;
    let weigh =
        |x: Raw<'_>| x.lazy().take_rows(&order).scale(factors.lazy().broadcast_cols()).temp();
    let fit = single::fit(faults, weigh(a)?.read(), weigh(b)?.read(), LstsqOptions::new())?;
    Ok(Fit {
        residual_norms: fit.residual_norms.lazy().ldexp(shift.lazy().broadcast()).eval()?,
        ..fit
    })
}

/// `root·I` of this order on top of `x`. In that order a heavy penalty costs no accuracy.
fn stacked(root: f64, order: usize, x: Raw<'_>) -> Result<Tensor> {
    let mut both = Tensor::temp(x.cx, x.dtype, [1, order + x.rows, x.cols])?;
    let top = both.write().row_range(0..order);
    maps::fill(top, c64::ZERO)?;
    maps::fill(top.diagonal(), root.into())?;
    maps::copy(x, both.write().row_range(order..order + x.rows))?;
    Ok(both)
}

fn ridge(faults: &mut Faults, a: Raw<'_>, b: Raw<'_>, lambda: f64) -> Result<Fit> {
    if !(0.0..f64::INFINITY).contains(&lambda) {
        let detail = format!("`lambda` is {lambda}, but must be finite and not negative");
        return Err(fail::invalid_argument(faults.op, detail));
    }
    let ([_, m, n], options) = (a.dims(), LstsqOptions::new());
    if lambda == 0.0 {
        return single::fit(faults, a, b, options);
    }
    validate(faults, a, b)?;
    let (x, rank) = if m >= n {
        let (tall, padded) = (stacked(lambda.sqrt(), n, a)?, stacked(0.0, n, b)?);
        let fit = single::fit(faults, tall.read(), padded.read(), options)?;
        (fit.x, fit.rank)
    } else {
        // The shortest solution of [√λ·I A]·[s; x] = b minimises the same sum, for far less work.
        let wide = stacked(lambda.sqrt(), m, a.adjoint())?;
        let fit = single::fit(faults, wide.read().adjoint(), b, options)?;
        (Tree::from(fit.x.read().row_range(m..m + n)).eval()?, fit.rank)
    };
    Ok(Fit { residual_norms: residual_norms(a, x.read(), b)?, x, rank })
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The `x` that minimises `Σ weights[i]·|b − A·x|ᵢ²`, by [`lstsq`](Self::lstsq) on the weighted rows.
    ///
    /// The rank and the residual norms are those of the weighted problem. A weight of zero drops its
    /// row. For rows that must hold exactly, use [`lstsq_constrained`](Self::lstsq_constrained).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let fit = matrix![[1.0_f64], [1.0]].lstsq_weighted(&vector![0.0, 4.0], &vector![3.0, 1.0])?;
    /// assert!((fit.solution() - vector![1.0]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`lstsq`](Self::lstsq), and [`InvalidArgument`](crate::Error::InvalidArgument) for a
    /// negative weight.
    #[track_caller]
    #[doc(alias("wls", "lscov"))]
    pub fn lstsq_weighted<J: Single>(
        &self,
        b: &Ref<T, D, J>,
        weights: &Ref<T::Real, D, One>,
    ) -> Result<Lstsq<T, D, J>> {
        strict::<Two, _>("lstsq_weighted", |faults| {
            Lstsq::wrap(weighted(faults, self.raw(), b.raw(), weights.raw())?)
        })
    }

    /// The `x` that minimises `‖b − A·x‖² + lambda·‖x‖²`, by QR and so without squaring the condition
    /// number.
    ///
    /// The residual norms leave the penalty out. The rank is min(m, n), unless `lambda` is too small
    /// to make up for a lower one; then the result is that of [`lstsq`](Self::lstsq).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let fit = matrix![[1.0_f64], [1.0]].lstsq_ridge(&vector![1.0, 5.0], 1.0)?;
    /// assert!((fit.solution() - vector![2.0]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`lstsq`](Self::lstsq), and [`InvalidArgument`](crate::Error::InvalidArgument) if
    /// `lambda` is negative or not finite.
    #[track_caller]
    #[doc(alias("ridge", "tikhonov"))]
    pub fn lstsq_ridge<J: Single>(
        &self,
        b: &Ref<T, D, J>,
        lambda: T::Real,
    ) -> Result<Lstsq<T, D, J>> {
        strict::<Two, _>("lstsq_ridge", |faults| {
            Lstsq::wrap(ridge(faults, self.raw(), b.raw(), lambda.to_f64())?)
        })
    }
}
