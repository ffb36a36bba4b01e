//! Running parts of a fused expression on the host.

use std::borrow::Cow;

use orthant_core::call::{Binary, Map, Op, Over, Reg, Step, Unary};
use orthant_core::{Operand, Region, Result};

use super::case::Arrays;
use super::engines::bench;
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor};

/// A map over copies of its inputs, at all entries and without its reduction.
#[derive(Clone, Copy)]
pub(super) struct Program<'a> {
    pub(super) map: &'a Map<'a>,
    pub(super) inputs: &'a Arrays,
}

impl Program<'_> {
    pub(super) fn last(self) -> usize {
        self.map.steps.len() - 1
    }

    pub(super) fn value_of(self, step: usize) -> Result<Tensor> {
        self.run(&self.map.steps[..=step], None)
    }

    /// The last value if `step` had this `value`, unless the map has no room for another input.
    pub(super) fn with(self, step: usize, value: Raw<'_>) -> Result<Option<Tensor>> {
        let (mut steps, count) = (self.map.steps.to_vec(), self.inputs.0.len());
        steps[step].op = Op::Load(count as u8);
        (count < Map::MAX_INPUTS).then(|| self.run(&steps, Some(*value))).transpose()
    }

    fn run(self, steps: &[Step], extra: Option<Operand>) -> Result<Tensor> {
        let Map { dims, constants, .. } = *self.map;
        let inputs: Cow<'_, _> = self.inputs.0.iter().map(|x| *x.read()).chain(extra).collect();
        let mut value = Tensor::temp(bench(), steps[steps.len() - 1].dtype, dims)?;
        let (region, out) = (Region::All, *value.write());
        bench().run(Map { dims, region, inputs, constants, steps, reduce: None, out })?;
        Ok(value)
    }
}

/// The result of a reduction, repeated for each entry that went into it.
pub(super) fn spread(result: Tree<'_>, over: Over) -> Tree<'_> {
    match over {
        Over::Item => result.broadcast(),
        Over::EachRow => result.broadcast_cols(),
        Over::EachCol => result.broadcast_rows(),
    }
}

/// The steps from whose values this one computes its own.
pub(super) fn arguments(op: Op) -> Vec<usize> {
    let regs: &[Reg] = match op {
        Op::Cast(x) | Op::Unary(_, x) => &[x],
        Op::Binary(_, x, y) | Op::Gather { row: x, col: y, .. } => &[x, y],
        Op::Select(mask, x, y) => &[mask, x, y],
        _ => &[],
    };
    regs.iter().map(|&reg| reg.into()).collect()
}

/// A step's name, as near as may be to that of the method which wrote it.
pub(super) fn name(op: Op) -> String {
    match op {
        Op::Unary(Unary::Expm1, _) => "exp_m1".into(),
        Op::Unary(Unary::Ln1p, _) => "ln_1p".into(),
        Op::Unary(f, _) => snake_case(f),
        Op::Binary(Binary::Rem, ..) => "fmod".into(),
        Op::Binary(Binary::Unscale, ..) => "div".into(),
        Op::Binary(f, ..) => snake_case(f),
        _ => "cast".into(),
    }
}

pub(super) fn snake_case(variant: impl std::fmt::Debug) -> String {
    let words = format!("{variant:?}").chars().fold(String::new(), |mut words, letter| {
        words.extend((letter.is_ascii_uppercase() && !words.is_empty()).then_some('_'));
        words.push(letter);
        words
    });
    words.to_ascii_lowercase()
}
