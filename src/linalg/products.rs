//! Matrix products under BLAS's names, with no expression in between.

use orthant_core::{Error, Result, Scalar, c64, fail};

use crate::expr::Product;
use crate::fusion::describe;
use crate::gate::{Dest, Raw, blas, operation};
use crate::kind::{Join, Kind, Matrices, One, Times, Two};
use crate::{Array, Device, IntoExpr, Ref};

#[cold]
fn misfit(op: &'static str, operands: &[(&str, Raw<'_>)]) -> Error {
    let shapes: Vec<_> =
        operands.iter().map(|(name, x)| format!("{name} is {}", describe(x.dims()))).collect();
    fail::shape(op, format!("the shapes do not fit: {}", shapes.join(", ")))
}

/// `x`, repeated for each item of `c` if it is no batch.
#[inline]
pub(crate) fn beside<'a, T, D, K: Kind>(x: &'a Ref<T, D, K>, c: Raw<'_>) -> Raw<'a> {
    if K::RANK == 3 { x.raw() } else { x.raw().shared(c.items) }
}

#[inline]
fn gemm(
    op: &'static str,
    alpha: c64,
    a: Raw<'_>,
    b: Raw<'_>,
    beta: c64,
    c: Dest<'_>,
) -> Result<()> {
    c.cx.admit(op, a.cx)?;
    c.cx.admit(op, b.cx)?;
    if a.rows != c.rows
        || a.cols != b.rows
        || b.cols != c.cols
        || a.items != c.items
        || b.items != c.items
    {
        return Err(misfit(op, &[("`a`", a), ("`b`", b), ("the result", c.read())]));
    }
    blas::gemm(alpha, a, b, beta, c)
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The product with a vector, a matrix or a batch.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(matrix![[1.0, 2.0], [3.0, 4.0]].matmul(&vector![1.0, 1.0])?, vector![3.0, 7.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) or [`DeviceMismatch`](crate::Error::DeviceMismatch) if the
    /// operands do not fit.
    #[track_caller]
    pub fn matmul<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Array<T, D, Product<K, J>>>
    where
        K: Times<J>,
    {
        operation("matmul", |_| self.expr().tree.matmul(b.expr().tree).eval()).map(Array::wrap)
    }

    /// `self = alpha·a·b + beta·self`. The items of a batch share a matrix `a` or `b`.
    ///
    /// As in BLAS, a zero `alpha` or `beta` means that its operands are not read.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
    /// let mut c = Matrix::identity(2);
    /// c.gemm(1.0, &a, &a.t(), -5.0)?;
    /// assert_eq!(c, matrix![[0.0, 11.0], [11.0, 20.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) or [`DeviceMismatch`](crate::Error::DeviceMismatch) if the
    /// operands do not fit. Nothing is written then.
    #[inline]
    #[track_caller]
    pub fn gemm<A: Matrices, B: Matrices>(
        &mut self,
        alpha: T,
        a: &Ref<T, D, A>,
        b: &Ref<T, D, B>,
        beta: T,
    ) -> Result<()>
    where
        K: Join<A, Output = K> + Join<B, Output = K>,
    {
        let c = self.dest();
        let (a, b) = (beside(a, c.read()), beside(b, c.read()));
        operation("gemm", |op| gemm(op, alpha.widen(), a, b, beta.widen(), c))
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// Adds `alpha·x·yᴴ`, by the rules of [`gemm`](Ref::gemm). For `x·yᵀ`, pass `y.conj()`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut a = Matrix::identity(2);
    /// a.add_outer(2.0, &vector![1.0, 0.0], &vector![3.0, 4.0])?;
    /// assert_eq!(a, matrix![[7.0, 8.0], [0.0, 1.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Ref::gemm`].
    #[track_caller]
    #[doc(alias("ger", "gerc", "geru", "rank_1_update"))]
    pub fn add_outer(&mut self, alpha: T, x: &Ref<T, D, One>, y: &Ref<T, D, One>) -> Result<()> {
        let (x, y) = (x.raw(), y.raw().adjoint());
        operation("add_outer", |op| gemm(op, alpha.widen(), x, y, c64::ONE, self.dest()))
    }
}

impl<T: Scalar, D: Device> Ref<T, D, One> {
    /// `self = alpha·a·x + beta·self`, by the rules of [`gemm`](Ref::gemm).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut y = vector![10.0, 20.0];
    /// y.gemv(1.0, &matrix![[1.0, 2.0], [3.0, 4.0]], &vector![1.0, 1.0], -1.0)?;
    /// assert_eq!(y, vector![-7.0, -13.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Ref::gemm`].
    #[inline]
    #[track_caller]
    pub fn gemv(&mut self, alpha: T, a: &Ref<T, D, Two>, x: &Self, beta: T) -> Result<()> {
        operation("gemv", |op| gemm(op, alpha.widen(), a.raw(), x.raw(), beta.widen(), self.dest()))
    }
}
