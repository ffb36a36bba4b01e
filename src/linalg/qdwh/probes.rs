//! What a few random vectors tell about a square matrix, at O(n²) each.

use orthant_core::call::{Distribution, Reduce};
use orthant_core::{Dtype, Result};

use super::Factors;
use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Context, Dest, Raw, Tensor};
use crate::linalg::gram::{gram, root};

const PROBES: usize = 4;

pub(super) fn normal(
    cx: &Context,
    dtype: Dtype,
    [rows, cols]: [usize; 2],
    seed: u64,
) -> Result<Tensor> {
    Tensor::random(cx, dtype, [1, rows, cols], Distribution::Normal, seed)
}

/// By the power method, a lower bound on the largest eigenvalue of a positive definite operator.
fn power(like: Raw<'_>, steps: usize, operator: impl Fn(Dest<'_>) -> Result<()>) -> Result<f64> {
    let mut probes = normal(like.cx, like.dtype, [like.cols, PROBES], 3)?;
    let x = probes.write();
    let lengths = || x.lazy().per_col(Reduce::Norm);
    for _ in 0..steps {
        x.lazy().unscale(lengths().broadcast_rows()).store(x)?;
        operator(x)?;
    }
    lengths().largest().read_f64()
}

/// A number that is above the largest singular value, unless every probe missed it; `None` for zero.
pub(super) fn largest_bound(a: Raw<'_>) -> Result<Option<f64>> {
    let square = power(a, 8, |x| (a.adjoint().lazy() * (a.lazy() * x).temp()?).store(x))?;
    Ok(square.is_normal().then(|| 1.5 * square.sqrt()))
}

/// Likewise below the smallest singular value of a matrix whose largest is near one, if the Gram
/// matrix can tell that.
pub(super) fn least_bound(x: Raw<'_>) -> Result<Option<f64>> {
    let Some(l) = root(gram(x, 1.0)?)? else { return Ok(None) };
    let l = Triangle::lower(l.read());
    let square = 1.0 / power(x, 2, |v| l.solve(v).and_then(|()| l.adjoint().solve(v)))?;
    Ok((square > 1e3 * x.dtype.epsilon()).then(|| square.sqrt() / 8.0))
}

/// Whether the factors rebuild `a` and are unitary. The tolerance is on the root mean square of an
/// error's singular values, so an error of rank one passes only up to about `2·n·ε`.
pub(super) fn verify(a: Raw<'_>, Factors { u, s, vh }: Factors<'_>) -> Result<bool> {
    let x = normal(a.cx, a.dtype, [a.cols, PROBES], 4)?;
    let (left, right) = ((u.lazy() * &x).temp()?, (vh.lazy() * &x).temp()?);
    let rebuilt = u.lazy() * right.lazy().scale(s.lazy().broadcast_cols());
    let size = |error: Tree<'_>| error.per_item(Reduce::Norm).temp().map(Tree::from);
    let errors = size(a.lazy() * &x - rebuilt)?
        .over_each(s.row_range(0..1))
        .max(size(u.read().adjoint().lazy() * &left - &x)?)
        .max(size(vh.read().adjoint().lazy() * &right - &x)?);
    let tolerance = (32.0 + 2.0 * (a.rows as f64).sqrt()) * a.dtype.epsilon();
    Ok(errors.over_each(size(x.lazy())?).read_f64()? <= tolerance)
}
