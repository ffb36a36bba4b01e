//! Scans of small items, for which tiles and column loops would cost more than the entries.
//!
//! Each function scans the whole `items` and writes their reports. It needs a call that may be run,
//! with entries of `P` parts of type `F`, and items that are no other thread's.

use std::ops::Range;
use std::slice;

use orthant_core::Operand;
use orthant_core::call::{Scan, ScanMode};

use super::measures::{Entry, Measures, conj, real, see_run, write_report};
use crate::kernels::lane::Float;
use crate::kernels::scratch::Bytes;
use crate::kernels::simd::vectorized;
use crate::kernels::strided::{self, Strided, entry};

/// Items with at most this many entries are read one entry at a time.
pub(super) const TINY: usize = 64;

/// The most bytes in an item that is compared with its transpose as a whole.
pub(super) const MIRRORED_BYTES: usize = 8 << 10;

/// For items that are one contiguous run each.
#[inline(never)]
pub(super) unsafe fn runs<F: Float, const P: usize>(scan: &Scan, items: Range<usize>) {
    vectorized(
        #[inline(always)]
        // SAFETY: the runs are the items of the input and of the copy.
        move |_| unsafe {
            let Scan { from, to, .. } = *scan;
            for item in items {
                let mut measures = Measures::new();
                let run = slice::from_raw_parts(entry::<Entry<F, P>>(&from, item, 0, 0), from.rows);
                see_run(&mut measures, run, to.as_ref().map(|to| entry(to, item, 0, 0)));
                write_report(scan, item, measures);
            }
        },
    );
}

/// For items of at most [`TINY`] entries.
#[inline(never)]
pub(super) unsafe fn tiny<F: Float, const P: usize>(scan: &Scan, items: Range<usize>) {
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

/// For Hermitian items of at most [`MIRRORED_BYTES`].
#[inline(never)]
pub(super) unsafe fn mirrored<F: Float, const P: usize>(scan: &Scan, items: Range<usize>) {
    let n = scan.from.rows;
    let (mut own, mut mirror) = (Bytes::<MIRRORED_BYTES>::new(), Bytes::<MIRRORED_BYTES>::new());
    let (own, mirror) = (own.ptr(), mirror.ptr());
    vectorized(
        #[inline(always)]
        // SAFETY: the slices are whole items, packed, and columns of the copy.
        move |_| unsafe {
            let packed = |x: Operand, buffer: *mut u8| {
                if !x.is_packed() {
                    strided::pack(&x, [n, n, 1], Strided::of(&x), buffer);
                }
                let first = if x.is_packed() { x.ptr } else { buffer };
                slice::from_raw_parts(first.cast::<Entry<F, P>>(), n * n)
            };
            for item in items {
                let from = scan.from.item(item);
                let (own, mirror) = (packed(from, own), packed(from.t(), mirror));
                let mut measures = Measures::new();
                for (&x, &mirror) in own.iter().zip(mirror) {
                    measures.compare(x, mirror);
                }
                write_report(scan, item, measures);
                let Some(to) = &scan.to else { continue };
                strided::copy(
                    to.dtype,
                    [n, n, 1],
                    Strided::packed(own.as_ptr().cast_mut().cast(), [n, n, 1]),
                    Strided::of(&to.item(item)),
                );
                for col in 0..n {
                    let column =
                        slice::from_raw_parts_mut(entry::<Entry<F, P>>(to, item, 0, col), n);
                    column[..col].fill([F::zero(); P]);
                    column[col] = real(own[col * n + col]);
                }
            }
        },
    );
}
