//! A typed view of one strided matrix.

use std::marker::PhantomData;

use orthant_core::{Operand, Scalar};

use crate::kernels::strided::{self, Strided};

/// A strided matrix whose entries any copy of the view may read or write, like a slice of cells.
///
/// Every access is checked against the shape.
#[derive(Clone, Copy, Debug)]
pub struct Mat<'a, T> {
    ptr: *mut T,
    rows: usize,
    cols: usize,
    strides: [isize; 2],
    conj: bool,
    life: PhantomData<&'a T>,
}

// SAFETY: whoever makes a view vouches that threads share no entry that one of them writes.
unsafe impl<T: Send> Send for Mat<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mat<'_, T> {}

impl<T: Scalar> Mat<'_, T> {
    /// The first item of an operand.
    ///
    /// # Safety
    /// The operand holds `T` in host memory, and outlives the view. Its users write only what they
    /// may, read only what is initialised, and share no written entry between threads.
    #[inline(always)]
    pub unsafe fn new(x: &Operand) -> Self {
        let (strides, conj) = ([x.row_stride, x.col_stride], x.conj);
        Self { ptr: x.ptr.cast(), rows: x.rows, cols: x.cols, strides, conj, life: PhantomData }
    }

    /// Any item of an operand.
    ///
    /// # Safety
    /// As for [`new`](Self::new), and the item exists.
    #[inline(always)]
    pub unsafe fn item(x: &Operand, item: usize) -> Self {
        let ptr = x.ptr.cast::<T>().wrapping_offset((item as isize).wrapping_mul(x.item_stride));
        // SAFETY: the contracts are the same.
        Self { ptr, ..unsafe { Self::new(x) } }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline(always)]
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The steps to the next row and to the next column.
    #[inline(always)]
    pub fn strides(&self) -> [isize; 2] {
        self.strides
    }

    /// Whether the values are the conjugates of what is stored.
    #[inline(always)]
    pub fn is_conj(&self) -> bool {
        T::IS_COMPLEX && self.conj
    }

    /// Whether each column's values lie side by side in memory.
    #[inline(always)]
    pub fn is_columnar(&self) -> bool {
        (self.strides[0] == 1 || self.rows <= 1) && !self.is_conj()
    }

    /// The address of an entry, unchecked.
    #[inline(always)]
    pub fn address(&self, i: usize, j: usize) -> *mut T {
        let [down, across] = self.strides;
        let offset = (i as isize).wrapping_mul(down);
        self.ptr.wrapping_offset(offset.wrapping_add((j as isize).wrapping_mul(across)))
    }

    /// The value of an entry, without the check.
    ///
    /// # Safety
    /// The entry lies inside the matrix.
    #[inline(always)]
    pub unsafe fn read(&self, i: usize, j: usize) -> T {
        // SAFETY: the view is valid for each entry inside its shape.
        let x = unsafe { *self.address(i, j) };
        if self.is_conj() { x.conj() } else { x }
    }

    /// The value of an entry.
    #[inline(always)]
    pub fn get(&self, i: usize, j: usize) -> T {
        assert!(i < self.rows && j < self.cols);
        // SAFETY: just checked.
        unsafe { self.read(i, j) }
    }

    /// Sets the value of an entry.
    #[inline(always)]
    pub fn set(&self, i: usize, j: usize, x: T) {
        assert!(i < self.rows && j < self.cols);
        // SAFETY: the view is valid for each entry inside its shape.
        unsafe { *self.address(i, j) = if self.is_conj() { x.conj() } else { x } }
    }

    /// The `rows`×`cols` block that starts at (`i`, `j`).
    #[inline(always)]
    #[must_use]
    pub fn block(self, i: usize, j: usize, rows: usize, cols: usize) -> Self {
        assert!(i <= self.rows && rows <= self.rows - i && j <= self.cols && cols <= self.cols - j);
        Self { ptr: self.address(i, j), rows, cols, ..self }
    }

    /// Everything from (`i`, `j`) on.
    #[inline(always)]
    #[must_use]
    pub fn tail(self, i: usize, j: usize) -> Self {
        self.block(i, j, self.rows - i, self.cols - j)
    }

    /// `count` columns from `j` on.
    #[inline(always)]
    #[must_use]
    pub fn columns(self, j: usize, count: usize) -> Self {
        self.block(0, j, self.rows, count)
    }

    /// Column `j` from row `i` down.
    #[inline(always)]
    #[must_use]
    pub fn down(self, i: usize, j: usize) -> Self {
        self.block(i, j, self.rows - i, 1)
    }

    /// The rows before `i`, and the rest.
    #[inline(always)]
    pub fn split_rows(self, i: usize) -> (Self, Self) {
        (self.block(0, 0, i, self.cols), self.tail(i, 0))
    }

    /// The columns before `j`, and the rest.
    #[inline(always)]
    pub fn split_cols(self, j: usize) -> (Self, Self) {
        (self.columns(0, j), self.tail(0, j))
    }

    /// The transpose.
    #[inline(always)]
    #[must_use]
    pub fn t(self) -> Self {
        let [down, across] = self.strides;
        Self { rows: self.cols, cols: self.rows, strides: [across, down], ..self }
    }

    /// The conjugate transpose.
    #[inline(always)]
    #[must_use]
    pub fn adjoint(self) -> Self {
        Self { conj: !self.conj, ..self.t() }
    }

    /// The columns in reverse order.
    #[inline(always)]
    #[must_use]
    pub fn cols_reversed(self) -> Self {
        let [down, across] = self.strides;
        let ptr = self.address(0, self.cols.saturating_sub(1));
        Self { ptr, strides: [down, across.wrapping_neg()], ..self }
    }

    /// Sets every entry to zero.
    #[inline]
    pub fn clear(self) {
        assert!(self.is_columnar());
        for j in 0..self.cols {
            // SAFETY: the column is contiguous, and zero bytes are the number zero.
            unsafe { self.address(0, j).write_bytes(0, self.rows) };
        }
    }

    /// Becomes the first columns of the identity.
    pub fn set_identity(self) {
        self.clear();
        (0..self.rows.min(self.cols)).for_each(|j| self.set(j, j, T::one()));
    }

    /// Copies the values of a matrix of the same shape.
    pub fn copy_from(self, from: Mat<'_, T>) {
        assert!(self.rows == from.rows && self.cols == from.cols);
        if self.is_columnar() && from.is_columnar() {
            for j in 0..self.cols {
                // SAFETY: both columns are contiguous and of this length.
                unsafe { self.address(0, j).copy_from(from.address(0, j), self.rows) };
            }
            return;
        }
        let place = |x: &Mat<'_, T>| Strided {
            ptr: x.ptr.cast(),
            strides: [x.strides[0], x.strides[1], 0],
        };
        // SAFETY: both views are valid and have this shape.
        unsafe { strided::copy(T::DTYPE, [self.rows, self.cols, 1], place(&from), place(&self)) };
        if self.is_conj() != from.is_conj() {
            for j in 0..self.cols {
                (0..self.rows).for_each(|i| self.set(i, j, self.get(i, j).conj()));
            }
        }
    }
}
