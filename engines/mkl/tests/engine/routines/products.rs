use orthant_core::call::{Gemm, Herk, Triangular, TriangularOp};
use orthant_core::{Diag, Dtype, Operand, Region, Side, Trans, Uplo, c64};

use super::Test;
use super::matrices::{Dense, NAN, Stored, run};

pub const TESTS: &[Test] = &[
    ("gemm_takes_every_layout_and_vector_shape", gemm),
    ("gemm_propagates_nan_even_times_zero", nan_times_zero),
    ("herk_writes_one_triangle_with_a_real_diagonal", herk),
    ("triangular_solves_and_products_read_one_triangle", triangular),
];

const FLAGS: [Trans; 3] = [Trans::No, Trans::Transpose, Trans::Adjoint];

/// An operand with the entries of `a` that BLAS reaches through the flag, and its memory.
fn laid_out(a: &Dense, dtype: Dtype, trans: Trans, padded: bool) -> (Operand, Stored) {
    let stored = match trans {
        Trans::No => a.clone(),
        Trans::Transpose => a.adjoint().map(|_, _, x| x.conj()),
        Trans::Adjoint => a.adjoint(),
    };
    let stored = if padded { stored.padded(dtype) } else { stored.packed(dtype) };
    let operand = match trans {
        Trans::No => stored.operand,
        Trans::Transpose => stored.operand.t(),
        Trans::Adjoint => stored.operand.t().conjugate(),
    };
    (operand, stored)
}

fn gemm(dtype: Dtype) {
    let alpha = c64::new(1.5, if dtype.is_complex() { -0.5 } else { 0.0 });
    let sides = [1, 2, 19];
    for (m, n, k) in (0..27).map(|i| (sides[i % 3], sides[i / 3 % 3], sides[i / 9])) {
        let (a, b) = (Dense::random(dtype, m, k, 1), Dense::random(dtype, k, n, 2));
        let (start, product) = (Dense::random(dtype, m, n, 3), a.times(&b));
        for case in 0..36 {
            let (ta, tb, padded) = (FLAGS[case % 3], FLAGS[case / 3 % 3], case / 9 % 2 == 0);
            let beta = if case < 18 { c64::ZERO } else { alpha.conj() };
            let c = start.map(|_, _, x| if beta == c64::ZERO { NAN } else { x }).padded(dtype);
            let (a, b) = (laid_out(&a, dtype, ta, padded), laid_out(&b, dtype, tb, padded));
            run(Gemm { alpha, a: a.0, b: b.0, beta, c: c.operand });
            c.read().assert_near(&product.map(|i, j, x| alpha * x + beta * start.at(i, j)), dtype);
        }
    }
}

fn nan_times_zero(dtype: Dtype) {
    for (m, n) in [(1, 1), (9, 1), (1, 9), (9, 9)] {
        for (left, right) in [(NAN, c64::ZERO), (c64::ZERO, NAN)] {
            let a = Dense::new(m, 5, |_, _| left).packed(dtype);
            let b = Dense::new(5, n, |_, _| right).packed(dtype);
            let c = Dense::random(dtype, m, n, 1).packed(dtype);
            run(Gemm {
                alpha: c64::ONE,
                a: a.operand,
                b: b.operand,
                beta: c64::ZERO,
                c: c.operand,
            });
            assert!(c.read().data.iter().all(|x| x.is_nan()), "{m}×{n}");
        }
    }
}

fn herk(dtype: Dtype) {
    for (n, k) in [(1, 1), (1, 7), (7, 1), (33, 20)] {
        let (a, start) = (Dense::random(dtype, n, k, 1), Dense::random(dtype, n, n, 2));
        let gram = a.times(&a.adjoint());
        for (trans, uplo, beta) in [
            (Trans::No, Uplo::Lower, 0.0),
            (Trans::No, Uplo::Upper, 1.0),
            (Trans::Adjoint, Uplo::Lower, 0.5),
            (Trans::Adjoint, Uplo::Upper, 0.0),
        ] {
            let (a, c) = (laid_out(&a, dtype, trans, true), start.padded(dtype));
            run(Herk { alpha: 2.0, a: a.0, beta, c: c.operand, uplo });
            let inside = |i, j| Region::triangle(uplo, Diag::Stored).rows_in(j, n).contains(&i);
            let (c, sum) = (c.read(), start.map(|i, j, x| 2.0 * gram.at(i, j) + beta * x));
            let sum = sum.map(|i, j, x| if i == j { x.re.into() } else { x });
            c.part(n, n, inside).assert_near(&sum.part(n, n, inside), dtype);
            assert_eq!(c.part(n, n, |i, j| !inside(i, j)), start.part(n, n, |i, j| !inside(i, j)));
            assert!((0..n).all(|i| c.at(i, i).im == 0.0));
        }
    }
}

fn triangular(dtype: Dtype) {
    for ((m, n), case) in
        [(1, 1), (9, 1), (1, 9), (21, 34)].into_iter().flat_map(|s| (0..24).map(move |c| (s, c)))
    {
        let side = [Side::Left, Side::Right][case % 2];
        let uplo = [Uplo::Lower, Uplo::Upper][case / 2 % 2];
        let diag = [Diag::Stored, Diag::Unit][case / 4 % 2];
        let order = if side == Side::Left { m } else { n };
        let stored = |i, j| Region::triangle(uplo, diag).rows_in(j, order).contains(&i);
        let a = Dense::random(dtype, order, order, 1).map(|i, j, x| match (stored(i, j), i == j) {
            (true, true) => x + 2.0,
            (true, false) => x / 8.0,
            (false, unit) => f64::from(unit).into(),
        });
        let poisoned = a.map(|i, j, x| if stored(i, j) { x } else { NAN });
        let (operand, _memory) = laid_out(&poisoned, dtype, FLAGS[case / 8], true);
        let start = Dense::random(dtype, m, n, 2);
        let b = start.padded(dtype);
        run(Triangular { op: TriangularOp::Multiply, side, a: operand, uplo, diag, b: b.operand });
        let product = if side == Side::Left { a.times(&start) } else { start.times(&a) };
        b.read().assert_near(&product, dtype);
        run(Triangular { op: TriangularOp::Solve, side, a: operand, uplo, diag, b: b.operand });
        b.read().assert_near(&start, dtype);
    }
}
