//! cuSOLVER's functions, with the argument names of its manual.

use std::ffi::{c_int, c_void};

use orthant_core::Dtype;

use crate::api::types::CUstream;
use crate::api::types::{cublasFillMode_t, cublasOperation_t, cublasSideMode_t};

type Handle = *mut c_void;
type Params = *mut c_void;

/// `cudaDataType`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct DataType(c_int);

impl From<Dtype> for DataType {
    fn from(dtype: Dtype) -> Self {
        Self(match dtype {
            Dtype::F64 => 1,
            Dtype::C32 => 4,
            Dtype::C64 => 5,
            _ => 0,
        })
    }
}

table! {
    /// `libcusolver`.
    Solver, optional [
        "cusolverDnXsyevBatched", "cusolverDnXsyevBatched_bufferSize",
        "cusolverDnXgeev", "cusolverDnXgeev_bufferSize"
    ];
    fn property(property: c_int, value: *mut c_int) = cusolverGetProperty;
    fn create(handle: *mut Handle) = cusolverDnCreate;
    fn destroy(handle: Handle) = cusolverDnDestroy;
    fn set_stream(handle: Handle, stream: CUstream) = cusolverDnSetStream;
    fn create_params(params: *mut Params) = cusolverDnCreateParams;
    fn destroy_params(params: Params) = cusolverDnDestroyParams;

    fn getrf_size(
        handle: Handle, params: Params, m: i64, n: i64, dataTypeA: DataType, A: *const u8, lda: i64,
        computeType: DataType, workspaceInBytesOnDevice: *mut usize,
        workspaceInBytesOnHost: *mut usize
    ) = cusolverDnXgetrf_bufferSize;
    fn getrf(
        handle: Handle, params: Params, m: i64, n: i64, dataTypeA: DataType, A: *mut u8, lda: i64,
        ipiv: *mut i64, computeType: DataType, bufferOnDevice: *mut u8,
        workspaceInBytesOnDevice: usize, bufferOnHost: *mut u8, workspaceInBytesOnHost: usize,
        info: *mut c_int
    ) = cusolverDnXgetrf;

    fn potrf_size(
        handle: Handle, params: Params, uplo: cublasFillMode_t, n: i64, dataTypeA: DataType,
        A: *const u8, lda: i64, computeType: DataType, workspaceInBytesOnDevice: *mut usize,
        workspaceInBytesOnHost: *mut usize
    ) = cusolverDnXpotrf_bufferSize;
    fn potrf(
        handle: Handle, params: Params, uplo: cublasFillMode_t, n: i64, dataTypeA: DataType,
        A: *mut u8, lda: i64, computeType: DataType, bufferOnDevice: *mut u8,
        workspaceInBytesOnDevice: usize, bufferOnHost: *mut u8, workspaceInBytesOnHost: usize,
        info: *mut c_int
    ) = cusolverDnXpotrf;
    fn potrf_batched<dtype>(
        handle: Handle, uplo: cublasFillMode_t, n: c_int, Aarray: *const *mut u8, lda: c_int,
        infoArray: *mut c_int, batchSize: c_int
    ) = cusolverDnSpotrfBatched cusolverDnDpotrfBatched cusolverDnCpotrfBatched
        cusolverDnZpotrfBatched;

    fn geqrf_size(
        handle: Handle, params: Params, m: i64, n: i64, dataTypeA: DataType, A: *const u8, lda: i64,
        dataTypeTau: DataType, tau: *const u8, computeType: DataType,
        workspaceInBytesOnDevice: *mut usize, workspaceInBytesOnHost: *mut usize
    ) = cusolverDnXgeqrf_bufferSize;
    fn geqrf(
        handle: Handle, params: Params, m: i64, n: i64, dataTypeA: DataType, A: *mut u8, lda: i64,
        dataTypeTau: DataType, tau: *mut u8, computeType: DataType, bufferOnDevice: *mut u8,
        workspaceInBytesOnDevice: usize, bufferOnHost: *mut u8, workspaceInBytesOnHost: usize,
        info: *mut c_int
    ) = cusolverDnXgeqrf;

    fn ormqr_size<dtype>(
        handle: Handle, side: cublasSideMode_t, trans: cublasOperation_t, m: c_int, n: c_int,
        k: c_int, A: *const u8, lda: c_int, tau: *const u8, C: *const u8, ldc: c_int,
        lwork: *mut c_int
    ) = cusolverDnSormqr_bufferSize cusolverDnDormqr_bufferSize cusolverDnCunmqr_bufferSize
        cusolverDnZunmqr_bufferSize;
    fn ormqr<dtype>(
        handle: Handle, side: cublasSideMode_t, trans: cublasOperation_t, m: c_int, n: c_int,
        k: c_int, A: *const u8, lda: c_int, tau: *const u8, C: *mut u8, ldc: c_int, work: *mut u8,
        lwork: c_int, devInfo: *mut c_int
    ) = cusolverDnSormqr cusolverDnDormqr cusolverDnCunmqr cusolverDnZunmqr;

    fn orgqr_size<dtype>(
        handle: Handle, m: c_int, n: c_int, k: c_int, A: *const u8, lda: c_int, tau: *const u8,
        lwork: *mut c_int
    ) = cusolverDnSorgqr_bufferSize cusolverDnDorgqr_bufferSize cusolverDnCungqr_bufferSize
        cusolverDnZungqr_bufferSize;
    fn orgqr<dtype>(
        handle: Handle, m: c_int, n: c_int, k: c_int, A: *mut u8, lda: c_int, tau: *const u8,
        work: *mut u8, lwork: c_int, devInfo: *mut c_int
    ) = cusolverDnSorgqr cusolverDnDorgqr cusolverDnCungqr cusolverDnZungqr;

    fn syevd_size(
        handle: Handle, params: Params, jobz: c_int, uplo: cublasFillMode_t, n: i64,
        dataTypeA: DataType, A: *const u8, lda: i64, dataTypeW: DataType, W: *const u8,
        computeType: DataType, workspaceInBytesOnDevice: *mut usize,
        workspaceInBytesOnHost: *mut usize
    ) = cusolverDnXsyevd_bufferSize;
    fn syevd(
        handle: Handle, params: Params, jobz: c_int, uplo: cublasFillMode_t, n: i64,
        dataTypeA: DataType, A: *mut u8, lda: i64, dataTypeW: DataType, W: *mut u8,
        computeType: DataType, bufferOnDevice: *mut u8, workspaceInBytesOnDevice: usize,
        bufferOnHost: *mut u8, workspaceInBytesOnHost: usize, info: *mut c_int
    ) = cusolverDnXsyevd;
    fn syev_batched_size(
        handle: Handle, params: Params, jobz: c_int, uplo: cublasFillMode_t, n: i64,
        dataTypeA: DataType, A: *const u8, lda: i64, dataTypeW: DataType, W: *const u8,
        computeType: DataType, workspaceInBytesOnDevice: *mut usize,
        workspaceInBytesOnHost: *mut usize, batchSize: i64
    ) = cusolverDnXsyevBatched_bufferSize;
    fn syev_batched(
        handle: Handle, params: Params, jobz: c_int, uplo: cublasFillMode_t, n: i64,
        dataTypeA: DataType, A: *mut u8, lda: i64, dataTypeW: DataType, W: *mut u8,
        computeType: DataType, bufferOnDevice: *mut u8, workspaceInBytesOnDevice: usize,
        bufferOnHost: *mut u8, workspaceInBytesOnHost: usize, info: *mut c_int, batchSize: i64
    ) = cusolverDnXsyevBatched;

    fn geev_size(
        handle: Handle, params: Params, jobvl: c_int, jobvr: c_int, n: i64, dataTypeA: DataType,
        A: *const u8, lda: i64, dataTypeW: DataType, W: *const u8, dataTypeVL: DataType,
        VL: *const u8, ldvl: i64, dataTypeVR: DataType, VR: *const u8, ldvr: i64,
        computeType: DataType, workspaceInBytesOnDevice: *mut usize,
        workspaceInBytesOnHost: *mut usize
    ) = cusolverDnXgeev_bufferSize;
    fn geev(
        handle: Handle, params: Params, jobvl: c_int, jobvr: c_int, n: i64, dataTypeA: DataType,
        A: *mut u8, lda: i64, dataTypeW: DataType, W: *mut u8, dataTypeVL: DataType, VL: *mut u8,
        ldvl: i64, dataTypeVR: DataType, VR: *mut u8, ldvr: i64, computeType: DataType,
        bufferOnDevice: *mut u8, workspaceInBytesOnDevice: usize, bufferOnHost: *mut u8,
        workspaceInBytesOnHost: usize, info: *mut c_int
    ) = cusolverDnXgeev;

    fn gesvd_size(
        handle: Handle, params: Params, jobu: i8, jobvt: i8, m: i64, n: i64, dataTypeA: DataType,
        A: *const u8, lda: i64, dataTypeS: DataType, S: *const u8, dataTypeU: DataType,
        U: *const u8, ldu: i64, dataTypeVT: DataType, VT: *const u8, ldvt: i64,
        computeType: DataType, workspaceInBytesOnDevice: *mut usize,
        workspaceInBytesOnHost: *mut usize
    ) = cusolverDnXgesvd_bufferSize;
    fn gesvd(
        handle: Handle, params: Params, jobu: i8, jobvt: i8, m: i64, n: i64, dataTypeA: DataType,
        A: *mut u8, lda: i64, dataTypeS: DataType, S: *mut u8, dataTypeU: DataType, U: *mut u8,
        ldu: i64, dataTypeVT: DataType, VT: *mut u8, ldvt: i64, computeType: DataType,
        bufferOnDevice: *mut u8, workspaceInBytesOnDevice: usize, bufferOnHost: *mut u8,
        workspaceInBytesOnHost: usize, info: *mut c_int
    ) = cusolverDnXgesvd;
}
