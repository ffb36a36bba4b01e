//! The singular value decomposition, rank and the pseudo-inverse.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use orthant::Svd;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        the_thin_factors_rebuild_the_matrix,
        the_full_factors_are_unitary,
        chosen_spectra_come_back,
        rows_whose_squares_underflow_do_no_harm,
        a_checkerboard_has_sorted_values,
        any_scale_is_decomposed,
        pinv_meets_penroses_conditions,
        the_cutoff_sets_the_rank,
    );
    for_types!(suite, [f32, f64]: a_large_nearly_singular_matrix_keeps_its_digits);
}

fn rebuilds(judge: &Judge, a: &Mat, [u, s, vh]: &[Mat; 3]) {
    let k = a.rows.min(a.cols);
    judge.holds("there are min(m, n) values", s.rows == k);
    judge.holds("the values descend to zero", s.reals().iter().chain(&[0.0]).rev().is_sorted());
    judge.orthonormal("U", u);
    judge.orthonormal("V", &vh.adjoint());
    judge.phases(u);
    let scaled = u.block(0..u.rows, 0..k).map(|_, j, x| x * s.entries[j]);
    judge.near("U·Σ·Vᴴ", &(&scaled * &vh.block(0..k, 0..vh.cols)), a);
}

fn parts<T: Scalar, D: Device>(svd: &Svd<T, D>, shift: i32) -> Result<[Mat; 3]> {
    Ok([get(svd.u())?, shifted(&get(svd.s())?, -shift), get(svd.vh())?])
}

/// Judges `svd` and `svdvals` of `x`, which holds `a·2^shift`, and gives the values of `a`.
pub fn check<T: Scalar, D: Device>(
    judge: &Judge,
    x: &MatrixRef<T, D>,
    a: &Mat,
    shift: i32,
) -> Result<Mat> {
    let parts = parts(&x.svd()?, shift)?;
    rebuilds(judge, a, &parts);
    let [u, s, vh] = parts;
    judge.holds("the factors are thin", (u.cols, vh.rows) == (s.rows, s.rows));
    let alone = shifted(&get(&*x.svdvals()?)?, -shift);
    judge.small("the values alone", (&alone - &s).norm_max(), s.norm_max());
    Ok(s)
}

fn the_thin_factors_rebuild_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (m, n)) in shapes().into_iter().enumerate() {
        let a = random::<T>(1).matrix(m, n);
        let placed = Placed::<T, D>::new(device, &a, Layout::nth(k))?;
        check(&Judge::new::<T>(m.max(n), &(m, n)), &placed.view(), &a, 0)?;
    }
    Ok(())
}

fn the_full_factors_are_unitary<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(0, 0), (3, 0), (0, 3), (1, 1), (5, 1), (3, 7), (40, 33), (20, 70)] {
        let (a, judge) = (random::<T>(2).matrix(m, n), Judge::new::<T>(m.max(n), &(m, n)));
        let svd = put::<T, D>(device, &a)?.svd_full()?;
        judge.holds("U and V are square", (svd.u().shape(), svd.vh().shape()) == ((m, m), (n, n)));
        rebuilds(&judge, &a, &parts(&svd, 0)?);
    }
    Ok(())
}

fn chosen_spectra_come_back<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(3, 3), (24, 30), (150, 40), (80, 80)] {
        for (k, values) in spectra::<T>(m.min(n)).iter().enumerate() {
            let a = random::<T>(3).with_singular_values(m, n, values);
            let (x, judge) = (put::<T, D>(device, &a)?, Judge::new::<T>(m.max(n), &(m, n, k)));
            let got = check(&judge, &x, &a, 0)?;
            judge.small("the values", (&got - &Mat::column(values)).norm_max(), 1.0);
            judge.number("norm_2", x.norm_2()?, 1.0);
        }
    }
    Ok(())
}

fn rows_whose_squares_underflow_do_no_harm<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(20, 20), (100, 100), (120, 60)] {
        let grade = |i: usize| -top::<T>() * i.min(n) as i32 * 3 / (4 * n as i32);
        let a = random::<T>(7).matrix(m, n).map(|i, _, x| ldexp(x, grade(i)));
        let (x, judge) = (put::<T, D>(device, &a)?, Judge::new::<T>(m, &(m, n)));
        let (q, r) = x.qr()?.into_parts()?;
        judge.orthonormal("Q", &get(&q)?);
        judge.near("Q·R", &(&get(&q)? * &get(&r)?), &a);
        check(&judge, &x, &a, 0)?;
        check(&judge, &x.t(), &a.t(), 0)?;
    }
    Ok(())
}

fn a_checkerboard_has_sorted_values<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let a = Mat::from_fn(170, 170, |i, j| (((i + j) % 2) as f64).into());
    let (x, judge) = (put::<T, D>(device, &a)?, Judge::new::<T>(170, &"checkerboard"));
    let want =
        Mat::diagonal(170, 1, &[85.0.into()]).map(|i, _, x| if i == 1 { 85.0.into() } else { x });
    judge.small("the values", (&check(&judge, &x, &a, 0)? - &want).norm_max(), 85.0);
    assert_eq!(x.rank()?, 2);
    check(&judge, &device.zeros::<T>(40, 35)?, &Mat::zeros(40, 35), 0).map(drop)
}

fn any_scale_is_decomposed<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for ((shift, loss), (m, n)) in
        extremes::<T>().into_iter().flat_map(|e| [(e, (3, 4)), (e, (50, 40))])
    {
        let (a, judge) = (whole(&random::<T>(4).matrix(m, n)), Judge::new::<T>(m, &(m, shift)));
        let x = put::<T, D>(device, &shifted(&a, shift))?;
        check(&judge.times(loss), &x, &a, shift)?;
        assert_eq!(x.rank()?, m.min(n));
        if shift.abs() < top::<T>() - 20 {
            penrose(&judge.times(16.0), &a, &shifted(&get(&*x.pinv()?)?, shift));
        }
    }
    let large = put::<T, D>(device, &shifted(&Mat::of(&[[1.5, 1.5], [1.5, 1.5]]), top::<T>() - 1))?;
    assert_fails(large.svd(), "Overflow", "svd: the result overflows");
    assert_eq!(large.rank()?, 1);
    Ok(())
}

fn penrose(judge: &Judge, a: &Mat, x: &Mat) {
    let (left, right) = (x * a, a * x);
    judge.near("A·X·A", &(a * &left), a);
    judge.near("X·A·X", &(x * &right), x);
    judge.near("(X·A)ᴴ", &left.adjoint(), &left);
    judge.near("(A·X)ᴴ", &right.adjoint(), &right);
}

fn pinv_meets_penroses_conditions<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let cases = [
        (0, 0, 0),
        (0, 3, 0),
        (3, 0, 0),
        (1, 1, 1),
        (4, 3, 0),
        (9, 9, 9),
        (12, 30, 5),
        (65, 40, 39),
    ];
    for (k, (m, n, rank)) in cases.into_iter().enumerate() {
        let values: Vec<_> = (0..rank).map(|i| 1.0 + i as f64 / rank as f64).collect();
        let a = random::<T>(5).with_singular_values(m, n, &values);
        let placed = Placed::<T, D>::new(device, &a, Layout::nth(k))?;
        assert_eq!(placed.view().rank()?, rank);
        penrose(&Judge::new::<T>(m.max(n), &(m, n)), &a, &get(&*placed.view().pinv()?)?);
    }
    Ok(())
}

fn the_cutoff_sets_the_rank<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let values = [4.0, 0.25, 80.0 * eps::<T>(), 20.0 * eps::<T>(), 0.0].map(C::from);
    let a = put::<T, D>(device, &Mat::diagonal(10, 5, &values))?;
    assert_eq!([a.rank()?, a.rank_with_cutoff(0.0)?, a.rank_with_cutoff(0.1)?], [3, 4, 1]);
    let want = Mat::diagonal(5, 10, &[0.25.into(), 4.0.into()]);
    Judge::new::<T>(1, &"cutoff").near("pinv", &get(&*a.pinv_with_cutoff(0.01)?)?, &want);
    for cutoff in [-1.0, f64::NAN, f64::INFINITY] {
        assert_fails(a.rank_with_cutoff(cutoff), "InvalidArgument", "rank: `cutoff` is");
        assert_fails(a.pinv_with_cutoff(cutoff), "InvalidArgument", "pinv: `cutoff` is");
    }
    Ok(())
}

/// The polar method that is fastest on a GPU perturbs such matrices, and reports success.
fn a_large_nearly_singular_matrix_keeps_its_digits<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let n = if device.info().name.starts_with("cuda") { 1024 } else { 256 };
    let mut random = random::<T>(6);
    let (probes, mirrors) = (random.matrix(n, 2), random.orthonormal(n, 8));
    let reflect = |a: &Mat| a - &(&mirrors * &(&mirrors.adjoint() * a)).scaled(2.0);
    let [_, graded, .., half] = spectra::<T>(n);
    for values in [graded, half] {
        let core =
            Mat::from_fn(n, n, |i, j| if (i + 1) % n == j { values[i].into() } else { C::ZERO });
        let (a, judge) = (reflect(&reflect(&core).adjoint()), Judge::new::<T>(32, &values[n - 1]));
        let [u, s, vh] = parts(&put::<T, D>(device, &a)?.svd()?, 0)?;
        let image = &u * &(&vh * &probes).map(|i, _, x| x * s.entries[i]);
        judge.small("U·Σ·Vᴴ", (&image - &(&a * &probes)).norm(), probes.norm());
        judge.small("the values", (&s - &Mat::column(&values)).norm_max(), 1.0);
    }
    Ok(())
}
