//! Picks, scatters, sorts, casts, stacks and distances.

use orthant::prelude::*;

use super::{assert_value, value};
use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, rows_are_taken_put_and_added, distances_are_never_negative);
    for_types!(suite, [f32, c64]: running_sums_match_plain_loops, rearrangements_match_plain_loops);
    for_types!(suite, [f32, f64]: sorts_are_stable_and_put_nan_last);
    for_engines!(
        suite,
        bad_indices_are_refused_before_any_write,
        permutations_reorder_rows_and_columns,
        casts_round_as_rust_does,
        stacks_join_their_parts_in_order,
    );
}

fn rows_are_taken_put_and_added<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (count, len, cols) in
        [(0, 2, 3), (7, 4, 1), (3000, 37, 70), (70_000, 5, 2), (9000, 1000, 1)]
    {
        let mut random = random::<T>(1);
        let at: Vec<_> = (0..count).map(|_| random.below(len - 1)).collect();
        let (table0, rows0) = (random.matrix(len, cols), random.matrix(count, cols));
        let (mut put0, mut added0, mut counts) = (table0.clone(), table0.clone(), vec![0; len]);
        for (i, &to) in at.iter().enumerate() {
            counts[to] += 1;
            for j in 0..cols {
                put0[(to, j)] = rows0[(i, j)].conj();
                added0[(to, j)] += rows0[(i, j)].conj();
            }
        }
        let indices = Vector::from_slice(&at).to(device)?;
        let (table, rows) = (put::<T, D>(device, &table0)?, put::<T, D>(device, &rows0)?);
        let taken = rows0.map(|i, j, _| table0[(at[i], j)]);
        assert_eq!(get(&table.take_rows(&indices).eval()?)?, taken);
        assert_eq!(get(&table.t().take_cols(&indices).eval()?)?, taken.t());
        assert_eq!(indices.counts(len)?.to_cpu()?.into_vec(), counts);

        let [mut first, mut second, mut third] = [(); 3].map(|()| table.try_clone().unwrap());
        first.put_rows(&indices, &rows.conj())?;
        assert_eq!(get(&first)?, put0);
        second.add_rows_at(&indices, &rows.conj())?;
        third.add_rows_at(&indices, &rows.conj())?;
        assert_near::<T>("the sums", &get(&second)?, &added0, 4);
        assert_eq!(get(&second)?, get(&third)?);
    }
    Ok(())
}

fn bad_indices_are_refused_before_any_write(device: &AnyDevice) -> Result<()> {
    let (mut x, from) = (vector![1.0, 2.0, 3.0].to(device)?, vector![7.0, 8.0, 9.0].to(device)?);
    for bad in [3, 1 << 40, usize::MAX / 2, usize::MAX] {
        let at = vector![0, bad, 1].to(device)?;
        for refused in [
            x.update(|x| x.take_rows(&at)),
            x.put_rows(&at, &from),
            x.add_rows_at(&at, &from),
            x.permute_rows(&at),
            at.counts(3).map(drop),
        ] {
            let named =
                matches!(refused, Err(Error::OutOfRange { index, len: 3, .. }) if index == bad);
            assert!(named, "{refused:?}");
        }
    }
    assert!(matches!(device.arange(3)?.assign(usize::MAX), Err(Error::InvalidArgument { .. })));
    let twice = vector![2, 0, 2].to(device)?;
    let message = x.permute_rows(&twice).unwrap_err().to_string();
    assert_eq!(message, "permute_rows: `order` holds 2 more than once");
    assert!(matches!(x.put_rows(twice.slice(1..), &from), Err(Error::Shape { .. })));
    assert_eq!(x.to_cpu()?, vector![1.0, 2.0, 3.0]);
    Ok(())
}

fn permutations_reorder_rows_and_columns(device: &AnyDevice) -> Result<()> {
    let place = |k, i, j| (100 * k + 10 * i + j) as f64;
    let (mut a, order) = (Batch::from_fn(2, 3, 3, place).to(device)?, [2, 0, 1]);
    let indices = Vector::from_slice(&order).to(device)?;
    a.permute_rows(&indices)?;
    a.item_mut(1).permute_cols(&indices)?;
    let want = Batch::from_fn(2, 3, 3, |k, i, j| place(k, order[i], [j, order[j]][k]));
    assert_eq!(a.to_cpu()?, want);
    Ok(())
}

fn sorts_are_stable_and_put_nan_last<T: Real, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(0, 2), (1, 1), (9, 40), (1025, 3), (20_000, 1)] {
        let mut random = random::<T>(2);
        let special = [f64::NAN, -0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY, -f64::NAN];
        let keys = Mat::from_fn(m, n, |_, _| {
            let drawn = (random.real() * 50.0).round();
            special.get(random.below(30)).copied().unwrap_or(drawn).into()
        });
        let a = put::<T, D>(device, &keys)?;
        let (order, sorted, k) = (a.argsort()?.to_cpu()?, get(&a.sorted()?)?, m.min(5));
        let (top, places) = a.top_k(k)?;
        let (top, places) = (get(&top)?, places.to_cpu()?);
        for j in 0..n {
            let key = |i: usize| keys[(i, j)].re;
            let rank = |i: usize| if key(i).is_nan() { (1, 0.0) } else { (0, key(i)) };
            let same = |got: C, i: usize| got.re.to_bits() == key(i).to_bits() || rank(i).0 == 1;
            let mut want: Vec<_> = (0..m).collect();
            want.sort_by(|&x, &y| rank(x).partial_cmp(&rank(y)).unwrap());
            assert!(order.col(j).iter().eq(want.iter().copied()), "{m}×{n}");
            assert!((0..m).all(|i| same(sorted[(i, j)], want[i])));
            want.sort_by(|&x, &y| rank(y).partial_cmp(&rank(x)).unwrap());
            assert!((0..k).all(|i| places[(i, j)] == want[i] && same(top[(i, j)], want[i])));
        }
        assert!(matches!(a.top_k(m + 1), Err(Error::InvalidArgument { .. })));
    }
    Ok(())
}

fn running_sums_match_plain_loops<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for (m, n) in [(0, 1), (1, 3), (33, 70), (9000, 2)] {
        let a0 = random::<T>(3).matrix(m, n);
        let mut sum = C::ZERO;
        let want = a0.map(|i, _, x| {
            sum = if i == 0 { x.conj() } else { sum + x.conj() };
            sum
        });
        let got = put::<T, D>(device, &a0.t())?.adjoint().cumsum()?;
        assert_near::<T>("running sums", &get(&got)?, &want, 1);
    }
    assert_eq!(device.arange(4)?.cumsum()?.to_cpu()?, vector![0, 1, 3, 6]);
    Ok(())
}

fn rearrangements_match_plain_loops<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let mut random = random::<T>(4);
    let (a0, b0) = (random.matrix(4, 6), random.matrix(3, 2));
    let (a, b) = (put::<T, D>(device, &a0)?, put::<T, D>(device, &b0)?);
    let kron = Mat::from_fn(12, 12, |i, j| a0[(i / 3, j / 2)] * b0[(i % 3, j % 2)]);
    assert_value(a.kron(&b), &kron, 1)?;
    for k in [isize::MIN, -2, 0, 1, isize::MAX] {
        let keep = |inside: bool, x| if inside { x } else { C::ZERO };
        assert_value(a.tril(k), &a0.map(|i, j, x| keep(j as isize - i as isize <= k, x)), 1)?;
        assert_value(a.triu(k), &a0.map(|i, j, x| keep(j as isize - i as isize >= k, x)), 1)?;
    }
    assert_value(a.adjoint().reshape((2, 12)), &Mat { rows: 2, cols: 12, ..a0.adjoint() }, 1)?;
    assert_value(a.reshape((3, 4, 2)).reshape(24), &Mat { rows: 24, cols: 1, ..a0.clone() }, 1)?;
    assert_value(b.col(0).to_diag(), &Mat::diagonal(3, 3, &b0.entries[..3]), 1)?;
    let outer = b.col(0).broadcast_cols().mul_elem(a.row(1).broadcast_rows());
    assert_value(outer, &Mat::from_fn(3, 6, |i, j| b0[(i, 0)] * a0[(1, j)]), 1)
}

fn casts_round_as_rust_does(device: &AnyDevice) -> Result<()> {
    let host = vector![0.1_f64, -2.7, 1e300, 3.9];
    let x = host.to(device)?;
    assert_eq!(value(x.cast::<f32>())?, host.iter().map(|x| x as f32).collect::<Vector<_>>());
    assert_eq!(value(x.step_by(3).cast::<usize>())?, vector![0, 3]);
    assert_eq!(value(x.slice(..2).cast::<usize>().cast::<bool>())?, vector![false, false]);
    let z = x.with_im(2.0).eval()?;
    assert_eq!(value(z.slice(..1).conj().cast::<c32>())?, vector![c32::new(0.1, -2.0)]);
    assert_eq!(value(z.re())?, host);
    assert_eq!(value((z.conj() - x.cast::<c64>()).im())?, vector![-2.0; 4]);
    assert!(matches!(z.cast::<f64>().eval(), Err(Error::InvalidArgument { .. })));
    Ok(())
}

fn stacks_join_their_parts_in_order(device: &AnyDevice) -> Result<()> {
    let (a, none) = (matrix![[1.0, 2.0], [3.0, 4.0]].to(device)?, device.zeros(0, 2)?);
    let wide = hstack(&[&a, &a.t().slice(.., 1..)])?;
    assert_eq!(wide.to_cpu()?, matrix![[1.0, 2.0, 3.0], [3.0, 4.0, 4.0]]);
    let tall = vstack(&[&a.row(1).as_row(), &none, &a])?;
    assert_eq!(tall.to_cpu()?, matrix![[3.0, 4.0], [1.0, 2.0], [3.0, 4.0]]);
    assert_eq!(vstack(&[&a.row(0), &a.diag()])?.to_cpu()?, vector![1.0, 2.0, 1.0, 4.0]);
    let batch = stack(&[&a, &a.t()])?.to_cpu()?;
    assert_eq!(batch.into_vec(), [1.0, 3.0, 2.0, 4.0, 1.0, 2.0, 3.0, 4.0]);
    let message = hstack(&[&a, &tall]).unwrap_err().to_string();
    assert_eq!(message, "hstack: part 1 is 3×2, but part 0 is 2×2");
    Ok(())
}

fn distances_are_never_negative<T: Scalar, D: Device>(device: &D) -> Result<()> {
    for dims in [1, 8, 9, 70] {
        let x0 = random::<T>(5).matrix(50, dims).map(|_, _, x| x + 3.0);
        let x = put::<T, D>(device, &x0)?;
        let got = get(&x.squared_distances(&x.slice(..20, ..)).eval()?)?;
        let want = Mat::from_fn(50, 20, |i, j| {
            (0..dims).map(|k| C::from((x0[(i, k)] - x0[(j, k)]).norm_sqr())).sum()
        });
        assert!(got.entries.iter().all(|d| d.re >= 0.0));
        assert_small::<T>("distances", (&got - &want).norm_max(), 20.0 * dims as f64, 1);
        assert!(matches!(x.squared_distances(&x.t()).eval(), Err(Error::Shape { .. })));
    }
    Ok(())
}
