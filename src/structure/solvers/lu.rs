//! LU of a band, with partial pivoting.

use orthant_core::call::{BandLu, Binary, Reduce, TridiagonalLu};
use orthant_core::{Dtype, Rest, Result, Scheme, c64};

use super::substitution::substitute;
use super::{Kept, admit, admit_copy, is_host_tridiagonal};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, maps};
use crate::linalg::Faults;
use crate::linalg::faults::nonzero;
use crate::linalg::intake::Intake;
use crate::linalg::scaling::ColumnScale;
use crate::linalg::solver::{Determinant, Solver, State};
use crate::structure::product::multiply_in_place;
use crate::structure::stored::{Owned, Stored, Target};

pub(in crate::structure) struct Factors<'a> {
    /// What was factored, for the norm in a condition estimate.
    matrix: Kept<'a>,
    /// `U` from the diagonal up, and the multipliers below it.
    factors: Owned,
    pivots: Tensor,
    state: State,
}

impl<'a> Factors<'a> {
    pub(super) fn borrowing(faults: &mut Faults, a: Stored<'a>) -> Result<Self> {
        let admitted = admit(faults, a)?;
        Self::new(faults, Kept::Borrowed(a), admitted)
    }

    pub(in crate::structure) fn owning(faults: &mut Faults, a: Stored<'_>) -> Result<Self> {
        let (copy, admitted) = admit_copy(faults, a)?;
        Self::new(faults, Kept::Owned(copy), admitted)
    }

    fn new(
        faults: &mut Faults,
        mut matrix: Kept<'a>,
        (mut state, intake): (State, Intake),
    ) -> Result<Self> {
        let a = matrix.read();
        let (Scheme { cols: n, lower, upper, .. }, cx) = (a.scheme, a.data.cx);
        let (lower, upper) =
            if a.scheme.is_mirrored() { (lower + upper, lower + upper) } else { (lower, upper) };
        let (general, scheme) =
            (Scheme::band(n, lower, upper), Scheme::band(n, lower, lower + upper));
        let height = scheme.storage()[0];
        let mut factors = Owned { data: Tensor::temp(cx, a.data.dtype, [1, height, n])?, scheme };
        let mut pivots = Tensor::temp(cx, Dtype::Index, [1, n, 1])?;

        let mut info = Tensor::temp(cx, Dtype::Index, [1, 1, 1])?;
        let (all, swaps, status) = (factors.data.write(), *pivots.write(), *info.write());

        if intake.ordinary && is_host_tridiagonal(a) {
            // No entry of these factors is more than twice the largest of the matrix.
            cx.run(TridiagonalLu { a: a.band(), factors: *all, pivots: swaps, info: status })?;
            state.zero_pivots = nonzero(info.lazy())?;
        } else if n > 0 {
            let given = Target { data: all.row_range(lower..height), scheme: general };
            maps::fill(all.row_range(0..lower), c64::ZERO)?;
            if a.scheme == general {
                maps::copy(a.data, given.data)
            } else {
                given.store(a.laid_out(general))
            }?;
            if !intake.ordinary {
                state.scale = Some(ColumnScale::lift(given.data)?);
                matrix = Kept::Owned(Owned::copy_of(given.read())?);
            }
            let lu = Stored { data: all.read(), scheme };
            all.cx.run(BandLu { a: lu.band(), pivots: swaps, info: status })?;
            // An entry that grows out of range spreads down its column, and so to the diagonal.
            if (info.lazy().broadcast().ne(0.0) | !lu.diagonal().is_finite()).any()? {
                faults.require_finite(lu.diagonal())?;
                state.zero_pivots = nonzero(info.lazy())?;
            }
        }
        state.finish(intake, faults);
        Ok(Self { matrix, factors, pivots, state })
    }

    pub(in crate::structure) fn sample(&self) -> Raw<'_> {
        self.factors.data.read()
    }

    fn l(&self) -> Stored<'_> {
        let Stored { data, scheme } = self.factors.read();
        let data = data.row_range(scheme.upper..data.rows);
        Stored { data, scheme: Scheme { upper: 0, rest: Rest::UnitDiagonal, ..scheme } }
    }

    fn u(&self) -> Stored<'_> {
        let Stored { data, scheme } = self.factors.read();
        Stored { data: data.row_range(0..scheme.upper + 1), scheme: Scheme { lower: 0, ..scheme } }
    }
}

impl Solver for Factors<'_> {
    fn state(&self) -> &State {
        &self.state
    }

    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        maps::copy(b, x)?;
        let (l, u) = ((self.l(), Some(self.pivots.read())), (self.u(), None));
        let steps = if adjoint { [u, l] } else { [l, u] };
        steps.into_iter().try_for_each(|(factor, pivots)| substitute(factor, pivots, adjoint, x))
    }

    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()> {
        multiply_in_place(self.matrix.read(), adjoint, x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        let swapped = self.pivots.lazy().ne(Tree::rows(self.pivots.rows)).cast(Dtype::Index);
        let even = swapped.per_item(Reduce::Sum).binary(Binary::Rem, 2.0).eq(0.0);
        Determinant::of(self.u().diagonal())?.turned(even.select(1.0, -1.0))
    }
}
