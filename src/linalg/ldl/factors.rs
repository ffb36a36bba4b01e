//! The untyped factors, and the arithmetic of their block diagonal.

use orthant_core::call::{Hetrf, Reduce};
use orthant_core::{Dtype, Result};

use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, trace};
use crate::linalg::Faults;
use crate::linalg::faults::nonzero;
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::pivoting::{scale_evenly, unpermute};
use crate::linalg::scaling::{ColumnScale, careful_shifts, exponents, lifted_exponent};
use crate::linalg::solver::triangle::first_code;
use crate::linalg::solver::{Determinant, Solver, State};

/// `P·S·Pᵀ = L·D·Lᴴ`. A row's *partner* is the other row of its block of `D`, or else the row itself.
pub(crate) struct Factors {
    /// `L` below the diagonal, and the diagonal of `D` on it.
    pub(super) packed: Tensor,
    pub(super) perm: Tensor,
    partners: Tensor,
    /// `D[i, partner]` in a block of order 2, otherwise zero.
    beside: Tensor,
    /// The pivot, or the block's determinant over the size of `beside`, which keeps it in range.
    divisors: Tensor,
    reading: Reading,
    pub(super) state: State,
}

impl Factors {
    pub(crate) fn new(faults: &mut Faults, a: Raw<'_>, reading: Reading) -> Result<Self> {
        let packed = Tensor::unfilled(a.cx, a.dtype, a.dims())?;
        let mut factors = Self::around(packed, reading)?;
        factors.factor(faults, Some(a))?;
        Ok(factors)
    }

    pub(super) fn in_place(faults: &mut Faults, a: Tensor) -> Result<Self> {
        let mut factors = Self::around(a, Reading::Hermitian)?;
        factors.factor(faults, None)?;
        Ok(factors)
    }

    fn around(packed: Tensor, reading: Reading) -> Result<Self> {
        let column = |dtype| Tensor::temp(packed.cx(), dtype, [packed.items, packed.rows, 1]);
        Ok(Self {
            perm: column(Dtype::Index)?,
            partners: column(Dtype::Index)?,
            beside: column(packed.dtype)?,
            divisors: column(packed.dtype.real())?,
            state: State::new(packed.read()),
            reading,
            packed,
        })
    }

    /// Factors `from`, or else what `packed` holds.
    pub(super) fn factor(&mut self, faults: &mut Faults, from: Option<Raw<'_>>) -> Result<()> {
        let a = self.packed.write();
        let intake = Intake::new(faults, "a", from.unwrap_or(a.read()), self.reading, Some(a))?;
        if !a.is_empty() {
            self.state.scale = (!intake.ordinary).then(|| lift(a)).transpose()?;
            let mut below = Tensor::temp(a.cx, a.dtype, self.beside.dims())?;
            trace::choose("LDL");
            a.cx.run(Hetrf { a: *a, below: *below.write(), perm: *self.perm.write() })?;
            self.read_blocks(below.read())?;
            // An entry of `L` that grows out of range spreads along its row, and so to the diagonal.
            let divisors = || self.divisors.lazy();
            if (divisors().eq(0.0) | !divisors().is_finite()).any()? {
                faults.require_finite(divisors())?;
                self.state.zero_pivots = nonzero(first_code(divisors().eq(0.0)))?;
            }
            faults.poison(self.packed.write())?;
        }
        self.state.finish(intake, faults);
        Ok(())
    }

    fn read_blocks(&mut self, below: Raw<'_>) -> Result<()> {
        let row = || Tree::rows(below.rows);
        let (first, above) = (below.lazy().ne(0.0), below.lazy().gather(row() - 1.0, 0.0));
        let earlier = above.clone().ne(0.0).select(row() - 1.0, row());
        first.select(row() + 1.0, earlier).store(self.partners.write())?;
        (below.lazy().conj() + above).store(self.beside.write())?;

        let (own, size) = (self.packed.read().diagonal().lazy().re(), self.beside.lazy().abs());
        let other = own.clone().gather(&self.partners, 0.0);
        let product = own.clone().over_each(size.clone()).times(other.over_each(size.clone()));
        size.clone().eq(0.0).select(own, size.times(product - 1.0)).store(self.divisors.write())
    }

    pub(super) fn l(&self) -> Triangle<'_> {
        Triangle::lower(self.packed.read()).unit()
    }

    fn diagonal(&self) -> Tree<'_> {
        self.packed.read().diagonal().lazy()
    }

    /// The `D` of the matrix as it was given.
    pub(super) fn d(&self) -> Tree<'_> {
        let (row, col) = (Tree::rows(self.packed.rows), Tree::cols(self.packed.rows));
        let paired = col.clone().eq(self.partners.lazy().broadcast_cols());
        let beside = paired.select(self.beside.lazy().broadcast_cols(), 0.0);
        let d = row.eq(col).select(self.diagonal().broadcast_cols(), beside);
        ColumnScale::undo(self.state.scale.as_ref(), d)
    }

    /// A real diagonal with the determinant and the inertia of `D`. A block of order 2 has a negative
    /// determinant, and so one eigenvalue of each sign.
    pub(super) fn congruent(&self) -> Tree<'_> {
        let second = self.partners.lazy().lt(Tree::rows(self.packed.rows));
        second.select(self.beside.lazy().abs(), &self.divisors)
    }

    /// `x = D⁻¹·x`, by Cramer's rule, which is stable for these blocks.
    fn divide(&self, x: Dest<'_>) -> Result<()> {
        let (size, single) = (|| self.beside.lazy().abs(), || self.beside.lazy().eq(0.0));
        let other = self.diagonal().re().gather(&self.partners, 0.0);
        let own = single().select(1.0, other.over_each(size())).broadcast_cols();
        let across = single().select(0.0, self.beside.lazy().unscale(size())).broadcast_cols();
        let combined = x.lazy().scale(own) - x.lazy().take_rows(&self.partners).times(across);
        combined.unscale(self.divisors.lazy().broadcast_cols()).store(x)
    }
}

/// Scales each item for elimination, as [`ColumnScale::lift`] does each column.
fn lift(a: Dest<'_>) -> Result<ColumnScale> {
    let (sizes, target) = (exponents(a.lazy()), lifted_exponent(a.dtype));
    let shift = careful_shifts(sizes.reshape([a.items, a.rows * a.cols, 1]), target)?;
    scale_evenly(a, shift.into(), target)
}

impl Solver for Factors {
    fn state(&self) -> &State {
        &self.state
    }

    fn solve_scaled(&self, _: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        b.lazy().take_rows(&self.perm).store(x)?;
        self.l().solve(x)?;
        self.divide(x)?;
        self.l().adjoint().solve(x)?;
        unpermute(&self.perm, x)
    }

    fn multiply_scaled(&self, _: bool, x: Dest<'_>) -> Result<()> {
        x.lazy().take_rows(&self.perm).store(x)?;
        self.l().adjoint().multiply(x)?;
        let across = x.lazy().take_rows(&self.partners).times(self.beside.lazy().broadcast_cols());
        (x.lazy().times(self.diagonal().broadcast_cols()) + across).store(x)?;
        self.l().multiply(x)?;
        unpermute(&self.perm, x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        Determinant::of(self.congruent().cast(self.packed.dtype))
    }
}

/// How many rows of each item of `mask` are true.
pub(super) fn count(mask: Tree<'_>) -> Result<Tensor> {
    mask.cast(Dtype::Index).per_item(Reduce::Sum).eval()
}
