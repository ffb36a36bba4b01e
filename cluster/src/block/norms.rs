//! Norms. ScaLAPACK's own can lose a NaN.

use orthant_core::c64;

use super::scaling::ldexp;
use super::{Axis, Block, Place};
use crate::mpi::Group;

/// What a list has one value for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Line {
    Row,
    Col,
}

impl Line {
    pub(super) fn of(self, (i, j): (usize, usize)) -> usize {
        if self == Self::Row { i } else { j }
    }
}

/// The larger of two magnitudes, or NaN.
pub(crate) fn largest(a: f64, b: f64) -> f64 {
    if a > b || a.is_nan() { a } else { b }
}

fn size(x: c64) -> f64 {
    match x.im {
        0.0 => x.re.abs(),
        _ if x.is_nan() => f64::NAN,
        _ => x.norm(),
    }
}

impl Block {
    /// The axis along which the lines are numbered, and the ranks that share each of this rank's.
    pub(super) fn lines(&self, line: Line) -> (Axis, Group) {
        if line == Line::Row { (self.rows, self.grid.row) } else { (self.cols, self.grid.col) }
    }

    fn sums(&self, line: Line, term: impl Fn(Place, c64) -> f64) -> Vec<f64> {
        let (axis, sharing) = self.lines(line);
        let mut sums = vec![0.0; axis.local_len()];
        self.visit(|at, x| sums[line.of(at.local)] += term(at, x));
        sharing.sum(&mut sums);
        sums
    }

    fn largest_of_all(&self, own: Vec<f64>) -> f64 {
        let mut most = [own.into_iter().fold(0.0, largest)];
        self.grid.all.largest(&mut most);
        most[0]
    }

    /// The largest sum of magnitudes in a line.
    pub(crate) fn largest_sum(&self, line: Line) -> f64 {
        if self.is_empty() { 0.0 } else { self.largest_of_all(self.sums(line, |_, x| size(x))) }
    }

    /// The 1-norm of the upper triangle.
    pub(crate) fn upper_norm_1(&self) -> f64 {
        let upper = |at: Place, x| if at.row <= at.col { size(x) } else { 0.0 };
        self.largest_of_all(self.sums(Line::Col, upper))
    }

    /// The largest magnitude in each of this rank's columns, from row `first` on.
    pub(crate) fn own_maxima(&self, first: usize) -> Vec<f64> {
        let mut maxima = vec![0.0; self.cols.local_len()];
        self.visit(|at, x| {
            if at.row >= first {
                maxima[at.local.1] = largest(maxima[at.local.1], size(x));
            }
        });
        self.grid.col.largest(&mut maxima);
        maxima
    }

    pub(crate) fn column_maxima(&self) -> Vec<f64> {
        self.cols.replicate(&self.own_maxima(0))
    }

    pub(crate) fn norm_max(&self) -> f64 {
        if self.is_empty() { 0.0 } else { self.largest_of_all(self.own_maxima(0)) }
    }

    /// The Euclidean norm of each column, from row `first` on.
    pub(crate) fn column_norms(&self, first: usize) -> Vec<f64> {
        let maxima = self.own_maxima(first);
        let exponent = |&most: &f64| if most.is_finite() { libm::frexp(most).1 } else { 0 };
        let exponents: Vec<_> = maxima.iter().map(exponent).collect();
        let square = |at: Place, x| ldexp(x, -exponents[at.local.1]).norm_sqr();
        let sums = self.sums(Line::Col, |at, x| if at.row >= first { square(at, x) } else { 0.0 });
        let norms = sums.iter().zip(&exponents).map(|(sum, &up)| libm::ldexp(sum.sqrt(), up));
        // The order of a sum may differ between ranks, which must all get the same bits.
        let mut norms = self.cols.replicate(&norms.collect::<Vec<_>>());
        self.grid.col.largest(&mut norms);
        norms
    }

    /// The Frobenius norm.
    pub(crate) fn norm(&self) -> f64 {
        let norms = if self.is_empty() { Vec::new() } else { self.column_norms(0) };
        let most = norms.iter().copied().fold(0.0, largest);
        if most == 0.0 || !most.is_finite() {
            return most;
        }
        most * norms.iter().map(|norm| (norm / most).powi(2)).sum::<f64>().sqrt()
    }
}
