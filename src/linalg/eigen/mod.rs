//! Eigenproblems beyond the whole spectrum of one Hermitian matrix.

pub(crate) mod definite;
mod general;
mod graded;
mod iteration;
mod order;
mod pairs;
pub(crate) mod part;
pub(super) mod scaled;
pub(super) mod schur;
mod shifted;
mod standard;
mod transversal;

pub use general::Eig;
use orthant_core::{Call, Dtype, Error, Result, fail};
pub use schur::Schur;

use crate::fusion::describe;
use crate::gate::{Context, Raw};

/// The bits by which the values of a pair may differ from the size for which it was scaled. They lose
/// as many, which is a quarter of all.
fn reach(dtype: Dtype) -> f64 {
    (-0.25 * dtype.epsilon().log2()).round()
}

/// Runs a call that a GPU may lack, and names the user's operation if it does.
pub(super) fn run<'a>(op: &'static str, cx: &Context, call: impl Into<Call<'a>>) -> Result<()> {
    cx.run(call).map_err(|error| match error {
        Error::Unsupported { engine, .. } => fail::unsupported(op, engine),
        other => other,
    })
}

/// Refuses the argument `name` unless it lies beside `a` and has the dimensions `dims`.
pub(super) fn require_beside(
    op: &'static str,
    a: Raw<'_>,
    (name, x): (&str, Raw<'_>),
    dims: [usize; 3],
) -> Result<()> {
    a.cx.admit(op, x.cx)?;
    if x.dims() == dims {
        return Ok(());
    }
    let (found, wanted) = (describe(x.dims()), describe(dims));
    Err(fail::shape(op, format!("`{name}` is {found}, but must be {wanted}")))
}
