//! Lazy sums and products.

use orthant::prelude::*;

use super::{assert_value, value};
use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, gram_matrices_are_exactly_hermitian, updates_read_the_old_entries);
    for_types!(suite, [f32, c64]: a_zero_coefficient_drops_its_term, chains_keep_their_value);
    for_engines!(
        suite,
        coefficients_lose_no_range,
        misfits_are_refused_before_any_write,
        empty_operands_give_empty_or_zero_results,
        deep_expressions_are_evaluated,
        expressions_that_keep_doubling_are_refused,
    );
}

fn gram_matrices_are_exactly_hermitian<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(3, 2), (70, 37)] {
        let mut random = random::<T>(1);
        let (a0, h0) = (random.matrix(m, n), random.hermitian(n));
        let (a, h) = (put::<T, D>(device, &a0)?, put::<T, D>(device, &h0)?);
        let gram = &a0.adjoint() * &a0;
        for (x, want) in [
            (a.adjoint() * &a, gram.clone()),
            (&a * a.adjoint(), &a0 * &a0.adjoint()),
            (a.t() * a.conj(), gram.conj()),
            (&h - 0.3 * a.adjoint() * &a, &h0 - &gram.scaled(0.3)),
        ] {
            let got = get(&x.eval()?)?;
            assert_eq!(got, got.adjoint());
            assert_near::<T>("the product", &got, &want, m);
        }
    }
    Ok(())
}

fn updates_read_the_old_entries<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(2);
    let (n, b0) = (41, random.matrix(41, 41));
    let (b, order) = (put::<T, D>(device, &b0)?, (0..n).rev().collect::<Indices>().to(device)?);
    for form in 0..6 {
        let a0 = random.matrix(n, n);
        let mut a = put::<T, D>(device, &a0)?;
        a.update(|a| match form {
            0 => a - a.adjoint(),
            1 => a * a + a,
            2 => &b * &b + a.t(),
            3 => a.take_rows(&order),
            4 => a - a.per_row().sum().broadcast_rows(),
            _ => &b * a * &b,
        })?;
        let want = match form {
            0 => &a0 - &a0.adjoint(),
            1 => &(&a0 * &a0) + &a0,
            2 => &(&b0 * &b0) + &a0.t(),
            3 => a0.map(|i, j, _| a0[(n - 1 - i, j)]),
            4 => a0.map(|_, j, x| x - (0..n).map(|k| a0[(j, k)]).sum::<C>()),
            _ => &(&b0 * &a0) * &b0,
        };
        assert_near::<T>(&format!("form {form}"), &get(&a)?, &want, n);
    }
    Ok(())
}

fn a_zero_coefficient_drops_its_term<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let (a0, b0) = (Mat::of(&[[1.0, 2.0], [3.0, 4.0]]), Mat::of(&[[0.0, 1.0], [1.0, 0.0]]));
    let (a, b) = (put::<T, D>(device, &a0)?, put::<T, D>(device, &b0)?);
    let (mut nan, product) = (put::<T, D>(device, &a0.scaled(f64::NAN))?, &a0 * &b0);
    assert_value(&a * &b + 0.0 * &nan, &product, 1)?;
    assert_value(0.0 * &nan - &a * &b, &product.scaled(-1.0), 1)?;
    assert_value(&a * &b + 0.0 * &nan + &a, &(&product + &a0), 1)?;
    assert_value(0.0 * &nan * &b + &a, &a0, 1)?;
    assert_value(0.0 * (nan.adjoint() * &nan) + &a, &a0, 1)?;
    assert!(get(&(0.0 * &nan + &a).eval()?)?.norm_max().is_nan());
    nan.update(|c| &a * &b + 0.0 * c)?;
    assert_eq!(get(&nan)?, product);
    Ok(())
}

fn chains_keep_their_value<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(3);
    let sides: Vec<_> = (0..21).map(|_| 1 + random.below(9)).collect();
    let factors: Vec<_> = sides.windows(2).map(|n| random.matrix(n[0], n[1])).collect();
    let arrays = factors.iter().map(|a| put::<T, D>(device, a)).collect::<Result<Vec<_>>>()?;
    let want = factors[1..].iter().fold(factors[0].clone(), |product, a| &product * a);
    assert_value(arrays[1..].iter().fold(arrays[0].expr(), |x, a| x * a), &want, 100)?;
    assert_value(arrays[..19].iter().rfold(arrays[19].expr(), |x, a| a * x), &want, 100)
}

fn coefficients_lose_no_range(device: &AnyDevice) -> Result<()> {
    let (a, one) = (matrix![[1e-30_f32]].to(device)?, matrix![[1.0_f32]].to(device)?);
    assert_value((&a * 1e30) * (&a * 1e30), &Mat::identity(1), 1)?;
    assert_value(&a * &one * 1e30 * 1e30, &Mat::of(&[[1e30]]), 1)?;
    assert_value(&a * &one / 2_f32.powi(-70).powi(2), &Mat::of(&[[1e-30 * 2_f64.powi(140)]]), 1)
}

fn misfits_are_refused_before_any_write(device: &AnyDevice) -> Result<()> {
    let (a, v) = (device.zeros::<f64>(2, 3)?, device.zero_vector::<f64>(3)?);
    let mut c = device.identity::<f64>(2)?;
    let error = c.assign(&a * &a + 1.0).unwrap_err();
    assert_eq!(error.to_string(), "matmul: the shapes 2×3 and 2×3 do not fit");
    for refused in [
        c.assign(&a),
        c.add_assign(a.t() * &a),
        c.update(|c| c + v.broadcast_rows()),
        c.assign(a.slice(..1, ..1)),
        c.assign(v.reshape((2, 2))),
    ] {
        assert!(matches!(refused, Err(Error::Shape { .. })), "{refused:?}");
    }
    let mut stray = None;
    c.update(|c| *stray.insert(c))?;
    assert!(matches!(stray.unwrap().exp().eval(), Err(Error::InvalidArgument { .. })));
    assert_eq!(c.to_cpu()?, Matrix::identity(2));
    Ok(())
}

fn empty_operands_give_empty_or_zero_results(device: &AnyDevice) -> Result<()> {
    let (a, eye) = (device.zeros::<f64>(3, 0)?, device.identity::<f64>(3)?);
    assert_eq!(value(&a * a.t() + &eye)?, Matrix::identity(3));
    assert_eq!(value((&eye * &a).exp() + 1.0)?.shape(), (3, 0));
    assert_eq!(value(a.kron(&eye))?.shape(), (9, 0));
    assert_eq!(value(a.squared_distances(&a))?, Matrix::zeros(3, 3));
    let none = device.zero_batch::<f64>(0, 3, 3)?;
    assert_eq!(value(&eye * &none + &eye)?.shape(), (0, 3, 3));
    Ok(())
}

fn deep_expressions_are_evaluated(device: &AnyDevice) -> Result<()> {
    let (x, swap) = (vector![1.0, -2.0].to(device)?, matrix![[0.0, 1.0], [1.0, 0.0]].to(device)?);
    let deep = 0..100_000;
    assert_eq!(value(deep.clone().fold(x.expr(), |e, _| e + &x))?, vector![100_001.0, -200_002.0]);
    assert_eq!(value(deep.clone().fold(x.expr(), |e, _| &x - (e + 1.0)))?, vector![1.0, -2.0]);
    assert_eq!(value(deep.clone().fold(swap.expr(), |e, _| e.t()))?, swap.to_cpu()?);
    assert_eq!(value(deep.clone().fold(x.expr(), |e, _| &swap * e))?, vector![1.0, -2.0]);
    assert_eq!(value((0..1000).fold(x.expr(), |e, _| e.leaky_relu(0.5)))?[1], -2_f64.powi(-999));
    drop(deep.fold(x.expr(), |e, _| -e));
    Ok(())
}

fn expressions_that_keep_doubling_are_refused(device: &AnyDevice) -> Result<()> {
    let x = vector![1.0].to(device)?;
    let start = x.try_clone()? + 1.0;
    let doubled = (0..200).fold(start, |e, _| x.gt(0.0).select(&e, &e));
    assert!(matches!(doubled.eval(), Err(Error::TooLarge { .. })));
    Ok(())
}
