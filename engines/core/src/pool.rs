//! The memory of finished temporaries, kept so that a steady loop allocates nothing.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Buffer;

/// The most that a pool keeps. `Device::allocations` states this figure.
const MOST_BYTES: usize = 256 << 20;
/// Keeps the search short.
const MOST_BUFFERS: usize = 64;

/// Spare buffers, the oldest first.
#[derive(Default)]
pub struct Pool(Mutex<Spare>);

#[derive(Default)]
struct Spare {
    buffers: Vec<Buffer>,
    bytes: usize,
}

impl Pool {
    fn lock(&self) -> MutexGuard<'_, Spare> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The size to ask for, so that temporaries of nearly the same size can share a buffer.
    pub fn size_class(bytes: usize) -> usize {
        if bytes > MOST_BYTES {
            return bytes;
        }
        bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(64))
    }

    /// The newest buffer of exactly this size.
    pub fn take(&self, bytes: usize) -> Option<Buffer> {
        let mut spare = self.lock();
        let newest = spare.buffers.iter().rposition(|buffer| buffer.bytes == bytes)?;
        spare.bytes -= bytes;
        Some(spare.buffers.remove(newest))
    }

    /// Keeps `buffer`, and hands `free` whatever no longer fits.
    pub fn put(&self, buffer: Buffer, free: impl Fn(Buffer)) {
        if buffer.bytes > MOST_BYTES {
            return free(buffer);
        }
        let mut spare = self.lock();
        spare.bytes += buffer.bytes;
        spare.buffers.push(buffer);
        while spare.bytes > MOST_BYTES || spare.buffers.len() > MOST_BUFFERS {
            let oldest = spare.buffers.remove(0);
            spare.bytes -= oldest.bytes;
            free(oldest);
        }
    }

    /// All the buffers.
    pub fn drain(&self) -> Vec<Buffer> {
        mem::take(&mut *self.lock()).buffers
    }
}
