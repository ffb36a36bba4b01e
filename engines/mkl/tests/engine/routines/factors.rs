use orthant_core::call::{ApplyQ, FormQ, Geqrf, Getrf, Potrf};
use orthant_core::{Dtype, c64};

use super::Test;
use super::matrices::{Dense, Stored, run};

pub const TESTS: &[Test] = &[
    ("lu_rebuilds_the_permuted_matrix", lu_shapes),
    ("lu_goes_on_past_a_zero_pivot", lu_singular),
    ("lu_takes_the_first_largest_sum_of_parts_as_pivot", lu_ties),
    ("lu_stays_finite_with_a_subnormal_pivot", lu_subnormal),
    ("cholesky_rebuilds_the_matrix", cholesky),
    ("cholesky_names_the_first_pivot_that_is_not_positive", cholesky_failures),
    ("qr_rebuilds_the_matrix_whether_q_is_formed_or_applied", qr),
];

const SHAPES: [(usize, usize); 7] = [(1, 1), (1, 5), (5, 1), (7, 7), (65, 17), (17, 65), (66, 66)];

/// Checks `P·a = L·U`, and gives the permutation, the swaps and `info`.
fn lu(a: &Dense, dtype: Dtype) -> (Vec<usize>, usize, usize) {
    let (m, n, k) = (a.rows, a.cols, a.rows.min(a.cols));
    let [perm, swaps, info] = [m, 1, 1].map(|rows| Stored::output(Dtype::Index, rows, 1));
    let lu = a.padded(dtype);
    run(Getrf { a: lu.operand, perm: perm.operand, swaps: swaps.operand, info: info.operand });
    let (lu, perm) = (lu.read(), perm.indices());
    let l = lu.part(m, k, |i, j| i > j).map(|i, j, x| x + f64::from(i == j));
    let rebuilt = l.times(&lu.part(k, n, |i, j| i <= j));
    rebuilt.assert_near(&a.map(|i, j, _| a.at(perm[i], j)), dtype);
    (perm, swaps.indices()[0], info.indices()[0])
}

fn lu_shapes(dtype: Dtype) {
    for (m, n) in SHAPES {
        let (perm, swaps, info) = lu(&Dense::random(dtype, m, n, 1), dtype);
        let inversions: usize =
            (0..m).map(|i| perm[..i].iter().filter(|&&p| p > perm[i]).count()).sum();
        assert_eq!((swaps % 2, info), (inversions % 2, 0));
    }
}

fn lu_singular(dtype: Dtype) {
    let a = Dense::real([[2.0, 2.0, 1.0], [4.0, 4.0, 3.0], [1.0, 1.0, 5.0]]);
    assert_eq!(lu(&a, dtype), (vec![1, 0, 2], 1, 2));
    for n in [2, 8, 16, 70] {
        let a = Dense::random(dtype, n, n, 1).part(n, n, |_, j| j != n / 2 - 1 && j != n - 1);
        assert_eq!(lu(&a, dtype).2, n / 2);
    }
}

fn lu_ties(dtype: Dtype) {
    // By magnitude the first would be the largest.
    let (small, large) = match dtype.is_complex() {
        true => (c64::new(1.75, 0.0), c64::new(1.0, -1.0)),
        false => (c64::ONE, c64::new(-2.0, 0.0)),
    };
    for n in [3, 4, 9, 16, 70] {
        let column = |i| {
            if i == 0 {
                small
            } else if i % 2 == 0 {
                -large
            } else {
                large
            }
        };
        let a = Dense::random(dtype, n, n, 1).map(|i, j, x| if j == 0 { column(i) } else { x });
        assert_eq!(lu(&a, dtype).0[0], 1, "order {n}");
    }
}

fn lu_subnormal(dtype: Dtype) {
    let tiny = if dtype.real() == Dtype::F32 { 1e-41 } else { 1e-310 };
    for n in [3, 5, 16, 17, 70] {
        let a = Dense::random(dtype, n, n, 1).map(|_, j, x| if j == 1 { x * tiny } else { x });
        assert_eq!(lu(&a, dtype).2, 0);
    }
}

fn potrf(a: &Dense, dtype: Dtype) -> (Dense, usize) {
    let l = a.part(a.rows, a.rows, |i, j| i >= j).padded(dtype);
    let info = Stored::output(Dtype::Index, 1, 1);
    run(Potrf { a: l.operand, info: info.operand });
    (l.read(), info.indices()[0])
}

fn cholesky(dtype: Dtype) {
    for n in [1, 2, 15, 66] {
        let x = Dense::random(dtype, n, n, 1);
        let a = x.times(&x.adjoint()).map(|i, j, x| if i == j { (x.re + 1.0).into() } else { x });
        let (l, info) = potrf(&a, dtype);
        assert_eq!((info, &l), (0, &l.part(n, n, |i, j| i >= j)));
        assert!((0..n).all(|i| l.at(i, i).re > 0.0 && l.at(i, i).im == 0.0));
        l.times(&l.adjoint()).assert_near(&a, dtype);
    }
}

fn cholesky_failures(dtype: Dtype) {
    assert_eq!(potrf(&Dense::real([[1.0, 3.0], [3.0, 1.0]]), dtype).1, 2);
    assert_eq!(potrf(&Dense::real([[0.0]]), dtype).1, 1);
    // The last row overflows in the first column, and infinity times zero makes its pivot NaN.
    let (tiny, huge) = if dtype.real() == Dtype::F32 { (1e-37, 1e25) } else { (1e-300, 1e200) };
    for n in [3, 16, 70] {
        let a = Dense::identity(n).map(|i, j, x| match (i, j) {
            (0, 0) => tiny.into(),
            (_, 0) if i == n - 1 => huge.into(),
            _ => x,
        });
        assert_eq!(potrf(&a, dtype).1, n);
    }
}

fn qr(dtype: Dtype) {
    for ((m, n), rank) in SHAPES.into_iter().flat_map(|shape| [(shape, 99), (shape, 2), (shape, 0)])
    {
        let (a, k) = (Dense::random(dtype, m, n, 1).part(m, n, |_, j| j < rank), m.min(n));
        let (qr, tau) = (a.padded(dtype), Stored::output(dtype, k, 1));
        run(Geqrf { a: qr.operand, tau: tau.operand });
        let (factors, tau) = (qr.read(), tau.operand);
        assert!((0..k).all(|i| factors.at(i, i).im == 0.0));

        let q = factors.part(m, m, |_, j| j < k).padded(dtype);
        run(FormQ { a: q.operand, tau });
        let q = q.read();
        q.assert_orthonormal(dtype);
        q.times(&factors.part(m, n, |i, j| i <= j)).assert_near(&a, dtype);

        // So many columns are worked on by products.
        let many = if m < 20 { 770 } else { 5 };
        let widths = [(1, true), (3, false), (20, true), (20, false), (many, true), (many, false)];
        for (cols, adjoint) in widths {
            let start = Dense::random(dtype, m, cols, 2);
            let (b, reflectors) = (start.padded(dtype), qr.operand.block(0..m, 0..k));
            run(ApplyQ { reflectors, tau, adjoint, b: b.operand });
            b.read()
                .assert_near(&if adjoint { q.adjoint() } else { q.clone() }.times(&start), dtype);
        }
    }
}
