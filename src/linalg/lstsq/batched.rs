//! Least squares for each item of a batch, all of full rank.

use orthant_core::call::Reduce;
use orthant_core::{Result, fail};

use super::{Fit, residual_norms};
use crate::gate::{Raw, Tensor};
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::solver::triangle::first_code;
use crate::linalg::solver::{self, solution_dims};
use crate::linalg::{Faults, qr, rank};

pub(super) fn fit(faults: &mut Faults, a: Raw<'_>, b: Raw<'_>) -> Result<Fit> {
    a.cx.admit(faults.op, b.cx)?;
    let mut x = Tensor::unfilled(a.cx, a.dtype, solution_dims(faults.op, a.dims(), b)?)?;
    let wide = a.rows < a.cols;
    let qr = qr::Factors::new(faults, a, if wide { Reading::Adjoint } else { Reading::General })?;
    Intake::check(faults, "b", b)?;

    let least = qr.r().lazy().per_col(Reduce::Norm).times(rank::cutoff(faults.op, a, None)?);
    let negligible = qr.r().a.diagonal().lazy().abs().le(least);
    faults.flag(first_code(negligible), |op, code| fail::singular(op, code - 1))?;
    solver::apply(&qr, wide, b, x.write())?;
    faults.require_finite(x.lazy())?;
    faults.poison(x.write())?;
    Ok(Fit { residual_norms: residual_norms(a, x.read(), b)?, x, rank: a.rows.min(a.cols) })
}
