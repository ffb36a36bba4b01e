//! Running an expression into an array that exists.

use std::marker::PhantomData;

use orthant_core::{Element, Operand, Result, Scalar};

use super::{Argument, Expr, IntoExpr};
use crate::dense::Marks;
use crate::gate::operation;
use crate::kind::{Join, Kind, Matrices};
use crate::{Device, Ref};

/// An array's entries before [`update`](Ref::update) changes them. It is `Copy`, and stands in an
/// expression as an array would.
#[derive(Debug)]
pub struct Current<'a, T, D, K> {
    pub(super) operand: Operand,
    marks: PhantomData<(&'a (), Marks<T, D, K>)>,
}

impl<T, D, K> Clone for Current<'_, T, D, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, D, K> Copy for Current<'_, T, D, K> {}

impl<'a, T: Scalar, D: Device, K: Kind> Current<'a, T, D, K> {
    /// The complex conjugate.
    pub fn conj(self) -> Expr<'a, T, D, K> {
        self.expr().conj()
    }
}

impl<'a, T: Element, D: Device, K: Matrices> Current<'a, T, D, K> {
    /// The transpose.
    pub fn t(self) -> Expr<'a, T, D, K> {
        self.expr().t()
    }

    /// The conjugate transpose.
    pub fn adjoint(self) -> Expr<'a, T, D, K>
    where
        T: Scalar,
    {
        self.expr().adjoint()
    }
}

/// These allocate nothing once the device has the temporaries that the expression needs.
impl<T: Element, D: Device, K: Kind> Ref<T, D, K> {
    /// Overwrites the entries with an expression, an array or a number.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
    /// let mut c = Matrix::zeros(2, 2);
    /// c.assign(&a * &a - 1.0)?;
    /// c.diag_mut().assign(0.0)?;
    /// assert_eq!(c, matrix![[0.0, 9.0], [14.0, 0.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Expr::eval`], and [`Shape`](crate::Error::Shape) if the value
    /// has another shape than the array. Nothing is written then.
    #[track_caller]
    #[doc(alias("fill", "copy", "lacpy", "laset"))]
    pub fn assign<'a, R: Argument<'a, T, D>>(&mut self, value: R) -> Result<()>
    where
        K: Join<R::Kind, Output = K>,
    {
        operation("assign", |op| value.into_tree().assign(op, self.dest()))
    }

    /// Overwrites the entries with an expression of themselves.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut a = matrix![[1.0, 2.0], [4.0, 3.0]];
    /// a.update(|a| (a + a.t()) / 2.0)?;
    /// assert_eq!(a, matrix![[1.0, 3.0], [3.0, 3.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// The closure's argument cannot be evaluated on its own: that gives
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument).
    ///
    /// # Errors
    /// As for [`assign`](Self::assign).
    #[track_caller]
    pub fn update<'a, R: Argument<'a, T, D>>(
        &mut self,
        value: impl FnOnce(Current<'a, T, D, K>) -> R,
    ) -> Result<()>
    where
        K: Join<R::Kind, Output = K>,
    {
        let tree = value(Current { operand: *self.raw(), marks: PhantomData }).into_tree();
        operation("update", |op| tree.update(op, self.dest()))
    }
}

impl<T: Scalar, D: Device, K: Kind> Ref<T, D, K> {
    /// Adds an expression, an array or a number to the entries. Adding a product is one gemm.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, mut y) = (matrix![[1.0, 2.0], [3.0, 4.0]], vector![10.0, 20.0]);
    /// y.add_assign(&a * a.row(0))?;
    /// assert_eq!(y, vector![15.0, 31.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`assign`](Self::assign).
    #[track_caller]
    #[doc(alias("axpy", "ger", "geru", "gerc"))]
    pub fn add_assign<'a, R: Argument<'a, T, D>>(&mut self, value: R) -> Result<()>
    where
        K: Join<R::Kind, Output = K>,
    {
        let out = self.dest();
        operation("add_assign", |op| (out.lazy() + value.into_tree()).assign(op, out))
    }

    /// Subtracts an expression, an array or a number from the entries.
    ///
    /// # Errors
    /// As for [`assign`](Self::assign).
    #[track_caller]
    pub fn sub_assign<'a, R: Argument<'a, T, D>>(&mut self, value: R) -> Result<()>
    where
        K: Join<R::Kind, Output = K>,
    {
        let out = self.dest();
        operation("sub_assign", |op| (out.lazy() - value.into_tree()).assign(op, out))
    }
}
