//! Views of cudarc's slices.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::Arc;

use orthant_core::{Element, Operand, Result, fail};
use orthant_cuda::cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};

use crate::dense::check_len;
use crate::device::context;
use crate::gate::{Dest, Raw};
use crate::kind::{Kind, Shape};
use crate::{Gpu, View, ViewMut};

/// These need the feature `cudarc`.
impl Gpu {
    /// Borrows a cudarc slice of this device's stream, with no copy.
    ///
    /// `shape` is a length, `(rows, cols)` or `(count, rows, cols)`, and the slice goes down the
    /// columns of each item in turn. For row-major data, swap the sides and transpose.
    ///
    /// ```no_run
    /// # use orthant::prelude::*;
    /// let stream = orthant::cudarc::driver::CudaContext::new(0)?.new_stream()?;
    /// let (a, mut x) = (stream.clone_htod(&[2.0, 0.0, 0.0, 4.0])?, stream.alloc_zeros::<f64>(2)?);
    /// let gpu = Gpu::from_cudarc(&stream)?;
    /// gpu.view_cudarc_mut(&mut x, 2)?.assign(gpu.view_cudarc(&a, (2, 2))?.per_row().sum())?;
    /// assert_eq!(stream.clone_dtoh(&x)?, [2.0, 4.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless the slice has just that many entries,
    /// [`DeviceMismatch`](crate::Error::DeviceMismatch) if it was allocated on another stream, and
    /// [`InvalidArgument`](crate::Error::InvalidArgument) unless it is aligned to a whole entry.
    pub fn view_cudarc<'a, T: Element, S: Shape>(
        &'a self,
        slice: &'a impl DevicePtr<T>,
        shape: S,
    ) -> Result<CudarcView<'a, View<'a, T, Self, S::Kind>>> {
        let dims = S::Kind::dims(shape);
        let (address, _order) = slice.device_ptr(self.admit("view_cudarc", slice, dims)?);
        // SAFETY: the entries are the borrowed slice's, which is freed in the order of this stream.
        let raw = unsafe { Raw::new(packed::<T>("view_cudarc", address, dims)?, context(self)) };
        Ok(CudarcView { view: View::wrap(raw), _order })
    }

    /// As [`view_cudarc`](Self::view_cudarc), mutably.
    ///
    /// # Errors
    /// As for [`view_cudarc`](Self::view_cudarc).
    pub fn view_cudarc_mut<'a, T: Element, S: Shape>(
        &'a self,
        slice: &'a mut impl DevicePtrMut<T>,
        shape: S,
    ) -> Result<CudarcView<'a, ViewMut<'a, T, Self, S::Kind>>> {
        let dims = S::Kind::dims(shape);
        let stream = self.admit("view_cudarc_mut", slice, dims)?;
        let (address, _order) = slice.device_ptr_mut(stream);
        // SAFETY: as in `view_cudarc`, and the borrow is exclusive.
        let dest =
            unsafe { Dest::new(packed::<T>("view_cudarc_mut", address, dims)?, context(self)) };
        Ok(CudarcView { view: ViewMut::wrap(dest), _order })
    }

    /// The stream, if the slice is of it. Another stream could free the slice under queued work.
    fn admit<T: Element>(
        &self,
        op: &'static str,
        slice: &impl DeviceSlice<T>,
        dims: [usize; 3],
    ) -> Result<&CudaStream> {
        let (ours, theirs) = (self.cudarc_stream()?, slice.stream());
        if ours != theirs || !Arc::ptr_eq(ours.context(), theirs.context()) {
            return Err(fail::device_mismatch(op, &context(self).name(), "another cudarc stream"));
        }
        check_len::<T>(op, slice.len(), dims).map(|()| &**ours)
    }
}

fn packed<T: Element>(op: &'static str, address: u64, dims: [usize; 3]) -> Result<Operand> {
    let ([items, rows, cols], size) = (dims, size_of::<T>());
    if !address.is_multiple_of(size as u64) {
        return Err(fail::invalid_argument(op, format!("`slice` is not aligned to {size} bytes")));
    }
    Ok(Operand::packed(ptr::without_provenance_mut(address as usize), T::DTYPE, items, rows, cols))
}

/// A view of a cudarc slice, which dereferences to a [`Ref`](crate::Ref). It needs the feature
/// `cudarc`.
///
/// Work on it follows what other cudarc streams had queued on the slice. Once it is dropped, they
/// follow that work in turn.
pub struct CudarcView<'a, V> {
    /// Never handed out, since a copy could outlive the event that `_order` records when dropped.
    view: V,
    _order: SyncOnDrop<'a>,
}

impl<V: Deref> Deref for CudarcView<'_, V> {
    type Target = V::Target;

    fn deref(&self) -> &V::Target {
        &self.view
    }
}

impl<V: DerefMut> DerefMut for CudarcView<'_, V> {
    fn deref_mut(&mut self) -> &mut V::Target {
        &mut self.view
    }
}

impl<V: Debug> Debug for CudarcView<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
    }
}
