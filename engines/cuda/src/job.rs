//! What one call holds while it queues its work.

use std::cell::{Cell, RefCell};
use std::ptr::{null, null_mut};

use orthant_core::{Result, Usage};

use crate::api::types::{CUfunction_attribute, CUlaunchAttribute, CUlaunchConfig};
use crate::card::{Bound, Card};
use crate::launch::{Grid, Program, Queue};
use crate::lock;
use crate::stream::Stream;

/// Scratch memory up to this size costs no call to the driver. More comes from the card's pool,
/// where it stays free for arrays between calls.
const ARENA_BYTES: usize = 1 << 20;

const ALIGNMENT: usize = 256;

/// Up to this many parameters of a kernel are listed on the stack.
const FEW_ARGUMENTS: usize = 32;

/// The most blocks in a cluster, unless the kernel is allowed more.
const PORTABLE_CLUSTER: u32 = 8;

/// How the blocks of a launch come to run at once.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Together {
    /// Anywhere on the card.
    Grid,
    /// Near each other, so that each can read the others' shared memory.
    Cluster,
}

/// The context, bound to this thread, and scratch memory that no other call can get meanwhile.
/// What it gives back may still be in use, but only by work that is already queued on the stream.
pub(crate) struct Job<'a> {
    pub(crate) card: &'static Card,
    pub(crate) stream: &'a Stream,
    arena: Cell<*mut u8>,
    used: Cell<usize>,
    /// What lies outside the arena, with its size.
    large: RefCell<Vec<(*mut u8, usize)>>,
    _bound: Bound,
}

impl<'a> Job<'a> {
    #[inline]
    pub(crate) fn new(stream: &'a Stream) -> Result<Self> {
        Ok(Self {
            card: stream.card,
            stream,
            arena: Cell::new(null_mut()),
            used: Cell::new(0),
            large: RefCell::default(),
            _bound: stream.card.bind()?,
        })
    }

    /// Runs `step`, and then takes back the scratch memory that it asked for.
    pub(crate) fn scoped(&self, step: impl FnOnce() -> Result<()>) -> Result<()> {
        let (used, large) = (self.used.get(), self.large.borrow().len());
        let result = step();
        self.used.set(used);
        self.free_large(large);
        result
    }

    /// Scratch memory that holds zeros.
    pub(crate) fn zeros(&self, bytes: usize) -> Result<*mut u8> {
        let ptr = self.scratch(bytes)?;
        // SAFETY: the memory has this length.
        self.card.check(unsafe { self.card.driver.fill(ptr, 0, bytes, self.stream.raw) })?;
        Ok(ptr)
    }

    /// As [`Queue::launch`], for a row of blocks that wait for each other: all run at once, or none.
    pub(crate) unsafe fn launch_together<const N: usize>(
        &self,
        program: &Program<'_>,
        entry: &'static str,
        Grid { blocks, threads, shared_bytes }: Grid,
        how: Together,
        arguments: &[&[u8]; N],
    ) -> Result<()> {
        let (card, function) = (self.card, self.card.kernel(program, entry, shared_bytes)?);
        let attribute = match how {
            Together::Grid => CUlaunchAttribute::cooperative(),
            Together::Cluster => CUlaunchAttribute::cluster(blocks),
        };
        let (stream, attributes, list) =
            (self.stream.raw, &raw const attribute, arguments.map(<[u8]>::as_ptr));
        let config = CUlaunchConfig { blocks, threads, shared_bytes, stream, attributes, count: 1 };
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        unsafe {
            if how == Together::Cluster && blocks[0] > PORTABLE_CLUSTER {
                let allowed =
                    CUfunction_attribute::CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
                card.check(card.driver.set_function_attribute(function, allowed, 1))?;
            }
            card.check(card.driver.launch_with(&config, function, list.as_ptr(), null_mut()))
        }
    }

    fn free_large(&self, keep: usize) {
        for (ptr, _) in self.large.borrow_mut().drain(keep..) {
            // SAFETY: it came from the card, and all work that uses it has been queued.
            unsafe { self.card.free(ptr, self.stream.raw) };
        }
    }
}

impl Drop for Job<'_> {
    #[inline]
    fn drop(&mut self) {
        self.free_large(0);
        if !self.arena.get().is_null() {
            lock(&self.stream.arenas).push(self.arena.get());
        }
    }
}

impl Queue for Job<'_> {
    unsafe fn launch(
        &self,
        program: &Program<'_>,
        entry: &'static str,
        grid: Grid,
        arguments: &[&[u8]],
    ) -> Result<()> {
        let Grid { blocks: [bx, by, bz], threads: [tx, ty, tz], shared_bytes: shared } = grid;
        let function = self.card.kernel(program, entry, shared)?;
        let (mut few, many): ([*const u8; FEW_ARGUMENTS], Vec<_>);
        let list = if arguments.len() <= FEW_ARGUMENTS {
            few = [null(); FEW_ARGUMENTS];
            few.iter_mut().zip(arguments).for_each(|(slot, bytes)| *slot = bytes.as_ptr());
            few.as_ptr()
        } else {
            many = arguments.iter().map(|bytes| bytes.as_ptr()).collect();
            many.as_ptr()
        };
        let (driver, stream) = (self.card.driver, self.stream.raw);
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        self.card.check(unsafe {
            driver.launch(function, bx, by, bz, tx, ty, tz, shared, stream, list, null_mut())
        })
    }

    fn scratch(&self, bytes: usize) -> Result<*mut u8> {
        let (used, bytes) = (self.used.get(), bytes.max(1));
        if bytes > ARENA_BYTES - used {
            let ptr = self.card.allocate(bytes, self.stream.raw)?;
            let mut large = self.large.borrow_mut();
            large.push((ptr, bytes));
            Usage::of_workspace(large.iter().map(|&(_, bytes)| bytes).sum()).note();
            return Ok(ptr);
        }
        if self.arena.get().is_null() {
            let kept = lock(&self.stream.arenas).pop();
            let fresh = || self.card.allocate(ARENA_BYTES, self.stream.raw);
            self.arena.set(kept.map_or_else(fresh, Ok)?);
        }
        self.used.set(used + bytes.next_multiple_of(ALIGNMENT));
        Ok(self.arena.get().wrapping_add(used))
    }

    fn multiprocessors(&self) -> u32 {
        self.card.multiprocessors
    }
}
