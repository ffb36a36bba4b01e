//! Inverses and determinants by Gauss-Jordan elimination.

use crate::{C, Mat};

impl Mat {
    /// The inverse of a regular matrix of moderate scale.
    pub fn inverse(&self) -> Self {
        self.eliminate().0
    }

    /// The phase of such a matrix's determinant, and the logarithm of its magnitude.
    pub fn slogdet(&self) -> (C, f64) {
        let pivots = self.eliminate().1;
        (pivots.iter().map(|x| x / x.norm()).product(), pivots.iter().map(|x| x.norm().ln()).sum())
    }

    /// The inverse, and the pivots with the sign of each swap. It works on columns.
    fn eliminate(&self) -> (Self, Vec<C>) {
        let n = self.rows;
        let column = |j| {
            (0..n).map(move |i| self[(i, j)]).chain((0..n).map(move |i| f64::from(i == j).into()))
        };
        let mut columns: Vec<Vec<C>> = (0..n).map(|j| column(j).collect()).collect();
        let mut pivots = Vec::new();
        for k in 0..n {
            let best = (k..n)
                .fold(k, |b, j| if columns[j][k].norm() > columns[b][k].norm() { j } else { b });
            columns.swap(k, best);
            let pivot = columns[k][k];
            pivots.push(if best == k { pivot } else { -pivot });
            let unit: Vec<C> = columns[k].iter().map(|x| x / pivot).collect();
            for column in &mut columns {
                let factor = column[k];
                column.iter_mut().zip(&unit).for_each(|(x, u)| *x -= factor * u);
            }
            columns[k] = unit;
        }
        (Self::from_fn(n, n, |i, j| columns[j][n + i]), pivots)
    }
}
