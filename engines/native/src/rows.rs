//! A few registers of one column, as one value.

use bytemuck::{Zeroable, cast};
use orthant_host::simd::Vector;
use pulp::Simd;

/// A loop of up to eight steps, written out. Arrays stay in registers only if each index
/// is a constant, and the compiler does not unroll loops this large.
macro_rules! each {
    ($i:ident in $count:expr => $body:expr) => {
        each!($i in $count => $body; 0 1 2 3 4 5 6 7)
    };
    ($i:ident in $count:expr => $body:expr; $($step:literal)*) => {
        $(if const { $step < $count } {
            let $i: usize = $step;
            $body;
        })*
    };
}
pub(crate) use each;

/// Arithmetic on `M` registers. If `SHORT`, the mask ends the last of them.
#[derive(Clone, Copy)]
pub(crate) struct Rows<T: Vector, S: Simd, const M: usize, const SHORT: bool> {
    pub(crate) s: S,
    pub(crate) mask: T::Mask<S>,
}

// Closures and iterators that are not inlined would lose the instruction set.
#[allow(clippy::needless_range_loop)]
impl<T: Vector, S: Simd, const M: usize, const SHORT: bool> Rows<T, S, M, SHORT> {
    /// # Safety
    /// The rows may be read from registers that lie `jump` apart.
    #[inline(always)]
    pub(crate) unsafe fn load(self, mut from: *const T, jump: isize) -> [T::V<S>; M] {
        let mut x = [T::V::<S>::zeroed(); M];
        for r in 0..M {
            // SAFETY: the caller vouches for the rows.
            x[r] = unsafe {
                if SHORT && r + 1 == M {
                    T::load_some(self.s, self.mask, from)
                } else {
                    T::load(self.s, from)
                }
            };
            from = from.wrapping_offset(jump);
        }
        x
    }

    /// # Safety
    /// The rows may be written, side by side.
    #[inline(always)]
    pub(crate) unsafe fn store(self, to: *mut T, x: [T::V<S>; M]) {
        for r in 0..M {
            let to = to.wrapping_add(r * T::lanes::<S>());
            // SAFETY: the caller vouches for the rows.
            unsafe {
                if SHORT && r + 1 == M {
                    T::store_some(self.s, self.mask, to, x[r])
                } else {
                    T::store(self.s, to, x[r])
                }
            }
        }
    }

    /// `x·factor`.
    #[inline(always)]
    pub(crate) fn times(self, mut x: [T::V<S>; M], factor: T) -> [T::V<S>; M] {
        let factor = T::splat(self.s, factor);
        for r in 0..M {
            x[r] = T::times(self.s, x[r], factor);
        }
        x
    }

    /// `x·factor + y`.
    #[inline(always)]
    pub(crate) fn fma(self, x: [T::V<S>; M], factor: T, mut y: [T::V<S>; M]) -> [T::V<S>; M] {
        let factor = T::splat(self.s, factor);
        for r in 0..M {
            y[r] = T::fma(self.s, x[r], factor, y[r]);
        }
        y
    }

    /// The same for a real factor, where real and complex registers have one size.
    #[inline(always)]
    pub(crate) fn fma_real(
        self,
        x: [T::V<S>; M],
        factor: T::Part,
        mut y: [T::V<S>; M],
    ) -> [T::V<S>; M] {
        let factor = T::Part::splat(self.s, factor);
        for r in 0..M {
            y[r] = cast(T::Part::fma(self.s, cast(x[r]), factor, cast(y[r])));
        }
        y
    }
}
