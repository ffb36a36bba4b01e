//! Products with a band or a triangle.

use std::ops::Range;

use orthant_core::call::BandProduct;
use orthant_core::{Rest, Scheme, Trans, c64};

use super::columns::{Columns, Run, SHORT, conj_if};
use super::tridiagonal;
use crate::Threads;
use crate::kernels::share;
use crate::simd::Vector;

/// The rows of a result that are one piece of work. Fixed, so that the bits do not depend on threads.
const STRIP: usize = 4096;

pub(super) unsafe fn run<T: Vector>(call: &BandProduct, threads: &Threads) {
    let (y, scheme) = (&call.y, &call.a.scheme);
    let narrow = scheme.lower + scheme.upper < SHORT;
    let is_tridiagonal = *scheme == Scheme::band(scheme.cols, 1, 1)
        && call.a.entries.is_packed()
        && !(T::IS_COMPLEX && call.trans == Trans::Adjoint);
    let strip = match (is_tridiagonal, narrow) {
        (true, _) => three_terms::<T>,
        (false, true) => by_rows::<T>,
        (false, false) => by_columns::<T>,
    };
    let strips = y.rows.div_ceil(STRIP);
    let work = call.a.entries.len().saturating_mul(y.cols);
    share(threads, strips * y.cols, work, &|tasks| {
        for (col, top) in tasks.map(|task| (task / strips, task % strips * STRIP)) {
            let rows = top..y.rows.min(top + STRIP);
            let (x, y) = (call.x.address(0, 0, col).cast::<T>(), y.address(0, 0, col).cast::<T>());
            // SAFETY: these are columns of the call, and no two tasks write the same rows.
            unsafe { strip(call, x, y, rows) }
        }
    });
}

fn constant<T: Vector>(x: c64) -> T {
    T::from_parts(x.re, x.im)
}

/// `factor·x`, where a factor of one leaves even a complex infinity as it is.
#[inline(always)]
fn times<T: Vector>(factor: T, x: T) -> T {
    if factor == T::one() { x } else { factor * x }
}

/// The term of the diagonal entry of a mirrored matrix.
#[inline(always)]
unsafe fn diagonal<T: Vector>(a: &Columns<T>, j: usize, conj: bool) -> T {
    // SAFETY: the caller vouches for the column.
    let entry = unsafe { *a.at(j, j) };
    if a.scheme.rest == Rest::Hermitian { T::from_real(entry.re()) } else { conj_if(conj, entry) }
}

/// As [`by_rows`], for a packed tridiagonal matrix that is not conjugated.
unsafe fn three_terms<T: Vector>(call: &BandProduct, x: *const T, y: *mut T, rows: Range<usize>) {
    let (alpha, beta) = (constant::<T>(call.alpha), constant::<T>(call.beta));
    let (a, transposed) = (call.a.entries.ptr.cast(), call.trans != Trans::No);
    let start = rows.start.max(1);
    let inner = start..rows.end.min(call.y.rows - 1).max(start);
    // SAFETY: the three ranges make up `rows`.
    unsafe {
        by_rows(call, x, y, rows.start..inner.start);
        by_rows(call, x, y, inner.end..rows.end);
        if call.beta == c64::ZERO {
            tridiagonal::multiply(a, transposed, x, inner, |i, sum| *y.add(i) = times(alpha, sum));
        } else {
            let add = |i, sum| *y.add(i) = times(alpha, sum) + times(beta, *y.add(i));
            tridiagonal::multiply(a, transposed, x, inner, add);
        }
    }
}

/// Sums each row on its own, so that no step of a narrow band waits for the last one's stores.
unsafe fn by_rows<T: Vector>(call: &BandProduct, x: *const T, y: *mut T, rows: Range<usize>) {
    let (a, [along, across]) = (Columns::<T>::new(&call.a), call.actions());
    let (alpha, beta) = (constant::<T>(call.alpha), constant::<T>(call.beta));
    let (transposed, mirrored) = (a.scheme.transposed(), a.scheme.is_mirrored());
    for i in rows {
        let mut sum = T::zero();
        // SAFETY: only stored entries are read, with the rows of `x` that they multiply.
        unsafe {
            if let Some(conj) = along {
                for j in transposed.rows_in(i) {
                    let own = mirrored && j == i;
                    sum += if own { diagonal(&a, i, conj) } else { conj_if(conj, *a.at(i, j)) }
                        * *x.add(j);
                }
            }
            if let Some(conj) = across {
                let rows = if mirrored { a.beside_diagonal(i) } else { a.scheme.rows_in(i) };
                sum += Run::new(a.column(i), rows, conj).dot(x);
            }
            let sum = times(alpha, sum);
            *y.add(i) = if call.beta == c64::ZERO { sum } else { sum + times(beta, *y.add(i)) };
        }
    }
}

/// Uses each column for both of its actions while it is in the cache.
unsafe fn by_columns<T: Vector>(call: &BandProduct, x: *const T, y: *mut T, rows: Range<usize>) {
    let (a, [along, across]) = (Columns::<T>::new(&call.a), call.actions());
    let (alpha, beta) = (constant::<T>(call.alpha), constant::<T>(call.beta));
    let (scheme, mirrored) = (a.scheme, a.scheme.is_mirrored());
    let reached = rows.start.saturating_sub(scheme.lower)..scheme.cols.min(rows.end + scheme.upper);
    // SAFETY: only stored entries are read, and only `rows` of `y` are touched.
    unsafe {
        for to in rows.clone().map(|i| y.add(i)) {
            *to = if call.beta == c64::ZERO { T::zero() } else { times(beta, *to) };
        }
        for j in if along.is_some() { reached } else { rows.clone() } {
            let stored = if mirrored { a.beside_diagonal(j) } else { scheme.rows_in(j) };
            if let Some(conj) = along {
                let shared = stored.start.max(rows.start)..stored.end.min(rows.end);
                Run::new(a.column(j), shared, conj).add_to(times(alpha, *x.add(j)), y);
            }
            if let Some(conj) = across.filter(|_| rows.contains(&j)) {
                let own = if mirrored { diagonal(&a, j, conj) * *x.add(j) } else { T::zero() };
                *y.add(j) += times(alpha, own + Run::new(a.column(j), stored, conj).dot(x));
            }
        }
    }
}
