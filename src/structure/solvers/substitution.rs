//! Solves with a triangular or diagonal matrix, in any layout.

use orthant_core::call::BandSolve;
use orthant_core::{Layout, Region, Rest, Result, Scheme, Uplo};

use super::{Kept, admit};
use crate::fusion::Tree;
use crate::gate::blas::column_major;
use crate::gate::{Dest, Raw, maps};
use crate::linalg::Faults;
use crate::linalg::faults::nonzero;
use crate::linalg::scaling::ColumnScale;
use crate::linalg::solver::triangle::{first_code, invert_lower};
use crate::linalg::solver::{Determinant, Solver, State};
use crate::structure::product::{FEW_FOR_PACKED, multiply_in_place};
use crate::structure::stored::{Owned, Stored};

/// A triangle that has been checked.
pub(super) struct Substitution<'a> {
    /// A scaled copy if the given entries are extreme.
    matrix: Kept<'a>,
    state: State,
}

impl<'a> Substitution<'a> {
    pub(super) fn new(faults: &mut Faults, a: Stored<'a>) -> Result<Self> {
        let (mut state, intake) = admit(faults, a)?;
        let mut matrix = Kept::Borrowed(a);
        if !intake.ordinary {
            // The columns of a band's array are those of the matrix, unlike a packed one's.
            let layout = if a.scheme.layout == Layout::Band { Layout::Band } else { Layout::Full };
            let mut copy = Owned::of(Scheme { layout, rest: Rest::Zeros, ..a.scheme }, a)?;
            state.scale = Some(ColumnScale::lift(copy.data.write())?);
            matrix = Kept::Owned(copy);
        }
        if a.scheme.rest != Rest::UnitDiagonal {
            state.zero_pivots = nonzero(first_code(a.diagonal().eq(0.0)))?;
        }
        state.finish(intake, faults);
        Ok(Self { matrix, state })
    }
}

/// `x = a⁻¹·x`, or `a⁻ᴴ·x`. With `pivots`, `a` holds the multipliers of a banded LU.
pub(super) fn substitute(
    a: Stored<'_>,
    pivots: Option<Raw<'_>>,
    adjoint: bool,
    x: Dest<'_>,
) -> Result<()> {
    match a.scheme.layout {
        Layout::Full => a.as_triangle().adjoint_if(adjoint).solve(x),
        Layout::Packed if !x.cx.is_host() || x.cols * x.items > FEW_FOR_PACKED => {
            substitute(a.unpacked()?.read(), pivots, adjoint, x)
        }
        _ if a.is_diagonal() && a.scheme.rest == Rest::UnitDiagonal => Ok(()),
        _ if a.is_diagonal() => {
            let diagonal = if adjoint { a.diagonal().conj() } else { a.diagonal() };
            x.lazy().over_each(diagonal.broadcast_cols()).store(x)
        }
        _ => column_major(x, Region::All, true, |x| {
            let (a, pivots) = (a.band(), pivots.map(|pivots| *pivots));
            let x = x.reshaped([1, x.rows, x.cols * x.items]).unwrap_or(x);
            (0..x.items)
                .try_for_each(|item| x.cx.run(BandSolve { a, pivots, adjoint, b: x.item(item) }))
        }),
    }
}

impl Solver for Substitution<'_> {
    fn state(&self) -> &State {
        &self.state
    }

    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        maps::copy(b, x)?;
        substitute(self.matrix.read(), None, adjoint, x)
    }

    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()> {
        multiply_in_place(self.matrix.read(), adjoint, x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        let a = self.matrix.read();
        let unit = a.scheme.rest == Rest::UnitDiagonal;
        Determinant::of(if unit {
            a.data.block(0..0, 0..a.data.cols).diagonal().lazy()
        } else {
            a.diagonal()
        })
    }

    fn invert_scaled(&self, x: Dest<'_>) -> Result<()> {
        let a = self.matrix.read();
        match (a.scheme.layout, a.scheme.uplo()) {
            (Layout::Full, Uplo::Lower) => invert_lower(a.as_triangle(), x),
            (Layout::Full, Uplo::Upper) => invert_lower(a.as_triangle().t(), x.t()),
            _ => {
                Tree::identity(x.dtype, x.rows, x.cols).store(x)?;
                substitute(a, None, false, x)
            }
        }
    }
}
