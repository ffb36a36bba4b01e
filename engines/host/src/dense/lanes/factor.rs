//! LU, Cholesky and the fused calls that build on them, for one group of items after another.
//!
//! Each function has the safety contract of [`run`](super::kernels::run).

use std::marker::PhantomData;

use orthant_core::call::{Fused, ScanMode, Task};
use orthant_core::{Call, Operand, Region};
use pulp::{Simd, WithSimd};

use super::group::groups;
use super::shortcuts::{has_pivots, hermitian, moderate, scale_rows, substitute_back};
use super::steps::{ANY, catch_up, eliminate, substitute_forward};
use super::tile::{IN, OUT, Room, Tile};
use crate::dense::simd::Vector;
use crate::dense::simd::square::each_register;
use crate::kernels::simd::{CACHE_LINE, Fence};

/// From this many bytes in one task, of which each thread has several, the results would not stay
/// in any cache. From `batch/cholesky` in the bench `host`.
const STREAMED_FROM: usize = 3 << 19;

/// Factors the items of `from` as the call says, and says whether it took them all.
#[inline(always)]
pub(super) unsafe fn run<T: Vector, S: Simd>(s: S, from: &Operand, call: &Call<'_>) -> bool {
    if const { !T::IS_COMPLEX && !S::IS_SCALAR } && from.rows == from.cols {
        // At these orders, loops cost more than the arithmetic in them.
        match from.rows {
            3 => return Job::<T, 3>(from, call, PhantomData).apart(s),
            4 => return Job::<T, 4>(from, call, PhantomData).apart(s),
            _ => {}
        }
    }
    Job::<T, ANY>(from, call, PhantomData).with_simd(s)
}

/// The arguments of [`run`], which keep its contract, for square items of this order.
struct Job<'a, T, const ORDER: usize>(&'a Operand, &'a Call<'a>, PhantomData<T>);

impl<T: Vector, const ORDER: usize> Job<'_, T, ORDER> {
    #[inline(never)]
    fn apart<S: Simd>(self, s: S) -> bool {
        s.vectorize(self)
    }
}

impl<T: Vector, const ORDER: usize> WithSimd for Job<'_, T, ORDER> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) -> bool {
        let (from, call, mut room) = (self.0, self.1, Room::<T, S>::new());
        let a = Tile::new(s, &mut room, if ORDER == ANY { from.rows } else { ORDER });
        // SAFETY: that is what a job holds.
        unsafe {
            match call {
                Call::Potrf(_) | Call::Fused(Fused { task: Task::Cholesky { .. }, .. }) => {
                    cholesky::<T, S, ORDER>(a, from, call)
                }
                _ => lu::<T, S, ORDER>(a, from, call),
            }
        }
    }
}

/// A loop over `n` columns, which is written out if their number is a known `ORDER`.
macro_rules! each_column {
    ($j:ident in $n:expr => $body:expr) => {
        if const { ORDER == ANY } {
            for $j in 0..$n {
                $body;
            }
        } else {
            each_register!($j in ORDER => $body; 0 1 2 3);
        }
    };
}

/// A `Getrf`, or a fused LU or solve, as one loop so that the elimination is compiled once. Says
/// whether it took all items.
#[inline(always)]
unsafe fn lu<T: Vector, S: Simd, const ORDER: usize>(
    a: Tile<T, S>,
    from: &Operand,
    call: &Call<'_>,
) -> bool {
    let (m, n) = (a.rows, if ORDER == ANY { from.cols } else { ORDER });
    // The right-hand sides, or else the numbers of the rows, are swapped along as further columns.
    let more = a.after(n, m);
    let (to, sides) = match call {
        Call::Fused(Fused { task: Task::Solve { x, .. }, .. }) => (x, x.cols),
        Call::Fused(Fused { task: Task::Lu { packed, .. }, .. }) => (packed, 0),
        _ => (from, 0),
    };
    for group in groups::<T, S>(from) {
        // SAFETY: each entry that is read was copied in or set.
        unsafe {
            a.copy::<IN>(from, Region::All, group);
            match call {
                Call::Fused(Fused { task: Task::Solve { b, .. }, .. }) => {
                    match b {
                        Some(b) => more.copy::<IN>(b, Region::All, group),
                        None => {
                            for j in 0..n {
                                for i in 0..n {
                                    more.set(i, j, a.real(f64::from(i == j)));
                                }
                            }
                        }
                    }
                    scale_rows(a, n + sides);
                }
                _ => {
                    for i in 0..m {
                        more.set(i, 0, a.real(f64::from(i as u8)));
                    }
                }
            }
            if let Call::Fused(Fused { task: Task::Lu { largest, .. }, .. }) = call {
                let Some(size) = moderate(a) else { return false };
                group.report(largest, 0, size, |size| size);
            }
            let (mut swaps, mut info) = (a.real(0.0), a.real(0.0));
            each_column!(j in n => {
                group.fetch_next::<T>(from, m, j);
                if j < to.cols && to.ptr != from.ptr {
                    group.fetch_next::<T>(to, m, j);
                }
                substitute_forward(a, j, j.min(m));
                if j < m {
                    eliminate::<T, S, ORDER>(a, j, [n, sides.max(1)], &mut swaps, &mut info);
                }
            });
            for j in n..n + sides {
                substitute_forward(a, j, m);
            }
            let (perm, count) = match call {
                Call::Getrf(call) => {
                    group.report_index(&call.info, 0, info);
                    (&call.perm, &call.swaps)
                }
                Call::Fused(Fused { task: Task::Lu { perm, swaps, .. }, .. })
                    if has_pivots(a, 0.0) =>
                {
                    (perm, swaps)
                }
                _ if sides > 0
                    && has_pivots(a, n as f64 * T::DTYPE.epsilon())
                    && substitute_back(a, more, sides) =>
                {
                    more.copy::<OUT>(to, Region::All, group);
                    continue;
                }
                _ => return false,
            };
            a.copy::<OUT>(to, Region::All, group);
            for i in 0..m {
                group.report_index(perm, i, more.get(i, 0));
            }
            group.report_index(count, 0, swaps);
        }
    }
    true
}

/// A `Potrf` or a fused Cholesky. Says whether it took all items.
#[inline(always)]
unsafe fn cholesky<T: Vector, S: Simd, const ORDER: usize>(
    a: Tile<T, S>,
    from: &Operand,
    call: &Call<'_>,
) -> bool {
    let (n, zero, one) = (a.rows, a.real(0.0), a.real(1.0));
    let (to, compare, largest) = match call {
        Call::Fused(Fused { task: Task::Cholesky { mode, l, largest }, .. }) => {
            (l, *mode == ScanMode::Hermitian, Some(largest))
        }
        _ => (from, false, None),
    };
    // Items that end within a line are written in pieces that overlap, which streaming forbids.
    let whole_lines = to.is_packed() && (n * n * size_of::<T>()).is_multiple_of(CACHE_LINE);
    let streams = largest.is_some() && whole_lines && to.len() * size_of::<T>() >= STREAMED_FROM;
    let _fence = streams.then(|| Fence);
    for mut group in groups::<T, S>(from) {
        group.streams = streams && group.is_full();
        // SAFETY: only what was copied in is read, and all that is copied out has been set.
        unsafe {
            if const { ORDER != ANY } && compare {
                a.copy_all::<IN, ORDER>(from, group);
            } else {
                a.copy::<IN>(from, if compare { Region::All } else { Region::Lower }, group);
            }
            if let Some(largest) = largest {
                let Some(size) = hermitian(a, compare) else { return false };
                group.report(largest, 0, size, |size| size);
            }
            let mut info = zero;
            each_column!(j in n => {
                group.fetch_next::<T>(from, n, j);
                if largest.is_some() && !streams {
                    group.fetch_next::<T>(to, n, j);
                }
                catch_up::<T, S, true>(a, j, n);
                let positive = a.get(j, j).above(zero);
                info = zero.or(positive, a.real(f64::from(j as u8 + 1))).or(info.same(zero), info);
                let root = a.get(j, j).or(positive, one).root();
                let factor = one.over_real(root);
                a.set(j, j, root);
                for i in j + 1..n {
                    a.set(i, j, a.get(i, j).times_real(factor));
                }
            });
            match call {
                Call::Potrf(call) => group.report_index(&call.info, 0, info),
                _ if info.any(info.above(zero)) => return false,
                _ => {}
            }
            if const { ORDER != ANY } && largest.is_some() {
                a.copy_all::<OUT, ORDER>(to, group);
            } else {
                a.copy::<OUT>(
                    to,
                    if largest.is_some() { Region::All } else { Region::Lower },
                    group,
                );
            }
        }
    }
    true
}
