//! Untyped views.

use std::marker::PhantomData;
use std::ops::{Deref, Range};

use orthant_core::Operand;

use super::Context;

/// Marks a view that is only read.
#[derive(Clone, Copy)]
pub struct Shared;

/// Marks a view that may be written. Like a `&Cell`, it can be copied but stays on its thread.
#[derive(Clone, Copy)]
pub struct Writable(PhantomData<*mut ()>);

/// An operand whose entries live in the memory of `cx` for `'a`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Raw<'a, M = Shared> {
    operand: Operand,
    pub(crate) cx: &'a Context,
    access: PhantomData<M>,
}

/// A view that calls may write.
pub(crate) type Dest<'a> = Raw<'a, Writable>;

impl<'a, M: Copy> Raw<'a, M> {
    /// # Safety
    /// The entries lie in the memory of `cx` and last for `'a`. Meanwhile nothing else writes them,
    /// and for a [`Dest`] nothing else reads them.
    #[inline]
    pub(crate) unsafe fn new(operand: Operand, cx: &'a Context) -> Self {
        Self { operand, cx, access: PhantomData }
    }

    /// The same memory as `operand`, which names none but this view's entries.
    #[inline]
    fn part(self, operand: Operand) -> Self {
        Self { operand, ..self }
    }

    #[inline]
    pub(crate) fn read(self) -> Raw<'a> {
        Raw { operand: self.operand, cx: self.cx, access: PhantomData }
    }

    /// The same entries under another handle to the same memory.
    pub(crate) fn on(self, cx: &'a Context) -> Self {
        assert!(cx.memory() == self.cx.memory());
        Self { cx, ..self }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && cols.end <= self.cols);
        self.part(self.operand.block(rows, cols))
    }

    pub(crate) fn row_range(self, rows: Range<usize>) -> Self {
        self.block(rows, 0..self.cols)
    }

    pub(crate) fn col_range(self, cols: Range<usize>) -> Self {
        self.block(0..self.rows, cols)
    }

    pub(crate) fn item_range(self, items: Range<usize>) -> Self {
        assert!(items.end <= self.items);
        self.part(self.operand.item_range(items))
    }

    /// One row, as a column.
    pub(crate) fn row(self, row: usize) -> Self {
        self.row_range(row..row + 1).t()
    }

    pub(crate) fn col(self, col: usize) -> Self {
        self.col_range(col..col + 1)
    }

    #[inline]
    pub(crate) fn t(self) -> Self {
        self.part(self.operand.t())
    }

    pub(crate) fn diagonal(self) -> Self {
        self.part(self.operand.diagonal())
    }

    pub(crate) fn rows_reversed(self) -> Self {
        self.part(self.operand.rows_reversed())
    }

    /// Every `step`th row, from the first.
    pub(crate) fn rows_stepped(self, step: usize) -> Self {
        // A step past the last row is never taken, and its stride could overflow.
        let row_stride = self.row_stride * step.min(self.rows.max(1)) as isize;
        self.part(Operand { rows: self.rows.div_ceil(step), row_stride, ..self.operand })
    }

    /// The whole blocks of `height` rows of one matrix, as items.
    pub(crate) fn row_blocks(self, height: usize) -> Self {
        assert!(self.items == 1 && height <= self.rows);
        let (items, item_stride) = (self.rows / height, self.row_stride * height as isize);
        self.part(Operand { items, rows: height, item_stride, ..self.operand })
    }

    /// Items become rows, and rows items.
    pub(crate) fn items_as_rows(self) -> Self {
        self.part(swap_items_and_rows(self.operand))
    }

    /// The same entries in other dimensions, if they are packed.
    pub(crate) fn reshaped(self, [items, rows, cols]: [usize; 3]) -> Option<Self> {
        let operand = Operand::packed(self.ptr, self.dtype, items, rows, cols);
        (self.is_packed() && operand.len() == self.len()).then(|| self.part(operand))
    }
}

impl Raw<'_> {
    #[inline]
    pub(crate) fn conjugate(self) -> Self {
        self.part(self.operand.conjugate())
    }

    #[inline]
    pub(crate) fn adjoint(self) -> Self {
        self.t().conjugate()
    }

    /// A single item repeated `items` times; a batch itself.
    #[inline]
    pub(crate) fn shared(self, items: usize) -> Self {
        self.broadcast([items, self.rows, self.cols])
    }

    #[inline]
    pub(crate) fn broadcast(self, dims: [usize; 3]) -> Self {
        self.part(self.operand.broadcast(dims))
    }
}

impl<M> Deref for Raw<'_, M> {
    type Target = Operand;

    #[inline]
    fn deref(&self) -> &Operand {
        &self.operand
    }
}

fn swap_items_and_rows(x: Operand) -> Operand {
    let (item_stride, row_stride) = (x.row_stride, x.item_stride);
    Operand { items: x.rows, rows: x.items, item_stride, row_stride, ..x }
}
