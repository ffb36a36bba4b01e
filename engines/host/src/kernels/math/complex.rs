//! Complex arithmetic, exponentials and logarithms, with the edge values of C99's Annex G.
//!
//! Single precision is computed in double and rounded.

use std::f64::consts::{LN_2, LN_10, LOG2_E, LOG10_E};

use libm::{atan2, hypot, log, log1p, sincos};
use orthant_core::c64;

use super::exact::{self, two_product};
use super::real::{LN_2_TAIL, ldexp};
use crate::kernels::simd::Isa;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// `ln 10 − LN_10`.
const LN_10_TAIL: f64 = -2.170_756_223_382_249_4e-16;

/// Between these sizes, sums of two parts neither overflow nor lose digits to underflow.
const SMALL: f64 = 1e-290;
const LARGE: f64 = 1e307;

/// Whole powers up to this one are products, which are exact where they can be.
const MULTIPLIED_POWERS: f64 = 64.0;

/// `i·z`.
pub fn times_i(z: c64) -> c64 {
    c64::new(-z.im, z.re)
}

/// `z / i`.
pub fn over_i(z: c64) -> c64 {
    c64::new(z.im, -z.re)
}

#[inline(always)]
fn size(z: c64) -> f64 {
    if z.re.abs() > z.im.abs() { z.re.abs() } else { z.im.abs() }
}

fn is_infinite(z: c64) -> bool {
    z.re.is_infinite() || z.im.is_infinite()
}

fn scaled(z: c64, k: f64) -> c64 {
    c64::new(ldexp(z.re, k), ldexp(z.im, k))
}

/// `(w, k)` with `z = w·2ᵏ`, an even `k`, and `w` between [`SMALL`] and [`LARGE`] if it can be.
fn in_range(z: c64) -> (c64, f64) {
    match size(z) {
        ..=SMALL => (scaled(z, 200.0), -200.0),
        LARGE.. => (scaled(z, -6.0), 6.0),
        _ => (z, 0.0),
    }
}

/// `x / y` by Smith's method without branches, and whether the operands were in its range.
#[inline(always)]
pub fn quick_div(x: c64, y: c64) -> (c64, bool) {
    let flat = y.re.abs() >= y.im.abs();
    let (a, b, c, d) = if flat { (x.re, x.im, y.re, y.im) } else { (x.im, -x.re, y.im, -y.re) };
    let ratio = d / c;
    let divisor = c + d * ratio;
    let ordinary = |size: f64| (size > SMALL) & (size < LARGE);
    let safe = ordinary(c.abs()) & (ordinary(size(x)) | (size(x) == 0.0));
    let quotient = c64::new((a + b * ratio) / divisor, (b - a * ratio) / divisor);
    (quotient, safe & !quotient.re.is_nan() & !quotient.im.is_nan())
}

pub fn div(x: c64, y: c64) -> c64 {
    let direction = |z: c64| {
        let unit = |part: f64| f64::from(part.is_infinite()).copysign(part);
        c64::new(unit(z.re), unit(z.im))
    };
    if y.re == 0.0 && y.im == 0.0 {
        x * INF.copysign(y.re)
    } else if is_infinite(x) && y.is_finite() {
        direction(x) * y.conj() * INF
    } else if is_infinite(y) && x.is_finite() {
        in_range(x).0 * direction(y).conj() * 0.0
    } else {
        let ((x, up), (y, down)) = (in_range(x), in_range(y));
        scaled(quick_div(x, y).0, up - down)
    }
}

pub fn recip(z: c64) -> c64 {
    div(c64::new(1.0, 0.0), z)
}

pub fn sign(z: c64) -> c64 {
    if z.re == 0.0 && z.im == 0.0 {
        return z;
    }
    let unit = |part: f64| if part.is_infinite() { part.signum() } else { part * 0.0 };
    let z = if is_infinite(z) { c64::new(unit(z.re), unit(z.im)) } else { in_range(z).0 };
    z / hypot(z.re, z.im)
}

pub fn sqrt(z: c64) -> c64 {
    if z.im.is_infinite() {
        return c64::new(INF, z.im);
    }
    if z.re == 0.0 && z.im == 0.0 {
        return c64::new(0.0, z.im);
    }
    let (w, k) = in_range(z);
    let large = ldexp(((w.re.abs() + hypot(w.re, w.im)) / 2.0).sqrt(), k / 2.0);
    let small = z.im.abs() / (2.0 * large);
    let (re, im) = if z.re >= 0.0 { (large, small) } else { (small, large) };
    c64::new(re, im.copysign(z.im))
}

pub fn inv_sqrt(z: c64) -> c64 {
    recip(sqrt(z))
}

/// `power(x)·direction`, which overflows only if the result does.
fn grown(power: impl Fn(f64) -> f64, x: f64, direction: c64) -> c64 {
    let magnitude = power(x);
    if magnitude < INF {
        return direction * magnitude;
    }
    let root = power(x / 4.0);
    direction * root * root * root * root
}

/// `bᶻ`, given the real function `bˣ` and `ln b` in two parts.
fn exponential(z: c64, power: fn(f64) -> f64, (ln, ln_tail): (f64, f64)) -> c64 {
    if z.im == 0.0 {
        return c64::new(power(z.re), z.im);
    }
    if z.re.is_infinite() && !z.im.is_finite() {
        return if z.re < 0.0 { c64::new(0.0, 0.0_f64.copysign(z.im)) } else { c64::new(INF, NAN) };
    }
    let turn = |angle: f64| {
        let (sin, cos) = sincos(angle);
        c64::new(cos, sin)
    };
    if ln_tail == 0.0 {
        return grown(power, z.re, turn(z.im));
    }
    // A quarter of the angle cannot overflow.
    let (y, doublings) = if z.im.abs() < LARGE { (z.im, 0) } else { (z.im / 4.0, 2) };
    let angle = y * ln;
    let direction = turn(angle) * turn(y.mul_add(ln, -angle) + y * ln_tail);
    grown(power, z.re, (0..doublings).fold(direction, |d, _| d * d))
}

pub fn exp(z: c64) -> c64 {
    exponential(z, libm::exp, (1.0, 0.0))
}

pub fn exp2(z: c64) -> c64 {
    exponential(z, libm::exp2, (LN_2, LN_2_TAIL))
}

pub fn exp10(z: c64) -> c64 {
    exponential(z, |x| 10.0_f64.powf(x), (LN_10, LN_10_TAIL))
}

pub fn expm1(z: c64) -> c64 {
    if z.im == 0.0 {
        return c64::new(libm::expm1(z.re), z.im);
    }
    if z.re.abs() > 1.0 {
        return exp(z) - 1.0;
    }
    let ((sin, cos), half) = (sincos(z.im), libm::sin(z.im / 2.0));
    c64::new(libm::expm1(z.re) * cos - 2.0 * half * half, libm::exp(z.re) * sin)
}

/// `ln(1 + x² + y² + rest) / 2`, where the last three terms may cancel.
fn half_ln1p_of_squares(z: c64, rest: f64) -> f64 {
    let square = |x: f64| two_product(x, x, Isa { fma: false });
    log1p(exact::round(exact::add(exact::add((rest, 0.0), square(z.re)), square(z.im)))) / 2.0
}

/// `ln |z|`.
pub fn ln_abs(z: c64) -> f64 {
    if (0.5..2.0).contains(&z.norm_sqr()) {
        return half_ln1p_of_squares(z, -1.0);
    }
    let (w, k) = in_range(z);
    log(hypot(w.re, w.im)) + k * LN_2
}

pub fn ln(z: c64) -> c64 {
    c64::new(ln_abs(z), atan2(z.im, z.re))
}

pub fn log2(z: c64) -> c64 {
    let w = ln(z);
    c64::new(if z.im == 0.0 { libm::log2(z.re.abs()) } else { w.re * LOG2_E }, w.im * LOG2_E)
}

pub fn log10(z: c64) -> c64 {
    let w = ln(z);
    c64::new(if z.im == 0.0 { libm::log10(z.re.abs()) } else { w.re * LOG10_E }, w.im * LOG10_E)
}

pub fn ln1p(z: c64) -> c64 {
    if z.im == 0.0 && z.re >= -1.0 {
        c64::new(log1p(z.re), z.im)
    } else if size(z) < 0.5 {
        c64::new(half_ln1p_of_squares(z, 2.0 * z.re), atan2(z.im, 1.0 + z.re))
    } else {
        ln(z + 1.0)
    }
}

pub fn pow(x: c64, y: c64) -> c64 {
    if y.im == 0.0 {
        if y.re == 0.0 {
            return c64::new(1.0, 0.0);
        }
        if x.im == 0.0 && (x.re >= 0.0 || y.re.fract() == 0.0) {
            let base = if y.re.fract() == 0.0 { x.re } else { x.re.abs() };
            return c64::new(base.powf(y.re), x.im * y.re.signum());
        }
        if y.re.fract() == 0.0 && y.re.abs() <= MULTIPLIED_POWERS {
            let power = x.powu(y.re.abs() as u32);
            if power.is_finite() && size(power) > SMALL {
                return if y.re < 0.0 { recip(power) } else { power };
            }
        }
        return exp(ln(x) * y.re);
    }
    if x.re == 0.0 && x.im == 0.0 && y.re > 0.0 { c64::new(0.0, 0.0) } else { exp(ln(x) * y) }
}

/// `a·b`, which is zero if either is, even beside NaN or an infinity.
fn product_or_zero(a: f64, b: f64) -> f64 {
    if (a == 0.0 || b == 0.0) && (a * b).is_nan() { 0.0 } else { a * b }
}

/// `sinh z` if `odd`, otherwise `cosh z`.
fn hyperbolic(z: c64, odd: bool) -> c64 {
    let (sin, cos) = sincos(z.im);
    if z.re.is_infinite() && !z.im.is_finite() {
        return c64::new(INF, NAN);
    }
    if z.re.abs() > 700.0 {
        let sign = z.re.signum();
        let (re, im) = if odd { (sign * cos, sin) } else { (cos, sign * sin) };
        let w = grown(libm::exp, z.re.abs() / 2.0, c64::new(re, im));
        let rest = libm::exp(z.re.abs() / 2.0) / 2.0;
        return c64::new(w.re * rest, if z.im == 0.0 { im } else { w.im * rest });
    }
    let (sinh, cosh) = (libm::sinh(z.re), libm::cosh(z.re));
    let (first, second) = if odd { (sinh, cosh) } else { (cosh, sinh) };
    c64::new(product_or_zero(first, cos), product_or_zero(second, sin))
}

pub fn sinh(z: c64) -> c64 {
    hyperbolic(z, true)
}

pub fn cosh(z: c64) -> c64 {
    hyperbolic(z, false)
}

/// By Kahan's formula, in which nothing cancels.
pub fn tanh(z: c64) -> c64 {
    if z.im == 0.0 {
        return c64::new(libm::tanh(z.re), z.im);
    }
    if z.re.is_infinite() && !z.im.is_finite() {
        return c64::new(z.re.signum(), 0.0_f64.copysign(z.im));
    }
    if !z.im.is_finite() {
        return c64::new(if z.re == 0.0 { z.re } else { NAN }, NAN);
    }
    if z.re.abs() > 22.0 {
        let ((sin, cos), decay) = (sincos(z.im), libm::exp(-z.re.abs()));
        return c64::new(z.re.signum(), 4.0 * sin * cos * decay * decay);
    }
    let (tan, sinh) = (libm::tan(z.im), libm::sinh(z.re));
    let secant_squared = 1.0 + tan * tan;
    let cosh = (1.0 + sinh * sinh).sqrt();
    c64::new(secant_squared * cosh * sinh, tan) / (1.0 + secant_squared * sinh * sinh)
}

pub fn sin(z: c64) -> c64 {
    over_i(sinh(times_i(z)))
}

pub fn cos(z: c64) -> c64 {
    cosh(times_i(z))
}

pub fn tan(z: c64) -> c64 {
    over_i(tanh(times_i(z)))
}
