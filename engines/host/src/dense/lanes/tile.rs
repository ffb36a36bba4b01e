//! The same matrix of several items, transposed so that each entry is a register.

use std::mem::MaybeUninit;

use bytemuck::Zeroable;
use orthant_core::{Operand, Real, Region};
use pulp::Simd;

use super::number::{Number, Reals};
use super::{MOST, SIDE};
use crate::dense::simd::Vector;

/// Room for a complex matrix with one column to spare.
pub(super) type Room<T, S> = MaybeUninit<[Reals<T, S>; 2 * SIDE * (SIDE + 1)]>;

/// The items in the lanes. Lanes beyond the end of the batch repeat its last item.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) first: usize,
    pub(super) items: usize,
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

    /// Writes a whole number from each lane to row `row` of a column of indices.
    ///
    /// # Safety
    /// `to` is an output of indices with that row.
    #[inline(always)]
    pub(super) unsafe fn report<T: Vector, S: Simd>(
        self,
        to: &Operand,
        row: usize,
        x: Number<T, S>,
    ) {
        let values: &[T::Part] = bytemuck::cast_slice(std::slice::from_ref(&x.re));
        let mut to_lane = to.address(self.first, row, 0).cast::<usize>();
        for value in values.iter().take(self.items - self.first) {
            // SAFETY: the item exists, and the value is a small whole number.
            unsafe { *to_lane = value.to_f64().to_int_unchecked::<i32>() as usize };
            to_lane = to_lane.wrapping_offset(to.item_stride);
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

    /// Reads a region of the group's items, or with `OUT` writes it.
    ///
    /// # Safety
    /// The operand holds `T`, has the tile's rows and fits its room, and allows that access.
    #[inline(always)]
    pub(super) unsafe fn copy<const OUT: bool>(self, x: &Operand, region: Region, group: Group) {
        let lanes = T::Part::lanes::<S>();
        let offsets = group.offsets(x, lanes);
        for j in 0..x.cols {
            let column = x.ptr.cast::<T>().wrapping_offset((j as isize).wrapping_mul(x.col_stride));
            for i in region.rows_in(j, x.rows) {
                let entry = column.wrapping_offset((i as isize).wrapping_mul(x.row_stride));
                let held = self.entry(i, j).cast::<T::Part>();
                // SAFETY: the caller vouches for the region of each item, and for the room.
                unsafe {
                    for (lane, &offset) in offsets.iter().enumerate().take(lanes) {
                        for part in 0..Self::PARTS {
                            let outer = entry.wrapping_offset(offset).cast::<T::Part>().add(part);
                            let inner = held.add(part * lanes + lane);
                            if OUT { *outer = *inner } else { *inner = *outer }
                        }
                    }
                    if !OUT && T::IS_COMPLEX && x.conj {
                        self.set(i, j, self.get(i, j).conj());
                    }
                }
            }
        }
    }
}
