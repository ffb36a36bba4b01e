//! The pass that measures and copies the input of a factorisation.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;
use std::sync::{Mutex, PoisonError};

use num_traits::{Bounded, One, WrappingSub, Zero};
use orthant_core::call::{Scan, ScanMode};
use orthant_core::{Dtype, Operand};

use super::lane::Float;
use super::scratch::Bytes;
use super::simd::vectorized;
use super::strided::{self, Strided, entry};
use super::tasks::{self, GRAIN};
use crate::Threads;

/// Items with at most this many entries are read one entry at a time.
const TINY: usize = 64;

/// The columns of a tile that has to be transposed, and its bytes.
const TILE_COLS: usize = 64;
const TILE_BYTES: usize = 32 << 10;

/// The most rows in a piece of an item, so that tall items are shared among threads too.
const PIECE_ROWS: usize = 1 << 14;

/// A real or complex number, as its `P` parts.
type Entry<F, const P: usize> = [F; P];

/// The report so far, as the bits of magnitudes, whose maxima and minima vectorise.
#[derive(Clone, Copy)]
struct Measures<F: Float> {
    largest: F::Bits,
    /// One less than the bits, which makes zero the largest.
    smallest: F::Bits,
    gap: F::Bits,
}

#[inline(always)]
fn size<F: Float, const P: usize>(x: Entry<F, P>) -> F::Bits {
    x[0].magnitude_bits().max(x[P - 1].magnitude_bits())
}

#[inline(always)]
fn conj<F: Float, const P: usize>(mut x: Entry<F, P>) -> Entry<F, P> {
    if P == 2 {
        x[P - 1] = -x[P - 1];
    }
    x
}

#[inline(always)]
fn real<F: Float, const P: usize>(x: Entry<F, P>) -> Entry<F, P> {
    let mut real = [F::zero(); P];
    real[0] = x[0];
    real
}

impl<F: Float> Measures<F> {
    #[inline(always)]
    fn new() -> Self {
        let (zero, most) = (F::Bits::zero(), F::Bits::max_value());
        Self { largest: zero, smallest: most, gap: zero }
    }

    #[inline(always)]
    fn see<const P: usize>(&mut self, x: Entry<F, P>) {
        let size = size(x);
        self.largest = self.largest.max(size);
        self.smallest =
            self.smallest.min(size.wrapping_sub(&F::Bits::one()) & F::Bits::max_value());
    }

    /// Sees `mirror`, and how far it is from the conjugate of `x`.
    #[inline(always)]
    fn compare<const P: usize>(&mut self, x: Entry<F, P>, mirror: Entry<F, P>) {
        self.see(mirror);
        let mut gap = conj(mirror);
        (0..P).for_each(|part| gap[part] = x[part] - gap[part]);
        self.gap = self.gap.max(size(gap));
    }

    /// Sees a diagonal entry, and gives its copy.
    #[inline(always)]
    fn diagonal<const P: usize>(&mut self, x: Entry<F, P>, mode: ScanMode) -> Entry<F, P> {
        if mode == ScanMode::Hermitian {
            self.compare(x, x)
        } else {
            self.see(real(x))
        }
        real(x)
    }

    fn merge(&mut self, other: Self) {
        self.largest = self.largest.max(other.largest);
        self.smallest = self.smallest.min(other.smallest);
        self.gap = self.gap.max(other.gap);
    }

    #[inline(always)]
    fn report(self) -> [f64; Scan::REPORT_LEN] {
        let infinity = F::infinity().magnitude_bits();
        let smallest = self.smallest.min(infinity - F::Bits::one()) + F::Bits::one();
        [self.largest.min(infinity), smallest, self.gap.min(infinity)]
            .map(|b| F::with_bits(b).wide())
    }
}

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
    // SAFETY: each item, and each piece of one, belongs to one task.
    tasks::share(threads, items, work.saturating_mul(2 * items), &|range| unsafe {
        if rows * cols <= TINY {
            return tiny::<F, P>(scan, range);
        }
        for item in range {
            let measures = if work < GRAIN {
                piece::<F, P>(scan, item, 0..rows, 0..cols)
            } else {
                let total = Mutex::new(Measures::new());
                let down = rows.div_ceil(PIECE_ROWS);
                tasks::share(threads, down * cols.div_ceil(TILE_COLS), 2 * work, &|pieces| {
                    let mut measures = Measures::new();
                    for i in pieces {
                        let (top, left) = (i % down * PIECE_ROWS, i / down * TILE_COLS);
                        let (bottom, right) =
                            (rows.min(top + PIECE_ROWS), cols.min(left + TILE_COLS));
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

#[inline(always)]
unsafe fn write_report<F: Float>(scan: &Scan, item: usize, measures: Measures<F>) {
    // SAFETY: the report is packed, with three `f64` for each item.
    unsafe { scan.report.ptr.cast::<[f64; Scan::REPORT_LEN]>().add(item).write(measures.report()) }
}

/// Scans whole items and writes their reports.
#[inline(never)]
unsafe fn tiny<F: Float, const P: usize>(scan: &Scan, items: Range<usize>) {
    let Scan { from, to, mode, .. } = *scan;
    for item in items {
        let mut measures = Measures::new();
        // SAFETY: the loops keep to the entries that the mode reads, and to the copy.
        unsafe {
            let read = |row, col| {
                let x = entry::<Entry<F, P>>(&from, item, row, col).read();
                if from.conj { conj(x) } else { x }
            };
            let write = |row, col, x: Entry<F, P>| {
                to.iter().for_each(|to| entry::<Entry<F, P>>(to, item, row, col).write(x));
            };
            for col in 0..from.cols {
                if mode == ScanMode::General {
                    for row in 0..from.rows {
                        let x = read(row, col);
                        measures.see(x);
                        write(row, col, x);
                    }
                    continue;
                }
                write(col, col, measures.diagonal(read(col, col), mode));
                for row in col + 1..from.rows {
                    let x = read(row, col);
                    measures.see(x);
                    if mode == ScanMode::Hermitian {
                        measures.compare(x, read(col, row));
                    }
                    write(row, col, x);
                    write(col, row, [F::zero(); P]);
                }
            }
            write_report(scan, item, measures);
        }
    }
}

/// Scans a block of an item, with the mirror images of those of its entries that are below the
/// diagonal.
unsafe fn piece<F: Float, const P: usize>(
    scan: &Scan,
    item: usize,
    rows: Range<usize>,
    cols: Range<usize>,
) -> Measures<F> {
    let (from, mode) = (&scan.from, scan.mode);
    let mut measures = Measures::new();
    let in_place = from.row_stride == 1 && !from.conj;
    // SAFETY: the tiles cover the block, and fit the buffers that they need.
    unsafe {
        if in_place && mode != ScanMode::Hermitian {
            let source = from.item(item).block(rows.clone(), cols.clone());
            return columns::<F, P>(scan, item, rows, cols, &source, None);
        }
        let (mut own, mut mirrored) = (Bytes::<TILE_BYTES>::new(), Bytes::<TILE_BYTES>::new());
        let packed = |block: Operand, to: *mut u8| {
            strided::pack(&block, [block.rows, block.cols, 1], Strided::of(&block), to);
            Operand::packed(to, block.dtype, 1, block.rows, block.cols)
        };
        let height = TILE_BYTES / size_of::<Entry<F, P>>() / cols.len().min(TILE_COLS);
        for left in cols.clone().step_by(TILE_COLS) {
            let cols = left..cols.end.min(left + TILE_COLS);
            let first = if mode == ScanMode::General { rows.start } else { left };
            let first = first.clamp(rows.start, rows.end);
            // Above the diagonal, nothing is read.
            columns::<F, P>(scan, item, rows.start..first, cols.clone(), from, None);
            for top in (first..rows.end).step_by(height) {
                let rows = top..rows.end.min(top + height);
                let mut source = from.item(item).block(rows.clone(), cols.clone());
                if mode == ScanMode::Lower && top < cols.end {
                    let buffer = Operand::packed(own.ptr(), from.dtype, 1, rows.len(), cols.len());
                    for j in 0..cols.len() {
                        let below = (left + j).saturating_sub(top).min(rows.len())..rows.len();
                        if !below.is_empty() {
                            let to = buffer.address(0, below.start, j);
                            packed(source.block(below, j..j + 1), to);
                        }
                    }
                    source = buffer;
                } else if !in_place {
                    source = packed(source, own.ptr());
                }
                let mirror = (mode == ScanMode::Hermitian).then(|| {
                    packed(from.item(item).t().block(rows.clone(), cols.clone()), mirrored.ptr())
                });
                measures.merge(columns::<F, P>(
                    scan,
                    item,
                    rows,
                    cols.clone(),
                    &source,
                    mirror.as_ref(),
                ));
            }
        }
    }
    measures
}

/// Scans a block whose values, and their mirror images, lie in contiguous columns.
#[inline(never)]
unsafe fn columns<F: Float, const P: usize>(
    scan: &Scan,
    item: usize,
    rows: Range<usize>,
    cols: Range<usize>,
    source: &Operand,
    mirror: Option<&Operand>,
) -> Measures<F> {
    vectorized(
        #[inline(always)]
        // SAFETY: the slices are parts of the block's columns, and those that are read lie in the
        // part that the mode reads.
        move |_| unsafe {
            let (mode, len) = (scan.mode, rows.len());
            let mut measures = Measures::new();
            for (j, col) in cols.enumerate() {
                let to = scan.to.as_ref().map(|to| {
                    let top = entry::<MaybeUninit<Entry<F, P>>>(to, item, rows.start, col);
                    slice::from_raw_parts_mut(top, len)
                });
                let (mut to, mut first) = (to, 0);
                if mode != ScanMode::General {
                    first = col.saturating_sub(rows.start).min(len);
                    if let Some(to) = &mut to {
                        to[..first].fill(MaybeUninit::new([F::zero(); P]));
                    }
                    if rows.contains(&col) {
                        let x = entry::<Entry<F, P>>(source, 0, first, j).read();
                        let x = measures.diagonal(x, mode);
                        to.iter_mut().for_each(|to| _ = to[first].write(x));
                        first += 1;
                    }
                }
                if first == len {
                    continue;
                }
                let column = |x: &Operand| {
                    slice::from_raw_parts(entry::<Entry<F, P>>(x, 0, first, j), len - first)
                };
                if let Some(to) = to {
                    for (to, &x) in to[first..].iter_mut().zip(column(source)) {
                        measures.see(x);
                        to.write(x);
                    }
                } else {
                    for &x in column(source) {
                        measures.see(x);
                    }
                }
                if let Some(mirror) = mirror {
                    for (&x, &mirror) in column(source).iter().zip(column(mirror)) {
                        measures.compare(x, mirror);
                    }
                }
            }
            measures
        },
    )
}
