//! Compiles a loop once for each instruction set, and picks one at run time.
//!
//! The loops are plain scalar code that the compiler vectorises. Everything that they call must be
//! inlined into them, or it is compiled for the baseline alone.

use pulp::{Arch, Simd, WithSimd};

use super::lane::Float;

/// What the instruction set offers. It is a constant in each compiled copy of a loop.
#[derive(Clone, Copy)]
pub(crate) struct Isa {
    pub fma: bool,
}

impl Isa {
    /// `a·b + c`, rounded once or twice, whichever is quicker.
    #[inline(always)]
    pub fn mul_add<F: Float>(self, a: F, b: F, c: F) -> F {
        if self.fma { a.mul_add(b, c) } else { a * b + c }
    }
}

/// Runs `work`, which must be `#[inline(always)]`, with the widest vectors that the CPU has.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce(Isa) -> R) -> R {
    struct Work<W>(W);
    impl<R, W: FnOnce(Isa) -> R> WithSimd for Work<W> {
        type Output = R;
        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> R {
            self.0(Isa { fma: !S::IS_SCALAR })
        }
    }
    Arch::new().dispatch(Work(work))
}

pub(super) const CACHE_LINE: usize = 64;

/// Starts to load `bytes` from `ptr` on, which need not be valid. The hardware does so by itself
/// only within a page that is being read.
#[inline(always)]
pub fn prefetch<T>(ptr: *const T, bytes: usize) {
    for line in 0..bytes.div_ceil(CACHE_LINE) {
        let _line = ptr.cast::<i8>().wrapping_add(line.wrapping_mul(CACHE_LINE));
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        // SAFETY: a prefetch never faults, and every x86-64 has it.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_line);
        }
    }
}
