//! The counted pointer to a context.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use orthant_core::{Engine, Pool, Result};

use super::{Context, Options};
use crate::check::Checker;
use crate::gate::ban::Bans;
use crate::gate::budget::Budget;
use crate::gate::counters::Counters;
use crate::gate::trace::{self, Watch};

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
    pub(in crate::gate) fn immortal(engine: Arc<impl Engine>) -> Self {
        Self::with_lifetime(engine.clone(), engine, Options::default(), true)
    }

    pub(super) fn with_lifetime(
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

impl Context {
    #[inline]
    pub(crate) fn handle(&self) -> Handle {
        if self.immortal {
            return Handle(NonNull::from(self));
        }
        Handle::from_arc(self.this.upgrade().expect("a borrowed context has an owner"))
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
