//! Host memory, from Rust's global allocator.

use std::alloc::{self, Layout};
use std::sync::LazyLock;

use orthant_core::{Buffer, Fill, Pool, Result, fail};

/// From this size on, memory starts on a cache line. Below it, `malloc`'s own alignment is three
/// times as quick to get.
const ALIGNED_FROM: usize = 4096;

/// From this size on, zeros keep `malloc`'s alignment: only then does the system's allocator hand
/// out fresh pages as they are, without clearing them again.
const FRESH_PAGES_FROM: usize = 1 << 20;

/// From this size on, a buffer holds at least one whole huge page.
#[cfg(all(target_os = "linux", not(miri)))]
const HUGE_PAGES_FROM: usize = 4 << 20;

/// From this size on, a library's workspace is kept for the next call. Its page faults would take a
/// twentieth of the time of an SVD on 16 cores.
const KEPT_FROM: usize = 4 << 20;

static SPARE: LazyLock<Pool> = LazyLock::new(Pool::default);

/// Uninitialised workspace.
pub fn borrow(bytes: usize) -> Result<Buffer> {
    if bytes < KEPT_FROM {
        return allocate(bytes, Fill::Any);
    }
    let bytes = Pool::size_class(bytes);
    SPARE.take(bytes).map_or_else(|| allocate(bytes, Fill::Any), Ok)
}

/// Frees workspace, or keeps it until any allocation fails.
///
/// # Safety
/// It came from [`borrow`], and nothing uses it afterwards.
pub unsafe fn give_back(buffer: Buffer) {
    // SAFETY: so it is with each buffer of the pool too.
    let free = |buffer| unsafe { free(buffer) };
    if buffer.bytes < KEPT_FROM { free(buffer) } else { SPARE.put(buffer, free) }
}

/// Frees the kept workspace, and says whether there was any.
#[cold]
fn trim() -> bool {
    // SAFETY: the pool has owned them.
    SPARE.drain().into_iter().map(|buffer| unsafe { free(buffer) }).count() > 0
}

/// `bytes` of memory, and at least one.
pub fn allocate(bytes: usize, fill: Fill) -> Result<Buffer> {
    let bytes = bytes.max(1);
    let fresh = fill == Fill::Zeros && bytes >= FRESH_PAGES_FROM;
    let align = if bytes < ALIGNED_FROM || fresh { 16 } else { 64 };
    let refused = || fail::out_of_memory("host", bytes, available().filter(|&free| free < bytes));
    let layout = Layout::from_size_align(bytes, align).map_err(|_| refused())?;
    // SAFETY: the layout's size is not zero.
    let ptr = unsafe {
        match fill {
            Fill::Zeros => alloc::alloc_zeroed(layout),
            Fill::Any => alloc::alloc(layout),
        }
    };
    if ptr.is_null() {
        return if trim() { allocate(bytes, fill) } else { Err(refused()) };
    }
    #[cfg(all(target_os = "linux", not(miri)))]
    if bytes >= HUGE_PAGES_FROM {
        ask_for_huge_pages(ptr, bytes);
    }
    Ok(Buffer { ptr, bytes, align })
}

/// What Linux could still give. If that would have been enough, another limit is the cause.
#[cold]
fn available() -> Option<usize> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    line.split_whitespace().next()?.parse::<usize>().ok()?.checked_mul(1024)
}

/// Faulting in small pages takes longer than most element-wise work on them. A refusal is harmless.
#[cfg(all(target_os = "linux", not(miri)))]
#[cold]
fn ask_for_huge_pages(ptr: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = ptr.addr().next_multiple_of(HUGE_PAGE) - ptr.addr();
    let whole = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: the range lies in the buffer, and this advice does not change what it holds.
    unsafe { libc::madvise(ptr.add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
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
