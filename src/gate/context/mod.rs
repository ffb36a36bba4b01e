//! What a device handle and its clones share.

mod handle;

use std::any::Any;
use std::path::PathBuf;
use std::ptr;
use std::sync::{Arc, Weak};

pub use handle::Handle;
use orthant_core::{Buffer, Engine, Error, Fill, Memory, Pool, Result, fail};

use super::ban::Bans;
use super::budget::Budget;
use super::counters::Counters;
use super::trace::{self, Watch};
use crate::check::{Checker, Checks};

/// What a device's builder sets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) trace: Option<PathBuf>,
    pub(crate) memory_limit: Option<usize>,
    pub(crate) checks: Checks,
    /// Whether the handle is the checks' own, whose work is neither traced nor forbidden.
    pub(crate) is_private: bool,
    pub(crate) host_fallback: bool,
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub(crate) split_products: bool,
}

/// An engine, with the options, counters and spare memory of one device handle.
pub struct Context {
    engine: Arc<dyn Engine>,
    /// The same engine, for the devices that know its type.
    concrete: Arc<dyn Any + Send + Sync>,
    memory: Memory,
    /// Whether a static keeps it alive, so that handles need not count.
    immortal: bool,
    this: Weak<Context>,
    options: Options,
    pub(super) watch: Watch,
    pub(super) bans: Bans,
    pub(super) budget: Budget,
    checker: Option<Box<Checker>>,
    pub(crate) counters: Counters,
    pool: Pool,
}

impl Context {
    #[inline]
    pub(crate) fn engine(&self) -> &dyn Engine {
        &*self.engine
    }

    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub(crate) fn concrete<E: Engine>(&self) -> Option<&E> {
        self.concrete.downcast_ref()
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    /// `None` if no check is on.
    #[inline]
    pub(crate) fn checker(&self) -> Option<&Checker> {
        self.checker.as_deref()
    }

    /// Another handle to the same engine, with counters and spare memory of its own.
    pub(crate) fn sibling(&self, options: Options) -> Handle {
        Handle::with_lifetime(self.engine.clone(), self.concrete.clone(), options, false)
    }

    pub(crate) fn memory(&self) -> Memory {
        self.memory
    }

    pub(crate) fn is_host(&self) -> bool {
        self.memory == Memory::Host
    }

    /// The engine's name, with the stream if that is not the default one.
    pub(crate) fn name(&self) -> String {
        let name = self.engine.describe().name;
        match self.memory {
            Memory::Device { stream, .. } if stream != 0 => format!("{name}, stream {stream}"),
            _ => name,
        }
    }

    /// Refuses an operand of `other` unless this engine can use it as it is.
    #[inline]
    pub(crate) fn admit(&self, op: &'static str, other: &Self) -> Result<()> {
        if ptr::eq(self, other) || self.memory == other.memory {
            Ok(())
        } else {
            Err(fail::device_mismatch(op, &self.name(), &other.name()))
        }
    }

    /// New memory from the engine.
    pub(super) fn allocate(&self, bytes: usize, fill: Fill) -> Result<Buffer> {
        let buffer = match self.allocate_within_limit(bytes, fill) {
            Err(Error::OutOfMemory { .. }) if self.trim() => {
                self.allocate_within_limit(bytes, fill)
            }
            first => first,
        }?;
        self.counters.allocation();
        Ok(buffer)
    }

    #[inline]
    fn allocate_within_limit(&self, bytes: usize, fill: Fill) -> Result<Buffer> {
        self.budget
            .take(bytes)
            .map_err(|free| fail::out_of_memory(self.name(), bytes, Some(free)))?;
        self.engine.allocate(bytes, fill).inspect_err(|_| self.budget.give_back(bytes))
    }

    /// Memory for a temporary, which goes back through [`recycle`](Self::recycle).
    pub(super) fn borrow(&self, bytes: usize) -> Result<Buffer> {
        self.pool.take(bytes).map_or_else(|| self.allocate(bytes, Fill::Any), Ok)
    }

    pub(super) fn recycle(&self, buffer: Buffer) {
        self.pool.put(buffer, |spare| self.free(spare));
    }

    pub(super) fn free(&self, buffer: Buffer) {
        self.budget.give_back(buffer.bytes);
        // SAFETY: the buffer is this engine's, and owning it means that nothing else uses it.
        unsafe { self.engine.free(buffer) }
    }

    /// Frees the spare memory, and says whether there was any.
    fn trim(&self) -> bool {
        self.pool.drain().into_iter().map(|buffer| self.free(buffer)).count() > 0
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        trace::close(self);
        self.trim();
    }
}
