//! Carries the oracle's matrices to a device and back, and judges what comes back.

use orthant::kind::Kind;
use orthant::prelude::*;
use orthant::{Array, Ref};
pub use orthant_oracle::{C, Mat, Random};

/// LAPACK's limit on a residual that is scaled by the norm, the size and ε.
pub const LIMIT: f64 = 30.0;

pub fn eps<T: Scalar>() -> f64 {
    <T::Real as Real>::EPSILON.to_f64()
}

pub fn random<T: Scalar>(seed: u64) -> Random {
    Random::new(seed, T::IS_COMPLEX)
}

pub fn narrow<T: Scalar>(x: C) -> T {
    T::from_parts(x.re, x.im)
}

pub fn widen<T: Scalar>(x: T) -> C {
    C::new(x.re().to_f64(), x.im().to_f64())
}

pub fn put<T: Scalar, D: Device>(device: &D, a: &Mat) -> Result<Matrix<T, D>> {
    Matrix::from_vec(a.entries.iter().map(|&x| narrow(x)).collect(), a.rows, a.cols)?.to(device)
}

pub fn put_vector<T: Scalar, D: Device>(device: &D, a: &Mat) -> Result<Vector<T, D>> {
    a.entries.iter().map(|&x| narrow(x)).collect::<Vector<T>>().to(device)
}

/// A vector as a column, a matrix, or the items of a batch side by side.
pub fn get<T: Scalar, D: Device, K: Kind>(a: &Ref<T, D, K>) -> Result<Mat> {
    let [items, rows, cols] = K::dims(a.shape());
    let host: Array<T, Cpu, K> = a.to_cpu()?;
    Ok(Mat { rows, cols: items * cols, entries: host.into_vec().into_iter().map(widen).collect() })
}

/// Asserts `error ≤ LIMIT·n·ε·scale`.
#[track_caller]
pub fn assert_small<T: Scalar>(what: &str, error: f64, scale: f64, n: usize) {
    let ratio = if error == 0.0 { 0.0 } else { error / scale / (n.max(1) as f64 * eps::<T>()) };
    assert!(
        ratio < LIMIT,
        "{what}: the scaled error is {ratio:.3e} (error {error:e}, scale {scale:e})"
    );
}

/// Asserts that `got` is `want`, to `LIMIT·n·ε` of its norm.
#[track_caller]
pub fn assert_near<T: Scalar>(what: &str, got: &Mat, want: &Mat, n: usize) {
    assert_small::<T>(what, (got - want).norm_1(), want.norm_1(), n);
}
