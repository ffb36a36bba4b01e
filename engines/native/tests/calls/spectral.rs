use orthant_core::Dtype;
use orthant_core::call::{Eigh, Svd};

use crate::support::{Dense, Stored, TYPES, counters, hard, random, real, run};

fn check_eigh(dtype: Dtype, name: &str, any: &Dense) {
    let (n, full) = (any.rows, any.map(&|i, j, x| (x + any.at(j, i).conj()) / 2.0));
    let [(q, values), (_, alone)] = [true, false].map(|vectors| {
        let (a, info) = (Stored::new(dtype, &full.only(&|i, j| i >= j)), counters(1));
        let values = Stored::blank(dtype.real(), [1, n, 1], 0);
        run(Eigh { a: a.op, values: values.op, vectors, info: info.op });
        let values = values.read();
        assert_eq!(info.index(0), 0, "{name}");
        assert!((0..n).map(|i| values.at(i, 0).re).is_sorted(), "{name}");
        (a.read(), values)
    });
    q.assert_orthonormal(dtype, name);
    q.map(&|_, j, x| x * values.at(j, 0)).times(&q.adjoint()).assert_near(&full, dtype, name);
    alone.assert_near(&values, dtype, name);
}

#[test]
fn eigh_is_orthogonal_and_rebuilds_hard_matrices() {
    for dtype in TYPES {
        for n in [1, 2, 3, 8, 20, 21, 47, 64, 170] {
            hard(dtype, n, n).iter().for_each(|(name, a)| check_eigh(dtype, name, a));
        }
    }
    check_eigh(Dtype::F64, "threaded", &random(Dtype::F64, 640, 640, 1));
}

#[test]
fn eigh_does_not_depend_on_scale() {
    for scale in [1e12, 1e-12] {
        check_eigh(
            Dtype::F64,
            "scaled",
            &random(Dtype::F64, 200, 200, 1).map(&|_, _, x| x * scale),
        );
    }
}

/// The values, and the vectors if `u` is to have any columns.
fn svd(dtype: Dtype, original: &Dense, u_cols: usize) -> [Dense; 3] {
    let (m, n) = (original.rows, original.cols);
    let (a, s, info) =
        (Stored::new(dtype, original), Stored::blank(dtype.real(), [1, n, 1], 0), counters(1));
    let (u, vh) = (Stored::blank(dtype, [1, m, u_cols], 0), Stored::blank(dtype, [1, n, n], 0));
    run(Svd { a: a.op, s: s.op, vectors: (u_cols > 0).then_some((u.op, vh.op)), info: info.op });
    let (s, _) = (s.read(), a.read());
    assert_eq!(info.index(0), 0);
    assert!((0..n).rev().map(|i| s.at(i, 0).re).is_sorted() && s.at(n - 1, 0).re >= 0.0);
    [u.read(), s, vh.read()]
}

fn check_svd(dtype: Dtype, name: &str, a: &Dense) {
    let [_, alone, _] = svd(dtype, a, 0);
    for cols in [a.cols, a.rows].into_iter().skip(usize::from(a.rows == a.cols)) {
        let [u, s, vh] = svd(dtype, a, cols);
        u.assert_orthonormal(dtype, name);
        vh.assert_orthonormal(dtype, name);
        u.corner(a.rows, a.cols)
            .times(&vh.map(&|i, _, x| x * s.at(i, 0)))
            .assert_near(a, dtype, name);
        alone.assert_near(&s, dtype, name);
    }
}

#[test]
fn svd_is_sorted_orthogonal_and_rebuilds_hard_matrices() {
    for dtype in TYPES {
        for (m, n) in
            [(1, 1), (5, 1), (2, 2), (9, 3), (20, 20), (25, 21), (100, 47), (70, 64), (170, 170)]
        {
            hard(dtype, m, n).iter().for_each(|(name, a)| check_svd(dtype, name, a));
        }
    }
    check_svd(Dtype::F64, "threaded", &random(Dtype::F64, 450, 450, 1));
}

#[test]
fn svd_of_a_very_tall_matrix_keeps_its_columns() {
    let a = real(600_000, 2, &|i, j| if j * i % 2 == 1 { -1.0 } else { 1.0 });
    let [_, s, _] = svd(Dtype::F32, &a, 2);
    assert!((0..2).all(|i| (s.at(i, 0).re - 774.597).abs() < 0.05), "{s:?}");
}

#[test]
fn svd_of_a_diagonal_matrix_keeps_tiny_values() {
    let value = |i: usize| 1e-7_f64.powi(i as i32);
    let [_, s, _] = svd(Dtype::F64, &real(30, 30, &|i, j| f64::from(i == j) * value(i)), 30);
    assert!((0..30).all(|i| s.at(i, 0).re == value(i)));
}
