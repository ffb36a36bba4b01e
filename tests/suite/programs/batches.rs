//! Each batched operation, judged item by item, on both sides of the small kernels' limits.

use orthant::prelude::*;

use super::{get_items, put_items, value};
use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(
        suite,
        products_share_their_matrices,
        solves_and_inverses_have_small_residuals,
        factors_rebuild_each_item,
        least_squares_residuals_are_orthogonal,
        spectra_are_the_chosen_ones,
    );
    for_engines!(suite, a_million_items_work, the_last_of_seventy_thousand_items_is_solved);
    for_engines!(suite, borrowed_batches_work_in_place, jacobi_goes_on_past_a_split_block);
    on_engine!(suite, "native", factors_that_pass_the_caches_by_are_the_same);
}

/// Items and order. The counts leave part of a vector or a block unused.
const SIZES: [(usize, usize); 8] =
    [(1, 3), (5, 1), (37, 2), (19, 4), (9, 16), (5, 17), (3, 32), (3, 33)];

fn draw(items: usize, mut item: impl FnMut() -> Mat) -> Vec<Mat> {
    (0..items).map(|_| item()).collect()
}

/// Asserts that item `k` of `got` is `want(k)`.
#[track_caller]
fn assert_items<T: Scalar>(what: &str, got: &[Mat], n: usize, want: &dyn Fn(usize) -> Mat) {
    for (k, got) in got.iter().enumerate() {
        assert_near::<T>(&format!("{what} of item {k}, order {n}"), got, &want(k), n);
    }
}

fn products(left: &[Mat], right: &[Mat]) -> Vec<Mat> {
    left.iter().zip(right).map(|(a, b)| a * b).collect()
}

fn adjoints(items: &[Mat]) -> Vec<Mat> {
    items.iter().map(Mat::adjoint).collect()
}

fn products_share_their_matrices<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (items, n) in SIZES {
        let mut random = random::<T>(1);
        let (p0, f0) = (draw(items, || random.matrix(n, n)), random.matrix(n.div_ceil(2), n));
        let (q0, v0) = (random.matrix(f0.rows, f0.rows), random.matrix(n, 1));
        let (p, v) = (put_items::<T, D>(device, &p0)?, put_vector::<T, D>(device, &v0)?);
        let (f, q) = (put::<T, D>(device, &f0)?, put::<T, D>(device, &q0)?);
        let got = get_items(&(&f * &p * f.t() + &q).eval()?)?;
        assert_items::<T>("F·P·Fᵀ + Q", &got, n, &|k| &(&(&f0 * &p0[k]) * &f0.t()) + &q0);
        let got = get_items(&(p.adjoint() * &v - &v).eval()?)?;
        assert_items::<T>("Pᴴ·v − v", &got, 4 * n, &|k| &(&p0[k].adjoint() * &v0) - &v0);
        assert_items::<T>("P·P", &get_items(&p.matmul(&p)?)?, n, &|k| &p0[k] * &p0[k]);
        let gram = get_items(&(p.adjoint() * &p).eval()?)?;
        assert_items::<T>("Pᴴ·P", &gram, n, &|k| &p0[k].adjoint() * &p0[k]);
        assert!(gram == adjoints(&gram));
    }
    Ok(())
}

fn solves_and_inverses_have_small_residuals<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (items, n) in SIZES {
        let mut random = random::<T>(2);
        let values: Vec<_> = (0..n).map(|i| 1.0 + i as f64 / n as f64).collect();
        let a0 = draw(items, || random.with_singular_values(n, n, &values));
        let (b0, v0) = (draw(items, || random.matrix(n, 3)), random.matrix(n, 1));
        let (a, b) = (put_items::<T, D>(device, &a0)?, put_items::<T, D>(device, &b0)?);
        let check = |what, a: &[Mat], x: Batch<T, D>, want: &dyn Fn(usize) -> Mat| {
            get_items(&x).map(|x| assert_items::<T>(what, &products(a, &x), n, want))
        };
        check("solve", &a0, a.solve(&b)?, &|k| b0[k].clone())?;
        check("shared b", &a0, a.solve(&put_vector::<T, D>(device, &v0)?)?, &|_| v0.clone())?;
        check("inv", &a0, a.inv()?, &|_| Mat::identity(n))?;
        check("adjoint", &adjoints(&a0), a.lu()?.solve_adjoint(&b)?, &|k| b0[k].clone())?;
        check("qr", &a0, a.qr()?.solve(&b)?, &|k| b0[k].clone())?;
        let first = vec![a0[0].clone(); items];
        check("shared a", &first, a.item(0).lu()?.solve(&b)?, &|k| b0[k].clone())?;

        // A triangle with its rows reversed has a known determinant, and needs row swaps.
        let u = draw(items, || {
            random
                .matrix(n, n)
                .map(|i, j, x| [x + 2.0, x, C::ZERO][usize::from(i != j) + usize::from(i > j)])
        });
        let sign = if n / 2 % 2 == 0 { 1.0 } else { -1.0 };
        let want =
            Mat::from_fn(items, 1, |k, _| (0..n).map(|i| u[k][(i, i)]).product::<C>() * sign);
        assert_near::<T>("det", &get(&put_items::<T, D>(device, &u)?.reversed().det()?)?, &want, n);
    }
    Ok(())
}

fn factors_rebuild_each_item<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (items, n) in SIZES {
        let mut random = random::<T>(3);
        let h0 = draw(items, || random.positive_definite(n));
        let h = put_items::<T, D>(device, &h0)?;
        let cholesky = h.cholesky()?;
        let l = get_items(cholesky.l()?)?;
        assert_items::<T>("L·Lᴴ", &products(&l, &adjoints(&l)), n, &|k| h0[k].clone());
        assert_items::<T>("solve", &get_items(&cholesky.solve(&h)?)?, n, &|_| Mat::identity(n));

        for (rows, cols) in [(n, n), (n, n.div_ceil(2)), (n.div_ceil(2), n)] {
            let a0 = draw(items, || random.matrix(rows, cols));
            let a = put_items::<T, D>(device, &a0)?;
            let (p, l, u) = a.lu()?.into_parts()?;
            let (p, lu) = (p.to_cpu()?, products(&get_items(&l)?, &get_items(&u)?));
            assert_items::<T>("L·U", &lu, n, &|k| a0[k].map(|i, j, _| a0[k][(p[(k, i, 0)], j)]));
            let (q, r) = a.qr()?.into_parts()?;
            let (q, r, rank) = (get_items(&q)?, get_items(&r)?, rows.min(cols));
            assert_items::<T>("Q·R", &products(&q, &r), n, &|k| a0[k].clone());
            assert_items::<T>("Qᴴ·Q", &products(&adjoints(&q), &q), n, &|_| Mat::identity(rank));
            assert!(
                r.iter().all(|r| (0..rank).all(|i| r[(i, i)].re >= 0.0 && r[(i, i)].im == 0.0))
            );
        }
    }
    Ok(())
}

fn least_squares_residuals_are_orthogonal<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (items, m) in SIZES {
        let (mut random, n) = (random::<T>(4), m.div_ceil(2));
        let a0 = draw(items, || random.with_singular_values(m, n, &vec![2.0; n]));
        let b0 = draw(items, || random.matrix(m, 2));
        let (a, b) = (put_items::<T, D>(device, &a0)?, put_items::<T, D>(device, &b0)?);
        // The pseudo-inverse of such a matrix is a quarter of its adjoint.
        let (fit, x0) = (a.lstsq(&b)?, |k: usize| &a0[k].adjoint().scaled(0.25) * &b0[k]);
        assert_items::<T>("tall", &get_items(fit.solution())?, 4 * m, &x0);
        let norms = Mat::from_fn(items, 1, |k, _| (&b0[k] - &(&a0[k] * &x0(k))).norm().into());
        let error = (&get(fit.residual_norm())? - &norms).norm_max();
        assert_small::<T>("residual norms", error, 1.0, m);
        let wide = get_items(a.adjoint().lstsq(&b.slice(..n, ..))?.solution())?;
        assert_items::<T>("wide", &wide, m, &|k| &a0[k].scaled(0.25) * &b0[k].block(0..n, 0..2));
    }
    Ok(())
}

fn spectra_are_the_chosen_ones<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (items, n) in SIZES {
        let mut random = random::<T>(5);
        // With ties, and both signs.
        let values: Vec<_> = (0..n).map(|i| (i * 2 / 3) as f64 - 1.5).collect();
        let h0 = draw(items, || random.with_eigenvalues(&values));
        let h = put_items::<T, D>(device, &h0)?;
        let eigh = h.eigh()?;
        let v = get_items(eigh.vectors())?;
        for got in [eigh.values(), &h.eigvalsh()?] {
            assert_items::<T>("λ", &get_items(got)?, n, &|_| Mat::column(&values));
        }
        assert_items::<T>("A·V", &products(&h0, &v), n, &|k| v[k].map(|_, j, x| x * values[j]));
        assert_items::<T>("Vᴴ·V", &products(&adjoints(&v), &v), n, &|_| Mat::identity(n));

        for (rows, cols) in [(n, n), (n, n.div_ceil(2)), (n.div_ceil(2), n)] {
            let rank = rows.min(cols);
            // The last is zero, unless it is the only one.
            let s: Vec<_> = (0..rank).map(|i| (rank.max(2) - 1 - i) as f64).collect();
            let a0 = draw(items, || random.with_singular_values(rows, cols, &s));
            let a = put_items::<T, D>(device, &a0)?;
            let svd = a.svd()?;
            for got in [svd.s(), &a.svdvals()?] {
                assert_items::<T>("σ", &get_items(got)?, n, &|_| Mat::column(&s));
            }
            let (u, vh) = (get_items(svd.u())?, get_items(svd.vh())?);
            assert_items::<T>("U·Σ·Vᴴ", &a0, n, &|k| &u[k].map(|_, j, x| x * s[j]) * &vh[k]);
            assert_items::<T>("Uᴴ·U", &products(&adjoints(&u), &u), n, &|_| Mat::identity(rank));
            assert_items::<T>("Vᴴ·V", &products(&vh, &adjoints(&vh)), n, &|_| {
                Mat::identity(rank)
            });
        }
    }
    Ok(())
}

fn a_million_items_work(device: &AnyDevice) -> Result<()> {
    let count = 1_000_003;
    let scale = (device.arange(count)?.cast::<f32>().fmod(7.0) + 1.0).eval()?;
    let (base, eye) = (matrix![[2.0_f32, 1.0], [1.0, 2.0]].to(device)?, device.identity(2)?);
    let mut a = scale.broadcast_items().mul_elem(&base).eval()?;
    let near = |what, difference: Expr<'_, f32, AnyDevice, orthant::kind::Three>| {
        difference.abs().max().map(|error| assert_small::<f32>(what, error.into(), 21.0, 1))
    };
    let extremes = vector![1.0_f32, 3.0].to(device)?;
    near("inv", &a * a.inv()? - &eye)?;
    near("lstsq", a.lstsq(&a)?.solution() - &eye)?;
    near("cholesky", a.cholesky()?.solve(&a)? - &eye)?;
    near("det", (a.det()?.div_elem(scale.square()) - 3.0).broadcast_items())?;
    near("eigh", a.eigh()?.values().div_elem(scale.broadcast_items()) - &extremes)?;
    near("svd", a.svd()?.s().div_elem(scale.broadcast_items()) - extremes.reversed())?;
    a.item_mut(count - 1).assign(1.0)?;
    assert!(matches!(a.inv(), Err(Error::BatchItem { item, .. }) if item == count - 1));
    Ok(())
}

fn factors_that_pass_the_caches_by_are_the_same(_: &AnyDevice) -> Result<()> {
    let cpu = Cpu::builder().native().threads(1).build()?;
    for (count, n) in [(13_003, 4), (803, 16)] {
        let mut x = Batch::<f64>::zeros(count, n, n).to(&cpu)?;
        x.fill_normal(1)?;
        let a = (&x + x.t() + &Matrix::<f64>::identity(n) * 40.0).eval()?;
        let l = a.cholesky()?.into_parts()?;
        assert_small::<f64>("L·Lᵀ", (&l * l.t() - &a).abs().max()?, 50.0, n);
    }
    Ok(())
}

fn the_last_of_seventy_thousand_items_is_solved(device: &AnyDevice) -> Result<()> {
    let a = Batch::from_fn(70_000, 2, 2, |_, i, j| [[2.0, 1.0], [1.0, 3.0]][i][j]).to(device)?;
    let b = Batch::from_fn(70_000, 2, 1, |k, i, _| k as f64 * [3.0, 4.0][i]).to(device)?;
    let x = a.solve(&b)?.to_cpu()?.into_vec();
    assert!(x.iter().enumerate().all(|(i, x)| (x - (i / 2) as f64).abs() <= 1e-15 * i as f64));
    Ok(())
}

fn jacobi_goes_on_past_a_split_block(device: &AnyDevice) -> Result<()> {
    let a = Mat::of(&[[1.0, 2.0, 0.0], [2.0, 1.0, 0.0], [0.0, 0.0, 7.0]]);
    let values = get_items(put_items::<f64, _>(device, &vec![a; 40])?.eigh()?.values())?;
    assert_items::<f64>("λ", &values, 3, &|_| Mat::column(&[-1.0, 3.0, 7.0]));
    Ok(())
}

fn borrowed_batches_work_in_place(device: &AnyDevice) -> Result<()> {
    let mut values = [2.0, 1.0, 0.0, 4.0, 0.0, 1.0, 2.0, 0.0];
    let a = BatchView::from_row_major(&values, 2, 2, 2)?.to(device)?;
    assert_eq!(value(&a * a.inv()?)?, Batch::from_fn(2, 2, 2, |_, i, j| f64::from(i == j)));
    let mut view = BatchViewMut::from_row_major(&mut values, 2, 2, 2)?;
    view.copy_from(&a.inv()?)?;
    view.update(|x| x * 8.0)?;
    assert_eq!(values, [4.0, -1.0, 0.0, 2.0, 0.0, 4.0, 8.0, 0.0]);
    Ok(())
}
