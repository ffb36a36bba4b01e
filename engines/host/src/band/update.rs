//! Updates of a triangle by a few columns, in one pass over it.

use std::slice;

use orthant_core::call::BandUpdate;
use orthant_core::{Rest, c64};

use super::columns::Columns;
use crate::Threads;
use crate::kernels::{share, vectorized};
use crate::simd::Vector;

pub(super) unsafe fn run<T: Vector>(call: &BandUpdate, threads: &Threads) {
    let work = call.a.entries.len().saturating_mul(call.x.cols);
    share(threads, call.a.scheme.cols, work, &|cols| {
        vectorized(
            #[inline(always)]
            |_| {
                for j in cols {
                    // SAFETY: each task has its own columns.
                    unsafe { column::<T>(call, j) }
                }
            },
        );
    });
}

#[inline(always)]
unsafe fn column<T: Vector>(BandUpdate { x, y, beta, a }: &BandUpdate, j: usize) {
    let (a, rows) = (Columns::<T>::new(a), a.scheme.rows_in(j));
    // SAFETY: these are the stored rows of the column, and the same rows of `x`.
    unsafe {
        let (top, len) = (a.at(rows.start, j), rows.len());
        if *beta == c64::ZERO {
            top.write_bytes(0, len);
        }
        let to = slice::from_raw_parts_mut(top, len);
        if *beta != c64::ZERO && *beta != c64::ONE {
            let beta = T::from_parts(beta.re, beta.im);
            for entry in &mut *to {
                *entry *= beta;
            }
        }
        let term = |k: usize| {
            let column = slice::from_raw_parts(x.address(0, rows.start, k).cast::<T>(), len);
            (column, *y.address(0, k, j).cast::<T>())
        };
        for k in (0..x.cols).step_by(2) {
            let (u, p) = term(k);
            if k + 1 == x.cols {
                for (entry, &u) in to.iter_mut().zip(u) {
                    *entry += u * p;
                }
            } else {
                let (v, q) = term(k + 1);
                for ((entry, &u), &v) in to.iter_mut().zip(u).zip(v) {
                    *entry += u * p + v * q;
                }
            }
        }
        if a.scheme.rest == Rest::Hermitian {
            to[j - rows.start] = T::from_real(to[j - rows.start].re());
        }
    }
}
