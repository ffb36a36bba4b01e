use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use orthant_core::call::{Over, Reduce, Scan, ScanMode, Sort, Unary};
use orthant_core::{Dtype, Engine, Error, Fill, Region};

use crate::array::{Array, Layout::*};
use crate::{ONE_THREAD, Program, run_on};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it hands every request to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }
    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_repeated_call_allocates_nothing() {
    for n in [4, 300] {
        let dims = [1, n, n];
        let x = Array::random(Dtype::F64, dims, RowMajor, 1);
        let arrays = [
            (Dtype::F64, dims),
            (Dtype::Index, dims),
            (Dtype::F64, [1; 3]),
            (Dtype::F64, [1, 3, 1]),
        ]
        .map(|(dtype, dims)| Array::zeros(dtype, dims, Packed));
        let [out, order, norm, report] = arrays.each_ref().map(|array| array.operand);
        let mut p = Program::default();
        let a = p.load(x.operand);
        p.unary(Unary::Exp, a);
        let [_, second] = [(); 2].map(|()| {
            let before = ALLOCATIONS.get();
            run_on(&ONE_THREAD, p.store(Region::All, out));
            run_on(&ONE_THREAD, p.reduce(Reduce::Norm, Over::Item, norm));
            run_on(&ONE_THREAD, Sort { keys: x.operand, descending: false, order });
            run_on(
                &ONE_THREAD,
                Scan { from: x.operand, to: Some(out), mode: ScanMode::Hermitian, report },
            );
            ALLOCATIONS.get() - before
        });
        assert_eq!(second, 0);
    }
}

#[test]
fn zeros_are_zero_and_aligned_at_every_size() {
    for bytes in [0, 100, 4096, 1 << 20, (4 << 20) + 8] {
        let buffer = ONE_THREAD.allocate(bytes, Fill::Zeros).unwrap();
        assert!(buffer.bytes >= bytes.max(1) && buffer.ptr.addr().is_multiple_of(16));
        // SAFETY: the buffer is initialised, and is freed after its last use.
        unsafe {
            assert!(std::slice::from_raw_parts(buffer.ptr, buffer.bytes).iter().all(|&b| b == 0));
            ONE_THREAD.free(buffer);
        }
    }
}

#[test]
fn an_impossible_size_is_an_error() {
    assert!(matches!(ONE_THREAD.allocate(usize::MAX, Fill::Any), Err(Error::OutOfMemory { .. })));
}
