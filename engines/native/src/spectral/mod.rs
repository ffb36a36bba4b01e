//! Eigenvalues and singular values: reflections reduce the matrix to two real diagonals, which are
//! then solved in `f64` whatever the matrix's type.

mod bidiagonal;
mod divide;
mod hemv;
mod iterate;
mod merge;
mod secular;
mod tridiagonal;

use orthant_core::{Real, Result};
use orthant_host::simd::Mat;

use crate::scratch::{Scratch, view};
use crate::{Field, gemm, qr};

/// From this ratio of rows to columns on, a QR factorisation first saves more than it costs.
const TALL: f64 = 1.4;

/// With so few rows it never does.
const SHORT: usize = 16;

/// The ascending eigenvalues of the lower triangle of `a`, and on request its eigenvectors in `a`.
pub(crate) fn eigh<T: Field>(
    a: Mat<'_, T>,
    values: Mat<'_, T::Real>,
    vectors: bool,
    threads: usize,
) -> Result<()> {
    let n = a.rows();
    let (mut diagonals, mut tau) = (Scratch::new(n, 2)?, Scratch::new(n - 1, 1)?);
    let ((d, e), tau) = (diagonals.split_at_mut(n), tau.mat());
    tridiagonal::reduce(a, d, e, tau, threads)?;
    let Some(scale) = normalise(d, e) else { return give_up(values) };
    let mut order = Scratch::new(n, 1)?;
    if !vectors {
        divide::eigenvalues(d, e, threads)?;
        sort(d, scale, false, &mut order, values);
        return Ok(());
    }
    let mut z = Scratch::new(n, n)?;
    divide::eigh(d, e, z.mat(), divide::LEAF, threads)?;
    sort(d, scale, false, &mut order, values);
    let mut v = Scratch::new(n - 1, n - 1)?;
    v.mat().copy_from(a.block(1, 0, n - 1, n - 1));
    gather(z.mat(), &order, a);
    drop(z);
    qr::apply(v.mat(), tau, false, a.tail(1, 0), threads)
}

/// The descending singular values of `a`, which is not wide, and on request `u` and `vh`.
pub(crate) fn svd<T: Field>(
    a: Mat<'_, T>,
    s: Mat<'_, T::Real>,
    vectors: Option<(Mat<'_, T>, Mat<'_, T>)>,
    threads: usize,
) -> Result<()> {
    let (m, n) = (a.rows(), a.cols());
    if m <= SHORT || (m as f64) < TALL * n as f64 {
        return svd_directly(a, s, vectors, threads);
    }
    let (mut tau, mut r) = (Scratch::new(n, 1)?, Scratch::new(n, n)?);
    let (tau, r) = (tau.mat(), r.mat());
    qr::factor(a, tau, threads)?;
    (0..n).for_each(|j| r.block(0, j, j + 1, 1).copy_from(a.block(0, j, j + 1, 1)));
    let Some((u, vh)) = vectors else { return svd_directly(r, s, None, threads) };
    u.set_identity();
    svd_directly(r, s, Some((u.block(0, 0, n, n), vh)), threads)?;
    qr::apply(a, tau, false, u, threads)
}

fn svd_directly<T: Field>(
    a: Mat<'_, T>,
    s: Mat<'_, T::Real>,
    vectors: Option<(Mat<'_, T>, Mat<'_, T>)>,
    threads: usize,
) -> Result<()> {
    let n = a.cols();
    let (mut diagonals, mut taus) = (Scratch::new(n, 2)?, Scratch::new(n, 2)?);
    let ((d, e), (left_tau, right_tau)) = (diagonals.split_at_mut(n), taus.mat().split_cols(1));
    bidiagonal::reduce(a, d, e, left_tau, right_tau, threads)?;
    let Some(scale) = normalise(d, e) else {
        vectors.iter().flat_map(|&(u, vh)| [u, vh]).for_each(Mat::clear);
        return give_up(s);
    };
    let mut order = Scratch::new(n, 1)?;
    let Some((u, vh)) = vectors else {
        divide::singular_values(d, e, threads)?;
        sort(d, scale, true, &mut order, s);
        return Ok(());
    };
    let (mut left, mut right) = (Scratch::new(n, n)?, Scratch::new(n, n)?);
    divide::svd(d, e, left.mat(), right.mat(), divide::LEAF, threads)?;
    sort(d, scale, true, &mut order, s);
    u.set_identity();
    gather(left.mat(), &order, u.block(0, 0, n, n));
    gather(right.mat(), &order, vh);
    drop((right, left));
    qr::apply(a, left_tau, false, u, threads)?;

    // The reflections from the right lie in the rows of `a`, whose columns are free by now.
    let (mut v, top) = (Scratch::new(n, n)?, a.block(0, 0, n, n));
    let v = v.mat();
    v.copy_from(top.t());
    top.copy_from(vh);
    let tau = right_tau.block(0, 0, n - 1, 1);
    qr::apply(v.block(1, 0, n - 1, n - 1), tau, false, top.tail(1, 0), threads)?;
    vh.copy_from(top.adjoint());
    Ok(())
}

/// Scales the diagonals by a power of two to about one, drops what lies far below rounding, and
/// returns the factor that leads back. `None` if they are not finite.
fn normalise(d: &mut [f64], e: &mut [f64]) -> Option<f64> {
    /// Squares of anything larger, and their rounding errors, are normal numbers.
    const NEGLIGIBLE: f64 = 1e-120;
    let mut entries = d.iter().chain(&*e);
    let largest = entries.try_fold(0.0, |most, x| x.is_finite().then(|| x.abs().max(most)))?;
    let scale = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits()).max(f64::MIN_POSITIVE);
    for (i, x) in d.iter_mut().enumerate() {
        *x /= scale;
        e[i] /= scale;
        if e[i].abs() < NEGLIGIBLE {
            e[i] = 0.0;
        }
        if x.abs() < NEGLIGIBLE && (e[i] != 0.0 || (i > 0 && e[i - 1] != 0.0)) {
            *x = 0.0;
        }
    }
    Some(scale)
}

fn give_up<R: Real>(values: Mat<'_, R>) -> Result<()> {
    (0..values.rows()).for_each(|i| values.set(i, 0, R::from_f64(f64::NAN)));
    Ok(())
}

/// Writes `scale·d` in order to `values`, and to `order` where each came from.
fn sort<R: Real>(d: &[f64], scale: f64, descending: bool, order: &mut [usize], values: Mat<'_, R>) {
    merge::argsort(d, order);
    if descending {
        order.reverse();
    }
    order.iter().enumerate().for_each(|(i, &j)| values.set(i, 0, R::from_f64(d[j] * scale)));
}

fn gather<T: Field>(from: Mat<'_, f64>, order: &[usize], to: Mat<'_, T>) {
    for (j, &source) in order.iter().enumerate() {
        (0..to.rows()).for_each(|i| to.set(i, j, T::from_f64(from.get(i, source))));
    }
}

/// `y −= left·rightᴴ·x`: the share in a product of the updates that a reduction has put off.
fn correct<T: Field>(left: Mat<'_, T>, right: Mat<'_, T>, x: Mat<'_, T>, y: Mat<'_, T>) {
    if left.cols() > 0 {
        let mut sums = [T::zero(); 2 * WIDEST_PANEL];
        let sums = view(&mut sums, left.cols(), 1);
        gemm::small(T::one(), right.adjoint(), x, T::zero(), sums);
        gemm::small(-T::one(), left, sums, T::one(), y);
    }
}

const WIDEST_PANEL: usize = 24;

/// The steps whose updates a reduction gathers into one product. More make that product faster
/// and each step slower.
fn panel_width(n: usize) -> usize {
    match n {
        0..=63 => 4,
        64..=383 => 8,
        384..=1023 => 16,
        _ => WIDEST_PANEL,
    }
}
