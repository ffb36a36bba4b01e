//! Structured matrices, each judged against the dense matrix that it stands for.

mod bands;
mod direct;
mod edits;
mod refusals;
mod uniform;

use crate::harness::Suite;
use crate::support::*;
use orthant::prelude::*;

pub fn register(suite: &mut Suite) {
    uniform::register(suite);
    bands::register(suite);
    direct::register(suite);
    edits::register(suite);
    refusals::register(suite);
}

const UPLOS: [Uplo; 2] = [Uplo::Lower, Uplo::Upper];
const NAN: C = C::new(f64::NAN, f64::NAN);
const ALL: usize = 1 << 30;

/// The diagonals below and above the main one, for `width` on one side.
fn one_side(uplo: Uplo, width: usize) -> [usize; 2] {
    if uplo == Uplo::Lower { [width, 0] } else { [0, width] }
}

/// A band of `a`, with `rest` around it.
fn band(a: &Mat, [lower, upper]: [usize; 2], rest: C) -> Mat {
    a.map(|i, j, x| if i <= j + lower && j <= i + upper { x } else { rest })
}

/// One triangle of `a`, with NaN wherever a Hermitian view must not read.
fn hermitian_half(a: &Mat, uplo: Uplo) -> Mat {
    band(a, one_side(uplo, ALL), NAN).map(|i, j, x| if i == j { C::new(x.re, f64::NAN) } else { x })
}

/// Random entries beside a diagonal that keeps any triangle or band of them well conditioned.
fn dominant(random: &mut Random, n: usize) -> Mat {
    let heavy = 2.0 + (n as f64).sqrt().ceil();
    random.matrix(n, n).map(|i, j, x| if i == j { x + heavy } else { x })
}

fn times(factor: C, a: &Mat) -> Mat {
    a.map(|_, _, x| x * factor)
}

/// Asserts that `x` solves `a·x = b` with a small backward error.
#[track_caller]
fn assert_solves<T: Scalar>(what: &str, a: &Mat, x: &Mat, b: &Mat) {
    assert_small::<T>(what, (&(a * x) - b).norm_1(), a.norm_1() * x.norm_1(), a.rows.min(16));
}

/// Asserts that one triangle of `got` is that of `want`, and that the other still holds NaN.
#[track_caller]
fn assert_triangle<T: Scalar>(what: &str, got: &Mat, want: &Mat, uplo: Uplo, n: usize) {
    let side = one_side(uplo, ALL);
    assert_near::<T>(what, &band(got, side, C::ZERO), &band(want, side, C::ZERO), n);
    let marks = |a: &Mat| a.entries.iter().map(|x| x.is_nan()).collect::<Vec<_>>();
    assert!(marks(got) == marks(&band(want, side, NAN)), "{what}: the other triangle was written");
}
