//! Distances between all pairs of rows.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Scalar, fail};

use crate::fusion::{Tree, describe};
use crate::gate::Raw;
use crate::kind::Matrices;
use crate::{Device, Expr, Ref};

/// Up to this many columns, the differences fit into one fused pass and beat a product.
const MOST_DIRECT: usize = 8;

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The squared distance from row `i` to row `j` of `other`, at (`i`, `j`). It is never negative.
    ///
    /// With up to eight columns it sums the squared differences. With more it expands them into one
    /// product, whose error is about `ε·(‖x‖² + ‖y‖²)`: centre points that lie far from the origin.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (points, centres) = (matrix![[0.0, 0.0], [5.0, 4.0]], matrix![[5.0, 5.0], [0.0, 1.0]]);
    /// let nearest = points.squared_distances(&centres).per_row().argmin();
    /// assert_eq!(nearest.eval()?, vector![1, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "cdist")]
    pub fn squared_distances<'a>(&'a self, other: &'a Self) -> Expr<'a, T::Real, D, K> {
        Expr::wrap(squared_distances(self.raw(), other.raw()))
    }
}

fn squared_distances<'a>(x: Raw<'a>, y: Raw<'a>) -> Tree<'a> {
    if x.cols != y.cols || x.items != y.items {
        let detail =
            format!("`other` is {}, but the array is {}", describe(y.dims()), describe(x.dims()));
        return x.lazy().re().refused(fail::shape("squared_distances", detail));
    }
    let term = |j: usize| {
        (x.col(j).lazy().broadcast_cols() - y.col(j).lazy().broadcast_rows()).unary(Unary::Abs2)
    };
    if (1..=MOST_DIRECT).contains(&x.cols) {
        return (1..x.cols).fold(term(0), |sum, j| sum + term(j));
    }
    let squares = |x: Raw<'a>| x.lazy().unary(Unary::Abs2).per_row(Reduce::Sum);
    let cross = (x.lazy() * y.adjoint()).scale(-2.0).re();
    (cross + squares(x).broadcast_cols() + squares(y).broadcast_rows()).max(0.0)
}
