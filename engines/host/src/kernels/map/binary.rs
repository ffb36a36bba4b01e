//! Which loop computes each function of two values.

use num_complex::Complex;
use orthant_core::call::Binary::{self, *};
use orthant_core::{Dtype, c64};

use super::block::Block;
use crate::kernels::lane::{Float, Lane};
use crate::kernels::math::{complex, real};

/// Whether `f` takes many times as long as a sum.
pub(super) fn is_dear(f: Binary) -> bool {
    matches!(f, Pow | Rem | Remainder | Atan2 | Hypot)
}

/// # Safety
/// `f` takes a `dtype` as its first operand, and the block fits both.
pub(super) unsafe fn apply(f: Binary, dtype: Dtype, block: &Block) {
    // SAFETY: each arm names the type of its `dtype`.
    unsafe {
        match dtype {
            Dtype::F32 => of_reals::<f32>(f, block),
            Dtype::F64 => of_reals::<f64>(f, block),
            Dtype::C32 => of_complex::<f32>(f, block),
            Dtype::C64 => of_complex::<f64>(f, block),
            Dtype::Index => of_indices(f, block),
            Dtype::Bool => of_masks(f, block),
        }
    }
}

/// `2ᵏ`, and whether it is a normal number.
#[inline(always)]
fn power_of_two<F: Float>(k: F) -> (F, bool) {
    (k.two_to_the(), k.abs() < F::of(F::MAX_EXPONENT))
}

fn ldexp<F: Float>(x: F, k: F) -> F {
    F::of(real::ldexp(x.wide(), k.wide()))
}

#[rustfmt::skip]
#[inline(never)]
unsafe fn of_reals<F: Float>(f: Binary, b: &Block) {
    // SAFETY: each function gives the type that `Binary::result` names.
    unsafe {
        match f {
            Add => b.vector2(|x: F, y: F| x + y),
            Sub => b.vector2(|x: F, y: F| x - y),
            Mul | Scale => b.vector2(|x: F, y: F| x * y),
            Div | Unscale => b.vector2(|x: F, y: F| x / y),
            Min => b.vector2(|x: F, y: F| if (x < y) | x.is_nan() { x } else { y }),
            Max => b.vector2(|x: F, y: F| if (x > y) | x.is_nan() { x } else { y }),
            FMin => b.vector2(|x: F, y: F| if (x < y) | y.is_nan() { x } else { y }),
            FMax => b.vector2(|x: F, y: F| if (x > y) | y.is_nan() { x } else { y }),
            CopySign => b.vector2(|x: F, y: F| x.copysign(y)),
            Binary::Complex => b.plain2(|x: F, y: F| [x, y]),
            Lt => b.vector2(|x: F, y: F| x < y),
            Le => b.vector2(|x: F, y: F| x <= y),
            Eq => b.vector2(|x: F, y: F| x == y),
            Ne => b.vector2(|x: F, y: F| x != y),
            Ldexp => b.guarded(
                #[inline(always)] |x: F, k: F, _| {
                    let (factor, good) = power_of_two(k);
                    (x * factor, good)
                },
                ldexp,
            ),
            Hypot => b.guarded(
                #[inline(always)] |x: F, y: F, isa| real::quick_hypot(x, y, isa),
                |x, y| F::of(libm::hypot(x.wide(), y.wide())),
            ),
            // The system's `pow` is several times as quick as the `libm` crate's.
            Pow => b.widened2::<F, f64>(f64::powf),
            Rem => b.widened2::<F, f64>(libm::fmod),
            Remainder => b.widened2::<F, f64>(libm::remainder),
            Atan2 => b.widened2::<F, f64>(libm::atan2),
            And | Or => unreachable!("validation lets only masks be joined"),
        }
    }
}

#[rustfmt::skip]
#[inline(never)]
unsafe fn of_complex<F: Float>(f: Binary, b: &Block)
where
    Complex<F>: Lane,
{
    // SAFETY: each function gives the type that `Binary::result` names.
    unsafe {
        match f {
            Add | Sub => of_reals::<F>(f, &b.parts()),
            Mul => b.vector2(|x: Complex<F>, y: Complex<F>| x * y),
            Scale => b.vector2(|x: Complex<F>, y: F| x * y),
            Unscale => b.vector2(|x: Complex<F>, y: F| x / y),
            Eq => b.plain2(|x: Complex<F>, y: Complex<F>| (x.re == y.re) & (x.im == y.im)),
            Ne => b.plain2(|x: Complex<F>, y: Complex<F>| (x.re != y.re) | (x.im != y.im)),
            Div => b.guarded(
                #[inline(always)] |x: Complex<F>, y: Complex<F>, _| {
                    let (value, good) = complex::quick_div(x.to(), y.to());
                    (value.to::<Complex<F>>(), good)
                },
                |x, y| complex::div(x.to(), y.to()).to(),
            ),
            Ldexp => b.guarded(
                #[inline(always)] |x: Complex<F>, k: F, _| {
                    let (factor, good) = power_of_two(k);
                    (x * factor, good)
                },
                |x, k| Complex::new(ldexp(x.re, k), ldexp(x.im, k)),
            ),
            Pow => b.widened2::<Complex<F>, c64>(complex::pow),
            _ => unreachable!("validation lets no other function take complex numbers"),
        }
    }
}

#[inline(never)]
unsafe fn of_indices(f: Binary, b: &Block) {
    // SAFETY: each function gives the type that `Binary::result` names.
    unsafe {
        match f {
            Add => b.plain2(isize::wrapping_add),
            Sub => b.plain2(isize::wrapping_sub),
            Mul => b.plain2(isize::wrapping_mul),
            Div => b.plain2(|x: isize, y| if y == 0 { 0 } else { x.wrapping_div(y) }),
            Rem => b.plain2(|x: isize, y| if y == 0 { 0 } else { x.wrapping_rem(y) }),
            Min => b.plain2(isize::min),
            Max => b.plain2(isize::max),
            Lt => b.vector2(|x: isize, y: isize| x < y),
            Le => b.vector2(|x: isize, y: isize| x <= y),
            Eq => b.vector2(|x: isize, y: isize| x == y),
            Ne => b.vector2(|x: isize, y: isize| x != y),
            _ => unreachable!("validation lets no other function take indices"),
        }
    }
}

#[inline(never)]
unsafe fn of_masks(f: Binary, b: &Block) {
    // SAFETY: each function gives a mask, of 0 or 1.
    unsafe {
        match f {
            And => b.plain2(|x: u8, y: u8| x & y),
            Or => b.plain2(|x: u8, y: u8| x | y),
            Ne => b.plain2(|x: u8, y: u8| x ^ y),
            Eq => b.plain2(|x: u8, y: u8| x ^ y ^ 1),
            _ => unreachable!("validation lets no other function take masks"),
        }
    }
}
