//! Programs that together use every kernel, function and type.

use orthant_core::Dtype::{self, *};
use orthant_core::call::{Binary, Distribution, Op, Reduce, ScanMode, Step, Unary};

use super::codegen::{Form, typedef};
use super::walk::Total;
use super::{cumsum, passes, scatter, sort};

const DTYPES: [Dtype; 6] = [F32, F64, C32, C64, Index, Bool];

#[rustfmt::skip]
const UNARY: [Unary; 54] = { use Unary::*; [
    Neg, Square, Recip, Conj, Sign, Sqrt, InvSqrt, Exp, Exp2, Exp10, Expm1, Ln, Log2, Log10, Ln1p,
    Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Abs, Abs2, Re, Im, Arg,
    Exponent, IsFinite, IsNan, Cbrt, InvCbrt, Pow2o3, Pow3o2, Erf, Erfc, ErfInv, ErfcInv, NormCdf,
    NormCdfInv, Gamma, LnGamma, Floor, Ceil, Trunc, Round, Fract, Sigmoid, Not,
] };

#[rustfmt::skip]
const BINARY: [Binary; 24] = { use Binary::*; [
    Add, Sub, Mul, Div, Pow, Scale, Unscale, Ldexp, Rem, Min, Max, Remainder, FMin, FMax, Atan2,
    Hypot, CopySign, Complex, Lt, Le, Eq, Ne, And, Or,
] };

/// Every step that takes `dtype`, each feeding the next so that none is optimised away.
fn every_step(dtype: Dtype) -> Vec<Step> {
    let step = |op, dtype| Step { op, dtype };
    let mut steps = vec![
        step(Op::Row, Index),
        step(Op::Constant(0), dtype.real()),
        step(Op::Load(0), Bool),
        step(Op::Gather { input: 1, row: 0, col: 0 }, dtype),
        step(Op::Load(2), dtype),
        step(Op::Select(2, 3, 4), dtype),
    ];
    let mut chain = |op: &dyn Fn(u8) -> Op, result: Option<Dtype>| {
        let last = steps.len() as u8 - 1;
        steps.extend(result.map(|result| step(op(last), result)));
        steps.extend(result.filter(|&r| r != dtype).map(|_| step(Op::Cast(last + 1), dtype)));
    };
    DTYPES.into_iter().for_each(|other| chain(&Op::Cast, Some(other)));
    chain(&|x| Op::Select(2, x, 4), Some(dtype));
    UNARY.into_iter().for_each(|f| chain(&|x| Op::Unary(f, x), f.result(dtype)));
    for f in BINARY {
        let (y, y_type) =
            if f.result(dtype, dtype).is_some() { (4, dtype) } else { (1, dtype.real()) };
        chain(&|x| Op::Binary(f, x, y), f.result(dtype, y_type));
    }
    steps
}

/// The name and source of each program.
pub(crate) fn sources() -> Vec<(String, String)> {
    use Reduce::*;
    let mut sources = Vec::new();
    for (i, dtype) in DTYPES.into_iter().enumerate() {
        let mut add = |name: &str, source| sources.push((format!("{name} {dtype}"), source));
        let steps = &every_step(dtype);
        add("map", Form { steps, reduce: None, triangle: i % 2 == 0 }.source());
        let reductions = [Sum, Product, Norm, [Min, Max][i % 2], [ArgMax, ArgMin][i % 2]];
        for reduce in reductions.into_iter().filter(|reduce| reduce.result(dtype).is_some()) {
            let steps = &[Step { op: Op::Load(0), dtype }];
            add(
                &format!("{reduce:?}"),
                Form { steps, reduce: Some(reduce), triangle: false }.source(),
            );
        }
        let typedef = [
            passes::SIZES,
            typedef(Norm),
            typedef(Sum),
            passes::DOUBLED,
            typedef(ArgMin),
            typedef(Max),
        ][i];
        add("partials", Total { typedef, dtype }.with_template(|template| template.source()));
        add("scatter", scatter::template(dtype).source());
        if dtype != Bool {
            add("cumsum", cumsum::template(dtype).source());
        }
        if dtype.is_real() || dtype == Index {
            add("sort", sort::template(dtype).source());
        }
        if dtype.is_scalar() {
            let mode = [ScanMode::Hermitian, ScanMode::General, ScanMode::Lower][i % 3];
            add("scan", passes::with_scan(dtype, mode, |template| template.source()));
            add("small product", super::small_product::template(dtype).source());
            add("residual", passes::residual_template(dtype).source());
            let distribution = [Distribution::Uniform, Distribution::Normal][i % 2];
            add("random", passes::random_template(dtype, distribution).source());
        }
    }
    sources
}
