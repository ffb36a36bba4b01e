//! `+`, `-`, `*` and `/` on arrays and expressions, and `&`, `|` and `!` on masks.

// The macros declare a second lifetime that only some operands have.
#![allow(clippy::extra_unused_lifetimes)]

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use orthant_core::Scalar;
use orthant_core::call::Binary;

use super::{Argument, Current, Expr, Joined, Product};
use crate::fusion::Tree;
use crate::kind::{Join, Kind, Times};
use crate::{Array, Device, Ref, View, ViewMut};

fn tree<'a, T, D>(x: impl Argument<'a, T, D>) -> Tree<'a> {
    x.into_tree()
}

/// An element-wise operator, for any element type or for one.
macro_rules! joining {
    ($Op:ident $method:ident $f:ident, $Left:ty, $T:ty $(, $G:ident)?) => {
        impl<'a, 'b, $($G: Scalar,)? D: Device, K, R> $Op<R> for $Left
        where
            R: Argument<'a, $T, D>,
            K: Join<R::Kind>,
        {
            type Output = Expr<'a, $T, D, Joined<K, R::Kind>>;

            fn $method(self, other: R) -> Self::Output {
                Expr::wrap(tree::<$T, D>(self).binary(Binary::$f, other.into_tree()))
            }
        }
    };
}

/// An owned array on the left, which the expression keeps.
macro_rules! owning {
    ($life:lifetime, $generics:tt, $Right:ty, $($Op:ident $method:ident),*) => {
        $(owning!(@one $life, $generics, $Right, $Op $method);)*
    };
    (@one $life:lifetime, [$($generics:tt)*], $Right:ty, $Op:ident $method:ident) => {
        impl<$($generics)* T: Scalar, D: Device, J: Kind> $Op<$Right> for Array<T, D, J>
        where
            Expr<$life, T, D, J>: $Op<$Right>,
        {
            type Output = <Expr<$life, T, D, J> as $Op<$Right>>::Output;

            fn $method(self, other: $Right) -> Self::Output {
                Expr::<$life, T, D, J>::wrap(tree::<T, D>(self)).$method(other)
            }
        }
    };
}

owning!('static, [], T, Add add, Sub sub, Mul mul, Div div);
owning!('static, [K,], Array<T, D, K>, Add add, Sub sub, Mul mul);

impl<T: Scalar, D: Device, K: Kind> Neg for Array<T, D, K> {
    type Output = Expr<'static, T, D, K>;

    fn neg(self) -> Self::Output {
        Expr::wrap(-tree::<T, D>(self))
    }
}

/// Every operator, for each way to hold scalars on the left, and the same way to hold a mask.
macro_rules! operators {
    ($($Left:ty, $Mask:ty;)*) => {$(
        joining!(Add add Add, $Left, T, T);
        joining!(Sub sub Sub, $Left, T, T);
        owning!('a, ['a, 'b, K,], $Left, Add add, Sub sub, Mul mul);
        joining!(BitAnd bitand And, $Mask, bool);
        joining!(BitOr bitor Or, $Mask, bool);

        impl<'a, 'b, T: Scalar, D: Device, K, R> Mul<R> for $Left
        where
            R: Argument<'a, T, D>,
            K: Times<R::Kind>,
        {
            type Output = Expr<'a, T, D, Product<K, R::Kind>>;

            fn mul(self, other: R) -> Self::Output {
                let (left, right) = (tree::<T, D>(self), other.into_tree());
                Expr::wrap(if R::IS_NUMBER { left.times(right) } else { left.matmul(right) })
            }
        }

        impl<'a, 'b, T: Scalar, D: Device, K: Kind> Mul<$Left> for f64 {
            type Output = Expr<'a, T, D, K>;

            fn mul(self, array: $Left) -> Self::Output {
                Expr::wrap(tree::<T, D>(array).scale(self))
            }
        }

        impl<'a, 'b, T: Scalar, D: Device, K: Kind> Div<T> for $Left {
            type Output = Expr<'a, T, D, K>;

            fn div(self, divisor: T) -> Self::Output {
                Expr::wrap(tree::<T, D>(self).over_each(tree::<T, D>(divisor)))
            }
        }

        impl<'a, 'b, T: Scalar, D: Device, K: Kind> Neg for $Left {
            type Output = Expr<'a, T, D, K>;

            fn neg(self) -> Self::Output {
                Expr::wrap(-tree::<T, D>(self))
            }
        }

        impl<'a, 'b, D: Device, K: Kind> Not for $Mask {
            type Output = Expr<'a, bool, D, K>;

            fn not(self) -> Self::Output {
                Expr::wrap(!tree::<bool, D>(self))
            }
        }
    )*};
}

operators! {
    &'a Array<T, D, K>, &'a Array<bool, D, K>;
    &'a Ref<T, D, K>, &'a Ref<bool, D, K>;
    &'b &'a Ref<T, D, K>, &'b &'a Ref<bool, D, K>;
    View<'a, T, D, K>, View<'a, bool, D, K>;
    &'b View<'a, T, D, K>, &'b View<'a, bool, D, K>;
    &'a ViewMut<'b, T, D, K>, &'a ViewMut<'b, bool, D, K>;
    Expr<'a, T, D, K>, Expr<'a, bool, D, K>;
    &'b Expr<'a, T, D, K>, &'b Expr<'a, bool, D, K>;
    Current<'a, T, D, K>, Current<'a, bool, D, K>;
    &'b Current<'a, T, D, K>, &'b Current<'a, bool, D, K>;
}
