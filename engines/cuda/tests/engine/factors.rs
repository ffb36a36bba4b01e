//! Factorisations, at sizes that go to cuSOLVER and cuBLAS.

use orthant_core::call::{ApplyQ, Eigh, FormQ, Geqrf, Getrf, Potrf, Svd};
use orthant_core::{Dtype, c64};
use orthant_cuda::Cuda;

use crate::mats::{Mat, Mats, randoms, run};

const N: usize = 35;

fn flags(gpu: &Cuda, items: usize) -> Mats<'_> {
    Mats::output(gpu, Dtype::Index, [items, 1, 1])
}

/// Positive definite, with an exactly real diagonal.
fn definite(dtype: Dtype, items: usize) -> Vec<Mat> {
    let gram =
        |a: &Mat| a.times(&a.adjoint()).map(|i, j, x| if i == j { (x.re + 1.0).into() } else { x });
    randoms(dtype, [items, N, N], 1).iter().map(gram).collect()
}

fn lower(items: &[Mat]) -> Vec<Mat> {
    items.iter().map(|a| a.only(|i, j| i >= j, c64::ZERO)).collect()
}

#[track_caller]
fn assert_orthonormal(q: &Mat, dtype: Dtype) {
    q.adjoint().times(q).assert_near(&Mat::identity(q.cols), dtype);
}

pub fn lu_rebuilds_its_input_past_a_zero_pivot(gpu: &Cuda, dtype: Dtype, items: usize) {
    for [m, n] in [[N, N], [300, 7], [7, N]] {
        for zero in [None, Some(0), Some(5)] {
            let (k, mut input) = (m.min(n), randoms(dtype, [items, m, n], 1));
            input[items - 1] = input[items - 1].only(|_, j| Some(j) != zero, c64::ZERO);
            let (a, perm) =
                (Mats::padded(gpu, dtype, &input), Mats::output(gpu, Dtype::Index, [items, m, 1]));
            let (swaps, info) = (flags(gpu, items), flags(gpu, items));
            run(
                gpu,
                Getrf {
                    a: a.operand,
                    perm: perm.operand,
                    swaps: swaps.operand,
                    info: info.operand,
                },
            );

            let mut right = vec![0; items];
            right[items - 1] = zero.map_or(0, |at| at + 1);
            assert_eq!(info.indices(), right);
            for (item, (lu, perm)) in a.read().iter().zip(perm.indices().chunks_mut(m)).enumerate()
            {
                let l =
                    lu.corner(m, k).map(|i, j, x| if i > j { x } else { f64::from(i == j).into() });
                let u = lu.corner(k, n).only(|i, j| i <= j, c64::ZERO);
                l.times(&u).assert_near(&Mat::new(m, n, |i, j| input[item].at(perm[i], j)), dtype);
                // Pivoting splits a cycle with each swap, as sorting by swaps does.
                let mut count = 0;
                for i in 0..m {
                    while perm[i] != i {
                        perm.swap(i, perm[i]);
                        count += 1;
                    }
                }
                assert_eq!(swaps.indices()[item], count);
            }
        }
    }
}

pub fn cholesky_rebuilds_its_input_or_names_the_pivot(gpu: &Cuda, dtype: Dtype, items: usize) {
    for bad in [None, Some(-1.0), Some(f64::NAN)] {
        let mut input = definite(dtype, items);
        input[0] = input[0].map(|i, j, x| bad.filter(|_| (i, j) == (33, 33)).map_or(x, c64::from));
        let (a, info) = (Mats::padded(gpu, dtype, &lower(&input)), flags(gpu, items));
        run(gpu, Potrf { a: a.operand, info: info.operand });
        for (item, (l, info)) in a.read().iter().zip(info.indices()).enumerate() {
            assert!((0..N).all(|j| (0..j).all(|i| l.at(i, j) == c64::ZERO)));
            if item == 0 && bad.is_some() {
                assert_eq!(info, 34);
            } else {
                assert_eq!(info, 0);
                l.times(&l.adjoint()).assert_near(&input[item], dtype);
            }
        }
    }
}

pub fn qr_rebuilds_its_input_and_keeps_its_reflectors(gpu: &Cuda, dtype: Dtype, items: usize) {
    for [m, n] in [[N, N], [N + 5, 6], [6, N]] {
        let (k, mut input) = (m.min(n), randoms(dtype, [items, m, n], 1));
        input[0] = input[0].only(|_, j| j != 2, c64::ZERO);
        let (a, tau) = (Mats::padded(gpu, dtype, &input), Mats::output(gpu, dtype, [items, k, 1]));
        run(gpu, Geqrf { a: a.operand, tau: tau.operand });
        let factors = a.read();

        let square = |a: &Mat| Mat::new(m, m, |i, j| if j < k { a.at(i, j) } else { c64::ONE });
        let q = Mats::padded(gpu, dtype, &Vec::from_iter(factors.iter().map(square)));
        run(gpu, FormQ { a: q.operand, tau: tau.operand });
        let (b, reflectors) = (Mats::padded(gpu, dtype, &input), a.operand.block(0..m, 0..k));
        let [reduced, restored] = [true, false].map(|adjoint| {
            run(gpu, ApplyQ { reflectors, tau: tau.operand, adjoint, b: b.operand });
            b.read()
        });

        assert_eq!(a.read(), factors);
        for (item, q) in q.read().iter().enumerate() {
            let r = factors[item].only(|i, j| i <= j, c64::ZERO);
            assert!((0..k).all(|i| r.at(i, i).im == 0.0));
            assert_orthonormal(q, dtype);
            q.times(&r).assert_near(&input[item], dtype);
            reduced[item].assert_near(&r, dtype);
            restored[item].assert_near(&input[item], dtype);
        }
    }
}

pub fn eigh_rebuilds_its_input(gpu: &Cuda, dtype: Dtype, items: usize) {
    let input = definite(dtype, items);
    for store in [Mats::packed, Mats::padded] {
        let [(vectors, values), (_, alone)] = [true, false].map(|vectors| {
            let (a, info) = (store(gpu, dtype, &lower(&input)), flags(gpu, items));
            let values = Mats::output(gpu, dtype.real(), [items, N, 1]);
            run(gpu, Eigh { a: a.operand, values: values.operand, vectors, info: info.operand });
            assert_eq!(info.indices(), vec![0; items]);
            (a.read(), values.read())
        });
        for (item, (v, w)) in vectors.iter().zip(&values).enumerate() {
            assert!((0..N).map(|i| w.at(i, 0).re).is_sorted());
            assert_orthonormal(v, dtype);
            v.map(|_, j, x| x * w.at(j, 0)).times(&v.adjoint()).assert_near(&input[item], dtype);
            alone[item].assert_near(w, dtype);
        }
    }
}

pub fn svd_rebuilds_its_input(gpu: &Cuda, dtype: Dtype, items: usize) {
    for [m, n, width] in [[N, N, N], [N + 5, 6, 6], [N + 5, 6, N + 5], [N + 5, 1, 1]] {
        let mut input = randoms(dtype, [items, m, n], 1);
        input[0] = input[0].only(|_, j| j != 2, c64::ZERO);
        let (u, vh) =
            (Mats::output(gpu, dtype, [items, m, width]), Mats::output(gpu, dtype, [items, n, n]));
        let [values, alone] = [Some((u.operand, vh.operand)), None].map(|vectors| {
            let (a, info) = (Mats::padded(gpu, dtype, &input), flags(gpu, items));
            let s = Mats::output(gpu, dtype.real(), [items, n, 1]);
            run(gpu, Svd { a: a.operand, s: s.operand, vectors, info: info.operand });
            assert_eq!(info.indices(), vec![0; items]);
            s.read()
        });
        for (item, (u, vh)) in u.read().iter().zip(vh.read()).enumerate() {
            let s = &values[item];
            assert!((0..n).rev().map(|i| s.at(i, 0).re).is_sorted() && s.at(n - 1, 0).re >= 0.0);
            assert_orthonormal(u, dtype);
            assert_orthonormal(&vh, dtype);
            u.corner(m, n)
                .map(|_, j, x| x * s.at(j, 0))
                .times(&vh)
                .assert_near(&input[item], dtype);
            alone[item].assert_near(s, dtype);
        }
    }
}
