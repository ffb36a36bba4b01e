//! Scaling by powers of two, which is exact. A *shift* is the exponent of such a power.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Dtype, Result};

use crate::fusion::Tree;
use crate::gate::{Dest, Tensor};

/// Stands for the exponent of zero. No sum of a few real exponents comes near it.
const NONE: f64 = -1e6;

/// The binary exponent of each entry, which for zero lies below all others.
pub(crate) fn exponents(x: Tree<'_>) -> Tree<'_> {
    x.clone()
        .eq(0.0)
        .select(Tree::constant(NONE.into(), x.dtype().real()), x.unary(Unary::Exponent))
}

/// Whether an entry of [`exponents`], perhaps shifted, comes from a number that is not zero.
pub(crate) fn is_present(exponent: Tree<'_>) -> Tree<'_> {
    exponent.gt(NONE / 2.0)
}

/// The largest of each column of [`exponents`], which may be empty.
pub(crate) fn highest(exponents: Tree<'_>) -> Tree<'_> {
    if exponents.dims()[1] == 0 {
        exponents.per_col(Reduce::Sum) + NONE
    } else {
        exponents.per_col(Reduce::Max)
    }
}

/// The shifts that bring the exponents in the column `highest` to zero.
pub(crate) fn leveling(highest: Tree<'_>) -> Result<Tensor> {
    let mut shifts = highest.temp()?;
    let largest = shifts.write();
    is_present(largest.lazy()).select(-largest.lazy(), 0.0).store(largest)?;
    Ok(shifts)
}

/// For each column of `exponents`, the shift that brings its largest entry into [1, 2).
pub(crate) fn unit_shifts(exponents: Tree<'_>) -> Result<Tensor> {
    leveling(highest(exponents))
}

/// The shifts that bring a Hermitian matrix's diagonal near to one, if rows and columns both get them.
pub(crate) fn diagonal_shifts(diagonal: Tree<'_>) -> Result<Tensor> {
    diagonal.unary(Unary::Exponent).times(-0.5).unary(Unary::Floor).temp()
}

/// A matrix after [`diagonal_shifts`], kept finite. Only an indefinite one can overflow there, and
/// any large entry keeps it so.
pub(crate) fn clamped(scaled: Tree<'_>) -> Tree<'_> {
    let limit = scaled.dtype().ordinary_limit();
    scaled.clone().is_finite().select(scaled, limit)
}

/// Where elimination puts its columns. It is high so that small entries and pivots do not become
/// subnormal, yet squares stay in range.
pub(crate) fn lifted_exponent(dtype: Dtype) -> f64 {
    f64::from(dtype.max_exponent() * 3 / 8)
}

/// For each column of `exponents`, the shift that brings its largest entry to `2^target`, or as near
/// as keeps its smallest entry from underflowing.
pub(crate) fn careful_shifts(exponents: Tree<'_>, target: f64) -> Result<Tensor> {
    let top = f64::from(exponents.dtype().max_exponent());
    let smallest =
        is_present(exponents.clone()).select(exponents.clone(), top).per_col(Reduce::Min);
    let harmless = (-smallest - (top - 24.0)).min(0.0);
    let mut shifts = unit_shifts(exponents)?;
    let unit = shifts.write();
    (unit.lazy() + target).max(harmless).min(unit.lazy() + (top - 24.0)).store(unit)?;
    Ok(shifts)
}

/// The scaling of a matrix's columns before it was factored.
pub(crate) struct ColumnScale {
    /// Column `j` was multiplied by `2^shifts[j]`.
    pub(crate) shifts: Tensor,
    /// The exponent at which the columns were aimed.
    pub(crate) target: f64,
}

impl ColumnScale {
    /// Scales `a` for elimination, which loses accuracy if a small entry underflows.
    pub(crate) fn lift(a: Dest<'_>) -> Result<Self> {
        let target = lifted_exponent(a.dtype);
        Self { shifts: careful_shifts(exponents(a.lazy()), target)?, target }.applied(a)
    }

    /// Scales `a` for reflections, to which only each column's norm matters.
    pub(crate) fn unit(a: Dest<'_>) -> Result<Self> {
        Self { shifts: unit_shifts(exponents(a.lazy()))?, target: 0.0 }.applied(a)
    }

    fn applied(self, a: Dest<'_>) -> Result<Self> {
        a.lazy().ldexp(self.shifts.lazy().broadcast_rows()).store(a)?;
        Ok(self)
    }

    /// `x` with the scaling of its columns undone.
    pub(crate) fn undo<'a>(scale: Option<&'a Self>, x: Tree<'a>) -> Tree<'a> {
        match scale {
            Some(scale) => x.ldexp(-scale.shifts.lazy().broadcast_rows()),
            None => x,
        }
    }
}
