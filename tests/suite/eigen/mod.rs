//! General and generalised eigenproblems, parts of a spectrum, and functions of a matrix.

/// Adds each `fn fact<T: Scalar>(&AnyDevice) -> Result<()>`, for the listed types or for all four.
/// These tests are not generic in the device, since many make a second one that may use the host.
macro_rules! typed {
    ($suite:expr, [$($T:ident),+]: $test:ident $(, $rest:ident)* $(,)?) => {
        $($suite.add(module_path!(), concat!(stringify!($test), "::", stringify!($T)), true, $test::<$T>);)+
        typed!($suite, [$($T),+]: $($rest),*);
    };
    ($suite:expr, $types:tt:) => {};
    ($suite:expr, $($test:ident),+ $(,)?) => { typed!($suite, [f32, f64, c32, c64]: $($test),+); };
}

mod collection;
mod definite;
mod equations;
mod exponential;
mod general;
mod graded;
mod parts;
mod pencils;
mod principal;
mod properties;
mod refusals;
mod schur;

use orthant::prelude::*;

use crate::samples::whole;
use crate::support::*;

pub fn register(suite: &mut crate::harness::Suite) {
    collection::register(suite);
    definite::register(suite);
    equations::register(suite);
    exponential::register(suite);
    general::register(suite);
    graded::register(suite);
    parts::register(suite);
    pencils::register(suite);
    principal::register(suite);
    properties::register(suite);
    refusals::register(suite);
    schur::register(suite);
}

/// Around the bands of back substitution, and on both sides of the switch to many shifts.
const ORDERS: [usize; 11] = [0, 1, 2, 3, 4, 5, 9, 32, 33, 66, 105];

/// The same engine, allowed to use the host for what it lacks.
fn with_fallback(device: &AnyDevice) -> Result<AnyDevice> {
    if device.is_host() {
        return Ok(device.clone());
    }
    Ok(Gpu::builder(0).host_fallback(true).build()?.into())
}

fn real(n: usize, f: impl Fn(usize, usize) -> f64) -> Mat {
    Mat::from_fn(n, n, |i, j| f(i, j).into())
}

fn jordan(n: usize, value: f64) -> Mat {
    real(n, |i, j| if i == j { value } else { f64::from(j == i + 1) })
}

/// `Q·a·Qᴴ` for a random unitary `Q`.
fn turned(random: &mut Random, a: &Mat) -> Mat {
    let q = random.orthonormal(a.rows, a.rows);
    &(&q * a) * &q.adjoint()
}

/// Zero, rank-deficient, defective and graded matrices, and those on which plain shifts cycle.
fn awkward(mut random: Random, n: usize, eps: f64) -> Vec<(&'static str, Mat)> {
    let grade = |i: usize| eps.powf(i as f64 / n as f64);
    let (dense, thin) = (random.matrix(n, n), whole(&random.matrix(n, n / 2)));
    let turns = |i: usize, j: usize| f64::from(i ^ 1 == j) * if i < j { 1.0 } else { -1.0 };
    vec![
        ("zero", Mat::zeros(n, n)),
        ("identity", Mat::identity(n)),
        ("ones", real(n, |_, _| 1.0)),
        ("checkerboard", real(n, |i, j| ((i + j) % 2) as f64)),
        ("half rank", &thin * &whole(&random.matrix(n / 2, n))),
        ("nilpotent", jordan(n, 0.0)),
        ("Jordan", jordan(n, 2.0)),
        ("lower Jordan", jordan(n, 2.0).t()),
        ("turned Jordan", turned(&mut random, &jordan(n, 1.0))),
        ("defective pairs", real(n, |i, j| turns(i, j) + f64::from(j == i + 2))),
        ("cycle", real(n, |i, j| f64::from(i == (j + 1) % n))),
        ("skew", &dense - &dense.t()),
        ("triangular", dense.map(|i, j, x| x * f64::from(i <= j))),
        ("graded down", dense.map(|i, j, x| x * (grade(i) * grade(j)))),
        ("graded up", dense.map(|i, j, x| x * (grade(n - i) * grade(n - j)))),
    ]
}
