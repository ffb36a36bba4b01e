//! LU, and what all factorisations that solve have in common.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use orthant::{Lu, Solve};

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        the_factors_rebuild_the_matrix,
        the_factors_solve_and_invert,
        a_singular_matrix_is_factored_but_not_solved,
        any_scale_is_factored,
        refactor_reuses_its_memory_and_recovers,
    );
}

pub fn check<T: Scalar, D: Device>(
    judge: &Judge,
    lu: &Lu<T, D>,
    a: &Mat,
    shift: i32,
) -> Result<()> {
    let p = lu.p()?.to_cpu()?.into_vec();
    rebuilds(judge, a, &p, &get(&*lu.l()?)?, &shifted(&get(&*lu.u()?)?, -shift));
    Ok(())
}

fn rebuilds(judge: &Judge, a: &Mat, p: &[usize], l: &Mat, u: &Mat) {
    judge.holds("P permutes", p.len() == a.rows && (0..a.rows).all(|i| p.contains(&i)));
    let unit = l.map(|i, j, x| if i == j { C::ONE } else { x });
    judge.holds("L is unit lower", *l == triangle(&unit, Uplo::Lower, C::ZERO));
    judge.holds("U is upper", *u == triangle(u, Uplo::Upper, C::ZERO));
    judge.holds("the pivots are the largest", l.norm_max() < 1.42);
    judge.near("L·U", &(l * u), &a.map(|i, j, _| a[(p[i], j)]));
}

/// Every way to solve with the factors of `a·2^shift`, and the condition number.
pub fn check_solves<T: Scalar, D: Device>(
    judge: &Judge,
    device: &D,
    factors: &impl Solve<T, D, orthant::kind::Two>,
    a: &Mat,
    shift: i32,
) -> Result<()> {
    let b = whole(&random::<T>(9).matrix(a.rows, 1 + a.rows % 4));
    let scaled = shifted(&b, shift);
    let rhs = Placed::<T, D>::new(device, &scaled, Layout::nth(a.rows))?;
    judge.solves("solve", a, &get(&*factors.solve(&rhs.view())?)?, &b);
    judge.solves("adjoint", &a.adjoint(), &get(&*factors.solve_adjoint(&rhs.view())?)?, &b);
    let mut x = Placed::new(device, &scaled, Layout::WRITABLE[a.rows % 5])?;
    judge.solves("in place", a, &x.update(&|b| factors.solve_in_place(b))?, &b);
    if shift.abs() < top::<T>() - 20 {
        judge.inverts(a, &shifted(&get(&*factors.inv()?)?, shift));
    }
    let exact = (a.norm_1() * a.inverse().norm_1()).max(1.0);
    let ratio = factors.rcond()?.to_f64() * exact;
    judge.holds(&format!("rcond is right; it is {ratio} times that"), (0.99..4.0).contains(&ratio));
    let (sign, log) = factors.slogdet()?;
    let (phase, size) = a.slogdet();
    judge.times(exact).number("the sign", sign, phase);
    let size = size + a.rows as f64 * f64::from(shift) * std::f64::consts::LN_2;
    judge.small("the logarithm", (log.to_f64() - size).abs(), exact + size.abs());
    Ok(())
}

fn the_factors_rebuild_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (m, n)) in shapes().into_iter().chain([(257, 257)]).enumerate() {
        let (a, judge) = (random::<T>(1).matrix(m, n), Judge::new::<T>(m.max(n), &(m, n)));
        check(&judge, &Placed::<T, D>::new(device, &a, Layout::nth(k))?.view().lu()?, &a, 0)?;
        let (p, l, u) = put::<T, D>(device, &a)?.into_lu()?.into_parts()?;
        rebuilds(&judge, &a, &p.to_cpu()?.into_vec(), &get(&l)?, &get(&u)?);
    }
    Ok(())
}

fn the_factors_solve_and_invert<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in ORDERS {
        let a = regular(&mut random::<T>(2), n);
        check_solves(&Judge::new::<T>(n, &n), device, &put::<T, D>(device, &a)?.lu()?, &a, 0)?;
    }
    Ok(())
}

fn a_singular_matrix_is_factored_but_not_solved<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (n, zero) in [(1, 0), (3, 1), (9, 8), (40, 0), (130, 70)] {
        let a = random::<T>(3).matrix(n, n).map(|_, j, x| if j == zero { C::ZERO } else { x });
        let lu = put::<T, D>(device, &a)?.lu()?;
        check(&Judge::new::<T>(n, &n), &lu, &a, 0)?;
        assert_eq!((widen(lu.det()?), lu.rcond()?.to_f64()), (C::ZERO, 0.0));
        let (sign, log) = lu.slogdet()?;
        assert_eq!((widen(sign), log.to_f64()), (C::ZERO, f64::NEG_INFINITY));
        let (mut b, words) = (device.identity::<T>(n)?, format!("index {zero} is zero"));
        assert_fails(lu.solve(&b), "Singular", &words);
        assert_fails(lu.inv(), "Singular", &words);
        assert_fails(lu.solve_in_place(&mut b), "Singular", &words);
        assert_eq!(get(&b)?, Mat::identity(n));
    }
    // Only an exact zero is refused.
    let lu = put::<T, D>(device, &Mat::of(&[[1.0, 1.0], [1.0, 1.0 + eps::<T>()]]))?.lu()?;
    let x = lu.solve(&*put_vector(device, &Mat::column(&[0.0, eps::<T>()]))?)?;
    assert_eq!(get(&x)?, Mat::column(&[-1.0, 1.0]));
    Ok(())
}

fn any_scale_is_factored<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for ((shift, loss), n) in extremes::<T>().into_iter().flat_map(|e| [(e, 3), (e, 40)]) {
        let (a, judge) = (whole(&regular(&mut random::<T>(4), n)), Judge::new::<T>(n, &(n, shift)));
        let lu = put::<T, D>(device, &shifted(&a, shift))?.lu()?;
        check(&judge.times(loss), &lu, &a, shift)?;
        check_solves(&judge, device, &lu, &a, shift)?;
    }
    Ok(())
}

fn refactor_reuses_its_memory_and_recovers<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (a, judge) = (regular(&mut random::<T>(5), 20), Judge::new::<T>(20, &"refactor"));
    let (good, bad) = (put::<T, D>(device, &a)?, put(device, &triangle(&a, Uplo::Lower, NAN))?);
    // Neither the zero pivot nor the scaling of the first matrix may linger.
    let mut lu =
        put::<T, D>(device, &shifted(&Mat::diagonal(20, 20, &[C::ONE]), -top::<T>()))?.lu()?;
    lu.refactor(&good)?;
    assert_fails(lu.refactor(&good.slice(1.., 1..)), "Shape", "`a` is 19×19");
    check_solves(&judge, device, &lu, &a, 0)?;
    assert_fails(lu.refactor(&bad), "NonFinite", "at (0, 1)");
    for result in
        [lu.solve(&good).map(drop), lu.det().map(drop), lu.u().map(drop), lu.p().map(drop)]
    {
        assert_fails(result, "NotFactored", "call it again");
    }
    lu.refactor(&good)?;
    let allocations = device.allocations();
    lu.refactor(&good)?;
    assert_eq!(device.allocations(), allocations);
    check(&judge, &lu, &a, 0)
}
