//! A middling product on a library's threads, which start so soon that each can have a small block.

use std::ops::RangeInclusive;

use orthant_core::call::Gemm;
use orthant_core::{Dtype, Result};
use orthant_host::Team;
use orthant_host::simd::{Mat, Vector};

use crate::{tiles, without_panic};

/// Blocks start at multiples of so many rows and columns: a cache line of `f32`, and a tile.
const GRAIN: [usize; 2] = [16, tiles::WIDEST];

/// Matrices with these sides stay in the L2 cache, and gain nothing by being packed.
const SIDES: RangeInclusive<usize> = 32..=256;

/// Whether [`product_on`] takes the call. From `cargo bench --bench host -- gemm`.
#[inline]
pub fn suits_team(Gemm { a, b, c, .. }: &Gemm) -> bool {
    let fits = |side| SIDES.contains(&side);
    let by_columns = a.ld().is_some_and(fits) && b.ld().is_some();
    a.dtype.is_real() && by_columns && [c.rows, c.cols, a.cols].into_iter().all(fits)
}

/// Runs a product on `team`. Each entry is summed in order, so the blocks do not show in the result.
///
/// # Safety
/// As for [`Routines::run`](orthant_host::Routines::run), and the call [suits a team](suits_team).
pub unsafe fn product_on(team: Team, call: &Gemm) -> Result<()> {
    orthant_core::Used::Native.note();
    without_panic("gemm", || {
        // SAFETY: the call's matrices are real.
        unsafe {
            match call.a.dtype {
                Dtype::F32 => typed::<f32>(team, call),
                _ => typed::<f64>(team, call),
            }
        }
        Ok(())
    })
}

/// # Safety
/// As for [`product_on`], and the matrices hold `T`.
unsafe fn typed<T: Vector>(team: Team, call: &Gemm) {
    // SAFETY: `a` and `b` are only read, and each block of `c` has one thread.
    let [a, b, c] = [call.a, call.b, call.c].map(|x| unsafe { Mat::<T>::new(&x) });
    let [alpha, beta] = [call.alpha, call.beta].map(|x| T::from_parts(x.re, x.im));
    let (m, n) = (c.rows(), c.cols());
    let [height, width] = block_shape([m, n], team.count());
    let down = m.div_ceil(height);
    team.deal(down * n.div_ceil(width), &|block| {
        let (i, j) = (block % down * height, block / down * width);
        let (rows, cols) = (height.min(m - i), width.min(n - j));
        let (a, b) = (a.block(i, 0, rows, a.cols()), b.columns(j, cols));
        tiles::product(alpha, a.into(), b.t().into(), beta, c.block(i, j, rows, cols));
    });
}

/// The smallest block of which `threads` cover the matrix, and of equal ones the squarest.
fn block_shape([m, n]: [usize; 2], threads: usize) -> [usize; 2] {
    let cut = |len: usize, parts: usize, grain| len.div_ceil(parts).next_multiple_of(grain);
    (1..=threads.min(m / GRAIN[0]))
        .map(|down| [cut(m, down, GRAIN[0]), cut(n, threads / down, GRAIN[1])])
        .min_by_key(|[height, width]| (height * width, height + width))
        .unwrap_or([m, n])
}
