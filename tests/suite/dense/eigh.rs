//! The Hermitian eigenproblem.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use super::cholesky::half_of;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        the_pairs_rebuild_the_matrix,
        one_triangle_is_enough,
        chosen_spectra_come_back,
        structured_and_graded_matrices_converge,
        any_scale_is_decomposed,
    );
}

fn rebuilds(judge: &Judge, a: &Mat, values: &Mat, v: &Mat) {
    judge.holds("the values ascend", values.reals().is_sorted());
    judge.orthonormal("V", v);
    judge.phases(v);
    judge.near("V·Λ·Vᴴ", &(&v.map(|_, j, x| x * values.entries[j]) * &v.adjoint()), a);
}

/// Judges `eigh` and `eigvalsh` of `x`, which holds `a·2^shift`, and gives the values of `a`.
pub fn check<T: Scalar, D: Device>(
    judge: &Judge,
    x: &MatrixRef<T, D>,
    a: &Mat,
    shift: i32,
) -> Result<Mat> {
    let eigh = x.eigh()?;
    let values = shifted(&get(eigh.values())?, -shift);
    rebuilds(judge, a, &values, &get(eigh.vectors())?);
    let alone = shifted(&get(&*x.eigvalsh()?)?, -shift);
    judge.holds("the values alone ascend", alone.reals().is_sorted());
    judge.small("the values alone", (&alone - &values).norm_max(), values.norm_max());
    Ok(values)
}

fn the_pairs_rebuild_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, n) in ORDERS.into_iter().enumerate() {
        let a = random::<T>(1).hermitian(n);
        let placed = Placed::<T, D>::new(device, &a, Layout::nth(k))?;
        check(&Judge::new::<T>(n, &n), &placed.view(), &a, 0)?;
    }
    Ok(())
}

fn one_triangle_is_enough<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for k in 0..28 {
        let (n, uplo) = ([5, 35][k / 14], [Uplo::Lower, Uplo::Upper][k % 2]);
        let (a, judge) =
            (random::<T>(2).hermitian(n), Judge::new::<T>(n, &(n, uplo, Layout::nth(k))));
        let stored = Placed::<T, D>::new(device, &half_of::<T>(&a, uplo), Layout::nth(k))?;
        let (values, vectors) = stored.view().hermitian(uplo).eigh()?.into_parts();
        rebuilds(&judge, &a, &get(&values)?, &get(&vectors)?);
        judge.near("alone", &get(&*stored.view().hermitian(uplo).eigvalsh()?)?, &get(&values)?);
    }
    Ok(())
}

fn chosen_spectra_come_back<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in [3, 24, 90] {
        for (k, mut values) in spectra::<T>(n).into_iter().enumerate() {
            values.iter_mut().step_by(3).for_each(|x| *x = -*x);
            values.sort_by(f64::total_cmp);
            let (a, judge) =
                (random::<T>(3).with_eigenvalues(&values), Judge::new::<T>(n, &(n, k)));
            let got = check(&judge, &put::<T, D>(device, &a)?, &a, 0)?;
            judge.small("the values", (&got - &Mat::column(&values)).norm_max(), 1.0);
        }
    }
    Ok(())
}

fn structured_and_graded_matrices_converge<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in [21, 140] {
        let of = |f: &dyn Fn(usize, usize) -> f64| Mat::from_fn(n, n, |i, j| f(i, j).into());
        let grade = |i: usize| eps::<T>().powf(2.0 * i as f64 / n as f64);
        let matrices = [
            of(&|_, _| 0.0),
            of(&|_, _| 1.0),
            of(&|i, j| ((i + j) % 2) as f64),
            of(&|i, j| {
                if i == j { (i % 21).abs_diff(10) as f64 } else { f64::from(i.abs_diff(j) == 1) }
            }),
            random::<T>(4).hermitian(n).map(|i, j, x| x * (grade(i) * grade(j))),
            random::<T>(4).hermitian(n).map(|i, j, x| x * (grade(n - i) * grade(n - j))),
            // The squares of these entries pass through the subnormal numbers.
            random::<T>(4)
                .hermitian(n)
                .map(|i, j, x| ldexp(x, -top::<T>() * (i + j) as i32 / (2 * n as i32))),
        ];
        for (k, a) in matrices.iter().enumerate() {
            check(&Judge::new::<T>(n, &(n, k)), &put::<T, D>(device, a)?, a, 0)?;
        }
    }
    Ok(())
}

fn any_scale_is_decomposed<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let cases = extremes::<T>().into_iter().flat_map(|e| [(e, 3), (e, 40)]);
    // The last two are at the edge of what reaches the engine unscaled, and beyond it.
    for ((shift, loss), n) in cases.chain([((top::<T>() / 8 - 5, 1.0), 150), ((40, 1.0), 200)]) {
        let (a, judge) = (whole(&random::<T>(5).hermitian(n)), Judge::new::<T>(n, &(n, shift)));
        check(&judge.times(loss), &put::<T, D>(device, &shifted(&a, shift))?, &a, shift)?;
    }
    let large = shifted(&Mat::of(&[[1.5, 1.5], [1.5, 1.5]]), top::<T>() - 1);
    assert_fails(put::<T, D>(device, &large)?.eigh(), "Overflow", "eigh: the result overflows");
    Ok(())
}
