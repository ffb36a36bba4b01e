//! NVML's functions.

use std::ffi::{c_char, c_void};

table! {
    /// `libnvidia-ml`.
    Nvml, optional [];
    fn init() = nvmlInit_v2;
    fn device(bus: *const c_char, device: *mut *mut c_void) = nvmlDeviceGetHandleByPciBusId_v2;
    fn energy(device: *mut c_void, millijoules: *mut u64) = nvmlDeviceGetTotalEnergyConsumption;
}
