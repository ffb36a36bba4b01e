//! One number from each of several items, with real and imaginary parts in separate registers.

use bytemuck::Zeroable;
use orthant_core::{Scalar, c64};
use pulp::Simd;

use crate::dense::simd::{Vector, VectorReal};

/// A register of real numbers.
pub(super) type Reals<T, S> = <<T as Vector>::Part as Vector>::V<S>;

/// A truth value for each item.
pub(super) type Flags<T, S> = <<T as Vector>::Part as VectorReal>::Flags<S>;

/// For a real type, `im` is ignored and compiles to nothing.
#[derive(Clone, Copy)]
pub(super) struct Number<T: Vector, S: Simd> {
    s: S,
    pub(super) re: Reals<T, S>,
    pub(super) im: Reals<T, S>,
}

impl<T: Vector, S: Simd> Number<T, S> {
    #[inline(always)]
    pub(super) fn new(s: S, re: Reals<T, S>, im: Reals<T, S>) -> Self {
        Self { s, re, im }
    }

    #[inline(always)]
    pub(super) fn constant(s: S, x: c64) -> Self {
        let (re, im) = (T::Part::from_f64(x.re), T::Part::from_f64(x.im));
        Self { s, re: Vector::splat(s, re), im: Vector::splat(s, im) }
    }

    #[inline(always)]
    pub(super) fn real(s: S, x: f64) -> Self {
        Self::constant(s, x.into())
    }

    #[inline(always)]
    pub(super) fn real_part(self) -> Self {
        Self { im: Zeroable::zeroed(), ..self }
    }

    #[inline(always)]
    pub(super) fn conj(self) -> Self {
        Self { im: T::Part::negated(self.s, self.im), ..self }
    }

    #[inline(always)]
    pub(super) fn negated(self) -> Self {
        Self { re: T::Part::negated(self.s, self.re), ..self.conj() }
    }

    /// `self + a·b`.
    #[inline(always)]
    pub(super) fn plus_product(self, a: Self, b: Self) -> Self {
        let s = self.s;
        let re = T::Part::fma(s, a.re, b.re, self.re);
        if !T::IS_COMPLEX {
            return Self { re, ..self };
        }
        let im = T::Part::fma(s, a.im, b.re, T::Part::fma(s, a.re, b.im, self.im));
        Self { s, re: T::Part::fma(s, a.im, b.conj().im, re), im }
    }

    #[inline(always)]
    pub(super) fn times(self, other: Self) -> Self {
        // Adding a negative zero changes nothing, not even a sign.
        Self::constant(self.s, -c64::ZERO).plus_product(self, other)
    }

    /// Multiplies by the real part of `other`.
    #[inline(always)]
    pub(super) fn times_real(self, other: Self) -> Self {
        let s = self.s;
        Self {
            s,
            re: T::Part::times(s, self.re, other.re),
            im: T::Part::times(s, self.im, other.re),
        }
    }

    /// Divides by the real part of `other`.
    #[inline(always)]
    pub(super) fn over_real(self, other: Self) -> Self {
        let s = self.s;
        Self { s, re: T::Part::over(s, self.re, other.re), im: T::Part::over(s, self.im, other.re) }
    }

    /// `self / other`, without squares that leave the range.
    #[inline(always)]
    pub(super) fn over(self, other: Self) -> Self {
        if !T::IS_COMPLEX {
            return self.over_real(other);
        }
        let size = other.abs1();
        let unit = other.over_real(size);
        self.over_real(size).times(unit.conj().over_real(unit.times(unit.conj())))
    }

    /// `|re| + |im|`.
    #[inline(always)]
    pub(super) fn abs1(self) -> Self {
        let (s, mut re) = (self.s, T::Part::magnitude(self.s, self.re));
        if T::IS_COMPLEX {
            re = T::Part::plus(s, re, T::Part::magnitude(s, self.im));
        }
        Self { re, ..self.real_part() }
    }

    /// `max(|re|, |im|)`.
    #[inline(always)]
    pub(super) fn size(self) -> Self {
        let (s, mut re) = (self.s, T::Part::magnitude(self.s, self.re));
        if T::IS_COMPLEX {
            re = T::Part::larger(s, re, T::Part::magnitude(s, self.im));
        }
        Self { re, ..self.real_part() }
    }

    /// The larger real part; that of `other` if either is NaN.
    #[inline(always)]
    pub(super) fn larger(self, other: Self) -> Self {
        Self { re: T::Part::larger(self.s, self.re, other.re), ..self.real_part() }
    }

    /// The real part without its sign and its fraction, so zero if it is subnormal.
    #[inline(always)]
    pub(super) fn power_of_two(self) -> Self {
        let exponent = Self::real(self.s, f64::INFINITY).re;
        Self { re: T::Part::and(self.s, self.re, exponent), ..self.real_part() }
    }

    /// Whether any of the flags is set.
    #[inline(always)]
    pub(super) fn any(self, flags: Flags<T, S>) -> bool {
        T::Part::first_set(self.s, flags) < T::Part::lanes::<S>()
    }

    /// Whether each real part is less than that of `other`, and so not NaN.
    #[inline(always)]
    pub(super) fn all_below(self, other: Self) -> bool {
        let (zero, one) = (Self::real(self.s, 0.0), Self::real(self.s, 1.0));
        !self.any(zero.or(other.above(self), one).same(one))
    }

    /// The square root of the real part.
    #[inline(always)]
    pub(super) fn root(self) -> Self {
        Self { re: T::Part::root(self.s, self.re), ..self.real_part() }
    }

    /// Where the real part is greater than that of `other`.
    #[inline(always)]
    pub(super) fn above(self, other: Self) -> Flags<T, S> {
        T::Part::above(self.s, self.re, other.re)
    }

    /// Where the real parts are equal.
    #[inline(always)]
    pub(super) fn same(self, other: Self) -> Flags<T, S> {
        T::Part::same(self.s, self.re, other.re)
    }

    /// `self` where the flag is set, else `other`.
    #[inline(always)]
    pub(super) fn or(self, flags: Flags<T, S>, other: Self) -> Self {
        let (s, re) = (self.s, T::Part::select(self.s, flags, self.re, other.re));
        Self { s, re, im: T::Part::select(s, flags, self.im, other.im) }
    }
}
