//! Host memory, from Rust's global allocator.

use std::alloc::{self, Layout};

use orthant_core::{Buffer, Fill, Result, fail};

/// From this size on, memory starts on a cache line. Below it, `malloc`'s own alignment is three
/// times as quick to get.
const ALIGNED_FROM: usize = 4096;

/// `bytes` of memory, and at least one.
pub fn allocate(bytes: usize, fill: Fill) -> Result<Buffer> {
    let bytes = bytes.max(1);
    let align = if bytes < ALIGNED_FROM { 16 } else { 64 };
    let refused = || fail::out_of_memory("host", bytes, None);
    let layout = Layout::from_size_align(bytes, align).map_err(|_| refused())?;
    // SAFETY: the layout's size is not zero.
    let ptr = unsafe {
        match fill {
            Fill::Zeros => alloc::alloc_zeroed(layout),
            Fill::Any => alloc::alloc(layout),
        }
    };
    if ptr.is_null() { Err(refused()) } else { Ok(Buffer { ptr, bytes, align }) }
}

/// Frees a buffer.
///
/// # Safety
/// The global allocator gave it with this size and alignment, and nothing uses it afterwards.
pub unsafe fn free(buffer: Buffer) {
    // SAFETY: the layout is the one with which the memory was allocated.
    unsafe {
        alloc::dealloc(buffer.ptr, Layout::from_size_align_unchecked(buffer.bytes, buffer.align));
    }
}
