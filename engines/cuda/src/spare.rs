//! Small arrays that were freed, kept for the next of the same size on their stream. The driver's
//! allocator would take as long as the launch of a small product.

use std::sync::Mutex;

use orthant_core::Buffer;

use crate::lock;

const LARGEST_BYTES: usize = 32 << 10;
const MOST_BUFFERS: usize = 16;

/// The oldest comes first.
#[derive(Default)]
pub(crate) struct Spare(Mutex<Vec<Buffer>>);

impl Spare {
    pub(crate) fn take(&self, bytes: usize) -> Option<*mut u8> {
        let mut buffers = lock(&self.0);
        let newest = buffers.iter().rposition(|buffer| buffer.bytes == bytes)?;
        Some(buffers.remove(newest).ptr)
    }

    /// Gives back what must be freed instead.
    pub(crate) fn keep(&self, buffer: Buffer) -> Option<Buffer> {
        if buffer.bytes > LARGEST_BYTES {
            return Some(buffer);
        }
        let mut buffers = lock(&self.0);
        buffers.push(buffer);
        (buffers.len() > MOST_BUFFERS).then(|| buffers.remove(0))
    }

    pub(crate) fn drain(&self) -> Vec<Buffer> {
        std::mem::take(&mut lock(&self.0))
    }
}
