//! Each element-wise function on the reference values, within the bounds that the documents state.

use orthant::kind::One;
use orthant::prelude::*;

use super::value;
use crate::harness::Suite;
use crate::support::*;

const VALUES: &str = include_str!("../../data/functions.txt");
const BOUNDS: &str = include_str!("../../../docs/accuracy.md");

/// Enough copies of the cases that each passes through vector loops, and some through remainders.
const COPIES: usize = 3;

pub fn register(suite: &mut Suite) {
    for_types!(suite, [f32, f64]: real_functions_keep_their_bounds, piecewise_functions_are_exact);
    for_types!(suite, [c32, c64]: complex_functions_keep_their_bounds);
    on_engine!(suite, "cuda", complex_functions_agree_at_zeros_and_infinities);
}

/// The name of a function's method, with its expression.
type Named<'a, T, D> = (&'static str, Expr<'a, T, D, One>);

/// Matches the names in the table of values to methods.
macro_rules! methods {
    ($name:expr, $x:expr, $other:expr; $($Name:ident $method:ident $(($y:expr))?),* $(,)?) => {
        match $name {
            $(stringify!($Name) => (stringify!($method), $x.$method($($y)?).cast()),)*
            _ => $other,
        }
    };
}

fn of_any<'a, T: Scalar, D: Device>(name: &str, [x, y]: &'a [Vector<T, D>; 2]) -> Named<'a, T, D> {
    methods! { name, x, panic!("no method is listed for {name}");
        Recip recip, Sqrt sqrt, InvSqrt inv_sqrt, Exp exp, Exp2 exp2, Exp10 exp10, Expm1 exp_m1,
        Ln ln, Log2 log2, Log10 log10, Ln1p ln_1p, Sin sin, Cos cos, Tan tan, Asin asin, Acos acos,
        Atan atan, Sinh sinh, Cosh cosh, Tanh tanh, Asinh asinh, Acosh acosh, Atanh atanh,
        Sign sign, Abs abs, Arg arg, Div div_elem(y), Pow pow(y),
    }
}

fn of_real<'a, T: Real, D: Device>(name: &str, both: &'a [Vector<T, D>; 2]) -> Named<'a, T, D> {
    let [x, y] = both;
    methods! { name, x, of_any(name, both);
        Cbrt cbrt, InvCbrt inv_cbrt, Pow2o3 pow2o3, Pow3o2 pow3o2, Erf erf, Erfc erfc,
        ErfInv erf_inv, ErfcInv erfc_inv, NormCdf norm_cdf, NormCdfInv norm_cdf_inv, Gamma gamma,
        LnGamma ln_gamma, Sigmoid sigmoid, Floor floor, Ceil ceil, Trunc trunc, Round round,
        Fract fract, Atan2 atan2(y), Hypot hypot(y), Rem fmod(y), Remainder remainder(y),
    }
}

struct Case {
    line: &'static str,
    arguments: [C; 2],
    value: C,
}

/// The name and cases of each function of real, or of complex, numbers.
fn sections(complex: bool) -> Vec<(&'static str, Vec<Case>)> {
    let (field, parts) = if complex { (" complex", 2) } else { (" real", 1) };
    let number = |parts: &[f64]| C::new(parts[0], parts.get(1).copied().unwrap_or(0.0));
    let case = |line: &'static str| {
        let (arguments, value) = line.split_once(" = ").unwrap();
        let given: Vec<_> =
            arguments.split(' ').map(|x| x.parse::<f32>().unwrap().into()).collect();
        let value: Vec<_> = value.split(' ').map(|x| x.parse().unwrap()).collect();
        let arguments = [&given[..parts], &given[given.len() - parts..]].map(number);
        Case { line, arguments, value: number(&value) }
    };
    let section = |text: &'static str| {
        let mut lines = text.lines();
        Some((lines.next()?.strip_suffix(field)?, lines.map(case).collect()))
    };
    VALUES.split("\n@ ").skip(1).filter_map(section).collect()
}

/// The bound in the row of the documents' table that names `method`.
fn bound(method: &str, complex: bool, single: bool, engine: &str) -> f64 {
    let (_, table) = BOUNDS.split_once(if complex { "| Complex" } else { "| Real" }).unwrap();
    let mut rows = table.lines().take_while(|row| !row.is_empty());
    let row = rows.find(|row| row.contains(&format!("`{method}`"))).expect(method);
    let column = 2 + usize::from(!single) + if engine.starts_with("cuda") { 2 } else { 0 };
    let bound: f64 = row.split('|').nth(column).unwrap().trim().parse().unwrap();
    if engine == "mkl" && !complex && bound > 0.0 { bound.max(1.0) } else { bound }
}

/// The error of `got`, as the head of the table of values defines it.
fn ulps(got: C, expected: C, complex: bool, single: bool) -> f64 {
    let round = |x: f64| if single { f64::from(x as f32) } else { x };
    let (got, expected) = ([got.re, got.im], [expected.re, expected.im].map(round));
    let least = if single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let size = expected.iter().filter(|x| x.is_finite()).fold(least, |size, x| size.max(x.abs()));
    let epsilon = if single { f32::EPSILON.into() } else { f64::EPSILON };
    let ulp = f64::from_bits(size.to_bits() >> 52 << 52) * epsilon;
    let error = |i: usize| match (got[i], expected[i]) {
        (x, y) if x.is_nan() && y.is_nan() => 0.0,
        (x, y) if x.is_infinite() && (x == y || (x == -y && expected[1 - i].is_nan())) => 0.0,
        (x, y) if !complex && x.is_sign_negative() != y.is_sign_negative() => f64::INFINITY,
        (x, y) => ((x - y).abs() / ulp).min(f64::INFINITY),
    };
    error(0).max(error(1))
}

type Apply<'a> = &'a dyn Fn(&str, [Mat; 2]) -> Result<(&'static str, Mat)>;

/// Fails with every function's worst error. `ORTHANT_TEST_ULPS` prints them in any case.
fn judge(engine: &str, complex: bool, single: bool, apply: Apply<'_>) -> Result<()> {
    let (mut worst, mut failures) = (Vec::new(), Vec::new());
    for (name, cases) in sections(complex) {
        let column = |k: usize| {
            Mat::from_fn(COPIES * cases.len(), 1, |i, _| cases[i % cases.len()].arguments[k])
        };
        let (method, got) = apply(name, [0, 1].map(column))?;
        let (bound, mut most) = (bound(method, complex, single, engine), 0.0_f64);
        for (&got, case) in got.entries.iter().zip(cases.iter().cycle()) {
            let error = ulps(got, case.value, complex, single);
            let failure = format!("{method} {}, not {got:e}: {error:.1} > {bound}", case.line);
            // The reference value is itself rounded.
            if error >= bound + 0.5 && !failures.contains(&failure) {
                failures.push(failure);
            }
            most = most.max(error);
        }
        worst.push(format!("{method} {most:.1}"));
    }
    assert!(worst.len() >= 28);
    let dtype = [["f64", "f32"], ["c64", "c32"]][usize::from(complex)][usize::from(single)];
    let report = format!("worst ulps in {dtype} on {engine}: {}", worst.join(", "));
    assert!(failures.is_empty(), "{report}\n{}", failures.join("\n"));
    if std::env::var_os("ORTHANT_TEST_ULPS").is_some() {
        println!("{report}");
    }
    Ok(())
}

type Method<T, D> = for<'a> fn(&str, &'a [Vector<T, D>; 2]) -> Named<'a, T, D>;

fn check<T: Scalar, D: Device>(device: &D, method: Method<T, D>) -> Result<()> {
    judge(&device.info().name, T::IS_COMPLEX, eps::<T>() > f64::EPSILON, &|name, [x, y]| {
        let arguments = [put_vector(device, &x)?, put_vector(device, &y)?];
        let (method, expr) = method(name, &arguments);
        Ok((method, get(&expr.eval()?)?))
    })
}

fn real_functions_keep_their_bounds<T: Real, D: Device>(device: &D) -> Result<()> {
    check::<T, D>(device, of_real)
}

fn complex_functions_keep_their_bounds<T: Scalar, D: Device>(device: &D) -> Result<()> {
    check::<T, D>(device, of_any)
}

/// The host engines share these kernels. Which part of a NaN shows it is free.
fn complex_functions_agree_at_zeros_and_infinities(device: &AnyDevice) -> Result<()> {
    let parts = [0.0, -0.0, 0.5, -1.0, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let number = |k: usize| c64::new(parts[k / 8], parts[k % 8]);
    let (x, y) =
        (Vector::from_fn(4096, |k| number(k / 64)), Vector::from_fn(4096, |k| number(k % 64)));
    let on =
        |device: &AnyDevice, name| of_any(name, &[x.to(device)?, y.to(device)?]).1.eval()?.to_cpu();
    let is_lost = |z: c64| z.is_nan() && !z.re.is_infinite() && !z.im.is_infinite();
    for (name, _) in sections(true) {
        let (got, want) = (on(device, name)?, on(&Cpu::native().into(), name)?);
        for (k, (got, want)) in got.iter().zip(want.iter()).enumerate() {
            let agrees = (is_lost(got) && is_lost(want)) || ulps(got, want, true, false) < 64.0;
            assert!(agrees, "{name} of {} and {} is {got}, not {want}", x[k], y[k]);
        }
    }
    Ok(())
}

fn piecewise_functions_are_exact<T: Real, D: Device>(device: &D) -> Result<()> {
    let (nan, inf, t) = (f64::NAN, f64::INFINITY, T::from_f64);
    let x = put_vector::<T, D>(device, &Mat::column(&[-inf, -1.5, 0.0, 2.25, nan]))?;
    let y = put_vector::<T, D>(device, &Mat::column(&[1.0, nan, -2.0, 3.0, -4.0]))?;
    let ((whole, part), (sin, cos)) = (x.modf(), x.relu().min_elem(t(0.0)).sin_cos());
    for (expr, want) in [
        (x.clamp(t(-1.0), t(1.0)), [-1.0, -1.0, 0.0, 1.0, nan]),
        (x.leaky_relu(t(0.0)), [0.0, 0.0, 0.0, 2.25, nan]),
        (x.leaky_relu(t(0.5)), [-inf, -0.75, 0.0, 2.25, nan]),
        ((&x * t(1e3)).elu(t(2.0)), [-2.0, -2.0, 0.0, 2250.0, nan]),
        (x.min_elem(&y), [-inf, nan, -2.0, 2.25, nan]),
        (x.max_elem(&y), [1.0, nan, 0.0, 3.0, nan]),
        (x.fmin(&y), [-inf, -1.5, -2.0, 2.25, -4.0]),
        (x.fmax(&y), [1.0, -1.5, 0.0, 3.0, -4.0]),
        (y.copysign(t(-0.0)), [-1.0, nan, -2.0, -3.0, -4.0]),
        (whole - part, [-inf, -0.5, 0.0, 1.75, nan]),
        (sin - cos, [-1.0, -1.0, -1.0, -1.0, nan]),
        (y.square() + y.abs2(), [2.0, nan, 8.0, 18.0, 32.0]),
    ] {
        let got: Vec<_> = value(expr)?.iter().map(T::to_f64).collect();
        let same = |(x, y): (&f64, f64)| *x == y || (x.is_nan() && y.is_nan());
        assert!(got.iter().zip(want).all(same), "{got:?} is not {want:?}");
    }
    assert!(matches!(x.clamp(t(1.0), t(0.0)).eval(), Err(Error::InvalidArgument { .. })));
    Ok(())
}
