//! Runs a program on one tile after another.

use std::mem::MaybeUninit;

use orthant_core::call::{Map, Op, Reg, Unary};
use orthant_core::{Dtype, Operand};

use super::ahead::{Ahead, PIECES};
use super::block::Block;
use super::plan::{ARENA, Plan, TILE, copied, operands};
use super::space::{Tile, out_strides, strides_of};
use super::{binary, unary};
use crate::kernels::lane::{Lane, with_lane};
use crate::kernels::scratch::Bytes;
use crate::kernels::strided::{self, Strided, offset};

impl Plan<'_> {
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
        // Each page of a frame costs a probe, so small maps take a small one.
        const SMALL: usize = ARENA / 16;
        const MEDIUM: usize = ARENA / 4;
        match self.block_bytes * self.map.steps.len() {
            ..=SMALL => on_stack::<SMALL>(self, work),
            bytes if bytes <= MEDIUM => on_stack::<MEDIUM>(self, work),
            _ => on_stack::<ARENA>(self, work),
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
        let ahead = plan.ahead.map(|axis| Ahead::new(plan.map, &plan.space, *tile, axis));
        if let (Some(ahead), None) = (&ahead, plan.fetching_step) {
            (0..PIECES).for_each(|piece| ahead.fetch(piece));
        }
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
            let block = Block { len, operands, out };
            // SAFETY: the program is well typed, and a step's block is none of its operands'.
            values = unsafe {
                match (&ahead, step.op) {
                    (Some(ahead), Op::Unary(f, _)) if plan.fetching_step == Some(i) => {
                        in_pieces(f, step.dtype, &block, ahead)
                    }
                    _ => plan.step(step.op, step.dtype, tile, &block),
                }
            };
            self.values[i].write(values);
        }
        values
    }
}

/// Applies `f`, with a few fetches before each piece of the block.
///
/// # Safety
/// The block fits `f`, which takes and gives a `dtype`.
#[inline(never)]
unsafe fn in_pieces(f: Unary, dtype: Dtype, block: &Block, ahead: &Ahead) -> *const u8 {
    let len = TILE / PIECES;
    for piece in 0..PIECES {
        ahead.fetch(piece);
        let range = piece * len..block.len.min((piece + 1) * len);
        if !range.is_empty() {
            // SAFETY: this is a part of the block.
            unsafe { unary::apply(f, dtype, &block.part(range, dtype.size())) };
        }
    }
    block.out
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
