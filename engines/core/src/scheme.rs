//! Which entries of a structured matrix are stored, where they lie, and what the others are.

use std::ops::Range;

use crate::Uplo;

/// Where the stored entries lie in their array. These are LAPACK's three layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each entry at its own row and column.
    Full,
    /// Entry (`i`, `j`) in row `upper + i − j` of column `j`.
    Band,
    /// The columns of a square triangle, one after another in a single column.
    Packed,
}

/// What the entries that are not stored count as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// Zeros.
    Zeros,
    /// Zeros; and the diagonal counts as ones, whatever lies there.
    UnitDiagonal,
    /// The conjugates of their mirror images; and the diagonal counts as real.
    Hermitian,
    /// Their mirror images.
    Symmetric,
}

/// The storage scheme of a structured matrix. A triangle is a band that reaches the corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scheme {
    /// The rows of the matrix.
    pub rows: usize,
    /// The columns of the matrix.
    pub cols: usize,
    /// The stored diagonals below the main one.
    pub lower: usize,
    /// The stored diagonals above the main one.
    pub upper: usize,
    /// Where they lie.
    pub layout: Layout,
    /// What the other entries are. Unless it is `Zeros`, `lower` or `upper` is zero.
    pub rest: Rest,
}

impl Scheme {
    /// A square band with zeros around it.
    pub fn band(order: usize, lower: usize, upper: usize) -> Self {
        Self { rows: order, cols: order, lower, upper, layout: Layout::Band, rest: Rest::Zeros }
    }

    /// One triangle of a full array.
    pub fn triangle(rows: usize, cols: usize, uplo: Uplo, rest: Rest) -> Self {
        let (lower, upper) = if uplo == Uplo::Lower { (rows.max(1), 0) } else { (0, cols.max(1)) };
        Self { rows, cols, lower, upper, layout: Layout::Full, rest }
    }

    /// The scheme that the transpose has in the same layout.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows, lower: self.upper, upper: self.lower, ..self }
    }

    /// Whether nothing is stored on one side of the diagonal.
    pub fn is_one_sided(&self) -> bool {
        self.lower == 0 || self.upper == 0
    }

    /// The stored side of a one-sided scheme.
    pub fn uplo(&self) -> Uplo {
        if self.upper == 0 { Uplo::Lower } else { Uplo::Upper }
    }

    /// Whether each stored entry also stands for its mirror image.
    pub fn is_mirrored(&self) -> bool {
        matches!(self.rest, Rest::Hermitian | Rest::Symmetric)
    }

    /// The rows and columns of the array. They saturate if no array could be so large.
    pub fn storage(&self) -> [usize; 2] {
        match self.layout {
            Layout::Full => [self.rows, self.cols],
            Layout::Band => [self.lower.saturating_add(self.upper).saturating_add(1), self.cols],
            Layout::Packed => [self.cols.saturating_mul(self.cols + 1) / 2, 1],
        }
    }

    /// The rows that are stored in column `col`.
    #[inline(always)]
    pub fn rows_in(&self, col: usize) -> Range<usize> {
        col.saturating_sub(self.upper).min(self.rows)..(col + self.lower + 1).min(self.rows)
    }

    /// `[origin, step, curve]`, such that entry (`i`, `j`) is number `origin + i + step·j +
    /// curve·j·(j + 1)/2` of a column-major array with the leading dimension `ld`.
    #[inline(always)]
    pub fn addressing(&self, ld: usize) -> [isize; 3] {
        match self.layout {
            Layout::Full => [0, ld as isize, 0],
            Layout::Band => [self.upper as isize, ld as isize - 1, 0],
            Layout::Packed if self.upper == 0 => [0, self.rows as isize, -1],
            Layout::Packed => [0, 0, 1],
        }
    }

    /// The row and column of the array that hold entry (`i`, `j`), if it is stored.
    pub fn place(&self, i: usize, j: usize) -> Option<(usize, usize)> {
        self.rows_in(j).contains(&i).then(|| match self.layout {
            Layout::Full => (i, j),
            Layout::Band => (self.upper + i - j, j),
            Layout::Packed if self.upper == 0 => (i + j * self.rows - j * (j + 1) / 2, 0),
            Layout::Packed => (i + j * (j + 1) / 2, 0),
        })
    }
}
