//! Cholesky's factorisation of a positive definite band.

use orthant_core::call::BandCholesky;
use orthant_core::{Dtype, Result, Scheme, fail};

use super::substitution::substitute;
use super::{admit, admit_copy};
use crate::gate::{Dest, Raw, Tensor, maps};
use crate::linalg::Faults;
use crate::linalg::scaling::{clamped, diagonal_shifts};
use crate::linalg::solver::{Determinant, Solver, State};
use crate::structure::product::multiply_in_place;
use crate::structure::stored::{Owned, Stored, Target, positions};

/// `A = L·Lᴴ`. The square roots in `L` are always in range, so it keeps no scaling.
pub(in crate::structure) struct Factors {
    pub(in crate::structure) l: Owned,
    state: State,
}

impl Factors {
    pub(in crate::structure) fn new(faults: &mut Faults, a: Stored<'_>) -> Result<Self> {
        let scheme = Scheme::band(a.scheme.cols, a.scheme.lower + a.scheme.upper, 0);
        let (mut l, (mut state, intake)) = if a.scheme.upper == 0 {
            admit_copy(faults, a)?
        } else {
            let admitted = admit(faults, a)?;
            (Owned::of(scheme, a)?, admitted)
        };
        l.scheme = scheme;
        let half = l.write();
        if scheme.cols > 0 {
            let shifts = (!intake.ordinary).then(|| balance(half)).transpose()?;
            let mut info = Tensor::temp(a.data.cx, Dtype::Index, [1, 1, 1])?;
            a.data.cx.run(BandCholesky { a: half.read().band(), info: *info.write() })?;
            faults.flag(info.lazy(), |op, code| fail::not_positive_definite(op, code - 1))?;
            if let Some(shifts) = shifts {
                let of_row = shifts.lazy().gather(positions(scheme).0, 0.0);
                half.data.lazy().ldexp(-of_row).store(half.data)?;
            }
        }
        state.finish(intake, faults);
        Ok(Self { l, state })
    }
}

/// Brings the diagonal near to one by scaling rows and columns alike, and gives the shifts.
fn balance(a: Target<'_>) -> Result<Tensor> {
    let shifts = diagonal_shifts(a.read().diagonal())?;
    let of_row = shifts.lazy().gather(positions(a.scheme).0, 0.0);
    let scaled = a.data.lazy().ldexp(of_row + shifts.lazy().broadcast_rows());
    clamped(scaled).store(a.data)?;
    Ok(shifts)
}

impl Solver for Factors {
    fn state(&self) -> &State {
        &self.state
    }

    fn solve_scaled(&self, _: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        maps::copy(b, x)?;
        substitute(self.l.read(), None, false, x)?;
        substitute(self.l.read(), None, true, x)
    }

    fn multiply_scaled(&self, _: bool, x: Dest<'_>) -> Result<()> {
        multiply_in_place(self.l.read(), true, x)?;
        multiply_in_place(self.l.read(), false, x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        Determinant::of(self.l.read().diagonal())?.squared()
    }
}
