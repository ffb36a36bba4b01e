//! The one call behind all element-wise work and reductions.

use std::borrow::Cow;

use super::function::{Binary, Unary};
use super::spec::{
    Access::{Read, Write},
    Checked, Spec, Visitor, input, output, require,
};
use crate::{Dtype, Operand, Region, c64};

/// The position of an earlier step in the program, standing for its value.
pub type Reg = u8;

/// What a step computes, at each entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// This entry of an input, which has the map's dimensions.
    Load(u8),
    /// The entry (`row`, `col`) of this item of an input, or zero if that lies outside it.
    Gather {
        /// An input with the map's items and any rows and columns.
        input: u8,
        /// An `Index`.
        row: Reg,
        /// An `Index`.
        col: Reg,
    },
    /// One of the map's constants, rounded to the step's type. A `Bool` is true if not zero.
    Constant(u8),
    /// The entry's row, as an `Index`.
    Row,
    /// The entry's column, as an `Index`.
    Col,
    /// The entry's item, as an `Index`.
    Item,
    /// The value in the step's type, as by Rust's `as`. A complex number keeps only its real part
    /// in a type that is not complex; a `Bool` is true if the value is not zero.
    Cast(Reg),
    /// A function of one value.
    Unary(Unary, Reg),
    /// A function of two values.
    Binary(Binary, Reg, Reg),
    /// The second value where the first, a `Bool`, is true, otherwise the third.
    Select(Reg, Reg, Reg),
}

/// One instruction of a [`Map`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// What it computes.
    pub op: Op,
    /// The type of its value.
    pub dtype: Dtype,
}

/// How many values become one. The order of the arithmetic depends only on shapes and strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduce {
    /// Scalars or `Index`. Pairwise or compensated, so the error does not grow with the count.
    Sum,
    /// Scalars.
    Product,
    /// Scalars, giving a real: the Euclidean norm, out of range only if the result is. NaN if any
    /// value is.
    Norm,
    /// Reals, `Index` or `Bool`. NaN if any value is.
    Min,
    /// As `Min`.
    Max,
    /// Reals, `Index` or `Bool`, giving the position of the first NaN, else of the first minimum.
    ArgMin,
    /// As `ArgMin`.
    ArgMax,
}

impl Reduce {
    /// The type of the result, if values of type `x` can be reduced so.
    pub fn result(self, x: Dtype) -> Option<Dtype> {
        match self {
            Self::Sum => (x != Dtype::Bool).then_some(x),
            Self::Product => x.is_scalar().then_some(x),
            Self::Norm => x.is_scalar().then_some(x.real()),
            Self::Min | Self::Max => (!x.is_complex()).then_some(x),
            Self::ArgMin | Self::ArgMax => (!x.is_complex()).then_some(Dtype::Index),
        }
    }
}

/// Which values of an item are reduced together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Over {
    /// All, giving 1×1. A position is `col·rows + row`.
    Item,
    /// Those of each row, giving rows×1. A position is the column.
    EachRow,
    /// Those of each column, giving cols×1. A position is the row.
    EachCol,
}

impl Over {
    /// The dimensions of the result of reducing `dims`.
    pub fn result(self, [items, rows, cols]: [usize; 3]) -> [usize; 3] {
        match self {
            Self::Item => [items, 1, 1],
            Self::EachRow => [items, rows, 1],
            Self::EachCol => [items, cols, 1],
        }
    }
}

/// Runs a small program at each entry, and stores or reduces the value of its last step.
///
/// Each step rounds on its own, as IEEE 754 says: a product and a sum are never contracted, and
/// subnormal numbers are kept. Without a reduction, an input that is only loaded may
/// [coincide](Operand::coincides) with `out`, or lie in the entries of `out` outside `region`.
#[derive(Clone, Debug)]
pub struct Map<'a> {
    /// Items, rows and columns of the entries at which the program runs.
    pub dims: [usize; 3],
    /// Entries outside it are neither loaded nor stored. `All` when reducing.
    pub region: Region,
    /// The arrays that steps read.
    pub inputs: Cow<'a, [Operand]>,
    /// The numbers that steps read. They are no part of the program, so a new value compiles
    /// nothing.
    pub constants: &'a [c64],
    /// The program.
    pub steps: &'a [Step],
    /// The reduction, if any.
    pub reduce: Option<(Reduce, Over)>,
    /// Of the map's dimensions, or of the reduction's.
    pub out: Operand,
}

impl Map<'_> {
    /// The most steps in a program.
    pub const MAX_STEPS: usize = 96;
    /// The most inputs, and the most constants, of a program.
    pub const MAX_INPUTS: usize = 48;

    /// The type that `step` must have, given the steps before it.
    fn type_of(&self, step: Step, earlier: &[Step]) -> Option<Dtype> {
        let reg = |r: Reg| earlier.get(usize::from(r)).map(|s| s.dtype);
        let input = |i: u8| self.inputs.get(usize::from(i));
        match step.op {
            Op::Load(i) => input(i).filter(|x| x.dims() == self.dims).map(|x| x.dtype),
            Op::Gather { input: i, row, col } => {
                let indexed = reg(row)? == Dtype::Index && reg(col)? == Dtype::Index;
                input(i).filter(|_| indexed).map(|x| x.dtype)
            }
            Op::Constant(i) => self.constants.get(usize::from(i)).map(|_| step.dtype),
            Op::Row | Op::Col | Op::Item => Some(Dtype::Index),
            Op::Cast(x) => reg(x).map(|_| step.dtype),
            Op::Unary(f, x) => f.result(reg(x)?),
            Op::Binary(f, x, y) => f.result(reg(x)?, reg(y)?),
            Op::Select(mask, x, y) => {
                reg(x).filter(|&t| reg(mask) == Some(Dtype::Bool) && reg(y) == Some(t))
            }
        }
    }
}

impl Spec for Map<'_> {
    fn name(&self) -> &'static str {
        "map"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        let region = self.region;
        self.inputs.to_mut().iter_mut().for_each(|x| visit(Read.only("input", region), x));
        visit(Write.only("out", region), &mut self.out);
    }
    fn flops(&self) -> f64 {
        let arithmetic = |step: &&Step| matches!(step.op, Op::Unary(..) | Op::Binary(..));
        let count =
            self.steps.iter().filter(arithmetic).count() + usize::from(self.reduce.is_some());
        self.dims.iter().fold(count as f64, |flops, &n| flops * n as f64)
    }
    fn check(&self) -> Checked {
        let operands = self.inputs.len().max(self.constants.len());
        let short = self.steps.len() <= Self::MAX_STEPS && operands <= Self::MAX_INPUTS;
        require(short, "the program is too long")?;
        require(!self.dims.contains(&0), "there are no entries")?;
        self.inputs.iter().try_for_each(|x| input(x, x.dtype, [self.dims[0], x.rows, x.cols]))?;
        for (i, &step) in self.steps.iter().enumerate() {
            let typed = self.type_of(step, &self.steps[..i]) == Some(step.dtype);
            require(typed, "a step has operands of the wrong type or shape")?;
        }
        let value = self.steps.last().ok_or("the program is empty")?.dtype;
        let Some((reduce, over)) = self.reduce else {
            return output(&self.out, value, self.dims);
        };
        require(self.region == Region::All, "a reduction covers only a triangle")?;
        let dtype = reduce.result(value).ok_or("the values cannot be reduced so")?;
        output(&self.out, dtype, over.result(self.dims))
    }
}
