//! The 1×1 and 2×2 blocks on the diagonal of a Schur form.

use orthant_core::c64;
use orthant_host::schur::{joins, principal_root, solve_blocks};
use orthant_host::simd::{Mat, divide};

use super::rotation::{Rotation, shrink};
use super::{largest, narrow, negligible, size};
use crate::Field;
use crate::scratch::view;

/// A 2×2 matrix, row by row.
pub(super) type Block = [[c64; 2]; 2];

/// The block that starts at (`k`, `k`).
pub(super) fn block_at<T: Field>(t: Mat<'_, T>, k: usize) -> Block {
    [k, k + 1].map(|i| [k, k + 1].map(|j| t.get(i, j).widen()))
}

/// The eigenvalues of a block: the one that is nearer to its last entry comes second. The third
/// number is the distance of the first from that entry, free of cancellation.
pub(super) fn roots([[a, b], [c, d]]: Block) -> [c64; 3] {
    let half = (a - d) * 0.5;
    let scale = size(half).max(size(b).sqrt() * size(c).sqrt());
    if scale == 0.0 {
        return [a, d, c64::ZERO];
    }
    let ([b, c], [b_size, c_size]) =
        ([b, c].map(|x| shrink([x]).0[0]), [b, c].map(|x| shrink([x]).1));
    let product = b * c * (b_size.sqrt() * c_size.sqrt() / scale).powi(2);
    let half = half / scale;
    let root = principal_root(half * half + product);
    let far = if (half.conj() * root).re < 0.0 { half - root } else { half + root };
    [d + far * scale, d - divide(product, far) * scale, far * scale]
}

/// Applies a rotation of places `k` and `k + 1` to the Hessenberg matrix `t`, whose entries beside
/// and below that block are zero, and to the columns of `z`.
fn rotate<T: Field>(g: Rotation<T>, t: Mat<'_, T>, z: Mat<'_, T>, k: usize) {
    g.rows(t.tail(0, k), k);
    g.cols(t.split_rows(k + 2).0, k);
    g.cols(z, k);
}

/// Makes the 2×2 block at `k` triangular or, if it is real and its eigenvalues are not, gives it
/// equal entries on the diagonal.
pub(super) fn standardise<T: Field>(t: Mat<'_, T>, z: Mat<'_, T>, k: usize) {
    let is_pair = || !T::IS_COMPLEX && roots(block_at(t, k))[2].im != 0.0;
    if is_pair() && t.get(k, k) != t.get(k + 1, k + 1) {
        let [[a, b], [c, d]] = block_at(t, k);
        let ([sum, difference], _) = shrink([b + c, a - d]);
        let length = sum.re.hypot(difference.re);
        let cos = (0.5 + 0.5 * sum.re.abs() / length).sqrt();
        let sin = -0.5 * difference.re / (length.copysign(sum.re) * cos);
        rotate(Rotation { c: T::from_f64(cos), s: T::from_f64(sin) }, t, z, k);
        (k..k + 2).for_each(|i| t.set(i, i, narrow((a + d) * 0.5)));
    }
    // Rounding may just have made a pair real.
    if !t.get(k + 1, k).is_zero() && !is_pair() {
        let [first, second, distance] = roots(block_at(t, k));
        rotate(Rotation::new(distance, t.get(k + 1, k).widen()), t, z, k);
        t.set(k, k, narrow(first));
        t.set(k + 1, k + 1, narrow(second));
        t.set(k + 1, k, T::zero());
    }
}

/// The eigenvalues of a Schur form, in the order of its diagonal.
pub(super) fn eigenvalues<T: Field>(t: Mat<'_, T>) -> Vec<c64> {
    let spread = |k| match joins(t, k) {
        true => size(t.get(k, k - 1)).sqrt() * size(t.get(k - 1, k)).sqrt(),
        false => 0.0,
    };
    (0..t.rows()).map(|k| t.get(k, k).widen() + c64::new(0.0, spread(k + 1) - spread(k))).collect()
}

/// Exchanges the block of order `first` at `k` with the one of order `second` after it. If that
/// would not be accurate, nothing is changed and the result is false.
pub(super) fn swap<T: Field>(
    t: Mat<'_, T>,
    z: Mat<'_, T>,
    k: usize,
    [first, second]: [usize; 2],
) -> bool {
    let n = first + second;
    if n == 2 {
        let [[a, b], [_, d]] = block_at(t, k);
        rotate(Rotation::new(b, d - a), t, z, k);
        t.set(k, k, narrow(d));
        t.set(k + 1, k + 1, narrow(a));
        t.set(k + 1, k, T::zero());
        return true;
    }
    let (mut trial, mut basis) = ([T::zero(); 16], [T::zero(); 8]);
    let (trial, basis) = (view(&mut trial, n, n), view(&mut basis, n, second));
    trial.copy_from(t.block(k, k, n, n));
    let limit = (10.0 * T::DTYPE.epsilon() * largest(trial)).max(negligible::<T>());

    // The columns of `x` above minus the identity span the second block's invariant subspace.
    let x = basis.split_rows(first).0;
    x.copy_from(trial.block(0, first, first, second));
    solve_blocks(trial.block(0, 0, first, first), trial.tail(first, first), -1.0, x);
    (0..second).for_each(|j| basis.set(first + j, j, -T::one()));
    let (mut steps, mut count) = ([(0, Rotation::new(c64::ONE, c64::ZERO)); 4], 0);
    for j in 0..second {
        for i in (j..first + j).rev() {
            let g = Rotation::new(basis.get(i, j).widen(), basis.get(i + 1, j).widen());
            g.rows(basis, i);
            g.rows(trial, i);
            g.cols(trial, i);
            (steps[count], count) = ((i, g), count + 1);
        }
    }
    let mut left_over = (0..second).flat_map(|j| (second..n).map(move |i| trial.get(i, j)));
    if !left_over.all(|x| size(x) <= limit) {
        return false;
    }
    for &(i, g) in &steps[..count] {
        g.rows(t.tail(0, k), k + i);
        g.cols(t.split_rows(k + n).0, k + i);
        g.cols(z, k + i);
    }
    t.block(k + second, k, first, second).clear();
    for (at, order) in [(k, second), (k + second, first)] {
        if order == 2 {
            standardise(t, z, at);
        }
    }
    true
}
