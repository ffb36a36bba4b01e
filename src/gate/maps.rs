//! The few fixed element-wise programs that the gate itself needs.

use std::borrow::Cow;

use orthant_core::call::{Binary, Map, Op, Step, Unary};
use orthant_core::{Operand, Region, Result, Uplo, c64};

use super::{Dest, Raw};

fn run(
    to: Dest<'_>,
    region: Region,
    input: &[Operand],
    constants: &[c64],
    ops: &[Op],
) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    let mut steps = [Step { op: Op::Row, dtype: to.dtype }; 3];
    steps.iter_mut().zip(ops).for_each(|(step, &op)| step.op = op);
    let (inputs, steps) = (Cow::Borrowed(input), &steps[..ops.len()]);
    to.cx.run(Map { dims: to.dims(), region, inputs, constants, steps, reduce: None, out: *to })
}

/// Copies within one memory. The two are apart, or they coincide.
pub(crate) fn copy(from: Raw<'_>, to: Dest<'_>) -> Result<()> {
    copy_region(from, to, Region::All)
}

pub(crate) fn copy_region(from: Raw<'_>, to: Dest<'_>, region: Region) -> Result<()> {
    if !from.conj && from.coincides(&to) {
        return Ok(());
    }
    run(to, region, &[*from.broadcast(to.dims())], &[], &[Op::Load(0)])
}

pub(crate) fn fill(to: Dest<'_>, value: c64) -> Result<()> {
    fill_region(to, value, Region::All)
}

pub(crate) fn fill_region(to: Dest<'_>, value: c64, region: Region) -> Result<()> {
    run(to, region, &[], &[value], &[Op::Constant(0)])
}

/// Multiplies by `beta` as BLAS does: zero clears the entries without reading them.
pub(crate) fn scale(to: Dest<'_>, beta: c64, region: Region) -> Result<()> {
    if beta == c64::ZERO {
        fill_region(to, beta, region)
    } else if beta == c64::ONE {
        Ok(())
    } else {
        let product = [Op::Load(0), Op::Constant(0), Op::Binary(Binary::Mul, 0, 1)];
        run(to, region, &[*to], &[beta], &product)
    }
}

pub(crate) fn conjugate(to: Dest<'_>, region: Region) -> Result<()> {
    run(to, region, &[*to], &[], &[Op::Load(0), Op::Unary(Unary::Conj, 0)])
}

pub(crate) fn drop_imaginary(to: Dest<'_>) -> Result<()> {
    if to.is_empty() || to.dtype.is_real() {
        return Ok(());
    }
    let step = |op, dtype| Step { op, dtype };
    let steps = &[
        step(Op::Load(0), to.dtype),
        step(Op::Unary(Unary::Re, 0), to.dtype.real()),
        step(Op::Cast(1), to.dtype),
    ];
    let (inputs, region) = (Cow::Borrowed(std::slice::from_ref(&*to)), Region::All);
    to.cx.run(Map {
        dims: to.dims(),
        region,
        inputs,
        constants: &[],
        steps,
        reduce: None,
        out: *to,
    })
}

/// Fills the other triangle with the adjoint of `stored`.
pub(crate) fn mirror(to: Dest<'_>, stored: Uplo) -> Result<()> {
    let region = if stored == Uplo::Lower { Region::StrictUpper } else { Region::StrictLower };
    run(to, region, &[*to.read().adjoint()], &[], &[Op::Load(0)])
}
