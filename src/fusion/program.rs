//! Element-wise programs under construction.

use std::borrow::Cow;

use orthant_core::call::{Binary, Map, Op, Over, Reduce, Reg, Step, Unary};
use orthant_core::{Dtype, Operand, Region, Result, c64};
use smallvec::SmallVec;

use crate::gate::Dest;

/// The body of a [`Map`]. Its value is that of its last step. Inputs are not yet broadcast.
#[derive(Clone, Default)]
pub(super) struct Program {
    steps: SmallVec<[Step; 16]>,
    inputs: SmallVec<[Operand; 3]>,
    constants: SmallVec<[c64; 2]>,
    /// For each constant, the place of its node in the tree, if it has one.
    places: SmallVec<[Option<usize>; 2]>,
}

/// Steps, inputs and constants left free for what lowering itself adds.
const RESERVE: usize = 6;

impl Program {
    pub(super) fn load(x: Operand) -> Self {
        let mut program = Self::default();
        let input = program.input(x);
        program.push(Op::Load(input), x.dtype);
        program
    }

    pub(super) fn constant(value: c64, dtype: Dtype, place: Option<usize>) -> Self {
        let mut program = Self::default();
        program.number(value, place);
        program.push(Op::Constant(0), dtype);
        program
    }

    pub(super) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    /// The register of the program's value.
    pub(super) fn value(&self) -> Reg {
        (self.steps.len() - 1) as Reg
    }

    /// Whether one more step over all these programs stays within a map's limits.
    pub(super) fn fit<'a>(programs: impl Iterator<Item = &'a Self>) -> bool {
        let (mut steps, mut inputs, mut constants) = (RESERVE, RESERVE, RESERVE);
        for program in programs {
            steps += program.steps.len();
            inputs += program.inputs.len();
            constants += program.constants.len();
        }
        steps <= Map::MAX_STEPS && inputs.max(constants) <= Map::MAX_INPUTS
    }

    pub(super) fn input(&mut self, x: Operand) -> u8 {
        let known = self.inputs.iter().position(|input| *input == x);
        known.unwrap_or_else(|| {
            self.inputs.push(x);
            self.inputs.len() - 1
        }) as u8
    }

    /// Constants of different nodes stay apart, so that the program does not depend on their values.
    fn number(&mut self, value: c64, place: Option<usize>) -> u8 {
        let known = self.places.iter().position(|&known| place.is_some() && known == place);
        known.unwrap_or_else(|| {
            self.constants.push(value);
            self.places.push(place);
            self.places.len() - 1
        }) as u8
    }

    /// Adds a step, unless the program has it already.
    pub(super) fn push(&mut self, op: Op, dtype: Dtype) -> Reg {
        let step = Step { op, dtype };
        let known = self.steps.iter().position(|earlier| *earlier == step);
        known.unwrap_or_else(|| {
            self.steps.push(step);
            self.steps.len() - 1
        }) as Reg
    }

    /// Adds the steps of `other`, and gives the register of its value.
    pub(super) fn absorb(&mut self, other: &Self) -> Reg {
        let mut regs = [0; Map::MAX_STEPS];
        for (i, step) in other.steps.iter().enumerate() {
            let reg = |r: Reg| regs[usize::from(r)];
            let op = match step.op {
                Op::Load(x) => Op::Load(self.input(other.inputs[usize::from(x)])),
                Op::Gather { input, row, col } => {
                    let input = self.input(other.inputs[usize::from(input)]);
                    Op::Gather { input, row: reg(row), col: reg(col) }
                }
                Op::Constant(c) => {
                    let c = usize::from(c);
                    Op::Constant(self.number(other.constants[c], other.places[c]))
                }
                Op::Row | Op::Col | Op::Item => step.op,
                Op::Cast(x) => Op::Cast(reg(x)),
                Op::Unary(f, x) => Op::Unary(f, reg(x)),
                Op::Binary(f, x, y) => Op::Binary(f, reg(x), reg(y)),
                Op::Select(mask, x, y) => Op::Select(reg(mask), reg(x), reg(y)),
            };
            regs[i] = self.push(op, step.dtype);
        }
        regs[other.steps.len() - 1]
    }

    /// `self = f(self, other)`, in `dtype`.
    pub(super) fn combine(&mut self, f: Binary, other: &Self, dtype: Dtype) {
        let (left, right) = (self.value(), self.absorb(other));
        self.push(Op::Binary(f, left, right), dtype);
    }

    /// The same program with each loaded input seen through `view`, and other steps through `edit`.
    fn rebuilt(&self, view: impl Fn(Operand) -> Operand, edit: impl Fn(Op) -> Op) -> Self {
        let (constants, places) = (self.constants.clone(), self.places.clone());
        let mut new = Self { constants, places, ..Self::default() };
        for step in &self.steps {
            let op = match step.op {
                Op::Load(x) => Op::Load(new.input(view(self.inputs[usize::from(x)]))),
                Op::Gather { input, row, col } => {
                    Op::Gather { input: new.input(self.inputs[usize::from(input)]), row, col }
                }
                other => edit(other),
            };
            new.steps.push(Step { op, ..*step });
        }
        new
    }

    pub(super) fn transposed(&self) -> Self {
        self.rebuilt(Operand::t, |op| match op {
            Op::Row => Op::Col,
            Op::Col => Op::Row,
            other => other,
        })
    }

    /// The program over one matrix with a column for each item of `dims`, if strides allow that.
    pub(super) fn items_as_cols(&self, dims @ [items, rows, cols]: [usize; 3]) -> Option<Self> {
        let len = rows.checked_mul(cols)?;
        let flat = |x: Operand| {
            let x = x.broadcast(dims);
            let row_stride = if rows == 1 { x.col_stride } else { x.row_stride };
            let even = cols == 1 || x.col_stride == row_stride.wrapping_mul(rows as isize);
            let (col_stride, item_stride) = (x.item_stride, 0);
            let flat = Operand {
                items: 1,
                rows: len,
                cols: items,
                item_stride,
                row_stride,
                col_stride,
                ..x
            };
            even.then_some(flat)
        };
        let placed = |step: &Step| matches!(step.op, Op::Row | Op::Col | Op::Gather { .. });
        let fits = !self.steps.iter().any(placed) && self.inputs.iter().all(|&x| flat(x).is_some());
        fits.then(|| self.rebuilt(|x| flat(x).unwrap_or(x), |op| op))
    }

    pub(super) fn as_input(&self) -> Option<Operand> {
        (self.steps.len() == 1).then(|| self.inputs.first().copied()).flatten()
    }

    pub(super) fn as_constant(&self) -> Option<c64> {
        (self.steps.len() == 1).then(|| self.constants.first().copied()).flatten()
    }

    /// The factor and the input, if the program is no more than their product.
    pub(super) fn as_scaled_input(&self) -> Option<(c64, Operand)> {
        let op = |i: usize| self.steps.get(i).map(|step| step.op);
        let factor = match (op(0), op(1), op(2), op(3)) {
            (Some(Op::Load(_)), None, ..) => c64::ONE,
            (Some(Op::Load(_)), Some(Op::Unary(Unary::Neg, _)), None, _) => -c64::ONE,
            (
                Some(Op::Load(_)),
                Some(Op::Constant(_)),
                Some(Op::Binary(Binary::Mul | Binary::Scale, 0, 1)),
                None,
            ) => self.constants[0],
            _ => return None,
        };
        Some((factor, self.inputs[0]))
    }

    /// Whether writing `out` could change an input before it is read.
    pub(super) fn is_disturbed_by(&self, out: &Operand, reduces: bool) -> bool {
        let overlaps = |x: u8| self.inputs[usize::from(x)].may_overlap(out);
        self.steps.iter().any(|step| match step.op {
            Op::Load(x) => overlaps(x) && (reduces || !self.inputs[usize::from(x)].coincides(out)),
            Op::Gather { input, .. } => overlaps(input),
            _ => false,
        })
    }

    /// Runs the program at each entry of `dims`, none of which is zero.
    pub(super) fn run(
        &self,
        dims: [usize; 3],
        region: Region,
        reduce: Option<(Reduce, Over)>,
        out: Dest<'_>,
    ) -> Result<()> {
        if let (Some(x), None) = (self.as_input(), reduce)
            && !x.conj
            && x.coincides(&out)
        {
            return Ok(());
        }
        let mut wide = None;
        if self.inputs.iter().any(|x| x.dims() != dims) {
            let wide = wide.insert(self.rebuilt(|x| x.broadcast(dims), |op| op));
            wide.inputs.iter_mut().for_each(|x| *x = x.broadcast([dims[0], x.rows, x.cols]));
        }
        let Self { steps, inputs, constants, .. } = wide.as_ref().unwrap_or(self);
        let inputs = Cow::Borrowed(&inputs[..]);
        out.cx.run(Map { dims, region, inputs, constants, steps, reduce, out: *out })
    }
}
