//! A triangular matrix that is one half of a view.

use orthant_core::{Diag, Result, Scalar, Uplo};

use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, maps, operation};
use crate::kind::{Matrices, Two};
use crate::linalg::Faults;
use crate::linalg::faults::nonzero;
use crate::linalg::intake::{Intake, require_square};
use crate::linalg::scaling::ColumnScale;
use crate::linalg::solver::triangle::{invert_lower, zero_pivot_codes};
use crate::linalg::solver::{Determinant, Factored, Prepared, Solver, State};
use crate::{Array, Cpu, Device, Ref, Solve, View};

/// One triangle of a view, with zeros for the rest, which is never read. [`Solve`] has its solves,
/// inverse and determinant.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[2.0, f64::NAN], [1.0, 4.0]];
/// assert_eq!(a.lower().solve(&vector![2.0, 9.0])?, vector![1.0, 2.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Triangular<'a, T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    stored: View<'a, T, D, K>,
    uplo: Uplo,
    diag: Diag,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The entries on and below the diagonal, as a triangular matrix.
    pub fn lower(&self) -> Triangular<'_, T, D, K> {
        Triangular { stored: self.view(), uplo: Uplo::Lower, diag: Diag::Stored }
    }

    /// The entries on and above the diagonal, as a triangular matrix.
    pub fn upper(&self) -> Triangular<'_, T, D, K> {
        Triangular { stored: self.view(), uplo: Uplo::Upper, diag: Diag::Stored }
    }
}

impl<T: Scalar, D: Device, K: Matrices> Triangular<'_, T, D, K> {
    fn triangle(&self) -> Triangle<'_> {
        Triangle { a: self.stored.raw(), uplo: self.uplo, diag: self.diag }
    }

    /// With ones for the diagonal, which is then not read either.
    pub fn unit(&self) -> Self {
        Self { diag: Diag::Unit, ..*self }
    }

    /// The transpose.
    pub fn t(&self) -> Self {
        Self { stored: self.stored.t(), uplo: self.uplo.flipped(), ..*self }
    }

    /// The conjugate transpose.
    pub fn adjoint(&self) -> Self {
        Self { stored: self.stored.conj(), ..*self }.t()
    }

    /// The whole matrix, with its zeros.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to_dense(&self) -> Result<Array<T, D, K>> {
        operation("to_dense", |_| self.triangle().lazy().eval()).map(Array::wrap)
    }
}

/// A triangle that has been checked.
struct Checked<'a> {
    given: Triangle<'a>,
    /// Stands in for it if its entries are extreme.
    scaled: Option<Tensor>,
    state: State,
}

impl<'a> Checked<'a> {
    fn new(faults: &mut Faults, given: Triangle<'a>) -> Result<Self> {
        require_square(faults.op, given.a)?;
        let intake = Intake::of_tree(faults, "a", given.lazy(), given.a.cx)?;
        let mut checked = Self { given, scaled: None, state: State::new(given.a) };
        if !intake.ordinary {
            let mut copy = given.lazy().temp()?;
            checked.state.scale = Some(ColumnScale::lift(copy.write())?);
            checked.scaled = Some(copy);
        }
        if given.diag == Diag::Stored {
            checked.state.zero_pivots = nonzero(zero_pivot_codes(given.a))?;
        }
        checked.state.finish(intake, faults);
        Ok(checked)
    }

    fn triangle(&self) -> Triangle<'_> {
        match &self.scaled {
            Some(copy) => Triangle { a: copy.read(), uplo: self.given.uplo, diag: Diag::Stored },
            None => self.given,
        }
    }
}

impl Solver for Checked<'_> {
    fn state(&self) -> &State {
        &self.state
    }

    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        maps::copy(b, x)?;
        self.triangle().adjoint_if(adjoint).solve(x)
    }

    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()> {
        self.triangle().adjoint_if(adjoint).multiply(x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        let Triangle { a, diag, .. } = self.triangle();
        Determinant::of(
            a.diagonal().row_range(0..if diag == Diag::Unit { 0 } else { a.rows }).lazy(),
        )
    }

    fn invert_scaled(&self, x: Dest<'_>) -> Result<()> {
        match self.triangle() {
            lower @ Triangle { uplo: Uplo::Lower, .. } => invert_lower(lower, x),
            upper => invert_lower(upper.t(), x.t()),
        }
    }
}

impl<T: Scalar, D: Device, K: Matrices> Factored<T, D, K> for Triangular<'_, T, D, K> {
    fn prepare(&self, faults: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Made(Box::new(Checked::new(faults, self.triangle())?)))
    }

    fn sample(&self) -> Raw<'_> {
        self.stored.raw()
    }
}

impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for Triangular<'_, T, D, K> {}
