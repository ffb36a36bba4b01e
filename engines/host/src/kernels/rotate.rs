//! Rotating or swapping two arrays in one pass.

use std::{mem, slice};

use orthant_core::call::Rotate;
use orthant_core::{Operand, Scalar, with_scalar};

use super::simd::vectorized;
use super::tasks::share;
use crate::Threads;

/// The entries of a line that are one piece of work.
const PIECE: usize = 1 << 14;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(call: &Rotate, threads: &Threads) {
    let Rotate { x, y, .. } = *call;
    let closer = x.col_stride.unsigned_abs() < x.row_stride.unsigned_abs();
    let [x, y] = if x.rows == 1 || (x.cols > 1 && closer) { [x.t(), y.t()] } else { [x, y] };
    let pieces = x.rows.div_ceil(PIECE);
    share(threads, x.items * x.cols * pieces, 2 * x.len(), &|tasks| {
        for (line, top) in tasks.map(|task| (task / pieces, task % pieces * PIECE)) {
            let (item, col) = (line / x.cols, line % x.cols);
            let part = |a: Operand| a.item(item).block(top..a.rows.min(top + PIECE), col..col + 1);
            // SAFETY: no two tasks have an entry in common, and `T` is the call's type.
            with_scalar!(x.dtype, T => unsafe { line_of::<T>(call, part(x), part(y)) }, ());
        }
    });
}

unsafe fn line_of<T: Scalar>(call: &Rotate, x: Operand, y: Operand) {
    // SAFETY: the contracts are the same.
    unsafe {
        match call.h.map(|h| h.map(|entry| T::from_parts(entry.re, entry.im))) {
            None => pairs::<T>(x, y, mem::swap),
            Some([a, b, c, d]) => pairs::<T>(
                x,
                y,
                #[inline(always)]
                move |x, y| (*x, *y) = (a * *x + b * *y, c * *x + d * *y),
            ),
        }
    }
}

/// # Safety
/// The two columns hold `T`, may be written, and share no entry.
#[inline(always)]
unsafe fn pairs<T>(x: Operand, y: Operand, change: impl Fn(&mut T, &mut T)) {
    if x.row_stride != 1 || y.row_stride != 1 {
        for i in 0..x.rows {
            // SAFETY: these are two different entries of the columns.
            unsafe { change(&mut *x.address(0, i, 0).cast(), &mut *y.address(0, i, 0).cast()) };
        }
        return;
    }
    // SAFETY: each column is contiguous.
    let [x, y] = [x, y].map(|a| unsafe { slice::from_raw_parts_mut(a.ptr.cast::<T>(), a.rows) });
    vectorized(
        #[inline(always)]
        move |_| {
            for (x, y) in x.iter_mut().zip(y) {
                change(x, y);
            }
        },
    );
}
