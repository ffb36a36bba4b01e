//! The careful `solve` and `inv` of one matrix.

use std::cell::Cell;

use orthant_core::call::{Distribution, Reduce};
use orthant_core::{Error, Result, fail};

use super::equilibrate::{Scaling, is_uneven};
use super::has_grown;
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, trace};
use crate::linalg::intake::{Intake, require_square};
use crate::linalg::scaling::{exponents, lifted_exponent, unit_shifts};
use crate::linalg::solver::{self, Solver, condition, solution_dims};
use crate::linalg::{Faults, lu, qr};

/// The most steps of refinement. One is enough unless the elimination was unstable.
const MOST_STEPS: usize = 4;

/// `S·y = rhs`, where `S` is the scaled matrix and `rhs` is `b` with its columns shifted too.
#[derive(Clone, Copy)]
pub(super) struct Solved<'a> {
    pub(super) factors: &'a dyn Solver,
    pub(super) scaling: &'a Scaling,
    pub(super) shifts: Raw<'a>,
    pub(super) rhs: Raw<'a>,
    pub(super) y: Dest<'a>,
}

/// What a review has found.
pub(super) struct Report {
    /// A row for each column of the solution, with its forward and its backward bound.
    pub(super) bounds: Tensor,
    /// The reciprocal condition number of `A` itself.
    pub(super) rcond: Tensor,
}

/// May improve a solution while its factors are at hand, and gives a report on it.
type Review<'a> = Option<&'a dyn Fn(&Solved<'_>) -> Result<Report>>;

/// The solution for `b`, or without it the inverse.
pub(super) fn solve(faults: &mut Faults, a: Raw<'_>, b: Option<Raw<'_>>) -> Result<Tensor> {
    solve_and(faults, a, b, None).map(|(x, _)| x)
}

/// As [`solve`], with the report of `review` unless the solution is empty.
pub(super) fn solve_and(
    faults: &mut Faults,
    a: Raw<'_>,
    b: Option<Raw<'_>>,
    review: Review<'_>,
) -> Result<(Tensor, Option<Report>)> {
    let op = faults.op;
    require_square(op, a)?;
    b.iter().try_for_each(|b| a.cx.admit(op, b.cx))?;
    let dims = b.map_or(Ok(a.dims()), |b| solution_dims(op, a.dims(), b))?;
    let ordinary = Intake::check(faults, "a", a)?.ordinary;
    b.map(|b| Intake::check(faults, "b", b)).transpose()?;
    if a.is_empty() {
        return Ok((Tensor::unfilled(a.cx, a.dtype, dims)?, None));
    }

    // The first scaling serves nearly every matrix. The others are for sparse ones whose columns
    // differ widely, and with a longer reach they would let entries of the solution underflow.
    let reach = f64::from(a.dtype.max_exponent() / 2);
    let scalings: [&dyn Fn() -> Result<Scaling>; 4] = [
        &|| if ordinary { Scaling::of_ordinary(a) } else { Scaling::by_largest(a, None) },
        &|| Scaling::by_columns(a),
        &|| Scaling::by_means(a, reach, false),
        &|| Scaling::by_means(a, reach, true),
    ];
    // Of rough solutions, that of the best-conditioned system is kept.
    let (mut best, mut refusal): (Option<(f64, Tensor, _)>, _) = (None, None);
    let mut last: Option<Scaling> = None;
    for scaling in scalings {
        let scaling = scaling()?;
        if let Some(last) = &last
            && !is_uneven(scaling.cols.lazy() - &last.cols)?
        {
            continue;
        }
        let mut x = Tensor::unfilled(a.cx, a.dtype, dims)?;
        let system = System { review, ..System::new(op, a, ordinary, last.insert(scaling))? };
        match system.solve(b, x.write()) {
            Ok(Verdict::Solved) => {
                best = Some((f64::INFINITY, x, system.report.take()));
                break;
            }
            Ok(Verdict::Rough) => {
                let (rcond, report) = (system.rcond.get(), system.report.take());
                best = best.filter(|(other, ..)| *other >= rcond).or(Some((rcond, x, report)));
            }
            Ok(Verdict::Unstable) => {}
            Err(error) if is_refusal(&error) => refusal = refusal.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    let (_, x, report) = best.ok_or_else(|| refusal.unwrap_or_else(|| fail::no_convergence(op)))?;
    faults.require_finite(x.lazy())?;
    Ok((x, report))
}

fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::Singular { .. } | Error::IllConditioned { .. })
}

/// The scaled matrix `S = R·A·C`.
struct System<'a> {
    op: &'static str,
    a: Raw<'a>,
    scaling: &'a Scaling,
    /// Whether the columns are scaled so differently that a norm could hide errors in `x`.
    uneven: bool,
    /// `S` itself, kept only then, or if products with `a` could leave the range.
    scaled: Option<Tensor>,
    /// The reciprocal condition number of `S`, if it has been estimated.
    rcond: Cell<f64>,
    review: Review<'a>,
    report: Cell<Option<Report>>,
}

/// What a factorisation made of the system.
enum Verdict {
    Solved,
    /// The residual is small in norm, but not in each entry. Another scaling may do better.
    Rough,
    /// The residual stays large, so nothing that the factors say can be trusted.
    Unstable,
}

impl<'a> System<'a> {
    fn new(op: &'static str, a: Raw<'a>, ordinary: bool, scaling: &'a Scaling) -> Result<Self> {
        let uneven = is_uneven(scaling.cols.lazy())?;
        let scaled = (uneven || !ordinary).then(|| scaling.matrix(a).temp()).transpose()?;
        let (rcond, report) = Default::default();
        Ok(Self { op, a, scaling, uneven, scaled, rcond, review: None, report })
    }

    /// `S`, for a factorisation to overwrite.
    fn copy(&self) -> Result<Tensor> {
        let kept = self.scaled.as_ref().map(|scaled| Tensor::temp_copy_of(scaled.read()));
        kept.unwrap_or_else(|| self.scaling.ordinary_matrix(self.a))
    }

    fn times<'b>(&'b self, y: Raw<'b>) -> Tree<'b> {
        let Scaling { rows, cols } = self.scaling;
        match &self.scaled {
            Some(scaled) => scaled.lazy() * y,
            None => (self.a.lazy() * y.lazy().ldexp(cols.lazy().broadcast_cols()))
                .ldexp(rows.lazy().broadcast_cols()),
        }
    }

    fn solve(&self, b: Option<Raw<'_>>, x: Dest<'_>) -> Result<Verdict> {
        let faults = &mut Faults::single(self.op);
        let scaled = self.copy()?;
        let norm = scaled.lazy().norm_1().temp()?;
        match lu::Factors::in_place(faults, scaled) {
            // Refinement can rescue a solution from such factors, but no estimate made with them.
            Ok(lu) if self.review.is_some() && has_grown(&lu)? => {}
            Ok(lu) => match self.solve_with(&lu, &norm, b, x) {
                Ok(verdict @ (Verdict::Solved | Verdict::Rough)) => return Ok(verdict),
                Err(error) if !is_refusal(&error) || !has_grown(&lu)? => return Err(error),
                _ => {}
            },
            Err(Error::Overflow { .. }) => {}
            Err(error) => return Err(error),
        }
        let qr = qr::Factors::in_place(faults, self.copy()?)?;
        self.solve_with(&qr, &norm, b, x)
    }

    fn solve_with(
        &self,
        factors: &dyn Solver,
        norm: &Tensor,
        b: Option<Raw<'_>>,
        x: Dest<'_>,
    ) -> Result<Verdict> {
        let state = factors.state();
        state.require_regular(&mut Faults::single(self.op), 1)?;
        let Scaling { rows, cols } = self.scaling;
        let Some(b) = b else {
            solver::invert(factors, x)?;
            self.require_conditioned(norm, x.lazy().norm_1())?;
            let verdict = self.probe_inverse(norm, x.read())?;
            if matches!(verdict, Verdict::Rough) {
                let identity = Tensor::identity(x.cx, x.dtype, x.dims())?;
                return self.solve_with(factors, norm, Some(identity.read()), x);
            }
            x.lazy().ldexp(cols.lazy().broadcast_cols() + rows.lazy().broadcast_rows()).store(x)?;
            return Ok(verdict);
        };
        // Rough solutions, which only uneven columns give, are ranked by the estimate.
        if self.uneven || !condition::is_far_from_singular(factors, norm)? {
            let inverse = |adjoint: bool, v: Dest<'_>| solver::apply(factors, adjoint, v.read(), v);
            let no_shift = Tree::constant(0.0.into(), x.dtype.real());
            self.require_conditioned(norm, condition::norm_1(state, no_shift, &inverse)?.lazy())?;
        }
        if x.is_empty() {
            return Ok(Verdict::Solved);
        }
        // Aiming high keeps the small entries of `b` from underflowing.
        let unit = unit_shifts(exponents(b.lazy()) + rows.lazy().broadcast_cols())?;
        let shifts = (unit.lazy() + lifted_exponent(x.dtype)).temp()?;
        let rhs =
            b.lazy().ldexp(rows.lazy().broadcast_cols() + shifts.lazy().broadcast_rows()).temp()?;
        solver::apply(factors, false, rhs.read(), x)?;
        let verdict = self.refine(factors, norm, rhs.read(), x)?;
        if let (Some(review), Verdict::Solved | Verdict::Rough) = (self.review, &verdict) {
            let (scaling, shifts, rhs) = (self.scaling, shifts.read(), rhs.read());
            self.report.set(Some(review(&Solved { factors, scaling, shifts, rhs, y: x })?));
        }
        x.lazy().ldexp(cols.lazy().broadcast_cols() - shifts.lazy().broadcast_rows()).store(x)?;
        Ok(verdict)
    }

    fn require_conditioned(&self, norm: &Tensor, inverse_norm: Tree<'_>) -> Result<()> {
        let rcond = condition::reciprocal(norm.lazy(), inverse_norm).read_f64()?;
        self.rcond.set(rcond);
        if rcond < self.a.dtype.epsilon() {
            Err(fail::ill_conditioned(self.op, rcond))
        } else {
            Ok(())
        }
    }

    /// The backward error in units of ε up to which a solution is left as it is, and up to which it
    /// is accepted.
    fn tolerances(&self) -> (f64, f64) {
        let n = self.a.rows as f64;
        (1.0 + n.sqrt() / 8.0, 8.0 + n)
    }

    /// The largest `‖r‖₁ / (‖S‖₁·size)` of any column, in units of ε. It may be NaN.
    fn backward_error(&self, norm: &Tensor, residual: Raw<'_>, size: Tree<'_>) -> Result<f64> {
        let lengths = residual.lazy().abs().per_col(Reduce::Sum).temp()?;
        let errors = lengths.lazy().over_each(size.times(norm.lazy().broadcast()));
        Ok(lengths.lazy().eq(0.0).select(0.0, errors).largest().read_f64()?
            / self.a.dtype.epsilon())
    }

    /// The largest `|r| / (|S|·|y| + |b|)` of any entry, in units of ε, which no scaling changes. It
    /// is zero if the columns are scaled evenly, as the normwise error then says enough.
    fn entrywise_error(&self, residual: Raw<'_>, y: Raw<'_>, rhs: Raw<'_>) -> Result<f64> {
        let Some(scaled) = self.scaled.as_ref().filter(|_| self.uneven) else { return Ok(0.0) };
        let bound = scaled.lazy().abs() * y.lazy().abs() + rhs.lazy().abs();
        // What has underflowed on the way cannot be judged.
        let floor = 2_f64.powi(-rhs.dtype.max_exponent() + 4) / rhs.dtype.epsilon();
        let errors = residual.lazy().abs().over_each(bound.max(floor));
        Ok(errors.largest().read_f64()? / self.a.dtype.epsilon())
    }

    fn refine(
        &self,
        factors: &dyn Solver,
        norm: &Tensor,
        rhs: Raw<'_>,
        y: Dest<'_>,
    ) -> Result<Verdict> {
        let (small, _) = self.tolerances();
        let mut last = [f64::INFINITY; 2];
        for step in 0..=MOST_STEPS {
            let mut residual = (rhs.lazy() - self.times(y.read())).temp()?;
            let errors = [
                self.backward_error(norm, residual.read(), y.lazy().abs().per_col(Reduce::Sum))?,
                self.entrywise_error(residual.read(), y.read(), rhs)?,
            ];
            let improving =
                errors.iter().zip(last).any(|(&now, last)| now > small && now < last / 2.0);
            last = errors;
            if !improving || step == MOST_STEPS {
                break;
            }
            trace::choose("refinement");
            let correction = residual.write();
            solver::apply(factors, false, correction.read(), correction)?;
            (y.lazy() + correction).store(y)?;
        }
        Ok(self.verdict(last))
    }

    /// For the backward errors in norm and in each entry.
    fn verdict(&self, errors: [f64; 2]) -> Verdict {
        match errors.map(|error| error <= self.tolerances().1) {
            [true, true] => Verdict::Solved,
            [true, false] => Verdict::Rough,
            [false, _] => Verdict::Unstable,
        }
    }

    /// Tests `S·inverse = I` on two random vectors, which costs O(n²). The second is random in the
    /// caller's units, before the rows were scaled.
    fn probe_inverse(&self, norm: &Tensor, inverse: Raw<'_>) -> Result<Verdict> {
        let mut probes = Tensor::random(
            inverse.cx,
            inverse.dtype,
            [1, inverse.rows, 2],
            Distribution::Normal,
            0,
        )?;
        let (second, rows) = (probes.write().col(1), || self.scaling.rows.lazy());
        if self.uneven {
            second.lazy().ldexp(rows() - rows().per_item(Reduce::Max).broadcast()).store(second)?;
        }
        let images = (inverse.lazy() * &probes).temp()?;
        let residual = (probes.lazy() - self.times(images.read())).temp()?;
        let reach = inverse.lazy().norm_1().broadcast();
        let size = probes.lazy().abs().per_col(Reduce::Norm).times(reach);
        let error = self.backward_error(norm, residual.read(), size)?;
        if !self.uneven {
            return Ok(self.verdict([error, 0.0]));
        }
        let bound = (inverse.lazy().abs() * probes.lazy().abs()).temp()?;
        Ok(self
            .verdict([error, self.entrywise_error(residual.read(), bound.read(), probes.read())?]))
    }
}
