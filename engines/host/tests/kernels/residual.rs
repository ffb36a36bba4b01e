use orthant_core::call::Residual;
use orthant_core::{Dtype, c64};

use crate::array::{Array, Layout::*, READABLE};
use crate::{SCALARS, run};

fn residual(a: &Array, x: &Array, b: Option<&Array>, r: Option<&Array>) -> Array {
    let (a, x) = (a.operand, x.operand);
    let out = Array::zeros(a.dtype, [a.items, a.rows, x.cols], Padded);
    run(Residual { a, x, b: b.map(|b| b.operand), r: r.map(|r| r.operand), out: out.operand });
    out
}

#[test]
fn a_residual_matches_plain_loops_in_any_layout() {
    for [items, m, k, n] in
        [[1, 1, 1, 1], [5, 4, 3, 2], [1, 515, 7, 2], [2, 9, 530, 1], [1, 2, 33, 3]]
    {
        for (i, layout) in READABLE.into_iter().enumerate() {
            for dtype in SCALARS {
                let a = Array::whole(dtype, [items, m, k], layout, 1);
                let x = Array::whole(dtype, [items, k, n], READABLE[(i + k) % READABLE.len()], 2);
                let [b, r] = [3, 4].map(|seed| Array::whole(dtype, [items, m, n], layout, seed));
                let product = |[t, i, j]: [usize; 3]| {
                    (0..k).map(|l| a.at([t, i, l]) * x.at([t, l, j])).sum::<c64>()
                };
                residual(&a, &x, None, None).assert_is(|at| -product(at), &layout);
                residual(&a, &x, Some(&b), Some(&r))
                    .assert_is(|at| b.at(at) - r.at(at) - product(at), &layout);
            }
        }
    }
}

#[test]
fn a_residual_keeps_the_digits_that_cancel() {
    for dtype in SCALARS {
        for layout in [Packed, Adjoint] {
            // Each product is 1 − 64ε², which rounds to 1.
            let eps = dtype.epsilon();
            for k in [20, 40] {
                let a = Array::from_fn(dtype, [1, 5, k], layout, |_| (1.0 + 8.0 * eps).into());
                let x = Array::from_fn(dtype, [1, k, 1], Packed, |_| (1.0 - 8.0 * eps).into());
                let b = Array::column(dtype, &[k as f64; 5]);
                residual(&a, &x, Some(&b), None)
                    .assert_is(|_| (64.0 * eps * eps * k as f64).into(), &layout);
            }
        }
    }
}

#[test]
fn products_that_overflow_do_not_spoil_a_finite_residual() {
    let huge = 2.0_f64.powi(1020);
    let a = Array::from_fn(Dtype::F64, [1, 1, 3], Packed, |at| [huge, -huge, 2.0][at[2]].into());
    let b = Array::column(Dtype::F64, &[7.0]);
    let of = |x: [f64; 3]| residual(&a, &Array::column(Dtype::F64, &x), Some(&b), None).reals()[0];
    assert_eq!(of([64.0, 64.0, 1.0]), 5.0);
    assert_eq!(of([64.0, 0.0, 1.0]), f64::NEG_INFINITY);
    assert!(of([1.0, 1.0, f64::NAN]).is_nan());
}
