//! Björck's refinement of the augmented system `[I S; Sᴴ 0]·[r; x] = [b; 0]`.
//!
//! With residuals in doubled precision, the error of `x` falls to about ε even where the residual is
//! large, which refining `x` alone cannot do.

use orthant_core::Result;
use orthant_core::call::{Reduce, Residual};

use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, maps};
use crate::linalg::qr;

/// Each step gains about `−log(κ·ε)` digits, so only a nearly singular problem needs this many.
const MOST_STEPS: usize = 12;

/// The norm of each column of `x`, with each entry weighted by the length of its column of `S`.
pub(super) fn weighted_norms<'a>(qr: &'a qr::Factors, x: Raw<'a>) -> Tree<'a> {
    x.lazy().scale(qr.r().lazy().per_col(Reduce::Norm).broadcast_cols()).per_col(Reduce::Norm)
}

/// Improves `x` and its residual `r`. A column stops when its corrections no longer shrink.
pub(super) fn augmented(
    qr: &qr::Factors,
    s: Raw<'_>,
    b: Raw<'_>,
    x: Dest<'_>,
    r: Dest<'_>,
) -> Result<()> {
    let (cx, dtype, n) = (x.cx, x.dtype, s.cols);
    let (mut tall, mut short) =
        (Tensor::temp(cx, dtype, r.dims())?, Tensor::temp(cx, dtype, x.dims())?);
    let (dr, h) = (tall.write(), short.write());
    // The size of each column's last correction, or zero once it has stopped.
    let mut last = Tensor::temp(cx, dtype.real(), [1, x.cols, 1])?;
    let last = last.write();
    maps::fill(last, f64::INFINITY.into())?;
    for _ in 0..MOST_STEPS {
        cx.run(Residual { a: *s, x: *x, b: Some(*b), r: Some(*r), out: *dr })?;
        cx.run(Residual { a: *s.adjoint(), x: *r, b: None, r: None, out: *h })?;
        qr.r().adjoint().solve(h)?;
        qr.apply_q(true, dr)?;
        let mut dx = (dr.row_range(0..n).lazy() - h).temp()?;
        qr.r().solve(dx.write())?;
        maps::copy(h.read(), dr.row_range(0..n))?;
        qr.apply_q(false, dr)?;

        let size = weighted_norms(qr, dx.read()).temp()?;
        let shrinks = size.lazy().lt(last).temp()?;
        let taken = || shrinks.lazy().broadcast_rows();
        taken().select(x.lazy() + &dx, x).store(x)?;
        taken().select(r.lazy() + dr, r).store(r)?;
        let matters = size.lazy().gt(weighted_norms(qr, x.read()).times(dtype.epsilon()));
        (shrinks.lazy() & matters).select(&size, 0.0).store(last)?;
        if !last.lazy().gt(0.0).any()? {
            break;
        }
    }
    Ok(())
}
