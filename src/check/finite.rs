//! Noticing a result that is not finite, and finding what has made it.

use orthant_core::call::{Map, Op, Over, Reduce};
use orthant_core::{Call, Dtype, Region, Result, c64};

use super::case::{Arrays, Case, Part, is_output, view};
use super::finding::{Finding, Kind, Place};
use super::program::{self, Program};
use super::{poison, scope};
use crate::fusion::Tree;
use crate::gate::{Context, Tensor};

/// For `argmin` and `argmax` of numbers, the reduction that gives the value which they point at.
fn extreme(map: &Map<'_>) -> Option<(Reduce, Over, Dtype)> {
    let dtype = map.steps.last().map(|step| step.dtype).filter(|dtype| dtype.is_real())?;
    match map.reduce? {
        (Reduce::ArgMin, over) => Some((Reduce::Min, over, dtype)),
        (Reduce::ArgMax, over) => Some((Reduce::Max, over, dtype)),
        _ => None,
    }
}

/// Whether a call that has just run on `cx` has left anything that is not finite, or points at it.
/// This is all that the finite check does to a sound call.
pub(super) fn is_spoilt(call: &Call<'_>, cx: &Context, operands: &[Part]) -> Result<bool> {
    for (role, x) in operands.iter().filter(|part| is_output(part.0) && part.1.dtype != Dtype::Bool)
    {
        let marks = match role.region {
            Region::All => poison::marks(view(cx, x)),
            region => Tree::inside(region, x.rows, x.cols) & poison::marks(view(cx, x)),
        };
        if marks.any()? {
            return Ok(true);
        }
    }
    if let Call::Map(map) = call
        && let Some((reduce, over, dtype)) = extreme(map).filter(|_| !scope::is_guarded())
    {
        let mut values = Tensor::temp(cx, dtype, map.out.dims())?;
        cx.run(Map { reduce: Some((reduce, over)), out: *values.write(), ..map.clone() })?;
        return poison::marks(values.read()).any();
    }
    Ok(false)
}

/// The first entry that is not finite in `got`, but is in `want`, which `second` has given.
pub(super) fn made_by_one(
    got: &Arrays,
    want: &Arrays,
    second: &Context,
) -> Result<Option<Finding>> {
    for (ours, theirs) in got.0.iter().zip(&want.0) {
        let (name, x, y) = (ours.role.name, ours.read(), theirs.read());
        let Some(place) = Place::first(poison::marks(x) & !poison::marks(y))? else { continue };
        let (value, other) = (place.of(x.lazy())?, place.show(y.lazy())?);
        let shown = if x.dtype.is_scalar() { place.show(x.lazy())? } else { "no index".into() };
        let mut detail =
            format!("`{name}` holds {shown} at {place}, but {other} on {}", second.name());
        if !value.is_infinite() {
            detail += "; the engine may have skipped a write, or read what it had not written";
        }
        return Ok(Some(Finding { kind: Kind::Spoilt, place, value, step: None, detail }));
    }
    Ok(None)
}

/// The first entry that the call has made NaN or infinite from finite inputs.
pub(super) fn blame(case: &Case<'_>, got: &Arrays) -> Result<Option<Finding>> {
    let factors = match &case.call {
        Call::Map(map) => return blame_step(Program { map, inputs: &case.inputs }, got),
        // It only measures, and reports with infinities.
        Call::Scan(_) => return Ok(None),
        Call::Gemm(call) => vec![call.alpha, call.beta],
        Call::Herk(call) => vec![c64::new(call.alpha, call.beta)],
        Call::BandProduct(call) => vec![call.alpha, call.beta],
        Call::BandUpdate(call) => vec![call.beta],
        Call::Rotate(call) => call.h.into_iter().flatten().collect(),
        _ => Vec::new(),
    };
    if !factors.iter().all(|factor| factor.is_finite()) {
        return Ok(None);
    }
    for output in got.0.iter().filter(|x| x.values.dtype.is_scalar()) {
        let (name, x) = (output.role.name, output.read());
        if let Some(place) = Place::first(poison::where_clean(&case.inputs, poison::marks(x)))? {
            let (value, shown) = (place.of(x.lazy())?, place.show(x.lazy())?);
            let detail = format!("finite inputs give {shown} at {place} of `{name}`");
            return Ok(Some(Finding { kind: Kind::Made, place, value, step: None, detail }));
        }
    }
    Ok(None)
}

/// Where a value comes from, if it is not finite: an input, or step `i` for `FIRST_STEP + i`.
const INHERITED: f64 = 1.0;
const FIRST_STEP: f64 = 2.0;

/// The origin of the program's value at each entry; zero where that is finite.
fn origins(program: Program<'_>) -> Result<Tensor> {
    let steps = program.map.steps;
    let mut all: Vec<Option<Tensor>> = Vec::new();
    for (i, step) in steps.iter().enumerate() {
        let (value, arguments) = (program.value_of(i)?, program::arguments(step.op));
        let of = |i: usize| all[i].as_ref().map_or(Tree::from(0.0).cast(Dtype::F32), Tensor::lazy);
        let number = |x: f64| Tree::constant(x.into(), Dtype::F32);
        let origin = match (step.op, arguments.iter().map(|&i| of(i)).reduce(Tree::max)) {
            (Op::Select(mask, x, y), _) => {
                Tree::from(program.value_of(mask.into())?).select(of(x.into()), of(y.into()))
            }
            (_, Some(worst)) => worst.clone().eq(0.0).select(number(FIRST_STEP + i as f64), worst),
            (_, None) => number(INHERITED),
        };
        let origin = poison::marks(value.read()).select(origin, 0.0).temp()?;
        all.push(Some(origin));
        let is_needed = |j| steps[i + 1..].iter().any(|s| program::arguments(s.op).contains(&j));
        (0..i).filter(|&j| !is_needed(j)).for_each(|j| all[j] = None);
    }
    Ok(all.pop().flatten().expect("a program has a step"))
}

fn blame_step(program: Program<'_>, got: &Arrays) -> Result<Option<Finding>> {
    let (map, origins) = (program.map, origins(program)?);
    let result = match extreme(map) {
        Some((reduce, over, _)) => {
            program.value_of(program.last())?.lazy().reduce(reduce, over).temp()?
        }
        None => Tensor::temp_copy_of(got.get("out"))?,
    };
    let spoilt = || poison::marks(result.read());
    let reaches = map.reduce.map_or(spoilt(), |(_, over)| program::spread(spoilt(), over));
    if let Some(place) = Place::first(origins.lazy().ge(FIRST_STEP) & reaches)? {
        let step = (place.of(origins.lazy())?.re - FIRST_STEP) as usize;
        let (op, made) = (map.steps[step].op, program.value_of(step)?);
        let show = |i| place.show(program.value_of(i)?.into());
        let from = program::arguments(op).into_iter().map(show).collect::<Result<Vec<_>>>()?;
        let (name, value, shown) = (program::name(op), place.of(made.lazy())?, show(step)?);
        let detail = format!("`{name}` of {} gives {shown} at {place}", from.join(" and "));
        return Ok(Some(Finding { kind: Kind::Made, place, value, step: Some(name), detail }));
    }
    let worst =
        map.reduce.map_or(origins.lazy(), |(_, over)| origins.lazy().reduce(Reduce::Max, over));
    let Some(place) = Place::first(spoilt() & worst.eq(0.0))? else { return Ok(None) };
    let step = map.reduce.map(|(reduce, _)| program::snake_case(reduce));
    let (value, shown) = (place.of(result.lazy())?, place.show(result.lazy())?);
    let detail = match &step {
        Some(name) => format!("the `{name}` of finite values gives {shown} at {place}"),
        None => format!("finite inputs give {shown} at {place}"),
    };
    Ok(Some(Finding { kind: Kind::Made, place, value, step, detail }))
}
