//! The items that share the registers.

use orthant_core::{Operand, Real};
use pulp::Simd;

use super::number::Number;
use crate::dense::simd::{MOST_LANES, Vector, prefetch};

/// The items in the lanes. Lanes beyond the end of the batch repeat its last item.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) first: usize,
    items: usize,
    lanes: usize,
    /// Whether results pass the caches by.
    pub(super) streams: bool,
}

#[inline(always)]
pub(super) fn groups<T: Vector, S: Simd>(x: &Operand) -> impl Iterator<Item = Group> {
    let (items, lanes) = (x.items, T::Part::lanes::<S>());
    (0..items.div_ceil(lanes)).map(move |i| Group {
        first: i * lanes,
        items,
        lanes,
        streams: false,
    })
}

impl Group {
    /// Whether each lane has an item of its own.
    #[inline(always)]
    pub(super) fn is_full(self) -> bool {
        self.first + self.lanes <= self.items
    }

    /// The first entry of each lane's item.
    #[inline(always)]
    pub(super) fn starts<T>(self, x: &Operand) -> [*mut T; MOST_LANES] {
        let mut starts = [x.ptr.cast::<T>(); MOST_LANES];
        for (lane, start) in starts.iter_mut().enumerate().take(self.lanes) {
            let item = self.first.wrapping_add(lane).min(self.items.wrapping_sub(1));
            *start = start.wrapping_offset((item as isize).wrapping_mul(x.item_stride));
        }
        starts
    }

    /// The same by a constant step, if the group is full and its items are packed squares of `order`.
    #[inline(always)]
    pub(super) fn packed_starts<T>(
        self,
        x: &Operand,
        order: usize,
    ) -> Option<[*mut T; MOST_LANES]> {
        let len = order * order;
        let first = x.ptr.cast::<T>().wrapping_add(self.first * len);
        // Compared as arrays, the strides would pass through memory and stall the loop.
        let packed =
            (x.row_stride, x.col_stride, x.item_stride) == (1, order as isize, len as isize);
        (packed && self.is_full())
            .then(|| std::array::from_fn(|lane| first.wrapping_add(lane * len)))
    }

    /// Asks for one of `x.cols` parts of a later group's items, if they are packed with `rows`
    /// rows. Doing so at each step lets memory work while the arithmetic does.
    #[inline(always)]
    pub(super) fn fetch_next<T>(self, x: &Operand, rows: usize, part: usize) {
        let len = self.lanes * rows;
        if self.lanes > 1 && x.item_stride == (rows * x.cols) as isize {
            let next = (self.first + 2 * self.lanes) * rows * x.cols;
            prefetch(x.ptr.cast::<T>().wrapping_add(next + part * len), len * size_of::<T>());
        }
    }

    /// Writes the real part of each lane to row `i` of its item.
    ///
    /// # Safety
    /// `to` is a packed column of `U` for each item, with that row.
    #[inline(always)]
    pub(super) unsafe fn report<T: Vector, S: Simd, U>(
        self,
        to: &Operand,
        i: usize,
        x: Number<T, S>,
        convert: impl Fn(f64) -> U,
    ) {
        let values: &[T::Part] = bytemuck::cast_slice(std::slice::from_ref(&x.re));
        let (rows, count) = (to.rows, self.items - self.first);
        let mut to = to.ptr.cast::<U>().wrapping_add(self.first * rows + i);
        for (lane, value) in values.iter().enumerate() {
            if lane < count {
                // SAFETY: the item and the row exist.
                unsafe { *to = convert(value.to_f64()) };
            }
            to = to.wrapping_add(rows);
        }
    }

    /// The same for an `Index`.
    ///
    /// # Safety
    /// As for [`report`](Self::report), and the lanes hold small whole numbers.
    #[inline(always)]
    pub(super) unsafe fn report_index<T: Vector, S: Simd>(
        self,
        to: &Operand,
        i: usize,
        x: Number<T, S>,
    ) {
        // SAFETY: the contracts are the same.
        unsafe { self.report(to, i, x, |x| x.to_int_unchecked::<i32>() as usize) }
    }
}
