//! Products, running sums and the other calls whose results are unique.

use orthant_core::call::{Distribution, Random, Reduce};
use orthant_core::{Call, c64};

use super::{Trial, Verdict, largest, sizes, smallest};
use crate::check::engines::bench;
use crate::check::{poison, scope};
use crate::fusion::Tree;

impl Trial<'_> {
    /// The error of a sum of products is bounded by the same sum of their magnitudes, which the call
    /// itself works out.
    pub(super) fn sums_of_products(self) -> Verdict {
        let mut call = self.case.call.clone();
        let size = |z: &mut c64| *z = z.norm().into();
        let (terms, alpha) = match &mut call {
            Call::Gemm(call) => {
                [&mut call.alpha, &mut call.beta].into_iter().for_each(size);
                (call.a.cols, call.alpha.re)
            }
            Call::Herk(call) => {
                (call.alpha, call.beta) = (call.alpha.abs(), call.beta.abs());
                (call.a.cols, call.alpha)
            }
            Call::BandProduct(call) => {
                [&mut call.alpha, &mut call.beta].into_iter().for_each(size);
                (
                    call.x.rows.min(2 * (call.a.scheme.lower + call.a.scheme.upper) + 1),
                    call.alpha.re,
                )
            }
            Call::BandUpdate(call) => {
                [&mut call.alpha, &mut call.beta].into_iter().for_each(size);
                (call.terms(), call.alpha.re)
            }
            Call::Rotate(call) => {
                call.h.iter_mut().flatten().for_each(size);
                (2, 1.0)
            }
            Call::Triangular(call) => (call.a.rows, 1.0),
            Call::Residual(call) => (call.a.cols, 1.0),
            Call::Scatter(call) if !call.add || !call.to.dtype.is_scalar() => {
                return self.equal("to");
            }
            Call::Scatter(call) => (call.from.rows, 1.0),
            Call::CumSum(call) if !call.to.dtype.is_scalar() => return self.equal("to"),
            Call::CumSum(_) => (16, 1.0),
            _ => return self.unknown(),
        };
        let is_residual = matches!(call, Call::Residual(_));
        let bounds = self.case.run_altered(bench(), &call, &|name, x| {
            let is_subtracted = is_residual && matches!(name, "a" | "r");
            x.dtype.is_scalar().then(|| if is_subtracted { -sizes(x) } else { sizes(x) })
        })?;
        let dtype = self.dtype();
        for bound in &bounds.0 {
            let (name, bound) = (bound.role.name, || sizes(bound.read()));
            let mut allowed = self.allowance(terms, bound());
            if is_residual {
                let last = sizes(self.want.get(name)).times(4.0 * dtype.epsilon());
                allowed = allowed.times(self.rounding(terms)) + last;
            }
            // A product may leave the range before `alpha` brings it back.
            allowed = allowed + terms as f64 * smallest(dtype) * alpha.max(1.0);
            let in_range = bound().le(largest(dtype) / 4.0 * alpha.min(1.0));
            self.close(name, in_range.select(allowed, f64::INFINITY))?;
            // A driver allows for that, but a user's program goes on with the infinity.
            if !scope::is_guarded() {
                let lost = poison::marks(self.got.get(name)) & !poison::marks(self.want.get(name));
                let why = "the order of the arithmetic decides whether it overflows";
                self.refuse(name, poison::where_clean(self.inputs, lost), why)?;
            }
        }
        Ok(())
    }

    /// Nothing is known of the call's conditioning, so only a result that is missing counts.
    fn unknown(self) -> Verdict {
        for (x, y) in self.got.0.iter().zip(&self.want.0) {
            let lost = poison::marks(x.read()) & !poison::marks(y.read());
            let excused = self.has_failed(self.got) | self.left_the_range()?.broadcast();
            self.refuse(x.role.name, lost & !excused, "it is not finite")?;
        }
        Ok(())
    }

    pub(super) fn scan(self) -> Verdict {
        if self.got.find("to").is_some() {
            self.equal("to")?;
        }
        // After an entry that is not finite, only the first row means anything.
        let (report, dtype) = (self.want.get("report"), self.dtype());
        let in_range = report.row_range(0..1).lazy().le(largest(dtype) / 4.0).broadcast();
        let sizes = report.lazy().min(f64::MAX).times(4.0 * dtype.epsilon());
        let beyond = Tree::rows(report.rows).eq(0.0).select(0.0, f64::INFINITY);
        self.close("report", in_range.select(sizes, beyond))
    }

    pub(super) fn random(self, call: &Random) -> Verdict {
        match call.distribution {
            Distribution::Uniform => self.equal("to"),
            Distribution::Normal => {
                let reach = sizes(self.want.get("to")).per_item(Reduce::Max).max(4.0);
                self.close("to", self.allowance(1, reach.broadcast()))
            }
        }
    }
}
