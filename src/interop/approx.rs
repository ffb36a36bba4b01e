//! Comparing arrays on the host entry by entry, as the crate approx does numbers.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use orthant_core::Scalar;

use crate::kind::Kind;
use crate::{Array, Cpu, Ref, View, ViewMut};

/// Whether the shapes agree, and all real and imaginary parts are `close`.
fn all<T: Scalar, K: Kind>(
    a: &Ref<T, Cpu, K>,
    b: &Ref<T, Cpu, K>,
    close: impl Fn(&T::Real, &T::Real) -> bool,
) -> bool {
    a.shape() == b.shape()
        && a.iter().zip(b.iter()).all(|(x, y)| close(&x.re(), &y.re()) && close(&x.im(), &y.im()))
}

macro_rules! compare {
    ($($Holder:ty),*) => {$(
        impl<T, K: Kind, R: AsRef<Ref<T, Cpu, K>> + ?Sized> AbsDiffEq<R> for $Holder
        where
            T: Scalar<Real: AbsDiffEq<Epsilon = T::Real>>,
        {
            type Epsilon = T::Real;

            fn default_epsilon() -> T::Real {
                <T::Real as AbsDiffEq>::default_epsilon()
            }

            fn abs_diff_eq(&self, other: &R, epsilon: T::Real) -> bool {
                all(self, other.as_ref(), |x, y| x.abs_diff_eq(y, epsilon))
            }
        }

        impl<T, K: Kind, R: AsRef<Ref<T, Cpu, K>> + ?Sized> RelativeEq<R> for $Holder
        where
            T: Scalar<Real: RelativeEq<Epsilon = T::Real>>,
        {
            fn default_max_relative() -> T::Real {
                <T::Real as RelativeEq>::default_max_relative()
            }

            fn relative_eq(&self, other: &R, epsilon: T::Real, max_relative: T::Real) -> bool {
                all(self, other.as_ref(), |x, y| x.relative_eq(y, epsilon, max_relative))
            }
        }

        impl<T, K: Kind, R: AsRef<Ref<T, Cpu, K>> + ?Sized> UlpsEq<R> for $Holder
        where
            T: Scalar<Real: UlpsEq<Epsilon = T::Real>>,
        {
            fn default_max_ulps() -> u32 {
                <T::Real as UlpsEq>::default_max_ulps()
            }

            fn ulps_eq(&self, other: &R, epsilon: T::Real, max_ulps: u32) -> bool {
                all(self, other.as_ref(), |x, y| x.ulps_eq(y, epsilon, max_ulps))
            }
        }
    )*};
}

compare!(Ref<T, Cpu, K>, Array<T, Cpu, K>, View<'_, T, Cpu, K>, ViewMut<'_, T, Cpu, K>);

#[cfg(test)]
mod tests {
    use approx::{assert_abs_diff_eq, assert_abs_diff_ne, assert_relative_eq, assert_ulps_eq};

    use crate::prelude::*;

    #[test]
    fn shapes_and_both_parts_count() {
        let (a, b) = (matrix![[c64::new(1.0, 2.0)]], matrix![[c64::new(1.0, -2.001)]]);
        assert_abs_diff_eq!(a.adjoint(), b, epsilon = 1e-2);
        assert_abs_diff_ne!(a.adjoint(), b, epsilon = 1e-4);
        assert_relative_eq!(b, a.adjoint(), max_relative = 1e-3);
        assert_ulps_eq!(vector![0.1_f64 + 0.2], vector![0.3]);
        assert_abs_diff_ne!(Matrix::<f32>::zeros(1, 2), Matrix::zeros(2, 1));
        assert_abs_diff_ne!(vector![f64::NAN], vector![f64::NAN]);
    }
}
