//! Reading and writing single entries, and host memory as slices.

use std::ops::{Index, IndexMut};
use std::slice;

use orthant_core::{Dtype, Element, Result, c32, c64, fail};

use super::kind::{Kind, One, Three, Two};
use super::{Array, Ref, View, ViewMut};
use crate::gate::{Raw, operation, transfer};
use crate::{Cpu, Device};

/// The view of one entry.
fn entry<'a, M: Copy>(op: &'static str, x: Raw<'a, M>, index: [usize; 3]) -> Result<Raw<'a, M>> {
    if let Some((&index, len)) = index.iter().zip(x.dims()).find(|&(&i, len)| i >= len) {
        return Err(fail::out_of_range(op, index, len));
    }
    let [item, row, col] = index;
    Ok(x.item_range(item..item + 1).block(row..row + 1, col..col + 1))
}

impl<T: Element, D: Device, K: Kind> Ref<T, D, K> {
    #[track_caller]
    pub(crate) fn read_entry(&self, index: [usize; 3]) -> Result<T> {
        operation("get", |op| transfer::read_one(entry(op, self.raw(), index)?))
    }
}

impl<T: Element, D: Device> Ref<T, D, One> {
    /// Entry `i`, on any device.
    ///
    /// # Errors
    /// [`Error::OutOfRange`](crate::Error::OutOfRange).
    #[track_caller]
    pub fn get(&self, i: usize) -> Result<T> {
        self.read_entry([0, i, 0])
    }
}

impl<T: Element, D: Device> Ref<T, D, Two> {
    /// The entry in row `i` and column `j`, on any device.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, 2.0], [3.0, 4.0]].to(&AnyDevice::best())?;
    /// assert_eq!(a.get(1, 0)?, 3.0);
    /// assert!(matches!(a.get(2, 0), Err(Error::OutOfRange { index: 2, .. })));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfRange`](crate::Error::OutOfRange).
    #[track_caller]
    pub fn get(&self, i: usize, j: usize) -> Result<T> {
        self.read_entry([0, i, j])
    }
}

impl<T: Element, D: Device> Ref<T, D, Three> {
    /// The entry in row `i` and column `j` of item `k`, on any device.
    ///
    /// # Errors
    /// [`Error::OutOfRange`](crate::Error::OutOfRange).
    #[track_caller]
    pub fn get(&self, k: usize, i: usize, j: usize) -> Result<T> {
        self.read_entry([k, i, j])
    }
}

impl<T: Element, K: Kind> Ref<T, Cpu, K> {
    #[inline]
    #[track_caller]
    fn address(&self, [item, row, col]: [usize; 3]) -> *mut T {
        let x = self.raw();
        if item >= x.items || row >= x.rows || col >= x.cols {
            out_of_range::<K>([item, row, col], x.dims());
        }
        let offset = item as isize * x.item_stride + row as isize * x.row_stride;
        x.ptr.cast::<T>().wrapping_offset(offset + col as isize * x.col_stride)
    }

    #[inline]
    #[track_caller]
    pub(super) fn value(&self, index: [usize; 3]) -> T {
        // SAFETY: the entry is in range, and in host memory.
        let mut value = unsafe { self.address(index).read() };
        let place = &raw mut value;
        // SAFETY: the `Dtype` names the type.
        unsafe {
            match T::DTYPE {
                Dtype::C32 if self.raw().conj => (*place.cast::<c32>()).im *= -1.0,
                Dtype::C64 if self.raw().conj => (*place.cast::<c64>()).im *= -1.0,
                _ => {}
            }
        }
        value
    }

    /// The entries, going down the columns of each item in turn.
    #[doc(alias = "to_vec")]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + Clone + '_ {
        let [_, rows, cols] = self.raw().dims();
        (0..self.len()).map(move |n| self.value([n / rows / cols, n % rows, n / rows % cols]))
    }

    /// The entries in the order of [`iter`](Self::iter), if they lie so in memory. Those of an
    /// [`Array`] always do.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!(a.col(1).as_slice(), Some(&[2.0, 4.0][..]));
    /// assert_eq!(a.row(1).as_slice(), None);
    /// assert_eq!(a.row(1).iter().collect::<Vec<_>>(), [3.0, 4.0]);
    /// ```
    pub fn as_slice(&self) -> Option<&[T]> {
        let x = self.raw();
        // SAFETY: the entries are contiguous, in host memory, and borrowed.
        x.is_packed().then(|| unsafe { slice::from_raw_parts(start(x), x.len()) })
    }

    /// As [`as_slice`](Self::as_slice), mutably.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        let x = self.raw();
        // SAFETY: the entries are contiguous, in host memory, and borrowed exclusively.
        x.is_packed().then(|| unsafe { slice::from_raw_parts_mut(start(x), x.len()) })
    }
}

fn start<T>(x: Raw<'_>) -> *mut T {
    if x.is_empty() { std::ptr::dangling_mut() } else { x.ptr.cast() }
}

#[cold]
#[track_caller]
fn out_of_range<K: Kind>(index: [usize; 3], dims: [usize; 3]) -> ! {
    panic!("index {:?} is out of range for the shape {:?}", K::position(index), K::position(dims))
}

impl<T: Element> Ref<T, Cpu, One> {
    /// The value of entry `i`, also in a conjugated view.
    ///
    /// # Panics
    /// If `i` is out of range.
    #[inline]
    #[track_caller]
    pub fn at(&self, i: usize) -> T {
        self.value([0, i, 0])
    }
}

impl<T: Element> Ref<T, Cpu, Two> {
    /// The value in row `i` and column `j`, also in a conjugated view.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(matrix![[c64::new(1.0, 2.0)]].adjoint().at(0, 0), c64::new(1.0, -2.0));
    /// ```
    ///
    /// # Panics
    /// If an index is out of range.
    #[inline]
    #[track_caller]
    pub fn at(&self, i: usize, j: usize) -> T {
        self.value([0, i, j])
    }
}

impl<T: Element> Ref<T, Cpu, Three> {
    /// The value in row `i` and column `j` of item `k`, also in a conjugated view.
    ///
    /// # Panics
    /// If an index is out of range.
    #[inline]
    #[track_caller]
    pub fn at(&self, k: usize, i: usize, j: usize) -> T {
        self.value([k, i, j])
    }
}

/// Panics if the index is out of range, or if the view is conjugated: use `at` for that.
impl<T: Element, K: Kind> Index<K::Position> for Ref<T, Cpu, K> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, position: K::Position) -> &T {
        let conjugated = T::DTYPE.is_complex() && self.raw().conj;
        assert!(!conjugated, "a conjugated view has no entry to refer to; use `at`");
        // SAFETY: the entry is in range, in host memory, and borrowed.
        unsafe { &*self.address(K::index(position)) }
    }
}

impl<T: Element, K: Kind> IndexMut<K::Position> for Ref<T, Cpu, K> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, position: K::Position) -> &mut T {
        // SAFETY: the entry is in range, in host memory, and borrowed exclusively.
        unsafe { &mut *self.address(K::index(position)) }
    }
}

impl<T, D, K> AsRef<Ref<T, D, K>> for Ref<T, D, K> {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// Arrays on the host are equal if their shapes and entries are.
impl<T: Element, K: Kind, R: AsRef<Ref<T, Cpu, K>> + ?Sized> PartialEq<R> for Ref<T, Cpu, K> {
    fn eq(&self, other: &R) -> bool {
        let other = other.as_ref();
        self.shape() == other.shape() && self.iter().eq(other.iter())
    }
}

macro_rules! like_ref {
    ($($Holder:ty),*) => {$(
        impl<T, D, K> AsRef<Ref<T, D, K>> for $Holder {
            fn as_ref(&self) -> &Ref<T, D, K> {
                self
            }
        }

        impl<T, D, K, R: ?Sized> PartialEq<R> for $Holder
        where
            Ref<T, D, K>: PartialEq<R>,
        {
            fn eq(&self, other: &R) -> bool {
                **self == *other
            }
        }
    )*};
}

like_ref!(Array<T, D, K>, View<'_, T, D, K>, ViewMut<'_, T, D, K>);
