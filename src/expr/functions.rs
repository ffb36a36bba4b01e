//! Element-wise functions of real and complex arrays.

use orthant_core::Scalar;
use orthant_core::call::{Binary, Unary};

use super::{Argument, Expr, IntoExpr, Joined};
use crate::Device;
use crate::kind::{Join, Kind};

/// Functions of each entry of a real or complex array or expression.
///
/// Edge values and branch cuts are those of C99, and a real argument outside the domain gives NaN.
/// `docs/accuracy.md` states each function's error. A second operand is an array of the same shape,
/// a broadcast or a number.
///
/// ```
/// # use orthant::prelude::*;
/// let x = vector![0.0, 4.0];
/// assert_eq!((x.sqrt() + x.mul_elem(&x)).eval()?, vector![0.0, 18.0]);
/// # Ok::<(), Error>(())
/// ```
#[allow(clippy::wrong_self_convention)]
pub trait Functions<'a, T: Scalar, D: Device, K: Kind>: IntoExpr<'a, T, D, K> {
    /// The product, entry by entry.
    #[doc(alias = "hadamard")]
    fn mul_elem<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Mul, other.into_tree())
    }

    /// The quotient, entry by entry.
    #[doc(alias = "linear_frac")]
    fn div_elem<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Div, other.into_tree())
    }

    /// `x` to the power `exponent`.
    fn pow<R: Argument<'a, T, D>>(self, exponent: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Pow, exponent.into_tree())
    }

    /// `x` times a real number, also for complex entries.
    #[doc(alias = "scal")]
    fn scale(self, factor: T::Real) -> Expr<'a, T, D, K> {
        self.expr().binary(Binary::Scale, Argument::<T::Real, D>::into_tree(factor))
    }

    /// `x²`.
    #[doc(alias = "sqr")]
    fn square(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Square)
    }

    /// `1 / x`.
    fn recip(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Recip)
    }

    /// `x / |x|`, and zero for zero.
    fn sign(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Sign)
    }

    /// The square root.
    fn sqrt(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Sqrt)
    }

    /// `1 / sqrt(x)`.
    #[doc(alias = "rsqrt")]
    fn inv_sqrt(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::InvSqrt)
    }

    /// `eˣ`.
    fn exp(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Exp)
    }

    /// `2ˣ`.
    fn exp2(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Exp2)
    }

    /// `10ˣ`.
    fn exp10(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Exp10)
    }

    /// `eˣ − 1`, accurate near zero.
    #[doc(alias = "expm1")]
    fn exp_m1(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Expm1)
    }

    /// The natural logarithm.
    #[doc(alias = "log")]
    fn ln(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Ln)
    }

    /// The logarithm to base 2.
    fn log2(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Log2)
    }

    /// The logarithm to base 10.
    fn log10(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Log10)
    }

    /// `ln(1 + x)`, accurate near zero.
    #[doc(alias = "log1p")]
    fn ln_1p(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Ln1p)
    }

    /// The sine.
    fn sin(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Sin)
    }

    /// The cosine.
    fn cos(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Cos)
    }

    /// The tangent.
    fn tan(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Tan)
    }

    /// The inverse sine.
    fn asin(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Asin)
    }

    /// The inverse cosine.
    fn acos(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Acos)
    }

    /// The inverse tangent.
    fn atan(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Atan)
    }

    /// The hyperbolic sine.
    fn sinh(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Sinh)
    }

    /// The hyperbolic cosine.
    fn cosh(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Cosh)
    }

    /// The hyperbolic tangent.
    fn tanh(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Tanh)
    }

    /// The inverse hyperbolic sine.
    fn asinh(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Asinh)
    }

    /// The inverse hyperbolic cosine.
    fn acosh(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Acosh)
    }

    /// The inverse hyperbolic tangent.
    fn atanh(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Atanh)
    }

    /// The sine and the cosine. Each is evaluated on its own.
    #[doc(alias = "sincos")]
    fn sin_cos(self) -> (Expr<'a, T, D, K>, Expr<'a, T, D, K>) {
        let x = self.expr();
        (x.clone().sin(), x.cos())
    }

    /// The magnitude.
    fn abs(self) -> Expr<'a, T::Real, D, K> {
        self.expr().unary(Unary::Abs)
    }

    /// The squared magnitude.
    fn abs2(self) -> Expr<'a, T::Real, D, K> {
        self.expr().unary(Unary::Abs2)
    }

    /// The real part.
    fn re(self) -> Expr<'a, T::Real, D, K> {
        self.expr().unary(Unary::Re)
    }

    /// The imaginary part.
    fn im(self) -> Expr<'a, T::Real, D, K> {
        self.expr().unary(Unary::Im)
    }

    /// The angle in the complex plane, from −π to π.
    fn arg(self) -> Expr<'a, T::Real, D, K> {
        self.expr().unary(Unary::Arg)
    }

    /// True where no part is NaN or infinite.
    fn is_finite(self) -> Expr<'a, bool, D, K> {
        self.expr().unary(Unary::IsFinite)
    }

    /// True where a part is NaN.
    fn is_nan(self) -> Expr<'a, bool, D, K> {
        self.expr().unary(Unary::IsNan)
    }
}

impl<'a, T: Scalar, D: Device, K: Kind, X: IntoExpr<'a, T, D, K>> Functions<'a, T, D, K> for X {}
