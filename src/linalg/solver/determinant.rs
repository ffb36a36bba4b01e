//! Determinants as a mantissa and an exponent, so that no partial product leaves the range.

use std::f64::consts::LN_2;

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Dtype, Result};

use crate::check;
use crate::fusion::Tree;
use crate::gate::Tensor;

/// A mantissa is below 2·√2, so the product of this many is a finite `f64`.
const CHUNK: usize = 512;

/// `mantissa·2^exponent` for each item, both in double precision.
pub struct Determinant {
    mantissa: Tensor,
    exponent: Tensor,
}

impl Determinant {
    /// The product of a column of `terms` in each item.
    pub(crate) fn of(terms: Tree<'_>) -> Result<Self> {
        let double = terms.dtype().double();
        let mut terms = terms.cast(double).temp()?;
        let mut exponent = Tensor::temp(terms.cx(), Dtype::F64, [terms.items, 1, 1])?;
        Tree::from(0.0).store(exponent.write())?;
        loop {
            let (n, exponents) = (terms.rows, terms.lazy().unary(Unary::Exponent));
            let sum = exponent.write();
            (sum.lazy() + exponents.clone().per_item(Reduce::Sum)).store(sum)?;
            let mantissas = terms.lazy().ldexp(-exponents);
            if n <= CHUNK {
                return Ok(Self {
                    mantissa: mantissas.per_item(Reduce::Product).temp()?,
                    exponent,
                });
            }
            let index = Tree::cols(n.div_ceil(CHUNK)).times(CHUNK) + Tree::rows(CHUNK);
            let chunks = index.clone().lt(n).select(mantissas.gather(index, 0.0), 1.0);
            terms = chunks.per_col(Reduce::Product).temp()?;
        }
    }

    /// Times a number of magnitude one for each item.
    pub(crate) fn turned(mut self, phase: Tree<'_>) -> Result<Self> {
        let mantissa = self.mantissa.write();
        mantissa.lazy().times(phase.cast(mantissa.dtype)).store(mantissa)?;
        Ok(self)
    }

    /// Times `2^shift` for each item.
    pub(crate) fn shifted(mut self, shift: Tree<'_>) -> Result<Self> {
        let exponent = self.exponent.write();
        (exponent.lazy() + shift).store(exponent)?;
        Ok(self)
    }

    pub(crate) fn conjugated(mut self) -> Result<Self> {
        let mantissa = self.mantissa.write();
        mantissa.lazy().conj().store(mantissa)?;
        Ok(self)
    }

    pub(crate) fn squared(self) -> Result<Self> {
        let normal = Self::of(self.mantissa.lazy())?;
        let exponent = (normal.exponent.lazy() + &self.exponent).times(2.0).temp()?;
        Ok(Self { mantissa: normal.mantissa.lazy().unary(Unary::Square).temp()?, exponent })
    }

    pub(crate) fn value(&self, dtype: Dtype) -> Result<Tensor> {
        // Adding zero turns the −0 of a singular matrix into 0.
        check::unguarded(|| (self.mantissa.lazy().ldexp(&self.exponent) + 0.0).cast(dtype).eval())
    }

    /// The sign or phase, and the logarithm of the magnitude.
    pub(crate) fn sign_and_log(&self, dtype: Dtype) -> Result<(Tensor, Tensor)> {
        let sign = (self.mantissa.lazy().unary(Unary::Sign) + 0.0).cast(dtype).eval()?;
        // The mantissa's own exponent joins the other first, so that the two cannot cancel.
        let own = self.mantissa.lazy().unary(Unary::Exponent);
        let log = self.mantissa.lazy().ldexp(-own.clone()).abs().unary(Unary::Ln);
        Ok((sign, (log + (own + &self.exponent).times(LN_2)).cast(dtype.real()).eval()?))
    }
}
