//! Scratch memory, and the sizes that LAPACK asks for.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Range;

use orthant_core::{Buffer, Operand, Real, Region, Result, Scalar};
use orthant_host::{Threads, memory, share};

use crate::ffi::{Int, LIMIT, int};

/// Uninitialised memory. Its alignment depends only on its size, as MKL's bits depend on that.
pub(crate) struct Scratch<T> {
    buffer: ManuallyDrop<Buffer>,
    element: PhantomData<T>,
}

impl<T> Scratch<T> {
    pub fn new(len: usize) -> Result<Self> {
        let buffer = memory::borrow(len.saturating_mul(size_of::<T>()))?;
        Ok(Self { buffer: ManuallyDrop::new(buffer), element: PhantomData })
    }

    pub fn ptr(&self) -> *mut T {
        self.buffer.ptr.cast()
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        // SAFETY: the buffer came from `borrow`, and is taken only here.
        unsafe { memory::give_back(ManuallyDrop::take(&mut self.buffer)) }
    }
}

/// Copies a region of one column-major matrix to another, and fills the rest of that with zeros.
///
/// # Safety
/// Both hold `T`, have the same shape and lie apart; the region can be read, and `to` written.
pub(crate) unsafe fn copy<T>(from: &Operand, region: Region, to: &Operand) {
    // SAFETY: the contracts are the same.
    unsafe { copy_columns::<T>(from, region, to, 0..from.cols) }
}

/// As [`copy`], on several threads.
pub(crate) unsafe fn copy_on<T>(threads: &Threads, from: &Operand, region: Region, to: &Operand) {
    // SAFETY: the contracts are the same, and each task has its own columns.
    share(threads, to.cols, to.len(), &|cols| unsafe { copy_columns::<T>(from, region, to, cols) });
}

/// Writes NaN to a column-major output on several threads, so that they share its page faults.
///
/// # Safety
/// It holds `T`, and can be written.
pub(crate) unsafe fn touch<T>(threads: &Threads, to: &Operand) {
    share(threads, to.cols, to.len(), &|cols| {
        // SAFETY: each task has its own columns.
        cols.for_each(|col| unsafe {
            to.address(0, 0, col).cast::<T>().write_bytes(0xff, to.rows)
        });
    });
}

unsafe fn copy_columns<T>(from: &Operand, region: Region, to: &Operand, cols: Range<usize>) {
    for col in cols {
        let rows = region.rows_in(col, from.rows);
        let (source, column) =
            (from.address(0, rows.start, col), to.address(0, 0, col).cast::<T>());
        // SAFETY: the three ranges make up one column.
        unsafe {
            column.write_bytes(0, rows.start);
            column.add(rows.start).copy_from_nonoverlapping(source.cast(), rows.len());
            column.add(rows.end).write_bytes(0, from.rows - rows.end);
        }
    }
}

/// The length for a workspace of which the manual demands `least` and a query gave `asked`.
///
/// MKL works out its answer in 32 bits, which wrap with `info` 0, and returns it as a float.
pub(crate) fn length<T: Scalar>(op: &'static str, least: usize, asked: T) -> Result<Int> {
    let asked = asked.re().to_f64();
    // An `f32` may have been rounded down, past 2^24.
    let asked = (asked * (1.0 + T::Real::EPSILON.to_f64())) as usize;
    int(op, asked.min(LIMIT).max(least).max(1))
}

/// Calls `routine` with a workspace and its length: first as a query, then to do the work.
pub(crate) fn with_work<T: Scalar>(
    op: &'static str,
    least: usize,
    routine: &dyn Fn(*mut T, Int) -> Result<usize>,
) -> Result<usize> {
    int(op, least)?;
    let mut asked = T::zero();
    routine(&mut asked, -1)?;
    let len = length(op, least, asked)?;
    let work = Scratch::new(len as usize)?;
    routine(work.ptr(), len)
}

#[cfg(test)]
mod tests {
    use orthant_core::Error;

    use super::*;

    #[test]
    fn a_query_that_f32_rounds_down_is_rounded_up_again() {
        for needed in [1 + 6 * 2897 + 2 * 2897 * 2897, (1 << 24) + 1, (1 << 30) + 63] {
            assert!((needed as f32 as usize) < needed);
            assert!(length("op", 1, needed as f32).unwrap() as usize >= needed);
        }
        assert_eq!(length("op", 1, 1000.0_f64), Ok(1000));
    }

    #[test]
    fn a_query_that_wrapped_or_overshoots_is_not_believed() {
        assert_eq!(length("op", 70, -5.0_f64), Ok(70));
        assert_eq!(length("op", 70, f64::NAN), Ok(70));
        assert_eq!(length("op", 70, 3e9_f64), Ok(Int::MAX));
        assert!(matches!(length("op", LIMIT + 1, 8.0_f64), Err(Error::TooLarge { .. })));
    }
}
