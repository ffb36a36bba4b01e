//! The sizes, spectra and scales that the dense tests go through.

use orthant::prelude::*;

use crate::support::*;

/// Around the edges of the engines' blocks and of their paths for tiny matrices.
pub const ORDERS: [usize; 19] =
    [0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129];

/// The square shapes, then tall and wide ones.
pub fn shapes() -> Vec<(usize, usize)> {
    let tall = [(3, 0), (5, 1), (4, 3), (17, 8), (33, 32), (65, 31), (130, 64), (300, 9)];
    let oblong = tall.into_iter().flat_map(|(m, n)| [(m, n), (n, m)]);
    ORDERS.into_iter().map(|n| (n, n)).chain(oblong).collect()
}

/// Descending from one: evenly spread, graded, clustered, with one large value, with one tiny value,
/// all equal, and of half rank.
pub fn spectra<T: Scalar>(n: usize) -> [Vec<f64>; 7] {
    let e = eps::<T>();
    let of = |f: &dyn Fn(f64) -> f64| (0..n).map(|i| f(i as f64 / (n - 1) as f64)).collect();
    [
        of(&|t| 1.0 - t),
        of(&|t| e.powf(t)),
        of(&|t| 1.0 - 8.0 * e * t),
        of(&|t| if t == 0.0 { 1.0 } else { e }),
        of(&|t| if t == 1.0 { e } else { 1.0 }),
        of(&|_| 1.0),
        of(&|t| f64::from(t < 0.5)),
    ]
}

/// The exponent at which `T` overflows.
pub fn top<T: Scalar>() -> i32 {
    <T::Real as Real>::MAX.to_f64().log2().round() as i32
}

/// Exponents at which squares leave the range, at its ends, and among the subnormal numbers. Each
/// comes with the factor by which a result of that size has lost precision.
pub fn extremes<T: Scalar>() -> [(i32, f64); 7] {
    let top = top::<T>();
    [top - 16, top * 5 / 9, top / 4 - 12, 12 - top / 4, -top * 5 / 9, 8 - top, -top - 4]
        .map(|shift| (shift, 2_f64.powi(2 - top - shift).max(1.0)))
}

/// `x·2^shift`, for any shift.
pub fn ldexp(x: C, shift: i32) -> C {
    x * 2_f64.powi(shift / 2) * 2_f64.powi(shift - shift / 2)
}

pub fn shifted(a: &Mat, shift: i32) -> Mat {
    a.map(|_, _, x| ldexp(x, shift))
}

/// Small integers, which stay exact at any scale.
pub fn whole(a: &Mat) -> Mat {
    a.map(|_, _, x| C::new((8.0 * x.re).round(), (8.0 * x.im).round()))
}

/// A well-conditioned matrix whose large entries lie off the diagonal, so that LU must swap rows.
pub fn regular(random: &mut Random, n: usize) -> Mat {
    let weight = 3.0 + 2.0 * (n as f64).sqrt().ceil();
    random.matrix(n, n).map(|i, j, x| if i == (j + 1) % n { x + weight } else { x })
}

/// Wilkinson's matrix, whose last column doubles at each step of elimination.
pub fn growth(n: usize) -> Mat {
    Mat::from_fn(n, n, |i, j| if i == j || j == n - 1 { 1.0 } else { -f64::from(i > j) }.into())
}
