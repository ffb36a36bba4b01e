//! The exponential and whole powers.

use orthant::prelude::*;

use super::{ORDERS, awkward, jordan, real};
use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::{regular, shifted, top};
use crate::support::*;

pub fn register(suite: &mut Suite) {
    typed!(
        suite,
        the_exponential_is_the_sum_of_its_series,
        large_and_badly_scaled_matrices_keep_their_digits,
        powers_are_repeated_products,
    );
    typed!(suite, [f32, c64]: each_item_of_a_batch_has_its_own_scaling);
}

/// By Taylor's series, for a matrix that is halved until it is small.
pub fn series(a: &Mat) -> Mat {
    let halvings = a.norm_1().log2().ceil().max(0.0) as i32;
    let (small, eye) = (shifted(a, -halvings), Mat::identity(a.rows));
    let sum = (1..20)
        .rev()
        .fold(eye.clone(), |sum, k| &eye + &(&small * &sum).scaled(1.0 / f64::from(k)));
    (0..halvings).fold(sum, |x, _| &x * &x)
}

fn expm<T: Scalar>(device: &AnyDevice, a: &Mat) -> Result<Mat> {
    get(&*put::<T, _>(device, a)?.expm()?)
}

fn the_exponential_is_the_sum_of_its_series<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for (k, n) in ORDERS.into_iter().enumerate() {
        for shift in if n < 10 { &[-30, -3, 0, 3][..] } else { &[0] } {
            let (a, judge) =
                (shifted(&random::<T>(1).matrix(n, n), *shift), Judge::new::<T>(n, &(n, shift)));
            let got = get(&*Placed::<T, _>::new(device, &a, Layout::nth(k))?.view().expm()?)?;
            judge.times(f64::from(1 + shift.max(&0))).near("expm", &got, &series(&a));
        }
    }
    for (name, a) in
        awkward(random::<T>(2), 8, eps::<T>()).into_iter().filter(|(_, a)| a.norm() < 50.0)
    {
        Judge::new::<T>(8, &name).near("expm", &expm::<T>(device, &a)?, &series(&a));
    }
    assert_eq!(expm::<T>(device, &Mat::zeros(3, 3))?, Mat::identity(3));
    Ok(())
}

fn large_and_badly_scaled_matrices_keep_their_digits<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let (judge, e) = (Judge::new::<T>(2, &"known"), 1_f64.exp());
    let (big, huge) = (2_f64.powi(30), 2_f64.powi(top::<T>() - 4));
    let (cosh, sinh) = (1_f64.cosh(), 1_f64.sinh());
    let cases = [
        ([[1.0, huge], [0.0, -1.0]], [[e, huge * sinh], [0.0, 1.0 / e]]),
        ([[-big, 0.0], [big, 1.0]], [[0.0, 0.0], [e * big / (big + 1.0), e]]),
        ([[-huge, 0.0], [0.0, 1.0]], [[0.0, 0.0], [0.0, e]]),
        ([[0.0, huge], [0.0, 0.0]], [[1.0, huge], [0.0, 1.0]]),
        ([[0.0, huge], [1.0 / huge, 0.0]], [[cosh, huge * sinh], [sinh / huge, cosh]]),
    ];
    for (a, want) in cases {
        let got = expm::<T>(device, &Mat::of(&a))?;
        (0..4)
            .for_each(|i| judge.number(&format!("{a:?}"), got[(i / 2, i % 2)], want[i / 2][i % 2]));
    }
    // Moler and Van Loan's matrix, whose series cancels all its digits.
    let (p, q) = ((-1_f64).exp(), (-17_f64).exp());
    let want = Mat::of(&[[3.0 * q - 2.0 * p, 1.5 * (p - q)], [4.0 * (q - p), 3.0 * p - 2.0 * q]]);
    let got = expm::<T>(device, &Mat::of(&[[-49.0, 24.0], [-64.0, 31.0]]))?;
    judge.times(100.0).near("the hump", &got, &want);

    assert_fails(
        expm::<T>(device, &real(2, |_, _| 400.0)),
        "Overflow",
        "expm: the result overflows",
    );
    let spin = Mat::of(&[[0.0, huge], [-huge, 0.0]]);
    assert_fails(expm::<T>(device, &spin), "NoSolution", "no digit");
    Ok(())
}

fn each_item_of_a_batch_has_its_own_scaling<T: Scalar>(device: &AnyDevice) -> Result<()> {
    let a = random::<T>(3).matrix(4, 4);
    let items =
        [shifted(&a, 3), Mat::zeros(4, 4), shifted(&jordan(4, -1.0).t(), 4), shifted(&a, -9)];
    let batch = Batch::from_fn(4, 4, 4, |k, i, j| narrow::<T>(items[k][(i, j)])).to(device)?;
    let (exponentials, cubes) = (get(&*batch.expm()?)?, get(&*batch.matrix_power(3)?)?);
    for (k, a) in items.iter().enumerate() {
        let judge = Judge::new::<T>(16, &k);
        judge.near("expm", &exponentials.block(0..4, 4 * k..4 * k + 4), &series(a));
        judge.near("the cube", &cubes.block(0..4, 4 * k..4 * k + 4), &(&(a * a) * a));
    }
    assert_fails(batch.matrix_power(-1), "BatchItem", "item 1");
    Ok(())
}

fn powers_are_repeated_products<T: Scalar>(device: &AnyDevice) -> Result<()> {
    for n in [0, 1, 5, 33] {
        let (a, mut want) = (regular(&mut random::<T>(4), n), Mat::identity(n));
        let x = put::<T, _>(device, &a)?;
        for k in 0..8 {
            let judge = Judge::new::<T>(n + 8, &(n, k));
            judge.near("the power", &get(&*x.matrix_power(k)?)?, &want);
            judge.inverts(&want, &get(&*x.matrix_power(-k)?)?);
            want = &want * &a;
        }
    }
    for (name, a) in awkward(random::<T>(5), 6, eps::<T>()) {
        let cube = get(&*put::<T, _>(device, &a)?.matrix_power(3)?)?;
        let error = (&cube - &(&(&a * &a) * &a)).norm();
        Judge::new::<T>(6, &name).small("the cube", error, a.norm().powi(3));
    }
    let (swap, nilpotent) =
        (real(2, |i, j| f64::from(i != j)), put::<T, _>(device, &jordan(4, 0.0))?);
    assert_eq!(get(&*put::<T, _>(device, &swap)?.matrix_power(i64::MAX)?)?, swap);
    assert_eq!(get(&*put::<T, _>(device, &swap)?.matrix_power(i64::MIN)?)?, Mat::identity(2));
    assert_eq!(get(&*nilpotent.matrix_power(4)?)?, Mat::zeros(4, 4));
    assert_fails(nilpotent.matrix_power(-2), "Singular", "matrix_power: ");
    assert_fails(
        put::<T, _>(device, &jordan(2, 2.0))?.matrix_power(2000),
        "Overflow",
        "matrix_power",
    );
    Ok(())
}
