//! The leading singular values and vectors, by Halko, Martinsson and Tropp's subspace iteration.

use orthant_core::call::{Distribution, FormQ, Geqrf, Random};
use orthant_core::{Result, Scalar, fail};

use super::intake::Intake;
use super::spectrum::{normalize, restore};
use super::svd::{self, Vectors};
use super::{Faults, Svd, phase, strict};
use crate::fusion::describe;
use crate::gate::{Dest, Raw, Tensor};
use crate::kind::Two;
use crate::{Device, Ref};

/// The options of [`Ref::svd_randomized_with`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct RandomizedSvdOptions {
    oversampling: usize,
    iterations: usize,
}

impl Default for RandomizedSvdOptions {
    fn default() -> Self {
        Self { oversampling: 10, iterations: 4 }
    }
}

impl RandomizedSvdOptions {
    /// The options of [`Ref::svd_randomized`].
    pub fn new() -> Self {
        Self::default()
    }

    /// How many more vectors to iterate on than are wanted; 10 by default.
    pub fn oversampling(self, oversampling: usize) -> Self {
        Self { oversampling, ..self }
    }

    /// How often to multiply them by `A·Aᴴ`; 4 by default. Values that fall slowly need more.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }
}

/// Replaces columns of any rank by orthonormal ones that span them.
fn orthonormalize(y: Dest<'_>) -> Result<()> {
    let mut tau = Tensor::temp(y.cx, y.dtype, [1, y.cols, 1])?;
    y.cx.run(Geqrf { a: *y, tau: *tau.write() })?;
    y.cx.run(FormQ { a: *y, tau: *tau })
}

/// `width` orthonormal columns that nearly span the leading left singular vectors.
fn sample_range(a: Raw<'_>, width: usize, seed: u64, iterations: usize) -> Result<Tensor> {
    let mut range = Tensor::temp(a.cx, a.dtype, [1, a.rows, width])?;
    if width == 0 {
        return Ok(range);
    }
    let mut probes = Tensor::temp(a.cx, a.dtype, [1, a.cols, width])?;
    let (left, right) = (range.write(), probes.write());
    a.cx.run(Random { seed, distribution: Distribution::Normal, to: *right })?;
    let multiply = |a: Raw<'_>, from: Dest<'_>, to: Dest<'_>| {
        (a.lazy() * from).store(to).and_then(|()| orthonormalize(to))
    };
    multiply(a, right, left)?;
    for _ in 0..iterations {
        multiply(a.adjoint(), left, right)?;
        multiply(a, right, left)?;
    }
    Ok(range)
}

fn decompose(
    faults: &mut Faults,
    a: Raw<'_>,
    rank: usize,
    seed: u64,
    options: RandomizedSvdOptions,
) -> Result<svd::Factors> {
    let most = a.rows.min(a.cols);
    if rank > most {
        let detail = format!("`rank` is {rank}, but `a` is {}", describe(a.dims()));
        return Err(fail::invalid_argument(faults.op, detail));
    }
    let intake = Intake::check(faults, "a", a)?;
    let mut copy = (!intake.moderate(a.dtype)?).then(|| Tensor::temp_copy_of(a)).transpose()?;
    let exponents = copy.as_mut().map_or(Ok(None), |copy| normalize(&intake, copy.write()))?;
    let a = copy.as_ref().map_or(a, Tensor::read);

    let width = rank.saturating_add(options.oversampling).min(most);
    // With as many vectors as the rank can be, the first sample is exact.
    let iterations = if width == most { 0 } else { options.iterations };
    let range = sample_range(a, width, seed, iterations)?;
    let projected = (range.read().adjoint().lazy() * a).temp()?;
    let small = svd::Factors::new(faults, projected.read(), Vectors::Thin)?;
    let mut u = (range.lazy() * small.u.read().col_range(0..rank)).eval()?;
    let turns = phase::fix_columns(u.write())?;
    let vh = small.vh.read().row_range(0..rank).lazy().times(turns.lazy().conj().broadcast_cols());
    let mut s = Tensor::copy_of(small.s.read().row_range(0..rank))?;
    restore(faults, s.write(), small.exponents.as_ref())?;
    restore(faults, s.write(), exponents.as_ref())?;
    Ok(svd::Factors { u, s, vh: vh.eval()?, exponents: None })
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// An approximation to the `rank` largest singular values and their vectors, for the cost of ten
    /// products of `A` with a thin matrix.
    ///
    /// It is exact to rounding if `A` has that rank, and close if its singular values fall quickly.
    /// The values are never too large. One `seed` gives the same result on every engine, to rounding.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Matrix::from_fn(300, 200, |i, j| (i + j) as f64);
    /// let svd = a.svd_randomized(2, 7)?;
    /// assert!((svd.u() * svd.s().to_diag() * svd.vh() - &a).norm()? < 1e-12 * a.norm()?);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`svd`](Self::svd), and [`InvalidArgument`](crate::Error::InvalidArgument) if `rank`
    /// exceeds min(m, n).
    #[track_caller]
    #[doc(alias("randomized_svd", "svd_lowrank", "svds", "truncated_svd"))]
    pub fn svd_randomized(&self, rank: usize, seed: u64) -> Result<Svd<T, D>> {
        self.svd_randomized_with(rank, seed, RandomizedSvdOptions::new())
    }

    /// As [`svd_randomized`](Self::svd_randomized), with options.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, options) = (matrix![[3.0_f64, 0.0], [0.0, 1.0]], RandomizedSvdOptions::new());
    /// let svd = a.svd_randomized_with(1, 7, options.oversampling(20).iterations(8))?;
    /// assert!((svd.s()[0] - 3.0).abs() < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`svd_randomized`](Self::svd_randomized).
    #[track_caller]
    pub fn svd_randomized_with(
        &self,
        rank: usize,
        seed: u64,
        options: RandomizedSvdOptions,
    ) -> Result<Svd<T, D>> {
        strict::<Two, _>("svd_randomized", |faults| {
            decompose(faults, self.raw(), rank, seed, options)
        })
        .map(Svd::wrap)
    }
}
