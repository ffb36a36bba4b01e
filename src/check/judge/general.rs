//! General eigenproblems, whose values come in any order and may be as ill conditioned as they like.

use orthant_core::call::{Binary, Reduce, Svd, Unary};
use orthant_core::{Dtype, Result, c64};

use super::{Trial, Verdict, adjoint, norm, sizes};
use crate::check::case::Arrays;
use crate::check::engines::bench;
use crate::check::finding::Place;
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor};

/// How many of an item's values, of those without a match, get an SVD each.
const MOST_TRIED: usize = 3;

/// Balancing, which only some engines do, makes the error this many times that of a unitary method.
const BALANCING: f64 = 16.0;

fn complex(x: Raw<'_>) -> Tree<'_> {
    x.lazy().cast(Dtype::C64)
}

/// The numerators and denominators of the values, scaled so that each pair has unit length.
fn pairs(out: &Arrays) -> Result<[Tensor; 2]> {
    let alpha = complex(out.get("values"));
    let beta = out.find("beta").map_or(Tree::constant(c64::ONE, Dtype::C64), complex);
    let length = alpha.clone().abs().binary(Binary::Hypot, beta.clone().abs());
    let length = length.max(f64::MIN_POSITIVE);
    Ok([alpha.unscale(length.clone()).temp()?, beta.unscale(length).temp()?])
}

/// The vectors, with those of a real matrix's conjugate pairs put together.
fn vectors<'a>(v: Raw<'a>, values: Raw<'a>) -> Tree<'a> {
    if v.dtype.is_complex() {
        return complex(v);
    }
    let side = || values.lazy().unary(Unary::Im).broadcast_rows();
    let shifted = |by: f64| complex(v).gather(Tree::rows(v.rows), Tree::cols(v.cols) + by);
    let i = || Tree::constant(c64::I, Dtype::C64);
    let second = side().lt(0.0).select(shifted(-1.0) - complex(v).times(i()), complex(v));
    side().gt(0.0).select(complex(v) + shifted(1.0).times(i()), second)
}

impl<'a> Trial<'a> {
    pub(super) fn eig(self) -> Verdict {
        let a = self.inputs.get("a");
        let (n, is_pencil) = (a.rows, self.inputs.find("b").is_some());
        let b =
            || self.inputs.find("b").map_or(Tree::identity(Dtype::C64, n, n).on(bench()), complex);
        for name in ["right", "left"].into_iter().filter(|name| self.got.find(name).is_some()) {
            self.residual(&format!("the residual of the {name} vectors"), |out| {
                let [alpha, beta] = pairs(out)?.map(|x| Tree::from(x).broadcast_rows());
                let x = vectors(out.get(name), out.get("values"));
                let x = x.clone().unscale(x.per_col(Reduce::Norm).broadcast_rows());
                let residual = match name {
                    "right" => (complex(a) * x.clone()).times(beta) - (b() * x).times(alpha),
                    _ => {
                        (adjoint(complex(a)) * x.clone()).times(beta.conj())
                            - (adjoint(b()) * x).times(alpha.conj())
                    }
                };
                Ok((
                    residual,
                    self.allowance(2 * n, (norm(complex(a)) + norm(b())).times(BALANCING)),
                ))
            })?;
        }
        if !is_pencil {
            self.residual("the trace less the sum of the values", |out| {
                let excess =
                    (complex(a.diagonal()) - complex(out.get("values"))).per_item(Reduce::Sum);
                Ok((excess, self.allowance(2 * n, norm(complex(a)).times(BALANCING))))
            })?;
        }
        self.eigenvalues(a, b().temp()?.read().shared(a.items))
    }

    /// A value that the second engine does not have must still be one of a nearby problem.
    fn eigenvalues(self, a: Raw<'_>, b: Raw<'_>) -> Verdict {
        let ([alpha, beta], [gamma, delta]) = (pairs(self.got)?, pairs(self.want)?);
        let cross = |x: &'_ Tensor, y: &'_ Tensor| {
            x.lazy().broadcast_cols().times(y.lazy().broadcast_rows()).temp()
        };
        let chords = (Tree::from(cross(&alpha, &delta)?) - cross(&beta, &gamma)?).abs();
        let nearest = chords.per_row(Reduce::Min).temp()?;
        let ours = nearest.lazy().is_finite().select(&nearest, f64::INFINITY);
        let is_judged = !(self.has_failed(self.got) | self.has_failed(self.want));
        let has_values = (gamma.lazy() + &delta).is_finite().per_item(Reduce::Min).broadcast();
        let gaps: Vec<f64> = (is_judged & has_values).select(ours, 0.0).read_all()?;
        let slack = BALANCING * self.rounding(2 * a.rows);
        for (item, gaps) in gaps.chunks(a.rows).enumerate() {
            let mut strays: Vec<_> = (0..a.rows).filter(|&i| gaps[i] > slack).collect();
            strays.sort_by(|&i, &j| gaps[j].total_cmp(&gaps[i]));
            for i in strays.into_iter().take(MOST_TRIED) {
                let place = Place::new([item, i, 0], a.items);
                let [alpha, beta] = [place.of(alpha.lazy())?, place.of(beta.lazy())?];
                let [a, b] = [a.item_range(item..item + 1), b.item_range(item..item + 1)];
                let scale = |x: Raw<'_>| sizes(x).per_item(Reduce::Norm).read_f64();
                let term = |x, factor| complex(x).times(Tree::constant(factor, Dtype::C64));
                let is_value = gaps[i].is_finite()
                    && least_singular_value(term(a, beta) - term(b, alpha))?
                        <= slack * (scale(a)? + scale(b)?);
                if !is_value {
                    return self.differs("values", place, "no nearby problem has this value");
                }
            }
        }
        Ok(())
    }

    pub(super) fn schur(self) -> Verdict {
        let t = self.got.get("a");
        let (n, scale) = (t.rows, || norm(self.inputs.wide("a")));
        let is_below = Tree::rows(n).gt(Tree::cols(n) + usize::from(t.dtype.is_real()));
        let is_filled = is_below & t.lazy().ne(0.0) & !self.has_failed(self.got);
        self.refuse("a", is_filled, "a Schur form has zeros there")?;
        self.residual("a − z·t·zᴴ", |out| {
            let product = out.wide("z") * out.wide("a") * adjoint(out.wide("z"));
            Ok((self.inputs.wide("a") - product, self.allowance(4 * n, scale())))
        })?;
        self.orthonormal("zᴴ·z − I", |out| out.get("z"))?;
        self.residual("a value's distance from that of its block in `t`", |out| {
            let offset = || out.wide("values") - complex(out.get("a").diagonal());
            let corners = out.wide("a").times(out.wide("a").t()).abs();
            let block = Tree::rows(n).ne(Tree::cols(n)).select(corners, 0.0).per_row(Reduce::Sum);
            let gap = (offset().abs() - block.unary(Unary::Sqrt)).abs() + offset().re().abs();
            Ok((gap, self.allowance(1, scale())))
        })
    }
}

/// Of one finite matrix of moderate scale.
fn least_singular_value(x: Tree<'_>) -> Result<f64> {
    let mut a = x.temp()?;
    let mut s = Tensor::temp(bench(), Dtype::F64, [1, a.cols, 1])?;
    let mut info = Tensor::temp(bench(), Dtype::Index, [1; 3])?;
    // The SVD wants entries near one.
    let size = a.lazy().abs().largest().read_f64()?.max(f64::MIN_POSITIVE);
    let a = a.write();
    a.lazy().unscale(size).store(a)?;
    bench().run(Svd { a: *a, s: *s.write(), vectors: None, info: *info.write() })?;
    Ok(size * info.lazy().eq(0.0).select(s.lazy().per_item(Reduce::Min), 0.0).read_f64()?)
}
