//! Shares out a box of entries among threads, so that one kernel suits every shape and layout.
//!
//! Whatever a kernel needs to know about an entry (an address, its row, its position) is a linear
//! function of its coordinates: a [`Line`]. Axes are put in memory order and merged where all lines
//! allow it. A block's threads form a tile of the box, and each takes a few steps along one axis.

use std::array::from_fn;

use orthant_core::{Dtype, Operand, Result};

use super::template::{THREADS, Template, address, bytes, grid, strides};
use crate::launch::{Program, Queue};

pub(super) const WALK: &str = include_str!("walk.cu");
pub(super) const STORE: &str = include_str!("store.cu");
pub(super) const TOTALS: &str = include_str!("totals.cu");
pub(super) const REDUCE: &str = include_str!("reduce.cu");

/// Items, rows, columns, and the inner dimension of a product.
const AXES: usize = 4;
/// Room for any partial result in totals.cu.
const TOTAL_BYTES: usize = 32;
/// The most unrolled rounds that a thread sums in a row, which bounds the rounding error.
const MOST_ROUNDS: usize = 16;
/// A reduction makes its chunks smaller until it has this many blocks: two waves on 128
/// multiprocessors. It is not read from the card, so that the order of the sums is the same on all.
const ENOUGH_BLOCKS: usize = 2048;
/// Steps in a round of a reduction's later passes.
const PARTIALS_UNROLL: usize = 4;

/// `base + Σ coordinate·stride`.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) base: i64,
    pub(super) strides: [i64; AXES],
    /// Whether it is an address at which the kernel reads or writes.
    pub(super) memory: bool,
}

impl Line {
    /// The address of each entry of `x`.
    pub(super) fn of(x: &Operand) -> Self {
        let [item, row, col] = strides(x).map(|stride| stride * x.dtype.size() as i64);
        Self { base: address(x.ptr), strides: [item, row, col, 0], memory: true }
    }

    /// A weighted sum of the item, row and column.
    pub(super) fn index([item, row, col]: [i64; 3]) -> Self {
        Self { base: 0, strides: [item, row, col, 0], memory: false }
    }

    /// The line whose axis `i` is axis `from[i]` of this one.
    pub(super) fn permuted(self, from: [usize; AXES]) -> Self {
        Self { strides: from.map(|axis| self.strides[axis]), ..self }
    }

    /// The axis along which its entries lie closest, if it moves at all.
    fn fastest(&self) -> Option<usize> {
        (0..AXES).filter(|&a| self.strides[a] != 0).min_by_key(|&a| self.strides[a].abs())
    }
}

/// What a reduction carries from entry to entry.
#[derive(Clone, Copy)]
pub(super) struct Total {
    /// The line of source that defines `Total` from `T`.
    pub(super) typedef: &'static str,
    pub(super) dtype: Dtype,
}

impl Total {
    /// Shows `body` the program that joins partial results.
    pub(super) fn with_template<R>(self, body: impl FnOnce(Template<'_>) -> R) -> R {
        body(Template {
            name: self.typedef,
            dtype: self.dtype,
            constants: &[("AXES", AXES), ("LINES", 2), ("UNROLL", PARTIALS_UNROLL)],
            files: &[WALK, TOTALS, self.typedef, include_str!("partials.cu"), REDUCE],
        })
    }
}

/// A box and its lines. Line 0 is the output; an axis along which it stands still is reduced.
pub(super) struct Walk {
    lengths: [usize; AXES],
    lines: Vec<Line>,
    /// The program's `AXES` and `UNROLL`.
    axes: usize,
    unroll: usize,
}

/// How a block covers its part of the box.
struct Tile {
    threads: [usize; AXES],
    stepping_axis: usize,
    rounds: usize,
}

impl Walk {
    pub(super) fn new(dims: &[usize], mut lines: Vec<Line>, unroll: usize) -> Self {
        let lengths: [usize; AXES] = from_fn(|a| dims.get(a).copied().unwrap_or(1));
        // The first of the arrays that move along the most axes sets the order.
        let still = |line: &&Line| (0..AXES).filter(|&a| line.strides[a] == 0).count();
        let lead = lines.iter().filter(|line| line.memory).min_by_key(still).unwrap_or(&lines[0]);
        let mut order = [1, 3, 2, 0];
        order.sort_by_key(|&a| (lengths[a] == 1, lead.strides[a] == 0, lead.strides[a].abs()));

        let (mut merged, mut from, mut count) = ([1_usize; AXES], [0; AXES], 0_usize);
        for axis in order.into_iter().filter(|&a| lengths[a] > 1) {
            let continues = |last: &usize| {
                let reach =
                    |line: &Line| line.strides[from[*last]].checked_mul(merged[*last] as i64);
                lines.iter().all(|line| reach(line) == Some(line.strides[axis]))
            };
            if let Some(last) = count.checked_sub(1).filter(continues) {
                merged[last] = merged[last].saturating_mul(lengths[axis]);
            } else {
                (merged[count], from[count]) = (lengths[axis], axis);
                count += 1;
            }
        }
        for line in &mut lines {
            line.strides = from_fn(|a| if a < count { line.strides[from[a]] } else { 0 });
        }
        Self { lengths: merged, lines, axes: dims.len(), unroll }
    }

    fn is_reduced(&self, axis: usize) -> bool {
        self.lines[0].strides[axis] == 0
    }

    /// An axis other than the first along which some array is laid out, as a transposed one is.
    fn crossing_axis(&self) -> Option<usize> {
        let moving = self.lines.iter().filter(|line| line.memory && line.strides[0] != 0);
        moving.filter_map(Line::fastest).find(|&axis| axis != 0)
    }

    /// Deals `budget` threads to the axes that `takes` accepts, in memory order. A crossing axis
    /// comes second, after only `narrow` threads on the first, so that a warp uses whole sectors of
    /// both layouts.
    fn deal(&self, threads: &mut [usize; AXES], mut budget: usize, narrow: usize, reduced: bool) {
        let crossing = self.crossing_axis();
        let early = crossing.into_iter().flat_map(|axis| [(0, narrow), (axis, THREADS)]);
        let takes = |&(axis, _): &(usize, usize)| self.is_reduced(axis) == reduced;
        for (axis, most) in early.chain((0..AXES).map(|a| (a, THREADS))).filter(takes) {
            budget *= threads[axis];
            let (length, most) = (self.lengths[axis], budget.min(most));
            threads[axis] = if reduced {
                // The tree needs a power of two.
                length.min(most).next_power_of_two()
            } else if length < 4 * most {
                // Equal tiles leave the fewest threads idle.
                length.div_ceil(length.div_ceil(most))
            } else {
                most
            };
            budget /= threads[axis];
        }
    }

    fn tiles(&self, threads: &[usize; AXES]) -> [usize; AXES] {
        from_fn(|a| self.lengths[a].div_ceil(threads[a]))
    }

    fn storing_tile(&self) -> Tile {
        let mut threads = [1; AXES];
        self.deal(&mut threads, THREADS, 8, false);
        let tiles = self.tiles(&threads);
        let filled = |a: usize| 5 * tiles[a] >= 4 * tiles[a].next_multiple_of(self.unroll);
        let longest = || (0..self.axes).rev().max_by_key(|&a| tiles[a]).unwrap_or(0);
        let stepping_axis = (0..self.axes).find(|&a| filled(a)).unwrap_or_else(longest);
        Tile { threads, stepping_axis, rounds: 1 }
    }

    /// How many threads work on one result: a power of two.
    fn team_size(&self) -> usize {
        let count = |reduced: bool| {
            let axes = (0..AXES).filter(|&a| self.is_reduced(a) == reduced);
            axes.fold(1, |n: usize, a| n.saturating_mul(self.lengths[a])).min(1 << 30)
        };
        let (terms, results) = (count(true), count(false));
        let wanted = if self.is_reduced(0) {
            // Enough to read whole sectors, and beyond that 16 terms for each.
            let most = if self.crossing_axis().is_some_and(|a| !self.is_reduced(a)) {
                16
            } else {
                THREADS
            };
            (terms / 4).min(8).max(terms / 16).min(most)
        } else {
            let few_results = if results < ENOUGH_BLOCKS * 32 { 8 } else { 1 };
            (32 / self.lengths[0]).max(few_results).min(terms / 4)
        };
        let filling = THREADS / results.next_power_of_two();
        wanted.max(filling).min(terms).clamp(1, THREADS).next_power_of_two()
    }

    fn reducing_tile(&self) -> Tile {
        let mut threads = [1; AXES];
        self.deal(&mut threads, self.team_size(), 16, true);
        let team_size: usize = threads.iter().product();
        self.deal(&mut threads, THREADS / team_size, 16, false);
        let tiles = self.tiles(&threads);
        let reduced = (0..self.axes).rev().filter(|&a| self.is_reduced(a) && self.lengths[a] > 1);
        let Some(stepping_axis) = reduced.max_by_key(|&a| tiles[a]) else {
            // Nothing is reduced, so no thread may take a second step.
            return Tile { threads, stepping_axis: 0, rounds: 0 };
        };
        let needed = tiles[stepping_axis].div_ceil(self.unroll);
        let all = tiles.into_iter().fold(1, usize::saturating_mul) / self.unroll;
        // A few more rounds cost less than a second launch.
        let least = if needed <= MOST_ROUNDS / 2 { needed } else { MOST_ROUNDS / 4 };
        let most = (all / ENOUGH_BLOCKS).clamp(least, MOST_ROUNDS);
        Tile { threads, stepping_axis, rounds: needed.div_ceil(needed.div_ceil(most)) }
    }

    /// The blocks along each axis, and the fields of `Walk` in walk.cu.
    fn encode(&self, tile: &Tile) -> ([usize; AXES], Vec<i64>) {
        let Tile { threads, stepping_axis, rounds } = *tile;
        let mut spans = threads;
        spans[stepping_axis] *= (rounds * self.unroll).max(1);
        let blocks = self.tiles(&spans);
        let mut words = Vec::with_capacity(9 * AXES + 5 + self.lines.len() * (AXES + 2));
        let (mut team_size, mut teams, mut partials) = (1, 1, 1_i64);
        for a in 0..self.axes {
            words.extend(divisor(threads[a]).into_iter().chain(divisor(blocks[a])));
            words.extend([self.lengths[a] as i64, spans[a] as i64]);
            if self.is_reduced(a) {
                words.extend([team_size, 0, partials]);
                team_size *= threads[a] as i64;
                partials = partials.saturating_mul(blocks[a] as i64);
            } else {
                words.extend([teams << 32, partials, 0]);
                teams *= threads[a] as i64;
                partials = partials.saturating_mul(self.lengths[a] as i64);
            }
        }
        let step = if rounds == 0 { self.lengths[0] } else { threads[stepping_axis] } as i64;
        words.extend([stepping_axis as i64, step, rounds.max(1) as i64, team_size, teams]);
        for line in &self.lines {
            words.extend([line.base, line.strides[stepping_axis].wrapping_mul(step)]);
            words.extend(&line.strides[..self.axes]);
        }
        (blocks, words)
    }

    /// Runs the kernel of store.cu.
    ///
    /// # Safety
    /// The lines and `extra` are those that `program` expects, and its accesses are valid.
    pub(super) unsafe fn store(
        &self,
        queue: &dyn Queue,
        program: &Program<'_>,
        extra: &[i64],
    ) -> Result<()> {
        let tile = self.storing_tile();
        let (blocks, walk) = self.encode(&tile);
        let grid = grid(product(blocks), product(tile.threads))?;
        // SAFETY: the caller's promise; the kernel visits each entry of the box once.
        unsafe { queue.launch(program, "store", grid, &[bytes(&walk), bytes(extra)]) }
    }

    /// Runs the kernel of reduce.cu, and then as many passes over its partial results as it takes.
    ///
    /// # Safety
    /// As for [`store`](Self::store); `total` is the program's.
    pub(super) unsafe fn reduce(
        &self,
        queue: &dyn Queue,
        program: &Program<'_>,
        extra: &[i64],
        total: Total,
    ) -> Result<()> {
        let tile = self.reducing_tile();
        let (blocks, walk) = self.encode(&tile);
        let grid = grid(product(blocks), product(tile.threads))?;
        let rest: [usize; AXES] =
            from_fn(|a| if self.is_reduced(a) { blocks[a] } else { self.lengths[a] });
        let done = (0..AXES).all(|a| !self.is_reduced(a) || blocks[a] == 1);
        let partials = if done { 0 } else { address(queue.scratch(product(rest) * TOTAL_BYTES)?) };
        let arguments = [bytes(&walk), bytes(extra), &partials.to_ne_bytes()];
        // SAFETY: the caller's promise; there is room for a partial result at each place of `rest`.
        unsafe { queue.launch(program, "reduce", grid, &arguments)? };
        if done {
            return Ok(());
        }
        // This line counts partial results, whose size only the kernel knows.
        let strides =
            from_fn(|a| if rest[a] > 1 { rest[..a].iter().product::<usize>() as i64 } else { 0 });
        let lines = vec![self.lines[0], Line { base: 0, strides, memory: true }];
        let next = Self::new(&rest, lines, PARTIALS_UNROLL);
        total.with_template(|template| {
            // SAFETY: the lines are those of partials.cu, over what the launch above writes.
            template.with_program(|join| unsafe { next.reduce(queue, join, &[partials], total) })
        })
    }
}

fn product(lengths: [usize; AXES]) -> usize {
    lengths.into_iter().fold(1, usize::saturating_mul)
}

/// The fields of `Divisor` in walk.cu, by Granlund and Montgomery's rounded-up reciprocal.
fn divisor(value: usize) -> [i64; 2] {
    let value = value.min(1 << 31) as u64;
    let shift = value.next_power_of_two().trailing_zeros();
    let factor = (((1 << shift) - value) << 32) / value + 1;
    [(value | factor << 32) as i64, shift.into()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_divisor_gives_the_exact_quotient() {
        for value in (1..300).chain([65_535, 65_537, 1_000_003, (1 << 30) + 1, (1 << 31) - 1]) {
            let [packed, shift] = divisor(value).map(|word| word as u64);
            let (value, top) = (value as u64, (1 << 31) - 1);
            for n in [0, value - 1, value, top / value * value - 1, top / value * value, top] {
                assert_eq!((((n * (packed >> 32)) >> 32) + n) >> shift, n / value);
            }
        }
    }

    #[test]
    fn few_threads_idle_whatever_the_aspect() {
        let long = 1 << 20;
        for dims in [[1, long, 3], [1, 3, long], [long, 4, 4], [long, 3, 3], [1, 70_001, 70_001]] {
            let packed = |[items, rows, cols]: [usize; 3]| {
                Operand::packed(std::ptr::null_mut(), Dtype::F32, items, rows, cols)
            };
            let [items, rows, cols] = dims;
            let (x, transposed) = (packed(dims), packed([items, cols, rows]).t());
            let reduced = [[items, 1, 1], [items, rows, 1], [items, 1, cols]].map(packed);
            for (out, input) in reduced.map(|out| (out, x)).into_iter().chain([(x, transposed)]) {
                let walk = Walk::new(&dims, vec![Line::of(&out), Line::of(&input)], 4);
                let tile = if out == x { walk.storing_tile() } else { walk.reducing_tile() };
                let (blocks, threads) = (product(walk.encode(&tile).0), product(tile.threads));
                let visits = blocks * threads * tile.rounds * 4;
                assert!((128..=THREADS).contains(&threads) && blocks >= 256, "{dims:?} {out:?}");
                assert!((x.len()..2 * x.len()).contains(&visits), "{dims:?} {out:?}");
            }
        }
    }
}
