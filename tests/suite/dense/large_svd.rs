//! The SVD at the sizes where a device composes it from products.

use orthant::prelude::*;

use super::svd::check;
use crate::harness::Suite;
use crate::judge::*;
use crate::programs::Recorder;
use crate::samples::*;
use crate::support::*;

/// Just above the order from which a device iterates.
const N: usize = 130;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        hard_square_matrices_keep_their_digits,
        very_tall_matrices_keep_their_digits
    );
    on_engine!(
        suite,
        "native",
        a_device_needs_no_bidiagonal_form_for_hard_matrices,
        a_wrong_result_is_left_to_the_engine,
    );
}

/// Among them, those on which the iteration is wrong without its random rotation.
fn hard<T: Scalar>() -> Vec<Mat> {
    let mut random = random::<T>(1);
    let a = random.matrix(N, N);
    let mut cases = vec![
        a.map(|i, j, _| a[(i, j / 2)]),
        a.map(|i, j, x| if i <= j { x } else { C::ZERO }),
        a.map(|i, j, _| (1.0 / (i + j + 1) as f64).into()),
        a.map(|i, j, _| f64::from(i + 1 == j).into()),
        a.map(|i, _, x| ldexp(x, -(i as i32) / 2)),
        a.map(|_, j, x| ldexp(x, -(j as i32) / 2)),
        shifted(&whole(&a), top::<T>() - 16),
        random.matrix(N + 40, N),
        a,
    ];
    cases.extend(spectra::<T>(N).iter().map(|values| random.with_singular_values(N, N, values)));
    cases
}

fn hard_square_matrices_keep_their_digits<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, a) in hard::<T>().iter().enumerate() {
        check(&Judge::new::<T>(N, &k), &*put::<T, D>(device, a)?, a, 0)?;
    }
    Ok(())
}

fn very_tall_matrices_keep_their_digits<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (m, n) = (8200, 12);
    for condition in [1.1, 2.0, 300.0, eps::<T>().powf(-0.45), eps::<T>().powf(-0.6), f64::INFINITY]
    {
        let values: Vec<_> = (0..n).map(|i| condition.powf(-(i as f64) / (n - 1) as f64)).collect();
        let a = random::<T>(2).with_singular_values(m, n, &values);
        // Judged by the short side, which is far stricter than LAPACK's test.
        let judge = Judge::new::<T>(4 * n, &condition);
        let got = check(&judge, &*put::<T, D>(device, &a)?, &a, 0)?;
        judge.small("the values", (&got - &Mat::column(&values)).norm_max(), 1.0);
    }
    Ok(())
}

fn a_device_needs_no_bidiagonal_form_for_hard_matrices(_: &AnyDevice) -> Result<()> {
    fn in_type<T: Scalar>() -> Result<()> {
        let (recorder, device) = Recorder::new();
        let record = recorder.of(|| hard_square_matrices_keep_their_digits::<T, _>(&device))?;
        assert!(record.calls.contains(&"heevd") && !record.calls.contains(&"gesvd"));
        very_tall_matrices_keep_their_digits::<T, _>(&device)
    }
    in_type::<f64>().and_then(|()| in_type::<c32>())
}

fn a_wrong_result_is_left_to_the_engine(_: &AnyDevice) -> Result<()> {
    let (recorder, device) = Recorder::new();
    recorder.spoil_eigenvalues(1.0 + 1e-6);
    let a = random::<f64>(3).matrix(N, N);
    let x = put::<f64, _>(&device, &a)?;
    let record = recorder.of(|| check(&Judge::new::<f64>(N, &"spoilt"), &x, &a, 0))?;
    assert!(record.calls.contains(&"gesvd"));
    Ok(())
}
