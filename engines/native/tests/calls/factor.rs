use orthant_core::call::{ApplyQ, FormQ, Geqrf, Getrf, Potrf};
use orthant_core::{Call, Dtype, Operand, c64};
use orthant_host::Threads;

use crate::support::{
    Dense, Stored, TYPES, counters, dense, hard, identity, random, real, run, run_on, run_on_host,
};

const SHAPES: [(usize, usize); 11] = [
    (1, 1),
    (1, 5),
    (6, 1),
    (3, 3),
    (16, 16),
    (17, 40),
    (65, 63),
    (130, 9),
    (60, 150),
    (129, 129),
    (210, 200),
];

/// Checks each item's factors, and returns them with `swaps` and `info`.
fn check_lu(
    dtype: Dtype,
    items: &[Dense],
    runner: fn(Call<'static>),
) -> Vec<(Dense, usize, usize)> {
    let (count, m, n) = (items.len(), items[0].rows, items[0].cols);
    let (a, perm) =
        (Stored::batch(dtype, items, m % 2), Stored::blank(Dtype::Index, [count, m, 1], 0));
    let (swaps, info, k) = (counters(count), counters(count), m.min(n));
    runner(Getrf { a: a.op, perm: perm.op, swaps: swaps.op, info: info.op }.into());
    for output in [&a, &perm, &swaps, &info] {
        output.read();
    }
    let check = |item: usize| {
        let (lu, perm) = (a.item(item), perm.item(item));
        let row = |i| perm.at(i, 0).re as usize;
        let l = dense(m, k, &|i, j| if i > j { lu.at(i, j) } else { f64::from(i == j).into() });
        let product = l.times(&lu.corner(k, n).only(&|i, j| i <= j));
        product.assert_near(
            &dense(m, n, &|i, j| items[item].at(row(i), j)),
            dtype,
            &format!("item {item}"),
        );
        assert!((0..m * k).all(|e| l.at(e % m, e / m).norm() < 1.42));
        let inversions = (0..m).flat_map(|i| (0..i).filter(move |&j| row(j) > row(i))).count();
        assert_eq!(swaps.index(item) % 2, inversions % 2);
        let zero = (0..k).position(|j| lu.at(j, j) == c64::ZERO);
        assert_eq!(info.index(item), zero.map_or(0, |j| j + 1));
        (lu, swaps.index(item), info.index(item))
    };
    (0..count).map(check).collect()
}

#[test]
fn lu_rebuilds_hard_matrices() {
    for dtype in TYPES {
        for (m, n) in SHAPES {
            hard(dtype, m, n).into_iter().for_each(|(_, a)| drop(check_lu(dtype, &[a], run)));
        }
        for (m, n) in [(450, 420), (140, 200), (700, 70)] {
            check_lu(dtype, &[random(dtype, m, n, 1)], run);
        }
    }
}

/// On one thread the panels are at their widest. These columns also crowd the cache, so that the
/// triangular solves copy their rows.
#[test]
fn wide_panels_of_far_columns_are_factored() {
    let (dtype, n) = (Dtype::F64, 400);
    let alone = |call: Call<'static>| run_on(call, &Threads::One);
    let r = random(dtype, n, n, 1);
    check_lu(dtype, std::slice::from_ref(&r), alone);

    let full = r.times(&r.adjoint()).map(&|i, j, x| x + f64::from(i == j));
    let (a, info) = (Stored::batch(dtype, &[full.only(&|i, j| i >= j)], 4096 - n), counters(1));
    alone(Potrf { a: a.op, info: info.op }.into());
    let l = a.read();
    l.times(&l.adjoint()).assert_near(&full, dtype, "cholesky");
}

#[test]
fn lu_of_a_batch_rebuilds_each_item() {
    for dtype in TYPES {
        for (m, n) in [(1, 1), (2, 2), (4, 4), (3, 7), (9, 5), (16, 16), (17, 17)] {
            let items: Vec<_> = (0..3).flat_map(|_| hard(dtype, m, n)).map(|(_, a)| a).collect();
            check_lu(dtype, &items, run_on_host);
            items.chunks(1).for_each(|one| drop(check_lu(dtype, one, run_on_host)));
        }
    }
}

#[test]
fn lu_goes_on_after_zero_and_subnormal_pivots_and_takes_the_first_of_ties() {
    let singular = real(3, 3, &|i, j| [[2.0, 2.0, 1.0], [4.0, 4.0, 3.0], [1.0, 1.0, 5.0]][i][j]);
    let tiny = real(2, 2, &|i, j| [[2.0 * 1e-310, 1.0], [1e-310, 1.0]][i][j]);
    let ties = real(12, 1, &|i, _| [0.5, 1.0, -1.0][i % 3]);
    for dtype in [Dtype::F64, Dtype::C64] {
        for (items, runner) in [(1, run as fn(_)), (1, run_on_host), (11, run_on_host)] {
            let factor =
                |a: &Dense| check_lu(dtype, &vec![a.clone(); items], runner).pop().unwrap();
            let (lu, swaps, info) = factor(&singular);
            assert_eq!((lu.at(2, 2), swaps, info), (4.25.into(), 1, 2));
            let (lu, _, info) = factor(&tiny);
            assert_eq!((lu.at(1, 0), lu.at(1, 1), info), (0.5.into(), 0.5.into(), 0));
            assert_eq!(factor(&ties).0.at(0, 0), c64::ONE);
        }
    }
}

/// Every third item has a bad pivot.
fn check_cholesky(dtype: Dtype, count: usize, n: usize, runner: fn(Call<'static>)) {
    let bad = |item: usize| (item % 3 == 2).then_some((item + 2 * n / 3) % n);
    let make = |item: usize| {
        let r = random(dtype, n, n, item);
        let grade = |i: usize| (-((20 * i / n) as f64)).exp2();
        r.times(&r.adjoint()).map(&|i, j, x| match i == j {
            true if bad(item) == Some(i) => [0.0, -1.0, f64::NAN][item / 3 % 3].into(),
            true => ((x.re + 1.0) * grade(i) * grade(i)).into(),
            false => x * grade(i) * grade(j),
        })
    };
    let full: Vec<_> = (0..count).map(make).collect();
    let lower: Vec<_> = full.iter().map(|a| a.only(&|i, j| i >= j)).collect();
    let (a, info) = (Stored::batch(dtype, &lower, n % 2), counters(count));
    if count <= 9 {
        (0..count).for_each(|i| runner(Call::from(Potrf { a: a.op, info: info.op }).item(i)));
    } else {
        runner(Potrf { a: a.op, info: info.op }.into());
    }
    a.read();
    for (item, full) in full.iter().enumerate() {
        let l = a.item(item);
        assert_eq!(info.index(item), bad(item).map_or(0, |j| j + 1));
        assert_eq!(l.only(&|i, j| i < j).norm(), 0.0);
        if bad(item).is_none() {
            l.times(&l.adjoint()).assert_near(full, dtype, "cholesky");
            assert!((0..n).all(|j| l.at(j, j).im == 0.0 && l.at(j, j).re > 0.0));
        }
    }
}

#[test]
fn cholesky_has_a_real_diagonal_and_finds_the_first_bad_pivot() {
    for dtype in TYPES {
        [1, 2, 9, 33, 64, 65, 130].into_iter().for_each(|n| check_cholesky(dtype, 9, n, run));
        check_cholesky(dtype, 1, 450, run);
        check_cholesky(dtype, 3, 301, run);
        for n in [1, 2, 4, 7, 16, 17] {
            check_cholesky(dtype, 9, n, run_on_host);
            check_cholesky(dtype, 37, n, run_on_host);
        }
    }
}

fn factor_qr(dtype: Dtype, original: &Dense) -> (Stored, Stored) {
    let k = original.rows.min(original.cols);
    let (a, tau) = (Stored::new(dtype, original), Stored::blank(dtype, [1, k, 1], 0));
    run(Geqrf { a: a.op, tau: tau.op });
    (a, tau)
}

fn check_qr(dtype: Dtype, name: &str, original: &Dense) {
    let (m, n, k) = (original.rows, original.cols, original.rows.min(original.cols));
    let (a, tau) = factor_qr(dtype, original);
    let (packed, reflectors) = (a.read(), a.op.block(0..m, 0..k));
    let r = packed.only(&|i, j| i <= j);
    assert!((0..k).all(|j| r.at(j, j).im == 0.0));
    for cols in [k, m] {
        let q = Stored::new(
            dtype,
            &dense(m, cols, &|i, j| if j < k { packed.at(i, j) } else { 7.0.into() }),
        );
        run(FormQ { a: q.op, tau: tau.op });
        q.read().assert_orthonormal(dtype, name);
        q.read().times(&r.corner(cols, n)).assert_near(original, dtype, name);
    }
    for (adjoint, from, to) in [(false, &r, original), (true, original, &r)] {
        let b = Stored::new(dtype, from);
        run(ApplyQ { reflectors, tau: tau.op, adjoint, b: b.op });
        b.read().assert_near(to, dtype, name);
    }
}

#[test]
fn qr_is_orthogonal_and_rebuilds_hard_matrices() {
    for dtype in TYPES {
        for (m, n) in SHAPES {
            hard(dtype, m, n).iter().for_each(|(name, a)| check_qr(dtype, name, a));
        }
        check_qr(dtype, "wide", &random(dtype, 140, 200, 1));
        check_qr(dtype, "threaded", &random(dtype, 400, 380, 1));
    }
}

#[test]
fn qr_keeps_a_column_that_is_nearly_dependent() {
    let (m, dtype) = (20_000, Dtype::F32);
    let original = real(m, 2, &|i, j| if j == 0 { 1.0 } else { 10.0 + i as f64 / m as f64 });
    let (a, tau) = factor_qr(dtype, &original);
    let b = Stored::new(dtype, &original.times(&real(2, 1, &|i, _| i as f64 + 1.0)));
    run(ApplyQ { reflectors: a.op, tau: tau.op, adjoint: true, b: b.op });
    let (r, y) = (a.read(), b.read());
    let x1 = y.at(1, 0) / r.at(1, 1);
    let x0 = (y.at(0, 0) - r.at(0, 1) * x1) / r.at(0, 0);
    assert!((x0 - 1.0).norm() < 1e-2 && (x1 - 2.0).norm() < 1e-3, "{x0} {x1}");
}

#[test]
fn reflections_of_subnormal_columns_are_orthogonal() {
    for (dtype, tiny) in TYPES.into_iter().zip([1e-320, 1e-43, 1e-320, 1e-43]) {
        let (a, tau) = factor_qr(dtype, &random(dtype, 9, 9, 1).map(&|_, _, x| x * tiny));
        let q = Stored::new(dtype, &identity(9));
        run(ApplyQ { reflectors: a.op, tau: tau.op, adjoint: false, b: q.op });
        q.read().assert_orthonormal(dtype, "subnormal");
    }
}

#[test]
fn a_million_items_are_all_factored() {
    let (items, dtype) = (1_000_000, Dtype::F64);
    let value = |item: usize| (item + 1) as f64;
    for n in [1, 2] {
        let diagonal =
            |e: usize| f64::from((e % (n * n)).is_multiple_of(3)) * value(e / (n * n)).powi(2);
        let mut data: Vec<f64> = (0..items * n * n).map(diagonal).collect();
        let (a, info) =
            (Operand::packed(data.as_mut_ptr().cast(), dtype, items, n, n), counters(items));
        run(Potrf { a, info: info.op });
        let tau = Stored::blank(dtype, [items, n, 1], 0);
        run(Geqrf { a, tau: tau.op });
        assert!(data.chunks(n * n).enumerate().all(|(item, l)| l[n * n - 1] == value(item)));
        assert_eq!((info.index(items - 1), tau.item(items - 1).norm()), (0, 0.0));
    }
}
