//! What every structure does alike. NaN fills each entry that must not be read.

use orthant::{Solve, Structure, kind::Two};

use super::*;
use crate::judge::assert_fails;
use crate::samples::{ldexp, top};

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        triangles_act_as_their_dense_matrices,
        mirrored_triangles_act_as_their_dense_matrices,
        bands_act_as_their_dense_matrices,
        triangles_multiply_and_solve_in_place_on_either_side,
    );
    for_types!(suite, [f32, c64]: graded_triangles_keep_each_entry_of_a_solution);
    for_engines!(
        suite,
        batches_go_item_by_item,
        triangles_transfer_their_own_entries,
        structures_print_with_their_zeros_marked
    );
}

/// Orders and numbers of columns: empty, exact and estimated conditions, and several blocks.
const SIZES: [(usize, usize); 5] = [(0, 2), (1, 1), (7, 0), (21, 2), (131, 17)];

fn acts_as<T: Scalar, D: Device>(
    device: &D,
    a: &(impl Structure<T, D, Two> + Solve<T, D, Two> + std::fmt::Debug),
    want: &Mat,
    cols: usize,
) -> Result<()> {
    let (n, mut random) = (want.rows, random::<T>(7));
    let what = &format!("{a:?}");
    assert_near::<T>(what, &get(&*a.to_dense()?)?, want, 1);
    has_norms_of(a, want)?;
    let (b, c, alpha) = (random.matrix(n, cols), random.matrix(n, cols), random.number());
    let (there, mut sum) = (put::<T, D>(device, &b)?, put::<T, D>(device, &c)?);
    assert_near::<T>(what, &get(&*a.matmul(&there)?)?, &(want * &b), n);
    assert_near::<T>(what, &get(&*a.rmatmul(&there.adjoint())?)?, &(&b.adjoint() * want), n);
    a.matmul_into(narrow(alpha), &there, T::from_f64(3.0), &mut sum)?;
    assert_near::<T>(what, &get(&sum)?, &(&times(alpha, &(want * &b)) + &c.scaled(3.0)), n);
    assert_solves::<T>(what, want, &get(&*a.solve(&there)?)?, &b);
    assert_solves::<T>(what, &want.adjoint(), &get(&*a.solve_adjoint(&there)?)?, &b);

    let (inverse, (sign, log)) = (get(&*a.inv()?)?, a.slogdet()?);
    assert_solves::<T>(what, want, &inverse, &Mat::identity(n));
    let condition = (want.norm_1() * inverse.norm_1()).max(1.0);
    let estimate = a.rcond()?.to_f64() * condition;
    assert!((0.9..10.0).contains(&estimate), "{what}: rcond is off by a factor of {estimate}");
    let exact = log_determinant(want);
    let error = (log.to_f64() - exact.re).abs() + (widen(sign) - C::cis(exact.im)).norm();
    assert_small::<T>(what, error, condition, n);
    for (i, j) in [(0, 0), (1, 0), (0, 1), (n / 2, 2), (2, n / 2)] {
        match a.get((i, j)) {
            Ok(x) => assert_eq!(x, narrow(want[(i, j)]), "{what}"),
            Err(error) => assert!(i.max(j) >= n && matches!(error, Error::OutOfRange { .. })),
        }
    }
    Ok(())
}

pub fn has_norms_of<T: Scalar, D: Device>(a: &impl Structure<T, D, Two>, want: &Mat) -> Result<()> {
    let got = [a.norm()?, a.norm_1()?, a.norm_inf()?, a.norm_max()?].map(Real::to_f64);
    let norms = [want.norm(), want.norm_1(), want.t().norm_1(), want.norm_max()];
    for (k, (got, norm)) in got.into_iter().zip(norms).enumerate() {
        assert_small::<T>(&format!("norm {k}"), (got - norm).abs(), norm, 1);
    }
    Ok(())
}

/// By elimination with partial pivoting.
fn log_determinant(a: &Mat) -> C {
    let (mut a, mut log) = (a.clone(), C::ZERO);
    for n in (1..=a.rows).rev() {
        let size = |i: &usize| a[(*i, 0)].norm();
        let p = (0..n).max_by(|i, j| size(i).total_cmp(&size(j))).unwrap_or(0);
        a.entries.chunks_mut(n).for_each(|col| col.swap(0, p));
        log += (a[(0, 0)] * if p == 0 { 1.0 } else { -1.0 }).ln();
        let row = times(a[(0, 0)].inv(), &a.block(0..1, 1..n));
        a = &a.block(1..n, 1..n) - &(&a.block(1..n, 0..1) * &row);
    }
    log
}

fn triangles_act_as_their_dense_matrices<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for ((n, cols), uplo) in SIZES.into_iter().zip(UPLOS.into_iter().cycle()) {
        let a = dominant(&mut random::<T>(1), n).scaled(0.125);
        let want = band(&a, one_side(uplo, ALL), C::ZERO);
        let stored = put::<T, D>(device, &band(&a, one_side(uplo, ALL), NAN))?;
        let view = if uplo == Uplo::Lower { stored.lower() } else { stored.upper() };
        let unit = want.map(|i, j, x| if i == j { C::ONE } else { x });
        acts_as(device, &view, &want, cols)?;
        acts_as(device, &view.unit().adjoint(), &unit.adjoint(), cols)?;
        let packed = TriangularPacked::from_dense(&view)?;
        acts_as(device, &packed, &want, cols)?;
        acts_as(device, &packed.to_adjoint()?.into_unit()?, &unit.adjoint(), 1)?;
        let banded = TriangularBanded::from_dense(&view, 3)?;
        acts_as(device, &banded, &band(&want, [3, 3], C::ZERO), cols)?;
    }
    Ok(())
}

fn mirrored_triangles_act_as_their_dense_matrices<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (n, cols) in SIZES {
        // The signs on the diagonal make it indefinite.
        let a = dominant(&mut random::<T>(2), n)
            .map(|i, j, x| if i == j && i % 3 == 1 { -x } else { x });
        let rounded = |a: Mat| a.map(|_, _, x| widen(narrow::<T>(x)));
        let (hermitian, symmetric) = (rounded(&a + &a.adjoint()), rounded(&a + &a.t()));
        for uplo in UPLOS {
            let stored = put::<T, D>(device, &hermitian_half(&hermitian, uplo))?;
            let view = stored.hermitian(uplo);
            acts_as(device, &view, &hermitian, cols)?;
            acts_as(device, &HermitianPacked::from_dense(&view)?, &hermitian, cols)?;
            let width = if uplo == Uplo::Lower { 2 } else { 19 };
            let want = band(&hermitian, [width; 2], C::ZERO);
            acts_as(device, &HermitianBanded::from_dense(&view, width)?, &want, cols)?;
            let stored = put::<T, D>(device, &band(&symmetric, one_side(uplo, ALL), NAN).t())?;
            acts_as(device, &stored.t().symmetric(uplo), &symmetric, cols)?;
        }
    }
    Ok(())
}

fn bands_act_as_their_dense_matrices<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (n, cols) in SIZES {
        let a = dominant(&mut random::<T>(3), n);
        // Neighbouring rows change places, so that elimination must swap them back.
        let swapped = a.map(|i, j, _| a[((i ^ 1).min(n - 1), j)]);
        let stored = |a: &Mat, widths| put::<T, D>(device, &band(a, widths, NAN));
        let diagonal = Diagonal::from_dense(&*stored(&a, [0, 0])?)?;
        acts_as(device, &diagonal, &band(&a, [0, 0], C::ZERO), cols)?;
        let tridiagonal = Tridiagonal::from_dense(&*stored(&swapped, [1, 1])?)?;
        acts_as(device, &tridiagonal, &band(&swapped, [1, 1], C::ZERO), cols)?;
        for widths @ [lower, upper] in [[2, 5], [33, 14]] {
            let banded = Banded::from_dense(&*stored(&swapped, widths)?, lower, upper)?;
            acts_as(device, &banded, &band(&swapped, widths, C::ZERO), cols)?;
        }
    }
    Ok(())
}

fn triangles_multiply_and_solve_in_place_on_either_side<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let mut random = random::<T>(4);
    for n in [0, 5, 70] {
        let (a, b) = (dominant(&mut random, n), random.matrix(3, n));
        let (stored, l) =
            (put::<T, D>(device, &band(&a, [ALL, 0], NAN))?, band(&a, [ALL, 0], C::ZERO));
        let mut x = put::<T, D>(device, &b)?;
        assert_solves::<T>("rsolve", &l.t(), &get(&*stored.lower().rsolve(&x)?)?.t(), &b.t());
        stored.lower().adjoint().rmatmul_in_place(&mut x)?;
        assert_near::<T>("b·A", &get(&x)?, &(&b * &l.adjoint()), n);
        stored.lower().adjoint().rsolve_in_place(&mut x)?;
        stored.lower().matmul_in_place(&mut x.t_mut())?;
        assert_near::<T>("A·b", &get(&x)?.t(), &(&l * &b.t()), n);
    }
    Ok(())
}

fn graded_triangles_keep_each_entry_of_a_solution<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, step) = (random::<T>(6), top::<T>() / 16);
    let (a, b) = (random.positive_definite(6), random.matrix(6, 1));
    let rows = |x: &Mat| x.map(|i, _, x| ldexp(x, step * (3 - (i as i32 + 2) % 6)));
    let (stored, rhs) = (put::<T, D>(device, &rows(&rows(&a).t()).t())?, put(device, &rows(&b))?);
    let (lower, hermitian) = (stored.lower(), stored.hermitian(Uplo::Upper));
    let l = band(&a, [ALL, 0], C::ZERO);
    for (what, a, x) in [
        ("triangular", &l, lower.solve(&rhs)?),
        ("packed triangular", &l, TriangularPacked::from_dense(&lower)?.solve(&rhs)?),
        ("Hermitian", &a, hermitian.solve(&rhs)?),
        ("packed Hermitian", &a, HermitianPacked::from_dense(&hermitian)?.solve(&rhs)?),
    ] {
        assert_solves::<T>(what, a, &rows(&get(&x)?), &b);
    }
    Ok(())
}

fn batches_go_item_by_item(device: &AnyDevice) -> Result<()> {
    let entry = |k: usize, i: usize, j: usize| [[k as f64 + 2.0, f64::NAN], [1.0, 4.0]][i][j];
    let (a, x) = (Batch::from_fn(2, 2, 2, entry).to(device)?, vector![1.0, 2.0].to(device)?);
    let b = a.hermitian(Uplo::Lower).matmul(&x)?;
    assert_eq!(get(&b)?, Mat::of(&[[4.0, 5.0], [9.0, 9.0]]));
    let twice = Mat::of(&[[1.0, 1.0], [2.0, 2.0]]);
    assert_near::<f64>("Hermitian", &get(&*a.hermitian(Uplo::Lower).solve(&b)?)?, &twice, 2);
    assert_eq!(get(&*a.lower().matmul(&x)?)?, Mat::of(&[[2.0, 3.0], [9.0, 9.0]]));
    assert_eq!(get(&*a.hermitian(Uplo::Lower).norm_1()?)?, Mat::column(&[5.0, 5.0]));
    assert_eq!(get(&*a.lower().unit().norm_inf()?)?, Mat::column(&[2.0, 2.0]));

    let shared = Tridiagonal::from_dense(&matrix![[0.0, 1.0], [2.0, 0.0]])?.to(device)?;
    assert_eq!(get(&*shared.matmul(&b)?)?, Mat::of(&[[9.0, 9.0], [8.0, 10.0]]));
    assert_eq!(get(&*shared.solve(&b)?)?, Mat::of(&[[4.5, 4.5], [4.0, 5.0]]));

    let mut c = device.zero_batch::<f64>(2, 2, 2)?;
    c.symmetric_mut(Uplo::Upper).rank_2_update(1.0, &b, &b, 0.0)?;
    assert_eq!(get(&c)?, Mat::of(&[[32.0, 72.0, 50.0, 90.0], [0.0, 162.0, 0.0, 162.0]]));
    Ok(())
}

fn triangles_transfer_their_own_entries(device: &AnyDevice) -> Result<()> {
    let a = random::<c64>(5).matrix(3, 4);
    let (l, square) = (band(&a, [ALL, 0], C::ZERO), a.block(0..3, 0..3));
    // The copies outlive the arrays that they came from.
    let here = |x: &Mat| put::<c64, _>(&Cpu::default(), &band(x, [ALL, 0], NAN));
    let there = here(&a)?.lower().unit().adjoint().to(device)?;
    let unit = l.map(|i, j, x| if i == j { C::ONE } else { x });
    assert_eq!(get(&*there.to_dense()?)?, unit.adjoint());
    assert_eq!(get(&*there.t().to_cpu()?.to_dense()?)?, unit.conj());
    has_norms_of(&there, &unit.adjoint())?;

    let (hermitian, symmetric) = (&square + &square.adjoint(), &square + &square.t());
    let there = here(&hermitian)?.hermitian(Uplo::Lower).to(device)?;
    assert_eq!(get(&*there.to_cpu()?.to_dense()?)?, hermitian);
    assert_solves::<c64>("Hermitian", &hermitian, &get(&*there.inv()?)?, &Mat::identity(3));
    let there = here(&symmetric)?.t().symmetric(Uplo::Upper).to(device)?;
    assert_eq!(get(&*there.to_cpu()?.to_dense()?)?, symmetric);

    let oblong = here(&a)?;
    assert_fails(oblong.hermitian(Uplo::Lower).to(device), "Shape", "to: `a` is 3×4");
    assert_fails(oblong.symmetric(Uplo::Lower).norm_1(), "Shape", "norm_1: `a` is 3×4");
    assert!(oblong.upper().norm_max()?.is_nan() && oblong.upper().norm_inf()?.is_nan());
    Ok(())
}

fn structures_print_with_their_zeros_marked(device: &AnyDevice) -> Result<()> {
    let a = matrix![[1.0, 2.0], [3.0, 4.0]];
    assert_eq!(a.upper().unit().to_string(), "[[1.0, 2.0],\n [  ., 1.0]]");
    assert_eq!(format!("{:.0}", a.hermitian(Uplo::Lower)), "[[1, 3],\n [3, 4]]");
    assert_eq!(format!("{:.0}", a.clone().lower_mut()), "[[1, .],\n [3, 4]]");
    let there = Diagonal::new(&vector![1.0_f32, 2.0])?.to(device)?;
    assert!(format!("{there:?}").starts_with("Diagonal<f32> 2×2"));
    assert_eq!(device.transfers().downloads, 0);
    assert_eq!(there.to_cpu()?.to_string(), "[[1.0,   .],\n [  ., 2.0]]");
    Ok(())
}
