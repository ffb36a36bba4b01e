//! Functions of a square matrix, and linear equations between matrices.

mod exponential;
mod power;
mod principal;
mod sylvester;

use orthant_core::Result;
use orthant_core::call::Reduce;

use super::eigen::scaled::Scaled;
use crate::fusion::Tree;

/// What rounding can do to a well-conditioned eigenvalue, in units of ε times the Frobenius norm.
const ROUNDING: f64 = 8.0;

fn frobenius(x: Tree<'_>) -> Result<f64> {
    x.per_item(Reduce::Norm).read_f64()
}

/// How far rounding may move the eigenvalues of one matrix. Those of a triangular one stay exact.
fn noise(x: &Scaled) -> Result<f64> {
    let [upper, lower] = x.triangles()?;
    if (upper.lazy() | lower.lazy()).any()? {
        return Ok(0.0);
    }
    Ok(ROUNDING * x.a.dtype.epsilon() * x.norm()?.lazy().read_f64()?)
}
