//! Copies between memories. Nothing else in the crate crosses the bus.

use orthant_core::{Element, Memory, Result};

use super::{Context, Dest, Raw, Tensor, host, maps};

/// Copies between any two views of the same type and shape.
pub(crate) fn copy(from: Raw<'_>, to: Dest<'_>) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    match (from.cx.memory(), to.cx.memory()) {
        (source, target) if source == target => maps::copy(from, to),
        (Memory::Host, _) => upload(from, to),
        (_, Memory::Host) => download(from, to),
        (Memory::Device { ordinal: a, .. }, Memory::Device { ordinal: b, .. }) if a == b => {
            between_streams(from, to)
        }
        _ => {
            let mut staged = Tensor::unfilled(host::default(), from.dtype, from.dims())?;
            download(from, staged.write())?;
            upload(staged.read(), to)
        }
    }
}

fn between_streams(from: Raw<'_>, to: Dest<'_>) -> Result<()> {
    from.cx.engine().synchronize()?;
    maps::copy(from, to)?;
    // The source's stream may free or overwrite it as soon as this returns.
    to.cx.engine().synchronize()
}

fn bytes(x: Raw<'_>) -> usize {
    x.len() * x.dtype.size()
}

fn upload(from: Raw<'_>, to: Dest<'_>) -> Result<()> {
    // The device rearranges faster than the host, so contiguous data travels as it lies.
    if !from.is_packed() && from.t().is_packed() {
        return upload(from.t(), to.t());
    }
    if !from.is_packed() {
        return upload(Tensor::temp_copy_of(from)?.read(), to);
    }
    if !to.is_packed() {
        let mut staged = Tensor::temp(to.cx, to.dtype, to.dims())?;
        upload(from, staged.write())?;
        return maps::copy(staged.read(), to);
    }
    // SAFETY: both are packed and of one size, the first on the host and the second in this engine.
    unsafe { to.cx.engine().upload(from.ptr, to.ptr, bytes(from)) }?;
    to.cx.counters.upload(bytes(from));
    Ok(())
}

fn download(from: Raw<'_>, to: Dest<'_>) -> Result<()> {
    if !to.is_packed() && to.t().is_packed() {
        return download(from.t(), to.t());
    }
    if !from.is_packed() {
        return download(Tensor::temp_copy_of(from)?.read(), to);
    }
    if !to.is_packed() {
        let mut staged = Tensor::temp(to.cx, to.dtype, to.dims())?;
        download(from, staged.write())?;
        return maps::copy(staged.read(), to);
    }
    // SAFETY: both are packed and of one size, the first in this engine and the second on the host.
    unsafe { from.cx.engine().download(from.ptr, to.ptr, bytes(from)) }?;
    from.cx.counters.download(bytes(from));
    Ok(())
}

/// Reads scalars or statuses, in column-major order.
pub(crate) fn read_back<T: Element>(from: Raw<'_>, to: &mut [T]) -> Result<()> {
    assert!(from.dtype == T::DTYPE && from.len() == to.len());
    if from.is_empty() {
        return Ok(());
    }
    if !from.is_packed() {
        return read_back(Tensor::temp_copy_of(from)?.read(), to);
    }
    // SAFETY: `from` is packed, and `to` has its type and length.
    unsafe { from.cx.engine().download(from.ptr, to.as_mut_ptr().cast(), bytes(from)) }?;
    if !from.cx.is_host() {
        from.cx.counters.read_back();
    }
    Ok(())
}

pub(crate) fn read_one<T: Element>(from: Raw<'_>) -> Result<T> {
    let mut value = [T::default()];
    read_back(from, &mut value)?;
    Ok(value[0])
}

pub(crate) fn read_all<T: Element>(from: Raw<'_>) -> Result<Vec<T>> {
    let mut values = vec![T::default(); from.len()];
    read_back(from, &mut values)?;
    Ok(values)
}

/// One status for each item of a batch, as a temporary on the device.
pub(crate) fn write_statuses<T: Element>(cx: &Context, values: &[T]) -> Result<Tensor> {
    let to = Tensor::temp(cx, T::DTYPE, [values.len(), 1, 1])?;
    if !values.is_empty() {
        // SAFETY: `to` is packed, not shared, and has the type and length of `values`.
        unsafe { cx.engine().upload(values.as_ptr().cast(), to.ptr, size_of_val(values)) }?;
        if !cx.is_host() {
            cx.counters.read_back();
        }
    }
    Ok(to)
}
