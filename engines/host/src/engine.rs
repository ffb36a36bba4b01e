//! The engine that every host library sits behind.

use orthant_core::call::Unary;
use orthant_core::{Buffer, Call, Dtype, Engine, EngineInfo, Fill, Memory, Result};

use crate::{Team, Threads, band, dense, kernels, memory};

/// Applies a function to `len` contiguous numbers on the calling thread. `from` may equal `to`.
pub type VectorFunction = unsafe fn(len: usize, from: *const u8, to: *mut u8);

/// A library of BLAS and LAPACK routines for single matrices in host memory.
///
/// # Safety
/// [`run`](Self::run) keeps the promises of [`Engine`].
pub unsafe trait Routines: Send + Sync + 'static {
    /// The name, version and libraries.
    fn describe(&self) -> EngineInfo;

    /// Runs a product, solve or factorisation of one item.
    ///
    /// # Safety
    /// As for [`Engine::run`].
    unsafe fn run(&self, call: &Call<'_>, threads: &Threads) -> Result<()>;

    /// The library's own form of a function, where that is faster than ours and as accurate.
    fn vector_function(&self, _function: Unary, _dtype: Dtype) -> Option<VectorFunction> {
        None
    }

    /// The library's own threads, if they can stand in for `threads`, which are several.
    fn team(&self, _threads: &Threads) -> Option<Team> {
        None
    }
}

/// An engine in host memory. Element-wise work, tiny matrices and the loop over a batch are its
/// own; the rest goes to its [`Routines`].
pub struct Host {
    routines: &'static dyn Routines,
    threads: Threads,
}

impl Host {
    /// An engine that runs `routines` on `threads`.
    pub const fn new(routines: &'static dyn Routines, threads: Threads) -> Self {
        Self { routines, threads }
    }

    /// The same, but its own kernels run on the library's threads when those can be had.
    pub fn sharing(routines: &'static dyn Routines, threads: Threads) -> Self {
        Self::new(routines, Threads::Beside(routines, threads.into()))
    }
}

// SAFETY: the kernels and the routines each keep to their call, and finish before they return.
unsafe impl Engine for Host {
    fn describe(&self) -> EngineInfo {
        self.routines.describe()
    }

    fn memory(&self) -> Memory {
        Memory::Host
    }

    fn allocate(&self, bytes: usize, fill: Fill) -> Result<Buffer> {
        memory::allocate(bytes, fill)
    }

    unsafe fn free(&self, buffer: Buffer) {
        // SAFETY: the caller vouches that the buffer is host memory and no longer used.
        unsafe { memory::free(buffer) }
    }

    unsafe fn upload(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches that both ranges are valid and apart.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
        Ok(())
    }

    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the contracts are the same when both ends are host memory.
        unsafe { self.upload(from, to, bytes) }
    }

    fn supports(&self, call: &Call<'_>) -> bool {
        !call.is_optional() || dense::has_shortcut(call)
    }

    #[inline]
    unsafe fn run(&self, call: &Call<'_>) -> Result<()> {
        // SAFETY: all have the contract of this method.
        unsafe {
            if kernels::handles(call) {
                kernels::run(call, self.routines, &self.threads)
            } else if band::handles(call) {
                band::run(call, &self.threads)
            } else {
                dense::run(call, self.routines, &self.threads)
            }
        }
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}
