//! What is built on the SVD: polar factors, null space and range, and the randomised form.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

use super::{batch_of, jordan, of_rank};

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        the_polar_factors_rebuild_the_matrix,
        null_space_and_range_have_the_right_dimensions,
        a_matrix_of_low_rank_is_recovered_from_samples,
        sampling_finds_the_leading_values_and_repeats,
    );
    for_engines!(suite, a_cutoff_decides_what_counts_as_null);
}

/// Matrices with their ranks and with the exponents by which to scale them.
fn cases<T: Scalar>() -> Vec<(Mat, usize, i32)> {
    let mut random = random::<T>(1);
    let ranks = [
        (0, 0, 0),
        (0, 3, 0),
        (3, 0, 0),
        (1, 1, 1),
        (4, 6, 0),
        (5, 3, 3),
        (3, 5, 3),
        (40, 33, 20),
        (33, 40, 1),
    ];
    let mut cases: Vec<_> =
        ranks.map(|(m, n, rank)| (of_rank(&mut random, m, n, rank), rank, 0)).into();
    let far = top::<T>() - 20;
    cases.extend([far, -far].map(|shift| (of_rank(&mut random, 30, 25, 4), 4, shift)));
    cases.push((jordan(7, 7), 6, 0));
    cases.push((random.matrix(8, 3).map(|_, j, x| ldexp(x, -5 * j as i32)), 3, 0));
    cases
}

/// `a = u·p`.
fn is_polar(judge: &Judge, a: &Mat, u: &Mat, p: &Mat) {
    judge.orthonormal("U", &if u.rows < u.cols { u.adjoint() } else { u.clone() });
    judge.holds("P is Hermitian", *p == p.adjoint());
    judge.near("U·P", &(u * p), a);
    // A Hermitian matrix with a negative eigenvalue has a trace below the sum of its singular values.
    let values = put::<c64, _>(&Cpu::native(), p).and_then(|p| p.svdvals()?.sum()).unwrap();
    judge.number("the trace", values, (0..p.rows).map(|i| p[(i, i)]).sum::<C>());
}

fn the_polar_factors_rebuild_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (a, _, shift)) in cases::<T>().into_iter().enumerate() {
        let judge = Judge::new::<T>(a.rows.max(a.cols), &k);
        let placed = Placed::<T, D>::new(device, &shifted(&a, shift), Layout::nth(k))?;
        let (right, left) = (placed.view().polar()?, placed.view().polar_left()?);
        is_polar(&judge, &a, &get(right.u())?, &shifted(&get(right.p())?, -shift));
        is_polar(
            &judge,
            &a.adjoint(),
            &get(left.u())?.adjoint(),
            &shifted(&get(left.p())?, -shift),
        );
    }
    let items = [2, 3, 4].map(|seed| random::<T>(seed).matrix(3, 3));
    let (u, p) = batch_of::<T, D>(device, &items)?.polar()?.into_parts();
    for (k, a) in items.iter().enumerate() {
        is_polar(&Judge::new::<T>(3, &"batch"), a, &get(&u.item(k))?, &get(&p.item(k))?);
    }
    Ok(())
}

fn null_space_and_range_have_the_right_dimensions<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (a, rank, shift)) in cases::<T>().into_iter().enumerate() {
        let judge = Judge::new::<T>(a.rows.max(a.cols), &k);
        let placed = put::<T, D>(device, &shifted(&a, shift))?;
        let (null, range) = (get(&*placed.null_space()?)?, get(&*placed.column_space()?)?);
        assert_eq!(
            [null.rows, null.cols, range.rows, range.cols],
            [a.cols, a.cols - rank, a.rows, rank]
        );
        for basis in [&null, &range] {
            judge.orthonormal("a basis", basis);
            judge.phases(basis);
        }
        judge.small("A·N", (&a * &null).norm(), a.norm());
        judge.near("the projection", &(&range * &(&range.adjoint() * &a)), &a);
    }
    Ok(())
}

fn a_cutoff_decides_what_counts_as_null(device: &AnyDevice) -> Result<()> {
    let a = matrix![[1e-4, 0.0], [0.0, 1.0]].to(device)?;
    assert_eq!(a.null_space_with_cutoff(1e-3)?.to_cpu()?, matrix![[1.0], [0.0]]);
    assert_eq!(a.column_space_with_cutoff(1e-3)?.to_cpu()?, matrix![[0.0], [1.0]]);
    assert_eq!(a.null_space()?.shape(), (2, 0));
    Ok(())
}

fn product(u: &Mat, s: &Mat, vh: &Mat) -> Mat {
    &u.map(|_, j, x| x * s[(j, 0)]) * vh
}

fn a_matrix_of_low_rank_is_recovered_from_samples<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (a, rank, shift)) in cases::<T>().into_iter().enumerate() {
        let (judge, wanted) =
            (Judge::new::<T>(a.rows.max(a.cols), &k), (rank + k % 2).min(a.rows).min(a.cols));
        let placed = Placed::<T, D>::new(device, &shifted(&a, shift), Layout::nth(k))?;
        let svd = placed.view().svd_randomized(wanted, 1)?;
        let (u, s, vh) = (get(svd.u())?, shifted(&get(svd.s())?, -shift), get(svd.vh())?);
        assert_eq!(s.rows, wanted);
        judge.orthonormal("U", &u);
        judge.orthonormal("V", &vh.adjoint());
        judge.phases(&u);
        judge.near("U·S·Vᴴ", &product(&u, &s, &vh), &a);
    }
    Ok(())
}

fn sampling_finds_the_leading_values_and_repeats<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let values: Vec<_> = (0..60).map(|i| 0.8_f64.powi(i)).collect();
    let (a, judge) =
        (random::<T>(2).with_singular_values(90, 60, &values), Judge::new::<T>(90, &"decay"));
    let placed = put::<T, D>(device, &a)?;
    judge.near("the values", &get(placed.svd_randomized(5, 3)?.s())?, &Mat::column(&values[..5]));

    let rough = RandomizedSvdOptions::new().iterations(0).oversampling(0);
    let sample = |seed| get(placed.svd_randomized_with(5, seed, rough)?.s());
    let on_the_host = put::<T, _>(&Cpu::native(), &a)?.svd_randomized_with(5, 3, rough)?;
    assert!(sample(3)? == sample(3)? && sample(3)? != sample(4)?);
    judge.near("another engine", &sample(3)?, &get(on_the_host.s())?);
    judge.holds(
        "no value is too large",
        sample(3)?.reals().iter().zip(&values).all(|(s, exact)| s <= exact),
    );
    assert_fails(placed.svd_randomized(61, 0), "InvalidArgument", "`rank` is 61, but `a` is 90×60");
    Ok(())
}
