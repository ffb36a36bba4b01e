//! Bands that are too long to be dense, wide, graded, or not square.

use super::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        long_indefinite_bands_are_solved_stably,
        long_definite_bands_have_a_cholesky_factor,
        graded_bands_keep_their_accuracy,
        oblong_bands_multiply_and_transpose,
    );
    for_engines!(
        suite,
        a_system_of_a_million_unknowns_is_solved,
        arrays_have_the_layouts_of_lapack
    );
}

/// `a·x`, for the square matrix whose diagonals are the rows of `bands`.
fn banded_product(bands: &Mat, lower: usize, x: &Mat) -> Mat {
    let (upper, mut y) = (bands.rows - 1 - lower, Mat::zeros(x.rows, x.cols));
    for (col, j) in (0..x.cols).flat_map(|col| (0..x.rows).map(move |j| (col, j))) {
        for i in j.saturating_sub(upper)..x.rows.min(j + lower + 1) {
            y[(i, col)] += bands[(upper + i - j, j)] * x[(j, col)];
        }
    }
    y
}

/// The diagonals of the adjoint of a matrix with as many below the main one as above.
fn banded_adjoint(bands: &Mat) -> Mat {
    let width = bands.rows / 2;
    bands.map(|d, j, _| match (j + d).checked_sub(width) {
        Some(i) if i < bands.cols => bands[(2 * width - d, i)].conj(),
        _ => C::ZERO,
    })
}

#[track_caller]
fn assert_band_solves<T: Scalar>(bands: &Mat, x: &Mat, b: &Mat) {
    let residual = (&banded_product(bands, bands.rows / 2, x) - b).norm_max();
    assert_small::<T>("residual", residual, bands.norm_1() * x.norm_max(), bands.rows.min(8));
}

/// Orders and widths on each side of where the engines change their method, or move their window.
const BANDS: [(usize, usize); 6] =
    [(5000, 1), (1300, 2), (700, 9), (300, 17), (200, 70), (300, 260)];

fn long_indefinite_bands_are_solved_stably<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(1);
    for (n, width) in BANDS {
        // With nothing on the diagonal, elimination without swaps fails at once.
        let bands = random.matrix(2 * width + 1, n).map(|d, j, x| match d.abs_diff(width) {
            0 => C::ZERO,
            1 if (d > width) == (j % 2 == 0) => x + 3.0,
            _ => x,
        });
        let (a, b) =
            (Banded::from_bands(&*put::<T, D>(device, &bands)?, n, width)?, random.matrix(n, 2));
        let (lu, there) = (a.lu()?, put::<T, D>(device, &b)?);
        assert_band_solves::<T>(&bands, &get(&*lu.solve(&there)?)?, &b);
        assert_band_solves::<T>(&banded_adjoint(&bands), &get(&*lu.solve_adjoint(&there)?)?, &b);
        assert_near::<T>(
            "product",
            &get(&*a.matmul(&there)?)?,
            &banded_product(&bands, width, &b),
            8,
        );
    }
    Ok(())
}

fn long_definite_bands_have_a_cholesky_factor<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(2);
    for ((n, width), uplo) in BANDS.into_iter().zip(UPLOS.into_iter().cycle()) {
        let noise = random.matrix(2 * width + 1, n);
        let heavy = |d: usize| if d == width { 6.0 * width as f64 + 3.0 } else { 0.0 };
        let bands = (&noise + &banded_adjoint(&noise)).map(|d, _, x| x + heavy(d));
        let top = if uplo == Uplo::Lower { width } else { 0 };
        let half = put::<T, D>(device, &bands.block(top..top + width + 1, 0..n))?;
        let (a, b) = (HermitianBanded::from_bands(&half, uplo)?, random.matrix(n, 2));
        let (cholesky, there) = (a.cholesky()?, put::<T, D>(device, &b)?);
        assert_band_solves::<T>(&bands, &get(&*cholesky.solve(&there)?)?, &b);
        assert!((0.05..1.0).contains(&cholesky.rcond()?.to_f64()));
        let want = banded_product(&bands, width, &b);
        assert_near::<T>("product", &get(&*a.matmul(&there)?)?, &want, 8);
        let l = cholesky.into_parts()?;
        let rebuilt = l.matmul(&*l.to_adjoint()?.matmul(&there)?)?;
        assert_near::<T>("L·Lᴴ", &get(&rebuilt)?, &want, 8);
    }
    Ok(())
}

fn graded_bands_keep_their_accuracy<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (n, mut random) = (9, random::<T>(3));
    let step = (<T::Real as Real>::MAX.to_f64().log2() / 9.0).floor();
    let grade = |i: usize| (step * (i as f64 - 4.0)).exp2();
    let plain = band(&random.positive_definite(n), [2, 2], C::ZERO);
    let a = plain.map(|i, j, x| x * grade(i) * grade(j));
    let (stored, b) = (put::<T, D>(device, &a)?, random.matrix(n, 1));
    let there = put::<T, D>(device, &b.map(|i, _, x| x * grade(i)))?;
    let hermitian = HermitianBanded::from_dense(&stored.hermitian(Uplo::Upper), 2)?;
    let packed = TriangularPacked::from_dense(&stored.upper())?;
    let (lower, upper) = (band(&plain, [2, 0], C::ZERO), band(&plain, [0, 2], C::ZERO));
    let triangular = TriangularBanded::from_dense(&stored.lower(), 2)?;
    let solutions = [
        (&plain, hermitian.cholesky()?.solve(&there)?),
        (&lower, triangular.solve(&there)?),
        (&upper, packed.solve(&there)?),
    ];
    for (plain, x) in solutions {
        assert_solves::<T>("graded", plain, &get(&x)?.map(|i, _, x| x * grade(i)), &b);
    }
    // Pivoting is blind to the scale of columns, but not to that of rows.
    let columns = put::<T, D>(device, &plain.map(|_, j, x| x * grade(j) * grade(j)))?;
    let general = Banded::from_dense(&columns, 2, 2)?;
    let x = get(&*general.solve(&*put(device, &b)?)?)?;
    assert_solves::<T>("graded columns", &plain, &x.map(|i, _, x| x * grade(i) * grade(i)), &b);
    // The grades multiply to one.
    let (got, want) = (general.det()?, hermitian.cholesky()?.det()?);
    assert_small::<T>("determinant", (widen(got) - widen(want)).norm(), widen(want).norm(), n);
    Ok(())
}

fn oblong_bands_multiply_and_transpose<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(4);
    for (m, n, widths) in
        [(9, 4, [2, 1]), (4, 9, [0, 0]), (30, 50, [40, 3]), (50, 30, [5, 20]), (0, 3, [1, 1])]
    {
        let (a, x, y) =
            (band(&random.matrix(m, n), widths, C::ZERO), random.matrix(n, 2), random.matrix(2, m));
        let banded = Banded::from_dense(&*put::<T, D>(device, &a)?, widths[0], widths[1])?;
        uniform::has_norms_of(&banded, &a)?;
        assert_eq!(get(&*banded.to_adjoint()?.to_dense()?)?, a.adjoint());
        assert_near::<T>("A·x", &get(&*banded.matmul(&*put(device, &x)?)?)?, &(&a * &x), n);
        // A zero `beta` must not read the old result.
        let mut old = put::<T, D>(device, &Mat::from_fn(2, n, |_, _| NAN))?;
        banded.rmatmul_into(T::from_f64(2.0), &*put(device, &y)?, T::default(), &mut old)?;
        assert_near::<T>("y·A", &get(&old)?, &(&y * &a).scaled(2.0), m);
        assert!(matches!(banded.det(), Err(Error::Shape { .. })));
    }
    Ok(())
}

fn a_system_of_a_million_unknowns_is_solved(device: &AnyDevice) -> Result<()> {
    const N: usize = 1_000_000;
    let ones = (&device.zero_vector::<f64>(N)? + 1.0).eval()?;
    let (side, zeros) = (ones.slice(1..), device.zero_vector(N)?);
    let a = Tridiagonal::from_diagonals(&side, &zeros, &side)?;
    let b = a.matmul(&ones)?;
    assert_eq!((b.get(0)?, b.get(N / 2)?, b.sum()?), (1.0, 2.0, 2.0 * (N - 1) as f64));
    assert_eq!((a.solve(&b)? - 1.0).norm()?, 0.0);
    assert_eq!((a.norm_1()?, a.norm_inf()?, a.norm_max()?), (2.0, 2.0, 1.0));
    Ok(())
}

fn arrays_have_the_layouts_of_lapack(device: &AnyDevice) -> Result<()> {
    let a = matrix![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]].to(device)?;
    let bands = Mat::of(&[[0.0, 2.0, 6.0], [1.0, 5.0, 9.0], [4.0, 8.0, 0.0]]);
    assert_eq!(get(Tridiagonal::from_dense(&a)?.storage())?, bands);
    let lower = Mat::column(&[1.0, 4.0, 7.0, 5.0, 8.0, 9.0]);
    assert_eq!(get(TriangularPacked::from_dense(&a.lower())?.storage())?, lower);
    let upper = vector![1.0, 2.0, 5.0, 3.0, 6.0, 9.0].to(device)?;
    let dense = HermitianPacked::from_packed(&upper, Uplo::Upper)?.to_dense()?;
    assert_eq!(get(&dense)?, Mat::of(&[[1.0, 2.0, 3.0], [2.0, 5.0, 6.0], [3.0, 6.0, 9.0]]));
    Ok(())
}
