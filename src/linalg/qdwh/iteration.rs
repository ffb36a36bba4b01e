//! The dynamically weighted Halley iteration of Nakatsukasa, Bai and Gygi, which takes every singular
//! value of a matrix to one in at most seven steps.

use orthant_core::call::{FormQ, Geqrf, TriangularOp};
use orthant_core::{Result, Side, Uplo};

use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Tensor, maps, trace};
use crate::linalg::cholesky_qr::{divide, orthonormalize};
use crate::linalg::gram::{gram, root};

/// Up to this weight, `I + c·XᴴX` is conditioned well enough to solve with.
const MOST_FOR_CHOLESKY: f64 = 100.0;
/// Up to this weight times ε, that matrix is still positive definite after rounding.
const MOST_FOR_CHOLESKY_QR: f64 = 1e-4;
/// The last step needs no solve if it leaves about this much less than ε, since `least` is a guess.
const MARGIN: f64 = 16.0;

/// One step maps a singular value `x` to `x·(a + b·x²) / (1 + c·x²)`.
struct Weights {
    a: f64,
    b: f64,
    c: f64,
}

impl Weights {
    /// The best weights for singular values between `least` and one.
    fn new(least: f64) -> Self {
        let square = least * least;
        let d = (4.0 * (1.0 - square) / (square * square)).cbrt();
        let root = (1.0 + d).sqrt();
        let a = root + 0.5 * (8.0 - 4.0 * d + 8.0 * (2.0 - square) / (square * root)).sqrt();
        let b = (a - 1.0) * (a - 1.0) / 4.0;
        Self { a, b, c: a + b - 1.0 }
    }
}

/// Overwrites the square `x` with its unitary polar factor, if its singular values lie between
/// `least` and one. It says so if a step breaks down.
pub(super) fn polar_factor(x: Dest<'_>, mut least: f64) -> Result<bool> {
    trace::choose("polar iteration");
    while 1.0 - least > 4.0 * x.dtype.epsilon() {
        if (1.0 - least).powi(2) <= x.dtype.epsilon() / MARGIN {
            return newton_schulz(x).map(|()| true);
        }
        let Weights { a, b, c } = Weights::new(least);
        let step = if c <= MOST_FOR_CHOLESKY { by_cholesky(x, c) } else { by_qr(x, c) }?;
        let Some(step) = step else { return Ok(false) };
        (x.lazy().scale(b / c) + step.lazy().scale(a - b / c)).store(x)?;
        least = (least * (a + b * least * least) / (1.0 + c * least * least)).min(1.0);
    }
    Ok(true)
}

/// `x += x·(I − xᴴ·x) / 2`, which squares the distance of each singular value from one.
fn newton_schulz(x: Dest<'_>) -> Result<()> {
    let mut gap = gram(x.read(), -0.5)?;
    let diagonal = gap.write().diagonal();
    (diagonal.lazy() + 0.5).store(diagonal)?;
    maps::mirror(gap.write(), Uplo::Lower)?;
    let step = (x.lazy() * &gap).temp()?;
    (x.lazy() + &step).store(x)
}

/// `x·(I + c·xᴴ·x)⁻¹`.
fn by_cholesky(x: Dest<'_>, c: f64) -> Result<Option<Tensor>> {
    let mut z = gram(x.read(), c)?;
    let diagonal = z.write().diagonal();
    (diagonal.lazy() + 1.0).store(diagonal)?;
    let Some(l) = root(z)? else { return Ok(None) };
    let mut step = Tensor::temp_copy_of(x.read())?;
    divide(step.write(), &l)?;
    Triangle::lower(l.read()).apply(TriangularOp::Solve, Side::Right, step.write())?;
    Ok(Some(step))
}

/// The same with no inverse: `Q₁·Q₂ᴴ / sqrt(c)`, where `[sqrt(c)·x; I] = [Q₁; Q₂]·R`.
fn by_qr(x: Dest<'_>, c: f64) -> Result<Option<Tensor>> {
    let n = x.rows;
    let mut stacked = Tensor::temp(x.cx, x.dtype, [1, 2 * n, n])?;
    let q = stacked.write();
    let (top, bottom) = (q.row_range(0..n), q.row_range(n..2 * n));
    let stack = || {
        x.lazy().scale(c.sqrt()).store(top)?;
        Tree::identity(x.dtype, n, n).store(bottom)
    };
    if c * x.dtype.epsilon() > MOST_FOR_CHOLESKY_QR || !stack().and_then(|()| orthonormalize(q))? {
        stack()?;
        let mut tau = Tensor::temp(x.cx, x.dtype, [1, n, 1])?;
        x.cx.run(Geqrf { a: *q, tau: *tau.write() })?;
        x.cx.run(FormQ { a: *q, tau: *tau })?;
    }
    (top.lazy() * bottom.read().adjoint()).unscale(c.sqrt()).temp().map(Some)
}
