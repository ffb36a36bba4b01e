//! The generalised Schur form of a pencil, by Moler and Stewart's QZ iteration.

use std::ops::Range;

use orthant_core::{Result, c64};
use orthant_host::simd::{Mat, divide};

use super::blocks::{Block, block_at, roots};
use super::francis::{HOPELESS, IMPATIENT, first_column};
use super::rotation::Rotation;
use super::{largest, negligible, size};
use crate::scratch::Scratch;
use crate::{Field, qr};

/// After so many sweeps that found nothing, one gets a shift that breaks a cycle.
const STALL: usize = 10;

/// Replaces `a` by `Qᴴ·a·Z`, which is triangular but for the 2×2 blocks of real types, and `b` by the
/// triangular `Qᴴ·b·Z`. Writes each eigenvalue as a ratio, and says whether the iteration converged.
/// With neither `q` nor `z`, only the blocks on the diagonals are kept right.
pub(super) fn decompose<T: Field>(
    [a, b]: [Mat<'_, T>; 2],
    [q, z]: [Mat<'_, T>; 2],
    ratios: &mut [[c64; 2]],
    threads: usize,
) -> Result<bool> {
    let (n, mut tau) = (a.rows(), Scratch::new(a.rows(), 1)?);
    let tau = tau.mat();
    qr::factor(b, tau, threads)?;
    qr::apply(b, tau, true, a, threads)?;
    if q.rows() > 0 {
        q.copy_from(b);
        qr::form(q, tau, threads)?;
    }
    (1..n).for_each(|i| b.down(i, i - 1).clear());
    z.set_identity();
    let mut pencil = Pencil { a, b, q, z, kept: 0..n };
    for j in 0..n.saturating_sub(2) {
        (j + 1..n - 1).rev().for_each(|i| pencil.eliminate(i, j, n));
    }
    Ok(pencil.iterate(ratios))
}

struct Pencil<'a, T> {
    a: Mat<'a, T>,
    b: Mat<'a, T>,
    q: Mat<'a, T>,
    z: Mat<'a, T>,
    /// The rows and columns that are updated.
    kept: Range<usize>,
}

impl<T: Field> Pencil<'_, T> {
    /// Rotates rows `i` and `i + 1`: of `a` from column `from` on, and of `b` from the diagonal on.
    fn rotate_rows(&self, g: Rotation<T>, i: usize, from: usize) {
        g.rows(self.a.columns(from, self.kept.end - from), i);
        g.rows(self.b.columns(i, self.kept.end - i), i);
        g.cols(self.q, i);
    }

    /// Rotates columns `j` and `j + 1`: of `a` above row `end`, and of `b` down to the diagonal.
    fn rotate_cols(&self, g: Rotation<T>, j: usize, end: usize) {
        let top = self.kept.start;
        let (a, b) = (self.a.block(top, j, end - top, 2), self.b.block(top, j, j + 2 - top, 2));
        for pair in [a, b, self.z.columns(j, 2)] {
            g.mix(pair.columns(1, 1), pair.columns(0, 1));
        }
    }

    /// Clears entry (`i`, `j`) of `x`, which is `a` or `b`, against the one to its right.
    fn clear_by_cols(&self, x: Mat<'_, T>, i: usize, j: usize, end: usize) {
        self.rotate_cols(Rotation::new(x.get(i, j + 1).widen(), x.get(i, j).widen()), j, end);
        x.set(i, j, T::zero());
    }

    /// Clears entry (`i + 1`, `j`) of `x` against the one above it.
    fn clear_by_rows(&self, x: Mat<'_, T>, i: usize, j: usize, from: usize) {
        self.rotate_rows(Rotation::new(x.get(i, j).widen(), x.get(i + 1, j).widen()), i, from);
        x.set(i + 1, j, T::zero());
    }

    /// Clears entry (`i + 1`, `j`) of `a` and keeps `b` triangular.
    fn eliminate(&self, i: usize, j: usize, end: usize) {
        if !self.a.get(i + 1, j).is_zero() {
            self.clear_by_rows(self.a, i, j, j);
            self.clear_by_cols(self.b, i + 1, i, end);
        }
    }

    fn iterate(&mut self, ratios: &mut [[c64; 2]]) -> bool {
        let (a, b, eps) = (self.a, self.b, T::DTYPE.epsilon());
        let [a_floor, b_floor] = [a, b].map(|x| (eps * largest(x)).max(negligible::<T>()));
        let (mut end, mut idle) = (a.rows(), 0);
        while end > 0 && idle < HOPELESS {
            let floor = if idle < IMPATIENT { negligible::<T>() } else { a_floor };
            let near = |k: usize| eps * (size(a.get(k, k)) + size(a.get(k - 1, k - 1)));
            let start = (1..end).rev().find(|&k| size(a.get(k, k - 1)) <= near(k).max(floor));
            let start = start.inspect(|&k| a.set(k, k - 1, T::zero())).unwrap_or(0);
            if self.q.rows() + self.z.rows() == 0 {
                self.kept = start..end;
            }
            if end - start == 1 {
                ratios[start] = [a, b].map(|x| x.get(start, start).widen());
                (end, idle) = (start, 0);
            } else if let Some(k) = (start..end).rev().find(|&k| size(b.get(k, k)) <= b_floor) {
                self.deflate_infinity(k, start..end);
            } else if let Some(value) = self.sweep(start..end, idle) {
                let beta = size(b.get(start, start)).sqrt() * size(b.get(end - 1, end - 1)).sqrt();
                let alpha = c64::new(value.re, value.im.abs()) * beta;
                ratios[start..end]
                    .copy_from_slice(&[alpha, alpha.conj()].map(|x| [x, beta.into()]));
                (end, idle) = (start, 0);
            } else {
                idle += 1;
            }
        }
        end == 0
    }

    /// Moves the zero at place `k` of the diagonal of `b` to the end of the block, and cuts it off.
    fn deflate_infinity(&self, k: usize, Range { start, end }: Range<usize>) {
        self.b.set(k, k, T::zero());
        for j in k..end - 1 {
            self.clear_by_rows(self.b, j, j + 1, j.saturating_sub(1).max(start));
            if j > start {
                self.clear_by_cols(self.a, j + 1, j - 1, j + 2);
            }
        }
        self.clear_by_cols(self.a, end - 1, end - 2, end);
    }

    /// The product of the block of `a` at `k` and the inverse of that of `b`.
    fn quotient(&self, k: usize) -> Block {
        let [[first, above], [_, last]] = block_at(self.b, k);
        block_at(self.a, k)
            .map(|[x, y]| [divide(x, first), divide(y - divide(x, first) * above, last)])
    }

    /// One step of the iteration; or, if the block is a finished conjugate pair, one of its values.
    fn sweep(&self, Range { start, end }: Range<usize>, idle: usize) -> Option<c64> {
        let (a, b, corner) = (self.a, self.b, self.quotient(end - 2));
        let [_, mut shift, distance] = roots(corner);
        let mut double = !T::IS_COMPLEX && distance.im != 0.0;
        if double && end - start == 2 {
            if b.get(start, start + 1).is_zero() {
                return Some(shift);
            }
            self.diagonalise(start);
            return None;
        }
        if idle % STALL == STALL - 1 {
            let turn = if T::IS_COMPLEX { c64::new(0.75, 0.66) } else { c64::ONE };
            let reach = size(corner[1][0]) * (1.0 + (idle / STALL) as f64).sqrt();
            (shift, double) = (corner[1][1] + turn * reach, false);
        }
        let entry = |x: Mat<'_, T>, i, j| x.get(start + i, start + j).widen();
        let mut x = [entry(a, 0, 0) - shift * entry(b, 0, 0), entry(a, 1, 0), c64::ZERO];
        if double {
            let below = divide(entry(a, 2, 1), entry(b, 1, 1));
            x = first_column(self.quotient(start), below, [shift, shift.conj()])
                .map(|x| x.re.into());
        }
        let reach = 1 + usize::from(double);
        for i in (0..reach).rev() {
            let g = Rotation::<T>::new(x[i], x[i + 1]);
            x[i] = g.c.widen() * x[i] + g.s.widen() * x[i + 1];
            self.rotate_rows(g, start + i, start);
            self.clear_by_cols(b, start + i + 1, start + i, end.min(start + reach + 2));
        }
        for j in start..end - 2 {
            for i in (j + 1..(j + 1 + reach).min(end - 1)).rev() {
                self.eliminate(i, j, end.min(j + reach + 3));
            }
        }
        None
    }

    /// Makes the real 2×2 block of `b` at `k` diagonal, so that a pair's values suffer no cancellation.
    fn diagonalise(&self, k: usize) {
        let [[f, g], [_, h]] = block_at(self.b, k).map(|row| row.map(|x| x.re));
        let (sin, cos) = (0.5 * (2.0 * f * g).atan2((f - h) * (f + h) - g * g)).sin_cos();
        self.rotate_cols(Rotation { c: T::from_f64(cos), s: T::from_f64(-sin) }, k, k + 2);
        self.clear_by_rows(self.b, k, k, k);
        self.b.set(k, k + 1, T::zero());
    }
}
