//! Banded and packed matrices, one stored column at a time.
//!
//! Each `unsafe fn` that takes a call has the contract of [`Engine::run`](orthant_core::Engine::run),
//! with `T` the call's scalar type.

mod columns;
mod factor;
mod product;
mod solve;

use orthant_core::{Call, Result, fail, with_scalar};

use crate::Threads;

/// Up to this many diagonals beside the main one, substitution here is faster than MKL's `dtbsv`.
const NARROW: usize = 8;

/// Whether the call is run here, whatever the library: LAPACK's routines for bands call BLAS for each
/// column, which costs more than all of a tridiagonal matrix's step.
#[inline]
pub(crate) fn handles(call: &Call<'_>) -> bool {
    match call {
        Call::BandLu(call) => call.a.scheme.lower <= 1 && call.a.scheme.upper <= NARROW,
        Call::BandCholesky(call) => call.a.scheme.lower <= 1,
        Call::BandSolve(call) => call.a.scheme.lower + call.a.scheme.upper <= NARROW,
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
                _ => return unsupported(),
            }
        },
        return unsupported()
    );
    Ok(())
}
