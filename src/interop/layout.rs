//! What a view of any crate comes down to.

use orthant_core::{Element, Operand, Result, fail};

use super::axes;
use crate::gate::{Dest, Raw, host};
use crate::kind::Kind;
use crate::{Cpu, Ref, View, ViewMut};

/// Entries in host memory, by item, row and column.
#[derive(Clone, Copy)]
pub(super) struct Layout<T> {
    pub(super) ptr: *mut T,
    pub(super) dims: [usize; 3],
    pub(super) strides: [isize; 3],
}

impl<T: Element> Layout<T> {
    /// Other crates have no flag for conjugation.
    pub(super) fn of<K: Kind>(x: &Ref<T, Cpu, K>) -> Result<Self> {
        if x.is_conjugated() {
            let detail = "the view is conjugated, which only Orthant's can be; `to_cpu` copies it";
            return Err(fail::invalid_argument("try_from", detail));
        }
        Ok(Self::stored(x))
    }

    /// A stride that is never taken becomes one, and an empty view points nowhere, since other crates
    /// ask even those to stay within the memory.
    pub(super) fn stored<K: Kind>(x: &Ref<T, Cpu, K>) -> Self {
        let (x, dims) = (x.raw(), x.raw().dims());
        if x.is_empty() {
            return Self { ptr: std::ptr::dangling_mut(), dims, strides: [0; 3] };
        }
        let strides = [x.item_stride, x.row_stride, x.col_stride];
        let strides = std::array::from_fn(|axis| if dims[axis] > 1 { strides[axis] } else { 1 });
        Self { ptr: x.ptr.cast(), dims, strides }
    }

    /// From one, two or three lengths and strides, for a vector, a matrix or a batch.
    pub(super) fn new(ptr: *const T, lengths: &[usize], steps: &[isize]) -> Self {
        let (axes, mut dims, mut strides) = (axes(lengths.len()), [1; 3], [1; 3]);
        dims[axes.clone()].copy_from_slice(lengths);
        strides[axes].copy_from_slice(steps);
        Self { ptr: ptr.cast_mut(), dims, strides }
    }

    fn operand(self) -> Operand {
        let [items, rows, cols] = self.dims;
        let packed = Operand::packed(self.ptr.cast(), T::DTYPE, items, rows, cols);
        let step = |axis: usize, usual| {
            if self.dims[axis] > 1 && !self.dims.contains(&0) { self.strides[axis] } else { usual }
        };
        Operand {
            item_stride: step(0, packed.item_stride),
            row_stride: step(1, packed.row_stride),
            col_stride: step(2, packed.col_stride),
            ..packed
        }
    }

    /// # Safety
    /// The entries are borrowed for `'a`, and the dimensions suit `K`.
    pub(super) unsafe fn view<'a, K>(self) -> View<'a, T, Cpu, K> {
        // SAFETY: the caller's promise.
        View::wrap(unsafe { Raw::new(self.operand(), host::default()) })
    }

    /// # Safety
    /// As for [`view`](Self::view); the borrow is exclusive, and no two entries coincide.
    pub(super) unsafe fn view_mut<'a, K>(self) -> ViewMut<'a, T, Cpu, K> {
        // SAFETY: the caller's promise.
        ViewMut::wrap(unsafe { Dest::new(self.operand(), host::default()) })
    }
}
