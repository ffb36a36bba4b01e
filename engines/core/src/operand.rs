//! Strided arrays as engines see them, and the flags that describe their parts.

use std::ops::Range;

use crate::{Dtype, Element};

/// A triangle of a matrix, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uplo {
    /// The entries on and below the diagonal.
    Lower,
    /// The entries on and above the diagonal.
    Upper,
}

/// Whether a triangular matrix's diagonal is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diag {
    /// The stored diagonal is used.
    Stored,
    /// The diagonal counts as ones and is not read.
    Unit,
}

/// The side from which a matrix acts on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `A B`.
    Left,
    /// `B A`.
    Right,
}

/// What BLAS must do to a column-major matrix to get an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trans {
    /// Nothing.
    No,
    /// Transpose it.
    Transpose,
    /// Transpose and conjugate it. Never said of a real operand.
    Adjoint,
}

/// The entries of each item that a call touches. The matrix need not be square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// Every entry.
    All,
    /// `row >= col`.
    Lower,
    /// `row <= col`.
    Upper,
    /// `row > col`.
    StrictLower,
    /// `row < col`.
    StrictUpper,
}

impl Region {
    /// The stored entries of a triangular matrix.
    pub fn triangle(uplo: Uplo, diag: Diag) -> Self {
        match (uplo, diag) {
            (Uplo::Lower, Diag::Stored) => Self::Lower,
            (Uplo::Upper, Diag::Stored) => Self::Upper,
            (Uplo::Lower, Diag::Unit) => Self::StrictLower,
            (Uplo::Upper, Diag::Unit) => Self::StrictUpper,
        }
    }

    /// The same entries, seen in the transpose.
    pub fn transposed(self) -> Self {
        match self {
            Self::All => Self::All,
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
            Self::StrictLower => Self::StrictUpper,
            Self::StrictUpper => Self::StrictLower,
        }
    }

    /// The rows that belong to the region in column `col` of a matrix with `rows` rows.
    #[inline]
    pub fn rows_in(self, col: usize, rows: usize) -> Range<usize> {
        match self {
            Self::All => 0..rows,
            Self::Lower => col.min(rows)..rows,
            Self::StrictLower => (col + 1).min(rows)..rows,
            Self::Upper => 0..(col + 1).min(rows),
            Self::StrictUpper => 0..col.min(rows),
        }
    }
}

impl Uplo {
    /// The other triangle.
    #[must_use]
    pub fn flipped(self) -> Self {
        match self {
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }
}

/// A batch of strided matrices in some engine's memory. A vector is one column, a matrix one item.
///
/// Strides count elements and may be negative; zero repeats one entry. The stride of a dimension
/// of length 1 means nothing. Making or slicing an operand touches no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The address of entry (0, 0) of item 0. Only the owning engine may follow it.
    pub ptr: *mut u8,
    /// The element type.
    pub dtype: Dtype,
    /// Whether the values are the conjugates of what is stored. Only for complex inputs.
    pub conj: bool,
    /// Rows of each item.
    pub rows: usize,
    /// Columns of each item.
    pub cols: usize,
    /// Matrices in the batch.
    pub items: usize,
    /// The step from one row to the next.
    pub row_stride: isize,
    /// The step from one column to the next.
    pub col_stride: isize,
    /// The step from one item to the next.
    pub item_stride: isize,
}

// SAFETY: an operand is only a description; whoever follows its pointer vouches for that access.
unsafe impl Send for Operand {}
// SAFETY: as above.
unsafe impl Sync for Operand {}

impl Operand {
    /// Column-major items without padding, one after another.
    #[inline]
    pub fn packed(ptr: *mut u8, dtype: Dtype, items: usize, rows: usize, cols: usize) -> Self {
        Self {
            ptr,
            dtype,
            conj: false,
            rows,
            cols,
            items,
            row_stride: 1,
            col_stride: rows as isize,
            item_stride: rows.wrapping_mul(cols) as isize,
        }
    }

    /// One packed matrix in host memory.
    #[inline]
    pub fn matrix<T: Element>(ptr: *mut T, rows: usize, cols: usize) -> Self {
        Self::packed(ptr.cast(), T::DTYPE, 1, rows, cols)
    }

    /// Items, rows and columns.
    #[inline]
    pub fn dims(&self) -> [usize; 3] {
        [self.items, self.rows, self.cols]
    }

    /// Entries in all items together.
    #[inline]
    pub fn len(&self) -> usize {
        self.items.saturating_mul(self.rows).saturating_mul(self.cols)
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.items == 0 || self.rows == 0 || self.cols == 0
    }

    /// The address of an entry.
    #[inline]
    pub fn address(&self, item: usize, row: usize, col: usize) -> *mut u8 {
        let offset = (item as isize)
            .wrapping_mul(self.item_stride)
            .wrapping_add((row as isize).wrapping_mul(self.row_stride))
            .wrapping_add((col as isize).wrapping_mul(self.col_stride));
        self.ptr.wrapping_offset(offset.wrapping_mul(self.dtype.size() as isize))
    }

    /// The items in `range`.
    #[inline]
    #[must_use]
    pub fn item_range(self, range: Range<usize>) -> Self {
        Self { ptr: self.address(range.start, 0, 0), items: range.len(), ..self }
    }

    /// One item.
    #[inline]
    #[must_use]
    pub fn item(self, item: usize) -> Self {
        self.item_range(item..item + 1)
    }

    /// The same block of each item.
    #[inline]
    #[must_use]
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let ptr = self.address(0, rows.start, cols.start);
        Self { ptr, rows: rows.len(), cols: cols.len(), ..self }
    }

    /// The transpose of each item.
    #[inline]
    #[must_use]
    pub fn t(self) -> Self {
        let (row_stride, col_stride) = (self.col_stride, self.row_stride);
        Self { rows: self.cols, cols: self.rows, row_stride, col_stride, ..self }
    }

    /// The conjugate.
    #[inline]
    #[must_use]
    pub fn conjugate(self) -> Self {
        Self { conj: self.dtype.is_complex() && !self.conj, ..self }
    }

    /// The diagonal of each item, as a column.
    #[must_use]
    pub fn diagonal(self) -> Self {
        let row_stride = self.row_stride.wrapping_add(self.col_stride);
        Self { rows: self.rows.min(self.cols), cols: 1, row_stride, ..self }
    }

    /// The rows in reverse order.
    #[must_use]
    pub fn rows_reversed(self) -> Self {
        let ptr = self.address(0, self.rows.saturating_sub(1), 0);
        Self { ptr, row_stride: self.row_stride.wrapping_neg(), ..self }
    }

    /// Each dimension of length 1 repeated to the length in `dims`.
    #[inline]
    #[must_use]
    pub fn broadcast(mut self, [items, rows, cols]: [usize; 3]) -> Self {
        if self.items == 1 && items != 1 {
            (self.items, self.item_stride) = (items, 0);
        }
        if self.rows == 1 && rows != 1 {
            (self.rows, self.row_stride) = (rows, 0);
        }
        if self.cols == 1 && cols != 1 {
            (self.cols, self.col_stride) = (cols, 0);
        }
        self
    }

    /// LAPACK's leading dimension, at least 1, if the items are column-major and not conjugated.
    #[inline]
    pub fn ld(&self) -> Option<usize> {
        if self.conj || (self.rows > 1 && self.row_stride != 1) {
            return None;
        }
        let least = self.rows.max(1);
        if self.cols <= 1 || self.rows == 0 {
            return Some(least);
        }
        usize::try_from(self.col_stride).ok().filter(|&ld| ld >= least)
    }

    /// The flag and leading dimension under which BLAS can read the items as they lie.
    #[inline]
    pub fn blas(&self) -> Option<(Trans, usize)> {
        if let Some(ld) = self.ld() {
            return Some((Trans::No, ld));
        }
        let trans = if self.conj { Trans::Adjoint } else { Trans::Transpose };
        Self { conj: false, ..self.t() }.ld().map(|ld| (trans, ld))
    }

    /// Whether the layout is that of [`Operand::packed`].
    #[inline]
    pub fn is_packed(&self) -> bool {
        self.is_empty()
            || (self.ld() == Some(self.rows)
                && (self.items == 1 || self.item_stride == (self.rows * self.cols) as isize))
    }

    /// Whether a call may write it: no conjugation, and no stride that repeats an entry.
    #[inline]
    pub fn is_writable(&self) -> bool {
        !self.conj
            && (self.rows <= 1 || self.row_stride != 0)
            && (self.cols <= 1 || self.col_stride != 0)
            && (self.items <= 1 || self.item_stride != 0)
    }

    /// Whether both have the same type, shape and address for each entry.
    pub fn coincides(&self, other: &Self) -> bool {
        (self.ptr, self.dtype, self.dims()) == (other.ptr, other.dtype, other.dims())
            && (self.rows <= 1 || self.row_stride == other.row_stride)
            && (self.cols <= 1 || self.col_stride == other.col_stride)
            && (self.items <= 1 || self.item_stride == other.item_stride)
    }

    /// The addresses from the lowest entry to the end of the highest.
    pub fn span(&self) -> Range<usize> {
        let start = self.ptr.addr();
        if self.is_empty() {
            return start..start;
        }
        let size = self.dtype.size();
        let (mut low, mut high) = (start, start + size);
        let strides = [self.item_stride, self.row_stride, self.col_stride];
        for (len, stride) in self.dims().into_iter().zip(strides) {
            let reach = (len - 1) * stride.unsigned_abs() * size;
            if stride < 0 { low -= reach } else { high += reach }
        }
        low..high
    }

    /// Whether the two spans meet. Interleaved operands may do so without sharing an entry.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (a, b) = (self.span(), other.span());
        a.start < b.end && b.start < a.end
    }
}
