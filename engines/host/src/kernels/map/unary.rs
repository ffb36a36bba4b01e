//! Which loop computes each function of one value.

use num_complex::Complex;
use orthant_core::call::Unary::{self, *};
use orthant_core::{Dtype, c64};

use super::block::Block;
use crate::kernels::lane::{Float, Lane};
use crate::kernels::math::real::{self, LARGEST_ANGLE};
use crate::kernels::math::{complex, inverse, special};

/// Whether `f` takes many times as long as a sum.
pub(super) fn is_dear(f: Unary) -> bool {
    !matches!(f, Neg | Square | Conj | Abs | Abs2 | Re | Im | IsFinite | IsNan | Not)
}

/// # Safety
/// `f` takes a `dtype`, and the block fits both, with its one operand given twice.
pub(super) unsafe fn apply(f: Unary, dtype: Dtype, block: &Block) {
    // SAFETY: each arm names the type of its `dtype`, and an index or a mask has one function.
    unsafe {
        match dtype {
            Dtype::F32 => of_real::<f32>(f, block),
            Dtype::F64 => of_real::<f64>(f, block),
            Dtype::C32 => of_complex::<f32>(f, block),
            Dtype::C64 => of_complex::<f64>(f, block),
            Dtype::Index => block.plain(isize::wrapping_neg),
            Dtype::Bool => block.plain(|x: u8| x ^ 1),
        }
    }
}

#[rustfmt::skip]
#[inline(never)]
unsafe fn of_real<F: Float>(f: Unary, b: &Block) {
    let is_small_angle = |x: F| x.abs() <= F::of(LARGEST_ANGLE);
    // SAFETY: each function gives the type that `Unary::result` names.
    unsafe {
        match f {
            Neg => b.vector(|x: F, _| -x),
            Square | Abs2 => b.vector(|x: F, _| x * x),
            Recip => b.vector(|x: F, _| x.recip()),
            Conj | Re => b.cast::<F, F>(),
            Im => b.fill::<F>(c64::default()),
            Abs => b.vector(|x: F, _| x.abs()),
            Sign => b.vector(|x: F, _| if x.abs() > F::zero() { F::one().copysign(x) } else { x }),
            Arg => b.plain(|x: F| match x.is_sign_negative() {
                _ if x.is_nan() => x,
                true => F::of(std::f64::consts::PI),
                false => F::zero(),
            }),
            Sqrt => b.vector(|x: F, _| x.sqrt()),
            InvSqrt => b.vector(|x: F, _| x.sqrt().recip()),
            Pow3o2 => b.vector(|x: F, _| x * x.sqrt()),
            Exponent => b.vector(#[inline(always)] |x: F, _| real::exponent(x.abs())),
            IsFinite => b.vector(|x: F, _| x.is_finite()),
            IsNan => b.vector(|x: F, _| x.is_nan()),
            Floor => b.vector(|x: F, _| x.floor()),
            Ceil => b.vector(|x: F, _| x.ceil()),
            Trunc => b.vector(|x: F, _| x.trunc()),
            Round => b.vector(|x: F, _| x.round()),
            Fract => b.vector(|x: F, _| {
                (if x.is_infinite() { F::zero() } else { x - x.trunc() }).copysign(x)
            }),
            Exp => b.vector(#[inline(always)] |x: F, isa| real::exp(x, isa)),
            Exp2 => b.vector(#[inline(always)] |x: F, isa| real::exp2(x, isa)),
            Expm1 => b.vector(#[inline(always)] |x: F, isa| real::expm1(x, isa)),
            Ln => b.vector(#[inline(always)] |x: F, isa| real::ln(x, isa)),
            Log2 => b.vector(#[inline(always)] |x: F, isa| real::log2(x, isa)),
            Ln1p => b.vector(#[inline(always)] |x: F, isa| real::ln1p(x, isa)),
            Tanh => b.vector(#[inline(always)] |x: F, isa| real::tanh(x, isa)),
            Sigmoid => b.vector(#[inline(always)] |x: F, isa| real::sigmoid(x, isa)),
            Sin => b.guarded(
                #[inline(always)] |x: F, _: F, isa| (real::sin(x, isa), is_small_angle(x)),
                |x, _| F::of(libm::sin(x.wide())),
            ),
            Cos => b.guarded(
                #[inline(always)] |x: F, _: F, isa| (real::cos(x, isa), is_small_angle(x)),
                |x, _| F::of(libm::cos(x.wide())),
            ),
            Exp10 => b.widened::<F, f64>(|x| 10.0_f64.powf(x)),
            Log10 => b.widened::<F, f64>(libm::log10),
            Tan => b.widened::<F, f64>(libm::tan),
            Asin => b.widened::<F, f64>(libm::asin),
            Acos => b.widened::<F, f64>(libm::acos),
            Atan => b.widened::<F, f64>(libm::atan),
            Sinh => b.widened::<F, f64>(libm::sinh),
            Cosh => b.widened::<F, f64>(libm::cosh),
            Asinh => b.widened::<F, f64>(libm::asinh),
            Acosh => b.widened::<F, f64>(|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
            Atanh => b.widened::<F, f64>(libm::atanh),
            Cbrt => b.widened::<F, f64>(libm::cbrt),
            InvCbrt => b.widened::<F, f64>(special::inv_cbrt),
            Pow2o3 => b.widened::<F, f64>(special::pow2o3),
            Erf => b.widened::<F, f64>(libm::erf),
            Erfc => b.widened::<F, f64>(libm::erfc),
            ErfInv => b.widened::<F, f64>(special::erf_inv),
            ErfcInv => b.widened::<F, f64>(special::erfc_inv),
            NormCdf => b.widened::<F, f64>(special::norm_cdf),
            NormCdfInv => b.widened::<F, f64>(special::norm_cdf_inv),
            Gamma => b.widened::<F, f64>(libm::tgamma),
            LnGamma => b.widened::<F, f64>(libm::lgamma),
            Not => unreachable!("validation lets only masks be negated"),
        }
    }
}

#[rustfmt::skip]
#[inline(never)]
unsafe fn of_complex<F: Float>(f: Unary, b: &Block)
where
    Complex<F>: Lane,
{
    // SAFETY: each function gives the type that `Unary::result` names.
    unsafe {
        let widened = |f: fn(c64) -> c64| b.widened::<Complex<F>, c64>(f);
        match f {
            Neg => of_real::<F>(Neg, &b.parts()),
            Square => b.vector(|z: Complex<F>, _| z * z),
            Recip => b.guarded(
                #[inline(always)] |z: Complex<F>, _: Complex<F>, _| {
                    let (value, good) = complex::quick_div(c64::new(1.0, 0.0), z.to());
                    (value.to::<Complex<F>>(), good)
                },
                |z, _| complex::recip(z.to()).to(),
            ),
            Conj => b.plain(|z: Complex<F>| z.conj()),
            Re => b.cast::<Complex<F>, F>(),
            Im => b.plain(|z: Complex<F>| z.im),
            Abs => b.guarded(
                #[inline(always)] |z: Complex<F>, _: Complex<F>, isa| real::quick_hypot(z.re, z.im, isa),
                |z, _| F::of(libm::hypot(z.re.wide(), z.im.wide())),
            ),
            Abs2 => b.vector(|z: Complex<F>, _| z.norm_sqr()),
            Arg => b.plain(|z: Complex<F>| F::of(libm::atan2(z.im.wide(), z.re.wide()))),
            Exponent => b.vector(#[inline(always)] |z: Complex<F>, _| {
                real::exponent(F::with_bits(z.re.magnitude_bits().max(z.im.magnitude_bits())))
            }),
            IsFinite => b.plain(|z: Complex<F>| z.re.is_finite() & z.im.is_finite()),
            IsNan => b.plain(|z: Complex<F>| z.re.is_nan() | z.im.is_nan()),
            Sign => widened(complex::sign),
            Sqrt => widened(complex::sqrt),
            InvSqrt => widened(complex::inv_sqrt),
            Exp => widened(complex::exp),
            Exp2 => widened(complex::exp2),
            Exp10 => widened(complex::exp10),
            Expm1 => widened(complex::expm1),
            Ln => widened(complex::ln),
            Log2 => widened(complex::log2),
            Log10 => widened(complex::log10),
            Ln1p => widened(complex::ln1p),
            Sin => widened(complex::sin),
            Cos => widened(complex::cos),
            Tan => widened(complex::tan),
            Sinh => widened(complex::sinh),
            Cosh => widened(complex::cosh),
            Tanh => widened(complex::tanh),
            Asin => widened(inverse::asin),
            Acos => widened(inverse::acos),
            Atan => widened(inverse::atan),
            Asinh => widened(inverse::asinh),
            Acosh => widened(inverse::acosh),
            Atanh => widened(inverse::atanh),
            _ => unreachable!("validation lets no other function take a complex number"),
        }
    }
}
