//! Solves that judge the matrix by their result must miss nothing that a scan of it would find.

use orthant::{Solve, kind::Two};

use super::*;

pub fn register(suite: &mut Suite) {
    for_types!(
        suite,
        [f64, c32]: a_fault_is_found_whatever_the_right_hand_side,
        subnormal_systems_keep_their_digits,
        short_tridiagonal_systems_are_solved_and_multiplied
    );
    for_types!(suite, [f32, f64]: long_bidiagonal_systems_are_solved_row_by_row);
    for_engines!(
        suite,
        a_ratio_of_neighbours_may_leave_the_range,
        a_cancellation_leaves_no_trace_in_later_rows
    );
}

/// Beyond the orders that the host keeps from its libraries.
const N: usize = 20;

/// What `solve_in_place` and `solve_adjoint` make of `b`.
fn outcomes<T: Scalar, D: Device>(
    a: &impl Solve<T, D, Two>,
    b: &MatrixRef<T, D>,
) -> Result<[Result<Mat>; 2]> {
    let mut x = b.try_clone()?;
    let solved = a.solve_in_place(&mut x);
    assert!(solved.is_ok() || get(&x)? == get(b)?, "a refused solve has written");
    Ok([solved.and_then(|()| get(&x)), a.solve_adjoint(b).and_then(|x| get(&x))])
}

/// The outcomes for a lower bidiagonal matrix, as each structure that can hold it.
fn as_each_structure<T: Scalar, D: Device>(
    device: &D,
    a: &Mat,
    b: &Mat,
) -> Result<[[Result<Mat>; 2]; 6]> {
    let (a, b) = (put::<T, D>(device, a)?, put::<T, D>(device, b)?);
    let banded = |width| outcomes(&TriangularBanded::from_dense(&a.lower(), width)?, &b);
    Ok([
        outcomes(&a.lower(), &b)?,
        outcomes(&TriangularPacked::from_dense(&a.lower())?, &b)?,
        outcomes(&Tridiagonal::from_dense(&a)?, &b)?,
        banded(1)?,
        banded(2)?,
        banded(12)?,
    ])
}

fn a_fault_is_found_whatever_the_right_hand_side<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(1);
    let sound = band(&dominant(&mut random, N), [1, 0], C::ZERO);
    // BLAS may skip the column of an unknown that is zero.
    let last = Mat::from_fn(N, 1, |i, _| f64::from(i == N - 1).into());
    for b in [random.matrix(N, 1), last, Mat::zeros(N, 2)] {
        for (place, value) in [
            ((8, 7), f64::NAN),
            ((8, 7), f64::INFINITY),
            ((7, 7), f64::NEG_INFINITY),
            ((N - 1, N - 1), f64::INFINITY),
            ((N - 1, N - 1), 0.0),
            ((0, 0), 0.0),
        ] {
            let mut a = sound.clone();
            a[place] = value.into();
            for outcome in as_each_structure::<T, D>(device, &a, &b)?.into_iter().flatten() {
                match outcome {
                    Err(Error::Singular { .. }) if value == 0.0 => {}
                    Err(Error::NonFinite { argument: "a", row, col, .. })
                        if (row, col) == place => {}
                    other => panic!("{value} at {place:?} gives {other:?}"),
                }
            }
        }
        for [x, y] in as_each_structure::<T, D>(device, &sound, &b)? {
            assert_solves::<T>("sound", &sound, &x?, &b);
            assert_solves::<T>("its adjoint", &sound.adjoint(), &y?, &b);
        }
    }
    Ok(())
}

fn subnormal_systems_keep_their_digits<T: Scalar, D: Device>(device: &D) -> Result<()> {
    // Small integers times this are exact, but their products with the unknowns are not.
    let unit = <T::Real as Real>::MIN_POSITIVE.to_f64() * eps::<T>() * 4.0;
    let a =
        band(&Mat::from_fn(N, N, |i, j| if i == j { 7.0 } else { 3.0 }.into()), [1, 0], C::ZERO);
    let b = Mat::from_fn(N, 1, |i, _| (i as f64 + 1.0).into());
    for [x, y] in as_each_structure::<T, D>(device, &a.scaled(unit), &b.scaled(unit))? {
        assert_solves::<T>("subnormal", &a, &x?, &b);
        assert_solves::<T>("its adjoint", &a.t(), &y?, &b);
    }
    Ok(())
}

fn short_tridiagonal_systems_are_solved_and_multiplied<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let mut random = random::<T>(2);
    for (n, cols) in [(1, 1), (2, 4), (3, 1), (4, 5), (60, 1), (60, 3)] {
        let (a, b) = (band(&random.matrix(n, n), [1, 1], C::ZERO), random.matrix(n, cols));
        let (stored, there) =
            (Tridiagonal::from_dense(&*put::<T, D>(device, &a)?)?, put(device, &b)?);
        assert_solves::<T>("at once", &a, &get(&*stored.solve(&there)?)?, &b);
        let [x, y] = outcomes(&stored.lu()?, &there)?;
        assert_solves::<T>("by factors", &a, &x?, &b);
        assert_solves::<T>("its adjoint", &a.adjoint(), &y?, &b);
        assert_near::<T>("b·A", &get(&*stored.rmatmul(&there.t())?)?, &(&b.t() * &a), 3);
    }
    Ok(())
}

fn a_ratio_of_neighbours_may_leave_the_range(device: &AnyDevice) -> Result<()> {
    let (large, small) = (2_f64.powi(600), 2_f64.powi(-600));
    for (beside, pivot, first, second) in
        [(large, small, small, large), (small, large, large, small)]
    {
        let bands = matrix![[1.0, pivot], [beside, 0.0]].to(device)?;
        let a = TriangularBanded::from_bands(&bands, Uplo::Lower)?;
        assert_eq!(a.solve(&vector![first, 2.0].to(device)?)?.to_cpu()?, vector![first, second]);
    }
    Ok(())
}

fn long_bidiagonal_systems_are_solved_row_by_row<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(3);
    for (n, uplo) in [2, 3, 130, 1201].into_iter().flat_map(|n| UPLOS.map(|uplo| (n, uplo))) {
        let (main, shift) = if uplo == Uplo::Lower { (0, 1) } else { (1, -1) };
        let bands = random.matrix(2, n).map(|i, j, x| match (i == main, j) {
            (true, _) => (x.re.abs() + 2.0).ceil().into(),
            (false, 200) => C::ZERO,
            (false, 900) => 64.0.into(),
            (false, _) => x.re.clamp(-1.0, 1.0).into(),
        });
        let a = TriangularBanded::from_bands(&*put::<T, D>(device, &bands)?, uplo)?;
        let b = random.matrix(n, 1);
        for (adjoint, x) in [false, true].into_iter().zip(outcomes(&a, &*put(device, &b)?)?) {
            let x = x?;
            for i in 0..n {
                let other =
                    i.checked_add_signed(if adjoint { shift } else { -shift }).filter(|&j| j < n);
                let beside = other.map_or(C::ZERO, |j| {
                    bands[(1 - main, if adjoint { i } else { j })] * x[(j, 0)]
                });
                let (own, wanted) = (bands[(main, i)] * x[(i, 0)], b[(i, 0)]);
                let size = own.norm() + beside.norm() + wanted.norm();
                assert_small::<T>("a row", (own + beside - wanted).norm(), size, 1);
            }
        }
    }
    Ok(())
}

fn a_cancellation_leaves_no_trace_in_later_rows(device: &AnyDevice) -> Result<()> {
    let bands = Matrix::from_fn(2, 8, |i, _| [1.0, -1.0][i]).to(device)?;
    let b = vector![0.0, 1e20, -1e20, 1.0, 0.0, 0.0, 0.0, 0.0].to(device)?;
    let x = TriangularBanded::<f64, _>::from_bands(&bands, Uplo::Lower)?.solve(&b)?;
    assert_eq!(x.to_cpu()?, vector![0.0, 1e20, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    Ok(())
}
