//! Hermitian eigenproblems and the SVD. Their values are well conditioned. Their vectors are judged
//! by residuals, so that any phases and any basis for tied values pass.

use orthant_core::call::{EighPart, Part};
use orthant_core::{Call, Dtype, Uplo};

use super::{Trial, Verdict, adjoint, norm, peak, sizes};
use crate::check::case::Arrays;
use crate::check::engines::bench;
use crate::check::finding::Place;
use crate::fusion::Tree;
use crate::gate::{Raw, transfer};

impl<'a> Trial<'a> {
    /// Tests the columns that `pick` takes from either engine's outputs.
    pub(super) fn orthonormal(self, what: &str, pick: impl Fn(&'a Arrays) -> Raw<'a>) -> Verdict {
        self.residual(what, |out| {
            let x = pick(out);
            let (v, eye) =
                (x.lazy().cast(x.dtype.double()), Tree::identity(x.dtype.double(), x.cols, x.cols));
            Ok((
                adjoint(v.clone()) * v - eye,
                self.allowance(2 * x.rows, Tree::from(2.0).on(bench())),
            ))
        })
    }

    fn spectrum(self, name: &str, terms: usize) -> Verdict {
        let scale = peak(sizes(self.want.get(name))).times(2.0);
        self.close(name, self.unless_failed(self.allowance(terms, scale)))
    }

    /// Tests the first `count` vectors of either engine's outputs.
    fn eigenvectors(self, count: impl Fn(&Arrays) -> usize) -> Verdict {
        if self.got.find("a").is_none() {
            return Ok(());
        }
        let a = self.inputs.get("a");
        let whole = || Tree::hermitian(a, Uplo::Lower).cast(a.dtype.double());
        self.residual("a·v − v·λ", |out| {
            let v = out.get("a").col_range(0..count(out)).lazy().cast(a.dtype.double());
            let values = out.get("values").row_range(0..count(out)).lazy().cast(Dtype::F64);
            let residual = whole() * v.clone() - v.scale(values.broadcast_rows());
            Ok((residual, self.allowance(2 * a.rows, norm(whole()))))
        })?;
        self.orthonormal("vᴴ·v − I", |out| out.get("a").col_range(0..count(out)))
    }

    pub(super) fn eigh(self) -> Verdict {
        let n = self.inputs.get("a").rows;
        self.spectrum("values", 2 * n)?;
        self.eigenvectors(|_| n)
    }

    /// Either engine may have computed the part or the whole, and a value within rounding of an end
    /// of the interval may be in or out.
    pub(super) fn eigh_part(self, call: &EighPart) -> Verdict {
        let n = call.whole.a.rows;
        if (self.has_failed(self.got) | self.has_failed(self.want)).any()? {
            return Ok(());
        }
        let everything = Call::EighPart(EighPart { part: Part::Places(0, n), ..*call });
        let all = self.case.run_altered(self.second, &everything, &|_, _| None)?;
        let all: Vec<f64> = all.wide("values").read_all()?;
        let slack = 2.0 * self.rounding(2 * n) * all[0].abs().max(all[n - 1].abs());
        let below = |x: f64| all.iter().filter(|&&value| value <= x).count();
        let near = |x: f64| below(x - slack)..=below(x + slack);
        let count: usize = transfer::read_one(self.got.get("count"))?;
        let (starts, ends) = match call.part {
            _ if count == n => (0..=0, n..=n),
            Part::Places(start, end) => (start..=start, end..=end),
            Part::Values(low, high) => (near(low), near(high)),
        };
        let ours: Vec<f64> = self.got.wide("values").read_all()?;
        let is_near = |x: f64, y: f64| (x - y).abs() <= slack;
        let misfit = |start: usize| (0..count).find(|&i| !is_near(ours[i], all[start + i]));
        let fits =
            starts.filter(|start| start.checked_add(count).is_some_and(|end| ends.contains(&end)));
        match fits.map(misfit).max_by_key(|misfit| misfit.unwrap_or(n)) {
            None => self.differs("count", Place::new([0; 3], 1), "the part has another size"),
            Some(Some(i)) => {
                self.differs("values", Place::new([0, i, 0], 1), "it is no value of the part")
            }
            Some(None) if count == 0 => Ok(()),
            Some(None) => {
                let theirs: usize = transfer::read_one(self.want.get("count"))?;
                let of =
                    |out: &Arrays| if std::ptr::eq(out, self.got) { count } else { theirs.min(n) };
                if theirs == 0 { Ok(()) } else { self.eigenvectors(of) }
            }
        }
    }

    pub(super) fn svd(self) -> Verdict {
        let a = self.inputs.get("a");
        self.spectrum("s", a.rows + a.cols)?;
        if self.got.find("u").is_none() {
            return Ok(());
        }
        self.residual("a − u·s·vh", |out| {
            let u = out.get("u").col_range(0..a.cols).lazy().cast(a.dtype.double());
            let product = u.scale(out.wide("s").broadcast_rows()) * out.wide("vh");
            let allowed = self.allowance(a.rows + a.cols, norm(sizes(a)));
            Ok((self.inputs.wide("a") - product, allowed))
        })?;
        self.orthonormal("uᴴ·u − I", |out| out.get("u"))?;
        self.orthonormal("vh·vhᴴ − I", |out| out.get("vh").adjoint())
    }
}
