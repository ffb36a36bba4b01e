//! Untyped arrays that own their memory.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr;

use orthant_core::call::{Distribution, Random, Sort};
use orthant_core::{Buffer, Dtype, Element, Fill, Operand, Pool, Result, fail};

use super::{Context, Dest, Handle, Raw, host, maps, trace};

/// A packed batch.
pub struct Tensor {
    /// Borrows from the two fields below, so it is never handed out as `'static`.
    raw: Raw<'static>,
    /// `None` if there are no entries.
    buffer: Option<Buffer>,
    owner: Handle,
    temporary: bool,
}

impl Tensor {
    pub(crate) fn zeros(cx: &Context, dtype: Dtype, dims: [usize; 3]) -> Result<Self> {
        Self::with(cx, dtype, dims, false, |bytes| cx.allocate(bytes, Fill::Zeros))
    }

    /// New memory, all of which the caller writes before anything reads it.
    pub(crate) fn unfilled(cx: &Context, dtype: Dtype, dims: [usize; 3]) -> Result<Self> {
        Self::with(cx, dtype, dims, false, |bytes| cx.allocate(bytes, Fill::Any))
    }

    /// As [`unfilled`](Self::unfilled), in memory that the device keeps for the next temporary.
    pub(crate) fn temp(cx: &Context, dtype: Dtype, dims: [usize; 3]) -> Result<Self> {
        Self::with(cx, dtype, dims, true, |bytes| cx.borrow(Pool::size_class(bytes)))
    }

    pub(crate) fn identity(cx: &Context, dtype: Dtype, dims: [usize; 3]) -> Result<Self> {
        let mut eye = Self::zeros(cx, dtype, dims)?;
        maps::fill(eye.write().diagonal(), 1.0.into())?;
        Ok(eye)
    }

    /// A packed copy, for the user to keep.
    pub(crate) fn copy_of(from: Raw<'_>) -> Result<Self> {
        let mut copy = Self::unfilled(from.cx, from.dtype, from.dims())?;
        maps::copy(from, copy.write())?;
        Ok(copy)
    }

    /// A packed copy, as a temporary.
    pub(crate) fn temp_copy_of(from: Raw<'_>) -> Result<Self> {
        let mut copy = Self::temp(from.cx, from.dtype, from.dims())?;
        maps::copy(from, copy.write())?;
        Ok(copy)
    }

    /// A seed for probes that must be independent of the input, which a small seed may have made.
    pub(crate) const PROBE_SEED: u64 = 0x6f72_7468_616e_7421;

    /// A temporary of random numbers. It must have entries.
    pub(crate) fn random(
        cx: &Context,
        dtype: Dtype,
        dims: [usize; 3],
        distribution: Distribution,
        seed: u64,
    ) -> Result<Self> {
        let mut x = Self::temp(cx, dtype, dims)?;
        cx.run(Random { seed, distribution, to: *x.write() })?;
        Ok(x)
    }

    /// For each column of `keys`, which must have entries, the rows in the order that sorts it, as a
    /// temporary.
    pub(crate) fn order_of(keys: Raw<'_>, descending: bool) -> Result<Self> {
        let mut order = Self::temp(keys.cx, Dtype::Index, keys.dims())?;
        keys.cx.run(Sort { keys: *keys, descending, order: *order.write() })?;
        Ok(order)
    }

    fn with(
        cx: &Context,
        dtype: Dtype,
        dims: [usize; 3],
        temporary: bool,
        allocate: impl FnOnce(usize) -> Result<Buffer>,
    ) -> Result<Self> {
        let bytes = checked_bytes(dtype, dims)?;
        let buffer = if bytes == 0 { None } else { Some(allocate(bytes)?) };
        Ok(Self::from_buffer(cx, buffer, dtype, dims, temporary))
    }

    fn from_buffer(
        cx: &Context,
        buffer: Option<Buffer>,
        dtype: Dtype,
        [items, rows, cols]: [usize; 3],
        temporary: bool,
    ) -> Self {
        let ptr = buffer.as_ref().map_or(ptr::without_provenance_mut(16), |buffer| buffer.ptr);
        let operand = Operand::packed(ptr, dtype, items, rows, cols);
        if let Some(buffer) = &buffer {
            trace::hold(cx, buffer.bytes as isize);
        }
        // SAFETY: the tensor keeps the buffer and the context alive, and lends `raw` no longer.
        let raw = unsafe { Raw::new(operand, &*ptr::from_ref(cx)) };
        Self { raw, buffer, owner: cx.handle(), temporary }
    }

    /// Takes over a vector's memory, on the default host device. `dims` cover its entries.
    pub(crate) fn from_vec<T: Element>(values: Vec<T>, dims: [usize; 3]) -> Self {
        assert_eq!(
            Operand::packed(ptr::null_mut(), T::DTYPE, dims[0], dims[1], dims[2]).len(),
            values.len()
        );
        let mut values = ManuallyDrop::new(values);
        let (ptr, bytes) = (values.as_mut_ptr().cast(), values.capacity() * size_of::<T>());
        let buffer = (bytes > 0).then_some(Buffer { ptr, bytes, align: align_of::<T>() });
        Self::from_buffer(host::default(), buffer, T::DTYPE, dims, false)
    }

    /// The entries of a host tensor, in its own memory if a `Vec` can own that.
    pub(crate) fn into_vec<T: Element>(mut self) -> Vec<T> {
        assert!(self.owner.is_host() && self.dtype == T::DTYPE);
        let len = self.len();
        let fits =
            |b: &mut Buffer| b.align == align_of::<T>() && b.bytes.is_multiple_of(size_of::<T>());
        let leaving = self.buffer.take_if(fits).inspect(|buffer| {
            trace::hold(&self.owner, -(buffer.bytes as isize));
            self.owner.budget.give_back(buffer.bytes);
        });
        match leaving {
            // SAFETY: host memory comes from the global allocator, here with the layout of a `Vec<T>`.
            Some(b) => unsafe { Vec::from_raw_parts(b.ptr.cast(), len, b.bytes / size_of::<T>()) },
            // SAFETY: the entries are packed, initialised and in host memory.
            None => unsafe { std::slice::from_raw_parts(self.ptr.cast(), len) }.to_vec(),
        }
    }

    /// The memory of a host tensor whose entries have all been written.
    pub(crate) fn host_bytes(&self) -> &[u8] {
        assert!(self.owner.is_host());
        // SAFETY: the entries are packed, initialised and in host memory, and no type has padding.
        unsafe { std::slice::from_raw_parts(self.ptr, self.len() * self.dtype.size()) }
    }

    /// The entries of a host tensor of `T`, which have all been written.
    #[cfg(feature = "io")]
    pub(crate) fn host_entries_mut<T: Element>(&mut self) -> &mut [T] {
        assert!(self.owner.is_host() && self.dtype == T::DTYPE);
        // SAFETY: the entries are packed, aligned, initialised and in host memory, and the tensor is
        // borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.ptr.cast(), self.len()) }
    }

    /// The same entries in other dimensions, which cover them exactly.
    pub(crate) fn reshape(mut self, dims: [usize; 3]) -> Self {
        self.raw = self.raw.reshaped(dims).expect("the dimensions cover the entries");
        self
    }

    /// The view, where a reference to it is needed.
    #[inline]
    pub(crate) fn raw(&self) -> &Raw<'_> {
        &self.raw
    }

    /// As [`raw`](Self::raw). The caller leaves the view itself as it is.
    #[inline]
    pub(crate) fn raw_mut(&mut self) -> *mut Raw<'static> {
        &raw mut self.raw
    }

    #[inline]
    pub(crate) fn cx(&self) -> &Context {
        &self.owner
    }

    #[inline]
    pub(crate) fn read(&self) -> Raw<'_> {
        self.raw
    }

    #[inline]
    pub(crate) fn write(&mut self) -> Dest<'_> {
        // SAFETY: the tensor owns its entries and is borrowed exclusively.
        unsafe { Dest::new(*self.raw, self.raw.cx) }
    }
}

impl Deref for Tensor {
    type Target = Operand;

    #[inline]
    fn deref(&self) -> &Operand {
        &self.raw
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        let Some(buffer) = self.buffer.take() else { return };
        trace::hold(&self.owner, -(buffer.bytes as isize));
        if self.temporary { self.owner.recycle(buffer) } else { self.owner.free(buffer) }
    }
}

/// The size of an array. Even an empty one must have dimensions whose strides fit an `isize`.
pub(crate) fn checked_bytes(dtype: Dtype, dims: [usize; 3]) -> Result<usize> {
    let reach = dims.iter().try_fold(dtype.size(), |bytes, &n| bytes.checked_mul(n.max(1)));
    match reach.filter(|&bytes| isize::try_from(bytes).is_ok()) {
        Some(bytes) => Ok(if dims.contains(&0) { 0 } else { bytes }),
        None => {
            let [items, rows, cols] = dims;
            let detail = format!("{items}×{rows}×{cols} {dtype} exceed the address space");
            Err(fail::too_large("allocate", detail))
        }
    }
}
