//! Reusable chunks of pinned host memory, which the GPU can read and write by itself.

use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::Mutex;

use orthant_core::Result;

use crate::card::Card;
use crate::event::Event;
use crate::lock;
use crate::stream::Stream;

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

struct Block {
    ptr: *mut u8,
    event: Event,
    /// Whether a copy may still be using the memory, until `event`.
    busy: bool,
}

impl Block {
    fn new(card: &'static Card, size: Size) -> Option<Self> {
        let mut ptr = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { card.driver.allocate_pinned(&mut ptr, size.bytes(), 0) }.is_ok().then_some(())?;
        let Ok(event) = Event::untimed(card) else {
            // SAFETY: nothing has seen the memory.
            let _ = unsafe { card.driver.free_pinned(ptr) };
            return None;
        };
        Some(Self { ptr, event, busy: false })
    }

    fn ready(&mut self) -> Result<*mut u8> {
        if self.busy {
            self.event.wait()?;
            self.busy = false;
        }
        Ok(self.ptr)
    }
}

/// A chunk on loan. The card's context must be bound for as long as it lives.
pub(crate) struct Chunk {
    card: &'static Card,
    size: Size,
    block: ManuallyDrop<Block>,
}

impl Chunk {
    /// `None` if no memory can be pinned, as is common on WSL2.
    pub(crate) fn borrow(card: &'static Card, size: Size) -> Option<Self> {
        let kept = lock(&card.pinned.0[size as usize]).pop();
        let block = ManuallyDrop::new(kept.or_else(|| Block::new(card, size))?);
        Some(Self { card, size, block })
    }

    /// The memory, once the last copy is done with it.
    pub(crate) fn ready(&mut self) -> Result<*mut u8> {
        self.block.ready()
    }

    /// Notes that the work queued on `stream` so far uses the memory.
    pub(crate) fn used_by(&mut self, stream: &Stream) -> Result<()> {
        self.block.busy = true;
        self.block.event.record(stream)
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let mut block = unsafe { ManuallyDrop::take(&mut self.block) };
        let mut shelf = lock(&self.card.pinned.0[self.size as usize]);
        if shelf.len() < KEPT {
            return shelf.push(block);
        }
        drop(shelf);
        if let Ok(ptr) = block.ready() {
            // SAFETY: no copy uses the memory any more.
            let _ = unsafe { self.card.driver.free_pinned(ptr) };
        }
    }
}
