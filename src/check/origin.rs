//! Which step has made each value that is not finite, in the calls that expressions are made of.
//!
//! Each step at each entry has a number, and a value's *origin* is [`TOP`] less that number, or zero
//! if no step is to blame. So the largest of several origins is the earliest.

use orthant_core::call::{Binary, Map, Op, Over, Reduce, Reg};
use orthant_core::{Call, Dtype, Result, c64};

use super::case::{Arrays, Case};
use super::engines::bench;
use super::finding::{Finding, Kind, Place};
use super::poison::marks;
use super::program::{self, Program};
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor};

/// The position of such a value has this added to its origin. It is finite, and so is what is made
/// from it, but it counts until it is discarded.
pub(super) const TOP: f64 = (1_u64 << 51) as f64;

pub(super) fn applies(call: &Call<'_>) -> bool {
    matches!(call, Call::Map(_) | Call::Gemm(_) | Call::Herk(_))
}

/// The number of the step that `origin` names.
pub(super) fn number(origin: f64) -> Option<usize> {
    let top = if origin > TOP { 2.0 * TOP } else { TOP };
    (origin > 0.0).then_some((top - origin) as usize)
}

/// For `argmin` and `argmax` of numbers, the reduction that gives the value which they point at.
pub(super) fn extreme(map: &Map<'_>) -> Option<(Reduce, Over, Dtype)> {
    let dtype = map.steps.last().map(|step| step.dtype).filter(|dtype| dtype.is_real())?;
    match map.reduce? {
        (Reduce::ArgMin, over) => Some((Reduce::Min, over, dtype)),
        (Reduce::ArgMax, over) => Some((Reduce::Max, over, dtype)),
        _ => None,
    }
}

/// The origins of an input to which no step has led.
pub(super) fn blameless() -> Result<Tensor> {
    Tree::from(0.0).on(bench()).temp()
}

/// A step's values, with their origins.
struct Traced {
    value: Tensor,
    origin: Tensor,
}

impl Traced {
    /// The origins of those values that a minimum or maximum has `chosen`.
    fn where_it_is<'a>(&'a self, chosen: Tree<'a>) -> Tree<'a> {
        let is_nan = |x: Tree<'a>| x.clone().ne(x);
        let both_nan = is_nan(self.value.lazy()) & is_nan(chosen.clone());
        surviving(self.origin.lazy(), self.value.lazy().eq(chosen) | both_nan)
    }
}

/// `origin` where it is that of a position or `is_kept`, and otherwise zero.
fn surviving<'a>(origin: Tree<'a>, is_kept: Tree<'a>) -> Tree<'a> {
    (is_kept | origin.clone().gt(TOP)).select(origin, 0.0)
}

/// The origins of `value`: its `own` where its arguments are clean, otherwise those `passed` to it.
fn settle(value: Raw<'_>, is_clean: Tree<'_>, own: Tree<'_>, passed: Tree<'_>) -> Result<Tensor> {
    (marks(value) & is_clean).select(own, 0.0).max(surviving(passed, marks(value))).temp()
}

/// For each entry, how many come before it.
fn counted(dims: [usize; 3]) -> Result<Tensor> {
    Tree::rows(dims.iter().product()).cast(Dtype::F64).on(bench()).reshape(dims).temp()
}

fn flag(is_set: bool) -> Tree<'static> {
    Tree::constant(f64::from(is_set).into(), Dtype::Bool)
}

/// A call that has run, and for which this module [`applies`].
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub(super) case: &'a Case<'a>,
    pub(super) got: &'a Arrays,
    /// The number of its first step. The steps of each entry follow, and then the results.
    pub(super) first: usize,
}

impl<'a> Search<'a> {
    fn output(self) -> Raw<'a> {
        self.got.0[0].read()
    }

    fn program(self) -> Option<Program<'a>> {
        let Call::Map(map) = &self.case.call else { return None };
        Some(Program { map, inputs: &self.case.inputs })
    }

    fn first_result(self) -> usize {
        let steps = |Program { map, .. }| map.steps.len() * map.dims.iter().product::<usize>();
        self.first + self.program().map_or(0, steps)
    }

    /// The number after its last.
    pub(super) fn end(self) -> usize {
        self.first_result() + self.output().len()
    }

    /// The origins of the output, from those of each input. These have length 1 where they repeat.
    pub(super) fn origins(self, given: &[Tensor]) -> Result<Tensor> {
        let inputs = &self.case.inputs.0;
        let given = |i: usize| given[i].read().on(bench()).broadcast(inputs[i].dims).lazy();
        let places = counted(self.output().dims())?;
        let own = -places.lazy() + (TOP - self.first_result() as f64);
        if let Some(program) = self.program() {
            return self.of_map(program, &given, own);
        }
        let is_lost = self.over_terms(&|i| marks(inputs[i].read()).cast(Dtype::F64));
        let is_clean = is_lost.eq(0.0) & flag(has_finite_factors(&self.case.call));
        settle(self.output(), is_clean, own, self.over_terms(&given))
    }

    /// For each entry of a product, the largest `of` all that it is made from.
    fn over_terms<'t>(self, of: &dyn Fn(usize) -> Tree<'t>) -> Tree<'t> {
        let is_gemm = matches!(self.case.call, Call::Gemm(_));
        let (right, c) = if is_gemm { (of(1), 2) } else { (of(0).t(), 1) };
        let rows = of(0).per_row(Reduce::Max).broadcast_cols();
        let terms = rows.max(right.per_col(Reduce::Max).broadcast_rows());
        if c < self.case.inputs.0.len() { terms.max(of(c)) } else { terms }
    }

    fn of_map<'t>(
        self,
        program: Program<'_>,
        given: &dyn Fn(usize) -> Tree<'t>,
        own: Tree<'_>,
    ) -> Result<Tensor> {
        use Reduce::{ArgMax, ArgMin, Max, Min};
        let (last, result) = (self.of_steps(program, given)?, self.result(program)?);
        let (is_lost, origin) = (marks(last.value.read()), last.origin.lazy());
        let Some((reduce, over)) = program.map.reduce else {
            return settle(result.read(), !is_lost, own, origin);
        };
        let passed = match matches!(reduce, Min | Max | ArgMin | ArgMax) && result.dtype.is_real() {
            true => last.where_it_is(program::spread(result.lazy(), over)),
            false => origin,
        };
        let (is_clean, passed) = (!is_lost.reduce(Max, over), passed.reduce(Max, over).temp()?);
        let origin = settle(result.read(), is_clean, own, passed.lazy())?;
        if extreme(program.map).is_none() {
            return Ok(origin);
        }
        let is_new = origin.lazy().gt(0.0) & origin.lazy().le(TOP);
        is_new.select(origin.lazy() + TOP, &origin).temp()
    }

    /// The program's last step.
    fn of_steps<'t>(
        self,
        program: Program<'_>,
        given: &dyn Fn(usize) -> Tree<'t>,
    ) -> Result<Traced> {
        let (steps, places) = (program.map.steps, counted(program.map.dims)?);
        let mut all: Vec<Option<Traced>> = Vec::new();
        for (i, step) in steps.iter().enumerate() {
            let (value, arguments) = (program.value_of(i)?, program::arguments(step.op));
            let at = |reg: Reg| all[usize::from(reg)].as_ref().expect("it is still needed");
            let each = || arguments.iter().map(|&i| at(i as Reg));
            let passed = match step.op {
                Op::Load(input) => given(input.into()),
                Op::Gather { input, row, col } => each().fold(
                    given(input.into()).gather(&at(row).value, &at(col).value),
                    |passed, index| passed.max(&index.origin),
                ),
                Op::Select(mask, x, y) => {
                    at(mask).value.lazy().select(&at(x).origin, &at(y).origin).max(&at(mask).origin)
                }
                Op::Binary(Binary::Min | Binary::Max | Binary::FMin | Binary::FMax, x, y) => {
                    at(x).where_it_is(value.lazy()).max(at(y).where_it_is(value.lazy()))
                }
                _ => each().fold(Tree::from(0.0), |passed, x| passed.max(&x.origin)),
            };
            let computes = matches!(step.op, Op::Cast(_) | Op::Unary(..) | Op::Binary(..));
            let is_clean = each().fold(flag(computes), |all, x| all & !marks(x.value.read()));
            let own = -places.lazy().times(steps.len()) + (TOP - (self.first + i) as f64);
            let origin = settle(value.read(), is_clean, own, passed)?;
            all.push(Some(Traced { value, origin }));
            let is_needed =
                |j| steps[i + 1..].iter().any(|s| program::arguments(s.op).contains(&j));
            (0..i).filter(|&j| !is_needed(j)).for_each(|j| all[j] = None);
        }
        Ok(all.pop().flatten().expect("a program has a step"))
    }

    /// The map's output, or the values that it points at.
    fn result(self, program: Program<'_>) -> Result<Tensor> {
        match extreme(program.map) {
            Some((reduce, over, _)) => {
                program.value_of(program.last())?.lazy().reduce(reduce, over).temp()
            }
            None => Tensor::temp_copy_of(self.output()),
        }
    }

    /// What the step with this number has done.
    pub(super) fn finding(self, number: usize) -> Result<Finding> {
        let Some(program) = self.program() else {
            let place = Place::nth(number - self.first, self.output().dims());
            return made_from_finite(place, self.got.0[0].role.name, self.output());
        };
        let (map, kind) = (program.map, Kind::Made);
        if let Some(n) = number.checked_sub(self.first_result()) {
            let (result, place) = (self.result(program)?, Place::nth(n, map.out.dims()));
            let step = map.reduce.map(|(reduce, _)| program::snake_case(reduce));
            let (value, shown) = (place.of(result.lazy())?, place.show(result.lazy())?);
            let detail = match &step {
                Some(name) => format!("the `{name}` of finite values gives {shown} at {place}"),
                None => format!("finite inputs give {shown} at {place}"),
            };
            return Ok(Finding { kind, place, value, step, detail });
        }
        let (n, count) = (number - self.first, map.steps.len());
        let (place, step) = (Place::nth(n / count, map.dims), n % count);
        let (op, made) = (map.steps[step].op, program.value_of(step)?);
        let show = |i| place.show(program.value_of(i)?.into());
        let from = program::arguments(op).into_iter().map(show).collect::<Result<Vec<_>>>()?;
        let (name, value, shown) = (program::name(op), place.of(made.lazy())?, show(step)?);
        let detail = format!("`{name}` of {} gives {shown} at {place}", from.join(" and "));
        Ok(Finding { kind, place, value, step: Some(name), detail })
    }
}

/// Whether the numbers are finite by which a call multiplies its operands.
pub(super) fn has_finite_factors(call: &Call<'_>) -> bool {
    let factors = match call {
        Call::Gemm(call) => vec![call.alpha, call.beta],
        Call::Herk(call) => vec![c64::new(call.alpha, call.beta)],
        Call::BandProduct(call) => vec![call.alpha, call.beta],
        Call::BandUpdate(call) => vec![call.alpha, call.beta],
        Call::Rotate(call) => call.h.into_iter().flatten().collect(),
        _ => Vec::new(),
    };
    factors.iter().all(|factor| factor.is_finite())
}

/// Blames an entry of the output `name` on the call as a whole.
pub(super) fn made_from_finite(place: Place, name: &str, x: Raw<'_>) -> Result<Finding> {
    let (value, shown) = (place.of(x.lazy())?, place.show(x.lazy())?);
    let detail = format!("finite inputs give {shown} at {place} of `{name}`");
    Ok(Finding { kind: Kind::Made, place, value, step: None, detail })
}
