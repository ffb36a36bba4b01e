//! Comparisons, masks and casts.

use orthant_core::call::{self, Binary};
use orthant_core::{Dtype, Element, Result, fail};

use super::{Argument, Expr, IntoExpr, Joined};
use crate::Device;
use crate::fusion::Tree;
use crate::gate::operation;
use crate::kind::{Join, Kind};

/// Comparisons and casts of each entry, for scalars, indices and masks alike.
///
/// A comparison gives a mask, which has the methods of [`Masks`] and the operators `&`, `|` and `!`.
/// NaN is unequal to everything, and neither less nor greater. Indices are ordered and cast as
/// `isize`, here and in sorts and reductions, and one that stands as a number must be below 2⁵³.
///
/// ```
/// # use orthant::prelude::*;
/// let x = vector![1.0, 2.0, f64::NAN];
/// assert_eq!(x.ge(2.0).eval()?, vector![false, true, false]);
/// assert_eq!(x.differs(&x).eval()?, vector![false, false, true]);
/// # Ok::<(), Error>(())
/// ```
pub trait Compare<'a, T: Element, D: Device, K: Kind>: IntoExpr<'a, T, D, K> {
    /// True where the entries are equal.
    fn equals<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, bool, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Eq, other.into_tree())
    }

    /// True where the entries are not equal.
    fn differs<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, bool, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Ne, other.into_tree())
    }

    /// True where the entry is less than `other`.
    fn lt<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, bool, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
        T: PartialOrd,
    {
        Expr::wrap(ordered(self.expr().tree).lt(ordered(other.into_tree())))
    }

    /// True where the entry is at most `other`.
    fn le<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, bool, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
        T: PartialOrd,
    {
        Expr::wrap(ordered(self.expr().tree).le(ordered(other.into_tree())))
    }

    /// True where the entry is greater than `other`.
    fn gt<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, bool, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
        T: PartialOrd,
    {
        Expr::wrap(ordered(self.expr().tree).gt(ordered(other.into_tree())))
    }

    /// True where the entry is at least `other`.
    fn ge<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, bool, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
        T: PartialOrd,
    {
        Expr::wrap(ordered(self.expr().tree).ge(ordered(other.into_tree())))
    }

    /// The entries in another type, rounded as by `as`. A mask becomes zeros and ones.
    ///
    /// Dropping an imaginary part gives [`Error::InvalidArgument`](crate::Error::InvalidArgument):
    /// take [`re`](super::Functions::re) or [`abs`](super::Functions::abs) first.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(vector![0.5_f64].cast::<c32>().eval()?, vector![c32::new(0.5, 0.0)]);
    /// # Ok::<(), Error>(())
    /// ```
    fn cast<U: Element>(self) -> Expr<'a, U, D, K> {
        Expr::wrap(cast(self.expr().tree, U::DTYPE))
    }
}

impl<'a, T: Element, D: Device, K: Kind, X: IntoExpr<'a, T, D, K>> Compare<'a, T, D, K> for X {}

/// `false` is less than `true`.
fn ordered(x: Tree<'_>) -> Tree<'_> {
    if x.dtype() == Dtype::Bool { x.cast(Dtype::Index) } else { x }
}

fn cast(x: Tree<'_>, to: Dtype) -> Tree<'_> {
    match x.dtype() {
        from if from.is_complex() && (to.is_real() || to == Dtype::Index) => {
            let detail = format!("{from} to {to} would drop the imaginary part; use `re` or `abs`");
            x.refused(fail::invalid_argument("cast", detail))
        }
        from if from.is_real() && to == Dtype::Index => x.cast(to).max(0.0),
        _ => x.cast(to),
    }
}

/// What a mask, an array or expression of `bool`, can do.
///
/// ```
/// # use orthant::prelude::*;
/// let x = vector![1.0, f64::NAN, -3.0];
/// assert_eq!(x.is_finite().select(&x, 0.0).eval()?, vector![1.0, 0.0, -3.0]);
/// assert_eq!((x.gt(0.0) | x.is_nan()).count()?, 2);
/// # Ok::<(), Error>(())
/// ```
pub trait Masks<'a, D: Device, K: Kind>: IntoExpr<'a, bool, D, K> {
    /// `yes` where the mask is true, otherwise `no`. A NaN that is not chosen has no effect.
    #[doc(alias = "where")]
    #[allow(clippy::type_complexity)]
    fn select<T: Element, Y: Argument<'a, T, D>, N: Argument<'a, T, D>>(
        self,
        yes: Y,
        no: N,
    ) -> Expr<'a, T, D, Joined<Joined<K, Y::Kind>, N::Kind>>
    where
        K: Join<Y::Kind, Output: Join<N::Kind>>,
    {
        Expr::wrap(self.expr().tree.select(yes.into_tree(), no.into_tree()))
    }

    /// Whether any entry is true.
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    fn any(self) -> Result<bool> {
        operation("any", |_| self.expr().tree.any())
    }

    /// Whether every entry is true.
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    fn all(self) -> Result<bool> {
        operation("all", |_| Ok(!(!self.expr().tree).any()?))
    }

    /// How many entries are true.
    ///
    /// # Errors
    /// Those of [`Expr::eval`].
    #[track_caller]
    fn count(self) -> Result<usize> {
        operation("count", |_| self.expr().tree.cast(Dtype::Index).total(call::Reduce::Sum).read())
    }
}

impl<'a, D: Device, K: Kind, X: IntoExpr<'a, bool, D, K>> Masks<'a, D, K> for X {}
