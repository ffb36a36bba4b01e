//! The checks, scaling and conventions around ScaLAPACK's routines.

pub(crate) mod cholesky;
mod condition;
pub(crate) mod lstsq;
pub(crate) mod lu;
pub(crate) mod products;
pub(crate) mod qr;
pub(crate) mod solve;
pub(crate) mod spectral;
mod vectors;

use orthant_core::{Dtype, Result, c64, fail};

use crate::block::Block;

/// Room for the panels of any blocked routine on `a`, as slack for its workspace.
fn panels(a: &Block) -> usize {
    let block = a.grid.block();
    block * (a.rows.most() + a.cols.most() + 2 * block)
}

fn require_pivots(op: &'static str, diagonal: &[c64]) -> Result<()> {
    let zero = diagonal.iter().position(|&pivot| pivot == c64::ZERO);
    zero.map_or(Ok(()), |index| Err(fail::singular(op, index)))
}

/// The factor of magnitude one by which `x` differs from its magnitude.
fn phase(x: c64) -> c64 {
    if x == c64::ZERO { c64::ONE } else { x.unscale(x.norm()) }
}

/// `value·2^shift`, unless that is beyond the range of `dtype`.
fn unscaled(op: &'static str, dtype: Dtype, value: f64, shift: i32) -> Result<f64> {
    let value = libm::ldexp(value, shift);
    let fits =
        if dtype.real() == Dtype::F32 { (value as f32).is_finite() } else { value.is_finite() };
    if fits { Ok(value) } else { Err(fail::overflow(op)) }
}
