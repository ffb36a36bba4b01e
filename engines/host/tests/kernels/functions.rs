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
