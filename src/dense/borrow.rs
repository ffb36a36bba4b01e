//! Views of memory that Orthant does not own, and pointers to memory that it does.

use orthant_core::{Element, Operand, Result, fail};

use super::kind::Kind;
use super::{
    BatchView, BatchViewMut, MatrixView, MatrixViewMut, Ref, VectorView, VectorViewMut, View,
    ViewMut,
};
use crate::fusion::describe;
use crate::gate::{Dest, Raw, checked_bytes, host};
use crate::{Cpu, Device, device};

pub(crate) fn check_len<T: Element>(op: &'static str, len: usize, dims: [usize; 3]) -> Result<()> {
    let wanted = checked_bytes(T::DTYPE, dims)? / size_of::<T>();
    if len == wanted {
        return Ok(());
    }
    Err(fail::shape(op, format!("{} needs {wanted} values, but there are {len}", describe(dims))))
}

/// The operand for a slice that holds items of this shape, by rows or by columns.
fn laid_out<T: Element>(values: *const [T], dims: [usize; 3], by_rows: bool) -> Result<Operand> {
    check_len::<T>(if by_rows { "from_row_major" } else { "from_col_major" }, values.len(), dims)?;
    let ([items, rows, cols], ptr) = (dims, values.cast_mut().cast());
    Ok(if by_rows {
        Operand::packed(ptr, T::DTYPE, items, cols, rows).t()
    } else {
        Operand::packed(ptr, T::DTYPE, items, rows, cols)
    })
}

impl<'a, T: Element, K: Kind> View<'a, T, Cpu, K> {
    fn over(values: &'a [T], dims: [usize; 3], by_rows: bool) -> Result<Self> {
        let operand = laid_out(values, dims, by_rows)?;
        // SAFETY: the operand names exactly the borrowed values.
        Ok(Self::wrap(unsafe { Raw::new(operand, host::default()) }))
    }
}

impl<'a, T: Element, K: Kind> ViewMut<'a, T, Cpu, K> {
    fn over(values: &'a mut [T], dims: [usize; 3], by_rows: bool) -> Result<Self> {
        let operand = laid_out(std::ptr::from_mut(values), dims, by_rows)?;
        // SAFETY: the operand names exactly the exclusively borrowed values.
        Ok(Self::wrap(unsafe { Dest::new(operand, host::default()) }))
    }
}

impl<'a, T: Element> VectorView<'a, T> {
    /// Borrows `values`.
    pub fn from_slice(values: &'a [T]) -> Self {
        let operand = Operand::matrix(values.as_ptr().cast_mut(), values.len(), 1);
        // SAFETY: the operand names exactly the borrowed values.
        Self::wrap(unsafe { Raw::new(operand, host::default()) })
    }
}

impl<'a, T: Element> VectorViewMut<'a, T> {
    /// Borrows `values` mutably.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut values = [1.0, 2.0];
    /// VectorViewMut::from_slice(&mut values).update(|x| x * 3.0)?;
    /// assert_eq!(values, [3.0, 6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_slice(values: &'a mut [T]) -> Self {
        let operand = Operand::matrix(values.as_mut_ptr(), values.len(), 1);
        // SAFETY: the operand names exactly the exclusively borrowed values.
        Self::wrap(unsafe { Dest::new(operand, host::default()) })
    }
}

impl<'a, T: Element> MatrixView<'a, T> {
    /// Borrows `values`, which hold one row after another.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    /// let a = MatrixView::from_row_major(&values, 2, 3)?;
    /// assert_eq!(a.row(1), vector![4.0, 5.0, 6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `rows·cols` values.
    pub fn from_row_major(values: &'a [T], rows: usize, cols: usize) -> Result<Self> {
        Self::over(values, [1, rows, cols], true)
    }

    /// Borrows `values`, which hold one column after another.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `rows·cols` values.
    pub fn from_col_major(values: &'a [T], rows: usize, cols: usize) -> Result<Self> {
        Self::over(values, [1, rows, cols], false)
    }
}

impl<'a, T: Element> MatrixViewMut<'a, T> {
    /// Borrows `values` mutably, which hold one row after another.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut values = [0.0; 4];
    /// MatrixViewMut::from_row_major(&mut values, 2, 2)?.row_mut(0).assign(1.0)?;
    /// assert_eq!(values, [1.0, 1.0, 0.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `rows·cols` values.
    pub fn from_row_major(values: &'a mut [T], rows: usize, cols: usize) -> Result<Self> {
        Self::over(values, [1, rows, cols], true)
    }

    /// Borrows `values` mutably, which hold one column after another.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `rows·cols` values.
    pub fn from_col_major(values: &'a mut [T], rows: usize, cols: usize) -> Result<Self> {
        Self::over(values, [1, rows, cols], false)
    }
}

impl<'a, T: Element> BatchView<'a, T> {
    /// Borrows `values`, which hold one item after another, each row by row.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `count·rows·cols` values.
    pub fn from_row_major(values: &'a [T], count: usize, rows: usize, cols: usize) -> Result<Self> {
        Self::over(values, [count, rows, cols], true)
    }

    /// Borrows `values`, which hold one item after another, each column by column.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `count·rows·cols` values.
    pub fn from_col_major(values: &'a [T], count: usize, rows: usize, cols: usize) -> Result<Self> {
        Self::over(values, [count, rows, cols], false)
    }
}

impl<'a, T: Element> BatchViewMut<'a, T> {
    /// Borrows `values` mutably, which hold one item after another, each row by row.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `count·rows·cols` values.
    pub fn from_row_major(
        values: &'a mut [T],
        count: usize,
        rows: usize,
        cols: usize,
    ) -> Result<Self> {
        Self::over(values, [count, rows, cols], true)
    }

    /// Borrows `values` mutably, which hold one item after another, each column by column.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `count·rows·cols` values.
    pub fn from_col_major(
        values: &'a mut [T],
        count: usize,
        rows: usize,
        cols: usize,
    ) -> Result<Self> {
        Self::over(values, [count, rows, cols], false)
    }
}

fn strided<T: Element, K: Kind>(ptr: *mut T, shape: K::Position, strides: K::Strides) -> Operand {
    let [items, rows, cols] = K::dims(shape);
    let [item_stride, row_stride, col_stride] = K::steps(strides);
    let packed = Operand::packed(ptr.cast(), T::DTYPE, items, rows, cols);
    Operand { item_stride, row_stride, col_stride, ..packed }
}

impl<'a, T: Element, D: Device, K: Kind> View<'a, T, D, K> {
    /// Borrows memory on any device. Strides count entries, and may be negative or zero.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (cpu, padded) = (Cpu::default(), [1.0, 2.0, f64::NAN, 3.0, 4.0, f64::NAN]);
    /// // SAFETY: all four entries lie in `padded`, which nothing writes.
    /// let a = unsafe { MatrixView::from_raw_parts(&cpu, padded.as_ptr(), (2, 2), (1, 3)) };
    /// assert_eq!(a, matrix![[1.0, 3.0], [2.0, 4.0]]);
    /// ```
    ///
    /// # Safety
    /// Each entry is initialised, lies in the memory of `device`, and is not written or freed for
    /// `'a`. On a GPU that holds in the order of the device's stream, and a complex entry is aligned
    /// to its whole size.
    pub unsafe fn from_raw_parts(
        device: &'a D,
        ptr: *const T,
        shape: K::Position,
        strides: K::Strides,
    ) -> Self {
        let operand = strided::<T, K>(ptr.cast_mut(), shape, strides);
        // SAFETY: the caller vouches for the entries.
        Self::wrap(unsafe { Raw::new(operand, device::context(device)) })
    }
}

impl<'a, T: Element, D: Device, K: Kind> ViewMut<'a, T, D, K> {
    /// Borrows memory on any device mutably.
    ///
    /// # Safety
    /// As for [`View::from_raw_parts`]. No two entries share an address, and nothing else reads them.
    pub unsafe fn from_raw_parts(
        device: &'a D,
        ptr: *mut T,
        shape: K::Position,
        strides: K::Strides,
    ) -> Self {
        // SAFETY: the caller vouches for the entries.
        Self::wrap(unsafe {
            Dest::new(strided::<T, K>(ptr, shape, strides), device::context(device))
        })
    }
}

impl<T: Element, D: Device, K: Kind> Ref<T, D, K> {
    /// The address of the first entry, in the device's memory.
    pub fn as_ptr(&self) -> *const T {
        self.raw().ptr.cast()
    }

    /// As [`as_ptr`](Self::as_ptr), for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.raw().ptr.cast()
    }

    /// The step, in entries, from each index to the next.
    pub fn strides(&self) -> K::Strides {
        let x = self.raw();
        K::strides([x.item_stride, x.row_stride, x.col_stride])
    }

    /// Whether the values are the conjugates of what lies in memory.
    pub fn is_conjugated(&self) -> bool {
        self.raw().conj
    }
}
