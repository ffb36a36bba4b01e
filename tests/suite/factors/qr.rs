//! Pivoted QR, LQ, QL and RQ, and products with `Q`.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use orthant::{ImplicitQ, PivotedQr, QrVariant};

use super::{batch_of, jordan, of_rank, order};
use crate::dense::{check_solves, rebuilds_qr};

pub fn register(suite: &mut Suite) {
    on_engine!(suite, "mkl", many_columns_meet_several_panels_of_reflections);
    for_scalars!(
        suite,
        pivoted_factors_rebuild_the_matrix,
        pivoting_shows_the_rank,
        pivoted_factors_solve_at_any_scale,
        lq_ql_and_rq_rebuild_the_matrix,
        lq_ql_and_rq_solve_at_any_scale,
        an_implicit_q_multiplies_as_the_whole_one,
        each_item_of_a_batch_is_factored,
    );
    for_engines!(suite, the_first_of_the_longest_columns_is_taken, refactor_recovers);
}

fn reveals(judge: &Judge, a: &Mat, p: &[usize], q: &Mat, r: &Mat) {
    rebuilds_qr(judge, &a.map(|i, j, _| a[(i, p[j])]), q, r);
    for j in 0..r.cols {
        let mut length: f64 = 0.0;
        for i in (0..r.rows.min(j + 1)).rev() {
            length = length.hypot(r[(i, j)].norm());
            judge.holds(
                "each pivot was the longest column",
                length <= 1.01 * r[(i, i)].re + f64::from(f32::MIN_POSITIVE),
            );
        }
    }
}

fn check<T: Scalar, D: Device>(
    judge: &Judge,
    qr: &PivotedQr<T, D>,
    a: &Mat,
    shift: i32,
) -> Result<()> {
    reveals(judge, a, &order(qr.p()?)?, &get(&*qr.q()?)?, &shifted(&get(&*qr.r()?)?, -shift));
    Ok(())
}

fn pivoted_factors_rebuild_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (m, n)) in shapes().into_iter().chain([(200, 170)]).enumerate() {
        let (a, judge) = (random::<T>(1).matrix(m, n), Judge::new::<T>(m.max(n), &(m, n)));
        let qr = Placed::<T, D>::new(device, &a, Layout::nth(k))?.view().qr_pivoted()?;
        assert_eq!(qr.rank()?, m.min(n));
        let (p, q, r) = qr.into_parts()?;
        reveals(&judge, &a, &order(&p)?, &get(&q)?, &get(&r)?);
    }
    Ok(())
}

fn pivoting_shows_the_rank<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(7, 6), (70, 50), (40, 60)] {
        let (mut random, k) = (random::<T>(2), m.min(n));
        // The squares of these columns underflow.
        let step = top::<T>() * 3 / 4 / n as i32;
        let graded = random.matrix(m, n).map(|_, j, x| ldexp(x, -step * (n - 1 - j) as i32));
        let known = [
            (Mat::zeros(m, n), 0),
            (Mat::from_fn(m, n, |_, _| C::ONE), 1),
            (jordan(m, n), m.min(n - 1)),
            (of_rank(&mut random, m, n, k / 2), k / 2),
        ];
        let chosen = spectra::<T>(k).map(|s| random.with_singular_values(m, n, &s));
        let others = chosen.into_iter().chain([graded]).map(|a| (a, None));
        for (case, (a, rank)) in
            known.map(|(a, rank)| (a, Some(rank))).into_iter().chain(others).enumerate()
        {
            let qr = put::<T, D>(device, &a)?.qr_pivoted()?;
            check(&Judge::new::<T>(m.max(n), &(m, case)), &qr, &a, 0)?;
            assert!(rank.is_none_or(|rank| qr.rank() == Ok(rank)), "{m} {case}: {:?}", qr.rank());
        }
    }
    Ok(())
}

/// Orders and exponents at which to solve.
fn scales<T: Scalar>() -> impl Iterator<Item = (usize, i32, f64)> {
    let extreme = extremes::<T>().into_iter().zip([3, 40].into_iter().cycle());
    [0, 1, 2, 9, 65]
        .map(|n| (n, 0, 1.0))
        .into_iter()
        .chain(extreme.map(|((shift, loss), n)| (n, shift, loss)))
}

fn pivoted_factors_solve_at_any_scale<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (n, shift, loss) in scales::<T>() {
        let (a, judge) = (whole(&regular(&mut random::<T>(3), n)), Judge::new::<T>(n, &(n, shift)));
        let qr = put::<T, D>(device, &shifted(&a, shift))?.qr_pivoted()?;
        check(&judge.times(loss), &qr, &a, shift)?;
        check_solves(&judge, device, &qr, &a, shift)?;
    }
    let (a, b) = (random::<T>(4).matrix(17, 8), random::<T>(5).matrix(17, 2));
    let x = put::<T, D>(device, &a)?.qr_pivoted()?.solve(&*put(device, &b)?)?;
    Judge::new::<T>(17, &"tall").fits(&a, &get(&x)?, &b);
    Ok(())
}

const FORMS: [&str; 3] = ["lq", "ql", "rq"];

fn factor<T: Scalar, D: Device>(form: &str, a: &MatrixRef<T, D>) -> Result<QrVariant<T, D>> {
    match form {
        "lq" => a.lq(),
        "ql" => a.ql(),
        _ => a.rq(),
    }
}

/// The view in which a factorisation of this form is a QR factorisation.
fn as_qr(form: &str, a: &Mat) -> Mat {
    let a =
        if form == "lq" { a.clone() } else { a.map(|i, j, _| a[(a.rows - 1 - i, a.cols - 1 - j)]) };
    if form == "ql" { a } else { a.adjoint() }
}

fn lq_ql_and_rq_rebuild_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(6);
    let full = [(0, 0), (0, 3), (3, 0), (1, 1), (5, 3), (3, 5), (65, 31), (31, 65)]
        .map(|(m, n)| random.matrix(m, n));
    let deficient = [Mat::zeros(4, 6), jordan(5, 5), of_rank(&mut random, 9, 12, 4)];
    for (k, a) in full.iter().chain(&deficient).enumerate() {
        for form in FORMS {
            let judge = Judge::new::<T>(a.rows.max(a.cols), &(form, k));
            let factors = factor(form, &Placed::<T, D>::new(device, a, Layout::nth(k))?.view())?;
            let [q, r] =
                [get(&*factors.q()?)?, get(&*factors.triangle()?)?].map(|x| as_qr(form, &x));
            rebuilds_qr(&judge, &as_qr(form, a), &q, &r);
            let whole = as_qr(form, &get(&*factors.q_full()?)?);
            judge.orthonormal("the whole Q", &whole);
            judge.near("its thin part", &whole.block(0..whole.cols, 0..q.cols), &q);
            let (left, right) = factors.into_parts()?;
            judge.near("the product", &(&get(&left)? * &get(&right)?), a);
        }
    }
    Ok(())
}

fn lq_ql_and_rq_solve_at_any_scale<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for ((n, shift, _), form) in scales::<T>().zip(FORMS.into_iter().cycle()) {
        let (a, judge) =
            (whole(&regular(&mut random::<T>(7), n)), Judge::new::<T>(n, &(form, shift)));
        check_solves(
            &judge,
            device,
            &factor::<T, D>(form, &*put(device, &shifted(&a, shift))?)?,
            &a,
            shift,
        )?;
    }
    let (mut random, judge) = (random::<T>(8), Judge::new::<T>(17, &"oblong"));
    let (a, b, y) = (random.matrix(17, 8), random.matrix(17, 2), random.matrix(8, 2));
    let (tall, least) = (put::<T, D>(device, &a)?, &a * &y);
    judge.fits(&a, &get(&*tall.ql()?.solve(&*put(device, &b)?)?)?, &b);
    let x = tall.adjoint().rq()?.solve(&*put(device, &(&a.adjoint() * &least))?)?;
    judge.near("least norm", &get(&x)?, &least);
    assert_fails(tall.lq()?.solve(&*put(device, &b)?), "Shape", "17×8, which is tall");
    Ok(())
}

fn multiplies<T: Scalar, D: Device>(
    device: &D,
    implicit: ImplicitQ<'_, T, D>,
    q: &Mat,
) -> Result<()> {
    let (b, judge) = (random::<T>(9).matrix(q.rows, 6), Judge::new::<T>(q.rows, &implicit));
    for (k, (implicit, q)) in
        [(implicit, q.clone()), (implicit.adjoint(), q.adjoint())].into_iter().enumerate()
    {
        let placed = |b: &Mat| Placed::<T, D>::new(device, b, Layout::WRITABLE[(q.rows + k) % 5]);
        judge.near("Q·b", &placed(&b)?.update(&|b| implicit.matmul_in_place(b))?, &(&q * &b));
        judge.near(
            "b·Q",
            &placed(&b.t())?.update(&|b| implicit.rmatmul_in_place(b))?,
            &(&b.t() * &q),
        );
    }
    assert_fails(
        implicit.matmul_in_place(&mut device.zero_vector(q.rows + 1)?),
        "Shape",
        "but `q` is",
    );
    Ok(())
}

fn an_implicit_q_multiplies_as_the_whole_one<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(3, 0), (4, 7), (66, 32)] {
        let a = put::<T, D>(device, &random::<T>(10).matrix(m, n))?;
        let (qr, pivoted) = (a.qr()?, a.qr_pivoted()?);
        multiplies(device, qr.implicit_q(), &get(&*qr.q_full()?)?)?;
        multiplies(device, pivoted.implicit_q(), &get(&*pivoted.q_full()?)?)?;
        for form in FORMS {
            let factors = factor(form, &a)?;
            multiplies(device, factors.implicit_q(), &get(&*factors.q_full()?)?)?;
        }
    }
    Ok(())
}

fn each_item_of_a_batch_is_factored<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, judge) = (random::<T>(11), Judge::new::<T>(9, &"batch"));
    let items: Vec<_> = (0..5).map(|rank| of_rank(&mut random, 9, 6, rank)).collect();
    let batch = batch_of::<T, D>(device, &items)?;
    assert_eq!(batch.qr_pivoted()?.rank()?.to_cpu()?.into_vec(), [0, 1, 2, 3, 4]);
    let ((p, q, r), (upper, rows)) = (batch.qr_pivoted()?.into_parts()?, batch.rq()?.into_parts()?);
    for (k, a) in items.iter().enumerate() {
        reveals(&judge, a, &order(&p.item(k).col(0))?, &get(&q.item(k))?, &get(&r.item(k))?);
        judge.near("R·Q", &(&get(&upper.item(k))? * &get(&rows.item(k))?), a);
    }
    Ok(())
}

fn the_first_of_the_longest_columns_is_taken(device: &AnyDevice) -> Result<()> {
    let a = Mat::diagonal(4, 4, &[1.0, 2.0, 2.0, 0.001].map(C::from));
    let qr = put::<f64, _>(device, &a)?.qr_pivoted()?;
    assert_eq!((order(qr.p()?)?, qr.rank()?, qr.rank_with_cutoff(0.01)?), (vec![1, 2, 0, 3], 4, 3));
    assert_fails(qr.rank_with_cutoff(-1.0), "InvalidArgument", "`cutoff` is -1");
    Ok(())
}

fn refactor_recovers(device: &AnyDevice) -> Result<()> {
    let (a, judge) = (random::<f64>(12).matrix(5, 5), Judge::new::<f64>(5, &"refactor"));
    let (good, bad) = (put::<f64, _>(device, &a)?, put(device, &triangle(&a, Uplo::Upper, NAN))?);
    let singular = put::<f64, _>(device, &Mat::diagonal(5, 5, &[C::ONE; 4]))?;
    let (mut pivoted, mut rq) = (singular.qr_pivoted()?, singular.rq()?);
    assert_fails(pivoted.solve(&good), "Singular", "index 4");
    assert_fails(rq.solve(&good), "Singular", "index 4");
    assert_fails(pivoted.refactor(&bad), "NonFinite", "at (1, 0)");
    assert_fails(rq.refactor(&bad), "NonFinite", "at (1, 0)");
    assert_fails(pivoted.rank(), "NotFactored", "call it again");
    assert_fails(
        rq.implicit_q().matmul_in_place(&mut good.try_clone()?),
        "NotFactored",
        "call it again",
    );
    pivoted.refactor(&good)?;
    rq.refactor(&good)?;
    check(&judge, &pivoted, &a, 0)?;
    check_solves(&judge, device, &rq, &a, 0)
}

/// With few threads they are applied by products, and otherwise by LAPACK.
fn many_columns_meet_several_panels_of_reflections(_: &AnyDevice) -> Result<()> {
    let (a, b) = (random::<c64>(1).matrix(200, 193), random::<c64>(2).matrix(200, 770));
    for threads in [1, 5] {
        let cpu = Cpu::builder().mkl().threads(threads).build()?;
        let (qr, b) = (put::<c64, _>(&cpu, &a)?.qr()?, put::<c64, _>(&cpu, &b)?);
        let (q, mut x) = (qr.q_full()?, b.try_clone()?);
        qr.implicit_q().matmul_in_place(&mut x)?;
        assert_small::<c64>("Q·b", (&q * &*b - &x).norm()?, b.norm()?, 4);
        qr.implicit_q().adjoint().matmul_in_place(&mut x)?;
        assert_small::<c64>("Qᴴ·Q·b", (&x - &*b).norm()?, b.norm()?, 4);
    }
    Ok(())
}
