//! Eigenvectors from a Schur form, by back substitution.
//!
//! A pivot that is lost in rounding is raised to the rounding error, and a vector that would grow
//! out of range is scaled down first. So defective matrices get finite vectors with small residuals.

use std::ops::Range;

use orthant_core::{Result, c64};
use orthant_host::schur::joins;
use orthant_host::simd::{Mat, divide};

use super::blocks::Block;
use super::rotation::shrink;
use super::{Sides, narrow, negligible, size};
use crate::Field;
use crate::gemm::assign;
use crate::level1::scale;
use crate::scratch::{Scratch, view};

/// The rows that are solved entry by entry between two products.
const BAND: usize = 32;

/// The vectors that go back to the original basis in one product, which skips the zeros below them.
const GROUP: usize = 256;

/// A Schur form `s`, or the two of a pencil.
#[derive(Clone, Copy)]
pub(super) struct Form<'a, T> {
    pub(super) s: Mat<'a, T>,
    /// `None` stands for the identity.
    pub(super) p: Option<Mat<'a, T>>,
    /// The numerator and the denominator of each eigenvalue.
    pub(super) ratios: &'a [[c64; 2]],
}

impl<T: Field> Form<'_, T> {
    /// Writes the vectors, given the left and the right transformation. The form is destroyed.
    pub(super) fn vectors(
        self,
        [q, z]: [Mat<'_, T>; 2],
        [left, right]: Sides<'_, T>,
        threads: usize,
    ) -> Result<()> {
        if let Some(right) = right {
            self.right_vectors(z, right, threads)?;
        }
        let Some(left) = left else { return Ok(()) };
        // Left vectors are the right ones of the adjoint, which in reverse order is a Schur form too.
        // Reversing a pair's two columns again only turns its vector by a quarter.
        for x in [Some(self.s), self.p].into_iter().flatten() {
            left.copy_from(x.adjoint().cols_reversed().t().cols_reversed().t());
            x.copy_from(left);
        }
        let ratios: Vec<_> =
            self.ratios.iter().rev().map(|ratio| ratio.map(|x| x.conj())).collect();
        reverse_cols(q);
        Form { ratios: &ratios, ..self }.right_vectors(q, left, threads)?;
        reverse_cols(left);
        Ok(())
    }

    fn right_vectors(self, z: Mat<'_, T>, to: Mat<'_, T>, threads: usize) -> Result<()> {
        let n = z.rows();
        let (mut x, mut room) = (Scratch::new(n, n)?, Scratch::new(BAND + 1, 2 * n)?);
        let (x, mut end) = (x.mat(), n);
        while end > 0 {
            let start = end.saturating_sub(BAND);
            let start = start - usize::from(joins(self.s, start));
            let sums = view(&mut room, end - start, 2 * (n - end)).split_cols(n - end);
            for (matrix, sums) in [(Some(self.s), sums.0), (self.p, sums.1)] {
                if let Some(matrix) = matrix {
                    let beside = matrix.block(start, end, end - start, n - end);
                    assign(beside, x.tail(end, end), sums, threads);
                }
            }
            for j in (start..n).filter(|&j| !joins(self.s, j)) {
                let width = 1 + usize::from(joins(self.s, j + 1));
                let mut vector = Vector::new(self, x.block(0, j, j + width, width), start..end);
                match j.checked_sub(end) {
                    Some(at) => vector.resume([sums.0, sums.1].map(|x| x.columns(at, width))),
                    None => vector.begin(),
                }
            }
            end = start;
        }
        for j in (0..n).step_by(GROUP) {
            let (len, rows) = (GROUP.min(n - j), n.min(j + GROUP + 1));
            assign(z.columns(0, rows), x.block(0, j, rows, len), to.columns(j, len), threads);
        }
        Ok(())
    }
}

fn reverse_cols<T: Field>(x: Mat<'_, T>) {
    for (j, k) in (0..x.cols() / 2).map(|j| (j, x.cols() - 1 - j)) {
        for i in 0..x.rows() {
            let entry = x.get(i, j);
            x.set(i, j, x.get(i, k));
            x.set(i, k, entry);
        }
    }
}

/// Entry `i` of one column, or of a real and an imaginary one.
fn joined<T: Field>(x: Mat<'_, T>, i: usize) -> c64 {
    let first = x.get(i, 0).widen();
    if x.cols() == 1 { first } else { c64::new(first.re, x.get(i, 1).widen().re) }
}

/// The solution of `(beta·s − alpha·p)·x = 0` within one band of rows.
struct Vector<'a, T> {
    form: Form<'a, T>,
    /// One column or two, down to the eigenvalue's block.
    x: Mat<'a, T>,
    band: Range<usize>,
    alpha: c64,
    beta: c64,
    least_pivot: f64,
    /// The right-hand sides of the band's rows.
    sums: [c64; BAND + 1],
}

impl<'a, T: Field> Vector<'a, T> {
    fn new(form: Form<'a, T>, x: Mat<'a, T>, band: Range<usize>) -> Self {
        let ratio = form.ratios[x.rows() - x.cols()];
        let ([alpha, beta], norm) = match form.p {
            Some(_) => (shrink(ratio).0, 1.0),
            None => (ratio, size(ratio[0])),
        };
        let least_pivot = (T::DTYPE.epsilon() * norm).max(negligible::<T>());
        Self { form, x, band, alpha, beta, least_pivot, sums: [c64::ZERO; BAND + 1] }
    }

    fn entry(&self, i: usize, j: usize) -> c64 {
        let s = self.form.s.get(i, j).widen();
        match self.form.p {
            Some(p) => self.beta * s - self.alpha * p.get(i, j).widen(),
            None if i == j => s - self.alpha,
            None => s,
        }
    }

    fn block(&self, k: usize) -> Block {
        [k, k + 1].map(|i| [k, k + 1].map(|j| self.entry(i, j)))
    }

    /// Starts in the band that holds the eigenvalue.
    fn begin(&mut self) {
        let k = self.x.rows() - self.x.cols();
        if self.x.cols() == 1 {
            self.set(k, k, c64::ONE);
        } else {
            let [upper, lower] = self.block(k).map(shrink);
            let ([a, b], _) = if upper.1 >= lower.1 { upper } else { lower };
            self.set(k, k, b);
            self.set(k + 1, k, -a);
        }
        self.substitute(k);
    }

    /// Goes on in a higher band, given the products of `s` and `p` with the entries below it.
    fn resume(&mut self, [s, p]: [Mat<'_, T>; 2]) {
        for i in 0..self.band.len() {
            let of_p = if self.form.p.is_some() { self.alpha * joined(p, i) } else { c64::ZERO };
            self.sums[i] = of_p - self.beta * joined(s, i);
        }
        self.substitute(self.band.end);
    }

    /// Stores entry `j`, and moves its terms in the rows above `open` to the right-hand sides.
    fn set(&mut self, j: usize, open: usize, value: c64) {
        self.x.set(j, 0, narrow(value));
        if self.x.cols() == 2 {
            self.x.set(j, 1, T::from_f64(value.im));
        }
        for i in self.band.start..open {
            self.sums[i - self.band.start] -= self.entry(i, j) * value;
        }
    }

    /// Scales the vector down if dividing the sums of `rows` by `pivot` would give too much.
    fn guard(&mut self, rows: Range<usize>, pivot: f64) {
        let limit = T::DTYPE.ordinary_limit();
        let sum = rows.map(|i| size(self.sums[i - self.band.start])).fold(0.0, f64::max);
        if sum > limit * pivot {
            self.sums.iter_mut().for_each(|x| *x = *x / sum * pivot);
            (0..self.x.cols()).for_each(|j| scale(self.x.columns(j, 1), T::from_f64(pivot / sum)));
        }
    }

    fn substitute(&mut self, mut end: usize) {
        let (start, least) = (self.band.start, self.least_pivot);
        let raised = |pivot: c64| if size(pivot) < least { least.into() } else { pivot };
        while end > start {
            if !joins(self.form.s, end - 1) {
                end -= 1;
                let pivot = raised(self.entry(end, end));
                self.guard(end..end + 1, size(pivot));
                self.set(end, end, divide(self.sums[end - start], pivot));
                continue;
            }
            end -= 2;
            let m = self.block(end);
            let places = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter();
            let (i, j) = places.fold((0, 0), |best, (i, j)| {
                if size(m[i][j]) > size(m[best.0][best.1]) { (i, j) } else { best }
            });
            let first = raised(m[i][j]);
            let factor = divide(m[1 - i][j], first);
            let second = raised(m[1 - i][1 - j] - factor * m[i][1 - j]);
            self.guard(end..end + 2, size(first).min(size(second)));
            let [own, other] = [i, 1 - i].map(|i| self.sums[end + i - start]);
            let last = divide(other - factor * own, second);
            self.set(end + j, end, divide(own - m[i][1 - j] * last, first));
            self.set(end + 1 - j, end, last);
        }
    }
}
