//! The loops that apply one function to a block of values.
//!
//! Every method here is unsafe for one reason: the block's operands and output must hold `len`
//! values of the types that the function takes and gives, and the output must overlap no operand.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use orthant_core::c64;

use crate::kernels::lane::Lane;
use crate::kernels::simd::{Isa, vectorized};

/// The operands and the output of one step.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub len: usize,
    pub operands: [*const u8; 3],
    pub out: *mut u8,
}

impl Block {
    /// The same complex numbers, as twice as many real ones.
    pub fn parts(&self) -> Self {
        Self { len: 2 * self.len, ..*self }
    }

    /// The values in `range`, for a step whose operands and output have `size` bytes.
    pub fn part(&self, range: Range<usize>, size: usize) -> Self {
        let operands = self.operands.map(|x| x.wrapping_add(range.start * size));
        Self { len: range.len(), operands, out: self.out.wrapping_add(range.start * size) }
    }

    #[inline(always)]
    pub unsafe fn operand<'a, T>(&self, which: usize) -> &'a [T] {
        // SAFETY: see the module.
        unsafe { slice::from_raw_parts(self.operands[which].cast(), self.len) }
    }

    #[inline(always)]
    pub unsafe fn output<'a, T>(&self) -> &'a mut [MaybeUninit<T>] {
        // SAFETY: see the module.
        unsafe { slice::from_raw_parts_mut(self.out.cast(), self.len) }
    }

    /// Compiled once, for functions that wider vectors would not help.
    #[inline(always)]
    pub unsafe fn plain<X: Copy, R>(&self, f: impl Fn(X) -> R) {
        // SAFETY: see the module.
        let (out, x) = unsafe { (self.output(), self.operand(0)) };
        for (out, &x) in out.iter_mut().zip(x) {
            out.write(f(x));
        }
    }

    /// As [`plain`](Self::plain), for two operands.
    #[inline(always)]
    pub unsafe fn plain2<X: Copy, Y: Copy, R>(&self, f: impl Fn(X, Y) -> R) {
        // SAFETY: see the module.
        let (out, x, y) = unsafe { (self.output(), self.operand(0), self.operand(1)) };
        for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
            out.write(f(x, y));
        }
    }

    /// A function that is computed in double precision, one value at a time.
    #[inline(never)]
    pub unsafe fn widened<T: Lane, W: Lane>(&self, f: fn(W) -> W) {
        // SAFETY: see the module.
        unsafe { self.plain(|x: T| f(x.to()).to::<T>()) }
    }

    /// As [`widened`](Self::widened), for two operands.
    #[inline(never)]
    pub unsafe fn widened2<T: Lane, W: Lane>(&self, f: fn(W, W) -> W) {
        // SAFETY: see the module.
        unsafe { self.plain2(|x: T, y: T| f(x.to(), y.to()).to::<T>()) }
    }

    #[inline(never)]
    pub unsafe fn vector<X: Copy, R>(&self, f: impl Fn(X, Isa) -> R) {
        vectorized(
            #[inline(always)]
            |isa| {
                // SAFETY: see the module.
                let (out, x) = unsafe { (self.output(), self.operand(0)) };
                for (out, &x) in out.iter_mut().zip(x) {
                    out.write(f(x, isa));
                }
            },
        );
    }

    #[inline(never)]
    pub unsafe fn vector2<X: Copy, Y: Copy, R>(&self, f: impl Fn(X, Y) -> R) {
        vectorized(
            #[inline(always)]
            // SAFETY: see the module.
            |_| unsafe { self.plain2(f) },
        );
    }

    /// Vectorises `quick`, and repeats with `careful` the values for which it says `false`.
    /// For a function of one value, the block must have that as both operands.
    #[inline(never)]
    pub unsafe fn guarded<X: Copy, Y: Copy, R>(
        &self,
        quick: impl Fn(X, Y, Isa) -> (R, bool),
        careful: fn(X, Y) -> R,
    ) {
        vectorized(
            #[inline(always)]
            |isa| {
                // SAFETY: see the module.
                let (out, x, y) = unsafe { (self.output(), self.operand(0), self.operand(1)) };
                let mut all = true;
                for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
                    let (value, good) = quick(x, y, isa);
                    out.write(value);
                    all &= good;
                }
                if !all {
                    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
                        if !quick(x, y, isa).1 {
                            out.write(careful(x, y));
                        }
                    }
                }
            },
        );
    }

    #[inline(never)]
    pub unsafe fn select<T: Copy>(&self) {
        vectorized(
            #[inline(always)]
            |_| {
                // SAFETY: see the module.
                let (out, mask, x, y) = unsafe {
                    (self.output::<T>(), self.operand::<u8>(0), self.operand(1), self.operand(2))
                };
                for (((out, &mask), &x), &y) in out.iter_mut().zip(mask).zip(x).zip(y) {
                    out.write(std::hint::select_unpredictable(mask != 0, x, y));
                }
            },
        );
    }

    #[inline(never)]
    pub unsafe fn cast<X: Lane, R: Lane>(&self) {
        // SAFETY: see the module.
        unsafe { self.plain(X::to::<R>) }
    }

    #[inline(never)]
    pub unsafe fn fill<T: Lane>(&self, value: c64) {
        // SAFETY: see the module.
        unsafe { self.output() }.fill(MaybeUninit::new(T::narrow(value)));
    }
}
