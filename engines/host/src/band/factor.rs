//! LU and Cholesky of a band.

use std::ptr;

use orthant_core::call::{BandCholesky, BandLu};
use orthant_core::{Real, Scalar, Scheme};

use super::columns::{Columns, Run, over_real};
use super::tridiagonal;
use crate::simd::{Vector, abs1, divide};

pub(super) unsafe fn lu<T: Vector>(call: &BandLu) {
    // SAFETY: these are the call's operands.
    unsafe {
        let info = eliminate::<T>(Columns::new(&call.a), call.pivots.ptr.cast());
        call.info.ptr.cast::<usize>().write(info);
    }
}

#[inline(always)]
unsafe fn eliminate<T: Vector>(a: Columns<T>, pivots: *mut usize) -> usize {
    let Scheme { cols: n, lower, upper, .. } = a.scheme;
    // One past the last column that a pivot row has reached so far.
    let (mut reach, mut info) = (0, 0);
    for j in 0..n {
        let below = j + 1..j + 1 + lower.min(n - 1 - j);
        // SAFETY: a row at most `lower` below the diagonal reaches at most `upper` columns on.
        unsafe {
            let (mut row, mut pivot) = (j, *a.at(j, j));
            for i in below.clone() {
                if abs1(*a.at(i, j)) > abs1(pivot) {
                    (row, pivot) = (i, *a.at(i, j));
                }
            }
            pivots.add(j).write(row);
            if pivot.is_zero() {
                info = if info == 0 { j + 1 } else { info };
                continue;
            }
            reach = reach.max(n.min(row + upper - lower + 1));
            let right = j + 1..j + 1 + upper.min(reach - j - 1);
            if row != j {
                (j..right.end).for_each(|k| ptr::swap(a.at(j, k), a.at(row, k)));
            }
            below.clone().for_each(|i| *a.at(i, j) = divide(*a.at(i, j), pivot));
            for k in right {
                Run::new(a.column(j), below.clone(), false).add_to(-*a.at(j, k), a.column(k));
            }
        }
    }
    info
}

pub(super) unsafe fn cholesky<T: Vector>(call: &BandCholesky) {
    let a = call.a;
    // SAFETY: these are the call's operands.
    unsafe {
        let info = if a.scheme.lower == 1 {
            tridiagonal::cholesky::<T>(a.entries.ptr.cast(), a.scheme.cols)
        } else {
            take_roots::<T>(Columns::new(&a))
        };
        call.info.ptr.cast::<usize>().write(info);
    }
}

#[inline(always)]
unsafe fn take_roots<T: Vector>(a: Columns<T>) -> usize {
    let Scheme { cols: n, lower, .. } = a.scheme;
    for j in 0..n {
        let below = j + 1..j + 1 + lower.min(n - 1 - j);
        // SAFETY: all entries lie on or below the diagonal, within `lower` rows of row `j`.
        unsafe {
            let pivot = (*a.at(j, j)).re();
            if pivot.to_f64() <= 0.0 || pivot.to_f64().is_nan() {
                return j + 1;
            }
            // The update comes before the scaling, so that the next pivot need not wait for the root.
            for k in below.clone() {
                let factor = over_real((*a.at(k, j)).conj(), -pivot);
                Run::new(a.column(j), k..below.end, false).add_to(factor, a.column(k));
            }
            let root = pivot.sqrt();
            *a.at(j, j) = T::from_real(root);
            below.for_each(|i| *a.at(i, j) = over_real(*a.at(i, j), root));
        }
    }
    0
}
