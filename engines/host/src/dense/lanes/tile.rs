//! The same matrix of several items, transposed so that each entry is a register.

use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::Zeroable;
use orthant_core::{Operand, Real, Region};
use pulp::Simd;

use super::number::{Number, Reals};
use super::{MOST, SIDE};
use crate::dense::simd::Vector;

/// The directions of [`Tile::copy`].
pub(super) const IN: bool = false;
pub(super) const OUT: bool = true;

/// For each lane, the row of its item that lies in each row of a tile.
pub(super) type Order = [[u8; SIDE]; MOST];

/// Room for a complex matrix.
pub(super) type Room<T, S> = MaybeUninit<[Reals<T, S>; 2 * SIDE * SIDE]>;

/// The items in the lanes. Lanes beyond the end of the batch repeat its last item.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) first: usize,
    pub(super) items: usize,
}

#[inline(always)]
pub(super) fn groups<T: Vector, S: Simd>(x: &Operand) -> impl Iterator<Item = Group> {
    let (items, lanes) = (x.items, T::Part::lanes::<S>());
    (0..items.div_ceil(lanes)).map(move |i| Group { first: i * lanes, items })
}

impl Group {
    #[inline(always)]
    fn offsets(self, x: &Operand, lanes: usize) -> [isize; MOST] {
        let mut offsets = [0; MOST];
        for (lane, offset) in offsets.iter_mut().enumerate().take(lanes) {
            *offset =
                ((self.first + lane).min(self.items - 1) as isize).wrapping_mul(x.item_stride);
        }
        offsets
    }

    /// Writes the order of each item's rows.
    ///
    /// # Safety
    /// `to` is a packed output with an index for each row.
    #[inline(always)]
    pub(super) unsafe fn report_order(self, to: &Operand, order: &[[u8; SIDE]]) {
        for (item, rows) in (self.first..self.items).zip(order) {
            for (i, &row) in rows.iter().enumerate().take(to.rows) {
                // SAFETY: the item and the row exist.
                unsafe { *to.ptr.cast::<usize>().add(item * to.rows + i) = row.into() };
            }
        }
    }

    /// Writes a whole number from each lane.
    ///
    /// # Safety
    /// `to` is a packed output with an index for each item.
    #[inline(always)]
    pub(super) unsafe fn report<T: Vector, S: Simd>(self, to: &Operand, x: Number<T, S>) {
        let values: &[T::Part] = bytemuck::cast_slice(std::slice::from_ref(&x.re));
        for (item, value) in (self.first..self.items).zip(values) {
            // SAFETY: the item exists, and the value is a small whole number.
            unsafe {
                *to.ptr.cast::<usize>().add(item) =
                    value.to_f64().to_int_unchecked::<i32>() as usize
            };
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tile<T: Vector, S: Simd> {
    s: S,
    ptr: *mut Reals<T, S>,
    rows: usize,
}

impl<T: Vector, S: Simd> Tile<T, S> {
    const PARTS: usize = if T::IS_COMPLEX { 2 } else { 1 };

    #[inline(always)]
    pub(super) fn new(s: S, room: &mut Room<T, S>, rows: usize) -> Self {
        Self { s, ptr: room.as_mut_ptr().cast(), rows }
    }

    #[inline(always)]
    fn entry(self, i: usize, j: usize) -> *mut Reals<T, S> {
        self.ptr.wrapping_add((i + j * self.rows) * Self::PARTS)
    }

    /// # Safety
    /// The entry has been written, and the room still exists.
    #[inline(always)]
    pub(super) unsafe fn get(self, i: usize, j: usize) -> Number<T, S> {
        let from = self.entry(i, j);
        // SAFETY: the caller vouches for the entry.
        unsafe {
            Number::new(
                self.s,
                *from,
                if T::IS_COMPLEX { *from.add(1) } else { Zeroable::zeroed() },
            )
        }
    }

    /// # Safety
    /// The entry lies inside the room, which still exists.
    #[inline(always)]
    pub(super) unsafe fn set(self, i: usize, j: usize, x: Number<T, S>) {
        let to = self.entry(i, j);
        // SAFETY: the caller vouches for the entry.
        unsafe {
            *to = x.re;
            if T::IS_COMPLEX {
                *to.add(1) = x.im;
            }
        }
    }

    /// Swaps row `row` of each item with the row that `others` gives for it, in the first `cols`
    /// columns and in `order`.
    ///
    /// # Safety
    /// Those columns have been written, and `others` holds rows of the tile.
    #[inline(always)]
    pub(super) unsafe fn swap_rows(
        self,
        row: usize,
        others: Number<T, S>,
        cols: usize,
        order: &mut Order,
    ) {
        let (lanes, first) = (T::Part::lanes::<S>(), self.ptr.cast::<T::Part>());
        let others: &[T::Part] = bytemuck::cast_slice(std::slice::from_ref(&others.re));
        let step = Self::PARTS * lanes;
        // SAFETY: the caller vouches for the rows and columns.
        unsafe {
            let mut places = [0; MOST];
            for (lane, other) in others.iter().enumerate() {
                let other = other.to_f64().to_int_unchecked::<i32>() as usize % SIDE;
                places[lane] = other * step + lane;
                order[lane].swap(row % SIDE, other);
            }
            for j in 0..cols {
                for part in 0..Self::PARTS {
                    let column = first.add(j * self.rows * step + part * lanes);
                    for (lane, &place) in places.iter().enumerate().take(lanes) {
                        std::ptr::swap(column.add(row * step + lane), column.add(place));
                    }
                }
            }
        }
    }

    /// Sets an entry from the address that `from` gives for each lane.
    #[inline(always)]
    unsafe fn gather(self, i: usize, j: usize, from: impl Fn(usize) -> *const T) {
        for part in 0..Self::PARTS {
            let mut held = Reals::<T, S>::zeroed();
            let lanes: &mut [T::Part] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut held));
            // SAFETY: the caller vouches for the addresses, and for the room.
            unsafe {
                for (lane, value) in lanes.iter_mut().enumerate() {
                    *value = *from(lane).cast::<T::Part>().add(part);
                }
                *self.entry(i, j).add(part) = held;
            }
        }
    }

    /// Reads column `j` of the group's items, each with its rows in its own order.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy); the operand is column-major, and `order` holds its rows.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    pub(super) unsafe fn read_in_order(self, x: &Operand, j: usize, order: &Order, group: Group) {
        let lanes = T::Part::lanes::<S>();
        let offsets = group.offsets(x, lanes);
        let column = x.ptr.cast::<T>().wrapping_offset((j as isize).wrapping_mul(x.col_stride));
        prefetch(column, x, 0..x.rows, &offsets[..lanes]);
        for i in 0..x.rows.min(SIDE) {
            let from = |lane: usize| {
                column.wrapping_offset(offsets[lane] + isize::from(order[lane][i])).cast_const()
            };
            // SAFETY: the caller vouches for the column of each item, and for the room.
            unsafe { self.gather(i, j, from) };
        }
    }

    /// Reads a region of the group's items, or with [`OUT`] writes it.
    ///
    /// # Safety
    /// The operand holds `T`, has the tile's rows and fits its room, and allows that access.
    #[inline(always)]
    pub(super) unsafe fn copy<const WRITE: bool>(self, x: &Operand, region: Region, group: Group) {
        let lanes = T::Part::lanes::<S>();
        let offsets = group.offsets(x, lanes);
        for j in 0..x.cols {
            let column = x.ptr.cast::<T>().wrapping_offset((j as isize).wrapping_mul(x.col_stride));
            if !WRITE {
                prefetch(column, x, region.rows_in(j, x.rows), &offsets[..lanes]);
            }
            for i in region.rows_in(j, x.rows) {
                let entry = column.wrapping_offset((i as isize).wrapping_mul(x.row_stride));
                // SAFETY: the caller vouches for the region of each item, and for the room.
                unsafe {
                    if !WRITE {
                        self.gather(i, j, |lane| entry.wrapping_offset(offsets[lane]));
                        if T::IS_COMPLEX && x.conj {
                            self.set(i, j, self.get(i, j).conj());
                        }
                        continue;
                    }
                    let held = self.entry(i, j).cast::<T::Part>();
                    for (lane, &offset) in offsets.iter().enumerate().take(lanes) {
                        let to = entry.wrapping_offset(offset).cast::<T::Part>();
                        for part in 0..Self::PARTS {
                            *to.add(part) = *held.add(part * lanes + lane);
                        }
                    }
                }
            }
        }
    }
}

/// Asks for the cache lines of one column of later items. The processor cannot foresee a pattern
/// that jumps between items.
#[inline(always)]
fn prefetch<T>(column: *const T, x: &Operand, rows: Range<usize>, offsets: &[isize]) {
    if offsets.len() == 1 {
        return;
    }
    let column = column.wrapping_offset(x.item_stride.wrapping_mul(2 * offsets.len() as isize));
    let mut i = rows.start;
    while i < rows.end {
        let entry = column.wrapping_offset((i as isize).wrapping_mul(x.row_stride));
        for _line in offsets.iter().map(|&offset| entry.wrapping_offset(offset)) {
            #[cfg(all(target_arch = "x86_64", not(miri)))]
            // SAFETY: a prefetch reads nothing, and every x86-64 processor has it.
            unsafe {
                std::arch::x86_64::_mm_prefetch(_line.cast(), std::arch::x86_64::_MM_HINT_T1);
            }
        }
        i += 64 / size_of::<T>();
    }
}
