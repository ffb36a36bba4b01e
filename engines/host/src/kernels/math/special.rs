//! Real functions that the `libm` crate lacks.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};

use libm::{cbrt, erf, erfc, exp, log, log1p};

/// `sqrt(1/2) − FRAC_1_SQRT_2`.
const FRAC_1_SQRT_2_TAIL: f64 = -4.833_646_656_726_457e-17;

/// Each of Halley's steps triples the digits of the first guess, which has more than two.
const HALLEY_STEPS: usize = 2;

/// From here on `erfc` nears the subnormal range, and its asymptotic series takes over.
const ASYMPTOTIC_FROM: f64 = 26.0;

/// Winitzki's approximation of `erf_inv(y)`, from `ln(1 − y²)`.
fn first_guess(ln: f64) -> f64 {
    const A: f64 = 0.147;
    let (b, c) = (2.0 / (PI * A) + ln / 2.0, -ln / A);
    let root = (b * b + c).sqrt();
    (if b > 0.0 { c / (root + b) } else { root - b }).sqrt()
}

/// `erf_inv(y)` for `|y| ≤ 1/2`.
fn centre(y: f64) -> f64 {
    if y.abs() < 1e-9 {
        return y * 0.886_226_925_452_758;
    }
    (0..HALLEY_STEPS).fold(first_guess(log1p(-y * y)).copysign(y), |x, _| {
        let newton = (y - erf(x)) / (FRAC_2_SQRT_PI * exp(-x * x));
        x + newton / (1.0 - x * newton)
    })
}

/// `erfc_inv(q)` for `q ≤ 1/2`. It solves for the logarithm, which is nearly a parabola.
fn tail(q: f64) -> f64 {
    if q == 0.0 {
        return f64::INFINITY;
    }
    (0..HALLEY_STEPS).fold(first_guess(log(q * (2.0 - q))), |x, _| {
        let (excess, slope) = if x < ASYMPTOTIC_FROM {
            let value = erfc(x);
            (log1p((value - q) / q), FRAC_2_SQRT_PI * exp(-x * x) / value)
        } else {
            let t = 0.5 / (x * x);
            let series = [11.0, 9.0, 7.0, 5.0, 3.0, 1.0].iter().fold(1.0, |s, n| 1.0 - n * t * s);
            let slope = 2.0 * x / series;
            (x.mul_add(-x, -log(q)) + log(FRAC_2_SQRT_PI / slope), slope)
        };
        let newton = excess / slope;
        x + newton / (1.0 + newton * (slope / 2.0 - x))
    })
}

pub fn erf_inv(y: f64) -> f64 {
    if y.abs() <= 0.5 { centre(y) } else { tail(1.0 - y.abs()).copysign(y) }
}

pub fn erfc_inv(q: f64) -> f64 {
    match q {
        ..0.5 => tail(q),
        1.5.. => -tail(2.0 - q),
        _ => centre(1.0 - q),
    }
}

pub fn norm_cdf(x: f64) -> f64 {
    let t = -x * FRAC_1_SQRT_2;
    if !(0.5..30.0).contains(&t) {
        return 0.5 * erfc(t);
    }
    // In the tail, erfc magnifies the rounding error of its argument 2·t² times.
    let error = (-x).mul_add(FRAC_1_SQRT_2, -t) - x * FRAC_1_SQRT_2_TAIL;
    0.5 * (erfc(t) - error * FRAC_2_SQRT_PI * exp(-t * t))
}

pub fn norm_cdf_inv(p: f64) -> f64 {
    0.0 - SQRT_2 * erfc_inv(2.0 * p)
}

pub fn inv_cbrt(x: f64) -> f64 {
    cbrt(x).recip()
}

pub fn pow2o3(x: f64) -> f64 {
    let root = cbrt(x);
    if root.is_normal() { x / root } else { root * root }
}
