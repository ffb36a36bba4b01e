//! Sums and products together with their rounding errors.

use crate::kernels::simd::Isa;

/// `a + b` and its rounding error.
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// `a·b` and its rounding error. Without FMA the error is NaN for a factor above 2⁹⁹⁶.
#[inline(always)]
pub fn two_product(a: f64, b: f64, isa: Isa) -> (f64, f64) {
    let product = a * b;
    if isa.fma {
        return (product, a.mul_add(b, -product));
    }
    let halves = |x: f64| {
        let spread = x * 134_217_729.0;
        let high = spread - (spread - x);
        (high, x - high)
    };
    let ((a1, a2), (b1, b2)) = (halves(a), halves(b));
    (product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2)
}

/// The sum of two values that each carry their error.
#[inline(always)]
pub fn add((a, a_error): (f64, f64), (b, b_error): (f64, f64)) -> (f64, f64) {
    let (sum, error) = two_sum(a, b);
    (sum, a_error + (error + b_error))
}

/// A value with its error, rounded. Beside an infinity the error is NaN, and is left out.
#[inline(always)]
pub fn round((value, error): (f64, f64)) -> f64 {
    if error.is_finite() { value + error } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;
    use orthant_core::philox::uniform_pair;

    #[test]
    fn the_product_error_is_the_same_without_fma() {
        for position in 0..1000 {
            let [a, b] = uniform_pair(1, position, 53);
            let (a, b) = ((a - 0.5) * 1e200, b * 3e-150);
            assert_eq!(two_product(a, b, Isa { fma: false }), two_product(a, b, Isa { fma: true }));
        }
    }
}
