//! Scans of blocks of an item. They need a call that may be run, with entries of `P` parts of type
//! `F`, and a block that is no other thread's.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use orthant_core::Operand;
use orthant_core::call::{Scan, ScanMode};

use super::measures::{Entry, Measures, see_run};
use super::symmetric;
use crate::dense::simd::MOST_LANES;
use crate::kernels::lane::Float;
use crate::kernels::scratch::Bytes;
use crate::kernels::simd::{prefetch, vectorized};
use crate::kernels::strided::{self, Strided, entry};

/// The columns of a tile that has to be transposed, and its bytes.
pub(super) const TILE_COLS: usize = 64;
const TILE_BYTES: usize = 32 << 10;

/// The columns of a symmetric item that are copied and compared at a time.
const STRIP_COLS: usize = 16;

/// How many columns ahead a tile's short columns are fetched.
const FETCHED_AHEAD: usize = 4;

/// The largest item whose mirror image is still in the cache after a pass over its columns.
const SYMMETRIC_BYTES: usize = 1 << 20;

/// Whether the items are real ones that [`symmetric`] compares with their mirror images.
pub(super) fn is_symmetric<F, const P: usize>(Scan { from, mode, .. }: &Scan) -> bool {
    let fits = from.rows >= MOST_LANES && from.rows * from.cols * size_of::<F>() <= SYMMETRIC_BYTES;
    P == 1 && *mode == ScanMode::Hermitian && from.row_stride == 1 && fits
}

/// Scans a block of an item, with the mirror images of those of its entries that are below the
/// diagonal.
pub(super) unsafe fn piece<F: Float, const P: usize>(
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
        if is_symmetric::<F, P>(scan) {
            // A plain copy, cleared while it is in the cache, is the quickest. Such an item is too
            // small to be cut into rows.
            let (plain, a) = (Scan { mode: ScanMode::General, ..*scan }, from.item(item));
            for left in cols.clone().step_by(STRIP_COLS) {
                let strip = left..cols.end.min(left + STRIP_COLS);
                let source = a.block(rows.clone(), strip.clone());
                measures.merge(columns::<F, P>(
                    &plain,
                    item,
                    rows.clone(),
                    strip.clone(),
                    &source,
                    None,
                ));
                for (to, j) in scan.to.iter().flat_map(|to| strip.clone().map(move |j| (to, j))) {
                    entry::<F>(to, item, 0, j).write_bytes(0, j);
                }
                measures.see_gap(F::of(match size_of::<F>() {
                    4 => symmetric::gap::<f32>(&a, strip),
                    _ => symmetric::gap::<f64>(&a, strip),
                }));
            }
            return measures;
        }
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
            if first > rows.start {
                columns::<F, P>(scan, item, rows.start..first, cols.clone(), from, None);
            }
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
            let is_flat = |x: &Operand| x.col_stride == len as isize;
            if mode == ScanMode::General && is_flat(source) && scan.to.iter().all(is_flat) {
                let all = slice::from_raw_parts(source.ptr.cast::<Entry<F, P>>(), len * cols.len());
                let to = scan.to.as_ref().map(|to| entry(to, item, rows.start, cols.start));
                see_run(&mut measures, all, to);
                return measures;
            }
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
                let to = to.map(|to| to[first..].as_mut_ptr().cast());
                if len < scan.from.rows && len <= TILE_BYTES / TILE_COLS {
                    let bytes = len * size_of::<Entry<F, P>>();
                    prefetch(entry::<Entry<F, P>>(source, 0, 0, j + FETCHED_AHEAD), bytes);
                    if let Some(to) = &scan.to {
                        prefetch(
                            entry::<Entry<F, P>>(to, item, rows.start, col + FETCHED_AHEAD),
                            bytes,
                        );
                    }
                }
                see_run(&mut measures, column(source), to);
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
