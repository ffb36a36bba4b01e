//! The GPU engine beside cuBLAS and cuSOLVER, on the same stream.

use std::ffi::c_void;
use std::mem::transmute_copy;

use orthant::prelude::*;
use orthant_cuda::Cuda;

use crate::compare::Bench;
use crate::shared::Work;
use crate::shared::ours::Routine;

const LOWER: i32 = 0;
const WITH_VECTORS: i32 = 1;

type H = *mut c_void;
type P = *mut f64;
type Copy = unsafe extern "C" fn(H, i32, P, i32, P, i32) -> i32;
type Gemm =
    unsafe extern "C" fn(H, i32, i32, i32, i32, i32, &f64, P, i32, P, i32, &f64, P, i32) -> i32;
/// The workspace query of `getrf`, `potrf` and `geqrf`.
type Size = unsafe extern "C" fn(H, i32, i32, P, i32, &mut i32) -> i32;
type SyevdSize = unsafe extern "C" fn(H, i32, i32, i32, P, i32, P, &mut i32) -> i32;
type Getrf = unsafe extern "C" fn(H, i32, i32, P, i32, P, *mut i32, *mut i32) -> i32;
type Potrf = unsafe extern "C" fn(H, i32, i32, P, i32, P, i32, *mut i32) -> i32;
type Geqrf = unsafe extern "C" fn(H, i32, i32, P, i32, P, P, i32, *mut i32) -> i32;
type Syevd = unsafe extern "C" fn(H, i32, i32, i32, P, i32, P, P, i32, *mut i32) -> i32;

pub fn register(bench: &mut Bench) {
    let gpu = match Gpu::new(0) {
        Ok(gpu) => gpu,
        Err(reason) => return eprintln!("no `cuda` cases: {reason}"),
    };
    let peers = [
        "cublasDgemm",
        "cusolverDnDgetrf",
        "cusolverDnDpotrf",
        "cusolverDnDgeqrf",
        "cusolverDnDsyevd",
    ];
    for ((routine, name), peer) in Routine::ALL.into_iter().zip(peers) {
        for n in [4096, 8192] {
            bench.case(&format!("cuda/{name}/{n}"), peer, || {
                [routine.work(&gpu, n), direct(&gpu, routine, n)]
            });
        }
    }
}

/// # Safety
/// `F` is the function's type.
unsafe fn function<F>(cuda: &Cuda, name: &str) -> F {
    let symbol = cuda.vendor_symbol(name).expect(name);
    // SAFETY: the caller vouches for the type.
    unsafe { transmute_copy(&symbol) }
}

fn workspace_len(cuda: &Cuda, routine: Routine, a: P, n: i32) -> i32 {
    let mut len = 0;
    // SAFETY: the types are those of cuSOLVER's header, and a query reads no array.
    let query = |h, _| unsafe {
        let size = |name| function::<Size>(cuda, name);
        match routine {
            Routine::Lu => size("cusolverDnDgetrf_bufferSize")(h, n, n, a, n, &mut len),
            Routine::Cholesky => size("cusolverDnDpotrf_bufferSize")(h, LOWER, n, a, n, &mut len),
            Routine::Qr => size("cusolverDnDgeqrf_bufferSize")(h, n, n, a, n, &mut len),
            _ => function::<SyevdSize>(cuda, "cusolverDnDsyevd_bufferSize")(
                h,
                WITH_VECTORS,
                LOWER,
                n,
                a,
                n,
                a,
                &mut len,
            ),
        }
    };
    assert_eq!(cuda.with_cusolver(query).unwrap(), 0);
    len
}

/// Copies the input, calls the library and waits, with every workspace made beforehand.
fn direct(gpu: &Gpu, routine: Routine, order: usize) -> Work {
    let (cuda, gpu, n) = (Cuda::open(0).unwrap(), gpu.clone(), order as i32);
    let (mut input, mut copy) =
        (routine.input(&gpu, order), gpu.zeros::<f64>(order, order).unwrap());
    let len = if routine == Routine::Gemm {
        0
    } else {
        workspace_len(&cuda, routine, copy.as_mut_ptr(), n)
    };
    let mut spare = [len as usize, order, 1].map(|len| gpu.zero_vector::<f64>(len).unwrap());
    // SAFETY: the types are those of the headers, and the arrays are as large as the manuals ask.
    unsafe {
        let (dcopy, gemm): (Copy, Gemm) =
            (function(&cuda, "cublasDcopy_v2"), function(&cuda, "cublasDgemm_v2"));
        let (getrf, potrf): (Getrf, Potrf) =
            (function(&cuda, "cusolverDnDgetrf"), function(&cuda, "cusolverDnDpotrf"));
        let (geqrf, syevd): (Geqrf, Syevd) =
            (function(&cuda, "cusolverDnDgeqrf"), function(&cuda, "cusolverDnDsyevd"));
        Box::new(move || {
            let (from, a) = (input.as_mut_ptr(), copy.as_mut_ptr());
            let [work, w, info] = spare.each_mut().map(|array| array.as_mut_ptr());
            let status = if routine == Routine::Gemm {
                cuda.with_cublas(|h| gemm(h, 0, 0, n, n, n, &1.0, from, n, from, n, &0.0, a, n))
            } else {
                assert_eq!(cuda.with_cublas(|h| dcopy(h, n * n, from, 1, a, 1)).unwrap(), 0);
                cuda.with_cusolver(|h, _| match routine {
                    Routine::Lu => getrf(h, n, n, a, n, work, w.cast(), info.cast()),
                    Routine::Cholesky => potrf(h, LOWER, n, a, n, work, len, info.cast()),
                    Routine::Qr => geqrf(h, n, n, a, n, w, work, len, info.cast()),
                    _ => syevd(h, WITH_VECTORS, LOWER, n, a, n, w, work, len, info.cast()),
                })
            };
            assert_eq!(status.unwrap(), 0);
            gpu.synchronize().unwrap();
        })
    }
}
