//! The factorisations that pivot or reveal rank, and the problems that are built on them.

mod bounds;
mod cholesky;
mod ldl;
mod least_squares;
mod qr;
mod refusals;
mod subspaces;

use orthant::prelude::*;

use crate::support::*;

pub fn register(suite: &mut crate::harness::Suite) {
    bounds::register(suite);
    cholesky::register(suite);
    ldl::register(suite);
    least_squares::register(suite);
    qr::register(suite);
    refusals::register(suite);
    subspaces::register(suite);
}

/// The indices, which must be a permutation.
fn order<D: Device>(p: &VectorRef<usize, D>) -> Result<Vec<usize>> {
    let p = p.to_cpu()?.into_vec();
    assert!((0..p.len()).all(|i| p.contains(&i)), "{p:?} is no permutation");
    Ok(p)
}

/// `P·A·Pᵀ`.
fn permuted(a: &Mat, p: &[usize]) -> Mat {
    a.map(|i, j, _| a[(p[i], p[j])])
}

/// A Jordan block of the eigenvalue zero, which is defective and has one rank less than its order.
fn jordan(m: usize, n: usize) -> Mat {
    Mat::from_fn(m, n, |i, j| f64::from(i + 1 == j).into())
}

/// A matrix of small integers that has exactly this rank.
fn of_rank(random: &mut Random, m: usize, n: usize, rank: usize) -> Mat {
    let mut factor = |rows| {
        let entries = crate::samples::whole(&random.matrix(rows, rank).scaled(0.2));
        entries.map(|i, j, x| if i == j { x + 12.0 } else { x })
    };
    &factor(m) * &factor(n).adjoint()
}

fn batch_of<T: Scalar, D: Device>(device: &D, items: &[Mat]) -> Result<Batch<T, D>> {
    let (rows, cols) = (items[0].rows, items[0].cols);
    let entries = items.iter().flat_map(|item| &item.entries).map(|&x| narrow(x)).collect();
    Batch::from_vec(entries, items.len(), rows, cols)?.to(device)
}
