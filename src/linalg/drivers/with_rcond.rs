//! The careful solution and the condition number, from one factorisation.

use orthant_core::{Result, Scalar, c64};

use super::careful::{self, Solved};
use super::{Scaling, rcond_of};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor};
use crate::kind::{Single, Two};
use crate::linalg::scaling::exponents;
use crate::linalg::solver::{self, condition};
use crate::linalg::strict;
use crate::{Array, Device, Ref};

/// The reciprocal condition number of `A`, from the factors of `S = R·A·C`.
fn rcond(a: Raw<'_>, Solved { factors, scaling, .. }: &Solved<'_>) -> Result<Tensor> {
    let Scaling { rows, cols } = scaling;
    // With this shift the norm of `A` is near one, so that its inverse overflows only if κ does.
    let level = (-exponents(a.lazy()).largest()).temp()?;
    let rows = (rows.lazy() - level.lazy().broadcast()).temp()?;
    let inverse = |adjoint: bool, v: Dest<'_>| {
        let (before, after) = if adjoint { (cols, &rows) } else { (&rows, cols) };
        v.lazy().ldexp(before.lazy().broadcast_cols()).store(v)?;
        solver::apply(*factors, adjoint, v.read(), v)?;
        v.lazy().ldexp(after.lazy().broadcast_cols()).store(v)
    };
    let no_shift = Tree::constant(c64::ZERO, a.dtype.real());
    let inverse_norm = condition::norm_1(factors.state(), no_shift, &inverse)?;
    let norm = a.lazy().ldexp(level.lazy().broadcast()).norm_1();
    condition::reciprocal(norm, inverse_norm.lazy()).temp()
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// [`solve`](Self::solve) and [`rcond`](Self::rcond), from one factorisation.
    ///
    /// As there, the number is that of the matrix with no scaling, so it can be below ε for a system
    /// that is solved well.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (x, rcond) = matrix![[8.0, 0.0], [0.0, 2.0]].solve_and_rcond(&vector![8.0, 4.0])?;
    /// assert_eq!((x, rcond), (vector![1.0, 2.0], 0.25));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    #[track_caller]
    pub fn solve_and_rcond<J: Single>(
        &self,
        b: &Ref<T, D, J>,
    ) -> Result<(Array<T, D, J>, T::Real)> {
        strict::<Two, _>("solve", |faults| {
            let (a, b) = (self.raw(), Some(b.raw()));
            let (x, report) = careful::solve_and(faults, a, b, Some(&|system| rcond(a, system)))?;
            let rcond = report.map_or_else(|| rcond_of(faults, a), Ok)?;
            Ok((Array::wrap(x), rcond.lazy().read()?))
        })
    }
}
