//! Element-wise functions of real arrays.

use orthant_core::Real;
use orthant_core::call::{Binary, Unary};

use super::{Argument, Expr, IntoExpr, Joined};
use crate::Device;
use crate::fusion::Tree;
use crate::kind::{Join, Kind};

/// Functions of each entry that only real numbers have. The rules of
/// [`Functions`](super::Functions) hold.
///
/// ```
/// # use orthant::prelude::*;
/// let x = vector![-2.0, 0.0, 3.0];
/// assert_eq!(x.clamp(-1.0, 1.0).eval()?, vector![-1.0, 0.0, 1.0]);
/// assert_eq!(x.norm_cdf().eval()?[1], 0.5);
/// # Ok::<(), Error>(())
/// ```
pub trait RealFunctions<'a, T: Real, D: Device, K: Kind>: IntoExpr<'a, T, D, K> {
    /// The cube root.
    fn cbrt(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Cbrt)
    }

    /// `1 / cbrt(x)`.
    fn inv_cbrt(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::InvCbrt)
    }

    /// `cbrt(x)²`.
    fn pow2o3(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Pow2o3)
    }

    /// `sqrt(x)³`.
    fn pow3o2(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Pow3o2)
    }

    /// The error function.
    fn erf(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Erf)
    }

    /// `1 − erf(x)`, accurate in the tail.
    fn erfc(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Erfc)
    }

    /// The inverse of [`erf`](Self::erf).
    fn erf_inv(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::ErfInv)
    }

    /// The inverse of [`erfc`](Self::erfc).
    fn erfc_inv(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::ErfcInv)
    }

    /// The distribution function of the standard normal distribution.
    #[doc(alias = "cdf_norm")]
    fn norm_cdf(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::NormCdf)
    }

    /// The inverse of [`norm_cdf`](Self::norm_cdf).
    #[doc(alias = "probit")]
    fn norm_cdf_inv(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::NormCdfInv)
    }

    /// The gamma function.
    fn gamma(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Gamma)
    }

    /// `ln |gamma(x)|`.
    #[doc(alias = "lgamma")]
    fn ln_gamma(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::LnGamma)
    }

    /// The nearest integer below.
    fn floor(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Floor)
    }

    /// The nearest integer above.
    fn ceil(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Ceil)
    }

    /// The nearest integer towards zero.
    fn trunc(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Trunc)
    }

    /// The nearest integer, with ties away from zero.
    fn round(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Round)
    }

    /// `x − trunc(x)`, and zero for an infinity.
    #[doc(alias = "frac")]
    fn fract(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Fract)
    }

    /// `1 / (1 + e⁻ˣ)`.
    #[doc(alias = "logistic")]
    fn sigmoid(self) -> Expr<'a, T, D, K> {
        self.expr().unary(Unary::Sigmoid)
    }

    /// The remainder from the quotient rounded towards zero, as by `%`.
    fn fmod<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Rem, other.into_tree())
    }

    /// The remainder from the nearest quotient.
    #[doc(alias = "frem")]
    fn remainder<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Remainder, other.into_tree())
    }

    /// The smaller; NaN if either is.
    #[doc(alias = "minimum")]
    fn min_elem<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Min, other.into_tree())
    }

    /// The larger; NaN if either is.
    #[doc(alias = "maximum")]
    fn max_elem<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Max, other.into_tree())
    }

    /// The smaller, ignoring one NaN.
    fn fmin<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::FMin, other.into_tree())
    }

    /// The larger, ignoring one NaN.
    fn fmax<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::FMax, other.into_tree())
    }

    /// The angle of the point (`other`, `self`).
    fn atan2<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Atan2, other.into_tree())
    }

    /// `sqrt(x² + other²)`, which is out of range only if the result is.
    fn hypot<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Hypot, other.into_tree())
    }

    /// `x` with the sign of `other`.
    fn copysign<R: Argument<'a, T, D>>(self, other: R) -> Expr<'a, T, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::CopySign, other.into_tree())
    }

    /// The complex number `x + i·im`.
    #[doc(alias = "complex")]
    fn with_im<R: Argument<'a, T, D>>(self, im: R) -> Expr<'a, T::Complex, D, Joined<K, R::Kind>>
    where
        K: Join<R::Kind>,
    {
        self.expr().binary(Binary::Complex, im.into_tree())
    }

    /// The whole and the fractional part, `(trunc, fract)`: the reverse of NumPy's order. Each is
    /// evaluated on its own.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let x = vector![2.25_f64, -1.5];
    /// let (whole, fraction) = x.modf();
    /// assert_eq!((whole.eval()?, fraction.eval()?), (vector![2.0, -1.0], vector![0.25, -0.5]));
    /// # Ok::<(), Error>(())
    /// ```
    fn modf(self) -> (Expr<'a, T, D, K>, Expr<'a, T, D, K>) {
        let x = self.expr();
        (x.clone().trunc(), x.fract())
    }

    /// The nearest value from `low` to `high`. NaN stays NaN. If `low` is not at most `high`, the
    /// expression gives [`Error::InvalidArgument`](crate::Error::InvalidArgument).
    #[doc(alias = "clip")]
    fn clamp(self, low: T, high: T) -> Expr<'a, T, D, K> {
        let clamped = self.expr().tree.max(low.to_f64()).min(high.to_f64());
        if low <= high {
            return Expr::wrap(clamped);
        }
        let detail = format!("`low` is {low}, which is not at most `high`, {high}");
        Expr::wrap(clamped.refused(orthant_core::fail::invalid_argument("clamp", detail)))
    }

    /// `max(x, 0)`.
    #[doc(alias = "ramp")]
    fn relu(self) -> Expr<'a, T, D, K> {
        Expr::wrap(self.expr().tree.max(0.0))
    }

    /// `x`, or `slope·x` where `x` is negative. A `slope` of zero gives [`relu`](Self::relu).
    fn leaky_relu(self, slope: T) -> Expr<'a, T, D, K> {
        if slope == T::zero() {
            return self.relu();
        }
        Expr::wrap(where_negative(self.expr().tree, |x| x.times(slope.to_f64())))
    }

    /// `x`, or `alpha·(eˣ − 1)` where `x` is negative.
    fn elu(self, alpha: T) -> Expr<'a, T, D, K> {
        Expr::wrap(where_negative(self.expr().tree, |x| {
            x.unary(Unary::Expm1).times(alpha.to_f64())
        }))
    }
}

impl<'a, T: Real, D: Device, K: Kind, X: IntoExpr<'a, T, D, K>> RealFunctions<'a, T, D, K> for X {}

fn where_negative<'a>(x: Tree<'a>, f: impl FnOnce(Tree<'a>) -> Tree<'a>) -> Tree<'a> {
    x.reused(|x| x.clone().lt(0.0).select(f(x.clone()), x))
}
