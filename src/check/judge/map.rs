//! Fused expressions. A last bit that differs in one step may grow in the next, or flip a
//! comparison, so each inexact step is nudged to see what that does to the result.

use orthant_core::call::{Binary, Map, Op, Over, Reduce, Step, Unary};
use orthant_core::{Dtype, Result, c64};

use super::{Trial, Verdict, distance, largest, sizes, smallest};
use crate::check::program::{self, Program};
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, maps};

/// Above the bounds of any two engines in docs/accuracy.md together, in units of ε.
const FUNCTION: f64 = 32.0;
/// The error of a complex power grows with its exponent.
const COMPLEX_POWER: f64 = 4096.0;
/// For a pairwise or compensated sum, relative to the sum of the magnitudes.
const SUM: f64 = 128.0;

/// How far two engines may differ in this step, in units of ε.
fn slack(step: Step, steps: &[Step]) -> f64 {
    use {Binary::*, Unary::*};
    let is_complex = program::arguments(step.op).iter().any(|&i| steps[i].dtype.is_complex());
    match step.op {
        _ if !step.dtype.is_scalar() => 0.0,
        Op::Unary(Neg | Conj | Re | Im | Exponent | Floor | Ceil | Trunc | Round | Fract, _) => 0.0,
        Op::Unary(Square | Recip | Sign | Sqrt | Abs | Abs2, _) if !is_complex => 0.0,
        Op::Binary(Mul | Div, ..) if !is_complex => 0.0,
        Op::Binary(Pow, ..) if is_complex => COMPLEX_POWER,
        Op::Unary(..) | Op::Binary(Mul | Div | Pow | Atan2 | Hypot, ..) => FUNCTION,
        _ => 0.0,
    }
}

/// How far each entry's `value` moves when the inexact steps are off by their bounds.
fn play(program: Program<'_>, value: Raw<'_>) -> Result<Tensor> {
    let mut play = Tensor::temp(value.cx, Dtype::F64, value.dims())?;
    maps::fill(play.write(), c64::ZERO)?;
    let (steps, total) = (program.map.steps, play.write());
    for (i, &step) in steps.iter().enumerate() {
        let (slack, dtype) = (slack(step, steps) * step.dtype.epsilon(), step.dtype);
        if slack == 0.0 {
            continue;
        }
        let exact = program.value_of(i)?;
        // Near its zeros, `ln_gamma` has only a small absolute error.
        let least =
            if matches!(step.op, Op::Unary(Unary::LnGamma, _)) { 1.0 } else { smallest(dtype) };
        let reach = (exact.lazy().abs() + least).times(slack).temp()?;
        let directions = [c64::ONE, -c64::ONE, c64::I, -c64::I];
        for &direction in &directions[..if dtype.is_complex() { 4 } else { 2 }] {
            let nudged = (exact.lazy() + Tree::constant(direction, dtype).scale(&reach)).temp()?;
            let moved = program.with(i, nudged.read())?;
            let moved = moved.as_ref().map_or(f64::INFINITY.into(), |x| distance(x.read(), value));
            // At the end of the range, one engine may overflow where the other does not.
            (total.lazy() + nudged.lazy().is_finite().select(moved, f64::INFINITY)).store(total)?;
        }
    }
    Ok(play)
}

impl<'a> Trial<'a> {
    pub(super) fn map(self, map: &'a Map<'a>) -> Verdict {
        let (program, want) = (Program { map, inputs: self.inputs }, self.want.get("out"));
        let value = program.value_of(program.last())?;
        let (play, dtype) = (play(program, value.read())?, value.dtype);
        let Some((reduce, over)) = map.reduce else { return self.close("out", play.lazy()) };
        let each = |x, reduce| Tree::reduce(x, reduce, over);
        let (epsilon, size) = (dtype.epsilon(), || sizes(value.read()));
        let allowed = match reduce {
            Reduce::ArgMin | Reduce::ArgMax => return self.position(value.read(), &play, over),
            _ if !dtype.is_scalar() => {
                each(play.lazy(), Reduce::Max).eq(0.0).select(0.0, f64::INFINITY)
            }
            Reduce::Min | Reduce::Max => each(play.lazy(), Reduce::Max),
            Reduce::Sum | Reduce::Norm => {
                let scale = each(size(), reduce).temp()?;
                let in_range = scale.lazy().le(largest(dtype) / 4.0);
                let own = (scale.lazy() + smallest(dtype)).times(SUM * epsilon);
                in_range.select(own + each(play.lazy(), reduce), f64::INFINITY).temp()?.into()
            }
            Reduce::Product => {
                // In some order, a partial product may leave the range.
                let bits = size().eq(0.0).select(0.0, size().unary(Unary::Log2).abs());
                let in_range = each(bits, Reduce::Sum).le(f64::from(dtype.max_exponent() - 4));
                let relative = play.lazy().eq(0.0).select(0.0, play.lazy().over_each(size()));
                let relative = each(relative + 4.0 * epsilon, Reduce::Sum);
                in_range.select(relative.times(sizes(want)), f64::INFINITY)
            }
        };
        self.close("out", allowed)
    }

    /// Two positions may differ only if the values there are within their `play` of each other.
    fn position(self, value: Raw<'_>, play: &Tensor, over: Over) -> Verdict {
        let (got, want) = (self.got.get("out"), self.want.get("out"));
        let (line, rows, cols) = (Tree::rows(got.rows), value.rows, value.cols);
        let at = |position: Raw<'_>| {
            let (x, position) = (value.lazy(), position.lazy());
            match over {
                Over::EachRow => x.gather(line.clone(), position),
                Over::EachCol => x.gather(position, line.clone()),
                Over::Item => {
                    x.gather(position.clone().binary(Binary::Rem, rows), position.over_each(rows))
                }
            }
            .temp()
        };
        let len = match over {
            Over::EachRow => cols,
            Over::EachCol => rows,
            Over::Item => rows * cols,
        };
        let (ours, theirs) = (at(got)?, at(want)?);
        let play = play.lazy().reduce(Reduce::Max, over).temp()?;
        let is_near = distance(ours.read(), theirs.read()).le(play.lazy().times(2.0));
        let is_open = (is_near & play.lazy().ne(0.0)) | !play.lazy().is_finite();
        let is_inside = got.lazy().ge(0.0) & got.lazy().lt(len);
        self.refuse("out", got.lazy().ne(want) & !(is_open & is_inside), "the values there differ")
    }
}
