//! The one element-wise call with two outputs.

use super::spec::{Access::Update, Checked, Spec, Visitor, output, require};
use crate::{Operand, c64};

/// Replaces each pair of entries `(x, y)` with `(h₀·x + h₁·y, h₂·x + h₃·y)`, or swaps them.
#[derive(Clone, Copy, Debug)]
pub struct Rotate {
    /// `None` for a swap, which does no arithmetic.
    pub h: Option<[c64; 4]>,
    /// Scalars.
    pub x: Operand,
    /// In the type and shape of `x`. The two may interleave, but share no entry.
    pub y: Operand,
}

impl Spec for Rotate {
    fn name(&self) -> &'static str {
        if self.h.is_some() { "rot" } else { "swap" }
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.all("x"), &mut self.x);
        visit(Update.all("y"), &mut self.y);
    }
    fn flops(&self) -> f64 {
        if self.h.is_some() { 6.0 * self.x.len() as f64 } else { 0.0 }
    }
    fn check(&self) -> Checked {
        let Self { x, y, .. } = self;
        require(x.dtype.is_scalar(), "an operand holds indices or a mask")?;
        output(x, x.dtype, x.dims())?;
        output(y, x.dtype, x.dims())
    }
}
