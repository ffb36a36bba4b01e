//! Substitution. Two sound solutions of an ill-conditioned system may share no digit.

use orthant_core::call::{Binary, Distribution, Reduce, Triangular, TriangularOp};
use orthant_core::{Dtype, Rest, Scheme, Side};

use super::{Stop, Trial, Verdict, largest, norm, peak, sizes, smallest};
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
        let x = self.got.get("b");
        let residual =
            (times(t.lazy(), self.got.wide("b")) - self.inputs.wide("b")).abs().temp()?;
        let is_large = |scale: Tree<'_>| {
            let allowed = worst(scale)?.times(self.rounding(a.rows));
            worst(!residual.lazy().le(allowed.clone()) | !allowed.is_finite())
        };
        // The diagonal's share of the scale nearly always allows enough, and takes no product.
        let diagonal = t.read().diagonal().lazy().abs();
        let diagonal = if is_left { diagonal.broadcast_cols() } else { diagonal.broadcast_rows() };
        if !is_large(diagonal.times(sizes(x)) + sizes(b) + tiny)?.any()? {
            return Ok(());
        }
        let is_suspect = is_large(scale(x)?.lazy())?;
        if !is_suspect.clone().any()? {
            return Ok(());
        }
        self.with_reach("b", scale(self.want.get("b"))?.read(), |reach| {
            self.within("b", is_suspect.clone().select(reach, f64::INFINITY), a.rows)
        })
    }

    /// The solution is the output `name`.
    pub(super) fn band_solve(self, scheme: Scheme, name: &str) -> Verdict {
        let tiny = smallest(self.dtype());
        let width = (scheme.lower + scheme.upper + 1).min(scheme.rows);
        fn worst(x: Tree<'_>) -> Tree<'_> {
            x.per_col(Reduce::Max).broadcast_rows()
        }
        let unit = f64::from(scheme.rest == Rest::UnitDiagonal);
        let entries = peak(sizes(self.inputs.get("a"))).max(unit);
        let products = entries.times(worst(sizes(self.want.get(name)) + tiny));
        let scale = (products + sizes(self.inputs.get("b")) + tiny).temp()?;
        self.with_reach(name, scale.read(), |reach| self.within(name, worst(reach.lazy()), width))
    }

    /// Shows `test` how far each entry of the solution `name` moves when the right-hand sides move by
    /// `scale`: with equal signs, with alternating ones, and at random. Each probe only allows more,
    /// so they end as soon as the test passes.
    fn with_reach(self, name: &str, scale: Raw<'_>, test: impl Fn(Raw<'_>) -> Verdict) -> Verdict {
        let mut reach = Tensor::temp(bench(), Dtype::F64, scale.dims())?;
        let (reach, mut verdict) = (reach.write(), Ok(()));
        maps::fill(reach, 0.0.into())?;
        let place = Tree::rows(scale.rows) + Tree::cols(scale.cols);
        let is_even = place.binary(Binary::Rem, 2.0).eq(0.0);
        let random =
            |seed| Tensor::random(bench(), Dtype::F64, scale.dims(), Distribution::Normal, seed);
        for round in 0..4 {
            let signs = match round {
                0 => Tree::from(1.0),
                1 => is_even.clone().select(1.0, -1.0),
                _ => random(round - 1)?.into(),
            };
            let b = scale.lazy().times(signs).temp()?;
            let probe = |input: &str, _| (input == "b").then(|| b.lazy());
            let x = self.case.run_altered(bench(), &self.case.call, &probe)?;
            reach.lazy().max(sizes(x.get(name))).store(reach)?;
            verdict = test(reach.read());
            if !matches!(verdict, Err(Stop::Found(_))) {
                break;
            }
        }
        verdict
    }

    fn within(self, name: &str, reach: Tree<'_>, terms: usize) -> Verdict {
        let in_range = reach.clone().le(largest(self.dtype()) / 16.0);
        let is_judged = in_range & !self.left_the_range()?.broadcast();
        self.close(name, is_judged.select(self.allowance(terms, reach), f64::INFINITY))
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
