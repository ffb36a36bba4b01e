//! Running a call on the host for a device that has no routine for it.

use orthant_core::call::{Access, Role};
use orthant_core::{Call, Operand, Region, Result};

use super::{Context, Dest, Raw, Tensor, host, maps, trace, transfer};

/// Copies the operands to the host, runs the call there, and copies the results back.
pub(super) fn run(cx: &Context, call: &Call<'_>) -> Result<()> {
    trace::choose("host fallback");
    let mut call = call.clone();
    let mut operands = Vec::new();
    call.operands(&mut |role, operand| operands.push((role, *operand)));
    let copies = operands.iter().map(|&(role, operand)| fetch(cx, role, operand));
    let copies = copies.collect::<Result<Vec<Tensor>>>()?;

    let mut replacements = copies.iter();
    call.operands(&mut |_, operand| *operand = replacements.next().map_or(*operand, |copy| **copy));
    trace::call(cx, trace::Kind::Fallback, &call, || host::default().run(call.clone()))?;

    for ((role, operand), copy) in operands.into_iter().zip(copies) {
        if matches!(role.access, Access::Write | Access::Update) {
            // SAFETY: the call's outputs come from a live `Dest`.
            put_back(copy.read(), unsafe { Dest::new(operand, cx) }, role.region)?;
        }
    }
    Ok(())
}

fn fetch(cx: &Context, role: Role, operand: Operand) -> Result<Tensor> {
    let mut copy = Tensor::zeros(host::default(), operand.dtype, operand.dims())?;
    if role.access != Access::Write {
        // SAFETY: the call's operands come from a live `Raw`.
        let original = unsafe { Raw::new(operand, cx) };
        if role.region == Region::All {
            transfer::copy(original, copy.write())?;
        } else {
            let mut used = Tensor::zeros(cx, operand.dtype, operand.dims())?;
            maps::copy_region(original, used.write(), role.region)?;
            transfer::copy(used.read(), copy.write())?;
        }
    }
    Ok(copy)
}

fn put_back(result: Raw<'_>, to: Dest<'_>, region: Region) -> Result<()> {
    if region == Region::All {
        return transfer::copy(result, to);
    }
    let mut whole = Tensor::temp(to.cx, to.dtype, to.dims())?;
    transfer::copy(result, whole.write())?;
    maps::copy_region(whole.read(), to, region)
}
