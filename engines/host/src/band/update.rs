//! Updates of a triangle by a few columns, in one pass over it.

use std::ops::Range;
use std::{array, slice};

use orthant_core::call::BandUpdate;
use orthant_core::{Rest, c64};

use super::columns::{Columns, conj_if};
use crate::Threads;
use crate::kernels::{share, vectorized};
use crate::simd::Vector;

/// The columns that are updated side by side. They share the loads of `x`, and several streams come
/// from memory faster than one.
const GROUP: usize = 4;

pub(super) unsafe fn run<T: Vector>(call: &BandUpdate, threads: &Threads) {
    let (n, work) = (call.a.scheme.cols, call.a.entries.len().saturating_mul(call.terms()));
    let count = n.div_ceil(GROUP);
    share(threads, count, work, &|turns| {
        // Long and short columns take turns, so each thread has the same ones from call to call.
        let groups = turns.map(|turn| if turn % 2 == 0 { turn / 2 } else { count - 1 - turn / 2 });
        // SAFETY: each task has its own columns.
        groups.for_each(|i| unsafe { update::<T>(call, i * GROUP..n.min((i + 1) * GROUP)) });
    });
}

unsafe fn update<T: Vector>(call: &BandUpdate, cols: Range<usize>) {
    let (BandUpdate { alpha, x, y, beta, .. }, terms) = (call, call.terms());
    let hermitian = call.a.scheme.rest == Rest::Hermitian;
    let primed = |z: c64| conj_if(hermitian, z);
    // Term `k` is a column of the first matrix, times the factor and that column of the second, primed.
    let parts = |k: usize| match y {
        None => (x, x, *alpha, k),
        Some(y) if k.is_multiple_of(2) => (x, y, *alpha, k / 2),
        Some(y) => (y, x, primed(*alpha), k / 2),
    };
    let (a, scheme) = (Columns::<T>::new(&call.a), call.a.scheme);
    let (first, last) = (scheme.rows_in(cols.start), scheme.rows_in(cols.end - 1));
    let shared = if cols.len() == GROUP { last.start..first.end } else { 0..0 };
    // SAFETY: these are stored rows of the columns, and the same rows of `x` and `y`.
    unsafe {
        let weight = |k: usize, j: usize| {
            let (_, right, factor, col) = parts(k);
            let entry = primed((*right.address(0, j, col).cast::<T>()).widen());
            // A complex product with a real factor would turn an infinity into NaN.
            let weight = if factor.im == 0.0 { entry * factor.re } else { entry * factor };
            T::from_parts(weight.re, weight.im)
        };
        let top = |k: usize| {
            let (left, _, _, col) = parts(k);
            left.address(0, 0, col).cast::<T>()
        };
        for (j, rows) in cols.clone().map(|j| (j, scheme.rows_in(j))) {
            if *beta == c64::ZERO {
                a.at(rows.start, j).write_bytes(0, rows.len());
            } else if *beta != c64::ONE {
                let beta = T::from_parts(beta.re, beta.im);
                rows.clone().for_each(|i| *a.at(i, j) *= beta);
            }
            for i in (rows.start..shared.start).chain(shared.end.max(rows.start)..rows.end) {
                (0..terms).for_each(|k| *a.at(i, j) += *top(k).add(i) * weight(k, j));
            }
        }
        for k in (0..terms).step_by(2).filter(|_| !shared.is_empty()) {
            let term = |k: usize| {
                let column = slice::from_raw_parts(top(k).add(shared.start), shared.len());
                (column, array::from_fn(|j| weight(k, cols.start + j)))
            };
            let to = array::from_fn(|j| a.at(shared.start, cols.start + j));
            add_terms(to, term(k), (k + 1 < terms).then(|| term(k + 1)));
        }
        if hermitian {
            cols.for_each(|j| *a.at(j, j) = T::from_real((*a.at(j, j)).re()));
        }
    }
}

/// A column, and its weight in each column of a group.
type Term<'a, T> = (&'a [T], [T; GROUP]);

/// # Safety
/// Each of `to` starts a column as long as those of the terms, and apart from all others.
#[inline(never)]
unsafe fn add_terms<T: Vector>(
    to: [*mut T; GROUP],
    (u, p): Term<'_, T>,
    second: Option<Term<'_, T>>,
) {
    vectorized(
        #[inline(always)]
        move |_| {
            // SAFETY: the caller vouches for the columns.
            let [a, b, c, d] = to.map(|to| unsafe { slice::from_raw_parts_mut(to, u.len()) });
            match second {
                Some((v, q)) => add(a, b, c, d, u, &v[..u.len()], |j, u, v| u * p[j] + v * q[j]),
                None => add(a, b, c, d, u, u, |j, u, _| u * p[j]),
            }
        },
    );
}

/// As separate arguments, the columns are known to lie apart.
#[inline(always)]
fn add<T: Vector>(
    a: &mut [T],
    b: &mut [T],
    c: &mut [T],
    d: &mut [T],
    u: &[T],
    v: &[T],
    term: impl Fn(usize, T, T) -> T,
) {
    for (((((a, b), c), d), &u), &v) in a.iter_mut().zip(b).zip(c).zip(d).zip(u).zip(v) {
        *a += term(0, u, v);
        *b += term(1, u, v);
        *c += term(2, u, v);
        *d += term(3, u, v);
    }
}
