//! cuBLAS's functions. Scalars go by address, so one signature serves all four types.

use std::ffi::c_int;

use crate::api::types::CUstream;
use crate::api::types::{
    cublasDiagType_t, cublasFillMode_t, cublasHandle_t, cublasMath_t, cublasOperation_t,
    cublasSideMode_t,
};

table! {
    /// `libcublas`.
    Blas, optional [];
    fn property(property: c_int, value: *mut c_int) = cublasGetProperty;
    fn create(handle: *mut cublasHandle_t) = cublasCreate_v2;
    fn destroy(handle: cublasHandle_t) = cublasDestroy_v2;
    fn set_stream(handle: cublasHandle_t, stream: CUstream) = cublasSetStream_v2;
    fn set_math_mode(handle: cublasHandle_t, mode: cublasMath_t) = cublasSetMathMode;

    fn gemv<dtype>(
        handle: cublasHandle_t, trans: cublasOperation_t, m: c_int, n: c_int, alpha: *const u8,
        A: *const u8, lda: c_int, x: *const u8, incx: c_int, beta: *const u8, y: *mut u8,
        incy: c_int
    ) = cublasSgemv_v2 cublasDgemv_v2 cublasCgemv_v2 cublasZgemv_v2;
    fn gemm<dtype>(
        handle: cublasHandle_t, transa: cublasOperation_t, transb: cublasOperation_t, m: c_int,
        n: c_int, k: c_int, alpha: *const u8, A: *const u8, lda: c_int, B: *const u8, ldb: c_int,
        beta: *const u8, C: *mut u8, ldc: c_int
    ) = cublasSgemm_v2 cublasDgemm_v2 cublasCgemm_v2 cublasZgemm_v2;
    fn gemm_batched<dtype>(
        handle: cublasHandle_t, transa: cublasOperation_t, transb: cublasOperation_t, m: c_int,
        n: c_int, k: c_int, alpha: *const u8, A: *const u8, lda: c_int, strideA: i64, B: *const u8,
        ldb: c_int, strideB: i64, beta: *const u8, C: *mut u8, ldc: c_int, strideC: i64,
        batchCount: c_int
    ) = cublasSgemmStridedBatched cublasDgemmStridedBatched cublasCgemmStridedBatched
        cublasZgemmStridedBatched;
    fn herk<dtype>(
        handle: cublasHandle_t, uplo: cublasFillMode_t, trans: cublasOperation_t, n: c_int,
        k: c_int, alpha: *const u8, A: *const u8, lda: c_int, beta: *const u8, C: *mut u8,
        ldc: c_int
    ) = cublasSsyrk_v2 cublasDsyrk_v2 cublasCherk_v2 cublasZherk_v2;

    fn trsv<dtype>(
        handle: cublasHandle_t, uplo: cublasFillMode_t, trans: cublasOperation_t,
        diag: cublasDiagType_t, n: c_int, A: *const u8, lda: c_int, x: *mut u8, incx: c_int
    ) = cublasStrsv_v2 cublasDtrsv_v2 cublasCtrsv_v2 cublasZtrsv_v2;
    fn trsm<dtype>(
        handle: cublasHandle_t, side: cublasSideMode_t, uplo: cublasFillMode_t,
        trans: cublasOperation_t, diag: cublasDiagType_t, m: c_int, n: c_int, alpha: *const u8,
        A: *const u8, lda: c_int, B: *mut u8, ldb: c_int
    ) = cublasStrsm_v2 cublasDtrsm_v2 cublasCtrsm_v2 cublasZtrsm_v2;
    fn trsm_batched<dtype>(
        handle: cublasHandle_t, side: cublasSideMode_t, uplo: cublasFillMode_t,
        trans: cublasOperation_t, diag: cublasDiagType_t, m: c_int, n: c_int, alpha: *const u8,
        A: *const *mut u8, lda: c_int, B: *const *mut u8, ldb: c_int, batchCount: c_int
    ) = cublasStrsmBatched cublasDtrsmBatched cublasCtrsmBatched cublasZtrsmBatched;
    fn trmm<dtype>(
        handle: cublasHandle_t, side: cublasSideMode_t, uplo: cublasFillMode_t,
        trans: cublasOperation_t, diag: cublasDiagType_t, m: c_int, n: c_int, alpha: *const u8,
        A: *const u8, lda: c_int, B: *const u8, ldb: c_int, C: *mut u8, ldc: c_int
    ) = cublasStrmm_v2 cublasDtrmm_v2 cublasCtrmm_v2 cublasZtrmm_v2;

    fn getrf_batched<dtype>(
        handle: cublasHandle_t, n: c_int, A: *const *mut u8, lda: c_int, P: *mut c_int,
        info: *mut c_int, batchSize: c_int
    ) = cublasSgetrfBatched cublasDgetrfBatched cublasCgetrfBatched cublasZgetrfBatched;
    fn geqrf_batched<dtype>(
        handle: cublasHandle_t, m: c_int, n: c_int, Aarray: *const *mut u8, lda: c_int,
        TauArray: *const *mut u8, info: *mut c_int, batchSize: c_int
    ) = cublasSgeqrfBatched cublasDgeqrfBatched cublasCgeqrfBatched cublasZgeqrfBatched;
}
