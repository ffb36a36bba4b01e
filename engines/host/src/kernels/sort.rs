//! The order that sorts each column.

use std::sync::OnceLock;

use orthant_core::call::Sort;
use orthant_core::{Dtype, Result};
use rayon::slice::ParallelSliceMut;

use super::scratch;
use super::strided::entry;
use super::tasks;
use crate::Threads;

/// Sorting an entry takes about as long as this many simple operations.
const WORK_PER_KEY: usize = 64;

/// A column this long is worth sorting on several threads.
const SHARED_FROM: usize = 1 << 14;

const SIGN: u64 = 1 << 63;

/// An integer that is ordered as the call orders `x`.
fn rank(x: f64) -> u64 {
    match x {
        _ if x.is_nan() => u64::MAX,
        ..0.0 => !x.to_bits(),
        _ => x.to_bits() | SIGN,
    }
}

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(call: &Sort, threads: &Threads) -> Result<()> {
    let keys = &call.keys;
    let long = keys.rows >= SHARED_FROM;
    let failure = OnceLock::new();
    tasks::share(
        threads,
        keys.items * keys.cols,
        keys.len().saturating_mul(WORK_PER_KEY),
        &|range| {
            let sorted = scratch::with_vec(keys.rows, |pairs| {
                for column in range {
                    let (item, col) = (column / keys.cols, column % keys.cols);
                    pairs.clear();
                    // The row below the key keeps equal keys in order, under any sorting method.
                    pairs.extend((0..keys.rows).map(|row| {
                        // SAFETY: this is an entry of `keys`, read as its type.
                        let key = unsafe {
                            match keys.dtype {
                                Dtype::F32 => {
                                    rank(entry::<f32>(keys, item, row, col).read().into())
                                }
                                Dtype::F64 => rank(entry::<f64>(keys, item, row, col).read()),
                                _ => entry::<isize>(keys, item, row, col).read() as u64 ^ SIGN,
                            }
                        };
                        u128::from(if call.descending { !key } else { key }) << 64 | row as u128
                    }));
                    if long && threads.count() > keys.items * keys.cols {
                        threads.install(|| pairs.par_sort_unstable());
                    } else {
                        pairs.sort_unstable();
                    }
                    for (row, &pair) in pairs.iter().enumerate() {
                        // SAFETY: this column of `order` belongs to this task.
                        unsafe { entry::<usize>(&call.order, item, row, col).write(pair as usize) };
                    }
                }
            });
            if let Err(error) = sorted {
                failure.get_or_init(|| error);
            }
        },
    );
    failure.into_inner().map_or(Ok(()), Err)
}
