//! Least squares for a matrix of full rank.

use orthant_core::{Result, fail};

use super::{qr, unscaled};
use crate::block::{Block, negated};

const OP: &str = "lstsq";

/// The solution, and the norm of each column's residual. Without equations the list is empty, as
/// there may be billions of columns.
pub(crate) fn lstsq(a: &Block, b: &Block) -> Result<(Block, Vec<f64>)> {
    a.begin_with(OP, b)?;
    a.require_rows(OP, b, a.rows.len)?;
    a.require_finite(OP, "a")?;
    b.require_finite(OP, "b")?;
    let ((m, n), count) = (a.shape(), b.cols.len);
    if m == 0 {
        return Ok((a.alike(OP, (n, count))?, Vec::new()));
    }
    let qr = qr::Factors::new(OP, if m >= n { a.copy(OP) } else { a.adjoint(OP) }?)?;
    // Rounding leaves a dependent column about this far from the others.
    let rcond = qr.rcond(OP)?;
    if rcond < 2.0 * (m.max(n) as f64).sqrt() * a.dtype.epsilon() {
        let detail = format!(
            "the matrix does not have full rank, which a distributed `lstsq` needs: the reciprocal \
             condition number is {rcond:.1e}; `svd` handles any rank"
        );
        return Err(fail::no_solution(OP, detail));
    }
    if m < n {
        let (c, sides) = b.normalized(OP, &qr.shifts, 0)?;
        let mut x = c.resized(OP, (n, count))?;
        qr.substitute(OP, &mut x, true)?;
        qr.reflect(OP, &mut x, false)?;
        x.rescale(&[], &negated(&sides));
        return Ok((x.finite(OP)?, vec![0.0; count]));
    }
    let (mut c, sides) = b.normalized(OP, &[], 0)?;
    qr.reflect(OP, &mut c, true)?;
    let norms = c.column_norms(n).into_iter().zip(&sides);
    let norms =
        norms.map(|(norm, side)| unscaled(OP, a.dtype, norm, -side)).collect::<Result<_>>()?;
    let mut x = c.resized(OP, (n, count))?;
    qr.substitute(OP, &mut x, false)?;
    x.rescale(&qr.shifts, &negated(&sides));
    Ok((x.finite(OP)?, norms))
}

/// The norm of the whole residual, from those of its columns.
pub(crate) fn total(norms: &[f64]) -> f64 {
    norms.iter().copied().fold(0.0, f64::hypot)
}
