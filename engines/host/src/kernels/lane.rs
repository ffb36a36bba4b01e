//! The element types as the kernels see them: `isize` for an index, and `u8` for a mask.

use orthant_core::{c32, c64};

/// Runs `$body` with `$T` naming the [`Lane`] of `$dtype`.
macro_rules! with_lane {
    ($dtype:expr, $T:ident => $body:expr) => {
        orthant_core::with_scalar!($dtype, $T => $body, {
            if $dtype == orthant_core::Dtype::Index {
                type $T = isize;
                $body
            } else {
                type $T = u8;
                $body
            }
        })
    };
}
pub(super) use with_lane;

/// Any element.
pub(crate) trait Lane: Copy + PartialEq + Default + Send + Sync + 'static {
    /// The value, as by `as`.
    fn narrow(z: c64) -> Self;
    /// The value, rounded once.
    fn from_index(i: isize) -> Self;
    /// The value in another type, as [`Op::Cast`](orthant_core::call::Op::Cast) defines it.
    fn to<T: Lane>(self) -> T;
    /// The sum, which wraps for an index.
    fn plus(self, other: Self) -> Self;
}

impl Lane for isize {
    #[inline(always)]
    fn narrow(z: c64) -> Self {
        z.re as isize
    }
    #[inline(always)]
    fn from_index(i: isize) -> Self {
        i
    }
    #[inline(always)]
    fn to<T: Lane>(self) -> T {
        T::from_index(self)
    }
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
}

impl Lane for u8 {
    #[inline(always)]
    fn narrow(z: c64) -> Self {
        u8::from((z.re != 0.0) | (z.im != 0.0))
    }
    #[inline(always)]
    fn from_index(i: isize) -> Self {
        u8::from(i != 0)
    }
    #[inline(always)]
    fn to<T: Lane>(self) -> T {
        T::narrow(c64::new(self.into(), 0.0))
    }
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self | other
    }
}

/// `f32` or `f64`, with the bit operations from which branch-free functions are built.
pub(crate) trait Float: Lane + num_traits::Float {
    /// A signed integer of the same width.
    type Bits: num_traits::PrimInt + num_traits::WrappingSub + Send;
    /// Stored bits of the significand.
    const FRACTION_BITS: u32;
    /// The exponent of the largest finite number.
    const MAX_EXPONENT: f64;
    const IS_DOUBLE: bool = Self::FRACTION_BITS == 52;

    /// The nearest value to `x`.
    fn of(x: f64) -> Self;
    fn wide(self) -> f64;
    /// The bits of the magnitude. They are ordered as the magnitudes are, with NaN above infinity.
    fn magnitude_bits(self) -> Self::Bits;
    fn with_bits(bits: Self::Bits) -> Self;
    /// `2^self`, for a whole exponent in the normal range.
    fn two_to_the(self) -> Self;
    /// `(m, e)` with `self = m·2^e` and `low ≤ m < 2·low`, for a positive normal number and
    /// `1/2 < low ≤ 1`.
    fn decompose(self, low: Self) -> (Self, Self);
}

macro_rules! precision {
    ($F:ident, $C:ident, $Bits:ident) => {
        impl Lane for $F {
            #[inline(always)]
            fn narrow(z: c64) -> Self {
                z.re as $F
            }
            #[inline(always)]
            fn from_index(i: isize) -> Self {
                i as $F
            }
            #[inline(always)]
            fn to<T: Lane>(self) -> T {
                T::narrow(c64::new(self.into(), 0.0))
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }
        }

        impl Lane for $C {
            #[inline(always)]
            fn narrow(z: c64) -> Self {
                Self::new(z.re as $F, z.im as $F)
            }
            #[inline(always)]
            fn from_index(i: isize) -> Self {
                Self::new(i as $F, 0.0)
            }
            #[inline(always)]
            fn to<T: Lane>(self) -> T {
                T::narrow(c64::new(self.re.into(), self.im.into()))
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }
        }

        impl Float for $F {
            type Bits = $Bits;
            const FRACTION_BITS: u32 = $F::MANTISSA_DIGITS - 1;
            const MAX_EXPONENT: f64 = ($F::MAX_EXP - 1) as f64;

            #[inline(always)]
            fn of(x: f64) -> Self {
                x as $F
            }
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn magnitude_bits(self) -> $Bits {
                self.to_bits() as $Bits & $Bits::MAX
            }
            #[inline(always)]
            fn with_bits(bits: $Bits) -> Self {
                Self::from_bits(bits as _)
            }
            #[inline(always)]
            fn two_to_the(self) -> Self {
                // Beside 1/ε, a whole number lies in the lowest bits.
                let biased = self + (1.0 / $F::EPSILON + Self::MAX_EXPONENT as $F);
                Self::from_bits(biased.to_bits() << Self::FRACTION_BITS)
            }
            #[inline(always)]
            fn decompose(self, low: Self) -> (Self, Self) {
                let shifted =
                    self.to_bits().wrapping_add($F::to_bits(1.0).wrapping_sub(low.to_bits()));
                let fraction = shifted & ((1 << Self::FRACTION_BITS) - 1);
                let whole = 1.0 / $F::EPSILON;
                let biased = Self::from_bits(shifted >> Self::FRACTION_BITS | whole.to_bits());
                let exponent = biased - (whole + Self::MAX_EXPONENT as $F);
                (Self::from_bits(fraction.wrapping_add(low.to_bits())), exponent)
            }
        }
    };
}

precision!(f32, c32, i32);
precision!(f64, c64, i64);
