//! Workspace. Each thread keeps its small blocks, so that the items of a batch allocate nothing.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use orthant_core::{Operand, Result, Scalar, fail};
use orthant_host::simd::Mat;

/// Blocks up to this many bytes are kept. Above it, the work dwarfs the allocation.
const KEPT_BYTES: usize = 1 << 18;

/// More blocks than any one algorithm holds at a time.
const KEPT_BLOCKS: usize = 24;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

thread_local! {
    static SPARE: RefCell<Vec<Vec<Line>>> = const { RefCell::new(Vec::new()) };
}

/// Zeroed memory that starts on a cache line.
pub(crate) struct Scratch<T> {
    lines: Vec<Line>,
    shape: [usize; 2],
    element: PhantomData<T>,
}

fn take(bytes: usize) -> Result<Vec<Line>> {
    let count = bytes.div_ceil(size_of::<Line>());
    let spare = || SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
    let mut lines = (bytes <= KEPT_BYTES).then(spare).flatten().unwrap_or_default();
    lines.clear();
    lines.try_reserve_exact(count).map_err(|_| fail::out_of_memory("host", bytes, None))?;
    lines.resize(count, Line::zeroed());
    Ok(lines)
}

fn give_back(lines: Vec<Line>) {
    if lines.capacity() * size_of::<Line>() <= KEPT_BYTES {
        // A thread that is ending has no list any more, and frees the block.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < KEPT_BLOCKS && spare.try_reserve(1).is_ok() {
                spare.push(lines);
            }
        });
    }
}

impl<T: Pod> Scratch<T> {
    pub(crate) fn new(rows: usize, cols: usize) -> Result<Self> {
        let lines = take(rows.saturating_mul(cols).saturating_mul(size_of::<T>()))?;
        Ok(Self { lines, shape: [rows, cols], element: PhantomData })
    }
}

impl<T: Scalar> Scratch<T> {
    pub(crate) fn mat(&mut self) -> Mat<'_, T> {
        let [rows, cols] = self.shape;
        view(self, rows, cols)
    }
}

/// The start of a slice as a packed matrix.
pub(crate) fn view<T: Scalar>(data: &mut [T], rows: usize, cols: usize) -> Mat<'_, T> {
    // SAFETY: the view borrows the slice, and this crate gives its threads disjoint blocks.
    unsafe { Mat::new(&Operand::matrix(data[..rows * cols].as_mut_ptr(), rows, cols)) }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.lines)[..self.shape[0] * self.shape[1]]
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.shape[0] * self.shape[1]]
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        give_back(mem::take(&mut self.lines));
    }
}

#[cfg(test)]
mod tests {
    use orthant_core::Error;

    use super::Scratch;

    #[test]
    fn refused_workspace_is_out_of_memory() {
        for side in [usize::MAX, 1 << (usize::BITS / 2 - 3)] {
            assert!(matches!(Scratch::<f64>::new(side, side), Err(Error::OutOfMemory { .. })));
        }
    }
}
