use std::f64::consts::{LN_10, PI};
use std::{fs, io};

use orthant_core::Dtype;
use orthant_core::call::Unary::{self, *};
use orthant_host::Routines;
use orthant_mkl::Mkl;

use super::Test;
use super::matrices::Dense;

pub const TESTS: &[Test] = &[
    ("vector_functions_are_accurate_and_keep_the_edge_values_of_c99", elementary),
    ("special_vector_functions_have_their_tabulated_values", special),
    ("vector_functions_leave_errno_alone", errno),
];

/// The function applied in place, if MKL offers it on this CPU.
fn apply(function: Unary, dtype: Dtype, x: &[f64]) -> Option<Vec<f64>> {
    let function = Mkl::load().unwrap().vector_function(function, dtype)?;
    let stored = Dense::new(x.len(), 1, |i, _| x[i].into()).padded(dtype);
    // SAFETY: the column has that many entries of that type.
    unsafe { function(x.len(), stored.operand.ptr, stored.operand.ptr) };
    Some(stored.read().data.iter().map(|y| y.re).collect())
}

fn check(function: Unary, dtype: Dtype, pairs: &[(f64, f64)]) {
    let x: Vec<_> = pairs.iter().map(|pair| pair.0).collect();
    for (y, &(x, exact)) in apply(function, dtype, &x).into_iter().flatten().zip(pairs) {
        let same = if exact == 0.0 || exact.is_infinite() {
            y.to_bits() == exact.to_bits()
        } else {
            y.is_nan() && exact.is_nan() || (y - exact).abs() <= 4.0 * dtype.epsilon() * exact.abs()
        };
        assert!(same, "{function:?}({x:e}) is {y:e}, not {exact:e}");
    }
}

const INF: f64 = f64::INFINITY;

fn elementary(dtype: Dtype) {
    type Reference = fn(f64) -> f64;
    let functions: [(Unary, Reference); 18] = [
        (Tan, f64::tan),
        (Asin, f64::asin),
        (Acos, f64::acos),
        (Atan, f64::atan),
        (Sinh, f64::sinh),
        (Cosh, f64::cosh),
        (Asinh, f64::asinh),
        (Acosh, f64::acosh),
        (Atanh, f64::atanh),
        (Exp2, f64::exp2),
        (Exp10, |x| 10_f64.powf(x)),
        (Expm1, f64::exp_m1),
        (Log2, f64::log2),
        (Log10, |x| x.ln() / LN_10),
        (Ln1p, f64::ln_1p),
        (Cbrt, f64::cbrt),
        (InvCbrt, |x| x.cbrt().recip()),
        (Pow2o3, |x| x.cbrt().powi(2)),
    ];
    let edges = [-0.0, INF, -INF, f64::NAN];
    let x: Vec<_> = (-40..=40).map(|i| f64::from(i) / 8.0).chain(edges).collect();
    for (function, exact) in functions {
        check(function, dtype, &x.iter().map(|&x| (x, exact(x))).collect::<Vec<_>>());
    }
    let subnormal = if dtype == Dtype::F32 { f32::from_bits(8).into() } else { f64::from_bits(8) };
    assert_eq!(apply(Atan, dtype, &[subnormal]), Some(vec![subnormal]));
}

fn special(dtype: Dtype) {
    let (nan, root_pi) = (f64::NAN, PI.sqrt());
    check(Erf, dtype, &[(0.5, 0.520_499_877_813_046_5), (-0.0, -0.0), (-INF, -1.0)]);
    check(Erfc, dtype, &[(2.0, 4.677_734_981_047_266e-3), (INF, 0.0), (-INF, 2.0)]);
    check(ErfInv, dtype, &[(0.5, 0.476_936_276_204_469_9), (-1.0, -INF), (2.0, nan)]);
    check(ErfcInv, dtype, &[(0.5, 0.476_936_276_204_469_9), (0.0, INF), (2.0, -INF)]);
    check(NormCdf, dtype, &[(1.0, 0.841_344_746_068_542_9), (-INF, 0.0), (INF, 1.0)]);
    check(NormCdfInv, dtype, &[(0.75, 0.674_489_750_196_081_7), (0.0, -INF), (1.0, INF)]);
    check(Gamma, dtype, &[(0.5, root_pi), (6.0, 120.0), (-0.0, -INF), (-1.0, nan), (200.0, INF)]);
    check(LnGamma, dtype, &[(-0.5, (2.0 * root_pi).ln()), (1.0, 0.0), (-1.0, INF)]);
}

fn errno(dtype: Dtype) {
    apply(Asin, dtype, &[0.0]).unwrap();
    let before = fs::metadata("").unwrap_err().raw_os_error();
    assert!(apply(Asin, dtype, &[2.0]).unwrap()[0].is_nan());
    assert_eq!(io::Error::last_os_error().raw_os_error(), before);
}
