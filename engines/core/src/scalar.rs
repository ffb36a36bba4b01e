//! The types that arrays hold, as Rust types and as values.

use std::fmt::{self, Debug, Display, LowerExp};
use std::iter::Sum;
use std::ops::Neg;

use bytemuck::{Pod, Zeroable};
use num_complex::Complex;
use num_traits::NumAssign;

/// A complex number of two `f32`.
#[allow(non_camel_case_types)]
pub type c32 = Complex<f32>;

/// A complex number of two `f64`.
#[allow(non_camel_case_types)]
pub type c64 = Complex<f64>;

/// An element type as a value, so that engines need not be generic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dtype {
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// [`c32`].
    C32,
    /// [`c64`].
    C64,
    /// A position or count. Engines see `isize`, users `usize`.
    Index,
    /// One byte that holds 0 or 1.
    Bool,
}

impl Dtype {
    /// Bytes in one element.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::F32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
            Self::Index => size_of::<isize>(),
        }
    }

    /// Whether this is `F32` or `F64`.
    #[inline]
    pub const fn is_real(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is `C32` or `C64`.
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// Whether this is one of the four [`Scalar`] types.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.is_real() || self.is_complex()
    }

    /// The type of a complex number's parts; any other type itself.
    #[inline]
    pub const fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            other => other,
        }
    }

    /// The complex type of the same precision; any other type itself.
    pub const fn complex(self) -> Self {
        match self {
            Self::F32 => Self::C32,
            Self::F64 => Self::C64,
            other => other,
        }
    }

    /// The double-precision type of the same field; any other type itself.
    pub const fn double(self) -> Self {
        match self {
            Self::F32 => Self::F64,
            Self::C32 => Self::C64,
            other => other,
        }
    }

    /// The distance from 1 to the next number of this precision.
    pub const fn epsilon(self) -> f64 {
        if matches!(self.real(), Self::F32) { f32::EPSILON as f64 } else { f64::EPSILON }
    }

    /// One more than the binary exponent of the largest finite number of this precision.
    pub const fn max_exponent(self) -> i32 {
        if matches!(self.real(), Self::F32) { f32::MAX_EXP } else { f64::MAX_EXP }
    }

    /// Entries whose binary exponent is within this of zero are *ordinary*: they need no scaling.
    #[doc(hidden)]
    pub const fn ordinary_exponent(self) -> i32 {
        self.max_exponent() / 4
    }

    /// The largest ordinary entry; its reciprocal is the smallest.
    #[doc(hidden)]
    #[inline]
    pub const fn ordinary_limit(self) -> f64 {
        f64::from_bits(((1023 + self.ordinary_exponent()) as u64) << 52)
    }
}

impl Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::C32 => "c32",
            Self::C64 => "c64",
            Self::Index => "usize",
            Self::Bool => "bool",
        })
    }
}

/// Runs `$body` with `$T` naming the scalar type of `$dtype`, or `$other` for indices and masks.
///
/// ```
/// use orthant_core::{Dtype, with_scalar};
/// assert_eq!(with_scalar!(Dtype::C32, T => size_of::<T>(), 0), 8);
/// ```
#[macro_export]
macro_rules! with_scalar {
    ($dtype:expr, $T:ident => $body:expr, $other:expr) => {
        match $dtype {
            $crate::Dtype::F32 => {
                type $T = f32;
                $body
            }
            $crate::Dtype::F64 => {
                type $T = f64;
                $body
            }
            $crate::Dtype::C32 => {
                type $T = $crate::c32;
                $body
            }
            $crate::Dtype::C64 => {
                type $T = $crate::c64;
                $body
            }
            $crate::Dtype::Index | $crate::Dtype::Bool => $other,
        }
    };
}

/// Ties a Rust type to its [`Dtype`]. `orthant` does not export it, which seals [`Element`].
///
/// # Safety
/// The type has exactly the layout and the valid values that `DTYPE` describes.
pub unsafe trait Typed {
    /// This type as a value.
    #[doc(hidden)]
    const DTYPE: Dtype;

    /// The value in the form in which calls carry constants.
    #[doc(hidden)]
    fn widen(self) -> c64;
}

/// What an array can hold: a [`Scalar`], `usize` for indices, or `bool` for masks.
///
/// This trait is sealed.
pub trait Element:
    Typed + Copy + Debug + Display + Default + PartialEq + Zeroable + Send + Sync + 'static
{
}

/// One of `f32`, `f64`, [`c32`] and [`c64`].
///
/// This trait is sealed. Generic code makes its constants with [`from_f64`](Self::from_f64).
///
/// ```
/// # use orthant_core::{Scalar, c32};
/// fn half_size<T: Scalar>(x: T) -> T::Real {
///     (x * T::from_f64(0.5)).abs()
/// }
/// assert_eq!((half_size(-3.0_f64), half_size(c32::new(6.0, 8.0))), (1.5, 5.0));
/// ```
pub trait Scalar: Element + LowerExp + NumAssign + Neg<Output = Self> + Sum + Pod {
    /// The type of the real and imaginary parts, and of norms.
    type Real: Real;
    /// The complex type of the same precision.
    type Complex: Scalar<Real = Self::Real, Complex = Self::Complex>;
    /// Whether the type has an imaginary part.
    const IS_COMPLEX: bool;

    /// The nearest value to `re + i·im`. A real type drops `im`.
    fn from_parts(re: f64, im: f64) -> Self;
    /// The nearest value to `x`.
    #[inline]
    fn from_f64(x: f64) -> Self {
        Self::from_parts(x, 0.0)
    }
    /// `x`, with an imaginary part of zero.
    fn from_real(x: Self::Real) -> Self;
    /// The real part.
    fn re(self) -> Self::Real;
    /// The imaginary part; zero for a real type.
    fn im(self) -> Self::Real;
    /// The complex conjugate; a real number itself.
    fn conj(self) -> Self;
    /// The magnitude, which overflows only if the result does.
    fn abs(self) -> Self::Real;
    /// The principal square root.
    fn sqrt(self) -> Self;
    /// Whether no part is NaN or infinite.
    fn is_finite(self) -> bool;
}

/// `f32` or `f64`.
///
/// This trait is sealed.
pub trait Real: Scalar<Real = Self> + PartialOrd {
    /// The distance from 1 to the next number.
    const EPSILON: Self;
    /// The smallest positive number with full precision.
    const MIN_POSITIVE: Self;
    /// The largest finite number.
    const MAX: Self;

    /// The same number as an `f64`.
    fn to_f64(self) -> f64;
}

macro_rules! element {
    ($T:ty, $dtype:ident, |$x:ident| $re:expr, $im:expr) => {
        // SAFETY: each use below pairs a type with the `Dtype` that is documented as that type.
        unsafe impl Typed for $T {
            const DTYPE: Dtype = Dtype::$dtype;
            #[inline]
            fn widen(self) -> c64 {
                let $x = self;
                c64::new($re, $im)
            }
        }
        impl Element for $T {}
    };
}

element!(f32, F32, |x| x.into(), 0.0);
element!(f64, F64, |x| x, 0.0);
element!(c32, C32, |x| x.re.into(), x.im.into());
element!(c64, C64, |x| x.re, x.im);
element!(usize, Index, |x| x as f64, 0.0);
element!(bool, Bool, |x| u8::from(x).into(), 0.0);

macro_rules! precision {
    ($R:ident) => {
        impl Real for $R {
            const EPSILON: Self = $R::EPSILON;
            const MIN_POSITIVE: Self = $R::MIN_POSITIVE;
            const MAX: Self = $R::MAX;
            #[inline]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }

        impl Scalar for $R {
            type Real = $R;
            type Complex = Complex<$R>;
            const IS_COMPLEX: bool = false;
            #[inline]
            fn from_parts(re: f64, _: f64) -> Self {
                re as $R
            }
            #[inline]
            fn from_real(x: $R) -> Self {
                x
            }
            #[inline]
            fn re(self) -> $R {
                self
            }
            #[inline]
            fn im(self) -> $R {
                0.0
            }
            #[inline]
            fn conj(self) -> Self {
                self
            }
            #[inline]
            fn abs(self) -> $R {
                $R::abs(self)
            }
            #[inline]
            fn sqrt(self) -> Self {
                $R::sqrt(self)
            }
            #[inline]
            fn is_finite(self) -> bool {
                $R::is_finite(self)
            }
        }

        impl Scalar for Complex<$R> {
            type Real = $R;
            type Complex = Self;
            const IS_COMPLEX: bool = true;
            #[inline]
            fn from_parts(re: f64, im: f64) -> Self {
                Self::new(re as $R, im as $R)
            }
            #[inline]
            fn from_real(x: $R) -> Self {
                Self::new(x, 0.0)
            }
            #[inline]
            fn re(self) -> $R {
                self.re
            }
            #[inline]
            fn im(self) -> $R {
                self.im
            }
            #[inline]
            fn conj(self) -> Self {
                Self::new(self.re, -self.im)
            }
            #[inline]
            fn abs(self) -> $R {
                self.re.hypot(self.im)
            }
            #[inline]
            fn sqrt(self) -> Self {
                Complex::sqrt(self)
            }
            #[inline]
            fn is_finite(self) -> bool {
                self.re.is_finite() && self.im.is_finite()
            }
        }
    };
}

precision!(f32);
precision!(f64);
