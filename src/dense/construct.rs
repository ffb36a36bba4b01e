//! Making arrays on the host.

use orthant_core::{Element, Result, Scalar};

use super::borrow::check_len;
use super::kind::Kind;
use super::{Array, Batch, BatchView, Matrix, MatrixView, Vector, VectorView};
use crate::Cpu;
use crate::gate::{Tensor, host};

/// Running out of memory in a constructor panics, as it does for a `Vec`.
#[track_caller]
pub(crate) fn or_panic<R>(result: Result<R>) -> R {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

impl<T: Element, K: Kind> Array<T, Cpu, K> {
    #[track_caller]
    fn zeroed(dims: [usize; 3]) -> Self {
        Self::wrap(or_panic(Tensor::zeros(host::default(), T::DTYPE, dims)))
    }

    #[track_caller]
    fn generated(dims: [usize; 3], mut f: impl FnMut(usize, usize, usize) -> T) -> Self {
        let mut array = Self::zeroed(dims);
        let [_, rows, cols] = dims;
        let entries = array.as_mut_slice().unwrap_or_default();
        for (n, column) in entries.chunks_mut(rows.max(1)).enumerate() {
            let (item, col) = (n / cols, n % cols);
            column.iter_mut().enumerate().for_each(|(row, entry)| *entry = f(item, row, col));
        }
        array
    }

    fn adopted(values: Vec<T>, dims: [usize; 3]) -> Result<Self> {
        check_len::<T>("from_vec", values.len(), dims)?;
        Ok(Self::wrap(Tensor::from_vec(values, dims)))
    }

    /// The entries, going down the columns of each item in turn. An array that was made by
    /// `from_vec` gives back that memory; any other is copied.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Matrix::from_row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?;
    /// assert_eq!(a.into_vec(), [1.0, 3.0, 2.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn into_vec(self) -> Vec<T> {
        self.into_tensor().into_vec()
    }
}

/// On a GPU, [`try_clone`](crate::Ref::try_clone) stands in for this.
impl<T: Element, K: Kind> Clone for Array<T, Cpu, K> {
    fn clone(&self) -> Self {
        or_panic(self.try_clone())
    }
}

/// On the default [`Cpu`].
impl<T: Element> Vector<T> {
    /// `len` zeros.
    ///
    /// # Panics
    /// If memory runs out. [`Create`](crate::Create) gives an error instead.
    #[track_caller]
    pub fn zeros(len: usize) -> Self {
        Self::zeroed([1, len, 1])
    }

    /// The vector whose entry `i` is `f(i)`.
    ///
    /// # Panics
    /// If memory runs out. [`Create`](crate::Create) gives an error instead.
    #[track_caller]
    pub fn from_fn(len: usize, mut f: impl FnMut(usize) -> T) -> Self {
        Self::generated([1, len, 1], |_, i, _| f(i))
    }

    /// A copy of `values`.
    ///
    /// # Panics
    /// If memory runs out. [`Create`](crate::Create) gives an error instead.
    #[track_caller]
    pub fn from_slice(values: &[T]) -> Self {
        or_panic(VectorView::from_slice(values).try_clone())
    }

    /// Takes over the memory of `values`.
    pub fn from_vec(values: Vec<T>) -> Self {
        let dims = [1, values.len(), 1];
        Self::wrap(Tensor::from_vec(values, dims))
    }
}

impl<T: Element> From<Vec<T>> for Vector<T> {
    fn from(values: Vec<T>) -> Self {
        Self::from_vec(values)
    }
}

impl<T: Element> FromIterator<T> for Vector<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::from_vec(values.into_iter().collect())
    }
}

/// On the default [`Cpu`].
impl<T: Element> Matrix<T> {
    /// A matrix of zeros.
    ///
    /// # Panics
    /// If memory runs out. [`Create`](crate::Create) gives an error instead.
    #[track_caller]
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self::zeroed([1, rows, cols])
    }

    /// The n×n identity.
    ///
    /// # Panics
    /// If memory runs out. [`Create`](crate::Create) gives an error instead.
    #[track_caller]
    pub fn identity(n: usize) -> Self
    where
        T: Scalar,
    {
        Self::wrap(or_panic(Tensor::identity(host::default(), T::DTYPE, [1, n, n])))
    }

    /// The matrix whose entry in row `i` and column `j` is `f(i, j)`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let hilbert = Matrix::from_fn(3, 3, |i, j| 1.0 / (i + j + 1) as f64);
    /// assert_eq!(hilbert[(1, 2)], 0.25);
    /// ```
    ///
    /// # Panics
    /// If memory runs out. [`Create`](crate::Create) gives an error instead.
    #[track_caller]
    pub fn from_fn(rows: usize, cols: usize, mut f: impl FnMut(usize, usize) -> T) -> Self {
        Self::generated([1, rows, cols], |_, i, j| f(i, j))
    }

    /// A copy of `values`, which hold one row after another.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless there are `rows·cols` values.
    pub fn from_row_major(values: &[T], rows: usize, cols: usize) -> Result<Self> {
        MatrixView::from_row_major(values, rows, cols)?.try_clone()
    }

    /// A copy of `values`, which hold one column after another.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless there are `rows·cols` values.
    pub fn from_col_major(values: &[T], rows: usize, cols: usize) -> Result<Self> {
        MatrixView::from_col_major(values, rows, cols)?.try_clone()
    }

    /// Takes over the memory of `values`, which hold one column after another. NumPy's default is
    /// the other order, that of [`from_row_major`](Self::from_row_major).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Matrix::<f64>::from_vec(vec![1.0, 2.0, 3.0, 4.0], 2, 2)?;
    /// assert_eq!(a, matrix![[1.0, 3.0], [2.0, 4.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless there are `rows·cols` values.
    pub fn from_vec(values: Vec<T>, rows: usize, cols: usize) -> Result<Self> {
        Self::adopted(values, [1, rows, cols])
    }
}

/// From an array of rows, as [`matrix!`](crate::matrix) writes it.
impl<T: Element, const M: usize, const N: usize> From<[[T; N]; M]> for Matrix<T> {
    fn from(rows: [[T; N]; M]) -> Self {
        Self::from_fn(M, N, |i, j| rows[i][j])
    }
}

/// On the default [`Cpu`].
impl<T: Element> Batch<T> {
    /// `count` matrices of zeros.
    ///
    /// # Panics
    /// If memory runs out. [`Create`](crate::Create) gives an error instead.
    #[track_caller]
    pub fn zeros(count: usize, rows: usize, cols: usize) -> Self {
        Self::zeroed([count, rows, cols])
    }

    /// The batch whose item `k` has `f(k, i, j)` in row `i` and column `j`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let scaled = Batch::from_fn(3, 2, 2, |k, i, j| if i == j { k as f64 } else { 0.0 });
    /// assert_eq!(scaled.det()?, vector![0.0, 1.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    /// If memory runs out. [`Create`](crate::Create) gives an error instead.
    #[track_caller]
    pub fn from_fn(
        count: usize,
        rows: usize,
        cols: usize,
        f: impl FnMut(usize, usize, usize) -> T,
    ) -> Self {
        Self::generated([count, rows, cols], f)
    }

    /// A copy of `values`, which hold one item after another, each row by row, as NumPy's do.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless there are `count·rows·cols` values.
    pub fn from_row_major(values: &[T], count: usize, rows: usize, cols: usize) -> Result<Self> {
        BatchView::from_row_major(values, count, rows, cols)?.try_clone()
    }

    /// A copy of `values`, which hold one item after another, each column by column.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless there are `count·rows·cols` values.
    pub fn from_col_major(values: &[T], count: usize, rows: usize, cols: usize) -> Result<Self> {
        BatchView::from_col_major(values, count, rows, cols)?.try_clone()
    }

    /// Takes over the memory of `values`, which hold one item after another, each column by column.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless there are `count·rows·cols` values.
    pub fn from_vec(values: Vec<T>, count: usize, rows: usize, cols: usize) -> Result<Self> {
        Self::adopted(values, [count, rows, cols])
    }
}

/// A [`Matrix`](crate::Matrix) on the default [`Cpu`], written row by row.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
/// assert_eq!(a[(1, 0)], 3.0);
/// ```
#[macro_export]
macro_rules! matrix {
    ($([$($entry:expr),* $(,)?]),+ $(,)?) => {
        $crate::Matrix::<_>::from([$([$($entry),*]),+])
    };
}

/// A [`Vector`](crate::Vector) on the default [`Cpu`], written as for `vec!`.
///
/// ```
/// # use orthant::prelude::*;
/// assert_eq!(vector![1.0, 1.0, 1.0], vector![1.0; 3]);
/// ```
#[macro_export]
macro_rules! vector {
    ($($entries:tt)*) => {
        $crate::Vector::<_>::from_vec(::std::vec![$($entries)*])
    };
}
