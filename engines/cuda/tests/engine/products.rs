//! Products and triangular solves, at sizes that go to cuBLAS.

use orthant_core::call::{Gemm, Herk, Triangular, TriangularOp};
use orthant_core::{Diag, Dtype, Region, Side, Trans, Uplo, c64};
use orthant_cuda::Cuda;

use crate::mats::{Mat, Mats, NAN, randoms, run};

const LAYOUTS: [Trans; 3] = [Trans::No, Trans::Transpose, Trans::Adjoint];

fn laid_out<'a>(gpu: &'a Cuda, dtype: Dtype, items: &[Mat], layout: Trans) -> Mats<'a> {
    let store = |a: &Mat| match layout {
        Trans::No => a.clone(),
        Trans::Transpose => a.adjoint().map(|_, _, x| x.conj()),
        Trans::Adjoint => a.adjoint(),
    };
    let mut mats = Mats::padded(gpu, dtype, &Vec::from_iter(items.iter().map(store)));
    mats.operand = match layout {
        Trans::No => mats.operand,
        Trans::Transpose => mats.operand.t(),
        Trans::Adjoint => mats.operand.t().conjugate(),
    };
    mats
}

fn inside(region: Region, i: usize, j: usize) -> bool {
    region.rows_in(j, usize::MAX).contains(&i)
}

pub fn gemm_takes_each_layout(gpu: &Cuda, dtype: Dtype, items: usize) {
    let alpha = c64::new(2.0, f64::from(dtype.is_complex()));
    for [m, k, n] in [[35, 7, 5], [35, 7, 1], [1, 35, 5], [1, 35, 1], [35, 1, 5], [35, 1, 1]] {
        let (a, b) = (randoms(dtype, [items, m, k], 1), randoms(dtype, [items, k, n], 2));
        let old = randoms(dtype, [items, m, n], 3);
        for case in 0..18 {
            let (left, right, beta) = (LAYOUTS[case % 3], LAYOUTS[case / 3 % 3], (case / 9) as f64);
            let (on_a, on_b) = (laid_out(gpu, dtype, &a, left), laid_out(gpu, dtype, &b, right));
            let start = Vec::from_iter(old.iter().map(|c| c.only(|_, _| beta != 0.0, NAN)));
            let c = Mats::padded(gpu, dtype, &start);
            run(
                gpu,
                Gemm { alpha, a: on_a.operand, b: on_b.operand, beta: beta.into(), c: c.operand },
            );
            for (item, c) in c.read().iter().enumerate() {
                let right =
                    a[item].times(&b[item]).map(|i, j, x| alpha * x + beta * old[item].at(i, j));
                c.assert_near(&right, dtype);
            }
        }
    }
}

pub fn the_last_of_70_000_items_is_multiplied(gpu: &Cuda) {
    let (items, k, dtype) = (70_000, 40, Dtype::F32);
    let rows = Vec::from_iter((0..items).map(|item| Mat::new(1, k, |_, _| (item as f64).into())));
    let rows = Mats::packed(gpu, dtype, &rows);
    let ones = Mats::packed(gpu, dtype, &[Mat::new(k, 1, |_, _| c64::ONE)]);
    let (b, sums) =
        (ones.operand.broadcast([items, k, 1]), Mats::output(gpu, dtype, [items, 1, 1]));
    run(gpu, Gemm { alpha: c64::ONE, a: rows.operand, b, beta: c64::ZERO, c: sums.operand });
    assert!(sums.indices().into_iter().eq((0..items).map(|item| item * k)));
}

pub fn herk_writes_one_triangle(gpu: &Cuda, dtype: Dtype, items: usize) {
    for [n, k] in [[35, 6], [3, 4100], [1, 40], [35, 1]] {
        let (a, old) = (randoms(dtype, [items, n, k], 1), randoms(dtype, [items, n, n], 2));
        for case in 0..8 {
            let (uplo, beta) = ([Uplo::Lower, Uplo::Upper][case % 2], (case / 4) as f64 / 2.0);
            let written = |i, j| inside(Region::triangle(uplo, Diag::Stored), i, j);
            let on_a = laid_out(gpu, dtype, &a, [Trans::No, Trans::Adjoint][case / 2 % 2]);
            let start = old.iter().map(|c| c.only(|i, j| beta != 0.0 || !written(i, j), NAN));
            let c = Mats::padded(gpu, dtype, &Vec::from_iter(start));
            run(gpu, Herk { alpha: 2.0, a: on_a.operand, beta, c: c.operand, uplo });
            for ((c, a), old) in c.read().iter().zip(&a).zip(&old) {
                let right =
                    a.times(&a.adjoint()).map(|i, j, x| match 2.0 * x + beta * old.at(i, j) {
                        sum if i == j => sum.re.into(),
                        sum if written(i, j) => sum,
                        _ => old.at(i, j),
                    });
                c.assert_near(&right, dtype);
                assert!((0..n).all(|i| c.at(i, i).im == 0.0));
            }
        }
    }
}

pub fn triangular_calls_read_one_triangle(gpu: &Cuda, dtype: Dtype, items: usize) {
    let n = 34;
    let dominant = |a: &Mat| a.map(|i, j, x| x / 16.0 + f64::from(i == j));
    let full = Vec::from_iter(randoms(dtype, [items, n, n], 1).iter().map(dominant));
    for case in 0..96 {
        let bit = |which: usize| case >> which & 1;
        let op = [TriangularOp::Solve, TriangularOp::Multiply][bit(0)];
        let (side, uplo) = ([Side::Left, Side::Right][bit(1)], [Uplo::Lower, Uplo::Upper][bit(2)]);
        let (diag, sides) = ([Diag::Stored, Diag::Unit][bit(3)], [1, 2][bit(4)]);
        let read = |i, j| inside(Region::triangle(uplo, diag), i, j);
        let stored = Vec::from_iter(full.iter().map(|a| a.only(read, NAN)));
        let a = laid_out(gpu, dtype, &stored, LAYOUTS[case >> 5]);
        let b = randoms(
            dtype,
            if side == Side::Left { [items, n, sides] } else { [items, sides, n] },
            2,
        );
        let x = Mats::padded(gpu, dtype, &b);
        run(gpu, Triangular { op, side, a: a.operand, uplo, diag, b: x.operand });
        for ((x, b), a) in x.read().iter().zip(&b).zip(&full) {
            let a = a.map(|i, j, x| if read(i, j) { x } else { f64::from(i == j).into() });
            let (factor, product) = if op == TriangularOp::Solve { (x, b) } else { (b, x) };
            let right = if side == Side::Left { a.times(factor) } else { factor.times(&a) };
            product.assert_near(&right, dtype);
        }
    }
}
