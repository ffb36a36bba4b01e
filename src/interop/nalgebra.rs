//! Views of nalgebra's matrices, whatever their storage, and its views of ours.

use nalgebra::{
    DMatrixView, DMatrixViewMut, DVectorView, DVectorViewMut, Dim, Dyn, Matrix, RawStorage,
    RawStorageMut, U1, Vector, ViewStorage, ViewStorageMut,
};
use orthant_core::{Element, Error, Result, fail};

use super::layout::Layout;
use crate::{MatrixView, MatrixViewMut, VectorView, VectorViewMut};

fn layout<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C>>(x: &Matrix<T, R, C, S>) -> Layout<T> {
    let (down, across) = x.strides();
    Layout::new(x.as_ptr(), &[x.nrows(), x.ncols()], &[down as isize, across as isize])
}

fn layout_mut<T: Element, R: Dim, C: Dim, S: RawStorageMut<T, R, C>>(
    x: &mut Matrix<T, R, C, S>,
) -> Layout<T> {
    let shared = layout(x);
    Layout { ptr: x.as_mut_ptr(), ..shared }
}

/// The rows, the columns and the strides.
fn parts<T>(Layout { dims, strides, .. }: Layout<T>) -> Result<(Dyn, Dyn, (Dyn, Dyn))> {
    let [Ok(down), Ok(across)] = [strides[1], strides[2]].map(usize::try_from) else {
        let detail = "the view runs backwards, which nalgebra's cannot; `to_cpu` copies it";
        return Err(fail::invalid_argument("try_from", detail));
    };
    Ok((Dyn(dims[1]), Dyn(dims[2]), (Dyn(down), Dyn(across))))
}

impl<'a, T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C>> From<&'a Matrix<T, R, C, S>>
    for MatrixView<'a, T>
{
    fn from(x: &'a Matrix<T, R, C, S>) -> Self {
        // SAFETY: the borrow passes on.
        unsafe { layout(x).view() }
    }
}

impl<'a, T: Element, R: Dim, C: Dim, S: RawStorageMut<T, R, C>> From<&'a mut Matrix<T, R, C, S>>
    for MatrixViewMut<'a, T>
{
    fn from(x: &'a mut Matrix<T, R, C, S>) -> Self {
        // SAFETY: the exclusive borrow passes on.
        unsafe { layout_mut(x).view_mut() }
    }
}

impl<'a, T: Element, R: Dim, S: RawStorage<T, R>> From<&'a Vector<T, R, S>> for VectorView<'a, T> {
    fn from(x: &'a Vector<T, R, S>) -> Self {
        // SAFETY: the borrow passes on, and there is one column.
        unsafe { layout(x).view() }
    }
}

impl<'a, T: Element, R: Dim, S: RawStorageMut<T, R>> From<&'a mut Vector<T, R, S>>
    for VectorViewMut<'a, T>
{
    fn from(x: &'a mut Vector<T, R, S>) -> Self {
        // SAFETY: the exclusive borrow passes on, and there is one column.
        unsafe { layout_mut(x).view_mut() }
    }
}

/// Fails for a view that is conjugated or has a negative stride.
impl<'a, T: Element> TryFrom<MatrixView<'a, T>> for DMatrixView<'a, T, Dyn, Dyn> {
    type Error = Error;

    fn try_from(x: MatrixView<'a, T>) -> Result<Self> {
        let layout = Layout::of(&x)?;
        let (rows, cols, strides) = parts(layout)?;
        // SAFETY: the borrow passes on.
        Ok(Self::from_data(unsafe {
            ViewStorage::from_raw_parts(layout.ptr, (rows, cols), strides)
        }))
    }
}

/// Fails for a view that has a negative stride.
impl<'a, T: Element> TryFrom<MatrixViewMut<'a, T>> for DMatrixViewMut<'a, T, Dyn, Dyn> {
    type Error = Error;

    fn try_from(x: MatrixViewMut<'a, T>) -> Result<Self> {
        let layout = Layout::stored(&x);
        let (rows, cols, strides) = parts(layout)?;
        // SAFETY: the exclusive borrow passes on.
        Ok(Self::from_data(unsafe {
            ViewStorageMut::from_raw_parts(layout.ptr, (rows, cols), strides)
        }))
    }
}

/// Fails for a view that is conjugated or has a negative stride.
impl<'a, T: Element> TryFrom<VectorView<'a, T>> for DVectorView<'a, T, Dyn, Dyn> {
    type Error = Error;

    fn try_from(x: VectorView<'a, T>) -> Result<Self> {
        let layout = Layout::of(&x)?;
        let (len, _, strides) = parts(layout)?;
        // SAFETY: the borrow passes on.
        Ok(Self::from_data(unsafe { ViewStorage::from_raw_parts(layout.ptr, (len, U1), strides) }))
    }
}

/// Fails for a view that has a negative stride.
impl<'a, T: Element> TryFrom<VectorViewMut<'a, T>> for DVectorViewMut<'a, T, Dyn, Dyn> {
    type Error = Error;

    fn try_from(x: VectorViewMut<'a, T>) -> Result<Self> {
        let layout = Layout::stored(&x);
        let (len, _, strides) = parts(layout)?;
        // SAFETY: the exclusive borrow passes on.
        Ok(Self::from_data(unsafe {
            ViewStorageMut::from_raw_parts(layout.ptr, (len, U1), strides)
        }))
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut, DVectorView, DVectorViewMut, Vector2};

    use crate::prelude::*;

    #[test]
    fn strided_views_go_there_and_back_without_a_copy() {
        let a = DMatrix::from_fn(5, 6, |i, j| (10 * i + j) as f64);
        let theirs = a.view_with_steps((1, 0), (2, 3), (1, 1));
        let ours = MatrixView::from(&theirs);
        assert_eq!(ours, matrix![[10.0, 12.0, 14.0], [30.0, 32.0, 34.0]]);
        assert!(std::ptr::eq(&ours[(1, 2)], &a[(3, 4)]));
        assert_eq!(DMatrixView::try_from(ours.t()).unwrap(), theirs.transpose());
        assert_eq!(DVectorView::try_from(ours.row(1)).unwrap().sum(), 96.0);
        assert_eq!(DMatrixView::try_from(ours.slice(..0, ..)).unwrap().shape(), (0, 3));
    }

    #[test]
    fn writes_reach_the_owner() {
        let (mut theirs, mut ours) = (Vector2::new(0.0, 0.0), matrix![[1.0, 2.0], [3.0, 4.0]]);
        VectorViewMut::from(&mut theirs).assign(ours.row(1)).unwrap();
        MatrixViewMut::from(&mut theirs)[(0, 0)] += 2.0;
        assert_eq!(VectorView::from(&theirs), vector![5.0, 4.0]);
        DMatrixViewMut::try_from(ours.view_mut()).unwrap()[(0, 1)] = 7.0;
        DVectorViewMut::try_from(ours.row_mut(1)).unwrap()[1] = 8.0;
        assert_eq!(ours, matrix![[1.0, 7.0], [3.0, 8.0]]);
    }

    #[test]
    fn a_backward_view_is_refused() {
        let (cpu, values) = (Cpu::default(), [1.0, 2.0]);
        // SAFETY: both entries lie in the array.
        let backward = unsafe { VectorView::from_raw_parts(&cpu, values.as_ptr().add(1), 2, -1) };
        assert!(DVectorView::try_from(backward).unwrap_err().to_string().contains("backwards"));
    }
}
