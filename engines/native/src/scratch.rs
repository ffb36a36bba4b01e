//! Workspace. Each thread keeps its small blocks, so that the items of a batch allocate nothing.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::{mem, ptr, slice};

use bytemuck::Pod;
use orthant_core::{Buffer, Fill, Operand, Result, Scalar};
use orthant_host::memory;
use orthant_host::simd::Mat;

/// Blocks up to this many bytes are kept. Above it, the work dwarfs the allocation.
const KEPT_BYTES: usize = 384 << 10;

/// More blocks than any one algorithm holds at a time.
const KEPT_BLOCKS: usize = 24;

const CACHE_LINE: usize = 64;

/// An allocation, or none.
#[derive(Default)]
struct Block(Option<Buffer>);

impl Block {
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |buffer| buffer.bytes)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(buffer) = self.0.take() {
            // SAFETY: `take` allocated it, and every borrow of it has ended.
            unsafe { memory::free(buffer) }
        }
    }
}

thread_local! {
    static SPARE: RefCell<Vec<Block>> = const { RefCell::new(Vec::new()) };
}

/// Zeroed memory that starts on a cache line.
pub(crate) struct Scratch<T> {
    block: Block,
    start: *mut T,
    shape: [usize; 2],
}

// SAFETY: it owns its memory, like a `Vec`.
unsafe impl<T: Send> Send for Scratch<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Scratch<T> {}

fn take(bytes: usize) -> Result<(Block, *mut u8)> {
    let needed = bytes.saturating_add(CACHE_LINE);
    let spare = || SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
    let spare =
        (needed <= KEPT_BYTES).then(spare).flatten().filter(|block| block.bytes() >= needed);
    let used = spare.is_some();
    let block = match spare {
        Some(block) => block,
        None => Block(Some(memory::allocate(needed, Fill::Zeros)?)),
    };
    let ptr = block.0.as_ref().map_or(ptr::null_mut(), |buffer| buffer.ptr);
    let start = ptr.map_addr(|address| address.next_multiple_of(CACHE_LINE));
    if used {
        // SAFETY: the block has a cache line more than `bytes`.
        unsafe { start.write_bytes(0, bytes) };
    }
    Ok((block, start))
}

fn give_back(block: Block) {
    if block.bytes() <= KEPT_BYTES {
        // A thread that is ending has no list any more, and frees the block.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < KEPT_BLOCKS && spare.try_reserve(1).is_ok() {
                spare.push(block);
            }
        });
    }
}

impl<T: Pod> Scratch<T> {
    pub(crate) fn new(rows: usize, cols: usize) -> Result<Self> {
        let (block, start) = take(rows.saturating_mul(cols).saturating_mul(size_of::<T>()))?;
        Ok(Self { block, start: start.cast(), shape: [rows, cols] })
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
        // SAFETY: the block holds so many aligned entries, and any bytes are a `T`.
        unsafe { slice::from_raw_parts(self.start, self.shape[0] * self.shape[1]) }
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.start, self.shape[0] * self.shape[1]) }
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        give_back(mem::take(&mut self.block));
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
