//! Random fills.

use orthant::prelude::*;

use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, a_seed_gives_the_same_numbers_everywhere);
    for_engines!(suite, fills_have_their_distributions);
}

/// A uniform fill by columns, the same through other strides, and a normal one.
fn fills<T: Scalar, D: Device>(device: &D) -> Result<[Mat; 3]> {
    let (seed, mut a) = (u64::MAX - 5, device.zero_batch::<T>(3, 211, 211)?);
    a.fill_uniform(seed)?;
    let uniform = get(&a)?;
    a.t_mut().reversed_mut().fill_uniform(seed)?;
    let strided = get(&a.t().reversed())?;
    a.fill_normal(seed)?;
    Ok([uniform, strided, get(&a)?])
}

fn a_seed_gives_the_same_numbers_everywhere<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let [uniform, strided, normal] = fills::<T, D>(device)?;
    assert!(uniform == strided);
    for threads in [1, 3] {
        let other =
            fills::<T, AnyDevice>(&Cpu::builder().native().threads(threads).build()?.into())?;
        assert!(uniform == other[0]);
        assert_small::<T>("normal numbers", (&normal - &other[2]).norm_max(), 1.0, 1);
    }
    Ok(())
}

fn fills_have_their_distributions(device: &AnyDevice) -> Result<()> {
    let mut x = device.zero_vector::<f64>(1 << 18)?;
    let mut z = device.zero_vector::<c32>(1 << 18)?;
    // Five standard deviations of a mean of numbers whose variance is one.
    let near = |got: f64, want: f64| assert!((got - want).abs() < 0.01, "{got} is not {want}");
    x.fill_uniform(0)?;
    // The published block of Philox 4×32-10 for a zero key and counter.
    assert_eq!(x.get(0)?, (0xe169_c58d_6627_e8d5_u64 >> 11) as f64 / 2_f64.powi(53));
    assert!(x.min()? >= 0.0 && x.max()? < 1.0);
    near(x.mean()?, 0.5);
    near(12.0 * x.var()?, 1.0);
    x.fill_normal(1)?;
    near(x.mean()?, 0.0);
    near(x.var()?, 1.0);
    near(x.lt(1.0).cast::<f64>().mean()?, 0.8413);
    near(x.slice(1..).mul_elem(x.slice(..x.len() - 1)).mean()?, 0.0);
    z.fill_normal(2)?;
    near(z.var()?.into(), 1.0);
    near(z.square().mean()?.norm().into(), 0.0);
    near(z.re().cast::<f64>().dot(&x)? / x.len() as f64, 0.0);
    Ok(())
}
