//! The pass that measures and copies the input of a factorisation.

mod measures;
mod small;
mod symmetric;
mod tiles;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use orthant_core::call::{Scan, ScanMode};
use orthant_core::{Dtype, Operand};

use super::lane::Float;
use super::tasks::{self, GRAIN};
use crate::Threads;
use measures::{Measures, write_report};
use small::{MIRRORED_BYTES, TINY, mirrored, runs, tiny};
use tiles::{TILE_COLS, is_symmetric, piece};

/// The most rows in a piece of an item, so that tall items are shared among threads too.
const PIECE_ROWS: usize = 1 << 14;

/// A library's threads start so soon that they share a plain copy of this much work. The comparison
/// with a mirror image loses by that. From order 256 in the bench `host`.
const TEAM_COPY: Range<usize> = GRAIN / 3..2 * GRAIN;

/// # Safety
/// As for [`Engine::run`](orthant_core::Engine::run).
pub(super) unsafe fn run(scan: &Scan, threads: &Threads) {
    let mut scan = *scan;
    let from = scan.from;
    if scan.to.is_none() && scan.mode != ScanMode::Lower {
        // No measure tells a matrix from its conjugate or its transpose.
        let row_major = from.cols > 1 && from.col_stride == 1;
        scan.from = Operand { conj: false, ..if row_major { from.t() } else { from } };
    }
    let is_flat = |x: &Operand| x.ld() == Some(x.rows);
    if scan.mode == ScanMode::General && is_flat(&scan.from) && scan.to.iter().all(is_flat) {
        let flat = |x: Operand| Operand { rows: x.rows * x.cols, cols: 1, row_stride: 1, ..x };
        (scan.from, scan.to) = (flat(scan.from), scan.to.map(flat));
    }
    // SAFETY: the call still names the same entries, and each arm has their type.
    unsafe {
        match from.dtype {
            Dtype::F32 => items::<f32, 1>(&scan, threads),
            Dtype::F64 => items::<f64, 1>(&scan, threads),
            Dtype::C32 => items::<f32, 2>(&scan, threads),
            _ => items::<f64, 2>(&scan, threads),
        }
    }
}

unsafe fn items<F: Float, const P: usize>(scan: &Scan, threads: &Threads) {
    let Operand { rows, cols, items, .. } = scan.from;
    let work = rows * cols * P;
    let is_copy = items == 1 && scan.mode == ScanMode::General && scan.to.is_some();
    let finer = is_copy && TEAM_COPY.contains(&work) && threads.team().is_some();
    let (work, piece_rows) = if finer { (8 * work, PIECE_ROWS / 4) } else { (work, PIECE_ROWS) };
    // SAFETY: each item, and each piece of one, belongs to one task.
    tasks::share(threads, items, work.saturating_mul(2 * items), &|range| unsafe {
        let is_run = scan.mode == ScanMode::General && cols == 1 && scan.from.ld().is_some();
        if is_run && work < GRAIN {
            return runs::<F, P>(scan, range);
        }
        if rows * cols <= TINY {
            return tiny::<F, P>(scan, range);
        }
        if scan.mode == ScanMode::Hermitian
            && !is_symmetric::<F, P>(scan)
            && work * size_of::<F>() <= MIRRORED_BYTES
        {
            return mirrored::<F, P>(scan, range);
        }
        for item in range {
            let measures = if work < GRAIN {
                piece::<F, P>(scan, item, 0..rows, 0..cols)
            } else {
                let total = Mutex::new(Measures::new());
                let down = rows.div_ceil(piece_rows);
                tasks::share(threads, down * cols.div_ceil(TILE_COLS), 2 * work, &|pieces| {
                    let mut measures = Measures::new();
                    for i in pieces {
                        let (top, left) = (i % down * piece_rows, i / down * TILE_COLS);
                        let (bottom, right) =
                            (rows.min(top + piece_rows), cols.min(left + TILE_COLS));
                        measures.merge(piece::<F, P>(scan, item, top..bottom, left..right));
                    }
                    total.lock().unwrap_or_else(PoisonError::into_inner).merge(measures);
                });
                total.into_inner().unwrap_or_else(PoisonError::into_inner)
            };
            write_report(scan, item, measures);
        }
    });
}
