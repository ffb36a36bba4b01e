//! Björck's refinement of the augmented system `[I S; Sᴴ 0]·[r; x] = [b; 0]`.
//!
//! With residuals in doubled precision, the error of `x` falls to about ε even where the residual is
//! large, which refining `x` alone cannot do.

use orthant_core::Result;
use orthant_core::call::{Reduce, Residual};

use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, maps, trace};
use crate::linalg::qr;

/// Each step gains about `−log(κ·ε)` digits, so only a nearly singular problem needs this many.
const MOST_STEPS: usize = 12;
/// Up to this many entries, refinement costs too little to weigh.
const ALWAYS_REFINED: usize = 1_000_000;
/// A larger problem is refined if its error may be this many times ε.
const TOLERATED_AMPLIFICATION: f64 = 4096.0;

/// What is known of `S = Q·R`.
#[derive(Clone, Copy)]
pub(super) enum Factored<'a> {
    Reflections(&'a qr::Factors),
    /// `R` alone, so that `S·R⁻¹` stands for `Q`.
    Gram(Triangle<'a>),
}

impl<'a> Factored<'a> {
    fn r(self) -> Triangle<'a> {
        match self {
            Self::Reflections(qr) => qr.r(),
            Self::Gram(r) => r,
        }
    }

    /// Solves the augmented system for the right side `[dr; h]`. It overwrites `dr` with the first
    /// part of the solution, spoils `h`, and gives the second.
    fn correct(self, s: Raw<'_>, dr: Dest<'_>, h: Dest<'_>) -> Result<Tensor> {
        let (r, top) = (self.r(), dr.row_range(0..s.cols));
        let Self::Reflections(qr) = self else {
            let mut dx = (s.adjoint().lazy() * dr - h).temp()?;
            r.adjoint().solve(dx.write())?;
            r.solve(dx.write())?;
            return (dr.lazy() - s.lazy() * &dx).store(dr).map(|()| dx);
        };
        r.adjoint().solve(h)?;
        qr.apply_q(true, dr)?;
        let mut dx = (top.lazy() - h).temp()?;
        r.solve(dx.write())?;
        maps::copy(h.read(), top)?;
        qr.apply_q(false, dr).map(|()| dx)
    }
}

/// The norm of each column of `x`, with each entry weighted by the length of its column of `S`.
pub(super) fn weighted_norms<'a>(r: Triangle<'a>, x: Raw<'a>) -> Tree<'a> {
    x.lazy().scale(r.lazy().per_col(Reduce::Norm).broadcast_cols()).per_col(Reduce::Norm)
}

/// Whether `s` is small, or the first-order bound `ε·κ·(1 + κ·‖r‖ / (‖S‖·‖x‖))` is large for any
/// column. `condition` is that of `s` with its columns scaled.
pub(super) fn is_due(
    r: Triangle<'_>,
    condition: f64,
    s: Raw<'_>,
    residual_norms: Raw<'_>,
    x: Raw<'_>,
) -> Result<bool> {
    let room = (TOLERATED_AMPLIFICATION / condition - 1.0) / condition;
    Ok(s.len() <= ALWAYS_REFINED
        || room < 0.0
        || residual_norms.lazy().gt(weighted_norms(r, x).times(room)).any()?)
}

/// Improves `x` and its residual `r`. A column stops when its corrections no longer shrink.
pub(super) fn augmented(
    factored: Factored<'_>,
    s: Raw<'_>,
    b: Raw<'_>,
    x: Dest<'_>,
    r: Dest<'_>,
) -> Result<()> {
    trace::choose("refinement");
    let (cx, dtype) = (x.cx, x.dtype);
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
        let dx = factored.correct(s, dr, h)?;

        let size = weighted_norms(factored.r(), dx.read()).temp()?;
        let shrinks = size.lazy().lt(last).temp()?;
        let taken = || shrinks.lazy().broadcast_rows();
        taken().select(x.lazy() + &dx, x).store(x)?;
        taken().select(r.lazy() + dr, r).store(r)?;
        let matters = size.lazy().gt(weighted_norms(factored.r(), x.read()).times(dtype.epsilon()));
        (shrinks.lazy() & matters).select(&size, 0.0).store(last)?;
        if !last.lazy().gt(0.0).any()? {
            break;
        }
    }
    Ok(())
}
