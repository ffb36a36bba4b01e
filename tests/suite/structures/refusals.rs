//! Singular, indefinite, non-finite and misshapen input.

use super::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        a_failed_pivot_is_named,
        a_nan_is_named_by_its_place_in_the_matrix,
        a_nan_far_from_the_diagonal_is_found
    );
    for_engines!(
        suite,
        a_nan_in_a_matrix_that_a_batch_shares_refuses_all_items,
        misfits_are_refused_before_any_write,
        a_solution_out_of_range_is_an_overflow
    );
    on_engine!(suite, "native", the_narrow_kernels_refuse_what_the_general_ones_do);
}

fn the_narrow_kernels_refuse_what_the_general_ones_do(_: &AnyDevice) -> Result<()> {
    for a in [matrix![[9.0_f64, 3.0], [3.0, 1.0]], matrix![[2401.0, 49.0], [49.0, 1.0]]] {
        let refusal = HermitianBanded::from_dense(&a.hermitian(Uplo::Lower), 1)?.cholesky();
        assert!(matches!(refusal, Err(Error::NotPositiveDefinite { index: 1, .. })));
    }
    let singular = Tridiagonal::from_dense(&matrix![[3.0_f64, 3.0], [1.0, 1.0]])?;
    assert_singular(&singular, &matrix![[1.0], [1.0]], 1)?;

    let a = matrix![[1.0_f64, 0.0], [1.0, 1e-10]];
    let x = TriangularBanded::from_dense(&a.lower(), 1)?.solve(&vector![1e300, 1e300])?;
    assert_eq!(x, vector![1e300, 0.0]);
    Ok(())
}

#[track_caller]
fn assert_singular<T: Scalar, D: Device>(
    a: &impl orthant::Solve<T, D, orthant::kind::Two>,
    b: &MatrixRef<T, D>,
    at: usize,
) -> Result<()> {
    let refusal = a.solve(b);
    assert!(matches!(refusal, Err(Error::Singular { index, .. }) if index == at), "{refusal:?}");
    assert_eq!((widen(a.det()?), a.rcond()?.to_f64()), (C::ZERO, 0.0));
    Ok(())
}

fn a_failed_pivot_is_named<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (n, mut random) = (40, random::<T>(1));
    let b = put::<T, D>(device, &random.matrix(n, 1))?;
    let holed =
        random.positive_definite(n).map(|i, j, x| if i == 23 || j == 23 { C::ZERO } else { x });
    for (a, at) in [(holed, 23), (Mat::zeros(n, n), 0)] {
        let a = put::<T, D>(device, &a)?;
        assert_singular(&Diagonal::from_dense(&a)?, &b, at)?;
        assert_singular(&Tridiagonal::from_dense(&a)?, &b, at)?;
        assert_singular(&TriangularPacked::from_dense(&a.lower())?, &b, at)?;
        assert_singular(&a.hermitian(Uplo::Lower), &b, at)?;
        for width in [3, 20] {
            assert_singular(&Banded::from_dense(&a, width, 2)?.lu()?, &b, at)?;
            assert_singular(&TriangularBanded::from_dense(&a.upper(), width)?, &b, at)?;
            let refusal = HermitianBanded::from_dense(&a.hermitian(Uplo::Upper), width)?.cholesky();
            assert!(
                matches!(refusal, Err(Error::NotPositiveDefinite { index, .. }) if index == at)
            );
        }
        let refusal = HermitianPacked::from_dense(&a.hermitian(Uplo::Upper))?.cholesky();
        assert!(matches!(refusal, Err(Error::NotPositiveDefinite { index, .. }) if index == at));
    }
    Ok(())
}

#[track_caller]
fn assert_names(refusal: Option<Error>, name: &str, place: (usize, usize)) {
    let Some(Error::NonFinite { argument, row, col, .. }) = refusal else { panic!("{refusal:?}") };
    assert_eq!((argument, (row, col)), (name, place));
}

fn a_nan_is_named_by_its_place_in_the_matrix<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut a = Mat::identity(6);
    let good = put::<T, D>(device, &a)?;
    (a[(2, 3)], a[(5, 4)]) = (f64::NAN.into(), f64::INFINITY.into());
    let a = put::<T, D>(device, &a)?;
    let (upper, lower) = (a.hermitian(Uplo::Upper), a.hermitian(Uplo::Lower));
    assert_names(Tridiagonal::from_dense(&a)?.solve(&good).err(), "a", (2, 3));
    assert_names(Banded::from_dense(&a, 2, 0)?.det().err(), "a", (5, 4));
    assert_names(HermitianBanded::from_dense(&upper, 2)?.cholesky().err(), "a", (2, 3));
    assert_names(HermitianPacked::from_dense(&lower)?.rcond().err(), "a", (5, 4));
    assert_names(TriangularPacked::from_dense(&a.upper())?.inv().err(), "a", (2, 3));
    assert_names(TriangularPacked::from_dense(&a.lower())?.inv().err(), "a", (5, 4));
    assert_names(upper.solve(&good).err(), "a", (2, 3));
    assert_names(a.symmetric(Uplo::Upper).solve(&good).err(), "a", (2, 3));
    assert_names(a.upper().rsolve(&good).err(), "a", (2, 3));
    assert_names(good.upper().rsolve(&a).err(), "b", (2, 3));
    assert_names(Tridiagonal::from_dense(&good)?.solve(&a).err(), "b", (2, 3));
    Ok(())
}

fn a_nan_in_a_matrix_that_a_batch_shares_refuses_all_items(device: &AnyDevice) -> Result<()> {
    let mut a = Matrix::<f64>::identity(6);
    // Dividing by it would give a finite solution.
    a[(4, 4)] = f64::INFINITY;
    let (a, mut b) = (a.to(device)?, Batch::from_fn(3, 6, 2, |_, _, _| 1.0).to(device)?);
    let (band, packed) = (Banded::from_dense(&a, 2, 1)?, TriangularPacked::from_dense(&a.lower())?);
    for refusal in [
        band.solve(&b).err(),
        band.solve_each(&b).err(),
        band.solve_in_place(&mut b).err(),
        packed.solve_adjoint(&b).err(),
        a.lower().solve_each(&b).err(),
        a.hermitian(Uplo::Upper).solve_each(&b).err(),
        a.symmetric(Uplo::Lower).solve(&b).err(),
        a.upper().rsolve(&b.t()).err(),
    ] {
        assert_names(refusal, "a", (4, 4));
    }
    Ok(())
}

fn a_nan_far_from_the_diagonal_is_found<T: Scalar, D: Device>(device: &D) -> Result<()> {
    // Large triangles are checked in panels, whose width depends on the device.
    let n = 1100;
    let mut a = device.identity::<T>(n)?;
    a.slice_mut(n - 1.., 3..4).assign(T::from_f64(f64::NAN))?;
    assert_names(a.lower().unit().det().err(), "a", (n - 1, 3));
    assert_names(a.t().upper().det().err(), "a", (3, n - 1));
    assert_eq!(widen(a.upper().det()?), C::ONE);
    Ok(())
}

fn misfits_are_refused_before_any_write(device: &AnyDevice) -> Result<()> {
    let shape =
        |error: Option<Error>| assert!(matches!(error, Some(Error::Shape { .. })), "{error:?}");
    let invalid = |error: Option<Error>| {
        assert!(matches!(error, Some(Error::InvalidArgument { .. })), "{error:?}")
    };
    let (one, eye) = (c64::ONE, device.identity::<c64>(3)?);
    let (oblong, short) = (device.zeros::<c64>(3, 2)?, device.zero_vector::<c64>(2)?);
    let mut c = eye.try_clone()?;
    shape(Tridiagonal::from_dense(&oblong).err());
    shape(Tridiagonal::from_diagonals(&short, &short, &short).err());
    shape(TriangularPacked::from_packed(&short, Uplo::Lower).err());
    shape(Banded::from_bands(&oblong, 2, 3).err());
    shape(oblong.hermitian(Uplo::Lower).matmul(&short).err());
    shape(Tridiagonal::from_dense(&eye)?.solve(&short).err());
    shape(eye.lower().matmul_into(one, &oblong, one, &mut c).err());
    shape(oblong.lower().rmatmul_in_place(&mut c).err());
    shape(oblong.lower().rsolve_in_place(&mut c).err());
    shape(c.lower_mut().copy_from(&oblong.lower()).err());
    shape(c.symmetric_mut(Uplo::Lower).rank_update(one, &short, one).err());
    shape(c.symmetric_mut(Uplo::Lower).rank_2_update(one, &eye, &oblong, one).err());
    invalid(c.lower_mut().add_scaled(one, &eye.upper(), one).err());
    invalid(c.hermitian_mut(Uplo::Lower).add_scaled(one, &eye.symmetric(Uplo::Lower), one).err());
    invalid(c.hermitian_mut(Uplo::Lower).scale_assign(c64::I).err());
    invalid(c.hermitian_mut(Uplo::Lower).rank_update(c64::I, &eye, one).err());
    invalid(Diagonal::from_dense(&eye)?.copy_from(&Tridiagonal::from_dense(&eye)?).err());
    assert!(matches!(Banded::from_dense(&eye, usize::MAX, 1), Err(Error::TooLarge { .. })));
    assert_eq!(get(&c)?, Mat::identity(3));
    Ok(())
}

fn a_solution_out_of_range_is_an_overflow(device: &AnyDevice) -> Result<()> {
    // Each unknown is four times the last.
    let bands = Matrix::from_fn(2, 100, |d, _| [1.0_f32, -4.0][d]).to(device)?;
    let a = TriangularBanded::from_bands(&bands, Uplo::Lower)?;
    assert!(matches!(a.solve(&bands.row(0)), Err(Error::Overflow { .. })));
    assert_eq!((a.det()?, a.rcond()?), (1.0, 0.0));
    Ok(())
}
