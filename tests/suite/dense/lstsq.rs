//! Least squares.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        any_shape_and_rank_has_the_solution_of_least_norm,
        any_scale_is_fitted,
        badly_scaled_columns_count_unless_a_cutoff_is_set,
        refinement_removes_the_error_of_a_large_residual,
    );
    for_engines!(suite, a_small_singular_value_counts_as_the_cutoff_says);
}

fn a_small_singular_value_counts_as_the_cutoff_says(device: &AnyDevice) -> Result<()> {
    let mut random = random::<c64>(4);
    let cases = [(1e-4, None, 31), (1e-4, Some(1e-3), 30), (1e-12, None, 31), (1e-15, None, 30)];
    for (k, (small, cutoff, rank)) in cases.into_iter().enumerate() {
        let (m, n) = [(70, 60), (60, 70)][k % 2];
        let (u, v) = (random.orthonormal(m, 31), random.orthonormal(n, 31));
        let value = |j: usize| if j < 30 { 1.0 } else { small };
        let (a, b) = (&u.map(|_, j, x| x * value(j)) * &v.adjoint(), random.matrix(m, 2));
        let inverse = v.map(|_, j, x| if j < rank { x / value(j) } else { C::ZERO });
        let want = &inverse * &(&u.adjoint() * &b);
        let options = cutoff.into_iter().fold(LstsqOptions::new(), LstsqOptions::cutoff);
        let fit = put::<c64, _>(device, &a)?.lstsq_with(&*put(device, &b)?, options)?;
        assert_eq!(fit.rank(), rank, "case {k}");
        let error = (&get(fit.solution())? - &want).norm();
        assert_small::<c64>("x", error, want.norm() / value(rank - 1), 4);
    }
    Ok(())
}

fn any_shape_and_rank_has_the_solution_of_least_norm<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let mut random = random::<T>(1);
    for (k, (m, n)) in shapes().into_iter().enumerate() {
        for rank in [m.min(n), m.min(n) / 2] {
            let (u, v) = (random.orthonormal(m, rank), random.orthonormal(n, rank));
            let value = |j: usize| 1.0 + j as f64 / rank as f64;
            let (a, b) =
                (&u.map(|_, j, x| x * value(j)) * &v.adjoint(), random.matrix(m, [1, 3, 0][k % 3]));
            let want = &v.map(|_, j, x| x / value(j)) * &(&u.adjoint() * &b);
            let (placed, rhs) =
                (Placed::<T, D>::new(device, &a, Layout::nth(k))?, Layout::nth(k / 2));
            let fit = placed.view().lstsq(&Placed::new(device, &b, rhs)?.view())?;
            let (judge, residual) = (Judge::new::<T>(m.max(n), &(m, n, rank)), &b - &(&a * &want));
            judge.holds("the rank is found", fit.rank() == rank);
            judge.small("x", (&get(fit.solution())? - &want).norm(), b.norm());
            judge.small("‖r‖", (fit.residual_norm().to_f64() - residual.norm()).abs(), b.norm());
            let norms =
                Mat::from_fn(b.cols, 1, |j, _| residual.block(0..m, j..j + 1).norm().into());
            judge.small("each ‖r‖", (&get(fit.residual_norms())? - &norms).norm(), b.norm());
        }
    }
    Ok(())
}

fn any_scale_is_fitted<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(2);
    let tall = whole(&random.matrix(40, 6));
    let twice = Mat::from_fn(40, 12, |i, j| tall[(i, j % 6)]);
    for (shift, loss) in extremes::<T>() {
        for a in [&tall, &tall.t(), &twice] {
            let (b, judge) =
                (whole(&random.matrix(a.rows, 2)), Judge::new::<T>(40, &(a.cols, shift)));
            let fit = put::<T, D>(device, &shifted(a, shift))?
                .lstsq(&*put(device, &shifted(&b, shift))?)?;
            let x = get(fit.solution())?;
            judge.holds("the rank is found", fit.rank() == 6);
            judge.fits(a, &x, &b);
            let error = ldexp(widen(fit.residual_norm()), -shift) - (&b - &(a * &x)).norm();
            judge.times(loss).small("‖r‖", error.norm(), b.norm());
        }
    }
    Ok(())
}

fn badly_scaled_columns_count_unless_a_cutoff_is_set<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let (a, y) = (whole(&random::<T>(3).matrix(30, 3)), Mat::column(&[1.0, -2.0, 3.0]));
    let shifts = [top::<T>() / 2, 0, -top::<T>() / 2];
    let scaled = put::<T, D>(device, &a.map(|_, j, x| ldexp(x, shifts[j])))?;
    let b = put_vector(device, &(&a * &y))?;
    for refine in [true, false] {
        let fit = scaled.lstsq_with(&b, LstsqOptions::new().refine(refine))?;
        assert_eq!((fit.rank(), scaled.rank()?), (3, 1));
        let x = get(&*fit.into_solution())?.map(|i, _, x| ldexp(x, shifts[i]));
        Judge::new::<T>(3, &refine).near("x", &x, &y);
    }
    assert_eq!(scaled.lstsq_with(&b, LstsqOptions::new().cutoff(1e-6))?.rank(), 1);
    let negative = scaled.lstsq_with(&b, LstsqOptions::new().cutoff(-1.0));
    assert_fails(negative, "InvalidArgument", "lstsq: `cutoff` is -1");
    Ok(())
}

fn refinement_removes_the_error_of_a_large_residual<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    // The fourth difference is orthogonal to every cubic, and all these integers are exact.
    let a = Mat::from_fn(20, 4, |i, j| (i as f64 + 10.0).powi(j as i32).into());
    let y = Mat::column(&[1.0; 4]);
    let b = (&a * &y).map(|i, _, x| x + 5000.0 * [1.0, -4.0, 6.0, -4.0, 1.0][i % 5]);
    let fit = put::<T, D>(device, &a)?.lstsq(&*put_vector(device, &b)?)?;
    Judge::new::<T>(4, &"cubic").near("x", &get(fit.solution())?, &y);
    Ok(())
}
