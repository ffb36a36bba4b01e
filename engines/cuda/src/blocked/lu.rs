//! LU with look-ahead: while one stream updates the rest of the matrix, an urgent one factors the
//! next block of columns.

use std::ffi::c_int;
use std::ops::Range;

use orthant_core::call::Getrf;
use orthant_core::{Operand, Result};

use super::{
    Kernel, LARGEST_CLUSTER, LU, PANEL_LETTERS, THREADS, W, matrix, post_box, product, template,
};
use crate::fork::Fork;
use crate::job::Job;
use crate::kernels::template::address;
use crate::launch::Queue;
use crate::vendor::{self, Pivots};

/// From `scripts/peers/compare.py`, as are the next two.
pub(super) const LEAST_ORDER: usize = 512;

/// The columns in a block, which is made of panels.
const BLOCK: usize = 256;

/// Below this order the updates are too short to hide anything behind.
const LOOK_AHEAD_FROM: usize = 1024;

/// The size of a `Move` in lu.cu.
const MOVE_BYTES: usize = 8;

struct Work {
    a: Operand,
    post_box: [i64; 1],
    pivots: *mut c_int,
    moves: *mut u8,
}

pub(super) unsafe fn getrf(job: &Job<'_>, call: &Getrf) -> Result<()> {
    let (a, steps) = (call.a, call.a.rows.min(call.a.cols));
    let work = Work {
        a,
        post_box: post_box(job, a.dtype, PANEL_LETTERS)?,
        pivots: job.scratch(steps * size_of::<c_int>())?.cast(),
        moves: job.scratch(steps * MOVE_BYTES)?,
    };
    let fork = Fork::new(job, steps >= LOOK_AHEAD_FROM)?;
    let urgent = fork.urgent();
    // SAFETY: the call is valid. Between two waits, the streams write different columns.
    unsafe {
        fork.urgent_waits()?;
        for block in pieces(0..steps, BLOCK) {
            let next = block.end..steps.min(block.end + BLOCK);
            work.factor(urgent, block.clone())?;
            fork.urgent_waits()?;
            fork.main_waits()?;
            work.update(urgent, &block, 0..0, next.clone())?;
            work.update(job, &block, 0..0, next.end..a.cols)?;
            work.update(job, &block, 0..block.start, 0..0)?;
        }
        drop(fork);
        vendor::finish_lu(job, call, Pivots::Narrow(work.pivots))
    }
}

fn pieces(all: Range<usize>, width: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(width).map(move |start| start..all.end.min(start + width))
}

impl Work {
    unsafe fn factor(&self, job: &Job<'_>, block: Range<usize>) -> Result<()> {
        let kernel = Kernel(template(LU, self.a.dtype), "lu_panel");
        let [pivots, moves] = [self.pivots.cast(), self.moves].map(|x| [address(x)]);
        pieces(block.clone(), W).try_for_each(|panel| {
            let a = self.a.block(panel.start..self.a.rows, panel.clone());
            // As `MOST_THREADS` in lu.cu allows, to keep the blocks few.
            let doubled = a.rows > LARGEST_CLUSTER * THREADS && a.dtype.size() <= 8;
            let threads = if doubled { 2 * THREADS } else { THREADS };
            let first = [panel.start as i64];
            let arguments: [&[i64]; _] = [&matrix(&a), &first, &self.post_box, &pivots, &moves];
            // SAFETY: the columns are the caller's, and the lists have room for all steps.
            unsafe {
                kernel.panel(job, [a.rows, threads], arguments)?;
                self.update(job, &panel, block.start..panel.start, panel.end..block.end)
            }
        })
    }

    /// Gives the columns `before` the swaps of the factored columns `done`, and the columns `after`
    /// their elimination too.
    unsafe fn update(
        &self,
        job: &Job<'_>,
        done: &Range<usize>,
        before: Range<usize>,
        after: Range<usize>,
    ) -> Result<()> {
        let (a, columns) = (self.a, before.len() + after.len());
        if columns == 0 {
            return Ok(());
        }
        let start = if before.is_empty() { after.start } else { before.start };
        let end = if after.is_empty() { before.end } else { after.end };
        let l = matrix(&a.block(done.clone(), done.clone()));
        let b = matrix(&a.block(done.start..a.rows, start..end));
        let [solved, gap] = [before.len(), end - start - columns].map(|n| [n as i64]);
        let moves = [address(self.moves.wrapping_add(done.start * MOVE_BYTES))];
        let below = done.end..a.rows;
        let factors = [(&below, done), (done, &after), (&below, &after)];
        // SAFETY: the columns are the caller's, and the panels of `done` have written their moves.
        unsafe {
            let follow = Kernel(template(LU, a.dtype), "lu_follow");
            follow.spread(job, columns * 32, [&l, &b, &solved, &gap, &moves])?;
            product(job, [-1.0, 1.0], factors.map(|(r, c)| a.block(r.clone(), c.clone())))
        }
    }
}
