//! The driver's functions.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::api::types::{
    CUcontext, CUdevice, CUdevice_attribute, CUevent, CUfunction, CUfunction_attribute,
    CUlaunchConfig, CUmemPool_attribute, CUmemPoolProps, CUmemoryPool, CUmodule, CUstream,
};

table! {
    /// `libcuda`.
    Driver, optional [];
    fn init(flags: c_uint) = cuInit;
    fn version(version: *mut c_int) = cuDriverGetVersion;
    fn error_name(error: c_int, text: *mut *const c_char) = cuGetErrorName;
    fn error_string(error: c_int, text: *mut *const c_char) = cuGetErrorString;

    fn device_count(count: *mut c_int) = cuDeviceGetCount;
    fn device(device: *mut CUdevice, ordinal: c_int) = cuDeviceGet;
    fn device_name(name: *mut c_char, len: c_int, device: CUdevice) = cuDeviceGetName;
    fn pci_address(text: *mut c_char, len: c_int, device: CUdevice) = cuDeviceGetPCIBusId;
    fn device_attribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice)
        = cuDeviceGetAttribute;

    fn primary_context(context: *mut CUcontext, device: CUdevice) = cuDevicePrimaryCtxRetain;
    fn current_context(context: *mut CUcontext) = cuCtxGetCurrent;
    fn set_context(context: CUcontext) = cuCtxSetCurrent;
    fn wait_for_context() = cuCtxSynchronize;

    fn create_stream(stream: *mut CUstream, flags: c_uint) = cuStreamCreate;
    fn create_urgent_stream(stream: *mut CUstream, flags: c_uint, priority: c_int)
        = cuStreamCreateWithPriority;
    fn queue_wait(stream: CUstream, event: CUevent, flags: c_uint) = cuStreamWaitEvent;
    fn destroy_stream(stream: CUstream) = cuStreamDestroy_v2;
    fn stream_context(stream: CUstream, context: *mut CUcontext) = cuStreamGetCtx;
    fn wait_for_stream(stream: CUstream) = cuStreamSynchronize;

    fn create_event(event: *mut CUevent, flags: c_uint) = cuEventCreate;
    fn destroy_event(event: CUevent) = cuEventDestroy_v2;
    fn record_event(event: CUevent, stream: CUstream) = cuEventRecord;
    fn wait_for_event(event: CUevent) = cuEventSynchronize;
    fn elapsed(millis: *mut f32, start: CUevent, end: CUevent) = cuEventElapsedTime;

    fn memory_info(free: *mut usize, total: *mut usize) = cuMemGetInfo_v2;
    fn create_pool(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps) = cuMemPoolCreate;
    fn set_pool_attribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut u64)
        = cuMemPoolSetAttribute;
    fn pool_attribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut u64)
        = cuMemPoolGetAttribute;
    fn trim_pool(pool: CUmemoryPool, keep: usize) = cuMemPoolTrimTo;
    fn allocate_in_order(ptr: *mut *mut u8, bytes: usize, pool: CUmemoryPool, stream: CUstream)
        = cuMemAllocFromPoolAsync;
    fn free_in_order(ptr: *mut u8, stream: CUstream) = cuMemFreeAsync;
    fn allocate(ptr: *mut *mut u8, bytes: usize) = cuMemAlloc_v2;
    fn free(ptr: *mut u8) = cuMemFree_v2;
    fn allocate_pinned(ptr: *mut *mut u8, bytes: usize, flags: c_uint) = cuMemHostAlloc;
    fn free_pinned(ptr: *mut u8) = cuMemFreeHost;

    fn fill(to: *mut u8, byte: u8, bytes: usize, stream: CUstream) = cuMemsetD8Async;
    fn upload(to: *mut u8, from: *const u8, bytes: usize, stream: CUstream) = cuMemcpyHtoDAsync_v2;
    fn download(to: *mut u8, from: *const u8, bytes: usize, stream: CUstream)
        = cuMemcpyDtoHAsync_v2;

    fn load_module(module: *mut CUmodule, image: *const u8) = cuModuleLoadData;
    fn function(function: *mut CUfunction, module: CUmodule, name: *const c_char)
        = cuModuleGetFunction;
    fn set_function_attribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int)
        = cuFuncSetAttribute;
    fn launch(
        function: CUfunction, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint, shared_bytes: c_uint,
        stream: CUstream, parameters: *const *const u8, extra: *mut *mut c_void
    ) = cuLaunchKernel;
    fn launch_with(
        config: *const CUlaunchConfig, function: CUfunction, parameters: *const *const u8,
        extra: *mut *mut c_void
    ) = cuLaunchKernelEx;
}
