//! How far a real matrix is from symmetric, from squares that are mirrored in registers.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Zeroable;
use orthant_core::Operand;
use pulp::{Arch, Simd, WithSimd};

use crate::dense::simd::VectorReal;
use crate::dense::simd::square::{MOST_LANES, each_register, transpose};
use crate::kernels::strided::entry;

/// The largest distance of an entry from its mirror image, for those on or above the diagonal of
/// some columns, and perhaps a few more. It means nothing unless they are finite.
///
/// # Safety
/// The matrix may be read, is square with at least [`MOST_LANES`] rows, and has contiguous columns
/// of `R`, among them these.
pub(super) unsafe fn gap<R: VectorReal>(a: &Operand, cols: Range<usize>) -> f64 {
    Arch::new().dispatch(Gap::<R> { a, cols, real: PhantomData })
}

/// The arguments of [`gap`], which keep its contract.
struct Gap<'a, R> {
    a: &'a Operand,
    cols: Range<usize>,
    real: PhantomData<R>,
}

impl<R: VectorReal> WithSimd for Gap<'_, R> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) -> f64 {
        let Self { a, cols, .. } = self;
        let (lanes, zero) = (R::lanes::<S>(), R::V::<S>::zeroed());
        let column = |first: *mut R, k: isize| first.wrapping_offset(a.col_stride.wrapping_mul(k));
        let (mut gaps, mut top) = ([zero; 4], 0);
        while top < cols.end {
            let mut left = cols.start.max(top);
            while left < cols.end {
                // The last square overlaps the one before it, instead of being ragged.
                let (i, j) = (top.min(a.rows - lanes), left.min(a.rows - lanes));
                let (own, image) = (entry::<R>(a, 0, i, j), entry::<R>(a, 0, j, i));
                let mut mirror = [zero; MOST_LANES];
                // SAFETY: both squares lie in the matrix.
                unsafe {
                    each_register!(k in size_of::<R::V<S>>() / size_of::<R>() => {
                        mirror[k] = R::load(s, column(image, k as isize));
                    });
                    transpose::<R, _>(&mut mirror);
                    each_register!(k in size_of::<R::V<S>>() / size_of::<R>() => {
                        let gap = R::plus(s, R::load(s, column(own, k as isize)), R::negated(s, mirror[k]));
                        gaps[k % 4] = R::larger(s, R::magnitude(s, gap), gaps[k % 4]);
                    });
                }
                left += lanes;
            }
            top += lanes;
        }
        let [a, b, c, d] = gaps;
        R::largest(s, R::larger(s, R::larger(s, a, b), R::larger(s, c, d))).to_f64()
    }
}
