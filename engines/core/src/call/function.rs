//! The functions that a [`Map`](super::Map) can apply, and their types.
//!
//! Edge values and the branch cuts of complex functions follow C99.

use crate::Dtype;

/// A function of one value. [`result`](Self::result) says which types it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// `−x`; also for `Index`.
    Neg,
    /// `x²`.
    Square,
    /// `1 / x`.
    Recip,
    /// The conjugate.
    Conj,
    /// `x / |x|`, and zero for zero.
    Sign,
    /// The square root.
    Sqrt,
    /// `1 / sqrt(x)`.
    InvSqrt,
    /// `eˣ`.
    Exp,
    /// `2ˣ`.
    Exp2,
    /// `10ˣ`.
    Exp10,
    /// `eˣ − 1`.
    Expm1,
    /// The natural logarithm.
    Ln,
    /// The logarithm to base 2.
    Log2,
    /// The logarithm to base 10.
    Log10,
    /// `ln(1 + x)`.
    Ln1p,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The tangent.
    Tan,
    /// The inverse sine.
    Asin,
    /// The inverse cosine.
    Acos,
    /// The inverse tangent.
    Atan,
    /// The hyperbolic sine.
    Sinh,
    /// The hyperbolic cosine.
    Cosh,
    /// The hyperbolic tangent.
    Tanh,
    /// The inverse hyperbolic sine.
    Asinh,
    /// The inverse hyperbolic cosine.
    Acosh,
    /// The inverse hyperbolic tangent.
    Atanh,
    /// The magnitude.
    Abs,
    /// The squared magnitude.
    Abs2,
    /// The real part.
    Re,
    /// The imaginary part.
    Im,
    /// The angle, in [−π, π].
    Arg,
    /// `floor(log2(max(|re|, |im|)))`, exact also for subnormal numbers; zero for zero, NaN and infinities.
    Exponent,
    /// Whether no part is NaN or infinite.
    IsFinite,
    /// Whether a part is NaN.
    IsNan,
    /// The cube root.
    Cbrt,
    /// `1 / cbrt(x)`.
    InvCbrt,
    /// `cbrt(x)²`.
    Pow2o3,
    /// `sqrt(x)³`.
    Pow3o2,
    /// The error function.
    Erf,
    /// `1 − erf(x)`.
    Erfc,
    /// The inverse of `Erf`.
    ErfInv,
    /// The inverse of `Erfc`.
    ErfcInv,
    /// The standard normal distribution function.
    NormCdf,
    /// The inverse of `NormCdf`.
    NormCdfInv,
    /// The gamma function.
    Gamma,
    /// `ln |gamma(x)|`.
    LnGamma,
    /// The nearest integer below.
    Floor,
    /// The nearest integer above.
    Ceil,
    /// The nearest integer towards zero.
    Trunc,
    /// The nearest integer, with ties away from zero.
    Round,
    /// `x − trunc(x)` with the sign of `x`, and zero for infinities.
    Fract,
    /// `1 / (1 + e⁻ˣ)`.
    Sigmoid,
    /// The opposite.
    Not,
}

impl Unary {
    /// The type of the result, if the function takes an `x`.
    pub fn result(self, x: Dtype) -> Option<Dtype> {
        use Unary::*;
        match self {
            Neg => (x != Dtype::Bool).then_some(x),
            Square | Recip | Conj | Sign | Sqrt | InvSqrt | Exp | Exp2 | Exp10 | Expm1 | Ln
            | Log2 | Log10 | Ln1p | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh
            | Asinh | Acosh | Atanh => x.is_scalar().then_some(x),
            Abs | Abs2 | Re | Im | Arg | Exponent => x.is_scalar().then_some(x.real()),
            IsFinite | IsNan => x.is_scalar().then_some(Dtype::Bool),
            Cbrt | InvCbrt | Pow2o3 | Pow3o2 | Erf | Erfc | ErfInv | ErfcInv | NormCdf
            | NormCdfInv | Gamma | LnGamma | Floor | Ceil | Trunc | Round | Fract | Sigmoid => {
                x.is_real().then_some(x)
            }
            Not => (x == Dtype::Bool).then_some(x),
        }
    }
}

/// A function of two values. `Index` arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// `x + y`.
    Add,
    /// `x − y`.
    Sub,
    /// `x · y`.
    Mul,
    /// `x / y`. Complex division is out of range only if the result is. `Index` truncates, and gives zero for a zero `y`.
    Div,
    /// `xʸ`.
    Pow,
    /// `x · y` for a real `y`, part by part.
    Scale,
    /// `x / y` for a real `y`, part by part.
    Unscale,
    /// `x · 2ʸ` for a whole real `y` of any size, part by part and rounded once.
    Ldexp,
    /// C's `fmod`. `Index` gives zero for a zero `y`.
    Rem,
    /// The smaller; NaN if either is.
    Min,
    /// The larger; NaN if either is.
    Max,
    /// IEEE's remainder, from the nearest quotient.
    Remainder,
    /// The smaller, ignoring one NaN.
    FMin,
    /// The larger, ignoring one NaN.
    FMax,
    /// The angle of the point (`y`, `x`).
    Atan2,
    /// `sqrt(x² + y²)`.
    Hypot,
    /// `x` with the sign of `y`.
    CopySign,
    /// `x + i·y`.
    Complex,
    /// `x < y`.
    Lt,
    /// `x ≤ y`.
    Le,
    /// `x = y`.
    Eq,
    /// `x ≠ y`, which NaN is to anything.
    Ne,
    /// Both.
    And,
    /// Either.
    Or,
}

impl Binary {
    /// The type of the result, if the function takes an `x` and a `y`.
    pub fn result(self, x: Dtype, y: Dtype) -> Option<Dtype> {
        use Binary::*;
        let ordered = x.is_real() || x == Dtype::Index;
        match self {
            Scale | Unscale | Ldexp => (x.is_scalar() && y == x.real()).then_some(x),
            _ if x != y => None,
            Add | Sub | Mul | Div => (x != Dtype::Bool).then_some(x),
            Pow => x.is_scalar().then_some(x),
            Rem | Min | Max => ordered.then_some(x),
            Remainder | FMin | FMax | Atan2 | Hypot | CopySign => x.is_real().then_some(x),
            Complex => x.is_real().then_some(x.complex()),
            Lt | Le => ordered.then_some(Dtype::Bool),
            Eq | Ne => Some(Dtype::Bool),
            And | Or => (x == Dtype::Bool).then_some(x),
        }
    }
}
