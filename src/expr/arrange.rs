//! Lazy rearrangements: broadcasts, picks, triangles and reshapes.

use orthant_core::call::Binary;
use orthant_core::{Element, Result, Scalar};

use super::{Argument, Expr, IntoExpr, Joined};
use crate::fusion::{Tree, counts};
use crate::gate::operation;
use crate::kind::{Join, Kind, Matrices, One, Shape, Three};
use crate::{Array, Device, Indices};

/// Rearrangements of any array or expression. They fuse with the steps that follow.
///
/// ```
/// # use orthant::prelude::*;
/// let x = matrix![[1.0, 2.0], [3.0, 4.0]];
/// let (order, weights) = (vector![1, 1, 0], vector![1.0, 10.0]);
/// let picked = x.take_rows(&order).mul_elem(weights.broadcast_rows());
/// assert_eq!(picked.eval()?, matrix![[3.0, 40.0], [3.0, 40.0], [1.0, 20.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Arrange<'a, T: Element, D: Device, K: Kind>: IntoExpr<'a, T, D, K> {
    /// The matrix whose every row is this vector, with as many rows as the other operand has.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, v) = (Matrix::<f64>::zeros(2, 2), vector![1.0, 2.0]);
    /// assert_eq!((&a + v.broadcast_rows()).eval()?, matrix![[1.0, 2.0], [1.0, 2.0]]);
    /// assert_eq!((&a + v.broadcast_cols()).eval()?, matrix![[1.0, 1.0], [2.0, 2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    fn broadcast_rows(self) -> Expr<'a, T, D, K::Wide> {
        Expr::wrap(self.expr().tree.broadcast_rows())
    }

    /// The matrix whose every column is this vector, with as many columns as the other operand has.
    fn broadcast_cols(self) -> Expr<'a, T, D, K::Wide> {
        Expr::wrap(self.expr().tree.broadcast_cols())
    }

    /// The batch whose item `k` is filled with entry `k` of this vector, in the shape of the other
    /// operand's items.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (items, weights) = (Batch::from_fn(2, 1, 2, |_, _, _| 3.0_f64), vector![1.0, 10.0]);
    /// let weighted = items.mul_elem(weights.broadcast_items()).eval()?;
    /// assert_eq!(weighted.item(1), matrix![[30.0, 30.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    fn broadcast_items(self) -> Expr<'a, T, D, Three>
    where
        K: Kind<Position = usize>,
    {
        Expr::wrap(self.expr().tree.items_as_rows().broadcast())
    }

    /// The square matrix with this vector on its diagonal.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(vector![1.0, 2.0].to_diag().eval()?, matrix![[1.0, 0.0], [0.0, 2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    fn to_diag(self) -> Expr<'a, T, D, K::Wide> {
        let x = self.expr().tree;
        let n = x.dims()[1];
        Expr::wrap(Tree::rows(n).eq(Tree::cols(n)).select(x.broadcast_cols(), 0.0))
    }

    /// The rows, or the entries of a vector, at `indices`, which may repeat.
    ///
    /// An index out of range gives [`Error::OutOfRange`](crate::Error::OutOfRange). That check
    /// reads one number back from the device, unless the indices come unchanged from `argmin`,
    /// `argmax`, `argsort` or `top_k` and so are known to fit.
    #[doc(alias("take", "gather"))]
    fn take_rows<I: Argument<'a, usize, D, Kind = One>>(self, indices: I) -> Expr<'a, T, D, K> {
        let x = self.expr().tree;
        let indices = indices.into_tree().bounded("take_rows", x.dims()[1]);
        Expr::wrap(x.take_rows(indices))
    }

    /// How often each number below `len` occurs among these indices.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(vector![2, 0, 2].counts(4)?, vector![1, 0, 2, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfRange`](crate::Error::OutOfRange), by the check of
    /// [`take_rows`](Self::take_rows).
    #[track_caller]
    #[doc(alias = "bincount")]
    fn counts(self, len: usize) -> Result<Indices<D>>
    where
        Self: Argument<'a, usize, D, Kind = One>,
    {
        operation("counts", |op| counts(op, self.into_tree(), len)).map(Array::wrap)
    }

    /// The same entries in another shape, going down the columns of each item in turn.
    ///
    /// `shape` is a length, `(rows, cols)` or `(count, rows, cols)`. If it holds another number of
    /// entries, the expression gives [`Error::Shape`](crate::Error::Shape).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = vector![1.0, 2.0, 3.0, 4.0].reshape((2, 2)).eval()?;
    /// assert_eq!(a, matrix![[1.0, 3.0], [2.0, 4.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "flatten")]
    fn reshape<S: Shape>(self, shape: S) -> Expr<'a, T, D, S::Kind> {
        Expr::wrap(self.expr().tree.reshape(S::Kind::dims(shape)))
    }
}

impl<'a, T: Element, D: Device, K: Kind, X: IntoExpr<'a, T, D, K>> Arrange<'a, T, D, K> for X {}

/// Rearrangements of a matrix, or of each item of a batch.
pub trait ArrangeMatrices<'a, T: Element, D: Device, K: Matrices>: IntoExpr<'a, T, D, K> {
    /// The columns at `indices`, as [`take_rows`](Arrange::take_rows) gives rows.
    fn take_cols<I: Argument<'a, usize, D, Kind = One>>(self, indices: I) -> Expr<'a, T, D, K> {
        let x = self.expr().tree;
        let indices = indices.into_tree().bounded("take_cols", x.dims()[2]);
        Expr::wrap(x.take_cols(indices))
    }

    /// Zeros above diagonal `k`, which is the main one for 0 and lies above it for `k > 0`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!((a.tril(-1) + a.triu(0)).eval()?, a);
    /// # Ok::<(), Error>(())
    /// ```
    fn tril(self, k: isize) -> Expr<'a, T, D, K> {
        let x = self.expr().tree;
        Expr::wrap(diagonal_index(&x).le(k as f64).select(x, 0.0))
    }

    /// Zeros below diagonal `k`.
    fn triu(self, k: isize) -> Expr<'a, T, D, K> {
        let x = self.expr().tree;
        Expr::wrap(diagonal_index(&x).ge(k as f64).select(x, 0.0))
    }

    /// The Kronecker product: each entry of `self` times a whole copy of `other`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let product = matrix![[1.0, 2.0]].kron(matrix![[1.0], [10.0]]).eval()?;
    /// assert_eq!(product, matrix![[1.0, 2.0], [10.0, 20.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    fn kron<R: Argument<'a, T, D, Kind: Matrices>>(
        self,
        other: R,
    ) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        T: Scalar,
        K: Join<R::Kind>,
    {
        Expr::wrap(kron(self.expr().tree, other.into_tree()))
    }
}

impl<'a, T: Element, D: Device, K: Matrices, X: IntoExpr<'a, T, D, K>> ArrangeMatrices<'a, T, D, K>
    for X
{
}

fn diagonal_index<'a>(x: &Tree<'_>) -> Tree<'a> {
    Tree::cols(x.dims()[2]) - Tree::rows(x.dims()[1])
}

fn kron<'a>(a: Tree<'a>, b: Tree<'a>) -> Tree<'a> {
    let ([_, m, n], [_, p, q]) = (a.dims(), b.dims());
    let (row, col) = (Tree::rows(m.saturating_mul(p)), Tree::cols(n.saturating_mul(q)));
    let outer = a.gather(row.clone().over_each(p), col.clone().over_each(q));
    outer.times(b.gather(row.binary(Binary::Rem, p), col.binary(Binary::Rem, q)))
}
