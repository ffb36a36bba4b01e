//! Real functions without branches or tables, so that loops over them vectorise.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there, to as many terms
//! as the precision needs.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, LOG2_E};

use crate::kernels::lane::Float;
use crate::kernels::simd::Isa;

/// `ln 2 − LN_2`.
pub const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;

/// Up to here, a multiple of π/2 times each of the leading parts of π/2 is exact.
pub const LARGEST_ANGLE: f64 = 1e6;

/// π/2 as three parts of 33 bits, and the rest.
const HALF_PI: [f64; 4] = [
    1.570_796_326_734_125_6,
    6.077_100_506_303_966e-11,
    2.022_266_248_711_166_5e-21,
    8.478_427_660_368_9e-32,
];

/// `signᵏ⁺¹ / (first + step·k)!` for each `k`.
const fn inverse_factorials<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let mut terms = [0.0; N];
    let (mut k, mut n, mut factorial) = (0, 0, 1.0);
    while k < N {
        while n < first + step * k {
            n += 1;
            factorial *= n as f64;
        }
        factorial *= sign;
        terms[k] = 1.0 / factorial;
        k += 1;
    }
    terms
}

const EXP_SERIES: [f64; 12] = inverse_factorials(2, 1, 1.0);
const SIN_SERIES: [f64; 8] = inverse_factorials(3, 2, -1.0);
const COS_SERIES: [f64; 8] = inverse_factorials(2, 2, -1.0);
const ATANH_SERIES: [f64; 10] = {
    let (mut terms, mut k) = ([0.0; 10], 0);
    while k < terms.len() {
        terms[k] = 2.0 / (2 * k + 3) as f64;
        k += 1;
    }
    terms
};

/// The polynomial with these `terms`, of which `f32` takes the first `single`. Both counts are even.
#[inline(always)]
fn series<F: Float, const N: usize>(x: F, terms: &[f64; N], single: usize, isa: Isa) -> F {
    // Estrin's scheme: with Horner's one chain, the multipliers would mostly wait.
    let len = if F::IS_DOUBLE { N } else { single };
    let square = x * x;
    let pair = |k: usize| isa.mul_add(F::of(terms[k + 1]), x, F::of(terms[k]));
    let mut k = (len - 1) / 4 * 4;
    let mut sum = if k + 2 < len { isa.mul_add(pair(k + 2), square, pair(k)) } else { pair(k) };
    while k > 0 {
        k -= 4;
        sum = isa.mul_add(sum, square * square, isa.mul_add(pair(k + 2), square, pair(k)));
    }
    sum
}

/// The whole number nearest to `x·factor`, which is far below 1/ε.
#[inline(always)]
fn nearest<F: Float>(x: F, factor: f64, isa: Isa) -> F {
    let shift = F::of(1.5) / F::epsilon();
    isa.mul_add(x, F::of(factor), shift) - shift
}

/// `x` within the bounds, or NaN.
#[inline(always)]
fn clamp<F: Float>(x: F, low: f64, high: f64) -> F {
    let x = if x < F::of(low) { F::of(low) } else { x };
    if x > F::of(high) { F::of(high) } else { x }
}

/// ln 2 as a part whose product with any exponent is exact, and the rest.
#[inline(always)]
fn ln_2_parts<F: Float>() -> (F, F) {
    let dropped = if F::IS_DOUBLE { 21 } else { 38 };
    let high = f64::from_bits(LN_2.to_bits() >> dropped << dropped);
    (F::of(high), F::of(LN_2 - high + LN_2_TAIL))
}

/// `eʳ − 1` for `|r| ≤ ln 2 / 2`.
#[inline(always)]
fn small_expm1<F: Float>(r: F, isa: Isa) -> F {
    isa.mul_add(r * r, series(r, &EXP_SERIES, 6, isa), r)
}

/// `(p, k)` with `eˣ = (1 + p)·2ᵏ`.
#[inline(always)]
fn exp_parts<F: Float>(x: F, isa: Isa) -> (F, F) {
    let (high, low) = ln_2_parts::<F>();
    let k = nearest(x, LOG2_E, isa);
    (small_expm1(isa.mul_add(k, -low, isa.mul_add(k, -high, x)), isa), k)
}

/// `(1 + p)·2ᵏ`, in two steps so that it can overflow or become subnormal.
#[inline(always)]
fn assemble<F: Float>(p: F, k: F, isa: Isa) -> F {
    let half = nearest(k, 0.5, isa);
    let first = half.two_to_the();
    isa.mul_add(p, first, first) * (k - half).two_to_the()
}

#[inline(always)]
pub fn exp<F: Float>(x: F, isa: Isa) -> F {
    let (p, k) = exp_parts(x, isa);
    // Clamping first would lengthen the chain of operations.
    let limit = F::of(F::MAX_EXPONENT);
    let value = if x > limit { F::infinity() } else { assemble(p, k, isa) };
    if x < -limit { F::zero() } else { value }
}

#[inline(always)]
pub fn exp2<F: Float>(x: F, isa: Isa) -> F {
    let limit = 1.5 * F::MAX_EXPONENT;
    let x = clamp(x, -limit, limit);
    let k = nearest(x, 1.0, isa);
    assemble(small_expm1((x - k) * F::of(LN_2), isa), k, isa)
}

#[inline(always)]
pub fn expm1<F: Float>(x: F, isa: Isa) -> F {
    let (p, k) = exp_parts(clamp(x, -50.0, (F::MAX_EXPONENT + 1.25) * LN_2), isa);
    let half = (k - F::one()).two_to_the();
    let general = isa.mul_add(half, p, half - F::of(0.5)) * F::of(2.0);
    if x.abs() < F::epsilon() * F::of(0.25) { x } else { general }
}

#[inline(always)]
pub fn tanh<F: Float>(x: F, isa: Isa) -> F {
    let t = expm1(clamp(x.abs() * F::of(2.0), 0.0, 40.0), isa);
    (t / (t + F::of(2.0))).copysign(x)
}

#[inline(always)]
pub fn sigmoid<F: Float>(x: F, isa: Isa) -> F {
    let small = exp(-x.abs(), isa);
    (if x < F::zero() { small } else { F::one() }) / (F::one() + small)
}

/// As [`Float::decompose`], also for subnormal numbers.
#[inline(always)]
fn decompose<F: Float>(x: F, low: f64) -> (F, F) {
    let subnormal = x < F::min_positive_value();
    let (m, e) =
        (x * if subnormal { F::epsilon().recip() } else { F::one() }).decompose(F::of(low));
    (m, e - if subnormal { F::of(F::FRACTION_BITS.into()) } else { F::zero() })
}

/// `floor(log2(size))`; zero for zero, NaN and infinity.
#[inline(always)]
pub fn exponent<F: Float>(size: F) -> F {
    let (_, e) = decompose(size, 1.0);
    if (size > F::zero()) & (size < F::infinity()) { e } else { F::zero() }
}

/// `(e, f, small)` with `ln x = e·ln 2 + f − small`, where `e` and `f` are exact.
#[inline(always)]
fn ln_parts<F: Float>(x: F, isa: Isa) -> (F, F, F) {
    let (m, e) = decompose(x, FRAC_1_SQRT_2);
    let f = m - F::one();
    // ln(1 + f) = 2·atanh(s), and 2·s = f − f²/2 + s·f²/2.
    let s = f / (f + F::of(2.0));
    let half_square = F::of(0.5) * f * f;
    let rest = isa.mul_add(s * s, series(s * s, &ATANH_SERIES, 4, isa), half_square);
    (e, f, isa.mul_add(-s, rest, half_square))
}

/// `value` where `x` is positive and finite, otherwise the logarithm of `x`.
#[inline(always)]
fn with_ln_edges<F: Float>(x: F, value: F) -> F {
    let value = if x < F::infinity() { value } else { x };
    let value = if x == F::zero() { F::neg_infinity() } else { value };
    if x < F::zero() { F::nan() } else { value }
}

/// `ln x + tiny`.
#[inline(always)]
fn ln_plus<F: Float>(x: F, tiny: F, isa: Isa) -> F {
    let (high, low) = ln_2_parts::<F>();
    let (e, f, small) = ln_parts(x, isa);
    with_ln_edges(x, isa.mul_add(e, high, f - (small - isa.mul_add(e, low, tiny))))
}

#[inline(always)]
pub fn ln<F: Float>(x: F, isa: Isa) -> F {
    ln_plus(x, -F::zero(), isa)
}

#[inline(always)]
pub fn log2<F: Float>(x: F, isa: Isa) -> F {
    let (e, f, small) = ln_parts(x, isa);
    with_ln_edges(x, isa.mul_add(f - small, F::of(LOG2_E), e))
}

#[inline(always)]
pub fn ln1p<F: Float>(x: F, isa: Isa) -> F {
    let sum = F::one() + x;
    let value = ln_plus(sum, (x - (sum - F::one())) / sum, isa);
    if x == F::zero() { x } else { value }
}

/// `sin(r + quarters·π/2)` for `|r| ≤ π/4` and whole `quarters`.
#[inline(always)]
pub fn turned_sin<F: Float>(r: F, quarters: F, isa: Isa) -> F {
    let square = r * r;
    let sin = isa.mul_add(r * square, series(square, &SIN_SERIES, 4, isa), r);
    let cos = isa.mul_add(square, series(square, &COS_SERIES, 6, isa), F::one());
    let bits = (quarters + F::of(1.5) / F::epsilon()).magnitude_bits();
    let (zero, one) = (<F::Bits as num_traits::Zero>::zero(), <F::Bits as num_traits::One>::one());
    let value = if bits & one == zero { sin } else { cos };
    if bits & (one << 1) == zero { value } else { -value }
}

/// `sin(x + quarters·π/2)` for `|x|` up to [`LARGEST_ANGLE`].
#[inline(always)]
fn shifted_sin<F: Float>(x: F, quarters: f64, isa: Isa) -> F {
    let x = x.wide();
    let k = nearest(x, FRAC_2_PI, isa);
    let (first, second) = (isa.mul_add(k, -HALF_PI[0], x), k * HALF_PI[1]);
    let rough = first - second;
    let r = if F::IS_DOUBLE {
        let error = isa.mul_add(k, -HALF_PI[2], (first - rough) - second);
        isa.mul_add(k, -HALF_PI[3], rough + error)
    } else {
        isa.mul_add(k, -HALF_PI[2], rough)
    };
    turned_sin(F::of(r), F::of(k) + F::of(quarters), isa)
}

/// For `|x|` up to [`LARGEST_ANGLE`].
#[inline(always)]
pub fn sin<F: Float>(x: F, isa: Isa) -> F {
    let value = shifted_sin(x, -0.0, isa);
    if x == F::zero() { x } else { value }
}

/// For `|x|` up to [`LARGEST_ANGLE`].
#[inline(always)]
pub fn cos<F: Float>(x: F, isa: Isa) -> F {
    shifted_sin(x, 1.0, isa)
}

/// `sqrt(x² + y²)`, and whether the squares were in range.
#[inline(always)]
pub fn quick_hypot<F: Float>(x: F, y: F, isa: Isa) -> (F, bool) {
    let (x, y) = (x.wide(), y.wide());
    let sum = isa.mul_add(x, x, y * y);
    let large_enough = !F::IS_DOUBLE | (sum > 1e-290) | ((x == 0.0) & (y == 0.0));
    (F::of(sum.sqrt()), large_enough & (sum < f64::INFINITY))
}

/// `x·2ᵏ` for a whole `k` of any size, rounded once.
pub fn ldexp(x: f64, k: f64) -> f64 {
    if k.is_nan() { k } else { libm::scalbn(x, k.clamp(-4096.0, 4096.0) as i32) }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Pair = (fn(f64, Isa) -> f64, fn(f32, Isa) -> f32, fn(f64) -> f64);

    #[test]
    fn the_functions_are_accurate_without_fma() {
        let functions: [Pair; 9] = [
            (exp, exp, libm::exp),
            (exp2, exp2, libm::exp2),
            (expm1, expm1, libm::expm1),
            (tanh, tanh, libm::tanh),
            (ln, ln, libm::log),
            (log2, log2, libm::log2),
            (ln1p, ln1p, libm::log1p),
            (sin, sin, libm::sin),
            (cos, cos, libm::cos),
        ];
        let isa = Isa { fma: false };
        for (double, single, reference) in functions {
            for x in (1..4000).map(|i| 1.005_f32.powi(i) * 1.5e-7) {
                let expected = reference(x.into());
                assert!((double(x.into(), isa) / expected - 1.0).abs() <= 3.0 * f64::EPSILON);
                assert!((single(x, isa) / expected as f32 - 1.0).abs() <= 3.0 * f32::EPSILON);
            }
        }
    }
}
