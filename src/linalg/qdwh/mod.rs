//! The SVD of a large matrix on a GPU, from products, Cholesky factorisations and one `eigh`.
//!
//! A GPU multiplies far faster than it bidiagonalises. So a tall matrix is first made square, and a
//! square one is split as `A = Up·H` by the QDWH iteration, where the eigenpairs of `H` give the
//! rest. Each result is tested on random vectors, and one that fails is left to the engine's own SVD.

mod cholesky_qr;
mod iteration;
mod probes;

use orthant_core::{Error, Result, Uplo};

use super::intake::Reading;
use super::scaling::ColumnScale;
use super::solver::Solver;
use super::svd::on_engine;
use super::{Faults, eigh, qr};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, maps};

/// From this order on the iteration beats cuSOLVER's `gesvd`. From `scripts/peers/compare.py`.
const LEAST_ORDER: usize = 128;
/// A narrower matrix still gains from the way in which it is made square, if it has this many rows.
const LEAST_TALL_ROWS: usize = 8192;
/// A lower bound on the smallest singular value after the noise, in units of ε. It is typically 1/n.
const LEAST_OF_NOISE: f64 = 1e-6;

/// Where the thin factors of an m×n matrix with m ≥ n go.
#[derive(Clone, Copy)]
struct Factors<'a> {
    u: Dest<'a>,
    s: Dest<'a>,
    vh: Dest<'a>,
}

/// Tries to decompose `a`, which is as a [`Svd`](orthant_core::call::Svd) call takes it, and says whether it has.
pub(super) fn svd(a: Raw<'_>, s: Dest<'_>, vectors: Option<(Dest<'_>, Dest<'_>)>) -> Result<bool> {
    let large = a.cols >= LEAST_ORDER || a.rows >= LEAST_TALL_ROWS;
    if a.cx.is_host() || a.items != 1 || !large || vectors.is_some_and(|(u, _)| u.cols != a.cols) {
        return Ok(false);
    }
    // The test of the result needs the vectors, even if the caller does not.
    let without_vectors = || {
        let mut u = Tensor::temp(a.cx, a.dtype, a.dims())?;
        let mut vh = Tensor::temp(a.cx, a.dtype, [1, a.cols, a.cols])?;
        tall(a, Factors { u: u.write(), s, vh: vh.write() })
    };
    match vectors.map_or_else(without_vectors, |(u, vh)| tall(a, Factors { u, s, vh })) {
        // The engine's method needs less memory.
        Err(Error::OutOfMemory { .. } | Error::NoConvergence { .. }) => Ok(false),
        outcome => outcome,
    }
}

fn tall(a: Raw<'_>, out: Factors<'_>) -> Result<bool> {
    let (m, n) = (a.rows, a.cols);
    if m == n {
        return square(a, out);
    }
    let mut inner = Tensor::temp(a.cx, a.dtype, [1, n, n])?;
    let inner = Factors { u: inner.write(), ..out };
    if let Some((q, r)) = cholesky_qr::factor(a)? {
        if !square(r.read(), inner)? {
            return Ok(false);
        }
        (q.lazy() * inner.u).store(out.u)?;
    } else {
        let qr = qr::Factors::new(&mut Faults::single("svd"), a, Reading::General)?;
        if !square(
            ColumnScale::undo(qr.state().scale.as_ref(), qr.r().lazy()).temp()?.read(),
            inner,
        )? {
            return Ok(false);
        }
        maps::copy(inner.u.read(), out.u.row_range(0..n))?;
        maps::fill(out.u.row_range(n..m), 0.0.into())?;
        qr.apply_q(false, out.u)?;
    }
    Ok(true)
}

fn square(a: Raw<'_>, out: Factors<'_>) -> Result<bool> {
    if a.rows < LEAST_ORDER {
        let (mut copy, vectors) = (Tensor::temp_copy_of(a)?, Some((out.u, out.vh)));
        on_engine(&mut Faults::single("svd"), copy.write(), out.s, vectors)?;
        return Ok(true);
    }
    let Some(largest) = probes::largest_bound(a)? else { return Ok(false) };
    let start = a.lazy().unscale(largest).temp()?;
    if let Some(least) = probes::least_bound(start.read())?
        && split(a, start, least, out)?
        && probes::verify(a, out)?
    {
        return Ok(true);
    }

    // With unpivoted QR, the iteration is wrong on many nearly singular matrices. A random rotation
    // makes those ordinary, and noise at the level of rounding keeps them from being exactly singular.
    let mut rotation = probes::normal(a.cx, a.dtype.double(), [a.rows, a.cols], 1)?;
    if !cholesky_qr::orthonormalize(rotation.write())? {
        return Ok(false);
    }
    let rotation = Tree::from(rotation).cast(a.dtype).temp()?;
    let rotated = (a.lazy() * &rotation).temp()?;
    let noise = Tree::from(probes::normal(a.cx, a.dtype, [a.rows, a.cols], 2)?);
    let size = a.dtype.epsilon() / (2.0 * (a.rows as f64).sqrt());
    let start = (rotated.lazy().unscale(largest) + noise.scale(size)).temp()?;
    if !split(rotated.read(), start, a.dtype.epsilon() * LEAST_OF_NOISE, out)? {
        return Ok(false);
    }
    (out.vh.lazy() * rotation.read().adjoint()).store(out.vh)?;
    probes::verify(a, out)
}

/// Decomposes `a` through the polar factor of `start`, a multiple of it whose singular values lie
/// between `least` and one.
fn split(a: Raw<'_>, mut start: Tensor, least: f64, out: Factors<'_>) -> Result<bool> {
    if !iteration::polar_factor(start.write(), least)? {
        return Ok(false);
    }
    let polar = start;
    let h = (polar.read().adjoint().lazy() * a).temp()?;
    let h = (h.lazy() + h.read().adjoint()).scale(0.5).temp()?;
    let lower = Reading::Triangle(Uplo::Lower);
    let (values, mut v) = match eigh::decompose(&mut Faults::single("svd"), h.read(), lower, true) {
        Err(Error::NonFinite { .. }) => return Ok(false),
        pairs => pairs?,
    };
    // Rounding can make the smallest eigenvalues negative.
    (polar.lazy() * v.lazy().scale(values.lazy().phase().broadcast_rows())).store(out.u)?;
    values.lazy().abs().store(out.s)?;
    eigh::sort(out.s, true, [out.u, v.write()])?;
    maps::copy(v.read().adjoint(), out.vh)?;
    Ok(true)
}
