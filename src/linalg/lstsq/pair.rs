//! The generalised QR factorisation, on which constrained and Gauss-Markov problems both rest.

use orthant_core::call::Reduce;
use orthant_core::{Result, c64, fail};

use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor};
use crate::linalg::intake::Reading;
use crate::linalg::scaling::{exponents, highest, leveling, unit_shifts};
use crate::linalg::solver::{Solver, State, condition};
use crate::linalg::{Faults, qr};

/// A reciprocal condition number below this many ε may be all rounding error.
const NOISE: f64 = 8.0;

/// `F = Q·[R; 0]` and `Qᴴ·G = [G₁; G₂]`, with `G₂ᴴ` factored too, after both are scaled. `F` has full
/// column rank, and `[F G]` full row rank.
pub(super) struct Pair {
    pub(super) first: qr::Factors,
    /// `Qᴴ·G`.
    rotated: Tensor,
    pub(super) second: qr::Factors,
    /// The shifts of the rows of both, of the columns of `F`, and of all of `G`.
    pub(super) rows: Tensor,
    pub(super) cols: Tensor,
    pub(super) whole: Tensor,
}

impl Pair {
    /// `f` and `g` are finite and have the same rows, no fewer than `f` has columns and no more than
    /// both have.
    pub(super) fn new(faults: &mut Faults, f: Raw<'_>, g: Raw<'_>) -> Result<Self> {
        let whole = unit_shifts(highest(exponents(g.lazy())))?;
        let alone = unit_shifts(exponents(f.lazy()))?;
        let in_f = highest((exponents(f.lazy()) + alone.lazy().broadcast_rows()).t());
        let rows = leveling(in_f.max(highest(exponents(g.t().lazy())) + whole.lazy().broadcast()))?;
        let by_row = || rows.lazy().broadcast_cols();
        let cols = if f.is_empty() { alone } else { unit_shifts(exponents(f.lazy()) + by_row())? };

        // The columns of `F` are now level, so its factorisation scales them no further.
        let first = f.lazy().ldexp(by_row() + cols.lazy().broadcast_rows()).temp()?;
        let first = qr::Factors::in_place(faults, first)?;
        require_rank(faults, &first, first.r().lazy().per_col(Reduce::Norm).largest())?;
        let mut rotated = g.lazy().ldexp(by_row() + whole.lazy().broadcast()).temp()?;
        first.apply_q(true, rotated.write())?;
        let second =
            qr::Factors::new(faults, rotated.read().row_range(f.cols..f.rows), Reading::Adjoint)?;
        // Beside all of `G`, since `G₂` may hold nothing but what rounding has left of it.
        require_rank(faults, &second, rotated.lazy().per_row(Reduce::Norm).largest())?;
        Ok(Self { first, rotated, second, rows, cols, whole })
    }

    /// `G₁` and `G₂`.
    pub(super) fn blocks(&self) -> (Raw<'_>, Raw<'_>) {
        let (g, split) = (self.rotated.read(), self.cols.rows);
        (g.row_range(0..split), g.row_range(split..g.rows))
    }
}

/// Refuses a factorisation whose smallest singular value is negligible beside `size`.
fn require_rank(faults: &mut Faults, qr: &qr::Factors, size: Tree<'_>) -> Result<()> {
    let state = qr.state();
    state.require_regular(faults, 1)?;
    if state.dims.contains(&0) {
        return Ok(());
    }
    let unscaled = qr.unscaled_r().temp()?;
    let r = Triangle::upper(unscaled.read());
    let inverse = |adjoint: bool, v: Dest<'_>| r.adjoint_if(adjoint).solve(v);
    let no_shift = Tree::constant(c64::ZERO, state.dtype.real());
    let inverse_norm = condition::norm_1(&State::new(r.a), no_shift, &inverse)?;
    let rcond = condition::reciprocal(size, inverse_norm.lazy()).read_f64()?;
    if rcond < NOISE * state.dtype.epsilon() {
        Err(fail::ill_conditioned(faults.op, rcond))
    } else {
        Ok(())
    }
}
