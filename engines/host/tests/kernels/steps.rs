use std::f64::consts::TAU;

use orthant_core::call::{CumSum, Distribution, Random, Scatter, Sort};
use orthant_core::{Dtype, c64, philox};

use crate::array::{Array, Layout::*, READABLE, WRITABLE, entries};
use crate::{DTYPES, SCALARS, run};

#[test]
fn a_scatter_puts_the_last_row_or_adds_all_and_skips_bad_indices() {
    for dtype in DTYPES {
        for (i, layout) in READABLE.into_iter().enumerate() {
            for add in [false, dtype != Dtype::Bool] {
                let from = Array::whole(dtype, [2, 40, 19], layout, 1);
                let indices = Array::whole(Dtype::Index, [2, 40, 1], layout, 2);
                let [to, mut expected] =
                    [(); 2].map(|()| Array::whole(dtype, [2, 7, 19], WRITABLE[i % 5], 3));
                run(Scatter { from: from.operand, indices: indices.operand, add, to: to.operand });
                for at @ [item, row, col] in entries([2, 40, 19]) {
                    if let row @ 0..7 = indices.at([item, row, 0]).re as isize {
                        let target = [item, row as usize, col];
                        expected.set(target, from.at(at) + expected.at(target) * f64::from(add));
                    }
                }
                to.assert_is(|at| expected.at(at), &(layout, add));
            }
        }
    }
}

fn order(keys: &Array, descending: bool) -> Array {
    let order = Array::zeros(Dtype::Index, keys.operand.dims(), Packed);
    run(Sort { keys: keys.operand, descending, order: order.operand });
    order
}

#[test]
fn a_sort_is_stable_in_both_directions() {
    for dtype in [Dtype::F32, Dtype::F64, Dtype::Index] {
        for (dims, layout) in [([2, 50, 3], RowMajor), ([1, 20_000, 1], Scattered)] {
            let keys = Array::whole(dtype, dims, layout, 1);
            for sign in [1, -1] {
                let expected = keys
                    .reals()
                    .chunks(dims[1])
                    .flat_map(|column| {
                        let mut rows: Vec<_> = (0..dims[1]).collect();
                        rows.sort_by_key(|&row| sign * column[row] as i32);
                        rows.into_iter().map(|row| row as f64)
                    })
                    .collect::<Vec<_>>();
                assert_eq!(order(&keys, sign < 0).reals(), expected);
            }
        }
    }
}

#[test]
fn nan_sorts_as_the_largest_and_the_zeros_as_equal() {
    let keys = Array::column(Dtype::F64, &[-f64::NAN, 0.0, f64::INFINITY, -0.0, f64::NAN, -1.0]);
    assert_eq!(order(&keys, false).reals(), [5.0, 1.0, 3.0, 2.0, 0.0, 4.0]);
    assert_eq!(order(&keys, true).reals(), [0.0, 4.0, 2.0, 1.0, 3.0, 5.0]);
}

fn cumsum(from: &Array) -> Array {
    let to = Array::zeros(from.operand.dtype, from.operand.dims(), Scattered);
    run(CumSum { from: from.operand, to: to.operand });
    to
}

#[test]
fn running_sums_go_down_each_column() {
    for dtype in SCALARS.into_iter().chain([Dtype::Index]) {
        for layout in READABLE {
            let x = Array::whole(dtype, [2, 21, 3], layout, 1);
            cumsum(&x).assert_is(|[k, i, j]| (0..=i).map(|i| x.at([k, i, j])).sum(), &layout);
        }
    }
}

#[test]
fn running_sums_do_not_drift_and_keep_infinities() {
    for dtype in [Dtype::F32, Dtype::F64] {
        let x = Array::column(dtype, &vec![0.1; 1 << 16]);
        assert_eq!(cumsum(&x).reals().last(), Some(&(x.at([0; 3]).re * 65536.0)));
        let values = [1.0, f64::INFINITY, f64::INFINITY];
        assert_eq!(cumsum(&Array::column(dtype, &values)).reals(), values);
    }
}

#[test]
fn random_numbers_follow_their_definition_in_any_layout() {
    for dtype in SCALARS {
        for (i, dims) in [[1, 1, 1], [3, 11, 13], [1, 150, 131]].into_iter().enumerate() {
            for distribution in [Distribution::Uniform, Distribution::Normal] {
                let to = Array::zeros(dtype, dims, WRITABLE[i + 2]);
                run(Random { seed: 7, distribution, to: to.operand });
                for (position, z) in (0..).zip(to.values()) {
                    let (expected, tolerance) = if distribution == Distribution::Uniform {
                        let bits = if dtype.real() == Dtype::F32 { 24 } else { 53 };
                        let [u, v] = philox::uniform_pair(7, position, bits);
                        (c64::new(u, v), 0.0)
                    } else {
                        let [u, v] = philox::uniform_pair(7, position, 53);
                        let variance = if dtype.is_complex() { 1.0 } else { 2.0 };
                        let radius = (-variance * (1.0 - u).ln()).sqrt();
                        (c64::from_polar(radius, TAU * v), 8.0 * radius * dtype.epsilon())
                    };
                    let expected = if dtype.is_complex() { expected } else { expected.re.into() };
                    assert!(
                        (z - expected).norm() <= tolerance,
                        "{z} at {position}, not {expected}"
                    );
                }
            }
        }
    }
}
