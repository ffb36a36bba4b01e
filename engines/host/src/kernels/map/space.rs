//! The order in which a map visits its entries, and how they are cut into tiles.

use std::array;
use std::ops::Range;

use orthant_core::call::{Map, Op, Over, Reduce};
use orthant_core::{Operand, Region};

use crate::kernels::strided::{Strided, offset};

/// Fewer entries than this in a row do not fill the vector loops of a reduction.
const SHORT: usize = 16;

/// Columns this long are tiles by themselves, so that they are read in place whatever lies between.
const LONG: usize = 128;

/// A tile's extent along the axis in which a transposed input is contiguous.
const ACROSS: usize = 16;

/// A box of entries that are computed together. Its values are packed, the first axis fastest.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub start: [usize; 3],
    pub len: [usize; 3],
}

impl Tile {
    pub const FIRST_ENTRY: Self = Self { start: [0; 3], len: [1; 3] };

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.len[0] * self.len[1] * self.len[2]
    }
}

/// The rows, columns and items of a map, reordered from the innermost axis to the outermost, and
/// merged where all strides allow. Axes of length 1 come last, unless there is a region.
pub(super) struct Space {
    /// Which of row, column and item each axis walks along.
    order: [usize; 3],
    pub len: [usize; 3],
    /// The lengths of a whole tile.
    pub extent: [usize; 3],
    pub reduced: [bool; 3],
    /// Whether the reduced axes come before the others.
    pub reduces_runs: bool,
    /// In terms of the first two axes.
    pub region: Region,
}

/// How what `op` reads moves with the row, the column and the item.
#[inline(always)]
pub(super) fn strides_of(map: &Map<'_>, op: Op) -> Option<[isize; 3]> {
    match op {
        Op::Load(i) => Some(Strided::of(&map.inputs[usize::from(i)]).strides),
        Op::Gather { input, .. } => Some([0, 0, map.inputs[usize::from(input)].item_stride]),
        Op::Row => Some([1, 0, 0]),
        Op::Col => Some([0, 1, 0]),
        Op::Item => Some([0, 0, 1]),
        _ => None,
    }
}

/// How the output moves with the row, the column and the item.
#[inline(always)]
pub(super) fn out_strides(map: &Map<'_>) -> [isize; 3] {
    let out = &map.out;
    match map.reduce {
        None => Strided::of(out).strides,
        Some((_, Over::Item)) => [0, 0, out.item_stride],
        Some((_, Over::EachRow)) => [out.row_stride, 0, out.item_stride],
        Some((_, Over::EachCol)) => [0, out.row_stride, out.item_stride],
    }
}

pub(super) fn loads<'a>(map: &'a Map<'_>) -> impl Iterator<Item = &'a Operand> {
    map.steps.iter().filter_map(|step| match step.op {
        Op::Load(i) => Some(&map.inputs[usize::from(i)]),
        _ => None,
    })
}

fn finds_positions(map: &Map<'_>) -> bool {
    matches!(map.reduce, Some((Reduce::ArgMin | Reduce::ArgMax, _)))
}

#[inline(always)]
fn sorted_by<K: Ord + Copy>(keys: [K; 3]) -> [usize; 3] {
    let mut order = [0, 1, 2];
    for i in [0, 1, 0] {
        if keys[order[i + 1]] < keys[order[i]] {
            order.swap(i, i + 1);
        }
    }
    order
}

impl Space {
    /// The space of `map`, as one tile.
    #[inline(always)]
    pub fn new(map: &Map<'_>) -> Self {
        let [items, rows, cols] = map.dims;
        let packed = [1, rows as isize, rows.wrapping_mul(cols) as isize];
        let is_packed = |s: [isize; 3]| {
            s[0] == 1 && (cols == 1 || s[1] == packed[1]) && (items == 1 || s[2] == packed[2])
        };
        let reduces = map.reduce.is_some();
        let is_one_run = match map.reduce {
            Some((_, over)) => over == Over::Item && items == 1,
            None => map.region == Region::All && is_packed(out_strides(map)),
        };
        // The usual case, for which the search for an order would cost more than a small map.
        if is_one_run && map.steps.iter().all(|step| strides_of(map, step.op).is_none_or(is_packed))
        {
            let len = [rows.saturating_mul(cols).saturating_mul(items), 1, 1];
            let (order, reduced, region) = ([0, 1, 2], [reduces, reduces, false], Region::All);
            return Self { order, len, extent: len, reduced, reduces_runs: reduces, region };
        }
        Self::ordered(map)
    }

    #[inline(never)]
    fn ordered(map: &Map<'_>) -> Self {
        let [items, rows, cols] = map.dims;
        let dims = [rows, cols, items];
        let mut space = Self {
            order: [0, 1, 2],
            len: dims,
            extent: dims,
            reduced: [false; 3],
            reduces_runs: false,
            region: map.region,
        };
        let costs = out_strides(map).map(isize::unsigned_abs);
        if let Some((_, over)) = map.reduce {
            space.order_reduction(map, over);
        } else if map.region == Region::All {
            let key = |a: usize| if dims[a] == 1 { usize::MAX } else { costs[a] };
            space.reorder(sorted_by([key(0), key(1), key(2)]));
        } else if cols > 1 && (rows == 1 || costs[1] < costs[0]) {
            space.reorder([1, 0, 2]);
            space.region = map.region.transposed();
        }
        if map.region == Region::All {
            space.merge(map);
        }
        space.extent = space.len;
        space
    }

    #[inline(always)]
    fn reorder(&mut self, order: [usize; 3]) {
        self.order = order.map(|a| self.order[a]);
        self.len = order.map(|a| self.len[a]);
        self.reduced = order.map(|a| self.reduced[a]);
    }

    /// Follows the inputs through memory, unless that leaves the inner loops short.
    fn order_reduction(&mut self, map: &Map<'_>, over: Over) {
        self.reduced = [over != Over::EachRow, over != Over::EachCol, false];
        let mut costs = [0_usize; 3];
        for input in loads(map) {
            for (cost, stride) in costs.iter_mut().zip(Strided::of(input).strides) {
                *cost = cost.saturating_add(stride.unsigned_abs());
            }
        }
        let least = |reduced: bool| {
            let axes = (0..3).filter(|&a| self.reduced[a] == reduced && self.len[a] > 1);
            axes.map(|a| costs[a]).min()
        };
        let (values, results) = (self.count(self.len, true), self.count(self.len, false));
        self.reduces_runs = results < SHORT || (values >= SHORT && least(true) <= least(false));
        let key = |a: usize| {
            // Positions count down the columns, so the rows stay inside them.
            let cost = if self.reduced[a] && finds_positions(map) { 0 } else { costs[a] };
            (self.len[a] == 1, self.reduced[a] != self.reduces_runs, cost)
        };
        self.reorder(sorted_by([key(0), key(1), key(2)]));
    }

    #[inline(always)]
    fn merge(&mut self, map: &Map<'_>) {
        if self.len[1] == 1 {
            return;
        }
        let continues = |strides: [isize; 3]| {
            let s = self.along(strides);
            [0, 1].map(|a| s[a].wrapping_mul(self.len[a] as isize) == s[a + 1])
        };
        let mut joins = continues(out_strides(map));
        for strides in map.steps.iter().filter_map(|step| strides_of(map, step.op)) {
            let also = continues(strides);
            joins = [joins[0] & also[0], joins[1] & also[1]];
        }
        if joins[1] && self.reduced[1] == self.reduced[2] {
            self.len = [self.len[0], self.len[1].saturating_mul(self.len[2]), 1];
        }
        if joins[0] && self.reduced[0] == self.reduced[1] {
            self.len = [self.len[0].saturating_mul(self.len[1]), 1, self.len[2]];
            self.reorder([0, 2, 1]);
        }
    }

    /// The outer axis along which some input is closer to contiguous than along the first.
    pub fn crossing_axis(&self, map: &Map<'_>) -> Option<usize> {
        // The positions in a tile must follow each other.
        if finds_positions(map)
            && (0..3).filter(|&a| self.reduced[a] && self.len[a] > 1).count() > 1
        {
            return None;
        }
        loads(map).find_map(|input| {
            let s = self.along(Strided::of(input).strides).map(isize::unsigned_abs);
            (1..3).filter(|&a| self.len[a] > 1 && s[a] != 0 && s[a] < s[0]).min_by_key(|&a| s[a])
        })
    }

    /// Makes the tiles hold at most `most` entries, which is at least [`ACROSS`].
    pub fn cut(&mut self, map: &Map<'_>, most: usize) {
        let len = self.len;
        let crossing = self.crossing_axis(map);
        if crossing.is_none() && len[0] >= LONG {
            self.extent = [len[0].min(most), 1, 1];
            return;
        }
        let across = crossing.map_or(1, |axis| len[axis].min(ACROSS.max(most.isqrt())));
        let first = len[0].min(most / across);
        let second = len[1].min(most / first / if crossing == Some(2) { across } else { 1 });
        self.extent = [first, second, len[2].min(most / (first * second))];
    }

    /// Strides by row, column and item, as strides along the axes.
    #[inline(always)]
    pub fn along(&self, strides: [isize; 3]) -> [isize; 3] {
        [strides[self.order[0]], strides[self.order[1]], strides[self.order[2]]]
    }

    /// Where `tile` lies in `x`, which moves by `strides` with the row, the column and the item.
    #[inline(always)]
    pub fn locate(&self, x: &Operand, strides: [isize; 3], tile: &Tile) -> Strided {
        let strides = self.along(strides);
        let bytes = offset(tile.start, strides).wrapping_mul(x.dtype.size() as isize);
        Strided { ptr: x.ptr.wrapping_offset(bytes), strides }
    }

    /// The product of `len` over the axes that are reduced, or over those that are not.
    #[inline(always)]
    pub fn count(&self, len: [usize; 3], reduced: bool) -> usize {
        let of = |a: usize| if self.reduced[a] == reduced { len[a] } else { 1 };
        of(0).saturating_mul(of(1)).saturating_mul(of(2))
    }

    /// The number of tiles along each axis.
    #[inline(always)]
    pub fn grid(&self) -> [usize; 3] {
        let (len, extent) = (self.len, self.extent);
        array::from_fn(|a| if len[a] == extent[a] { 1 } else { len[a].div_ceil(extent[a]) })
    }

    /// Moves `tile` along the axes that are reduced, or along those that are not, to each of the
    /// places with the numbers in `range`.
    #[inline(always)]
    pub fn walk(
        &self,
        mut tile: Tile,
        reduced: bool,
        range: Range<usize>,
        mut visit: impl FnMut(&Tile),
    ) {
        let axes = || (0..3).filter(|&a| self.reduced[a] == reduced);
        if range.start > 0 {
            let (grid, mut rest) = (self.grid(), range.start);
            for a in axes() {
                (tile.start[a], rest) = (rest % grid[a] * self.extent[a], rest / grid[a]);
            }
        }
        for _ in range {
            axes().for_each(|a| tile.len[a] = self.extent[a].min(self.len[a] - tile.start[a]));
            visit(&tile);
            for a in axes() {
                tile.start[a] += self.extent[a];
                if tile.start[a] < self.len[a] {
                    break;
                }
                tile.start[a] = 0;
            }
        }
    }
}
