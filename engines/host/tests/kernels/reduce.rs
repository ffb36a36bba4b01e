use orthant_core::call::{Over, Reduce};
use orthant_core::{Dtype, c64};
use orthant_host::Host;

use crate::array::{Array, Layout::*, READABLE, WRITABLE};
use crate::{DTYPES, ONE_THREAD, Program, SHAPES, THREE_THREADS, run_on};

const OVERS: [Over; 3] = [Over::Item, Over::EachRow, Over::EachCol];

fn reduce_on(host: &Host, x: &Array, reduce: Reduce, over: Over) -> Array {
    let (dtype, dims) = (reduce.result(x.operand.dtype).unwrap(), x.operand.dims());
    let out = Array::zeros(dtype, over.result(dims), WRITABLE[dims[1] % WRITABLE.len()]);
    let mut program = Program::default();
    program.load(x.operand);
    run_on(host, program.reduce(reduce, over, out.operand));
    out
}

fn reduce_all(dtype: Dtype, values: &[f64], reduce: Reduce) -> f64 {
    reduce_on(&THREE_THREADS, &Array::column(dtype, values), reduce, Over::Item).reals()[0]
}

/// The values that make up one result, by position.
fn group(x: &Array, over: Over, [item, i, _]: [usize; 3]) -> Vec<c64> {
    let [_, rows, cols] = x.operand.dims();
    match over {
        Over::Item => (0..rows * cols).map(|at| x.at([item, at % rows, at / rows])).collect(),
        Over::EachRow => (0..cols).map(|col| x.at([item, i, col])).collect(),
        Over::EachCol => (0..rows).map(|row| x.at([item, row, i])).collect(),
    }
}

fn plainly(reduce: Reduce, values: &[c64], dtype: Dtype) -> c64 {
    let first = |sign: f64| {
        (0..values.len())
            .fold(0, |at, i| if sign * values[i].re > sign * values[at].re { i } else { at })
    };
    let norm = values.iter().map(c64::norm_sqr).sum::<f64>().sqrt();
    match reduce {
        Reduce::Sum => values.iter().sum(),
        Reduce::Product => values.iter().product(),
        Reduce::Norm if dtype.real() == Dtype::F32 => f64::from(norm as f32).into(),
        Reduce::Norm => norm.into(),
        Reduce::Min => values[first(-1.0)],
        Reduce::Max => values[first(1.0)],
        Reduce::ArgMin => (first(-1.0) as f64).into(),
        Reduce::ArgMax => (first(1.0) as f64).into(),
    }
}

#[test]
fn reductions_match_plain_loops_in_any_layout() {
    use Reduce::*;
    for (i, dims) in SHAPES.into_iter().enumerate() {
        for (j, layout) in READABLE.into_iter().enumerate() {
            let dtype = DTYPES[(i + j) % DTYPES.len()];
            let x = Array::whole(dtype, dims, layout, 1);
            let units = Array::from_fn(dtype, dims, layout, |at| match x.at(at).re {
                3.0.. if dtype.is_complex() => c64::I,
                ..0.0 => -c64::ONE,
                _ => c64::ONE,
            });
            for reduce in [Sum, Product, Norm, Min, Max, ArgMin, ArgMax] {
                let x = if reduce == Product { &units } else { &x };
                for over in OVERS.into_iter().filter(|_| reduce.result(dtype).is_some()) {
                    let expected = |at| plainly(reduce, &group(x, over, at), dtype);
                    reduce_on(&ONE_THREAD, x, reduce, over)
                        .assert_is(expected, &(reduce, over, x.operand));
                }
            }
        }
    }
}

#[test]
fn large_reductions_are_right_and_have_the_same_bits_on_any_threads() {
    for (dims, layout) in
        [([1, 100_000, 3], Packed), ([1, 500, 601], RowMajor), ([2, 20, 14_000], Padded)]
    {
        let x = Array::random(Dtype::F64, dims, layout, 1);
        for reduce in [Reduce::Sum, Reduce::Norm, Reduce::ArgMax] {
            for over in OVERS {
                let alone = reduce_on(&ONE_THREAD, &x, reduce, over);
                let last = over.result(dims).map(|len| len - 1);
                let expected = plainly(reduce, &group(&x, over, last), Dtype::F64);
                assert!((alone.at(last) - expected).norm() < 1e-9, "{reduce:?} {over:?}");
                reduce_on(&THREE_THREADS, &x, reduce, over)
                    .assert_is(|at| alone.at(at), &(reduce, over));
            }
        }
    }
}

#[test]
fn the_error_of_a_sum_does_not_grow_with_the_count() {
    for dtype in [Dtype::F32, Dtype::F64] {
        for (dims, over) in [([1, 400_000, 1], Over::Item), ([1, 16, 30_000], Over::EachRow)] {
            let x = Array::from_fn(dtype, dims, Packed, |_| 0.1.into());
            let exact = x.at([0; 3]).re * dims[1].max(dims[2]) as f64;
            let sum = reduce_on(&ONE_THREAD, &x, Reduce::Sum, over).reals()[0];
            assert!((sum / exact - 1.0).abs() <= 4.0 * dtype.epsilon(), "{dtype} {over:?}: {sum}");
        }
    }
}

#[test]
fn a_norm_is_out_of_range_only_if_the_result_is() {
    let scales = [1.0, 2.0_f64.powi(1020), 0.0, 2.0_f64.powi(-600), f64::from_bits(1)];
    let x = Array::from_fn(Dtype::F64, [1, 20, 2], Packed, |[_, i, j]| {
        (scales[i % 5] * [3.0, -4.0][j]).into()
    });
    reduce_on(&ONE_THREAD, &x, Reduce::Norm, Over::EachRow)
        .assert_is(|at| (5.0 * scales[at[1] % 5]).into(), &());
    for scale in [2.0_f64.powi(120), 0.5_f64.powi(140)] {
        assert_eq!(reduce_all(Dtype::F32, &[3.0 * scale, 4.0 * scale], Reduce::Norm), 5.0 * scale);
    }
    assert_eq!(reduce_all(Dtype::F64, &[f64::MAX, f64::MAX], Reduce::Norm), f64::INFINITY);
}

#[test]
fn nan_wins_wherever_it_lies() {
    for at in [0, 15, 16, 511, 512, 1029] {
        let mut values = vec![1.0; 1031];
        (values[5], values[at], values[1030]) = (f64::INFINITY, f64::NAN, f64::NAN);
        let rows = Array::from_fn(Dtype::F64, [1, 17, 1031], Packed, |at| values[at[2]].into());
        for reduce in [Reduce::Sum, Reduce::Norm, Reduce::Min, Reduce::Max] {
            assert!(reduce_all(Dtype::F32, &values[..1030], reduce).is_nan());
            assert!(reduce_on(&ONE_THREAD, &rows, reduce, Over::EachRow).reals()[16].is_nan());
        }
        for reduce in [Reduce::ArgMin, Reduce::ArgMax] {
            assert_eq!(reduce_all(Dtype::F32, &values, reduce), at as f64);
            assert_eq!(
                reduce_on(&ONE_THREAD, &rows, reduce, Over::EachRow).reals(),
                [at as f64; 17]
            );
        }
    }
}

#[test]
fn infinities_are_kept() {
    let values = [1.0, f64::INFINITY, 2.0];
    assert_eq!(reduce_all(Dtype::F64, &values, Reduce::Sum), f64::INFINITY);
    assert_eq!(reduce_all(Dtype::F64, &values, Reduce::Norm), f64::INFINITY);
    assert_eq!(reduce_all(Dtype::F64, &[f64::INFINITY; 40], Reduce::ArgMin), 0.0);
}
