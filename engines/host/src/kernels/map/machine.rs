//! Runs a program on one tile after another.

use std::mem::MaybeUninit;

use orthant_core::call::{Map, Op, Reg};
use orthant_core::{Dtype, Operand, Region};

use super::block::Block;
use super::space::{Space, Tile, out_strides, strides_of};
use super::{binary, unary};
use crate::Routines;
use crate::kernels::lane::{Lane, with_lane};
use crate::kernels::scratch::Bytes;
use crate::kernels::strided::{self, Strided, offset};

/// The most entries in a tile: the few blocks that are live at once then stay in a 32 KiB cache.
pub(super) const TILE: usize = 512;

/// A plain copy keeps no blocks, so its tiles need only fit the second cache.
const COPIED_TILE: usize = 4096;

/// The stack for the blocks of all steps. Each page of it costs a probe, so small maps take less.
const ARENA: usize = 128 << 10;
const SMALL_ARENA: usize = 8 << 10;

/// A vendor's vector function costs too much to enter for fewer entries.
const VENDOR_FROM: usize = 64;

/// What all threads share of a map.
pub(super) struct Plan<'a> {
    pub map: &'a Map<'a>,
    pub space: Space,
    /// A rough count of operations.
    pub work: usize,
    routines: Option<&'a dyn Routines>,
    /// The bytes in each step's block.
    block_bytes: usize,
    /// Which block holds each step's values, if steps share blocks.
    blocks: Option<[u8; Map::MAX_STEPS]>,
    /// A bit for each step whose values are the same in every tile.
    steady: u128,
}

#[inline(always)]
fn operands(op: Op) -> Option<[Reg; 3]> {
    match op {
        Op::Cast(x) | Op::Unary(_, x) => Some([x, x, x]),
        Op::Binary(_, x, y) | Op::Gather { row: x, col: y, .. } => Some([x, y, y]),
        Op::Select(mask, x, y) => Some([mask, x, y]),
        Op::Load(_) | Op::Constant(_) | Op::Row | Op::Col | Op::Item => None,
    }
}

/// The input, if the map does nothing but copy it.
#[inline(always)]
pub(super) fn copied<'a>(map: &'a Map<'_>) -> Option<&'a Operand> {
    match (map.steps, map.reduce) {
        ([step], None) => match step.op {
            Op::Load(i) => Some(&map.inputs[usize::from(i)]).filter(|input| !input.conj),
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Plan<'a> {
    #[inline(always)]
    pub fn new(map: &'a Map<'a>, routines: &'a dyn Routines) -> Self {
        let space = Space::new(map);
        let count = map.dims.into_iter().fold(1, usize::saturating_mul);
        let mut plan = Self {
            map,
            space,
            work: count.saturating_mul(map.steps.len()),
            routines: (count >= VENDOR_FROM).then_some(routines),
            block_bytes: 0,
            blocks: None,
            steady: 0,
        };
        let width = map.steps.iter().fold(1, |width, step| step.dtype.size().max(width));
        if count <= TILE && count * width * map.steps.len() <= ARENA / 2 {
            plan.block_bytes = (count * width).next_multiple_of(64);
        } else {
            plan.cut(count, width);
        }
        plan
    }

    #[inline(never)]
    fn cut(&mut self, count: usize, width: usize) {
        let map = self.map;
        if copied(map).is_some() {
            return self.space.cut(map, COPIED_TILE);
        }
        let most = TILE.min(1 << (ARENA / (map.steps.len() * width)).ilog2());
        self.space.cut(map, most);
        self.block_bytes = most * width;
        self.share_blocks();
        let dear = map.steps.iter().filter(|step| match step.op {
            Op::Unary(f, _) => unary::is_dear(f),
            Op::Binary(f, ..) => binary::is_dear(f),
            _ => false,
        });
        self.work = self.work.saturating_add(count.saturating_mul(8 * dear.count()));
    }

    /// Gives the steady steps a block each, and lets the others reuse blocks that are done with.
    fn share_blocks(&mut self) {
        let (map, space) = (self.map, &self.space);
        let is_whole = |&a: &usize| space.region == Region::All && space.extent[a] == space.len[a];
        let whole = (0..3).take_while(is_whole).count();
        let mut last_use = [0; Map::MAX_STEPS];
        for (i, step) in map.steps.iter().enumerate() {
            let strides = space.along(strides_of(map, step.op).unwrap_or_default());
            let mut steady = (whole..3).all(|a| strides[a] == 0 || space.len[a] == 1);
            for x in operands(step.op).into_iter().flatten() {
                last_use[usize::from(x)] = i;
                steady &= self.steady >> x & 1 == 1;
            }
            self.steady |= u128::from(steady && i + 1 < map.steps.len()) << i;
        }
        let (mut blocks, mut used, mut free) = ([0; Map::MAX_STEPS], 0, 0_u128);
        for (i, step) in map.steps.iter().enumerate() {
            if free == 0 || self.steady >> i & 1 == 1 {
                (blocks[i], used) = (used, used + 1);
            } else {
                (blocks[i], free) = (free.trailing_zeros() as u8, free & (free - 1));
            }
            for x in operands(step.op).into_iter().flatten().map(usize::from) {
                if last_use[x] == i && self.steady >> x & 1 == 0 {
                    free |= 1 << blocks[x];
                }
            }
        }
        self.blocks = Some(blocks);
    }

    /// Lends `work` a machine on this thread's stack. `work` must not wait for other threads, or
    /// the tasks that it steals meanwhile would pile up their own machines.
    #[inline(always)]
    pub fn with_machine(&self, work: &mut dyn FnMut(&mut Machine<'_>)) {
        #[inline(never)]
        fn on_stack<const N: usize>(plan: &Plan<'_>, work: &mut dyn FnMut(&mut Machine<'_>)) {
            let mut arena = Bytes::<N>::new();
            let mut values = [MaybeUninit::uninit(); Map::MAX_STEPS];
            work(&mut Machine { plan, arena: arena.ptr(), values: &mut values, steady_len: 0 });
        }
        if self.block_bytes * self.map.steps.len() <= SMALL_ARENA {
            on_stack::<SMALL_ARENA>(self, work);
        } else {
            on_stack::<ARENA>(self, work);
        }
    }
}

/// One thread's state.
pub(super) struct Machine<'a> {
    plan: &'a Plan<'a>,
    arena: *mut u8,
    /// Where each step's values lie: in its block, or in an input.
    values: &'a mut [MaybeUninit<*const u8>; Map::MAX_STEPS],
    /// How many values of the steady steps have been computed.
    steady_len: usize,
}

impl Machine<'_> {
    /// Computes `tile` and writes it to the output.
    ///
    /// # Safety
    /// The map may be run, and the tile lies in its region and is no other thread's.
    #[inline]
    pub unsafe fn store(&mut self, tile: &Tile) {
        let Plan { map, space, .. } = self.plan;
        let to = space.locate(&map.out, out_strides(map), tile);
        // SAFETY: an input that shares entries of the tile with the output coincides with it.
        unsafe {
            let from = match copied(map) {
                Some(input) => space.locate(input, Strided::of(input).strides, tile),
                None => {
                    let values = self.compute(tile, to.is_packed(tile.len).then_some(to.ptr));
                    Strided::packed(values.cast_mut(), tile.len)
                }
            };
            if from.ptr != to.ptr || !(from.is_packed(tile.len) && to.is_packed(tile.len)) {
                strided::copy(map.out.dtype, tile.len, from, to);
            }
        }
    }

    /// The packed values of the last step on `tile`. They may have been written to `out`.
    ///
    /// # Safety
    /// As for [`store`](Self::store), and `out` has room for the values.
    pub unsafe fn compute(&mut self, tile: &Tile, out: Option<*mut u8>) -> *const u8 {
        let plan = self.plan;
        let (steps, len) = (plan.map.steps, tile.count());
        // A smaller tile's steady values are the first of a larger one's.
        let mut skipped = if len <= self.steady_len { plan.steady } else { 0 };
        self.steady_len = self.steady_len.max(len);
        let mut values = std::ptr::null();
        for (i, step) in steps.iter().enumerate() {
            let skip = skipped & 1 == 1;
            skipped >>= 1;
            if skip {
                continue;
            }
            // SAFETY: operands are earlier steps, which have been computed.
            let value = |x: Reg| unsafe { self.values[usize::from(x)].assume_init() };
            let operands = match operands(step.op) {
                Some([x, y, z]) => [value(x), value(y), value(z)],
                None => [std::ptr::null(); 3],
            };
            let out = match out {
                Some(out) if i + 1 == steps.len() && !operands.contains(&out.cast_const()) => out,
                _ => {
                    let block = plan.blocks.as_ref().map_or(i, |blocks| blocks[i].into());
                    self.arena.wrapping_add(block * plan.block_bytes)
                }
            };
            // SAFETY: the program is well typed, and a step's block is none of its operands'.
            values = unsafe { plan.step(step.op, step.dtype, tile, &Block { len, operands, out }) };
            self.values[i].write(values);
        }
        values
    }
}

impl Plan<'_> {
    /// Computes one step, and says where its values are.
    ///
    /// # Safety
    /// The block fits the step, and the tile lies in the map's region.
    #[inline(always)]
    unsafe fn step(&self, op: Op, dtype: Dtype, tile: &Tile, block: &Block) -> *const u8 {
        let Self { map, space, .. } = self;
        let type_of = |x: Reg| map.steps[usize::from(x)].dtype;
        let strides = || strides_of(map, op).unwrap_or_default();
        // SAFETY: each loop is picked by the types of the step and its operands.
        unsafe {
            match op {
                Op::Load(i) => {
                    let input = &map.inputs[usize::from(i)];
                    let from = space.locate(input, Strided::of(input).strides, tile);
                    if !input.conj && from.is_packed(tile.len) {
                        return from.ptr;
                    }
                    strided::pack(input, tile.len, from, block.out);
                }
                Op::Gather { input, .. } => {
                    let input = &map.inputs[usize::from(input)];
                    let items = space.locate(input, strides(), tile);
                    with_lane!(dtype, T => gather::<T>(input, items, tile, block));
                    if input.conj {
                        strided::conjugate(dtype, block.out, block.len);
                    }
                }
                Op::Constant(i) => {
                    with_lane!(dtype, T => block.fill::<T>(map.constants[usize::from(i)]));
                }
                Op::Row | Op::Col | Op::Item => coordinates(space.along(strides()), tile, block),
                Op::Cast(x) => {
                    with_lane!(type_of(x), X => with_lane!(dtype, R => block.cast::<X, R>()));
                }
                Op::Unary(f, x) => {
                    match self.routines.and_then(|library| library.vector_function(f, type_of(x))) {
                        Some(function) => function(block.len, block.operands[0], block.out),
                        None => unary::apply(f, type_of(x), block),
                    }
                }
                Op::Binary(f, x, _) => binary::apply(f, type_of(x), block),
                Op::Select(..) => with_lane!(dtype, T => block.select::<T>()),
            }
        }
        block.out
    }
}

/// # Safety
/// The block's output holds the tile's indices.
#[inline(never)]
unsafe fn coordinates(strides: [isize; 3], tile: &Tile, block: &Block) {
    // SAFETY: the caller vouches for the type.
    let mut runs = unsafe { block.output::<isize>() }.chunks_exact_mut(tile.len[0]);
    let origin = offset(tile.start, strides);
    for k in 0..tile.len[2] {
        for (j, run) in (0..tile.len[1]).zip(&mut runs) {
            let mut value = origin + offset([0, j, k], strides);
            for out in run {
                out.write(value);
                value = value.wrapping_add(strides[0]);
            }
        }
    }
}

/// # Safety
/// `items` locates the item of `input` for each entry of the tile; the block's operands are
/// indices, and its output has the type of `input`, which is `T`.
#[inline(never)]
unsafe fn gather<T: Lane>(input: &Operand, items: Strided, tile: &Tile, block: &Block) {
    // SAFETY: the caller vouches for the types. Negative indices become too large.
    let (out, rows, cols) =
        unsafe { (block.output::<T>(), block.operand::<usize>(0), block.operand::<usize>(1)) };
    let shared = (0..3).all(|a| items.strides[a] == 0 || tile.len[a] == 1);
    let len = if shared { [block.len, 1, 1] } else { tile.len };
    let step = if shared { 0 } else { items.strides[0] };
    let (strides, limits) = ([input.row_stride, input.col_stride, step], (input.rows, input.cols));
    let mut done = 0;
    for k in 0..len[2] {
        for j in 0..len[1] {
            let first = items.ptr.cast::<T>().wrapping_offset(offset([0, j, k], items.strides));
            let run = out[done..done + len[0]].iter_mut().zip(&rows[done..]).zip(&cols[done..]);
            for (i, ((out, &row), &col)) in run.enumerate() {
                let entry = first.wrapping_offset(offset([row, col, i], strides));
                let inside = row < limits.0 && col < limits.1;
                // SAFETY: the entry lies in the input.
                out.write(if inside { unsafe { entry.read() } } else { T::default() });
            }
            done += len[0];
        }
    }
}
