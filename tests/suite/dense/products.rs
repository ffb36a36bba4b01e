//! Dot products, norms, matrix products and triangular solves.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        dot_conjugates_its_left_side,
        norms_match_their_definitions,
        norms_stay_in_range_and_propagate_nan,
        gemv_takes_any_layout,
        gemm_takes_any_layout,
        a_zero_factor_means_that_the_operand_is_not_read,
        herk_touches_one_triangle,
        triangular_solves_read_one_triangle,
        products_keep_every_bit_of_their_type,
    );
    on_engine!(suite, "mkl", the_default_cpu_repeats_its_first_product_on_a_new_thread);
}

/// On Intel's processors these sizes run on MKL's threads, which a new thread does not have yet.
fn the_default_cpu_repeats_its_first_product_on_a_new_thread(_: &AnyDevice) -> Result<()> {
    for (m, k, n) in [(64, 64, 64), (201, 256, 77)] {
        let (mut random, cpu) = (random::<f64>(9), Cpu::default());
        let (a, b) = (random.matrix(m, k), random.matrix(k, n));
        let (left, right) = (put::<f64, _>(&cpu, &a)?, put::<f64, _>(&cpu, &b)?);
        let twice = || [left.matmul(&right), left.matmul(&right)];
        let [first, second] = std::thread::scope(|scope| scope.spawn(twice).join().unwrap());
        let first = get(&first?)?;
        assert_eq!(first, get(&second?)?);
        let error = (&first - &(&a * &b)).norm_1();
        Judge::new::<f64>(1, &(m, k, n)).small("matmul", error, a.norm_1() * b.norm_1());
    }
    Ok(())
}

fn dot_conjugates_its_left_side<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(1);
    for (k, n) in ORDERS.into_iter().chain([1000, 40_001]).enumerate() {
        let (x, y) = (random.matrix(n, 1), random.matrix(n, 1));
        let left = Placed::<T, D>::new(device, &x, Layout::nth(k))?;
        let right = Placed::new(device, &y, Layout::nth(k / 3))?;
        let error =
            widen(left.view().col(0).dot(right.view().col(0))?) - (&x.adjoint() * &y)[(0, 0)];
        Judge::new::<T>(1, &n).small("dot", error.norm(), x.norm() * y.norm());
    }
    Ok(())
}

fn norms_match_their_definitions<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (k, (m, n)) in shapes().into_iter().enumerate() {
        let a = random::<T>(2).matrix(m, n);
        let placed = Placed::<T, D>::new(device, &a, Layout::nth(k))?;
        let (x, judge) = (placed.view(), Judge::new::<T>(m.max(n), &(m, n)));
        judge.number("norm", x.norm()?, a.norm());
        judge.number("norm_1", x.norm_1()?, a.norm_1());
        judge.number("norm_inf", x.norm_inf()?, a.t().norm_1());
        judge.number("norm_max", x.norm_max()?, a.norm_max());
        judge.number("trace", x.trace()?, (0..m.min(n)).map(|i| a[(i, i)]).sum::<C>());
    }
    Ok(())
}

fn norms_stay_in_range_and_propagate_nan<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let a = whole(&random::<T>(3).matrix(70, 3));
    for (shift, loss) in extremes::<T>() {
        let (x, judge) = (put::<T, D>(device, &shifted(&a, shift))?, Judge::new::<T>(1, &shift));
        let want = |norm: f64| ldexp(norm.into(), shift);
        judge.times(loss).number("norm", x.norm()?, want(a.norm()));
        judge.times(loss).number("norm_1", x.norm_1()?, want(a.norm_1()));
        judge.times(loss).number("norm_max", x.norm_max()?, want(a.norm_max()));
    }
    let x = put_vector::<T, D>(device, &Mat::column(&[1.0, f64::NAN, 5.0]))?;
    for norm in [x.norm()?, x.norm_1()?, x.norm_inf()?, x.norm_max()?] {
        assert!(norm.to_f64().is_nan());
    }
    let x = put_vector::<T, D>(device, &Mat::column(&[1.0, f64::INFINITY, -f64::INFINITY]))?;
    assert_eq!(x.norm()?.to_f64(), f64::INFINITY);
    Ok(())
}

/// `alpha·a·b + beta·c`, and the scale of its rounding errors.
fn product(alpha: C, a: &Mat, b: &Mat, beta: C, c: &Mat) -> (Mat, f64) {
    let sum = (a * b).map(|i, j, x| alpha * x + beta * c[(i, j)]);
    (sum, a.norm_1() * b.norm_1() + c.norm_1())
}

fn gemv_takes_any_layout<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(4);
    for (k, (m, n)) in shapes().into_iter().enumerate() {
        let (a, x, y) = (random.matrix(m, n), random.matrix(n, 1), random.matrix(m, 1));
        let (alpha, beta) = (random.number(), random.number());
        let matrix = Placed::<T, D>::new(device, &a, Layout::nth(k))?;
        let vector = Placed::new(device, &x, Layout::nth(k / 2))?;
        let got = Placed::new(device, &y, Layout::WRITABLE[k % 5])?.update(&|y| {
            y.col_mut(0).gemv(narrow(alpha), &matrix.view(), &vector.view().col(0), narrow(beta))
        })?;
        let (want, scale) = product(alpha, &a, &x, beta, &y);
        Judge::new::<T>(1, &(m, n)).small("gemv", (&got - &want).norm_1(), scale);
    }
    Ok(())
}

fn gemm_takes_any_layout<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(5);
    let layouts =
        (0..7 * 7 * 5).map(|i| (i, [(3, 4, 2), (4, 4, 4), (13, 9, 11), (33, 35, 34)][i % 4]));
    let sizes =
        shapes().into_iter().enumerate().map(|(i, (m, n))| (50 * i, (m, ORDERS[i * 5 % 19], n)));
    for (i, (m, k, n)) in layouts.chain(sizes) {
        let (a, b, c) = (random.matrix(m, k), random.matrix(k, n), random.matrix(m, n));
        let (alpha, beta) = (random.number(), random.number());
        let layouts = (Layout::nth(i), Layout::nth(i / 7), Layout::WRITABLE[i / 49 % 5]);
        let left = Placed::<T, D>::new(device, &a, layouts.0)?;
        let right = Placed::new(device, &b, layouts.1)?;
        let got = Placed::new(device, &c, layouts.2)?
            .update(&|c| c.gemm(narrow(alpha), &left.view(), &right.view(), narrow(beta)))?;
        let (want, scale) = product(alpha, &a, &b, beta, &c);
        Judge::new::<T>(1, &(m, k, n, layouts)).small("gemm", (&got - &want).norm_1(), scale);
    }
    Ok(())
}

fn a_zero_factor_means_that_the_operand_is_not_read<T: Scalar, D: Device>(
    device: &D,
) -> Result<()> {
    let (zero, one) = (T::from_f64(0.0), T::from_f64(1.0));
    for (k, n) in [1, 2, 4, 9, 70].into_iter().enumerate() {
        let a = whole(&random::<T>(6).matrix(n, n));
        let (nan, layout) = (a.map(|_, _, _| NAN), Layout::WRITABLE[k]);
        let (good, bad) = (put::<T, D>(device, &a)?, put::<T, D>(device, &nan)?);
        let fresh = || Placed::new(device, &nan, layout);
        assert_eq!(fresh()?.update(&|c| c.gemm(one, &good, &good, zero))?, &a * &a);
        assert_eq!(fresh()?.update(&|c| c.gemm(zero, &bad, &bad, zero))?, Mat::zeros(n, n));
        let column = fresh()?.update(&|c| c.col_mut(0).gemv(one, &good, &good.col(0), zero))?;
        assert_eq!(column.block(0..n, 0..1), (&a * &a).block(0..n, 0..1));
        let gram =
            fresh()?.update(&|c| c.hermitian_mut(Uplo::Lower).rank_update(one, &good, zero))?;
        assert!(identical(&gram, &triangle(&(&a * &a.adjoint()), Uplo::Lower, NAN)));
        let mut c = Placed::new(device, &a, layout)?;
        assert_eq!(c.update(&|c| c.gemm(zero, &bad, &bad, one + one))?, a.scaled(2.0));

        // A zero entry, unlike a zero factor, hides nothing.
        let zeros = device.zeros::<T>(n, n)?;
        for product in [bad.matmul(&zeros)?, zeros.matmul(&bad)?] {
            assert!(get(&product)?.entries.iter().all(|x| x.is_nan()), "order {n}");
        }
        assert!(get(&*bad.matmul(&zeros.col(0))?)?.entries.iter().all(|x| x.is_nan()));
    }
    Ok(())
}

fn herk_touches_one_triangle<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(7);
    for (i, (n, k)) in shapes().into_iter().chain([(11, 6); 70]).enumerate() {
        let (uplo, judge) = ([Uplo::Lower, Uplo::Upper][i % 2], Judge::new::<T>(1, &(i, n, k)));
        let (a, c) = (random.matrix(n, k), random.hermitian(n));
        let placed = Placed::<T, D>::new(device, &a, Layout::nth(i))?;
        let [alpha, beta] = [-0.75, 0.5].map(T::from_f64);
        // As in BLAS, the imaginary part of the diagonal is not read.
        let stored = c.map(|i, j, x| if i == j && T::IS_COMPLEX { x + C::I } else { x });
        let got = Placed::new(device, &triangle(&stored, uplo, NAN), Layout::WRITABLE[i % 5])?
            .update(&|c| c.hermitian_mut(uplo).rank_update(alpha, &placed.view(), beta))?;
        let (want, scale) = product((-0.75).into(), &a, &a.adjoint(), 0.5.into(), &c);
        judge.small("herk", triangle(&(&got - &want), uplo, C::ZERO).norm_1(), scale);
        judge.holds("the rest is kept", identical(&got, &triangle(&got, uplo, NAN)));
        judge.holds("the diagonal is real", (0..n).all(|j| got[(j, j)].im == 0.0));
    }
    Ok(())
}

fn triangular_solves_read_one_triangle<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(8);
    for (k, n) in ORDERS.into_iter().chain([12; 28]).enumerate() {
        let (uplo, unit) = ([Uplo::Lower, Uplo::Upper][k % 2], k % 4 >= 2);
        let full = random.matrix(n, n).map(|i, j, x| if i == j { x + 2.0 } else { x / 8.0 });
        let diagonal = |with: C| full.map(|i, j, x| if unit && i == j { with } else { x });
        let (a, b) = (triangle(&diagonal(C::ONE), uplo, C::ZERO), random.matrix(n, 1 + k % 3 * 9));
        let stored =
            Placed::<T, D>::new(device, &triangle(&diagonal(NAN), uplo, NAN), Layout::nth(k))?;
        let view = stored.view();
        let half = if uplo == Uplo::Lower { view.lower() } else { view.upper() };
        let half = if unit { half.unit() } else { half };
        let (rhs, judge) =
            (Placed::new(device, &b, Layout::nth(k / 2))?, Judge::new::<T>(n, &(k, n)));
        judge.solves("solve", &a, &get(&*half.solve(&rhs.view())?)?, &b);
        judge.solves("adjoint", &a.adjoint(), &get(&*half.solve_adjoint(&rhs.view())?)?, &b);
        let x = Placed::new(device, &b, Layout::WRITABLE[k % 5])?
            .update(&|b| half.solve_in_place(b))?;
        judge.solves("in place", &a, &x, &b);
        judge.inverts(&a, &get(&*half.inv()?)?);
    }
    Ok(())
}

/// Tensor cores would round the last bit of each entry away.
fn products_keep_every_bit_of_their_type<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let a = Mat::from_fn(256, 256, |i, j| (1.0 + ((i + j) % 7) as f64 * eps::<T>()).into());
    assert_eq!(get(&*put::<T, D>(device, &a)?.matmul(&device.identity(256)?)?)?, a);
    Ok(())
}
