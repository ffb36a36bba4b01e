//! Copies between memories. Nothing else in the crate crosses the bus.

use orthant_core::{Element, Memory, Result, Typed, with_scalar};

use super::trace::{self, Kind};
use super::{Context, Dest, Raw, Tensor, ban, host, maps};

/// Copies between any two views of the same type and shape.
pub(crate) fn copy(from: Raw<'_>, to: Dest<'_>) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    match (from.cx.memory(), to.cx.memory()) {
        (source, target) if source == target => maps::copy(from, to),
        (Memory::Host, _) => ban::check(to.cx, true, bytes(from)).and_then(|()| upload(from, to)),
        (_, Memory::Host) => {
            ban::check(from.cx, false, bytes(from)).and_then(|()| download(from, to))
        }
        (Memory::Device { ordinal: a, .. }, Memory::Device { ordinal: b, .. }) if a == b => {
            between_streams(from, to)
        }
        _ => {
            ban::check(from.cx, false, bytes(from))?;
            ban::check(to.cx, true, bytes(from))?;
            let mut staged = Tensor::unfilled(host::default(), from.dtype, from.dims())?;
            download(from, staged.write())?;
            upload(staged.read(), to)
        }
    }
}

/// A packed copy in the memory of `cx`.
pub(crate) fn moved(from: Raw<'_>, cx: &Context) -> Result<Tensor> {
    let mut to = Tensor::unfilled(cx, from.dtype, from.dims())?;
    copy(from, to.write())?;
    Ok(to)
}

fn between_streams(from: Raw<'_>, to: Dest<'_>) -> Result<()> {
    trace::synchronize(from.cx)?;
    maps::copy(from, to)?;
    // The source's stream may free or overwrite it as soon as this returns.
    trace::synchronize(to.cx)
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
    let send = || unsafe { to.cx.engine().upload(from.ptr, to.ptr, bytes(from)) };
    trace::transfer(to.cx, Kind::Upload, &from, send)?;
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
    let fetch = || unsafe { from.cx.engine().download(from.ptr, to.ptr, bytes(from)) };
    trace::transfer(from.cx, Kind::Download, &from, fetch)?;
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
    let to = to.as_mut_ptr().cast();
    // SAFETY: `from` is packed, and `to` has its type and length.
    move_scalars(from, &|| unsafe { from.cx.engine().download(from.ptr, to, bytes(from)) })
}

/// Whether `x` is one short column on the host, in which the larger part of each entry has a size
/// from `least` to `most`. Calls that search it would take a good share of a small problem's time.
pub(crate) fn shows_sizes_within(x: Raw<'_>, least: f64, most: f64) -> bool {
    /// From this length on, the engine's wider instructions and threads make up for a call.
    const LONG: usize = 4096;
    if !x.cx.is_host() || x.items != 1 || x.cols != 1 || x.rows >= LONG {
        return false;
    }
    with_scalar!(
        x.dtype,
        T => (0..x.rows).fold(true, |all, i| {
            // `Operand::address` would cost a banded solve of order 2048 another 2%.
            // SAFETY: the entry is one of `x`, and a host engine's calls have ended when they return.
            let entry = unsafe { x.ptr.cast::<T>().offset(i as isize * x.row_stride).read() }.widen();
            let (re, im) = (entry.re.abs(), entry.im.abs());
            all & (re <= most) & (im <= most) & ((re >= least) | (im >= least))
        }),
        false
    )
}

/// Whether [`shows_sizes_within`] finds the diagonal finite and free of zeros.
pub(crate) fn shows_regular_diagonal(a: Raw<'_>) -> bool {
    shows_sizes_within(a.diagonal(), f64::from_bits(1), f64::MAX)
}

/// Runs a copy to or from `x`, and counts it if it crosses the bus.
#[inline]
fn move_scalars(x: Raw<'_>, copy: &dyn Fn() -> Result<()>) -> Result<()> {
    if x.cx.is_host() {
        return copy();
    }
    trace::transfer(x.cx, Kind::ReadBack, &x, copy).map(|()| x.cx.counters.read_back())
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
        let from = values.as_ptr().cast();
        // SAFETY: `to` is packed, not shared, and has the type and length of `values`.
        move_scalars(to.read(), &|| unsafe {
            cx.engine().upload(from, to.ptr, size_of_val(values))
        })?;
    }
    Ok(to)
}
