//! Factorisations that search the whole matrix for each pivot. Within a panel they bring up to date
//! only what the search needs; one product then updates the rest.

mod cholesky;
mod ldl;
mod qr;

use std::slice;

use orthant_core::{Call, Operand, Result};
use orthant_host::simd::Mat;

use crate::Field;
use crate::split::{pieces, worth};

/// # Safety
/// The call is valid, has one item, and its matrices hold `T`.
pub(crate) unsafe fn run<T: Field>(call: &Call<'_>, threads: usize) -> Result<()> {
    // SAFETY: each algorithm keeps to its call's contract and gives its threads disjoint blocks.
    let mat = |x: &Operand| unsafe { Mat::<T>::new(x) };
    // SAFETY: this is used once, for a packed output of indices, which it initialises.
    let order = |x: &Operand| unsafe {
        let to = x.ptr.cast::<usize>();
        (0..x.rows).for_each(|i| to.add(i).write(i));
        slice::from_raw_parts_mut(to, x.rows)
    };
    match call {
        Call::Hetrf(c) => ldl::factor(mat(&c.a), mat(&c.below), order(&c.perm), threads),
        Call::Geqp3(c) => qr::factor(mat(&c.a), mat(&c.tau), order(&c.perm), threads),
        Call::Pstrf(c) => {
            let rank = cholesky::factor(mat(&c.a), c.cutoff, order(&c.perm), threads)?;
            // SAFETY: `rank` is an output of one index.
            unsafe { c.rank.ptr.cast::<usize>().write(rank) };
            Ok(())
        }
        _ => crate::run::unsupported(call),
    }
}

/// The first of the largest values. NaN is never taken for it, unless all are NaN.
fn first_largest(values: &[f64]) -> usize {
    let larger =
        |best: (usize, f64), (i, &x): (usize, &f64)| if x > best.1 { (i, x) } else { best };
    values.iter().enumerate().fold((0, f64::NEG_INFINITY), larger).0
}

/// Exchanges the values of two views of one shape.
fn exchange<T: Field>(x: Mat<'_, T>, y: Mat<'_, T>) {
    for j in 0..x.cols() {
        for i in 0..x.rows() {
            let kept = x.get(i, j);
            x.set(i, j, y.get(i, j));
            y.set(i, j, kept);
        }
    }
}

fn swap_rows<T: Field>(a: Mat<'_, T>, i: usize, p: usize) {
    exchange(a.t().down(0, i), a.t().down(0, p));
}

/// Swaps rows and columns `k` and `p`, the later, of a Hermitian matrix in its lower triangle.
fn interchange<T: Field>(a: Mat<'_, T>, k: usize, p: usize) {
    if k == p {
        return;
    }
    swap_rows(a.columns(0, k), k, p);
    exchange(a.block(k, k, 1, 1), a.block(p, p, 1, 1));
    exchange(a.block(k + 1, k, p - k - 1, 1), a.block(p, k + 1, 1, p - k - 1).adjoint());
    a.set(p, k, a.get(p, k).conj());
    exchange(a.down(p + 1, k), a.down(p + 1, p));
}

/// Gives each panel, which ends at one of `ends`, the row swaps of the later ones. A column at a
/// time, these cost far less than along the rows.
fn swap_earlier_panels<T: Field>(a: Mat<'_, T>, ends: &[usize], pivots: &[usize], threads: usize) {
    let width = ends.last().copied().unwrap_or(0);
    pieces(width, worth(threads, 32 * width * width), &|_, first, len| {
        for j in first..first + len {
            let (end, column) = (ends[ends.partition_point(|&end| end <= j)], a.down(0, j));
            for (i, &p) in pivots.iter().enumerate().skip(end) {
                let kept = column.get(i, 0);
                column.set(i, 0, column.get(p, 0));
                column.set(p, 0, kept);
            }
        }
    });
}
