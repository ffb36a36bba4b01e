// Elementary functions of complex numbers, with C99's branch cuts and edge values. Single
// precision is computed in double. The inverse functions use Kahan's products of square roots.

namespace fn {

constexpr f64 LN_2 = 0.6931471805599453, LN_2_REST = 2.3190468138462996e-17;
constexpr f64 LN_10 = 2.302585092994046, LN_10_REST = -2.1707562233822494e-16;
constexpr f64 HALF_PI = 1.5707963267948966;
// Beyond this, z² ± 1 rounds to z².
constexpr f64 FAR = 1e9;

INLINE c64 times_i(c64 z) { return {-z.im, z.re}; }
INLINE c64 over_i(c64 z) { return {z.im, -z.re}; }

OUTLINE c64 Sign(c64 z) {
    if (is_zero(z)) return z;
    if (isinf(size_of(z)) && z == z) z = direction(z);
    z = shifted(z, -exponent_of(z));
    return z / hypot(z.re, z.im);
}

OUTLINE c64 Sqrt(c64 z) {
    if (isinf(z.im)) return {infinity(), z.im};
    if (is_zero(z)) return {0.0, z.im};
    int half = exponent_of(z) / 2;
    c64 w = shifted(z, -2 * half);
    f64 large = shifted(sqrt(0.5 * (fabs(w.re) + hypot(w.re, w.im))), half);
    f64 small = fabs(z.im) / (2 * large);
    return z.re >= 0 ? c64{large, copysign(small, z.im)} : c64{small, copysign(large, z.im)};
}

OUTLINE c64 InvSqrt(c64 z) {
    c64 root = Sqrt(z);
    if (is_zero(root)) return {infinity(), not_a_number()};
    if (isinf(size_of(root))) return {0.0, copysign(0.0, -root.im)};
    f64 length = hypot(root.re, root.im);
    return conj(root) / length / length;
}

// w·e^x, also where e^x alone would overflow.
INLINE c64 times_exp(c64 w, f64 x) {
    for (int i = 0; i < 2 && x > 700; i++, x -= 700) w = w * exp(700.0);
    return w * exp(x);
}

OUTLINE c64 Exp(c64 z) {
    if (z.im == 0) return {exp(z.re), z.im};
    if (isinf(z.re) && !isfinite(z.im)) {
        return z.re < 0 ? c64{0.0, copysign(0.0, z.im)} : c64{z.re, not_a_number()};
    }
    c64 turn;
    sincos(z.im, &turn.im, &turn.re);
    return times_exp(turn, z.re);
}

// exp(z·(head + rest)), with the rounding error of the product put back.
INLINE c64 exp_of_product(c64 z, f64 head, f64 rest) {
    c64 product = z * head, result = Exp(product);
    if (!all_finite(result) || !(size_of(product) < 1e6)) return result;
    c64 error = c64{fma(z.re, head, -product.re), fma(z.im, head, -product.im)} + z * rest;
    return result + result * error;
}

OUTLINE c64 Exp2(c64 z) {
    return z.im == 0 ? c64{exp2(z.re), z.im} : exp_of_product(z, LN_2, LN_2_REST);
}

OUTLINE c64 Exp10(c64 z) {
    return z.im == 0 ? c64{exp10(z.re), z.im} : exp_of_product(z, LN_10, LN_10_REST);
}

OUTLINE c64 Expm1(c64 z) {
    if (z.im == 0) return {expm1(z.re), z.im};
    c64 whole = Exp(z);
    if (!(fabs(z.re) < 1)) return {whole.re - 1, whole.im};
    return {expm1(z.re) * cos(z.im) - 2 * abs2(sin(0.5 * z.im)), whole.im};
}

// c + x² + y², accurate although the terms cancel.
INLINE f64 plus_squares(f64 c, f64 x, f64 y) {
    f64 xx = x * x, yy = y * y, sum = xx + yy;
    f64 lost = fmin(xx, yy) - (sum - fmax(xx, yy));
    return (c + sum) + (lost + fma(x, x, -xx) + fma(y, y, -yy));
}

OUTLINE c64 Ln(c64 z) {
    f64 angle = atan2(z.im, z.re), square = abs2(z);
    if (square > 0.5 && square < 2) return {0.5 * log1p(plus_squares(-1, z.re, z.im)), angle};
    int shift = square > 1e-300 && square < 1e300 ? 0 : exponent_of(z);
    z = shifted(z, -shift);
    return {log(hypot(z.re, z.im)) + shift * LN_2, angle};
}

INLINE c64 Log2(c64 z) { return Ln(z) / LN_2; }
INLINE c64 Log10(c64 z) { return Ln(z) / LN_10; }

OUTLINE c64 Ln1p(c64 z) {
    c64 w = {1 + z.re, z.im};
    if (z.im == 0 && z.re >= -1) return {log1p(z.re), z.im};
    if (!(z.re > -0.5 && size_of(z) < 2)) return Ln(w);
    return {0.5 * log1p(plus_squares(2 * z.re, z.re, z.im)), atan2(w.im, w.re)};
}

// (a·cosh x, b·sinh x), out of range only if the result is.
INLINE c64 times_cosh_sinh(f64 a, f64 b, f64 x) {
    if (fabs(x) < 700) return {a * cosh(x), b * sinh(x)};
    return times_exp(c64{a, x < 0 ? -b : b} * (0.5 * exp(700.0)), fabs(x) - 700);
}

OUTLINE c64 Sinh(c64 z) {
    if (z.im == 0) return {sinh(z.re), z.im};
    if (!isfinite(z.im) && (z.re == 0 || isinf(z.re))) return {z.re, not_a_number()};
    c64 w = times_cosh_sinh(sin(z.im), cos(z.im), z.re);
    return {w.im, w.re};
}

OUTLINE c64 Cosh(c64 z) {
    if (z.im == 0) return {cosh(z.re), copysign(1.0, z.re) * z.im};
    if (!isfinite(z.im) && z.re == 0) return {not_a_number(), 0.0};
    if (!isfinite(z.im) && isinf(z.re)) return {infinity(), not_a_number()};
    return times_cosh_sinh(cos(z.im), sin(z.im), z.re);
}

OUTLINE c64 Tanh(c64 z) {
    if (z.im == 0) return {tanh(z.re), z.im};
    if (!isfinite(z.im)) {
        if (isinf(z.re)) return {copysign(1.0, z.re), copysign(0.0, z.im)};
        return {z.re == 0 ? z.re : not_a_number(), not_a_number()};
    }
    f64 s, c;
    sincos(z.im, &s, &c);
    if (fabs(z.re) > 20) {
        f64 decay = exp(-fabs(z.re));
        return {copysign(1.0, z.re), 4 * s * c * decay * decay};
    }
    f64 rise = sinh(z.re);
    return c64{rise * cosh(z.re), s * c} / (rise * rise + c * c);
}

INLINE c64 Sin(c64 z) { return over_i(Sinh(times_i(z))); }
INLINE c64 Cos(c64 z) { return Cosh(times_i(z)); }
INLINE c64 Tan(c64 z) { return over_i(Tanh(times_i(z))); }

OUTLINE c64 Asin(c64 z) {
    if (z.re == 0) return {z.re, asinh(z.im)};
    if (size_of(z) > FAR) return {atan2(z.re, fabs(z.im)), copysign(Ln(z).re + LN_2, z.im)};
    c64 below = Sqrt(c64{1 - z.re, -z.im}), above = Sqrt(c64{1 + z.re, z.im});
    return {atan2(z.re, (below * above).re), asinh((conj(below) * above).im)};
}

OUTLINE c64 Acos(c64 z) {
    if (z.re == 0) return {HALF_PI, -asinh(z.im)};
    if (size_of(z) > FAR) return {atan2(fabs(z.im), z.re), -copysign(Ln(z).re + LN_2, z.im)};
    c64 below = Sqrt(c64{1 - z.re, -z.im}), above = Sqrt(c64{1 + z.re, z.im});
    return {2 * atan2(below.re, above.re), asinh((conj(above) * below).im)};
}

INLINE c64 Asinh(c64 z) { return times_i(Asin(over_i(z))); }

INLINE c64 Acosh(c64 z) {
    c64 w = Acos(z);
    return {fabs(w.im), copysign(w.re, z.im)};
}

OUTLINE c64 Atanh(c64 z) {
    f64 x = fabs(z.re), y = fabs(z.im);
    c64 w;
    if (x == 0) {
        w = {0.0, atan(y)};
    } else if (isinf(x) || isinf(y)) {
        w = {0.0, isnan(y) ? y : HALF_PI};
    } else if (size_of(z) > FAR) {
        c64 inverse = Recip(c64{x, y});
        w = {inverse.re, HALF_PI + inverse.im};
    } else if (x == 1 && y < 1 / FAR) {
        w = {0.5 * (LN_2 - log(y)), y == 0 ? 0.0 : 0.5 * atan2(2.0, -y)};
    } else {
        w.re = 0.25 * log1p(4 * x / (abs2(1 - x) + y * y));
        w.im = 0.5 * atan2(2 * y, -plus_squares(-1, x, y));
    }
    return {copysign(w.re, z.re), copysign(w.im, z.im)};
}

INLINE c64 Atan(c64 z) { return over_i(Atanh(times_i(z))); }

OUTLINE c64 Pow(c64 z, c64 w) {
    if (is_zero(w)) return {1.0, 0.0};
    if (is_zero(z) && w.re > 0) return {0.0, 0.0};
    if (w.im != 0) return Exp(w * Ln(z));
    bool whole = w.re == trunc(w.re) && isfinite(w.re);
    if (z.im == 0 && (z.re >= 0 || (whole && isinf(z.re)))) {
        return {pow(whole ? z.re : fabs(z.re), w.re), isnan(w.re) ? w.re : z.im * copysign(1.0, w.re)};
    }
    if (whole && fabs(w.re) <= 64 && all_finite(z) && !is_zero(z)) {
        // Repeated squaring is exact where the result can be, as for i².
        int shift = exponent_of(z), n = int(w.re);
        c64 base = shifted(z, -shift), result = {1.0, 0.0};
        for (int bits = max(n, -n); bits != 0; bits >>= 1, base = base * base) {
            if (bits & 1) result = result * base;
        }
        return shifted(n < 0 ? Recip(result) : result, shift * n);
    }
    return Exp(Ln(z) * w.re);
}

}  // namespace fn
