//! Working memory that costs no allocation once a loop is running.

use std::cell::RefCell;
use std::mem::MaybeUninit;

use orthant_core::{Result, fail};

/// Uninitialised bytes that start on a cache line, for the stack.
#[repr(C, align(64))]
pub(super) struct Bytes<const N: usize>(MaybeUninit<[u8; N]>);

impl<const N: usize> Bytes<N> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub fn ptr(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// A thread keeps no buffer that is longer, since the work on one dwarfs its allocation.
const KEPT_LEN: usize = 1 << 17;

thread_local! {
    // A stack, because a thread that waits inside a call may steal another call's task.
    static SPARE: RefCell<Vec<Vec<u128>>> = const { RefCell::new(Vec::new()) };
}

/// Lends `work` an empty vector with room for `len` values.
pub(super) fn with_vec<R>(len: usize, work: impl FnOnce(&mut Vec<u128>) -> R) -> Result<R> {
    let spare = SPARE.try_with(|spare| spare.borrow_mut().pop());
    let mut vec = spare.ok().flatten().unwrap_or_default();
    vec.try_reserve_exact(len)
        .map_err(|_| fail::out_of_memory("host", len.saturating_mul(size_of::<u128>()), None))?;
    let result = work(&mut vec);
    if vec.capacity() <= KEPT_LEN {
        vec.clear();
        // This fails only while the thread ends, and then the vector is simply freed.
        _ = SPARE.try_with(|spare| spare.borrow_mut().push(vec));
    }
    Ok(result)
}
