//! The typed expression, and what can become one.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::call::{Binary, Unary};
use orthant_core::{Dtype, Element, Result, Scalar, c64, fail};

use super::Current;
use crate::dense::Marks;
use crate::fusion::{Tree, describe};
use crate::gate::{Raw, operation};
use crate::kind::{Kind, Matrices, One, Two, Zero};
use crate::{Array, Device, Ref, View, ViewMut};

/// An array that has not been computed yet. It borrows its operands for `'a`.
///
/// A mistake in it shows only when it runs. To slice, index, print or factor it, [`eval`](Self::eval)
/// it first.
///
/// ```
/// # use orthant::prelude::*;
/// let (a, x) = (matrix![[1.0, 2.0], [3.0, 4.0]], vector![1.0, 1.0]);
/// assert_eq!((&a * &x + 1.0).eval()?, vector![4.0, 8.0]);
///
/// let misfit = &x + vector![1.0];
/// assert!(matches!(misfit.eval(), Err(Error::Shape { .. })));
/// # Ok::<(), Error>(())
/// ```
#[must_use = "an expression does nothing until it is evaluated or assigned"]
pub struct Expr<'a, T, D, K> {
    pub(crate) tree: Tree<'a>,
    marks: Marks<T, D, K>,
}

impl<'a, T, D, K: Kind> Expr<'a, T, D, K> {
    #[inline]
    pub(crate) fn wrap(tree: Tree<'a>) -> Self {
        Self { tree: if K::RANK == 3 { tree.batched() } else { tree }, marks: PhantomData }
    }

    fn known_below(mut self, below: Option<usize>) -> Self {
        self.tree.below = below;
        self
    }

    pub(super) fn unary<U>(self, f: Unary) -> Expr<'a, U, D, K> {
        Expr::wrap(self.tree.unary(f))
    }

    pub(super) fn binary<U, J: Kind>(self, f: Binary, other: Tree<'a>) -> Expr<'a, U, D, J> {
        Expr::wrap(self.tree.binary(f, other))
    }
}

impl<T: Element, D: Device, K: Kind> Expr<'_, T, D, K> {
    /// Computes the expression into a new array, on the device of its leftmost operand.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) or
    /// [`Error::DeviceMismatch`](crate::Error::DeviceMismatch) if operands do not fit,
    /// [`Error::OutOfRange`](crate::Error::OutOfRange) for a bad index, and
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) where a step's documentation says so.
    #[track_caller]
    pub fn eval(self) -> Result<Array<T, D, K>> {
        let below = self.tree.below;
        Ok(Array::wrap(operation("eval", |_| self.tree.eval())?).known_below(below))
    }

    /// The complex conjugate.
    pub fn conj(self) -> Self
    where
        T: Scalar,
    {
        self.unary(Unary::Conj)
    }
}

impl<T: Element, D: Device, K: Matrices> Expr<'_, T, D, K> {
    /// The transpose.
    pub fn t(self) -> Self {
        Self::wrap(self.tree.t())
    }

    /// The conjugate transpose.
    pub fn adjoint(self) -> Self
    where
        T: Scalar,
    {
        self.t().conj()
    }
}

impl<'a, T: Element, D: Device> Expr<'a, T, D, One> {
    /// The vector as a matrix of one column.
    pub fn as_col(self) -> Expr<'a, T, D, Two> {
        Expr::wrap(self.tree)
    }

    /// The vector as a matrix of one row.
    pub fn as_row(self) -> Expr<'a, T, D, Two> {
        self.as_col().t()
    }
}

impl<T, D, K> Clone for Expr<'_, T, D, K> {
    fn clone(&self) -> Self {
        Self { tree: self.tree.clone(), marks: PhantomData }
    }
}

impl<T: Element, D, K> Debug for Expr<'_, T, D, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tree.check() {
            Ok(()) => write!(f, "Expr<{}> {}", T::DTYPE, describe(self.tree.dims())),
            Err(error) => write!(f, "Expr<{}> that fails: {error}", T::DTYPE),
        }
    }
}

mod sealed {
    /// It has the parameters, or a type of another crate among them would allow an impl there.
    pub trait Sealed<T, D, K> {}
}

/// A borrowed array or an expression. The traits of this module give their methods to all of these.
///
/// ```
/// # use orthant::prelude::*;
/// let x = vector![1.0, 2.0];
/// let total = (0..3).fold(x.expr(), |sum, _| sum + &x);
/// assert_eq!(total.eval()?, vector![4.0, 8.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// This trait is sealed.
pub trait IntoExpr<'a, T, D, K>: Sized + sealed::Sealed<T, D, K> {
    /// The same values as an expression.
    fn expr(self) -> Expr<'a, T, D, K>;
}

/// What can stand on the right of an operator: an array, an expression, or a number.
///
/// This trait is sealed.
pub trait Argument<'a, T, D> {
    /// Its [kind](crate::kind).
    type Kind;

    #[doc(hidden)]
    const IS_NUMBER: bool = false;
    #[doc(hidden)]
    fn into_tree(self) -> Tree<'a>;
}

impl<'a, T: Element, D> Argument<'a, T, D> for T {
    type Kind = Zero;
    const IS_NUMBER: bool = true;

    fn into_tree(self) -> Tree<'a> {
        number(self.widen(), T::DTYPE)
    }
}

/// Engines take numbers in double precision, which would round a large index.
fn number<'a>(value: c64, dtype: Dtype) -> Tree<'a> {
    let tree = Tree::constant(value, dtype);
    if dtype == Dtype::Index && value.re >= (1_u64 << f64::MANTISSA_DIGITS) as f64 {
        let detail = "an index that stands as a number must be below 2^53";
        return tree.refused(fail::invalid_argument("expression", detail));
    }
    tree
}

/// An owned array has no [`IntoExpr`], or `a.exp()` would consume `a`.
impl<'a, T, D, K: Kind> Argument<'a, T, D> for Array<T, D, K> {
    type Kind = K;

    fn into_tree(self) -> Tree<'a> {
        let below = self.below;
        Expr::<T, D, K>::wrap(self.into_tensor().into()).known_below(below).tree
    }
}

fn leaf<T, D, K: Kind>(x: Raw<'_>) -> Expr<'_, T, D, K> {
    Expr::wrap(x.into())
}

macro_rules! operands {
    ($($Operand:ty => |$x:ident| $expr:expr,)*) => {$(
        impl<'a, T, D, K: Kind> sealed::Sealed<T, D, K> for $Operand {}

        impl<'a, T, D, K: Kind> IntoExpr<'a, T, D, K> for $Operand {
            fn expr(self) -> Expr<'a, T, D, K> {
                let $x = self;
                $expr
            }
        }

        impl<'a, T, D, K: Kind> Argument<'a, T, D> for $Operand {
            type Kind = K;

            fn into_tree(self) -> Tree<'a> {
                self.expr().tree
            }
        }
    )*};
}

operands! {
    &'a Array<T, D, K> => |x| leaf(x.raw()).known_below(x.below),
    &'a Ref<T, D, K> => |x| leaf(x.raw()),
    &&'a Ref<T, D, K> => |x| leaf(x.raw()),
    View<'a, T, D, K> => |x| leaf(x.into_raw()),
    &View<'a, T, D, K> => |x| leaf(x.into_raw()),
    &'a ViewMut<'_, T, D, K> => |x| leaf(x.raw()),
    Expr<'a, T, D, K> => |x| x,
    &Expr<'a, T, D, K> => |x| x.clone(),
    Current<'a, T, D, K> => |x| Expr::wrap(Tree::target(x.operand)),
    &Current<'a, T, D, K> => |x| Expr::wrap(Tree::target(x.operand)),
}
