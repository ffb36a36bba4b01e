//! One triangle of a dense array, borrowed to be written.

use std::marker::PhantomData;

use orthant_core::{Rest, Scalar, Scheme, Uplo};

use super::api::Storage;
use super::edit::StorageMut;
use super::form::{Mirrored, Triangular};
use super::stored::{Stored, Target};
use super::{RankUpdate, Structure, StructureMut};
use crate::kind::Matrices;
use crate::{Device, Ref, ViewMut};

/// One triangle of a mutable view, as a triangular, Hermitian or symmetric matrix. The other
/// triangle is neither read nor written. [`StructureMut`] and [`RankUpdate`] have its methods.
///
/// ```
/// # use orthant::prelude::*;
/// let mut a = matrix![[1.0, 2.0], [3.0, 4.0]];
/// a.upper_mut().scale_assign(10.0)?;
/// assert_eq!(a, matrix![[10.0, 20.0], [3.0, 40.0]]);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a view changes nothing by itself"]
pub struct TriangleMut<'a, T, D, K, S> {
    stored: ViewMut<'a, T, D, K>,
    scheme: Scheme,
    form: PhantomData<S>,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    fn triangle_mut<S>(&mut self, uplo: Uplo, rest: Rest) -> TriangleMut<'_, T, D, K, S> {
        let scheme = Scheme::triangle(self.nrows(), self.ncols(), uplo, rest);
        TriangleMut { stored: self.view_mut(), scheme, form: PhantomData }
    }

    /// As [`lower`](Self::lower), to be written.
    pub fn lower_mut(&mut self) -> TriangleMut<'_, T, D, K, Triangular> {
        self.triangle_mut(Uplo::Lower, Rest::Zeros)
    }

    /// As [`upper`](Self::upper), to be written.
    pub fn upper_mut(&mut self) -> TriangleMut<'_, T, D, K, Triangular> {
        self.triangle_mut(Uplo::Upper, Rest::Zeros)
    }

    /// As [`hermitian`](Self::hermitian), to be written.
    pub fn hermitian_mut(&mut self, uplo: Uplo) -> TriangleMut<'_, T, D, K, Mirrored> {
        self.triangle_mut(uplo, Rest::Hermitian)
    }

    /// As [`symmetric`](Self::symmetric), to be written.
    pub fn symmetric_mut(&mut self, uplo: Uplo) -> TriangleMut<'_, T, D, K, Mirrored> {
        self.triangle_mut(uplo, Rest::Symmetric)
    }
}

impl<T, D, K, S> Storage<T, D, K> for TriangleMut<'_, T, D, K, S> {
    fn storage_of(&self) -> Stored<'_> {
        Stored { data: self.stored.raw(), scheme: self.scheme }
    }
}

impl<T, D, K, S> StorageMut for TriangleMut<'_, T, D, K, S> {
    fn target(&mut self) -> Target<'_> {
        Target { data: self.stored.dest(), scheme: self.scheme }
    }
}

impl<T: Scalar, D: Device, K: Matrices, S> Structure<T, D, K> for TriangleMut<'_, T, D, K, S> {}
impl<T: Scalar, D: Device, K: Matrices, S> StructureMut<T, D, K> for TriangleMut<'_, T, D, K, S> {}
impl<T: Scalar, D: Device, K: Matrices> RankUpdate<T, D, K> for TriangleMut<'_, T, D, K, Mirrored> {}
