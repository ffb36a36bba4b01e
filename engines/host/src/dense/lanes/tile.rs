//! The same matrix of several items, transposed so that each entry is a register.

use std::mem::MaybeUninit;

use bytemuck::Zeroable;
use orthant_core::{Operand, Region};
use pulp::{Simd, WithSimd};

use super::SIDE;
use super::group::Group;
use super::number::{Number, Reals};
use crate::dense::simd::square::{each_register, transpose};
use crate::dense::simd::{MOST_LANES, Vector};
use crate::kernels::simd::stream;

/// The directions of [`Tile::copy`].
pub(super) const IN: bool = false;
pub(super) const OUT: bool = true;

/// Room for three complex matrices, in which no register crosses a cache line.
#[repr(C, align(64))]
pub(super) struct Room<T: Vector, S: Simd>(MaybeUninit<[Reals<T, S>; 6 * SIDE * SIDE]>);

impl<T: Vector, S: Simd> Room<T, S> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(MaybeUninit::uninit())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tile<T: Vector, S: Simd> {
    s: S,
    ptr: *mut Reals<T, S>,
    pub(super) rows: usize,
}

impl<T: Vector, S: Simd> Tile<T, S> {
    const PARTS: usize = if T::IS_COMPLEX { 2 } else { 1 };

    #[inline(always)]
    pub(super) fn new(s: S, room: &mut Room<T, S>, rows: usize) -> Self {
        Self { s, ptr: room.0.as_mut_ptr().cast(), rows }
    }

    /// The tile of `rows` rows that follows the first `cols` columns.
    #[inline(always)]
    pub(super) fn after(self, cols: usize, rows: usize) -> Self {
        Self { ptr: self.entry(0, cols), rows, ..self }
    }

    #[inline(always)]
    pub(super) fn real(self, x: f64) -> Number<T, S> {
        Number::real(self.s, x)
    }

    #[inline(always)]
    fn entry(self, i: usize, j: usize) -> *mut Reals<T, S> {
        let column = self.ptr.wrapping_add(j.wrapping_mul(self.rows).wrapping_mul(Self::PARTS));
        column.wrapping_add(i.wrapping_mul(Self::PARTS))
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

    /// As [`set`](Self::set), for a number that keeps some lanes of the entry. The compiler would
    /// use a masked store, which with AVX2 takes AMD's cores many times as long.
    #[inline(always)]
    pub(super) unsafe fn set_whole(self, i: usize, j: usize, x: Number<T, S>) {
        let to = self.entry(i, j);
        // SAFETY: the caller vouches for the entry.
        unsafe {
            if const { size_of::<Reals<T, S>>() != 32 } {
                return self.set(i, j, x);
            }
            to.write_volatile(x.re);
            if T::IS_COMPLEX {
                to.add(1).write_volatile(x.im);
            }
        }
    }

    /// As [`copy`](Self::copy) for all of a square tile of a known `ORDER`, with no loops or tests
    /// left if the group's items are packed.
    #[inline(always)]
    pub(super) unsafe fn copy_all<const WRITE: bool, const ORDER: usize>(
        self,
        x: &Operand,
        group: Group,
    ) {
        let len = ORDER * ORDER * Self::PARTS;
        let transfer = Transfer::<T, S, WRITE> { tile: self, x, region: Region::All, group };
        // SAFETY: the contracts are the same, and each run is an item.
        unsafe {
            match group
                .packed_starts::<T>(x, ORDER)
                .filter(|_| !x.conj && len >= T::Part::lanes::<S>())
            {
                Some(starts) => transfer.run(self.ptr, &starts, 0, len),
                None => self.copy::<WRITE>(x, Region::All, group),
            }
        }
    }

    /// Reads a region of the group's items, or with [`OUT`] writes it.
    ///
    /// # Safety
    /// The operand holds `T`, has the tile's rows and fits its room, and allows that access.
    #[inline(always)]
    pub(super) unsafe fn copy<const WRITE: bool>(self, x: &Operand, region: Region, group: Group) {
        let transfer = Transfer::<T, S, WRITE> { tile: self, x, region, group };
        // A function of its own, since each kernel has several copies.
        if S::IS_SCALAR { transfer.with_simd(self.s) } else { transfer.apart() }
    }
}

/// The arguments of [`Tile::copy`], which keep its contract.
struct Transfer<'a, T: Vector, S: Simd, const WRITE: bool> {
    tile: Tile<T, S>,
    x: &'a Operand,
    region: Region,
    group: Group,
}

impl<T: Vector, S: Simd, const WRITE: bool> WithSimd for Transfer<'_, T, S, WRITE> {
    type Output = ();

    #[inline(always)]
    fn with_simd<Same: Simd>(self, _: Same) {
        let Self { tile, x, region, group } = self;
        let starts = group.starts::<T>(x);
        let by_columns = !S::IS_SCALAR && x.row_stride == 1;
        let flat = by_columns && region == Region::All && x.col_stride == x.rows as isize;
        // SAFETY: each run lies in the region, which the caller of `copy` vouches for.
        unsafe {
            for j in 0..if flat { 1 } else { x.cols } {
                let rows = if flat { 0..x.rows * x.cols } else { region.rows_in(j, x.rows) };
                let column = (j as isize).wrapping_mul(x.col_stride);
                if by_columns && rows.len() > 2 {
                    let (held, len) = (tile.entry(rows.start, j), rows.len() * Tile::<T, S>::PARTS);
                    self.run(held, &starts, column + rows.start as isize, len);
                    continue;
                }
                for i in rows {
                    let offset = column.wrapping_add((i as isize).wrapping_mul(x.row_stride));
                    self.single(tile.entry(i, j), &starts, offset);
                }
            }
            for j in 0..if T::IS_COMPLEX && x.conj && !WRITE { x.cols } else { 0 } {
                for i in region.rows_in(j, x.rows) {
                    tile.set(i, j, tile.get(i, j).conj());
                }
            }
        }
    }
}

impl<T: Vector, S: Simd, const WRITE: bool> Transfer<'_, T, S, WRITE> {
    #[inline(never)]
    fn apart(self) {
        self.tile.s.vectorize(self);
    }

    /// # Safety
    /// The entry at `offset` from each start allows the access, and so does `held`.
    #[inline(always)]
    unsafe fn single(&self, held: *mut Reals<T, S>, starts: &[*mut T; MOST_LANES], offset: isize) {
        for part in 0..Tile::<T, S>::PARTS {
            // SAFETY: the caller vouches for both ends.
            unsafe {
                let mut register = if WRITE { *held.add(part) } else { Zeroable::zeroed() };
                let lanes: &mut [T::Part] =
                    bytemuck::cast_slice_mut(std::slice::from_mut(&mut register));
                for (value, start) in lanes.iter_mut().zip(starts) {
                    let entry = start.wrapping_offset(offset).cast::<T::Part>().wrapping_add(part);
                    if WRITE { *entry = *value } else { *value = *entry }
                }
                if !WRITE {
                    *held.add(part) = register;
                }
            }
        }
    }

    /// # Safety
    /// As for [`single`](Self::single), for `len` real numbers side by side.
    #[inline(always)]
    unsafe fn run(
        &self,
        held: *mut Reals<T, S>,
        starts: &[*mut T; MOST_LANES],
        offset: isize,
        len: usize,
    ) {
        let lanes = T::Part::lanes::<S>();
        // SAFETY: the squares lie inside the run.
        unsafe {
            if len < lanes {
                return self.square::<true>(held, starts, offset, 0, len);
            }
            for square in 0..len.div_ceil(lanes) {
                // The last square overlaps the one before it, instead of being ragged.
                let at = square.wrapping_mul(lanes).min(len - lanes);
                self.square::<false>(held.wrapping_add(at), starts, offset, at, lanes);
            }
        }
    }

    /// # Safety
    /// As for [`run`](Self::run), for the `len` numbers from `at` on. They fill a register unless
    /// `SHORT`.
    #[inline(always)]
    unsafe fn square<const SHORT: bool>(
        &self,
        held: *mut Reals<T, S>,
        starts: &[*mut T; MOST_LANES],
        offset: isize,
        at: usize,
        len: usize,
    ) {
        let (s, mut x) = (self.tile.s, [Reals::<T, S>::zeroed(); MOST_LANES]);
        let mask = T::Part::first(s, len);
        // SAFETY: the caller vouches for both ends, and the mask ends with them.
        unsafe {
            each_register!(k in size_of::<Reals<T, S>>() / size_of::<T::Part>() => {
                let from = starts[k].wrapping_offset(offset).cast::<T::Part>().wrapping_add(at);
                if const { !WRITE } {
                    x[k] = if const { SHORT } { T::Part::load_some(s, mask, from) } else { T::Part::load(s, from) };
                } else if k < len {
                    x[k] = *held.wrapping_add(k);
                }
            });
            transpose::<T::Part, _>(&mut x);
            each_register!(k in size_of::<Reals<T, S>>() / size_of::<T::Part>() => {
                let to = starts[k].wrapping_offset(offset).cast::<T::Part>().wrapping_add(at);
                if const { WRITE && SHORT } {
                    T::Part::store_some(s, mask, to, x[k]);
                } else if const { WRITE } && self.group.streams {
                    stream::<T::Part, S>(s, to, x[k]);
                } else if const { WRITE } {
                    T::Part::store(s, to, x[k]);
                } else if k < len {
                    *held.wrapping_add(k) = x[k];
                }
            });
        }
    }
}
