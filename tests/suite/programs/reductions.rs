//! Reductions over all entries, and over each row, column or item.

use orthant::prelude::*;

use super::{assert_value, put_items, value};
use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, sums_and_norms_match_plain_loops);
    for_types!(suite, [f32, f64]: extremes_go_to_the_first_nan_or_tie, long_arrays_have_exact_blas_1);
    for_engines!(
        suite,
        long_sums_lose_no_digits,
        norms_overflow_only_with_their_result,
        batches_reduce_by_item_and_as_a_whole,
        masks_count_and_select,
        nothing_has_a_sum_but_no_extreme,
    );
}

fn per_col(a: &Mat, f: impl Fn(&[C]) -> C) -> Mat {
    Mat::from_fn(a.cols, 1, |j, _| f(&a.entries[j * a.rows..][..a.rows]))
}

fn mean(values: &[C]) -> C {
    values.iter().sum::<C>() / values.len() as f64
}

fn var(values: &[C]) -> C {
    let centre = mean(values);
    mean(&values.iter().map(|x| (x - centre).norm_sqr().into()).collect::<Vec<_>>())
}

/// The host has a loop for each of these. Small integers make all sums exact.
fn long_arrays_have_exact_blas_1<R: Real, D: Device>(device: &D) -> Result<()> {
    let (m, n) = (2100, 515);
    let rows = Vector::from_fn(m, |i| R::from_f64((i % 3) as f64 - 1.0)).to(device)?;
    let cols =
        Vector::from_fn(n, |j| R::from_f64(if j == n - 1 { -3.0 } else { 1.0 })).to(device)?;
    let mut a = (rows.as_col() * cols.as_row()).eval()?;
    let number = |x: Result<R>| x.map(R::to_f64);
    let (in_col, in_row) = (1400.0, 517.0);
    assert_eq!([number(a.norm_1())?, number(a.t().norm_inf())?], [3.0 * in_col; 2]);
    assert_eq!([number(a.norm_inf())?, number(a.t().norm_1())?], [in_row; 2]);
    assert_eq!(
        a.abs().per_row().sum().eval()?.to_cpu()?,
        (rows.abs() * R::from_f64(in_row)).eval()?.to_cpu()?
    );
    assert_eq!(number(a.abs().sum())?, in_col * in_row);
    assert_eq!(number(a.dot(&a))?, in_col * 523.0);
    assert_eq!(a.norm()?, R::from_f64((in_col * 523.0_f64).sqrt()));
    assert_eq!((number(a.norm_max())?, a.abs().argmax()?), (3.0, (0, n - 1)));

    let b = a.try_clone()?;
    a.update(|a| a * R::from_f64(-2.0))?;
    a.add_assign(&b * R::from_f64(0.5))?;
    assert_eq!(number((&a + &b * R::from_f64(1.5)).norm())?, 0.0);
    let tiny = R::MIN_POSITIVE;
    assert_eq!((&b * tiny).eval()?.norm()? / tiny, b.norm()?);

    for (place, value) in
        [((7, 400), f64::NEG_INFINITY), ((5, 510), f64::NAN), ((600, 20), -f64::NAN)]
    {
        a.slice_mut(place.0..=place.0, place.1..=place.1).assign(R::from_f64(value))?;
        assert_eq!(a.abs().argmax()?, place);
        for norm in [a.norm_max(), a.norm_1(), a.norm_inf(), a.norm()] {
            assert_eq!(number(norm)?.to_string(), value.abs().to_string());
        }
    }
    Ok(())
}

fn sums_and_norms_match_plain_loops<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(1, 1), (3, 5), (1, 700), (1100, 3), (130, 67)] {
        let a0 = random::<T>(1).matrix(m, n).map(|_, _, x| x / 64.0 + 1.0);
        let a = put::<T, D>(device, &a0)?;
        let sum = |values: &[C]| values.iter().sum();
        let norm = |values: &[C]| values.iter().map(C::norm_sqr).sum::<f64>().sqrt().into();
        for (lines, by_loops) in [(a.view(), a0.clone()), (a.adjoint(), a0.adjoint())] {
            assert_value(lines.per_col().sum(), &per_col(&by_loops, sum), 1)?;
            assert_value(lines.per_row().mean(), &per_col(&by_loops.t(), mean), 1)?;
            assert_value(lines.per_row().norm(), &per_col(&by_loops.t(), norm), 1)?;
            assert_value(lines.per_col().var(), &per_col(&by_loops, var), 8)?;
            let product = per_col(&by_loops, |values| values.iter().product());
            assert_value(lines.per_col().product(), &product, lines.nrows())?;
        }
        let got = [a.sum()?, a.mean()?, a.dot(&a)?, T::from_real(a.var()?), a.trace()?];
        let (all, trace) = (&a0.entries, (0..m.min(n)).map(|i| a0[(i, i)]).sum());
        let want = [sum(all), mean(all), norm(all) * norm(all), var(all), trace];
        for (got, want) in got.into_iter().zip(want) {
            assert_small::<T>("a total", (widen(got) - want).norm(), want.norm(), 8);
        }
    }
    Ok(())
}

fn extremes_go_to_the_first_nan_or_tie<T: Real, D: Device>(device: &D) -> Result<()> {
    let x = put_vector::<T, D>(device, &Mat::column(&[1.0, f64::NAN, 5.0, f64::NAN]))?;
    assert_eq!((x.argmax()?, x.argmin()?), (1, 1));
    assert!(x.max()?.to_f64().is_nan() && x.min()?.to_f64().is_nan());

    let level = |i: usize, j: usize| ((i + 7 * j + 300) % 1000) as f64 - 2000.0;
    let a = put::<T, D>(device, &Mat::from_fn(2500, 40, |i, j| level(i, j).into()))?;
    assert_eq!((a.argmax()?, a.argmin()?), ((699, 0), (700, 0)));
    assert_eq!((a.max()?.to_f64(), a.min()?.to_f64()), (-1001.0, -2000.0));
    let lowest = Vector::from_fn(40, |j| 700 - 7 * j);
    assert_eq!(value(a.per_col().argmin())?, lowest);
    assert_eq!(value((-a.t()).per_row().argmax())?, lowest);
    assert_eq!(value(a.per_col().max())?, vector![T::from_f64(-1001.0); 40]);
    Ok(())
}

fn long_sums_lose_no_digits(device: &AnyDevice) -> Result<()> {
    let n = 1 << 20;
    let mut a = device.zeros::<f32>(2, n)?;
    a.assign(0.1)?;
    let near = |got: f32, terms: usize| {
        let want = f64::from(0.1_f32) * terms as f64;
        assert_small::<f32>("the sum", (f64::from(got) - want).abs(), want / 4.0, 1);
    };
    near(a.sum()?, 2 * n);
    near(value(a.per_row().sum())?[1], n);
    near(a.row(1).cumsum()?.get(n - 1)?, n);
    let far = Vector::from_fn(1000, |i| 1e4 + (i % 2) as f32).to(device)?;
    assert!((far.var()? - 0.25).abs() < 1e-5);
    Ok(())
}

fn norms_overflow_only_with_their_result(device: &AnyDevice) -> Result<()> {
    let a = matrix![[3e180_f64, 3e-180], [4e180, 4e-180]].to(device)?;
    let norms = value(a.per_col().norm())?;
    let ratios = Mat::column(&[norms[0] / 5e180, norms[1] / 5e-180, a.norm()? / 5e180]);
    assert_near::<f64>("norms", &ratios, &Mat::column(&[1.0; 3]), 1);
    let batch = Batch::from_fn(2, 1, 1, |k, _, _| [3e25_f32, 4e25][k]).to(device)?;
    assert!((batch.norm()? / 5e25 - 1.0).abs() < 1e-6);
    Ok(())
}

fn batches_reduce_by_item_and_as_a_whole(device: &AnyDevice) -> Result<()> {
    let items = [[[1.0, 2.0], [3.0, 4.0]], [[0.0, 9.0], [-5.0, 0.0]], [[9.0, 1.0], [1.0, 1.0]]];
    let batch = put_items::<f64, _>(device, &items.map(|rows| Mat::of(&rows)))?;
    assert_eq!(value(batch.per_item().sum())?, vector![10.0, 4.0, 12.0]);
    assert_eq!(value(batch.per_item().argmax())?, vector![3, 2, 0]);
    assert_eq!(value(batch.per_item().var())?, vector![1.25, 25.5, 12.0]);
    assert_eq!(value(batch.per_row().max())?.into_vec(), [2.0, 4.0, 9.0, 0.0, 9.0, 1.0]);
    assert_eq!(batch.trace()?.to_cpu()?, vector![5.0, 0.0, 10.0]);
    assert_eq!((batch.argmax()?, batch.argmin()?), ((1, 0, 1), (1, 1, 0)));
    // Whether or not strides let the items pass for the columns of one matrix.
    assert_eq!([batch.sum()?, batch.t().sum()?, batch.reversed().sum()?], [26.0; 3]);
    assert_eq!((batch.tril(0).sum()?, batch.slice(..1, ..).sum()?), (14.0, 22.0));
    assert_eq!((batch.t().abs().min()?, batch.diag().sum()?), (0.0, 15.0));
    assert_eq!((&batch - batch.item(2)).sum()?, -10.0);
    let centred = &batch - batch.per_item().mean().broadcast_items();
    assert_eq!(value(centred)?.item(1), matrix![[-1.0, 8.0], [-6.0, -1.0]]);
    Ok(())
}

fn masks_count_and_select(device: &AnyDevice) -> Result<()> {
    let a = matrix![[1.0, f64::NAN, -2.0], [0.0, f64::INFINITY, 3.0]].to(device)?;
    let counts = [a.lt(1.0), a.le(1.0), a.gt(1.0), a.ge(1.0), a.equals(&a), a.differs(0.0)];
    assert_eq!(counts.map(|mask| mask.count().unwrap()), [2, 3, 2, 3, 5, 5]);
    let finite = a.is_finite().eval()?;
    assert_eq!(value(finite.select(&a, 7.0))?, matrix![[1.0, 7.0, -2.0], [0.0, 7.0, 3.0]]);
    assert_eq!(value((!&finite & !a.is_nan() | a.lt(0.0)).per_row().count())?, vector![1, 1]);
    assert_eq!(value(finite.per_col().all())?, vector![true, false, true]);
    assert_eq!(value(a.lt(0.0).per_row().any())?, vector![true, false]);
    assert_eq!((finite.any()?, finite.all()?, finite.col(0).all()?), (true, false, true));
    Ok(())
}

fn nothing_has_a_sum_but_no_extreme(device: &AnyDevice) -> Result<()> {
    let (a, none) = (device.zeros::<f64>(0, 3)?, device.zero_batch::<f64>(0, 2, 2)?);
    assert_eq!([a.sum()?, a.norm()?, none.sum()?, none.t().sum()?, a.product()? - 1.0], [0.0; 5]);
    assert!(a.mean()?.is_nan() && a.gt(0.0).all()? && !a.gt(0.0).any()?);
    assert_eq!(value(a.per_col().sum())?, vector![0.0; 3]);
    assert!(value(a.per_row().argmin())?.is_empty());
    for refused in [a.max().err(), none.argmin().err(), a.per_col().argmax().eval().err()] {
        assert!(matches!(refused, Some(Error::Shape { .. })), "{refused:?}");
    }
    Ok(())
}
