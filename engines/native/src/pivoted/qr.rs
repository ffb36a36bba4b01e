//! QR with column pivoting, in the blocked form of Quintana-Ortí, Sun and Bischof.

use orthant_core::{Real, Result};
use orthant_host::simd::{Mat, abs1};

use super::{exchange, first_largest, swap_rows};
use crate::level1::largest_row;
use crate::reflector::{reflect, safe_square};
use crate::scratch::{Scratch, view};
use crate::{Field, gemm};

/// The columns of a panel. Half of the work lies outside the product at any width.
const PANEL: usize = 32;

pub(super) fn factor<T: Field>(
    a: Mat<'_, T>,
    tau: Mat<'_, T>,
    perm: &mut [usize],
    threads: usize,
) -> Result<()> {
    let (n, steps) = (a.cols(), tau.rows());
    let mut factors = Scratch::<T>::new(n, PANEL.min(steps))?;
    let (mut spare, mut lengths) = (Scratch::<T>::new(n, 1)?, Scratch::<f64>::new(n, 2)?);
    // What remains of each column's length, and that length when it was last measured.
    let (remaining, measured) = lengths.split_at_mut(n);
    remaining.fill(STALE);
    let mut start = 0;
    while start < steps {
        let (rest, f) = (a.tail(start, start), factors.mat().tail(start, 0));
        for j in start..n {
            if remaining[j] == STALE {
                measured[j] = length(a.down(start, j));
                remaining[j] = measured[j];
            }
        }
        let (mut k, mut fresh) = (0, true);
        while fresh && k < PANEL.min(steps - start) {
            let j = start + k;
            let pivot = j + first_largest(&remaining[j..]);
            if pivot != j {
                exchange(a.down(0, j), a.down(0, pivot));
                swap_rows(f.columns(0, k), k, pivot - start);
                perm.swap(j, pivot);
                (remaining[pivot], measured[pivot]) = (remaining[j], measured[j]);
            }
            tau.set(j, 0, step(rest, f, k, &mut spare, threads));
            fresh = shorten(a.t().down(j + 1, j), &mut remaining[j + 1..], &measured[j + 1..]);
            k += 1;
        }
        let (v, f) = (rest.columns(0, k).tail(k, 0), f.columns(0, k).tail(k, 0));
        gemm::subtract(v, f.adjoint(), rest.tail(k, k), threads);
        start += k;
    }
    Ok(())
}

/// Marks a length that must be measured again.
const STALE: f64 = -1.0;

/// Finishes row and column `k` of a panel, and gives `tau`. The rest of `a` still lacks `−V·Fᴴ`.
fn step<T: Field>(a: Mat<'_, T>, f: Mat<'_, T>, k: usize, spare: &mut [T], threads: usize) -> T {
    let (earlier, v) = (a.columns(0, k).tail(k, 0), a.down(k, k));
    if k > 0 {
        gemm::subtract(earlier, f.block(k, 0, 1, k).adjoint(), v, 1);
    }
    let (tau, later) = (reflect(v), a.cols() - k - 1);
    let (beta, column) = (a.get(k, k), f.down(k + 1, k));
    a.set(k, k, T::one());
    gemm::gemm(tau, a.tail(k, k + 1).adjoint(), v, T::zero(), column, threads);
    if k > 0 {
        let overlaps = view(spare, k, 1);
        gemm::gemm(tau, earlier.adjoint(), v, T::zero(), overlaps, 1);
        gemm::subtract(f.block(k + 1, 0, later, k), overlaps, column, 1);
    }
    let change = view(spare, later, 1);
    gemm::assign(f.block(k + 1, 0, later, k + 1), a.block(k, 0, 1, k + 1).adjoint(), change, 1);
    (0..later).for_each(|j| a.set(k, k + 1 + j, a.get(k, k + 1 + j) - change.get(j, 0).conj()));
    a.set(k, k, beta);
    tau
}

/// Takes a finished row out of the lengths, and says whether all can still be trusted, by Drmač and
/// Bujanović's test.
fn shorten<T: Field>(row: Mat<'_, T>, remaining: &mut [f64], measured: &[f64]) -> bool {
    let (least, mut fresh) = (T::DTYPE.epsilon().sqrt(), true);
    for (j, (length, measured)) in remaining.iter_mut().zip(measured).enumerate() {
        if *length > 0.0 {
            let kept = 1.0 - (row.get(j, 0).widen() / *length).norm_sqr();
            let trusted = kept * (*length / measured).powi(2) > least;
            *length = if trusted { *length * kept.sqrt() } else { STALE };
            fresh &= trusted;
        }
    }
    fresh
}

fn length<T: Field>(x: Mat<'_, T>) -> f64 {
    let square = gemm::dot(x, x).widen().re;
    if square >= safe_square::<T>() {
        return square.sqrt();
    }
    let largest = abs1(x.get(largest_row(x), 0)).to_f64();
    let scaled = (0..x.rows()).map(|i| (x.get(i, 0).widen() / largest).norm_sqr());
    if largest == 0.0 { 0.0 } else { largest * scaled.sum::<f64>().sqrt() }
}
