//! What a factorisation knows besides its factors.

use std::fmt;

use orthant_core::call::Unary;
use orthant_core::{Dtype, Result, fail};

use crate::fusion::describe;
use crate::gate::{Context, Dest, Handle, Raw};
use crate::linalg::Faults;
use crate::linalg::intake::Intake;
use crate::linalg::scaling::ColumnScale;

/// The shape of the factored matrix, its scaling, and which items cannot be solved with.
pub struct State {
    cx: Handle,
    pub(crate) dtype: Dtype,
    pub(crate) dims: [usize; 3],
    /// `None` while there are no factors.
    pub(crate) intake: Option<Intake>,
    pub(crate) scale: Option<ColumnScale>,
    /// The items whose factorisation failed.
    failed: Option<Faults>,
    /// Each singular item, with one more than the index of its first zero pivot.
    pub(crate) zero_pivots: Vec<(usize, usize)>,
}

impl State {
    /// For a matrix like `a` that has not been factored yet.
    pub(crate) fn new(a: Raw<'_>) -> Self {
        let (cx, dtype, dims) = (a.cx.handle(), a.dtype, a.dims());
        Self { cx, dtype, dims, intake: None, scale: None, failed: None, zero_pivots: Vec::new() }
    }

    pub(crate) fn cx(&self) -> &Context {
        &self.cx
    }

    /// Checks that `a` fits the memory of the factors, and forgets them.
    pub(crate) fn restart(&mut self, op: &'static str, a: Raw<'_>) -> Result<()> {
        self.cx.admit(op, a.cx)?;
        if a.dims() != self.dims {
            let (new, old) = (describe(a.dims()), describe(self.dims));
            return Err(fail::shape(op, format!("`a` is {new}, but the factors are of {old}")));
        }
        self.forget();
        Ok(())
    }

    pub(crate) fn forget(&mut self) {
        (self.intake, self.scale, self.failed) = (None, None, None);
        self.zero_pivots.clear();
    }

    /// Declares the factors ready, but for the items in `faults`.
    pub(crate) fn finish(&mut self, intake: Intake, faults: &Faults) {
        self.failed = (!faults.is_empty()).then(|| faults.clone());
        self.intake = Some(intake);
    }

    pub(crate) fn require_square(&self, op: &'static str) -> Result<()> {
        if self.dims[1] == self.dims[2] {
            return Ok(());
        }
        Err(fail::shape(op, format!("`a` is {}, but must be square", describe(self.dims))))
    }

    /// Refuses factors that a failed `refactor` has left.
    pub(crate) fn factored(&self, op: &'static str) -> Result<&Intake> {
        self.intake.as_ref().ok_or_else(|| fail::not_factored(op))
    }

    /// Refuses a factor that has overflowed as its scaling was undone.
    pub(crate) fn require_in_range(&self, op: &'static str, factor: Raw<'_>) -> Result<()> {
        // Items that failed hold NaN, but no infinity.
        let infinite = || !factor.lazy().is_finite() & !factor.lazy().unary(Unary::IsNan);
        if self.scale.is_some() && infinite().any()? { Err(fail::overflow(op)) } else { Ok(()) }
    }

    /// Fills the items of a factor whose factorisation failed with NaN.
    pub(crate) fn poison(&self, factor: Dest<'_>) -> Result<()> {
        self.failed.iter().try_for_each(|failed| failed.poison(factor))
    }

    pub(crate) fn debug(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{name}<{}> of {} on {}", self.dtype, describe(self.dims), self.cx.name())
    }

    pub(crate) fn require_factors(&self, faults: &mut Faults) -> Result<()> {
        self.factored(faults.op)?;
        self.failed.iter().try_for_each(|failed| faults.inherit(failed))
    }

    /// As [`require_factors`](Self::require_factors), and refuses zero pivots too, for an operation
    /// on `items` items.
    pub(crate) fn require_regular(&self, faults: &mut Faults, items: usize) -> Result<()> {
        self.require_factors(faults)?;
        for &(item, code) in &self.zero_pivots {
            let error = fail::singular(faults.op, code - 1);
            // A matrix that the items share is no fault of one of them.
            if items != self.dims[0] {
                return Err(error);
            }
            faults.record(item, error)?;
        }
        Ok(())
    }
}
