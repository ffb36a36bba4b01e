//! Whether two engines' results differ by more than rounding explains.
//!
//! Results that are unique are compared within an error bound. Factorisations are judged by their
//! residuals, and fail only where the second engine's residual passes. Where an input or a bound
//! leaves the range of its type, either result may be right, and there is no verdict.

mod band;
mod factor;
mod general;
mod map;
mod product;
mod solve;
mod spectral;

use orthant_core::call::{Binary, Reduce, Unary};
use orthant_core::{Call, Dtype, Result, Scheme};

use super::case::{Arrays, Case, Copied};
use super::finding::{Finding, Kind, Place};
use super::poison;
use crate::fusion::Tree;
use crate::gate::{Context, Raw, Tensor};

/// How many times the second engine's residual ours must be, besides being too large.
const MARGIN: f64 = 8.0;

/// `Err` ends the trial, with a finding or with the failure of its own work.
type Verdict = Result<(), Stop>;

enum Stop {
    Found(Box<Finding>),
    Failed(orthant_core::Error),
}

impl From<orthant_core::Error> for Stop {
    fn from(error: orthant_core::Error) -> Self {
        Self::Failed(error)
    }
}

/// What speaks against the outputs `got`, beside the outputs `want` that `second` has given.
pub(crate) fn judge(
    case: &Case<'_>,
    got: &Arrays,
    want: &Arrays,
    second: &Context,
) -> Result<Option<Finding>> {
    if got.0.iter().zip(&want.0).all(|(x, y)| x.values.host_bytes() == y.values.host_bytes()) {
        return Ok(None);
    }
    match (Trial { case, inputs: &case.inputs, got, want, second }).run() {
        Ok(()) => Ok(None),
        Err(Stop::Found(finding)) => Ok(Some(*finding)),
        Err(Stop::Failed(error)) => Err(error),
    }
}

#[derive(Clone, Copy)]
struct Trial<'a> {
    case: &'a Case<'a>,
    inputs: &'a Arrays,
    got: &'a Arrays,
    want: &'a Arrays,
    second: &'a Context,
}

/// Entries that would be zero in exact arithmetic, and the most that rounding makes of them.
type Residual<'a> = Result<(Tree<'a>, Tree<'a>)>;

impl<'a> Trial<'a> {
    fn run(self) -> Verdict {
        use Call::*;
        for x in self.got.0.iter().filter(|x| x.values.dtype == Dtype::Index) {
            let unwritten = |all: &'a Arrays| poison::marks(all.get(x.role.name));
            if let Some(place) = Place::first(unwritten(self.got) & !unwritten(self.want))? {
                return self.differs(x.role.name, place, "it was not written");
            }
        }
        match &self.case.call {
            Map(call) => self.map(call),
            Scan(_) => self.scan(),
            Sort(_) => self.equal("order"),
            Random(call) => self.random(call),
            Triangular(call) => self.triangular(call),
            BandSolve(call) => self.band_solve(call.a.scheme, "b"),
            TridiagonalSolve(call) => self.band_solve(call.a.scheme, "x"),
            BandLu(call) => self.band_lu(call.a.scheme, "a", call.a.scheme),
            TridiagonalLu(call) => {
                self.band_lu(call.a.scheme, "factors", Scheme { upper: 2, ..call.a.scheme })
            }
            BandCholesky(call) => self.band_cholesky(call),
            Getrf(_) => self.lu(),
            Potrf(_) => self.cholesky(),
            Hetrf(_) => self.ldl(),
            Pstrf(call) => self.pivoted_cholesky(call),
            CholeskyUpdate(call) => self.cholesky_update(call),
            Geqrf(_) | Geqp3(_) => self.qr(),
            ApplyQ(_) | FormQ(_) => self.reflections(),
            Eigh(_) => self.eigh(),
            EighPart(call) => self.eigh_part(call),
            Svd(_) => self.svd(),
            Eig(_) => self.eig(),
            Schur(_) => self.schur(),
            Sylvester(_) => self.sylvester(),
            SchurRoot(_) => self.schur_root(),
            _ => self.sums_of_products(),
        }
    }

    /// The type of the call's numbers.
    fn dtype(self) -> Dtype {
        let mut all = self.inputs.0.iter().chain(&self.got.0).map(|x| x.values.dtype);
        all.find(|dtype| dtype.is_scalar()).unwrap_or(Dtype::F64)
    }

    /// The relative error that `terms` roundings may add up to. Random errors grow with the root of
    /// the count, but those of equal terms pile up.
    fn rounding(self, terms: usize) -> f64 {
        use Call::{Eigh, EighPart, Schur, Svd};
        // An iteration passes over each entry several times.
        let iterates = matches!(self.case.call, Eigh(_) | EighPart(_) | Svd(_) | Schur(_));
        let (n, passes) = (terms as f64, if iterates { 4.0 } else { 1.0 });
        passes * (32.0 + (4.0 * n).min(16.0 * n.sqrt() + n / 4.0)) * self.dtype().epsilon()
    }

    /// The error of a sum of `terms` products whose magnitudes add up to `scale`.
    fn allowance<'t>(self, terms: usize, scale: Tree<'t>) -> Tree<'t> {
        let underflow = terms as f64 * smallest(self.dtype());
        scale.cast(Dtype::F64).times(self.rounding(terms)) + underflow
    }

    fn found(self, place: Place, value: Tree<'_>, detail: String) -> Verdict {
        let value = place.of(value)?;
        Err(Stop::Found(Finding { kind: Kind::Differs, place, value, step: None, detail }.into()))
    }

    fn differs(self, name: &str, place: Place, why: &str) -> Verdict {
        let (got, want) = (self.got.get(name).lazy(), self.want.get(name).lazy());
        let (ours, theirs, second) =
            (place.show(got.clone())?, place.show(want)?, self.second.name());
        let detail = format!("`{name}` holds {ours} at {place}, but {theirs} on {second}; {why}");
        self.found(place, got, detail)
    }

    /// Refuses the output `name` where `wrong` is true.
    fn refuse(self, name: &str, wrong: Tree<'_>, why: &str) -> Verdict {
        Place::first(wrong)?.map_or(Ok(()), |place| self.differs(name, place, why))
    }

    fn equal(self, name: &str) -> Verdict {
        self.close(name, Tree::from(0.0))
    }

    /// Compares an output's entries. Where what is `allowed` is not finite, anything passes.
    fn close(self, name: &str, allowed: Tree<'_>) -> Verdict {
        let allowed = allowed.cast(Dtype::F64).on(self.got.get(name).cx);
        let gap = distance(self.got.get(name), self.want.get(name));
        let wrong =
            allowed.clone().reused(|allowed| !gap.le(allowed.clone()) & allowed.is_finite());
        let Some(place) = Place::first(wrong)? else { return Ok(()) };
        match place.of(allowed)?.re {
            0.0 => self.differs(name, place, "they must be equal"),
            most => self.differs(name, place, &format!("rounding explains {most:.1e}")),
        }
    }

    /// Holds a residual of our outputs against that of the second engine's.
    fn residual(self, what: &str, of: impl Fn(&'a Arrays) -> Residual<'a>) -> Verdict {
        let excess = |outputs: &'a Arrays, (residual, allowed): (Tree<'_>, Tree<'_>)| {
            let size = residual.abs().cast(Dtype::F64).temp()?;
            let ratio = size.lazy().eq(0.0).select(0.0, size.lazy().over_each(allowed));
            // NaN becomes infinite.
            self.has_failed(outputs).select(0.0, ratio.binary(Binary::FMin, f64::INFINITY)).temp()
        };
        let (residual, allowed) = of(self.got)?;
        let ours = excess(self.got, (residual.clone(), allowed.clone()))?;
        if !ours.lazy().gt(1.0).any()? {
            return Ok(());
        }
        let theirs = excess(self.want, of(self.want)?)?;
        let bar = theirs.lazy().per_item(Reduce::Max).times(MARGIN).max(1.0).broadcast();
        let wrong = ours.lazy().gt(bar) & !self.left_the_range()?.broadcast();
        let Some(place) = Place::first(wrong)? else { return Ok(()) };
        let (size, most) = (place.of(residual.clone())?.norm(), place.of(allowed)?.re);
        let detail = format!(
            "{what} is {size:.1e} at {place}, where rounding explains {most:.1e}; {} passes this test",
            self.second.name()
        );
        self.found(place, residual, detail)
    }

    /// True for the entries of each item whose status says that the outputs mean nothing.
    fn has_failed(self, outputs: &'a Arrays) -> Tree<'a> {
        // An LU goes on after a zero pivot.
        let goes_on =
            matches!(self.case.call, Call::Getrf(_) | Call::BandLu(_) | Call::TridiagonalLu(_));
        match outputs.find("info").filter(|_| !goes_on) {
            Some(info) => info.lazy().ne(0.0).broadcast(),
            None => Tree::constant(0.0.into(), Dtype::Bool),
        }
    }

    /// `allowed`, or anything for an item that has failed on either engine.
    fn unless_failed(self, allowed: Tree<'a>) -> Tree<'a> {
        let failed = self.has_failed(self.got) | self.has_failed(self.want);
        failed.select(f64::INFINITY, allowed.cast(Dtype::F64))
    }

    /// True for each item that is not finite here, and holds numbers so near to the ends of the
    /// range that the order of the arithmetic decides that.
    fn left_the_range(self) -> Result<Tree<'a>> {
        let any = |all: &'a Arrays, test: fn(Raw<'a>) -> Tree<'a>| {
            let scalars = all.0.iter().map(Copied::read).filter(|x| x.dtype.is_scalar());
            let never = Tree::constant(0.0.into(), Dtype::Bool);
            scalars.fold(never, |any, x| any | test(x).per_item(Reduce::Max))
        };
        let is_marginal = |x: Raw<'a>| {
            let (low, high) = (smallest(x.dtype) * 1024.0, largest(x.dtype) / 1e6);
            sizes(x).gt(high) | (sizes(x).lt(low) & sizes(x).ne(0.0))
        };
        let given = any(self.inputs, is_marginal) | any(self.inputs, poison::marks);
        let marginal = given | any(self.want, is_marginal);
        Ok((any(self.got, poison::marks) & marginal).temp()?.into())
    }

    /// As [`refuse`](Self::refuse), but not for items that have [left the range](Self::left_the_range).
    fn refuse_in_range(self, name: &str, wrong: Tree<'a>, why: &str) -> Verdict {
        if !wrong.clone().any()? {
            return Ok(());
        }
        self.refuse(name, wrong & !self.left_the_range()?.broadcast(), why)
    }

    /// Refuses the output `perm` unless it holds each of its positions once.
    fn permutation(self) -> Verdict {
        let perm = self.got.get("perm");
        let sorted = perm.lazy().take_rows(Tensor::order_of(perm, false)?);
        self.refuse("perm", sorted.ne(Tree::rows(perm.rows)), "it is no permutation")
    }
}

/// The smallest number with full precision.
fn smallest(dtype: Dtype) -> f64 {
    2_f64.powi(2 - dtype.max_exponent())
}

/// Half of the first number that overflows.
fn largest(dtype: Dtype) -> f64 {
    2_f64.powi(dtype.max_exponent() - 1)
}

/// The magnitudes, as `f64`.
pub(super) fn sizes(x: Raw<'_>) -> Tree<'_> {
    let wide = if x.dtype.is_scalar() { x.dtype.double() } else { Dtype::F64 };
    x.lazy().cast(wide).abs()
}

/// `|x − y|` as `f64`, which is zero for the same infinity and for two NaN, and one for indices or
/// masks that differ.
fn distance<'a>(x: Raw<'a>, y: Raw<'a>) -> Tree<'a> {
    if !x.dtype.is_scalar() {
        return x.lazy().ne(y).cast(Dtype::F64);
    }
    let wide = |x: Raw<'a>| x.lazy().cast(x.dtype.double());
    let is_lost = |x: Raw<'a>| match x.dtype.is_complex() {
        true => !x.lazy().is_finite(),
        false => x.lazy().unary(Unary::IsNan),
    };
    (x.lazy().eq(y) | (is_lost(x) & is_lost(y))).select(0.0, (wide(x) - wide(y)).abs())
}

/// The largest magnitude in each item, for each of its entries.
fn peak(x: Tree<'_>) -> Tree<'_> {
    x.abs().per_item(Reduce::Max).broadcast()
}

/// The Frobenius norm of each item, for each of its entries.
fn norm(x: Tree<'_>) -> Tree<'_> {
    x.per_item(Reduce::Norm).broadcast()
}

fn adjoint(x: Tree<'_>) -> Tree<'_> {
    x.t().conj()
}
