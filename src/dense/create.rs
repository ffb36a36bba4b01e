//! Making arrays on any device.

use orthant_core::{Element, Result, Scalar};

use super::{Array, Batch, Indices, Matrix, Vector};
use crate::device::{Device, context};
use crate::fusion::Tree;
use crate::gate::{Tensor, operation};

/// Makes arrays on a [`Device`], with no transfer.
///
/// ```
/// # use orthant::prelude::*;
/// fn noise<T: Scalar, D: Device>(device: &D, n: usize) -> Result<Matrix<T, D>> {
///     let mut a = device.zeros(n, n)?;
///     a.fill_normal(7)?;
///     Ok(a)
/// }
/// assert_eq!(noise::<f32, _>(&Cpu::default(), 3)?.shape(), (3, 3));
/// # Ok::<(), Error>(())
/// ```
pub trait Create: Device {
    /// A matrix of zeros.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory) or [`TooLarge`](crate::Error::TooLarge) if the
    /// array does not fit.
    #[track_caller]
    fn zeros<T: Element>(&self, rows: usize, cols: usize) -> Result<Matrix<T, Self>> {
        operation("zeros", |_| Tensor::zeros(context(self), T::DTYPE, [1, rows, cols]))
            .map(Array::wrap)
    }

    /// A vector of zeros.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    #[track_caller]
    fn zero_vector<T: Element>(&self, len: usize) -> Result<Vector<T, Self>> {
        operation("zeros", |_| Tensor::zeros(context(self), T::DTYPE, [1, len, 1])).map(Array::wrap)
    }

    /// `count` matrices of zeros.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    #[track_caller]
    fn zero_batch<T: Element>(
        &self,
        count: usize,
        rows: usize,
        cols: usize,
    ) -> Result<Batch<T, Self>> {
        operation("zeros", |_| Tensor::zeros(context(self), T::DTYPE, [count, rows, cols]))
            .map(Array::wrap)
    }

    /// The n×n identity.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    #[track_caller]
    fn identity<T: Scalar>(&self, n: usize) -> Result<Matrix<T, Self>> {
        operation("identity", |_| Tensor::identity(context(self), T::DTYPE, [1, n, n]))
            .map(Array::wrap)
    }

    /// The indices `0..len`.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    #[track_caller]
    fn arange(&self, len: usize) -> Result<Indices<Self>> {
        operation("arange", |_| Tree::rows(len).on(context(self)).eval()).map(Array::wrap)
    }
}

impl<D: Device> Create for D {}
