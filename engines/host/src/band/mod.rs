//! Banded and packed matrices, one stored column at a time.
//!
//! Each `unsafe fn` that takes a call has the contract of [`Engine::run`](orthant_core::Engine::run),
//! with `T` the call's scalar type.

mod columns;
mod factor;
mod product;
mod solve;
mod tridiagonal;
mod update;

use orthant_core::{Call, Result, fail, with_scalar};

use crate::Threads;

/// Up to this many diagonals on a side, the kernels here are faster than MKL's. From the `routines`
/// bench.
pub const NARROW: usize = 8;

/// Whether the call is run here, whatever the library: LAPACK's routines for bands call BLAS for each
/// column, which costs more than all of a narrow band's step.
#[inline]
pub(crate) fn handles(call: &Call<'_>) -> bool {
    match call {
        Call::BandProduct(call) => (call.a.scheme.lower, call.a.scheme.upper) == (1, 1),
        Call::BandLu(call) => call.a.scheme.lower <= NARROW && call.a.scheme.upper <= 2 * NARROW,
        Call::BandCholesky(call) => call.a.scheme.lower <= NARROW,
        Call::BandSolve(call) => call.a.scheme.lower + call.a.scheme.upper <= NARROW,
        Call::BandUpdate(_) | Call::TridiagonalLu(_) | Call::TridiagonalSolve(_) => true,
        _ => false,
    }
}

/// Runs any call on a [`Band`](orthant_core::call::Band), for a library that has nothing faster.
///
/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub unsafe fn run(call: &Call<'_>, threads: &Threads) -> Result<()> {
    let unsupported = || Err(fail::unsupported(call.name(), "cpu"));
    let dtype = match call {
        Call::BandProduct(call) => call.y.dtype,
        Call::BandLu(call) => call.a.entries.dtype,
        Call::BandCholesky(call) => call.a.entries.dtype,
        Call::BandSolve(call) => call.b.dtype,
        Call::BandUpdate(call) => call.x.dtype,
        Call::TridiagonalLu(call) => call.factors.dtype,
        Call::TridiagonalSolve(call) => call.x.dtype,
        _ => return unsupported(),
    };
    with_scalar!(
        dtype,
        // SAFETY: the contracts are the same, and `T` is the call's type.
        T => unsafe {
            match call {
                Call::BandProduct(call) => product::run::<T>(call, threads),
                Call::BandLu(call) => factor::lu::<T>(call),
                Call::BandCholesky(call) => factor::cholesky::<T>(call),
                Call::BandSolve(call) => solve::run::<T>(call, threads),
                Call::BandUpdate(call) => update::run::<T>(call, threads),
                Call::TridiagonalLu(call) => tridiagonal::lu::<T>(call),
                Call::TridiagonalSolve(call) => tridiagonal::solve::<T>(call),
                _ => return unsupported(),
            }
        },
        return unsupported()
    );
    Ok(())
}
