//! The four types through which entries are owned or borrowed.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr;

use orthant_core::Element;

use super::kind::{Kind, Matrices, Three};
use crate::device::{Device, device_of};
use crate::gate::{Dest, Raw, Tensor};

/// The type parameters of something that holds only untyped data.
pub(crate) type Marks<T, D, K> = PhantomData<fn() -> (T, D, K)>;

/// The entries of an [`Array`], a [`View`] or a [`ViewMut`], all of which dereference to it.
///
/// `T` is the element type, `D` the [`Device`], and `K` the [`kind`](crate::kind). Element-wise
/// functions and reductions come from the traits in [`expr`](crate::expr).
///
/// ```
/// # use orthant::prelude::*;
/// fn corner(a: &MatrixRef<f64>) -> f64 {
///     a[(0, a.ncols() - 1)]
/// }
/// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
/// assert_eq!((corner(&a), corner(&a.t())), (2.0, 3.0));
/// ```
#[repr(C)]
pub struct Ref<T, D, K> {
    raw: Raw<'static>,
    marks: Marks<T, D, K>,
    /// Unsized, or `mem::swap` could exchange the entries of an owner and a borrower.
    tail: [()],
}

/// An array that owns its entries: a [`Vector`](crate::Vector), [`Matrix`](crate::Matrix) or
/// [`Batch`](crate::Batch).
///
/// Its methods are those of [`Ref`], but for constructors and those that consume it. Operators
/// consume an array that is not borrowed, so write `&a * &b` to keep both.
///
/// ```
/// # use orthant::prelude::*;
/// let x: Vector<f64> = vec![1.0, 2.0].into();
/// assert_eq!((-x).eval()?.into_vec(), [-1.0, -2.0]);
/// # Ok::<(), Error>(())
/// ```
pub struct Array<T, D, K> {
    tensor: Tensor,
    /// For indices, a number that all are known to be below. Mutable access forgets it.
    pub(crate) below: Option<usize>,
    marks: Marks<T, D, K>,
}

/// A borrowed array, with any strides and perhaps conjugated.
///
/// It is `Copy`. [`try_clone`](Ref::try_clone) copies its entries to an array of their own.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
/// let last = a.t().col(1);
/// assert_eq!(last.try_clone()?, vector![3.0, 4.0]);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a view changes nothing by itself"]
pub struct View<'a, T, D, K> {
    raw: Raw<'a>,
    marks: Marks<T, D, K>,
}

/// A mutably borrowed array.
///
/// ```
/// # use orthant::prelude::*;
/// let mut a = Matrix::zeros(2, 2);
/// a.slice_mut(.., 1..).assign(7.0)?;
/// assert_eq!(a, matrix![[0.0, 7.0], [0.0, 7.0]]);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a view changes nothing by itself"]
pub struct ViewMut<'a, T, D, K> {
    raw: Raw<'a>,
    marks: Marks<T, D, K>,
}

impl<T, D, K> Ref<T, D, K> {
    /// The typed face of `raw`, whose element type, device and shape suit `T`, `D` and `K`.
    #[inline]
    pub(crate) fn wrap<'a>(raw: &'a Raw<'_>) -> &'a Self {
        let thin = ptr::from_ref(raw).cast::<()>();
        // SAFETY: `Self` is a `Raw` followed by nothing, and lends it no longer than `'a`.
        unsafe { &*(ptr::slice_from_raw_parts(thin, 0) as *const Self) }
    }

    /// # Safety
    /// For `'a`, nothing else uses the view or its entries, which may be written.
    #[inline]
    unsafe fn wrap_mut<'a>(raw: *mut Raw<'_>) -> &'a mut Self {
        // SAFETY: as in `wrap`.
        unsafe { &mut *(ptr::slice_from_raw_parts_mut(raw.cast::<()>(), 0) as *mut Self) }
    }

    #[inline]
    pub(crate) fn raw(&self) -> Raw<'_> {
        self.raw
    }

    #[inline]
    pub(crate) fn dest(&mut self) -> Dest<'_> {
        // SAFETY: a `&mut Ref` comes only from an owner or a `ViewMut`.
        unsafe { Dest::new(*self.raw, self.raw.cx) }
    }
}

impl<T: Element, D: Device, K: Kind> Ref<T, D, K> {
    /// The device that holds the entries.
    #[inline]
    pub fn device(&self) -> &D {
        device_of(&self.raw.cx)
    }

    /// The length, `(rows, cols)` or `(count, rows, cols)`.
    #[inline]
    pub fn shape(&self) -> K::Position {
        K::position(self.raw.dims())
    }

    /// How many entries there are in all.
    #[inline]
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.raw.is_empty()
    }

    /// Borrows all entries.
    #[inline]
    pub fn view(&self) -> View<'_, T, D, K> {
        View::wrap(self.raw)
    }

    /// Borrows all entries mutably.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, D, K> {
        ViewMut::wrap(self.dest())
    }
}

impl<T: Element, D: Device, K: Matrices> Ref<T, D, K> {
    /// The rows of the matrix, or of each item.
    #[inline]
    pub fn nrows(&self) -> usize {
        self.raw.rows
    }

    /// The columns of the matrix, or of each item.
    #[inline]
    pub fn ncols(&self) -> usize {
        self.raw.cols
    }
}

impl<T: Element, D: Device> Ref<T, D, Three> {
    /// How many matrices the batch holds.
    #[inline]
    pub fn nitems(&self) -> usize {
        self.raw.items
    }
}

impl<T, D, K> Array<T, D, K> {
    /// The typed face of `tensor`, whose element type, device and shape suit `T`, `D` and `K`.
    #[inline]
    pub(crate) fn wrap(tensor: Tensor) -> Self
    where
        T: Element,
    {
        assert!(tensor.dtype == T::DTYPE);
        Self { tensor, below: None, marks: PhantomData }
    }

    pub(crate) fn known_below(self, below: Option<usize>) -> Self {
        Self { below, ..self }
    }

    pub(crate) fn into_tensor(self) -> Tensor {
        self.tensor
    }
}

impl<'a, T, D, K> View<'a, T, D, K> {
    #[inline]
    pub(crate) fn wrap(raw: Raw<'a>) -> Self {
        Self { raw, marks: PhantomData }
    }

    #[inline]
    pub(crate) fn into_raw(self) -> Raw<'a> {
        self.raw
    }
}

impl<'a, T, D, K> ViewMut<'a, T, D, K> {
    /// `dest` is the only view of its entries.
    #[inline]
    pub(crate) fn wrap(dest: Dest<'a>) -> Self {
        Self { raw: dest.read(), marks: PhantomData }
    }
}

impl<T, D, K> Clone for View<'_, T, D, K> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, D, K> Copy for View<'_, T, D, K> {}

impl<T, D, K> Deref for Array<T, D, K> {
    type Target = Ref<T, D, K>;

    #[inline]
    fn deref(&self) -> &Ref<T, D, K> {
        Ref::wrap(self.tensor.raw())
    }
}

impl<T, D, K> DerefMut for Array<T, D, K> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Ref<T, D, K> {
        self.below = None;
        // SAFETY: the array owns its entries and is borrowed exclusively.
        unsafe { Ref::wrap_mut(self.tensor.raw_mut()) }
    }
}

impl<T, D, K> Deref for View<'_, T, D, K> {
    type Target = Ref<T, D, K>;

    #[inline]
    fn deref(&self) -> &Ref<T, D, K> {
        Ref::wrap(&self.raw)
    }
}

impl<T, D, K> Deref for ViewMut<'_, T, D, K> {
    type Target = Ref<T, D, K>;

    #[inline]
    fn deref(&self) -> &Ref<T, D, K> {
        Ref::wrap(&self.raw)
    }
}

impl<T, D, K> DerefMut for ViewMut<'_, T, D, K> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Ref<T, D, K> {
        // SAFETY: it is the only view of its entries and is borrowed exclusively.
        unsafe { Ref::wrap_mut(&raw mut self.raw) }
    }
}
