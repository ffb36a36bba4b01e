//! Least squares for a tall, well-conditioned matrix, from its Gram matrix and with no copy of it.
//!
//! The normal equations alone square the condition number. Each correction by the true residual
//! multiplies that error by about `κ²·ε`, until what is left is the error of QR.

use orthant_core::Result;
use orthant_core::call::{Distribution, Reduce};

use super::refine::{self, Factored};
use super::{LstsqOptions, residual_norms};
use crate::gate::{Dest, Raw, Tensor};
use crate::linalg::Faults;
use crate::linalg::gram::{self, Root};
use crate::linalg::intake::Intake;

/// Enough corrections at the slowest rate that is accepted.
const MOST_STEPS: usize = 12;
/// A bound on the rate that is above this says too little, and the rate is measured.
const SLOWEST_BOUND: f64 = 0.25;
/// The slowest measured rate. One probe shows a singular matrix as this fast once in 40 times.
const SLOWEST_RATE: f64 = 1.0 / 32.0;
const PROBES: usize = 4;
/// One row in this many is in a sample. It is prime, so that few periods of the data hide from it.
const SAMPLE_STEP: usize = 31;

/// The factor of `a`, if the problem is one for this method. Whether the rank is full by the caller's
/// cutoff is still open.
pub(super) fn root(
    faults: &mut Faults,
    [a, b]: [Raw<'_>; 2],
    options: LstsqOptions,
) -> Result<Option<Normal>> {
    if b.is_empty() || !gram::pays(a) {
        return Ok(None);
    }
    // Tiny entries do no harm in a column that has others.
    let (limit, lengths) = (a.dtype.ordinary_limit(), || b.lazy().per_col(Reduce::Norm));
    let (of_a, of_b) = (Intake::check(faults, "a", a)?, Intake::check(faults, "b", b)?);
    if of_a.largest().max(of_b.largest()) > limit
        || (!of_b.ordinary && (lengths().gt(0.0) & lengths().lt(1.0 / limit)).any()?)
    {
        return Ok(None);
    }
    // On the host, a wasted Gram matrix would add 40% to reflections with no refinement.
    let sample = a.rows_stepped(SAMPLE_STEP);
    let is_sampled = a.cx.is_host() && !options.refine && sample.rows >= 2 * a.cols;
    if is_sampled && Root::of(Tensor::temp_copy_of(sample)?.read())?.is_none() {
        return Ok(None);
    }
    let Some(root) = Root::of(a)? else { return Ok(None) };
    if root.worst_departure <= SLOWEST_BOUND {
        return Ok(Some(Normal { rate: root.worst_departure, root }));
    }
    // Sums of equal terms round one way, and can make a singular matrix pass for a regular one.
    let dims = [1, a.cols, PROBES];
    let z = Tensor::random(a.cx, a.dtype, dims, Distribution::Normal, Tensor::PROBE_SEED)?;
    let image = (a.lazy() * (root.inverse.read().adjoint().lazy() * &z).temp()?).temp()?;
    let back = root.inverse.lazy() * (a.adjoint().lazy() * &image).temp()?;
    let rate = (back - &z).per_col(Reduce::Norm).largest().read_f64()?;
    Ok((rate <= SLOWEST_RATE).then_some(Normal { root, rate }))
}

/// The normal equations of a matrix.
pub(super) struct Normal {
    pub(super) root: Root,
    /// The part of its error that a correction leaves.
    rate: f64,
}

impl Normal {
    /// Solves, and gives the norms of the residuals unless the corrections fail to settle.
    pub(super) fn solve(
        &self,
        [a, b]: [Raw<'_>; 2],
        x: Dest<'_>,
        options: LstsqOptions,
    ) -> Result<Option<Tensor>> {
        let (r, epsilon) = (self.root.r(), a.dtype.epsilon());
        (a.adjoint().lazy() * b).store(x)?;
        r.adjoint().solve(x)?;
        r.solve(x)?;
        let mut residual = Tensor::temp(a.cx, a.dtype, b.dims())?;
        let residual = residual.write();
        for _ in 0..MOST_STEPS {
            (b.lazy() - a.lazy() * x).store(residual)?;
            let norms = residual.lazy().per_col(Reduce::Norm).eval()?;
            let mut dx = (a.adjoint().lazy() * residual).temp()?;
            r.adjoint().solve(dx.write())?;
            // The length of `A·dx`, which is the part of the residual that the correction removes.
            let moved = dx.lazy().per_col(Reduce::Norm).temp()?;
            r.solve(dx.write())?;
            (x.lazy() + &dx).store(x)?;

            let size = refine::weighted_norms(r, x.read()) + norms.lazy().times(self.root.reach);
            if (!moved.lazy().times(self.rate).le(size.times(epsilon))).any()? {
                continue;
            }
            if options.refine && refine::is_due(r, self.root.condition, a, norms.read(), x.read())?
            {
                (b.lazy() - a.lazy() * x).store(residual)?;
                refine::augmented(Factored::Gram(r), a, b, x, residual)?;
                return residual.lazy().per_col(Reduce::Norm).eval().map(Some);
            }
            let stale = moved.lazy().gt(norms.lazy().times(epsilon.sqrt())).any()?;
            return if stale { residual_norms(a, x.read(), b).map(Some) } else { Ok(Some(norms)) };
        }
        Ok(None)
    }
}
