//! Views to and from ndarray's, with one, two or three axes.

use ndarray::{ArrayView, ArrayViewMut, Axis, Dimension, Ix1, Ix2, Ix3, ShapeBuilder, StrideShape};
use orthant_core::{Element, Error, Result};

use super::axes;
use super::layout::Layout;
use crate::kind::{One, Three, Two};
use crate::{Cpu, View, ViewMut};

/// ndarray takes only strides that are not negative, but can then turn an axis around. This gives the
/// shape, the lowest address, and the axes to turn.
fn forwards<T, I: Dimension>(
    layout: Layout<T>,
) -> (StrideShape<I>, *mut T, impl Iterator<Item = Axis>) {
    let (mut ptr, mut lengths) = (layout.ptr, I::default());
    let (axes, mut steps) = (axes(lengths.ndim()).enumerate(), I::default());
    for (index, axis) in axes.clone() {
        let (len, stride) = (layout.dims[axis], layout.strides[axis]);
        (lengths[index], steps[index]) = (len, stride.unsigned_abs());
        ptr = ptr.wrapping_offset(stride.min(0) * (len as isize - 1));
    }
    let shape = if layout.dims.contains(&0) { lengths.into() } else { lengths.strides(steps) };
    let backwards = axes.filter(move |&(_, axis)| layout.strides[axis] < 0);
    (shape, ptr, backwards.map(|(index, _)| Axis(index)))
}

macro_rules! convert {
    ($($K:ty: $I:ty),*) => {$(
        impl<'a, T: Element> From<ArrayView<'a, T, $I>> for View<'a, T, Cpu, $K> {
            fn from(x: ArrayView<'a, T, $I>) -> Self {
                // SAFETY: the borrow passes on.
                unsafe { Layout::new(x.as_ptr(), x.shape(), x.strides()).view() }
            }
        }

        impl<'a, T: Element> From<ArrayViewMut<'a, T, $I>> for ViewMut<'a, T, Cpu, $K> {
            fn from(mut x: ArrayViewMut<'a, T, $I>) -> Self {
                // SAFETY: the exclusive borrow passes on.
                unsafe { Layout::new(x.as_mut_ptr(), x.shape(), x.strides()).view_mut() }
            }
        }

        /// Fails for a conjugated view.
        impl<'a, T: Element> TryFrom<View<'a, T, Cpu, $K>> for ArrayView<'a, T, $I> {
            type Error = Error;

            fn try_from(x: View<'a, T, Cpu, $K>) -> Result<Self> {
                let (shape, ptr, backwards) = forwards(Layout::of(&x)?);
                // SAFETY: the borrow passes on.
                let mut view = unsafe { Self::from_shape_ptr(shape, ptr) };
                backwards.for_each(|axis| view.invert_axis(axis));
                Ok(view)
            }
        }

        impl<'a, T: Element> From<ViewMut<'a, T, Cpu, $K>> for ArrayViewMut<'a, T, $I> {
            fn from(x: ViewMut<'a, T, Cpu, $K>) -> Self {
                let (shape, ptr, backwards) = forwards(Layout::stored(&x));
                // SAFETY: the exclusive borrow passes on, and a mutable view is never conjugated.
                let mut view = unsafe { Self::from_shape_ptr(shape, ptr) };
                backwards.for_each(|axis| view.invert_axis(axis));
                view
            }
        }
    )*};
}

convert!(One: Ix1, Two: Ix2, Three: Ix3);

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Array3, ArrayView2, ArrayView3, ArrayViewMut2, arr1, s};

    use crate::prelude::*;

    #[test]
    fn any_strides_go_there_and_back_without_a_copy() {
        let a = Array2::from_shape_fn((4, 6), |(i, j)| (10 * i + j) as f64);
        let row = arr1(&[1.0, 2.0]);
        let parts = [s![.., ..], s![..;-1, 1..;2], s![1..2, ..;-3], s![2..2, ..], s![.., 6..]];
        let others = [a.t(), row.broadcast((3, 2)).unwrap()];
        for theirs in parts.map(|part| a.slice(part)).into_iter().chain(others) {
            let ours = MatrixView::from(theirs);
            assert_eq!(ours.shape(), theirs.dim());
            assert!(theirs.indexed_iter().all(|((i, j), x)| std::ptr::eq(x, &ours[(i, j)])));
            let gram = ours.t().matmul(&ours).unwrap();
            assert_eq!(ArrayView2::try_from(gram.view()).unwrap(), theirs.t().dot(&theirs));
            assert_eq!(ArrayView2::try_from(ours).unwrap(), theirs);
        }
    }

    #[test]
    fn the_first_of_three_axes_counts_the_items() {
        let a = Array3::from_shape_fn((2, 3, 4), |(k, i, j)| (100 * k + 10 * i + j) as f32);
        let batch = BatchView::from(a.view());
        assert_eq!((batch.shape(), batch.at(1, 2, 3)), ((2, 3, 4), 123.0));
        assert_eq!(ArrayView3::try_from(batch.to_cpu().unwrap().view()).unwrap(), a);
    }

    #[test]
    fn writes_reach_the_owner() {
        let mut theirs = Array2::<f64>::zeros((2, 2));
        let mut ours = matrix![[1.0, 2.0], [3.0, 4.0]];
        MatrixViewMut::from(theirs.slice_mut(s![..;-1, ..])).assign(&ours).unwrap();
        assert_eq!(theirs, ndarray::array![[3.0, 4.0], [1.0, 2.0]]);
        ArrayViewMut2::from(ours.view_mut())[[0, 1]] = 7.0;
        assert_eq!(ours, matrix![[1.0, 7.0], [3.0, 4.0]]);
        assert!(ArrayViewMut2::from(Matrix::<f64>::zeros(3, 0).view_mut()).is_empty());
    }

    #[test]
    fn a_conjugated_view_is_refused() {
        let a = matrix![[c64::new(1.0, 2.0)]];
        let refusal = ArrayView2::try_from(a.adjoint()).unwrap_err();
        assert!(refusal.to_string().contains("conjugated"), "{refusal}");
    }
}
