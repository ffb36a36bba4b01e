//! Filling what a call must overwrite, so that a kernel which skips or reads it shows.

use orthant_core::call::{Access, Reduce};
use orthant_core::{Dtype, Region, Result, c64};

use super::case::{Arrays, Part};
use crate::fusion::Tree;
use crate::gate::{Context, Dest, Raw, maps};

/// Stands for NaN among indices. It is beyond any length, and exact in an `f64`.
const INDEX: f64 = 0x7_DEAD_BEEF_DEAD_u64 as f64;

pub(super) fn fill(cx: &Context, operands: &[Part]) -> Result<()> {
    for &(role, x) in operands.iter().filter(|(role, _)| role.access == Access::Write) {
        // A triangle may be written from the other one, which starts at the same address.
        let is_read = |(other, y): &Part| {
            let whole = role.region == Region::All && x.ptr == y.ptr;
            other.access != Access::Write && (whole || x.coincides(y))
        };
        if !operands.iter().any(is_read) {
            let value =
                if x.dtype.is_scalar() { c64::new(f64::NAN, f64::NAN) } else { INDEX.into() };
            // SAFETY: the call's outputs come from a live `Dest`.
            maps::fill_region(unsafe { Dest::new(x, cx) }, value, role.region)?;
        }
    }
    Ok(())
}

/// True for each entry that is not finite, or is an index that still holds the filling.
pub(super) fn marks(x: Raw<'_>) -> Tree<'_> {
    match x.dtype {
        Dtype::Index => x.lazy().eq(INDEX),
        Dtype::Bool => x.lazy().ne(x),
        _ => !x.lazy().is_finite(),
    }
}

/// `mask`, but false for each item of which an input is not finite.
pub(super) fn where_clean<'a>(inputs: &'a Arrays, mask: Tree<'a>) -> Tree<'a> {
    let is_clean = inputs.0.iter().map(|x| !marks(x.read()).per_item(Reduce::Max));
    is_clean.fold(mask, |mask, is_clean| mask & is_clean.broadcast())
}
