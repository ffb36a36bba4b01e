//! Divide and conquer on two diagonals whose norm is about one. The values come out in no order.
//!
//! Small blocks go to the QR iteration. Where that does not converge, the division goes on down to
//! single entries, which needs no iteration that could fail.

use orthant_core::Result;
use orthant_host::simd::Mat;

use super::iterate::{self, clear_column, givens, rotate};
use super::merge::{Bases, merge};
use crate::scratch::{Scratch, view};
use crate::split::{join, worth};

/// The largest block for the QR iteration.
pub(super) const LEAF: usize = 20;

/// Runs an iteration, and if it fails puts the diagonals back.
fn attempt(
    d: &mut [f64],
    e: &mut [f64],
    iteration: &dyn Fn(&mut [f64], &mut [f64]) -> bool,
) -> Result<bool> {
    let mut copy = Scratch::new(d.len() + e.len(), 1)?;
    let (new_d, new_e) = copy.split_at_mut(d.len());
    new_d.copy_from_slice(d);
    new_e.copy_from_slice(e);
    let converged = iteration(new_d, new_e);
    if converged {
        d.copy_from_slice(new_d);
    }
    Ok(converged)
}

/// The eigenvalues of a symmetric tridiagonal matrix.
pub(super) fn eigenvalues(d: &mut [f64], e: &mut [f64], threads: usize) -> Result<()> {
    if attempt(d, e, &|d, e| iterate::tridiagonal(d, e, view(&mut [], 0, 0)))? {
        return Ok(());
    }
    eigh(d, e, Scratch::new(d.len(), d.len())?.mat(), LEAF, threads)
}

/// The singular values of an upper bidiagonal matrix.
pub(super) fn singular_values(d: &mut [f64], e: &mut [f64], threads: usize) -> Result<()> {
    let (n, none) = (d.len(), view(&mut [], 0, 0));
    if attempt(d, e, &|d, e| iterate::bidiagonal(d, e, none, none))? {
        return Ok(());
    }
    svd(d, e, Scratch::new(n, n)?.mat(), Scratch::new(n, n)?.mat(), LEAF, threads)
}

/// Solves two halves of a problem of order `n`, each with its share of the threads.
fn both(
    n: usize,
    threads: usize,
    first: &mut (dyn FnMut(usize) -> Result<()> + Send),
    second: &mut (dyn FnMut(usize) -> Result<()> + Send),
) -> Result<()> {
    let threads = worth(threads, 256 * n * n);
    let (mut a, mut b) = (Ok(()), Ok(()));
    join(threads, &mut || a = first(threads.div_ceil(2)), &mut || b = second(threads.div_ceil(2)));
    a.and(b)
}

/// The eigenvalues and eigenvectors of a symmetric tridiagonal matrix. `q` starts as zero.
pub(super) fn eigh(
    d: &mut [f64],
    e: &mut [f64],
    q: Mat<'_, f64>,
    leaf: usize,
    threads: usize,
) -> Result<()> {
    let n = d.len();
    if n <= leaf {
        q.set_identity();
        if attempt(d, e, &|d, e| iterate::tridiagonal(d, e, q))? {
            return Ok(());
        }
        q.clear();
    }
    // The matrix is two blocks plus `rho·w·wᵀ`, where `w` has its two entries at the cut.
    let h = n / 2;
    let (rho, sign) = (e[h - 1].abs(), e[h - 1].signum());
    d[h - 1] -= rho;
    d[h] -= rho;
    let ((d0, d1), (e0, e1)) = (d.split_at_mut(h), e.split_at_mut(h));
    both(
        n,
        threads,
        &mut |threads| eigh(d0, e0, q.block(0, 0, h, h), leaf, threads),
        &mut |threads| eigh(d1, e1, q.tail(h, h), leaf, threads),
    )?;
    let mut z = Scratch::new(n, 1)?;
    for (j, z) in z.iter_mut().enumerate() {
        *z = 0.5_f64.sqrt() * if j < h { q.get(h - 1, j) } else { sign * q.get(h, j) };
    }
    merge(d, &mut z, Bases::Eigh { q, rho: 2.0 * rho }, h, threads)
}

/// The SVD of an upper bidiagonal matrix that is square or, if `v` is larger than `u`, has one more
/// column; the last column of `v` is then its null vector. `u` and `v` start as zero.
pub(super) fn svd(
    d: &mut [f64],
    e: &mut [f64],
    u: Mat<'_, f64>,
    v: Mat<'_, f64>,
    leaf: usize,
    threads: usize,
) -> Result<()> {
    let n = d.len();
    let wide = v.rows() > n;
    if n <= leaf {
        u.set_identity();
        v.set_identity();
        let iteration = |d: &mut [f64], e: &mut [f64]| {
            if wide && n > 0 {
                clear_column(d, e, 0, n - 1, v);
            }
            iterate::bidiagonal(d, e, u, v)
        };
        if attempt(d, e, &iteration)? {
            return Ok(());
        }
        u.clear();
        v.clear();
    }
    // Blocks that nothing joins are solved apart, which keeps each one's own precision.
    if let Some(h) = (1..n).filter(|&h| e[h - 1] == 0.0).min_by_key(|h| h.abs_diff(n / 2)) {
        let ((d0, d1), (e0, e1)) = (d.split_at_mut(h), e.split_at_mut(h));
        let (u0, v0) = (u.block(0, 0, h, h), v.block(0, 0, h, h));
        return both(
            n,
            threads,
            &mut |threads| svd(d0, e0, u0, v0, leaf, threads),
            &mut |threads| svd(d1, e1, u.tail(h, h), v.tail(h, h), leaf, threads),
        );
    }
    // Row `h` joins the block above it, which is wide, to the one below.
    let h = n / 2;
    let (alpha, beta) = (std::mem::take(&mut d[h]), if h + 1 < v.rows() { e[h] } else { 0.0 });
    let ((d0, d1), (e0, e1)) = (d.split_at_mut(h), e.split_at_mut(h));
    let (u0, v0) = (u.block(0, 0, h, h), v.block(0, 0, h + 1, h + 1));
    let (u1, v1) = (u.tail(h + 1, h + 1), v.tail(h + 1, h + 1));
    both(n, threads, &mut |threads| svd(d0, e0, u0, v0, leaf, threads), &mut |threads| {
        svd(&mut d1[1..], &mut e1[1..], u1, v1, leaf, threads)
    })?;
    u.set(h, h, 1.0);
    let mut z = Scratch::new(v.rows(), 1)?;
    for (j, z) in z.iter_mut().enumerate() {
        *z = if j <= h { alpha * v.get(h, j) } else { beta * v.get(h + 1, j) };
    }
    if wide {
        let (c, s, r) = givens(z[h], z[n]);
        z[h] = r;
        rotate(v, h, n, c, s);
    }
    merge(d, &mut z[..n], Bases::Svd { u, v: v.columns(0, n) }, h, threads)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks `u·diag(values)·vᵀ` against `entry`, and that `u` and `v` are orthogonal.
    fn check(
        u: Mat<'_, f64>,
        values: &[f64],
        v: Mat<'_, f64>,
        entry: &dyn Fn(usize, usize) -> f64,
    ) {
        let n = values.len();
        for (i, j) in (0..n * n).map(|k| (k % n, k / n)) {
            let rebuilt: f64 = (0..n).map(|k| u.get(i, k) * values[k] * v.get(j, k)).sum();
            assert!((rebuilt - entry(i, j)).abs() < 1e-14, "order {n} at ({i}, {j})");
            for q in [u, v] {
                let inner: f64 = (0..n).map(|k| q.get(k, i) * q.get(k, j)).sum();
                assert!((inner - f64::from(i == j)).abs() < 1e-14, "order {n} at ({i}, {j})");
            }
        }
    }

    #[test]
    fn the_second_method_needs_no_qr_iteration() -> Result<()> {
        let patterns: [fn(usize) -> f64; 5] = [
            |_| 0.0,
            |_| 1.0,
            |i| (i as f64 * 1.7).sin(),
            |i| 0.1_f64.powi(i as i32),
            |i| f64::from(i % 3 != 1),
        ];
        for (n, case) in [2, 3, 4, 7, 45].into_iter().flat_map(|n| (0..25).map(move |c| (n, c))) {
            let (d, e) = (patterns[case % 5], patterns[case / 5]);
            let diagonals = || [d, e].map(|f| (0..n).map(f).collect::<Vec<_>>());
            let upper =
                |i: usize, j: usize| f64::from(i == j) * d(i) + f64::from(i + 1 == j) * e(i);
            let (mut q, mut u, mut v) =
                (Scratch::new(n, n)?, Scratch::new(n, n)?, Scratch::new(n, n)?);
            let (q, u, v) = (q.mat(), u.mat(), v.mat());

            let [mut values, mut beside] = diagonals();
            eigh(&mut values, &mut beside, q, 1, 1)?;
            check(q, &values, q, &|i, j| upper(i.min(j), i.max(j)));

            let [mut values, mut beside] = diagonals();
            svd(&mut values, &mut beside, u, v, 0, 1)?;
            check(u, &values, v, &upper);
        }
        Ok(())
    }
}
