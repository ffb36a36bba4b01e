//! Eigenproblems of general matrices and pencils, by way of their Schur forms.
//!
//! Real and complex types share all the code. A real Schur form keeps a 2×2 block for each
//! conjugate pair. Matrices of transformations that nobody wants have no rows.

mod blocks;
mod deflation;
mod francis;
mod hessenberg;
mod multishift;
mod qz;
mod rotation;
mod vectors;

use orthant_core::{Real, Result, Scalar, c64};
use orthant_host::simd::{Mat, abs1};

use crate::Field;
use crate::scratch::Scratch;
use vectors::Form;

/// The matrices that receive the left and the right eigenvectors.
pub(crate) type Sides<'a, T> = [Option<Mat<'a, T>>; 2];

/// Turns `a` into its Schur form, and says whether the iteration converged.
pub(crate) fn schur<T: Field>(
    a: Mat<'_, T>,
    z: Mat<'_, T>,
    values: Mat<'_, T::Complex>,
    threads: usize,
) -> Result<bool> {
    let (converged, found) = decompose(a, z, threads)?;
    store(&found, values);
    Ok(converged)
}

/// The eigenvalues and vectors of `a`, which is destroyed; and whether the iteration converged.
pub(crate) fn eig<T: Field>(
    a: Mat<'_, T>,
    values: Mat<'_, T::Complex>,
    sides: Sides<'_, T>,
    threads: usize,
) -> Result<bool> {
    let n = a.rows();
    let mut z = Scratch::new(if sides.iter().any(Option::is_some) { n } else { 0 }, n)?;
    let z = z.mat();
    let (converged, found) = decompose(a, z, threads)?;
    store(&found, values);
    let ratios: Vec<_> = found.into_iter().map(|value| [value, c64::ONE]).collect();
    Form { s: a, p: None, ratios: &ratios }.vectors([z, z], sides, threads)?;
    Ok(converged)
}

/// The same for `a·x = λ·b·x`, with each eigenvalue as `alpha / beta`.
pub(crate) fn eig_of_pencil<T: Field>(
    [a, b]: [Mat<'_, T>; 2],
    alpha: Mat<'_, T::Complex>,
    beta: Mat<'_, T>,
    sides: Sides<'_, T>,
    threads: usize,
) -> Result<bool> {
    let n = a.rows();
    let [q, z] = sides.map(|side| Scratch::new(side.map_or(0, |_| n), n));
    let (mut q, mut z, mut s, mut p) = (q?, z?, Padded::new(n)?, Padded::new(n)?);
    let (q, z, s, p) = (q.mat(), z.mat(), s.square(n), p.square(n));
    s.copy_from(a);
    p.copy_from(b);
    let mut ratios = vec![[c64::ZERO; 2]; n];
    let converged = qz::decompose([s, p], [q, z], &mut ratios, threads)?;
    for (i, [numerator, denominator]) in ratios.iter().enumerate() {
        alpha.set(i, 0, narrow(*numerator));
        beta.set(i, 0, narrow(*denominator));
    }
    Form { s, p: Some(p), ratios: &ratios }.vectors([q, z], sides, threads)?;
    Ok(converged)
}

/// Without `z`, only the blocks on the diagonal of the Schur form are right.
fn decompose<T: Field>(a: Mat<'_, T>, z: Mat<'_, T>, threads: usize) -> Result<(bool, Vec<c64>)> {
    let order = hessenberg::isolate(a);
    hessenberg::reduce(a, z, threads)?;
    hessenberg::restore_rows(z, &order);
    Ok((multishift::iterate(a, z, threads)?, blocks::eigenvalues(a)))
}

fn store<C: Scalar>(values: &[c64], to: Mat<'_, C>) {
    values.iter().enumerate().for_each(|(i, &value)| to.set(i, 0, narrow(value)));
}

#[inline(always)]
fn narrow<T: Scalar>(x: c64) -> T {
    T::from_parts(x.re, x.im)
}

/// `|re| + |im|`.
#[inline(always)]
fn size<T: Scalar>(x: T) -> f64 {
    abs1(x).to_f64()
}

/// Beside entries near one, anything below this counts as zero. Its rounding error is still normal.
fn negligible<T: Scalar>() -> f64 {
    T::Real::MIN_POSITIVE.to_f64() / T::DTYPE.epsilon()
}

/// The largest [`size`] of an entry.
fn largest<T: Scalar>(a: Mat<'_, T>) -> f64 {
    let column = |j| (0..a.rows()).map(move |i| size(a.get(i, j)));
    (0..a.cols()).flat_map(column).fold(0.0, f64::max)
}

/// Room for a square matrix whose rows are walked too. The entries of a row lie an odd number of
/// cache lines apart, and so spread over all sets of the cache.
struct Padded<T>(Scratch<T>);

impl<T: Field> Padded<T> {
    fn new(n: usize) -> Result<Self> {
        let line = 64 / size_of::<T>();
        Scratch::new((n.div_ceil(line) | 1) * line, n).map(Self)
    }

    fn square(&mut self, n: usize) -> Mat<'_, T> {
        self.0.mat().block(0, 0, n, n)
    }
}
