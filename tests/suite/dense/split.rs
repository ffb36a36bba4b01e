//! Products in single precision that a GPU splits for its tensor cores.

use orthant::prelude::*;

use crate::harness::Suite;

/// Above the least side that is split, and no multiple of a tile.
const SIDES: [usize; 3] = [2083, 2050, 4099];

pub fn register(suite: &mut Suite) {
    on_engine!(
        suite,
        "cuda",
        a_real_product_is_as_accurate_as_a_plain_one,
        a_complex_product_is_as_accurate_as_a_plain_one,
        a_few_tiny_entries_keep_their_digits,
        what_cannot_be_split_is_the_plain_product,
    );
}

type M<T> = Matrix<T, Gpu>;

/// A plain handle and a splitting one, which share their arrays.
fn handles() -> Result<[Gpu; 2]> {
    Ok([Gpu::new(0)?, Gpu::builder(0).split_products(true).build()?])
}

fn normal<T: Scalar>(rows: usize, cols: usize, seed: u64) -> Result<M<T>> {
    let mut x = Gpu::new(0)?.zeros(rows, cols)?;
    x.fill_normal(seed).map(|()| x)
}

/// `x` with its rows scaled by up to `2^±reach`.
fn graded<T: Scalar>(x: &MatrixRef<T, Gpu>, reach: usize) -> Result<M<T>> {
    let scale = |i: usize| T::from_f64(2_f64.powi((i * 37 % (2 * reach)) as i32 - reach as i32));
    let scales = (0..x.nrows()).map(scale).collect::<Vector<T>>().to(x.device())?;
    x.mul_elem(scales.broadcast_cols()).eval()
}

/// A multiple of `a·b` on each handle, by two calls of which the second adds to the first.
fn products<T: Scalar>(a: &MatrixRef<T, Gpu>, b: &MatrixRef<T, Gpu>) -> Result<[M<T>; 2]> {
    let [plain, split] = handles()?.map(|gpu| {
        let mut c = gpu.zeros(a.nrows(), b.ncols())?;
        c.gemm(T::from_parts(0.5, 0.5), a, b, T::from_f64(0.0))?;
        c.gemm(T::from_parts(0.75, -0.25), a, b, T::from_parts(0.5, 0.5)).map(|()| c)
    });
    Ok([plain?, split?])
}

/// Compares the errors, each relative to the sum of its terms' magnitudes. `W` is twice as precise.
fn compare<T: Scalar, W: Scalar<Real = f64>>(
    case: &str,
    a: &MatrixRef<T, Gpu>,
    b: &MatrixRef<T, Gpu>,
) -> Result<()> {
    let (wide_a, wide_b) = (a.cast::<W>().eval()?, b.cast::<W>().eval()?);
    let scale = W::from_parts(0.5, 0.5) * W::from_parts(0.5, 0.5) + W::from_parts(0.75, -0.25);
    let exact = (&wide_a * &wide_b * scale).eval()?;
    let terms = (wide_a.abs() * wide_b.abs()).eval()?;
    let [plain, split] = products(a, b)?.map(|c| {
        let errors = (c.cast::<W>() - &exact).abs().div_elem(&terms).eval()?;
        Ok::<_, Error>([errors.norm()?, errors.norm_max()?])
    });
    let (plain, split) = (plain?, split?);
    assert!(split != plain, "{case}: it was not split");
    assert!(split[0] <= plain[0] && split[1] <= plain[1], "{case}: {split:?} against {plain:?}");
    Ok(())
}

fn is_as_accurate<T: Scalar, W: Scalar<Real = f64>>() -> Result<()> {
    let [m, n, k] = SIDES;
    let (a, b) = (normal::<T>(m, k, 1)?, normal::<T>(k, n, 2)?);
    compare::<T, W>("normal", &a, &b)?;
    let (rows, cols) = (graded(&a, 50)?, graded(&b.t(), 50)?);
    compare::<T, W>("graded", &rows, &cols.adjoint())?;
    // Sums of one sign show how the tensor cores cut them off.
    let (mut a, mut b) = (normal::<T>(k + 1, m, 0)?, b);
    a.fill_uniform(3).and_then(|()| b.fill_uniform(4))?;
    compare::<T, W>("positive", &a.slice(1.., ..).adjoint(), &b)
}

fn a_real_product_is_as_accurate_as_a_plain_one(_: &AnyDevice) -> Result<()> {
    is_as_accurate::<f32, f64>()
}

fn a_complex_product_is_as_accurate_as_a_plain_one(_: &AnyDevice) -> Result<()> {
    is_as_accurate::<c32, c64>()
}

fn a_few_tiny_entries_keep_their_digits(_: &AnyDevice) -> Result<()> {
    // The large entries of each factor meet zeros of the other, so only the tiny ones count.
    let ([m, n, k], tiny, [_, gpu]) = (SIDES, 2_f32.powi(-40), handles()?);
    let a = Matrix::from_fn(m, k, |i, p| *[1.0, 0.0, tiny, (i + 1) as f32].get(p).unwrap_or(&0.0));
    let b = Matrix::from_fn(k, n, |p, j| *[0.0, 1.0, j as f32, tiny].get(p).unwrap_or(&0.0));
    let c = a.to(&gpu)?.matmul(&b.to(&gpu)?)?.to_cpu()?;
    assert_eq!(c, Matrix::from_fn(m, n, |i, j| (i + 1 + j) as f32 * tiny));

    // A term of two tiny entries counts once.
    let a = Matrix::from_fn(m, k, |_, p| *[1.0, 0.0, tiny].get(p).unwrap_or(&0.0));
    let b = Matrix::from_fn(k, n, |p, _| *[0.0, 1.0, tiny].get(p).unwrap_or(&0.0));
    let c = a.to(&gpu)?.matmul(&b.to(&gpu)?)?.to_cpu()?;
    assert_eq!(c, Matrix::from_fn(m, n, |_, _| tiny * tiny));
    Ok(())
}

fn what_cannot_be_split_is_the_plain_product(_: &AnyDevice) -> Result<()> {
    let [m, n, k] = SIDES;
    let (a, b) = (normal::<f32>(m, k, 1)?, normal::<f32>(k, n, 2)?);
    let (wide_range, mut infinite) = (graded(&b, 20)?, a.try_clone()?);
    infinite.slice_mut(7..8, 9..10).copy_from(&matrix![[f32::INFINITY]])?;
    for (a, b) in [(&*a, &*wide_range), (&infinite, &b), (&a.slice(..100, ..), &b)] {
        let [plain, split] = products(a, b)?.map(|c| {
            Ok::<Vec<_>, Error>(c.to_cpu()?.into_vec().into_iter().map(f32::to_bits).collect())
        });
        assert!(plain? == split?);
    }
    Ok(())
}
