//! The limit on a device handle's memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Without a limit it counts nothing.
pub(super) struct Budget {
    limit: Option<usize>,
    taken: AtomicUsize,
}

impl Budget {
    pub(super) fn new(limit: Option<usize>) -> Self {
        Self { limit, taken: AtomicUsize::new(0) }
    }

    /// Takes `bytes`, or fails with how many are left.
    #[inline]
    pub(super) fn take(&self, bytes: usize) -> Result<(), usize> {
        let Some(limit) = self.limit else { return Ok(()) };
        let add = |taken: usize| taken.checked_add(bytes).filter(|&all| all <= limit);
        self.taken.try_update(Relaxed, Relaxed, add).map(drop).map_err(|taken| limit - taken)
    }

    #[inline]
    pub(super) fn give_back(&self, bytes: usize) {
        if self.limit.is_some() {
            self.taken.fetch_sub(bytes, Relaxed);
        }
    }
}
