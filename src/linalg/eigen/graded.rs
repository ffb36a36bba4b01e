//! Pencils whose rows or columns differ widely in size.
//!
//! No one balancing suits values of very different sizes. So QZ runs once for each group of them, and
//! each value comes from the run that knows it best.

use orthant_core::call::Reduce;
use orthant_core::{Dtype, Error, Result, c64};

use super::pairs::{Pairs, singular_pencil};
use super::scaled::Scaled;
use super::transversal::Sizes;
use super::{order, reach};
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, host, maps, transfer};
use crate::linalg::Faults;
use crate::linalg::faults::nonzero;
use crate::linalg::intake::Intake;
use crate::linalg::scaling::{exponents, is_present};

/// Two runs agree on the order of values whose magnitudes differ by this factor.
const GAP: f64 = 1.01;

/// The items in which a row or a column of either matrix is far below the largest, but not zero.
pub(super) fn items([a, b]: [Raw<'_>; 2]) -> Result<Vec<usize>> {
    // A device that will refuse the iteration must not download anything first.
    if !a.cx.is_host() && !a.cx.options().host_fallback {
        return Ok(Vec::new());
    }
    let is_uneven = |x: Raw<'_>| {
        let sizes = exponents(x.lazy()).per_col(Reduce::Max).temp()?;
        let floor = sizes.lazy().per_item(Reduce::Max).broadcast() - reach(x.dtype);
        let small = is_present(sizes.lazy()) & sizes.lazy().lt(floor);
        small.per_item(Reduce::Max).temp().map(Tree::from)
    };
    let uneven = is_uneven(a)? | is_uneven(a.t())? | is_uneven(b)? | is_uneven(b.t())?;
    Ok(nonzero(uneven.cast(Dtype::Index))?.into_iter().map(|(item, _)| item).collect())
}

/// For a single pencil.
pub(super) fn decompose(
    faults: &mut Faults,
    [a, b]: [Raw<'_>; 2],
    wanted: [bool; 2],
) -> Result<Pairs> {
    Intake::check(faults, "a", a)?;
    Intake::check(faults, "b", b)?;
    let (op, sizes) = (faults.op, Sizes { order: a.rows, exponents: [on_host(a)?, on_host(b)?] });
    let mut best: Option<Run> = None;
    // With the whole reach, the residuals in the caller's units would grow too.
    for level in sizes.levels(reach(a.dtype) as i32 / 2).unwrap_or_default() {
        let shifts = sizes.shifts(level).ok_or_else(|| singular_pencil(op))?;
        match (Run::new(faults, [a, b], level, shifts, wanted), &mut best) {
            (Ok(run), Some(best)) => best.take_larger(run)?,
            (Ok(run), None) => best = Some(run),
            // A regular pencil can look singular at a level that hides part of it.
            (Err(Error::NoSolution { .. }), _) => {}
            (Err(error), _) => return Err(error),
        }
    }
    let mut pairs = best.ok_or_else(|| singular_pencil(op))?.pairs;
    pairs.reorder(&order::by_parts(pairs.values.read(), pairs.margins.read())?)?;
    Ok(pairs)
}

/// The exponents of the entries, with −∞ for zero.
fn on_host(x: Raw<'_>) -> Result<Vec<f64>> {
    let sizes = x.lazy().eq(0.0).select(f64::NEG_INFINITY, exponents(x.lazy()).cast(Dtype::F64));
    sizes.with_value(|sizes| transfer::moved(sizes, host::default())).map(Tensor::into_vec)
}

/// Eigenpairs in the order of their magnitudes.
struct Run {
    pairs: Pairs,
    magnitudes: Vec<f64>,
    /// How many bits of each value can be trusted. An infinite one has none.
    bits: Vec<f64>,
}

impl Run {
    fn new(
        faults: &mut Faults,
        [a, b]: [Raw<'_>; 2],
        level: f64,
        shifts: [Vec<f64>; 2],
        wanted: [bool; 2],
    ) -> Result<Self> {
        let [rows, cols] = shifts.map(|shifts| {
            let mut there = Tensor::temp(a.cx, Dtype::F64, [1, a.rows, 1])?;
            transfer::copy(Tensor::from_vec(shifts, there.dims()).read(), there.write())?;
            there.lazy().cast(a.dtype.real()).temp()
        });
        let (rows, cols) = (rows?, cols?);
        let both = || rows.lazy().broadcast_cols() + cols.lazy().broadcast_rows();
        let left = Scaled::new(faults, "a", a.lazy().ldexp(both()).temp()?.read())?;
        let mut right = Scaled::new(faults, "b", b.lazy().ldexp(both() + level).temp()?.read())?;
        right.exponent = (right.exponent.lazy() - level).temp()?;
        let shifts = [Some(rows.lazy()), Some(cols.lazy())];
        let mut pairs = Pairs::new(faults, &left, Some(&right), shifts, wanted)?;
        pairs.reorder(&order::ascending(pairs.values.lazy().abs())?)?;

        let values: Vec<c64> = pairs.values.lazy().cast(Dtype::C64).read_all()?;
        let margins: Vec<f64> = pairs.margins.lazy().cast(Dtype::F64).read_all()?;
        let magnitudes: Vec<f64> = values.into_iter().map(c64::norm).collect();
        let bits = |(&size, margin): (&f64, f64)| {
            let known = size.is_finite() && size > margin;
            if known { -(margin / size).max(a.dtype.epsilon()).log2() } else { 0.0 }
        };
        Ok(Self { pairs, bits: magnitudes.iter().zip(margins).map(bits).collect(), magnitudes })
    }

    /// Takes the values of a run at a higher level, from the place on at which that gains most.
    fn take_larger(&mut self, mut other: Self) -> Result<()> {
        let (old, new, n) = (&self.magnitudes, &other.magnitudes, self.bits.len());
        // A cut within a cluster could take one of its values twice.
        let is_gap = |k: usize| GAP * old[k - 1] < old[k].min(new[k]) && GAP * new[k - 1] < new[k];
        let (mut gain, mut most, mut cut) = (0.0, 0.0, n);
        for k in (0..n).rev() {
            gain += other.bits[k] - self.bits[k];
            if gain > most && (k == 0 || is_gap(k)) {
                (most, cut) = (gain, k);
            }
        }
        self.magnitudes[cut..].copy_from_slice(&other.magnitudes[cut..]);
        self.bits[cut..].copy_from_slice(&other.bits[cut..]);
        let mut arrays = other.pairs.columns().zip(self.pairs.columns());
        arrays.try_for_each(|(from, to)| {
            maps::copy(from.read().col_range(cut..n), to.col_range(cut..n))
        })
    }
}
