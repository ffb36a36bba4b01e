//! What the embedded engine asks of the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use orthant_core::call::{Eigh, Gemm, Geqrf, Getrf, Potrf, Svd};
use orthant_core::{Call, Dtype, Engine, Error, Operand, Result, c64};
use orthant_host::{Host, Threads};
use orthant_native::Native;

thread_local! {
    /// This thread's requests, and their bytes.
    static ASKED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    /// The largest request that this thread is granted.
    static LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Counting;

// SAFETY: it refuses a request or passes it on to the system.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (requests, bytes) = ASKED.get();
        ASKED.set((requests + 1, bytes + layout.size()));
        if layout.size() > LIMIT.get() {
            return std::ptr::null_mut();
        }
        // SAFETY: the contracts are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the system gave it.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Runs the named call on definite matrices of order `n` with requests limited to `limit` bytes,
/// and returns the requests and their bytes.
fn asked(name: &str, items: usize, n: usize, limit: usize) -> Result<(usize, usize)> {
    let entry = |i: usize, j: usize| {
        if i == j { n as f64 } else { f64::from(i > j) * ((i * j + i) as f64).sin() }
    };
    let data: Vec<f64> = (0..items * n * n).map(|e| entry(e % n, e / n % n)).collect();
    let mut memory = [(); 5].map(|()| data.clone());
    let [a, u, vh, column, counts] =
        memory.each_mut().map(|x| Operand::packed(x.as_mut_ptr().cast(), Dtype::F64, items, n, n));
    let s = Operand::packed(column.ptr, Dtype::F64, items, n, 1);
    let index = |x: Operand, rows| Operand::packed(x.ptr, Dtype::Index, items, rows, 1);
    let info = index(counts, 1);
    let call: Call<'_> = match name {
        "gemm" => Gemm { alpha: c64::ONE, a, b: u, beta: c64::ZERO, c: vh }.into(),
        "lu" => Getrf { a, perm: index(u, n), swaps: index(vh, 1), info }.into(),
        "cholesky" => Potrf { a, info }.into(),
        "qr" => Geqrf { a, tau: s }.into(),
        "eigh" => Eigh { a, values: s, vectors: true, info }.into(),
        _ => Svd { a, s, vectors: Some((u, vh)), info }.into(),
    };
    call.validate()?;
    ASKED.set((0, 0));
    LIMIT.set(limit);
    // SAFETY: the call is valid, and each operand has memory of its own.
    let result = unsafe { Host::new(&Native, Threads::One).run(&call) };
    LIMIT.set(usize::MAX);
    result.map(|()| ASKED.get())
}

/// faer sets up each thread's packing buffer at its first large product.
fn warm_up() -> Result<()> {
    asked("gemm", 1, 100, usize::MAX).map(drop)
}

#[test]
fn factoring_in_place_needs_under_a_twentieth_of_the_matrix() -> Result<()> {
    let n = 2048;
    warm_up()?;
    for name in ["lu", "cholesky", "qr"] {
        let (_, bytes) = asked(name, 1, n, usize::MAX)?;
        assert!(bytes < n * n * size_of::<f64>() / 20, "{name} asked for {bytes} bytes");
    }
    Ok(())
}

#[test]
fn small_items_allocate_nothing_each() -> Result<()> {
    for (name, n) in ["qr", "eigh", "svd"].into_iter().flat_map(|name| [(name, 5), (name, 32)]) {
        asked(name, 10, n, usize::MAX)?;
        assert_eq!(asked(name, 200, n, usize::MAX)?.0, 0, "{name} of order {n}");
    }
    Ok(())
}

#[test]
fn refused_workspace_is_an_error_and_the_engine_goes_on() -> Result<()> {
    warm_up()?;
    for name in ["qr", "eigh", "svd"] {
        assert!(matches!(asked(name, 1, 300, 10_000), Err(Error::OutOfMemory { .. })), "{name}");
    }
    asked("svd", 1, 300, usize::MAX).map(drop)
}
