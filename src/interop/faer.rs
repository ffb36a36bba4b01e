//! Views to and from faer's matrices and columns.

use faer::{ColMut, ColRef, MatMut, MatRef};
use orthant_core::{Element, Error, Result};

use super::layout::Layout;
use crate::{MatrixView, MatrixViewMut, VectorView, VectorViewMut};

impl<'a, T: Element> From<MatRef<'a, T>> for MatrixView<'a, T> {
    fn from(x: MatRef<'a, T>) -> Self {
        let (lengths, steps) = ([x.nrows(), x.ncols()], [x.row_stride(), x.col_stride()]);
        // SAFETY: the borrow passes on.
        unsafe { Layout::new(x.as_ptr(), &lengths, &steps).view() }
    }
}

impl<'a, T: Element> From<MatMut<'a, T>> for MatrixViewMut<'a, T> {
    fn from(x: MatMut<'a, T>) -> Self {
        let (lengths, steps) = ([x.nrows(), x.ncols()], [x.row_stride(), x.col_stride()]);
        // SAFETY: the exclusive borrow passes on.
        unsafe { Layout::new(x.as_ptr_mut(), &lengths, &steps).view_mut() }
    }
}

impl<'a, T: Element> From<ColRef<'a, T>> for VectorView<'a, T> {
    fn from(x: ColRef<'a, T>) -> Self {
        // SAFETY: the borrow passes on.
        unsafe { Layout::new(x.as_ptr(), &[x.nrows()], &[x.row_stride()]).view() }
    }
}

impl<'a, T: Element> From<ColMut<'a, T>> for VectorViewMut<'a, T> {
    fn from(x: ColMut<'a, T>) -> Self {
        // SAFETY: the exclusive borrow passes on.
        unsafe { Layout::new(x.as_ptr_mut(), &[x.nrows()], &[x.row_stride()]).view_mut() }
    }
}

/// Fails for a conjugated view.
impl<'a, T: Element> TryFrom<MatrixView<'a, T>> for MatRef<'a, T> {
    type Error = Error;

    fn try_from(x: MatrixView<'a, T>) -> Result<Self> {
        let Layout { ptr, dims: [_, rows, cols], strides: [_, down, across] } = Layout::of(&x)?;
        // SAFETY: the borrow passes on.
        Ok(unsafe { Self::from_raw_parts(ptr, rows, cols, down, across) })
    }
}

impl<'a, T: Element> From<MatrixViewMut<'a, T>> for MatMut<'a, T> {
    fn from(x: MatrixViewMut<'a, T>) -> Self {
        let Layout { ptr, dims: [_, rows, cols], strides: [_, down, across] } = Layout::stored(&x);
        // SAFETY: the exclusive borrow passes on, and a mutable view is never conjugated.
        unsafe { Self::from_raw_parts_mut(ptr, rows, cols, down, across) }
    }
}

/// Fails for a conjugated view.
impl<'a, T: Element> TryFrom<VectorView<'a, T>> for ColRef<'a, T> {
    type Error = Error;

    fn try_from(x: VectorView<'a, T>) -> Result<Self> {
        let Layout { ptr, dims: [_, len, _], strides: [_, step, _] } = Layout::of(&x)?;
        // SAFETY: the borrow passes on.
        Ok(unsafe { Self::from_raw_parts(ptr, len, step) })
    }
}

impl<'a, T: Element> From<VectorViewMut<'a, T>> for ColMut<'a, T> {
    fn from(x: VectorViewMut<'a, T>) -> Self {
        let Layout { ptr, dims: [_, len, _], strides: [_, step, _] } = Layout::stored(&x);
        // SAFETY: the exclusive borrow passes on, and a mutable view is never conjugated.
        unsafe { Self::from_raw_parts_mut(ptr, len, step) }
    }
}

#[cfg(test)]
mod tests {
    use faer::{ColMut, ColRef, Mat, MatMut, MatRef};

    use crate::prelude::*;

    #[test]
    fn any_strides_go_there_and_back_without_a_copy() {
        let a = Mat::from_fn(3, 5, |i, j| (10 * i + j) as f64);
        for theirs in [a.as_ref(), a.transpose(), a.reverse_rows(), a.subcols(2, 0)] {
            let ours = MatrixView::from(theirs);
            let back = MatRef::try_from(ours).unwrap();
            assert_eq!((ours.shape(), back.shape()), (theirs.shape(), theirs.shape()));
            for at in (0..ours.nrows()).flat_map(|i| (0..ours.ncols()).map(move |j| (i, j))) {
                assert!(
                    std::ptr::eq(&theirs[at], &ours[at]) && std::ptr::eq(&theirs[at], &back[at])
                );
            }
        }
        let row = VectorView::from(a.row(1).transpose());
        assert_eq!((row.at(4), ColRef::try_from(row).unwrap()[3]), (14.0, 13.0));
    }

    #[test]
    fn writes_reach_the_owner() {
        let (mut theirs, mut ours) = (Mat::<f64>::zeros(2, 2), matrix![[1.0, 2.0], [3.0, 4.0]]);
        MatrixViewMut::from(theirs.as_mut()).assign(&ours).unwrap();
        VectorViewMut::from(theirs.col_mut(0))[1] = 5.0;
        assert_eq!((theirs[(0, 1)], theirs[(1, 0)]), (2.0, 5.0));
        MatMut::from(ours.view_mut())[(0, 1)] = 7.0;
        ColMut::from(ours.row_mut(1))[1] = 8.0;
        assert_eq!(ours, matrix![[1.0, 7.0], [3.0, 8.0]]);
    }
}
