//! A value that lowering has not yet had to compute.

use orthant_core::call::{Binary, Over, Reduce};
use orthant_core::{Dtype, Operand, Region, Result, c64, fail};
use smallvec::SmallVec;

use super::product::Product;
use super::program::Program;
use crate::gate::{Context, Dest, Tensor, maps};

/// A sum of products and an element-wise rest; or the reduction of that rest.
pub(super) struct Value {
    pub(super) products: Vec<Product>,
    /// Empty only beside products.
    pub(super) rest: Program,
    /// With the dimensions that are reduced.
    pub(super) reduce: Option<(Reduce, Over, [usize; 3])>,
    pub(super) dtype: Dtype,
    pub(super) dims: [usize; 3],
    /// The temporaries that it reads.
    pub(super) keep: Vec<Tensor>,
}

/// Whether the output of a tree may share entries with its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aliasing {
    Possible,
    /// The borrow checker rules it out, even where the views interleave.
    Excluded,
}

impl Value {
    pub(super) fn new(rest: Program, dtype: Dtype, dims: [usize; 3]) -> Self {
        Self { products: Vec::new(), rest, reduce: None, dtype, dims, keep: Vec::new() }
    }

    fn of(tensor: Tensor) -> Self {
        let mut value = Self::new(Program::load(*tensor), tensor.dtype, tensor.dims());
        value.keep.push(tensor);
        value
    }

    /// Whether it is the element-wise program alone.
    pub(super) fn is_fused(&self) -> bool {
        self.products.is_empty() && self.reduce.is_none()
    }

    /// Computes the products or the reduction, so that the value is an element-wise program.
    pub(super) fn fuse(&mut self, cx: &Context) -> Result<()> {
        if self.is_fused() {
            return Ok(());
        }
        if self.reduce.is_some() || self.rest.is_empty() {
            return self.compute(cx).map(drop);
        }
        let rest = std::mem::take(&mut self.rest);
        let mut sum = Tensor::temp(cx, self.dtype, self.dims)?;
        self.store(sum.write(), Region::All, Aliasing::Excluded)?;
        self.products.clear();
        self.rest = Program::load(*sum);
        self.keep.push(sum);
        self.rest.combine(Binary::Add, &rest, self.dtype);
        Ok(())
    }

    /// The value as an array, which is computed unless it is one already.
    pub(super) fn compute(&mut self, cx: &Context) -> Result<Operand> {
        if let Some(x) = self.rest.as_input().filter(|x| self.is_fused() && x.dims() == self.dims) {
            return Ok(x);
        }
        self.copy(cx)
    }

    /// The value as a new, packed array.
    pub(super) fn copy(&mut self, cx: &Context) -> Result<Operand> {
        let mut out = Tensor::temp(cx, self.dtype, self.dims)?;
        self.store(out.write(), Region::All, Aliasing::Excluded)?;
        let operand = *out;
        *self = Self::of(out);
        Ok(operand)
    }

    /// Writes the value, repeated where `out` is larger, to a region of `out`.
    pub(super) fn store(
        &mut self,
        out: Dest<'_>,
        region: Region,
        aliasing: Aliasing,
    ) -> Result<()> {
        if out.is_empty() {
            return Ok(());
        }
        let direct = region == Region::All && self.dims == out.dims();
        if !direct {
            self.fuse(out.cx)?;
        }
        if !self.products.is_empty() {
            return self.store_products(out, aliasing);
        }
        if aliasing == Aliasing::Possible && self.rest.is_disturbed_by(&out, self.reduce.is_some())
        {
            let mut copy = Tensor::temp(out.cx, out.dtype, out.dims())?;
            self.store(copy.write(), region, Aliasing::Excluded)?;
            return maps::copy_region(copy.read(), out, region);
        }
        match self.reduce {
            None => self.rest.run(out.dims(), region, None, out),
            Some((reduce, _, dims)) if dims.contains(&0) => maps::fill(out, of_nothing(reduce)?),
            Some((reduce, over, dims)) => self.rest.run(dims, region, Some((reduce, over)), out),
        }
    }

    fn store_products(&mut self, out: Dest<'_>, aliasing: Aliasing) -> Result<()> {
        for product in &mut self.products {
            product.shorten(out.cx, &mut self.keep)?;
        }
        let disturbed = aliasing == Aliasing::Possible
            && (self.rest.is_disturbed_by(&out, false)
                || self.products.iter().flat_map(|p| &p.factors).any(|x| x.may_overlap(&out)));
        // Only a first term can be a herk, which keeps the sum exactly Hermitian if the rest is.
        let alone = self.rest.is_empty() && self.products.len() == 1;
        if disturbed || (!alone && self.products.iter().any(Product::is_hermitian)) {
            self.fuse_each_product(out.cx)?;
            return self.store(out, Region::All, aliasing);
        }
        let mut beta = match self.rest.as_scaled_input() {
            Some((beta, c)) if !c.conj && c.coincides(&out) => beta,
            _ if self.rest.is_empty() => c64::ZERO,
            _ => self.rest.run(out.dims(), Region::All, None, out).map(|()| c64::ONE)?,
        };
        for product in &self.products {
            product.run(beta, out)?;
            beta = c64::ONE;
        }
        Ok(())
    }

    /// As [`fuse`](Self::fuse), but no product is added to another by the engine's gemm.
    fn fuse_each_product(&mut self, cx: &Context) -> Result<()> {
        let products: SmallVec<[Product; 2]> = self.products.drain(..).collect();
        for product in products {
            let mut term = Tensor::temp(cx, self.dtype, self.dims)?;
            product.run(c64::ZERO, term.write())?;
            let mut sum = Program::load(*term);
            if !self.rest.is_empty() {
                sum.combine(Binary::Add, &self.rest, self.dtype);
            }
            self.rest = sum;
            self.keep.push(term);
        }
        Ok(())
    }
}

fn of_nothing(reduce: Reduce) -> Result<c64> {
    match reduce {
        Reduce::Sum | Reduce::Norm => Ok(c64::ZERO),
        Reduce::Product => Ok(c64::ONE),
        Reduce::Min | Reduce::ArgMin => Err(fail::shape("min", "there are no entries to compare")),
        Reduce::Max | Reduce::ArgMax => Err(fail::shape("max", "there are no entries to compare")),
    }
}
