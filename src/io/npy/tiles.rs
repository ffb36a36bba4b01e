//! Moving a file's entries to their places, in tiles that fit the cache and on all threads.
//!
//! The sizes were chosen by the reading rows of `scripts/peers/compare.py`.

use std::io::Read;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use orthant_core::Scalar;
use rayon::prelude::*;

use super::{BLOCK, Header, read_entries};
use crate::io::ReadOptions;
use crate::io::fault::{Fault, Parsed};
use crate::io::source::{At, Seekable};

/// The most entries of a row in one tile. Each such run costs a system call.
const WIDEST: usize = 4096;
/// The fewest rows in a tile, so that its transpose fills cache lines.
const FEWEST_ROWS: usize = 8;
/// An array of fewer bytes is not worth waking threads for.
const SHARED_FROM: usize = 4 << 20;
/// More parts than threads let the quick threads make up for a slow one.
const PARTS_PER_THREAD: usize = 16;
/// How many bytes ahead of the writes their cache lines are asked for. That halves their time.
const AHEAD: usize = 3072;
const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

pub(in crate::io) enum Input<'a> {
    /// The whole file, of which any thread can read any part.
    File(&'a dyn Seekable),
    /// The data, which can only be read in order.
    Stream(&'a mut dyn Read),
}

/// Fills `to`, which is not empty and has the dimensions `dims`.
pub(super) fn read<T: Scalar>(
    header: &Header,
    from: Input<'_>,
    dims: [usize; 3],
    to: &mut [T],
    options: &ReadOptions,
) -> Parsed<()> {
    assert_eq!(to.len(), dims.iter().product::<usize>());
    let is_file = matches!(from, Input::File(_));
    let widest = if is_file { WIDEST } else { usize::MAX };
    let tiling = Tiling::new(header.fortran, dims, BLOCK / size_of::<T>(), widest);
    let shared = is_file && size_of_val(to) >= SHARED_FROM;
    if shared && !tiling.is_in_order() {
        // A band of rows reaches every page, and threads that fault in the same one all clear it.
        let (head, rest) = to.split_at_mut(to.as_ptr().align_offset(HUGE_PAGE).min(to.len()));
        let huge_pages = rest.par_chunks_mut(HUGE_PAGE / size_of::<T>()).with_max_len(1);
        rayon::iter::once(head).chain(huge_pages).for_each(|pages| {
            pages.chunks_mut(PAGE / size_of::<T>()).for_each(|page| page[0] = T::default());
        });
    }
    let count = tiling.counts().iter().product::<usize>();
    // Parts pass their buffers on, since a fresh one must be faulted in.
    let (spare, done) = (Mutex::new(Vec::new()), Mutex::new(0));
    let target = Target(to.as_mut_ptr());
    let fill = |tiles: Range<usize>, fetch: Fetch<'_, T>| {
        let mut buffer = locked(&spare).pop().unwrap_or_default();
        for tile in tiles {
            // SAFETY: `to` has the tiling's dimensions, and below each tile is in just one range.
            unsafe { tiling.fill(tile, fetch, &mut buffer, &target) }?;
            let mut done = locked(&done);
            *done += 1;
            options.report(*done, count);
        }
        locked(&spare).push(buffer);
        Ok(())
    };
    let file = match from {
        Input::File(file) => file,
        Input::Stream(stream) => {
            let mut bytes = Vec::new();
            return fill(0..count, &mut |_, to| read_entries(header, stream, &mut bytes, to));
        }
    };
    let parts = if shared { count.min(PARTS_PER_THREAD * rayon::current_num_threads()) } else { 1 };
    let part = |n: usize| {
        let mut bytes = Vec::new();
        fill(count * n / parts..count * (n + 1) / parts, &mut |first, to| {
            let at = header.data_start + first as u64 * header.size as u64;
            read_entries(header, &mut At { file, at }, &mut bytes, to)
        })
    };
    if parts == 1 {
        return part(0);
    }
    (0..parts).into_par_iter().with_max_len(1).find_map_first(|n| part(n).err()).map_or(Ok(()), Err)
}

fn locked<V>(mutex: &Mutex<V>) -> MutexGuard<'_, V> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads entries of the file, given the number of the first.
type Fetch<'a, T> = &'a mut dyn FnMut(usize, &mut [T]) -> Parsed<()>;

/// The array that is being filled. Tiles interleave in it, so it cannot be split into slices.
struct Target<T>(*mut T);

// SAFETY: threads write different tiles, which share no entry.
unsafe impl<T: Send> Sync for Target<T> {}

/// The file as layers of rows. In the array, the entries of one of its columns are neighbours.
struct Tiling {
    /// The layers, rows and columns of the file, and of a whole tile.
    lens: [usize; 3],
    tile: [usize; 3],
    /// How far apart layers lie in the array, and columns.
    layer_stride: usize,
    col_stride: usize,
}

impl Tiling {
    /// Tiles of about `room` entries. Unless `widest` cuts the rows, they are in the file's order.
    fn new(fortran: bool, [items, rows, cols]: [usize; 3], room: usize, widest: usize) -> Self {
        let (lens, layer_stride, col_stride) = match fortran {
            true if items > 1 => ([cols, rows, items], rows, rows * cols),
            false if rows > 1 && cols > 1 => ([items, rows, cols], rows * cols, rows),
            _ => ([1, items * rows * cols, 1], 0, 0),
        };
        let width = lens[2].div_ceil(lens[2].div_ceil(widest));
        let height = (room / width).max(FEWEST_ROWS).min(lens[1]);
        let depth = if height < lens[1] { 1 } else { (room / (width * height)).clamp(1, lens[0]) };
        Self { lens, tile: [depth, height, width], layer_stride, col_stride }
    }

    fn is_in_order(&self) -> bool {
        self.lens[2] == 1
    }

    fn counts(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.lens[axis].div_ceil(self.tile[axis]))
    }

    /// Reads the tile with this number, by way of `buffer` if it must be transposed.
    ///
    /// # Safety
    /// `to` has the tiling's dimensions, the tile exists, and nothing else uses its entries.
    unsafe fn fill<T: Scalar>(
        &self,
        number: usize,
        fetch: Fetch<'_, T>,
        buffer: &mut Vec<T>,
        to: &Target<T>,
    ) -> Parsed<()> {
        let ([_, down, across], [_, rows, cols]) = (self.counts(), self.lens);
        let index = [number / down / across, number % down, number / down % across];
        let start @ [layer, top, left] = [0, 1, 2].map(|axis| index[axis] * self.tile[axis]);
        let [depth, height, width] =
            [0, 1, 2].map(|axis| self.tile[axis].min(self.lens[axis] - start[axis]));
        let first = (layer * rows + top) * cols + left;
        let to = to.0.wrapping_add(layer * self.layer_stride + top + left * self.col_stride);
        if self.is_in_order() {
            // SAFETY: the tile is these entries, which are initialised.
            return fetch(first, unsafe { std::slice::from_raw_parts_mut(to, height) });
        }
        let len = depth * height * width;
        let reserved = buffer.try_reserve_exact(len.saturating_sub(buffer.len()));
        reserved.map_err(|_| Fault::new("the array does not fit in memory"))?;
        buffer.resize(len.max(buffer.len()), T::default());
        let buffer = &mut buffer[..len];
        // A tile of several layers has all their rows, so its rows are evenly spaced in the file.
        for (row, run) in buffer.chunks_mut(if width == cols { len } else { width }).enumerate() {
            fetch(first + row * cols, run)?;
        }
        for (k, layer) in buffer.chunks(height * width).enumerate() {
            // SAFETY: these are the columns of one layer of the tile.
            unsafe { transpose(layer, width, to.add(k * self.layer_stride), self.col_stride) };
        }
        Ok(())
    }
}

/// Copies the columns of `from`, whose rows have `width` entries. The engines' copy suits a target
/// in the cache, and this one a source.
///
/// # Safety
/// The columns can be written at `to`, `stride` apart.
unsafe fn transpose<T: Copy>(from: &[T], width: usize, to: *mut T, stride: usize) {
    let (height, line) = (from.len() / width, CACHE_LINE / size_of::<T>());
    let (ahead, whole) = (AHEAD.div_ceil(height * size_of::<T>()), height / line * line);
    for col in 0..width {
        let (column, later) = (to.wrapping_add(col * stride), (col + ahead).min(width - 1));
        let later = to.wrapping_add(later * stride);
        // SAFETY: the row and the column lie in both arrays.
        let copy = |row| unsafe { column.add(row).write(*from.get_unchecked(row * width + col)) };
        for top in (0..whole).step_by(line) {
            prefetch(later.wrapping_add(top));
            (0..line).for_each(|row| copy(top + row));
        }
        prefetch(later.wrapping_add(whole.min(height - 1)));
        prefetch(later.wrapping_add(height - 1));
        (whole..height).for_each(copy);
    }
}

#[inline(always)]
fn prefetch<T>(_entry: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch never faults, and every x86-64 has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_entry.cast());
    }
}
