//! The marks that tell vectors, matrices and batches apart, and how they combine.
//!
//! You need them only to write one function for several kinds. All these traits are sealed.
//!
//! ```
//! # use orthant::prelude::*;
//! use orthant::kind::Kind;
//! use orthant::{Array, Ref};
//!
//! fn doubled<K: Kind>(x: &Ref<f64, Cpu, K>) -> Result<Array<f64, Cpu, K>> {
//!     x.scale(2.0).eval()
//! }
//! assert_eq!(doubled(&vector![1.0])?, vector![2.0]);
//! assert_eq!(doubled(&matrix![[1.0]])?, matrix![[2.0]]);
//! # Ok::<(), Error>(())
//! ```

use std::fmt::Debug;

use orthant_core::{Element, Result};

use super::{Array, Vector};
use crate::Device;
use crate::gate::{Tensor, transfer};

/// The kind of a [`Vector`].
#[derive(Clone, Copy, Debug)]
pub enum One {}

/// The kind of a [`Matrix`](crate::Matrix).
#[derive(Clone, Copy, Debug)]
pub enum Two {}

/// The kind of a [`Batch`](crate::Batch).
#[derive(Clone, Copy, Debug)]
pub enum Three {}

/// The kind of a number that stands beside arrays in an expression.
#[derive(Clone, Copy, Debug)]
pub enum Zero {}

mod sealed {
    pub trait Sealed {}
    /// Keeps the types of other crates out of `R`.
    pub trait Pair<R> {}
}
use sealed::{Pair, Sealed};

impl Sealed for One {}
impl Sealed for Two {}
impl Sealed for Three {}
impl<K: Kind, R: Kind> Pair<R> for K {}
impl<K: Kind> Pair<Zero> for K {}

/// [`One`], [`Two`] or [`Three`].
pub trait Kind: Sealed + Copy + Debug + Send + Sync + 'static {
    /// How many indices name an entry.
    const RANK: usize;
    /// The place of an entry, or a shape: `i`, `(row, col)` or `(item, row, col)`.
    type Position: Copy + Debug + PartialEq + Send + Sync;
    /// A step for each index, in the form of a position.
    type Strides: Copy + Debug + PartialEq + Send + Sync;
    /// The kind of one row or column: a vector, or for a batch a batch of single columns.
    type Column: Kind;
    /// The kind of a column that is repeated or transposed: a matrix, or for a batch a batch.
    type Wide: Matrices;
    /// One `T` for each matrix: the number itself, or for a batch a [`Vector`] on the device.
    type PerItem<T: Element, D: Device>: Debug + Send + Sync;

    #[doc(hidden)]
    fn position(index: [usize; 3]) -> Self::Position;
    #[doc(hidden)]
    fn index(position: Self::Position) -> [usize; 3];
    #[doc(hidden)]
    fn strides(steps: [isize; 3]) -> Self::Strides;
    #[doc(hidden)]
    fn steps(strides: Self::Strides) -> [isize; 3];
    #[doc(hidden)]
    fn dims(shape: Self::Position) -> [usize; 3] {
        let [items, rows, cols] = Self::index(shape);
        [if Self::RANK < 3 { 1 } else { items }, rows, if Self::RANK < 2 { 1 } else { cols }]
    }
    #[doc(hidden)]
    fn per_item<T: Element, D: Device>(values: Tensor) -> Result<Self::PerItem<T, D>>;
}

impl Kind for One {
    const RANK: usize = 1;
    type Position = usize;
    type Strides = isize;
    type Column = One;
    type Wide = Two;
    type PerItem<T: Element, D: Device> = T;

    fn position([_, row, _]: [usize; 3]) -> usize {
        row
    }
    #[inline]
    fn index(row: usize) -> [usize; 3] {
        [0, row, 0]
    }
    fn strides([_, row, _]: [isize; 3]) -> isize {
        row
    }
    fn steps(row: isize) -> [isize; 3] {
        [0, row, 0]
    }
    fn per_item<T: Element, D: Device>(values: Tensor) -> Result<T> {
        transfer::read_one(values.read())
    }
}

impl Kind for Two {
    const RANK: usize = 2;
    type Position = (usize, usize);
    type Strides = (isize, isize);
    type Column = One;
    type Wide = Two;
    type PerItem<T: Element, D: Device> = T;

    fn position([_, row, col]: [usize; 3]) -> (usize, usize) {
        (row, col)
    }
    #[inline]
    fn index((row, col): (usize, usize)) -> [usize; 3] {
        [0, row, col]
    }
    fn strides([_, row, col]: [isize; 3]) -> (isize, isize) {
        (row, col)
    }
    fn steps((row, col): (isize, isize)) -> [isize; 3] {
        [0, row, col]
    }
    fn per_item<T: Element, D: Device>(values: Tensor) -> Result<T> {
        transfer::read_one(values.read())
    }
}

impl Kind for Three {
    const RANK: usize = 3;
    type Position = (usize, usize, usize);
    type Strides = (isize, isize, isize);
    type Column = Three;
    type Wide = Three;
    type PerItem<T: Element, D: Device> = Vector<T, D>;

    fn position(index: [usize; 3]) -> (usize, usize, usize) {
        index.into()
    }
    #[inline]
    fn index(position: (usize, usize, usize)) -> [usize; 3] {
        position.into()
    }
    fn strides(steps: [isize; 3]) -> (isize, isize, isize) {
        steps.into()
    }
    fn steps(strides: (isize, isize, isize)) -> [isize; 3] {
        strides.into()
    }
    fn per_item<T: Element, D: Device>(values: Tensor) -> Result<Vector<T, D>> {
        let items = values.items;
        Ok(Array::wrap(values.reshape([1, items, 1])))
    }
}

/// A length, `(rows, cols)` or `(count, rows, cols)`.
pub trait Shape: Sized {
    /// The kind of array that has such a shape.
    type Kind: Kind<Position = Self>;
}

impl Shape for usize {
    type Kind = One;
}
impl Shape for (usize, usize) {
    type Kind = Two;
}
impl Shape for (usize, usize, usize) {
    type Kind = Three;
}

/// [`Two`] or [`Three`]: one matrix, or many.
pub trait Matrices: Kind {}
impl Matrices for Two {}
impl Matrices for Three {}

/// [`One`] or [`Two`]: no batch.
pub trait Single: Kind {
    #[doc(hidden)]
    fn number<T: Element, D: Device>(value: &Self::PerItem<T, D>) -> T;
}

impl Single for One {
    fn number<T: Element, D: Device>(value: &T) -> T {
        *value
    }
}

impl Single for Two {
    fn number<T: Element, D: Device>(value: &T) -> T {
        *value
    }
}

/// The kinds that can meet entry by entry. Each item of a batch shares a vector or a matrix.
#[diagnostic::on_unimplemented(
    message = "arrays of the kinds `{Self}` and `{R}` cannot meet entry by entry",
    note = "repeat a vector with `broadcast_rows()` or `broadcast_cols()`"
)]
pub trait Join<R>: Kind + Pair<R> {
    /// The kind of the result.
    type Output: Kind;
}

impl<K: Kind> Join<K> for K {
    type Output = K;
}
impl<K: Kind> Join<Zero> for K {
    type Output = K;
}
impl Join<One> for Three {
    type Output = Three;
}
impl Join<Two> for Three {
    type Output = Three;
}
impl Join<Three> for One {
    type Output = Three;
}
impl Join<Three> for Two {
    type Output = Three;
}

/// The kinds that can be multiplied, and so also solved for. No other crate can add a pair:
///
/// ```compile_fail,E0277
/// use orthant::kind::{One, Times};
///
/// struct Mine;
/// impl Times<Mine> for One {
///     type Output = One;
/// }
/// ```
pub trait Times<R>: Kind + Pair<R> {
    /// The kind of the result.
    type Output: Kind;
}

impl<K: Kind> Times<Zero> for K {
    type Output = K;
}
impl<R: Kind> Times<R> for Two {
    type Output = R;
}
impl<R: Kind> Times<R> for Three {
    type Output = Three;
}
