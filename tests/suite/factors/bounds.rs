//! `solve_with`: refinement in doubled precision, and bounds that hold.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, the_bounds_hold_and_refinement_reaches_rounding);
    for_engines!(suite, underflow_shows_in_the_bounds, what_solve_refuses_is_refused);
}

/// Integers, with a determinant of one and a condition number that grows with `n` and `spread`.
fn unimodular(random: &mut Random, n: usize, spread: f64) -> Mat {
    let mut lower = || {
        let entries =
            triangle(&whole(&random.matrix(n, n).scaled(spread / 8.0)), Uplo::Lower, C::ZERO);
        entries.map(|i, j, x| if i == j { C::ONE } else { x })
    };
    &lower() * &lower().t()
}

/// `b − a·x`, with each product and sum split exactly in two.
fn residual(a: &Mat, x: &Mat, b: &Mat) -> Mat {
    let sum = |start: f64, terms: &mut dyn Iterator<Item = [f64; 2]>| {
        let (high, low) = terms.fold((start, 0.0), |(high, low), [a, x]| {
            let (product, sum) = (a * x, high + a * x);
            let taken = sum - high;
            (sum, low + a.mul_add(x, -product) + ((high - (sum - taken)) + (product - taken)))
        });
        high + low
    };
    b.map(|i, j, b| {
        let pairs = || (0..a.cols).map(|k| (-a[(i, k)], x[(k, j)]));
        let re = sum(b.re, &mut pairs().flat_map(|(a, x)| [[a.re, x.re], [-a.im, x.im]]));
        C::new(re, sum(b.im, &mut pairs().flat_map(|(a, x)| [[a.re, x.im], [a.im, x.re]])))
    })
}

/// The forward and backward errors of each column of `x`, where `3·m·x = m·z` is exact and entry `i`
/// of the solution was scaled by `2^-cols[i]`.
fn true_errors(m: &Mat, z: &Mat, x: &Mat, cols: &[i32]) -> Vec<[f64; 2]> {
    let y = x.map(|i, _, x| ldexp(x, cols[i]));
    let thrice =
        y.map(|i, j, y| C::new(y.re.mul_add(3.0, -z[(i, j)].re), y.im.mul_add(3.0, -z[(i, j)].im)));
    let sizes = |a: &Mat| a.map(|_, _, x| x.norm().into());
    let terms = &(&sizes(m) * &sizes(&y)).scaled(3.0) + &sizes(&(m * z));
    let backward = residual(&m.scaled(3.0), &y, &(m * z))
        .map(|i, j, r| if r == C::ZERO { r } else { r / terms[(i, j)].re });
    let forward = thrice.map(|i, _, e| ldexp(e, -cols[i]) / 3.0);
    let largest = |a: &Mat, j: usize| a.block(0..a.rows, j..j + 1).norm_max();
    (0..x.cols).map(|j| [largest(&forward, j) / largest(x, j), largest(&backward, j)]).collect()
}

fn the_bounds_hold_and_refinement_reaches_rounding<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, e, mut gained) = (random::<T>(1), eps::<T>(), 0.0_f64);
    let sizes = (1..=24).map(|n| (n, 2.0)).chain([(40, 0.55), (70, 0.53), (130, 0.51)]);
    for (k, (n, spread)) in sizes.enumerate() {
        let m = unimodular(&mut random, n, spread);
        let z = whole(&random.matrix(n, 2)).map(|_, _, z| z * 3.0 + 1.0);
        let reach = [0, 0, top::<T>() / 3][k % 3];
        let rows: Vec<_> = (0..n).map(|_| (random.real() * f64::from(reach)) as i32).collect();
        let cols: Vec<_> = (0..n).map(|_| (random.real() * f64::from(reach)) as i32).collect();
        let a = Placed::<T, D>::new(
            device,
            &m.map(|i, j, x| ldexp(x * 3.0, rows[i] + cols[j])),
            Layout::nth(k),
        )?;
        let b = put::<T, D>(device, &(&m * &z).map(|i, _, x| ldexp(x, rows[i])))?;
        let plain = match a.view().solve_with(&b, SolveOptions::new()) {
            Err(Error::IllConditioned { .. } | Error::Singular { .. }) if n > 3 => continue,
            other => other?,
        };
        assert_eq!(get(plain.solution())?, get(&*a.view().solve(&b)?)?);
        let refined = a.view().solve_with(&b, SolveOptions::new().extra_precision(true))?;
        let condition = m.norm_1() * m.inverse().norm_1();
        for (solved, exact) in [(&plain, false), (&refined, true)] {
            let [forward, backward] =
                [get(solved.forward_errors())?.reals(), get(solved.backward_errors())?.reals()];
            assert_eq!(
                [solved.forward_error(), solved.backward_error()].map(Real::to_f64),
                [forward[0].max(forward[1]), backward[0].max(backward[1])]
            );
            for (j, errors) in
                true_errors(&m, &z, &get(solved.solution())?, &cols).into_iter().enumerate()
            {
                let judge =
                    Judge::new::<T>(n, &(n, exact, condition, errors, forward[j], backward[j]));
                judge.holds("the bounds hold", errors[0] <= forward[j] && errors[1] <= backward[j]);
                judge.holds(
                    "the backward bound is close",
                    backward[j] <= 1.01 * errors[1] + 0.01 * e,
                );
                if reach == 0 && condition * e < 1e-2 {
                    // Even a residual in doubled precision may be out by (n·ε)², which κ multiplies.
                    let second = 20.0 * condition * ((n + 2) as f64 * f64::EPSILON).powi(2);
                    judge.holds(
                        "the forward bound is close",
                        forward[j] <= 2.0 * errors[0] + e + second,
                    );
                    judge.holds("only rounding is left", !exact || errors[0] <= e);
                }
            }
        }
        gained = gained.max(plain.forward_error().to_f64() / refined.forward_error().to_f64());
    }
    assert!(gained > 100.0, "no case was hard: {gained}");
    Ok(())
}

fn underflow_shows_in_the_bounds(device: &AnyDevice) -> Result<()> {
    let options = SolveOptions::new().extra_precision(true);
    let (a, b) =
        (matrix![[3.0 * 2_f64.powi(100)]].to(device)?, vector![2_f64.powi(-970)].to(device)?);
    // The solution is 16/3 of the least subnormal number, and is rounded to 5.
    let solved = a.solve_with(&b, options)?;
    assert!((1.0 / 15.0..0.07).contains(&solved.forward_error()), "{}", solved.forward_error());
    assert!((1.0 / 31.0..0.04).contains(&solved.backward_error()), "{}", solved.backward_error());

    let solved = device
        .identity::<f64>(2)?
        .solve_with(&*matrix![[0.0, 1.0], [0.0, 0.0]].to(device)?, options)?;
    assert!(solved.forward_errors().get(0)? == 0.0 && solved.backward_error() < 1e-20);
    for (n, count) in [(0, 2), (2, 0)] {
        let solved = device.identity::<f64>(n)?.solve_with(&device.zeros(n, count)?, options)?;
        assert_eq!((solved.forward_error(), solved.backward_errors().len()), (0.0, count));
    }
    Ok(())
}

fn what_solve_refuses_is_refused(device: &AnyDevice) -> Result<()> {
    let (b, options) = (vector![1.0, 1e300].to(device)?, SolveOptions::new().extra_precision(true));
    assert_fails(
        matrix![[1.0, 2.0], [2.0, 4.0]].to(device)?.solve_with(&b, options),
        "Singular",
        "index 1",
    );
    assert_fails(
        matrix![[1.0, 0.0], [0.0, 1e-300]].to(device)?.solve_with(&b, options),
        "Overflow",
        "solve",
    );
    assert_fails(device.identity(3)?.solve_with(&b, options), "Shape", "`b` has 2 rows");

    // Elimination is unstable here, so the bounds rest on QR.
    let (m, z) = (growth(70), whole(&random::<f64>(2).matrix(70, 1)).map(|_, _, z| z * 3.0 + 1.0));
    let solved =
        put::<f64, _>(device, &m.scaled(3.0))?.solve_with(&*put(device, &(&m * &z))?, options)?;
    let [error, _] = true_errors(&m, &z, &get(solved.solution())?, &[0; 70])[0];
    assert!(error <= solved.forward_error() && solved.forward_error() < f64::EPSILON);
    Ok(())
}
