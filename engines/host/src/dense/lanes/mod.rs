//! Small matrices with one item in each SIMD lane, so that every item takes the same steps.
//!
//! With one lane, the same code is the quickest way through a single tiny matrix.

mod factor;
mod group;
mod kernels;
mod number;
mod shortcuts;
mod steps;
mod tile;

use std::marker::PhantomData;

use orthant_core::call::{Fused, Task};
use orthant_core::{Call, Operand, with_scalar};
use pulp::{Arch, Simd, WithSimd};

use super::simd::Vector;

/// The longest side: two complex tiles of this order fill the L1 cache and a little more.
const SIDE: usize = 16;

/// The longest side at which a single matrix is done sooner here than by the embedded engine.
const SINGLE_SIDE: usize = 6;

/// A matrix and the longest side of a call that has a kernel here.
#[inline]
fn extent<'a>(call: &'a Call<'_>) -> Option<(&'a Operand, usize)> {
    let (x, other) = match call {
        Call::Gemm(call) => (&call.a, call.c.cols),
        Call::Herk(call) => (&call.a, 0),
        Call::Triangular(call) => (&call.b, 0),
        Call::Getrf(call) => (&call.a, 0),
        Call::Potrf(call) => (&call.a, 0),
        Call::Fused(Fused { a, task: Task::Solve { x, .. }, .. }) => (a, x.cols),
        Call::Fused(Fused { a, task: Task::Lu { .. } | Task::Cholesky { .. }, .. }) => (a, 0),
        _ => return None,
    };
    Some((x, x.rows.max(x.cols).max(other)))
}

/// Whether [`run`] takes the call.
pub(crate) fn fits(call: &Call<'_>) -> bool {
    extent(call).is_some_and(|(_, side)| side <= SIDE)
}

/// Says whether it took all items, which only a fused call may not. It writes no status.
///
/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run), and the call [`fits`].
pub(super) unsafe fn run(call: &Call<'_>) -> bool {
    extent(call).is_some_and(|(&Operand { dtype, .. }, _)| {
        with_scalar!(dtype, T => Arch::new().dispatch(Job::<T>(call, PhantomData)), false)
    })
}

/// Runs a call if it has one tiny item, and says whether it did.
///
/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run_single(call: &Call<'_>) -> bool {
    let Some((&Operand { dtype, items: 1, .. }, ..=SINGLE_SIDE)) = extent(call) else {
        return false;
    };
    with_scalar!(dtype, T => Job::<T>(call, PhantomData).without_simd(), false)
}

/// A valid call that fits, on matrices of `T`.
struct Job<'a, T>(&'a Call<'a>, PhantomData<T>);

impl<T: Vector> Job<'_, T> {
    #[inline(never)]
    fn without_simd(self) -> bool {
        // SAFETY: that is what a job holds.
        unsafe { kernels::run::<T, _>(pulp::Scalar, self.0) }
    }
}

impl<T: Vector> WithSimd for Job<'_, T> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) -> bool {
        if S::IS_SCALAR {
            return self.without_simd();
        }
        // SAFETY: that is what a job holds.
        unsafe { kernels::run::<T, S>(s, self.0) }
    }
}
