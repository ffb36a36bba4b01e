//! What our own kernels need from the runtime: compiling, launching and scratch memory.

use std::borrow::Cow;

use orthant_core::Result;

/// A CUDA C++ program for NVRTC, with no `#include`. It is compiled without contraction of
/// products and sums, and without flushing subnormal numbers.
pub(crate) struct Program<'a> {
    /// Equal only for equal sources. It is looked up on every launch, so it should be short.
    pub(crate) key: Cow<'a, [u8]>,
    /// Makes the source; called only when the key is new.
    pub(crate) source: &'a dyn Fn() -> String,
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub(crate) blocks: [u32; 3],
    pub(crate) threads: [u32; 3],
    /// Dynamic shared memory for each block.
    pub(crate) shared_bytes: u32,
}

/// A stream, held for the length of one call.
pub(crate) trait Queue {
    /// Queues the `extern "C"` kernel `entry`. Each of `arguments` holds the bytes of one parameter.
    ///
    /// # Safety
    /// The arguments match the kernel's parameters, and it stays within the memory that they name.
    unsafe fn launch(
        &self,
        program: &Program<'_>,
        entry: &'static str,
        grid: Grid,
        arguments: &[&[u8]],
    ) -> Result<()>;

    /// Uninitialised device memory, aligned to 256 bytes, that lasts until the call ends. It is
    /// reused from call to call, so a steady loop allocates nothing.
    fn scratch(&self, bytes: usize) -> Result<*mut u8>;

    /// How many multiprocessors the card has.
    fn multiprocessors(&self) -> u32;
}
