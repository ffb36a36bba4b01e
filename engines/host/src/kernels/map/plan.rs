//! What is decided once for a map: its tiles, and where each step's values are kept.

use orthant_core::call::{Map, Op, Reg};
use orthant_core::{Operand, Region};

use super::space::{Space, strides_of};
use super::{binary, unary};
use crate::Routines;

/// The most entries in a tile: the few blocks that are live at once then stay in a 32 KiB cache.
pub(super) const TILE: usize = 512;

/// A plain copy keeps no blocks, so its tiles need only fit the second cache.
const COPIED_TILE: usize = 4096;

/// The stack for the blocks of all steps.
pub(super) const ARENA: usize = 128 << 10;

/// A vendor's vector function costs too much to enter for fewer entries.
const VENDOR_FROM: usize = 64;

/// Arrays of fewer bytes are likely to be in a cache already.
const FETCHED_FROM: usize = 4 << 20;

/// What all threads share of a map.
pub(super) struct Plan<'a> {
    pub map: &'a Map<'a>,
    pub space: Space,
    /// A rough count of operations.
    pub work: usize,
    pub routines: Option<&'a dyn Routines>,
    /// The bytes in each step's block.
    pub block_bytes: usize,
    /// Which block holds each step's values, if steps share blocks.
    pub blocks: Option<[u8; Map::MAX_STEPS]>,
    /// A bit for each step whose values are the same in every tile.
    pub steady: u128,
    /// The axis along which one tile follows another, if the next is worth fetching early.
    pub ahead: Option<usize>,
    /// The long step during which it is fetched. Without one, it is fetched before the first.
    pub fetching_step: Option<usize>,
}

#[inline(always)]
pub(super) fn operands(op: Op) -> Option<[Reg; 3]> {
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
            ahead: None,
            fetching_step: None,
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
        if count.saturating_mul(width) >= FETCHED_FROM {
            self.plan_fetches();
        }
    }

    /// The hardware fetches ahead only while a step reads memory, and only within a page.
    fn plan_fetches(&mut self) {
        let (steps, space) = (self.map.steps, &self.space);
        self.fetching_step = steps.iter().enumerate().position(|(i, step)| {
            let Op::Unary(f, x) = step.op else { return false };
            let vendor = self.routines.and_then(|library| library.vector_function(f, step.dtype));
            let same_type = steps[usize::from(x)].dtype == step.dtype;
            unary::is_dear(f) && same_type && vendor.is_none() && self.steady >> i & 1 == 0
        });
        let mut cut = (0..3).filter(|&a| space.extent[a] < space.len[a]);
        let axis = cut.clone().find(|&a| space.reduced[a]).or(cut.next());
        let jumps = space.extent[0] < space.len[0] && axis != Some(0);
        self.ahead = axis.filter(|_| jumps || self.fetching_step.is_some());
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
}
