//! Chains of matrix products: their cheapest order, and the choice between gemm and herk.

use orthant_core::{Dtype, Operand, Result, Uplo, c64};
use smallvec::{SmallVec, smallvec};

use crate::gate::{Context, Dest, Raw, Tensor, blas, maps};

/// The longest chain that is ordered as a whole.
pub(super) const MOST_FACTORS: usize = 12;

/// `alpha` times the product of the factors.
pub(super) struct Product {
    pub(super) alpha: c64,
    pub(super) factors: SmallVec<[Operand; 2]>,
}

/// A view of an operand that lowering has taken from a tree or from its own temporaries.
///
/// `x` lies in the memory of `cx`, and the caller holds that tree or value while it uses the view.
pub(super) fn view(cx: &Context, x: Operand) -> Raw<'_> {
    // SAFETY: a tree borrows its inputs, and a pending value keeps its temporaries.
    unsafe { Raw::new(x, cx) }
}

/// `a·b`, if using it for both in turn loses no range in `dtype`.
pub(super) fn merged(a: c64, b: c64, dtype: Dtype) -> Option<c64> {
    let product = a * b;
    let limit = 2_f64.powi(dtype.max_exponent() - 3);
    let zero = (a == c64::ZERO || b == c64::ZERO) && product == c64::ZERO;
    (zero || (1.0 / limit..limit).contains(&product.l1_norm())).then_some(product)
}

impl Product {
    pub(super) fn transpose(&mut self) {
        self.factors.reverse();
        self.factors.iter_mut().for_each(|x| *x = x.t());
    }

    /// Whether it is a real multiple of `a·aᴴ`.
    pub(super) fn is_hermitian(&self) -> bool {
        matches!(self.factors[..], [a, b] if self.alpha.im == 0.0 && a == b.t().conjugate())
    }

    /// Multiplies out all but the last product, in the order that takes the fewest operations.
    pub(super) fn shorten(&mut self, cx: &Context, keep: &mut Vec<Tensor>) -> Result<()> {
        if self.factors.len() > 2 {
            let order = Order::of(&self.factors);
            let last = self.factors.len() - 1;
            self.factors = order.halves(cx, &self.factors, 0, last, keep)?;
        }
        Ok(())
    }

    /// `out = self + beta·out`, for two factors. With `beta` zero, `a·aᴴ` is exactly Hermitian.
    pub(super) fn run(&self, beta: c64, out: Dest<'_>) -> Result<()> {
        let (a, b) = (view(out.cx, self.factors[0]), view(out.cx, self.factors[1]));
        if beta == c64::ZERO && self.is_hermitian() {
            blas::herk(self.alpha.re, a, 0.0, out, Uplo::Lower)?;
            return maps::mirror(out, Uplo::Lower);
        }
        blas::gemm(self.alpha, a, b, beta, out)
    }
}

fn items(factors: &[Operand]) -> usize {
    factors.iter().map(|x| x.items).find(|&items| items != 1).unwrap_or(1)
}

/// For each run of factors, the last one of its left half.
struct Order([[usize; MOST_FACTORS]; MOST_FACTORS]);

impl Order {
    fn of(factors: &[Operand]) -> Self {
        let mut cost = [[0.0_f64; MOST_FACTORS]; MOST_FACTORS];
        let mut split = [[0; MOST_FACTORS]; MOST_FACTORS];
        for span in 1..factors.len() {
            for first in 0..factors.len() - span {
                let last = first + span;
                let entries =
                    [items(&factors[first..=last]), factors[first].rows, factors[last].cols];
                let entries: f64 = entries.iter().map(|&n| n as f64).product();
                cost[first][last] = f64::INFINITY;
                // Among equal costs the leftmost product comes first, as it is written.
                for k in (first..last).rev() {
                    let total =
                        cost[first][k] + cost[k + 1][last] + entries * factors[k].cols as f64;
                    if total < cost[first][last] {
                        (cost[first][last], split[first][last]) = (total, k);
                    }
                }
            }
        }
        Self(split)
    }

    /// The two factors of the last product in `first..=last`.
    fn halves(
        &self,
        cx: &Context,
        factors: &[Operand],
        first: usize,
        last: usize,
        keep: &mut Vec<Tensor>,
    ) -> Result<SmallVec<[Operand; 2]>> {
        let k = self.0[first][last];
        let mut halves = smallvec![];
        for (first, last) in [(first, k), (k + 1, last)] {
            if first == last {
                halves.push(factors[first]);
                continue;
            }
            let mut inner = Vec::new();
            let pair = self.halves(cx, factors, first, last, &mut inner)?;
            let dims = [items(&pair), pair[0].rows, pair[1].cols];
            let mut out = Tensor::temp(cx, pair[0].dtype, dims)?;
            Product { alpha: c64::ONE, factors: pair }.run(c64::ZERO, out.write())?;
            halves.push(*out);
            keep.push(out);
        }
        Ok(halves)
    }
}
