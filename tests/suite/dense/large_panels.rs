//! LU and eigenvalues at the sizes where a GPU factors panels with kernels of our own.

use orthant::prelude::*;

use crate::harness::{Suite, Test};
use crate::judge::*;
use crate::samples::*;
use crate::support::*;

/// Three blocks of threads share a panel, and neither panels nor blocks divide it.
const N: usize = 531;

pub fn register(suite: &mut Suite) {
    fn of_type<T: Scalar>(suite: &mut Suite, name: &str) {
        let tests: [(_, Test); _] = [
            ("hard_matrices_are_rebuilt_from_lu", hard_matrices_are_rebuilt_from_lu::<T>),
            ("two_streams_factor_as_one", two_streams_factor_as_one::<T>),
            ("hard_spectra_come_back", hard_spectra_come_back::<T>),
            ("a_long_band_keeps_its_values", a_long_band_keeps_its_values::<T>),
        ];
        for (fact, test) in tests {
            suite.add_on("cuda", module_path!(), &format!("{fact}::{name}"), true, test);
        }
    }
    of_type::<f32>(suite, "f32");
    of_type::<f64>(suite, "f64");
    of_type::<c32>(suite, "c32");
    of_type::<c64>(suite, "c64");
}

fn hard_matrices_are_rebuilt_from_lu<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut random = random::<T>(1);
    let a = random.matrix(N, N);
    let ties = a.map(|i, j, _| (((i + j) % 2) as f64).into());
    let cases = [
        // Too tall for one cluster of blocks.
        (random.matrix(8300, 513), 0),
        (random.matrix(4200, 512), 0),
        (random.matrix(545, 700), 0),
        (a.map(|i, j, _| a[(i, j / 2)]), 0),
        (a.map(|_, j, x| if j % 100 == 40 { C::ZERO } else { x }), 0),
        (a.map(|i, _, x| ldexp(x, i as i32 / 10 - 53)), 0),
        (Mat::zeros(N, N), 0),
        (whole(&a), top::<T>() - 16),
        (whole(&a), 16 - top::<T>()),
        (ties.clone(), 0),
        (a.clone(), 0),
    ];
    for (k, (a, shift)) in cases.iter().enumerate() {
        let lu = put::<T, _>(device, &shifted(a, *shift))?.lu()?;
        super::lu::check(&Judge::new::<T>(N, &k), &lu, a, *shift)?;
    }
    let order = |device: &AnyDevice| put::<T, _>(device, &ties)?.lu()?.p()?.to_cpu();
    assert_eq!(order(device)?, order(&Cpu::native().into())?);
    Ok(())
}

fn two_streams_factor_as_one<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (n, mut random) = (2309, random::<T>(2));
    let (a, b) = (random.matrix(n, n), random.matrix(n, 2));
    let (on_card, rhs) = (put::<T, _>(device, &a)?, put::<T, _>(device, &b)?);
    let solve = || get(&*on_card.lu()?.solve(&rhs)?);
    let x = solve()?;
    Judge::new::<T>(n, &n).solves("solve", &a, &x, &b);
    // Threads share the second stream, and each gets the same bits.
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(solve));
        threads.into_iter().for_each(|thread| assert!(thread.join().unwrap().unwrap() == x));
    });
    Ok(())
}

fn hard_spectra_come_back<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut random = random::<T>(3);
    let (q, a) = (random.orthonormal(N, N), random.hermitian(N));
    let check = |case: &dyn std::fmt::Debug, a: &Mat, shift: i32, mut want: Vec<f64>| {
        want.sort_by(f64::total_cmp);
        let x = put::<T, _>(device, &shifted(a, shift))?;
        let got = shifted(&get(&*x.hermitian(Uplo::Lower).eigvalsh()?)?, -shift);
        let (judge, want) = (Judge::new::<T>(N / 8, case), Mat::column(&want));
        judge.holds("the values ascend", got.reals().is_sorted());
        judge.small("the values", (&got - &want).norm_max(), want.norm_max());
        Ok::<_, Error>(())
    };
    for (k, mut values) in spectra::<T>(N).into_iter().enumerate() {
        values.iter_mut().step_by(3).for_each(|x| *x = -*x);
        check(&k, &(&q.map(|_, j, x| x * values[j]) * &q.adjoint()), 0, values)?;
    }
    let cases = [
        (Mat::zeros(N, N), 0),
        (Mat::identity(N), 0),
        (a.map(|_, _, _| C::ONE), 0),
        (a.map(|i, j, x| ldexp(x, -((i + j) as i32))), 0),
        (a.map(|i, j, x| ldexp(x, (i + j) as i32 - 2 * N as i32)), 0),
        (whole(&a), top::<T>() - 16),
        (whole(&a), 16 - top::<T>()),
    ];
    for (k, (a, shift)) in cases.iter().enumerate() {
        let on_host = put::<c64, _>(&Cpu::native(), a)?.hermitian(Uplo::Lower).eigvalsh()?;
        check(&("shaped", k), a, *shift, on_host.into_vec())?;
    }
    Ok(())
}

/// The matrix of min(i, j), counted from one, has eigenvalues that are known in closed form.
fn a_long_band_keeps_its_values<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in [513, 514, 544, 4200] {
        let a = Mat::from_fn(n, n, |i, j| ((1 + i.min(j)) as f64).into());
        let angle = |k: usize| (2 * k + 1) as f64 * std::f64::consts::PI / (4 * n + 2) as f64;
        let want: Vec<_> = (0..n).rev().map(|k| 0.25 / angle(k).sin().powi(2)).collect();
        let error =
            (&get(&*put::<T, _>(device, &a)?.eigvalsh()?)? - &Mat::column(&want)).norm_max();
        Judge::new::<T>(n / 8, &n).small("the values", error, want[n - 1]);
    }
    Ok(())
}
