//! Sums, quotients and rank updates, which must leave the other triangle as it is.

use super::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        sums_keep_both_factors,
        sums_cross_layouts,
        the_unused_half_is_neither_divided_nor_copied,
        rank_updates_write_one_triangle,
        a_rank_update_reads_factors_of_any_layout,
    );
    for_engines!(suite, a_zero_factor_hides_its_operand);
}

fn sums_keep_both_factors<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, [two, three]) = (random::<T>(1), [2.0, 3.0].map(T::from_f64));
    for n in [0, 6] {
        let (x, y) = (random.hermitian(n), random.hermitian(n));
        let want = &x.scaled(2.0) + &y.scaled(3.0);
        let lower = |a: &Mat| put::<T, D>(device, &band(a, [ALL, 0], NAN));
        let mut sum = lower(&y)?;
        sum.lower_mut().add_scaled(two, &lower(&x)?.lower(), three)?;
        assert_triangle::<T>("triangular", &get(&sum)?, &want, Uplo::Lower, 1);

        let mut sum = lower(&y)?;
        sum.symmetric_mut(Uplo::Lower).add_scaled(
            two,
            &lower(&x)?.t().symmetric(Uplo::Upper),
            three,
        )?;
        assert_triangle::<T>("symmetric", &get(&sum)?, &want, Uplo::Lower, 1);

        let mut sum = put::<T, D>(device, &hermitian_half(&y, Uplo::Upper))?;
        sum.hermitian_mut(Uplo::Upper).add_scaled(
            two,
            &lower(&x)?.hermitian(Uplo::Lower),
            three,
        )?;
        assert_triangle::<T>("Hermitian", &get(&sum)?, &want, Uplo::Upper, 1);
    }
    Ok(())
}

fn sums_cross_layouts<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, one) = (random::<T>(2), T::from_f64(1.0));
    let (a, h, alpha) = (random.matrix(8, 8), random.hermitian(8), random.number());
    let (general, half) =
        (put::<T, D>(device, &a)?, put(device, &hermitian_half(&h, Uplo::Lower))?);
    let narrow_band = HermitianBanded::from_dense(&half.hermitian(Uplo::Lower), 1)?;

    let mut sum = Banded::from_dense(&general, 2, 1)?;
    sum.add_scaled(narrow(alpha), &narrow_band, one)?;
    sum.add_scaled(one, &Diagonal::from_dense(&general)?, one)?;
    sum.scale_assign(T::from_f64(0.5))?;
    let want = &(&band(&a, [2, 1], C::ZERO) + &band(&a, [0, 0], C::ZERO))
        + &times(alpha, &band(&h, [1, 1], C::ZERO));
    assert_near::<T>("bands", &get(&*sum.to_dense()?)?, &want.scaled(0.5), 2);

    let mut packed = HermitianPacked::from_dense(&half.adjoint().hermitian(Uplo::Upper))?;
    packed.add_scaled(one, &narrow_band, one)?;
    packed.mul_elem_assign(&half.hermitian(Uplo::Lower))?;
    let want = (&h + &band(&h, [1, 1], C::ZERO)).map(|i, j, x| x * h[(i, j)]);
    assert_near::<T>("packed", &get(&*packed.to_dense()?)?, &want, 2);
    Ok(())
}

fn the_unused_half_is_neither_divided_nor_copied<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(3);
    let (x, y) = (random.matrix(5, 5), random.matrix(5, 5));
    let want = x.map(|i, j, x| x / y[(i, j)]);
    let lower = |a: &Mat| put::<T, D>(device, &band(a, [ALL, 0], C::ZERO));
    let (mut quotient, divisor) = (lower(&x)?, lower(&y)?);
    let mut banded = TriangularBanded::from_dense(&quotient.lower(), 2)?;
    quotient.lower_mut().div_elem_assign(&divisor.lower())?;
    assert_near::<T>("quotient", &get(&quotient)?, &band(&want, [ALL, 0], C::ZERO), 1);

    let mut copy = put::<T, Cpu>(&Cpu::default(), &Mat::from_fn(5, 5, |_, _| NAN))?;
    copy.lower_mut().copy_from(&quotient.lower())?;
    assert_triangle::<T>("copy", &get(&copy)?, &want, Uplo::Lower, 1);

    banded.div_elem_assign(&TriangularBanded::from_dense(&divisor.lower(), 2)?)?;
    assert!(get(banded.storage())?.norm_max().is_finite(), "a corner holds 0/0");
    assert_near::<T>("band", &get(&*banded.to_dense()?)?, &band(&want, [2, 0], C::ZERO), 1);
    Ok(())
}

fn rank_updates_write_one_triangle<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, half) = (random::<T>(4), T::from_f64(0.5));
    for ((n, k), uplo) in [(0, 2), (4, 0), (9, 1), (140, 3), (131, 40), (70, 2)]
        .into_iter()
        .zip(UPLOS.into_iter().cycle())
    {
        let (c, a, b) = (random.hermitian(n), random.matrix(n, k), random.matrix(n, k));
        let (left, right, alpha) = (put::<T, D>(device, &a)?, put(device, &b)?, random.number());

        let mut hermitian = put::<T, D>(device, &hermitian_half(&c, uplo))?;
        let mut packed = HermitianPacked::from_dense(&hermitian.hermitian(uplo))?;
        hermitian.hermitian_mut(uplo).rank_2_update(narrow(alpha), &left, &right, half)?;
        hermitian.hermitian_mut(uplo).rank_update(-half, &left, half)?;
        packed.rank_2_update(narrow(alpha), &left, &right, half)?;
        packed.rank_update(-half, &left, half)?;
        let term = times(alpha, &(&a * &b.adjoint()));
        let want =
            (&(&(&term + &term.adjoint()) + &c.scaled(0.5)) - &(&a * &a.adjoint())).scaled(0.5);
        let got = get(&hermitian)?;
        assert_triangle::<T>("Hermitian", &got, &want, uplo, k);
        assert!((0..n).all(|i| got[(i, i)].im == 0.0));
        assert_near::<T>("packed", &get(&*packed.to_dense()?)?, &want, k);

        let mut symmetric = put::<T, D>(device, &Mat::from_fn(n, n, |_, _| NAN))?;
        symmetric.symmetric_mut(uplo).rank_2_update(narrow(alpha), &left, &right, T::default())?;
        symmetric.symmetric_mut(uplo).rank_update(narrow(alpha), &left, narrow(alpha))?;
        let term = times(alpha, &(&a * &b.t()));
        let want = times(alpha, &(&(&term + &term.t()) + &(&a * &a.t())));
        assert_triangle::<T>("symmetric", &get(&symmetric)?, &want, uplo, k);
    }
    Ok(())
}

fn a_rank_update_reads_factors_of_any_layout<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (mut random, n) = (random::<T>(5), 21);
    let (c, a, b) = (random.hermitian(n), random.matrix(2, n), random.matrix(n + 3, 2));
    let (by_rows, taller) = (put::<T, D>(device, &a)?, put::<T, D>(device, &b)?);
    let (left, right, alpha) = (by_rows.adjoint(), taller.slice(3.., ..), random.number());
    let term = times(alpha, &(&a.adjoint() * &get(&right)?.adjoint()));
    let want = &(&term + &term.adjoint()) + &c;
    for (x, y, alpha) in [(&left, &right, alpha), (&right, &left, alpha.conj())] {
        let mut sum = put::<T, D>(device, &hermitian_half(&c, Uplo::Lower))?;
        sum.hermitian_mut(Uplo::Lower).rank_2_update(narrow(alpha), x, y, T::from_f64(1.0))?;
        assert_triangle::<T>("sum", &get(&sum)?, &want, Uplo::Lower, 2);
    }
    Ok(())
}

fn a_zero_factor_hides_its_operand(device: &AnyDevice) -> Result<()> {
    let nan = matrix![[f64::NAN, f64::NAN], [f64::NAN, f64::NAN]].to(device)?;
    let mut c = matrix![[1.0, 2.0], [3.0, 4.0]].to(device)?;
    Tridiagonal::from_dense(&nan)?.matmul_into(0.0, &nan, 2.0, &mut c)?;
    c.lower_mut().add_scaled(0.0, &nan.lower(), 0.5)?;
    c.hermitian_mut(Uplo::Upper).rank_2_update(0.0, &nan, &nan, 1.0)?;
    assert_eq!(c.to_cpu()?, matrix![[1.0, 4.0], [3.0, 4.0]]);
    let mut old = Tridiagonal::from_dense(&nan)?;
    old.add_scaled(1.0, &c.lower(), 0.0)?;
    assert_eq!(old.to_dense()?.to_cpu()?, matrix![[1.0, 0.0], [3.0, 4.0]]);
    Ok(())
}
