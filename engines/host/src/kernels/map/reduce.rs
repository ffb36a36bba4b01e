//! Reductions. Tiles and chunks depend on shapes and strides alone, so the bits of a result do not
//! depend on the threads.

use std::ops::Range;
use std::slice;
use std::sync::OnceLock;

use orthant_core::call::Reduce;
use orthant_core::{Dtype, Result};

use super::machine::Machine;
use super::plan::{Plan, TILE};
use super::space::{Tile, out_strides};
use super::states::{Loops, States, Values, WIDEST};
use crate::Threads;
use crate::kernels::scratch::{self, Bytes};
use crate::kernels::strided::{self, Strided};
use crate::kernels::tasks::{self, GRAIN};

/// With fewer tiles of results than this, their values are cut into chunks to make up the number.
const ENOUGH_TASKS: usize = 128;

/// 2⁶⁰⁰. Scaled up or down by it, the squares of a norm that was out of range are all in range.
const RESCALE: f64 = f64::from_bits((1023 + 600) << 52);

/// A smaller norm may have lost digits in squares that underflowed.
pub(super) const SMALLEST_PLAIN_NORM: f64 = 1e-140;

struct Reduction<'a> {
    plan: &'a Plan<'a>,
    loops: &'static Loops,
    /// Whether this is a norm whose squares may be out of range.
    may_rescale: bool,
    /// The tiles that make up one tile of results.
    depth: usize,
}

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(plan: &Plan<'_>, reduce: Reduce, threads: &Threads) -> Result<()> {
    let Plan { map, space, work, .. } = plan;
    let dtype = map.steps[map.steps.len() - 1].dtype;
    let grid = space.grid();
    let (tiles, depth) = (space.count(grid, false), space.count(grid, true));
    let may_rescale = reduce == Reduce::Norm && map.out.dtype == Dtype::F64;
    let this = Reduction { plan, loops: Loops::of(reduce, dtype), may_rescale, depth };
    let chunks =
        if *work < 2 * GRAIN { 1 } else { depth.min((work / GRAIN).min(ENOUGH_TASKS) / tiles) };
    let failure = OnceLock::new();
    // SAFETY: each tile of results belongs to one task.
    tasks::share(threads, tiles, *work, &|range| unsafe {
        if chunks <= 1 {
            plan.with_machine(&mut |machine| {
                this.store(range.clone(), &mut |results, scale, states| {
                    this.fold(machine, results, 0..depth, scale, states);
                });
            });
        } else {
            this.store(range, &mut |results, scale, states| {
                if let Err(error) = this.fold_in_chunks(chunks, threads, results, scale, states) {
                    failure.get_or_init(|| error);
                }
            });
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

impl Reduction<'_> {
    /// Writes the tiles of results in `range`, whose states `fold` computes for a given scale.
    ///
    /// # Safety
    /// The map may be run, and these results are no other thread's.
    unsafe fn store(&self, range: Range<usize>, fold: &mut dyn FnMut(&Tile, f64, States)) {
        let Plan { map, space, .. } = self.plan;
        let mut memory = Bytes::<{ 3 * TILE * WIDEST }>::new();
        let memory = memory.ptr();
        space.walk(Tile::FIRST_ENTRY, false, range, |tile| {
            let states = States { ptr: memory, len: tile.count() };
            let results = states.skip(1).ptr;
            let mut compute = |scale: f64, results: *mut u8| {
                fold(tile, scale, states);
                // SAFETY: the states have been computed, and there is room for their results.
                unsafe { (self.loops.finish)(states, results) };
            };
            compute(1.0, results);
            if self.may_rescale {
                // SAFETY: the results are `f64`, so they leave room for as many again.
                unsafe { rescale(results.cast(), states.len, &mut compute) };
            }
            let to = space.locate(&map.out, out_strides(map), tile);
            // SAFETY: the tile is one entry thick along the reduced axes, so it lies in the output.
            unsafe {
                strided::copy(map.out.dtype, tile.len, Strided::packed(results, tile.len), to)
            };
        });
    }

    /// Computes the states of `results` from those of their tiles of values that are in `range`.
    ///
    /// # Safety
    /// The map may be run, and `states` has room for the results.
    unsafe fn fold(
        &self,
        machine: &mut Machine<'_>,
        results: &Tile,
        range: Range<usize>,
        scale: f64,
        states: States,
    ) {
        let (space, loops) = (&self.plan.space, self.loops);
        let take = if space.reduces_runs { loops.take_runs } else { loops.take_rows };
        // SAFETY: the loops are those of the last step's type.
        unsafe {
            (loops.clear)(states);
            space.walk(*results, true, range, |tile| {
                let axes = (0..3).rev().filter(|&a| space.reduced[a]);
                let at = axes.fold(0, |at, a| at * space.len[a] + tile.start[a]);
                let each = space.count(tile.len, true);
                take(states, &Values { ptr: machine.compute(tile, None), each, at, scale });
            });
        }
    }

    /// As [`fold`](Self::fold) of all values, on several threads. After an error the states are
    /// empty.
    unsafe fn fold_in_chunks(
        &self,
        chunks: usize,
        threads: &Threads,
        results: &Tile,
        scale: f64,
        states: States,
    ) -> Result<()> {
        // SAFETY: each chunk has states of its own in the vector, whose elements are `WIDEST`.
        unsafe {
            (self.loops.clear)(states);
            scratch::with_vec(chunks * 2 * states.len, |memory| {
                let first = &States { ptr: memory.as_mut_ptr().cast(), ..states };
                threads.for_each(chunks, &|chunk| {
                    self.plan.with_machine(&mut |machine| {
                        // Neighbours in the vector share cache lines, so they are written once.
                        let mut own = Bytes::<{ 2 * TILE * WIDEST }>::new();
                        let own = States { ptr: own.ptr(), len: first.len };
                        self.fold(
                            machine,
                            results,
                            tasks::part(self.depth, chunks, chunk),
                            scale,
                            own,
                        );
                        first.skip(chunk).ptr.copy_from(own.ptr, 2 * own.len * WIDEST);
                    });
                });
                (0..chunks).for_each(|chunk| (self.loops.merge)(states, first.skip(chunk)));
            })
        }
    }
}

/// Computes again, from scaled values, the norms whose squares overflowed or underflowed.
///
/// # Safety
/// `norms` holds `len` values and has room for `2·len`.
unsafe fn rescale(norms: *mut f64, len: usize, compute: &mut dyn FnMut(f64, *mut u8)) {
    // SAFETY: the two halves lie apart.
    let (norms, scaled) = unsafe { (slice::from_raw_parts_mut(norms, len), norms.add(len)) };
    for (scale, wrong) in
        [(RESCALE, 0.0..=SMALLEST_PLAIN_NORM), (1.0 / RESCALE, f64::MAX..=f64::INFINITY)]
    {
        if norms.iter().fold(false, |any, norm| any | wrong.contains(norm)) {
            compute(scale, scaled.cast());
            for (i, norm) in norms.iter_mut().enumerate().filter(|(_, norm)| wrong.contains(*norm))
            {
                // SAFETY: `compute` has written `len` values.
                *norm = unsafe { scaled.add(i).read() } / scale;
            }
        }
    }
}
