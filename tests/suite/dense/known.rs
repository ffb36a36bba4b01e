//! Inputs that have broken other libraries, with their known answers.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_engines!(
        suite,
        no_status_is_ignored,
        a_badly_scaled_system_is_not_singular,
        norms_do_not_leave_the_range_on_the_way,
        lstsq_assumes_neither_rank_nor_shape,
        empty_shapes_have_numpys_results,
        determinants_have_their_known_values,
        row_major_data_is_neither_conjugated_nor_flipped,
        a_reversed_view_starts_at_its_own_end,
        a_long_column_with_a_small_remainder_is_kept,
        singular_values_follow_the_scale,
        a_vector_over_two_gibibytes_is_read_to_its_end,
    );
}

const G: [[f64; 3]; 3] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]];

fn double() -> Judge {
    Judge::new::<f64>(1, &"f64")
}

fn no_status_is_ignored(device: &AnyDevice) -> Result<()> {
    let a = matrix![[f64::INFINITY, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]].to(device)?;
    assert_fails(a.svd(), "NonFinite", "svd: `a` holds inf at (0, 0)");
    assert_fails(
        matrix![[4.0, 2.0], [2.0, f64::NAN]].to(device)?.cholesky(),
        "NonFinite",
        "(1, 1)",
    );
    assert_fails(Matrix::from([[f64::NAN; 4]; 4]).to(device)?.lu(), "NonFinite", "(0, 0)");
    let indefinite = matrix![[1.0, 3.0], [3.0, 1.0]].to(device)?.cholesky();
    assert!(matches!(indefinite, Err(Error::NotPositiveDefinite { index: 1, .. })));
    let b = vector![1.0, 2.0, 3.0].to(device)?;
    let singular = matrix![[1.0, 2.0], [2.0, 4.0]].to(device)?.solve(&b.slice(..2));
    assert!(matches!(singular, Err(Error::Singular { index: 1, .. })));
    let nearly = matrix![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]].to(device)?.solve(&b);
    assert!(matches!(nearly, Err(Error::Singular { .. } | Error::IllConditioned { .. })));
    assert_eq!(vector![1.0, f64::NAN, 5.0].to(device)?.argmax()?, 1);
    Ok(())
}

fn a_badly_scaled_system_is_not_singular(device: &AnyDevice) -> Result<()> {
    let a = matrix![[1e18, 1e17, 1e17], [1.0, 2.0, 3.0], [4.0, 5.0, 7.0]].to(device)?;
    let x = a.solve(&vector![1.2e18, 6.0, 16.0].to(device)?)?;
    double().times(10.0).near("x", &get(&x)?, &Mat::column(&[1.0; 3]));
    Ok(())
}

fn norms_do_not_leave_the_range_on_the_way(device: &AnyDevice) -> Result<()> {
    let a = matrix![[3e180_f64, 3e-180, 1e308], [4e180, 4e-180, 1e308]].to(device)?;
    let columns = a.per_col().norm().eval()?;
    for (j, want) in [5e180, 5e-180, 1e308 * std::f64::consts::SQRT_2].into_iter().enumerate() {
        double().number("the norm", a.col(j).norm()?, want);
        double().number("a column's norm", columns.get(j)?, want);
    }
    Judge::new::<f32>(1, &"f32").number(
        "the norm",
        vector![3e25_f32, 4e25].to(device)?.norm()?,
        5e25,
    );
    Ok(())
}

fn lstsq_assumes_neither_rank_nor_shape(device: &AnyDevice) -> Result<()> {
    let a = matrix![[1.0, 2.0], [2.0, 4.0], [3.0, 6.0]].to(device)?;
    let fit = a.lstsq(&vector![1.0, 2.0, 4.0].to(device)?)?;
    double().near("rank one", &get(fit.solution())?, &Mat::column(&[17.0 / 70.0, 34.0 / 70.0]));
    assert_eq!(fit.rank(), 1);
    let a = matrix![[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]].to(device)?;
    let fit = a.lstsq(&vector![2.0, 1.0].to(device)?)?;
    double().near("wide", &get(fit.solution())?, &Mat::column(&[1.0, 0.0, 1.0]));
    Ok(())
}

fn empty_shapes_have_numpys_results(device: &AnyDevice) -> Result<()> {
    let (flat, none) = (device.zeros::<f64>(0, 3)?, device.zeros::<f64>(0, 0)?);
    assert_eq!(get(flat.svd_full()?.vh())?, Mat::identity(3));
    assert_eq!((none.det()?, none.slogdet()?, none.rcond()?), (1.0, (1.0, 0.0), 1.0));
    assert_eq!((flat.rank()?, flat.norm_2()?, flat.pinv()?.shape()), (0, 0.0, (3, 0)));
    let fit = flat.slice(.., ..2).lstsq(&flat.col(0))?;
    assert_eq!((fit.solution().to_cpu()?, fit.rank()), (vector![0.0, 0.0], 0));
    assert_eq!(get(&*flat.t().matmul(&flat)?)?, Mat::zeros(3, 3));
    Ok(())
}

fn determinants_have_their_known_values(device: &AnyDevice) -> Result<()> {
    assert_eq!(matrix![[1.0, 4.0], [2.0, 3.0]].to(device)?.det()?, -5.0);
    assert_eq!(matrix![[4.0, 2.0], [2.0, 5.0]].to(device)?.cholesky()?.det()?, 16.0);
    assert_eq!(matrix![[2.0, 2.0, 1.0], [4.0, 4.0, 3.0], [1.0, 1.0, 5.0]].to(device)?.det()?, 0.0);
    let tiny = matrix![[2e-310, 1.0], [1e-310, 1.0]].to(device)?;
    for det in [tiny.det()?, tiny.lu()?.det()?] {
        double().times(100.0).number("a subnormal", det, 1e-310);
    }
    let (sign, log) = (&device.identity::<f64>(400)? * 10.0).eval()?.slogdet()?;
    assert_eq!(sign, 1.0);
    double().number("the logarithm", log, 921.034_037_197_618_3);
    let (sign, log) = put::<f64, _>(device, &Mat::of(&G).scaled(1e-310))?.lu()?.slogdet()?;
    assert_eq!(sign, -1.0);
    double().number("the logarithm", log, 3_f64.ln() + 3.0 * 1e-310_f64.ln());
    Ok(())
}

fn row_major_data_is_neither_conjugated_nor_flipped(device: &AnyDevice) -> Result<()> {
    let a = Mat { rows: 2, cols: 2, entries: vec![2.0.into(), -C::I, C::I, 2.0.into()] };
    for layout in [Layout::Packed, Layout::Transposed] {
        let eigh = Placed::<c64, _>::new(device, &a, layout)?.view().eigh()?;
        double().number("the ratio", eigh.vectors().get(0, 1)? / eigh.vectors().get(1, 1)?, C::I);
        let lopsided = Placed::<f64, _>::new(device, &Mat::of(&[[2.0, 1.0], [9.0, 2.0]]), layout)?;
        let values = lopsided.view().hermitian(Uplo::Upper).eigvalsh()?;
        double().near("the values", &get(&values)?, &Mat::column(&[1.0, 3.0]));
    }
    Ok(())
}

fn a_reversed_view_starts_at_its_own_end(device: &AnyDevice) -> Result<()> {
    let buffer = vector![99.0, 12.0, 4.0, 3.0, 99.0, 99.0].to(device)?;
    let x = buffer.slice(1..4).reversed();
    assert_eq!((x.norm()?, x.dot(&vector![1.0, 2.0, 3.0].to(device)?)?), (13.0, 47.0));
    Ok(())
}

fn a_long_column_with_a_small_remainder_is_kept(device: &AnyDevice) -> Result<()> {
    let a = Matrix::from_fn(20_000, 2, |i, j| [1.0, 10.0 + i as f32 / 20_000.0][j]).to(device)?;
    let b = a.matmul(&vector![1.0, 2.0].to(device)?)?;
    let (want, judge) = (Mat::column(&[1.0, 2.0]), Judge::new::<f32>(400, &"f32"));
    judge.near("qr", &get(&*a.qr()?.solve(&b)?)?, &want);
    judge.near("lstsq", &get(a.lstsq(&b)?.solution())?, &want);
    let a = Matrix::from_fn(600_000, 2, |i, j| if i % 2 * j == 1 { -1.0_f32 } else { 1.0 })
        .to(device)?;
    judge.near("svd", &get(a.svd()?.s())?, &Mat::column(&[600_000_f64.sqrt(); 2]));
    assert_eq!(a.rank()?, 2);
    Ok(())
}

fn singular_values_follow_the_scale(device: &AnyDevice) -> Result<()> {
    for scale in [1e160, 1e-200] {
        let svd = put::<f64, _>(device, &Mat::of(&G).scaled(scale))?.svd()?;
        double().number("the largest", svd.s().get(0)?, 17.412_505_166_808_597 * scale);
    }
    Ok(())
}

/// Untouched zeros take no memory on the host, and one pass over them is quick.
fn a_vector_over_two_gibibytes_is_read_to_its_end(device: &AnyDevice) -> Result<()> {
    let len = (1 << 28) + 5;
    let mut x = device.zero_vector::<f64>(len)?;
    x.step_by_mut(len - 1).copy_from(&vector![3.0, 4.0])?;
    assert_eq!((x.norm()?, x.get(len - 1)?), (5.0, 4.0));
    // Its two ends, as a matrix whose columns lie over 2 GiB apart.
    assert_eq!(x.step_by(len - 1).as_row().matmul(&vector![1.0, 2.0].to(device)?)?.get(0)?, 11.0);
    Ok(())
}
