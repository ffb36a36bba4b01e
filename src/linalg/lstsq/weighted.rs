//! Weighted least squares.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Result, Scalar, fail};

use super::staircase::{Staircase, layer_depth};
use super::{Fit, Lstsq, LstsqOptions, single, validate};
use crate::fusion::{Tree, describe};
use crate::gate::{Raw, Tensor};
use crate::kind::{One, Single, Two};
use crate::linalg::intake::Intake;
use crate::linalg::scaling::{exponents, is_present, unit_shifts};
use crate::linalg::solver::triangle::first_code;
use crate::linalg::{Faults, strict};
use crate::{Device, Ref};

/// Whether all of a column of [`exponents`] would fit one layer.
fn is_even(sizes: Tree<'_>) -> Result<bool> {
    let sizes = sizes.temp()?;
    let floor = sizes.lazy().per_item(Reduce::Max).broadcast() - layer_depth(sizes.dtype);
    Ok(!(is_present(sizes.lazy()) & sizes.lazy().lt(floor)).any()?)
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

    let roots = weights.on(a.cx).lazy().unary(Unary::Sqrt).temp()?;
    // With roots below one, no product overflows.
    let shift = (roots.lazy().per_item(Reduce::Max).unary(Unary::Exponent) + 1.0).temp()?;
    let roots = roots.lazy().ldexp(-shift.lazy().broadcast()).temp()?;
    let problem = Problem { a, b: b.on(a.cx), roots: roots.read() };
    let fit = match problem.staircase(faults)? {
        Some(stairs) => problem.on_stairs(faults, &stairs)?,
        None => {
            // Reflections keep the light rows accurate only if the heavy ones come first.
            let order = Tensor::order_of(roots.read(), true)?;
            let [a, b] = [a, b].map(|x| problem.weigh(x.lazy(), &order));
            single::fit(faults, a?.read(), b?.read(), LstsqOptions::new())?
        }
    };
    let residual_norms = fit.residual_norms.lazy().ldexp(shift.lazy().broadcast()).eval()?;
    Ok(Fit { residual_norms, ..fit })
}

#[derive(Clone, Copy)]
struct Problem<'a> {
    a: Raw<'a>,
    b: Raw<'a>,
    roots: Raw<'a>,
}

impl Problem<'_> {
    fn weigh(self, x: Tree<'_>, order: &Tensor) -> Result<Tensor> {
        x.take_rows(order).scale(self.roots.lazy().take_rows(order).broadcast_cols()).temp()
    }

    /// `None` if the weights are harmless.
    fn staircase(self, faults: &mut Faults) -> Result<Option<Staircase>> {
        let weights = || exponents(self.roots.lazy());
        let rows = || exponents(self.a.lazy()).per_row(Reduce::Max);
        if self.a.is_empty() || is_even(weights())? || is_even(weights() + rows())? {
            return Ok(None);
        }
        let counted = self.roots.lazy().gt(0.0).broadcast_cols().select(self.a, 0.0).temp()?;
        Staircase::new(faults, counted.read(), self.roots)
    }

    fn on_stairs(self, faults: &mut Faults, stairs: &Staircase) -> Result<Fit> {
        let (basis, places) = (
            stairs.basis.read().col_range(0..stairs.rank),
            Tensor::order_of(stairs.spare.read(), false)?,
        );
        let order = stairs.order.lazy().take_rows(&places).temp()?;
        let turned = (self.weigh(stairs.a.lazy(), &order)?.lazy() * basis).temp()?;
        let seen =
            Tree::cols(stairs.rank).lt(stairs.widths.lazy().take_rows(&places).broadcast_cols());
        let a = seen.select(&turned, 0.0);
        // The light columns must not fall below the cutoff, even if the fit takes the SVD.
        let level = unit_shifts(exponents(a.clone()))?;
        let (a, b) =
            (a.ldexp(level.lazy().broadcast_rows()).temp()?, self.weigh(self.b.lazy(), &order)?);
        let fit = single::fit(faults, a.read(), b.read(), LstsqOptions::new())?;
        let x = basis.lazy() * fit.x.lazy().ldexp(level.lazy().broadcast_cols());
        let x = x.ldexp(stairs.cols.lazy().broadcast_cols()).eval()?;
        faults.require_finite(x.lazy())?;
        Ok(Fit { x, ..fit })
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The `x` that minimises `Σ weights[i]·|b − A·x|ᵢ²`, by [`lstsq`](Self::lstsq) on the weighted rows.
    ///
    /// Weights may differ by any factor: the rank is judged on the rows without their weights, and light
    /// rows settle what heavy ones leave open. A weight of zero drops its row. The residual norms are
    /// those of the weighted problem. For rows that must hold exactly, use
    /// [`lstsq_constrained`](Self::lstsq_constrained).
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
}
