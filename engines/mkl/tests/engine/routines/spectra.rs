use orthant_core::call::{Eigh, Svd};
use orthant_core::{Dtype, c64};

use super::Test;
use super::matrices::{Dense, Stored, run};

pub const TESTS: &[Test] = &[
    ("eigh_gives_ascending_values_and_orthonormal_vectors", eigh),
    ("svd_gives_descending_values_and_orthonormal_vectors", |dtype| svd(dtype, true)),
];

/// Full rank, rank two with many ties, and zero.
fn samples(dtype: Dtype, m: usize, n: usize) -> [Dense; 3] {
    let checkers = Dense::new(m, n, |i, j| (((i + j) % 2) as f64).into());
    [Dense::random(dtype, m, n, 1), checkers, Dense::new(m, n, |_, _| c64::ZERO)]
}

pub fn eigh(dtype: Dtype) {
    for x in [1, 2, 9, 40].into_iter().flat_map(|n| samples(dtype, n, n)) {
        let (a, n) = (x.map(|i, j, entry| entry + x.at(j, i).conj()), x.rows);
        let [(v, values), (rest, alone)] = [true, false].map(|vectors| {
            let a = a.part(n, n, |i, j| i >= j).padded(dtype);
            let (values, info) =
                (Stored::output(dtype.real(), n, 1), Stored::output(Dtype::Index, 1, 1));
            run(Eigh { a: a.operand, values: values.operand, vectors, info: info.operand });
            assert_eq!(info.indices(), [0]);
            (a.read(), values.read())
        });
        assert!(values.data.is_sorted_by_key(|x| x.re));
        v.assert_orthonormal(dtype);
        v.map(|_, j, x| x * values.at(j, 0)).times(&v.adjoint()).assert_near(&a, dtype);
        alone.assert_near(&values, dtype);
        assert!(rest.part(n, n, |i, j| i < j).data.iter().all(|&x| x == c64::ZERO));
    }
}

pub fn svd(dtype: Dtype, also_values_alone: bool) {
    let shapes = [(1, 1), (6, 1), (9, 9), (40, 33), (70, 5)];
    for a in shapes.into_iter().flat_map(|(m, n)| samples(dtype, m, n)) {
        let (m, n) = (a.rows, a.cols);
        let values = |vectors| {
            let (s, info) =
                (Stored::output(dtype.real(), n, 1), Stored::output(Dtype::Index, 1, 1));
            let a = a.padded(dtype);
            run(Svd { a: a.operand, s: s.operand, vectors, info: info.operand });
            a.read();
            assert_eq!(info.indices(), [0]);
            s.read()
        };
        for cols in [n, m] {
            let (u, vh) = (Stored::output(dtype, m, cols), Stored::output(dtype, n, n));
            let s = values(Some((u.operand, vh.operand)));
            let (u, vh) = (u.read(), vh.read());
            assert!(s.data.is_sorted_by_key(|x| -x.re) && s.at(n - 1, 0).re >= 0.0);
            u.assert_orthonormal(dtype);
            vh.assert_orthonormal(dtype);
            Dense::new(m, n, |i, j| u.at(i, j) * s.at(j, 0)).times(&vh).assert_near(&a, dtype);
            if also_values_alone {
                values(None).assert_near(&s, dtype);
            }
        }
    }
}
