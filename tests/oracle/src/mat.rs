//! A complex matrix with textbook arithmetic.

use std::ops::{Add, Index, IndexMut, Mul, Range, Sub};

/// The one number type.
pub type C = num_complex::Complex<f64>;

/// A column-major matrix. A vector is one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Mat {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// One column after another.
    pub entries: Vec<C>,
}

impl Mat {
    /// The matrix of `f(row, col)`.
    pub fn from_fn(rows: usize, cols: usize, mut f: impl FnMut(usize, usize) -> C) -> Self {
        Self { rows, cols, entries: (0..rows * cols).map(|n| f(n % rows, n / rows)).collect() }
    }

    /// A real matrix, row by row.
    pub fn of<const N: usize>(rows: &[[f64; N]]) -> Self {
        Self::from_fn(rows.len(), N, |i, j| rows[i][j].into())
    }

    /// A real column.
    pub fn column(values: &[f64]) -> Self {
        Self::from_fn(values.len(), 1, |i, _| values[i].into())
    }

    /// All zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self { rows, cols, entries: vec![C::ZERO; rows * cols] }
    }

    /// The n×n identity.
    pub fn identity(n: usize) -> Self {
        Self::diagonal(n, n, &vec![C::ONE; n])
    }

    /// Zeros, but for `values` at the start of the diagonal.
    pub fn diagonal(rows: usize, cols: usize, values: &[C]) -> Self {
        Self::from_fn(rows, cols, |i, j| {
            values.get(i).filter(|_| i == j).copied().unwrap_or_default()
        })
    }

    /// `f(row, col, entry)` for each entry.
    pub fn map(&self, mut f: impl FnMut(usize, usize, C) -> C) -> Self {
        Self::from_fn(self.rows, self.cols, |i, j| f(i, j, self[(i, j)]))
    }

    /// Each entry times a real number.
    pub fn scaled(&self, factor: f64) -> Self {
        self.map(|_, _, x| x * factor)
    }

    /// The transpose.
    pub fn t(&self) -> Self {
        Self::from_fn(self.cols, self.rows, |i, j| self[(j, i)])
    }

    /// The conjugate.
    pub fn conj(&self) -> Self {
        self.map(|_, _, x| x.conj())
    }

    /// The conjugate transpose.
    pub fn adjoint(&self) -> Self {
        self.t().conj()
    }

    /// A block.
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Self {
        Self::from_fn(rows.len(), cols.len(), |i, j| self[(rows.start + i, cols.start + j)])
    }

    /// The real parts, one column after another.
    pub fn reals(&self) -> Vec<f64> {
        self.entries.iter().map(|x| x.re).collect()
    }

    /// The largest sum of magnitudes in a column; NaN if any entry is.
    pub fn norm_1(&self) -> f64 {
        largest(self.entries.chunks(self.rows.max(1)).map(|col| col.iter().map(|x| x.norm()).sum()))
    }

    /// The largest magnitude; NaN if any entry is.
    pub fn norm_max(&self) -> f64 {
        largest(self.entries.iter().map(|x| x.norm()))
    }

    /// The Frobenius norm.
    pub fn norm(&self) -> f64 {
        self.entries.iter().fold(0.0, |norm, x| norm.hypot(x.norm()))
    }

    fn zip(&self, other: &Self, f: impl Fn(C, C) -> C) -> Self {
        assert_eq!((self.rows, self.cols), (other.rows, other.cols), "the shapes differ");
        self.map(|i, j, x| f(x, other[(i, j)]))
    }
}

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, |most, x| if x > most || x.is_nan() { x } else { most })
}

impl Index<(usize, usize)> for Mat {
    type Output = C;

    fn index(&self, (i, j): (usize, usize)) -> &C {
        assert!(i < self.rows);
        &self.entries[j * self.rows + i]
    }
}

impl IndexMut<(usize, usize)> for Mat {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut C {
        assert!(i < self.rows);
        &mut self.entries[j * self.rows + i]
    }
}

impl Add for &Mat {
    type Output = Mat;

    fn add(self, other: &Mat) -> Mat {
        self.zip(other, |x, y| x + y)
    }
}

impl Sub for &Mat {
    type Output = Mat;

    fn sub(self, other: &Mat) -> Mat {
        self.zip(other, |x, y| x - y)
    }
}

impl Mul for &Mat {
    type Output = Mat;

    fn mul(self, other: &Mat) -> Mat {
        assert_eq!(self.cols, other.rows, "the shapes do not fit");
        let mut product = Mat::zeros(self.rows, other.cols);
        for (j, out) in product.entries.chunks_mut(self.rows.max(1)).enumerate() {
            for (k, col) in self.entries.chunks(self.rows.max(1)).enumerate() {
                let factor = other[(k, j)];
                out.iter_mut().zip(col).for_each(|(out, x)| *out += x * factor);
            }
        }
        product
    }
}
