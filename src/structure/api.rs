//! The methods that all structured matrices share.

use orthant_core::{Layout, Rest, Result, Scalar, Side, c64, fail};

use super::product::{multiply_on, product_dims};
use super::stored::Stored;
use crate::expr::Product;
use crate::fusion::{Tree, describe};
use crate::gate::{Dest, Raw, Tensor, maps, operation, transfer};
use crate::kind::{Kind, Matrices, Times};
use crate::linalg::norms::measure;
use crate::{Array, Device, Element, Ref};

/// Seals [`Structure`], and gives it the entries.
pub trait Storage<T, D, K> {
    #[doc(hidden)]
    fn storage_of(&self) -> Stored<'_>;
}

/// What every structured matrix `A` can do, reading only its own entries. [`Solve`](crate::Solve) has
/// its solves, determinant and condition number.
///
/// | Structure | In a dense array | In its own, smaller array |
/// |---|---|---|
/// | Triangular | [`lower`](Ref::lower), [`upper`](Ref::upper) | [`TriangularBanded`](crate::TriangularBanded), [`TriangularPacked`](crate::TriangularPacked) |
/// | Hermitian or real symmetric | [`hermitian`](Ref::hermitian) | [`HermitianBanded`](crate::HermitianBanded), [`HermitianPacked`](crate::HermitianPacked) |
/// | Complex symmetric | [`symmetric`](Ref::symmetric) | |
/// | Banded | | [`Diagonal`](crate::Diagonal), [`Tridiagonal`](crate::Tridiagonal), [`Banded`](crate::Banded) |
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0, f64::NAN], [2.0, 3.0]];
/// assert_eq!(a.lower().matmul(&vector![1.0, 1.0])?, vector![1.0, 5.0]);
/// assert_eq!(a.hermitian(Uplo::Lower).matmul(&vector![1.0, 1.0])?, vector![3.0, 5.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::Error::Shape) if the operands do not fit, or if a Hermitian or symmetric matrix
/// is not square, and [`DeviceMismatch`](crate::Error::DeviceMismatch). Nothing is written then.
///
/// This trait is sealed.
pub trait Structure<T: Scalar, D: Device, K: Matrices>: Storage<T, D, K> {
    /// `(rows, cols)`, or `(count, rows, cols)`, of the matrix that it stands for.
    fn shape(&self) -> K::Position {
        K::position(self.storage_of().dims())
    }

    /// The number of rows of the matrix that it stands for.
    fn nrows(&self) -> usize {
        self.storage_of().scheme.rows
    }

    /// The number of columns of the matrix that it stands for.
    fn ncols(&self) -> usize {
        self.storage_of().scheme.cols
    }

    /// The entry at a position, stored or not, on any device.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0, f64::NAN], [2.0, 3.0]];
    /// assert_eq!((a.lower().get((0, 1))?, a.hermitian(Uplo::Lower).get((0, 1))?), (0.0, 2.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfRange`](crate::Error::OutOfRange).
    #[track_caller]
    fn get(&self, position: K::Position) -> Result<T> {
        operation("get", |op| entry(op, self.storage_of().valid(op)?, K::index(position)))
            .map(Option::unwrap_or_default)
    }

    /// The whole matrix.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if a Hermitian or symmetric matrix is not square.
    #[track_caller]
    #[doc(alias = "tpttr")]
    fn to_dense(&self) -> Result<Array<T, D, K>> {
        operation("to_dense", |op| to_dense(self.storage_of().valid(op)?)).map(Array::wrap)
    }

    /// The Frobenius norm. As for a dense matrix, NaN propagates through all four norms. Of a batch
    /// each gives a number for every item, whereas the `norm` of an expression covers all items.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[1.0_f64, f64::NAN], [-2.0, 4.0]];
    /// assert_eq!(a.hermitian(Uplo::Lower).norm()?, 5.0);
    /// assert_eq!((a.lower().norm_1()?, a.lower().norm_inf()?), (4.0, 6.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if a Hermitian or symmetric matrix is not square.
    #[track_caller]
    #[doc(alias("lantr", "lansy", "lanhe", "langb", "langt", "lanhb", "lantb", "lanhp", "lantp"))]
    fn norm(&self) -> Result<K::PerItem<T::Real, D>> {
        norm::<_, D, K>("norm", self.storage_of(), Stored::frobenius)
    }

    /// The largest sum of magnitudes in a column.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if a Hermitian or symmetric matrix is not square.
    #[track_caller]
    fn norm_1(&self) -> Result<K::PerItem<T::Real, D>> {
        norm::<_, D, K>("norm_1", self.storage_of(), Stored::norm_1)
    }

    /// The largest sum of magnitudes in a row.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if a Hermitian or symmetric matrix is not square.
    #[track_caller]
    fn norm_inf(&self) -> Result<K::PerItem<T::Real, D>> {
        norm::<_, D, K>("norm_inf", self.storage_of(), Stored::norm_inf)
    }

    /// The largest magnitude.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if a Hermitian or symmetric matrix is not square.
    #[track_caller]
    fn norm_max(&self) -> Result<K::PerItem<T::Real, D>> {
        norm::<_, D, K>("norm_max", self.storage_of(), Stored::norm_max)
    }

    /// `A·b`, for a vector, a matrix or a batch `b`.
    ///
    /// # Errors
    /// Those of [`Structure`].
    #[track_caller]
    fn matmul<J: Kind>(&self, b: &Ref<T, D, J>) -> Result<Array<T, D, Product<K, J>>>
    where
        K: Times<J>,
    {
        let (a, batches) = (self.storage_of(), [K::RANK == 3, J::RANK == 3]);
        operation("matmul", |op| product(op, Side::Left, a, b.raw(), batches)).map(Array::wrap)
    }

    /// `b·A`. A vector goes in [`as_row`](Ref::as_row).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Diagonal::new(&vector![2.0_f64, 3.0])?;
    /// assert_eq!(a.rmatmul(&matrix![[1.0, 10.0]])?, matrix![[2.0, 30.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Structure`].
    #[track_caller]
    fn rmatmul<J: Matrices>(&self, b: &Ref<T, D, J>) -> Result<Array<T, D, Product<K, J>>>
    where
        K: Times<J>,
    {
        let (a, batches) = (self.storage_of(), [K::RANK == 3, J::RANK == 3]);
        operation("rmatmul", |op| product(op, Side::Right, a, b.raw(), batches)).map(Array::wrap)
    }

    /// `c = alpha·A·b + beta·c`. As in BLAS, a zero `alpha` or `beta` means that its operands are
    /// not read.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, mut c) = (Diagonal::new(&vector![2.0, 3.0])?, vector![10.0, 20.0]);
    /// a.matmul_into(2.0, &vector![1.0, 1.0], 1.0, &mut c)?;
    /// assert_eq!(c, vector![14.0, 26.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Structure`].
    #[track_caller]
    #[doc(alias("symv", "hemv", "symm", "hemm", "gbmv", "sbmv", "hbmv", "spmv", "hpmv"))]
    #[doc(alias("tbmv", "tpmv", "lagtm", "dgmm"))]
    fn matmul_into<J: Kind>(
        &self,
        alpha: T,
        b: &Ref<T, D, J>,
        beta: T,
        c: &mut Ref<T, D, Product<K, J>>,
    ) -> Result<()>
    where
        K: Times<J>,
    {
        let (a, batches) = (self.storage_of(), [K::RANK == 3, J::RANK == 3]);
        let factors = [alpha.widen(), beta.widen()];
        operation("matmul_into", |op| into(op, Side::Left, factors, a, b.raw(), batches, c.dest()))
    }

    /// `c = alpha·b·A + beta·c`, by the rules of [`matmul_into`](Self::matmul_into).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, mut c) = (Diagonal::new(&vector![2.0_f64, 3.0])?, matrix![[10.0, 20.0]]);
    /// a.rmatmul_into(2.0, &matrix![[1.0, 1.0]], 1.0, &mut c)?;
    /// assert_eq!(c, matrix![[14.0, 26.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Structure`].
    #[track_caller]
    fn rmatmul_into<J: Matrices>(
        &self,
        alpha: T,
        b: &Ref<T, D, J>,
        beta: T,
        c: &mut Ref<T, D, Product<K, J>>,
    ) -> Result<()>
    where
        K: Times<J>,
    {
        let (a, batches) = (self.storage_of(), [K::RANK == 3, J::RANK == 3]);
        let factors = [alpha.widen(), beta.widen()];
        operation("rmatmul_into", |op| {
            into(op, Side::Right, factors, a, b.raw(), batches, c.dest())
        })
    }
}

#[track_caller]
fn norm<'a, R: Element, D: Device, K: Kind>(
    op: &'static str,
    a: Stored<'a>,
    tree: fn(Stored<'a>) -> Tree<'a>,
) -> Result<K::PerItem<R, D>> {
    measure::<R, D, K>(op, tree(a.valid(op)?))
}

/// `None` for a zero that is there by structure.
pub(super) fn entry<T: Scalar>(
    op: &'static str,
    a: Stored<'_>,
    index: [usize; 3],
) -> Result<Option<T>> {
    if let Some((index, len)) = index.into_iter().zip(a.dims()).find(|(index, len)| index >= len) {
        return Err(fail::out_of_range(op, index, len));
    }
    let ([item, i, j], scheme) = (index, a.scheme);
    let read = |(row, col): (usize, usize)| {
        transfer::read_one::<T>(a.data.item_range(item..item + 1).block(row..row + 1, col..col + 1))
    };
    let stored = || scheme.place(i, j).map(read).transpose();
    let image = || scheme.place(j, i).filter(|_| i < scheme.cols).map(read).transpose();
    Ok(match scheme.rest {
        Rest::UnitDiagonal if i == j => Some(T::one()),
        Rest::Hermitian if i == j => stored()?.map(|x| T::from_real(x.re())),
        Rest::Hermitian if scheme.place(i, j).is_none() => image()?.map(T::conj),
        Rest::Symmetric if scheme.place(i, j).is_none() => image()?,
        _ => stored()?,
    })
}

fn to_dense(a: Stored<'_>) -> Result<Tensor> {
    if a.scheme.layout != Layout::Packed {
        return a.dense().eval();
    }
    let mut full = a.unpacked()?;
    if a.scheme.is_mirrored() {
        maps::mirror(full.data.write(), a.scheme.uplo())?;
    }
    Ok(full.data)
}

fn product(
    op: &'static str,
    side: Side,
    a: Stored<'_>,
    b: Raw<'_>,
    batches: [bool; 2],
) -> Result<Tensor> {
    let mut c = Tensor::unfilled(a.data.cx, b.dtype, product_dims(op, side, a, b, batches)?)?;
    multiply_on(side, c64::ONE, a, b, c64::ZERO, c.write())?;
    Ok(c)
}

fn into(
    op: &'static str,
    side: Side,
    [alpha, beta]: [c64; 2],
    a: Stored<'_>,
    b: Raw<'_>,
    batches: [bool; 2],
    c: Dest<'_>,
) -> Result<()> {
    let dims = product_dims(op, side, a, b, batches)?;
    c.cx.admit(op, b.cx)?;
    if c.dims() != dims {
        let (c, product) = (describe(c.dims()), describe(dims));
        return Err(fail::shape(op, format!("`c` is {c}, but the product is {product}")));
    }
    multiply_on(side, alpha, a, b, beta, c)
}
