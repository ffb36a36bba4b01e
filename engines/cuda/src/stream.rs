//! One stream, with the handles and scratch memory that belong to it.

use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock};

#[cfg(feature = "cudarc")]
use cudarc::driver::CudaStream;
use orthant_core::{Result, fail};

use crate::api::types::{CU_STREAM_NON_BLOCKING, CUstream};
use crate::card::Card;
use crate::lock;
use crate::vendor::Handles;

/// Without cudarc, no stream is ever shared.
#[cfg(not(feature = "cudarc"))]
type CudaStream = std::convert::Infallible;

/// `CU_STREAM_LEGACY`, the other name of the null stream.
pub(crate) const LEGACY: usize = 1;
/// `CU_STREAM_PER_THREAD`.
const PER_THREAD: usize = 2;

pub(crate) struct Stream {
    pub(crate) card: &'static Card,
    pub(crate) raw: CUstream,
    owned: bool,
    /// The same stream in cudarc's form, if the user gave it or has asked for it.
    pub(crate) shared: OnceLock<Arc<CudaStream>>,
    pub(crate) handles: Handles,
    /// The blocks of scratch memory that no call holds.
    pub(crate) arenas: Mutex<Vec<*mut u8>>,
    /// Small arrays that were freed. The driver would take as long to allocate one as to launch a
    /// small product.
    pub(crate) spare: orthant_core::Pool,
    urgent: OnceLock<Box<Stream>>,
}

// SAFETY: any thread may queue work on a stream; the handles and arenas are behind locks.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Stream {
    /// A blocking stream: it keeps in order with a user's work on the null stream.
    pub(crate) fn new(card: &'static Card) -> Result<Self> {
        let (_bound, mut raw) = (card.bind()?, null_mut());
        // SAFETY: the pointer is to a local.
        card.check(unsafe { card.driver.create_stream(&mut raw, 0) })?;
        Ok(Self::around(card, raw, true))
    }

    /// # Safety
    /// The stream outlives the result.
    pub(crate) unsafe fn borrowed(card: &'static Card, raw: CUstream) -> Result<Self> {
        let refuse = |detail: &str| Err(fail::invalid_argument("on_stream", detail));
        if raw.addr() == PER_THREAD {
            return refuse("the per-thread stream cannot order the work of several threads");
        }
        let (_bound, mut context) = (card.bind()?, null_mut());
        // SAFETY: the caller vouches for the stream.
        card.check(unsafe { card.driver.stream_context(raw, &mut context) })?;
        if context != card.context {
            return refuse(&format!("the stream is not of the primary context of {}", card.name));
        }
        Ok(Self::around(card, raw, false))
    }

    fn around(card: &'static Card, raw: CUstream, owned: bool) -> Self {
        let (shared, handles, arenas, spare, urgent) = Default::default();
        Self { card, raw, owned, shared, handles, arenas, spare, urgent }
    }

    /// A companion whose kernels go first. The context must be bound.
    pub(crate) fn urgent(&self) -> Result<&Self> {
        if let Some(urgent) = self.urgent.get() {
            return Ok(urgent);
        }
        let (card, mut raw) = (self.card, null_mut());
        // SAFETY: the pointer is to a local. The driver raises the priority to the most urgent it has.
        card.check(unsafe {
            card.driver.create_urgent_stream(&mut raw, CU_STREAM_NON_BLOCKING, -100)
        })?;
        let made = Box::new(Self::around(card, raw, true));
        Ok(self.urgent.get_or_init(|| made))
    }

    /// Waits for all queued work. The context must be bound.
    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.card.check(unsafe { self.card.driver.wait_for_stream(self.raw) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // In a lost context or a forked child, nothing is left to give back.
        let Ok(_bound) = self.card.bind() else { return };
        if self.wait().is_err() {
            return;
        }
        // SAFETY: the work is done, and nothing else can reach the handles, arenas or stream.
        unsafe {
            self.handles.destroy(self.card);
            lock(&self.arenas).drain(..).for_each(|arena| self.card.free(arena, self.raw));
            self.spare.drain().iter().for_each(|spare| self.card.free(spare.ptr, self.raw));
            // A stream that the user still holds must stay.
            let unshared = |shared| Arc::into_inner(shared).is_some();
            if self.owned && self.shared.take().is_none_or(unshared) {
                let _ = self.card.driver.destroy_stream(self.raw);
            }
        }
    }
}
