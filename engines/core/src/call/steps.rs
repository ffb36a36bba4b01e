//! Array steps that are no [`Map`](super::Map). Their results do not depend on threads or timing.

use super::spec::{
    Access::{Read, Update, Write},
    Checked, Spec, Visitor, input, output, packed_output, require,
};
use crate::{Dtype, Operand};

/// Row `i` of `from` is put in, or added to, row `indices[i]` of `to`.
///
/// Where an index repeats, the last row is the one put, and rows are added in a fixed order. An
/// index out of range is skipped.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    /// k×n, of any type; not `Bool` when adding.
    pub from: Operand,
    /// k×1 `Index`.
    pub indices: Operand,
    /// Whether to add.
    pub add: bool,
    /// m×n.
    pub to: Operand,
}

impl Spec for Scatter {
    fn name(&self) -> &'static str {
        "scatter"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("from"), &mut self.from);
        visit(Read.all("indices"), &mut self.indices);
        visit(Update.all("to"), &mut self.to);
    }
    fn flops(&self) -> f64 {
        if self.add { self.from.len() as f64 } else { 0.0 }
    }
    fn check(&self) -> Checked {
        let Self { from, to, .. } = self;
        require(!self.add || to.dtype != Dtype::Bool, "masks cannot be added")?;
        output(to, to.dtype, to.dims())?;
        input(from, to.dtype, [to.items, from.rows, to.cols])?;
        input(&self.indices, Dtype::Index, [to.items, from.rows, 1])
    }
}

/// For each column, the rows in the order that sorts it.
///
/// NaN counts as larger than any number, the two zeros as equal, and equal keys keep their order,
/// also when descending.
#[derive(Clone, Copy, Debug)]
pub struct Sort {
    /// Real or `Index`.
    pub keys: Operand,
    /// Whether the largest comes first.
    pub descending: bool,
    /// Packed `Index`, in the shape of `keys`.
    pub order: Operand,
}

impl Spec for Sort {
    fn name(&self) -> &'static str {
        "sort"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("keys"), &mut self.keys);
        visit(Write.all("order"), &mut self.order);
    }
    fn flops(&self) -> f64 {
        0.0
    }
    fn check(&self) -> Checked {
        let keys = &self.keys;
        require(keys.dtype.is_real() || keys.dtype == Dtype::Index, "the keys have no order")?;
        packed_output(&self.order, Dtype::Index, keys.dims())
    }
}

/// The running sums down each column, with an error that does not grow with the column's length.
#[derive(Clone, Copy, Debug)]
pub struct CumSum {
    /// Scalars or `Index`.
    pub from: Operand,
    /// In the type and shape of `from`.
    pub to: Operand,
}

impl Spec for CumSum {
    fn name(&self) -> &'static str {
        "cumsum"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("from"), &mut self.from);
        visit(Write.all("to"), &mut self.to);
    }
    fn flops(&self) -> f64 {
        self.from.len() as f64
    }
    fn check(&self) -> Checked {
        require(self.from.dtype != Dtype::Bool, "masks cannot be added")?;
        output(&self.to, self.from.dtype, self.from.dims())
    }
}

/// How [`Random`] turns `[u, v]`, the [`uniform_pair`](crate::philox::uniform_pair) of an entry's
/// position, into that entry. A real type takes the real part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Distribution {
    /// `u + i·v`, with 24 bits in single precision and 53 in double.
    Uniform,
    /// `sqrt(−2·ln(1 − u))·exp(2πi·v)`, from 53 bits and in `f64`; times `sqrt(1/2)` for a complex
    /// type, so that the variance is one.
    Normal,
}

/// Fills `to`. An entry's position is `(item·cols + col)·rows + row`, whatever the strides.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    /// The generator's key.
    pub seed: u64,
    /// What is drawn.
    pub distribution: Distribution,
    /// Scalars.
    pub to: Operand,
}

impl Spec for Random {
    fn name(&self) -> &'static str {
        "random"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Write.all("to"), &mut self.to);
    }
    fn flops(&self) -> f64 {
        0.0
    }
    fn check(&self) -> Checked {
        require(self.to.dtype.is_scalar(), "only scalars can be drawn")?;
        output(&self.to, self.to.dtype, self.to.dims())
    }
}
