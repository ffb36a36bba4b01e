//! Ridge regression, as a plain problem on another matrix.

use orthant_core::{Real, Result, Scalar, c64, fail};

use super::{Fit, Lstsq, LstsqOptions, residual_norms, single, validate};
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, maps};
use crate::kind::{Single, Two};
use crate::linalg::{Faults, strict};
use crate::{Device, Ref};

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
