//! Noticing a result that is not finite, and finding what has made it.

use orthant_core::call::{Fused, Map, Reduce};
use orthant_core::{Call, Dtype, Region, Result};

use super::case::{Arrays, Case, Part, is_output, view};
use super::finding::{Finding, Kind, Place};
use super::origin::{self, Search, extreme};
use super::{poison, scope};
use crate::fusion::Tree;
use crate::gate::{Context, Raw, Tensor, transfer};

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
        let against = format!("but {} on {}", place.show(y.lazy())?, second.name());
        return engines_fault(place, name, x, &against).map(Some);
    }
    Ok(None)
}

/// The first entry that a shortcut has left not finite. No sound one does, unless it declines.
pub(super) fn in_shortcut(case: &Case<'_>, got: &Arrays) -> Result<Option<Finding>> {
    let status: Option<usize> = got.find("status").map(transfer::read_one).transpose()?;
    if status.is_some_and(|flags| flags & Fused::DECLINED != 0) {
        return Ok(None);
    }
    for output in &got.0 {
        let (name, x) = (output.role.name, output.read());
        if let Some(place) = Place::first(poison::where_clean(&case.inputs, poison::marks(x)))? {
            return engines_fault(place, name, x, "though the inputs are finite").map(Some);
        }
    }
    Ok(None)
}

fn engines_fault(place: Place, name: &str, x: Raw<'_>, against: &str) -> Result<Finding> {
    let value = place.of(x.lazy())?;
    let shown = if x.dtype.is_scalar() { place.show(x.lazy())? } else { "no index".into() };
    let mut detail = format!("`{name}` holds {shown} at {place}, {against}");
    if !value.is_infinite() {
        detail += "; the engine may have skipped a write, or read what it had not written";
    }
    Ok(Finding { kind: Kind::Spoilt, place, value, step: None, detail })
}

/// The first entry that the call has made NaN or infinite from finite inputs.
pub(super) fn blame(case: &Case<'_>, got: &Arrays) -> Result<Option<Finding>> {
    if origin::applies(&case.call) {
        let search = Search { case, got, first: 0 };
        let given = case.inputs.0.iter().map(|_| origin::blameless()).collect::<Result<Vec<_>>>();
        let first = search.origins(&given?)?.lazy().total(Reduce::Max).read()?;
        return origin::number(first).map(|number| search.finding(number)).transpose();
    }
    // A scan only measures, and reports with infinities.
    if matches!(case.call, Call::Scan(_)) || !origin::has_finite_factors(&case.call) {
        return Ok(None);
    }
    for output in got.0.iter().filter(|x| x.values.dtype.is_scalar()) {
        let (name, x) = (output.role.name, output.read());
        if let Some(place) = Place::first(poison::where_clean(&case.inputs, poison::marks(x)))? {
            return origin::made_from_finite(place, name, x).map(Some);
        }
    }
    Ok(None)
}
