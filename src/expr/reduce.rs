//! Reductions over all entries, or over each row, column or item.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::ops::Add;

use orthant_core::call::Reduce::{ArgMax, ArgMin, Max, Min, Norm, Product, Sum};
use orthant_core::call::{self, Over, Unary};
use orthant_core::{Dtype, Element, Result, Scalar};

use super::{Argument, Expr, IntoExpr};
use crate::Device;
use crate::dense::Marks;
use crate::fusion::{Tree, describe};
use crate::gate::operation;
use crate::kind::{Kind, Matrices, One, Three};

/// Reductions of an array or expression, in the same pass as its element-wise steps.
///
/// Sums are pairwise or compensated, and their order does not depend on the number of threads. A
/// NaN makes `min` and `max` NaN, and `argmin` and `argmax` its position. Ties go to the first entry,
/// going down the columns.
///
/// A batch is reduced over all its items together, unless [`per_item`](Self::per_item) comes first.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0, 5.0], [3.0, 2.0]];
/// assert_eq!((a.sum()?, a.argmax()?), (11.0, (0, 1)));
/// assert_eq!(a.per_row().argmin().eval()?, vector![0, 1]);
/// # Ok::<(), Error>(())
/// ```
pub trait Reduce<'a, T: Element, D: Device, K: Kind>: IntoExpr<'a, T, D, K> {
    /// Reduces each row to one entry, lazily.
    fn per_row(self) -> Along<'a, T, D, K::Column>
    where
        K: Matrices,
    {
        Along::new(self.expr().tree, Some(Over::EachRow))
    }

    /// Reduces each column to one entry, lazily.
    fn per_col(self) -> Along<'a, T, D, K::Column>
    where
        K: Matrices,
    {
        Along::new(self.expr().tree, Some(Over::EachCol))
    }

    /// Reduces each item of a batch to one entry of a vector, lazily. A position is
    /// `col·rows + row`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let batch = Batch::from_fn(3, 2, 2, |k, _, _| k as f64);
    /// assert_eq!(batch.per_item().sum().eval()?, vector![0.0, 4.0, 8.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn per_item(self) -> Along<'a, T, D, One>
    where
        K: Kind<Column = Three>,
    {
        Along::new(self.expr().tree, Some(Over::Item))
    }

    /// The sum of all entries.
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    fn sum(self) -> Result<T>
    where
        T: Add,
    {
        read("sum", whole(self).sum())
    }

    /// The product of all entries.
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    fn product(self) -> Result<T>
    where
        T: Scalar,
    {
        read("product", whole(self).product())
    }

    /// The mean of all entries; NaN if there are none.
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    fn mean(self) -> Result<T>
    where
        T: Scalar,
    {
        read("mean", whole(self).mean())
    }

    /// The mean squared distance from the mean, by two passes. It divides by n, as NumPy does.
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    fn var(self) -> Result<T::Real>
    where
        T: Scalar,
    {
        read("var", whole(self).var())
    }

    /// The Euclidean norm of a vector, or the Frobenius norm of a matrix. It overflows or underflows
    /// only if the result does. A batch gives one number; for each item, use `per_item().norm()`.
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    #[doc(alias("nrm2", "norm_2", "frobenius"))]
    fn norm(self) -> Result<T::Real>
    where
        T: Scalar,
    {
        read("norm", whole(self).norm())
    }

    /// The sum of `conj(self)·other` over all entries. `x.conj().dot(&y)` is the product without
    /// conjugation, at the same cost.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let z = vector![c64::new(3.0, 4.0)];
    /// assert_eq!((z.dot(&z)?, z.conj().dot(&z)?), (c64::new(25.0, 0.0), c64::new(-7.0, 24.0)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    #[doc(alias("dotc", "dotu", "vdot"))]
    fn dot<R: Argument<'a, T, D, Kind = K>>(self, other: R) -> Result<T>
    where
        T: Scalar,
    {
        operation("dot", |_| self.expr().tree.conj().times(other.into_tree()).total(Sum).read())
    }

    /// The smallest entry.
    ///
    /// # Errors
    /// Those of [`Expr::eval`], and [`Shape`](crate::Error::Shape) if there are no
    /// entries.
    #[track_caller]
    fn min(self) -> Result<T>
    where
        T: PartialOrd,
    {
        read("min", whole(self).min())
    }

    /// The largest entry.
    ///
    /// # Errors
    /// Those of [`Expr::eval`], and [`Shape`](crate::Error::Shape) if there are no
    /// entries.
    #[track_caller]
    fn max(self) -> Result<T>
    where
        T: PartialOrd,
    {
        read("max", whole(self).max())
    }

    /// The position of the smallest entry. That of the smallest magnitude is `x.abs().argmin()`.
    ///
    /// # Errors
    /// Those of [`Expr::eval`], and [`Shape`](crate::Error::Shape) if there are no
    /// entries.
    #[track_caller]
    #[doc(alias = "iamin")]
    fn argmin(self) -> Result<K::Position>
    where
        T: PartialOrd,
    {
        operation("argmin", |_| position(self.expr().tree, Min, ArgMin)).map(K::position)
    }

    /// The position of the largest entry. That of the largest magnitude is `x.abs().argmax()`.
    ///
    /// # Errors
    /// Those of [`Expr::eval`], and [`Shape`](crate::Error::Shape) if there are no
    /// entries.
    #[track_caller]
    #[doc(alias = "iamax")]
    fn argmax(self) -> Result<K::Position>
    where
        T: PartialOrd,
    {
        operation("argmax", |_| position(self.expr().tree, Max, ArgMax)).map(K::position)
    }
}

impl<'a, T: Element, D: Device, K: Kind, X: IntoExpr<'a, T, D, K>> Reduce<'a, T, D, K> for X {}

fn whole<'a, T, D, K>(x: impl IntoExpr<'a, T, D, K>) -> Along<'a, T, D, One> {
    Along::new(x.expr().tree, None)
}

#[track_caller]
fn read<T: Element, D>(op: &'static str, x: Expr<'_, T, D, One>) -> Result<T> {
    operation(op, |_| x.tree.read())
}

fn position(x: Tree<'_>, extreme: call::Reduce, place: call::Reduce) -> Result<[usize; 3]> {
    let [items, rows, _] = x.dims();
    let (item, entry): (usize, usize) = if items == 1 {
        (0, x.per_item(place).read()?)
    } else {
        let item = x.clone().per_item(extreme).items_as_rows().per_item(place).read()?;
        (item, x.per_item(place).items_as_rows().gather(item, 0.0).read()?)
    };
    Ok([item, entry % rows, entry / rows])
}

/// The rows, columns or items of an expression, waiting for a reduction. The rules of [`Reduce`]
/// hold.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0_f64, 2.0], [3.0, 6.0]];
/// assert_eq!(a.per_col().var().eval()?, vector![1.0, 4.0]);
/// assert_eq!(a.gt(1.0).per_row().count().eval()?, vector![1, 2]);
/// # Ok::<(), Error>(())
/// ```
#[must_use]
pub struct Along<'a, T, D, K> {
    tree: Tree<'a>,
    /// `None` for all entries of all items.
    over: Option<Over>,
    marks: Marks<T, D, K>,
}

impl<T: Element, D, K> Debug for Along<'_, T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Along<{}> of {}", T::DTYPE, describe(self.tree.dims()))
    }
}

fn reduced(x: Tree<'_>, reduce: call::Reduce, over: Option<Over>) -> Tree<'_> {
    match over {
        Some(over) => x.reduce(reduce, over),
        None => x.total(reduce),
    }
}

fn mean(x: Tree<'_>, over: Option<Over>) -> Tree<'_> {
    let [items, rows, cols] = x.dims().map(|n| n as f64);
    let count = match over {
        None => items * rows * cols,
        Some(Over::Item) => rows * cols,
        Some(Over::EachRow) => cols,
        Some(Over::EachCol) => rows,
    };
    reduced(x, Sum, over).unscale(count)
}

fn variance(x: Tree<'_>, over: Option<Over>) -> Tree<'_> {
    let centre = mean(x.clone(), over);
    let centre = match over {
        None => centre.shared().broadcast(),
        Some(Over::Item) => centre.broadcast(),
        Some(Over::EachRow) => centre.broadcast_cols(),
        Some(Over::EachCol) => centre.broadcast_rows(),
    };
    mean((x - centre).unary(Unary::Abs2), over)
}

impl<'a, T, D, K: Kind> Along<'a, T, D, K> {
    fn new(tree: Tree<'a>, over: Option<Over>) -> Self {
        Self { tree, over, marks: PhantomData }
    }

    fn finish<U>(self, f: impl FnOnce(Tree<'a>, Option<Over>) -> Tree<'a>) -> Expr<'a, U, D, K> {
        let result = f(self.tree, self.over);
        Expr::wrap(if self.over == Some(Over::Item) { result.items_as_rows() } else { result })
    }

    fn by<U>(self, reduce: call::Reduce) -> Expr<'a, U, D, K> {
        self.finish(|x, over| reduced(x, reduce, over))
    }
}

impl<'a, T: Element + Add, D, K: Kind> Along<'a, T, D, K> {
    /// The sum of each.
    pub fn sum(self) -> Expr<'a, T, D, K> {
        self.by(Sum)
    }
}

impl<'a, T: Scalar, D, K: Kind> Along<'a, T, D, K> {
    /// The product of each.
    pub fn product(self) -> Expr<'a, T, D, K> {
        self.by(Product)
    }

    /// The mean of each.
    pub fn mean(self) -> Expr<'a, T, D, K> {
        self.finish(mean)
    }

    /// The variance of each, divided by n.
    pub fn var(self) -> Expr<'a, T::Real, D, K> {
        self.finish(|x, over| x.reused(|x| variance(x, over)))
    }

    /// The Euclidean norm of each.
    pub fn norm(self) -> Expr<'a, T::Real, D, K> {
        self.by(Norm)
    }
}

impl<'a, T: Element + PartialOrd, D, K: Kind> Along<'a, T, D, K> {
    /// The smallest entry of each.
    pub fn min(self) -> Expr<'a, T, D, K> {
        self.by(Min)
    }

    /// The largest entry of each.
    pub fn max(self) -> Expr<'a, T, D, K> {
        self.by(Max)
    }

    /// The position of the smallest entry within each.
    pub fn argmin(self) -> Expr<'a, usize, D, K> {
        self.by(ArgMin)
    }

    /// The position of the largest entry within each.
    pub fn argmax(self) -> Expr<'a, usize, D, K> {
        self.by(ArgMax)
    }
}

impl<'a, D, K: Kind> Along<'a, bool, D, K> {
    /// How many entries of each are true.
    pub fn count(self) -> Expr<'a, usize, D, K> {
        self.finish(|x, over| reduced(x.cast(Dtype::Index), Sum, over))
    }

    /// Whether any entry of each is true.
    pub fn any(self) -> Expr<'a, bool, D, K> {
        Expr::wrap(self.count().tree.ne(0.0))
    }

    /// Whether every entry of each is true.
    pub fn all(self) -> Expr<'a, bool, D, K> {
        Expr::wrap(!Self { tree: !self.tree, ..self }.any().tree)
    }
}
