//! QR.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use super::lu::check_solves;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        the_factors_rebuild_the_matrix,
        any_rank_is_factored,
        the_factors_solve_and_invert,
        a_tall_matrix_gives_least_squares_and_least_norm,
        any_scale_is_factored,
        refactor_reuses_its_memory_and_recovers,
    );
}

pub fn rebuilds(judge: &Judge, a: &Mat, q: &Mat, r: &Mat) {
    judge.holds("Q is thin", q.cols == a.rows.min(a.cols));
    judge.holds("R is upper", *r == triangle(r, Uplo::Upper, C::ZERO));
    let signs = (0..r.rows).all(|i| r[(i, i)].im == 0.0 && r[(i, i)].re >= 0.0);
    judge.holds("the diagonal is not negative", signs);
    judge.orthonormal("Q", q);
    judge.near("Q·R", &(q * r), a);
}

fn the_factors_rebuild_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (m, n)) in shapes().into_iter().chain([(260, 200)]).enumerate() {
        let (a, judge) = (random::<T>(1).matrix(m, n), Judge::new::<T>(m.max(n), &(m, n)));
        let qr = Placed::<T, D>::new(device, &a, Layout::nth(k))?.view().qr()?;
        let full = get(&*qr.q_full()?)?;
        judge.holds("the whole Q is square", (full.rows, full.cols) == (m, m));
        judge.orthonormal("the whole Q", &full);
        rebuilds(&judge, &a, &full.block(0..m, 0..m.min(n)), &get(&*qr.r()?)?);
        let (q, r) = put::<T, D>(device, &a)?.into_qr()?.into_parts()?;
        rebuilds(&judge, &a, &get(&q)?, &get(&r)?);
    }
    Ok(())
}

fn any_rank_is_factored<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(6, 4), (70, 50)] {
        let chosen = spectra::<T>(n).map(|s| random::<T>(2).with_singular_values(m, n, &s));
        let ones = Mat::from_fn(m, n, |_, _| C::ONE);
        for (k, a) in chosen.into_iter().chain([ones, Mat::zeros(m, n)]).enumerate() {
            let (q, r) = put::<T, D>(device, &a)?.qr()?.into_parts()?;
            rebuilds(&Judge::new::<T>(m, &(m, k)), &a, &get(&q)?, &get(&r)?);
        }
    }
    Ok(())
}

fn the_factors_solve_and_invert<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for n in ORDERS {
        let a = regular(&mut random::<T>(3), n);
        check_solves(&Judge::new::<T>(n, &n), device, &put::<T, D>(device, &a)?.qr()?, &a, 0)?;
    }
    Ok(())
}

fn a_tall_matrix_gives_least_squares_and_least_norm<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let mut random = random::<T>(4);
    for (m, n) in [(3, 0), (5, 1), (17, 8), (130, 64)] {
        let (a, b, y) = (random.matrix(m, n), random.matrix(m, 2), random.matrix(n, 2));
        let (qr, judge) = (put::<T, D>(device, &a)?.qr()?, Judge::new::<T>(m, &(m, n)));
        judge.fits(&a, &get(&*qr.solve(&*put(device, &b)?)?)?, &b);
        // The solution of least norm lies in the range of `a`.
        let least = &a * &y;
        let x = qr.solve_adjoint(&*put(device, &(&a.adjoint() * &least))?)?;
        judge.near("least norm", &get(&x)?, &least);
    }
    let wide = put::<T, D>(device, &random.matrix(2, 3))?.qr()?;
    assert_fails(wide.solve(&device.zero_vector(2)?), "Shape", "`lstsq` handles any shape");
    Ok(())
}

fn any_scale_is_factored<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for ((shift, loss), n) in extremes::<T>().into_iter().flat_map(|e| [(e, 3), (e, 40)]) {
        let (a, judge) = (whole(&regular(&mut random::<T>(5), n)), Judge::new::<T>(n, &(n, shift)));
        let qr = put::<T, D>(device, &shifted(&a, shift))?.qr()?;
        rebuilds(&judge.times(loss), &a, &get(&*qr.q()?)?, &shifted(&get(&*qr.r()?)?, -shift));
        check_solves(&judge, device, &qr, &a, shift)?;
    }
    Ok(())
}

fn refactor_reuses_its_memory_and_recovers<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let a = random::<T>(6).matrix(20, 12);
    let (good, bad) = (put::<T, D>(device, &a)?, put(device, &triangle(&a, Uplo::Upper, NAN))?);
    let mut qr = device.zeros::<T>(20, 12)?.qr()?;
    assert_fails(qr.solve(&good), "Singular", "index 0");
    assert_fails(qr.refactor(&bad), "NonFinite", "at (1, 0)");
    assert_fails(qr.q(), "NotFactored", "call it again");
    qr.refactor(&good)?;
    let allocations = device.allocations();
    qr.refactor(&good)?;
    assert_eq!(device.allocations(), allocations);
    rebuilds(&Judge::new::<T>(20, &"refactor"), &a, &get(&*qr.q()?)?, &get(&*qr.r()?)?);
    Ok(())
}
