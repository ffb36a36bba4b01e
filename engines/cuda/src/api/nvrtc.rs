//! NVRTC's functions.

use std::ffi::{c_char, c_int};

use crate::api::types::nvrtcProgram;

table! {
    /// `libnvrtc`.
    Nvrtc, optional [];
    fn version(major: *mut c_int, minor: *mut c_int) = nvrtcVersion;
    fn architecture_count(count: *mut c_int) = nvrtcGetNumSupportedArchs;
    fn architectures(architectures: *mut c_int) = nvrtcGetSupportedArchs;
    fn create(
        program: *mut nvrtcProgram, source: *const c_char, name: *const c_char, header_count: c_int,
        headers: *const *const c_char, header_names: *const *const c_char
    ) = nvrtcCreateProgram;
    fn destroy(program: *mut nvrtcProgram) = nvrtcDestroyProgram;
    fn compile(program: nvrtcProgram, count: c_int, options: *const *const c_char)
        = nvrtcCompileProgram;
    fn log_size(program: nvrtcProgram, bytes: *mut usize) = nvrtcGetProgramLogSize;
    fn log(program: nvrtcProgram, log: *mut u8) = nvrtcGetProgramLog;
    fn cubin_size(program: nvrtcProgram, bytes: *mut usize) = nvrtcGetCUBINSize;
    fn cubin(program: nvrtcProgram, cubin: *mut u8) = nvrtcGetCUBIN;
    fn ptx_size(program: nvrtcProgram, bytes: *mut usize) = nvrtcGetPTXSize;
    fn ptx(program: nvrtcProgram, ptx: *mut u8) = nvrtcGetPTX;
}
