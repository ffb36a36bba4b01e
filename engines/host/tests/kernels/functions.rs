use orthant_core::call::{Binary, Unary};
use orthant_core::{Dtype, Region, c64};

use crate::array::{Array, Layout::Packed};
use crate::{Program, run};

fn apply(dtype: Dtype, args: &[&[c64]], last: impl Fn(&mut Program) -> u8) -> Vec<c64> {
    let mut program = Program::default();
    let args: Vec<_> = args.iter().map(|values| Array::column(dtype, values)).collect();
    args.iter().for_each(|x| _ = program.load(x.operand));
    let last = last(&mut program);
    let out = Array::zeros(program.dtype(last), args[0].operand.dims(), Packed);
    run(program.store(Region::All, out.operand));
    out.values()
}

fn unary(f: Unary, dtype: Dtype, x: impl Into<c64>) -> c64 {
    apply(dtype, &[&[x.into()]], |p| p.unary(f, 0))[0]
}

fn binary(f: Binary, dtype: Dtype, x: impl Into<c64>, y: impl Into<c64>) -> c64 {
    apply(dtype, &[&[x.into()], &[y.into()]], |p| p.binary(f, 0, 1))[0]
}

/// The error of `got`, as the head of the table defines it.
fn ulps(got: c64, expected: c64, dtype: Dtype) -> f64 {
    let single = dtype.real() == Dtype::F32;
    let round = |x: f64| if single { f64::from(x as f32) } else { x };
    let (got, expected) = ([got.re, got.im], [expected.re, expected.im].map(round));
    let least = if single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let size = expected.iter().filter(|x| x.is_finite()).fold(least, |size, x| size.max(x.abs()));
    let ulp = f64::from_bits(size.to_bits() >> 52 << 52) * dtype.epsilon();
    let error = |i: usize| match (got[i], expected[i]) {
        (x, y) if x.is_nan() && y.is_nan() => 0.0,
        (x, y) if x.is_infinite() && (x == y || (x == -y && expected[1 - i].is_nan())) => 0.0,
        (x, y) if dtype.is_real() && x.is_sign_negative() != y.is_sign_negative() => f64::INFINITY,
        (x, y) => ((x - y).abs() / ulp).min(f64::INFINITY),
    };
    error(0).max(error(1))
}

#[test]
fn functions_keep_their_bounds_on_the_reference_values() {
    use Unary::*;
    #[rustfmt::skip]
    let unary = [
        Recip, Sqrt, InvSqrt, Exp, Exp2, Exp10, Expm1, Ln, Log2, Log10, Ln1p, Sin, Cos, Tan, Asin,
        Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Sign, Abs, Arg, Cbrt, InvCbrt, Pow2o3,
        Pow3o2, Erf, Erfc, ErfInv, ErfcInv, NormCdf, NormCdfInv, Gamma, LnGamma, Sigmoid, Floor,
        Ceil, Trunc, Round, Fract,
    ];
    let binary =
        [Binary::Div, Binary::Pow, Binary::Atan2, Binary::Hypot, Binary::Rem, Binary::Remainder];
    let table = include_str!("../../../../tests/data/functions.txt");
    let mut failures = Vec::new();
    for section in table.split("\n@ ").skip(1) {
        let (head, cases) = section.split_once('\n').unwrap();
        let (name, field) = head.split_once(' ').unwrap();
        let (dtypes, parts, bound) = match (field, name) {
            ("real", "Gamma") => ([Dtype::F32, Dtype::F64], 1, 8.0),
            ("real", _) => ([Dtype::F32, Dtype::F64], 1, 3.0),
            _ => ([Dtype::C32, Dtype::C64], 2, 6.0),
        };
        let number = |parts: &[f64]| c64::new(parts[0], parts.get(1).copied().unwrap_or(0.0));
        for case in cases.lines() {
            let (args, value) = case.split_once(" = ").unwrap();
            let args: Vec<f64> =
                args.split(' ').map(|x| x.parse::<f32>().unwrap().into()).collect();
            let value: Vec<f64> = value.split(' ').map(|x| x.parse().unwrap()).collect();
            // Enough copies to pass through both the vector loop and its remainder.
            let args: Vec<_> = args.chunks(parts).map(|parts| [number(parts); 67]).collect();
            for dtype in dtypes {
                let got =
                    apply(dtype, &args.iter().map(|x| &x[..]).collect::<Vec<_>>(), |p| match unary
                        .iter()
                        .find(|f| format!("{f:?}") == name)
                    {
                        Some(&f) => p.unary(f, 0),
                        None => p.binary(
                            *binary.iter().find(|f| format!("{f:?}") == name).unwrap(),
                            0,
                            1,
                        ),
                    });
                if let Some(got) = got.iter().find(|&&got| ulps(got, number(&value), dtype) > bound)
                {
                    failures.push(format!("{name} in {dtype}: {case}, not {got:e}"));
                }
            }
        }
    }
    assert!(table.contains("\n@ ") && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn complex_functions_span_the_range_of_f64() {
    for scale in [2.0_f64.powi(1020), f64::from_bits(4)] {
        let z = c64::new(3.0, 4.0) * scale;
        assert_eq!(unary(Unary::Abs, Dtype::C64, z).re, 5.0 * scale);
        assert_eq!(unary(Unary::Sign, Dtype::C64, z), c64::new(0.6, 0.8));
        assert_eq!(unary(Unary::Sqrt, Dtype::C64, z), c64::new(2.0, 1.0) * scale.sqrt());
        assert!((unary(Unary::Ln, Dtype::C64, z).re - 5.0_f64.ln() - scale.ln()).abs() < 1e-12);
        assert_eq!(
            binary(Binary::Div, Dtype::C64, z, c64::new(2.0, 1.0) * scale),
            c64::new(2.0, 1.0)
        );
    }
    let largest = c64::new(f64::MAX, f64::MAX);
    assert_eq!(binary(Binary::Div, Dtype::C64, largest, largest), c64::ONE);
    assert_eq!(binary(Binary::Div, Dtype::C64, largest, c64::new(1.0, f64::INFINITY)), c64::ZERO);
    assert_eq!(binary(Binary::Div, Dtype::C64, 1.0, 0.0).re, f64::INFINITY);
}

#[test]
fn exponents_are_exact_and_scaling_by_them_rounds_once() {
    for (dtype, least) in [(Dtype::F32, -149.0), (Dtype::F64, -1074.0)] {
        let tiny = f64::exp2(least);
        assert_eq!(unary(Unary::Exponent, dtype, -7.0 * tiny).re, least + 2.0);
        assert_eq!(unary(Unary::Exponent, dtype.complex(), c64::new(1.0, -15.0)).re, 3.0);
        for x in [0.0, f64::INFINITY, f64::NAN] {
            assert_eq!(unary(Unary::Exponent, dtype, x).re, 0.0);
        }
        let cases = [
            (3.0, 4.0, 48.0),
            (tiny, -least, 1.0),
            (1.25, least + 1.0, 2.0 * tiny),
            (0.0, 1e30, 0.0),
            (tiny, 1e30, f64::INFINITY),
        ];
        for (x, k, expected) in cases {
            assert_eq!(binary(Binary::Ldexp, dtype, x, k).re, expected);
        }
    }
}

#[test]
fn min_and_max_keep_nan_and_their_f_forms_drop_it() {
    for (x, y) in [(f64::NAN, 2.0), (2.0, f64::NAN)] {
        assert!(binary(Binary::Min, Dtype::F64, x, y).is_nan());
        assert!(binary(Binary::Max, Dtype::F32, x, y).is_nan());
        assert_eq!(binary(Binary::FMin, Dtype::F32, x, y).re, 2.0);
        assert_eq!(binary(Binary::FMax, Dtype::F64, x, y).re, 2.0);
    }
}

#[test]
fn index_arithmetic_never_traps() {
    let least = isize::MIN as f64;
    assert_eq!(binary(Binary::Div, Dtype::Index, least, -1.0).re, least);
    assert_eq!(binary(Binary::Rem, Dtype::Index, least, -1.0).re, 0.0);
    assert_eq!(binary(Binary::Div, Dtype::Index, 7.0, 0.0).re, 0.0);
    assert_eq!(binary(Binary::Rem, Dtype::Index, 7.0, 0.0).re, 0.0);
    assert_eq!(binary(Binary::Add, Dtype::Index, least, least).re, 0.0);
}
