//! The careful drivers, determinants and condition numbers.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        solve_and_inv_take_any_size_and_layout,
        any_scale_is_solved,
        badly_scaled_rows_and_columns_are_no_error,
        small_unknowns_survive_beside_large_ones,
        growth_in_the_elimination_does_no_harm,
        a_matrix_is_refused_only_when_no_digit_is_left,
        a_solution_out_of_range_is_an_error,
        determinants_leave_the_range_only_if_their_value_does,
        determinants_see_through_bad_scaling,
        rcond_follows_the_spectrum,
    );
    for_types!(suite, [f64, c32]: one_factorisation_gives_the_solution_and_rcond);
    for_engines!(suite, a_singular_random_matrix_is_refused_whatever_its_seed);
}

fn solve_and_inv_take_any_size_and_layout<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(1);
    for (k, n) in ORDERS.into_iter().enumerate() {
        let (a, b) = (random.matrix(n, n), random.matrix(n, [3, 1, 0, 40][k % 4]));
        let (placed, judge) =
            (Placed::<T, D>::new(device, &a, Layout::nth(k))?, Judge::new::<T>(n, &n));
        let (view, rhs) = (placed.view(), Placed::new(device, &b, Layout::nth(k / 2))?);
        let x = view.solve(&rhs.view())?;
        assert_eq!(x.shape(), (n, b.cols));
        judge.solves("solve", &a, &get(&x)?, &b);
        judge.inverts(&a, &get(&*view.inv()?)?);
        assert_eq!(get(&*view.solve(&device.zero_vector(n)?)?)?, Mat::zeros(n, 1));
    }
    Ok(())
}

fn any_scale_is_solved<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(2);
    for ((shift, _), n) in extremes::<T>().into_iter().flat_map(|e| [(e, 3), (e, 40)]) {
        let (a, b) = (whole(&regular(&mut random, n)), whole(&random.matrix(n, 2)));
        let (x, judge) =
            (put::<T, D>(device, &shifted(&a, shift))?, Judge::new::<T>(n, &(n, shift)));
        judge.solves("solve", &a, &get(&*x.solve(&*put(device, &shifted(&b, shift))?)?)?, &b);
        if shift.abs() < top::<T>() - 20 {
            judge.inverts(&a, &shifted(&get(&*x.inv()?)?, shift));
        }
    }
    Ok(())
}

/// Well-conditioned matrices: dense, triangular, tridiagonal, bidiagonal, an arrow, and scattered.
fn patterns(random: &mut Random, n: usize) -> [Mat; 6] {
    let keeps: [&dyn Fn(usize, usize) -> bool; 6] = [
        &|_, _| true,
        &|i, j| i < j,
        &|i, j| i.abs_diff(j) == 1,
        &|i, j| i == j + 1,
        &|i, j| i == 0 || j == 0,
        &|i, j| (i * 31 + j * 17 + i * j) % 13 == 0,
    ];
    keeps.map(|keep| {
        let a = whole(&random.matrix(n, n))
            .map(|i, j, x| if i != j && keep(i, j) { x } else { C::ZERO });
        &a + &Mat::identity(n).scaled(8.0 * a.norm().sqrt().ceil().max(2.0))
    })
}

fn badly_scaled_rows_and_columns_are_no_error<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(3);
    let far = f64::from(top::<T>() / 3);
    for (n, reach) in
        [(4, [far, far]), (50, [far, 0.0]), (50, [0.0, far]), (50, [far, far]), (50, [12.0; 2])]
    {
        for (k, a) in patterns(&mut random, n).iter().enumerate() {
            let [r, c] =
                reach.map(|far| (0..n).map(|_| (random.real() * far) as i32).collect::<Vec<_>>());
            let (y, judge) = (whole(&random.matrix(n, 1)), Judge::new::<T>(n, &(n, reach, k)));
            let scaled = put::<T, D>(device, &a.map(|i, j, x| ldexp(x, r[i] + c[j])))?;
            let b = put(device, &(a * &y).map(|i, _, x| ldexp(x, r[i])))?;
            let (x, inverse) = (scaled.solve(&b), scaled.inv());
            judge.holds(
                &format!("it is solved: {:?}", x.as_ref().err()),
                x.is_ok() && inverse.is_ok(),
            );
            judge.near("solve", &get(&*x?)?.map(|i, _, x| ldexp(x, c[i])), &y);
            let want = a.inverse().map(|i, j, x| ldexp(x, -c[i] - r[j]));
            judge.near("inv", &get(&*inverse?)?, &want);
            let shift: i32 = r.iter().chain(&c).sum();
            let want = a.slogdet().1 + f64::from(shift) * std::f64::consts::LN_2;
            judge.small("slogdet", (scaled.slogdet()?.1.to_f64() - want).abs(), 1.0 + want.abs());
        }
    }
    Ok(())
}

fn one_factorisation_gives_the_solution_and_rcond<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, far) = (random::<T>(9), top::<T>() - 40);
    for (n, sides, shift, spread) in [(5, 1, 0, 0), (5, 0, 0, 0), (50, 2, far, 4), (50, 1, -far, 4)]
    {
        let even = whole(&regular(&mut random, n));
        let a = even.map(|i, j, x| ldexp(x, spread * (i % 5 + j % 3) as i32));
        let b = shifted(&whole(&random.matrix(n, sides)), shift);
        let (placed, b) = (put::<T, D>(device, &shifted(&a, shift))?, put(device, &b)?);
        let (solved, judge) =
            (placed.solve_with(&b, SolveOptions::new())?, Judge::new::<T>(n, &(n, shift)));
        judge.near("x", &get(solved.solution())?, &get(&*placed.solve(&b)?)?);
        let ratio = solved.rcond().to_f64() * a.norm_1() * a.inverse().norm_1();
        judge.holds(
            &format!("rcond is right; it is {ratio} times that"),
            (0.99..3.0).contains(&ratio),
        );
    }
    let singular = put::<T, D>(device, &Mat::of(&[[1.0, 2.0], [2.0, 4.0]]))?;
    assert_fails(singular.solve_with(&singular, SolveOptions::new()), "Singular", "solve");
    Ok(())
}

fn a_singular_random_matrix_is_refused_whatever_its_seed(device: &AnyDevice) -> Result<()> {
    // Probes from the same seed would be columns of the matrix, and so lie in its range.
    for seed in 0..4 {
        let mut a = device.zeros::<f64>(40, 40)?;
        a.fill_normal(seed)?;
        // Rows whose largest entries are equal are scaled alike.
        a.col_mut(38).assign(device.zero_vector(40)? + 8.0)?;
        let sum = (a.col(5) + a.col(6)).eval()?;
        a.col_mut(39).copy_from(&sum)?;
        let refusal = a.solve(&sum).err();
        assert!(matches!(refusal, Some(Error::Singular { .. } | Error::IllConditioned { .. })));
    }
    Ok(())
}

fn small_unknowns_survive_beside_large_ones<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let [large, small] = [1, -1].map(|sign| ldexp(3.0.into(), sign * top::<T>() * 5 / 8));
    let wide = Mat::from_fn(2, 1, |i, _| [large, small][i]);
    assert_eq!(get(&*device.identity::<T>(2)?.solve(&*put(device, &wide)?)?)?, wide);
    let a = put::<T, D>(device, &Mat::diagonal(2, 2, &[small, large]))?;
    let b = put(device, &Mat::column(&[9.0, 9.0]))?;
    for x in [a.solve(&b)?, a.lu()?.solve(&b)?, a.lower().solve(&b)?] {
        let judge = Judge::new::<T>(1, &"diagonal");
        judge.number("the large one", x.get(0, 0)?, large);
        judge.number("the small one", x.get(1, 0)?, small);
    }
    Ok(())
}

fn growth_in_the_elimination_does_no_harm<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in [12, 30, 60, 100, 200] {
        let (a, b) = (growth(n), random::<T>(4).matrix(n, 2));
        let (x, judge) = (put::<T, D>(device, &a)?, Judge::new::<T>(n, &n));
        judge.solves("solve", &a, &get(&*x.solve(&*put(device, &b)?)?)?, &b);
        judge.inverts(&a, &get(&*x.inv()?)?);
        judge.number("the determinant of half", put::<T, D>(device, &a.scaled(0.5))?.det()?, 0.5);
        let ratio = x.rcond()?.to_f64() * n as f64;
        judge
            .holds(&format!("rcond is 1/n; it is {ratio} times that"), (0.9..4.0).contains(&ratio));
    }
    Ok(())
}

fn a_matrix_is_refused_only_when_no_digit_is_left<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(5);
    for n in [3, 20, 70] {
        let (b, mut values) = (random.matrix(n, 1), vec![1.0; n]);
        values[n - 1] = 300.0 * eps::<T>();
        let (a, rhs) = (random.with_singular_values(n, n, &values), put::<T, D>(device, &b)?);
        Judge::new::<T>(n, &n).solves("solve", &a, &get(&*put(device, &a)?.solve(&rhs)?)?, &b);

        // Integers make the product singular exactly, though not its rounded elimination.
        let singular = &whole(&random.matrix(n, n - 1)) * &whole(&random.matrix(n - 1, n));
        let singular = put::<T, D>(device, &singular)?;
        for result in [singular.solve(&rhs), singular.inv()] {
            match result {
                Err(Error::Singular { .. }) => {}
                Err(Error::IllConditioned { rcond, .. }) => assert!(rcond < eps::<T>()),
                other => panic!("order {n}: {other:?}"),
            }
        }
        assert_fails(device.zeros::<T>(n, n)?.inv(), "Singular", "inv: singular matrix");
    }
    let hilbert =
        put::<T, D>(device, &Mat::from_fn(16, 16, |i, j| (1.0 / (i + j + 1) as f64).into()))?;
    assert_fails(hilbert.inv(), "IllConditioned", "no digit of the result could be trusted");
    Ok(())
}

fn a_solution_out_of_range_is_an_error<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let a = put::<T, D>(device, &shifted(&Mat::of(&[[2.0, 1.0], [1.0, 2.0]]), -top::<T>() - 4))?;
    let b = put_vector(device, &Mat::column(&[1.0, -1.0]))?;
    let results = [
        a.solve(&b).map(drop),
        a.inv().map(drop),
        a.pinv().map(drop),
        a.lstsq(&b).map(drop),
        a.lu()?.solve(&b).map(drop),
        a.qr()?.solve(&b).map(drop),
        a.cholesky()?.solve(&b).map(drop),
        a.lower().solve(&b).map(drop),
    ];
    results.into_iter().for_each(|result| assert_fails(result, "Overflow", "the result overflows"));
    Ok(())
}

fn determinants_leave_the_range_only_if_their_value_does<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    for (n, shift) in [(6, top::<T>() - 16), (40, top::<T>() / 5), (600, 4)] {
        let size = |i: usize| ldexp(C::ONE, if i < n / 2 { shift } else { -shift });
        let a = put::<T, D>(device, &Mat::diagonal(n, n, &(0..n).map(size).collect::<Vec<_>>()))?;
        let judge = Judge::new::<T>(n, &(n, shift));
        for det in
            [a.det()?, a.lu()?.det()?, a.cholesky()?.det()?, a.qr()?.det()?, a.upper().det()?]
        {
            judge.number("det", det, 1.0);
        }
        judge.number("reversed", a.reversed().det()?, if n / 2 % 2 == 0 { 1.0 } else { -1.0 });
        assert_eq!(widen(a.slice(..n / 2, ..n / 2).det()?).re, f64::INFINITY);
        assert_eq!(widen(a.slice(n / 2.., n / 2..).det()?), C::ZERO);
    }
    Ok(())
}

fn determinants_see_through_bad_scaling<T: Scalar, D: Device>(device: &D) -> Result<()> {
    // The first entry is the largest of its column, yet negligible in its row.
    let large = 64.0 / eps::<T>();
    let a = Mat::of(&[[2.0, large, large], [1.0, 1.0, 2.0], [1.0, 3.0, 5.0]]);
    Judge::new::<T>(3, &"one large row").number(
        "det",
        put::<T, D>(device, &a)?.det()?,
        -2.0 - large,
    );
    // Unscaled, the last pivot is 10⁻³⁹⁵.
    let a = Mat::from_fn(80, 80, |i, j| if i == j + 1 { 1e5 } else { f64::from(i == j) }.into());
    Judge::new::<T>(80, &"bidiagonal").number("det", put::<T, D>(device, &a)?.det()?, 1.0);
    Ok(())
}

fn rcond_follows_the_spectrum<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (n, smallest) in [(2, 0.5), (20, 1e-3), (33, 1e-2), (90, 1e-3)] {
        let values: Vec<_> =
            (0..n).map(|i| f64::powf(smallest, i as f64 / (n - 1) as f64)).collect();
        let a = random::<T>(6).with_singular_values(n, n, &values);
        let ratio = put::<T, D>(device, &a)?.rcond()?.to_f64() * a.norm_1() * a.inverse().norm_1();
        let most = if n <= 32 { 1.01 } else { 4.0 };
        assert!((0.99..most).contains(&ratio), "order {n}: {ratio} times the true value");
    }
    Ok(())
}
