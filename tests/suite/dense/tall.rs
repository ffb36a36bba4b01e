//! QR and least squares at the sizes where they come from the Gram matrix.
//!
//! The oracle is too slow for these, so products in `c64` on the native engine judge them.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::programs::Recorder;
use crate::samples::top;
use crate::support::*;

/// Just enough entries, in rows that are no whole number of blocks.
const M: usize = 131_080;
const N: usize = 16;

pub fn register(suite: &mut Suite) {
    let mut on = |engines: &[&str], name: &str, test| {
        engines.iter().for_each(|engine| suite.add_on(engine, module_path!(), name, true, test));
    };
    on(&["cuda"], "any_matrix_is_factored::f32", any_matrix_is_factored::<f32>);
    on(&["cuda"], "any_matrix_is_factored::f64", any_matrix_is_factored::<f64>);
    on(&["cuda"], "any_matrix_is_factored::c32", any_matrix_is_factored::<c32>);
    on(&["cuda"], "any_matrix_is_factored::c64", any_matrix_is_factored::<c64>);
    on(&["cuda"], "any_matrix_is_fitted::f32", any_matrix_is_fitted::<f32>);
    on(&["cuda"], "any_matrix_is_fitted::f64", any_matrix_is_fitted::<f64>);
    on(&["cuda", "mkl"], "any_matrix_is_fitted::c32", any_matrix_is_fitted::<c32>);
    on(&["cuda"], "any_matrix_is_fitted::c64", any_matrix_is_fitted::<c64>);
    on_engine!(suite, "cuda", every_method_of_the_factors_works);
    on_engine!(suite, "native", a_device_reflects_only_an_ill_conditioned_matrix);
    for_engines!(
        suite,
        refinement_removes_the_error_of_a_large_residual,
        equal_terms_do_not_hide_a_lost_rank,
        a_cutoff_and_a_refusal_are_as_for_any_matrix,
    );
}

type Wide = Matrix<c64>;
type On<T> = Matrix<T, AnyDevice>;

/// The entries of `a·2^shift`, rounded to `T`.
fn up<T: Scalar>(device: &AnyDevice, a: &Wide, shift: i32) -> Result<On<T>> {
    let scaled = a * c64::from(2_f64.powi(shift));
    if T::IS_COMPLEX { scaled.cast::<T>() } else { scaled.re().cast::<T>() }.eval()?.to(device)
}

fn down<T: Scalar>(a: &MatrixRef<T, AnyDevice>, shift: i32) -> Result<Wide> {
    (a.to(&Cpu::native())?.cast::<c64>() * c64::from(2_f64.powi(-shift))).eval()
}

fn normal<T: Scalar>(rows: usize, cols: usize, seed: u64) -> Result<Wide> {
    let mut a = Cpu::native().zeros::<T>(rows, cols)?;
    a.fill_normal(seed)?;
    a.cast().eval()
}

fn small(f: impl Fn(usize, usize) -> f64) -> Wide {
    Matrix::from_fn(N, N, |i, j| f(i, j).into())
}

/// The Gram matrix serves for the first [`SUITED`].
const CASES: [&str; 10] = [
    "random",
    "graded",
    "clustered",
    "triangular",
    "graded columns",
    "graded rows",
    "an intercept",
    "ill-conditioned",
    "repeated columns",
    "a zero column",
];
const SUITED: usize = 7;

/// A matrix made from the random `a`, with its rank unless the cutoff decides that.
fn case(name: &str, a: &Wide, epsilon: f64) -> Result<(Wide, Option<usize>)> {
    let double = epsilon < 1e-10;
    let with = |value: &dyn Fn(f64) -> f64| {
        let values: Vec<_> = (0..N).map(|i| value(i as f64 / (N - 1) as f64)).collect();
        let mixer = random::<f64>(1).with_singular_values(N, N, &values);
        a.matmul(&small(|i, j| mixer[(i, j)].re))
    };
    let diagonal = |f: &dyn Fn(usize) -> f64| small(|i, j| if i == j { f(j) } else { 0.0 });
    let (matrix, rank) = match name {
        "graded" => (with(&|t| if double { 1e-6_f64 } else { 0.02 }.powf(t))?, N),
        "clustered" => (with(&|t| if t < 0.5 { 1.0 } else { 0.05 })?, N),
        // Its inverse is large, and no scaling of the rows hides that.
        "triangular" => {
            let step = if double { -1.0 } else { -0.3 };
            (a.matmul(&small(|i, j| if i == j { 1.0 } else { step * f64::from(i < j) }))?, N)
        }
        "graded columns" => (a.matmul(&diagonal(&|j| 0.25_f64.powi(j as i32)))?, N),
        "graded rows" => {
            let sizes: Vector<c64> = (0..M).map(|i| (-(i as f64) / 2e3).exp().into()).collect();
            (a.mul_elem(sizes.broadcast_cols()).eval()?, N)
        }
        "an intercept" => ((a * &diagonal(&|j| f64::from(j > 0)) + c64::from(0.3)).eval()?, N),
        "ill-conditioned" => return Ok((with(&|t| epsilon.powf(0.55 * t))?, double.then_some(N))),
        "repeated columns" => (a.matmul(&small(|i, j| f64::from(i == j / 2)))?, N / 2),
        "a zero column" => (a.matmul(&diagonal(&|j| f64::from(j != 3)))?, N - 1),
        _ => (a.try_clone()?, N),
    };
    Ok((matrix, Some(rank)))
}

/// `judge` counts the short side alone, which is far stricter than LAPACK's test.
fn rebuilds(judge: &Judge, a: &Wide, q: &Wide, r: &Wide) -> Result<()> {
    let is_upper = (0..N).all(|j| (j + 1..N).all(|i| r[(i, j)] == c64::ZERO));
    judge.holds(
        "R is upper",
        is_upper && (0..N).all(|j| r[(j, j)].im == 0.0 && r[(j, j)].re >= 0.0),
    );
    judge.small("Q", (q.adjoint() * q - small(|i, j| f64::from(i == j))).norm()?, 1.0);
    let (errors, lengths) = ((q * r - a).per_col().norm().eval()?, a.per_col().norm().eval()?);
    (0..N).for_each(|j| judge.times(0.25).small("a column of Q·R", errors[j], lengths[j]));
    Ok(())
}

fn factors<T: Scalar>(device: &AnyDevice, name: &str, a: &Wide, shift: i32) -> Result<()> {
    let (q, r) = up::<T>(device, a, shift)?.qr()?.into_parts()?;
    rebuilds(&Judge::new::<T>(N, &(name, shift)), a, &down(&q, 0)?, &down(&r, shift)?)
}

fn any_matrix_is_factored<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (a, far) = (normal::<T>(M, N, 1)?, top::<T>() * 3 / 4);
    for (name, shift) in
        CASES.map(|name| (name, 0)).into_iter().chain([("graded", far), ("graded", -far)])
    {
        factors::<T>(device, name, &case(name, &a, eps::<T>())?.0, shift)?;
    }
    Ok(())
}

/// The residual is orthogonal to the columns of `a`.
fn is_fit(judge: &Judge, a: &Wide, x: &Wide, b: &Wide) -> Result<Wide> {
    let (residual, size) = ((b - a * x).eval()?, a.norm()?);
    judge.small("Aᴴ·r", (a.adjoint() * &residual).norm()?, size * (size * x.norm()? + b.norm()?));
    Ok(residual)
}

/// For a large residual and for none, with no refinement to hide an error.
fn fits<T: Scalar>(
    device: &AnyDevice,
    name: &str,
    case: &(Wide, Option<usize>),
    shift: i32,
) -> Result<()> {
    // The SVD, for a lost rank, does not correct by the residual, so its long sums show.
    let (a, rank) = case;
    let judge = Judge::new::<T>(if *rank == Some(N) { 1 } else { N }, &(name, shift));
    let mut b = normal::<T>(M, 2, 2)?;
    b.slice_mut(.., 1..).assign(a * normal::<T>(N, 1, 3)?)?;
    let options = LstsqOptions::new().refine(false);
    let fit = up::<T>(device, a, shift)?.lstsq_with(&up(device, &b, shift)?, options)?;
    judge.holds("the rank is found", rank.map_or(fit.rank() < N, |rank| fit.rank() == rank));
    if rank.is_none() {
        return Ok(());
    }
    let (x, norms) = (down(fit.solution(), 0)?, down(&fit.residual_norms().as_col(), shift)?);
    let left = is_fit(&judge, a, &x, &b)?.per_col().norm().eval()?;
    let sizes = (x.per_col().norm() * a.norm()? + b.per_col().norm()).eval()?;
    judge.small("‖r‖", (norms[(0, 0)].re - left[0]).abs(), sizes[0]);
    judge.small("no residual", left[1].max(norms[(1, 0)].re), sizes[1]);
    Ok(())
}

fn any_matrix_is_fitted<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (a, near) = (normal::<T>(M, N, 1)?, top::<T>() / 4 - 4);
    let extremes = [3 * near, near, -near, -3 * near].map(|shift| ("graded", shift));
    for (name, shift) in CASES.map(|name| (name, 0)).into_iter().chain(extremes) {
        fits::<T>(device, name, &case(name, &a, eps::<T>())?, shift)?;
    }
    Ok(())
}

fn a_device_reflects_only_an_ill_conditioned_matrix(_: &AnyDevice) -> Result<()> {
    let ((recorder, device), a) = (Recorder::new(), normal::<f64>(M, N, 1)?);
    for (k, name) in CASES.into_iter().enumerate() {
        let case = case(name, &a, f64::EPSILON)?;
        let qr = recorder.of(|| factors::<f64>(&device, name, &case.0, 0))?;
        let lstsq = recorder.of(|| fits::<f64>(&device, name, &case, 0))?;
        let reflected = [qr, lstsq].map(|record| record.calls.contains(&"geqrf"));
        assert_eq!(reflected, [k >= SUITED; 2], "{name}");
    }
    every_method_of_the_factors_works(&device)?;

    // The fewest rows that take this way, since the whole `Q` has their square.
    let mut a = device.zeros::<f32>(2048, 512)?;
    a.fill_normal(5)?;
    let (qr, mut whole, x) = (a.qr()?, None, up::<f32>(&device, &normal::<f32>(2048, 2, 6)?, 0)?);
    let record = recorder.of(|| qr.q_full().map(|q| whole = Some(q)))?;
    let (whole, judge) = (whole.expect("it is formed"), Judge::new::<f32>(1, &"the whole Q"));
    judge.holds("the reflections are made late", record.calls.contains(&"geqrf"));
    judge.small("Qᴴ·Q", (whole.t() * whole.matmul(&x)? - &x).norm()?.into(), x.norm()?.into());
    judge.small("Q·R", (whole.slice(.., ..512) * qr.r()? - &a).norm()?.into(), a.norm()?.into());
    Ok(())
}

fn every_method_of_the_factors_works(device: &AnyDevice) -> Result<()> {
    let judge = Judge::new::<c32>(N, &"methods");
    let near = |what, got: &MatrixRef<c32, AnyDevice>, want: &Wide| {
        judge.small(what, (down(got, 0)? - want).norm()?, want.norm()?);
        Ok::<_, Error>(())
    };
    let (first, b) = (normal::<c32>(M, N, 1)?, normal::<c32>(M, 2, 2)?);
    let (a, put) = (case("an intercept", &first, 1.0)?.0, |x: &Wide| up::<c32>(device, x, 0));
    let mut qr = put(&first)?.into_qr()?;
    // The reflections of the first matrix must not outlive it.
    qr.implicit_q().matmul_in_place(&mut put(&b)?)?;
    qr.refactor(&put(&a)?)?;
    rebuilds(&judge, &a, &down(&qr.q()?, 0)?, &down(&qr.r()?, 0)?)?;
    is_fit(&judge, &a, &down(&qr.solve(&put(&b)?)?, 0)?, &b)?;
    let least = a.matmul(&normal::<c32>(N, 2, 3)?)?;
    near("least norm", &qr.solve_adjoint(&put(&a.adjoint().matmul(&least)?)?)?, &least)?;

    // The whole `Q` is the one that reflections give on the host.
    let (mut turned, mut wanted) = (put(&b)?, b.try_clone()?);
    qr.implicit_q().adjoint().matmul_in_place(&mut turned)?;
    a.qr()?.implicit_q().adjoint().matmul_in_place(&mut wanted)?;
    near("Qᴴ·b", &turned, &wanted)?;
    qr.implicit_q().matmul_in_place(&mut turned)?;
    near("Q·Qᴴ·b", &turned, &b)?;

    let (l, q) = put(&a)?.adjoint().lq()?.into_parts()?;
    rebuilds(&judge, &a, &down(&q.adjoint(), 0)?, &down(&l.adjoint(), 0)?)
}

fn refinement_removes_the_error_of_a_large_residual(device: &AnyDevice) -> Result<()> {
    // Rows come in equal pairs, so an alternating residual is orthogonal to every column. All these
    // integers are exact.
    let half = (normal::<f64>(M / 2, N, 4)?.re() * 8.0 + 2_f64.powi(52)).eval()?;
    let half = (half - (2_f64.powi(52) - 1e5)).eval()?;
    let pairs: Indices = (0..M).map(|i| i / 2).collect();
    let signs: Vector<f64> = (0..M).map(|i| [1e9, -1e9][i % 2]).collect();
    let a = half.take_rows(&pairs).eval()?;
    let fit = a.to(device)?.lstsq(&(a.per_row().sum() + signs).eval()?.to(device)?)?;
    Judge::new::<f64>(1, &"pairs").small("x", (fit.solution() - 1.0).norm()?, 1.0);
    Ok(())
}

fn equal_terms_do_not_hide_a_lost_rank(device: &AnyDevice) -> Result<()> {
    let (mut random, zeros) = (random::<f64>(5), device.zeros::<f64>(M * N / 2, 2)?);
    for _ in 0..6 {
        let row = vector![random.real(), random.real()];
        let a = (&zeros + row.to(device)?.broadcast_rows()).eval()?;
        assert_eq!(a.lstsq(&a.col(0))?.rank(), 1, "{row}");
    }
    Ok(())
}

fn a_cutoff_and_a_refusal_are_as_for_any_matrix(device: &AnyDevice) -> Result<()> {
    let graded = case("graded columns", &normal::<f64>(M, N, 1)?, f64::EPSILON)?.0;
    let (mut a, b) = (up::<f64>(device, &graded, 0)?, device.zero_vector(M)?);
    for (cutoff, rank) in [(2e-3, 5), (1e-12, N)] {
        assert_eq!(a.lstsq_with(&b, LstsqOptions::new().cutoff(cutoff))?.rank(), rank);
    }
    a.slice_mut(M - 1.., 2..3).copy_from(&matrix![[f64::NAN]])?;
    assert_fails(a.lstsq(&b), "NonFinite", "at (131079, 2)");
    assert_fails(a.qr(), "NonFinite", "at (131079, 2)");
    Ok(())
}
