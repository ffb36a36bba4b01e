// The functions of a map, named as in `Unary` and `Binary`. The elementary functions of complex
// numbers are in complex.cu.

namespace fn {

template <class T> INLINE T Neg(T x) { return -x; }
INLINE i64 Neg(i64 x) { return i64(0 - u64(x)); }
template <class T> INLINE T Square(T x) { return x * x; }
template <class T> INLINE T Recip(T x) { return cast<T>(1.0) / x; }
template <class T> INLINE T Conj(T x) { return conj(x); }
template <class R> INLINE R Abs(R x) { return fabs(x); }
template <class R> INLINE R Abs(Complex<R> z) { return hypot(z.re, z.im); }
template <class T> INLINE RealOf<T> Abs2(T x) { return abs2(x); }
template <class T> INLINE RealOf<T> Re(T x) { return re(x); }
template <class T> INLINE RealOf<T> Im(T x) { return im(x); }
template <class T> INLINE RealOf<T> Arg(T x) { return atan2(im(x), re(x)); }
template <class T> INLINE RealOf<T> Exponent(T x) { return exponent_of(x); }
template <class T> INLINE bool IsFinite(T x) { return all_finite(x); }
template <class T> INLINE bool IsNan(T x) { return isnan(re(x)) || isnan(im(x)); }
INLINE bool Not(bool x) { return !x; }

template <class R> INLINE R Sign(R x) { return x > 0 ? R(1) : x < 0 ? R(-1) : x; }
template <class R> INLINE R Sqrt(R x) { return sqrt(x); }
template <class R> INLINE R InvSqrt(R x) { return R(1) / sqrt(x); }
template <class R> INLINE R Exp(R x) { return exp(x); }
template <class R> INLINE R Exp2(R x) { return exp2(x); }
template <class R> INLINE R Exp10(R x) { return exp10(x); }
template <class R> INLINE R Expm1(R x) { return expm1(x); }
template <class R> INLINE R Ln(R x) { return log(x); }
template <class R> INLINE R Log2(R x) { return log2(x); }
template <class R> INLINE R Log10(R x) { return log10(x); }
template <class R> INLINE R Ln1p(R x) { return log1p(x); }
template <class R> INLINE R Sin(R x) { return sin(x); }
template <class R> INLINE R Cos(R x) { return cos(x); }
template <class R> INLINE R Tan(R x) { return tan(x); }
template <class R> INLINE R Asin(R x) { return asin(x); }
template <class R> INLINE R Acos(R x) { return acos(x); }
template <class R> INLINE R Atan(R x) { return atan(x); }
template <class R> INLINE R Sinh(R x) { return sinh(x); }
template <class R> INLINE R Cosh(R x) { return cosh(x); }
template <class R> INLINE R Tanh(R x) { return tanh(x); }
template <class R> INLINE R Asinh(R x) { return asinh(x); }
template <class R> INLINE R Acosh(R x) { return acosh(x); }
template <class R> INLINE R Atanh(R x) { return atanh(x); }
template <class R> INLINE R Cbrt(R x) { return cbrt(x); }
template <class R> INLINE R InvCbrt(R x) { return rcbrt(x); }
template <class R> INLINE R Pow2o3(R x) { return Square(cbrt(x)); }
template <class R> INLINE R Pow3o2(R x) { return sqrt(x) * x; }
template <class R> INLINE R Erf(R x) { return erf(x); }
template <class R> INLINE R Erfc(R x) { return erfc(x); }
template <class R> INLINE R ErfInv(R x) { return erfinv(x); }
template <class R> INLINE R ErfcInv(R x) { return erfcinv(x); }
template <class R> INLINE R NormCdf(R x) { return normcdf(x); }
template <class R> INLINE R NormCdfInv(R x) { return normcdfinv(x); }
template <class R> INLINE R Gamma(R x) { return tgamma(x); }
template <class R> INLINE R LnGamma(R x) { return lgamma(x); }
template <class R> INLINE R Floor(R x) { return floor(x); }
template <class R> INLINE R Ceil(R x) { return ceil(x); }
template <class R> INLINE R Trunc(R x) { return trunc(x); }
template <class R> INLINE R Round(R x) { return round(x); }
template <class R> INLINE R Fract(R x) { return copysign(isinf(x) ? R(0) : x - trunc(x), x); }
template <class R> INLINE R Sigmoid(R x) {
    R small = exp(-fabs(x));
    return (x < 0 ? small : R(1)) / (R(1) + small);
}

template <class T> INLINE T Add(T x, T y) { return plus(x, y); }
template <class T> INLINE T Sub(T x, T y) { return x - y; }
INLINE i64 Sub(i64 x, i64 y) { return i64(u64(x) - u64(y)); }
template <class T> INLINE T Mul(T x, T y) { return x * y; }
INLINE i64 Mul(i64 x, i64 y) { return i64(u64(x) * u64(y)); }
template <class T> INLINE T Div(T x, T y) { return x / y; }
INLINE i64 Div(i64 x, i64 y) { return y == 0 ? 0 : y == -1 ? Neg(x) : x / y; }
template <class R> INLINE R Rem(R x, R y) { return fmod(x, y); }
INLINE i64 Rem(i64 x, i64 y) { return y == 0 || y == -1 ? 0 : x % y; }
template <class R> INLINE R Pow(R x, R y) { return pow(x, y); }
template <class T, class R> INLINE T Scale(T x, R y) { return x * y; }
template <class T, class R> INLINE T Unscale(T x, R y) { return x / y; }
template <class T, class R> INLINE T Ldexp(T x, R y) {
    return isnan(y) ? x * y : shifted(x, int(fmax(R(-4000), fmin(y, R(4000)))));
}
template <class R> INLINE R Min(R x, R y) { return y < x || y != y ? y : x; }
template <class R> INLINE R Max(R x, R y) { return y > x || y != y ? y : x; }
template <class R> INLINE R Remainder(R x, R y) { return remainder(x, y); }
template <class R> INLINE R FMin(R x, R y) { return fmin(x, y); }
template <class R> INLINE R FMax(R x, R y) { return fmax(x, y); }
template <class R> INLINE R Atan2(R x, R y) { return atan2(x, y); }
template <class R> INLINE R Hypot(R x, R y) { return hypot(x, y); }
template <class R> INLINE R CopySign(R x, R y) { return copysign(x, y); }
template <class R> INLINE ::Complex<R> Complex(R x, R y) { return {x, y}; }
template <class R> INLINE bool Lt(R x, R y) { return x < y; }
template <class R> INLINE bool Le(R x, R y) { return x <= y; }
template <class T> INLINE bool Eq(T x, T y) { return x == y; }
template <class T> INLINE bool Ne(T x, T y) { return !(x == y); }
INLINE bool And(bool x, bool y) { return x && y; }
INLINE bool Or(bool x, bool y) { return x || y; }

}  // namespace fn
