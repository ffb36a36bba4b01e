//! Copies between ordinary host memory and the GPU.
//!
//! The driver stages such a copy through pinned memory on one thread, which is several times slower
//! than the bus. Here each of several threads fills one pinned chunk while its other is in flight.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use orthant_core::Result;

use crate::pinned::{Chunk, KEPT, Size};
use crate::stream::Stream;

const PIECE: usize = Size::Large.bytes();

/// The least that a thread is started for: two pieces, so that it has something to overlap.
const BYTES_PER_THREAD: usize = 2 * PIECE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Up,
    Down,
}

/// Two valid ranges that nothing else writes during the copy.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub(crate) direction: Direction,
    pub(crate) from: *const u8,
    pub(crate) to: *mut u8,
    pub(crate) bytes: usize,
}

// SAFETY: the threads that share a transfer each take other pieces of it.
unsafe impl Sync for Transfer {}

impl Transfer {
    /// Returns when it is done with the host memory.
    ///
    /// # Safety
    /// The ranges are as the type says, and lie where the direction says.
    pub(crate) unsafe fn run(&self, stream: &Stream) -> Result<()> {
        let _bound = stream.card.bind()?;
        // SAFETY: the contracts are the same.
        unsafe {
            match self.bytes {
                0 => Ok(()),
                bytes if bytes <= Size::Small.bytes() => self.small(stream),
                bytes if bytes < 2 * BYTES_PER_THREAD => self.direct(stream),
                _ => self.large(stream),
            }
        }
    }

    /// Leaves the staging to the driver.
    unsafe fn direct(&self, stream: &Stream) -> Result<()> {
        let (driver, Self { from, to, bytes, .. }) = (stream.card.driver, *self);
        // SAFETY: the ranges are valid until the wait is over.
        stream.card.check(unsafe {
            match self.direction {
                Direction::Up => driver.upload(to, from, bytes, stream.raw),
                Direction::Down => driver.download(to, from, bytes, stream.raw),
            }
        })?;
        stream.wait()
    }

    /// An upload does not wait for the stream, and a download waits once.
    unsafe fn small(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the chunk has room for the bytes.
        unsafe {
            let Some(mut chunk) = Chunk::borrow(stream.card, Size::Small) else {
                return self.direct(stream);
            };
            if self.direction == Direction::Up {
                return self.start(stream, &mut chunk);
            }
            let staged = chunk.ready()?;
            Self { to: staged, ..*self }.direct(stream)?;
            self.to.copy_from_nonoverlapping(staged, self.bytes);
        }
        Ok(())
    }

    unsafe fn large(&self, stream: &Stream) -> Result<()> {
        static CORES: OnceLock<usize> = OnceLock::new();
        let cores = *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from));
        let threads = (self.bytes / BYTES_PER_THREAD).min(cores).min(KEPT / 2);
        if self.direction == Direction::Down {
            ask_for_huge_pages(self.to, self.bytes);
        }
        let next = AtomicUsize::new(0);
        // SAFETY: the counter gives each piece to one thread, and the scope waits for them all.
        let work = || unsafe { self.take_pieces(stream, &next) };
        thread::scope(|scope| {
            // The pieces of a thread that cannot be started go to the others.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..threads).filter_map(spawn).collect();
            let own = work();
            let join = |other: thread::ScopedJoinHandle<'_, _>| {
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            others.into_iter().map(join).fold(own, Result::and)
        })
    }

    unsafe fn take_pieces(&self, stream: &Stream, next: &AtomicUsize) -> Result<()> {
        let _bound = stream.card.bind()?;
        let mut pieces = std::iter::from_fn(|| {
            let at = next.fetch_add(PIECE, Ordering::Relaxed);
            let bytes = self.bytes.saturating_sub(at).min(PIECE);
            let (from, to) = (self.from.wrapping_add(at), self.to.wrapping_add(at));
            (bytes > 0).then_some(Self { from, to, bytes, ..*self })
        });
        let borrow = || Chunk::borrow(stream.card, Size::Large);
        // SAFETY: each piece lies within the ranges and fits a chunk.
        unsafe {
            let Some((mut free, mut flying)) = borrow().and_then(|one| Some((one, borrow()?)))
            else {
                return pieces.try_for_each(|piece| piece.direct(stream));
            };
            let mut last: Option<Self> = None;
            for piece in pieces {
                piece.start(stream, &mut free)?;
                last.replace(piece).map_or(Ok(()), |last| last.finish(&mut flying))?;
                std::mem::swap(&mut free, &mut flying);
            }
            last.map_or(Ok(()), |last| last.finish(&mut flying))
        }
    }

    /// Queues the part of the copy that crosses the bus.
    unsafe fn start(&self, stream: &Stream, chunk: &mut Chunk) -> Result<()> {
        let (driver, staged) = (stream.card.driver, chunk.ready()?);
        // SAFETY: the caller vouches that the bytes fit the chunk, which no other copy is using.
        stream.card.check(unsafe {
            match self.direction {
                Direction::Up => {
                    staged.copy_from_nonoverlapping(self.from, self.bytes);
                    driver.upload(self.to, staged, self.bytes, stream.raw)
                }
                Direction::Down => driver.download(staged, self.from, self.bytes, stream.raw),
            }
        })?;
        chunk.used_by(stream)
    }

    /// Ends what [`start`](Self::start) began with the same chunk.
    unsafe fn finish(&self, chunk: &mut Chunk) -> Result<()> {
        if self.direction == Direction::Down {
            // SAFETY: once ready, the chunk holds these bytes.
            unsafe { self.to.copy_from_nonoverlapping(chunk.ready()?, self.bytes) };
        }
        Ok(())
    }
}

/// In untouched memory, a fault for every 4 KiB costs more than the copy itself.
fn ask_for_huge_pages(ptr: *mut u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skip = ptr.addr().next_multiple_of(HUGE_PAGE) - ptr.addr();
        let len = bytes.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the advice changes no content, and a refusal does no harm.
        unsafe { libc::madvise(ptr.wrapping_add(skip).cast(), len, libc::MADV_HUGEPAGE) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (ptr, bytes);
}
