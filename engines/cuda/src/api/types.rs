//! The vendor's handles, and those of its constants that we use, under the names of its headers.
//!
//! They are not cudarc's, whose build script fails on an `nvcc` that it does not know.

#![allow(non_camel_case_types, clippy::enum_variant_names)]

use std::ffi::{c_int, c_void};

pub(crate) type CUdevice = c_int;
pub(crate) type CUcontext = *mut c_void;
pub(crate) type CUstream = *mut c_void;
pub(crate) type CUevent = *mut c_void;
pub(crate) type CUmodule = *mut c_void;
pub(crate) type CUfunction = *mut c_void;
pub(crate) type CUmemoryPool = *mut c_void;
pub(crate) type cublasHandle_t = *mut c_void;
pub(crate) type nvrtcProgram = *mut c_void;

pub(crate) const CU_STREAM_NON_BLOCKING: u32 = 1;
pub(crate) const CU_EVENT_DISABLE_TIMING: u32 = 2;

#[repr(C)]
pub(crate) struct CUlaunchConfig {
    pub(crate) blocks: [u32; 3],
    pub(crate) threads: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) stream: CUstream,
    pub(crate) attributes: *const CUlaunchAttribute,
    pub(crate) count: u32,
}

#[repr(C, align(8))]
pub(crate) struct CUlaunchAttribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

impl CUlaunchAttribute {
    pub(crate) fn cooperative() -> Self {
        Self::new(2, [1, 0, 0])
    }

    pub(crate) fn cluster(blocks: [u32; 3]) -> Self {
        Self::new(4, blocks)
    }

    fn new(id: u32, words: [u32; 3]) -> Self {
        Self { id, padding: 0, value: std::array::from_fn(|i| words.get(i).copied().unwrap_or(0)) }
    }
}

#[repr(C, align(8))]
pub(crate) struct CUmemPoolProps {
    allocation_type: c_int,
    handle_types: c_int,
    location_type: c_int,
    location: CUdevice,
    /// Later versions name some of these bytes, and keep zero as the default.
    reserved: [u8; 72],
}

impl CUmemPoolProps {
    /// Plain memory of one card.
    pub(crate) fn on(device: CUdevice) -> Self {
        Self {
            allocation_type: 1,
            handle_types: 0,
            location_type: 1,
            location: device,
            reserved: [0; _],
        }
    }
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum CUdevice_attribute {
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95,
    CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum CUmemPool_attribute {
    CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
    CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5,
    CU_MEMPOOL_ATTR_USED_MEM_CURRENT = 7,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum CUfunction_attribute {
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum cublasOperation_t {
    CUBLAS_OP_N = 0,
    CUBLAS_OP_T = 1,
    CUBLAS_OP_C = 2,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum cublasFillMode_t {
    CUBLAS_FILL_MODE_LOWER = 0,
    CUBLAS_FILL_MODE_UPPER = 1,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum cublasDiagType_t {
    CUBLAS_DIAG_NON_UNIT = 0,
    CUBLAS_DIAG_UNIT = 1,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum cublasSideMode_t {
    CUBLAS_SIDE_LEFT = 0,
    CUBLAS_SIDE_RIGHT = 1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum cublasMath_t {
    CUBLAS_DEFAULT_MATH = 0,
    CUBLAS_PEDANTIC_MATH = 2,
}
