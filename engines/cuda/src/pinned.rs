//! Reusable chunks of pinned host memory, which the GPU can read and write by itself.

use std::ptr::null_mut;
use std::sync::Mutex;

use orthant_core::Result;

use crate::api::types::{CU_EVENT_DISABLE_TIMING, CUevent, CUstream};
use crate::card::Card;
use crate::lock;

/// The chunks of one size that a card keeps at most: two for each copying thread.
pub(crate) const KEPT: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Size {
    /// For scalars, flags and small arrays.
    Small,
    /// For pieces of a large array.
    Large,
}

impl Size {
    pub(crate) const fn bytes(self) -> usize {
        match self {
            Self::Small => 256 << 10,
            // About 80 µs on PCIe 5, beside which the few µs that start a copy are small.
            Self::Large => 4 << 20,
        }
    }
}

/// The chunks that are not in use, by [`Size`].
#[derive(Default)]
pub(crate) struct Shelves([Mutex<Vec<Block>>; 2]);

#[derive(Clone, Copy)]
struct Block {
    ptr: *mut u8,
    event: CUevent,
    /// Whether a copy may still be using the memory, until `event`.
    busy: bool,
}

/// A chunk on loan. The card's context must be bound for as long as it lives.
pub(crate) struct Chunk<'a> {
    card: &'a Card,
    size: Size,
    block: Block,
}

impl<'a> Chunk<'a> {
    /// `None` if no memory can be pinned, as is common on WSL2.
    pub(crate) fn borrow(card: &'a Card, size: Size) -> Option<Self> {
        let kept = lock(&card.pinned.0[size as usize]).pop();
        let block = kept.or_else(|| {
            let (driver, mut ptr, mut event) = (card.driver, null_mut(), null_mut());
            let untimed = CU_EVENT_DISABLE_TIMING;
            // SAFETY: the pointers are to locals, and nothing has seen the memory that is freed.
            unsafe {
                driver.allocate_pinned(&mut ptr, size.bytes(), 0).is_ok().then_some(())?;
                if !driver.create_event(&mut event, untimed).is_ok() {
                    let _ = driver.free_pinned(ptr);
                    return None;
                }
            }
            Some(Block { ptr, event, busy: false })
        })?;
        Some(Self { card, size, block })
    }

    /// The memory, once the last copy is done with it.
    pub(crate) fn ready(&mut self) -> Result<*mut u8> {
        if self.block.busy {
            // SAFETY: the event is alive.
            self.card.check(unsafe { self.card.driver.wait_for_event(self.block.event) })?;
            self.block.busy = false;
        }
        Ok(self.block.ptr)
    }

    /// Notes that the work queued on `stream` so far uses the memory.
    pub(crate) fn used_by(&mut self, stream: CUstream) -> Result<()> {
        self.block.busy = true;
        // SAFETY: the event and the stream are alive, and of one context.
        self.card.check(unsafe { self.card.driver.record_event(self.block.event, stream) })
    }
}

impl Drop for Chunk<'_> {
    fn drop(&mut self) {
        let mut shelf = lock(&self.card.pinned.0[self.size as usize]);
        if shelf.len() < KEPT {
            return shelf.push(self.block);
        }
        drop(shelf);
        if let Ok(ptr) = self.ready() {
            let driver = self.card.driver;
            // SAFETY: no copy uses the memory or the event any more.
            let _ = unsafe { (driver.free_pinned(ptr), driver.destroy_event(self.block.event)) };
        }
    }
}
