//! What all streams of one GPU share: its context, memory pool, kernels and pinned memory.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::OnceLock;

use orthant_core::Result;

use crate::api::types::{CUcontext, CUdevice_attribute as Attribute, CUmemoryPool};
use crate::api::{Driver, Status};
use crate::driver::{Started, refuse_after_fork, unavailable};
use crate::energy::Meter;
use crate::modules::Modules;
use crate::pinned::Shelves;
use crate::toolkit::Toolkit;

/// One GPU. It lasts as long as the process.
pub(crate) struct Card {
    pub(crate) driver: &'static Driver,
    pub(crate) toolkit: &'static Toolkit,
    pub(crate) ordinal: usize,
    /// As in `cuda:0`.
    pub(crate) name: String,
    /// The hardware and the driver, in words.
    pub(crate) model: String,
    /// As in `sm_90`.
    pub(crate) architecture: c_int,
    pub(crate) multiprocessors: u32,
    /// Whether it can promise that all blocks of a launch run at once.
    pub(crate) is_cooperative: bool,
    pub(crate) total_bytes: usize,
    pub(crate) context: CUcontext,
    /// Null where the driver has no stream-ordered allocator, as on some virtual GPUs.
    pub(crate) pool: CUmemoryPool,
    pub(crate) modules: Modules,
    pub(crate) pinned: Shelves,
    /// The energy counter or why there is none, once it has been asked for.
    pub(crate) meter: OnceLock<Result<Meter, String>>,
    /// The error that ended the context.
    pub(crate) lost: OnceLock<String>,
}

// SAFETY: the driver lets any thread use a context and a pool; the rest is behind locks.
unsafe impl Send for Card {}
// SAFETY: as above.
unsafe impl Sync for Card {}

impl Card {
    pub(crate) fn open(started: &'static Started, ordinal: usize) -> Result<Self> {
        let driver = &started.api;
        let check = |status: Status| match status.code {
            0 => Ok(()),
            code => Err(unavailable(format!(
                "GPU {ordinal} cannot be opened: {} gave {}",
                status.symbol(),
                driver.explain(code)
            ))),
        };
        let (mut device, mut context, mut model) = (0, null_mut(), [0_u8; 256]);
        // SAFETY: the pointers are to locals, of the length given.
        unsafe {
            check(driver.device(&mut device, ordinal as c_int))?;
            check(driver.device_name(model.as_mut_ptr().cast(), 255, device))?;
        }
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the pointer is to a local.
            check(unsafe { driver.device_attribute(&mut value, attribute, device) }).map(|()| value)
        };
        let architecture = 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let toolkit = Toolkit::for_card(started, architecture)?;
        // SAFETY: the pointer is to a local.
        check(unsafe { driver.primary_context(&mut context, device) })?;
        let model = CStr::from_bytes_until_nul(&model).unwrap_or_default().to_string_lossy();
        let (major, minor) = started.version;
        let mut card = Self {
            driver,
            toolkit,
            ordinal,
            name: format!("cuda:{ordinal}"),
            model: format!("{model}, sm_{architecture}, driver for CUDA {major}.{minor}"),
            architecture,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32,
            is_cooperative: attribute(Attribute::CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
            total_bytes: 0,
            context,
            pool: null_mut(),
            modules: Modules::default(),
            pinned: Shelves::default(),
            meter: OnceLock::new(),
            lost: OnceLock::new(),
        };
        let _bound = card.bind()?;
        card.total_bytes = card.memory_info()?.1;
        if attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0 {
            card.pool = card.create_pool(device)?;
        }
        Ok(card)
    }

    /// Makes the card's context that of this thread. All that reaches the driver starts here.
    #[inline]
    pub(crate) fn bind(&self) -> Result<Bound> {
        refuse_after_fork()?;
        if let Some(detail) = self.lost.get() {
            return Err(orthant_core::fail::device_lost(&self.name, detail));
        }
        let mut previous = null_mut();
        // SAFETY: the pointer is to a local, and the context is retained for ever.
        unsafe {
            self.check(self.driver.current_context(&mut previous))?;
            if previous == self.context {
                previous = null_mut();
            } else {
                self.check(self.driver.set_context(self.context))?;
            }
        }
        Ok(Bound { driver: self.driver, previous })
    }
}

/// Gives the thread back the context that it had, if it had another.
pub(crate) struct Bound {
    driver: &'static Driver,
    previous: CUcontext,
}

impl Drop for Bound {
    #[inline]
    fn drop(&mut self) {
        if !self.previous.is_null() {
            // SAFETY: the context was current on this thread a moment ago.
            let _ = unsafe { self.driver.set_context(self.previous) };
        }
    }
}
