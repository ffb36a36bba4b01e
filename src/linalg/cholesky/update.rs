//! Changes of low rank to a Cholesky factor.

use orthant_core::call::CholeskyUpdate;
use orthant_core::{Dtype, Region, Result, Scalar, fail};

use super::{Cholesky, Factors};
use crate::gate::{Dest, Raw, Tensor, maps};
use crate::kind::{Kind, Matrices};
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::solver::{right_hand_side, solution_dims};
use crate::linalg::{Faults, strict};
use crate::{Device, Ref};

impl Factors {
    /// Adds or subtracts `b·bᴴ`. If any item fails, all stay as they were.
    fn modify(&mut self, faults: &mut Faults, b: Raw<'_>, downdate: bool) -> Result<()> {
        self.state.cx().admit(faults.op, b.cx)?;
        self.state.require_factors(faults)?;
        let dims = solution_dims(faults.op, self.state.dims, b)?;
        let mut copy = Tensor::temp(self.state.cx(), b.dtype, dims)?;
        let ordinary = Intake::new(faults, "b", b, Reading::General, Some(copy.write()))?.ordinary;
        if b.is_empty() || !faults.is_empty() {
            return Ok(());
        }
        let (l, x) = (self.l.write(), copy.write());
        let mut info = Tensor::temp(l.cx, Dtype::Index, [l.items, 1, 1])?;
        let call = CholeskyUpdate { l: *l, x: *x, downdate, info: *info.write() };
        if ordinary && !downdate {
            // This can neither fail nor leave the range.
            return l.cx.run(call);
        }
        undoing(faults, l, |faults| {
            l.cx.run(call)?;
            faults.flag(info.lazy(), |op, code| fail::not_positive_definite(op, code - 1))?;
            if ordinary { Ok(()) } else { faults.require_finite(l.lazy()) }
        })
    }
}

/// Runs `change`, and puts the lower triangle back if it fails for any item.
fn undoing(
    faults: &mut Faults,
    l: Dest<'_>,
    change: impl FnOnce(&mut Faults) -> Result<()>,
) -> Result<()> {
    let mut kept = Tensor::temp(l.cx, l.dtype, l.dims())?;
    maps::copy_region(l.read(), kept.write(), Region::Lower)?;
    let outcome = change(faults);
    if outcome.is_err() || !faults.is_empty() {
        maps::copy_region(kept.read(), l, Region::Lower)?;
    }
    outcome
}

/// Each takes a vector or a matrix `b`, and costs about `3·n²` flops for each of its columns. The
/// items of a batch share `b`, unless that is a batch too.
impl<T: Scalar, D: Device, K: Matrices> Cholesky<T, D, K> {
    /// Becomes the factorisation of `A + b·bᴴ`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut cholesky = matrix![[9.0, 0.0], [0.0, 1.0]].cholesky()?;
    /// cholesky.update(&vector![4.0, 0.0])?;
    /// assert!(cholesky.downdate(&vector![0.0, 2.0]).is_err());
    /// assert_eq!(*cholesky.l()?, matrix![[5.0, 0.0], [0.0, 1.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`Overflow`](crate::Error::Overflow) and [`NotFactored`](crate::Error::NotFactored). An error
    /// leaves the factor as it was, for every item.
    #[track_caller]
    #[doc(alias("chud", "cholupdate", "lowrankupdate"))]
    pub fn update<J: Kind>(&mut self, b: &Ref<T, D, J>) -> Result<()> {
        self.modify("update", b, false)
    }

    /// Becomes the factorisation of `A − b·bᴴ`.
    ///
    /// # Errors
    /// Those of [`update`](Self::update), and
    /// [`Error::NotPositiveDefinite`](crate::Error::NotPositiveDefinite).
    #[track_caller]
    #[doc(alias("chdd", "lowrankdowndate"))]
    pub fn downdate<J: Kind>(&mut self, b: &Ref<T, D, J>) -> Result<()> {
        self.modify("downdate", b, true)
    }

    #[track_caller]
    fn modify<J: Kind>(&mut self, name: &'static str, b: &Ref<T, D, J>, down: bool) -> Result<()> {
        const { assert!(J::RANK < 3 || K::RANK == 3, "one factor cannot take a batch of changes") };
        strict::<K, _>(name, |faults| {
            let b = right_hand_side::<K, J>(name, self.factors.l.items, b.raw())?;
            self.factors.modify(faults, b, down)
        })
    }
}
