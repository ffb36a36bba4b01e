//! The inverse trigonometric and hyperbolic functions of complex numbers.
//!
//! They follow Kahan's "Branch cuts for complex elementary functions": the sign of a zero picks
//! the side of a cut.

use std::f64::consts::{FRAC_PI_2, LN_2};

use libm::{atan2, hypot, log, log1p};
use orthant_core::c64;

use super::complex::{ln_abs, over_i, recip, sqrt, times_i};

/// Beyond this size, 1 is lost beside `z²`.
const ASYMPTOTIC_FROM: f64 = 1e9;

fn is_large(z: c64) -> bool {
    z.re.abs() > ASYMPTOTIC_FROM || z.im.abs() > ASYMPTOTIC_FROM
}

/// `(c, s, h)` with `asin z = atan2(s, c) + i·h`, for `z` in the first quadrant.
fn asin_parts(z: c64) -> (f64, f64, f64) {
    if is_large(z) {
        return (z.im, z.re, ln_abs(z) + LN_2);
    }
    if z.re.abs() < 1e-9 && z.im.abs() < 1e-9 {
        return (1.0, z.re, z.im);
    }
    let (minus, plus) = (sqrt(c64::new(1.0 - z.re, -z.im)), sqrt(c64::new(1.0 + z.re, z.im)));
    let height = libm::asinh(minus.re * plus.im - minus.im * plus.re);
    (minus.re * plus.re - minus.im * plus.im, z.re, height)
}

fn first_quadrant(z: c64) -> c64 {
    c64::new(z.re.abs(), z.im.abs())
}

pub fn asin(z: c64) -> c64 {
    let (cos, sin, height) = asin_parts(first_quadrant(z));
    let angle = if z.re == 0.0 { 0.0 } else { atan2(sin, cos) };
    c64::new(angle.copysign(z.re), height.copysign(z.im))
}

pub fn acos(z: c64) -> c64 {
    let (cos, sin, height) = asin_parts(first_quadrant(z));
    let angle = if z.re == 0.0 { FRAC_PI_2 } else { atan2(cos, sin.copysign(z.re)) };
    c64::new(angle, -height.copysign(z.im))
}

pub fn asinh(z: c64) -> c64 {
    over_i(asin(times_i(z)))
}

pub fn acosh(z: c64) -> c64 {
    let w = acos(z);
    c64::new(w.im.abs(), w.re.copysign(z.im))
}

pub fn atanh(z: c64) -> c64 {
    let c64 { re: x, im: y } = first_quadrant(z);
    let (re, im) = if x.is_infinite() || y.is_infinite() {
        (0.0, if y.is_nan() { y } else { FRAC_PI_2 })
    } else if x == 0.0 {
        (0.0, libm::atan(y))
    } else if is_large(z) {
        let w = recip(c64::new(x, y));
        (w.re, FRAC_PI_2 + w.im)
    } else {
        let distance = hypot(1.0 - x, y);
        let re = if distance < 1e-100 {
            (LN_2 - log(distance)) / 2.0
        } else {
            log1p(4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)) / 4.0
        };
        let across = (1.0 - x) * (1.0 + x) - y * y;
        // At 1 + iy the square may underflow, but the angle is still a right one.
        (re, if x == 1.0 && y > 0.0 { atan2(2.0, -y) } else { atan2(2.0 * y, across) } / 2.0)
    };
    c64::new(re.copysign(z.re), im.copysign(z.im))
}

pub fn atan(z: c64) -> c64 {
    over_i(atanh(times_i(z)))
}
