//! The trait behind which MKL, CUDA and faer sit.

use std::any::Any;
use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::{Call, Result, fail};

/// Where an engine's arrays live. Arrays can meet in a call only if this is equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Ordinary memory, from Rust's global allocator.
    Host,
    /// Memory that the host cannot read.
    Device {
        /// The card. Engines with the same ordinal can follow each other's pointers.
        ordinal: usize,
        /// The queue that orders work on these arrays; 0 for the card's default one.
        stream: u64,
    },
}

/// What an engine is, and what it runs on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EngineInfo {
    /// The name that selects it: `native`, `mkl`, `cuda:0`.
    pub name: String,
    /// The libraries and hardware behind it, such as `MKL 2026.2`.
    pub version: String,
    /// The shared libraries that it has loaded.
    pub libraries: Vec<PathBuf>,
}

impl EngineInfo {
    #[doc(hidden)]
    pub fn new(name: String, version: String, libraries: Vec<PathBuf>) -> Self {
        Self { name, version, libraries }
    }
}

impl Display for EngineInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.version)
    }
}

/// What new memory must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// Zero bytes.
    Zeros,
    /// Anything: the caller writes each entry before it reads it.
    Any,
}

/// An allocation. It has no `Drop`: its owner hands it to [`Engine::free`].
#[derive(Debug)]
pub struct Buffer {
    /// The first byte.
    pub ptr: *mut u8,
    /// The length.
    pub bytes: usize,
    /// In host memory, the alignment with which the global allocator was asked for it.
    pub align: usize,
}

// SAFETY: a buffer owns its memory, which no thread is tied to.
unsafe impl Send for Buffer {}
// SAFETY: a shared buffer gives access to nothing but the numbers in it.
unsafe impl Sync for Buffer {}

/// A place in a device's queue, which the device stamps with the time when it gets there.
pub trait Mark: Any + Send {
    /// The device's time between an earlier mark of the same engine and this one, or `None` until it
    /// has passed both. This never waits.
    fn seconds_since(&self, earlier: &dyn Mark) -> Result<Option<f64>>;
}

/// Owns memory and runs calls on it.
///
/// Work may be queued, but takes effect in the order of the method calls, from any thread. No
/// method panics, prints or ends the process. After an error the engine keeps working, unless the
/// error is [`DeviceLost`](crate::Error::DeviceLost).
///
/// # Safety
/// An engine touches no memory but the entries that a call names, and when it returns `Ok` it has
/// written every entry that the call promises. [`Memory::Host`] engines are done when they return.
pub unsafe trait Engine: Send + Sync + 'static {
    /// The name, version and libraries.
    fn describe(&self) -> EngineInfo;

    /// Where its arrays live. This never changes.
    fn memory(&self) -> Memory;

    /// So many bytes, or one for none, aligned to 16 or more.
    fn allocate(&self, bytes: usize, fill: Fill) -> Result<Buffer>;

    /// Frees a buffer once the work queued so far is done.
    ///
    /// # Safety
    /// The buffer lies in this engine's [`Memory`], and no later call uses it.
    unsafe fn free(&self, buffer: Buffer);

    /// Copies from the host, and returns when it is done with `from`.
    ///
    /// # Safety
    /// Both ranges are valid and apart; `to` lies in this engine's memory.
    unsafe fn upload(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()>;

    /// Copies to the host, and returns when the bytes have arrived.
    ///
    /// # Safety
    /// Both ranges are valid and apart; `from` lies in this engine's memory.
    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()>;

    /// Whether [`run`](Self::run) has a routine for the call.
    fn supports(&self, call: &Call<'_>) -> bool;

    /// Runs or queues the call.
    ///
    /// # Safety
    /// The call has passed [`Call::validate`]. Its operands lie in this engine's memory, what it
    /// reads is initialised, and what it writes is shared with no other operand, unless the call
    /// allows that, and with no other thread.
    unsafe fn run(&self, call: &Call<'_>) -> Result<()>;

    /// Waits for all queued work.
    fn synchronize(&self) -> Result<()>;

    /// A mark after the work queued so far, or `None` if the engine queues nothing.
    fn mark(&self) -> Result<Option<Box<dyn Mark>>> {
        Ok(None)
    }

    /// The hardware's energy counter, in joules since some time in the past. It may rise in steps.
    fn joules(&self) -> Result<f64> {
        Err(fail::unavailable("energy", "only a GPU has a counter"))
    }
}
