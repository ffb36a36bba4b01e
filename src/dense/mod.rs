//! Vectors, matrices and batches: storage, views, construction and printing.

mod access;
mod borrow;
mod construct;
mod create;
pub mod kind;
mod moves;
pub(crate) mod print;
mod slicing;
mod storage;

#[cfg(any(feature = "cudarc", feature = "serde"))]
pub(crate) use borrow::check_len;
pub(crate) use construct::or_panic;
pub use create::Create;
use kind::{One, Three, Two};
pub(crate) use storage::Marks;
pub use storage::{Array, Ref, View, ViewMut};

use crate::Cpu;

/// A vector that owns its entries. Most of its methods are those of [`Ref`].
pub type Vector<T, D = Cpu> = Array<T, D, One>;
/// A column-major matrix that owns its entries. Most of its methods are those of [`Ref`].
pub type Matrix<T, D = Cpu> = Array<T, D, Two>;
/// Many matrices of one shape, one after another. Most of its methods are those of [`Ref`].
pub type Batch<T, D = Cpu> = Array<T, D, Three>;
/// Positions of rows or columns.
pub type Indices<D = Cpu> = Vector<usize, D>;

/// Any vector, owned or viewed: take `&VectorRef` as you would take `&[T]`.
pub type VectorRef<T, D = Cpu> = Ref<T, D, One>;
/// Any matrix, owned or viewed: take `&MatrixRef` as you would take `&[T]`.
pub type MatrixRef<T, D = Cpu> = Ref<T, D, Two>;
/// Any batch, owned or viewed: take `&BatchRef` as you would take `&[T]`.
pub type BatchRef<T, D = Cpu> = Ref<T, D, Three>;

/// A borrowed vector.
pub type VectorView<'a, T, D = Cpu> = View<'a, T, D, One>;
/// A borrowed matrix.
pub type MatrixView<'a, T, D = Cpu> = View<'a, T, D, Two>;
/// A borrowed batch.
pub type BatchView<'a, T, D = Cpu> = View<'a, T, D, Three>;

/// A mutably borrowed vector.
pub type VectorViewMut<'a, T, D = Cpu> = ViewMut<'a, T, D, One>;
/// A mutably borrowed matrix.
pub type MatrixViewMut<'a, T, D = Cpu> = ViewMut<'a, T, D, Two>;
/// A mutably borrowed batch.
pub type BatchViewMut<'a, T, D = Cpu> = ViewMut<'a, T, D, Three>;
