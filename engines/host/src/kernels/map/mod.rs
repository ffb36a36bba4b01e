//! Element-wise programs and reductions.
//!
//! The entries are cut into tiles that fit the first cache ([`space`]). A [`machine`] runs the
//! program on a tile one step at a time, each step a vector loop over a [`block`] of values. The
//! last step's values are stored, or go into a reduction ([`reduce`]).

mod ahead;
mod binary;
mod block;
mod fold;
mod level1;
mod machine;
mod plan;
mod reduce;
mod space;
mod states;
mod unary;

use orthant_core::call::Map;
use orthant_core::{Operand, Region, Result};

use super::strided::{self, Strided};
use super::tasks;
use crate::{Routines, Threads};
use machine::Machine;
use plan::{Plan, copied};
use space::Tile;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(map: &Map<'_>, routines: &dyn Routines, threads: &Threads) -> Result<()> {
    let out = &map.out;
    if let Some(from) = copied(map)
        && map.region == Region::All
        && from.is_packed()
        && out.is_packed()
    {
        // In long pieces, since `memmove` passes the caches by only for those.
        tasks::share(threads, out.len(), out.len(), &|range| {
            let len = [range.len(), 1, 1];
            let piece = |x: &Operand| x.ptr.wrapping_add(range.start * out.dtype.size());
            let (from, to) = (piece(from), piece(out));
            // SAFETY: these are the same entries of two arrays that coincide or lie apart.
            unsafe {
                strided::copy(out.dtype, len, Strided::packed(from, len), Strided::packed(to, len));
            }
        });
        return Ok(());
    }
    // SAFETY: the contract is the same.
    if unsafe { level1::run(map, threads) }? {
        return Ok(());
    }
    let plan = Plan::new(map, routines);
    if let Some((reduce, _)) = map.reduce {
        // SAFETY: the contract is the same.
        return unsafe { reduce::run(&plan, reduce, threads) };
    }
    let space = &plan.space;
    tasks::share(threads, space.count(space.grid(), false), plan.work, &|range| {
        plan.with_machine(&mut |machine| {
            space.walk(Tile::FIRST_ENTRY, false, range.clone(), |tile| {
                // SAFETY: each tile is visited once.
                unsafe { store_region(machine, space.region, space.len[0], tile) }
            });
        });
    });
    Ok(())
}

/// Stores the part of `tile` that lies in `region` of items with `rows` rows.
///
/// # Safety
/// The map may be run, and the tile is no other thread's.
#[inline(always)]
unsafe fn store_region(machine: &mut Machine<'_>, region: Region, rows: usize, tile: &Tile) {
    let Tile { start: [top, left, item], len: [height, width, items] } = *tile;
    let inside = |col: usize| {
        let inside = region.rows_in(col, rows);
        inside.start.max(top)..inside.end.min(top + height)
    };
    let is_full = |col: usize| inside(col).len() == height;
    if region == Region::All || (is_full(left) && is_full(left + width - 1)) {
        // SAFETY: the whole tile lies in the region.
        return unsafe { machine.store(tile) };
    }
    for col in left..left + width {
        let rows = inside(col);
        if !rows.is_empty() {
            let part = Tile { start: [rows.start, col, item], len: [rows.len(), 1, items] };
            // SAFETY: this part of the tile lies in the region.
            unsafe { machine.store(&part) };
        }
    }
}
