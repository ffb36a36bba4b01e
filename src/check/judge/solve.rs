//! Substitution. Two sound solutions of an ill-conditioned system may share no digit.

use orthant_core::call::{BandSolve, Binary, Distribution, Reduce, Triangular, TriangularOp};
use orthant_core::{Dtype, Rest, Result, Side};

use super::{Trial, Verdict, largest, norm, peak, sizes, smallest};
use crate::check::engines::bench;
use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Raw, Tensor, maps};

impl<'a> Trial<'a> {
    /// A solution passes if its residual is small. An engine that inverts blocks cannot promise
    /// that, so it also passes if the conditioning explains its distance from the other.
    pub(super) fn triangular(self, call: &Triangular) -> Verdict {
        if call.op == TriangularOp::Multiply {
            return self.sums_of_products();
        }
        let (a, b) = (self.inputs.get("a"), self.inputs.get("b"));
        let t = Triangle { a, uplo: call.uplo, diag: call.diag }
            .lazy()
            .cast(a.dtype.double())
            .temp()?;
        let is_left = call.side == Side::Left;
        let times = |t, x| if is_left { Tree::matmul(t, x) } else { Tree::matmul(x, t) };
        let worst = |x: Tree<'_>| match is_left {
            true => x.per_col(Reduce::Max).temp().map(|x| Tree::from(x).broadcast_rows()),
            false => x.per_row(Reduce::Max).temp().map(|x| Tree::from(x).broadcast_cols()),
        };
        let tiny = smallest(a.dtype);
        let scale = |x: Raw<'a>| (times(t.lazy().abs(), sizes(x) + tiny) + sizes(b) + tiny).temp();
        let residual = (times(t.lazy(), self.got.wide("b")) - self.inputs.wide("b")).abs();
        let allowed = worst(scale(self.got.get("b"))?.lazy())?.times(self.rounding(a.rows));
        let is_large = !residual.le(allowed.clone()) | !allowed.is_finite();
        let is_suspect = worst(is_large)?;
        if !is_suspect.clone().any()? {
            return Ok(());
        }
        let reach = self.reach(scale(self.want.get("b"))?.read())?;
        self.within(is_suspect.select(reach, f64::INFINITY), a.rows)
    }

    pub(super) fn band_solve(self, call: &BandSolve) -> Verdict {
        let (scheme, tiny) = (call.a.scheme, smallest(self.dtype()));
        let width = (scheme.lower + scheme.upper + 1).min(scheme.rows);
        let worst = |x: Tree<'a>| x.per_col(Reduce::Max).broadcast_rows();
        let unit = f64::from(scheme.rest == Rest::UnitDiagonal);
        let entries = peak(sizes(self.inputs.get("a"))).max(unit);
        let products = entries.times(worst(sizes(self.want.get("b")) + tiny));
        let reach = self.reach((products + sizes(self.inputs.get("b")) + tiny).temp()?.read())?;
        self.within(worst(reach.into()), width)
    }

    /// How far each entry of the solution moves when the right-hand sides move by `scale`: with
    /// equal signs, with alternating ones, and at random.
    fn reach(self, scale: Raw<'_>) -> Result<Tensor> {
        let mut reach = Tensor::temp(bench(), Dtype::F64, scale.dims())?;
        maps::fill(reach.write(), 0.0.into())?;
        let place = Tree::rows(scale.rows) + Tree::cols(scale.cols);
        let is_even = place.binary(Binary::Rem, 2.0).eq(0.0);
        let random =
            |seed| Tensor::random(bench(), Dtype::F64, scale.dims(), Distribution::Normal, seed);
        for signs in
            [Tree::from(1.0), is_even.select(1.0, -1.0), random(1)?.into(), random(2)?.into()]
        {
            let b = scale.lazy().times(signs).temp()?;
            let probe = |name: &str, _| (name == "b").then(|| b.lazy());
            let x = self.case.run_altered(bench(), &self.case.call, &probe)?;
            let reach = reach.write();
            reach.lazy().max(sizes(x.get("b"))).store(reach)?;
        }
        Ok(reach)
    }

    fn within(self, reach: Tree<'_>, terms: usize) -> Verdict {
        let in_range = reach.clone().le(largest(self.dtype()) / 16.0);
        let is_judged = in_range & !self.left_the_range()?.broadcast();
        self.close("b", is_judged.select(self.allowance(terms, reach), f64::INFINITY))
    }

    pub(super) fn sylvester(self) -> Verdict {
        let [a, b, c] = ["a", "b", "c"].map(|name| self.inputs.wide(name));
        self.residual("a·x + x·b − c", |out| {
            let (x, terms) = (|| out.wide("c"), a.dims()[1] + b.dims()[1]);
            let scale = (norm(a.clone()) + norm(b.clone())).times(peak(x())) + peak(c.clone());
            Ok((a.clone() * x() + x() * b.clone() - c.clone(), self.allowance(terms, scale)))
        })
    }

    pub(super) fn schur_root(self) -> Verdict {
        self.residual("r·r − t", |out| {
            let r = || out.wide("t");
            let allowed = self.allowance(r().dims()[1], peak(r().abs() * r().abs()));
            Ok((r() * r() - self.inputs.wide("t"), allowed))
        })
    }
}
