//! Substitution with a triangular band or a packed triangle.

use std::ptr;

use orthant_core::call::{Band, BandSolve};
use orthant_core::{Layout, Rest, Scheme};

use super::columns::{Columns, Run};
use crate::Threads;
use crate::kernels::share;
use crate::simd::{Vector, divide};

pub(super) unsafe fn run<T: Vector>(call: &BandSolve, threads: &Threads) {
    let (a, b) = (call.a, &call.b);
    let narrowed = |lower, upper| {
        let scheme = Scheme { lower, upper, layout: Layout::Band, ..a.scheme };
        Columns::<T>::new(&Band { scheme, ..a })
    };
    share(threads, b.cols, a.entries.len().saturating_mul(b.cols), &|cols| {
        for x in cols.map(|col| b.address(0, 0, col).cast::<T>()) {
            // SAFETY: each task has its own columns of `b`. The factors of a tridiagonal matrix get
            // constant widths, with which the inner loops vanish.
            unsafe {
                match (a.scheme.layout, a.scheme.lower, a.scheme.upper) {
                    (Layout::Band, 1, 0) => substitute(call, narrowed(1, 0), x),
                    (Layout::Band, 0, 2) => substitute(call, narrowed(0, 2), x),
                    _ => substitute(call, Columns::new(&a), x),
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
