//! Checked copies whose largest entry is near one, and balancing.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Region, Result};

use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor};
use crate::linalg::Faults;
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::scaling::{exponents, is_present, unit_shifts};

/// A sweep halves the logarithm of a dense matrix's imbalance, so a dozen cover the whole range of
/// `f64`. The rest are for sparse ones, through which a correction spreads step by step.
const MOST_SWEEPS: usize = 64;

/// A step this far below a whole number is rounded up. At one half, two places could trade their
/// imbalance for ever.
const EAGERNESS: f64 = 0.375;

/// Bits that are kept free while balancing, so that the norms of rows and columns stay in range.
const HEADROOM: i32 = 24;

/// Each item of the user's matrix is `2^exponent·D·a·D⁻¹`, with `D = diag(2^shifts)`.
pub(crate) struct Scaled {
    /// The largest part of an entry of each item is zero or lies in [1, 2).
    pub(crate) a: Tensor,
    pub(crate) exponent: Tensor,
    /// `None` if `D` is the identity.
    pub(crate) shifts: Option<Tensor>,
}

impl Scaled {
    pub(crate) fn new(faults: &mut Faults, name: &'static str, from: Raw<'_>) -> Result<Self> {
        let (mut a, intake) = checked_copy(faults, name, from)?;
        let exponent = intake.exponent(a.dtype).temp()?;
        shift(a.write(), -exponent.lazy())?;
        Ok(Self { a, exponent, shifts: None })
    }

    /// Also makes each row of a square matrix about as long as its column. That can shrink the norm,
    /// and with it the rounding errors, by many orders of magnitude.
    pub(crate) fn balanced(faults: &mut Faults, name: &'static str, from: Raw<'_>) -> Result<Self> {
        if from.is_empty() {
            return Self::new(faults, name, from);
        }
        let (mut matrix, intake) = checked_copy(faults, name, from)?;
        let (a, top) = (matrix.write(), f64::from(from.dtype.max_exponent() - HEADROOM));
        // Small entries are the partners of large ones here, and must not underflow first.
        let lift =
            if intake.ordinary { None } else { Some((-intake.exponent(a.dtype) + top).temp()?) };
        lift.iter().try_for_each(|lift| shift(a, lift.lazy()))?;
        let shifts = balance(a)?;

        let mut exponent = exponents(a.lazy()).per_item(Reduce::Max).temp()?;
        let largest = exponent.write();
        is_present(largest.lazy()).select(largest, 0.0).store(largest)?;
        shift(a, -largest.lazy())?;
        lift.iter().try_for_each(|lift| (largest.lazy() - lift).store(largest))?;
        Ok(Self { a: matrix, exponent, shifts })
    }

    /// `2^exponent·D·x·D⁻¹`, with no overflow on the way.
    pub(crate) fn unbalanced<'a>(&'a self, x: Tree<'a>, exponent: f64) -> Tree<'a> {
        match &self.shifts {
            Some(d) => x.ldexp(d.lazy().broadcast_cols() - d.lazy().broadcast_rows() + exponent),
            None => x.ldexp(exponent),
        }
    }

    /// The Frobenius norm of each item.
    pub(crate) fn norm(&self) -> Result<Tensor> {
        self.a.lazy().per_item(Reduce::Norm).temp()
    }

    /// For each item, whether it is zero below its diagonal, and whether it is above.
    pub(crate) fn triangles(&self) -> Result<[Tensor; 2]> {
        let is_zero = |region| {
            let inside = Tree::inside(region, self.a.rows, self.a.cols);
            (!inside | self.a.lazy().eq(0.0)).per_item(Reduce::Min).temp()
        };
        Ok([is_zero(Region::StrictLower)?, is_zero(Region::StrictUpper)?])
    }
}

fn checked_copy(faults: &mut Faults, name: &'static str, a: Raw<'_>) -> Result<(Tensor, Intake)> {
    let mut copy = Tensor::temp(a.cx, a.dtype, a.dims())?;
    let intake = Intake::new(faults, name, a, Reading::General, Some(copy.write()))?;
    Ok((copy, intake))
}

/// Multiplies each item by its power of two.
pub(crate) fn shift(a: Dest<'_>, exponent: Tree<'_>) -> Result<()> {
    a.lazy().ldexp(exponent.cast(a.dtype.real()).broadcast()).store(a)
}

/// Shifts the rows of `v`, and each column so that its largest entry lies in [1, 2). Gives the shifts
/// of the columns.
pub(super) fn unbalance_columns(v: Dest<'_>, rows: Tree<'_>) -> Result<Tensor> {
    let rows = rows.broadcast_cols();
    let cols = unit_shifts(exponents(v.lazy()) + rows.clone())?;
    v.lazy().ldexp(rows + cols.lazy().broadcast_rows()).store(v)?;
    Ok(cols)
}

/// Osborne's iteration, with all places at once so that it suits any device. Each takes half of the
/// step that would be best for it alone, since an entry feels the steps of two places. Counting the
/// diagonal keeps a nearly triangular matrix from being scaled for no gain.
fn balance(a: Dest<'_>) -> Result<Option<Tensor>> {
    let mut shifts: Option<Tensor> = None;
    for _ in 0..MOST_SWEEPS {
        let lengths =
            [a.lazy().per_row(Reduce::Norm).temp()?, a.lazy().per_col(Reduce::Norm).temp()?];
        let [rows, cols] = lengths.each_ref().map(|x| x.lazy().unary(Unary::Log2));
        let exact = (rows - cols).times(0.25);
        let steps = (exact.clone() + exact.unary(Unary::Sign).times(EAGERNESS)).unary(Unary::Trunc);
        let steps = steps.clone().is_finite().select(steps, 0.0).temp()?;
        if !steps.lazy().ne(0.0).any()? {
            break;
        }
        a.lazy().ldexp(steps.lazy().broadcast_rows() - steps.lazy().broadcast_cols()).store(a)?;
        shifts = Some(match shifts {
            Some(earlier) => (earlier.lazy() + &steps).temp()?,
            None => steps,
        });
    }
    Ok(shifts)
}
