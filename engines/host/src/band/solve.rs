//! Substitution with a triangular band or a packed triangle.

use std::ptr;

use orthant_core::call::BandSolve;
use orthant_core::{Layout, Rest, Scheme};

use super::columns::{Columns, Run};
use super::{NARROW, tridiagonal};
use crate::Threads;
use crate::kernels::share;
use crate::simd::{Vector, divide};

pub(super) unsafe fn run<T: Vector>(call: &BandSolve, threads: &Threads) {
    let (Scheme { lower, upper, layout, rest, .. }, b) = (call.a.scheme, &call.b);
    let width = if layout == Layout::Band { lower + upper } else { usize::MAX };
    share(threads, b.cols, call.a.entries.len().saturating_mul(b.cols), &|cols| {
        for x in cols.map(|col| b.address(0, 0, col).cast::<T>()) {
            let (a, adjoint) = (Columns::<T>::new(&call.a), call.adjoint);
            // SAFETY: each task has its own columns of `b`.
            unsafe {
                match (width, rest, call.pivots) {
                    (1, Rest::UnitDiagonal, Some(pivots)) if !adjoint => {
                        tridiagonal::apply_steps(a, pivots.ptr.cast(), x);
                    }
                    (1, Rest::Zeros, None) => tridiagonal::substitute::<T, 1>(a, adjoint, x),
                    (2, Rest::Zeros, None) => tridiagonal::substitute::<T, 2>(a, adjoint, x),
                    (3..=NARROW, Rest::Zeros, None) if !T::IS_COMPLEX => {
                        tridiagonal::substitute::<T, NARROW>(a, adjoint, x);
                    }
                    _ => substitute(call, a, x),
                }
            }
        }
    });
}

#[inline(always)]
unsafe fn substitute<T: Vector>(call: &BandSolve, a: Columns<T>, x: *mut T) {
    let Scheme { cols: n, lower, upper, rest, .. } = a.scheme;
    let (unit, adjoint) = (rest == Rest::UnitDiagonal, call.adjoint);
    let pivots = call.pivots.map(|pivots| pivots.ptr.cast::<usize>());
    let forwards = (upper == 0) != adjoint;
    for j in (0..n).map(|step| if forwards { step } else { n - 1 - step }) {
        let (above, below) = (upper.min(j), lower.min(n - 1 - j));
        let rows = if upper == 0 { j + 1..j + 1 + below } else { j - above..j };
        let run = Run::new(a.column(j), rows, adjoint);
        // SAFETY: only stored entries are read, and every row lies in `x`.
        unsafe {
            let swap = || match pivots.map(|pivots| (*pivots.add(j)).min(n - 1)) {
                Some(row) if row != j => ptr::swap(x.add(j), x.add(row)),
                _ => {}
            };
            if adjoint {
                let rest = *x.add(j) - run.dot(x);
                *x.add(j) = if unit { rest } else { divide(rest, (*a.at(j, j)).conj()) };
                swap();
            } else {
                swap();
                let value = if unit { *x.add(j) } else { divide(*x.add(j), *a.at(j, j)) };
                *x.add(j) = value;
                run.add_to(-value, x);
            }
        }
    }
}
