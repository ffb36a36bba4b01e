//! LU, Cholesky, LDLᴴ and QR, by their residuals, so that any order of pivots and any signs pass.

use orthant_core::call::{ApplyQ, CholeskyUpdate, Pstrf, Reduce, Unary};
use orthant_core::{Dtype, Region, Result, Uplo};

use super::{Trial, Verdict, adjoint, largest, peak, sizes};
use crate::check::case::Arrays;
use crate::check::engines::bench;
use crate::check::finding::Place;
use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Raw, Tensor, transfer};

fn wide(triangle: Triangle<'_>) -> Tree<'_> {
    triangle.lazy().cast(triangle.a.dtype.double())
}

/// `P·a·Pᵀ` for the Hermitian `a` of a lower triangle.
fn permuted<'a>(a: Raw<'a>, perm: Raw<'a>) -> Tree<'a> {
    Tree::hermitian(a, Uplo::Lower).cast(a.dtype.double()).take_rows(perm).take_cols(perm)
}

fn gram(x: Tree<'_>) -> Tree<'_> {
    x.clone() * adjoint(x)
}

/// The lengths of two rows multiplied, for each pair: a bound on `|x|·|x|ᵀ`.
fn row_pairs(x: Tree<'_>) -> Tree<'_> {
    let lengths = x.per_row(Reduce::Norm);
    lengths.clone().broadcast_cols().times(lengths.broadcast_rows())
}

fn per_column(x: Tree<'_>, reduce: Reduce) -> Tree<'_> {
    x.per_col(reduce).broadcast_rows()
}

/// Whether an odd number of swaps makes the permutation.
fn is_odd(perm: &[usize]) -> bool {
    let (mut perm, mut odd) = (perm.to_vec(), false);
    for i in 0..perm.len() {
        while perm[i] != i {
            let j = perm[i];
            perm.swap(i, j);
            odd = !odd;
        }
    }
    odd
}

impl<'a> Trial<'a> {
    pub(super) fn lu(self) -> Verdict {
        self.permutation()?;
        let a = self.got.get("a");
        let k = a.rows.min(a.cols);
        let l = |out: &'a Arrays| wide(Triangle::lower(out.get("a").col_range(0..k)).unit());
        let u = |out: &'a Arrays| wide(Triangle::upper(out.get("a").row_range(0..k)));
        let rest =
            |out: &'a Arrays| self.inputs.wide("a").take_rows(out.get("perm")) - l(out) * u(out);
        // `|L|·|U|` is at least `|U|`, which nearly always allows enough and takes no product.
        let least = self.allowance(k, per_column(u(self.got).abs(), Reduce::Max));
        if (!rest(self.got).abs().over_each(least).le(1.0)).any()? {
            self.residual("P·a − L·U", |out| {
                let scale = per_column(l(out).abs() * u(out).abs(), Reduce::Max);
                Ok((rest(out), self.allowance(k, scale)))
            })?;
        }
        let is_large = Tree::inside(Region::StrictLower, a.rows, a.cols) & sizes(a).gt(2.0);
        self.refuse_in_range("a", is_large, "pivoting keeps `L` small")?;
        self.first_zero_pivot(a.diagonal())?;
        let perms: Vec<usize> = transfer::read_all(self.got.get("perm"))?;
        let swaps: Vec<usize> = transfer::read_all(self.got.get("swaps"))?;
        let mut items = perms.chunks(a.rows).zip(swaps);
        match items.position(|(perm, swaps)| is_odd(perm) != (swaps % 2 == 1)) {
            Some(item) => self.differs(
                "swaps",
                Place::new([item, 0, 0], a.items),
                "`perm` has the other sign",
            ),
            None => Ok(()),
        }
    }

    pub(super) fn first_zero_pivot(self, pivots: Raw<'_>) -> Verdict {
        let is_zero = || pivots.lazy().eq(0.0);
        let code =
            is_zero().per_item(Reduce::Max).select(is_zero().per_item(Reduce::ArgMax) + 1.0, 0.0);
        self.refuse("info", code.ne(self.got.get("info")), "it does not name the first zero pivot")
    }

    pub(super) fn cholesky(self) -> Verdict {
        let a = self.inputs.get("a");
        self.definiteness(
            "a",
            Tree::rows(a.rows).eq(Tree::cols(a.rows)),
            4.0 * self.rounding(a.rows),
        )?;
        self.residual("a − L·Lᴴ", |out| {
            let whole = Tree::hermitian(a, Uplo::Lower).cast(a.dtype.double());
            Ok((whole - gram(out.wide("a")), self.allowance(a.rows, row_pairs(out.wide("a")))))
        })?;
        self.positive("a")
    }

    pub(super) fn cholesky_update(self, call: &CholeskyUpdate) -> Verdict {
        let (l, x) = (|| self.inputs.wide("l"), || self.inputs.wide("x"));
        let everywhere = Tree::constant(1.0.into(), Dtype::Bool);
        self.definiteness("x", everywhere, -self.dtype().epsilon().sqrt())?;
        self.residual("the change in l·lᴴ that `x` does not explain", |out| {
            let change = gram(x()).scale(if call.downdate { -1.0 } else { 1.0 });
            let scale = peak(row_pairs(l()) + row_pairs(x()));
            let allowed = self.allowance(call.l.rows * call.x.cols, scale);
            Ok((gram(out.wide("l")) - gram(l()) - change, allowed))
        })?;
        self.positive("l")
    }

    fn positive(self, name: &str) -> Verdict {
        let l = self.got.get(name);
        let is_negative = Tree::rows(l.rows).eq(Tree::cols(l.rows)) & l.lazy().re().le(0.0);
        self.refuse(name, is_negative & !self.has_failed(self.got), "the diagonal must be positive")
    }

    /// Within rounding of a singular matrix, either status is right. So ours must lie between those
    /// that the second engine gives when some `entries` of an input shrink and grow by `change`.
    pub(super) fn definiteness(self, input: &str, entries: Tree<'a>, change: f64) -> Verdict {
        if !self.got.get("info").lazy().ne(self.want.get("info")).any()? {
            return Ok(());
        }
        let pivots = |out: &Arrays| {
            let info = out.get("info");
            info.lazy().eq(0.0).select(f64::INFINITY, info.lazy().cast(Dtype::F64)).temp()
        };
        let with = |factor: f64| {
            let alter = |name: &str, x: Raw<'a>| {
                (name == input).then(|| entries.clone().select(x.lazy().scale(factor), x))
            };
            pivots(&self.case.run_altered(self.second, &self.case.call, &alter)?)
        };
        let change = change.clamp(-0.5, 0.5);
        let (ours, theirs) = (pivots(self.got)?, pivots(self.want)?);
        let (early, late) = (with(1.0 - change)?, with(1.0 + change)?);
        let is_outside =
            ours.lazy().lt(early.lazy().min(&theirs)) | ours.lazy().gt(late.lazy().max(&theirs));
        self.refuse("info", is_outside & !self.left_the_range()?, "that pivot is not near zero")
    }

    pub(super) fn ldl(self) -> Verdict {
        self.permutation()?;
        let n = self.got.get("a").rows;
        self.residual("P·a·Pᵀ − L·D·Lᴴ", |out| {
            let l = wide(Triangle::lower(out.get("a")).unit());
            let is_below = Tree::rows(n).eq(Tree::cols(n) + 1.0);
            let below = is_below.select(out.wide("below").broadcast_rows(), 0.0);
            let d = Tree::rows(n)
                .eq(Tree::cols(n))
                .select(out.wide("a"), below.clone() + adjoint(below));
            let scale = peak(l.clone().abs() * d.clone().abs() * l.clone().abs().t());
            let product = l.clone() * d * adjoint(l);
            Ok((
                permuted(self.inputs.get("a"), out.get("perm")) - product,
                self.allowance(n, scale),
            ))
        })
    }

    pub(super) fn pivoted_cholesky(self, call: &Pstrf) -> Verdict {
        self.permutation()?;
        let (a, n) = (self.inputs.get("a"), call.a.rows);
        let least =
            || a.diagonal().lazy().re().cast(Dtype::F64).per_item(Reduce::Max).times(call.cutoff);
        self.residual("P·a·Pᵀ − L·Lᴴ, beyond the cutoff,", |out| {
            let l = || out.wide("a");
            let rest = (permuted(a, out.get("perm")) - gram(l())).temp()?;
            let is_taken = Tree::cols(n).lt(out.get("rank").lazy().broadcast());
            // What is left of an indefinite matrix may be large, but has no pivot worth taking.
            let left = (rest.lazy().re() - least().broadcast().max(0.0)).max(0.0);
            let left = Tree::rows(n).eq(Tree::cols(n)).select(left, 0.0);
            let residual = is_taken.select(rest.lazy().abs(), left).temp()?;
            Ok((residual.into(), self.allowance(n, peak(sizes(a)) + peak(row_pairs(l())))))
        })?;
        let rank = || self.got.get("rank").lazy();
        let is_taken = Tree::rows(n).lt(rank().broadcast());
        let pivots = sizes(self.got.get("a").diagonal()).unary(Unary::Square);
        let is_small = is_taken & pivots.le(least().times(0.5).max(0.0).broadcast());
        let is_wrong = is_small.per_item(Reduce::Max) | rank().gt(n) | rank().lt(0.0);
        self.refuse("rank", is_wrong, "it counts a pivot below the cutoff")
    }

    pub(super) fn qr(self) -> Verdict {
        let a = self.inputs.get("a");
        let k = a.rows.min(a.cols);
        if self.got.find("perm").is_some() {
            self.permutation()?;
        }
        self.residual("a − Q·R", |out| {
            let whole = self.inputs.wide("a");
            let whole = out.find("perm").map_or(whole.clone(), |perm| whole.take_cols(perm));
            let allowed = self.allowance(a.rows + k, per_column(whole.clone(), Reduce::Norm));
            Ok((whole - q_times_r(out, k)?, allowed))
        })?;
        self.residual("a reflection's departure from a unitary one", |out| {
            let v = wide(Triangle::lower(out.get("a").col_range(0..k)).unit());
            let (tau, squares) = (|| out.wide("tau"), v.unary(Unary::Abs2).per_col(Reduce::Sum));
            let departure = tau().unary(Unary::Abs2).times(squares) - tau().re().times(2.0);
            Ok((departure, self.allowance(a.rows, Tree::from(4.0).on(bench()))))
        })
    }

    /// Reflections keep the length of each column.
    pub(super) fn reflections(self) -> Verdict {
        let (name, k) = (self.got.0[0].role.name, self.inputs.get("tau").rows);
        let want = self.want.get(name);
        let lengths = || per_column(sizes(want), Reduce::Norm);
        let in_range = lengths().le(largest(want.dtype) / 16.0);
        self.close(name, in_range.select(self.allowance(want.rows + k, lengths()), f64::INFINITY))
    }
}

fn q_times_r(out: &Arrays, k: usize) -> Result<Tensor> {
    let (v, tau) = (out.wide("a").temp()?, out.wide("tau").temp()?);
    let mut product = wide(Triangle::upper(out.get("a"))).temp()?;
    let reflectors = *v.read().col_range(0..k);
    bench().run(ApplyQ { reflectors, tau: *tau, adjoint: false, b: *product.write() })?;
    Ok(product)
}
