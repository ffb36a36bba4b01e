//! What a device handle and its clones share.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::ptr::{self, NonNull};
use std::sync::{Arc, Weak};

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

    #[inline]
    pub(crate) fn handle(&self) -> Handle {
        if self.immortal {
            return Handle(NonNull::from(self));
        }
        Handle::from_arc(self.this.upgrade().expect("a borrowed context has an owner"))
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

/// An `Arc<Context>` that skips the count for the default `Cpu`, where it would cost more than a
/// small product. It has the layout of `&Context`.
#[repr(transparent)]
pub struct Handle(NonNull<Context>);

// SAFETY: a handle is an `Arc` of a context, which is `Send` and `Sync`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) fn new(engine: Arc<impl Engine>, options: Options) -> Self {
        Self::with_lifetime(engine.clone(), engine, options, false)
    }

    /// A handle whose context is never freed.
    pub(super) fn immortal(engine: Arc<impl Engine>) -> Self {
        Self::with_lifetime(engine.clone(), engine, Options::default(), true)
    }

    fn with_lifetime(
        engine: Arc<dyn Engine>,
        concrete: Arc<dyn Any + Send + Sync>,
        options: Options,
        immortal: bool,
    ) -> Self {
        let (memory, counters, pool) = (engine.memory(), Counters::default(), Pool::default());
        let context = Arc::new_cyclic(|this| Context {
            engine,
            concrete,
            memory,
            immortal,
            this: this.clone(),
            watch: Watch::new(&options),
            bans: Bans::default(),
            budget: Budget::new(options.memory_limit),
            checker: Checker::new(&options.checks),
            options,
            counters,
            pool,
        });
        trace::open(&context);
        Self::from_arc(context)
    }

    /// The handle, unless its trace cannot be written.
    pub(crate) fn with_trace_checked(self) -> Result<Self> {
        self.watch.check().map(|()| self)
    }

    fn from_arc(context: Arc<Context>) -> Self {
        // SAFETY: `into_raw` never returns null.
        Self(unsafe { NonNull::new_unchecked(Arc::into_raw(context).cast_mut()) })
    }
}

impl Deref for Handle {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        // SAFETY: the handle holds a count on the context.
        unsafe { self.0.as_ref() }
    }
}

impl Clone for Handle {
    #[inline]
    fn clone(&self) -> Self {
        self.handle()
    }
}

impl Drop for Handle {
    #[inline]
    fn drop(&mut self) {
        if !self.immortal {
            // SAFETY: this gives up the count that the handle holds.
            unsafe { Arc::decrement_strong_count(self.0.as_ptr()) };
        }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}
