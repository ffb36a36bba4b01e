//! What the code around a call does with its result, which decides what counts as a fault.

use std::cell::Cell;

use orthant_core::Result;

use super::finding::Failure;
use super::trail::Trail;

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Plain,
    Discarding,
    Guarded,
    Tentative,
}

thread_local! {
    static SCOPE: Cell<Scope> = const { Cell::new(Scope::Plain) };
    static TRAIL: Cell<Option<Trail>> = const { Cell::new(None) };
    static HELD: Cell<Option<Failure>> = const { Cell::new(None) };
}

#[inline]
fn within<R>(scope: Scope, body: impl FnOnce() -> R) -> R {
    struct Restore(Scope);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            SCOPE.set(self.0);
        }
    }
    let _outer = Restore(SCOPE.replace(scope));
    body()
}

/// Runs a driver, which probes with values that may overflow and refuses a result that is not
/// finite, unless it documents one. In it, NaN is a fault only if a second engine does not make it.
#[inline]
pub(crate) fn guarded<R>(driver: impl FnOnce() -> R) -> R {
    within(Scope::Guarded, driver)
}

/// Runs the step of a driver whose result reaches the user as it is.
pub(crate) fn unguarded<R>(step: impl FnOnce() -> R) -> R {
    within(Scope::Plain, step)
}

/// Runs the calls of an expression that may discard values, and gives the trail that they have left.
pub(super) fn discarding<R>(calls: impl FnOnce() -> R) -> (R, Option<Trail>) {
    if SCOPE.get() != Scope::Plain {
        return (calls(), None);
    }
    // A panic may have left one behind.
    TRAIL.set(None);
    (within(Scope::Discarding, calls), TRAIL.take())
}

/// Runs an attempt that the driver tests itself, and for which it has a second method. A fault in it
/// counts only if the driver has missed it, and so the attempt is not `rejected`.
pub(crate) fn tentative<R>(
    attempt: impl FnOnce() -> Result<R>,
    rejected: impl FnOnce(&R) -> Result<bool>,
) -> Result<R> {
    let result = within(Scope::Tentative, attempt);
    let (failure, result) = (HELD.take(), result?);
    match failure {
        Some(failure) if !rejected(&result)? => Err(failure.raise()),
        _ => Ok(result),
    }
}

pub(super) fn is_guarded() -> bool {
    matches!(SCOPE.get(), Scope::Guarded | Scope::Tentative)
}

pub(super) fn is_discarding() -> bool {
    SCOPE.get() == Scope::Discarding
}

/// Shows `body` the trail of the expression that [`is_discarding`].
pub(super) fn with_trail<R>(body: impl FnOnce(&mut Trail) -> R) -> R {
    let mut trail = TRAIL.take().unwrap_or_default();
    let result = body(&mut trail);
    TRAIL.set(Some(trail));
    result
}

/// Fails now, or leaves that to the end of the scope.
pub(super) fn report(failure: Failure) -> Result<()> {
    if SCOPE.get() != Scope::Tentative {
        return Err(failure.raise());
    }
    HELD.set(HELD.take().or(Some(failure)));
    Ok(())
}
