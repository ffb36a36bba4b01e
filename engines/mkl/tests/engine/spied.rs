//! The engine on the real MKL, with a few of its functions replaced.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libloading::Library;
use orthant_core::call::{Eigh, Gemm, Svd};
use orthant_core::{Dtype, c64};
use orthant_host::{Routines, Threads};
use orthant_locate::{System, find_mkl};
use orthant_mkl::Mkl;
use orthant_mkl::ffi::{Char, Int, Symbol};

use crate::routines::matrices::{Dense, Stored, run};
use crate::routines::{SCALARS, spectra};

fn real(name: &str) -> Option<Symbol> {
    static MKL: OnceLock<Library> = OnceLock::new();
    // SAFETY: the library is MKL, and the signature that of its header.
    unsafe {
        let mkl = MKL.get_or_init(|| {
            let mkl = Library::new(find_mkl(&System::current()).unwrap().runtime).unwrap();
            let sequential = 1;
            mkl.get::<extern "C" fn(Int) -> Int>("MKL_Set_Threading_Layer").unwrap()(sequential);
            mkl
        });
        Symbol::new(*mkl.get::<*mut c_void>(name).ok()?)
    }
}

fn link(resolve: fn(&str) -> Option<Symbol>) -> &'static Mkl {
    // SAFETY: each function is MKL's, or takes the first arguments of MKL's, which C allows.
    unsafe { Mkl::link(resolve) }.unwrap()
}

static FAILURES: AtomicI32 = AtomicI32::new(0);

extern "C" fn fail() -> Int {
    FAILURES.fetch_add(1, Relaxed);
    1
}

/// For `syevd` and `gesdd`, which both have the matrix in fifth place. It leaves that spoilt.
unsafe extern "C" fn spoil(_: Int, _: Char, _: Int, _: Int, a: *mut u32) -> Int {
    // SAFETY: the matrix has at least four bytes.
    unsafe { a.write(u32::MAX) };
    fail()
}

fn without_divide_and_conquer(name: &str) -> Option<Symbol> {
    let replaced = name.ends_with("evd_work") || name.ends_with("gesdd_work");
    if replaced { Symbol::new(spoil as *mut c_void) } else { real(name) }
}

pub fn fallback() {
    link(without_divide_and_conquer);
    for dtype in SCALARS {
        spectra::eigh(dtype);
        spectra::svd(dtype, false);
    }
    assert!(FAILURES.load(Relaxed) > 0);
}

pub fn no_convergence() {
    link(|name| match name {
        "LAPACKE_dsyev_work" | "LAPACKE_dgesvd_work" => Symbol::new(fail as *mut c_void),
        _ => without_divide_and_conquer(name),
    });
    let [a, u, vh] = [(); 3].map(|()| Dense::identity(3).packed(Dtype::F64));
    let values = Stored::output(Dtype::F64, 3, 1);
    let [first, second] = [(); 2].map(|()| Stored::output(Dtype::Index, 1, 1));
    run(Eigh { a: a.operand, values: values.operand, vectors: true, info: first.operand });
    let vectors = Some((u.operand, vh.operand));
    run(Svd { a: a.operand, s: values.operand, vectors, info: second.operand });
    assert_eq!([first.indices(), second.indices()], [[1], [1]]);
}

pub fn threads() {
    static LOCAL: AtomicI32 = AtomicI32::new(0);
    static SEEN: AtomicI32 = AtomicI32::new(0);
    extern "C" fn set_local(count: Int) -> Int {
        LOCAL.swap(count, Relaxed)
    }
    extern "C" fn most() -> Int {
        LOCAL.load(Relaxed)
    }
    extern "C" fn product() {
        SEEN.store(LOCAL.load(Relaxed), Relaxed);
    }
    let mkl = link(|name| match name {
        "MKL_Set_Num_Threads_Local" => Symbol::new(set_local as *mut c_void),
        "MKL_Get_Max_Threads" => Symbol::new(most as *mut c_void),
        "cblas_dgemm" => Symbol::new(product as *mut c_void),
        _ => real(name),
    });
    let given = |own: Int, threads: Threads| {
        let [a, c] = [(); 2].map(|()| Dense::identity(2).packed(Dtype::F64));
        let call =
            Gemm { alpha: c64::ONE, a: a.operand, b: a.operand, beta: c64::ZERO, c: c.operand };
        LOCAL.store(own, Relaxed);
        // SAFETY: the call is valid.
        unsafe { mkl.run(&call.into(), &threads) }.unwrap();
        assert_eq!(LOCAL.load(Relaxed), own, "the caller's own setting is put back");
        SEEN.load(Relaxed)
    };
    rayon::ThreadPoolBuilder::new().num_threads(8).build_global().unwrap();
    assert_eq!(given(77, Threads::Ambient), 8);
    let given = |threads| given(6, threads);
    assert_eq!([Threads::One, Threads::fixed(3).unwrap(), Threads::Ambient].map(given), [1, 3, 6]);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    assert_eq!(pool.install(|| [Threads::Ambient, Threads::fixed(3).unwrap()].map(given)), [1, 3]);
}
