//! QR from the Cholesky factor of the Gram matrix, done twice unless once is enough. It holds up to a
//! condition number of about `1 / sqrt(ε)`, and says when that is passed.

use orthant_core::call::{Reduce, TriangularOp};
use orthant_core::{Result, Side};

use super::gram::{Root, gram, root};
use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, trace};

/// A pass is exact to rounding if it starts from a Gram matrix this near the identity.
const MOST_DEPARTURE: f64 = 0.5;
/// Likewise from columns with this condition number, whatever their lengths.
const MOST_CONDITION_OF_LAST: f64 = 2.0;
/// A product with the inverted factor is ten times as fast as a triangular solve. It leaves a
/// residual of about ε times a growth, and up to this one that is near what reflections leave.
const MOST_GROWTH: f64 = 16.0;

/// `x = x·l⁻ᴴ`.
pub(super) fn divide(x: Dest<'_>, l: &Tensor) -> Result<()> {
    Triangle::lower(l.read()).adjoint().apply(TriangularOp::Solve, Side::Right, x)
}

/// Overwrites `x` with the `Q` of its QR factorisation, or spoils it and says so. It inverts nothing,
/// which suits a matrix that is not very tall.
pub(super) fn orthonormalize(x: Dest<'_>) -> Result<bool> {
    let Some(first) = root(gram(x.read(), 1.0)?)? else { return Ok(false) };
    divide(x, &first)?;
    let gram = gram(x.read(), 1.0)?;
    let departure = (gram.lazy() - Tree::identity(x.dtype, x.cols, x.cols)).per_item(Reduce::Norm);
    let near = 2.0 * departure.read_f64()? <= MOST_DEPARTURE;
    let Some(second) = (if near { root(gram)? } else { None }) else { return Ok(false) };
    divide(x, &second).map(|()| true)
}

/// `a·R⁻¹`, with a residual as small as a triangular solve's.
fn quotient(a: Raw<'_>, root: &Root) -> Result<Tensor> {
    // Each column of the product has a rounding error, which `R` carries into the later ones.
    let lengths = || root.lengths.lazy();
    let errors = root.inverse.lazy().scale(lengths().broadcast_rows()).per_row(Reduce::Norm);
    let carried = root.l.lazy().unscale(lengths().broadcast_cols()).scale(errors.broadcast_rows());
    let growth = carried.per_row(Reduce::Norm).largest().read_f64()?;

    let inverse = root.inverse.read().adjoint();
    let mut quotient = (a.lazy() * inverse).temp()?;
    if growth > MOST_GROWTH {
        let q = quotient.write();
        let residual = (a.lazy() - q.lazy() * root.r().a).temp()?;
        (q.lazy() + residual.lazy() * inverse).store(q)?;
    }
    Ok(quotient)
}

/// `A = Q·R`, where the last product of `Q` is left to the caller, who may fold another into it.
pub(super) struct CholeskyQr<'a> {
    a: Raw<'a>,
    /// What the first of two passes made of `a`.
    rough: Option<Tensor>,
    last_inverse: Tensor,
    /// With a real, positive diagonal.
    pub(super) r: Tensor,
}

impl<'a> CholeskyQr<'a> {
    /// `None` if `a`, which is as [`Root::of`] takes it, is too ill-conditioned.
    pub(super) fn of(a: Raw<'a>) -> Result<Option<Self>> {
        let is_last = |root: &Root| root.condition_bound <= MOST_CONDITION_OF_LAST;
        let Some(first) = Root::of(a)? else { return Ok(None) };
        trace::choose("Cholesky QR");
        if is_last(&first) {
            let r = Tensor::temp_copy_of(first.r().a)?;
            return Ok(Some(Self { a, rough: None, last_inverse: first.inverse, r }));
        }
        let rough = quotient(a, &first)?;
        let Some(second) = Root::of(rough.read())?.filter(is_last) else { return Ok(None) };
        let r = (second.r().a.lazy() * first.r().a).temp()?;
        Ok(Some(Self { a, rough: Some(rough), last_inverse: second.inverse, r }))
    }

    /// Whether the columns were nearly orthogonal, and are of much the same length.
    pub(super) fn is_nearly_unitary(&self) -> Result<bool> {
        let lengths = || self.r.lazy().per_col(Reduce::Norm);
        let uneven =
            lengths().largest().gt(lengths().per_item(Reduce::Min).times(MOST_CONDITION_OF_LAST));
        Ok(self.rough.is_none() && !uneven.any()?)
    }

    pub(super) fn q(&self) -> Tree<'_> {
        self.rough.as_ref().map_or(self.a, Tensor::read).lazy() * self.last_inverse.read().adjoint()
    }
}
