//! Francis's QR iteration with two shifts at a time, and the steps that larger sweeps are made of.

use std::ops::Range;

use orthant_core::c64;
use orthant_host::simd::Mat;

use super::blocks::{Block, block_at, roots, standardise};
use super::rotation::{Reflection, Rotation, shrink};
use super::{largest, negligible, size};
use crate::Field;

/// After so many sweeps that found nothing, one gets shifts that break a cycle.
const STALL: usize = 10;

/// After so many, an entry need only be small beside the whole matrix to count as zero.
pub(super) const IMPATIENT: usize = 3 * STALL;

/// After so many, the iteration has failed.
pub(super) const HOPELESS: usize = 40 * STALL;

/// The start of the longest block that ends before `end` and has no negligible entry below its
/// diagonal. The entry that bounds it becomes zero.
pub(super) fn active_start<T: Field>(h: Mat<'_, T>, end: usize, idle: usize) -> usize {
    let eps = T::DTYPE.epsilon();
    let floor = if idle < IMPATIENT { 0.0 } else { eps * largest(h.block(0, 0, end, end)) };
    let floor = floor.max(negligible::<T>());
    let vanishes = |&k: &usize| {
        let below = size(h.get(k, k - 1));
        let (previous, own) = (h.get(k - 1, k - 1), h.get(k, k));
        let mut near = size(previous) + size(own);
        if near == 0.0 {
            let neighbours = [k - 1, k + 1].into_iter().filter(|k| (1..end).contains(k));
            near = neighbours.map(|k| size(h.get(k, k - 1))).sum();
        }
        // Ahues and Tisseur's second test keeps the small eigenvalues of a graded matrix accurate.
        let harmless = || {
            let (above, own, gap) = (size(h.get(k - 1, k)), size(own), size(previous - own));
            let scale = below.max(above) + own.max(gap);
            below * (above / scale) <= floor.max(eps * own * (gap / scale))
        };
        below <= floor || (below <= eps * near && harmless())
    };
    let start = (1..end).rev().find(vanishes);
    start.inspect(|&k| h.set(k, k - 1, T::zero())).unwrap_or(0)
}

/// Two shifts near the diagonal entry `k` that have nothing to do with the eigenvalues.
pub(super) fn exceptional_shifts<T: Field>(h: Mat<'_, T>, k: usize) -> [c64; 2] {
    let reach = size(h.get(k, k - 1)) + size(h.get(k - 1, k - 2));
    [1.0, -1.0].map(|sign| h.get(k, k).widen() + c64::new(0.75, 0.66 * sign) * reach)
}

/// A multiple of the first column of `(H − s₁)·(H − s₂)`, from the leading block of `H` and the
/// entry `below` it.
pub(super) fn first_column([[a, b], [c, d]]: Block, below: c64, [s1, s2]: [c64; 2]) -> [c64; 3] {
    let ([lead, c], _) = shrink([a - s2, c]);
    [(a - s1) * lead + b * c, c * ((a - s1) + (d - s2)), c * below]
}

/// One pair of shifts on its way down the `active` block of `h`.
pub(super) struct Bulge<'a, T> {
    pub(super) h: Mat<'a, T>,
    pub(super) active: Range<usize>,
    pub(super) shifts: [c64; 2],
}

impl<T: Field> Bulge<'_, T> {
    /// Transforms places `k..k + 3` of `h` and the columns of `z`. The first step of the block makes
    /// the bulge, and each later one moves it on.
    pub(super) fn step(&self, k: usize, z: Mat<'_, T>) {
        let (h, end) = (self.h, self.active.end);
        let entry = |i, j| h.get(i, j).widen();
        if k + 2 == end {
            let g = Rotation::new(entry(k, k - 1), entry(k + 1, k - 1));
            g.rows(h.tail(0, k - 1), k);
            h.set(k + 1, k - 1, T::zero());
            g.cols(h.split_rows(end).0, k);
            return g.cols(z, k);
        }
        let reflection = if k == self.active.start {
            let x = first_column(block_at(h, k), entry(k + 2, k + 1), self.shifts);
            Reflection::new(if T::IS_COMPLEX { x } else { x.map(|x| x.re.into()) }).0
        } else {
            let (reflection, head) = Reflection::new([k, k + 1, k + 2].map(|i| entry(i, k - 1)));
            h.set(k, k - 1, head);
            h.block(k + 1, k - 1, 2, 1).clear();
            reflection
        };
        reflection.rows(h.block(k, k, 3, h.cols() - k));
        reflection.cols(h.split_rows(end.min(k + 4)).0, k);
        reflection.cols(z, k);
    }
}

/// Turns a small Hessenberg matrix into its Schur form, and says whether that succeeded.
pub(super) fn iterate<T: Field>(h: Mat<'_, T>, z: Mat<'_, T>) -> bool {
    let (mut end, mut idle) = (h.rows(), 0);
    while end > 0 && idle < HOPELESS {
        let start = active_start(h, end, idle);
        if end - start <= 2 {
            if end - start == 2 {
                standardise(h, z, start);
            }
            (end, idle) = (start, 0);
            continue;
        }
        idle += 1;
        let [far, near, distance] = roots(block_at(h, end - 2));
        let shifts = if idle % STALL == 0 {
            exceptional_shifts(h, if idle % (2 * STALL) == 0 { start + 2 } else { end - 1 })
        } else if T::IS_COMPLEX {
            [if idle < STALL { far } else { near }, near]
        } else {
            [if distance.im == 0.0 { near } else { near.conj() }, near]
        };
        let bulge = Bulge { h, active: start..end, shifts };
        (start..end - 1).for_each(|k| bulge.step(k, z));
    }
    end == 0
}
