//! Compiles a loop once for each instruction set, and picks one at run time.
//!
//! The loops are plain scalar code that the compiler vectorises. Everything that they call must be
//! inlined into them, or it is compiled for the baseline alone.

use pulp::{Arch, Simd, WithSimd};

use super::lane::Float;
use crate::simd::Vector;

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

pub(crate) const CACHE_LINE: usize = 64;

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

/// Writes a register. One that is a whole cache line goes straight to memory, which spares reading
/// the line first.
///
/// # Safety
/// As for [`Vector::store`], and a [`Fence`] is dropped before anything else touches the memory.
#[inline(always)]
pub(crate) unsafe fn stream<T: Vector, S: Simd>(s: S, to: *mut T, x: T::V<S>) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    if const { size_of::<T::V<S>>() == CACHE_LINE } && to.addr().is_multiple_of(CACHE_LINE) {
        // SAFETY: only AVX-512 has such registers, and the line may be written.
        return unsafe { std::arch::x86_64::_mm512_stream_si512(to.cast(), bytemuck::cast(x)) };
    }
    // SAFETY: the contracts are the same.
    unsafe { T::store(s, to, x) }
}

/// When dropped, waits for what this thread has [streamed](stream).
pub(crate) struct Fence;

impl Drop for Fence {
    fn drop(&mut self) {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        // SAFETY: every x86-64 has it.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}
