//! Sylvester's and Lyapunov's equations.

use orthant::prelude::*;

use super::{awkward, jordan, turned, with_fallback};
use crate::harness::Suite;
use crate::judge::*;
use crate::samples::{extremes, ldexp, shifted, top, whole};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(
        suite,
        solutions_satisfy_their_equations,
        awkward_and_extreme_coefficients_are_solved,
        a_shared_eigenvalue_is_refused,
    );
    typed!(suite, [f32, c64]: the_units_of_the_unknowns_do_not_matter);
}

fn sylvester<T: Scalar>(device: &AnyDevice, a: &Mat, b: &Mat, c: &Mat) -> Result<Mat> {
    let device = with_fallback(device)?;
    get(&*put::<T, _>(&device, a)?.solve_sylvester(&*put(&device, b)?, &*put(&device, c)?)?)
}

pub fn lyapunov<T: Scalar>(device: &AnyDevice, a: &Mat, q: &Mat) -> Result<Mat> {
    let device = with_fallback(device)?;
    get(&*put::<T, _>(&device, a)?.solve_lyapunov(&*put(&device, q)?)?)
}

pub fn satisfies(judge: &Judge, [a, b, c]: [&Mat; 3], x: &Mat) {
    let residual = &(&(a * x) + &(x * b)) - c;
    judge.small("A·X + X·B − C", residual.norm(), (a.norm() + b.norm()) * x.norm());
}

/// The eigenvalues have positive real parts.
fn positive(random: &mut Random, n: usize) -> Mat {
    &random.matrix(n, n) + &Mat::identity(n).scaled(2.0 + (n as f64).sqrt().ceil())
}

fn solutions_satisfy_their_equations<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for (m, n) in [(0, 0), (0, 3), (3, 0), (1, 1), (2, 2), (1, 18), (17, 2), (16, 33), (70, 41)] {
        let (mut random, judge) = (random::<T>(1), Judge::new::<T>(m.max(n), &(m, n)));
        let (a, b, c) = (positive(&mut random, m), positive(&mut random, n), random.matrix(m, n));
        satisfies(&judge, [&a, &b, &c], &sylvester::<T>(device, &a, &b, &c)?);
        for q in [random.matrix(m, m), random.hermitian(m)] {
            let x = lyapunov::<T>(device, &a, &q)?;
            satisfies(&judge, [&a, &a.adjoint(), &q], &x);
            judge.holds("X is Hermitian if Q is", (x == x.adjoint()) == (q == q.adjoint()));
        }
    }
    Ok(())
}

fn awkward_and_extreme_coefficients_are_solved<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut random = random::<T>(2);
    let (b, c) = (whole(&positive(&mut random, 5)), whole(&random.matrix(20, 5)));
    for (name, a) in awkward(crate::support::random::<T>(3), 20, eps::<T>()) {
        satisfies(&Judge::new::<T>(20, &name), [&a, &b, &c], &sylvester::<T>(device, &a, &b, &c)?);
    }
    for a in [whole(&positive(&mut random, 20)), Mat::zeros(20, 20)] {
        for (shift, _) in extremes::<T>() {
            let x = sylvester::<T>(
                device,
                &shifted(&a, shift),
                &shifted(&b, shift),
                &shifted(&c, shift + 2),
            )?;
            satisfies(&Judge::new::<T>(20, &shift), [&a, &b, &c], &shifted(&x, -2));
        }
    }
    Ok(())
}

fn the_units_of_the_unknowns_do_not_matter<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (mut random, judge) = (random::<T>(5), Judge::new::<T>(5, &"units"));
    let (a, b, c) = (positive(&mut random, 5), positive(&mut random, 5), random.hermitian(5));
    let units = |x: &Mat, [rows, cols]: [i32; 2]| {
        x.map(|i, j, x| ldexp(x, top::<T>() / 20 * (rows * i as i32 + cols * j as i32)))
    };
    let x = sylvester::<T>(device, &units(&a, [1, -1]), &units(&b, [2, -2]), &units(&c, [1, -2]))?;
    satisfies(&judge, [&a, &b, &c], &units(&x, [-1, 2]));
    let x = lyapunov::<T>(device, &units(&a, [1, -1]), &units(&c, [1, 1]))?;
    satisfies(&judge, [&a, &a.adjoint(), &c], &units(&x, [-1, -1]));

    // Balancing shrinks some entries of this solution, and they must not lose their digits by it.
    let a = Mat::of(&[
        [-1111.0, -112_110.0, -1_111_000.0, -1e6],
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, 0.0],
    ]);
    let want = whole(&random.positive_definite(4));
    let q = &(&a * &want) + &(&want * &a.t());
    let residual = |x: &Mat| &(&(&a * x) + &(x * &a.t())) - &q;
    let (x, sizes) = (lyapunov::<T>(device, &a, &q)?, |x: &Mat| x.map(|_, _, x| x.norm().into()));
    let terms = &sizes(&a) * &sizes(&x);
    for (error, size) in residual(&x).entries.iter().zip(&(&terms + &terms.t()).entries) {
        judge.small("an entry of the residual", error.norm(), size.re);
    }
    Ok(())
}

fn a_shared_eigenvalue_is_refused<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut random = random::<T>(4);
    let (a, b) =
        (random.with_eigenvalues(&[1.0, 2.0, 3.0]), random.with_eigenvalues(&[5.0, -2.0, 4.0]));
    let (c, zero) = (random.matrix(3, 3), Mat::zeros(3, 3));
    assert_fails(
        sylvester::<T>(device, &a, &b, &c),
        "NoSolution",
        "solve_sylvester: no unique solution",
    );
    assert_fails(sylvester::<T>(device, &zero, &zero, &c), "NoSolution", "add up to zero");
    let defective = [1.0, -1.0].map(|value| turned(&mut random, &jordan(3, value)));
    assert_fails(
        sylvester::<T>(device, &defective[0], &defective[1], &c),
        "NoSolution",
        "singular",
    );
    let spin = Mat::of(&[[0.0, 1.0], [-1.0, 0.0]]);
    assert_fails(lyapunov::<T>(device, &spin, &Mat::identity(2)), "NoSolution", "solve_lyapunov");
    Ok(())
}
