//! Device memory, allocated and freed in stream order.

use std::ptr::null_mut;

use orthant_core::{Result, fail};

use crate::api::Status;
use crate::api::types::{
    CUdevice, CUmemPool_attribute as Attribute, CUmemPoolProps, CUmemoryPool, CUstream,
};
use crate::card::Card;

// Each method needs the card's context to be bound.
impl Card {
    /// A pool that keeps what is freed. It is our own, so that the settings of the card's default
    /// pool stay the user's.
    pub(crate) fn create_pool(&self, device: CUdevice) -> Result<CUmemoryPool> {
        let (mut pool, mut keep) = (null_mut(), u64::MAX);
        let properties = CUmemPoolProps::on(device);
        let threshold = Attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: the pointers are to locals of the right layout.
        unsafe {
            self.check(self.driver.create_pool(&mut pool, &properties))?;
            self.check(self.driver.set_pool_attribute(pool, threshold, &mut keep))?;
        }
        Ok(pool)
    }

    /// Free and total bytes. What the pool holds unused counts as free.
    pub(crate) fn memory_info(&self) -> Result<(usize, usize)> {
        let (mut free, mut total, mut held, mut used) = (0, 0, 0, 0);
        // SAFETY: the pointers are to locals.
        unsafe {
            self.check(self.driver.memory_info(&mut free, &mut total))?;
            if !self.pool.is_null() {
                let ask =
                    |what, value| self.check(self.driver.pool_attribute(self.pool, what, value));
                ask(Attribute::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &raw mut held)?;
                ask(Attribute::CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &raw mut used)?;
            }
        }
        Ok(((free + held.saturating_sub(used) as usize).min(total), total))
    }

    /// At least one byte, aligned to 256.
    pub(crate) fn allocate(&self, bytes: usize, stream: CUstream) -> Result<*mut u8> {
        let bytes = bytes.max(1);
        // Beyond the card's size, the driver's status varies and its attempt is slow.
        if bytes <= self.total_bytes {
            let mut ptr = null_mut();
            // SAFETY: the pointer is to a local, and the stream is of this context.
            let status = self.with_room(|| unsafe {
                if self.pool.is_null() {
                    self.driver.allocate(&mut ptr, bytes)
                } else {
                    self.driver.allocate_in_order(&mut ptr, bytes, self.pool, stream)
                }
            })?;
            if !status.is_out_of_memory() {
                return self.check(status).map(|()| ptr);
            }
            // A failed attempt can leave the pool holding all that it could get.
            self.empty_pool()?;
        }
        Err(fail::out_of_memory(&self.name, bytes, Some(self.memory_info()?.0)))
    }

    /// Frees memory once the stream's work so far is done. A lost context is noted for later calls.
    ///
    /// # Safety
    /// It came from [`allocate`](Self::allocate), and no later work uses it.
    pub(crate) unsafe fn free(&self, ptr: *mut u8, stream: CUstream) {
        // SAFETY: the caller vouches for the pointer, which goes back the way that it came.
        let freed = unsafe {
            if self.pool.is_null() {
                self.check(self.driver.wait_for_stream(stream))
                    .and_then(|()| self.check(self.driver.free(ptr)))
            } else {
                self.check(self.driver.free_in_order(ptr, stream))
            }
        };
        if let Err(error) = freed {
            tracing::debug!(%error, "device memory was not freed");
        }
    }

    /// Runs a step that takes device memory. If it fails, the pool gives back what it holds unused
    /// and the step runs again: the libraries have several statuses for a lack of memory.
    pub(crate) fn with_room(&self, mut step: impl FnMut() -> Status) -> Result<Status> {
        let status = step();
        if status.is_ok() {
            return Ok(status);
        }
        self.empty_pool()?;
        Ok(step())
    }

    #[cold]
    fn empty_pool(&self) -> Result<()> {
        // SAFETY: the pool is alive. The wait lets it see the frees that are still queued.
        unsafe {
            self.check(self.driver.wait_for_context())?;
            if self.pool.is_null() {
                Ok(())
            } else {
                self.check(self.driver.trim_pool(self.pool, 0))
            }
        }
    }
}
