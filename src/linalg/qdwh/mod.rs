//! The SVD of a large matrix on a GPU, from products, Cholesky factorisations and one `eigh`.
//!
//! A GPU multiplies far faster than it bidiagonalises. So a tall matrix is first made square, and a
//! square one is split as `A = Up·H` by the QDWH iteration, where the eigenpairs of `H` give the
//! rest. Each result is tested on random vectors, and one that fails is left to the engine's own SVD.

mod iteration;
mod probes;

use orthant_core::call::Unary;
use orthant_core::{Error, Result, Uplo};

use super::cholesky_qr::{self, CholeskyQr};
use super::gram::gram;
use super::intake::Reading;
use super::svd::on_engine;
use super::{Faults, eigh, qr, spectrum};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, maps, trace};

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
    let outcome = match vectors {
        Some((u, vh)) => tall(a, s, vh, Some(u)),
        // The test of the result needs the square matrix's vectors, even if the caller does not.
        None => Tensor::temp(a.cx, a.dtype, [1, a.cols, a.cols])
            .and_then(|mut vh| tall(a, s, vh.write(), None)),
    };
    match outcome {
        // The engine's method needs less memory.
        Err(Error::OutOfMemory { .. } | Error::NoConvergence { .. }) => Ok(false),
        outcome => outcome,
    }
}

fn tall(a: Raw<'_>, s: Dest<'_>, vh: Dest<'_>, u: Option<Dest<'_>>) -> Result<bool> {
    let (m, n) = (a.rows, a.cols);
    if let Some(u) = u.filter(|_| m == n) {
        return square(a, Factors { u, s, vh });
    }
    let mut inner = Tensor::temp(a.cx, a.dtype, [1, n, n])?;
    let inner = Factors { u: inner.write(), s, vh };
    if m == n {
        return square(a, inner);
    }
    if let Some(qr) = CholeskyQr::of(a)? {
        let r = qr.r.read();
        let done = (qr.is_nearly_unitary()? && by_gram(r, inner)?) || square(r, inner)?;
        if let Some(u) = u.filter(|_| done) {
            (qr.q() * inner.u).store(u)?;
        }
        return Ok(done);
    }
    let qr = qr::Factors::new(&mut Faults::single("svd"), a, Reading::General)?;
    let done = square(qr.unscaled_r().temp()?.read(), inner)?;
    if let Some(u) = u.filter(|_| done) {
        maps::copy(inner.u.read(), u.row_range(0..n))?;
        maps::fill(u.row_range(n..m), 0.0.into())?;
        qr.apply_q(false, u)?;
    }
    Ok(done)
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
    trace::choose("second attempt after a random rotation");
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
    let Some((values, v)) = eigenpairs(&h)? else { return Ok(false) };
    // Rounding can make the smallest eigenvalues negative.
    (polar.lazy() * v.lazy().scale(values.lazy().phase().broadcast_rows())).store(out.u)?;
    values.lazy().abs().store(out.s)?;
    finish(v, out).map(|()| true)
}

/// Decomposes `a` through the eigenpairs of `aᴴ·a`. That squares its condition number, which must be
/// near one.
fn by_gram(a: Raw<'_>, out: Factors<'_>) -> Result<bool> {
    trace::choose("eigenvalues of the Gram matrix");
    let Some((squares, v)) = eigenpairs(&gram(a, 1.0)?)? else { return Ok(false) };
    squares.lazy().unary(Unary::Sqrt).store(out.s)?;
    (a.lazy() * &v).unscale(out.s.lazy().broadcast_rows()).store(out.u)?;
    finish(v, out)?;
    probes::verify(a, out)
}

/// Of the Hermitian matrix with this lower triangle, if it is finite.
fn eigenpairs(h: &Tensor) -> Result<Option<(Tensor, Tensor)>> {
    let lower = Reading::Triangle(Uplo::Lower);
    match eigh::with_any_phase(&mut Faults::single("svd"), h.read(), lower, true) {
        Err(Error::NonFinite { .. }) => Ok(None),
        pairs => pairs.map(Some),
    }
}

/// Takes the right vectors as columns, and puts all three factors in order.
fn finish(mut v: Tensor, out: Factors<'_>) -> Result<()> {
    spectrum::sort(out.s, true, [out.u, v.write()])?;
    maps::copy(v.read().adjoint(), out.vh)
}
