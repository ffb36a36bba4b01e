//! Views of parts of an array. None of them copies.

use std::ops::{Bound, Range, RangeBounds};

use orthant_core::Element;

use super::kind::{Kind, Matrices, One, Three, Two};
use super::{Ref, View, ViewMut};
use crate::gate::Raw;
use crate::{Cpu, Device, device};

#[track_caller]
fn within(range: impl RangeBounds<usize>, len: usize, what: &str) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&i) => Some(i),
        Bound::Excluded(&i) => i.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let end = match range.end_bound() {
        Bound::Included(&i) => i.checked_add(1),
        Bound::Excluded(&i) => Some(i),
        Bound::Unbounded => Some(len),
    };
    match (start, end) {
        (Some(start), Some(end)) if start <= end && end <= len => start..end,
        _ => {
            let [start, end] = [start, end].map(|i| i.unwrap_or(usize::MAX));
            panic!("{start}..{end} is out of range for {len} {what}")
        }
    }
}

#[track_caller]
fn block<M: Copy>(
    x: Raw<'_, M>,
    rows: impl RangeBounds<usize>,
    cols: impl RangeBounds<usize>,
) -> Raw<'_, M> {
    x.block(within(rows, x.rows, "rows"), within(cols, x.cols, "columns"))
}

#[track_caller]
fn entries<M: Copy>(x: Raw<'_, M>, range: impl RangeBounds<usize>) -> Raw<'_, M> {
    x.row_range(within(range, x.rows, "entries"))
}

#[track_caller]
fn items<M: Copy>(x: Raw<'_, M>, range: impl RangeBounds<usize>) -> Raw<'_, M> {
    x.item_range(within(range, x.items, "items"))
}

#[track_caller]
fn stepped<M: Copy>(x: Raw<'_, M>, step: usize) -> Raw<'_, M> {
    assert!(step != 0, "the step is zero");
    x.rows_stepped(step)
}

impl<T: Element, D: Device, K: Kind> Ref<T, D, K> {
    /// The complex conjugate.
    pub fn conj(&self) -> View<'_, T, D, K> {
        self.view().conj()
    }

    /// The entries of a vector, or the rows of a matrix, from last to first.
    pub fn reversed(&self) -> View<'_, T, D, K> {
        self.view().reversed()
    }

    /// As [`reversed`](Self::reversed), mutably.
    pub fn reversed_mut(&mut self) -> ViewMut<'_, T, D, K> {
        ViewMut::wrap(self.dest().rows_reversed())
    }

    /// Every `step`th entry of a vector, or row of a matrix, from the first.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(vector![1.0, 2.0, 3.0, 4.0].reversed().step_by(2), vector![4.0, 2.0]);
    /// ```
    ///
    /// # Panics
    /// If `step` is zero.
    #[track_caller]
    pub fn step_by(&self, step: usize) -> View<'_, T, D, K> {
        self.view().step_by(step)
    }

    /// As [`step_by`](Self::step_by), mutably.
    ///
    /// # Panics
    /// If `step` is zero.
    #[track_caller]
    pub fn step_by_mut(&mut self, step: usize) -> ViewMut<'_, T, D, K> {
        ViewMut::wrap(stepped(self.dest(), step))
    }

    /// The entries of a vector, or the rows of a matrix, before `at` and from `at` on.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut x = vector![1.0, 2.0, 10.0, 20.0];
    /// let (mut top, bottom) = x.split_rows_mut(2);
    /// top.add_assign(&bottom)?;
    /// assert_eq!(x, vector![11.0, 22.0, 10.0, 20.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    /// If `at` is out of range.
    #[track_caller]
    pub fn split_rows_mut(&mut self, at: usize) -> (ViewMut<'_, T, D, K>, ViewMut<'_, T, D, K>) {
        let whole = self.dest();
        (ViewMut::wrap(block(whole, ..at, ..)), ViewMut::wrap(block(whole, at.., ..)))
    }
}

impl<T: Element, D: Device, K: Matrices> Ref<T, D, K> {
    /// The transpose of the matrix, or of each item.
    #[inline]
    pub fn t(&self) -> View<'_, T, D, K> {
        self.view().t()
    }

    /// As [`t`](Self::t), mutably.
    pub fn t_mut(&mut self) -> ViewMut<'_, T, D, K> {
        ViewMut::wrap(self.dest().t())
    }

    /// The conjugate transpose.
    #[inline]
    pub fn adjoint(&self) -> View<'_, T, D, K> {
        self.view().adjoint()
    }

    /// A block of the matrix, or of each item.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    /// assert_eq!(a.slice(1.., ..2), matrix![[4.0, 5.0]]);
    /// ```
    ///
    /// # Panics
    /// If a range runs backwards or past the end.
    #[track_caller]
    pub fn slice(
        &self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> View<'_, T, D, K> {
        self.view().slice(rows, cols)
    }

    /// As [`slice`](Self::slice), mutably.
    ///
    /// # Panics
    /// If a range runs backwards or past the end.
    #[track_caller]
    pub fn slice_mut(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> ViewMut<'_, T, D, K> {
        ViewMut::wrap(block(self.dest(), rows, cols))
    }

    /// Row `i`, as a vector.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!(a.row(1), vector![3.0, 4.0]);
    /// assert_eq!(a.col(1), vector![2.0, 4.0]);
    /// assert_eq!(a.diag(), vector![1.0, 4.0]);
    /// ```
    ///
    /// # Panics
    /// If `i` is out of range.
    #[track_caller]
    pub fn row(&self, i: usize) -> View<'_, T, D, K::Column> {
        self.view().row(i)
    }

    /// As [`row`](Self::row), mutably.
    ///
    /// # Panics
    /// If `i` is out of range.
    #[track_caller]
    pub fn row_mut(&mut self, i: usize) -> ViewMut<'_, T, D, K::Column> {
        ViewMut::wrap(block(self.dest(), i..=i, ..).t())
    }

    /// Column `j`, as a vector.
    ///
    /// # Panics
    /// If `j` is out of range.
    #[track_caller]
    pub fn col(&self, j: usize) -> View<'_, T, D, K::Column> {
        self.view().col(j)
    }

    /// As [`col`](Self::col), mutably.
    ///
    /// # Panics
    /// If `j` is out of range.
    #[track_caller]
    pub fn col_mut(&mut self, j: usize) -> ViewMut<'_, T, D, K::Column> {
        ViewMut::wrap(block(self.dest(), .., j..=j))
    }

    /// The diagonal, as a vector.
    pub fn diag(&self) -> View<'_, T, D, K::Column> {
        self.view().diag()
    }

    /// As [`diag`](Self::diag), mutably.
    pub fn diag_mut(&mut self) -> ViewMut<'_, T, D, K::Column> {
        ViewMut::wrap(self.dest().diagonal())
    }

    /// The columns before `at`, and those from `at` on.
    ///
    /// # Panics
    /// If `at` is out of range.
    #[track_caller]
    pub fn split_cols_mut(&mut self, at: usize) -> (ViewMut<'_, T, D, K>, ViewMut<'_, T, D, K>) {
        let whole = self.dest();
        (ViewMut::wrap(block(whole, .., ..at)), ViewMut::wrap(block(whole, .., at..)))
    }
}

impl<T: Element, D: Device> Ref<T, D, One> {
    /// The entries in `range`.
    ///
    /// # Panics
    /// If the range runs backwards or past the end.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T, D, One> {
        self.view().slice(range)
    }

    /// The entries in `range`, mutably.
    ///
    /// # Panics
    /// If the range runs backwards or past the end.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T, D, One> {
        ViewMut::wrap(entries(self.dest(), range))
    }

    /// The vector as a matrix of one column.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let x = vector![1.0, 2.0];
    /// assert_eq!((x.as_col() * x.as_row()).eval()?, matrix![[1.0, 2.0], [2.0, 4.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn as_col(&self) -> View<'_, T, D, Two> {
        self.view().as_col()
    }

    /// As [`as_col`](Self::as_col), mutably.
    pub fn as_col_mut(&mut self) -> ViewMut<'_, T, D, Two> {
        ViewMut::wrap(self.dest())
    }

    /// The vector as a matrix of one row.
    pub fn as_row(&self) -> View<'_, T, D, Two> {
        self.view().as_row()
    }
}

impl<T: Element, D: Device> Ref<T, D, Three> {
    /// Matrix `k` of the batch.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut batch = Batch::zeros(3, 1, 2);
    /// batch.item_mut(2).assign(&matrix![[1.0, 2.0]])?;
    /// assert_eq!(batch.items(1..).item(1), matrix![[1.0, 2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    /// If `k` is out of range.
    #[track_caller]
    pub fn item(&self, k: usize) -> View<'_, T, D, Two> {
        self.view().item(k)
    }

    /// As [`item`](Self::item), mutably.
    ///
    /// # Panics
    /// If `k` is out of range.
    #[track_caller]
    pub fn item_mut(&mut self, k: usize) -> ViewMut<'_, T, D, Two> {
        ViewMut::wrap(items(self.dest(), k..=k))
    }

    /// The matrices in `range`.
    ///
    /// # Panics
    /// If the range runs backwards or past the end.
    #[track_caller]
    pub fn items(&self, range: impl RangeBounds<usize>) -> View<'_, T, D, Three> {
        self.view().items(range)
    }

    /// As [`items`](Self::items), mutably.
    ///
    /// # Panics
    /// If the range runs backwards or past the end.
    #[track_caller]
    pub fn items_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T, D, Three> {
        ViewMut::wrap(items(self.dest(), range))
    }
}

impl<T: Element, K: Kind> Ref<T, Cpu, K> {
    /// The same entries, worked on by the engine of `cpu`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, native) = (matrix![[1.0, 4.0], [2.0, 3.0]], Cpu::native());
    /// assert_eq!(a.on(&native).inv()?.device().info().name, "native");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn on<'a>(&'a self, cpu: &'a Cpu) -> View<'a, T, Cpu, K> {
        View::wrap(self.raw().on(device::context(cpu)))
    }

    /// As [`on`](Self::on), mutably.
    pub fn on_mut<'a>(&'a mut self, cpu: &'a Cpu) -> ViewMut<'a, T, Cpu, K> {
        ViewMut::wrap(self.dest().on(device::context(cpu)))
    }
}

/// These take the view by value, so that the result lives as long as the array.
impl<T: Element, D: Device, K: Kind> View<'_, T, D, K> {
    /// See [`Ref::conj`].
    pub fn conj(self) -> Self {
        Self::wrap(self.into_raw().conjugate())
    }

    /// See [`Ref::reversed`].
    pub fn reversed(self) -> Self {
        Self::wrap(self.into_raw().rows_reversed())
    }

    /// See [`Ref::step_by`].
    ///
    /// # Panics
    /// If `step` is zero.
    #[track_caller]
    pub fn step_by(self, step: usize) -> Self {
        Self::wrap(stepped(self.into_raw(), step))
    }
}

impl<'a, T: Element, D: Device, K: Matrices> View<'a, T, D, K> {
    /// See [`Ref::t`].
    #[inline]
    pub fn t(self) -> Self {
        Self::wrap(self.into_raw().t())
    }

    /// See [`Ref::adjoint`].
    #[inline]
    pub fn adjoint(self) -> Self {
        Self::wrap(self.into_raw().adjoint())
    }

    /// A block of the matrix, or of each item.
    ///
    /// # Panics
    /// If a range runs backwards or past the end.
    #[track_caller]
    pub fn slice(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        Self::wrap(block(self.into_raw(), rows, cols))
    }

    /// See [`Ref::row`].
    ///
    /// # Panics
    /// If `i` is out of range.
    #[track_caller]
    pub fn row(self, i: usize) -> View<'a, T, D, K::Column> {
        View::wrap(block(self.into_raw(), i..=i, ..).t())
    }

    /// See [`Ref::col`].
    ///
    /// # Panics
    /// If `j` is out of range.
    #[track_caller]
    pub fn col(self, j: usize) -> View<'a, T, D, K::Column> {
        View::wrap(block(self.into_raw(), .., j..=j))
    }

    /// See [`Ref::diag`].
    pub fn diag(self) -> View<'a, T, D, K::Column> {
        View::wrap(self.into_raw().diagonal())
    }
}

impl<'a, T: Element, D: Device> View<'a, T, D, One> {
    /// The entries in `range`.
    ///
    /// # Panics
    /// If the range runs backwards or past the end.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        Self::wrap(entries(self.into_raw(), range))
    }

    /// See [`Ref::as_col`].
    pub fn as_col(self) -> View<'a, T, D, Two> {
        View::wrap(self.into_raw())
    }

    /// See [`Ref::as_row`].
    pub fn as_row(self) -> View<'a, T, D, Two> {
        self.as_col().t()
    }
}

impl<'a, T: Element, D: Device> View<'a, T, D, Three> {
    /// See [`Ref::item`].
    ///
    /// # Panics
    /// If `k` is out of range.
    #[track_caller]
    pub fn item(self, k: usize) -> View<'a, T, D, Two> {
        View::wrap(items(self.into_raw(), k..=k))
    }

    /// See [`Ref::items`].
    ///
    /// # Panics
    /// If the range runs backwards or past the end.
    #[track_caller]
    pub fn items(self, range: impl RangeBounds<usize>) -> Self {
        Self::wrap(items(self.into_raw(), range))
    }
}
