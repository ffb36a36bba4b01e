//! Adding to a Cholesky factor, or taking from it, by rotations of its columns.

use std::slice;

use orthant_core::call::CholeskyUpdate;
use orthant_core::{Operand, Real, Scalar, with_scalar};
use pulp::Arch;

use crate::Threads;

/// The flops of a task: some tens of microseconds.
const TASK_FLOPS: f64 = 2e5;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(call: &CholeskyUpdate, threads: &Threads) {
    let CholeskyUpdate { l, x, downdate, info } = *call;
    let per_task = (TASK_FLOPS / (3 * l.rows * l.rows * x.cols) as f64).ceil() as usize;
    let task = |task: usize| {
        for item in task * per_task..l.items.min((task + 1) * per_task) {
            let (l, x) = (l.item(item), x.item(item));
            // SAFETY: the call is valid, and no two tasks have an item in common.
            unsafe {
                let failed = with_scalar!(l.dtype, T => sweep::<T>(&l, &x, downdate), None);
                info.address(item, 0, 0).cast::<usize>().write(failed.map_or(0, |j| j + 1));
            }
        }
    };
    match l.items.div_ceil(per_task) {
        1 => task(0),
        tasks => threads.for_each(tasks, &task),
    }
}

/// Gives the first pivot that is not positive. Each column of `l` meets all of `x` while it is in
/// the cache.
///
/// # Safety
/// The operands are one item of a valid call on `T`.
unsafe fn sweep<T: Scalar>(l: &Operand, x: &Operand, downdate: bool) -> Option<usize> {
    // SAFETY: columns are contiguous, the two operands lie apart, and one slice of each lives at a time.
    let down = |a: &Operand, row, col| unsafe {
        slice::from_raw_parts_mut(a.address(0, row, col).cast::<T>(), a.rows - row)
    };
    let step = if downdate { subtract::<T> } else { add::<T> };
    (0..l.rows).find(|&j| !(0..x.cols).all(|k| step(down(l, j, j), down(x, j, k))))
}

fn times<T: Scalar>(x: T, factor: T::Real) -> T {
    let mut product = [x];
    bytemuck::cast_slice_mut::<T, T::Real>(&mut product)
        .iter_mut()
        .for_each(|part| *part *= factor);
    product[0]
}

/// Rotates the first entry of `x` into that of `l`.
fn add<T: Scalar>(l: &mut [T], x: &mut [T]) -> bool {
    let (pivot, head) = (l[0].widen().re, x[0].widen());
    let root = pivot.hypot(head.norm());
    let (c, s) = (T::Real::from_f64(pivot / root), T::from_parts(head.re / root, head.im / root));
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (l, x) in l.iter_mut().zip(x) {
                (*l, *x) = (times(*l, c) + s.conj() * *x, times(*x, c) - s * *l);
            }
        },
    );
    l[0] = T::from_f64(root);
    true
}

/// The hyperbolic rotation, in the mixed form that is stable: `x` is found from the new `l`.
fn subtract<T: Scalar>(l: &mut [T], x: &mut [T]) -> bool {
    let (pivot, head) = (l[0].widen().re, x[0].widen());
    let (gap, size) = ((pivot - head.norm()) / pivot, head.norm() / pivot);
    let cosine = (gap * (1.0 + size)).sqrt();
    let root = T::Real::from_f64(pivot * cosine);
    if root.to_f64() <= 0.0 || root.to_f64().is_nan() {
        return false;
    }
    let [c, secant] = [cosine, 1.0 / cosine].map(T::Real::from_f64);
    let s = T::from_parts(head.re / pivot, head.im / pivot);
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (l, x) in l.iter_mut().zip(x) {
                *l = times(*l - s.conj() * *x, secant);
                *x = times(*x, c) - s * *l;
            }
        },
    );
    l[0] = T::from_real(root);
    true
}
