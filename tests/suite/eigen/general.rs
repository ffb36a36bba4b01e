//! `eig` and its kin.

use orthant::Eig;
use orthant::prelude::*;

use super::{ORDERS, awkward, jordan, real, turned, with_fallback};
use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::{extremes, shifted, top, whole};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(
        suite,
        random_matrices_give_sorted_unit_eigenpairs,
        awkward_matrices_give_finite_eigenpairs,
        left_vectors_belong_to_their_values,
        ties_in_the_real_part_go_by_the_imaginary_part,
        balancing_undoes_any_diagonal_scaling,
        any_scale_is_decomposed,
    );
    typed!(suite, [f32, c64]: each_item_of_a_batch_is_decomposed, engines_give_the_same_pairs);
    for_engines!(suite, the_matrices_that_break_other_libraries_are_decomposed);
}

/// The columns of `v` have unit length and solve `a·v = λ·b·v`; those of an infinite `λ`, `b·v = 0`.
pub fn are_pairs(judge: &Judge, a: &Mat, b: Option<&Mat>, values: &Mat, v: &Mat) {
    let (av, bv) = (a * v, b.map_or_else(|| v.clone(), |b| b * v));
    let (a_norm, b_norm) = (a.norm(), b.map_or(0.0, Mat::norm));
    for (j, &value) in values.entries.iter().enumerate() {
        let column = |x: &Mat| x.block(0..x.rows, j..j + 1);
        judge.small("a vector's length", (column(v).norm() - 1.0).abs(), 1.0);
        if value.re == f64::INFINITY {
            judge.small("B·x", column(&bv).norm(), b_norm);
        } else {
            let residual = &column(&av) - &column(&bv).map(|_, _, x| x * value);
            judge.small("A·x − λ·B·x", residual.norm(), a_norm + value.norm() * b_norm);
        }
    }
    judge.phases(v);
}

/// Real parts ascend, but for ties; and a real matrix has exact conjugates.
pub fn are_sorted(judge: &Judge, values: &Mat, scale: f64, complex: bool) {
    for pair in values.entries.windows(2).filter(|pair| pair[1].re < f64::INFINITY) {
        let fall = (pair[0].re - pair[1].re).max(0.0);
        judge.small("the order", fall, scale + pair[0].norm());
        judge.holds(
            "ties go by the imaginary part",
            pair[0].re < pair[1].re || pair[0].im <= pair[1].im,
        );
    }
    let paired = values.entries.iter().all(|x| values.entries.contains(&x.conj()));
    judge.holds("the values come in conjugate pairs", complex || paired);
}

pub fn both_sides<T: Scalar>(
    judge: &Judge,
    a: &Mat,
    b: Option<&Mat>,
    eig: &Eig<T, AnyDevice>,
) -> Result<Mat> {
    let values = get(eig.values())?;
    are_pairs(judge, a, b, &values, &get(eig.vectors())?);
    let (left, b) = (get(eig.left_vectors().expect("left vectors"))?, b.map(Mat::adjoint));
    are_pairs(judge, &a.adjoint(), b.as_ref(), &values.conj(), &left);
    Ok(values)
}

/// Judges `eig` of `x`, which holds `a·2^shift`, and gives the values of `a`.
pub fn check<T: Scalar>(
    judge: &Judge,
    x: &MatrixRef<T, AnyDevice>,
    a: &Mat,
    shift: i32,
) -> Result<Mat> {
    let (values, vectors, left) = x.eig()?.into_parts();
    let values = shifted(&get(&values)?, -shift);
    judge.holds("there are no left vectors", left.is_none());
    are_pairs(judge, a, None, &values, &get(&vectors)?);
    are_sorted(judge, &values, a.norm(), T::IS_COMPLEX);
    let trace: C = (0..a.rows).map(|i| a[(i, i)] - values.entries[i]).sum();
    judge.small("the trace", trace.norm(), a.norm());
    Ok(values)
}

/// Each value of either list has a near one in the other.
pub fn same_set(judge: &Judge, got: &Mat, want: &Mat, scale: f64) {
    for (list, other) in [(got, want), (want, got)] {
        for x in &list.entries {
            let nearest =
                other.entries.iter().map(|y| (x - y).norm()).fold(f64::INFINITY, f64::min);
            judge.small("a value", nearest, scale);
        }
    }
}

fn random_matrices_give_sorted_unit_eigenpairs<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for (k, n) in ORDERS.into_iter().chain([230]).enumerate() {
        let (a, judge) = (random::<T>(1).matrix(n, n), Judge::new::<T>(n, &n));
        let placed = Placed::<T, _>::new(device, &a, Layout::nth(k))?;
        let values = check(&judge, &placed.view(), &a, 0)?;
        same_set(&judge, &get(&*placed.view().eigvals()?)?, &values, a.norm());
    }
    Ok(())
}

fn awkward_matrices_give_finite_eigenpairs<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in [2, 6, 24, 104] {
        for (name, a) in awkward(random::<T>(2), n, eps::<T>()) {
            check(&Judge::new::<T>(n, &(name, n)), &put::<T, _>(device, &a)?, &a, 0)?;
        }
    }
    Ok(())
}

fn left_vectors_belong_to_their_values<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let device = with_fallback(device)?;
    let plain = ORDERS.map(|n| ("random", random::<T>(3).matrix(n, n)));
    for (name, a) in plain.into_iter().chain(awkward(random::<T>(3), 36, eps::<T>())) {
        let eig = put::<T, _>(&device, &a)?.eig_with_left()?;
        both_sides(&Judge::new::<T>(a.rows, &(name, a.rows)), &a, None, &eig)?;
    }
    Ok(())
}

fn ties_in_the_real_part_go_by_the_imaginary_part<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut blocks = real(8, |i, j| f64::from(i == j) * if i == 7 { -4.0 } else { 1.0 });
    for (k, turn) in [(0, 2.0), (2, 3.0), (4, 1.0)] {
        (blocks[(k, k + 1)], blocks[(k + 1, k)]) = (C::from(turn), C::from(-turn));
    }
    let want =
        Mat::from_fn(8, 1, |i, _| if i == 0 { C::from(-4.0) } else { C::new(1.0, i as f64 - 4.0) });
    for seed in 0..8 {
        let a = put::<T, _>(device, &turned(&mut random::<T>(seed), &blocks))?;
        Judge::new::<T>(8, &seed).near("the values", &get(&*a.eigvals()?)?, &want);
    }
    Ok(())
}

fn balancing_undoes_any_diagonal_scaling<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (n, want) = (6, Mat::column(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    let a = random::<T>(4).with_eigenvalues(&want.reals());
    for step in [4, top::<T>() / 6] {
        let scaled = a.map(|i, j, x| x * 2_f64.powi(step * (i as i32 - j as i32)));
        let judge = Judge::new::<T>(n, &step);
        judge.near(
            "the values",
            &check(&judge, &put::<T, _>(device, &scaled)?, &scaled, 0)?,
            &want,
        );
    }
    Ok(())
}

fn any_scale_is_decomposed<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for (shift, loss) in extremes::<T>() {
        let (a, judge) = (whole(&random::<T>(5).matrix(7, 7)), Judge::new::<T>(7, &shift));
        check(&judge.times(loss), &put::<T, _>(device, &shifted(&a, shift))?, &a, shift)?;
    }
    let large = shifted(&real(2, |_, _| 1.5), top::<T>() - 1);
    assert_fails(put::<T, _>(device, &large)?.eig(), "Overflow", "eig: the result overflows");
    Ok(())
}

fn each_item_of_a_batch_is_decomposed<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let mut items = awkward(random::<T>(6), 5, eps::<T>());
    items[2].1 = shifted(&items[2].1, top::<T>() / 2);
    let batch = Batch::from_fn(items.len(), 5, 5, |k, i, j| narrow::<T>(items[k].1[(i, j)]));
    let eig = batch.to(device)?.eig()?;
    let (values, vectors) = (get(eig.values())?, get(eig.vectors())?);
    for (k, (name, a)) in items.iter().enumerate() {
        let (values, v) = (values.block(0..5, k..k + 1), vectors.block(0..5, 5 * k..5 * k + 5));
        are_pairs(&Judge::new::<T>(5, name), a, None, &values, &v);
    }
    Ok(())
}

fn engines_give_the_same_pairs<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (a, judge) = (random::<T>(7).matrix(12, 12), Judge::new::<T>(12, &"agreement"));
    let (got, want) = (put::<T, _>(device, &a)?.eig()?, put::<T, _>(&Cpu::native(), &a)?.eig()?);
    judge.near("the values", &get(got.values())?, &get(want.values())?);
    judge.times(10.0).near("the vectors", &get(got.vectors())?, &get(want.vectors())?);
    Ok(())
}

fn the_matrices_that_break_other_libraries_are_decomposed(device: &AnyDevice) -> Result<()> {
    let checkerboard = |n| real(n, |i, j| ((i + j) % 2) as f64);
    for (a, last) in [
        (checkerboard(15), 56_f64.sqrt()),
        (checkerboard(104), 52.0),
        (real(260, |_, _| 1.0), 260.0),
        (jordan(24, 1.0), 1.0),
    ] {
        let judge = Judge::new::<f64>(a.rows, &a.rows);
        let values = check(&judge, &put::<f64, _>(device, &a)?, &a, 0)?;
        judge.number("the last value", values.entries[a.rows - 1], last);
        super::schur::check::<f64>(&judge, device, &a, 0)?;
    }
    Ok(())
}
