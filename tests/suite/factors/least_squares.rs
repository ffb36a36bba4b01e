//! Weighted, ridge, constrained and generalised least squares.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use super::{jordan, of_rank};

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        weights_scale_the_rows,
        ridge_solves_its_normal_equations,
        constraints_hold_and_the_rest_is_fitted,
        the_generalised_fit_has_the_shortest_noise,
        a_problem_without_one_solution_is_refused,
    );
    for_types!(suite, [f32, c64]: light_rows_settle_what_heavy_ones_leave_open);
    for_engines!(suite, a_heavy_row_does_not_drown_the_others, bad_arguments_are_named);
}

/// Matrices of every shape and rank.
fn any_matrices(random: &mut Random) -> Vec<Mat> {
    let full = [(0, 0), (0, 2), (2, 0), (1, 1), (9, 4), (4, 9), (70, 33)]
        .map(|(m, n)| random.matrix(m, n));
    let steep = graded(&random.matrix(6, 4), -8, 0);
    full.into_iter()
        .chain([Mat::zeros(3, 2), jordan(5, 5), of_rank(random, 12, 8, 3).scaled(1.0 / 128.0)])
        .chain([steep.t(), steep])
        .collect()
}

fn weights_scale_the_rows<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(1);
    for (k, a) in any_matrices(&mut random).iter().enumerate() {
        let (b, judge) = (random.matrix(a.rows, 2), Judge::new::<T>(a.rows.max(a.cols), &k));
        let (root, shift) =
            (|i: usize| ((i + 1) % 4) as f64, [0, top::<T>() - 8, 8 - top::<T>()][k % 3]);
        let weights = put_vector(
            device,
            &Mat::from_fn(a.rows, 1, |i, _| ldexp(root(i).powi(2).into(), shift)),
        )?;
        let fit = put::<T, D>(device, a)?.lstsq_weighted(&*put(device, &b)?, &weights)?;
        let ([a, b], x) = ([a, &b].map(|m| m.map(|i, _, x| x * root(i))), get(fit.solution())?);
        judge.fits(&a, &x, &b);
        let norm = ldexp(fit.residual_norm().to_f64().into(), -shift / 2).re;
        judge.small(
            "the residual",
            (norm - (&b - &(&a * &x)).norm()).abs(),
            a.norm() * x.norm() + b.norm(),
        );
    }
    Ok(())
}

fn a_heavy_row_does_not_drown_the_others(device: &AnyDevice) -> Result<()> {
    let a =
        matrix![[0.0, 2.0, 1.0], [1.0, 1.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0]].to(device)?;
    let b = vector![7.0, 3.0, 4.0, 5.0].to(device)?;
    for heavy in [1e24, 1e32, 1e300] {
        let fit = a.lstsq_weighted(&b, &*vector![1.0, heavy, heavy, 1.0].to(device)?)?;
        let want = Mat::column(&[1.0, 2.0, 3.0]);
        Judge::new::<f64>(4, &heavy).near("x", &get(fit.solution())?, &want);
        assert_eq!(fit.rank(), 3);
    }
    // Rows that are nearly dependent, but not within rounding, all count. These hold exactly.
    let a = Mat::from_fn(30, 10, |i, j| (i as f64 / 32.0).powi(j as i32).into());
    let b = Mat::from_fn(30, 1, |i, _| a[(i, 9)] + f64::from(i > 9));
    let weights = put_vector(
        device,
        &Mat::from_fn(30, 1, |i, _| ldexp(C::ONE, -16 * i as i32 - if i > 9 { 200 } else { 0 })),
    )?;
    let fit = put::<f64, _>(device, &a)?.lstsq_weighted(&*put(device, &b)?, &weights)?;
    let want = Mat::from_fn(10, 1, |j, _| f64::from(j == 9).into());
    Judge::new::<f64>(10, &"powers").times(1e9).near("x", &get(fit.solution())?, &want);
    Ok(())
}

/// Each row comes three times, with errors of 3, −1 and 0 in `b` that cancel under the factors 1, 3 and
/// 2 on its weight. So the solution is known, though the heavy rows are dependent and do not hold.
fn light_rows_settle_what_heavy_ones_leave_open<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(9);
    let (regular, far) = (whole(&regular(&mut random, 6)), top::<T>() / 4);
    // The last row of each is the sum of the first two.
    for (k, (rank, levels, step)) in [
        (6, [3, 3, 2, 1, 1, 0, 2], 0),
        (6, [1, 0, 1, 0, 0, 0, 0], 0),
        (6, [2, 3, 0, 1, 0, 0, 1], 8),
        (4, [3, 2, 1, 1, 0, 0, 1], 0),
    ]
    .into_iter()
    .enumerate()
    {
        let rows = Mat::from_fn(7, 6, |i, j| match i {
            6 => regular[(0, j)] + regular[(1, j)],
            _ => regular[(i % rank, j)],
        });
        let a = Mat::from_fn(21, 6, |i, j| rows[(i % 7, j)]);
        let x = &rows.adjoint() * &whole(&random.matrix(7, 2));
        let b = (&a * &x).map(|i, _, x| x + [3072.0, -1024.0, 0.0][i / 7]);
        let weight = |i: usize| ldexp([1.0, 3.0, 2.0][i / 7].into(), far * (levels[i % 7] - 1));
        let weights = put_vector(device, &Mat::from_fn(21, 1, |i, _| weight(i)))?;
        let a = put::<T, D>(device, &a.map(|_, j, x| ldexp(x, -step * j as i32)))?;
        let fit = a.lstsq_weighted(&*put(device, &b)?, &weights)?;
        let judge = Judge::new::<T>(6, &k);
        judge.holds("the rank is that of the rows", fit.rank() == rank);
        judge.near("x", &graded(&get(fit.solution())?, -step, 0), &x);
        let squares = (0..7).map(|i| 2.0 * 12.0 * 1024_f64.powi(2) * weight(i).re);
        judge.number("the residual", fit.residual_norm(), squares.sum::<f64>().sqrt());
    }
    Ok(())
}

fn ridge_solves_its_normal_equations<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(2);
    for (k, a) in any_matrices(&mut random).iter().enumerate() {
        let (b, placed) =
            (random.matrix(a.rows, 2), Placed::<T, D>::new(device, a, Layout::nth(k))?);
        let rhs = put::<T, D>(device, &b)?;
        for lambda in [0.5, 1e30] {
            let judge = Judge::new::<T>(a.rows.max(a.cols), &(k, lambda));
            let fit = placed.view().lstsq_ridge(&rhs, T::Real::from_f64(lambda))?;
            let (x, gram) =
                (get(fit.solution())?, &(&a.adjoint() * a) + &Mat::identity(a.cols).scaled(lambda));
            judge.solves("the normal equations", &gram, &x, &(&a.adjoint() * &b));
            judge.number("the residual", fit.residual_norm(), (&b - &(a * &x)).norm());
        }
        let plain = placed.view().lstsq_ridge(&rhs, T::Real::from_f64(0.0))?;
        assert_eq!(get(plain.solution())?, get(placed.view().lstsq(&rhs)?.solution())?);
    }
    Ok(())
}

/// `f` is n×p and `g` is n×m. Each case comes with the exponents of their rows, of `f` and of `g`.
fn pairs<T: Scalar>() -> impl Iterator<Item = (Mat, Mat, [i32; 3])> {
    let sizes = [
        (0, 0, 0),
        (0, 0, 2),
        (3, 0, 5),
        (3, 3, 0),
        (3, 3, 2),
        (5, 2, 3),
        (8, 3, 12),
        (40, 17, 70),
    ];
    let (far, plain) = (top::<T>() * 2 / 3, sizes.into_iter().map(|sizes| (sizes, [0; 3])));
    let scaled = [[top::<T>() / 12, 0, 0], [0, far, -far], [0, -far, 0], [0, far, far]]
        .map(|shifts| ((8, 3, 12), shifts));
    plain.chain(scaled).map(|((n, p, m), shifts)| {
        let mut random = random::<T>(3);
        let both = random.matrix(n, p + m).map(|i, j, x| if i == j { x + 4.0 } else { x });
        (both.block(0..n, 0..p), both.block(0..n, p..p + m), shifts)
    })
}

/// Row `i` times `2^(i·step + shift)`.
fn graded(a: &Mat, step: i32, shift: i32) -> Mat {
    a.map(|i, _, x| ldexp(x, i as i32 * step + shift))
}

/// The part of `v` that is orthogonal to the columns of `f`.
fn outside(f: &Mat, v: &Mat) -> Mat {
    v - &(f * &(&(&f.adjoint() * f).inverse() * &(&f.adjoint() * v)))
}

fn constraints_hold_and_the_rest_is_fitted<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (f, g, [step, of_f, of_g])) in pairs::<T>().enumerate() {
        let (a, c, judge) = (g.adjoint(), f.adjoint(), Judge::new::<T>(f.rows + g.cols, &k));
        let (b, d) = (random::<T>(4).matrix(a.rows, 2), random::<T>(5).matrix(c.rows, 2));
        let [placed_g, placed_b, placed_f, placed_d] =
            [graded(&g, step, of_g), shifted(&b, of_g), graded(&f, step, of_f), shifted(&d, of_f)]
                .map(|x| put::<T, D>(device, &x));
        let fit = placed_g?.adjoint().lstsq_constrained(
            &*placed_b?,
            &placed_f?.adjoint(),
            &*placed_d?,
        )?;
        let x = graded(&get(fit.solution())?, step, 0);
        let (residual, size) = (&b - &(&a * &x), a.norm() * x.norm() + b.norm());
        judge.solves("the constraints", &c, &x, &d);
        judge.small(
            "the gradient along them",
            outside(&f, &(&g * &residual)).norm(),
            a.norm() * size,
        );
        let norm = ldexp(fit.residual_norm().to_f64().into(), -of_g).re;
        judge.small("the residual", (norm - residual.norm()).abs(), size);
    }
    Ok(())
}

fn the_generalised_fit_has_the_shortest_noise<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (a, g, [step, of_a, of_g])) in pairs::<T>().enumerate() {
        let (b, judge) = (random::<T>(6).matrix(a.rows, 2), Judge::new::<T>(a.rows + g.cols, &k));
        let [placed_a, placed_b, placed_g] = [(&a, of_a), (&b, 0), (&g, of_g)]
            .map(|(x, shift)| put::<T, D>(device, &graded(x, step, shift)));
        let (x, y) = placed_a?.lstsq_generalized(&*placed_b?, &*placed_g?)?.into_parts();
        let (x, y) = (shifted(&get(&x)?, of_a), shifted(&get(&y)?, of_g));
        let misfit = &(&b - &(&a * &x)) - &(&g * &y);
        judge.small("the model", misfit.norm(), a.norm() * x.norm() + g.norm() * y.norm());
        // The shortest noise is Gᴴ·λ for a λ with Aᴴ·λ = 0, which gives (A·Aᴴ + G·Gᴴ)·λ = G·y.
        let lambda = &(&(&a * &a.adjoint()) + &(&g * &g.adjoint())).inverse() * &(&g * &y);
        judge.times(8.0).near("the noise", &(&g.adjoint() * &lambda), &y);
    }
    Ok(())
}

fn a_problem_without_one_solution_is_refused<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(7);
    let low = of_rank(&mut random, 6, 10, 5);
    let cases = [
        (Mat::zeros(6, 2), random.matrix(6, 8)),
        (random.matrix(6, 2), Mat::zeros(6, 8)),
        (of_rank(&mut random, 6, 3, 2), random.matrix(6, 8)),
        (low.block(0..6, 0..2), low.block(0..6, 2..10)),
    ];
    for (k, (f, g)) in cases.iter().enumerate() {
        let (f, g, zeros) =
            (put::<T, D>(device, f)?, put::<T, D>(device, g)?, |n| device.zero_vector(n));
        let constrained =
            g.adjoint().lstsq_constrained(&zeros(8)?, &f.adjoint(), &zeros(f.ncols())?);
        for error in [constrained.err(), f.lstsq_generalized(&zeros(6)?, &g).err()] {
            assert!(
                matches!(error, Some(Error::Singular { .. } | Error::IllConditioned { .. })),
                "{k}: {error:?}"
            );
        }
    }
    Ok(())
}

fn bad_arguments_are_named(device: &AnyDevice) -> Result<()> {
    let (a, wide) =
        (put::<f64, _>(device, &random::<f64>(8).matrix(3, 2))?, device.zeros::<f64>(1, 4)?);
    let (b, bad) = (vector![1.0, -2.0, 3.0].to(device)?, vector![1.0, 2.0, f64::NAN].to(device)?);
    let (one, row) = (b.slice(..1), a.slice(..1, ..));
    assert_fails(a.lstsq_weighted(&b, &b), "InvalidArgument", "the weight at index 1 is negative");
    assert_fails(a.lstsq_weighted(&b, &bad), "NonFinite", "`weights` holds NaN at (2, 0)");
    assert_fails(a.lstsq_weighted(&b, &one), "Shape", "`weights` has 1 entries, but `a` is 3×2");
    assert_fails(a.lstsq_ridge(&b, -1.0), "InvalidArgument", "`lambda` is -1");
    assert_fails(a.lstsq_ridge(&b, f64::NAN), "InvalidArgument", "`lambda` is NaN");
    assert_fails(a.lstsq_ridge(&bad, 1.0), "NonFinite", "`b` holds NaN at (2, 0)");
    assert_fails(a.lstsq_constrained(&b, &a, &b), "Shape", "more constraints than unknowns");
    assert_fails(a.lstsq_constrained(&b, &wide, &one), "Shape", "as many columns as `a`");
    assert_fails(a.lstsq_constrained(&b, &row, &b), "Shape", "`d` is 3×1");
    assert_fails(wide.lstsq_constrained(&one, &wide, &one), "Shape", "a row for each unknown");
    assert_fails(a.lstsq_constrained(&b, &row, &bad.slice(2..)), "NonFinite", "`d` holds NaN");
    assert_fails(a.lstsq_generalized(&b, &wide), "Shape", "as many rows as `a`");
    assert_fails(wide.lstsq_generalized(&one, &wide), "Shape", "`a` cannot be wide");
    assert_fails(a.lstsq_generalized(&b, &a.slice(.., ..0)), "Shape", "a column for each row");
    assert_fails(a.lstsq_generalized(&b, &bad.as_col()), "NonFinite", "`factor` holds NaN");
    Ok(())
}
