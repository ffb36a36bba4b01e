//! QR by Householder reflections or, for a tall matrix on a GPU, by products.

mod explicit;
mod implicit;
mod pivoted;
mod plain;
mod variants;

use explicit::Explicit;
pub use implicit::ImplicitQ;
use orthant_core::call::{ApplyQ, FormQ, Geqrf, Reduce, SignedQ, Task, Unary};
use orthant_core::{Dtype, Region, Result, fail};
pub use pivoted::PivotedQr;
pub use plain::Qr;
pub use variants::QrVariant;

use super::intake::{Intake, Reading};
use super::scaling::ColumnScale;
use super::solver::triangle::zero_pivots;
use super::solver::{Determinant, Solver, State};
use super::{Faults, fused};
use crate::fusion::{Tree, describe};
use crate::gate::blas::{self, Triangle};
use crate::gate::{Dest, Raw, Tensor, maps, trace};

/// `S = Q·R`, untyped, as a rule in LAPACK's form. The diagonal of this `R` has either sign.
pub(crate) struct Factors {
    packed: Tensor,
    tau: Tensor,
    /// If present, `packed` holds the thin `Q` itself, and `tau` nothing.
    explicit: Option<Explicit>,
    state: State,
}

/// Whether the thin `Q` may be formed in place of the reflections.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Reflections,
    Quickest,
}

impl Factors {
    /// Factors `a` or, as `reading` says, its adjoint.
    pub(crate) fn new(faults: &mut Faults, a: Raw<'_>, reading: Reading) -> Result<Self> {
        Self::copying(faults, a, reading, Form::Reflections)
    }

    fn copying(faults: &mut Faults, a: Raw<'_>, reading: Reading, form: Form) -> Result<Self> {
        let dims = if reading == Reading::Adjoint { a.t().dims() } else { a.dims() };
        let mut factors = Self::around(Tensor::unfilled(a.cx, a.dtype, dims)?)?;
        factors.factor(faults, Some(a), reading, form)?;
        Ok(factors)
    }

    pub(crate) fn in_place(faults: &mut Faults, a: Tensor) -> Result<Self> {
        Self::overwriting(faults, a, Form::Reflections)
    }

    fn overwriting(faults: &mut Faults, a: Tensor, form: Form) -> Result<Self> {
        let mut factors = Self::around(a)?;
        factors.factor(faults, None, Reading::General, form)?;
        Ok(factors)
    }

    fn around(packed: Tensor) -> Result<Self> {
        let tau = Tensor::temp(packed.cx(), packed.dtype, packed.diagonal().dims())?;
        Ok(Self { state: State::new(packed.read()), packed, tau, explicit: None })
    }

    /// Factors `from`, or else what `packed` holds.
    fn factor(
        &mut self,
        faults: &mut Faults,
        from: Option<Raw<'_>>,
        reading: Reading,
        form: Form,
    ) -> Result<()> {
        self.explicit = None;
        if from.map_or(Ok(false), |from| self.factor_fused(faults, reading.of(from).0))? {
            return Ok(());
        }
        let a = self.packed.write();
        let intake = Intake::new(faults, "a", from.unwrap_or(a.read()), reading, Some(a))?;
        if !a.is_empty() {
            self.state.scale = (!intake.ordinary).then(|| ColumnScale::unit(a)).transpose()?;
            if form == Form::Quickest {
                self.explicit = Explicit::attempt(a)?;
            }
            if self.explicit.is_none() {
                trace::choose("Householder QR");
                a.cx.run(Geqrf { a: *a, tau: *self.tau.write() })?;
                self.state.zero_pivots = zero_pivots(a.read())?;
            }
        }
        self.state.finish(intake, faults);
        Ok(())
    }

    /// Tries the shortcut for small items, and says whether it worked.
    fn factor_fused(&mut self, faults: &Faults, a: Raw<'_>) -> Result<bool> {
        if !fused::may_apply(faults, a) {
            return Ok(false);
        }
        let mut largest = Tensor::temp(a.cx, Dtype::F64, [a.items, 1, 1])?;
        let (packed, tau) = (*self.packed.write(), *self.tau.write());
        let task = Task::Qr { packed, tau, largest: *largest.write() };
        let Some(done) = fused::attempt(faults, a, task)? else { return Ok(false) };
        if done.zero_pivot {
            self.state.zero_pivots = zero_pivots(self.packed.read())?;
        }
        self.state.finish(Intake::of_largest(largest), faults);
        Ok(true)
    }

    /// The stored `R`, min(m, n)×n.
    pub(crate) fn r(&self) -> Triangle<'_> {
        let holder = self.explicit.as_ref().map_or(&self.packed, |explicit| &explicit.r);
        Triangle::upper(holder.read().row_range(0..self.tau.rows))
    }

    /// [`r`](Self::r), for the matrix as it was given.
    pub(crate) fn unscaled_r(&self) -> Tree<'_> {
        ColumnScale::undo(self.state.scale.as_ref(), self.r().lazy())
    }

    /// `b = Q·b` or `b = Qᴴ·b`, for the stored m×m `Q`.
    pub(crate) fn apply_q(&self, adjoint: bool, b: Dest<'_>) -> Result<()> {
        if b.is_empty() || self.tau.is_empty() {
            return Ok(());
        }
        if let Some(explicit) = &self.explicit {
            return explicit.reflections(self.packed.read())?.apply_plain_q(adjoint, b);
        }
        let reflectors = *self.packed.read().col_range(0..self.tau.rows).shared(b.items);
        let tau = *self.tau.read().shared(b.items);
        blas::column_major(b, Region::All, true, |b| {
            b.cx.run(ApplyQ { reflectors, tau, adjoint, b: *b })
        })
    }

    /// The sign of each diagonal entry of the stored `R`.
    fn signs(&self) -> Tree<'_> {
        self.r().a.diagonal().lazy().re().phase()
    }

    /// As [`apply_q`](Self::apply_q), for the `Q` that goes with a non-negative diagonal.
    fn apply_plain_q(&self, adjoint: bool, b: Dest<'_>) -> Result<()> {
        let top = b.row_range(0..self.tau.rows);
        let fix_signs = || top.lazy().scale(self.signs().broadcast_cols()).store(top);
        if adjoint {
            self.apply_q(true, b).and_then(|()| fix_signs())
        } else {
            fix_signs().and_then(|()| self.apply_q(false, b))
        }
    }

    /// The first `cols` columns of the `Q` that goes with a non-negative diagonal.
    fn plain_q(&self, op: &'static str, cols: usize) -> Result<Tensor> {
        self.state.factored(op)?;
        let (packed, k) = (self.packed.read(), self.tau.rows);
        if let Some(explicit) = &self.explicit {
            let whole = || explicit.reflections(packed)?.plain_q(op, cols);
            return if cols == k { Tensor::copy_of(packed) } else { whole() };
        }
        let mut result =
            Tensor::unfilled(packed.cx, packed.dtype, [packed.items, packed.rows, cols])?;
        let q = result.write();
        let shortcut = SignedQ { packed: *packed.col_range(0..k), tau: *self.tau, q: *q };
        if self.tau.is_empty() || !q.cx.run_if_supported(shortcut)? {
            let (first, rest) = (q.col_range(0..k), q.col_range(k..cols));
            maps::copy(packed.col_range(0..k), first)?;
            Tree::rows(q.rows).eq(Tree::cols(cols - k) + k).cast(q.dtype).store(rest)?;
            if !self.tau.is_empty() {
                q.cx.run(FormQ { a: *q, tau: *self.tau })?;
            }
            first.lazy().scale(self.signs().broadcast_rows()).store(first)?;
        }
        self.state.poison(q)?;
        Ok(result)
    }

    fn plain_r(&self, op: &'static str) -> Result<Tensor> {
        self.state.factored(op)?;
        // Adding zero turns −0 into 0.
        let mut r = (self.unscaled_r().scale(self.signs().broadcast_cols()) + 0.0).eval()?;
        self.state.require_in_range(op, r.read())?;
        self.state.poison(r.write())?;
        Ok(r)
    }
}

impl Solver for Factors {
    fn state(&self) -> &State {
        &self.state
    }

    fn require_solvable(&self, op: &'static str) -> Result<()> {
        if self.packed.rows >= self.packed.cols {
            return Ok(());
        }
        let shape = describe(self.state.dims);
        Err(fail::shape(op, format!("`a` is {shape}, which is wide; `lstsq` handles any shape")))
    }

    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        let n = self.packed.cols;
        if self.explicit.is_some() && adjoint {
            let mut y = Tensor::temp_copy_of(b)?;
            self.r().adjoint().solve(y.write())?;
            return (self.packed.lazy() * &y).store(x);
        }
        if self.explicit.is_some() {
            (self.packed.read().adjoint().lazy() * b).store(x)?;
            return self.r().solve(x);
        }
        if adjoint {
            maps::copy(b, x.row_range(0..n))?;
            maps::fill(x.row_range(n..x.rows), 0.0.into())?;
            self.r().adjoint().solve(x.row_range(0..n))?;
            return self.apply_q(false, x);
        }
        let mut rotated = Tensor::temp_copy_of(b)?;
        self.apply_q(true, rotated.write())?;
        maps::copy(rotated.read().row_range(0..n), x)?;
        self.r().solve(x)
    }

    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()> {
        if adjoint {
            self.apply_q(true, x)?;
            return self.r().adjoint().multiply(x);
        }
        self.r().multiply(x)?;
        self.apply_q(false, x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        // A unitary I − τ·v·vᴴ has the determinant −τ / conj(τ), unless it is the identity.
        let turn = -self.tau.lazy().unary(Unary::Sign).unary(Unary::Square);
        let turns = self.tau.lazy().eq(0.0).select(1.0, turn).cast(self.tau.dtype.double());
        let phase = turns.per_item(Reduce::Product).unary(Unary::Sign);
        Determinant::of(self.packed.read().diagonal().lazy())?.turned(phase)
    }
}
