//! What the drivers of eigenvalues and singular values share.

use orthant_core::{Dtype, Result, fail};

use super::Faults;
use super::intake::Intake;
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor};

/// Scales each item of a copy so that its largest entry is near one, if any item needs that, and
/// gives the exponents by which to scale the values back.
pub(super) fn normalize(intake: &Intake, a: Dest<'_>) -> Result<Option<Tensor>> {
    let exponents = intake.exponent(a.dtype);
    if intake.moderate(a.dtype)? {
        return Ok(None);
    }
    a.lazy().ldexp(-exponents.clone().broadcast()).store(a)?;
    exponents.temp().map(Some)
}

/// Undoes [`normalize`] on the values.
pub(super) fn restore(
    faults: &mut Faults,
    values: Dest<'_>,
    exponents: Option<&Tensor>,
) -> Result<()> {
    if let Some(exponents) = exponents {
        values.lazy().ldexp(exponents.lazy().broadcast()).store(values)?;
        faults.require_finite(values.lazy())?;
    }
    Ok(())
}

pub(super) fn has_failed<'a>(info: &'a Tensor, values: Raw<'a>) -> Tree<'a> {
    info.lazy().broadcast().ne(0.0) | !values.lazy().is_finite()
}

/// Sorts the values, and with them the columns of each matrix of `vectors`.
pub(super) fn sort<'a>(
    values: Dest<'_>,
    descending: bool,
    vectors: impl IntoIterator<Item = Dest<'a>>,
) -> Result<()> {
    let order = Tensor::order_of(values.read(), descending)?;
    values.lazy().take_rows(&order).store(values)?;
    vectors.into_iter().try_for_each(|v| v.lazy().take_cols(&order).store(v))
}

/// Records the items for which the engine has no result, whatever its status says.
pub(super) fn require_converged(faults: &mut Faults, info: &Tensor, values: Raw<'_>) -> Result<()> {
    faults.flag(has_failed(info, values).cast(Dtype::Index).largest(), |op, _| {
        fail::no_convergence(op)
    })
}
