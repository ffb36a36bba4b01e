//! The Cholesky factorisation, by recursion on the diagonal blocks.

use orthant_core::{Real, Scalar};
use orthant_host::simd::Mat;

use crate::level1::scale;
use crate::split::halve;
use crate::triangular::Triangle;
use crate::{Field, gemm};

/// The order at which the recursion ends.
const LEAF: usize = 64;

/// Factors the lower triangle, or gives the index of the first pivot that is not positive.
pub(crate) fn factor<T: Field>(a: Mat<'_, T>, threads: usize) -> Result<(), usize> {
    let n = a.rows();
    if n <= LEAF {
        return leaf(a);
    }
    let h = halve(n, LEAF / 2);
    let (top, below, rest) = (a.block(0, 0, h, h), a.block(h, 0, n - h, h), a.tail(h, h));
    factor(top, threads)?;
    Triangle { a: top.adjoint(), upper: true, unit: false, inverse: true }
        .apply_right(below, threads);
    gemm::herk(-1.0, below, 1.0, rest, threads);
    factor(rest, threads).map_err(|index| h + index)
}

fn leaf<T: Field>(a: Mat<'_, T>) -> Result<(), usize> {
    let n = a.rows();
    for j in 0..n {
        let (done, row) = (a.block(j, 0, n - j, j), a.block(j, 0, 1, j));
        gemm::small(-T::one(), done, row.adjoint(), T::one(), a.down(j, j));
        let pivot = a.get(j, j).re();
        if pivot.to_f64() <= 0.0 || pivot.to_f64().is_nan() {
            return Err(j);
        }
        let root = pivot.sqrt();
        scale(a.down(j + 1, j), T::from_real(T::Real::from_f64(1.0) / root));
        a.set(j, j, T::from_real(root));
    }
    Ok(())
}
