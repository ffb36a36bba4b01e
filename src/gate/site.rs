//! Which public operation a thread is in, and where the user's code called it.

use std::cell::Cell;
use std::panic::Location;

/// A call of the public API.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) operation: &'static str,
    pub(crate) location: &'static Location<'static>,
}

thread_local!(static CURRENT: Cell<Option<Site>> = const { Cell::new(None) });

/// The outermost operation that this thread is in. Inner ones are our own steps.
pub(crate) fn current() -> Option<Site> {
    CURRENT.get()
}

/// Ends the operation when dropped, if it is the outermost.
pub(super) struct Entered {
    outermost: bool,
}

#[inline]
#[track_caller]
pub(super) fn enter(operation: &'static str) -> Entered {
    let outermost = CURRENT.get().is_none();
    if outermost {
        CURRENT.set(Some(Site { operation, location: Location::caller() }));
    }
    Entered { outermost }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if self.outermost {
            CURRENT.set(None);
        }
    }
}
